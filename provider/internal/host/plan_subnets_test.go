package host

import (
	"net/netip"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
)

func TestNewValuesAreCheckedAgainstTheSubnet(t *testing.T) {
	read := func(id foreman.ID) (foreman.Subnet, bool) {
		return foreman.Subnet{Name: "rack", Network: netip.MustParsePrefix("203.0.113.0/24"), MTU: 1500, BootMode: "DHCP"}, id == 7
	}
	for members, want := range map[string][]string{
		`"interfaces": {"a": {"subnet_id": 7, "ip": "203.0.113.9", "mtu": 1500}}`:    nil,
		`"interfaces": {"a": {"subnet_id": 7, "ip": "192.0.2.9"}}`:                   {`Error interfaces["a"].ip: 203.0.113.0/24`},
		`"subnet_id": 7, "interfaces": {"a": {"primary": true, "ip": "192.0.2.9"}}`:  {`Error interfaces["a"].ip: 203.0.113.0/24`},
		`"interfaces": {"a": {"subnet_id": 7, "ip": "192.0.2.9", "managed": false}}`: nil,
		`"interfaces": {"a": {"subnet_id": 8, "ip": "192.0.2.9"}}`:                   nil,
		`"interfaces": {"a": {"subnet_id": 7, "mtu": 9000}}`:                         {`Error interfaces["a"].mtu: rack has 1500`},
		`"interfaces": {"a": {"subnet_id": 7, "type": "bmc"}}`:                       {`Error interfaces["a"].managed: BMC proxy`},
		`"managed": false, "interfaces": {"a": {"subnet_id": 7, "type": "bmc"}}`:     nil,
		`"interfaces": {"a:1": {"subnet_id": 7, "attached_to": "a"}}`:                {`Error interfaces["a:1"].subnet_id: Static`},
	} {
		t.Run(members, func(t *testing.T) {
			c := planCreate(t, `"name": "node", `+members)
			c.checkSubnets(read)
			fieldtest.WantDiagnostics(t, *c.Diags, want...)
		})
	}
}

func TestAnUnchangedHostReadsNoSubnet(t *testing.T) {
	host := metalHost()
	config := base + `, "interfaces": {"eth0": {"ip": "` + host.IP + `"}}`
	planUpdate(t, host, config, config).checkSubnets(func(id foreman.ID) (foreman.Subnet, bool) {
		t.Errorf("subnet %d was read", id)
		return foreman.Subnet{}, false
	})
}
