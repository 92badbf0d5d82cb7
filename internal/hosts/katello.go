package hosts

// This file writes what Katello adds to a host. Katello gives a host its group's content with each request that has a
// hostgroup_id, lets a medium and a kickstart repository clear each other, and takes a view in another form from 5.0.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
)

type katelloMemos struct {
	viewIDs      memo[foreman.ViewEnvironment, foreman.ID]
	views        memo[foreman.ID, foreman.ViewEnvironment]
	repositories memo[foreman.ID, foreman.Repository]
	installers   memo[foreman.InstallerSearch, []foreman.Repository]
}

func refusedField(field, reason string) error {
	return &foreman.Error{Cause: foreman.ErrInvalid, Message: field + " " + reason, Fields: map[string][]string{field: {reason}}}
}

// ViewEnvironmentIDOf refuses a view that is not in the environment. The id is zero where Katello does not
// tell it, before 4.15 or to an account without view_content_views.
func (c *Client) ViewEnvironmentIDOf(ctx context.Context, view foreman.ViewEnvironment) (foreman.ID, error) {
	const untold = -1
	id, err := c.katello.viewIDs.get(ctx, view, func(id foreman.ID) bool { return id != 0 },
		func(ctx context.Context, view foreman.ViewEnvironment) (foreman.ID, error) {
			id, err := c.ViewEnvironmentID(ctx, view.ViewID, view.EnvironmentID)
			if errors.Is(err, foreman.ErrNoViewEnvironments) || errors.Is(err, foreman.ErrForbidden) {
				return untold, nil
			}
			return id, err
		})
	if err == nil && id == 0 {
		err = refusedField(string(ContentView), "names a view that has not been published or promoted to lifecycle environment "+view.EnvironmentID.String())
	}
	return max(id, 0), err
}

// RecentViewEnvironment reads a content view environment once in a run.
func (c *Client) RecentViewEnvironment(ctx context.Context, id foreman.ID) (foreman.ViewEnvironment, error) {
	return c.katello.views.get(ctx, id, always, c.ViewEnvironment)
}

// RecentRepository reads a repository once in a run.
func (c *Client) RecentRepository(ctx context.Context, id foreman.ID) (foreman.Repository, error) {
	return c.katello.repositories.get(ctx, id, always, c.Repository)
}

// RecentInstallers searches once in a run, and again while it finds nothing.
func (c *Client) RecentInstallers(ctx context.Context, search foreman.InstallerSearch) ([]foreman.Repository, error) {
	return c.katello.installers.get(ctx, search, func(found []foreman.Repository) bool { return len(found) > 0 }, c.InstallerRepositories)
}

// InstallerCopy returns the id that a bootable repository has in a view and an environment. It takes that id, or the one in Library.
func (c *Client) InstallerCopy(ctx context.Context, repository foreman.ID, search foreman.InstallerSearch) (foreman.ID, error) {
	if !search.In.IsComplete() {
		return 0, refusedField(KickstartAttribute, "needs a content_view_id and a lifecycle_environment_id, here or on a host group")
	}
	isWanted := func(each foreman.Repository) bool { return each.Is(repository) }
	hasWanted := func(found []foreman.Repository) bool { return slices.ContainsFunc(found, isWanted) }
	found, err := c.katello.installers.get(ctx, search, hasWanted, c.InstallerRepositories)
	if err != nil {
		return 0, err
	}
	if index := slices.IndexFunc(found, isWanted); index >= 0 {
		c.katello.repositories.values.Store(found[index].ID, found[index])
		return found[index].ID, nil
	}
	what := "bootable repository"
	if search.Release != "" {
		what += " for release " + search.Release + " on " + search.Architecture
	}
	return 0, refusedField(KickstartAttribute, fmt.Sprintf("names no %s of %s. Sync it, publish the view with it, and promote that version", what, search.In))
}

// contentBody writes the source and the repository, and the view if withView. It has both forms of the view, and Katello takes the one that it knows.
func (c *Client) contentBody(ctx context.Context, content foreman.ContentFacet, withView bool) (foreman.HostFields, error) {
	body := foreman.HostFields{string(ContentSource): nil, KickstartAttribute: nil}
	for key, id := range map[string]foreman.ID{string(ContentSource): content.SourceID, KickstartAttribute: content.KickstartID} {
		if id != 0 {
			body[key] = id
		}
	}
	if !withView || !content.View.IsComplete() {
		return body, nil
	}
	body[string(ContentView)] = content.View.ViewID
	body[string(Environment)] = content.View.EnvironmentID
	id, err := c.ViewEnvironmentIDOf(ctx, content.View)
	if id != 0 {
		body["content_view_environment_ids"] = []foreman.ID{id}
	}
	return body, err
}

func hasContent(content foreman.ContentFacet) bool {
	return content.SourceID != 0 || content.KickstartID != 0 || content.View.IsComplete()
}

func sameViews(a, b foreman.ContentFacet) bool {
	return a.View == b.View && slices.Equal(a.Labels, b.Labels)
}

func sameContent(a, b foreman.ContentFacet) bool {
	return a.SourceID == b.SourceID && a.KickstartID == b.KickstartID && sameViews(a, b)
}

// addContentEdits adds to an update what differs in content, and all of it if the update has a hostgroup_id.
func (c *Client) addContentEdits(ctx context.Context, body foreman.HostFields, from, to foreman.ContentFacet) (err error) {
	_, setsGroup := body["hostgroup_id"]
	groupWouldOverwrite := setsGroup && hasContent(to)
	if sameContent(from, to) && !groupWouldOverwrite {
		return nil
	}
	body[foreman.ContentFacetKey], err = c.contentBody(ctx, to, setsGroup || !sameViews(from, to))
	return err
}

// restoreContent undoes what Katello has copied from the host group against the request: a repository in place of the
// medium, a source where there was to be none, or one view in place of several. It also sets the one view of a host that had several.
func (c *Client) restoreContent(ctx context.Context, host, want *foreman.Host) (*foreman.Host, error) {
	content := want.Content
	if !content.View.IsComplete() {
		content.View = host.Content.View // Katello cannot take a host's last view away
	}
	if sameContent(host.Content, content) {
		return host, nil
	}
	facet, err := c.contentBody(ctx, content, !sameViews(host.Content, content))
	if err != nil {
		return nil, err
	}
	// Beside the two old ids a list is ignored, and 4.21 ignores those for a host with several views.
	if len(content.Labels) > 0 || len(host.Content.Labels) > 0 && facet["content_view_environment_ids"] != nil {
		delete(facet, string(ContentView))
		delete(facet, string(Environment))
	}
	if len(content.Labels) > 0 {
		delete(facet, "content_view_environment_ids")
		facet["content_view_environments"] = content.Labels
	}
	body := foreman.HostFields{foreman.ContentFacetKey: facet}
	if content.KickstartID == 0 && want.MediumID != 0 {
		body[string(Medium)] = want.MediumID
	}
	return c.updateFields(ctx, host.ID, body)
}
