package redfish

import (
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/power/redfish/transport"
)

// These types hold only the fields that the driver needs.

type system struct {
	transport.Resource
	PowerState                              redfish.PowerState
	Manufacturer, Model, SerialNumber, UUID transport.Field
	SKU                                     transport.Field
	Boot                                    bootFields
	Settings                                settingsAnnotation `json:"@Redfish.Settings"`
	EthernetInterfaces, VirtualMedia        common.Link
	LogServices, Bios, SecureBoot           common.Link
	BootProgress                            struct{ LastState, OemLastState transport.Field }
	Links                                   struct{ ManagedBy, Managers, Chassis common.Links }
	Actions                                 struct {
		Reset struct {
			Target string
			Types  []string `json:"ResetType@Redfish.AllowableValues"`
			Info   string   `json:"@Redfish.ActionInfo"`
		} `json:"#ComputerSystem.Reset"`
	}
}

type bootFields struct {
	Enabled    transport.Field `json:"BootSourceOverrideEnabled"`
	Target     transport.Field `json:"BootSourceOverrideTarget"`
	Mode       transport.Field `json:"BootSourceOverrideMode"`
	Enableds   []string        `json:"BootSourceOverrideEnabled@Redfish.AllowableValues"`
	Targets    []string        `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	OldTargets []string        `json:"BootSourceOverrideSupported"`
	Options    common.Link     `json:"BootOptions"`
	Order      []string        `json:"BootOrder"`
	Modes      []string        `json:"BootSourceOverrideMode@Redfish.AllowableValues"`
}

type actionInfo struct {
	transport.Resource
	Parameters []struct {
		Name            string
		AllowableValues []string
	}
}

type manager struct {
	transport.Resource
	FirmwareVersion, Model transport.Field
	VirtualMedia           common.Link
	LogServices            common.Link
	Links                  struct{ ManagerForServers common.Links }
}

type ethernetInterface struct {
	transport.Resource
	MACAddress, PermanentMACAddress string
	Links                           struct{ HostInterface common.Link }
}

type drive struct {
	transport.Resource
	MediaTypes []redfish.VirtualMediaType
	Image      string
	Inserted   bool
	Actions    struct {
		Insert common.ActionTarget `json:"#VirtualMedia.InsertMedia"`
		Eject  common.ActionTarget `json:"#VirtualMedia.EjectMedia"`
	}
}
