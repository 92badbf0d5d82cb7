package registration

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	hostresource "terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/shared"
)

// registeredHostResource always updates in place, and stores nothing of a create
// that failed: a replacement would delete a record that its machine makes only once.
// The Stamp of its hostMemory is the holder of its claim on the record.
type registeredHostResource struct{ shared.Resource }

var (
	_ resource.ResourceWithValidateConfig = (*registeredHostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*registeredHostResource)(nil)
	_ resource.ResourceWithImportState    = (*registeredHostResource)(nil)
)

func NewHostResource() resource.Resource { return &registeredHostResource{} }

func (r *registeredHostResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registered_host"
}

func (r *registeredHostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	edit := newRegisteredEdit(ctx, r.ProviderData, req.Config.Get, req.State.Get, req.Private, diags)
	if diags.HasError() {
		return
	}
	if !req.Plan.Raw.IsNull() {
		edit.planRegistered()
		diags.Append(resp.Plan.Set(ctx, registeredObject(edit.Plan))...)
	}
	if !r.IsConfigured() || r.RequireHosts(diags) == nil {
		return
	}
	// A Foreman that cannot be read fails the refresh or the apply, which checks again.
	if edit.State != nil && !resp.Plan.Raw.Equal(req.State.Raw) {
		if host, err := r.Hosts.RecentHost(ctx, edit.State.ID("id")); err == nil {
			edit.report("change or delete", cmp.Or(r.Hosts.CheckRegisteredRecord(host, edit.priorRegistrant()), hosts.CheckSelfRegistered(host)))
		}
	}
	if edit.Config.Settles("name") && edit.renames() {
		if host, err := r.Hosts.HostWithFullName(ctx, registeredName(edit.Config)); err == nil {
			edit.report("take over", hosts.CheckSelfRegistered(host))
			edit.warnIfHeld(host, hostresource.PrivateKey.Get(ctx, req.Private, diags).Stamp)
		}
	}
}

// warnIfHeld only warns, because the same apply may destroy the holder first.
// In the plan of a replacement, holder is that of the resource being replaced.
func (e registeredEdit) warnIfHeld(host *foreman.Host, holder string) {
	registrant := e.plannedRegistrant()
	registrant.Holder = holder
	if err := registrant.CheckClaim(host); errors.Is(err, hosts.ErrRegistrationHeld) {
		e.Diags.AddAttributeWarning(registeredNamePath, "The name "+host.Name+" is taken", shared.Sentence(err.Error())+"\n\n"+registrationHeldStep)
	}
}

func (e registeredEdit) planRegistered() {
	e.Plan = maps.Clone(e.Config)
	registeredHostTable.Plan(e.Plan, e.Config, e.State, e.Memory.WasDeclared)
	e.PlanSecretNames()
	if !e.awaitsMachine() {
		return
	}
	for _, f := range registeredHostTable {
		registeredHostTable.Unsettle(e.Plan, e.Config, f.Name)
	}
	if e.State != nil && e.Config.Settles("name") && e.renames() && registeredName(e.Config) != e.State.Text("fqdn") {
		e.Diags.AddWarning("The record of host "+e.State.Text("fqdn")+" will be deleted", "That happens once "+e.Name()+" has registered in its place.")
	}
}

func (r *registeredHostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	edit := registeredEdit{&hostresource.Edit{
		Config: registeredValuesOf(ctx, req.Config.Get, diags), Plan: registeredValuesOf(ctx, req.Plan.Get, diags), Memory: &hostresource.PrivateState{}, Diags: diags,
	}, &registeredIdentity{}, r.WorkspacePrefix()}
	if client := r.RequireHosts(diags); !diags.HasError() && edit.apply(ctx, client) {
		diags.Append(resp.State.Set(ctx, registeredObject(edit.Plan))...)
		hostresource.PrivateKey.Set(ctx, resp.Private, *edit.Memory, diags)
		registeredIdentityKey.Set(ctx, resp.Private, *edit.identity, diags)
	}
}

func (r *registeredHostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	edit := newRegisteredEdit(ctx, r.ProviderData, req.Config.Get, req.State.Get, req.Private, diags)
	edit.Plan = registeredValuesOf(ctx, req.Plan.Get, diags)
	client := r.RequireHosts(diags)
	if diags.HasError() {
		return
	}
	if edit.apply(ctx, client) {
		diags.Append(resp.State.Set(ctx, registeredObject(edit.Plan))...)
	}
	hostresource.PrivateKey.Set(ctx, resp.Private, *edit.Memory, diags)
	registeredIdentityKey.Set(ctx, resp.Private, *edit.identity, diags)
}

