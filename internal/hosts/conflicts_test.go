package hosts

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/lab/standin"
)

// The ids that newProxiedForeman's records get.
const (
	proxiedSubnet foreman.ID = 2
	euiSubnet     foreman.ID = 3
)

// newProxiedForeman gives the lab's group a subnet, 192.0.2.0/24, with DHCP, DNS and TFTP.
func newProxiedForeman(t *testing.T, options standin.Options, ipam string) testForeman {
	b := newTestForeman(t, options)
	b.send(http.MethodPost, "/api/smart_proxies", `{"smart_proxy": {"name": "proxy", "url": "http://proxy.example.test"}}`)
	b.send(http.MethodPut, "/api/domains/1", `{"domain": {"dns_id": 1}}`)
	b.send(http.MethodPost, "/api/subnets", `{"subnet": {"name": "proxied", "network": "192.0.2.0", "cidr": 24, "from": "192.0.2.10",
		"to": "192.0.2.200", "ipam": %q, "dhcp_id": 1, "dns_id": 1, "tftp_id": 1}}`, ipam)
	b.send(http.MethodPost, "/api/subnets", `{"subnet": {"name": "eui", "network_type": "IPv6", "network": "2001:db8::", "cidr": 64, "ipam": "EUI-64"}}`)
	b.send(http.MethodPut, "/api/hostgroups/"+b.group.String(), `{"hostgroup": {"subnet_id": %d, "pxe_loader": "None"}}`, proxiedSubnet)
	return b
}

func (b testForeman) edit(client *Client, host *foreman.Host, change func(*foreman.Host)) (*foreman.Host, error) {
	edited := host.Clone()
	change(edited)
	updated, _, err := client.UpdateHost(b.t.Context(), host, edited)
	return updated, err
}

func (b testForeman) mustEdit(client *Client, host *foreman.Host, change func(*foreman.Host)) *foreman.Host {
	b.t.Helper()
	updated, err := b.edit(client, host, change)
	if err != nil {
		b.t.Fatal(err)
	}
	return updated
}

func wantSame[Item fmt.Stringer](t *testing.T, got []Item, want ...string) {
	t.Helper()
	var texts []string
	for _, item := range got {
		texts = append(texts, strings.ReplaceAll(item.String(), "."+standin.LabDomain, ""))
	}
	if !slices.Equal(slices.Sorted(slices.Values(texts)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the server holds %v, want %v", texts, want)
	}
}

func testMAC(last int) string { return fmt.Sprintf("02:00:00:00:00:%02x", last) }

func bondedNode(b testForeman) NewHost {
	node := b.node(1)
	node.Host.Interfaces = []foreman.Interface{
		{Identifier: "bond0", Type: foreman.TypeBond, AttachedDevices: foreman.Devices{"eno1", "eno2"}, Primary: true, Provision: true, Managed: true},
		{Identifier: "eno1", MAC: testMAC(1), Managed: true},
		{Identifier: "eno2", MAC: testMAC(2), Managed: true},
	}
	return node
}

func TestOnlyOwnRecordsAreOverwritten(t *testing.T) {
	host := &foreman.Host{Interfaces: []foreman.Interface{{ID: 1, Name: "a.example.test", MAC: testMAC(1), IP: "192.0.2.1", IP6: "2001:db8::a"}}}
	const own = "a.example.test-02:00:00:00:00:01/192.0.2.1"
	for conflict, want := range map[string]bool{
		"DHCP records " + own: true,
		"DHCP records a.example.test-02:00:00:00:00:01/192.0.2.11":   true,
		"DHCP records -02:00:00:00:00:01/192.0.2.1":                  true,
		"IPv4 DNS record a.Example.test/192.0.2.1":                   true,
		"IPv6 DNS record a.example.test/2001:DB8:0::A":               true,
		"Reverse IPv4 DNS record 192.0.2.1/a.example.test":           true,
		"Reverse IPv6 DNS records 2001:db8::a/a.example.test":        true,
		"IPv4 DNS record a.example.test/192.0.2.11":                  false,
		"Reverse IPv4 DNS record 192.0.2.1/b.example.test":           false,
		"DHCP records b-02:00:00:00:00:01/192.0.2.2":                 false,
		"DHCP records " + own + " and b-02:00:00:00:00:02/192.0.2.1": false,
		"DHCP records " + own + ", x, and " + own:                    false,
		"Something else about " + own:                                false,
	} {
		refusal := &foreman.Error{Fields: map[string][]string{"conflict": {conflict + " already exists"}}}
		if got := onlyOwnRecordsConflict(host, refusal); got != want {
			t.Errorf("%q counts as the host's own: %t", conflict, got)
		}
	}
}

func TestRecordsFollowANewAddressAndName(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "Internal DB")
	client := b.client()
	host := b.mustEdit(client, b.create(client, b.node(1)).Host, func(h *foreman.Host) { h.Interfaces[0].IP = "192.0.2.50" })
	b.mustEdit(client, host, func(h *foreman.Host) { h.Name = "renamed" })
	wantSame(t, b.DNSRecords(), "renamed/192.0.2.50", "192.0.2.50/renamed")
	wantSame(t, b.Reservations(), "renamed-"+testMAC(1)+"/192.0.2.50")
}

