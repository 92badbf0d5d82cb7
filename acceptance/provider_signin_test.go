package acceptance

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// signedInWith is a configuration that works only if Foreman accepts the given provider settings.
func signedInWith(settings string) string {
	return `
provider "foreman" {
  url            = var.foreman_url
  ca_certificate = var.foreman_ca_certificate
` + settings + `
}
data "foreman_hostgroup" "lab" { title = var.hostgroup }
output "group" { value = "found ${data.foreman_hostgroup.lab.title}" }`
}

// delegatedLogin is the web server's part: it names the user at Foreman's route for
// external logins. The stand-in is told by a password, so a client's own is removed.
func delegatedLogin(foreman http.Handler, guard func(accepted http.Handler) http.Handler) http.Handler {
	login := guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.SetBasicAuth(testlab.ForemanUsername, testlab.ForemanPassword)
		foreman.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/users/extlogin" {
			login.ServeHTTP(w, r)
			return
		}
		r.Header.Del("Authorization")
		foreman.ServeHTTP(w, r)
	})
}

func TestSignInWithAnAccessTokenFromTheOldProvidersVariables(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{})
	tokens := fmt.Sprintf("/api/users/%d/personal_access_tokens", l.Admin.Get("/api/current_user").Get("id").Int())
	token := l.Admin.Post(tokens, `{"personal_access_token": {"name": "sign-in test"}}`)
	w := l.Workspace(signedInWith(""))
	w.Setenv("FOREMAN_CLIENT_USERNAME", l.Variables().ForemanUsername)
	w.Setenv("FOREMAN_CLIENT_PASSWORD", token.Get("token_value").String())
	w.Plan().Expect("found " + l.Variables().Hostgroup)

	l.Admin.Delete(tokens + "/" + token.Get("id").String())
	w.PlanFails("Foreman refused the login").ExpectHidden(token.Get("token_value").String())
	w.Setenv("FOREMAN_PASSWORD", l.Variables().ForemanPassword)
	w.Plan().Expect("found " + l.Variables().Hostgroup)
}

func selfSignedClient(t *testing.T) (certificate *x509.Certificate, certificatePEM, keyPEM, keySeed string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "terraform"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err == nil {
		certificate, err = x509.ParseCertificate(der)
	}
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err != nil || keyErr != nil {
		t.Fatal(err, keyErr)
	}
	asPEM := func(kind string, content []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
	}
	return certificate, asPEM("CERTIFICATE", der), asPEM("PRIVATE KEY", key), string(private.Seed())
}

// keyLine is the whole of an Ed25519 key, which takes one line of PEM.
func keyLine(keyPEM string) string { return strings.Split(keyPEM, "\n")[1] }

func TestSignInWithAClientCertificate(t *testing.T) {
	t.Parallel()
	certificate, certificatePEM, keyPEM, keySeed := selfSignedClient(t)
	_, _, otherKey, otherSeed := selfSignedClient(t)
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	const (
		shown    = "client_certificate = file(\"client.pem\")\nclient_key = file(\"client.key\")\n"
		password = "username = var.foreman_username\npassword = var.foreman_password\n"
	)
	behind := func(front func(http.Handler) http.Handler, settings string) *acctest.Workspace {
		l := acctest.StartLab(t, testlab.Options{ForemanTLS: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted}, WrapForeman: front})
		w := l.Workspace(signedInWith(settings))
		w.WriteFile("client.pem", strings.ReplaceAll(certificatePEM, "\n", "\r\n"))
		w.WriteFile("client.key", keyPEM)
		return w
	}

	w := behind(nil, shown+password)
	startTrace(w)
	w.Apply().Expect("found lab")
	w.Write(signedInWith(password))
	w.PlanFails("refused the TLS connection", "set the provider's client_certificate")
	w.Write(signedInWith(shown))
	w.PlanFails("Foreman refused the login")
	w.WriteFile("client.key", otherKey)
	w.PlanFails("Invalid client certificate or key", "does not match").ExpectHidden(keyLine(otherKey))
	expectSignInHidden(t, w, "does not match", keyLine(keyPEM), keySeed, keyLine(otherKey), otherSeed)

	namesTheUser := func(foreman http.Handler) http.Handler {
		return delegatedLogin(foreman, func(accepted http.Handler) http.Handler { return accepted })
	}
	behind(namesTheUser, shown).Plan().Expect("found lab")
}

func TestRackNeedsOnlyTheDocumentedPermissions(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	seed := l.Seed()
	places := fmt.Sprintf(`"organization_ids": [%d], "location_ids": [%d]`, seed.OrganizationID, seed.LocationID)
	role := l.Admin.Post("/api/roles", `{"role": {"name": "rack"}}`).Get("id").Int()
	l.Admin.Post("/api/users", fmt.Sprintf(`{"user": {"login": "rack", "password": "rack-secret", "auth_source_id": 1, "role_ids": [%d], %s}}`, role, places))
	permissions := l.Admin.Get("/api/permissions?per_page=all").Get("results").By("name")
	grant := func(names ...string) {
		for _, name := range names {
			l.Admin.Post("/api/filters", fmt.Sprintf(`{"filter": {"role_id": %d, "permission_ids": [%d]}}`, role, permissions[name].Get("id").Int()))
		}
	}
	w := l.Example("examples/rack")
	w.Set("foreman_username", "rack")
	w.Set("foreman_password", "rack-secret")

	grant("view_hostgroups", "view_hosts", "edit_hosts", "view_params", "create_params", "edit_params", "destroy_params", "view_facts")
	w.ApplyFails("lacks a permission: view_audit_logs", `if_in_use = "erase"`)
	grant("view_audit_logs")
	w.ApplyFails("lacks a permission: create_hosts")
	grant("create_hosts")
	w.Apply().ExpectWarnings("installs")
	l.ExpectOneInstallEach()
	w.Try("destroy").Failed("lacks a permission: destroy_hosts")
	grant("destroy_hosts")
	w.Destroy()
	if l.Admin.HasHost("node01") {
		t.Error("the host was not deleted")
	}
}
