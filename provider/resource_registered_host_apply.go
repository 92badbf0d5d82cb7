package provider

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
)

const registrationTimeout = 30 * time.Minute

var registeredNamePath = path.Root("name")

// registeredEdit is one change to a foreman_registered_host.
type registeredEdit struct {
	*hostEdit
	identity *registeredIdentity
	// workspace starts the holder of each claim that this state makes.
	workspace string
}

// registeredIdentity is the part of a foreman.RegisteredRecord that the attributes do not hold.
// It is empty in a state from an earlier release, until the first read.
type registeredIdentity struct {
	Server    string    `json:"server,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

const registeredIdentityKey privateKey[registeredIdentity] = "registered_identity"

func registeredIdentityOf(client *foreman.Client, host *foreman.Host) registeredIdentity {
	record := client.RegisteredRecordOf(host)
	return registeredIdentity{Server: record.Server, CreatedAt: record.CreatedAt}
}

func (s *site) newRegisteredEdit(ctx context.Context, config, state valuesSource, private privateState, diags *diag.Diagnostics) registeredEdit {
	edit := &hostEdit{config: registeredValuesOf(ctx, config, diags), state: registeredValuesOf(ctx, state, diags), memory: &hostMemory{}, diags: diags}
	identity := &registeredIdentity{}
	if edit.state != nil {
		edit.memory = new(hostMemoryKey.get(ctx, private, diags))
		identity = new(registeredIdentityKey.get(ctx, private, diags))
	}
	return registeredEdit{edit, identity, s.workspacePrefix()}
}

// registeredName is the name as Foreman stores it, or empty while it is not known.
func (v hostValues) registeredName() string {
	return validated(valueAs[types.String](v["name"]), foreman.ParseHostName)
}

// priorRegistrant is the claim that the state describes.
func (e registeredEdit) priorRegistrant() foreman.Registrant {
	record := foreman.RegisteredRecord{ID: e.state.id("id"), Name: e.state.text("fqdn"), Server: e.identity.Server, CreatedAt: e.identity.CreatedAt}
	return foreman.Registrant{Name: e.state.registeredName(), Holder: e.memory.Stamp, Machine: e.state.text("machine_id"), Record: record}
}

// plannedRegistrant is the claim that the configuration asks for. Only a new name can take
// a record over, so a resource that has lost its record never takes it back.
func (e registeredEdit) plannedRegistrant() foreman.Registrant {
	registrant := foreman.Registrant{Name: e.config.registeredName(), Holder: e.memory.Stamp, Machine: e.config.text("machine_id")}
	if e.renames() {
		registrant.TakesOver, registrant.Succeeds = e.config.flag("allow_takeover"), e.workspace
	}
	return registrant
}

func (e registeredEdit) renames() bool {
	return e.config.registeredName() != e.state.registeredName()
}

// awaitsMachine reports whether the change is, or may be, to another machine.
func (e registeredEdit) awaitsMachine() bool {
	return e.state == nil || e.renames() || e.config.changes(e.state, "machine_id")
}

func (e registeredEdit) report(verb string, err error) {
	reportRegistered(e.diags, "Cannot "+verb+" host "+cmp.Or(e.name(), e.state.text("name")), err)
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
func (e registeredEdit) apply(ctx context.Context, client *foreman.Client) bool {
	e.memory.Stamp = cmp.Or(e.memory.Stamp, e.workspace+rand.Text()[:12])
	host := e.findRecord(ctx, client)
	if host == nil {
		return false
	}
	// The state of one record says nothing about another.
	target := *e.hostEdit
	if host.ID != e.state.id("id") {
		target.state = nil
	}
	id := host.ID
	host = registeredEdit{&target, e.identity, e.workspace}.write(ctx, client, id, e.plannedRegistrant())
	if host == nil && e.state == nil {
		// A failed create stores nothing, so its claim would keep the next apply out.
		if err := client.ReleaseRegistration(ctx, id, e.memory.Stamp); err != nil {
			e.diags.AddWarning("Host "+e.name()+" may still be claimed", explain(err)+"\n\nIf the next apply finds the name taken, import the host.")
		}
	}
	if host != nil && e.state != nil && e.renames() && host.ID != e.state.id("id") {
		e.deleteRecord(ctx, client)
	}
	if e.diags.HasError() {
		return false
	}
	*e.identity = registeredIdentityOf(client, host)
	e.memory.Declared = declaredIn(e.config)
	e.memory.noteParameterForms(e.config, host)
	return true
}

// findRecord returns nil after adding the reason.
func (e registeredEdit) findRecord(ctx context.Context, client *foreman.Client) *foreman.Host {
	if !e.awaitsMachine() {
		host, err := client.RegisteredHost(ctx, e.priorRegistrant())
		e.report("update", err)
		return host
	}
	if e.state != nil {
		// The wait goes by name, and would not notice that this is another Foreman.
		if _, err := client.RegisteredHost(ctx, e.priorRegistrant()); err != nil && !errors.Is(err, foreman.ErrNotFound) {
			e.report("update", err)
			return nil
		}
	}
	limit := timeouts.Value.Update
	if e.state == nil {
		limit = timeouts.Value.Create
	}
	ctx, cancel := e.plan.within(ctx, limit, registrationTimeout, e.diags)
	defer cancel()
	if e.diags.HasError() {
		return nil
	}
	goal := cmp.Or(choice[foreman.RegistrationGoal](valueAs[types.String](e.config["wait_for"])), foreman.GoalRegistration)
	host, err := client.AwaitRegistration(ctx, e.plannedRegistrant(), goal)
	if err == nil && !e.renames() {
		err = client.CheckRegisteredRecord(host, e.priorRegistrant())
	}
	switch summary := "Host " + e.name() + " has not registered"; {
	case errors.Is(err, context.DeadlineExceeded):
		e.diags.AddError(summary, explain(err)+"\n\nCheck that the machine runs its registration command, that the command had not expired, "+
			"and that \"hostname -f\" there prints this name. Nothing was changed in Foreman.")
	case errors.Is(err, foreman.ErrRegistrationFailed):
		e.diags.AddError(summary, explain(err)+"\n\nMend it, register the machine again, and apply again.")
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
func (e registeredEdit) write(ctx context.Context, client *foreman.Client, id foreman.ID, registrant foreman.Registrant) *foreman.Host {
	stored, err := client.ClaimRegistration(ctx, id, registrant)
	if err == nil {
		err = e.writeParameters(ctx, client, stored)
	}
	if err != nil {
		e.report("update", err)
		return nil
	}
	want := stored.Clone()
	registeredHostTable.overlay(want, e.plan, e.config, nil, e.memory.declared)
	host, _, err := client.UpdateHost(ctx, stored, want)
	if foreman.InDoubt(err) {
		if host, _ = client.Host(ctx, id); host != nil && host.HostgroupID == want.HostgroupID && host.Comment == want.Comment {
			err = nil
		}
	}
	if err != nil {
		e.report("update", err)
		return nil
	}
	missed := e.missedParameters(host)
	for _, f := range registeredHostTable {
		if f.unset == isFilled && !f.holds(host, f.get(want)) {
			missed = append(missed, hostMiss{path.Root(f.name), f.get(host).String()})
		}
		if e.plan.unknown(f.name) {
			e.plan[f.name] = f.get(host)
		}
	}
	if e.reportMisses("update", missed); len(missed) > 0 {
		return nil
	}
	return host
}
