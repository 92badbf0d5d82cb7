package host

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// searchAttribute is the argument of the foreman_hosts data source and of the list resource.
const searchAttribute = "search"

type hostsDataSource struct{ shared.DataSource }

type hostsModel struct {
	Search types.String `tfsdk:"search"`
	Hosts  types.List   `tfsdk:"hosts"`
}

// NewSearchDataSource returns the foreman_hosts data source.
func NewSearchDataSource() datasource.DataSource { return &hostsDataSource{} }

func (d *hostsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_hosts"
}

func searchResultFields() field.Table[foreman.Host] {
	return dataSourceFields().With(field.InSearchResults)
}

func (d *hostsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	result := computedAttributes(searchResultFields())
	result[hostattr.Name.Name] = schema.StringAttribute{Computed: true, MarkdownDescription: "The name, with the domain."}
	result[hostattr.Parameters.Name] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The host's parameters, with those that it inherits, and without hidden ones or the provider's. " +
			"A value that is not a string is given as JSON, and ERB is not rendered. Null if the account lacks `view_params`.",
	}
	result[hostattr.ParameterTypes.Name] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The types of the parameters that are not strings.",
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists all the hosts that a Foreman search matches. No match gives an empty list.\n\n" +
			"Foreman permissions: `view_hosts`, and `view_params` for `parameters`.",
		Attributes: map[string]schema.Attribute{
			searchAttribute: schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "A search in Foreman's own syntax, sent unchanged, such as `hostgroup_title = \"metal/storage\"`. " +
					"Without one, every host is listed.",
			},
			"hosts": schema.ListNestedAttribute{
				Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: result},
				MarkdownDescription: "The hosts, in ascending order of id.",
			},
		},
	}
}

func (d *hostsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var state hostsModel
	diags.Append(req.Config.Get(ctx, &state)...)
	client := d.RequireHosts(diags)
	if diags.HasError() {
		return
	}
	found, err := client.HostSummaries(ctx, state.Search.ValueString())
	var withParameters bool
	if err == nil && len(found) > 0 {
		withParameters, err = client.MayViewParameters(ctx, found[0].ID)
	}
	switch {
	case errors.Is(err, foreman.ErrInvalid):
		diags.AddAttributeError(path.Root(searchAttribute), "Cannot search for hosts",
			shared.Explain(err)+" Try the search on Foreman's Hosts page, which suggests the fields.")
	case err != nil:
		shared.AddError(diags, "Cannot search for hosts", err, nil)
	default:
		state.Hosts = searchResults(found, withParameters)
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

func searchResults(found []foreman.HostSummary, withParameters bool) types.List {
	fields, results := searchResultFields(), make([]attr.Value, len(found))
	attributeTypes := append(fields, hostattr.Parameters, hostattr.ParameterTypes).Types()
	for i, s := range found {
		host := &foreman.Host{
			ID: s.ID, Name: s.Name, Comment: s.Comment, Managed: s.Managed, Build: s.Build, IP: s.IP, IP6: s.IP6, MAC: s.MAC,
			HostgroupID: s.HostgroupID, OperatingSystemID: s.OperatingSystemID, OrganizationID: s.OrganizationID, LocationID: s.LocationID,
			HostgroupTitle: s.HostgroupTitle, Parameters: s.Parameters,
		}
		values := hostattr.Values{}
		fields.Refresh(values, host)
		if withParameters {
			fillParameters(values, host)
		}
		results[i] = values.Object(attributeTypes)
	}
	return types.ListValueMust(types.ObjectType{AttrTypes: attributeTypes}, results)
}
