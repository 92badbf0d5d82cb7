package record

import (
	"cmp"
	"strings"
)

// Permissions is for the documentation only. The zero value stands for view_, create_, edit_ and
// destroy_, each followed by the kind's route.
type Permissions struct {
	// Suffix replaces the route in those four names.
	Suffix string
	// View and Write replace all four, for a kind that has no permissions of its own.
	View, Write string
	// Note is a sentence about the other permissions that some attributes need.
	Note string
}

func (k *Kind) viewPermission() string {
	return cmp.Or(k.Permissions.View, "view_"+cmp.Or(k.Permissions.Suffix, k.Route))
}

// describePermissions lists the permissions of the resource.
func (k *Kind) describePermissions() string {
	suffix := cmp.Or(k.Permissions.Suffix, k.Route)
	names := []string{k.viewPermission(), "create_" + suffix, "edit_" + suffix, "destroy_" + suffix}
	if k.Permissions.Write != "" {
		names = []string{k.viewPermission(), k.Permissions.Write}
	}
	text := "Foreman permissions: `" + strings.Join(names, "`, `") + "`."
	if k.field(parametersKey) != nil {
		text += " `parameters` needs `view_params`, `create_params`, `edit_params` and `destroy_params`."
	}
	if k.Taxonomies {
		text += " Giving it an organization or a location needs `assign_organizations` or `assign_locations`."
	}
	if k.Lockable {
		text += " `locked` needs `lock_" + suffix + "`."
	}
	if k.Plugin != "" {
		text = "It needs the " + string(k.Plugin) + " plugin. " + text
	}
	return strings.TrimSpace(text + " " + k.Permissions.Note)
}
