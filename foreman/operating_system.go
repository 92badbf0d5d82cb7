package foreman

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// OperatingSystem has what Foreman lets a host combine with an operating system.
type OperatingSystem struct {
	Title            string        `json:"title"`
	Major            string        `json:"major"`
	Minor            string        `json:"minor"`
	Architectures    []Ref         `json:"architectures"`
	Media            []Ref         `json:"media"`
	PartitionTables  []Ref         `json:"ptables"`
	Templates        []TemplateRef `json:"provisioning_templates"`
	DefaultTemplates []TemplateRef `json:"os_default_templates"`
}

// TemplateRef names a template and its kind. For a default template, ID is that of the link.
type TemplateRef struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
	Kind string `json:"template_kind_name"`
}

func (t TemplateRef) provisions() bool { return t.Kind == "provision" }

// ProvisionTemplates are those of its templates that an installer would follow.
func (s *OperatingSystem) ProvisionTemplates() (templates []Ref) {
	for _, template := range s.Templates {
		if template.provisions() {
			templates = append(templates, Ref{ID: template.ID, Name: template.Name})
		}
	}
	return templates
}

// HasDefaultProvisionTemplate reports whether one of ProvisionTemplates is the default.
func (s *OperatingSystem) HasDefaultProvisionTemplate() bool {
	return slices.ContainsFunc(s.Templates, TemplateRef.provisions) && slices.ContainsFunc(s.DefaultTemplates, TemplateRef.provisions)
}

// OperatingSystem reads an operating system.
func (c *Client) OperatingSystem(ctx context.Context, id ID) (*OperatingSystem, error) {
	system, err := get[OperatingSystem](ctx, c, route("operatingsystems", id.String()), nil)
	return &system, err
}

// TemplateText reads a provisioning template, as it is written.
func (c *Client) TemplateText(ctx context.Context, id ID) (string, error) {
	template, err := get[struct {
		Text string `json:"template"`
	}](ctx, c, route("provisioning_templates", id.String()), nil)
	return template.Text, err
}

// OffersTemplate reports whether a provisioning template is in a host's organization and location. Foreman serves the host no other.
func (c *Client) OffersTemplate(ctx context.Context, id ID, host *Host) (bool, error) {
	scope := url.Values{}
	for key, taxonomy := range map[string]ID{"organization_id": host.OrganizationID, "location_id": host.LocationID} {
		if taxonomy != 0 {
			scope.Set(key, taxonomy.String())
		}
	}
	_, err := get[Ref](ctx, c, route("provisioning_templates", id.String()), scope)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Release is the version, such as 9 or 9.4.
func (s *OperatingSystem) Release() string { return strings.TrimSuffix(s.Major+"."+s.Minor, ".") }

// InstallerSearch selects the repositories that install the system on an architecture, which must be one of its own.
func (s *OperatingSystem) InstallerSearch(in ViewEnvironment, architecture ID) InstallerSearch {
	search := InstallerSearch{In: in, Release: s.Release()}
	for _, each := range s.Architectures {
		if each.ID == architecture {
			search.Architecture = each.Name
		}
	}
	return search
}