func (r *registeredHostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.IsConfigured() {
		return
	}
	diags := &resp.Diagnostics
	edit := newRegisteredEdit(ctx, r.ProviderData, req.State.Get, req.State.Get, req.Private, diags)
	state, memory, client := edit.State, edit.Memory, r.RequireHosts(diags)
	if diags.HasError() {
		return
	}
	host, err := client.RegisteredHost(ctx, edit.priorRegistrant())
	if errors.Is(err, foreman.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	} else if err != nil {
		reportRegistered(diags, "Cannot read host "+state.Text("name"), err)
		return
	}
	if err := hosts.CheckSelfRegistered(host); err != nil {
		diags.AddWarning("Host "+state.Text("name")+" will be neither changed nor deleted", shared.Sentence(err.Error())+"\n\n"+notSelfRegisteredStep)
	}
	registeredHostTable.Refresh(state, host)
	state.RefreshParameters(host, memory)
	diags.Append(resp.State.Set(ctx, registeredObject(state))...)
	hostresource.PrivateKey.Set(ctx, resp.Private, *memory, diags)
	registeredIdentityKey.Set(ctx, resp.Private, registeredIdentityOf(client, host), diags)
}

func (r *registeredHostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	edit := newRegisteredEdit(ctx, r.ProviderData, req.State.Get, req.State.Get, req.Private, diags)
	if client := r.RequireHosts(diags); !diags.HasError() {
		edit.deleteRecord(ctx, client)
	}
}

// deleteRecord deletes the record in the state, unless it has become somebody else's.
func (e registeredEdit) deleteRecord(ctx context.Context, client *hosts.Client) {
	registered, _ := time.Parse(time.RFC3339, e.State.Text("registered_at")) // null is the zero time
	summary := "Host " + e.State.Text("name") + " was left in Foreman"
	keepUse := func(ctx context.Context, host *foreman.Host) error { return marker.KeepUse(ctx, client, host) }
	switch err := client.DeleteRegisteredHost(ctx, e.priorRegistrant(), foreman.Time{Time: registered}, keepUse); {
	case errors.Is(err, hosts.ErrTakenOver):
		e.Diags.AddWarning(summary, "Another foreman_registered_host has taken the record over, as happens with create_before_destroy. This one has only been forgotten.")
	case errors.Is(err, hosts.ErrRegisteredAgain):
		e.Diags.AddWarning(summary, shared.Sentence(err.Error())+" The record may be a new machine's. If it is not, delete it in Foreman.")
	default:
		reportRegistered(e.Diags, "Cannot delete host "+e.State.Text("name"), err)
	}
}

func (r *registeredHostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	host, _ := hostresource.HostToImport(ctx, r.ProviderData, req.ID, diags)
	if host == nil {
		return
	}
	if reportRegistered(diags, "Cannot import host "+req.ID, hosts.CheckSelfRegistered(host)); diags.HasError() {
		return
	}
	declarable := host.Clone()
	declarable.Parameters = slices.DeleteFunc(slices.Clone(host.Parameters), func(p foreman.Parameter) bool { return foreman.IsRegistrationParameter(p.Name) })
	state := hostresource.Values{"name": types.StringValue(host.Name)}
	state.ImportParameters(declarable)
	registeredHostTable.Refresh(state, host)
	diags.Append(resp.State.Set(ctx, registeredObject(state))...)
	hostresource.PrivateKey.Set(ctx, resp.Private, hostresource.PrivateState{Stamp: hosts.RegistrationHolder(host)}, diags)
	registeredIdentityKey.Set(ctx, resp.Private, registeredIdentityOf(r.Hosts, host), diags)
}

const wrongRegisteredRecordStep = "Check the provider's url. If Foreman was rebuilt, remove this resource with `terraform state rm`, " +
	"which leaves Foreman alone, and import the right host."

const registrationHeldStep = "Check the name, and whether another workspace declares this host. If the holder's state is lost, import the host, " +
	"after `terraform state rm` if this resource is in the state. To take the record over all the same, set allow_takeover = true."

const notSelfRegisteredStep = "Check the name. A host like this belongs in a foreman_host: if it is in the state as a foreman_registered_host, take it out with \"state rm\". " +
	"If it really is self-registered, first make it unmanaged in Foreman, or delete that parameter there."

func reportRegistered(diags *diag.Diagnostics, summary string, err error) {
	if errors.Is(err, hosts.ErrNotSelfRegistered) {
		diags.AddAttributeError(registeredNamePath, summary, shared.Sentence(err.Error())+"\n\n"+notSelfRegisteredStep)
	} else if errors.Is(err, hosts.ErrRegistrationHeld) {
		diags.AddAttributeError(registeredNamePath, summary, shared.Sentence(err.Error())+"\n\n"+registrationHeldStep)
	} else if _, wrong := errors.AsType[*hosts.WrongRegisteredRecordError](err); wrong {
		diags.AddError(summary, shared.Sentence(err.Error())+"\n\n"+wrongRegisteredRecordStep)
	} else if located, ok := errors.AsType[*hostresource.AttributeError](err); ok {
		diags.AddAttributeError(located.At, summary, shared.Explain(err))
	} else if err != nil {
		shared.AddError(diags, summary, err, registeredAttribute)
	}
}
