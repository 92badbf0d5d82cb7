package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccHostInterfacesGetAnAddressOnceManaged(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	hosts := func(managed bool) string {
		return l.hosts(map[string]string{
			"second": l.hcl(`interfaces = { a = { mac = "02:00:00:00:01:01", primary = true },
		b = { mac = "02:00:00:00:01:02", subnet_id = SUBNET, managed = %t } }`, managed),
			"primary": fmt.Sprintf(`interfaces = { a = { mac = "02:00:00:00:02:01", managed = %t } }`, managed),
		})
	}
	w := l.Workspace(hosts(false))
	w.Apply()
	w.Resource("foreman_host.second").Get("interfaces", "b", "ip").Expect(nil)
	w.Resource("foreman_host.primary").Get("ip").Expect(nil)

	w.Write(hosts(true))
	w.Apply()
	w.Resource("foreman_host.second").Get("interfaces", "b", "ip").Expect(l.nics("second")["b"].Get("ip"))
	w.Resource("foreman_host.primary").Get("ip").Expect(l.Admin.Host("primary").Get("ip"))
}

func TestAccHostInterfaces(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	jumbo, other := l.addSubnet("jumbo", "192.0.2.0", `, "mtu": 9000`), l.addSubnet("other", "198.51.100.0", "")
	storage := l.add("domains", "domain", `"name": "storage.example.test"`)
	bonded := fmt.Sprintf(`
eno1      = { mac = "02:00:00:00:01:01" }
eno2      = { mac = "02:00:00:00:01:02" }
bond0     = { type = "bond", mac = "02:00:00:00:01:01", mode = "802.3ad", attached_devices = ["eno1", "eno2"],
		bond_options = "miimon=100", primary = true, ip6 = "2001:DB8:0::0001" }
"bond0.7" = { attached_to = "bond0", tag = 7, subnet_id = %d, mtu = 9000, name = "Bonded-Data", domain_id = %d }
br0       = { type = "bridge", attached_devices = ["bond0.7"] }
bmc       = { type = "bmc", managed = false, bmc_provider = "redfish", ip = "203.000.113.009", name = "bonded-bmc", domain_id = DOMAIN }`, jumbo, storage)
	w := l.Workspace(l.hostsWithInterfaces(map[string]string{
		"bonded": bonded,
		"edited": `a = { mac = "02:00:00:00:02:01", primary = true }, b = { mac = "02:00:00:00:02:02", ip = "203.0.113.1" }, c = { mac = "02:00:00:00:02:03" }`,
		"moved":  `a = { mac = "02:00:00:00:03:01" }`,
		"turned": `a = { mac = "02:00:00:00:04:01", primary = true, provision = true }, b = { mac = "02:00:00:00:04:02" }`,
		"mixed":  `a = { mac = "02:00:00:00:05:01", primary = true }, b = { mac = "02:00:00:00:05:02" }, c = { mac = "02:00:00:00:05:03" }`,
		"named":  `eth0 = { mac = "02:00:00:00:06:01" }`,
		"teamed": `a = { mac = "02:00:00:00:07:01", ip = "198.18.7.1" }`,
	}))
	w.Apply()
	w.ExpectEmptyPlan()
	nics := l.nics("bonded")
	nics["bond0"].Get("attached_devices").Expect("eno1,eno2")
	nics["bond0"].Get("ip6").Expect("2001:db8::1")
	nics["bond0"].Get("provision").Expect(true)
	nics["bond0.7"].Get("tag").Expect(7)
	nics["bond0.7"].Get("name").Expect("bonded-data.storage.example.test")
	nics["bmc"].Get("provider").Expect("Redfish")
	nics["bmc"].Get("name").Expect("bonded-bmc.lab.example.test")
	edited, named, untouched := l.nics("edited"), l.nics("named"), l.Admin.HostPath("bonded")

	w.Write(l.hostsWithInterfaces(map[string]string{
		"bonded": bonded,
		"edited": `b = { mac = "02:00:00:00:02:02", ip = "203.0.113.2" }, a = { mac = "02:00:00:00:02:01", primary = true }`,
		"moved":  fmt.Sprintf(`a = { mac = "02:00:00:00:03:01", subnet_id = %d }`, other),
		"turned": `a = { mac = "02:00:00:00:04:01" }, b = { mac = "02:00:00:00:04:02", primary = true, provision = true }`,
		"mixed":  `a = { mac = "02:00:00:00:05:02", primary = true }, b = { mac = "02:00:00:00:05:01" }, c = { type = "bridge" }`,
		"named":  `eno1 = { mac = "02:00:00:00:06:01" }`,
		"teamed": `bond0 = { type = "bond", mac = "02:00:00:00:07:01", ip = "198.18.7.1", primary = true }`,
	}))
	l.Tap.Reset()
	w.Apply().Expect("0 added, 6 changed, 0 destroyed")
	for _, write := range l.Tap.Writes() {
		if write.Path == untouched {
			t.Errorf("an unchanged host was written: %+v", write)
		}
	}
	w.ExpectEmptyPlan("-out=refreshed")
	for _, drift := range w.ShowPlan("refreshed").ResourceDrift {
		t.Errorf("a refresh changed %s from\n%v\nto\n%v", drift.Address, drift.Change.Before, drift.Change.After)
	}
	nics = l.nics("edited")
	expectHostKeys(t, "interfaces", nics, "a", "b")
	nics["a"].Expect(edited["a"])
	nics["b"].Get("id").Expect(edited["b"].Get("id"))
	nics["b"].Get("ip").Expect("203.0.113.2")
	l.Admin.Host("moved").Get("ip").Expect("198.51.100.1")
	w.Resource("foreman_host.moved").Get("ip").Expect("198.51.100.1")
	w.Resource("foreman_host.moved").Get("subnet_id").Expect(other)
	l.Admin.Host("turned.lab.example.test").Get("mac").Expect("02:00:00:00:04:02")
	w.Resource("foreman_host.turned").Get("mac").Expect("02:00:00:00:04:02")
	w.Resource("foreman_host.turned").Get("interfaces", "a", "primary").Expect(false)
	nics = l.nics("mixed")
	nics["a"].Get("mac").Expect("02:00:00:00:05:02")
	nics["b"].Get("mac").Expect("02:00:00:00:05:01")
	nics["c"].Get("type").Expect("bridge")
	l.nics("named")["eno1"].Get("id").Expect(named["eth0"].Get("id"))
	expectHostKeys(t, "interfaces", l.nics("teamed"), "bond0")
	l.Admin.Host("teamed.lab.example.test").Get("ip").Expect("198.18.7.1")
}

