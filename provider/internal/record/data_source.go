package record

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// DataSources returns a data source for each kind.
func DataSources(kinds []*Kind) (all []func() datasource.DataSource) {
	for _, k := range kinds {
		all = append(all, func() datasource.DataSource { return &recordDataSource{kind: k} })
	}
	return all
}

// recordDataSource is the data source of any kind.
type recordDataSource struct {
	shared.DataSource
	kind *Kind
}

var _ interface {
	datasource.DataSourceWithConfigure
	datasource.DataSourceWithValidateConfig
} = (*recordDataSource)(nil)

func (d *recordDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + d.kind.Name
}

// arguments lists the attributes that can select a record.
func (d *recordDataSource) arguments() []string {
	if d.kind.DataSourceOnly {
		return d.kind.FindBy
	}
	return append(slices.Clone(d.kind.FindBy), "id")
}

func (d *recordDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Looks up one " + d.kind.Noun + " by " + alternatives(d.arguments(), "`") + ". " +
			"Letter case matters only where it tells two records apart. Exactly one record must match.\n\n" +
			"Foreman permissions: `" + d.kind.viewPermission() + "`.",
		Attributes: map[string]schema.Attribute{},
	}
	for _, f := range d.kind.Fields {
		if spec := f.spec(); !spec.notReturned && d.kind.CompleteFor[spec.name] == nil {
			narrows := spec.stateOnly || d.kind.InOrganization && spec.name == OrganizationAttribute
			resp.Schema.Attributes[spec.name] = f.dataSourceAttribute(narrows || slices.Contains(d.arguments(), spec.name))
		}
	}
}

func (d *recordDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	config := valuesOf(req.Config.Raw)
	d.kind.validateOwner(config, &resp.Diagnostics)
	if !slices.ContainsFunc(d.arguments(), func(name string) bool { return !config[name].IsNull() }) {
		resp.Diagnostics.AddError("Missing argument for the "+d.kind.Noun+" lookup", "Set "+alternatives(d.arguments(), "")+".")
	}
	if config.IsSet("id") && len(d.kind.criteria(config, d.kind.FindBy...)) > 0 {
		resp.Diagnostics.AddAttributeError(path.Root("id"), "Conflicting arguments for the "+d.kind.Noun+" lookup",
			"Set either the id or the attributes to search by, not both.")
	}
}

func (d *recordDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	records := newStore(d.kind, d.ProviderData, &resp.Diagnostics)
	d.RequirePlugin(ctx, d.kind.Plugin, "foreman_"+d.kind.Name, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	state := valuesOf(req.Config.Raw)
	record, err := records.lookUp(ctx, state)
	if err != nil {
		d.kind.addError(&resp.Diagnostics, "Cannot find "+d.kind.label(state), err)
		return
	}
	for name, given := range state {
		if given.IsNull() {
			state[name] = d.kind.field(name).read(record, given)
		}
	}
	if d.kind.OnRead != nil {
		d.kind.OnRead(&d.Installer.Catalog, state)
	}
	resp.State.Raw = state.object(req.Config.Raw.Type())
}

func (s store) lookUp(ctx context.Context, config Values) (foreman.Record, error) {
	in, id := s.collection(config), config.ID("id")
	if id == 0 {
		row, err := s.findOne(ctx, in, s.criteria(config, s.FindBy...))
		if err == nil && s.DataSourceOnly && s.Complete != nil {
			err = s.Complete(ctx, s.client, row)
		}
		if err != nil || s.DataSourceOnly {
			return row, err
		}
		id = row.ID()
	}
	return s.load(ctx, in, id, false)
}
