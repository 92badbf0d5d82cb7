package provider

import (
	"cmp"
	"crypto/tls"
	"net/http"
	"os"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/kerberos"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	envUsername = "FOREMAN_USERNAME"
	envPassword = "FOREMAN_PASSWORD"
	// terraform-coop/foreman reads these.
	envOldUsername = "FOREMAN_CLIENT_USERNAME"
	envOldPassword = "FOREMAN_CLIENT_PASSWORD"
)

// signInSettings are the arguments for authentication with Foreman.
type signInSettings struct {
	Username          types.String      `tfsdk:"username"`
	Password          types.String      `tfsdk:"password"`
	ClientCertificate types.String      `tfsdk:"client_certificate"`
	ClientKey         types.String      `tfsdk:"client_key"`
	Kerberos          *kerberosSettings `tfsdk:"kerberos"`
}

type kerberosSettings struct {
	Keytab           types.String `tfsdk:"keytab"`
	Principal        types.String `tfsdk:"principal"`
	ServicePrincipal types.String `tfsdk:"service_principal"`
}

func signInAttributes() map[string]schema.Attribute {
	requires := func(sibling string) []validator.String {
		return []validator.String{stringvalidator.LengthAtLeast(1), stringvalidator.AlsoRequires(path.MatchRelative().AtParent().AtName(sibling))}
	}
	return map[string]schema.Attribute{
		"username": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The Foreman account. Defaults to `" + envUsername + "`, then to `" + envOldUsername + "`.",
		},
		"password": schema.StringAttribute{
			Optional: true, Sensitive: true,
			MarkdownDescription: "The account's password, or one of its personal access tokens. " +
				"Defaults to `" + envPassword + "`, then to `" + envOldPassword + "`.",
		},
		"client_certificate": schema.StringAttribute{
			Optional: true, Validators: requires("client_key"),
			MarkdownDescription: "A PEM certificate to present to the web server in front of Foreman. " +
				"Foreman itself does not identify a user by it: see the [sign-in guide](guides/sign-in.md).",
		},
		"client_key": schema.StringAttribute{
			Optional: true, Sensitive: true, Validators: requires("client_certificate"),
			MarkdownDescription: "The PEM private key of `client_certificate`, not encrypted.",
		},
		"kerberos": schema.SingleNestedAttribute{
			Optional: true,
			MarkdownDescription: "Sign in with Kerberos, in place of a password. " +
				"`kerberos = {}` uses the ticket from `kinit`. `KRB5CCNAME` and `KRB5_CONFIG` apply.",
			Validators: []validator.Object{objectvalidator.ConflictsWith(path.MatchRoot("username"), path.MatchRoot("password"))},
			Attributes: map[string]schema.Attribute{
				"keytab": schema.StringAttribute{
					Optional: true, Validators: requires("principal"),
					MarkdownDescription: "The path of a keytab, to use in place of the ticket from `kinit`.",
				},
				"principal": schema.StringAttribute{
					Optional: true, Validators: requires("keytab"),
					MarkdownDescription: "The principal whose key in `keytab` is used, as `name` or `name@REALM`.",
				},
				"service_principal": schema.StringAttribute{
					Optional:            true,
					MarkdownDescription: "Foreman's own principal. Defaults to `HTTP/` and the host name in `url`, without following DNS aliases.",
				},
			},
		},
	}
}

// signIn gives a client's configuration its credentials.
func (m signInSettings) signIn(config *foreman.Config, diags *diag.Diagnostics) {
	if shared.IsSet(m.ClientCertificate) {
		config.ClientCertificate = m.certificate(config.URL.Scheme, diags)
	}
	if k := m.Kerberos; k != nil {
		login := kerberos.Login{Keytab: k.Keytab.ValueString(), Principal: k.Principal.ValueString(), Service: k.ServicePrincipal.ValueString()}
		config.SignIn = login.SignIn
		return
	}
	config.Username = cmp.Or(m.Username.ValueString(), os.Getenv(envUsername), os.Getenv(envOldUsername))
	config.Password = cmp.Or(m.Password.ValueString(), os.Getenv(envPassword), os.Getenv(envOldPassword))
	if shared.IsSet(m.ClientCertificate) && config.Username == "" && config.Password == "" {
		// The web server must identify the user from the certificate alone.
		config.SignIn = func(*http.Request) error { return nil }
		return
	}
	// An anonymous request counts towards Foreman's lockout, so none is sent.
	if config.Username == "" {
		diags.AddAttributeError(path.Root("username"), "Foreman's user name is not set",
			"Set username in the provider block, or "+envUsername+" in the environment.")
	}
	if config.Password == "" {
		diags.AddAttributeError(path.Root("password"), "Foreman's password is not set",
			"Set password in the provider block, or "+envPassword+" in the environment.")
	}
}

func (m signInSettings) certificate(scheme string, diags *diag.Diagnostics) *tls.Certificate {
	at := path.Root("client_certificate")
	pair, err := tls.X509KeyPair([]byte(m.ClientCertificate.ValueString()), []byte(m.ClientKey.ValueString()))
	switch {
	case err != nil:
		diags.AddAttributeError(at, "Invalid client certificate or key",
			shared.Sentence(err.Error())+` Give the PEM text of a certificate and of its own unencrypted key, as in file("client.pem"), not their paths.`)
	case scheme != "https":
		diags.AddAttributeError(at, "A client certificate requires HTTPS",
			"Foreman's URL starts with http://, so the certificate would never be sent. Use its https:// URL.")
	}
	return &pair
}
