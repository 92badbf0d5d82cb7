package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccMachineBehindForemansBMCProxy(t *testing.T) {
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	var r *rack
	r = startRackWithSerials(t, testlab.Options{
		Machines: 1, InstallTime: testlab.HoldInstalls, ProxiedBMC: func(string) *machine.Machine { return r.Node("node01").Machine },
	})
	proxy := r.Admin.Post("/api/smart_proxies", `{"smart_proxy": {"name": "proxy", "url": "https://127.0.0.1:1"}}`).Get("id").Int()
	r.Admin.Put(fmt.Sprint("/api/subnets/", r.Seed().SubnetID), fmt.Sprintf(`{"subnet": {"bmc_id": %d}}`, proxy))
	r.Host("node01").Arguments = fmt.Sprintf(`interfaces = {
		eno1 = { mac = %q, primary = true, provision = true }
		bmc = {
			type = "bmc", mac = "02:00:00:00:0b:01", subnet_id = %d, bmc_provider = "IPMI"
			username = "root", password_wo = "kept-by-foreman", password_wo_version = 1
		}
	}`, r.Node("node01").MAC, r.Seed().SubnetID)
	const viaForeman = `bmc = { address = "foreman://" }`
	r.setToken("node01", "1", viaForeman)
	r.install()

	// Foreman reads a failing proxy as off, which must lead to no command.
	r.SmartProxy.FailProxy(standin.BMC, true)
	r.setToken("node01", "2", consent, viaForeman)
	r.ApplyFails("Foreman's BMC proxy", "Nothing was changed")
	r.expectArmed(false, "node01")

	r.SmartProxy.FailProxy(standin.BMC, false)

	// A power state that Foreman cannot tell is to a plan what a silent BMC is.
	subnet := fmt.Sprint("/api/subnets/", r.Seed().SubnetID)
	r.Admin.Put(subnet, `{"subnet": {"bmc_id": null}}`)
	r.Plan().Expect("could not be checked", "cannot tell the power state", "ERASE")
	r.Admin.Put(subnet, fmt.Sprintf(`{"subnet": {"bmc_id": %d}}`, proxy))

	useProvider := func(old, name string) {
		r.Host("node01").Arguments = strings.Replace(r.Host("node01").Arguments, old, name, 1)
	}
	useProvider("IPMI", "SSH")
	r.write()
	r.PlanFails(`bmc_provider = "SSH"`, "Nothing was changed")
	useProvider("SSH", "Redfish")
	r.install()
	r.ExpectInstalls(map[string]int{"node01": 2})
	r.setPower("node01", "off", viaForeman)
	r.Apply()
	r.expectOn(false, "node01")
	for _, request := range r.Tap.Requests() {
		if request.Server != "foreman" {
			t.Fatalf("the BMC was reached directly: %+v", request)
		}
	}
}
