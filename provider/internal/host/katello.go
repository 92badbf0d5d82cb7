package host

// This file has the rules for a host's content on Katello.

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func validateContent(config hostattr.Values, diags *diag.Diagnostics) {
	view, environment := hostattr.ContentViewID, hostattr.LifecycleEnvironmentID
	if config.IsSet(view) && !config.Has(environment) || config.IsSet(environment) && !config.Has(view) {
		common.Invalid(diags, view.Path(), "content_view_id and lifecycle_environment_id go together. Set both, or neither.")
	}
	if config.IsSet(hostattr.ContentViewEnvironmentID) && config.IsSet(view) {
		common.Invalid(diags, hostattr.ContentViewEnvironmentID.Path(), "It stands for content_view_id and lifecycle_environment_id. Remove it, or those.")
	}
	if config.IsSet(hostattr.KickstartRepositoryID) && config.IsSet(hostattr.MediumID) {
		common.Invalid(diags, hostattr.KickstartRepositoryID.Path(), "A host installs from medium_id or from kickstart_repository_id. Remove one of them.")
	}
}

// readView sets c.view.
func (r *hostResource) readView(ctx context.Context, c *change) {
	f := hostattr.ContentViewEnvironmentID
	if !c.Config.IsSet(f) || !r.IsConfigured() {
		return
	}
	client := r.RequireHosts(c.Diags)
	r.RequirePlugin(ctx, foreman.Katello, f.Name, c.Diags)
	if c.Diags.HasError() {
		return
	}
	view, err := client.RecentViewEnvironment(ctx, c.Config.ID(f))
	if err != nil {
		c.Diags.AddAttributeError(f.Path(), c.summary("find the content view of"), shared.Explain(err))
	}
	c.view = view
}

func refreshView(ctx context.Context, client *hosts.Client, state hostattr.Values, host *foreman.Host, diags *diag.Diagnostics) {
	f := hostattr.ContentViewEnvironmentID
	if !state.Has(f) {
		return
	}
	state[f] = types.Int64Null()
	if !host.Content.View.IsComplete() {
		return
	}
	id, err := client.ViewEnvironmentIDOf(ctx, host.Content.View)
	if err != nil {
		shared.AddError(diags, "Cannot read the content view of host "+state.Text(hostattr.Name), err, nil)
	} else if id != 0 {
		state[f] = types.Int64Value(int64(id))
	}
}

// planMedium leaves the medium to the apply where a kickstart repository may take its place, or give it back.
func (c *change) planMedium() {
	group := c.sources.group
	joinsSyncedGroup := c.planMayDiffer(hostattr.HostgroupID) && group != nil && !suppliedBy(group, hostattr.KickstartRepositoryID).IsNull()
	if joinsSyncedGroup || c.planChanges(hostattr.KickstartRepositoryID) {
		c.markUnknown(hostattr.MediumID)
	}
}

// overlayContent completes the content that want is to have. For a create, stored is blank.
func (c *change) overlayContent(ctx context.Context, client *hosts.Client, want, stored *foreman.Host) error {
	fields := append(hostattr.Table.With(field.OnlyIfConfigured), hostattr.ContentViewEnvironmentID)
	isConfigured := slices.ContainsFunc(fields, c.Config.Has)
	changesGroup := want.HostgroupID != stored.HostgroupID && want.HostgroupID != 0
	// Katello itself gives a new host its group's content.
	if c.State == nil && !isConfigured {
		return nil
	}
	if changesGroup || slices.ContainsFunc(fields, c.wasRemoved) || c.wasRemoved(hostattr.MediumID) && stored.Content.View.IsComplete() {
		if err := c.inheritContent(ctx, client, want, stored); err != nil {
			return err
		}
	}
	want.Content.View = c.view.Or(want.Content.View)
	if !want.Content.View.IsComplete() {
		want.Content.View = stored.Content.View
	}
	if want.Content.View != stored.Content.View {
		want.Content.Labels = nil
	}
	switch {
	case c.Config.Has(hostattr.MediumID):
		want.Content.KickstartID = 0
	case c.Config.Has(hostattr.KickstartRepositoryID):
		copied, err := client.InstallerCopy(ctx, c.Config.ID(hostattr.KickstartRepositoryID), foreman.InstallerSearch{In: want.Content.View})
		if err != nil {
			return err
		}
		c.kickstartCopy = copied
		want.Content.KickstartID = copied
	}
	if want.Content.KickstartID != 0 {
		want.MediumID = 0
	}
	return nil
}

// inheritContent is overlayInherited for Katello's fields. A value that the new group lacks stays, unless it was removed from the configuration.
func (c *change) inheritContent(ctx context.Context, client *hosts.Client, want, stored *foreman.Host) error {
	oldGroup, newGroup, err := c.readGroups(ctx, client, want, stored)
	if err != nil {
		return err
	}
	changesGroup := want.HostgroupID != stored.HostgroupID
	have, old, next := hosts.ContentOf(stored), hosts.ContentOf(oldGroup), hosts.ContentOf(newGroup)
	follows := func(f *hostattr.Field, fields ...hosts.ContentField) bool {
		cameFromGroup := have.Only(fields...) == hosts.Content{} || have.Only(fields...) == old.Only(fields...)
		return c.wasRemoved(f) || changesGroup && cameFromGroup && !c.Config.Has(f) && next.Has(fields[0])
	}
	if follows(hostattr.ContentSourceID, hosts.ContentSource) {
		want.Content.SourceID = next.SourceID
	}
	dropsID := c.wasRemoved(hostattr.ContentViewEnvironmentID) && !c.Config.Has(hostattr.ContentViewID)
	if dropsID || follows(hostattr.ContentViewID, hosts.ContentView, hosts.Environment) && (len(stored.Content.Labels) == 0 || !changesGroup) {
		want.Content.View = next.View
	}
	if follows(hostattr.KickstartRepositoryID, hosts.Medium) || c.wasRemoved(hostattr.MediumID) {
		want.Content.KickstartID = next.KickstartID
		if stored.Content.KickstartID != 0 {
			want.MediumID = cmp.Or(want.MediumID, next.MediumID)
		}
	}
	return nil
}

// asConfigured returns the host with its kickstart repository under the id that the configuration has for it.
func (c *change) asConfigured(host *foreman.Host) *foreman.Host {
	if c.kickstartCopy == 0 || host.Content.KickstartID != c.kickstartCopy {
		return host
	}
	shown := host.Clone()
	shown.Content.KickstartID = c.Config.ID(hostattr.KickstartRepositoryID)
	return shown
}

// keepOriginalRepository is asConfigured for a refresh.
func keepOriginalRepository(ctx context.Context, client *hosts.Client, state, prior hostattr.Values, diags *diag.Diagnostics) {
	f := hostattr.KickstartRepositoryID
	if !state.Has(f) || !prior.Has(f) || !state.Changed(prior, f) {
		return
	}
	repository, err := client.RecentRepository(ctx, state.ID(f))
	if err != nil {
		shared.AddError(diags, "Cannot read the kickstart repository of host "+state.Text(hostattr.Name), err, nil)
	} else if repository.Is(prior.ID(f)) {
		state[f] = prior[f]
	}
}
