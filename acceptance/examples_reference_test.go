package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// referenceWaves orders the examples of the resources' pages, which look each other's records up by name.
// The first wave takes each example that no wave names.
var referenceWaves = [][]string{
	nil,
	{"defaulttemplate", "host", "realm", "subnet", "templateinput", "usergroup"},
	{"build_token", "host_ready", "hosts_ready", "power_state", "reboot", "registered_host", "registration_command"},
	{"disk_wipe"},
	// With a second of either, Foreman no longer has a default for new records.
	{"location", "organization"},
}

// bmcExamples ask nothing of Foreman, and describe one vendor's hardware.
var bmcExamples = []string{"bios"}

// referenceContext declares what the examples leave to their readers.
const referenceContext = `
variable "image" { default = "web-1" }
data "foreman_hostgroup" "web" { title = "web" }
data "foreman_domain" "net" { name = "example.net" }
resource "terraform_data" "web01" {}
resource "foreman_host" "node01" {
  name         = "node01"
  domain_id    = data.foreman_domain.net.id
  hostgroup_id = GROUP
  interfaces   = { eno1 = { mac = var.machines.node02.mac } }
}
`

func examplesMatching(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(acctest.RepoPath(t, "examples/"+pattern))
	if err != nil || len(files) == 0 {
		t.Fatalf("no example matches %s: %v", pattern, err)
	}
	// The plugins' have tests of their own.
	return slices.DeleteFunc(files, func(file string) bool {
		return strings.Contains(file, "foreman_katello_") || strings.Contains(file, "foreman_ansible_") || isPluginExample(file)
	})
}

func examplesOfWave(t *testing.T, wave int) []string {
	t.Helper()
	return slices.DeleteFunc(examplesMatching(t, "resources/*/resource.tf"), func(file string) bool {
		name := strings.TrimPrefix(filepath.Base(filepath.Dir(file)), "foreman_")
		own := max(0, slices.IndexFunc(referenceWaves, func(names []string) bool { return slices.Contains(names, name) }))
		return own != wave || slices.Contains(bmcExamples, name)
	})
}

var (
	redfishAddress = regexp.MustCompile(`"redfish://[^"]*"`)
	ipmiAddress    = regexp.MustCompile(`"ipmi://[^"]*"`)
	vCenter        = regexp.MustCompile(`(?s)"Vmware".*?datacenter[^\n]*`)
)

// joinExamples makes one configuration of the files, with each block once, and with the lab's addresses in place of made-up ones.
func (l hostLab) joinExamples(files []string) string {
	l.t.Helper()
	var joined strings.Builder
	seen := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(l.t, err)
		parsed, problems := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
		body, isNative := parsed.Body.(*hclsyntax.Body)
		if problems.HasErrors() || !isNative {
			l.t.Fatal(problems)
		}
		for _, block := range body.Blocks {
			if header := fmt.Sprint(block.Type, block.Labels); !seen[header] {
				seen[header] = true
				fmt.Fprintf(&joined, "%s\n", block.Range().SliceBytes(text))
			}
		}
	}
	text := redfishAddress.ReplaceAllString(joined.String(), "var.machines.node02.bmc_address")
	text = ipmiAddress.ReplaceAllString(text, "var.machines.node01.bmc_address")
	if acctest.OnRealForeman() {
		text = vCenter.ReplaceAllString(text, "\"Libvirt\"\nurl = \"test:///default\"")
	}
	return strings.NewReplacer(
		"tcp_port = 22", "tcp_address = var.machines.node02.health_address, tcp_port = var.machines.node02.health_port",
		`allow_erase = "S4711"`, "allow_erase = var.machines.node02.serial",
		"libvirt_domain.web01.id", "terraform_data.web01.id",
		`"1.14.1"`, `"2.4.1"`, // the lab's BIOS
	).Replace(text)
}

func (l hostLab) addWhatTheExamplesLookUp() {
	l.add("compute_resources", "compute_resource", `"name": "kvm01", "provider": "Libvirt", "url": "test:///default"`)
	l.add("operatingsystems", "operatingsystem", `"name": "Rocky", "major": "9", "family": "Redhat"`)
	l.add("media", "medium", `"name": "Debian mirror", "path": "http://mirror.example.test/debian", "os_family": "Debian"`)
	l.add("domains", "domain", `"name": "example.net"`)
	l.add("hostgroups", "hostgroup", `"name": "web"`)
	l.addSubnet("replication", "198.51.100.0", "")
	seed := l.Seed()
	l.add("hostgroups", "hostgroup", `"name": "metal", "domain_id": DOMAIN, "architecture_id": %d, "operatingsystem_id": %d, "medium_id": %d, "ptable_id": %d,
		"group_parameters_attributes": [{"name": "role", "value": "metal"}]`, seed.ArchitectureID, seed.OperatingSystemID, seed.MediumID, seed.PtableID)
	l.register("web01.example.net", "db01.example.net")
}

