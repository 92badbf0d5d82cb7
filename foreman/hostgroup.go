package foreman

import "context"

// Hostgroup has a group's own values, under the same keys as a host's. It lacks those that the group inherits.
type Hostgroup struct {
	Host
	ParentID ID `json:"parent_id"`
	// InheritedPXELoader is set if PXELoader is an ancestor's, which Foreman shows as if it were the group's own.
	InheritedPXELoader string `json:"inherited_pxe_loader"`
}

// Hostgroup reads the group that a host names. One that does not exist is an ErrInvalid on hostgroup_id.
func (c *Client) Hostgroup(ctx context.Context, id ID) (Hostgroup, error) {
	// Katello shows a group's content beside its other values.
	type shown struct {
		Hostgroup
		ViewEnvironment
		SourceID    ID `json:"content_source_id"`
		KickstartID ID `json:"kickstart_repository_id"`
	}
	group, err := get[shown](ctx, c, route("hostgroups", id.String()), nil)
	group.Content = ContentFacet{SourceID: group.SourceID, KickstartID: group.KickstartID, View: group.ViewEnvironment}
	return group.Hostgroup, explainMissingReference(err, HostFields{"hostgroup_id": id})
}
