package hosts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

// Content is what an install puts on a machine, as far as a host group can supply it. Its JSON is a stored format.
type Content struct {
	ArchitectureID    foreman.ID `json:"architecture_id,omitempty"`
	OperatingSystemID foreman.ID `json:"operatingsystem_id,omitempty"`
	MediumID          foreman.ID `json:"medium_id,omitempty"`
	PartitionTableID  foreman.ID `json:"ptable_id,omitempty"`
	PXELoader         string     `json:"pxe_loader,omitempty"`
	// KickstartID takes the place of MediumID, so the two are one field: Medium.
	KickstartID foreman.ID              `json:"kickstart_repository_id,omitempty"`
	SourceID    foreman.ID              `json:"content_source_id,omitempty"`
	View        foreman.ViewEnvironment `json:"view,omitzero"`
}

// ContentField names a member of Content, as Foreman, foreman_host and foreman_hostgroup all do.
type ContentField string

// The members of Content.
const (
	Architecture    ContentField = "architecture_id"
	OperatingSystem ContentField = "operatingsystem_id"
	Medium          ContentField = "medium_id"
	PartitionTable  ContentField = "ptable_id"
	PXELoader       ContentField = "pxe_loader"
	ContentSource   ContentField = "content_source_id"
	ContentView     ContentField = "content_view_id"
	Environment     ContentField = "lifecycle_environment_id"
)

const (
	// KickstartAttribute is the other attribute behind Medium.
	KickstartAttribute = "kickstart_repository_id"
	// ViewEnvironmentAttribute gives both ContentView and Environment.
	ViewEnvironmentAttribute = "content_view_environment_id"
)

// SyncedFields are part of an install only if that is from a kickstart repository.
var SyncedFields = []ContentField{ContentSource, ContentView, Environment}

// Attributes names the attributes behind a field.
func (f ContentField) Attributes() []string {
	switch f {
	case Medium:
		return []string{string(f), KickstartAttribute}
	case ContentView, Environment:
		return []string{string(f), ViewEnvironmentAttribute}
	default:
		return []string{string(f)}
	}
}

// IsSynced reports whether the field is one of SyncedFields.
func (f ContentField) IsSynced() bool { return slices.Contains(SyncedFields, f) }

// ContentFields lists every member of Content.
var ContentFields = []ContentField{OperatingSystem, Medium, PartitionTable, Architecture, PXELoader, ContentSource, ContentView, Environment}

// ContentOf returns what a host's record says.
func ContentOf(h *foreman.Host) Content {
	return Content{
		h.ArchitectureID, h.OperatingSystemID, h.MediumID, h.PartitionTableID, h.PXELoader,
		h.Content.KickstartID, h.Content.SourceID, h.Content.View,
	}
}

// Only returns a copy in which the other fields are blank.
func (c Content) Only(fields ...ContentField) (only Content) {
	for _, field := range fields {
		switch field {
		case Architecture:
			only.ArchitectureID = c.ArchitectureID
		case OperatingSystem:
			only.OperatingSystemID = c.OperatingSystemID
		case Medium:
			only.MediumID = c.MediumID
			only.KickstartID = c.KickstartID
		case ContentSource:
			only.SourceID = c.SourceID
		case ContentView:
			only.View.ViewID = c.View.ViewID
		case Environment:
			only.View.EnvironmentID = c.View.EnvironmentID
		case PartitionTable:
			only.PartitionTableID = c.PartitionTableID
		case PXELoader:
			only.PXELoader = c.PXELoader
		}
	}
	return only
}

// Has reports whether a field is not blank.
func (c Content) Has(field ContentField) bool { return c.Only(field) != Content{} }

// Or fills the blank fields from fallback.
func (c Content) Or(fallback Content) Content {
	medium := cmp.Or(c.Only(Medium), fallback)
	return Content{
		ArchitectureID:    cmp.Or(c.ArchitectureID, fallback.ArchitectureID),
		OperatingSystemID: cmp.Or(c.OperatingSystemID, fallback.OperatingSystemID),
		MediumID:          medium.MediumID,
		KickstartID:       medium.KickstartID,
		SourceID:          cmp.Or(c.SourceID, fallback.SourceID),
		View:              c.View.Or(fallback.View),
		PartitionTableID:  cmp.Or(c.PartitionTableID, fallback.PartitionTableID),
		PXELoader:         cmp.Or(c.PXELoader, fallback.PXELoader),
	}
}

// MissingFrom lists the fields that are not blank, and for which other has another value.
func (c Content) MissingFrom(other Content) []ContentField {
	return slices.DeleteFunc(slices.Clone(ContentFields), func(field ContentField) bool {
		return !c.Has(field) || c.Only(field) == other.Only(field)
	})
}

// body writes the fields that are not blank.
func (c Content) body() foreman.HostFields {
	return foreman.ChangedFields(foreman.Host{}, foreman.Host{
		ArchitectureID: c.ArchitectureID, OperatingSystemID: c.OperatingSystemID, MediumID: c.MediumID,
		PartitionTableID: c.PartitionTableID, PXELoader: c.PXELoader,
	})
}

func (c Content) facet() foreman.ContentFacet {
	return foreman.ContentFacet{SourceID: c.SourceID, KickstartID: c.KickstartID, View: c.View}
}

// JoinFields writes the names of fields with a separator between them.
func JoinFields(fields []ContentField, separator string) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(field)
	}
	return strings.Join(names, separator)
}

// inheritedParameter is a stored format: the names of the fields with spaces between them, or "none".
func inheritedParameter(fields []ContentField) foreman.ParameterInput {
	return TextParameter(InheritedParameter, cmp.Or(JoinFields(fields, " "), "none"))
}

// InheritedFields returns the fields that a host's InheritedParameter names.
func InheritedFields(h *foreman.Host) []ContentField {
	parameter, _ := h.Parameter(InheritedParameter)
	names := strings.Fields(parameter.Text())
	return slices.DeleteFunc(slices.Clone(ContentFields), func(field ContentField) bool { return !slices.Contains(names, string(field)) })
}

// SetInheritedFields writes a host's InheritedParameter, unless that already names those fields.
func (c *Client) SetInheritedFields(ctx context.Context, host *foreman.Host, fields []ContentField) error {
	matter := func(fields []ContentField) []ContentField {
		return slices.DeleteFunc(slices.Clone(fields), func(field ContentField) bool { return field.IsSynced() && !hasContent(host.Content) })
	}
	if slices.Equal(matter(InheritedFields(host)), matter(fields)) {
		return nil
	}
	old, _ := host.Parameter(InheritedParameter)
	_, err := c.SetHostParameter(ctx, host.ID, old.ID, inheritedParameter(fields))
	return err
}
