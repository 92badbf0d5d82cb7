package redfish

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// Identity leaves out what the BMC lacks, but fails on a MAC that it could not read.
func (c *controller) Identity(ctx context.Context) (power.Identity, error) {
	current, err := c.readSystem(ctx)
	if err != nil {
		return power.Identity{}, err
	}
	identity := identityOf(current)
	identity.MACs, err = c.MACs(ctx)
	if err != nil {
		return power.Identity{}, err
	}
	if bmc, err := c.readManager(ctx, current); err == nil {
		identity.BMCFirmware = power.CleanField(bmc.FirmwareVersion.Text)
	}
	return identity, ctx.Err()
}

// Serial is the part of Identity that the system shows itself, as it was last read.
func (c *controller) Serial(ctx context.Context) (power.Identity, power.Unread) {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return power.Identity{}, power.Unread{Serial: err, UUID: err}
	}
	return identityOf(current), power.Unread{}
}

func (c *controller) MACs(ctx context.Context) ([]string, error) {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	nics, err := transport.GetAll[ethernetInterface](ctx, c.client, current.EthernetInterfaces)
	if err != nil && (len(nics) > 0 || !transport.IsUnavailable(err)) {
		return macsOf(nics), fmt.Errorf("reading the network interfaces: %w", err)
	}
	return macsOf(nics), nil
}

// isDell also goes by the system's id, since an iDRAC can leave the manufacturer empty.
func (s *system) isDell() bool {
	return strings.HasPrefix(s.Manufacturer.Text, "Dell") || s.Manufacturer.Text == "" && strings.Contains(s.Link(), "/System.Embedded.")
}

func identityOf(current *system) power.Identity {
	identity := power.Identity{
		Manufacturer: power.CleanField(current.Manufacturer.Text),
		Model:        power.CleanField(current.Model.Text),
		Serial:       power.CleanField(current.SerialNumber.Text),
	}
	// Elsewhere, the SKU is a product number that many machines share.
	if current.isDell() {
		identity.ServiceTag = power.CleanField(current.SKU.Text)
		identity.Serial = cmp.Or(identity.Serial, identity.ServiceTag)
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
	var texts []string
	for _, nic := range nics {
		// The USB link between the machine and its BMC is on no network.
		if nic.Links.HostInterface == "" {
			texts = append(texts, nic.MACAddress, nic.PermanentMACAddress)
		}
	}
	return cleanMACs(texts)
}

func cleanMACs(texts []string) []string {
	var macs []string
	for _, text := range texts {
		if mac, err := net.ParseMAC(power.CleanField(text)); err == nil && len(mac) == 6 {
			macs = append(macs, mac.String())
		}
	}
	slices.Sort(macs)
	return slices.Compact(macs)
}
