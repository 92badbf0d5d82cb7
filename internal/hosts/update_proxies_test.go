package hosts

import (
	"slices"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/lab/standin"
)

// bootsFrom lists the MACs whose reservation names a boot loader.
func (b testForeman) bootsFrom() (macs []string) {
	loaders := map[string]string{}
	for _, sent := range b.ProxyCalls() {
		loaders[sent.Form["mac"]] = sent.Form["filename"]
	}
	for _, reservation := range b.Reservations() {
		if loaders[reservation.MAC] != "" {
			macs = append(macs, reservation.MAC)
		}
	}
	return slices.Sorted(slices.Values(macs))
}

func TestOnlyTheBootMACsHaveBootFiles(t *testing.T) {
	twoNICs := func(b testForeman) NewHost {
		node := b.node(1)
		second := foreman.Interface{Identifier: "eno2", MAC: testMAC(2), Name: "second", DomainID: 1, SubnetID: proxiedSubnet, Managed: true}
		node.Host.Interfaces = append(node.Host.Interfaces, second)
		return node
	}
	moveProvision := func(h *foreman.Host) { h.Interfaces[0].Provision, h.Interfaces[1].Provision = false, true }
	for title, test := range map[string]struct {
		node    func(testForeman) NewHost
		change  func(*foreman.Host)
		refused bool
		want    []string
	}{
		"the role moves": {node: twoNICs, change: moveProvision, want: []string{testMAC(2)}},
		"the primary NIC is replaced": {node: twoNICs, want: []string{testMAC(3)}, change: func(h *foreman.Host) {
			h.Interfaces[0] = foreman.Interface{Identifier: "eno3", MAC: testMAC(3), SubnetID: proxiedSubnet, Primary: true, Provision: true, Managed: true}
		}},
		"a member is replaced": {node: bondedNode, want: []string{testMAC(1), testMAC(3)}, change: func(h *foreman.Host) { h.Interfaces[2].MAC = testMAC(3) }},
		"a member leaves": {node: bondedNode, want: []string{testMAC(2)}, change: func(h *foreman.Host) {
			h.Interfaces[0].AttachedDevices = foreman.Devices{"eno2"}
		}},
		"a refused move is undone": {node: twoNICs, refused: true, want: []string{testMAC(1)}, change: func(h *foreman.Host) {
			moveProvision(h)
			h.Interfaces[1].IP = "203.0.113.1"
		}},
		"a refused member is undone": {node: bondedNode, refused: true, want: []string{testMAC(1), testMAC(2)}, change: func(h *foreman.Host) {
			h.Interfaces[2].MAC = "no MAC"
		}},
	} {
		t.Run(title, func(t *testing.T) {
			b := newProxiedForeman(t, standin.Options{}, "Internal DB")
			client := b.client()
			before := b.create(client, test.node(b)).Host
			if _, err := b.edit(client, before, test.change); (err != nil) != test.refused {
				t.Fatalf("got the error %v", err)
			}
			if !slices.Equal(b.BootFiles(), test.want) || !slices.Equal(b.bootsFrom(), test.want) {
				t.Errorf("TFTP serves %v and DHCP boots %v, want %v", b.BootFiles(), b.bootsFrom(), test.want)
			}
			after, err := client.Host(t.Context(), before.ID)
			if err != nil || after.FindInterface(func(nic foreman.Interface) bool {
				return foreman.IsPlaceholderMAC(nic.MAC) || nic.Type == foreman.TypeBond && (nic.MAC != "" || len(nic.AttachedDevices) == 0)
			}) != nil {
				t.Errorf("an interface is still parked: %+v (%v)", after, err)
			}
		})
	}
}
