package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
)

// recordDataSource is the data source of any kind.
type recordDataSource struct {
	*kind
	connect Connect
	site    Site
}

var _ interface {
	datasource.DataSourceWithConfigure
	datasource.DataSourceWithValidateConfig
} = (*recordDataSource)(nil)

func (d *recordDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + d.name
}

// arguments lists the ways to say which record is meant.
func (d *recordDataSource) arguments() []string {
	if d.lookupOnly {
		return d.findBy // there is no route for one record
	}
	return append(slices.Clone(d.findBy), "id")
}

func (d *recordDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Looks up one " + d.noun + " by " + quoted(d.arguments()) + ". Letter case counts only where it tells records apart. No match is an error, and so are several.\n\n" +
			"Foreman permissions: `" + d.viewPermission() + "`.",
		Attributes: map[string]schema.Attribute{},
	}
	for _, f := range d.fields {
		if t := f.about(); !t.neverShown {
			resp.Schema.Attributes[t.name] = f.lookupAttribute(t.local || slices.Contains(d.arguments(), t.name))
		}
	}
}

func (d *recordDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.site = d.connect(req.ProviderData)
}

func (d *recordDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	config := valuesOf(req.Config.Raw)
	d.validateOwner(config, &resp.Diagnostics)
	if !slices.ContainsFunc(d.arguments(), func(name string) bool { return !config[name].IsNull() }) {
		resp.Diagnostics.AddError("Nothing says which "+d.noun+" to look up", "Set "+strings.ReplaceAll(quoted(d.arguments()), "`", "")+".")
	}
	if isSet(config["id"]) && len(d.criteria(config, d.findBy...)) > 0 {
		resp.Diagnostics.AddAttributeError(path.Root("id"), "Two ways to look up one "+d.noun, "Give either the id or what to search for.")
	}
}

func (d *recordDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	records, ok := d.open(d.site, &resp.Diagnostics)
	if !ok {
		return
	}
	state := valuesOf(req.Config.Raw)
	record, err := records.lookUp(ctx, state)
	if err != nil {
		d.report(d.site, &resp.Diagnostics, "Cannot find "+d.label(state), err)
		return
	}
	for name, given := range state {
		if given.IsNull() {
			state[name] = d.field(name).read(record, given)
		}
	}
	resp.State.Raw = object(req.Config.Raw.Type(), state)
}

func (s store) lookUp(ctx context.Context, config values) (foreman.Record, error) {
	in, id := s.collection(config), config.id("id")
	if id == 0 {
		row, err := s.findOne(ctx, in, s.criteria(config, s.findBy...))
		if err != nil || s.lookupOnly {
			return row, err
		}
		id = row.ID()
	}
	return s.client.Record(ctx, in, id)
}
