package install

import (
	"context"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// GroupDefaults is what a host group, with its ancestors, gives a host.
type GroupDefaults struct {
	Values foreman.Host
	// edited names the attributes that the run changes on any of those groups.
	edited []string
}

// Stays reports whether the run leaves the groups' value of an attribute as it is.
func (d *GroupDefaults) Stays(attribute string) bool {
	return !slices.Contains(d.edited, attribute) && !slices.Contains(d.edited, "parent_id")
}

// NoteGroupChanges notes the attributes of a host group that the run may change.
func (p *CatalogPlans) NoteGroupChanges(id foreman.ID, attributes []string) {
	put(&p.mu, &p.changed, id, attributes)
}

// GroupDefaults reads each group once in a run. Group zero gives nothing.
func (in *Installer) GroupDefaults(ctx context.Context, id foreman.ID) (*GroupDefaults, error) {
	var defaults GroupDefaults
	for depth := 0; id != 0 && depth < hosts.MaxGroupDepth; depth++ {
		group, err := readOnce(ctx, &in.Catalog, &in.Catalog.records, id, in.Foreman.Hostgroup)
		if err != nil {
			return nil, err
		}
		defaults.Values.FillFromGroup(&group.Host)
		changed, _ := lookUp(&in.Catalog.mu, &in.Catalog.changed, id)
		defaults.edited = append(defaults.edited, changed...)
		id = group.ParentID
	}
	return &defaults, nil
}
