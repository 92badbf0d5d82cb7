package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// schemaVersion is above that of every type in terraform-coop/foreman's catalog.
const schemaVersion = 1

// recordResource is the resource of any kind.
type recordResource struct {
	*kind
	connect Connect
	site    Site
}

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithUpgradeState
} = (*recordResource)(nil)

func (r *recordResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
}

func (r *recordResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{Version: schemaVersion, MarkdownDescription: r.doc + "\n\n" + r.permissionsDoc(), Attributes: map[string]schema.Attribute{}}
	for _, f := range r.fields {
		f.addTo(&resp.Schema)
	}
}

func (r *recordResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.site = r.connect(req.ProviderData)
}

func (r *recordResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := valuesOf(req.Config.Raw)
	if r.validateOwner(config, &resp.Diagnostics); r.check != nil {
		r.check(config, &resp.Diagnostics)
	}
}

// open returns false after adding the reason why Foreman cannot be asked.
func (k *kind) open(site Site, diags *diag.Diagnostics) (store, bool) {
	client := site.Client(diags)
	return store{k, client, func(err error) {
		diags.AddWarning("Foreman saved the "+k.noun+", but not cleanly", err.Error()+".\n\nThe record is as planned. Clear the fault before hosts come to depend on it.")
	}}, client != nil
}

func (r *recordResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	records, ok := r.open(r.site, &resp.Diagnostics)
	if !ok {
		return
	}
	c := change{prior: r.unset(), planned: valuesOf(req.Plan.Raw), config: valuesOf(req.Config.Raw)}
	id, record, err := records.create(ctx, c, r.taxonomyDefaults())
	if err != nil {
		r.report(r.site, &resp.Diagnostics, "Cannot create "+r.label(c.planned), err)
	}
	if id == 0 {
		return
	}
	// After an error this is stored as tainted. Nothing depends on the record yet,
	// so replacing it is harmless, while forgetting it would leave its name taken.
	state := r.settled(c.planned, record)
	state["id"] = valueOf(int64(id))
	resp.State.Raw = object(req.Plan.Raw.Type(), state)
	resp.Diagnostics.Append(setAdopted(ctx, resp.Private, nil)...)
	if record != nil {
		found, _ := records.identifyWithOwner(ctx, state, record) // an owner that cannot be read is left out
		resp.Diagnostics.Append(setIdentity(ctx, resp.Private, found)...)
	}
}

func (r *recordResource) taxonomyDefaults() foreman.Record {
	defaults := foreman.Record{}
	for key, id := range map[string]foreman.ID{"organization_ids": r.site.OrganizationID, "location_ids": r.site.LocationID} {
		if r.taxonomies && id != 0 {
			defaults[key] = encode([]foreman.ID{id})
		}
	}
	return defaults
}

// settled fills in what a plan left unknown.
func (k *kind) settled(planned values, record foreman.Record) values {
	state := maps.Clone(planned)
	for _, f := range k.fields {
		if name := f.about().name; !planned[name].IsKnown() {
			state[name] = f.read(record, null(f.valueType()))
		}
	}
	return state
}

func (r *recordResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.site.CanAsk {
		return
	}
	records, ok := r.open(r.site, &resp.Diagnostics)
	known := getIdentity(ctx, req.Private, &resp.Diagnostics)
	if !ok || resp.Diagnostics.HasError() {
		return
	}
	state := valuesOf(req.State.Raw)
	record, err := records.load(ctx, r.collection(state), state.id("id"), change{prior: state}.touchesParameters())
	if errors.Is(err, foreman.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	} else if err != nil {
		r.report(r.site, &resp.Diagnostics, "Cannot read "+r.label(state), err)
		return
	}
	refreshed := maps.Clone(state)
	for _, f := range r.fields {
		if t := f.about(); t.mode != optional || !state[t.name].IsNull() {
			refreshed[t.name] = f.read(record, state[t.name])
		}
	}
	// The first read of an old state may fill values in, which is no drift.
	if known.Server == "" || maps.EqualFunc(state, refreshed, tftypes.Value.Equal) {
		known, err = records.verifyUnchanged(known, state, record)
	} else {
		known, err = records.verify(ctx, known, state, record)
	}
	if err != nil {
		r.report(r.site, &resp.Diagnostics, "Cannot read "+r.label(state), err)
		return
	}
	resp.State.Raw = object(req.State.Raw.Type(), refreshed)
	resp.Diagnostics.Append(setIdentity(ctx, resp.Private, known)...)
}

func (r *recordResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	records, ok := r.open(r.site, &resp.Diagnostics)
	known := getIdentity(ctx, req.Private, &resp.Diagnostics)
	if !ok || resp.Diagnostics.HasError() {
		return
	}
	c := change{prior: valuesOf(req.State.Raw), planned: valuesOf(req.Plan.Raw), config: valuesOf(req.Config.Raw), adopted: r.adopted(ctx, req.Private)}
	record, err := records.update(ctx, c, &known)
	resp.Diagnostics.Append(setIdentity(ctx, resp.Private, known)...)
	if err != nil {
		r.report(r.site, &resp.Diagnostics, "Cannot update "+r.label(c.prior), err)
		return
	}
	resp.State.Raw = object(req.Plan.Raw.Type(), r.settled(c.planned, record))
	resp.Diagnostics.Append(setAdopted(ctx, resp.Private, c.stillAdopted())...)
}

func (r *recordResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	records, ok := r.open(r.site, &resp.Diagnostics)
	known := getIdentity(ctx, req.Private, &resp.Diagnostics)
	if !ok || resp.Diagnostics.HasError() {
		return
	}
	state := valuesOf(req.State.Raw)
	ownsLock := native[bool](state[lockedKey]) && !slices.Contains(r.adopted(ctx, req.Private), lockedKey)
	if err := records.delete(ctx, state, known, ownsLock); err != nil {
		r.report(r.site, &resp.Diagnostics, "Cannot delete "+r.label(state), err)
	}
}
