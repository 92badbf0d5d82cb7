package katello

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var contentView = declare(record.Kind{
	Name: "content_view", Noun: "content view", Route: foreman.ContentViews.Route, Wrapper: "content_view", Model: foreman.ContentViews.Model,
	Description: "A selection of repositories, or of other views. Creating or changing it publishes nothing: `foreman_katello_publication` does. " +
		"Destroying it deletes its versions. That is refused while it is in an environment besides Library, or anything uses it.",
	Permissions:    record.Permissions{Note: "Destroying a published view needs `promote_or_remove_content_views`."},
	InOrganization: true,
	Fields: []record.Field{
		nameField("view"), labelField(), descriptionField(),
		record.Links("repository_ids", "repositories", "Its repositories.").ComputedByOldProvider(),
		record.Bool("solve_dependencies", "Whether a publication adds the dependencies that filters left out.").ComputedByOldProvider(),
		filters,
		record.Bool("composite", "Whether it is made of other views.").Default(false).ComputedKeepOnRemove().RequiresReplace(),
		record.Links("component_ids", "content_view_versions", "A composite's fixed versions of other views.").
			ReadBy(fixedComponents.read).WrittenBy(fixedComponents.write),
		record.Links("latest_component_ids", "content_views", "The views whose latest version a composite has.").
			ReadBy(latestComponents.read).WrittenBy(latestComponents.write),
		record.Bool("auto_publish", "Whether Katello publishes a composite whenever one of `latest_component_ids` is published.").ComputedByOldProvider(),
		record.Int("latest_version_id", "Its newest version, as of the last refresh.").ReadOnly(),
		record.Bool("filtered", "Whether it has a filter.").ReadOnly().DerivedFrom("filter"),
	},
	Validate:     validateContentView,
	Complete:     addFilters,
	BeforeDelete: withdrawFromLibrary,
})

func validateContentView(config record.Values, diags *diag.Diagnostics) {
	validateRules(config, diags)
	if !config["composite"].IsKnown() {
		return
	}
	composite := config.Bool("composite")
	for _, use := range []struct {
		attribute           string
		given, forComposite bool
	}{
		{"repository_ids", config.IsFilledIn("repository_ids"), false},
		{"filter", len(config.Blocks("filter")) > 0, false},
		{"component_ids", config.IsFilledIn("component_ids"), true},
		{"latest_component_ids", config.IsFilledIn("latest_component_ids"), true},
		{"auto_publish", config.Bool("auto_publish"), true},
	} {
		switch {
		case !use.given || use.forComposite == composite:
		case composite:
			diags.AddAttributeError(path.Root(use.attribute), "A composite view has no "+use.attribute, "Put it in one of the views that it is made of.")
		default:
			diags.AddAttributeError(path.Root(use.attribute), use.attribute+" is only for a composite view", "Set composite = true, or remove it.")
		}
	}
}

// components are those of a composite view that follow the latest version, by view, or else the rest, by version.
// Katello's own component_ids would replace both sorts.
type components struct{ latest bool }

var fixedComponents, latestComponents = components{latest: false}, components{latest: true}

// key is zero for a component of the other sort.
func (c components) key(component foreman.Component) foreman.ID {
	switch {
	case component.Latest != c.latest:
		return 0
	case c.latest:
		return component.View.ID
	}
	return component.Version.ID
}

func (c components) read(stored foreman.Record) (ids []foreman.ID) {
	for _, component := range foreman.Member[[]foreman.Component](stored, "content_view_components") {
		if id := c.key(component); id != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// write adds first. Another version of a view then takes the old one's place, and leaves nothing to remove.
func (c components) write(ctx context.Context, client *foreman.Client, id foreman.ID, added, removed []foreman.ID) error {
	for _, each := range added {
		if err := c.add(ctx, client, id, each); err != nil {
			return err
		}
	}
	composite, err := client.ContentView(ctx, id)
	for _, component := range composite.Components {
		if err == nil && slices.Contains(removed, c.key(component)) {
			err = client.RemoveComponent(ctx, id, component.ID)
		}
	}
	return err
}

func (c components) add(ctx context.Context, client *foreman.Client, compositeID, id foreman.ID) error {
	composite, err := client.ContentView(ctx, compositeID)
	if err != nil {
		return err
	}
	if c.latest {
		return client.SetComponent(ctx, composite, id, 0)
	}
	version, err := client.ContentViewVersion(ctx, id)
	if err != nil {
		return err
	}
	return client.SetComponent(ctx, composite, version.ViewID, id)
}

// withdrawFromLibrary lets Katello delete a published view. It first makes sure that the deletion will then go through.
func withdrawFromLibrary(ctx context.Context, client *foreman.Client, stored foreman.Record) error {
	const orForget = " first, or remove the view from the state with `terraform state rm`."
	view, err := client.ContentView(ctx, stored.ID())
	if err != nil {
		return err
	}
	var library foreman.ID
	var others []foreman.Ref
	for _, environment := range view.Environments {
		if environment.Label == "Library" {
			library = environment.ID
		} else {
			others = append(others, environment.Ref)
		}
	}
	if len(others) > 0 {
		return shared.WithNextStep(fmt.Errorf("it has been promoted to %s", namesOf(others)), "Remove it from there"+orForget)
	}
	versions, err := client.VersionsOf(ctx, view.ID)
	if err != nil {
		return err
	}
	composites := view.Composites
	for _, version := range versions {
		composites = append(composites, record.Without(version.PublishedIn, composites)...)
	}
	if len(composites) > 0 {
		return shared.WithNextStep(fmt.Errorf("it is part of the composite view %s", namesOf(composites)),
			"Take it out of that view, and delete the versions that have it,"+orForget)
	}
	if library == 0 {
		return nil
	}
	return client.WithdrawView(ctx, view.ID, library)
}
