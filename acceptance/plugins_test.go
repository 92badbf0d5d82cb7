package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/migrate"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

const pluginRecords = ntpParameters + `
variable "secret" {
  ephemeral = true
  default   = null
}
resource "foreman_environment" "it" { name = "WORD_one" }
resource "foreman_override_value" "it" {
  smart_class_parameter_id = data.foreman_smartclassparameter.of["servers"].id
  match                    = { type = "Domain", value = "WORD.one" }
  value                    = "[ \"one\" ]"
}
resource "foreman_override_value" "secret" {
  smart_class_parameter_id = data.foreman_smartclassparameter.of["key"].id
  match                    = { type = "os", value = "WORD" }
  value_wo                 = "${var.secret}-puppet"
  value_wo_version         = 1
}
resource "foreman_jobtemplate" "it" {
  name         = "one"
  job_category = "Site"
  template     = "echo one"
  locked       = true
  template_inputs {
    name     = "kept"
    required = true # first
  }
  template_inputs {
    name     = "quiet"
    advanced = false
  }
  template_inputs { name = "only_one" }
}
resource "foreman_webhooktemplate" "it" {
  name     = "one"
  template = "one"
  locked   = true
}
resource "foreman_webhook" "it" {
  name                    = "one"
  event                   = "model_destroyed"
  target_url              = "http://127.0.0.1:1/one"
  webhook_template_id     = foreman_webhooktemplate.it.id
  enabled                 = false
  http_method             = "put" # first
  user                    = "foreman"
  password_wo             = "${var.secret}-hook" # first
  password_wo_version     = 1 # first
  http_headers_wo         = jsonencode({ Authorization = "${var.secret}-header" })
  http_headers_wo_version = 1
}
resource "foreman_discovery_rule" "it" {
  name          = "one"
  search        = "cpu_count > 8"
  hostgroup_ids = GROUP
  hostname      = "node" # first
  max_count     = 1
}
`

// pathOf is where Foreman has the record of a resource.
func pathOf(w *acctest.Workspace, address string) string {
	state := w.Resource(address)
	kind, _, _ := strings.Cut(strings.TrimPrefix(address, "foreman_"), ".")
	if kind == "override_value" {
		return fmt.Sprintf("/foreman_puppet/api/smart_class_parameters/%s/override_values/%s", state.Get("smart_class_parameter_id"), state.Get("id"))
	}
	return map[string]string{
		"environment": environmentsPath, "jobtemplate": "/api/job_templates/", "webhook": "/api/webhooks/",
		"webhooktemplate": "/api/webhook_templates/", "discovery_rule": "/api/v2/discovery_rules/",
	}[kind] + state.Get("id").String()
}

var pluginResources = []string{"discovery_rule", "environment", "jobtemplate", "override_value", "webhook", "webhooktemplate"}

