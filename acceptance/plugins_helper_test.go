package acceptance

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// pluginTypes are those of the plugins other than Katello.
var pluginTypes = strings.Fields("discovered_host discovery_rule environment job jobtemplate override_value puppetclass smartclassparameter " +
	"webhook webhooktemplate")

const (
	environmentsPath = "/foreman_puppet/api/environments/"
	ntpParameters    = `
data "foreman_puppetclass" "ntp" { name = "ntp" }
data "foreman_smartclassparameter" "of" {
  for_each       = toset(["servers", "iburst", "key"])
  puppetclass_id = data.foreman_puppetclass.ntp.id
  parameter      = each.key
}
`
)

// pluginLab has every plugin. A real Foreman's Puppet records get no tag, so they take their names from word.
type pluginLab struct {
	*acctest.Lab
	t    *testing.T
	word string
}

func startPluginLab(t *testing.T, options testlab.Options) pluginLab {
	t.Helper()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	acctest.NeedsPlugins(t, standin.Discovery, standin.Puppet, standin.RemoteExecution, standin.Webhooks)
	options.Plugins = true
	l := pluginLab{Lab: acctest.StartLab(t, options), t: t, word: "tfacc" + strings.ToLower(rand.Text()[:8])}
	if status, _ := l.Admin.Try(http.MethodGet, "/foreman_puppet/api/puppetclasses/ntp", nil); status == http.StatusNotFound {
		t.Skip("needs the Puppet class ntp: see contributing/live-tests.md")
	}
	t.Cleanup(l.deletePuppetRecords)
	return l
}

func (l pluginLab) deletePuppetRecords() {
	for _, environment := range l.Admin.Get(environmentsPath + "?search=name~" + l.word).Get("results").List() {
		l.Admin.Delete(environmentsPath + environment.Get("id").String())
	}
	for _, parameter := range l.Admin.Get("/foreman_puppet/api/puppetclasses/ntp/smart_class_parameters").Get("results").List() {
		values := fmt.Sprintf("/foreman_puppet/api/smart_class_parameters/%s/override_values/", parameter.Get("id"))
		for _, value := range l.Admin.Get(values + "?per_page=1000").Get("results").List() {
			if strings.Contains(value.Get("match").String(), l.word) {
				l.Admin.Delete(values + value.Get("id").String())
			}
		}
	}
}

// hcl fills in WORD and GROUP.
func (l pluginLab) hcl(text string) string {
	return strings.NewReplacer("WORD", l.word, "GROUP", fmt.Sprint(l.HostgroupID())).Replace(text)
}

func needsJobs(t *testing.T) {
	t.Helper()
	acctest.NeedsPlugins(t, standin.RemoteExecution)
	if acctest.OnRealForeman() && os.Getenv("FOREMAN_TEST_JOBS") != "1" {
		t.Skip("needs a smart proxy that can run scripts on its own loopback addresses: set FOREMAN_TEST_JOBS=1")
	}
}

// addJobHost makes a host at which a smart proxy reaches only itself. Its parameter "code" is for a script to exit with.
func addJobHost(l *acctest.Lab, name string, number, code int) int64 {
	return l.Admin.Post("/api/hosts", hclBody{"host": hclBody{
		"name": name, "managed": false, "ip": fmt.Sprint("127.0.0.", 10+number),
		"host_parameters_attributes": []hclBody{{"name": "code", "value": fmt.Sprint(code)}, {"name": "remote_execution_connect_by_ip", "value": "true"}},
	}}).Get("id").Int()
}
