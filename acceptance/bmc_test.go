package acceptance

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

// bmcDataSources declares a foreman_bmc for each value of the variable bmcs.
const bmcDataSources = `
variable "bmcs" {}
data "foreman_bmc" "node" {
  for_each = var.bmcs
  bmc      = each.value
}`

type bmcValue = map[string]any

// expectBMCErrors plans, and wants an error with the text on just these instances of bmcDataSources.
func expectBMCErrors(t *testing.T, w *acctest.Workspace, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, diagnostic := range w.Diagnostics("plan").All {
		if key, found := strings.CutPrefix(diagnostic.Address, `data.foreman_bmc.node["`); found {
			got[strings.TrimSuffix(key, `"]`)] += diagnostic.Detail
		} else if diagnostic.Severity == "error" {
			t.Errorf("%s: %s", diagnostic.Summary, diagnostic.Detail)
		}
	}
	for key, text := range want {
		if !strings.Contains(got[key], text) {
			t.Errorf("%s: got the error %q, want one with %q", key, got[key], text)
		}
		delete(got, key)
	}
	if len(got) > 0 {
		t.Errorf("unexpected errors: %v", got)
	}
}

func expectNoOpenOrFailedLogins(t *testing.T, l *acctest.Lab) {
	t.Helper()
	for _, node := range l.Nodes {
		if open, failed := node.Embedded().OpenSessions(), node.Embedded().FailedLogins(); open != 0 || failed != 0 {
			t.Errorf("%s: %d sessions left open and %d failed logins", node.Name, open, failed)
		}
	}
}

func TestAccBMCDataSourceNeedsOnlyAnAddress(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	ipmi, redfish := l.Node("node01"), l.Node("node02")
	redfish.PowerOn()
	w := acctest.NewWorkspace(t)
	w.Setenv("FOREMAN_BMC_USERNAME", testlab.BMCUsername)
	w.Setenv("FOREMAN_BMC_PASSWORD", testlab.BMCPassword)
	w.Write(bmcDataSources)
	w.Set("bmcs", map[string]bmcValue{"ipmi": {"address": ipmi.BMC.Address()}, "redfish": {"address": redfish.BMC.Address()}})
	l.ExpectNoWrites(func() { w.Apply() })

	for key, want := range map[string]bmcValue{
		"ipmi": {"power_state": "off", "serial": ipmi.Serial, "uuid": ipmi.UUID, "boot_mode": nil},
		"redfish": {
			"power_state": "on", "serial": redfish.Serial, "uuid": redfish.UUID, "boot_mode": "uefi",
			"manufacturer": "Lab", "model": "Simulated server", "firmware_version": "1.0.0",
		},
	} {
		for attribute, value := range want {
			w.Resource(`data.foreman_bmc.node["` + key + `"]`).Get(attribute).Expect(value)
		}
	}
	for key, want := range map[string][]string{"ipmi": {}, "redfish": {redfish.MAC}} {
		var macs []string
		w.Resource(`data.foreman_bmc.node["` + key + `"]`).Get("macs").Decode(&macs)
		if macs == nil || !slices.Equal(macs, want) {
			t.Errorf("%s: got the MACs %#v, want %v", key, macs, want)
		}
	}
	expectNoOpenOrFailedLogins(t, l)

	redfish.Embedded().SetPassword("rotated")
	w.Set("bmcs", map[string]bmcValue{
		"another machine": {"address": ipmi.BMC.Address(), "serial": "OTHER"},
		"password":        {"address": redfish.BMC.Address()},
		"password again":  {"address": redfish.BMC.Address() + "/redfish/v1/Systems/1"},
		"credentials":     {"address": ipmi.BMC.Address(), "credentials": "dell"},
		"through Foreman": {"address": "foreman://"},
	})
	expectBMCErrors(t, w, map[string]string{
		"another machine": "reports serial number " + ipmi.Serial + ", but bmc.serial is OTHER",
		"password":        "refused the login",
		"password again":  "refused the login",
		"credentials":     "no set of that name",
		"through Foreman": "give the BMC's own",
	})
	if failed := redfish.Embedded().FailedLogins(); failed != 1 {
		t.Errorf("the wrong password was tried %d times", failed)
	}
}