func TestAnAllocatedAddressNeverOverwritesAnotherMachine(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "Internal DB")
	client := b.client()
	b.AddDNSRecord(standin.DNSRecord{Name: "old", IP: "192.0.2.10", Reverse: true})
	host := b.create(client, b.node(1)).Host
	// The first request of the edit is offered .12, and the next one .13.
	b.Reserve(standin.Reservation{Name: "printer", MAC: testMAC(99), IP: "192.0.2.13"})
	b.mustEdit(client, host, func(h *foreman.Host) { h.Interfaces[0].IP = "" })
	wantSame(t, b.Reservations(), "printer-"+testMAC(99)+"/192.0.2.13", "node01-"+testMAC(1)+"/192.0.2.14")
	wantSame(t, b.DNSRecords(), "192.0.2.10/old", "node01/192.0.2.14", "192.0.2.14/node01")
}

func TestAClearedAddressNeverOverwritesAnotherMachine(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "Internal DB")
	client, node := b.client(), b.node(1)
	node.Host.Interfaces = append(node.Host.Interfaces, foreman.Interface{Identifier: "eno2", MAC: testMAC(2), Name: "second", DomainID: 1, Managed: true})
	host := b.create(client, node).Host
	// This route allocates no address. The edit's first request is offered 203.0.113.1, and the next one 203.0.113.2.
	b.send(http.MethodPost, "/api/subnets", `{"subnet": {"name": "other", "network": "203.0.113.0", "cidr": 24, "ipam": "Internal DB"}}`)
	b.send(http.MethodPut, fmt.Sprintf("/api/hosts/%d/interfaces/%d", host.ID, host.Interfaces[1].ID), `{"interface": {"subnet_id": 4}}`)
	b.send(http.MethodPut, "/api/subnets/4", `{"subnet": {"dhcp_id": 1}}`)
	b.Reserve(standin.Reservation{Name: "printer", MAC: testMAC(99), IP: "203.0.113.2"})
	host, err := client.Host(t.Context(), host.ID)
	if err != nil {
		t.Fatal(err)
	}
	b.mustEdit(client, host, func(h *foreman.Host) { h.Name = "renamed" })
	wantSame(t, b.Reservations(), "printer-"+testMAC(99)+"/203.0.113.2", "renamed-"+testMAC(1)+"/192.0.2.10", "second-"+testMAC(2)+"/203.0.113.3")
}

func TestABondNeverOverwritesAnotherMachine(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "Internal DB")
	client := b.client()
	host := b.create(client, bondedNode(b)).Host
	printer := standin.Reservation{Name: "printer", MAC: testMAC(99), IP: "192.0.2.50"}
	b.Reserve(printer)
	_, err := b.edit(client, host, func(h *foreman.Host) { h.Interfaces[0].IP = printer.IP })
	if conflict, ok := errors.AsType[*RecordConflictError](err); !ok || !slices.Equal(conflict.Records, []string{printer.String()}) {
		t.Errorf("got %v", err)
	}
	host = b.mustEdit(client, host, func(h *foreman.Host) { h.Interfaces[0].IP = "192.0.2.51" })
	wantSame(t, b.Reservations(), printer.String(), "node01-"+testMAC(1)+"/192.0.2.51", "node01-"+testMAC(2)+"/192.0.2.51")
	if host.Interfaces[0].MAC != "" || host.OwnerType != "User" {
		t.Errorf("the check for conflicts was saved: %+v", host)
	}
}

func TestParallelCreatesSurviveTheProxysRefusals(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{RaceWindow: 20 * time.Millisecond}, "Internal DB")
	client := b.client()
	const count = 10
	var group sync.WaitGroup
	for number := range count {
		group.Go(func() {
			if _, err := client.CreateHost(t.Context(), b.node(number+1)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	raced := slices.ContainsFunc(b.ProxyCalls(), func(sent standin.ProxyCall) bool { return sent.Status == http.StatusConflict })
	if !raced || len(b.Reservations()) != count || len(b.DNSRecords()) != 2*count {
		t.Errorf("raced: %t; DHCP holds %v, and DNS %v", raced, b.Reservations(), b.DNSRecords())
	}
}

func TestAGivenAddressThatTheProxyRefusesIsSentOnce(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "Internal DB")
	b.Reserve(standin.Reservation{Name: "printer", MAC: testMAC(99), IP: "192.0.2.50"})
	node := bondedNode(b)
	node.Host.Interfaces[0].IP = "192.0.2.50"
	_, err := b.client().CreateHost(t.Context(), node)
	refused := slices.DeleteFunc(b.ProxyCalls(), func(sent standin.ProxyCall) bool { return sent.Status != http.StatusConflict })
	if failure, _ := foreman.ProxyFailureOf(err); !failure.Conflict || len(refused) != 1 {
		t.Errorf("got %v after %d refusals", err, len(refused))
	}
}

func TestEachInterfaceGetsAddressesOfItsOwn(t *testing.T) {
	b := newProxiedForeman(t, standin.Options{}, "DHCP")
	client, node := b.client(), b.node(1)
	other := func(number int) foreman.Interface {
		return foreman.Interface{Identifier: fmt.Sprint("eno", number), MAC: testMAC(number), SubnetID: proxiedSubnet, Subnet6ID: euiSubnet, Managed: true}
	}
	node.Host.Interfaces[0].Subnet6ID = euiSubnet
	node.Host.Interfaces = append(node.Host.Interfaces, other(2))
	host := b.mustEdit(client, b.create(client, node).Host, func(h *foreman.Host) { h.Interfaces = append(h.Interfaces, other(3)) })
	addresses := map[string]bool{}
	for _, own := range leasesOf(host) {
		addresses[own.address] = true
	}
	if len(addresses) != 6 || !addresses["2001:db8::ff:fe00:2"] || !addresses["2001:db8::ff:fe00:3"] {
		t.Errorf("the host has %v", leasesOf(host))
	}
}
