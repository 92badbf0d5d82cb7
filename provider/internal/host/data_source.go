package host

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/datasourcevalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// hostStatusTable is what changes by itself, and would unsettle the plans of the resource.
var hostStatusTable = Fields[foreman.Host]{
	HostDerived("build_status", describeBuild,
		"`never_built` (Foreman has seen no install end), `pending` or `expired` (both in build mode), `failed` or `installed`. "+
			"Foreman's own status reads \"Installed\" for a host that was never built."),
	hostFlag("build", IsReported, func(h *foreman.Host) *bool { return &h.Build }, "Whether the host is in build mode."),
	HostDerived("installed_at", func(h *foreman.Host) string { return HostMoment(h.InstalledAt) }, "When the last install ended, well or not, in RFC 3339 form."),
	HostDerived("last_report", func(h *foreman.Host) string { return HostMoment(h.LastReport) }, "When a configuration report last came, in RFC 3339 form."),
	HostDerived("hostgroup_title", func(h *foreman.Host) string { return h.HostgroupTitle }, "The host group's name, with those of its parents."),
}

func describeBuild(host *foreman.Host) string {
	switch {
	case host.Build && host.BuildStatus == foreman.StatusTokenExpired:
		return "expired"
	case host.Build:
		return "pending"
	case host.BuildStatus == foreman.StatusFailed:
		return "failed"
	case host.InstalledAt.IsZero():
		return "never_built"
	}
	return "installed"
}

func HostMoment(moment foreman.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Format(time.RFC3339)
}

type hostDataSource struct{ shared.DataSource }

var _ datasource.DataSourceWithConfigValidators = (*hostDataSource)(nil)

func NewDataSource() datasource.DataSource { return &hostDataSource{} }

func (d *hostDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host"
}

// readOnly describes each field by the first sentence of its description: the rest is about declaring it.
func (fields Fields[Record]) readOnly() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, f := range fields {
		doc := f.doc
		if first, _, more := strings.Cut(doc, ". "); more && f.Unset != IsReported {
			doc = first + "."
		}
		switch kind := f.kind.(type) {
		case types.SetType:
			attributes[f.Name] = schema.SetAttribute{Computed: true, MarkdownDescription: doc, ElementType: kind.ElemType}
		case types.ListType:
			attributes[f.Name] = schema.ListAttribute{Computed: true, MarkdownDescription: doc, ElementType: kind.ElemType}
		case basetypes.Int64Type:
			attributes[f.Name] = schema.Int64Attribute{Computed: true, MarkdownDescription: doc}
		case basetypes.BoolType:
			attributes[f.Name] = schema.BoolAttribute{Computed: true, MarkdownDescription: doc}
		default:
			attributes[f.Name] = schema.StringAttribute{Computed: true, MarkdownDescription: doc}
		}
	}
	return attributes
}

func hostLookupAttributes() map[string]schema.Attribute {
	attributes := Table.readOnly()
	maps.Copy(attributes, hostStatusTable.readOnly())
	maps.Copy(attributes, map[string]schema.Attribute{
		"id": schema.Int64Attribute{Optional: true, Computed: true, Validators: shared.ValidID(), MarkdownDescription: "Foreman's number for the host. Give this or `name`."},
		"name": schema.StringAttribute{
			Optional: true, Computed: true, Validators: shared.ParsedBy(foreman.ParseHostName),
			MarkdownDescription: "The full name, or a short name that only one host has.",
		},
		"parameters": schema.MapAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The host's own parameters, but for hidden ones and the provider's. A value that is not a string is given as JSON.",
		},
		"parameter_types": schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The types of the parameters that are not strings."},
		"interfaces": schema.MapNestedAttribute{
			Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: interfaceTable.readOnly()},
			MarkdownDescription: "The network interfaces, keyed by identifier. One that has none is keyed by its id.",
		},
	})
	return attributes
}

func (d *hostDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a host, whoever manages it, with the status of its build. It changes nothing, and never asks for the host's power.\n\nForeman permissions: `view_hosts`, and `view_params` for `parameters`.",
		Attributes:          hostLookupAttributes(),
	}
}

func (d *hostDataSource) ConfigValidators(context.Context) []datasource.ConfigValidator {
	return []datasource.ConfigValidator{datasourcevalidator.ExactlyOneOf(path.MatchRoot("id"), path.MatchRoot("name"))}
}

func (d *hostDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config types.Object
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	client := d.RequireHosts(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	values := Values(config.Attributes())
	var host *foreman.Host
	var err error
	key := "name"
	if values.declares("id") {
		key = "id"
		host, err = client.Host(ctx, values.ID(key))
	} else {
		host, err = client.HostByName(ctx, values.Text(key))
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root(key), "Cannot read host "+values[key].String(), shared.Explain(err))
		return
	}

	Table.Refresh(values, host)
	hostStatusTable.Refresh(values, host)
	values["parameters"] = types.MapValueMust(types.StringType, nil)
	values["parameter_types"] = values["parameters"]
	values.ImportParameters(host)
	kinds, interfaces := AttributeTypesOf(interfaceTable.readOnly()), map[string]attr.Value{}
	for _, nic := range host.Interfaces {
		shown := Values{}
		interfaceTable.Refresh(shown, &nic)
		interfaces[cmp.Or(nic.Identifier, nic.ID.String())] = shown.Object(kinds)
	}
	values["interfaces"] = types.MapValueMust(types.ObjectType{AttrTypes: kinds}, interfaces)
	resp.Diagnostics.Append(resp.State.Set(ctx, values.Object(config.AttributeTypes(ctx)))...)
}