func TestAccBMCAddressesAreEnoughForARackOfMixedBMCs(t *testing.T) {
	t.Parallel()
	suites := map[string][]int{"node01": {3}, "node03": {17}}
	dialects := map[string]redfishbmc.Quirks{
		"node02": {SessionsOnly: true, MaxSessions: 1, ETags: redfishbmc.ETagRequired, Settings: redfishbmc.OverrideInSettings, Tasks: redfishbmc.TaskMonitor},
		"node04": {Baseboard: true, ActionInfo: true, NeedsAllBootFields: true, RedirectWrites: http.StatusMovedPermanently, OddMACs: true},
		"node06": {TrailingSlash: true, RejectsMode: true, InPOST: 1, Transitional: []string{"PoweringOn", ""}},
	}
	l := acctest.StartLab(t, testlab.Options{
		Machines: 6, RedfishTLS: true,
		EachIPMI:    func(config *ipmibmc.Config) { config.Quirks.Suites = suites[config.Machine.Name] },
		EachRedfish: func(config *redfishbmc.Config) { config.Quirks = dialects[config.Machine.Name] },
	})
	var addresses []string
	bootMACs := map[string]string{}
	for _, node := range l.Nodes {
		addresses = append(addresses, node.BMC.Address())
		if _, isRedfish := dialects[node.Name]; !isRedfish {
			bootMACs[node.BMC.Address()] = node.MAC
		}
	}
	w := l.Example("examples/rack-from-bmcs")
	w.Set("bmc_addresses", addresses)
	w.PlanFails(l.Node("node01").BMC.Address() + " lists no MAC address")

	w.Set("boot_macs", bootMACs)
	w.Apply()
	l.ExpectOneInstallEach()
	for _, node := range l.Nodes {
		address := node.BMC.Address()
		record := w.Output("machines").Get("node-127-0-0-1-" + address[strings.LastIndex(address, ":")+1:])
		record.Get("mac").Expect(node.MAC)
		record.Get("serial").Expect(node.Serial)
	}

	slices.Reverse(addresses)
	w.Set("bmc_addresses", addresses)
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
	expectNoOpenOrFailedLogins(t, l)
}

func TestAccBMCCertificateIsUnknownUntilPinned(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2, BMC: testlab.Redfish, EachRedfish: func(config *redfishbmc.Config) {
		config.TLS, config.Quirks.TLS10Only = true, config.Machine.Name == "node02"
	}})
	bmc, old := l.Node("node01").Redfish(), l.Node("node02").Redfish()
	w := l.Workspace(bmcDataSources)
	w.Set("bmcs", map[string]bmcValue{
		"unknown":       {"address": bmc.Address()},
		"another's pin": {"address": bmc.Address(), "fingerprint": old.Fingerprint()},
		"old TLS":       {"address": old.Address(), "fingerprint": old.Fingerprint()},
	})
	expectBMCErrors(t, w, map[string]string{
		"unknown":       fmt.Sprintf("bmc.fingerprint = %q", bmc.Fingerprint()),
		"another's pin": bmc.Fingerprint() + ", which is not the pinned one. If the certificate was replaced on purpose, put the new one in bmc.fingerprint",
		"old TLS":       "bmc.legacy_tls",
	})
	if requests := l.Tap.Requests(); len(requests) > 0 {
		t.Fatalf("the password went to a BMC that is not trusted: %+v", requests)
	}

	w.Set("bmcs", map[string]bmcValue{
		"pinned":           {"address": bmc.Address(), "fingerprint": bmc.Fingerprint()},
		"pinned, respelt":  {"address": bmc.Address(), "fingerprint": strings.ToLower(strings.ReplaceAll(bmc.Fingerprint(), ":", ""))},
		"from openssl":     {"address": bmc.Address(), "fingerprint": "sha256 Fingerprint=" + bmc.Fingerprint() + "\n"},
		"its certificate":  {"address": bmc.Address(), "ca_certificate": bmc.CertificatePEM()},
		"insecure":         {"address": bmc.Address(), "insecure": true},
		"old TLS, allowed": {"address": old.Address(), "fingerprint": old.Fingerprint(), "legacy_tls": true},
	})
	expectBMCErrors(t, w, nil)
}

