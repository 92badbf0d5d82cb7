package acceptance

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

// The variable is ephemeral because the CLI copies any other into a saved plan, as it does a literal.
const everySecret = `
variable "secret" {
  type      = map(string)
  ephemeral = true
}
variable "edition" {}
variable "proxy" {}
variable "iso_url" {}
variable "seed" {}
locals { proxy = "http://tunnel:${replace(urlencode(var.secret.proxy), "+", "%20")}@${var.proxy}" }

resource "foreman_host" "passwords" {
  name                     = "passwords"
  hostgroup_id             = var.seed.HostgroupID
  root_password_wo         = var.secret.root
  root_password_wo_version = var.edition
  interfaces = {
    eno1 = { mac = "02:00:00:00:00:01", primary = true, provision = true }
    bmc  = { type = "bmc", managed = false, username = "root", password_wo = var.secret.nic, password_wo_version = var.edition }
  }
}
resource "foreman_host" "parameters" {
  name                         = "parameters"
  managed                      = false
  secret_parameters_wo         = { key = var.secret.hidden }
  secret_parameters_wo_version = var.edition
}
data "foreman_host" "parameters" { name = foreman_host.parameters.fqdn }
resource "foreman_hostgroup" "group" {
  name                     = "secretive"
  root_password_wo         = var.secret.group
  root_password_wo_version = var.edition
}
resource "foreman_user" "user" {
  login               = "someone"
  mail                = "someone@example.test"
  password_wo         = var.secret.user
  password_wo_version = var.edition
}
resource "foreman_httpproxy" "proxy" {
  name                = "outbound"
  url                 = "http://proxy.example.test:3128"
  username            = "foreman"
  password_wo         = var.secret.http
  password_wo_version = var.edition
}
resource "foreman_computeresource" "hypervisor" {
  name                = "kvm"
  hypervisor          = "Libvirt"
  url                 = "test:///default"
  user                = "foreman"
  password_wo         = var.secret.compute
  password_wo_version = var.edition
}
resource "foreman_image" "image" {
  name                = "base"
  compute_resource_id = foreman_computeresource.hypervisor.id
  uuid                = "base"
  operatingsystem_id  = var.seed.OperatingSystemID
  architecture_id     = var.seed.ArchitectureID
  username            = "root"
  password_wo         = var.secret.image
  password_wo_version = var.edition
}
resource "foreman_global_parameter" "global" {
  name             = "global_key"
  hidden_value     = true
  value_wo         = var.secret.global
  value_wo_version = var.edition
}
resource "foreman_setting" "root" {
  name             = "root_pass"
  value_wo         = var.secret.setting
  value_wo_version = var.edition
}
`

// secretConfig adds two installs to everySecret: over IPMI with the default BMC login, and from an ISO with a named one.
func secretConfig(l *acctest.Lab) *acctest.Config {
	config := l.Config()
	config.Extra = everySecret
	config.Provider = `
		username        = "deploy"
		password        = null
		proxy           = local.proxy
		bmc             = { username = var.bmc_username, proxy = local.proxy }
		bmc_credentials = { second = { username = var.bmc_username, password = var.secret.named } }`
	const triggers = "triggers = { release = var.edition }"
	ipmi, redfish := config.Host("node01"), config.Host("node02")
	ipmi.BMCArguments = "serial = var.machines.node01.serial"
	ipmi.Token.Declare(consent, triggers)
	redfish.BMCArguments = `credentials = "second"`
	redfish.Token.Declare(consent, triggers, `boot = "iso"`, "iso_url = var.iso_url")
	for _, host := range config.Hosts {
		host.Wait.Declare()
		host.Power.Declare(`state = "on"`, `on_destroy = "off"`)
	}
	return config
}

var (
	storedSecrets = []string{"root", "nic", "hidden", "group", "user", "http", "compute", "image", "global", "setting"}
	loginSecrets  = []string{"foreman", "bmc", "named", "proxy"}
)

