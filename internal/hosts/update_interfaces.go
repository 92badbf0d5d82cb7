package hosts

import (
	"fmt"
	"maps"

	"terraform-provider-foreman/foreman"
)

func primaryMoves(from, to *foreman.Host) bool {
	old, next := from.PrimaryInterface(), to.PrimaryInterface()
	return old != nil && next != nil && old.ID != next.ID
}

// withTemporaryName is the first step of making another interface the primary one.
func withTemporaryName(from, to *foreman.Host) *foreman.Host {
	interim := to.Clone()
	old := *from.PrimaryInterface()
	if kept := interim.InterfaceByID(old.ID); kept == nil {
		old.Primary = false
		old.Provision = false
		old.Name = ""
		interim.Interfaces = append(interim.Interfaces, old)
	} else if kept.Name == old.Name {
		kept.Name = ""
	}
	next := interim.PrimaryInterface()
	next.Name = fmt.Sprintf("%.40s-moving-%d", from.ShortName(), from.ID)
	next.DomainID = from.DomainID
	return interim
}

// interfaceEdits leaves an unwanted primary or provision interface in place:
// Foreman removes one only after it has lost that role.
func interfaceEdits(from, to *foreman.Host) []foreman.HostFields {
	edits := removals(from, to, func(old foreman.Interface) bool { return !old.Primary && !old.Provision })
	for _, old := range from.Interfaces {
		if old.Provision && to.InterfaceByID(old.ID) == nil {
			edits = append(edits, foreman.HostFields{"id": old.ID, "provision": false})
		}
	}
	for _, nic := range to.Interfaces {
		old := from.InterfaceByID(nic.ID)
		if old == nil {
			edits = append(edits, foreman.NewInterfaceFields(nic))
			continue
		}
		if old.Primary && nic.Primary {
			nic.Name, nic.DomainID = old.Name, old.DomainID // these are sent as the host's
		}
		if edit := foreman.ChangedFields(*old, nic); len(edit) > 0 {
			edit["id"] = nic.ID
			edits = append(edits, edit)
		}
	}
	return edits
}

func removals(from, to *foreman.Host, matches func(foreman.Interface) bool) []foreman.HostFields {
	var edits []foreman.HostFields
	for _, old := range from.Interfaces {
		if to.InterfaceByID(old.ID) == nil && matches(old) {
			edits = append(edits, foreman.HostFields{"id": old.ID, "_destroy": true})
		}
	}
	return edits
}

// freeUniqueValues frees what one interface gives up and another takes. Foreman checks
// uniqueness against the stored rows, so one request cannot do both.
func freeUniqueValues(from, to *foreman.Host) []foreman.HostFields {
	var edits []foreman.HostFields
	for _, old := range from.Interfaces {
		kept := to.InterfaceByID(old.ID)
		movesToAnother := func(value func(foreman.Interface) string) bool {
			return value(old) != "" && (kept == nil || value(*kept) != value(old)) &&
				to.FindInterface(func(other foreman.Interface) bool { return other.ID != old.ID && value(other) == value(old) }) != nil
		}
		edit := foreman.HostFields{}
		if movesToAnother(func(nic foreman.Interface) string { return nic.Identifier }) {
			edit["identifier"] = "moving" + old.ID.String()
		}
		if movesToAnother(uniqueMAC) {
			edit["mac"] = foreman.PlaceholderMAC(old.ID)
		}
		if movesToAnother(func(nic foreman.Interface) string { return nic.IP }) {
			edit["ip"] = nil
		}
		if movesToAnother(func(nic foreman.Interface) string { return nic.IP6 }) {
			edit["ip6"] = nil
		}
		if len(edit) == 0 {
			continue
		}
		if kept == nil && !old.Primary && !old.Provision {
			edit = foreman.HostFields{"_destroy": true}
		}
		edits = append(edits, foreman.HostFields{"id": old.ID})
		maps.Copy(edits[len(edits)-1], edit)
	}
	return edits
}

// uniqueMAC is empty for a bond or a VLAN, which may share its MAC.
func uniqueMAC(nic foreman.Interface) string {
	if nic.Virtual {
		return ""
	}
	return nic.MAC
}
