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
)

// ContentFields lists every member of Content.
var ContentFields = []ContentField{OperatingSystem, Medium, PartitionTable, Architecture, PXELoader}

// ContentOf returns what a host's record says.
func ContentOf(h *foreman.Host) Content {
	return Content{h.ArchitectureID, h.OperatingSystemID, h.MediumID, h.PartitionTableID, h.PXELoader}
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
	return Content{
		ArchitectureID:    cmp.Or(c.ArchitectureID, fallback.ArchitectureID),
		OperatingSystemID: cmp.Or(c.OperatingSystemID, fallback.OperatingSystemID),
		MediumID:          cmp.Or(c.MediumID, fallback.MediumID),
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
	if slices.Equal(InheritedFields(host), fields) {
		return nil
	}
	old, _ := host.Parameter(InheritedParameter)
	_, err := c.SetHostParameter(ctx, host.ID, old.ID, inheritedParameter(fields))
	return err
}
