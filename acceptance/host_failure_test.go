package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccHostRefusesBadInputAtPlanTime(t *testing.T) {
	l := startHostLab(t, testlab.Options{WrapForeman: rewording("foreman_puppet", "another_plugin")})
	// Validation stops the plan, so what only a plan can tell comes second.
	for _, cases := range []map[string]string{{
		`name = "a_b"`: "is not a host name",
		`name = "12"`:  "only digits",
		`interfaces = { a = { mac = "02:00:00" } }`:                                        "is not a MAC address",
		`interfaces = { a = { mac = "01:00:5e:00:00:01" } }`:                               "multicast",
		`interfaces = { a = { ip = "192.0.2.1/24" } }`:                                     "is not an IPv4 address",
		`interfaces = { a = { ip6 = "192.0.2.1" } }`:                                       "is not an IPv6 address",
		`interfaces = { a = { primary = true }, b = { primary = true } }`:                  "a has primary = true too",
		`interfaces = { a = { mac = "020000000001" }, b = { mac = "02-00-00-00-00-01" } }`: "only one can",
		`interfaces = { a = { mode = "802.3ad" } }`:                                        `type = "bond"`,
		`interfaces = { a = { attached_to = "b", tag = 5000 } }`:                           "a number up to 4094",
		`interfaces = { a = { type = "bond", bond_options = format("%0256d", 0) } }`:       "at most 255",
		`comment = "a\u0000"`:                                                   "NUL character",
		`interfaces = { a = { tag = 7 } }`:                                      "needs attached_to",
		`interfaces = { a = { primary = true, name = "x" } }`:                   "has the host's name",
		"subnet_id = 1\ninterfaces = { a = { primary = true, subnet_id = 2 } }": "Set it in one place",
		`parameters = { terraform_build = "x" }`:                                "is reserved",
		`parameters = { "a b" = "x" }`:                                          "no white space",
		"parameters = { n = \"x\" }\nparameter_types = { n = \"integer\" }":     "not a valid integer",
		`parameter_types = { n = "integer" }`:                                   "No parameter named n",
		"parameters = { n = 1 }\nguest_properties = { n = 1 }":                  "Keep it in one of them",
		`root_password_wo_version = 1`:                                          "root_password_wo_version requires root_password_wo",
		`hostgroup_id = 0`:                                                      "at least 1",
		`compute_attributes = "[]"`:                                             "one JSON object",
		"image_id = 1\nprovision_method = \"build\"":                            "is cloned from that image",
	}, {
		`interfaces = { a = {}, b = {} }`:                                     "set primary = true on one of a, b",
		"image_id = 1\nptable_id = 1":                                         "ptable_id would be ignored",
		`provision_method = "image"`:                                          "requires image_id",
		`interfaces = { b = { type = "bond", attached_devices = ["eno9"] } }`: "no interface eno9, only b",
		`interfaces = { v = { attached_to = "eno9" } }`:                       "no interface eno9, only v",
		`uuid = "x"`: "requires compute_resource_id",
		"compute_resource_id = 1\ncompute_attributes = jsonencode({ start = \"1\" })": "created stopped",
		"image_id = 1\ninterfaces = { a = { mac = \"020000000001\" } }":               "hypervisor chooses the MAC",
		`puppet_class_ids = [1]`: "needs the foreman_puppet plugin",
	}} {
		var config strings.Builder
		expected := map[string]string{}
		for fields, text := range cases {
			if !strings.HasPrefix(fields, "name") {
				fields += "\nname = \"node\""
			}
			label := fmt.Sprint("case", len(expected))
			fmt.Fprintf(&config, "resource \"foreman_host\" %q {\n%s\n}\n", label, fields)
			expected["foreman_host."+label] = text
		}
		for _, found := range l.Workspace(config.String()).Diagnostics("plan").All {
			// The CLI shows the line of an attribute, unless that is inside a map.
			located := strings.HasPrefix(found.Summary, "Invalid interfaces[") || !strings.HasPrefix(found.Snippet.Code, "resource")
			if located && strings.Contains(found.Summary+found.Detail, expected[found.Address]) {
				delete(expected, found.Address)
			}
		}
		if len(expected) > 0 {
			t.Errorf("no error on an attribute says %q in:\n%s", expected, &config)
		}
	}
	if writes := l.Tap.Writes(); len(writes) > 0 {
		t.Errorf("planning wrote %+v", writes)
	}
}

