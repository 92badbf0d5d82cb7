package redfish

import (
	"context"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power/redfish/transport"
)

type adapterChassis struct {
	transport.Resource
	NetworkAdapters common.Link
	Links           struct{ ComputerSystems common.Links }
}

type networkAdapter struct {
	transport.Resource
	Ports, NetworkPorts, NetworkDeviceFunctions common.Link
}

// adapterPort has the fields of a Port, of the older NetworkPort and of a NetworkDeviceFunction.
type adapterPort struct {
	transport.Resource
	AssociatedNetworkAddresses []string
	Ethernet                   struct {
		AssociatedMACAddresses          []string
		MACAddress, PermanentMACAddress string
	}
}

// AdapterMACs skips whatever cannot be read, since a MAC that is missing here shows nothing.
func (c *controller) AdapterMACs(ctx context.Context) []string {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return nil
	}
	var texts []string
	for _, link := range current.Links.Chassis.ToStrings() {
		var chassis adapterChassis
		// An enclosure has the adapters of all its machines.
		if c.client.Get(ctx, link, &chassis) != nil || len(chassis.Links.ComputerSystems) > 1 {
			continue
		}
		adapters, _ := transport.GetAll[networkAdapter](ctx, c.client, chassis.NetworkAdapters)
		for _, adapter := range adapters {
			for _, collection := range []common.Link{adapter.Ports, adapter.NetworkPorts, adapter.NetworkDeviceFunctions} {
				ports, _ := transport.GetAll[adapterPort](ctx, c.client, collection)
				for _, port := range ports {
					texts = append(texts, port.AssociatedNetworkAddresses...)
					texts = append(texts, port.Ethernet.AssociatedMACAddresses...)
					texts = append(texts, port.Ethernet.MACAddress, port.Ethernet.PermanentMACAddress)
				}
			}
		}
	}
	return cleanMACs(texts)
}
