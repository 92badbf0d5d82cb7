package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// BuildStatus is Foreman's own view of a host's build.
type BuildStatus int

// StatusBuilt is also the status of a host that was cancelled or never built.
const (
	StatusBuilt BuildStatus = iota
	StatusPending
	StatusTokenExpired
	StatusFailed
)

// ProvisionMethod is how a host gets its operating system.
type ProvisionMethod string

// The methods of Foreman's core.
const (
	ProvisionBuild ProvisionMethod = "build"
	ProvisionImage ProvisionMethod = "image"
)

// Host is a host record. Callers share it, and must not change it.
type Host struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`

	Managed           bool            `json:"managed"`
	ProvisionMethod   ProvisionMethod `json:"provision_method"`
	ComputeResourceID ID              `json:"compute_resource_id"`
	UUID              string          `json:"uuid"`

	Build       bool        `json:"build"`
	BuildStatus BuildStatus `json:"build_status"`
	Token       string      `json:"token"`
	InstalledAt Time        `json:"installed_at"`
	LastReport  Time        `json:"last_report"`
	// LastFacts is when facts were last uploaded.
	LastFacts Time   `json:"last_compile"`
	PXELoader string `json:"pxe_loader"`

	Interfaces []Interface `json:"interfaces"`
	// Parameters are the host's own. They read as empty without view_params.
	Parameters []Parameter `json:"parameters"`
}

// InterfaceType is the kind of a network interface.
type InterfaceType string

// A VLAN is a virtual interface of TypeInterface.
const (
	TypeInterface InterfaceType = "interface"
	TypeBMC       InterfaceType = "bmc"
	TypeBond      InterfaceType = "bond"
	TypeBridge    InterfaceType = "bridge"
)

// Interface is one network interface of a host.
type Interface struct {
	ID         ID            `json:"id"`
	Identifier string        `json:"identifier"`
	Type       InterfaceType `json:"type"`
	MAC        string        `json:"mac"`
	IP         string        `json:"ip"`
	IP6        string        `json:"ip6"`
	Primary    bool          `json:"primary"`
	Provision  bool          `json:"provision"`
	Virtual    bool          `json:"virtual"`
	// Provider is the protocol of a BMC: IPMI, Redfish or SSH.
	Provider string `json:"provider"`
}

// IsVM reports whether the host has a VM on one of Foreman's compute resources.
func (h *Host) IsVM() bool { return h.ComputeResourceID != 0 && h.UUID != "" }

// Parameter returns one of the host's own parameters.
func (h *Host) Parameter(name string) (Parameter, bool) {
	index := slices.IndexFunc(h.Parameters, func(parameter Parameter) bool { return parameter.Name == name })
	if index < 0 {
		return Parameter{}, false
	}
	return h.Parameters[index], true
}

// Host reads a host afresh, with no scope, so that ErrNotFound means that it is
// gone or hidden from this account. Whatever arms, boots or deletes uses this.
func (c *Client) Host(ctx context.Context, id ID) (*Host, error) {
	return c.hostCall(ctx, id, request{method: http.MethodGet, path: route("hosts", id.String())})
}

// RecentHost returns a host as this client last saw it, and reads it only if it
// has not seen it. It lets the resources of one machine share a single read.
func (c *Client) RecentHost(ctx context.Context, id ID) (*Host, error) {
	entry := c.seen.entry(id)
	entry.reading.Lock()
	defer entry.reading.Unlock()
	if host, err := entry.load(); host != nil || err != nil {
		return host, err
	}
	return c.Host(ctx, id)
}

// hostCall sends a request that is answered with the host, and remembers the
// reply. For a create, id is zero.
func (c *Client) hostCall(ctx context.Context, id ID, req request) (*Host, error) {
	host, err := call[*Host](ctx, c, req)
	switch {
	case req.method == http.MethodGet && errors.Is(err, ErrNotFound):
		c.seen.entry(id).store(nil, err)
		return nil, err
	case err != nil:
	case host == nil || host.ID == 0:
		err = &Error{Method: req.method, Path: req.path, Status: http.StatusOK, Cause: ErrNotForeman, Message: "it holds no host", inDoubt: true}
	case id != 0 && host.ID != id:
		// Foreman tries the id in a path as a name first.
		err = fmt.Errorf("Foreman answers for host %d with the host that is named %q: rename that one", id, host.Name)
	default:
		c.seen.entry(host.ID).store(host, nil)
		return host, nil
	}
	c.seen.forget(id)
	return nil, err
}