func TestAccHostExplainsRefusedCreates(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	same := l.hostsWithInterfaces(map[string]string{"same": `eno1 = { mac = "02:00:00:00:00:01" }`})
	l.Workspace(same).Apply()
	taken := l.add("hosts", "host", `"name": "taken", "hostgroup_id": GROUP, "mac": "02:00:00:00:00:02"`)
	l.add("hosts", "host", `"name": "mac020000000003", "hostgroup_id": GROUP, "mac": "02:00:00:00:00:03"`)
	w := l.Workspace(same + l.hostsWithInterfaces(map[string]string{
		"taken": `eno1 = { mac = "02:00:00:00:00:12" }`,
		"found": `eno1 = { mac = "02:00:00:00:00:03" }`,
		"nomac": `eno1 = {}`,
	}) + `
resource "foreman_host" "group" {
  name         = "group"
  hostgroup_id = 999999
}
resource "foreman_host" "bare" {
  name       = "bare"
  interfaces = { eno1 = { mac = "02:00:00:00:00:04" } }
}
resource "foreman_host" "model" {
  name     = "model"
  managed  = false
  model_id = 999999
}`)
	w.ApplyFails(
		"02:00:00:00:00:01 already belongs to same.lab.example.test", "already belongs to mac020000000003.lab.example.test",
		"already taken by taken.lab.example.test", fmt.Sprintf(`id = "%d"`, taken),
		"needs the MAC of the interface", "hostgroup_id = 999999", "model_id names no record",
		"Set domain_id, or use a host group", "Set architecture_id, or use a host group",
	).ExpectNoMessage("can't find domain")
	if addresses := w.Addresses(); len(addresses) > 0 {
		t.Errorf("the state holds %q", addresses)
	}
}

