package redfish

import (
	"context"
	"net/http"
	"path"
	"regexp"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// storage is a controller, or a group of drives that need none.
type storage struct {
	part
	Drives  common.Links
	Volumes common.Link
}

// disk is a Drive resource. The type drive is that of virtual media.
type disk struct {
	part
	Model, SerialNumber, MediaType, Protocol, Revision string
	CapacityBytes                                      int64
	Actions                                            struct {
		Erase common.ActionTarget `json:"#Drive.SecureErase"`
	}

	controller string
}

// readDisks returns the drives of all controllers, without the empty bays, or nil if the BMC shows no storage.
// Missing counts the controllers and drives that are listed but cannot be read.
func (c *controller) readDisks(ctx context.Context, parts *systemParts) (disks []disk, missing int, err error) {
	controllers, missing, err := readParts[storage](ctx, c, parts.Storage)
	if controllers == nil {
		return nil, 0, err
	}
	disks = []disk{}
	// Intel lists one drive many times.
	seen := map[string]bool{}
	for _, controller := range controllers {
		for _, link := range controller.Drives.ToStrings() {
			if seen[pathOf(link)] {
				continue
			}
			seen[pathOf(link)] = true
			found := disk{controller: controller.id()}
			switch err := c.client.Get(ctx, link, &found); {
			case transport.RefusalIn(err).HasStatus(http.StatusNotFound), err == nil && !found.ID.Present && found.Self == "":
				missing++
			case err != nil:
				return nil, 0, err
			case !found.isAbsent():
				disks = append(disks, found)
			}
		}
	}
	return disks, missing, nil
}

func (c *controller) listDrives(ctx context.Context, parts *systemParts) ([]power.Drive, error) {
	disks, missing, err := c.readDisks(ctx, parts)
	if err != nil {
		return nil, err
	}
	if len(disks) == 0 {
		simple, err := c.listSimpleDrives(ctx, parts)
		if simple != nil || err != nil || disks == nil || missing > 0 {
			return simple, err
		}
	}
	drives := []power.Drive{}
	for _, d := range disks {
		drives = append(drives, d.asDrive())
	}
	return drives, nil
}

func (d *disk) asDrive() power.Drive {
	return power.Drive{
		ID: d.id(), Controller: d.controller, Name: power.CleanField(d.Name.Text), Model: power.CleanField(d.Model),
		Serial: power.CleanField(d.SerialNumber), MediaType: d.MediaType, Protocol: d.Protocol, Firmware: cleanVersion(d.Revision),
		CapacityBytes: d.CapacityBytes, Health: d.Status.health(),
	}
}

type simpleStorage struct {
	part
	Devices []struct {
		Name, Model   string
		CapacityBytes int64
		Status        status
	}
}

var virtualMedium = regexp.MustCompile(`(?i)^virtual (cd|hdisk|floppy)`)

// listSimpleDrives reads the older form, which is all that some BMCs fill in. It also lists backplanes and virtual media.
func (c *controller) listSimpleDrives(ctx context.Context, parts *systemParts) ([]power.Drive, error) {
	controllers, _, err := readParts[simpleStorage](ctx, c, parts.SimpleStorage)
	var drives []power.Drive
	for _, controller := range controllers {
		for _, device := range controller.Devices {
			if device.CapacityBytes > 0 && device.Status.State != "Absent" && !virtualMedium.MatchString(device.Model) {
				drives = append(drives, power.Drive{
					ID: device.Name, Controller: controller.id(), Name: device.Name, Model: power.CleanField(device.Model),
					CapacityBytes: device.CapacityBytes, Health: device.Status.health(),
				})
			}
		}
	}
	return drives, err
}

type volume struct {
	part
	RAIDType, VolumeType string
	CapacityBytes        int64
	Links                struct{ Drives common.Links }
}

// volumeOf leaves out a plain drive, which Dell lists as a volume too.
func volumeOf(v *volume) (power.Volume, bool) {
	converted := power.Volume{
		ID: v.id(), Name: power.CleanField(v.Name.Text), RAIDType: power.CleanField(v.RAIDType),
		CapacityBytes: v.CapacityBytes, DriveIDs: []string{}, Health: v.Status.health(),
	}
	for _, link := range v.Links.Drives.ToStrings() {
		converted.DriveIDs = append(converted.DriveIDs, path.Base(pathOf(link)))
	}
	return converted, v.VolumeType != "RawDevice"
}

func (c *controller) listVolumes(ctx context.Context, parts *systemParts) ([]power.Volume, error) {
	controllers, _, err := readParts[storage](ctx, c, parts.Storage)
	if err != nil {
		return nil, err
	}
	var all []power.Volume
	for _, controller := range controllers {
		volumes, err := readSection(ctx, c, controller.Volumes, volumeOf)
		if err != nil {
			return nil, err
		}
		if all == nil && volumes != nil {
			all = []power.Volume{}
		}
		for _, found := range volumes {
			found.Controller = controller.id()
			all = append(all, found)
		}
	}
	return all, nil
}
