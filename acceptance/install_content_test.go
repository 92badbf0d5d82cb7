package acceptance

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

// system is an operating system with a medium and a partition table that belong to no other.
type system struct {
	title, mediumName, tableName string
	id, medium, table            int64
}

func (s system) arguments() string {
	return fmt.Sprintf("operatingsystem_id = %d\nmedium_id = %d\nptable_id = %d", s.id, s.medium, s.table)
}

// contentRack is a rack whose host group inherits the system "nine" from its parent.
type contentRack struct {
	*rack
	nine, ten          system
	architecture       int64
	parent, group      int64
	parentName, suffix string
}

func startContentRack(t *testing.T, machines int) *contentRack {
	t.Helper()
	return startContentRackWith(t, testlab.Options{Machines: machines, InstallTime: testlab.HoldInstalls})
}

func startContentRackWith(t *testing.T, options testlab.Options) *contentRack {
	t.Helper()
	r := &contentRack{rack: startRackWithSerials(t, options), suffix: rand.Text()[:8]}
	lab := r.Admin.Get(fmt.Sprint("/api/hostgroups/", r.HostgroupID()))
	r.architecture = lab.Get("architecture_id").Int()
	r.nine = r.addSystem("9")
	r.ten = r.addSystem("10")
	r.parentName = "parent" + r.suffix
	r.parent = r.add("hostgroups", "hostgroup", `"name": %q, "parent_id": %d`, r.parentName, r.HostgroupID())
	r.group = r.add("hostgroups", "hostgroup", `"name": "child", "parent_id": %d`, r.parent)
	r.moveParentTo(r.nine)
	r.HostArguments = fmt.Sprintf("hostgroup_id = %d\nparameters = { test = %q }", r.group, r.tag)
	r.setTokens("1")
	return r
}

func (r *contentRack) addSystem(major string) system {
	r.t.Helper()
	name := "OS" + r.suffix
	s := system{title: name + " " + major, mediumName: "Mirror " + r.suffix + major, tableName: "Layout " + r.suffix + major}
	s.medium = r.add("media", "medium", `"name": %q, "path": "http://mirror.example.test/%s/%s", "os_family": "Redhat"`, s.mediumName, name, major)
	s.table = r.add("ptables", "ptable", `"name": %q, "layout": "autopart", "os_family": "Redhat"`, s.tableName)
	s.id = r.add("operatingsystems", "operatingsystem",
		`"name": %q, "major": %q, "family": "Redhat", "architecture_ids": [%d], "medium_ids": [%d], "ptable_ids": [%d]`,
		name, major, r.architecture, s.medium, s.table)
	template := r.add("provisioning_templates", "provisioning_template",
		`"name": %q, "template": "curl <%%= foreman_url('built') %%>", "template_kind_id": %d, "operatingsystem_ids": [%d]`,
		"Kickstart "+s.title, r.provisionKind(), s.id)
	defaults := fmt.Sprintf("operatingsystems/%d/os_default_templates", s.id)
	r.add(defaults, "os_default_template", `"provisioning_template_id": %d, "template_kind_id": %d`, template, r.provisionKind())
	return s
}

func (r *contentRack) provisionKind() int64 {
	return r.Admin.Get("/api/template_kinds?per_page=100").Get("results").By("name")["provision"].Get("id").Int()
}

// moveParentTo edits the parent group outside Terraform.
func (r *contentRack) moveParentTo(s system) {
	r.t.Helper()
	r.Admin.Put(fmt.Sprint("/api/hostgroups/", r.parent),
		fmt.Sprintf(`{"hostgroup": {"operatingsystem_id": %d, "medium_id": %d, "ptable_id": %d}}`, s.id, s.medium, s.table))
}

// manageParent declares the parent group with these arguments, and has each host wait for it.
func (r *contentRack) manageParent(arguments string) {
	r.Extra = fmt.Sprintf("resource \"foreman_hostgroup\" \"parent\" {\nname = %q\nparent_id = %d\n%s\n}\n", r.parentName, r.HostgroupID(), arguments)
	if !strings.Contains(r.HostArguments, "depends_on") {
		r.HostArguments += "\ndepends_on = [foreman_hostgroup.parent]"
		r.write()
		r.Import("foreman_hostgroup.parent", fmt.Sprint(r.parent))
	}
	r.write()
}

func (r *contentRack) expectSystem(want system, names ...string) {
	r.t.Helper()
	for _, name := range names {
		host := r.Admin.Host(name)
		host.Get("operatingsystem_id").Expect(want.id)
		host.Get("medium_id").Expect(want.medium)
		host.Get("ptable_id").Expect(want.table)
	}
}

// forgetInheritance leaves a host as release 0.1.0 created it.
func (r *contentRack) forgetInheritance(name string) {
	r.Admin.Delete(r.Admin.HostPath(name) + "/parameters/terraform_inherited")
}

func (r *contentRack) upgradeTexts() []string {
	return []string{
		"operating system: " + r.nine.title + " -> " + r.ten.title,
		"medium: " + r.nine.mediumName + " -> " + r.ten.mediumName,
		"partition table: " + r.nine.tableName + " -> " + r.ten.tableName,
	}
}