func TestAccExamplesOfTheReferencePagesApply(t *testing.T) {
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	l := startHostLab(t, testlab.Options{Machines: 2, Startup: &machine.Startup{}, ChangesSettings: true})
	l.addWhatTheExamplesLookUp()
	for wave := range referenceWaves {
		config := l.joinExamples(examplesOfWave(t, wave))
		if slices.Contains(referenceWaves[wave], "build_token") {
			config += l.hcl(referenceContext)
		}
		w := l.Workspace(config)
		for _, variable := range regexp.MustCompile(`variable "(\w+_(?:password|token))"`).FindAllStringSubmatch(config, -1) {
			w.Setenv("TF_VAR_"+variable[1], "made-up-secret")
		}
		w.Apply()
		w.ExpectEmptyPlan()
	}
	l.ExpectInstalls(map[string]int{"node02": 1})
	template := l.Admin.Get("/api/provisioning_templates/Site%20kickstart").Get("id")
	expectNames(t, l.Admin.Get(fmt.Sprintf("/api/templates/%s/template_inputs", template)).Get("results"), "disk")

	l.add("locations", "location", `"name": "Berlin", "parent_id": %d`, l.add("locations", "location", `"name": "Europe"`))
	w := l.Workspace(l.joinExamples(slices.Concat(examplesMatching(t, "data-sources/*/*.tf"), examplesMatching(t, "ephemeral-resources/*/*.tf"))) +
		`data "foreman_hostgroup" "web" { title = "web" }`)
	w.WriteFile("inventory.csv", "Name,MAC,BMC,Asset tag,Role,Notes\nnode01,02:00:00:00:00:01,ipmi://127.0.0.1:1,S1,storage,\n")
	w.Apply()
	expectHostKeys(t, "hosts of the search", w.Output("addresses").Map(), "node01.lab.example.test")
	if cli := acctest.CurrentCLI(t); cli.OpenTofu || !cli.AtLeast("1.14") {
		return
	}
	w = l.Workspace(l.joinExamples(examplesMatching(t, "actions/*/*.tf")))
	w.WriteFile("hosts.tfquery.hcl", l.joinExamples(examplesMatching(t, "list-resources/*/*.hcl")))
	w.Run("query").Expect("node01.lab.example.test")
	w.Apply("-invoke=action.foreman_reboot.node01").Expect("Restarting host node01.example.net")
}

var inlineTemplate = regexp.MustCompile(`(?s)template\s*=\s*<<-EOT\n(.*?)EOT`)

// The stand-in runs no Ruby, so there this finds only what it knows safe mode to refuse.
func TestTemplatesOfTheExamplesRenderInSafeMode(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	l.add("hosts", "host", `"name": "web01", "hostgroup_id": GROUP, "mac": "02:00:00:00:00:01", "build": true,
		"host_parameters_attributes": [{"name": "guest_motd", "value": "Welcome"}]`)
	link := "/unattended/provision?token=" + l.Admin.Host("web01").Get("token").String()
	render := func(text string) (int, string) {
		l.Admin.Put(fmt.Sprint("/api/provisioning_templates/", l.Seed().ProvisionTemplateID), hclBody{"provisioning_template": hclBody{"template": text}})
		status, rendered := l.Admin.Try(http.MethodGet, link, nil)
		return status, rendered.String()
	}
	if status, text := render("<% all = {}\nall['a'] = 1 %>"); status == http.StatusOK || !strings.Contains(text, "Safemode doesn't allow") {
		t.Fatalf("safe mode is not in force: status %d: %s", status, text)
	}
	for _, file := range slices.Concat(examplesMatching(t, "*/*.erb"), examplesMatching(t, "resources/foreman_provisioningtemplate/*.tf")) {
		content, err := os.ReadFile(file)
		check(t, err)
		template := string(content)
		if filepath.Ext(file) == ".tf" {
			template = inlineTemplate.FindStringSubmatch(template)[1]
		}
		status, text := render(template)
		lostProperty := acctest.OnRealForeman() && strings.Contains(template, "guest_") && !strings.Contains(text, "Welcome")
		if status != http.StatusOK || lostProperty {
			t.Errorf("%s: status %d: %s", file, status, text)
		}
	}
}