func TestAccPluginRecordsAreCreatedEditedImportedAndDestroyed(t *testing.T) {
	t.Parallel()
	l := startPluginLab(t, testlab.Options{})
	w := l.Workspace(l.hcl(pluginRecords))
	w.Setenv("TF_VAR_secret", "hunter")
	w.Apply().ExpectHidden("hunter")
	stored := func(kind string) acctest.JSON { return l.Admin.Get(pathOf(w, "foreman_"+kind+".it")) }
	inputs := func() acctest.JSON {
		return l.Admin.Get(fmt.Sprintf("/api/templates/%s/template_inputs", stored("jobtemplate").Get("id"))).Get("results")
	}
	stored("override_value").Get("value").Expect(`["one"]`)
	stored("webhook").Get("password_set").Expect(true)
	stored("webhook").Get("http_headers").Expect(`{"Authorization":"hunter-header"}`)
	stored("discovery_rule").Get("enabled").Expect(false)
	expectNames(t, inputs(), "kept", "only_one", "quiet")
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })

	// Every "one" changes and every first line goes, while one record is deleted and another drifts.
	l.Admin.Delete(pathOf(w, "foreman_override_value.secret"))
	l.Admin.Put(pathOf(w, "foreman_webhook.it"), `{"webhook": {"user": "other"}}`)
	edited := slices.DeleteFunc(strings.Split(pluginRecords, "\n"), func(line string) bool { return strings.HasSuffix(line, "# first") })
	w.Write(l.hcl(strings.NewReplacer("jsonencode", "jsonencode", "one", "two", "advanced = false", "advanced = true", "max_count     = 1", "max_count = 0").
		Replace(strings.Join(edited, "\n"))))
	w.Apply().Expect("1 added, 6 changed, 0 destroyed")
	for kind, values := range map[string]hclBody{
		"environment":     {"name": l.word + "_two"},
		"override_value":  {"match": "domain=" + l.word + ".two", "value": `["two"]`},
		"jobtemplate":     {"name": "two", "template": "echo two", "locked": true, "provider_type": "script"},
		"webhooktemplate": {"name": "two", "template": "two", "locked": true},
		"webhook":         {"target_url": "http://127.0.0.1:1/two", "http_method": "POST", "password_set": false, "user": "foreman"},
		"discovery_rule":  {"name": "two", "hosts_limit": 0, "hostname": nil},
	} {
		record := stored(kind)
		for key, want := range values {
			record.Get(key).Expect(want)
		}
	}
	expectNames(t, inputs(), "kept", "only_two", "quiet")
	inputs().By("name")["kept"].Get("required").Expect(false)
	if sent := fmt.Sprint(l.Tap.Writes()); !strings.Contains(sent, `{"advanced":true}`) {
		t.Errorf("a change that Foreman does not return was not sent: %s", sent)
	}
	w.ExpectEmptyPlan()

	parameter := w.Resource("foreman_override_value.it").Get("smart_class_parameter_id").String()
	imports := importInto("foreman_override_value.it", parameter+"/domain="+l.word+".two")
	imports += importInto("foreman_environment.it", l.word+"_two")
	for _, kind := range []string{"discovery_rule", "jobtemplate", "webhook", "webhooktemplate"} {
		imports += importInto("foreman_"+kind+".it", "two")
	}
	l.Admin.Put(pathOf(w, "foreman_webhook.it"), `{"webhook": {"target_url": "http://127.0.0.1:1/hunter-token"}}`)
	imported := l.Workspace(imports + `data "foreman_webhook" "it" { name = "two" }`)
	l.ExpectNoWrites(func() {
		imported.Plan("-generate-config-out=generated.tf")
		imported.Apply().Expect("6 imported, 0 added, 0 changed, 0 destroyed")
	})
	if states := w.RawState() + imported.RawState(); strings.Contains(states, "hunter") {
		t.Errorf("a state holds a secret:\n%s", states)
	}

	paths := []string{pathOf(w, "foreman_override_value.secret")}
	for _, kind := range pluginResources {
		paths = append(paths, pathOf(w, "foreman_"+kind+".it"))
	}
	w.Destroy()
	for _, path := range paths {
		if status, _ := l.Admin.Try(http.MethodGet, path, nil); status != http.StatusNotFound {
			t.Errorf("%s is still there (status %d)", path, status)
		}
	}
}

// oldPluginRecords is for terraform-coop/foreman, and oldPluginStates follows its schemas. $NAME is an id.
const oldPluginRecords = `
terraform {
  required_providers {
    foreman = { source = "terraform-coop/foreman" }
  }
}
# resources
data "foreman_puppetclass" "ntp" { name = "ntp" }
data "foreman_smartclassparameter" "iburst" {
  puppetclass_id = data.foreman_puppetclass.ntp.id
  parameter      = "iburst"
}
resource "foreman_environment" "it" { name = "WORD" }
resource "foreman_override_value" "it" {
  smart_class_parameter_id = data.foreman_smartclassparameter.iburst.id
  match                    = { type = "domain", value = "WORD" }
  value                    = "true"
}
resource "foreman_jobtemplate" "it" {
  name          = "old"
  job_category  = "Site"
  provider_type = "script"
  description   = ""
  template      = "echo"
  template_inputs {
    name    = "word"
    default = ""
  }
  dynamic "template_inputs" {
    for_each = ["size"]
    content {
      name     = template_inputs.value
      default  = "1"
      required = false
    }
  }
}
resource "foreman_webhooktemplate" "it" {
  name     = "old"
  template = "{}"
}
resource "foreman_webhook" "it" {
  name       = "old"
  event      = "model_destroyed"
  target_url = "http://127.0.0.1:1/"
  user       = "foreman"
  password   = "hunter"
}
resource "foreman_discovery_rule" "it" {
  name          = "old"
  search        = "cpu_count > 8"
  hostgroup_ids = GROUP
  hostname      = "node"
  max_count     = 0
}
`

