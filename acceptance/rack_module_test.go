package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccRackFromCSV(t *testing.T) {
	t.Parallel()
	// More machines than the CLI has slots, so that a second wave would show.
	l := acctest.StartLab(t, testlab.Options{Machines: 12, InstallTime: testlab.HoldInstalls})
	w := l.Example("examples/rack-from-csv")
	l.SetLoginVariables(w)

	inventory := func(node02Release string) (typed, clean string) {
		typed, clean = "\ufeff Host name ,Notes,MAC Address,bmc,RELEASE,Serial\r\n,,,,,\r\n", "name,mac,bmc,release,serial\n"
		for index, node := range l.Nodes {
			release := map[string]string{"node02": node02Release}[node.Name]
			mac := strings.ToUpper(strings.ReplaceAll(node.MAC, ":", []string{"-", "", ":"}[index%3]))
			bmc := strings.NewReplacer("ipmi://", "", "redfish+http://", "HTTP://").Replace(node.BMC.Address())
			typed += fmt.Sprintf("%s ,\"U%d, front\", %s,%s ,%s,%s\r\n", strings.ToUpper(node.Name), index, mac, bmc, release, node.Serial)
			clean += fmt.Sprintf("%s,%s,%s,%s,%s\n", node.Name, node.MAC, node.BMC.Address(), release, node.Serial)
		}
		return typed + "\r\n", clean
	}

	typed, _ := inventory("")
	w.WriteFile("inventory.csv", typed)
	applyInOneWave(t, l, w, len(l.Nodes))
	installs := oneInstallEach(l)
	l.ExpectInstalls(installs)
	for _, node := range l.Nodes {
		w.Resource(`module.rack.module.build["`+node.Name+`"].foreman_build_token.node`).Get("bmc", "serial").Expect(node.Serial)
		w.Output("machines").Get(node.Name, "ip").Expect(l.Admin.Host(node.Name).Get("ip"))
	}

	typed, clean := inventory("2026.2")
	w.WriteFile("inventory.csv", typed)
	l.ExpectNoWrites(func() { w.PlanFails("node02", "allow_reinstall") })
	w.Set("reinstall", []string{"node02"})
	applyInOneWave(t, l, w, 1)
	installs["node02"] = 2
	l.ExpectInstalls(installs)

	// Neither the cleaned-up inventory nor the consent that is still set causes a change.
	w.WriteFile("inventory.csv", clean)
	w.ExpectEmptyPlan()
}

// rackModule returns a workspace whose root is the module itself.
func rackModule(t *testing.T) (*acctest.Lab, *acctest.Workspace) {
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := l.Example("modules/rack")
	w.WriteFile("provider.tf", fmt.Sprintf("provider \"foreman\" {\nurl = %q\nusername = %q\npassword = %q\nbmc = { username = %q, password = %q }\n}",
		l.URL, l.Variables().ForemanUsername, l.Variables().ForemanPassword, testlab.BMCUsername, testlab.BMCPassword))
	w.Set("release", "2026.1")
	return l, w
}

type rackMachine struct {
	MAC string `json:"mac"`
	BMC string `json:"bmc_address"`
}

// A wait that could start early would hold a slot that a later machine needs for its boot.
func TestAccRackModuleStartsNoWaitUntilEveryBoot(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "node02" && request.Write && strings.Contains(request.Body, "BootSourceOverride") {
			return fault.ServerError
		}
		return fault.None
	})
	w.ApplyFails("node02")
	acctest.Eventually(t, "node01 installs", func() bool { return l.Installs()["node01"] == 1 })
	if addresses := strings.Join(w.Addresses(), " "); strings.Contains(addresses, "foreman_host_ready") {
		t.Errorf("a wait ran before node02 was booted: %s", addresses)
	}
}

func TestAccRackModuleGainsAndLosesMachines(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	holdOnly := func(node *testlab.Node) {
		w.Set("machines", map[string]rackMachine{node.Name: {node.MAC, node.BMC.Address()}})
	}
	holdOnly(l.Node("node01"))
	w.Apply()

	// These evaluate the module while its state and its inventory disagree.
	holdOnly(l.Node("node02"))
	w.Plan("-refresh-only")
	w.Import(`module.build["node02"].foreman_host.node`, l.Admin.Post("/api/hosts", map[string]any{"host": map[string]any{
		"name": "node02", "hostgroup_id": l.Admin.Host("node01").Get("hostgroup_id").Int(), "managed": true,
		"interfaces_attributes": []any{map[string]any{"identifier": "eno1", "mac": l.Node("node02").MAC, "primary": true, "provision": true}},
	}}).Get("name").String())

	w.Apply().Expect("3 added", "4 destroyed")
	w.Output("machines").Get("node02", "ip").Expect(l.Admin.Host("node02").Get("ip"))

	w.Set("machines", map[string]rackMachine{"db02": {l.Node("node02").MAC, l.Node("node02").BMC.Address()}})
	w.PlanFails("This plan forgets that host node02", "anew as db02")
	for _, part := range []string{"build", "ready"} {
		w.WriteFile(part+"-moved.tf", fmt.Sprintf("moved {\nfrom = module.%s[\"node02\"]\nto = module.%[1]s[\"db02\"]\n}", part))
	}
	w.Apply().Expect("0 added, 1 changed, 0 destroyed")

	w.Destroy()
	if l.Admin.HasHost("node01") || l.Admin.HasHost("node02") || l.Admin.HasHost("db02") {
		t.Error("a host is left in Foreman")
	}
	l.ExpectOneInstallEach()
}