func TestAccHostSurvivesCreatesWithAnUnknownOutcome(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "proxy", "url": "http://proxy.example.test"`)
	l.SmartProxy.FailProxy(standin.PuppetCA, true)
	faults := map[string]fault.Fault{"lost": fault.ReplyLost, "failed": fault.DoneButError}
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		for name, how := range faults {
			if request.Method == http.MethodPost && strings.Contains(request.Body, `"name":"`+name+`"`) {
				return how
			}
		}
		return fault.None
	})
	w := l.Workspace(l.hosts(map[string]string{
		"lost":     `interfaces = { eno1 = { mac = "02:00:00:00:00:01" } }`,
		"failed":   `interfaces = { eno1 = { mac = "02:00:00:00:00:02" } }`,
		"unsigned": `interfaces = { eno1 = { mac = "02:00:00:00:00:03" } }` + fmt.Sprint("\npuppet_ca_proxy_id = ", proxy),
	}))
	result := w.Apply()
	for _, name := range []string{"lost", "failed", "unsigned"} {
		result.Expect("Host " + name + " was created in spite of an error")
		w.Resource("foreman_host." + name).Get("id").Expect(l.Admin.Host(name).Get("id"))
	}
	if posts := strings.Count(strings.Join(l.hostRequests(), "\n"), "POST /api/hosts "); posts != 3 {
		t.Errorf("3 hosts took %d creates", posts)
	}
	w.ExpectEmptyPlan()
}

func TestAccHostIsFoundAfterAStoppedCreate(t *testing.T) {
	for name, stop := range map[string]func(hostLab, *acctest.Command){
		"killed": func(l hostLab, apply *acctest.Command) {
			apply.KillProvider()
			apply.Wait()
			l.Tap.ReleaseLate()
		},
		"interrupted": func(l hostLab, apply *acctest.Command) {
			apply.Interrupt()
			apply.Until("the create is looked for", func() bool { return strings.Contains(strings.Join(l.hostRequests(), "\n"), "search=name") })
			l.Tap.ReleaseLate()
			apply.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := startHostLab(t, testlab.Options{})
			config := l.hostsWithInterfaces(map[string]string{"node01": `eno1 = { mac = "02:00:00:00:00:01" }`})
			w := l.Workspace(config)
			l.breakWrites(http.MethodPost, "node01", fault.Late)
			apply := w.Start("apply")
			apply.Until("the create is sent", func() bool { return len(l.Tap.Writes()) > 0 })
			stop(l, apply)
			l.Tap.Inject(nil)
			id := l.Admin.Host("node01").Get("id")
			w.Apply().Expect("0 destroyed")
			w.Resource("foreman_host.node01").Get("id").Expect(id)

			if name != "killed" {
				return
			}
			// The renamed resource's create and the old one's delete race, and neither order may lose the record.
			w.Write(strings.Replace(config, `"foreman_host" "node01"`, `"foreman_host" "renamed"`, 1))
			w.Apply()
			w.Resource("foreman_host.renamed").Get("id").Expect(l.Admin.Host("node01").Get("id"))
		})
	}
}

func TestAccHostFailedUpdateShowsWhatIsThere(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	config := func(fields string) string {
		return "resource \"foreman_host\" \"node\" {\n name = \"node01\"\n managed = false\n" + fields + "\n}"
	}
	w := l.Workspace(config(`comment = "old"`))
	w.Apply()

	w.Write(config("comment = \"new\"\nmodel_id = 999999\nparameters = { added = \"1\" }"))
	w.ApplyFails("model_id names no record")
	state := w.Resource("foreman_host.node")
	state.Get("comment").Expect("old")
	state.Get("model_id").Expect(nil)
	state.Get("parameters").Expect(`{"added":"1"}`)

	l.breakWrites(http.MethodPut, "comment", fault.ReplyLost)
	w.Write(config(`comment = "new"`))
	w.Apply().Expect("was updated in spite of an error")
	l.Admin.Host("node01").Get("comment").Expect("new")
	expectHostKeys(t, "parameters", l.parameters("node01"), "terraform_created")

	l.breakWrites(http.MethodPut, "comment", fault.ServerError)
	w.Write(config(`comment = "newer"`))
	w.ApplyFails("Cannot update host node01")
	w.Resource("foreman_host.node").Get("comment").Expect("new")

	l.Admin.UpdateHost("node01", `{"build": true}`)
	w.Write(config(`disk = "autopart"`))
	w.Plan().Expect("armed, but not by a build token", "will be edited while it is in build mode", "may change its disk.")
	l.Admin.Delete(l.Admin.HostPath("node01"))
	w.Plan().Expect("1 to add, 0 to change, 0 to destroy")
}

func TestAccHostsFromFourWorkspacesShareNoAddress(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	const workspaces, each = 4, 12
	var applies []*acctest.Command
	var all []*acctest.Workspace
	for rack := range workspaces {
		all = append(all, l.Workspace(l.hcl(`resource "foreman_host" "node" {
  count        = %d
  name         = "r%[2]d-${count.index}"
  hostgroup_id = GROUP
  interfaces   = { eno1 = { mac = format("02:00:00:00:0%[2]d:%%02x", count.index) } }
}`, each, rack)))
	}
	for _, w := range all {
		applies = append(applies, w.Start("apply"))
	}
	for _, apply := range applies {
		apply.Wait().Succeeded()
	}
	holders := l.Admin.Get("/api/hosts?per_page=all").Get("results").By("ip")
	if len(holders) != workspaces*each {
		t.Fatalf("%d hosts have %d addresses", workspaces*each, len(holders))
	}
	for _, w := range all {
		for _, address := range w.Addresses() {
			state := w.Resource(address)
			holders[state.Get("ip").String()].Get("id").Expect(state.Get("id"))
		}
	}
}
