package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccBadInputFailsOnItsAttribute(t *testing.T) {
	t.Parallel()
	const ipmi, redfish = `address = "ipmi://127.0.0.1:1"`, `address = "redfish://127.0.0.1:1"`
	// Each case is the offending line, what the error must say, and any other lines.
	// The CLI shows the line of a top-level argument; a nested one must be named.
	tokens := [][3]string{
		{`bmc = { address = "127.0.0.1" }`, "bmc.address The address does not start with a known protocol"},
		{`bmc = { address = "ipmi://root:pw@127.0.0.1" }`, "bmc.address A BMC address must not hold a user name"},
		{`bmc = { ` + ipmi + `, cipher_suite = 0 }`, "bmc.cipher_suite value must be one of"},
		{`bmc = { ` + redfish + `, cipher_suite = 3 }`, "bmc.cipher_suite would have no effect"},
		{`bmc = { ` + redfish + `, fingerprint = "ab:cd" }`, "bmc.fingerprint Write the certificate's SHA-256"},
		{`bmc = { ` + redfish + `, insecure = true, fingerprint = "` + strings.Repeat("ab", 32) + `" }`, "bmc.fingerprint says which certificate"},
		{`if_in_use = "wipe"`, "one of"},
		{`grace_period = "10"`, "with its unit"},
		{`iso_url = "http://127.0.0.1/a.iso"`, `only with boot = "iso"`},
		{`iso_url = "/tmp/a.iso"`, "as an http://", `boot = "iso"`},
		{`boot_mode = "uefi"`, "sets none", `boot = "none"`},
		{`rollout = { group = "a", max_parallel = 0 }`, "rollout.max_parallel value must be at least 1"},
		{`rollout = { group = "b", max_parallel = 1 }`, "starts none", `boot = "none"`},
	}
	settings := [][3]string{
		{`url = "foreman.example.test"`, "Write the URL as"},
		{`ca_certificate = "ca.pem"`, "no PEM certificate"},
		{`proxy = "proxy:3128"`, "Write the proxy as"},
		{`request_timeout = "-1s"`, "with its unit"},
	}
	hcl := "provider \"foreman\" {\n"
	for _, setting := range settings {
		hcl += setting[0] + "\n"
	}
	hcl += "}\n"
	w := acctest.NewWorkspace(t)
	check := func(hcl string, cases [][3]string) acctest.Diagnostics {
		w.Write(hcl + `resource "foreman_power_state" "nowhere" { state = "on" }`)
		result := w.Diagnostics("validate")
		for _, bad := range cases {
			if strings.HasPrefix(bad[1], "bmc.") || strings.HasPrefix(bad[1], "rollout.") {
				result.ExpectError(bad[1])
			} else {
				result.ExpectError(bad[0], bad[1])
			}
		}
		return result
	}
	check(hcl, settings).ExpectErrorCount(len(settings))

	hcl = ""
	for i, token := range tokens {
		hcl += fmt.Sprintf("resource \"foreman_build_token\" \"t%d\" {\nhost_id = 1\n%s\n%s\n}\n", i, token[0], token[2])
	}
	check(hcl, tokens).ExpectError("No machine is named").ExpectErrorCount(len(tokens) + 1)
}

func TestAccProviderSaysWhatIsWrongWithForeman(t *testing.T) {
	t.Parallel()
	var wrongPasswords atomic.Int64
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BasePath: "/foreman", WrapForeman: func(foreman http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password == "not-the-password" {
				wrongPasswords.Add(1)
			}
			foreman.ServeHTTP(w, r)
		})
	}})
	w := l.Workspace("")
	configure := func(settings, bmc string) {
		w.Writef(`
			provider "foreman" { %s }
			resource "foreman_host" "record" {
				count   = 12
				name    = "record${count.index}.example.test"
				managed = false
			}
			resource "foreman_power_state" "node" {
				bmc   = { address = var.machines.node01.bmc_address, %s }
				state = "off"
			}`, settings, bmc)
	}
	w.Setenv("FOREMAN_SERVER_URL", l.URL+"/")
	w.Setenv("FOREMAN_USERNAME", testlab.ForemanUsername)
	w.Setenv("FOREMAN_PASSWORD", testlab.ForemanPassword)
	w.Setenv("FOREMAN_BMC_USERNAME", testlab.BMCUsername)
	w.Setenv("FOREMAN_BMC_PASSWORD", testlab.BMCPassword)

	configure(`bmc_credentials = { dell = { username = "a", password = "b" } }`, `credentials = "hpe"`)
	w.Diagnostics("plan").ExpectErrorCount(1).ExpectError("bmc.credentials", "no set of that name", "dell")

	configure(`password = "not-the-password"`, "")
	w.ApplyFails("Foreman refused the login", "username and password").ExpectHidden("not-the-password")
	if tries := wrongPasswords.Load(); tries != 1 {
		t.Errorf("the wrong password was tried %d times", tries)
	}

	configure(`url = trimsuffix(var.foreman_url, "/foreman")`, "")
	w.ApplyFails("no such route", "with its path")

	configure(`request_timeout = "1s"`, "")
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "foreman" {
			return fault.Late
		}
		return fault.None
	})
	w.ApplyFails("Foreman cannot be reached", "no reply came within 1s", "request_timeout")

	l.Tap.Inject(nil)
	configure("", "")
	w.Apply()
	l.Admin.Get("/api/hosts").Get("total").Expect(12)
}

func TestAccProviderSettingsMayBeUnknownAtPlan(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1})
	config := l.Config()
	config.Provider = "url = terraform_data.site.output.url\nbmc = terraform_data.site.output.bmc"
	config.Extra = `
		variable "generation" { default = 1 }
		resource "terraform_data" "site" {
			input            = { url = var.foreman_url, bmc = { username = var.bmc_username, password = var.bmc_password } }
			triggers_replace = var.generation
		}`
	host := config.Host("node01")
	host.Release = ""
	host.Token.Declare()
	host.Wait.Declare()
	declarePowerOn(host)
	w := l.Workspace(config.String())
	w.Apply()
	w.Set("generation", 2)
	l.ExpectNoWrites(func() { w.Apply().Expect("1 added, 0 changed, 1 destroyed") })
	l.ExpectInstalls(map[string]int{"node01": 1})
}
