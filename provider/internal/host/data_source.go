package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/datasourcevalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// statusFields are only in the data sources. They change by themselves, so in the resource they would show as drift.
var statusFields = field.Table[foreman.Host]{
	field.Derived("build_status", describeBuild,
		"`never_built` (Foreman has seen no install end), `pending` or `expired` (both in build mode), `failed` or `installed`. "+
			"Foreman's own status reads \"Installed\" for a host that was never built."),
	field.Bool("build", shared.ReadOnly, func(h *foreman.Host) *bool { return &h.Build }, "Whether the host is in build mode.").With(field.InSearchResults),
	field.Timestamp("installed_at", func(h *foreman.Host) foreman.Time { return h.InstalledAt },
		"When the last install ended, successfully or not, in RFC 3339 form."),
	field.Timestamp("last_report", func(h *foreman.Host) foreman.Time { return h.LastReport }, "When the last configuration report came, in RFC 3339 form."),
	field.Derived("hostgroup_title", func(h *foreman.Host) string { return h.HostgroupTitle }, "The host group's name, with those of its parents.").
		With(field.InSearchResults),
}

func dataSourceFields() field.Table[foreman.Host] {
	return slices.Concat(hostattr.Table.Mapped(), statusFields)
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

// computedAttributes keeps only the first sentence of an argument's description: the rest is about setting it.
func computedAttributes[Record any](table field.Table[Record]) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, f := range table {
		description := f.Schema.GetMarkdownDescription()
		if first, _, more := strings.Cut(description, ". "); more && f.Mode != shared.ReadOnly {
			description = first + "."
		}
		switch fieldType := f.Type.(type) {
		case basetypes.SetType:
			attributes[f.Name] = schema.SetAttribute{Computed: true, MarkdownDescription: description, ElementType: fieldType.ElemType}
		case basetypes.ListType:
			attributes[f.Name] = schema.ListAttribute{Computed: true, MarkdownDescription: description, ElementType: fieldType.ElemType}
		case basetypes.Int64Type:
			attributes[f.Name] = schema.Int64Attribute{Computed: true, MarkdownDescription: description}
		case basetypes.BoolType:
			attributes[f.Name] = schema.BoolAttribute{Computed: true, MarkdownDescription: description}
		default:
			attributes[f.Name] = schema.StringAttribute{Computed: true, MarkdownDescription: description}
		}
	}
	return attributes
}

// objectOf converts a record to an object with the table's fields.
func objectOf[Record any](table field.Table[Record], record *Record) types.Object {
	values := field.Values[Record]{}
	table.Refresh(values, record)
	return values.Object(table.Types())
}

type hostDataSource struct{ shared.DataSource }

var _ datasource.DataSourceWithConfigValidators = (*hostDataSource)(nil)

// NewDataSource returns the foreman_host data source.
func NewDataSource() datasource.DataSource { return &hostDataSource{} }

func (d *hostDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host"
}

func (d *hostDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := computedAttributes(dataSourceFields())
	attributes[hostattr.ID.Name] = schema.Int64Attribute{
		Optional: true, Computed: true, Validators: shared.ValidID(),
		MarkdownDescription: "The host's id in Foreman. Give this or `name`.",
	}
	attributes[hostattr.Name.Name] = schema.StringAttribute{
		Optional: true, Computed: true, Validators: shared.ParsedBy(foreman.ParseHostName),
		MarkdownDescription: "The full name, or a short name that only one host has.",
	}
	attributes[hostattr.Parameters.Name] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The host's own parameters, except hidden ones and the provider's. A value that is not a string is given as JSON.",
	}
	attributes[hostattr.ParameterTypes.Name] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The types of the parameters that are not strings.",
	}
	attributes[hostattr.Interfaces.Name] = schema.MapNestedAttribute{
		Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: computedAttributes(nicattr.Table.Mapped())},
		MarkdownDescription: "The network interfaces, keyed by identifier. One that has none is keyed by its id.",
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a host, whoever manages it, with the status of its build. It changes nothing, and never reads the host's power state.\n\n" +
			"Foreman permissions: `view_hosts`, and `view_params` for `parameters`.",
		Attributes: attributes,
	}
}

func (d *hostDataSource) ConfigValidators(context.Context) []datasource.ConfigValidator {
	return []datasource.ConfigValidator{datasourcevalidator.ExactlyOneOf(hostattr.ID.Path().Expression(), hostattr.Name.Path().Expression())}
}

func (d *hostDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config types.Object
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	client := d.RequireHosts(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	values := dataSourceFields().FromObject(config)
	var host *foreman.Host
	var err error
	key := hostattr.Name
	if values.Has(hostattr.ID) {
		key = hostattr.ID
		host, err = client.Host(ctx, values.ID(key))
	} else {
		host, err = client.HostByName(ctx, values.Text(key))
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(key.Path(), "Cannot read host "+values[key].String(), shared.Explain(err))
		return
	}
	fillDataSource(values, host)
	resp.Diagnostics.Append(resp.State.Set(ctx, values.Object(config.AttributeTypes(ctx)))...)
}

func fillDataSource(values hostattr.Values, host *foreman.Host) {
	dataSourceFields().Refresh(values, host)
	fillParameters(values, host)
	fields, interfaces := nicattr.Table.Mapped(), map[string]attr.Value{}
	for _, nic := range host.Interfaces {
		interfaces[cmp.Or(nic.Identifier, nic.ID.String())] = objectOf(fields, &nic)
	}
	values[hostattr.Interfaces] = types.MapValueMust(types.ObjectType{AttrTypes: fields.Types()}, interfaces)
}

func fillParameters(values hostattr.Values, host *foreman.Host) {
	// Empty maps, not null ones, so that a configuration can always index them.
	values[hostattr.Parameters] = types.MapValueMust(types.StringType, nil)
	values[hostattr.ParameterTypes] = types.MapValueMust(types.StringType, nil)
	common.ImportParameters(values, host)
}
