package record

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// schemaVersion is shared by all kinds. Version 0 is the state of terraform-coop/foreman.
const schemaVersion = 1

// Resources returns a resource for each kind that has one.
func Resources(kinds []*Kind) (all []func() resource.Resource) {
	for _, k := range kinds {
		if !k.DataSourceOnly {
			all = append(all, func() resource.Resource { return &recordResource{kind: k} })
		}
	}
	return all
}

// recordResource is the resource of any kind.
type recordResource struct {
	shared.Resource
	kind *Kind
}

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithUpgradeState
} = (*recordResource)(nil)

func (r *recordResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.kind.Name
}

func (r *recordResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:             schemaVersion,
		MarkdownDescription: r.kind.Description + "\n\n" + r.kind.describePermissions(),
		Attributes:          map[string]schema.Attribute{},
	}
	for _, f := range r.kind.Fields {
		f.addTo(&resp.Schema)
	}
}

func (r *recordResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := valuesOf(req.Config.Raw)
	r.kind.validateOwner(config, &resp.Diagnostics)
	for _, f := range r.kind.Fields {
		if validated, is := f.(validatedField); is {
			validated.validate(config, &resp.Diagnostics)
		}
	}
	if r.kind.Validate != nil {
		r.kind.Validate(config, &resp.Diagnostics)
	}
}

func (r *recordResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	records := newStore(r.kind, r.ProviderData, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	c := change{prior: r.kind.nulls(), planned: valuesOf(req.Plan.Raw), config: valuesOf(req.Config.Raw)}
	records.declared = []Values{c.planned}
	id, record, err := records.create(ctx, c, r.taxonomyDefaults())
	if err != nil {
		foreman.HideIn(err, r.kind.secretsIn(c.config))
		r.kind.addError(&resp.Diagnostics, "Cannot create "+r.kind.label(c.planned), err)
	}
	if id == 0 {
		return
	}
	// After an error, Terraform stores this as tainted. Nothing depends on the record yet, so
	// replacing it is harmless. Leaving it out of the state would leave its name taken.
	state := r.kind.fillComputed(c.planned, record)
	state["id"] = valueOf(int64(id))
	resp.State.Raw = state.object(req.Plan.Raw.Type())
	setAdopted(ctx, resp.Private, nil, &resp.Diagnostics)
	if record != nil {
		found, _ := records.identifyWithOwner(ctx, state, record) // an owner that cannot be read is left out
		identityKey.Set(ctx, resp.Private, found, &resp.Diagnostics)
	}
}

func (r *recordResource) taxonomyDefaults() foreman.Record {
	defaults := foreman.Record{}
	for key, id := range map[string]types.Int64{"organization_ids": r.OrganizationID, "location_ids": r.LocationID} {
		if r.kind.Taxonomies && shared.IsSet(id) {
			defaults[key] = ToJSON([]int64{id.ValueInt64()})
		}
	}
	return defaults
}

func (r *recordResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.IsConfigured() {
		return
	}
	records := newStore(r.kind, r.ProviderData, &resp.Diagnostics)
	r.RequirePlugin(ctx, r.kind.Plugin, "foreman_"+r.kind.Name, &resp.Diagnostics)
	known := identityKey.Get(ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	state := valuesOf(req.State.Raw)
	records.declared = []Values{state}
	record, err := records.load(ctx, r.kind.collection(state), state.ID("id"), change{prior: state}.hasParameters())
	if errors.Is(err, foreman.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	} else if err != nil {
		r.kind.addError(&resp.Diagnostics, "Cannot read "+r.kind.label(state), err)
		return
	}
	refreshed := r.kind.refresh(state, record)
	// The first read of an old state may fill in values, which is not drift.
	if known.Server == "" || maps.EqualFunc(state, refreshed, tftypes.Value.Equal) {
		known, err = records.verifyUnchanged(known, state, record)
	} else {
		known, err = records.verify(ctx, known, state, record)
	}
	if err != nil {
		r.kind.addError(&resp.Diagnostics, "Cannot read "+r.kind.label(state), err)
		return
	}
	if r.kind.OnRead != nil {
		whole, _ := r.kind.imported(refreshed, record) // with the values that are not configured
		r.kind.OnRead(&r.Installer.Catalog, whole)
	}
	resp.State.Raw = refreshed.object(req.State.Raw.Type())
	identityKey.Set(ctx, resp.Private, known, &resp.Diagnostics)
}

func (r *recordResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	records := newStore(r.kind, r.ProviderData, &resp.Diagnostics)
	known := identityKey.Get(ctx, req.Private, &resp.Diagnostics)
	adopted := r.adopted(ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	c := change{prior: valuesOf(req.State.Raw), planned: valuesOf(req.Plan.Raw), config: valuesOf(req.Config.Raw), adopted: adopted}
	records.declared = []Values{c.prior, c.planned}
	record, err := records.update(ctx, c, &known)
	identityKey.Set(ctx, resp.Private, known, &resp.Diagnostics)
	if err != nil {
		foreman.HideIn(err, r.kind.secretsIn(c.config))
		r.kind.addError(&resp.Diagnostics, "Cannot update "+r.kind.label(c.prior), err)
		return
	}
	resp.State.Raw = r.kind.fillComputed(c.planned, record).object(req.Plan.Raw.Type())
	setAdopted(ctx, resp.Private, c.stillAdopted(), &resp.Diagnostics)
}

func (r *recordResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	records := newStore(r.kind, r.ProviderData, &resp.Diagnostics)
	known := identityKey.Get(ctx, req.Private, &resp.Diagnostics)
	adopted := r.adopted(ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	state := valuesOf(req.State.Raw)
	mayUnlock := state.Bool(LockedAttribute) && !slices.Contains(adopted, LockedAttribute)
	if err := records.delete(ctx, state, known, mayUnlock); err != nil {
		r.kind.addError(&resp.Diagnostics, "Cannot delete "+r.kind.label(state), err)
	}
}
