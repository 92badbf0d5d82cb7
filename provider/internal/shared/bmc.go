package shared

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

const (
	BMCAddressDescription = "`ipmi://HOST`, `redfish://HOST` or `redfish+http://HOST`, with an optional port and, for Redfish, an optional system path " +
		"such as `/redfish/v1/Systems/1`."
	BMCCADescription        = "PEM certificates to trust for Redfish, in place of the system's. Foreman's `ca_certificate` does not apply to BMCs."
	BMCInsecureDescription  = "Accept any Redfish certificate. Pinning each BMC's `fingerprint` is safer."
	BMCLegacyTLSDescription = "Also allow TLS 1.0 and 1.1, RSA key exchange, SHA-1 handshakes " +
		"and negative certificate serial numbers, for old Redfish firmware."
	BMCTimeoutDescription = "How long to wait for a BMC that does not answer. Defaults to `20s`, and to `15s` in a refresh."
)

// BMCConnection holds the settings that both the provider and a resource can give.
type BMCConnection struct {
	CACertificate types.String `tfsdk:"ca_certificate"`
	Insecure      types.Bool   `tfsdk:"insecure"`
	LegacyTLS     types.Bool   `tfsdk:"legacy_tls"`
	Timeout       types.String `tfsdk:"timeout"`
}

// bmcModel is a resource's bmc attribute.
type bmcModel struct {
	BMCConnection
	Address         types.String `tfsdk:"address"`
	Credentials     types.String `tfsdk:"credentials"`
	Fingerprint     types.String `tfsdk:"fingerprint"`
	CipherSuite     types.Int64  `tfsdk:"cipher_suite"`
	Privilege       types.String `tfsdk:"privilege"`
	Serial          types.String `tfsdk:"serial"`
	Replaces        types.String `tfsdk:"replaces"`
	RequireIdentity types.Bool   `tfsdk:"require_identity"`
}

var BMCPath = path.Root("bmc")

func BMCAttribute() schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "How the machine's power is reached. Without `address`, the host's BMC interface is used, or for a VM Foreman's power API. " +
			"Passwords come only from the provider block.",
		Validators: []validator.Object{bmcValidator{}},
		Attributes: map[string]schema.Attribute{
			"address": schema.StringAttribute{
				Optional: true, Validators: ParsedBy(machine.ParseAddress),
				MarkdownDescription: BMCAddressDescription + " `foreman://` goes through Foreman's BMC proxy.",
			},
			"credentials": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "The name of a set in the provider's `bmc_credentials`. By default the provider's `bmc` account is used.",
			},
			"serial": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "The machine's serial number. " +
					"A BMC that reports it is confirmed as the machine's, and one that reports another is refused.",
			},
			"replaces": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "After a swap of the machine or its board: the serial number, UUID or MAC of the one that was installed. " +
					"A build token then stores the new identity, with no install, and this can be removed.",
			},
			"require_identity": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "By default, a running machine loses its power only if its identity is " +
					"[confirmed](../guides/safety.md#the-right-machine). " +
					"`true` asks for that before every command, and `false` before none. A mismatch is always refused.",
			},
			"fingerprint": schema.StringAttribute{
				Optional: true, Validators: append(ParsedBy(parseFingerprint), NotWithInsecure{}),
				MarkdownDescription: "The SHA-256 fingerprint of the one Redfish certificate to accept. The error for an unknown certificate shows it.",
			},
			"ca_certificate": schema.StringAttribute{
				Optional: true, MarkdownDescription: BMCCADescription,
				Validators: append(ParsedBy(ParseCertificates), NotWithInsecure{},
					stringvalidator.ConflictsWith(path.MatchRelative().AtParent().AtName("fingerprint"))),
			},
			"insecure":   schema.BoolAttribute{Optional: true, MarkdownDescription: BMCInsecureDescription},
			"legacy_tls": schema.BoolAttribute{Optional: true, MarkdownDescription: BMCLegacyTLSDescription},
			"timeout":    schema.StringAttribute{Optional: true, MarkdownDescription: BMCTimeoutDescription, Validators: ParsedBy(ParseDuration)},
			"cipher_suite": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.OneOf(3, 17)},
				MarkdownDescription: "The IPMI cipher suite, `3` or `17`. By default 17 is tried, then 3.",
			},
			"privilege": schema.StringAttribute{
				Optional: true, Validators: OneOf(power.Operator, power.Administrator),
				MarkdownDescription: "The level that an IPMI session asks for: `operator` or `administrator`.",
			},
		},
	}
}

