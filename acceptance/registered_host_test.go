package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

// beginRegistration is the first call of a machine's registration script. It comes later than any before it.
func (l hostLab) beginRegistration(name string) {
	l.t.Helper()
	l.LetTimePass(2 * time.Second)
	l.Admin.Post("/register", l.hcl(`{"host": {"name": %q, "managed": false, "build": false, "operatingsystem_id": %d}, "packages": "vim"}`,
		name, l.Seed().OperatingSystemID))
}

// endRegistration is its last, to "built" or "failed".
func (l hostLab) endRegistration(name, how string) {
	l.t.Helper()
	l.Admin.Post("/unattended/"+how+"?token="+l.Admin.Host(name).Get("token").String(), `{"log": "the output of the script"}`)
}

func (l hostLab) register(names ...string) {
	l.t.Helper()
	for _, name := range names {
		l.beginRegistration(name)
		l.endRegistration(name, "built")
	}
}

func (l hostLab) sendFacts(name string) {
	l.t.Helper()
	l.Admin.Post("/api/hosts/facts", fmt.Sprintf(`{"name": %q, "facts": {"operatingsystem": "CentOS", "operatingsystemrelease": "7.9"}}`, name))
}

// untilPolled returns once the command has looked for the name so many more times.
func (l hostLab) untilPolled(command *acctest.Command, name string, times int) {
	l.t.Helper()
	before := l.countRequests(http.MethodGet, name)
	command.Until("it has looked for "+name, func() bool { return l.countRequests(http.MethodGet, name) >= before+times })
}

