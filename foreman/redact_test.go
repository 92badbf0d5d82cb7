package foreman

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestSecretsAreFoundUnderAnySpellingAndNesting(t *testing.T) {
	for name, settings := range map[string]VMAttributes{
		"upper case":         {"ADMIN_PASSWORD": "SECRET"},
		"camel case":         {"clientSecret": "SECRET"},
		"in a list":          {"passwords": []string{"other", "SECRET"}},
		"in an object":       {"secrets": map[string]any{"root": []string{"SECRET"}}},
		"a hidden list":      {"hidden_value": true, "value": []string{"SECRET"}},
		"an activation key":  {"activation_keys": []string{"SECRET"}},
		"in a list of disks": {"disks": []any{map[string]any{"Passphrase": "SECRET"}}},
	} {
		client := scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) {
			foremantest.Reply(w, http.StatusUnprocessableEntity, `{"error":{"message":"SECRET is not valid for node01"}}`)
		}))
		_, err := client.UpdateHost(t.Context(), 5, HostFields{"name": "node01", "compute_attributes": settings})
		if err == nil || !strings.Contains(err.Error(), redacted+" is not valid for node01") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, message := range []string{
		`PG::NotNullViolation: DETAIL: Failing row contains (5, node01, SECRET, null).`,
		`undefined method for #<Nic::BMC id: 5, password: SECRET>`,
		`root_pass $6$salt$SECRET is wrong`,
		`cannot reach https://user:SECRET@proxy.test/`,
		`the value hidden&"SECRET is invalid`,
		`cannot cast "hidden&\"SECRET"`,
		`unexpected token at {"value":"hidden\u0026\"SECRET"}`,
		`no domain named HIDDEN&"SECRET`,
		`no user with ` + foremantest.Password,
	} {
		client := scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) {
			foremantest.Reply(w, http.StatusUnprocessableEntity, fmt.Sprintf(`{"error":{"message":%q,"errors":{"base":[%[1]q]}}}`, message))
		}))
		_, err := client.SetHostParameter(t.Context(), 5, 0, ParameterInput{Name: "key", Value: `hidden&"SECRET`, Hidden: true})
		failure, _ := errors.AsType[*Error](err)
		shown := err.Error() + failure.Fields["base"][0]
		if strings.Contains(shown, "SECRET") || strings.Contains(shown, foremantest.Password) || !strings.Contains(shown, redacted) {
			t.Errorf("%q became %q", message, shown)
		}
	}
}
