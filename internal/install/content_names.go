package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

const contentUnknown = "\n\nIts operating system, medium and partition table are known only at apply."

// contentPart is one of the records that an install is made from.
type contentPart struct {
	field hosts.ContentField
	noun  string
	// old is the record's, and wanted the install's.
	old    foreman.Ref
	wanted foreman.ID
	// allowed are those that belong to the operating system.
	allowed []foreman.Ref
}

// contentParts returns the operating system, the medium, the partition table and the architecture, in that order.
func (op *operation) contentParts() []contentPart {
	host, wanted, system := op.host, op.content.values, cmp.Or(op.system, &foreman.OperatingSystem{})
	itself := []foreman.Ref{{ID: wanted.OperatingSystemID, Name: system.Title}}
	return []contentPart{
		{hosts.OperatingSystem, "operating system", foreman.Ref{ID: host.OperatingSystemID, Name: host.OperatingSystemName}, wanted.OperatingSystemID, itself},
		{hosts.Medium, "medium", foreman.Ref{ID: host.MediumID, Name: host.MediumName}, wanted.MediumID, system.Media},
		{hosts.PartitionTable, "partition table", foreman.Ref{ID: host.PartitionTableID, Name: host.PartitionTableName}, wanted.PartitionTableID,
			system.PartitionTables},
		{hosts.Architecture, "architecture", foreman.Ref{ID: host.ArchitectureID, Name: host.ArchitectureName}, wanted.ArchitectureID, system.Architectures},
	}
}

func (p contentPart) allowedIndex() int {
	return slices.IndexFunc(p.allowed, func(ref foreman.Ref) bool { return ref.ID == p.wanted })
}

func (p contentPart) wantedName() string {
	wanted := foreman.Ref{ID: p.wanted}
	if index := p.allowedIndex(); index >= 0 {
		wanted = p.allowed[index]
	}
	if wanted.Name == "" && p.wanted == p.old.ID {
		wanted = p.old
	}
	return nameOf(wanted)
}

func nameOf(ref foreman.Ref) string {
	switch {
	case ref.ID == 0:
		return "none"
	case ref.Name == "":
		return "id " + ref.ID.String()
	default:
		return ref.Name
	}
}

// checkContentFits sets op.system, and refuses a medium, partition table or architecture that does not belong to it.
// Where it cannot tell, Foreman refuses the request that arms the host.
func (op *operation) checkContentFits(ctx context.Context) error {
	id := op.content.values.OperatingSystemID
	if id == 0 || op.host.ID != 0 && op.contentChanges() == (hosts.Content{}) && op.content.values.KickstartID == 0 {
		return nil
	}
	// The run's own edits have been applied by the time that it holds the lock.
	read, mayChange := op.recentSystem, op.Catalog.editsSystems()
	if mayChange && op.lock != nil {
		read, mayChange = op.Foreman.OperatingSystem, false
	}
	system, err := read(ctx, id)
	if err != nil {
		return nil //nolint:nilerr // an account need not have view_operatingsystems
	}
	op.system = system
	if mayChange || !op.host.Managed {
		return nil
	}
	for _, part := range op.contentParts() {
		if part.wanted == 0 || part.allowedIndex() >= 0 {
			continue
		}
		origin := "The host's"
		if op.content.supplied.Has(part.field) {
			origin = "The host group's"
		}
		return op.refuse(SettingHost, "The "+part.noun+" of host %s does not belong to its operating system", fmt.Sprintf(
			"%s %s (%s) is not one of those of %s, which is to be installed. Nothing was changed.\n\n"+
				"Set %s on the foreman_host or on its group, or add that %[2]s to the operating system.",
			origin, part.noun, part.wantedName(), system.Title, part.field))
	}
	return nil
}

// describeContent names what the install puts on the machine, after what the record has now if that differs.
func (op *operation) describeContent() string {
	var text strings.Builder
	text.WriteString("\n\nIt is installed with:")
	for _, part := range op.contentParts() {
		wanted, unknown := part.wantedName(), slices.Contains(op.content.unknown, part.field)
		if unknown {
			wanted = "(known only at apply)"
		}
		switch {
		case part.field == hosts.Medium && (op.content.values.KickstartID != 0 || op.host.Content.KickstartID != 0):
			text.WriteString(op.describeSynced(wanted))
		case part.field == hosts.PartitionTable && op.host.Disk != "":
			fmt.Fprintf(&text, "\n  %s: the host's own disk layout", part.noun)
		case op.host.ID != 0 && (unknown || part.wanted != part.old.ID):
			fmt.Fprintf(&text, "\n  %s: %s -> %s", part.noun, nameOf(part.old), wanted)
		case part.field != hosts.Architecture:
			fmt.Fprintf(&text, "\n  %s: %s", part.noun, wanted)
		}
	}
	if loader := op.contentChanges().PXELoader; loader != "" {
		fmt.Fprintf(&text, "\n  PXE loader: %s -> %s", cmp.Or(op.host.PXELoader, "none"), loader)
	}
	if op.Catalog.editsSystems() {
		text.WriteString("\nThis run also edits operating systems or their parts, so the final names are known only at apply.")
	}
	return text.String()
}
