package redfish

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// Identity leaves out what the BMC lacks, but fails on what it could not read:
// half a list of MACs would make the right machine look like another.
func (c *controller) Identity(ctx context.Context) (power.Identity, error) {
	current, err := c.readSystem(ctx)
	if err != nil {
		return power.Identity{}, err
	}
	identity := identityOf(current)
	nics, err := transport.GetAll[ethernetInterface](ctx, c.client, current.EthernetInterfaces)
	if err != nil && !transport.IsUnavailable(err) {
		return power.Identity{}, fmt.Errorf("reading the network interfaces: %w", err)
	}
	identity.MACs = macsOf(nics)
	bmc, err := c.readManager(ctx, current)
	if err != nil && !transport.IsUnavailable(err) {
		return power.Identity{}, fmt.Errorf("reading the BMC's firmware version: %w", err)
	}
	identity.BMCFirmware = power.CleanField(bmc.FirmwareVersion.Text)
	return identity, nil
}

// Serial is the part of Identity that the system shows itself, as it was last read. It has no MACs and no BMCFirmware.
func (c *controller) Serial(ctx context.Context) (power.Identity, error) {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return power.Identity{}, err
	}
	return identityOf(current), nil
}

func identityOf(current *system) power.Identity {
	identity := power.Identity{
		Manufacturer: power.CleanField(current.Manufacturer.Text),
		Model:        power.CleanField(current.Model.Text),
		Serial:       power.CleanField(current.SerialNumber.Text),
	}
	if parsed, err := uuid.Parse(strings.TrimSpace(current.UUID.Text)); err == nil {
		identity.UUID = power.CleanField(parsed.String())
	}
	for firmware, mode := range modes {
		if current.Boot.Mode.Text == string(mode) {
			identity.Firmware = firmware
		}
	}
	return identity
}

func macsOf(nics []ethernetInterface) []string {
	var macs []string
	for _, nic := range nics {
		if nic.Links.HostInterface != "" {
			continue // the USB link between the machine and its BMC, which is on no network
		}
		for _, text := range []string{nic.MACAddress, nic.PermanentMACAddress} {
			if mac, err := net.ParseMAC(power.CleanField(text)); err == nil && len(mac) == 6 {
				macs = append(macs, mac.String())
			}
		}
	}
	slices.Sort(macs)
	return slices.Compact(macs)
}
