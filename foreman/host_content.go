package foreman

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ContentFacetKey is the object in which Katello takes a host's content.
const ContentFacetKey = "content_facet_attributes"

// ViewEnvironment is a content view in a lifecycle environment.
type ViewEnvironment struct {
	ViewID        ID `json:"content_view_id,omitempty"`
	EnvironmentID ID `json:"lifecycle_environment_id,omitempty"`
}

// Or fills each blank id from fallback. Up to Katello 4.20 a host group can have just one of them.
func (v ViewEnvironment) Or(fallback ViewEnvironment) ViewEnvironment {
	return ViewEnvironment{cmp.Or(v.ViewID, fallback.ViewID), cmp.Or(v.EnvironmentID, fallback.EnvironmentID)}
}

// IsComplete reports whether both ids are set.
func (v ViewEnvironment) IsComplete() bool { return v.ViewID != 0 && v.EnvironmentID != 0 }

func (v ViewEnvironment) String() string {
	return fmt.Sprintf("content view %d in lifecycle environment %d", v.ViewID, v.EnvironmentID)
}

// ContentFacet is what Katello adds to a host. It is blank for a host without content.
type ContentFacet struct {
	SourceID ID
	// KickstartID is the repository that the host installs from, in place of a medium.
	KickstartID   ID
	KickstartName string
	// View is the host's first content view environment.
	View ViewEnvironment
	// Labels names all of them, in order, if there are several.
	Labels []string
}

// UnmarshalJSON reads the facet of any release of Katello.
func (f *ContentFacet) UnmarshalJSON(data []byte) error {
	var shown struct {
		SourceID      ID     `json:"content_source_id"`
		KickstartID   ID     `json:"kickstart_repository_id"`
		KickstartName string `json:"kickstart_repository_name"`
		View          Ref    `json:"content_view"`
		Environment   Ref    `json:"lifecycle_environment"`
		All           []struct {
			Label    string `json:"label"`
			OldLabel string `json:"candlepin_name"`
		} `json:"content_view_environments"`
	}
	err := json.Unmarshal(data, &shown)
	*f = ContentFacet{
		SourceID: shown.SourceID, KickstartID: shown.KickstartID, KickstartName: shown.KickstartName,
		View: ViewEnvironment{shown.View.ID, shown.Environment.ID},
	}
	if len(shown.All) > 1 {
		for _, each := range shown.All {
			f.Labels = append(f.Labels, cmp.Or(each.Label, each.OldLabel))
		}
	}
	return err
}

// Repository is a repository in Library, or the copy of one that a content view has in an environment.
type Repository struct {
	Ref
	// LibraryID is zero unless it is a copy.
	LibraryID ID `json:"library_instance_id"`
}

// OriginalID is the id in Library, which all copies share.
func (r Repository) OriginalID() ID { return cmp.Or(r.LibraryID, r.ID) }

// Is reports whether id names the repository or its original.
func (r Repository) Is(id ID) bool { return id == r.ID || id == r.OriginalID() }

// Repository reads one repository.
func (c *Client) Repository(ctx context.Context, id ID) (Repository, error) {
	return get[Repository](ctx, c, KatelloAPI.route("repositories", id.String()), nil)
}

// InstallerSearch selects the bootable repositories of a view in an environment. A blank release or architecture matches any.
type InstallerSearch struct {
	In                    ViewEnvironment
	Release, Architecture string
}

// InstallerRepositories matches as Katello does for a host: release 9 is also 9.4.
func (c *Client) InstallerRepositories(ctx context.Context, wanted InstallerSearch) ([]Repository, error) {
	terms := []string{"distribution_bootable = true"}
	if wanted.Architecture != "" {
		terms = append(terms, equals("distribution_arch", wanted.Architecture))
	}
	if wanted.Release != "" {
		terms = append(terms, "("+equals("distribution_version", wanted.Release)+" or "+term("distribution_version", "~", wanted.Release+".*")+")")
	}
	return list[Repository](ctx, c, KatelloAPI.route("repositories"), url.Values{
		"content_view_id": {wanted.In.ViewID.String()}, "environment_id": {wanted.In.EnvironmentID.String()}, "search": {strings.Join(terms, " and ")},
	})
}

// HasKatello asks the server once.
func (c *Client) HasKatello(ctx context.Context) (bool, error) {
	_, err := c.Plugin(ctx, Katello)
	if errors.Is(err, ErrNoPlugin) {
		return false, nil
	}
	return err == nil, err
}

// ViewEnvironment reads a content view environment. Older releases have no route for a single one.
func (c *Client) ViewEnvironment(ctx context.Context, id ID) (ViewEnvironment, error) {
	type row struct {
		ID          ID  `json:"id"`
		View        Ref `json:"content_view"`
		Environment Ref `json:"lifecycle_environment"`
	}
	rows, err := list[row](ctx, c, KatelloAPI.route("content_view_environments"), nil)
	if errors.Is(err, ErrNotForeman) {
		return ViewEnvironment{}, ErrNoViewEnvironments
	} else if err != nil {
		return ViewEnvironment{}, err
	}
	for _, each := range rows {
		if each.ID == id {
			return ViewEnvironment{each.View.ID, each.Environment.ID}, nil
		}
	}
	return ViewEnvironment{}, fmt.Errorf("%w: this account sees no content view environment %d", ErrInvalid, id)
}
