package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/keyed"
)

// Group has a host group's own values, without those that it inherits.
type Group struct {
	Parent  foreman.ID
	Content hosts.Content
	// Unknown and ParentUnknown mark the planned values that are known only at apply.
	Unknown       []hosts.ContentField
	ParentUnknown bool
}

// CatalogPlans is what one run has read and planned of host groups and operating systems. The zero value is ready for use.
type CatalogPlans struct {
	// reading lets the hosts of a group share one request.
	reading keyed.Mutex

	mu      sync.Mutex
	groups  map[foreman.ID]reply[Group]
	systems map[foreman.ID]reply[*foreman.OperatingSystem]
	edited  map[foreman.ID]Group
	// records and changed are for GroupDefaults.
	records map[foreman.ID]reply[foreman.Hostgroup]
	changed map[foreman.ID][]string
	// plannedFor names a host whose install was planned with a value that it inherits through a group.
	plannedFor map[groupField]string
	// systemsEdited is true if the run may change the name of an operating system, or what belongs to it.
	systemsEdited bool

	subnets subnetPlans
}

// reply is a record, or Foreman's refusal to show it.
type reply[Value any] struct {
	value Value
	err   error
}

type groupField struct {
	group foreman.ID
	field hosts.ContentField
}

func put[Key comparable, Value any](mu *sync.Mutex, values *map[Key]Value, key Key, value Value) {
	mu.Lock()
	defer mu.Unlock()
	if *values == nil {
		*values = map[Key]Value{}
	}
	(*values)[key] = value
}

func lookUp[Key comparable, Value any](mu *sync.Mutex, values *map[Key]Value, key Key) (value Value, found bool) {
	mu.Lock()
	defer mu.Unlock()
	value, found = (*values)[key]
	return value, found
}

// NoteGroup notes a host group as Foreman has it, which saves the tokens a request.
func (p *CatalogPlans) NoteGroup(id foreman.ID, group Group) {
	put(&p.mu, &p.groups, id, reply[Group]{value: group})
}

// PlanGroupEdit notes an edit of a host group. It fails if Terraform has already planned an install that the edit would change.
func (p *CatalogPlans) PlanGroupEdit(id foreman.ID, before, after Group) error {
	// The state lacks the values that the configuration leaves alone.
	if noted, found := lookUp(&p.mu, &p.groups, id); found {
		kept := noted.value.Content.Only(fieldsWhere(func(field hosts.ContentField) bool {
			return !before.Content.Has(field) && !slices.Contains(after.Unknown, field)
		})...)
		before.Content = before.Content.Or(kept)
		after.Content = after.Content.Or(kept)
	}
	for _, field := range hosts.ContentFields {
		changes := before.Content.Only(field) != after.Content.Only(field) || slices.Contains(after.Unknown, field) ||
			!after.Content.Has(field) && (before.Parent != after.Parent || after.ParentUnknown)
		if !changes {
			continue
		}
		put(&p.mu, &p.edited, id, after)
		if host, planned := lookUp(&p.mu, &p.plannedFor, groupField{id, field}); planned {
			return fmt.Errorf("this run also installs host %s, which inherits its %s from the group but does not wait for this edit. "+
				"Refer to this resource in the host's hostgroup_id or depends_on, or apply the edit first", host, field)
		}
	}
	return nil
}

// PlanSystemEdit notes that the run creates or edits an operating system, a medium, a partition table, an architecture or synced content.
func (p *CatalogPlans) PlanSystemEdit() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.systemsEdited = true
}

func (p *CatalogPlans) editsGroups() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.edited) > 0
}

func (p *CatalogPlans) editsSystems() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.systemsEdited
}

// groupSource returns one host group.
type groupSource func(context.Context, foreman.ID) (Group, error)

// currentGroup asks Foreman.
func (in *Installer) currentGroup(ctx context.Context, id foreman.ID) (Group, error) {
	found, err := in.Foreman.Hostgroup(ctx, id)
	if err != nil {
		return Group{}, fmt.Errorf("reading host group %d, which says what to install: %w", id, err)
	}
	group := Group{Parent: found.ParentID, Content: hosts.ContentOf(&found.Host)}
	if found.InheritedPXELoader != "" {
		group.Content.PXELoader = ""
	}
	return group, nil
}

// recentGroup asks Foreman once in a run.
func (in *Installer) recentGroup(ctx context.Context, id foreman.ID) (Group, error) {
	return readOnce(ctx, &in.Catalog, &in.Catalog.groups, id, in.currentGroup)
}

// plannedGroup returns a host group as the run leaves it.
func (in *Installer) plannedGroup(ctx context.Context, id foreman.ID) (Group, error) {
	if group, edited := lookUp(&in.Catalog.mu, &in.Catalog.edited, id); edited {
		return group, nil
	}
	return in.recentGroup(ctx, id)
}

// recentSystem asks Foreman once in a run.
func (in *Installer) recentSystem(ctx context.Context, id foreman.ID) (*foreman.OperatingSystem, error) {
	return readOnce(ctx, &in.Catalog, &in.Catalog.systems, id, in.Foreman.OperatingSystem)
}

func readOnce[Value any](
	ctx context.Context, p *CatalogPlans, cache *map[foreman.ID]reply[Value], id foreman.ID, read func(context.Context, foreman.ID) (Value, error),
) (value Value, err error) {
	unlock, err := p.reading.Lock(ctx)
	if err != nil {
		return value, err
	}
	defer unlock()
	if cached, found := lookUp(&p.mu, cache, id); found {
		return cached.value, cached.err
	}
	value, err = read(ctx, id)
	if err == nil || errors.Is(err, foreman.ErrForbidden) {
		put(&p.mu, cache, id, reply[Value]{value, err})
	}
	return value, err
}

// inheritance is what a host group and its ancestors supply.
type inheritance struct {
	supplied hosts.Content
	unknown  []hosts.ContentField
	// consulted has each group that was asked for a field.
	consulted []groupField
}

// inherit looks for each field in a group, and then in its ancestors.
func inherit(ctx context.Context, source groupSource, id foreman.ID, fields []hosts.ContentField) (found inheritance, err error) {
	for depth := 0; id != 0 && len(fields) > 0 && depth < hosts.MaxGroupDepth; depth++ {
		group, err := source(ctx, id)
		if err != nil {
			return inheritance{}, err
		}
		var fromParent []hosts.ContentField
		for _, field := range fields {
			found.consulted = append(found.consulted, groupField{id, field})
			switch {
			case group.Content.Has(field):
				found.supplied = found.supplied.Or(group.Content.Only(field))
			case group.ParentUnknown || slices.Contains(group.Unknown, field):
				found.unknown = append(found.unknown, field)
			default:
				fromParent = append(fromParent, field)
			}
		}
		id, fields = group.Parent, fromParent
	}
	return found, nil
}

// inheritInstall is inherit, but looks for hosts.SyncedFields only if the install is from a kickstart repository.
func inheritInstall(ctx context.Context, source groupSource, id foreman.ID, fields []hosts.ContentField, own, record hosts.Content) (inheritance, error) {
	found, err := inherit(ctx, source, id, slices.DeleteFunc(slices.Clone(fields), hosts.ContentField.IsSynced))
	if err != nil || own.Or(found.supplied).Or(record).KickstartID == 0 {
		return found, err
	}
	return inherit(ctx, source, id, fields)
}
