package install

// This file decides what an install puts on the machine.
//
// Foreman copies a group's values to a host once, and facts overwrite them, so the record says neither which values
// are the host's own nor what the group has now. Only the host's configuration does, and the apply of a token does not
// see that unless it changes the host too. So the refresh copies it to the token's private state, and a token that has
// no state reads the parameter that its host was created with. The plan checks that the apply will learn enough.

import (
	"context"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// Declaration is what the configuration of a foreman_host says about its install.
type Declaration struct {
	// Own has the values that the configuration sets.
	Own hosts.Content
	// Inherited are the fields that it leaves to the host group.
	Inherited []hosts.ContentField
	// Imported are the fields that it does not set on a record that it did not create. Their values may be the record's own.
	Imported []hosts.ContentField
	// Unknown are the fields that the plan leaves to the apply.
	Unknown []hosts.ContentField

	Group        foreman.ID
	GroupUnknown bool
	// Changes is true if the run creates or updates the host, so that its apply sees this declaration too.
	Changes bool
}

// PlannedContent is what a token's last refresh knew about its host's install. Its JSON is a stored format.
type PlannedContent struct {
	Own       hosts.Content        `json:"own,omitzero"`
	Inherited []hosts.ContentField `json:"inherited,omitempty"`
	// Expected is what the plan would install. A blank field was not known, or is left to the record.
	Expected hosts.Content `json:"expected,omitzero"`
}

// Declare notes what the configuration says about a host. One that is still to be created has only a name.
func (p *HostPlans) Declare(id foreman.ID, name string, declaration Declaration) {
	put(&p.mu, &p.declarations, keyOfHost(id, name), declaration)
}

func (p *HostPlans) declarationOf(host *foreman.Host) (declaration Declaration, declared bool) {
	return lookUp(&p.mu, &p.declarations, keyOfHost(host.ID, host.Name))
}

// content is what one install puts on the machine.
type content struct {
	// values has the record's value wherever the configuration and the group have none. Unknown fields are blank.
	values hosts.Content
	inheritance
	// repository is the one that values names, once it has been checked.
	repository foreman.Ref
}

// plainFields are those that Foreman has without Katello.
var plainFields = fieldsWhere(func(field hosts.ContentField) bool { return !field.IsSynced() })

func fieldsWhere(keep func(hosts.ContentField) bool) []hosts.ContentField {
	return slices.DeleteFunc(slices.Clone(hosts.ContentFields), func(field hosts.ContentField) bool { return !keep(field) })
}

// inheriting returns a copy in which those of the imported fields that are listed count as inherited.
func (d Declaration) inheriting(lists ...[]hosts.ContentField) Declaration {
	listed, inherited := slices.Concat(lists...), d.Inherited
	d.Inherited = fieldsWhere(func(field hosts.ContentField) bool {
		return slices.Contains(inherited, field) || slices.Contains(d.Imported, field) && slices.Contains(listed, field)
	})
	return d
}

// resolve takes each field from the host's configuration, or else from its group, or else from its record.
func (d Declaration) resolve(ctx context.Context, source groupSource, record *foreman.Host) (content, error) {
	recorded := hosts.ContentOf(marker.WithoutWipe(record))
	found, err := inheritInstall(ctx, source, d.Group, d.Inherited, d.Own, recorded)
	if err != nil {
		return content{}, err
	}
	values, unknownInGroup := d.Own.Or(found.supplied), found.unknown
	isUnknown := func(field hosts.ContentField) bool {
		return !values.Has(field) &&
			(slices.Contains(d.Unknown, field) || slices.Contains(unknownInGroup, field) || d.GroupUnknown && slices.Contains(d.Inherited, field))
	}
	found.unknown = fieldsWhere(isUnknown)
	known := fieldsWhere(func(field hosts.ContentField) bool { return !isUnknown(field) })
	values = values.Or(recorded.Only(known...))
	if values.KickstartID == 0 {
		// An install from a medium leaves the host's content alone.
		values = values.Only(plainFields...)
	}
	return content{values: values, inheritance: found}, nil
}

// refreshContent returns what the apply needs to know about the install of a host that this run has planned. last may be nil.
func (in *Installer) refreshContent(ctx context.Context, host *foreman.Host, last *PlannedContent) *PlannedContent {
	declaration, declared := in.Hosts.declarationOf(host)
	if !declared {
		// A refresh-only run plans no host. Any other has none in its configuration, so the record decides.
		if _, isOwn := in.Hosts.ownHost(host.ID); isOwn {
			return last.withoutExpected()
		}
		return &PlannedContent{}
	}
	declaration = declaration.inheriting(hosts.InheritedFields(host), last.inherited())
	record := hosts.ContentOf(marker.WithoutWipe(host))
	// An imported value that is the group's counts as inherited from then on.
	// A group that cannot be read does not fail the refresh: the plan of an install reads it again.
	if current, err := inheritInstall(ctx, in.recentGroup, host.HostgroupID, declaration.Imported, hosts.Content{}, record); err == nil {
		declaration = declaration.inheriting(fieldsWhere(func(field hosts.ContentField) bool {
			return !record.Has(field) || record.Only(field) == current.supplied.Only(field)
		}))
	}
	planned := &PlannedContent{Own: declaration.Own, Inherited: declaration.Inherited}
	if found, err := declaration.resolve(ctx, in.plannedGroup, host); err == nil {
		// The record may only be showing a PXE loader of its group's, which the run removes.
		found.values.PXELoader = found.supplied.PXELoader
		planned.Expected = declaration.Own.Or(found.values.Only(declaration.Inherited...))
		if found.values.KickstartID == 0 {
			planned.Expected = planned.Expected.Only(plainFields...)
		}
	}
	return planned
}

func (p *PlannedContent) inherited() []hosts.ContentField {
	if p == nil {
		return nil
	}
	return p.Inherited
}

// withoutExpected is for a state that no plan was made from.
func (p *PlannedContent) withoutExpected() *PlannedContent {
	if p == nil {
		return nil
	}
	return &PlannedContent{Own: p.Own, Inherited: p.Inherited}
}

// plannedContent is nil unless the token's state has been refreshed for this very record.
func (op *operation) plannedContent() *PlannedContent {
	if !op.sameRecord {
		return nil
	}
	return op.prior.Content
}

// storedDeclaration is all that a run which does not plan the host can know.
func (op *operation) storedDeclaration() Declaration {
	if planned := op.plannedContent(); planned != nil {
		return Declaration{Own: planned.Own, Inherited: planned.Inherited, Group: op.host.HostgroupID}
	}
	return Declaration{Inherited: hosts.InheritedFields(op.host), Group: op.host.HostgroupID}
}

// checkContent sets op.content, or refuses an install that would fail, or would not be the one that was planned.
func (op *operation) checkContent(ctx context.Context, d decision) error {
	declaration, declared := op.Hosts.declarationOf(op.host)
	switch {
	case !declared && op.Foreman.CreatedHere(op.host) && !op.Catalog.editsGroups() && op.host.Content.KickstartID == 0:
		// Foreman has just filled the record from its group.
		op.content = content{values: hosts.ContentOf(op.host).Only(plainFields...)}
		return nil
	case declared:
		declaration = declaration.inheriting(hosts.InheritedFields(op.host), op.plannedContent().inherited())
	case op.host.ID == 0:
		declaration = Declaration{Unknown: hosts.ContentFields}
	default:
		declaration = op.storedDeclaration()
	}

	// The first installs of a rack share one reading of their group.
	source := op.plannedGroup
	if op.lock != nil && (d.inUse != "" || op.prior != nil) {
		source = op.currentGroup
	}
	found, err := declaration.resolve(ctx, source, op.host)
	if err != nil {
		return err
	}
	op.content = found
	for _, consulted := range found.consulted {
		put(&op.Catalog.mu, &op.Catalog.plannedFor, consulted, op.host.Name)
	}
	if err := op.checkContentIsAsPlanned(); err != nil {
		return err
	}
	if declared && !declaration.Changes {
		if err := op.checkApplyFindsContent(ctx, source); err != nil {
			return err
		}
	}
	if err := op.checkContentFits(ctx); err != nil {
		return err
	}
	return op.chooseRepository(ctx, declaration.Own.KickstartID != 0)
}

// contentChanges is what arming has to write to the record.
func (op *operation) contentChanges() hosts.Content {
	changed := op.content.values.MissingFrom(hosts.ContentOf(op.host))
	// Katello takes a view only with its environment, and the first content of a host only with both.
	if slices.Contains(changed, hosts.ContentView) || slices.Contains(changed, hosts.Environment) {
		changed = append(changed, hosts.ContentView, hosts.Environment)
	}
	return op.content.values.Only(changed...)
}

func (op *operation) checkContentIsAsPlanned() error {
	planned := op.plannedContent()
	if planned == nil {
		return nil
	}
	expected := planned.Expected
	if expected.KickstartID != 0 && op.content.values.KickstartID != 0 {
		expected.KickstartID = op.content.values.KickstartID // it has several ids, and chooseRepository compares it
	}
	changed := expected.MissingFrom(op.content.values)
	if len(changed) == 0 {
		return nil
	}
	return op.refuseStaleContent(changed...)
}

func (op *operation) refuseStaleContent(changed ...hosts.ContentField) error {
	return op.refuse(SettingTriggers, "The plan for host %s is out of date",
		"What the host would be installed with has changed since the plan last read it: its "+hosts.JoinFields(changed, ", ")+
			". Nothing was changed.\n\nMake a new plan, with refresh, and apply that. "+
			"If this run edits the host group, refer to that resource in the host's hostgroup_id or depends_on.")
}

// checkApplyFindsContent refuses a plan whose apply, which does not see the host's configuration, would install something else.
func (op *operation) checkApplyFindsContent(ctx context.Context, source groupSource) error {
	atApply, err := op.storedDeclaration().resolve(ctx, source, op.host)
	if err != nil {
		return err
	}
	differing := fieldsWhere(func(field hosts.ContentField) bool {
		return atApply.values.Only(field) != op.content.values.Only(field)
	})
	if len(differing) == 0 {
		return nil
	}
	next := "Change something on the foreman_host in the same apply: its comment will do."
	if op.sameRecord {
		next = "Make a new plan, with refresh."
	}
	return op.refuse(SettingHost, "Host %s would not be installed as it is configured",
		"The host and its group differ in "+hosts.JoinFields(differing, ", ")+", and the apply could not tell which of them to follow, "+
			"because Terraform does not show it a foreman_host that has no change. Nothing was changed.\n\n"+next)
}
