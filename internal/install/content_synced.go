package install

// This file chooses the kickstart repository of an install from synced content. Katello does not check a
// host's repository against its operating system or its view, and would install whatever that holds.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// chooseRepository settles on a repository that the host's view has for its release.
// Only one that the host's configuration does not name is replaced by another.
func (op *operation) chooseRepository(ctx context.Context, isOwn bool) error {
	values := &op.content.values
	deciding := append([]hosts.ContentField{hosts.OperatingSystem, hosts.Architecture}, hosts.SyncedFields...)
	isUnknown := func(field hosts.ContentField) bool { return slices.Contains(op.content.unknown, field) }
	// The apply checks before it changes anything.
	if values.KickstartID == 0 || op.lock == nil && (op.Catalog.editsSystems() || slices.ContainsFunc(deciding, isUnknown)) {
		return nil
	}
	if missing := slices.DeleteFunc(deciding, values.Has); len(missing) > 0 {
		return op.refuse(SettingHost, "Host %s cannot be installed from its kickstart repository",
			"It has no "+hosts.JoinFields(missing, ", ")+". Nothing was changed.\n\nSet that on the foreman_host or on its group, or set medium_id.")
	}
	fitting, err := op.fittingRepositories(ctx)
	if err != nil {
		return fmt.Errorf("checking its kickstart repository: %w", err)
	}
	chosen, err := op.copyAmong(ctx, fitting, values.KickstartID)
	if err != nil {
		return err
	}
	if chosen.ID == 0 && !isOwn && len(fitting) == 1 {
		chosen = fitting[0].Ref
	}
	if chosen.ID == 0 {
		return op.refuseRepository(fitting)
	}
	values.KickstartID = chosen.ID
	op.content.repository = chosen

	if planned := op.plannedContent(); planned != nil && planned.Expected.KickstartID != 0 {
		expected, err := op.copyAmong(ctx, fitting, planned.Expected.KickstartID)
		if expected.ID != 0 && expected != chosen {
			return op.refuseStaleContent(hosts.KickstartAttribute)
		}
		return err
	}
	return nil
}

func (op *operation) fittingRepositories(ctx context.Context) (fitting []foreman.Repository, err error) {
	values := op.content.values
	if op.system == nil {
		op.system, err = op.recentSystem(ctx, values.OperatingSystemID)
		if err != nil {
			return nil, err
		}
	}
	search := op.system.InstallerSearch(values.View, values.ArchitectureID)
	if op.Catalog.editsSystems() {
		return op.Foreman.InstallerRepositories(ctx, search)
	}
	return op.Foreman.RecentInstallers(ctx, search)
}

// copyAmong finds the repository that has the same original as id. It returns a blank one if there is none.
func (op *operation) copyAmong(ctx context.Context, repositories []foreman.Repository, id foreman.ID) (foreman.Ref, error) {
	isWanted := func(each foreman.Repository) bool { return each.Is(id) }
	if !slices.ContainsFunc(repositories, isWanted) {
		other, err := op.Foreman.RecentRepository(ctx, id)
		if err != nil && !errors.Is(err, foreman.ErrNotFound) {
			return foreman.Ref{}, fmt.Errorf("reading its kickstart repository: %w", err)
		}
		id = other.OriginalID()
	}
	if index := slices.IndexFunc(repositories, isWanted); index >= 0 {
		return repositories[index].Ref, nil
	}
	return foreman.Ref{}, nil
}

func (op *operation) refuseRepository(fitting []foreman.Repository) error {
	values := op.content.values
	next := "That view has no repository for it there. Sync one, publish the view with it and promote that version, or set medium_id."
	if len(fitting) > 0 {
		names := make([]string, len(fitting))
		for i, each := range fitting {
			names[i] = fmt.Sprintf("%d (%s)", each.OriginalID(), each.Name)
		}
		next = "Set kickstart_repository_id on the foreman_host or on its group to " + strings.Join(names, " or ") + "."
	}
	return op.refuse(SettingHost, "The kickstart repository of host %s does not install its operating system", fmt.Sprintf(
		"Repository %d is not an installer of %s in %s. Nothing was changed.\n\n%s", values.KickstartID, op.system.Title, values.View, next))
}

// describeSynced takes the place of the medium's line, if the install or the record has a kickstart repository.
func (op *operation) describeSynced(medium string) string {
	values, old := op.content.values, op.host.Content
	from := nameOf(foreman.Ref{ID: cmp.Or(old.KickstartID, op.host.MediumID), Name: cmp.Or(old.KickstartName, op.host.MediumName)})
	if values.KickstartID == 0 {
		return fmt.Sprintf("\n  medium: kickstart repository %s -> %s", from, medium)
	}
	if op.content.repository.ID == 0 {
		return "\n  kickstart repository: (checked only at apply)"
	}
	line := func(noun, from, to string) string {
		if op.host.ID != 0 && from != to {
			to = from + " -> " + to
		}
		return "\n  " + noun + ": " + to
	}
	id := func(id foreman.ID) string { return nameOf(foreman.Ref{ID: id}) }
	return line("kickstart repository", from, op.content.repository.Name) + line("content view", id(old.View.ViewID), id(values.View.ViewID)) +
		line("lifecycle environment", id(old.View.EnvironmentID), id(values.View.EnvironmentID)) +
		line("content source", id(old.SourceID), id(values.SourceID))
}
