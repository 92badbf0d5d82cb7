package foreman

import (
	"strings"
	"time"
)

const (
	// vmMade ends the creation stamp of a host whose VM Foreman made, and did not merely adopt.
	vmMade = " vm"
	// newVMAge is too short for anyone to have put a VM to use by other means.
	newVMAge = time.Hour
)

// IsNewVM reports whether CreateHost had Foreman make this host's VM, a short while ago.
func (h *Host) IsNewVM() bool {
	stamp, _ := h.Parameter(CreationStamp)
	return h.IsVM() && strings.HasSuffix(stamp.Text(), vmMade) && time.Since(h.CreatedAt.Time) < newVMAge
}

// CreatedHere reports whether this client made the record.
func (c *Client) CreatedHere(host *Host) bool {
	stamp, _ := host.Parameter(CreationStamp)
	_, made := c.claims.stamps.Load(stamp.Text())
	return made
}