const oldInput = `"description": "", "input_type": "user", "value_type": "plain", "advanced": false, "hidden_value": false, "fact_name": "",
	"variable_name": "", "puppet_class_name": "", "puppet_parameter_name": "", "resource_type": "", "template_id": $jobtemplate`

var oldPluginStates = map[string]string{
	"environment":    `"name": "WORD"`,
	"override_value": `"smart_class_parameter_id": $parameter, "match": {"type": "domain", "value": "WORD"}, "value": "true", "omit": false`,
	"jobtemplate": `"name": "old", "job_category": "Site", "provider_type": "script", "description": "", "description_format": "", "template": "echo",
		"locked": false, "snippet": false, "template_inputs": [{"id": "1", "name": "word", "default": "", "required": true, ` + oldInput + `},
		{"id": "2", "name": "size", "default": "1", "required": false, ` + oldInput + `}]`,
	"webhooktemplate": `"name": "old", "template": "{}", "snippet": false, "audit_comment": "", "locked": false, "default": false,
		"description": "theirs", "location_ids": null, "organization_ids": null`,
	"webhook": `"name": "old", "event": "model_destroyed.event.foreman", "target_url": "http://127.0.0.1:1/", "http_method": "POST",
		"http_content_type": "application/json", "http_headers": "", "enabled": false, "verify_ssl": true, "ssl_ca_certs": "",
		"proxy_authorization": false, "user": "foreman", "password": "hunter", "webhook_template_id": 0`,
	"discovery_rule": `"name": "old", "search": "cpu_count > 8", "hostgroup_ids": GROUP, "hostname": "node", "max_count": 0, "priority": 0,
		"enabled": false, "location_ids": null, "organization_ids": null`,
}

func TestAccPluginRecordsMoveFromTheOldProviderWithNoWrite(t *testing.T) {
	t.Parallel()
	l := startPluginLab(t, testlab.Options{})
	file := filepath.Join(t.TempDir(), "main.tf")
	check(t, os.WriteFile(file, []byte(l.hcl(oldPluginRecords)), 0o600))
	var printed strings.Builder
	if code := migrate.Run([]string{"-write", filepath.Dir(file)}, &printed, &printed); code != 0 {
		t.Fatalf("migrate left something to do:\n%s", printed.String())
	}
	rewritten, err := os.ReadFile(file)
	check(t, err)
	_, resources, _ := strings.Cut(string(rewritten), "# resources")
	// The records are first made with this provider, and then given values that the old one stored undeclared.
	w := l.Workspace(resources)
	w.Apply()
	l.Admin.Put(pathOf(w, "foreman_webhook.it"), `{"webhook": {"enabled": false}}`)
	l.Admin.Put(pathOf(w, "foreman_webhooktemplate.it"), `{"webhook_template": {"description": "theirs"}}`)
	id := func(kind string) string {
		if kind == "parameter" {
			return w.Resource("data.foreman_smartclassparameter.iburst").Get("id").String()
		}
		return w.Resource("foreman_" + kind + ".it").Get("id").String()
	}
	var states []hclBody
	for kind, attributes := range oldPluginStates {
		states = append(states, hclBody{
			"mode": "managed", "type": "foreman_" + kind, "name": "it", "provider": `provider["` + acctest.Source + `"]`,
			"instances": []hclBody{{
				"schema_version": 0, "attributes": json.RawMessage(`{"__meta__": null, "id": "` + id(kind) + `", ` + l.hcl(os.Expand(attributes, id)) + `}`),
			}},
		})
	}
	w.RestoreState(jsonText(hclBody{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "moved", "resources": states}))
	l.ExpectNoWrites(func() { w.Apply().Expect("0 added, 0 changed, 0 destroyed") })
	if strings.Contains(w.RawState(), "hunter") {
		t.Errorf("the state holds the password:\n%s", w.RawState())
	}
}