func TestAccSecretsStayOutOfLogsErrorsStateAndPlans(t *testing.T) {
	acctest.ParallelOnStandIn(t)
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	s := startSecretLab(t)

	s.useEdition(1)
	s.run("plan", "-out=saved").Succeeded()
	s.run("apply", "saved").Succeeded()
	s.noteTokens()

	// Every password is rotated, and the servers quote what they refuse.
	s.useEdition(2)
	s.misbehave(quotesRequests)
	s.run("apply").Failed("could not take", "could not mount", "(hidden)")
	s.misbehave(quotesRows)
	s.run("apply").Failed("Failing row contains")
	s.misbehave(behaves)
	s.run("plan", "-out=saved").Succeeded()
	s.run("apply", "saved").Succeeded()
	s.noteTokens()
	s.ExpectInstalls(map[string]int{"node01": 2, "node02": 2})
	for _, name := range storedSecrets {
		for _, marker := range []string{secretMarker(name, 1), secretMarker(name, 2)} {
			if !slices.ContainsFunc(s.Tap.Writes(), func(write fault.Request) bool { return strings.Contains(write.Body, marker) }) {
				t.Errorf("%s never reached Foreman, so the test shows nothing about it", marker)
			}
		}
	}

	for _, node := range s.Nodes {
		node.Embedded().SetPassword("changed elsewhere")
	}
	s.run("plan").Expect("refused the login")
	s.misbehave(refusesTunnel)
	s.run("plan").Failed("407")
	s.misbehave(behaves)
	s.w.Setenv("FOREMAN_PASSWORD", secretMarker("foreman", 1))
	s.run("plan").Failed("refused the login")
	s.useEdition(2)
	s.run("destroy").Succeeded()
	s.expectNoLeak()
}

// secretMarker is short enough for IPMI, even with the awkward ending that each secret gets.
func secretMarker(name string, edition int) string { return fmt.Sprintf("Zq7%s%dXw", name, edition) }

const awkwardEnding = `&"\ %`

type misbehaviour int

const (
	behaves misbehaviour = iota
	quotesRequests
	quotesRows
	refusesTunnel
)

// secretLab is a lab behind a proxy, and everything that the CLI has written so far.
type secretLab struct {
	*acctest.Lab
	t *testing.T
	w *acctest.Workspace
	// written holds texts by where they were found.
	written map[string]string
	tokens  []string

	mu            sync.Mutex
	mode          misbehaviour
	proxyPassword string
	secrets       map[string]bool
}

func startSecretLab(t *testing.T) *secretLab {
	s := &secretLab{t: t, written: map[string]string{}, secrets: map[string]bool{}}
	s.Lab = acctest.StartLab(t, testlab.Options{
		Machines: 2, ChangesSettings: true, EachRedfish: func(bmc *redfishbmc.Config) { bmc.Quirks.SessionsOnly = true },
	})
	s.Admin.Post("/api/users", `{"user": {"login": "deploy", "admin": true, "auth_source_id": 1, "password": "not yet set"}}`)
	proxy := httptest.NewServer(s)
	t.Cleanup(proxy.Close)
	s.w = s.Workspace(secretConfig(s.Lab).String())
	s.w.Set("seed", s.Seed())
	s.w.Set("proxy", proxy.Listener.Addr().String())
	s.w.Set("iso_url", "https://images.example.test/os.iso?signature="+secretMarker("iso", 1))
	startTrace(s.w)
	return s
}

func (s *secretLab) useEdition(edition int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := map[string]string{}
	for _, name := range slices.Concat(storedSecrets, loginSecrets) {
		values[name] = secretMarker(name, edition) + awkwardEnding
		s.secrets[secretMarker(name, edition)] = true
		s.secrets[values[name]] = true
	}
	encoded, _ := json.Marshal(values) // strings always encode
	s.w.Setenv("TF_VAR_secret", string(encoded))
	s.w.Setenv("FOREMAN_PASSWORD", values["foreman"])
	s.w.Setenv("FOREMAN_BMC_PASSWORD", values["bmc"])
	s.w.Set("edition", edition)
	s.Admin.Put("/api/users/deploy", map[string]map[string]string{"user": {"password": values["foreman"]}})
	s.Node("node01").Embedded().SetPassword(values["bmc"])
	s.Node("node02").Embedded().SetPassword(values["named"])
	s.proxyPassword = values["proxy"]
}

func (s *secretLab) misbehave(mode misbehaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mode = mode
}

