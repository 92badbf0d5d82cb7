package redfish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"
)

// These types hold only the fields that the driver needs. gofish's own fail as
// a whole when any one field has a type that they do not expect.

// decode reads a JSON object, and leaves empty the fields of an unexpected type.
func decode(body []byte, into any) error {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return errors.New("not a JSON object")
	}
	err := json.Unmarshal(body, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// field is a text that some BMCs write as a number, and whose presence matters
// even when it is null.
type field struct {
	present bool
	text    string
}

func (f *field) UnmarshalJSON(value []byte) error {
	*f = field{present: true}
	if json.Unmarshal(value, &f.text) != nil {
		var number json.Number
		_ = json.Unmarshal(value, &number) // any other type leaves it empty
		f.text = number.String()
	}
	return nil
}

type resource struct {
	Self string `json:"@odata.id"`
	ETag string `json:"@odata.etag"`
	link string // where it was read
}

func (r *resource) located(link, etag string) { r.link, r.ETag = link, cmp.Or(etag, r.ETag) }

type collection struct {
	resource
	Members common.Links
	Next    string `json:"Members@odata.nextLink"`
}

type serviceRoot struct {
	resource
	Systems, Managers common.Link
	Links             struct{ Sessions common.Link }
}

type system struct {
	resource
	PowerState                              redfish.PowerState
	Manufacturer, Model, SerialNumber, UUID field
	Boot                                    bootFields
	Settings                                struct{ SettingsObject common.Link } `json:"@Redfish.Settings"`
	EthernetInterfaces, VirtualMedia        common.Link
	Links                                   struct{ ManagedBy, Managers common.Links }
	Actions                                 struct {
		Reset struct {
			Target string
			Types  []string `json:"ResetType@Redfish.AllowableValues"`
			Info   string   `json:"@Redfish.ActionInfo"`
		} `json:"#ComputerSystem.Reset"`
	}
}

type bootFields struct {
	Enabled    field       `json:"BootSourceOverrideEnabled"`
	Target     field       `json:"BootSourceOverrideTarget"`
	Mode       field       `json:"BootSourceOverrideMode"`
	Enableds   []string    `json:"BootSourceOverrideEnabled@Redfish.AllowableValues"`
	Targets    []string    `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	OldTargets []string    `json:"BootSourceOverrideSupported"`
	Options    common.Link `json:"BootOptions"`
	Modes      []string    `json:"BootSourceOverrideMode@Redfish.AllowableValues"`
}

type actionInfo struct {
	resource
	Parameters []struct {
		Name            string
		AllowableValues []string
	}
}

type manager struct {
	resource
	FirmwareVersion field
	VirtualMedia    common.Link
}

type ethernetInterface struct {
	resource
	MACAddress, PermanentMACAddress string
	Links                           struct{ HostInterface common.Link }
}

type drive struct {
	resource
	MediaTypes []redfish.VirtualMediaType
	Image      string
	Inserted   bool
	Actions    struct {
		Insert common.ActionTarget `json:"#VirtualMedia.InsertMedia"`
		Eject  common.ActionTarget `json:"#VirtualMedia.EjectMedia"`
	}
}

type task struct {
	TaskState  redfish.TaskState
	TaskStatus string
	Messages   []common.ErrExtendedInfo
}
