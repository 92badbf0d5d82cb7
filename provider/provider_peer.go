package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/provider/internal/shared"
)

// peerSettings are the provider arguments of terraform-coop/foreman. They are in
// the schema only so that their error can say more than "Unsupported argument".
type peerSettings struct {
	ServerHostname      types.String `tfsdk:"server_hostname"`
	ServerProtocol      types.String `tfsdk:"server_protocol"`
	ClientUsername      types.String `tfsdk:"client_username"`
	ClientPassword      types.String `tfsdk:"client_password"`
	ClientTLSInsecure   types.String `tfsdk:"client_tls_insecure"`
	ClientAuthNegotiate types.String `tfsdk:"client_auth_negotiate"`
	ProviderLogLevel    types.String `tfsdk:"provider_loglevel"`
	ProviderLogFile     types.String `tfsdk:"provider_logfile"`
}

func peerAttributes() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for name, instead := range map[string]string{
		"server_hostname":       "Write `url = \"https://HOSTNAME\"` instead.",
		"server_protocol":       "Make it the start of `url` instead.",
		"client_username":       "Write `username` instead.",
		"client_password":       "Write `password` instead.",
		"client_tls_insecure":   "Write `insecure`, or better `ca_certificate`, instead.",
		"client_auth_negotiate": "Write `kerberos = {}` instead.",
		"provider_loglevel":     "Set `TF_LOG_PROVIDER` in the environment instead.",
		"provider_logfile":      "Set `TF_LOG_PATH` in the environment instead.",
	} {
		refusal := errors.New("this is an argument of terraform-coop/foreman. " + instead +
			"\n\n`terraform-provider-foreman migrate DIR` rewrites a whole configuration, the arguments of its hosts included")
		attributes[name] = schema.StringAttribute{
			Optional: true, Sensitive: name == "client_password",
			MarkdownDescription: "Refused: it belongs to terraform-coop/foreman. " + instead,
			Validators:          []validator.String{shared.ParseValidator(func(string) error { return refusal })},
		}
	}
	return attributes
}
