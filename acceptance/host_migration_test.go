package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// oldProviderRecordings has a folder for each release of terraform-coop/foreman.
const oldProviderRecordings = "internal/migrate/testdata/releases"

func oldProviderRecording(t *testing.T, release, name string) string {
	t.Helper()
	content, err := os.ReadFile(acctest.RepoPath(t, filepath.Join(oldProviderRecordings, release, name)))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// migrationLab holds the hosts of a recorded state, and all that they name.
type migrationLab struct {
	*acctest.Lab
	// ids has the lab's id for each reference of the recording, such as "subnet_id 2" or "id 101".
	ids map[string]string
}

var recordedID = regexp.MustCompile(`\b(\w*id)("?\s*[:=]\s*"?)(\d+)\b`)

// withOwnIDs rewrites a recorded configuration or state, or a request that uses the recorded ids.
func (l migrationLab) withOwnIDs(text string) string {
	return recordedID.ReplaceAllStringFunc(text, func(reference string) string {
		parts := recordedID.FindStringSubmatch(reference)
		return parts[1] + parts[2] + cmp.Or(l.ids[parts[1]+" "+parts[3]], parts[3])
	})
}

// add creates the record that the recording refers to, and returns its id.
func (l migrationLab) add(reference, route, wrapper, fields string) string {
	l.ids[reference] = l.Admin.Post("/api/"+route, l.withOwnIDs(fmt.Sprintf(`{%q: {%s}}`, wrapper, fields))).Get("id").String()
	return l.ids[reference]
}

func (l migrationLab) addCatalog() {
	domain := l.add("domain_id 2", "domains", "domain", `"name": "example.net"`)
	l.add("bmc_id 1", "smart_proxies", "smart_proxy", `"name": "proxy", "url": "https://proxy.example.test"`)
	l.add("subnet_id 1", "subnets", "subnet", `"name": "hosts", "network": "192.0.2.0", "cidr": 24, "ipam": "Internal DB",
		"from": "192.0.2.125", "to": "192.0.2.200", "domain_ids": [`+domain+`]`)
	l.add("subnet_id 2", "subnets", "subnet", `"name": "bmcs", "network": "198.51.100.0", "cidr": 24, "bmc_id": 1`)
	medium := l.add("medium_id 9", "media", "medium", `"name": "mirror", "path": "http://mirror.example.test/os", "os_family": "Redhat"`)
	table := l.add("ptable_id 11", "ptables", "ptable", `"name": "layout", "layout": "autopart", "os_family": "Redhat"`)
	system := l.add("operatingsystem_id 7", "operatingsystems", "operatingsystem",
		`"name": "OS", "major": "9", "family": "Redhat", "architecture_ids": [1], "medium_ids": [`+medium+`], "ptable_ids": [`+table+`]`)
	l.add("provisioning_template_id 1", "provisioning_templates", "provisioning_template",
		`"name": "user data", "template": "#cloud-config", "template_kind_id": 9, "operatingsystem_ids": [`+system+`]`)
	l.add("", "operatingsystems/"+system+"/os_default_templates", "os_default_template", `"template_kind_id": 9, "provisioning_template_id": 1`)
	l.add("hostgroup_id 3", "hostgroups", "hostgroup",
		`"name": "group", "root_pass": "group-password", "architecture_id": 1, "operatingsystem_id": 7, "medium_id": 9, "ptable_id": 11`)
	resource := l.add("compute_resource_id 1", "compute_resources", "compute_resource", `"name": "libvirt", "provider": "Libvirt", "url": "test:///default"`)
	l.add("compute_profile_id 2", "compute_profiles", "compute_profile", `"name": "profile"`)
	l.add("image_id 4", "compute_resources/"+resource+"/images", "image",
		`"name": "image", "uuid": "00000000-0000-4000-8000-000000000004", "username": "root",
		"operatingsystem_id": 7, "architecture_id": 1, "user_data": true`)
}

func oldProviderLab(t *testing.T, release, state string) migrationLab {
	t.Helper()
	l := migrationLab{acctest.StartLab(t, testlab.Options{Empty: true, VMs: true}), map[string]string{}}
	l.addCatalog()
	hosts := map[int64]string{}
	recorded := acctest.ParseJSON(t, state, []byte(oldProviderRecording(t, release, state+".tfstate"))).Get("resources").By("name")
	host := func(name, fields string) {
		hosts[recorded[name].Get("instances").List()[0].Get("attributes", "id").Int()] = fields
	}
	host("metal", `"name": "metal01", "comment": "rack r1",
		"host_parameters_attributes": [{"name": "role", "value": "storage"}, {"name": "rack", "value": "r1"}, {"name": "enable-epel", "value": "true"}],
		"interfaces_attributes": [
			{"identifier": "bond0", "type": "bond", "mac": "02:00:00:00:01:0a", "ip": "192.0.2.10", "subnet_id": 1,
				"attached_devices": ["eno1", "eno2"], "primary": true, "provision": true},
			{"identifier": "eno1", "mac": "02:00:00:00:01:0a"}, {"identifier": "eno2", "mac": "02:00:00:00:02:0a"},
			{"identifier": "ipmi", "type": "bmc", "mac": "02:00:00:00:03:0a", "ip": "198.51.100.10", "subnet_id": 2,
				"provider": "IPMI", "username": "bmcadmin", "password": "bmc-password"}]`)
	const vm = `"compute_resource_id": 1, "compute_profile_id": 2, "host_parameters_attributes": [{"name": "role", "value": "web"}],
		"interfaces_attributes": [{"identifier": "eth0", "subnet_id": 1, "primary": true, "provision": true,
			"compute_attributes": {"type": "bridge", "bridge": "br0"}}],
		"compute_attributes": {"cpus": 4, "memory": 8589934592,
			"volumes_attributes": {"0": {"capacity": "20G", "format_type": "qcow2", "pool_name": "default-pool"}}}`
	method := "image"
	if strings.HasPrefix(release, "v0.5.") {
		method = "build" // these never told Foreman
	}
	host("image", `"name": "img01", "image_id": 4, "provision_method": "`+method+`", `+vm)
	host("vm", `"name": "vm01", `+vm)
	for _, id := range slices.Sorted(maps.Keys(hosts)) {
		const shared = `"hostgroup_id": 3, "domain_id": 2, "managed": true, "build": %t, %s`
		l.add(fmt.Sprint("id ", id), "hosts", "host", fmt.Sprintf(shared, state == "created", hosts[id]))
	}
	return l
}

// movedWorkspace does what the migration guide says, up to the first plan.
func movedWorkspace(t *testing.T, l migrationLab, release, state string, edit func(string) string) *acctest.Workspace {
	t.Helper()
	w := acctest.NewWorkspace(t)
	w.WriteFile("main.tf", l.withOwnIDs(edit(strings.NewReplacer(
		"127.0.0.1:23020", strings.TrimPrefix(l.URL, "http://"),
		`"terraform"`, `"`+testlab.ForemanUsername+`"`,
		"made-up-api-password", testlab.ForemanPassword,
	).Replace(oldProviderRecording(t, release, "main.tf")))))
	w.RestoreState(l.withOwnIDs(oldProviderRecording(t, release, state+".tfstate")))
	acctest.StartCommand(t, w.Dir, nil, acctest.ProviderBinary(t), "migrate", "-write", ".").Wait().Succeeded().ExpectHidden("made-up", testlab.ForemanPassword)
	acctest.StartCommand(t, w.Dir, w.Environment(), w.CLI.Path,
		"state", "replace-provider", "-auto-approve", "terraform-coop/foreman", acctest.Source).Wait().Succeeded()
	return w
}

func unedited(configuration string) string { return configuration }

func withoutHostPasswords(configuration string) string {
	return regexp.MustCompile(`(?m)^\s*(root_)?password\s*=.*$`).ReplaceAllString(configuration, "")
}

func expectMoveChangesNothing(t *testing.T, release, state string) {
	t.Helper()
	l := oldProviderLab(t, release, state)
	edit := unedited
	if !acctest.CurrentCLI(t).AtLeast("1.11") {
		edit = withoutHostPasswords
	}
	w := movedWorkspace(t, l, release, state, edit)
	events := len(l.Log.Events())

	l.Tap.Reset()
	applied := w.Apply().Expect("Resources: 2 added")
	if acctest.CurrentCLI(t).AtLeast("1.11") {
		applied.Expect("2 added, 0 changed, 0 destroyed")
	}
	var written []string
	for _, write := range l.Tap.Writes() {
		written = append(written, write.Method+" "+write.Path)
		if !strings.Contains(write.Body, `"name":"terraform_build"`) {
			t.Errorf("the move wrote more than a marker: %+v", write)
		}
	}
	markers := []string{"POST " + l.Admin.HostPath("metal01") + "/parameters", "POST " + l.Admin.HostPath("vm01") + "/parameters"}
	if !slices.Equal(slices.Sorted(slices.Values(written)), slices.Sorted(slices.Values(markers))) {
		t.Errorf("the move made the writes %q", written)
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
	if since := l.Log.Events()[events:]; len(since) > 0 {
		t.Errorf("the machines were touched: %v", since)
	}
	l.Admin.Host("metal01").Get("build").Expect(state == "created")
	w.Resource("foreman_build_token.metal").Get("status").Expect("adopted")
	metal := w.Resource("foreman_host.metal")
	metal.Get("interfaces", "bond0", "ip").Expect("192.0.2.10")
	if metal.Has("token") || strings.Contains(w.RawState(), "made-up") {
		t.Errorf("the state still holds a secret:\n%s", w.RawState())
	}
}

func TestAccHostMovesFromTheNewestAndTheOldestRelease(t *testing.T) {
	t.Parallel()
	expectMoveChangesNothing(t, "v0.7.0-9-g457a810", "installed")
	expectMoveChangesNothing(t, "v0.5.0", "created")
}

func TestHostMovesFromEveryOtherRecordedState(t *testing.T) {
	t.Parallel()
	for _, recording := range []string{
		"v0.5.0/installed", "v0.5.8/created", "v0.5.8/installed", "v0.6.3/created", "v0.6.3/installed",
		"v0.7.0/created", "v0.7.0/installed", "v0.7.0-9-g457a810/created",
	} {
		t.Run(recording, func(t *testing.T) {
			t.Parallel()
			release, state, _ := strings.Cut(recording, "/")
			expectMoveChangesNothing(t, release, state)
		})
	}
}

func TestMovedHostTakesEditsAndKeepsItsPasswords(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := oldProviderLab(t, "v0.7.0", "installed")
	w := movedWorkspace(t, l, "v0.7.0", "installed", unedited)
	w.Plan("-refresh=false").Expect("2 to add, 0 to change, 0 to destroy")

	// Passwords that the new configuration leaves out, as it must before Terraform 1.11, stay in Foreman.
	migrated := w.ReadFile("main.tf")
	edited := regexp.MustCompile(`(?m)^.*password_wo.*$`).ReplaceAllString(migrated, "")
	edited = strings.NewReplacer("rack r1", "rack r2", `"web"`, `"api"`).Replace(edited)
	w.WriteFile("main.tf", edited)
	l.Tap.Reset()
	w.Apply().Expect("2 added, 3 changed, 0 destroyed")
	for _, write := range l.Tap.Writes() {
		if !strings.Contains(write.Path, "/parameters") && strings.TrimSpace(write.Body) != `{"host":{"comment":"rack r2"}}` {
			t.Errorf("the edit wrote more than it changed: %+v", write)
		}
	}
	l.Admin.Host("metal01").Get("comment").Expect("rack r2")
	l.Admin.Host("img01").Get("parameters").By("name")["role"].Get("value").Expect("api")
	w.Resource("foreman_host.metal").Get("name").Expect("metal01")

	w.WriteFile("main.tf", strings.ReplaceAll(edited, "record_only = true", ""))
	l.ExpectNoWrites(func() { w.Apply().Expect("0 added, 2 changed, 0 destroyed") })
}

func TestMovedHostWithASensitivePasswordIsOnlyMarkedSo(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := oldProviderLab(t, "v0.7.0", "installed")
	w := movedWorkspace(t, l, "v0.7.0", "installed", strings.NewReplacer(`"made-up-root-password"`, `sensitive("made-up-root-password")`).Replace)
	l.ExpectNoWrites(func() { w.Apply("-target=foreman_host.metal").Expect("0 added, 1 changed, 0 destroyed") })
	w.Plan().Expect("2 to add, 0 to change, 0 to destroy")
}

func TestMovedHostShowsWhatReallyDiffers(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := oldProviderLab(t, "v0.7.0", "installed")
	w := movedWorkspace(t, l, "v0.7.0", "installed", unedited)
	migrated := w.ReadFile("main.tf")
	w.WriteFile("main.tf", strings.NewReplacer(`"img01"`, `"img02"`, " password_wo_version = 1", " password_wo_version = 2").Replace(migrated))
	w.Plan().Expect("2 to change", `"img01.example.net" -> "img02"`, "password_wo_version = 1 -> 2")
	w.WriteFile("main.tf", regexp.MustCompile(`cpus\s*= 4`).ReplaceAllString(migrated, "cpus = 8"))
	w.PlanFails("Cannot change compute_attributes of host vm01.example.net in place")
}

func TestMoveClearsNothingAndReplacesNoDependent(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := oldProviderLab(t, "v0.7.0", "installed")
	l.Admin.Put(l.Admin.HostPath("metal01"), `{"host": {"disk": "ignoredisk --only-use=sda"}}`)
	w := movedWorkspace(t, l, "v0.7.0", "installed", func(configuration string) string {
		configuration = regexp.MustCompile(`(?s)hostgroup_id += 3(.*)comment += "rack r1"`).ReplaceAllString(configuration, "$1 # undeclared")
		return configuration + `resource "terraform_data" "bootstrap" { triggers_replace = foreman_host.metal.id }`
	})
	w.RestoreState(strings.NewReplacer(
		`"resources":[`, `"resources": [{"mode": "managed", "type": "terraform_data", "name": "bootstrap",
			"provider": "provider[\"terraform.io/builtin/terraform\"]",
			"instances": [{"attributes": {"id": "first", "triggers_replace": {"value": "`+l.ids["id 101"]+`", "type": "string"}}}]},`,
		`"identifier":"eno2"`, `"identifier":""`, // it was entered in Foreman for the move
	).Replace(w.RawState()))
	w.Plan().Expect("2 to add, 0 to change, 0 to destroy")
}

func TestMovedConfigurationInstallsItsNextVM(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{VMs: true})
	w := acctest.NewWorkspace(t)
	w.WriteFile("main.tf.json", fmt.Sprintf(`{
		"terraform": {"required_providers": {"foreman": {"source": "terraform-coop/foreman"}}},
		"provider": {"foreman": {"server_protocol": "http", "server_hostname": %q, "client_username": %q, "client_password": %q}},
		"resource": {"foreman_host": {"vm": {
			"for_each": {"web01": 2}, "shortname": "${each.key}", "hostgroup_id": %d, "compute_resource_id": %d, "compute_profile_id": %d,
			"compute_attributes": "{\"cpus\": ${each.value}, \"start\": \"1\"}", "manage_power_operations": false,
			"interfaces_attributes": {"identifier": "eth0", "primary": true, "provision": false, "managed": true, "bmc_provider": "IPMI"}
		}}},
		"output": {"names": {"value": "${values(resource.foreman_host.vm)[*].interfaces_attributes[0].name}"}}
	}`, strings.TrimPrefix(l.URL, "http://"), testlab.ForemanUsername, testlab.ForemanPassword, l.HostgroupID(), l.VMSeed.LibvirtID, l.VMSeed.ProfileID))
	acctest.StartCommand(t, w.Dir, nil, acctest.ProviderBinary(t), "migrate", "-write", ".").Wait().Succeeded()
	moved, err := os.ReadFile(filepath.Join(w.Dir, "main.tf.json"))
	if err != nil {
		t.Fatal(err)
	}
	w.WriteFile("main.tf.json", strings.Replace(string(moved), `"record_only": true`, `"record_only": false`, 1))
	w.Apply().Expect("2 added", `"web01.`+standin.LabDomain+`",`)
	if vm, _ := l.Hypervisor.VM("web01." + standin.LabDomain); vm.CPUs != 2 || !vm.Machine.IsOn() || l.Installs()[vm.Name] != 1 {
		t.Errorf("the VM is %+v, and the events are %v", vm, l.Log.Events())
	}
}

func TestHostUpgradeDropsAConsolePasswordAndRefusesAStateWithoutID(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := oldProviderLab(t, "v0.7.0", "installed")
	w := movedWorkspace(t, l, "v0.7.0", "installed", unedited)
	moved := w.RawState()
	withConsole := strings.ReplaceAll(moved, `{\"cpus\":4,`, `{\"cpus\":4,\"display\":{\"password\":\"console-secret\"},`)
	w.RestoreState(withConsole)
	w.Apply().Expect("0 changed")
	if withConsole == moved || strings.Contains(w.RawState(), "console-secret") {
		t.Errorf("the console's password was not in the old state, or is in the new one:\n%s", w.RawState())
	}
	w.RestoreState(strings.Replace(moved, l.withOwnIDs(`"id":"101"`), `"id":""`, 1))
	w.PlanFails("Cannot upgrade the state of host metal01.example.net", "terraform state rm")
}