func TestAccHostReplacesOnlyItsOwnReservation(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "proxy", "url": "http://proxy.example.test"`)
	subnet := l.addSubnet("dhcp", "192.0.2.0", fmt.Sprintf(`, "dhcp_id": %d, "from": "192.0.2.10", "to": "192.0.2.20"`, proxy))
	otherClients := []standin.Reservation{
		{Name: "stranger", MAC: "02:99:00:00:00:01", IP: "192.0.2.10"},
		{Name: "printer", MAC: "02:99:00:00:00:02", IP: "192.0.2.99"},
	}
	for _, other := range otherClients {
		l.SmartProxy.Reserve(other)
	}
	config := func(fields string) string {
		return l.hostsWithInterfaces(map[string]string{"node01": fmt.Sprintf(`eno1 = { subnet_id = %d, %s }`, subnet, fields)})
	}
	expectReserved := func(mac, ip string) {
		t.Helper()
		got := l.SmartProxy.Reservations()
		for _, want := range append(slices.Clone(otherClients), standin.Reservation{Name: "node01.lab.example.test", MAC: mac, IP: ip}) {
			if len(got) != 3 || !slices.Contains(got, want) {
				t.Errorf("the DHCP server holds %v, want %v and two more", got, want)
			}
		}
	}
	w := l.Workspace(config(`mac = "02:00:00:00:00:01"`))
	w.Apply()
	expectReserved("02:00:00:00:00:01", "192.0.2.11")
	w.Write(config(`mac = "02:00:00:00:00:02", ip = "192.0.2.50"`))
	w.Apply()
	expectReserved("02:00:00:00:00:02", "192.0.2.50")
	w.Write(config(`mac = "02:00:00:00:00:02", ip = "192.0.2.99"`))
	w.ApplyFails("printer-02:99:00:00:00:02/192.0.2.99", "it was not overwritten")
	expectReserved("02:00:00:00:00:02", "192.0.2.50")
	w.Resource("foreman_host.node01").Get("interfaces", "eno1", "ip").Expect("192.0.2.50")
}

func TestAccHostKeepsItsAddressWhenABondComesOrGoes(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	other := l.addSubnet("storage", "198.51.100.0", "")
	shapes := []string{
		`interfaces = { eno1 = { mac = "02:00:00:00:HH:01", primary = true, provision = true, ADDRESS } }`,
		`interfaces = {
			eno1  = { mac = "02:00:00:00:HH:01" }
			eno2  = { mac = "02:00:00:00:HH:02" }
			bond0 = { type = "bond", mac = "02:00:00:00:HH:01", attached_devices = ["eno1", "eno2"], primary = true, provision = true, ADDRESS }
		}`,
	}
	configure := func(shape string) string {
		return l.hosts(map[string]string{
			"drawn": strings.NewReplacer("HH", "01", ", ADDRESS", "").Replace(shape),
			"fixed": strings.NewReplacer("HH", "02", "ADDRESS", l.hcl(`ip = "198.51.100.9", subnet_id = %d`, other)).Replace(shape),
		})
	}
	w := l.Workspace(configure(shapes[0]))
	w.Apply()
	addresses := map[string]string{"drawn": l.Admin.Host("drawn").Get("ip").String(), "fixed": "198.51.100.9"}
	for _, shape := range []string{shapes[1], shapes[0]} {
		w.Write(configure(shape))
		w.Apply()
		for name, address := range addresses {
			l.Admin.Host(name).Get("ip").Expect(address)
			for identifier, nic := range l.nics(name) {
				if nic.Get("primary").String() != "true" && !nic.Get("ip").IsNull() {
					t.Errorf("%s of %s has the address %s", identifier, name, nic.Get("ip"))
				}
			}
		}
	}
	w.ExpectEmptyPlan()
}