// BMCSettings reads a bmc attribute. What is null or unknown in it is left zero.
func BMCSettings(ctx context.Context, bmc types.Object, diags *diag.Diagnostics) machine.Settings {
	var model bmcModel
	if IsSet(bmc) {
		diags.Append(bmc.As(ctx, &model, basetypes.ObjectAsOptions{})...)
	}
	return machine.Settings{
		Address:         Validated(model.Address, machine.ParseAddress),
		Credentials:     model.Credentials.ValueString(),
		CipherSuite:     int(model.CipherSuite.ValueInt64()),
		Privilege:       Choice[power.Privilege](model.Privilege),
		RootCAs:         Validated(model.CACertificate, ParseCertificates),
		Fingerprint:     Validated(model.Fingerprint, parseFingerprint),
		Insecure:        model.Insecure.ValueBoolPointer(),
		LegacyTLS:       model.LegacyTLS.ValueBoolPointer(),
		Timeout:         Validated(model.Timeout, ParseDuration),
		Serial:          model.Serial.ValueString(),
		Replaces:        model.Replaces.ValueString(),
		RequireIdentity: knownBool(model.RequireIdentity),
	}
}

func knownBool(value types.Bool) *bool {
	if !IsSet(value) {
		return nil
	}
	return value.ValueBoolPointer()
}

// CheckBMCAccount fails a plan whose BMC has no credentials in the provider block.
func (p *ProviderData) CheckBMCAccount(settings machine.Settings, diags *diag.Diagnostics) {
	if settings.Credentials == "" && settings.Address.Host == "" {
		return
	}
	if _, err := p.Installer.Machines.Account(settings.Credentials); err != nil {
		attribute := BMCPath
		if settings.Credentials != "" {
			attribute = BMCPath.AtName("credentials")
		}
		diags.AddAttributeError(attribute, "Missing BMC credentials", Sentence(err.Error()))
	}
}

func parseFingerprint(text string) ([]byte, error) {
	text = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "sha256")
	text = strings.TrimPrefix(text, " fingerprint=") // as openssl x509 prints it
	sum, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", " ", "").Replace(text))
	if err != nil || len(sum) != sha256.Size {
		return nil, errors.New("write the certificate's SHA-256 fingerprint: 64 hexadecimal digits, with or without colons")
	}
	return sum, nil
}

// bmcValidator refuses settings that the address's protocol would silently ignore.
type bmcValidator struct{}

// protocolsOf lists only what promises something. insecure, say, may be set for a whole mixed rack.
var protocolsOf = map[string][]power.Protocol{
	"cipher_suite":   {power.IPMI},
	"privilege":      {power.IPMI},
	"fingerprint":    {power.Redfish},
	"ca_certificate": {power.Redfish},
	"credentials":    {power.IPMI, power.Redfish, power.RedfishHTTP},
	"serial":         {power.IPMI, power.Redfish, power.RedfishHTTP},
}

func (bmcValidator) Description(context.Context) string               { return "must suit the address's protocol" }
func (v bmcValidator) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (bmcValidator) ValidateObject(ctx context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	protocol := BMCSettings(ctx, req.ConfigValue, &resp.Diagnostics).Address.Protocol
	if protocol == "" {
		return
	}
	values := req.ConfigValue.Attributes()
	for _, name := range slices.Sorted(maps.Keys(protocolsOf)) {
		if IsSet(values[name]) && !slices.Contains(protocolsOf[name], protocol) {
			resp.Diagnostics.AddAttributeError(req.Path.AtName(name), "Contradictory BMC settings",
				"bmc."+name+" would have no effect on an address that starts with "+string(protocol)+"://. Remove it, or correct the address.")
		}
	}
}