func TestAccBMCTrustIsApartFromForemans(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: testlab.Redfish, RedfishTLS: true, ForemanTLS: &tls.Config{}})
	const config = `
provider "foreman" {
  url      = var.foreman_url
  username = var.foreman_username
  password = var.foreman_password
  %s
  bmc = { username = var.bmc_username, password = var.bmc_password, %s }
}
data "foreman_hostgroup" "lab" { title = var.hostgroup }
data "foreman_bmc" "node" { bmc = { address = var.machines.node01.bmc_address } }`
	const foremanFails, bmcFails = "data.foreman_hostgroup.lab", "the BMC's certificate is not trusted"
	w := l.Workspace(fmt.Sprintf(config, "insecure = true", ""))
	w.Diagnostics("plan").ExpectErrorCount(1).ExpectError(bmcFails)
	w.Writef(config, `ca_certificate = "${var.foreman_ca_certificate}${var.bmc_ca_certificate}"`, "")
	w.Diagnostics("plan").ExpectErrorCount(1).ExpectError(bmcFails)
	w.Writef(config, "", "insecure = true")
	w.Diagnostics("plan").ExpectErrorCount(1).ExpectError(foremanFails)
}

func TestAccBMCWithTwoSystemsActsOnTheChosenOne(t *testing.T) {
	t.Parallel()
	neighbour := machine.New(machine.Config{Name: "neighbour"})
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: testlab.Redfish, EachRedfish: func(config *redfishbmc.Config) {
		config.Neighbours = []*machine.Machine{neighbour}
	}})
	const config = `
resource "foreman_power_state" "node" {
  bmc   = { address = %q }
  state = "on"
}`
	endpoint := l.Node("node01").BMC.Address()
	w := l.Workspace(fmt.Sprintf(config, endpoint))
	l.ExpectNoWrites(func() { w.ApplyFails(endpoint+"/redfish/v1/Systems/1", endpoint+"/redfish/v1/Systems/2") })

	w.Writef(config, endpoint+"/redfish/v1/Systems/2")
	w.Apply()
	if !neighbour.IsOn() || l.Node("node01").IsOn() {
		t.Fatalf("the chosen system is on: %t; the other: %t", neighbour.IsOn(), l.Node("node01").IsOn())
	}
}

func TestAccBMCPinnedCipherSuiteIsTheOnlyOneTried(t *testing.T) {
	t.Parallel()
	suites := map[string][]int{"node01": {3}, "node02": {17}}
	l := acctest.StartLab(t, testlab.Options{Machines: 2, BMC: testlab.IPMI, EachIPMI: func(config *ipmibmc.Config) {
		config.Quirks.Suites = suites[config.Machine.Name]
	}})
	only3, only17 := l.Node("node01").BMC.Address(), l.Node("node02").BMC.Address()
	w := l.Workspace(bmcDataSources)
	w.Set("bmcs", map[string]bmcValue{
		"3 of 3": {"address": only3, "cipher_suite": 3}, "17 of 17": {"address": only17, "cipher_suite": 17},
		"17 of 3": {"address": only3, "cipher_suite": 17}, "3 of 17": {"address": only17, "cipher_suite": 3},
	})
	expectBMCErrors(t, w, map[string]string{"17 of 3": "refuses cipher suite 17", "3 of 17": "refuses cipher suite 3"})
	expectNoOpenOrFailedLogins(t, l)
}

