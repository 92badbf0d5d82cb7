package acceptance

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

const (
	releasesFolder = "testdata/releases"
	appliedState   = "applied.tfstate"
	refreshedState = "refreshed.tfstate"
	recordingFile  = "foreman.json"
	typesFile      = "resource_types.json"
)

// release is the name of a folder in releasesFolder.
type release string

// recording is what is needed to put a lab back as a release left it.
type recording struct {
	Machines  int      `json:"machines"`
	PoweredOn []string `json:"powered_on"`
	// Parameters holds the provider's own host parameters, by host name and parameter name.
	Parameters map[string]map[string]string `json:"parameters"`
	Writes     []recordedWrite              `json:"writes"`
}

// recordedWrite is one request that changed Foreman.
type recordedWrite struct {
	Time   time.Time       `json:"time"`
	Method string          `json:"method"`
	Path   string          `json:"path"`
	Body   json.RawMessage `json:"body,omitempty"`
	// ID is that of the record that the request created.
	ID int64 `json:"id,omitempty"`
	// Generated lists the random values that Foreman chose during the request.
	Generated []generatedValue `json:"generated,omitempty"`
}

// generatedValue is a build token, or the UUID or MAC of a VM.
type generatedValue struct {
	HostID int64  `json:"host_id"`
	Field  string `json:"field"`
	Value  string `json:"value"`
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r release) path(name string) string { return filepath.Join(releasesFolder, string(r), name) }

func (r release) read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(r.path(name))
	check(t, err)
	return string(text)
}

func (r release) readJSON(t testing.TB, name string) acctest.JSON {
	t.Helper()
	return acctest.ParseJSON(t, r.path(name), []byte(r.read(t, name)))
}

func (r release) configuration(t testing.TB) string {
	t.Helper()
	return r.read(t, "catalog.tf") + r.read(t, "hosts.tf")
}

// addressPlaceholders maps the placeholders that fixtures hold, such as {{node01}}, to the hosts and ports of a lab.
func addressPlaceholders(l *acctest.Lab) map[string]string {
	hostAndPort := func(address string) string { return strings.Split(address, "/")[2] }
	byPlaceholder := map[string]string{"{{foreman}}": hostAndPort(l.URL)}
	for _, node := range l.Nodes {
		byPlaceholder["{{"+node.Name+"}}"] = hostAndPort(node.BMC.Address())
	}
	return byPlaceholder
}

var privateField = regexp.MustCompile(`("private":\s*")([^"]+)`)

// rewriteState applies a change to the text of a state file, and to each value of its private state.
func rewriteState(t testing.TB, state string, change func(string) string) string {
	t.Helper()
	return privateField.ReplaceAllStringFunc(change(state), func(field string) string {
		parts := privateField.FindStringSubmatch(field)
		encoded, err := base64.StdEncoding.DecodeString(parts[2])
		check(t, err)
		var values map[string][]byte
		check(t, json.Unmarshal(encoded, &values))
		for key, value := range values {
			values[key] = []byte(change(string(value)))
		}
		encoded, err = json.Marshal(values)
		check(t, err)
		return parts[1] + base64.StdEncoding.EncodeToString(encoded)
	})
}

// ownParameters returns the markers, stamps and claims that Foreman holds.
func ownParameters(l *acctest.Lab) map[string]map[string]string {
	byHost := map[string]map[string]string{}
	for name := range hostsByName(l) {
		byHost[name] = map[string]string{}
		for key, parameter := range l.Admin.Host(name).Get("parameters").By("name") {
			if strings.HasPrefix(key, "terraform_") {
				byHost[name][key] = parameter.Get("value").String()
			}
		}
	}
	return byHost
}

func hostsByName(l *acctest.Lab) map[string]acctest.JSON {
	return l.Admin.Get("/api/hosts?thin=true&per_page=all").Get("results").By("name")
}

// labOptions describes the lab of a recording and of its replay. It is not seeded, so that a change to the seeds changes no fixture.
func labOptions(machines int) testlab.Options {
	return testlab.Options{Machines: machines, Empty: true, InstallTime: testlab.HoldInstalls}
}

func indentedJSON(t testing.TB, value any) string {
	t.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	check(t, encoder.Encode(value))
	return text.String()
}
