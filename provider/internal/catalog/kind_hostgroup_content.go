package catalog

// This file has a host group's content on Katello, which takes a view as two ids up to 4.21, and as one from 4.21.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	viewID            = string(hosts.ContentView)
	environmentID     = string(hosts.Environment)
	viewEnvironmentID = hosts.ViewEnvironmentAttribute
	kickstartID       = hosts.KickstartAttribute

	// These keys are added to a group's record.
	originalKey = "original_kickstart_repository_id"
	placedKey   = "listed_content_view_environment_id"
)

var contentAttributes = []string{string(hosts.ContentSource), viewID, environmentID, viewEnvironmentID, kickstartID}

func validateGroupContent(config record.Values, diags *diag.Diagnostics) {
	for _, pair := range [][2]string{{kickstartID, "medium_id"}, {viewEnvironmentID, viewID}, {viewEnvironmentID, environmentID}} {
		if config.IsSet(pair[0]) && config.IsSet(pair[1]) {
			diags.AddAttributeError(path.Root(pair[0]), "Conflicting arguments for a host group", "Set "+pair[0]+" or "+pair[1]+", not both.")
		}
	}
}

func viewOf(group foreman.Record) foreman.ViewEnvironment {
	return foreman.ViewEnvironment{ViewID: foreman.Member[foreman.ID](group, viewID), EnvironmentID: foreman.Member[foreman.ID](group, environmentID)}
}

func addOriginalRepository(ctx context.Context, client *foreman.Client, group foreman.Record) error {
	id := foreman.Member[foreman.ID](group, kickstartID)
	if id == 0 {
		return nil
	}
	repository, err := client.Repository(ctx, id)
	if errors.Is(err, foreman.ErrForbidden) {
		return nil
	}
	group[originalKey] = record.ToJSON(repository.OriginalID())
	return err
}

// readKickstart gives the id in Library, unless the copy's own is declared.
func readKickstart(group foreman.Record, declared int64) (json.RawMessage, bool) {
	if group[originalKey] == nil || foreman.Member[int64](group, kickstartID) == declared {
		return group[kickstartID], true
	}
	return group[originalKey], true
}

func addViewEnvironment(ctx context.Context, client *foreman.Client, group foreman.Record) error {
	if group[viewEnvironmentID] != nil || !viewOf(group).IsComplete() {
		return nil
	}
	id, err := hosts.New(client).ViewEnvironmentIDOf(ctx, viewOf(group))
	if id != 0 {
		group[placedKey] = record.ToJSON(id)
	}
	if errors.Is(err, foreman.ErrInvalid) {
		return nil // the view has been withdrawn
	}
	return err
}

// readViewEnvironment is null unless it is declared, so that an import has the view in one form only.
func readViewEnvironment(group foreman.Record, declared int64) (json.RawMessage, bool) {
	if group[placedKey] != nil {
		return group[placedKey], declared != 0
	}
	return group[viewEnvironmentID], declared != 0
}

func writeGroupContent(ctx context.Context, api *foreman.Client, planned record.Values, current, body foreman.Record) error {
	sends := func(key string) bool { return body[key] != nil }
	client := hosts.New(api)
	if slices.ContainsFunc([]string{viewID, environmentID, viewEnvironmentID}, sends) {
		if err := writeView(ctx, client, planned, current, body); err != nil {
			return err
		}
	}
	if !sends(kickstartID) || !planned.IsSet(kickstartID) {
		return nil
	}
	return writeKickstart(ctx, client, planned.ID(kickstartID), afterWrite(current, body), body)
}

func afterWrite(current, body foreman.Record) foreman.Record {
	group := foreman.Record{}
	maps.Copy(group, current)
	maps.Copy(group, body)
	return group
}

func idOrNull(id foreman.ID) json.RawMessage {
	if id == 0 {
		return json.RawMessage("null")
	}
	return record.ToJSON(id)
}

// writeView sends the view in both forms, and Katello takes the one that it knows.
func writeView(ctx context.Context, client *hosts.Client, planned record.Values, current, body foreman.Record) (err error) {
	view, id := viewOf(afterWrite(current, body)), planned.ID(viewEnvironmentID)
	if body[viewEnvironmentID] != nil {
		view = foreman.ViewEnvironment{ViewID: planned.ID(viewID), EnvironmentID: planned.ID(environmentID)}
	}
	switch {
	case id != 0:
		view, err = client.ViewEnvironment(ctx, id)
	case view.IsComplete():
		id, err = client.ViewEnvironmentIDOf(ctx, view)
	case view != foreman.ViewEnvironment{}:
		if katello, _ := client.Plugin(ctx, foreman.Katello); katello.AtLeast(4, 21) {
			return shared.WithNextStep(errors.New("from 4.21, Katello takes a content view only with its lifecycle environment"),
				"Set both content_view_id and lifecycle_environment_id, or neither.")
		}
	}
	body[viewID] = idOrNull(view.ViewID)
	body[environmentID] = idOrNull(view.EnvironmentID)
	delete(body, viewEnvironmentID)
	if id != 0 || view == (foreman.ViewEnvironment{}) {
		body[viewEnvironmentID] = idOrNull(id)
	}
	return err
}

// writeKickstart sends the repository's copy in the group's view. It refuses one of another release, for which Katello might put in its own choice.
func writeKickstart(ctx context.Context, client *hosts.Client, repository foreman.ID, group, body foreman.Record) error {
	inherited, err := client.HostDefaults(ctx, foreman.Member[foreman.ID](group, "parent_id"))
	if err != nil {
		return err
	}
	search := foreman.InstallerSearch{In: viewOf(group).Or(inherited.Content.View)}
	if id := cmp.Or(foreman.Member[foreman.ID](group, "operatingsystem_id"), inherited.OperatingSystemID); id != 0 {
		system, err := client.OperatingSystem(ctx, id)
		if err != nil {
			return fmt.Errorf("reading its operating system: %w", err)
		}
		search = system.InstallerSearch(search.In, cmp.Or(foreman.Member[foreman.ID](group, "architecture_id"), inherited.ArchitectureID))
	}
	copied, err := client.InstallerCopy(ctx, repository, search)
	body[kickstartID] = record.ToJSON(copied)
	return err
}