func TestAccReinstallTakesTheGroupsCurrentSystemUnlessTheHostSetsItsOwn(t *testing.T) {
	r := startContentRack(t, 4)
	r.Host("node02").Arguments = r.nine.arguments()
	r.install().Expect("operating system: "+r.nine.title, "medium: "+r.nine.mediumName, "partition table: "+r.nine.tableName)
	r.forgetInheritance("node04")

	// Setting the value that a host already has is no change to Terraform.
	r.Host("node03").Arguments = r.nine.arguments()
	r.write()
	r.moveParentTo(r.ten)
	r.ExpectNoWrites(func() { r.ExpectEmptyPlan() })

	r.setTokens("2")
	r.ExpectNoWrites(func() { r.ApplyFails("needs allow_reinstall") })

	r.setTokens("2", consent)
	r.SavePlan("upgrade").Expect("0 to add, 4 to change")
	r.Diagnostics("plan").ExpectWarning(append(r.upgradeTexts(), "ERASES and reinstalls host node01")...)
	// Facts overwrite the record's operating system.
	r.Admin.UpdateHost("node02", fmt.Sprintf(`{"operatingsystem_id": %d, "medium_id": %d, "ptable_id": %d}`, r.ten.id, r.ten.medium, r.ten.table))
	r.Apply("upgrade")
	r.expectSystem(r.ten, "node01", "node04")
	r.expectSystem(r.nine, "node02", "node03")
	r.awaitInstalls()
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 2, "node03": 2, "node04": 2})
	r.ExpectEmptyPlan().ExpectNoWarnings()
}

func TestAccReinstallTakesAGroupEditOfTheSameApply(t *testing.T) {
	r := startContentRack(t, 2)
	r.manageParent(r.nine.arguments())
	r.install()

	// The second host's new operating system does not go with the medium that its record has.
	r.manageParent(r.ten.arguments() + "\npxe_loader = \"Grub2 UEFI\"")
	r.Host("node02").Arguments = fmt.Sprint("operatingsystem_id = ", r.ten.id)
	r.setTokens("2", consent)
	r.Diagnostics("plan").
		ExpectWarning(append(r.upgradeTexts(), "host node01", "-> Grub2 UEFI")...).
		ExpectWarning(append(r.upgradeTexts(), "host node02")...)
	r.install()
	r.expectSystem(r.ten, "node01", "node02")
	r.Admin.Host("node01").Get("pxe_loader").Expect("Grub2 UEFI")
	r.parameters("node02")["terraform_inherited"].Get("value").
		Expect("medium_id ptable_id architecture_id pxe_loader content_source_id content_view_id lifecycle_environment_id")
	r.ExpectEmptyPlan()

	r.manageParent(fmt.Sprintf("operatingsystem_id = terraform_data.system.output\nmedium_id = %d\nptable_id = %d", r.nine.medium, r.nine.table))
	r.Extra += fmt.Sprintf(`resource "terraform_data" "system" { input = %d }`, r.nine.id)
	r.setToken("node01", "3", consent)
	r.install().Expect("operating system: " + r.ten.title + " -> (known only at apply)")
	r.expectSystem(r.nine, "node01")
	r.expectSystem(r.ten, "node02")
	r.ExpectInstalls(map[string]int{"node01": 3, "node02": 2})
}

func TestAccInstallIsRefusedIfItsPartsDoNotFitOrItsGroupHasChanged(t *testing.T) {
	r := startContentRack(t, 1)
	r.install()
	r.setTokens("2", consent)
	r.SavePlan("nine")
	r.moveParentTo(r.ten)
	r.ExpectNoWrites(func() {
		r.Try("apply", "nine").Failed("The plan for host node01", "is out of date", "operatingsystem_id")
	})

	r.Host("node01").Arguments = fmt.Sprint("operatingsystem_id = ", r.nine.id)
	r.write()
	misfit := []string{"does not belong to its operating system", "The host group's medium", r.nine.title, "Set medium_id"}
	r.PlanFails(misfit...)

	// A run that edits the catalog may yet make them fit, so only its apply can tell.
	r.Extra = fmt.Sprintf(`resource "foreman_architecture" "other" { name = "other%s" }`, r.suffix)
	r.HostArguments += "\ndepends_on = [foreman_architecture.other]"
	r.write()
	r.Plan().Expect("the final names are known only at apply")
	r.ExpectNoMachineEvents(func() { r.ApplyFails(misfit...) })
	r.Admin.Delete("/api/architectures/" + r.Resource("foreman_architecture.other").Get("id").String())
	r.expectArmed(false, "node01")
	r.expectSystem(r.nine, "node01")
}

