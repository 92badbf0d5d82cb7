package acceptance

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// bearerPrefix comes before the token in a registration command. A test that does not know the token looks for this.
const bearerPrefix = "Bearer "

// workingToken returns the token in a command, and fails the test unless it opens registration.
func (l hostLab) workingToken(command string) string {
	l.t.Helper()
	token := strings.TrimPrefix(regexp.MustCompile(bearerPrefix+`[^']+`).FindString(command), bearerPrefix)
	request, response := httptest.NewRequest(http.MethodGet, "/register", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", bearerPrefix+token)
	l.Direct.ServeHTTP(response, request)
	// A Foreman that is served over plain HTTP accepts the token, and then has no CA certificate to put in the script.
	if response.Code != http.StatusOK && !strings.Contains(response.Body.String(), "SSL CA file") {
		l.t.Fatalf("the command %q got status %d", command, response.Code)
	}
	return token
}

func TestAccRegistrationCommandIsKeptAndSecret(t *testing.T) {
	l := startHostLab(t, testlab.Options{WrapForeman: rewording("3.12.", "3.13.")})
	w := l.Workspace(l.hcl(`
		variable "image" { default = "a" }
		resource "foreman_registration_command" "full" {
			hostgroup_id     = GROUP
			setup_insights   = false
			packages         = ["vim", "git"]
			insecure         = true
			download_utility = "WGET"
			lifetime_hours   = 0
		}
		resource "foreman_registration_command" "plain" { triggers = { image = var.image } }`))
	command := func(name string) string {
		return w.Resource("foreman_registration_command." + name).Get("command").String()
	}
	w.Setenv("TF_LOG", "trace")
	w.Apply().Expect("/api/registration_commands").ExpectHidden(l.workingToken(command("full")), l.workingToken(command("plain")))
	w.Setenv("TF_LOG", "off")

	sent := strings.Join(l.hostRequests(), "\n")
	for _, want := range []string{
		`{"jwt_expiration":4}`,
		l.hcl(`{"hostgroup_id":GROUP,"setup_insights":false,"packages":"vim git","insecure":true,"download_utility":"wget","jwt_expiration":"unlimited"}`),
	} {
		if !strings.Contains(sent, want) {
			t.Errorf("want a request with %s, got:\n%s", want, sent)
		}
	}
	w.Resource("foreman_registration_command.full").Get("expires_at").Expect(nil)
	expiry, err := time.Parse(time.RFC3339, w.Resource("foreman_registration_command.plain").Get("expires_at").String())
	if err != nil || time.Until(expiry).Round(time.Hour) != 4*time.Hour {
		t.Errorf("the command expires at %s (%v), want in 4 hours", expiry, err)
	}

	l.LetTimePass(5 * time.Hour)
	l.Tap.Reset()
	w.ExpectEmptyPlan()
	if len(l.Tap.Requests()) > 0 {
		t.Errorf("a plan asked %+v", l.Tap.Requests())
	}
	w.Set("image", "b")
	w.Apply().Expect("0 added, 1 changed").ExpectHidden(bearerPrefix)
	l.workingToken(command("plain"))
}

func TestAccEphemeralRegistrationCommand(t *testing.T) {
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := startHostLab(t, testlab.Options{})
	l.register("jump.cloud.test")
	w := l.Workspace(`
		ephemeral "foreman_registration_command" "web" { lifetime_hours = 1 }
		resource "foreman_registered_host" "jump" {
			name                         = "jump.cloud.test"
			secret_parameters_wo         = { join = ephemeral.foreman_registration_command.web.command }
			secret_parameters_wo_version = 1
		}
		resource "terraform_data" "vm" {
			provisioner "local-exec" {
				command     = "printenv COMMAND > command.txt"
				environment = { COMMAND = ephemeral.foreman_registration_command.web.command }
			}
		}`)
	log := filepath.Join(w.Home, "provider.log")
	w.Setenv("TF_LOG_PROVIDER", "trace")
	w.Setenv("TF_LOG_PATH", log)
	w.Apply().ExpectHidden(bearerPrefix)
	logged, err := os.ReadFile(log)
	if err != nil || !strings.Contains(string(logged), "/api/registration_commands") {
		t.Fatalf("the request was not logged (%v)", err)
	}
	if token := l.workingToken(w.ReadFile("command.txt")); strings.Contains(w.RawState()+string(logged), token) {
		t.Error("the token is in the state or the log")
	}
	l.parameters("jump")["join"].Get("hidden_value?").Expect(true)
	l.workingToken(l.parameters("jump")["join"].Get("value").String())
	w.ExpectEmptyPlan()
}
