package marker

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/foreman"
)

// Machine is each thing that identifies a machine. Whatever is not known is empty.
type Machine struct {
	// MACs are those of the host record, the one that it boots from first.
	MACs []string `json:"macs,omitempty"`
	// VM is the uuid of a VM on its compute resource.
	VM string `json:"vm,omitempty"`
	Identity
}

// Identity is what a BMC said about its machine.
type Identity struct {
	Serial string `json:"serial,omitempty"`
	// ServiceTag is a second serial number. It is the only one that the same machine shows over IPMI and to its operating system.
	ServiceTag string `json:"tag,omitempty"`
	UUID       string `json:"uuid,omitempty"`
	// Address stands in for both, if the BMC reports neither.
	Address Digest `json:"bmc,omitempty"`
	// Confirmed is empty if nothing but the BMC's address ties this identity to the host.
	Confirmed Confirmation `json:"confirmed,omitempty"`
}

// Confirmation is what showed that a BMC belongs to a host's machine.
type Confirmation string

// The ways in which an identity is confirmed.
const (
	BySerial  Confirmation = "serial"  // the configuration declares its serial number
	ByMAC     Confirmation = "mac"     // the BMC reports one of the host's MACs
	ByUUID    Confirmation = "uuid"    // the BMC reports the host's uuid
	ByFacts   Confirmation = "facts"   // the host's facts have its serial number or UUID
	ByInstall Confirmation = "install" // an install reported back after only this machine was started
	ByForeman Confirmation = "foreman" // it is a VM, which Foreman itself ties to the host
)

// MachineOf is what a record's own fields say about its machine.
func MachineOf(host *foreman.Host) Machine {
	machine := Machine{MACs: MACsOf(host)}
	if host.IsVM() {
		machine.VM = host.UUID
	}
	return machine
}

// MACsOf returns the MACs of a host's NICs, the one that it boots from first. It leaves out
// NICs that only facts have added: a BMC's USB link has the same MAC in many machines.
func MACsOf(host *foreman.Host) []string {
	var macs []string
	for _, nic := range host.Interfaces {
		switch {
		case nic.MAC == "" || nic.Type == foreman.TypeBMC:
		case nic.Provision:
			macs = slices.Insert(slices.DeleteFunc(macs, func(mac string) bool { return mac == nic.MAC }), 0, nic.MAC)
		case (nic.Primary || nic.Managed && nic.Physical()) && !slices.Contains(macs, nic.MAC):
			macs = append(macs, nic.MAC)
		}
	}
	return macs
}

// BootMAC is the MAC that the machine installs over, or "".
func (m Machine) BootMAC() string {
	if len(m.MACs) == 0 {
		return ""
	}
	return m.MACs[0]
}

// SharesMAC reports whether the machine has one of the MACs.
func (m Machine) SharesMAC(macs []string) bool {
	return slices.ContainsFunc(m.MACs, func(mac string) bool { return slices.Contains(macs, mac) })
}

// IsNamed reports whether name is the machine's serial number, one of its UUIDs or one of its MACs.
func (m Machine) IsNamed(name string) bool {
	name = strings.TrimSpace(name)
	if mac, err := foreman.ParseMAC(name); err == nil && slices.Contains(m.MACs, mac) {
		return true
	}
	return name != "" && (m.HasSerial(name) || SameUUID(name, m.UUID) || name == m.VM)
}

// HasSerial reports whether serial is the machine's serial number or its service tag.
func (i Identity) HasSerial(serial string) bool {
	return serial != "" && (strings.EqualFold(serial, i.Serial) || strings.EqualFold(serial, i.ServiceTag))
}

// IsEmpty reports whether the BMC gave neither a serial number nor a UUID.
func (i Identity) IsEmpty() bool { return i.Serial == "" && i.UUID == "" }

// Contradicts reports whether two identities have different serial numbers, or different UUIDs.
func (i Identity) Contradicts(other Identity) bool {
	return i.Serial != "" && other.Serial != "" && !i.HasSerial(other.Serial) && !other.HasSerial(i.Serial) ||
		i.UUID != "" && other.UUID != "" && !SameUUID(i.UUID, other.UUID)
}

// Agrees reports whether two identities share a value and differ in none.
// One value alone would not do: the nodes of one chassis can share a serial number.
func (i Identity) Agrees(other Identity) bool {
	if i.IsEmpty() && other.IsEmpty() {
		return i.Address != "" && i.Address == other.Address
	}
	return !i.Contradicts(other) && (i.Serial != "" && other.Serial != "" || i.UUID != "" && other.UUID != "")
}

// SameUUID allows for the three byte orders in which firmware reports one UUID.
func SameUUID(a, b string) bool {
	return slices.ContainsFunc(byteOrders(a), func(order string) bool { return slices.Contains(byteOrders(b), order) })
}

func byteOrders(text string) []string {
	id, err := uuid.Parse(text)
	if err != nil {
		return []string{strings.ToLower(text)}
	}
	mixed, reversed := id, id
	slices.Reverse(mixed[0:4])
	slices.Reverse(mixed[4:6])
	slices.Reverse(mixed[6:8])
	slices.Reverse(reversed[:])
	return []string{id.String(), mixed.String(), reversed.String()}
}