func TestAccNewTokenOfAnExistingHostFollowsTheGroup(t *testing.T) {
	r := startContentRack(t, 3)
	r.Host("node02").Arguments = r.nine.arguments()
	r.removeTokens("node01", "node02", "node03")
	r.Apply()
	r.forgetInheritance("node03")
	r.moveParentTo(r.ten)

	r.setTokens("1")
	r.Diagnostics("plan").ExpectErrorCount(1).ExpectError("Host node03", "would not be installed as it is configured", "its comment will do")
	r.Host("node03").Arguments = `comment = "edited"`
	r.install()
	r.expectSystem(r.ten, "node01", "node03")
	r.expectSystem(r.nine, "node02")
	r.ExpectOneInstallEach()
}

func TestAccImportedHostFollowsItsGroupOnlyWhereItHadTheGroupsValue(t *testing.T) {
	r := startContentRack(t, 2)
	r.Host("node02").Arguments = r.ten.arguments()
	r.install()
	r.Host("node02").Arguments = ""
	r.write()
	for _, name := range []string{"node01", "node02"} {
		r.forgetInheritance(name)
		r.Run("state", "rm", "foreman_host."+name, "foreman_build_token."+name)
		r.Import("foreman_host."+name, name)
	}
	r.Apply()
	r.Apply()

	eleven := r.addSystem("11")
	r.moveParentTo(eleven)
	r.setTokens("2", consent)
	r.install()
	r.expectSystem(eleven, "node01")
	r.expectSystem(r.ten, "node02")
}

func TestAccInterruptedInstallIsArmedAgainForTheGroupsNewSystem(t *testing.T) {
	r := startContentRack(t, 1)
	resume := make(chan struct{})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Write && request.Server == "node01" {
			<-resume
			return fault.Refused
		}
		return fault.None
	})
	apply := r.Start("apply")
	apply.Until("a command to the BMC", func() bool {
		return slices.ContainsFunc(r.Tap.Requests(), func(request fault.Request) bool { return request.Write && request.Server == "node01" })
	})
	apply.KillProvider()
	apply.Wait()
	r.Tap.Inject(nil)
	close(resume)
	r.Admin.Delete(r.Admin.HostPath("node01") + "/parameters/terraform_lock")
	r.expectArmed(true, "node01")

	r.moveParentTo(r.ten)
	r.install().Expect(r.upgradeTexts()...)
	r.expectSystem(r.ten, "node01")
	r.ExpectOneInstallEach()
}

func TestAccGroupEditThatAnInstallDoesNotWaitForFailsThePlan(t *testing.T) {
	r := startContentRack(t, 1)
	r.manageParent(r.nine.arguments())
	r.install()
	r.HostArguments = strings.Replace(r.HostArguments, "[foreman_hostgroup.parent]", "[]", 1)
	r.manageParent(r.ten.arguments() + "\ndepends_on = [foreman_build_token.node01]")
	r.setTokens("2", consent)
	r.PlanFails("Cannot plan host group", "also installs host node01", "does not wait for this edit")
}

func TestAccHostOfAnotherStateIsReinstalledFromItsRecord(t *testing.T) {
	r := startContentRack(t, 1)
	r.install()
	r.Run("state", "rm", "foreman_host.node01")
	r.moveParentTo(r.ten)
	r.Writef("resource \"foreman_build_token\" \"node01\" {\nhost_id = %d\n%s\ntriggers = { release = \"2\" }\n%s\n}",
		r.Admin.Host("node01").Get("id").Int(), r.bmcOf("node01", r.serial("node01")), consent)
	r.Apply().Expect("operating system: " + r.nine.title + " medium:")
	r.awaitInstalls()
	r.expectSystem(r.nine, "node01")
	r.ExpectInstalls(map[string]int{"node01": 2})
}

func TestAccInstallStopsIfTheGroupCannotBeRead(t *testing.T) {
	r := startContentRack(t, 1)
	r.install()
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if strings.Contains(request.Path, "/hostgroups/") {
			return fault.DoneButError
		}
		return fault.None
	})
	r.ExpectEmptyPlan()
	r.setTokens("2", consent)
	r.ExpectNoWrites(func() { r.ApplyFails("Cannot install host node01", "which says what to install") })
}

func TestAccReleasedHostsAreReinstalledWithTheirGroupsCurrentSystem(t *testing.T) {
	forEachRelease(t, func(t *testing.T, released release) {
		l, w := released.open(t, refreshedState)
		old := l.Admin.Host("node01")
		const table = `{"ptable": {"name": "Other", "layout": "autopart", "organization_ids": [%d], "location_ids": [%d], "operatingsystem_ids": [%d]}}`
		body := fmt.Sprintf(table, old.Get("organization_id").Int(), old.Get("location_id").Int(), old.Get("operatingsystem_id").Int())
		added := l.Admin.Post("/api/ptables", body)
		id := added.Get("id").String()
		config := strings.Replace(w.ReadFile("main.tf"), "= foreman_partitiontable.whole_disk.id\n", "= "+id+"\n", 1)
		w.WriteFile("main.tf", strings.Replace(config, "[foreman_partitiontable.whole_disk.id]", "[foreman_partitiontable.whole_disk.id, "+id+"]", 1))
		w.Set("release", "2")
		w.Apply().Expect("-> Other")
		l.Admin.Host("node01").Get("ptable_id").Expect(added.Get("id").Int())
		w.ExpectEmptyPlan()
	})
}