// Only the file of spellings is loaded, so that no address here is ever dialled.
func TestRackModuleReadsTheSpellingsThatPeopleType(t *testing.T) {
	t.Parallel()
	const mac = "00:0a:5e:00:53:0f"
	macs := map[string]any{
		mac: mac, "00:0A:5E:00:53:0F": mac, "00-0A-5E-00-53-0F": mac, "000a.5e00.530f": mac, "000A5E00530F": mac,
		"000a5e-00530f": mac, "00 0a 5e 00 53 0f": mac, "0:a:5e:0:53:f": mac, " 00:0a:5e:00:53:0f\u00a0": mac,
		"a5e00530f": nil, "00:0a:5e:00:53": nil, "00:0a:5e:00:53:0f:01": nil, "1.23457E+11": nil, "OO:0a:5e:00:53:0f": nil, "": nil,
	}
	bmcs := map[string]any{
		"192.0.2.1":             "ipmi://192.0.2.1",
		" 192.0.2.1:623 ":       "ipmi://192.0.2.1",
		"192.0.2.1:6230":        "ipmi://192.0.2.1:6230",
		"192.0.2.1:443":         "redfish://192.0.2.1",
		"BMC1.Example.net":      "ipmi://bmc1.example.net",
		"2001:db8::443":         "ipmi://[2001:db8::443]",
		"[2001:db8::1]:443":     "redfish://[2001:db8::1]",
		"IPMI://192.0.2.1/":     "ipmi://192.0.2.1",
		"https://192.0.2.1":     "redfish://192.0.2.1",
		"http://192.0.2.1:8000": "redfish+http://192.0.2.1:8000",
		"foreman://":            "foreman://",
		"192.0.2.1/24":          "ipmi://192.0.2.1",
		"2001:db8::1/64":        "ipmi://[2001:db8::1]",
		"192.000.002.010":       "ipmi://192.0.2.10",
		"192.0.2.010":           "ipmi://192.0.2.010", // octal to some, so the provider refuses it

		"HTTPS://192.0.2.1:443/login.html?next=1#/home": "redfish://192.0.2.1",
		"https://192.0.2.1/redfish/v1/":                 "redfish://192.0.2.1",
		"https://192.0.2.1/redfish/v1/Systems/Node.2/":  "redfish://192.0.2.1/redfish/v1/Systems/Node.2",
		"192.0.2.1/redfish/v1/Systems/2":                "redfish://192.0.2.1/redfish/v1/Systems/2",
		"redfish://192.0.2.1/mistake":                   "redfish://192.0.2.1/mistake",
	}
	machines := map[string]rackMachine{}
	for typed := range macs {
		machines["mac "+typed] = rackMachine{MAC: typed}
	}
	for typed := range bmcs {
		machines["bmc "+typed] = rackMachine{BMC: typed}
	}
	w := acctest.NewWorkspace(t)
	w.CopyExample("modules/rack")
	w.WriteFile("main.tf", "")
	w.WriteFile("outputs.tf", `output "read" { value = { macs = local.macs, bmcs = local.bmc_addresses } }`)
	w.Set("machines", machines)
	w.Apply("-var=release=1", "-var=hostgroup=lab")
	for typed, want := range macs {
		w.Output("read").Get("macs", "mac "+typed).Expect(want)
	}
	for typed, want := range bmcs {
		w.Output("read").Get("bmcs", "bmc "+typed).Expect(want)
	}
}