func TestAccBMCAccountsCarryAKeyAndASessionLogin(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{
		Machines: 2,
		EachIPMI: func(config *ipmibmc.Config) { config.Quirks.Key = "hunter" },
		EachRedfish: func(config *redfishbmc.Config) {
			config.Quirks = redfishbmc.Quirks{SessionsOnly: true, NoChallenge: true}
		},
	})
	w := l.Workspace(bmcDataSources + `
provider "foreman" {
  bmc             = { username = var.bmc_username, password = var.bmc_password, ipmi_key = "hunter", redfish_session = true }
  bmc_credentials = { named = { username = var.bmc_username, password = var.bmc_password, ipmi_key = "0x68756E746572", redfish_session = true } }
}`)
	bmcs := map[string]bmcValue{}
	for _, node := range l.Nodes {
		bmcs[node.Name] = bmcValue{"address": node.BMC.Address()}
		bmcs[node.Name+", named"] = bmcValue{"address": node.BMC.Address(), "credentials": "named"}
	}
	w.Set("bmcs", bmcs)
	w.Apply().ExpectHidden("hunter")
	if state := w.RawState(); strings.Contains(state, "hunter") || strings.Contains(state, "68756E746572") {
		t.Errorf("the key is in the state:\n%s", state)
	}
	expectNoOpenOrFailedLogins(t, l)
}

func TestAccBMCProxyCarriesRedfishAndNothingElse(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
	_, bmc, _ := strings.Cut(l.Node("node01").BMC.Address(), "://")
	var carried atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != bmc {
			http.Error(w, "only the BMC is behind this proxy", http.StatusForbidden)
			return
		}
		carried.Add(1)
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: bmc}).ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	l.Workspace(fmt.Sprintf(`
provider "foreman" {
  url      = var.foreman_url
  username = var.foreman_username
  password = var.foreman_password
  bmc      = { username = var.bmc_username, password = var.bmc_password, proxy = %q }
}
data "foreman_hostgroup" "lab" { title = var.hostgroup }
resource "foreman_power_state" "node" {
  bmc   = { address = var.machines.node01.bmc_address }
  state = "on"
}`, proxy.URL)).Apply()

	seen := slices.DeleteFunc(l.Tap.Requests(), func(request fault.Request) bool { return request.Server != "node01" })
	if !l.Node("node01").IsOn() || carried.Load() != int64(len(seen)) {
		t.Fatalf("on: %t; the proxy carried %d of the BMC's %d requests", l.Node("node01").IsOn(), carried.Load(), len(seen))
	}
}

const bmcImage = "https://images.example.net/os.iso"

func isoInstall(l *acctest.Lab) string {
	config := l.Config()
	for _, host := range config.Hosts {
		host.Token.Declare(`boot = "iso"`, fmt.Sprintf("iso_url = %q", bmcImage))
		host.Wait.Declare()
	}
	return config.String()
}

func TestAccBMCBootsAnISOAndEjectsItAfterTheInstall(t *testing.T) {
	t.Parallel()
	dialects := map[string]redfishbmc.Quirks{
		"node01": {UsbCd: true, RejectsMediaFlags: true, SlowEject: 1},
		"node02": {Media: redfishbmc.MediaUnderSystem, MediaByPatch: true},
	}
	l := acctest.StartLab(t, testlab.Options{
		Machines: 2, BMC: testlab.Redfish, InstallTime: testlab.HoldInstalls,
		EachRedfish: func(config *redfishbmc.Config) { config.Quirks = dialects[config.Machine.Name] },
	})
	expectMedia := func(want string) {
		t.Helper()
		for _, node := range l.Nodes {
			if node.Media() != want || l.Log.Count(node.Name, machine.BootISO) != 1 {
				t.Fatalf("%s holds %q, want %q, after %v", node.Name, node.Media(), want, l.Log.Of(node.Name))
			}
		}
	}
	w := l.Workspace(isoInstall(l))
	apply := w.Start("apply")
	apply.Until("both machines are installing", func() bool { return l.Installing() == 2 })
	expectMedia(bmcImage)
	l.FinishInstalls()
	apply.Wait().Succeeded()
	expectMedia("")
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	w.ExpectEmptyPlan()
}

func TestAccBMCISOOnIPMIFailsThePlan(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: testlab.IPMI})
	l.ExpectNoWrites(func() { l.Workspace(isoInstall(l)).PlanFails(`boot = "iso" needs Redfish virtual media`) })
}
