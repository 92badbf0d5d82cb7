package migrate_test

import (
	"fmt"
	"strings"
	"testing"
)

// The provider does not know these arguments, so one that is left fails with "Unsupported argument".
var oldProviderArguments = map[string]struct{ value, want string }{
	"server_hostname":       {`"f.test"`, `url = "https://f.test"`},
	"server_protocol":       {`"http"`, ""},
	"client_username":       {`"alice"`, `username = "alice"`},
	"client_password":       {"var.password", "password = var.password"},
	"client_tls_insecure":   {"true", "insecure = true"},
	"client_auth_negotiate": {"true", "kerberos = {}"},
	"provider_loglevel":     {`"DEBUG"`, ""},
	"provider_logfile":      {`"-"`, ""},
}

func TestEachOldProviderArgumentIsRewrittenOrListed(t *testing.T) {
	for name, argument := range oldProviderArguments {
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, map[string]string{"main.tf": fmt.Sprintf("%sprovider \"foreman\" {\n  %s = %s\n}\n", oldRequirement, name, argument.value)})
			if name == "server_protocol" {
				// As in an override file: without the host name, there is no url to write.
				expect(t, run(t, 3, "-write", dir), "main.tf:7: Remove server_protocol")
				return
			}
			run(t, 0, "-write", dir)
			text := read(t, dir, "main.tf")
			expect(t, text, argument.want)
			if strings.Contains(text, name) {
				t.Errorf("%s is left in:\n%s", name, text)
			}
		})
	}
}
