package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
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

// ProvisionImage is the method of a clone.
const ProvisionImage ProvisionMethod = "image"

// Host is a host record. Callers share it, and must not change it: to edit one, Clone it.
//
// A write tag marks what CreateHost and UpdateHost send, and how it is cleared: see ChangedFields.
// A group tag marks what a host group supplies: Foreman "fills" it in while it is blank, or "overwrites" it
// whenever a request has a hostgroup_id. A plugin tag names the object in which a plugin takes the field.
type Host struct {
	ID ID `json:"id"`
	// Name is read with its domain, and may be written without.
	Name    string `json:"name" write:"zero"`
	Comment string `json:"comment" write:"zero"`
	Enabled bool   `json:"enabled" write:"zero"`
	Managed bool   `json:"managed" write:"zero"`

	OrganizationID ID     `json:"organization_id" write:"null"`
	LocationID     ID     `json:"location_id" write:"null"`
	HostgroupID    ID     `json:"hostgroup_id" write:"null"`
	HostgroupTitle string `json:"hostgroup_title"`
	OwnerID        ID     `json:"owner_id" write:"null"`
	OwnerType      string `json:"owner_type" write:"null"`
	ModelID        ID     `json:"model_id" write:"null"`
	RealmID        ID     `json:"realm_id" write:"null" group:"overwrites"`

	ArchitectureID    ID     `json:"architecture_id" write:"null" group:"fills"`
	OperatingSystemID ID     `json:"operatingsystem_id" write:"null" group:"fills"`
	MediumID          ID     `json:"medium_id" write:"null" group:"fills"`
	PartitionTableID  ID     `json:"ptable_id" write:"null" group:"fills"`
	Disk              string `json:"disk" write:"null"`
	PXELoader         string `json:"pxe_loader" write:"null" group:"fills"`
	// RootPassword is never read. An empty one restores the host group's.
	RootPassword *string `json:"-" write:"null,root_pass"`

	ArchitectureName    string `json:"architecture_name"`
	OperatingSystemName string `json:"operatingsystem_name"`
	MediumName          string `json:"medium_name"`
	PartitionTableName  string `json:"ptable_name"`

	// These are the primary interface's.
	DomainID   ID     `json:"domain_id" write:"null" group:"fills"`
	DomainName string `json:"domain_name"`
	SubnetID   ID     `json:"subnet_id" write:"null" group:"fills"`
	Subnet6ID  ID     `json:"subnet6_id" write:"null" group:"fills"`
	MAC        string `json:"mac"`
	IP         string `json:"ip"`
	IP6        string `json:"ip6"`

	ProvisionMethod   ProvisionMethod `json:"provision_method" write:"null"`
	ComputeResourceID ID              `json:"compute_resource_id" write:"null" group:"overwrites"`
	ComputeProfileID  ID              `json:"compute_profile_id" write:"null" group:"overwrites"`
	ImageID           ID              `json:"image_id" write:"null"`
	UUID              string          `json:"uuid" write:"null"`
	Hypervisor        Hypervisor      `json:"compute_resource_provider"`
	// VM is what a create asks of the hypervisor. To read it, see Client.VM.
	VM VMAttributes `json:"-" write:"null,compute_attributes"`

	PuppetProxyID   ID        `json:"puppet_proxy_id" write:"null" group:"overwrites"`
	PuppetCAProxyID ID        `json:"puppet_ca_proxy_id" write:"null" group:"overwrites"`
	EnvironmentID   ID        `json:"environment_id" write:"null" group:"overwrites" plugin:"puppet_attributes"`
	PuppetClassIDs  MemberIDs `json:"puppetclasses" write:"list,puppetclass_ids" plugin:"puppet_attributes"`
	ConfigGroupIDs  MemberIDs `json:"config_groups" write:"list,config_group_ids" plugin:"puppet_attributes"`

	// Content is written by package hosts, because its form depends on the release of Katello.
	Content ContentFacet `json:"content_facet_attributes"`
	// AnsibleRoleIDs are those of a new host. They are never read: see Client.OwnAnsibleRoles.
	AnsibleRoleIDs []ID `json:"-" write:"list,ansible_role_ids"`

	Build       bool        `json:"build"`
	BuildStatus BuildStatus `json:"build_status"`
	Token       string      `json:"token"`
	CreatedAt   Time        `json:"created_at"`
	InitiatedAt Time        `json:"initiated_at"`
	InstalledAt Time        `json:"installed_at"`
	LastReport  Time        `json:"last_report"`
	// LastFacts is when facts were last uploaded.
	LastFacts Time `json:"last_compile"`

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
	Identifier string        `json:"identifier" write:"null"`
	Type       InterfaceType `json:"type" write:"null"`
	MAC        string        `json:"mac" write:"null"`
	// An address that is written as empty is allocated from the subnet.
	IP         string `json:"ip" write:"null"`
	IP6        string `json:"ip6" write:"null"`
	SubnetID   ID     `json:"subnet_id" write:"null"`
	Subnet6ID  ID     `json:"subnet6_id" write:"null"`
	MTU        int64  `json:"mtu"`
	Name       string `json:"name" write:"zero"`
	DomainID   ID     `json:"domain_id" write:"null"`
	DomainName string `json:"domain_name"`
	Primary    bool   `json:"primary" write:"zero"`
	Provision  bool   `json:"provision" write:"zero"`
	Managed    bool   `json:"managed" write:"zero"`

	Virtual         bool    `json:"virtual" write:"zero"`
	Tag             string  `json:"tag" write:"zero"`
	AttachedTo      string  `json:"attached_to" write:"zero"`
	AttachedDevices Devices `json:"attached_devices" write:"list"`
	Mode            string  `json:"mode" write:"zero"`
	BondOptions     string  `json:"bond_options" write:"zero"`

	// Provider is the protocol of a BMC: IPMI, Redfish or SSH.
	Provider string `json:"provider" write:"null"`
	Username string `json:"username" write:"zero"`
	// Password and VM are never read.
	Password *string           `json:"-" write:"null,password"`
	VM       map[string]string `json:"-" write:"null,compute_attributes"`
}