func TestAccRegisteredHostFromWaitToDestroy(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	const name, address = "web01.cloud.test", "foreman_registered_host.web"
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "other", "url": "https://other.example.test:8443"`)
	w := l.Workspace(l.hcl(`resource "foreman_registered_host" "web" {
		name            = "Web01.Cloud.Test."
		hostgroup_id    = GROUP
		comment         = "pool"
		parameters      = { role = "web", port = "80" }
		parameter_types = { port = "integer" }
	}`))

	apply := w.Start("apply")
	l.untilPolled(apply, name, 3)
	l.beginRegistration(name)
	l.Admin.UpdateHost(name, fmt.Sprintf(`{"puppet_ca_proxy_id": %d}`, proxy))
	l.Admin.Post(l.Admin.HostPath(name)+"/parameters", `{"parameter": {"name": "theirs", "value": "x"}}`)
	l.untilPolled(apply, name, 4)
	reads, writes := l.countRequests(http.MethodGet, l.Admin.HostPath(name)), l.Tap.Writes()
	if reads > l.countRequests(http.MethodGet, "thin=true")/4 || len(writes) > 0 {
		t.Errorf("the wait read the host in full %d times, and wrote %+v", reads, writes)
	}
	l.breakWrites(http.MethodPut, "pool", fault.ReplyLost)
	l.endRegistration(name, "built")
	apply.Wait().Succeeded()
	l.Tap.Inject(nil)

	expectDeclared := func() {
		t.Helper()
		host, parameters := l.Admin.Host(name), l.parameters(name)
		host.Get("hostgroup_id").Expect(l.Seed().HostgroupID)
		host.Get("comment").Expect("pool")
		host.Get("managed").Expect(false)
		parameters["role"].Get("value").Expect("web")
		parameters["port"].Get("parameter_type").Expect("integer")
		w.Resource(address).Get("id").Expect(host.Get("id"))
	}
	expectDeclared()
	l.Admin.Host(name).Get("puppet_ca_proxy_id").Expect(proxy)
	l.parameters(name)["theirs"].Get("value").Expect("x")
	l.parameters(name)["host_packages"].Get("value").Expect("vim")
	l.expectNoBuildOrPower()
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectNoWarnings() })

	// The record is deleted, and the machine brings it back under a new id.
	l.Admin.Delete(l.Admin.HostPath(name))
	l.sendFacts(name)
	w.ApplyFails("hostgroup_id    =", "the operating system that this machine reported", "the medium's operatingsystem_ids")
	l.Admin.Put(fmt.Sprint("/api/media/", l.Seed().MediumID),
		fmt.Sprintf(`{"medium": {"operatingsystem_ids": [%d, %s]}}`, l.Seed().OperatingSystemID, l.Admin.Host(name).Get("operatingsystem_id")))
	w.Apply().Expect("0 added, 1 changed, 0 destroyed")
	expectDeclared()

	w.Write(`resource "foreman_registered_host" "web" {
		name       = "web01.cloud.test"
		parameters = { role = "db" }
	}`)
	w.Apply()
	l.Admin.Host(name).Get("hostgroup_id").Expect(nil)
	l.Admin.Host(name).Get("comment").Expect("")
	l.parameters(name)["role"].Get("value").Expect("db")
	if _, kept := l.parameters(name)["port"]; kept {
		t.Error("a parameter that is no longer declared was kept")
	}

	l.Admin.Delete(l.Admin.HostPath(name))
	l.sendFacts(name)
	w.Destroy("-refresh=false")
	l.expectHosts(map[string]bool{name: false})
	l.expectNoBuildOrPower()
}

func TestAccRegisteredHostSaysWhyAWaitEnded(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	l.register("short.cloud.test")
	l.sendFacts("facts.cloud.test")
	l.beginRegistration("stuck.cloud.test")
	l.beginRegistration("old-failure.cloud.test")
	l.endRegistration("old-failure.cloud.test", "failed")
	l.beginRegistration("failing.cloud.test")
	l.sendFacts("puppet.cloud.test")
	w := l.Workspace(`
		resource "foreman_registered_host" "late" {
			for_each = toset(["short", "facts.cloud.test", "stuck.cloud.test", "old-failure.cloud.test"])
			name     = each.key
			comment  = "never sent"
			timeouts = { create = "8s" }
		}
		resource "foreman_registered_host" "failing" { name = "failing.cloud.test" }
		resource "foreman_registered_host" "puppet" {
			name     = "puppet.cloud.test"
			wait_for = "record"
		}`)
	apply := w.Start("apply")
	l.untilPolled(apply, "failing.cloud.test", 4)
	l.endRegistration("failing.cloud.test", "failed")
	apply.Wait().Failed(
		`no host that this account can see was named "short", though there was short.cloud.test`,
		"no registration script had run to its end", "was in build mode", "showed a registration that had failed",
		"Host failing.cloud.test has not registered", "reported that its registration failed")
	if got := fmt.Sprint(w.Addresses()); got != "[foreman_registered_host.puppet]" {
		t.Errorf("the state holds %s", got)
	}
	if writes := l.Tap.Writes(); len(writes) != 1 || !strings.HasPrefix(writes[0].Path, l.Admin.HostPath("puppet")+"/parameters") {
		t.Errorf("want only the stamp on the one host that was found, got %+v", writes)
	}
}

func TestAccRegisteredHostRefusesWhatForemanManages(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	managed := func(name, mac, more string) string {
		return l.Admin.Post("/api/hosts", l.hcl(`{"host": {"name": %q, "mac": %q, "hostgroup_id": GROUP%s}}`, name, mac, more)).Get("name").String()
	}
	rack := managed("rack", "02:00:00:00:01:01", "")
	overrun := managed("overrun", "02:00:00:00:01:02", `, "host_parameters_attributes": [{"name": "terraform_created", "value": "x"}]`)
	l.register(overrun)
	const config = `resource "foreman_registered_host" "web" {
		for_each = toset(%s)
		name     = each.key
		comment  = %q
	}`
	w := l.Workspace(fmt.Sprintf(config, fmt.Sprintf("[%q, %q]", rack, overrun), ""))
	w.PlanFails("Foreman manages "+rack, "has the parameter terraform_created")
	w.Try("import", fmt.Sprintf("foreman_registered_host.web[%q]", rack), rack).Failed("Foreman manages " + rack)

	// Two records become managed once the apply has checked its plan, just before a write and a delete.
	names := []string{managed("edited", "02:00:00:00:01:03", ""), managed("dropped", "02:00:00:00:01:04", "")}
	l.register(names...)
	w.Writef(config, fmt.Sprintf("[%q, %q]", names[0], names[1]), "first")
	w.Apply()
	w.Writef(config, fmt.Sprintf("[%q]", names[0]), "second")
	w.SavePlan("plan")
	l.Tap.Reset()
	edited := l.Admin.HostPath(names[0])
	l.Admin.UpdateHost(names[1], `{"managed": true}`)
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Path == edited && l.countRequests(http.MethodGet, edited) > 1 {
			l.Admin.Try(http.MethodPut, edited, `{"host": {"managed": true}}`)
		}
		return fault.None
	})
	l.ExpectNoWrites(func() {
		w.Try("apply", "plan").Failed("Cannot update host "+names[0], "Foreman manages "+names[0], "Foreman manages "+names[1])
		w.Try("plan", "-destroy").Failed("Cannot change or delete host " + names[0])
	})
}

func TestAccRegisteredHostWhoseMachineIsReplaced(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	const name, renamed = "web01.cloud.test", "web02.cloud.test"
	const config = `resource "foreman_registered_host" "web" {
		name       = %q
		machine_id = %q
		parameters = { role = "web" }
		lifecycle { create_before_destroy = true }
	}`
	l.register(name)
	w := l.Workspace(fmt.Sprintf(config, name, "first"))
	w.Apply()

	replace := func(machine string, args ...string) acctest.Result {
		t.Helper()
		w.Writef(config, name, machine)
		apply := w.Start(append([]string{"apply"}, args...)...)
		l.ExpectNoWrites(func() { l.untilPolled(apply, name, 4) })
		l.beginRegistration(name)
		l.untilPolled(apply, name, 2)
		l.endRegistration(name, "built")
		result := apply.Wait().Succeeded()
		l.parameters(name)["role"].Get("value").Expect("web")
		return result
	}
	replace("second").Expect("0 added, 1 changed, 0 destroyed")
	replace("third", "-replace=foreman_registered_host.web").Expect("1 added, 0 changed, 1 destroyed", "has taken the record over")

	l.register(renamed)
	w.Writef(config, renamed, "fourth")
	w.Apply().Expect("The record of host " + name + " will be deleted")
	l.expectHosts(map[string]bool{name: false, renamed: true})
	l.parameters(renamed)["role"].Get("value").Expect("web")

	// A new machine registers between the plan and the destroy.
	w.SavePlan("plan", "-destroy")
	l.register(renamed)
	l.ExpectNoWrites(func() { w.Apply("plan").Expect("has registered under its name since") })
}

func TestAccRegisteredHostImport(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	l.register("web01.cloud.test", "web02.cloud.test")
	l.Admin.UpdateHost("web01", `{"comment": "by hand"}`)
	l.Admin.Post(l.Admin.HostPath("web01")+"/parameters", `{"parameter": {"name": "role", "value": "web"}}`)
	l.Admin.Post(l.Admin.HostPath("web02")+"/parameters", `{"parameter": {"name": "terraform_registered", "value": "lost-state - 1"}}`)
	w := l.Workspace(fmt.Sprintf(`
		import {
			to = foreman_registered_host.by_name
			id = "web01"
		}
		resource "foreman_registered_host" "by_name" {
			name       = "web01.cloud.test"
			parameters = { role = "web" }
		}
		import {
			to = foreman_registered_host.by_id
			id = "%d"
		}
		resource "foreman_registered_host" "by_id" { name = "web02.cloud.test" }`, l.Admin.Host("web02").Get("id").Int()))
	l.ExpectNoWrites(func() { w.Apply().Expect("2 imported, 0 added, 0 changed") })
	w.Resource("foreman_registered_host.by_name").Get("comment").Expect("by hand")
	w.Destroy()
	l.expectHosts(map[string]bool{"web01": false, "web02": false})
}
