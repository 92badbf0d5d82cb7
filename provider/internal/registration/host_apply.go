package registration

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	hostresource "terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/shared"
)

const registrationTimeout = 30 * time.Minute

var registeredNamePath = path.Root("name")

// registeredEdit is one change to a foreman_registered_host.
type registeredEdit struct {
	*hostresource.Edit
	identity *registeredIdentity
	// workspace starts the holder of each claim that this state makes.
	workspace string
}

// registeredIdentity is the part of a hosts.RegisteredRecord that the attributes do not hold.
// It is empty in a state from an earlier release, until the first read.
type registeredIdentity struct {
	Server    string    `json:"server,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

const registeredIdentityKey shared.PrivateKey[registeredIdentity] = "registered_identity"

func registeredIdentityOf(client *hosts.Client, host *foreman.Host) registeredIdentity {
	record := client.RegisteredRecordOf(host)
	return registeredIdentity{Server: record.Server, CreatedAt: record.CreatedAt}
}

func newRegisteredEdit(ctx context.Context, s *shared.ProviderData, config, state valuesSource, private shared.PrivateState, diags *diag.Diagnostics) registeredEdit {
	edit := &hostresource.Edit{Config: registeredValuesOf(ctx, config, diags), State: registeredValuesOf(ctx, state, diags), Memory: &hostresource.PrivateState{}, Diags: diags}
	identity := &registeredIdentity{}
	if edit.State != nil {
		edit.Memory = new(hostresource.PrivateKey.Get(ctx, private, diags))
		identity = new(registeredIdentityKey.Get(ctx, private, diags))
	}
	return registeredEdit{edit, identity, s.WorkspacePrefix()}
}

// registeredName is the name as Foreman stores it, or empty while it is not known.
func registeredName(v hostresource.Values) string {
	return shared.Validated(hostresource.ValueAs[types.String](v["name"]), foreman.ParseHostName)
}

// priorRegistrant is the claim that the state describes.
func (e registeredEdit) priorRegistrant() hosts.Registrant {
	record := hosts.RegisteredRecord{ID: e.State.ID("id"), Name: e.State.Text("fqdn"), Server: e.identity.Server, CreatedAt: e.identity.CreatedAt}
	return hosts.Registrant{Name: registeredName(e.State), Holder: e.Memory.Stamp, Machine: e.State.Text("machine_id"), Record: record}
}

// plannedRegistrant is the claim that the configuration asks for. Only a new name can take
// a record over, so a resource that has lost its record never takes it back.
func (e registeredEdit) plannedRegistrant() hosts.Registrant {
	registrant := hosts.Registrant{Name: registeredName(e.Config), Holder: e.Memory.Stamp, Machine: e.Config.Text("machine_id")}
	if e.renames() {
		registrant.TakesOver, registrant.Succeeds = e.Config.Flag("allow_takeover"), e.workspace
	}
	return registrant
}

func (e registeredEdit) renames() bool {
	return registeredName(e.Config) != registeredName(e.State)
}

// awaitsMachine reports whether the change is, or may be, to another machine.
func (e registeredEdit) awaitsMachine() bool {
	return e.State == nil || e.renames() || e.Config.Changes(e.State, "machine_id")
}

func (e registeredEdit) report(verb string, err error) {
	reportRegistered(e.Diags, "Cannot "+verb+" host "+cmp.Or(e.Name(), e.State.Text("name")), err)
}

func registeredAttribute(field string) (path.Path, bool) {
	for _, name := range []string{field, field + "_id"} {
		if registeredHostSchema().Attributes[name] != nil {
			return path.Root(name), true
		}
	}
	return path.Empty(), false
}

// apply completes the plan, and reports whether Foreman now shows it.
func (e registeredEdit) apply(ctx context.Context, client *hosts.Client) bool {
	e.Memory.Stamp = cmp.Or(e.Memory.Stamp, e.workspace+rand.Text()[:12])
	host := e.findRecord(ctx, client)
	if host == nil {
		return false
	}
	// The state of one record says nothing about another.
	target := *e.Edit
	if host.ID != e.State.ID("id") {
		target.State = nil
	}
	id := host.ID
	host = registeredEdit{&target, e.identity, e.workspace}.write(ctx, client, id, e.plannedRegistrant())
	if host == nil && e.State == nil {
		// A failed create stores nothing, so its claim would keep the next apply out.
		if err := client.ReleaseRegistration(ctx, id, e.Memory.Stamp); err != nil {
			e.Diags.AddWarning("Host "+e.Name()+" may still be claimed", shared.Explain(err)+"\n\nIf the next apply finds the name taken, import the host.")
		}
	}
	if host != nil && e.State != nil && e.renames() && host.ID != e.State.ID("id") {
		e.deleteRecord(ctx, client)
	}
	if e.Diags.HasError() {
		return false
	}
	*e.identity = registeredIdentityOf(client, host)
	e.Memory.Declared = hostresource.DeclaredIn(e.Config)
	e.Memory.NoteParameterForms(e.Config, host)
	return true
}

// findRecord returns nil after adding the reason.
func (e registeredEdit) findRecord(ctx context.Context, client *hosts.Client) *foreman.Host {
	if !e.awaitsMachine() {
		host, err := client.RegisteredHost(ctx, e.priorRegistrant())
		e.report("update", err)
		return host
	}
	if e.State != nil {
		// The wait goes by name, and would not notice that this is another Foreman.
		if _, err := client.RegisteredHost(ctx, e.priorRegistrant()); err != nil && !errors.Is(err, foreman.ErrNotFound) {
			e.report("update", err)
			return nil
		}
	}
	limit := timeouts.Value.Update
	if e.State == nil {
		limit = timeouts.Value.Create
	}
	ctx, cancel := e.Plan.Within(ctx, limit, registrationTimeout, e.Diags)
	defer cancel()
	if e.Diags.HasError() {
		return nil
	}
	goal := cmp.Or(shared.Choice[hosts.RegistrationGoal](hostresource.ValueAs[types.String](e.Config["wait_for"])), hosts.GoalRegistration)
	host, err := client.AwaitRegistration(ctx, e.plannedRegistrant(), goal)
	if err == nil && !e.renames() {
		err = client.CheckRegisteredRecord(host, e.priorRegistrant())
	}
	switch summary := "Host " + e.Name() + " has not registered"; {
	case errors.Is(err, context.DeadlineExceeded):
		e.Diags.AddError(summary, shared.Explain(err)+"\n\nCheck that the machine runs its registration command, that the command had not expired, "+
			"and that \"hostname -f\" there prints this name. Nothing was changed in Foreman.")
	case errors.Is(err, hosts.ErrRegistrationFailed):
		e.Diags.AddError(summary, shared.Explain(err)+"\n\nMend it, register the machine again, and apply again.")
	default:
		e.report("take over", err)
	}
	if err != nil {
		return nil
	}
	return host
}

// write claims the record and sends what differs. It returns the host as it was
// read back, or nil after adding the reason.
func (e registeredEdit) write(ctx context.Context, client *hosts.Client, id foreman.ID, registrant hosts.Registrant) *foreman.Host {
	stored, err := client.ClaimRegistration(ctx, id, registrant)
	if err == nil {
		err = e.WriteParameters(ctx, client, stored)
	}
	if err != nil {
		e.report("update", err)
		return nil
	}
	want := stored.Clone()
	registeredHostTable.Overlay(want, e.Plan, e.Config, nil, e.Memory.WasDeclared)
	host, _, err := client.UpdateHost(ctx, stored, want)
	if foreman.OutcomeUnknown(err) {
		if host, _ = client.Host(ctx, id); host != nil && host.HostgroupID == want.HostgroupID && host.Comment == want.Comment {
			err = nil
		}
	}
	if err != nil {
		e.report("update", err)
		return nil
	}
	missed := e.MissedParameters(host)
	for _, f := range registeredHostTable {
		if f.Unset == hostresource.IsFilled && !f.Holds(host, f.Get(want)) {
			missed = append(missed, hostresource.Miss{At: path.Root(f.Name), Instead: f.Get(host).String()})
		}
		if e.Plan.Unknown(f.Name) {
			e.Plan[f.Name] = f.Get(host)
		}
	}
	if e.ReportMisses("update", missed); len(missed) > 0 {
		return nil
	}
	return host
}