func TestAccPluginTypesRefuseBadInputInThePlan(t *testing.T) {
	t.Parallel()
	l := startPluginLab(t, testlab.Options{})
	override := func(name, parameter, rest string) string {
		return fmt.Sprintf("resource \"foreman_override_value\" %q {\nsmart_class_parameter_id = data.foreman_smartclassparameter.of[%q].id\n%s\n}\n",
			name, parameter, rest)
	}
	const match = "match = { type = \"domain\", value = \"a\" }\n"
	hook := func(name string, body hclBody) string {
		body["name"] = name
		return body.block(fmt.Sprintf(`resource "foreman_webhook" %q`, name))
	}
	w := l.Workspace(ntpParameters + override("keys", "key", "match = { domain = \"a\" }\nvalue = 1") + override("none", "key", match) +
		override("comma", "key", "match = { type = \"os\", value = \"a,b\" }\nvalue = 1") +
		hook("login", hclBody{"event": "host_created", "target_url": "http://a:b@127.0.0.1/"}) +
		`resource "foreman_environment" "it" { name = "a-b" }
		` + hclBody{"name": "a b", "search": "a", "hostgroup_ids": 1}.block(`resource "foreman_discovery_rule" "it"`) +
		hclBody{"job_template_id": 1, "host_ids": []int{}}.block(`resource "foreman_job" "none"`) +
		hclBody{"job_template_id": 1, "host_ids": []int{1}, "inputs": map[string]int{"a": 1}, "inputs_wo": map[string]int{"a": 1}}.
			block(`resource "foreman_job" "twice"`))
	expectErrorsByAddress(t, w, "validate", map[string]string{
		"foreman_override_value.keys": "exactly the keys type and value", "foreman_override_value.none": "Set value or value_wo",
		"foreman_override_value.comma": "has a comma", "foreman_webhook.login": "Move the login",
		"foreman_environment.it": "only letters", "foreman_discovery_rule.it": "space",
		"foreman_job.none": "at least 1", "foreman_job.twice": "given twice",
	})
	w.Write(ntpParameters + override("type", "iburst", match+`value = "perhaps"`) + override("shown", "iburst", match+"value_wo = true\nvalue_wo_version = 1") +
		hook("none", hclBody{"event": "host_created"}) +
		hook("event", hclBody{"event": "host_made", "target_url": "http://127.0.0.1:1/"}) + `data "foreman_discovered_host" "it" { mac = "02:00:00:00:07:09" }`)
	l.ExpectNoWrites(func() {
		expectErrorsByAddress(t, w, "plan", map[string]string{
			"foreman_override_value.type": "cannot read it as boolean", "foreman_override_value.shown": "requires a hidden parameter",
			"foreman_webhook.event": "host_created, ", "data.foreman_discovered_host.it": "No discovered machine matches",
			"foreman_webhook.none": "Set target_url or",
		})
	})
}

func TestAccAMissingPluginIsOneErrorInThePlan(t *testing.T) {
	t.Parallel()
	l := acctest.StartOtherForeman(t, testlab.Options{Empty: true, StandIn: func(options *standin.Options) { options.WithoutPuppet = true }})
	var text string
	for header, body := range map[string]hclBody{
		`resource "foreman_environment"`:    {"name": "a"},
		`resource "foreman_webhook"`:        {"name": "a", "event": "host_created", "target_url": "http://127.0.0.1:1/"},
		`resource "foreman_discovery_rule"`: {"name": "a", "search": "a", "hostgroup_ids": 1, "enabled": true},
		`resource "foreman_job"`:            {"job_template_id": 1, "host_ids": []int{1}},
		`data "foreman_jobtemplate"`:        {"name": "a"},
	} {
		text += body.block(header + ` "it"`)
	}
	l.Workspace(text).Diagnostics("plan").ExpectErrorCount(5).
		ExpectError("foreman_environment needs the foreman_puppet plugin").ExpectError("foreman_webhook needs the foreman_webhooks plugin").
		ExpectError("foreman_discovery_rule needs the foreman_discovery plugin").ExpectError("foreman_job needs the foreman_remote_execution plugin").
		ExpectError("foreman_jobtemplate needs the foreman_remote_execution plugin")
}

