package host

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

type hostsDataSource struct{ shared.DataSource }

type hostsModel struct {
	Search *string            `tfsdk:"search"`
	Hosts  []hostSummaryModel `tfsdk:"hosts"`
}

type hostSummaryModel struct {
	ID                foreman.ID  `tfsdk:"id"`
	Name              string      `tfsdk:"name"`
	Comment           *string     `tfsdk:"comment"`
	IP                *string     `tfsdk:"ip"`
	IP6               *string     `tfsdk:"ip6"`
	MAC               *string     `tfsdk:"mac"`
	Managed           bool        `tfsdk:"managed"`
	Build             bool        `tfsdk:"build"`
	HostgroupID       *foreman.ID `tfsdk:"hostgroup_id"`
	OperatingSystemID *foreman.ID `tfsdk:"operatingsystem_id"`
	OrganizationID    *foreman.ID `tfsdk:"organization_id"`
	LocationID        *foreman.ID `tfsdk:"location_id"`
}

func summarize(host foreman.HostSummary) hostSummaryModel {
	return hostSummaryModel{
		ID: host.ID, Name: host.Name, Managed: host.Managed, Build: host.Build,
		Comment: nilIfZero(host.Comment), IP: nilIfZero(host.IP), IP6: nilIfZero(host.IP6), MAC: nilIfZero(host.MAC),
		HostgroupID: nilIfZero(host.HostgroupID), OperatingSystemID: nilIfZero(host.OperatingSystemID),
		OrganizationID: nilIfZero(host.OrganizationID), LocationID: nilIfZero(host.LocationID),
	}
}

func nilIfZero[Value comparable](value Value) *Value {
	if value == *new(Value) {
		return nil
	}
	return &value
}

func NewSearchDataSource() datasource.DataSource { return &hostsDataSource{} }

func (d *hostsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_hosts"
}

func (d *hostsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the hosts that a Foreman search matches, however many they are. No match gives an empty list.\n\nForeman permissions: `view_hosts`.",
		Attributes: map[string]schema.Attribute{
			"search": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A search in Foreman's own syntax, sent as it is, such as `hostgroup_title = \"metal/storage\"`. Without one, every host is listed.",
			},
			"hosts": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The hosts, by rising id.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"id":                 schema.Int64Attribute{Computed: true, MarkdownDescription: "Foreman's number for the host."},
					"name":               schema.StringAttribute{Computed: true, MarkdownDescription: "The name, with the domain."},
					"comment":            schema.StringAttribute{Computed: true, MarkdownDescription: "The comment."},
					"ip":                 schema.StringAttribute{Computed: true, MarkdownDescription: "The primary interface's IPv4 address."},
					"ip6":                schema.StringAttribute{Computed: true, MarkdownDescription: "The primary interface's IPv6 address."},
					"mac":                schema.StringAttribute{Computed: true, MarkdownDescription: "The primary interface's MAC address."},
					"managed":            schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether Foreman provisions the host."},
					"build":              schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the host is armed for an install."},
					"hostgroup_id":       schema.Int64Attribute{Computed: true, MarkdownDescription: "The host group."},
					"operatingsystem_id": schema.Int64Attribute{Computed: true, MarkdownDescription: "The operating system."},
					"organization_id":    schema.Int64Attribute{Computed: true, MarkdownDescription: "The organization."},
					"location_id":        schema.Int64Attribute{Computed: true, MarkdownDescription: "The location."},
				}},
			},
		},
	}
}

func (d *hostsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state hostsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &state)...)
	client := d.RequireHosts(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	var search string
	if state.Search != nil {
		search = *state.Search
	}
	hosts, err := client.HostSummaries(ctx, search)
	if errors.Is(err, foreman.ErrInvalid) {
		resp.Diagnostics.AddAttributeError(path.Root("search"), "Cannot search for hosts", shared.Explain(err)+" Try the search on Foreman's Hosts page, which suggests the fields.")
		return
	} else if err != nil {
		shared.AddError(&resp.Diagnostics, "Cannot search for hosts", err, nil)
		return
	}
	state.Hosts = make([]hostSummaryModel, len(hosts))
	for i, host := range hosts {
		state.Hosts[i] = summarize(host)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
