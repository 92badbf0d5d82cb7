package machine

import (
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

// ErrSharedBMC means that two hosts of one run name the same machine.
var ErrSharedBMC = errors.New("two hosts name one BMC")

// owner is a host that names a BMC. Its host is nil if it is still to be created.
type owner struct {
	host       *foreman.Host
	systemPath string
}

// Assign notes that a host is reached at an address, and refuses if another host
// of this run is. A nil host stands for one that is still to be created, and so
// differs from every other that is still to be created, and from every known one.
func (m *Machines) Assign(address power.Address, host *foreman.Host) error {
	if address.Host == "" {
		return nil
	}
	bmc := bmcOf(address)
	m.mu.Lock()
	defer m.mu.Unlock()
	index := slices.IndexFunc(m.owners[bmc], func(other owner) bool {
		return other.systemPath == address.SystemPath || other.systemPath == "" || address.SystemPath == ""
	})
	if index < 0 {
		if m.owners == nil {
			m.owners = map[string][]owner{}
		}
		m.owners[bmc] = append(m.owners[bmc], owner{host, address.SystemPath})
		return nil
	}
	other := m.owners[bmc][index].host
	if host != nil && other != nil && host.ID == other.ID {
		return nil
	}
	return fmt.Errorf("%w: %s is given for both %s and %s. Correct one of them; if that BMC manages several computers, end each address with its system's path",
		ErrSharedBMC, address, nameOf(other), nameOf(host))
}

func nameOf(host *foreman.Host) string {
	if host == nil {
		return "a host that this run creates"
	}
	return host.Name
}

// bmcOf names the device behind an address. On their usual ports, IPMI and Redfish at one address are one BMC.
func bmcOf(address power.Address) string {
	if address.HasDefaultPort() {
		return address.Host
	}
	return address.HostPort()
}
