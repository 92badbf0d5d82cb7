package build

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

type healthModel struct {
	TCPPort         types.Int64  `tfsdk:"tcp_port"`
	TCPAddress      types.String `tfsdk:"tcp_address"`
	HTTPURL         types.String `tfsdk:"http_url"`
	CACertificate   types.String `tfsdk:"ca_certificate"`
	Insecure        types.Bool   `tfsdk:"insecure"`
	Command         types.List   `tfsdk:"command"`
	ForemanReport   types.Bool   `tfsdk:"foreman_report"`
	InstallerReport types.Bool   `tfsdk:"installer_report"`
}

func healthAttribute(purpose string) schema.SingleNestedAttribute {
	needs := func(sibling string) validator.String {
		return stringvalidator.AlsoRequires(path.MatchRelative().AtParent().AtName(sibling))
	}
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: purpose + " Every check that is set must pass, from where Terraform runs, and the installer's own answers do not count. " +
			"See [Upgrading a cluster](../guides/upgrading-a-cluster.md).",
		Validators: []validator.Object{healthValidator{}},
		Attributes: map[string]schema.Attribute{
			"tcp_port": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(1, 65535)},
				MarkdownDescription: "A port that accepts a connection.",
			},
			"tcp_address": schema.StringAttribute{
				Optional: true, Validators: append(shared.ParsedBy(install.ParseProbeAddress), needs("tcp_port")),
				MarkdownDescription: "The name or IP address for `tcp_port`. Defaults to the host's IP address, or else its name.",
			},
			"http_url": schema.StringAttribute{
				Optional: true, Validators: shared.ParsedBy(parseHealthURL),
				MarkdownDescription: "A URL that answers a GET with a 2xx status. No proxy is used, and no redirect is followed.",
			},
			"ca_certificate": schema.StringAttribute{
				Optional: true, Validators: append(shared.ParsedBy(shared.ParseCertificates), needs("http_url")),
				MarkdownDescription: "The PEM certificates to trust for `http_url`, in place of the system's.",
			},
			"insecure": schema.BoolAttribute{Optional: true, MarkdownDescription: "Accept any certificate at `http_url`."},
			"command": commandAttribute("A command that exits with status 0. It is run again and again, during the install too, " +
				"so it must change nothing."),
			"foreman_report": schema.BoolAttribute{Optional: true,
				MarkdownDescription: "A configuration report or facts reach Foreman after the install, as Puppet, Ansible and Salt send them."},
			"installer_report": schema.BoolAttribute{Optional: true,
				MarkdownDescription: "The installer's report is enough. This does not show that the installed system boots."},
		},
	}
}

func commandAttribute(purpose string) schema.ListAttribute {
	return schema.ListAttribute{
		Optional: true, ElementType: types.StringType,
		Validators: []validator.List{listvalidator.SizeAtLeast(1), listvalidator.NoNullValues()},
		MarkdownDescription: purpose + " A program and its arguments, run with no shell and only during an apply. " +
			"`FOREMAN_HOST_NAME` and other variables name the host.",
	}
}

func consoleAttribute() schema.BoolAttribute {
	return schema.BoolAttribute{
		Optional: true,
		MarkdownDescription: "Capture the serial console over IPMI, and show its last screen if the install fails. " +
			"Off by default, because a screen can hold secrets.",
	}
}

func parseHealthURL(text string) (string, error) {
	text = strings.TrimSpace(text)
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return "", errors.New("write an http:// or https:// URL")
	case parsed.User != nil:
		return "", errors.New("the URL must not hold a user name or password, because it is kept in the state")
	}
	return text, nil
}

// healthOf stands in for a value that is not known yet with the weakest check.
func healthOf(ctx context.Context, value types.Object, diags *diag.Diagnostics) install.Health {
	if !shared.AllKnown(ctx, value) {
		return install.Health{InstallerReport: true}
	}
	var m healthModel
	diags.Append(value.As(ctx, &m, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})...)
	return install.Health{
		TCP:             install.Probe{Address: shared.Validated(m.TCPAddress, install.ParseProbeAddress), Port: int(m.TCPPort.ValueInt64())},
		URL:             shared.Validated(m.HTTPURL, parseHealthURL),
		RootCAs:         shared.Validated(m.CACertificate, shared.ParseCertificates),
		Insecure:        m.Insecure.ValueBool(),
		Command:         stringsOf(ctx, m.Command, diags),
		ForemanReport:   m.ForemanReport.ValueBool(),
		InstallerReport: m.InstallerReport.ValueBool(),
	}
}

// stringsOf is empty for a list that is not fully known.
func stringsOf(ctx context.Context, list types.List, diags *diag.Diagnostics) (values []string) {
	if shared.IsSet(list) && shared.AllKnown(ctx, list) {
		diags.Append(list.ElementsAs(ctx, &values, false)...)
	}
	return values
}

// healthValidator refuses a healthy with no check, which is what Terraform leaves of one whose only key is misspelt.
type healthValidator struct{}

func (healthValidator) Description(context.Context) string { return "must set at least one check" }

func (v healthValidator) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (healthValidator) ValidateObject(ctx context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if !shared.IsSet(req.ConfigValue) || !shared.AllKnown(ctx, req.ConfigValue) {
		return
	}
	var m healthModel
	resp.Diagnostics.Append(req.ConfigValue.As(ctx, &m, basetypes.ObjectAsOptions{})...)
	if m.TCPPort.IsNull() && m.HTTPURL.IsNull() && m.Command.IsNull() && !m.ForemanReport.ValueBool() && !m.InstallerReport.ValueBool() {
		resp.Diagnostics.AddAttributeError(req.Path, "healthy has no check",
			"Set tcp_port, http_url, command, foreman_report or installer_report. Check the spelling too: Terraform drops a key that it does not know.")
	}
}