// sessionOrHash finds the secrets that servers make up.
var sessionOrHash = regexp.MustCompile(`(?:_session_id=|X-Auth-Token: )(\w+)|\$\d\$[\w./]+\$([\w./]{16,})`)

// ServeHTTP is the proxy before Foreman and the Redfish BMC.
func (s *secretLab) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	mode, password := s.mode, s.proxyPassword
	s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	quote := func(status int, format, message string) {
		encoded, _ := json.Marshal(message + string(body))
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, format, encoded)
	}
	switch toBMC := strings.HasSuffix(s.Node("node02").BMC.Address(), "//"+r.URL.Host); {
	case !toBMC && !strings.HasSuffix(s.URL, "//"+r.URL.Host):
		http.Error(w, "only the lab is behind this proxy", http.StatusForbidden)
		return
	case mode == refusesTunnel || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("tunnel:"+password)):
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	case mode == quotesRequests && bytes.Contains(body, []byte("Zq7")) && !toBMC:
		quote(http.StatusInternalServerError, `{"error": {"message": %s}}`, "could not take ")
		return
	case mode == quotesRequests && bytes.Contains(body, []byte("Zq7iso")):
		quote(http.StatusBadRequest, `{"error": {"code": "Base.1.8.GeneralError", "message": %s}}`, "could not mount ")
		return
	case mode == quotesRows && bytes.Contains(body, []byte("Zq7root")):
		// The database refuses a null comment by quoting the whole row.
		body = bytes.Replace(body, []byte(`{"host":{`), []byte(`{"host":{"comment":null,`), 1)
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.URL.Host})
	forward.ModifyResponse = func(reply *http.Response) error {
		whole, err := httputil.DumpResponse(reply, true)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, found := range sessionOrHash.FindAllStringSubmatch(string(whole), -1) {
			s.secrets[found[1]+found[2]] = true
		}
		return err
	}
	forward.ServeHTTP(w, r)
}

func (s *secretLab) run(args ...string) acctest.Result {
	s.t.Helper()
	result := s.w.Try(args...)
	s.written["the output"] += result.Stdout
	s.written["the errors"] += result.Stderr
	s.written["the state"] += s.w.RawState()
	if slices.Contains(args, "-out=saved") && result.ExitCode == 0 {
		saved := s.w.ReadFile("saved")
		archive, err := zip.NewReader(strings.NewReader(saved), int64(len(saved)))
		if err != nil {
			s.t.Fatal(err)
		}
		for _, file := range archive.File {
			content, err := file.Open()
			if err != nil {
				s.t.Fatal(err)
			}
			text, _ := io.ReadAll(content)
			s.written["a saved plan"] += string(text)
		}
	}
	return result
}

func (s *secretLab) noteTokens() {
	s.t.Helper()
	for _, node := range s.Nodes {
		token := s.w.Resource("foreman_build_token." + node.Name).Get("token").String()
		s.tokens = append(s.tokens, token)
		if count := strings.Count(s.w.RawState(), token); token == "" || count != 2 {
			s.t.Errorf("the state has the token %q %d times, want it in token and in built_url", token, count)
		}
	}
	for _, resource := range s.w.State().Values.RootModule.Resources {
		if resource.Type == "foreman_build_token" {
			sensitive := acctest.ParseJSON(s.t, resource.Address, resource.SensitiveValues)
			sensitive.Get("token").Expect(true)
			sensitive.Get("built_url").Expect(true)
		}
	}
}

func (s *secretLab) expectNoLeak() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written["the log"] = readTrace(s.t, s.w)
	forms := formsOf(slices.Collect(maps.Keys(s.secrets)))
	for place, text := range s.written {
		banned := slices.Clone(forms)
		// A saved plan holds a copy of the state, and iso_url is shown like any setting.
		if place != "the state" && place != "a saved plan" {
			banned = append(banned, s.tokens...)
		}
		if place == "the log" || place == "the errors" {
			banned = append(banned, secretMarker("iso", 1))
		}
		text = decodedWords(text) // no marker holds a space
		if place == "the state" && (!strings.Contains(text, s.tokens[0]) || !strings.Contains(text, "claimed_at")) {
			s.t.Error("the search misses what the state is known to hold, in clear and in base64")
		}
		expectNone(s.t, place, text, banned)
	}
}