func TestAccADiscoveryRuleThatArmsMachinesSaysSoInThePlan(t *testing.T) {
	acctest.ParallelOnStandIn(t)
	l := startPluginLab(t, testlab.Options{ChangesSettings: true})
	rule := func(name string, enabled any) string {
		return hclBody{"name": name, "search": "cpu_count > 8", "hostgroup_ids": l.HostgroupID(), "enabled": enabled}.
			block(fmt.Sprintf(`resource "foreman_discovery_rule" %q`, name))
	}
	rules := rule("on", true) + rule("off", nil)
	w := l.Workspace(rules + hclBody{"name": "discovery_auto", "value": "true"}.block(`resource "foreman_setting" "auto"`))
	w.Plan().ExpectWarnings("With discovery_auto on, discovery rules arm machines by themselves")
	l.Admin.Put("/api/settings/discovery_auto", `{"setting": {"value": "true"}}`)
	w.Write(rules)
	w.Plan().ExpectWarnings("Discovery rule on arms machines by itself").Expect("that matches cpu_count > 8, which erases its disks")
}

// isPluginExample is true of the examples that need a plugin other than Katello.
func isPluginExample(file string) bool {
	return slices.Contains(pluginTypes, strings.TrimPrefix(filepath.Base(filepath.Dir(file)), "foreman_"))
}

func TestAccExamplesOfThePluginsApply(t *testing.T) {
	acctest.ParallelOnStandIn(t) // no other test may set off the webhook
	needsJobs(t)
	l := startPluginLab(t, testlab.Options{})
	l.Admin.Post("/api/hostgroups", `{"hostgroup": {"name": "web"}}`)
	addJobHost(l.Lab, "web01", 1, 0)
	machine := l.Admin.Post("/api/v2/discovered_hosts/facts", `{"facts": {"discovery_bootif": "02:00:00:00:07:01", "interfaces": "eth0",
		"macaddress_eth0": "02:00:00:00:07:01", "ipaddress_eth0": "127.0.7.1", "ipaddress": "127.0.7.1", "serialnumber": "S1"}}`).Get("id")
	defer l.Admin.Delete("/api/v2/discovered_hosts/" + machine.String())
	examples := func(patterns ...string) *acctest.Workspace {
		var files []string
		for _, pattern := range patterns {
			found, err := filepath.Glob(acctest.RepoPath(t, "examples/"+pattern))
			check(t, err)
			files = append(files, slices.DeleteFunc(found, func(file string) bool { return !isPluginExample(file) })...)
		}
		w := l.Workspace(strings.NewReplacer(
			"https://cmdb.example.net", "http://127.0.0.1:1", `"web01.example.net"`, `"web01"`, `"harden --`, `"echo --`,
			`= "staging"`, `= "`+l.word+`"`, `"example.net"`, `"`+l.word+`"`,
		).Replace(hostLab{Lab: l.Lab, t: t}.joinExamples(files)))
		w.Setenv("TF_VAR_cmdb_password", "made-up-secret")
		w.Setenv("TF_VAR_license_token", "made-up-secret")
		return w
	}
	examples("resources/*[^b]/*.tf").Apply().Expect("6 added")
	w := examples("resources/foreman_job/*.tf", "data-sources/*/*.tf")
	w.Apply().Expect("1 added")
	w.Output("serial").Expect("S1")
	w.Resource("data.foreman_override_value.servers").Get("value").Expect(`["ntp1.example.net","ntp2.example.net"]`)
	if cli := acctest.CurrentCLI(t); !cli.OpenTofu && cli.AtLeast("1.14") {
		l.Tap.Reset()
		examples("actions/*/*.tf").Apply("-invoke=action.foreman_job.harden")
		expectJobsStarted(t, l.Lab, 1)
	}
}