func TestRackModuleRefusesMistakesInTheInventory(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	first, second := l.Nodes[0], l.Nodes[1]
	w.Set("machines", map[string]rackMachine{
		"node01": {first.MAC, first.BMC.Address()},
		"node02": {strings.ToUpper(strings.ReplaceAll(first.MAC, ":", "-")), second.BMC.Address()},
		"node03": {"2.10003E+11", strings.TrimPrefix(first.BMC.Address(), "ipmi://")},
	})
	var details []string
	l.ExpectNoWrites(func() {
		for _, diagnostic := range w.Diagnostics("apply").All {
			details = append(details, diagnostic.Detail)
		}
	})
	for _, want := range []string{"node01 and node02 have the same MAC", "node01 and node03 have the same BMC", `node03: "2.10003E+11" is not a MAC`} {
		if !strings.Contains(strings.Join(details, "\n"), want) {
			t.Errorf("no error says %q: %q", want, details)
		}
	}

	w.Set("machines", map[string]rackMachine{"node01": {first.MAC, first.BMC.Address()}})
	w.Set("reinstall", []string{"node1"})
	l.ExpectNoWrites(func() { w.ApplyFails("reinstall names node1, but the rack has no such machine") })
}

// inventories loads the CSV module once for each text.
func inventories(t *testing.T, texts map[string]string) *acctest.Workspace {
	w := acctest.NewWorkspace(t)
	w.CopyExample("modules/csv-inventory")
	w.WriteFile("inventory/main.tf", w.ReadFile("main.tf"))
	w.WriteFile("main.tf", `
variable "texts" { type = map(string) }
module "inventory" {
  for_each = var.texts
  source   = "./inventory"
  csv      = each.value
}
output "read" { value = module.inventory }`)
	w.Set("texts", texts)
	w.Run("get")
	return w
}

func TestCSVInventoryReadsWhatSpreadsheetsSave(t *testing.T) {
	t.Parallel()
	const clean = "name,mac,bmc,release\na,m1,b1,\nb,m2,b2,r \"2\"\n"
	texts := map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"semicolons":       "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"title":            "Rack 7,,,\n\n" + clean,
		"blank rows":       strings.ReplaceAll(clean, "\n", "\n,,,\n \n"),
		"empty columns":    strings.ReplaceAll(clean, "\n", ",,\n"),
		"padding":          strings.ReplaceAll(clean, ",", "\u00a0, "),
		"repeated header":  clean + "Name,MAC,BMC,Release\n",
		"short row":        strings.Replace(clean, "b1,", "b1", 1),
		"other headings":   "BMC IP,Release,MAC_Address,Host Name,S/N\nb1,,m1,A,s1\nb2,r \"2\",m2,B\n",
		"quotes and notes": "\"name\",notes,mac,bmc,release\n\"a\",\"x, y\nz\",m1,b1,\"\"\n,spare,,,\nb,,m2, \"b2\" ,\"r \"\"2\"\"\"\n",
	}
	w := inventories(t, texts)
	w.Apply()
	for name := range texts {
		machines := w.Output("read").Get(name, "machines")
		if names := slices.Sorted(maps.Keys(machines.Map())); !slices.Equal(names, []string{"a", "b"}) {
			t.Fatalf("%s: read the machines %q", name, names)
		}
		machines.Get("a", "mac").Expect("m1")
		machines.Get("a", "release").Expect(nil)
		machines.Get("b", "bmc_address").Expect("b2")
		machines.Get("b", "release").Expect(`r "2"`)
	}
	w.Output("read").Get("other headings", "machines", "a", "serial").Expect("s1")
}

func TestCSVInventoryRefusesWhatIsAmbiguous(t *testing.T) {
	t.Parallel()
	texts := map[string]string{
		"No row has the headings Name, MAC and BMC": "a,m1,b1\n",
		"There is no machine below the header":      "name,mac,bmc\n,,\n",
		"Columns 1 and 4 each give the name":        "name,mac,bmc,host\na,m1,b1,c\n",
		"Row 2 has more cells than the header":      "name,notes,mac,bmc\na,x, y,m1,b1\n",
		"Row 3 is a header with other columns":      "name,mac,bmc,release\na,m1,b1,1\nname,mac,bmc,notes\nb,m2,b2,spare\n",
		"Row 4 has no mac":                          "name,mac,bmc\na,m1,b1\n\nb,,b2\n",
		"Row 2 has no name":                         "name,mac,bmc\n,m1,b1\n",
		"Rows 2 and 3 have the same name, a":        "name,mac,bmc\na,m1,b1\nA ,m2,b2\n",
		"starts with a quote and does not end":      "name,mac,bmc\na,m1,b1\n\"b,m2,b2\n",
	}
	var details []string
	for _, diagnostic := range inventories(t, texts).Diagnostics("plan").All {
		details = append(details, diagnostic.Detail)
	}
	for want := range texts {
		if !strings.Contains(strings.Join(details, "\n"), want) {
			t.Errorf("no error says %q: %q", want, details)
		}
	}
}
