package catalog

// This file tells the build tokens what the run does to the records that an install is made from.

import (
	"maps"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/record"
)

func groupOf(v record.Values) install.Group {
	return install.Group{
		Parent:        v.ID("parent_id"),
		ParentUnknown: !v["parent_id"].IsKnown(),
		Content: hosts.Content{
			ArchitectureID:    v.ID(string(hosts.Architecture)),
			OperatingSystemID: v.ID(string(hosts.OperatingSystem)),
			MediumID:          v.ID(string(hosts.Medium)),
			PartitionTableID:  v.ID(string(hosts.PartitionTable)),
			PXELoader:         v.Text(string(hosts.PXELoader)),
			KickstartID:       v.ID(kickstartID),
			SourceID:          v.ID(string(hosts.ContentSource)),
			View:              foreman.ViewEnvironment{ViewID: v.ID(viewID), EnvironmentID: v.ID(environmentID)},
		},
		Unknown: slices.DeleteFunc(slices.Clone(hosts.ContentFields), func(field hosts.ContentField) bool {
			return !slices.ContainsFunc(field.Attributes(), func(name string) bool { return !v[name].IsKnown() })
		}),
	}
}

func noteGroup(catalog *install.CatalogPlans, current record.Values) {
	catalog.NoteGroup(current.ID("id"), groupOf(current))
}

func planGroupEdit(catalog *install.CatalogPlans, prior, planned record.Values) error {
	if !prior.IsSet("id") {
		return nil
	}
	changed := slices.DeleteFunc(slices.Collect(maps.Keys(planned)), func(name string) bool { return planned[name].Equal(prior[name]) })
	catalog.NoteGroupChanges(prior.ID("id"), changed)
	after := groupOf(planned)
	if slices.Contains(changed, viewEnvironmentID) && !planned.IsSet(viewID) {
		after.Unknown = append(after.Unknown, hosts.ContentView, hosts.Environment)
	}
	return catalog.PlanGroupEdit(prior.ID("id"), groupOf(prior), after)
}

func planSystemEdit(catalog *install.CatalogPlans, _, _ record.Values) error {
	catalog.PlanSystemEdit()
	return nil
}

func planSubnetEdit(catalog *install.CatalogPlans, prior, _ record.Values) error {
	catalog.PlanSubnetEdit(prior.ID("id"))
	return nil
}