// Physical reports whether the interface is a NIC: no BMC, bond, bridge or VLAN.
func (i Interface) Physical() bool { return !i.Virtual && i.Type != TypeBMC }

// Clone returns a copy whose fields and interfaces may be changed.
func (h *Host) Clone() *Host {
	clone := *h
	clone.Interfaces = slices.Clone(h.Interfaces)
	return &clone
}

// ShortName is the name up to its first dot.
func (h *Host) ShortName() string {
	short, _, _ := strings.Cut(h.Name, ".")
	return short
}

// IsNamed reports whether the host has that name, as it is or with a domain after it.
func (h *Host) IsNamed(name string) bool {
	return h.Name == name || strings.HasPrefix(h.Name, name+".")
}

// FindInterface returns the first interface that matches, or nil.
func (h *Host) FindInterface(matches func(Interface) bool) *Interface {
	if index := slices.IndexFunc(h.Interfaces, matches); index >= 0 {
		return &h.Interfaces[index]
	}
	return nil
}

// PrimaryInterface returns the interface that has the host's name, or nil.
func (h *Host) PrimaryInterface() *Interface {
	return h.FindInterface(func(nic Interface) bool { return nic.Primary })
}

// InterfaceByID returns the stored interface with that id, or nil.
func (h *Host) InterfaceByID(id ID) *Interface {
	return h.FindInterface(func(nic Interface) bool { return id != 0 && nic.ID == id })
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

// Host reads a host with no scope, so that ErrNotFound means that it is gone or hidden from this account.
func (c *Client) Host(ctx context.Context, id ID) (*Host, error) {
	return c.hostCall(ctx, id, request{method: http.MethodGet, path: route("hosts", id.String())})
}

// CreateHost creates a host. If it gets a VM, only ctx limits the wait for the reply.
func (c *Client) CreateHost(ctx context.Context, fields HostFields) (*Host, error) {
	req := hostRequest(http.MethodPost, route("hosts"), fields)
	if fields["compute_attributes"] != nil || fields["compute_resource_id"] != nil {
		req.timeout = hypervisorTimeout(ctx)
	}
	host, err := c.hostCall(ctx, 0, req)
	return host, explainMissingReference(err, fields)
}

// UpdateHost changes the given fields. If they include VM settings, only ctx limits the wait for the reply.
func (c *Client) UpdateHost(ctx context.Context, id ID, fields HostFields) (*Host, error) {
	req := hostRequest(http.MethodPut, route("hosts", id.String()), fields)
	if fields["compute_attributes"] != nil {
		req.timeout = hypervisorTimeout(ctx)
	}
	host, err := c.hostCall(ctx, id, req)
	if errors.Is(err, ErrNotFound) && fields["hostgroup_id"] != nil {
		// Foreman reports a missing host group as a missing host.
		if _, readErr := c.Host(ctx, id); readErr != nil {
			return nil, readErr
		}
	}
	return host, explainMissingReference(err, fields)
}

// DeleteHost deletes a host. A setting of Foreman's decides whether its VM is deleted too.
func (c *Client) DeleteHost(ctx context.Context, id ID) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: route("hosts", id.String())})
	return err
}

// DisassociateHost unlinks a host from its VM, and keeps both.
func (c *Client) DisassociateHost(ctx context.Context, id ID) (*Host, error) {
	return c.hostCall(ctx, id, request{method: http.MethodPut, path: route("hosts", id.String(), "disassociate"), body: struct{}{}})
}

// hostCall sends a request that is answered with the host. For a create, id is zero.
func (c *Client) hostCall(ctx context.Context, id ID, req request) (*Host, error) {
	host, err := call[*Host](ctx, c, req)
	switch {
	case err != nil:
		return nil, err
	case host == nil || host.ID == 0:
		return nil, unexpectedReply(req, http.StatusOK, "it holds no host")
	case id != 0 && host.ID != id:
		// Foreman tries the id in a path as a name first.
		return nil, fmt.Errorf("Foreman answers for host %d with the host that is named %q: rename that one", id, host.Name)
	}
	return host, nil
}
