package host

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
)

// describeInterfaces gives each interface's identifier and id, with * if it is primary and + if the host installs over it.
func describeInterfaces(host *foreman.Host) string {
	var parts []string
	for _, nic := range host.Interfaces {
		part := fmt.Sprintf("%s:%d", nic.Identifier, nic.ID)
		if nic.Primary {
			part += "*"
		}
		if nic.Provision {
			part += "+"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestAnUnchangedConfigurationAsksForTheStoredHost(t *testing.T) {
	stored := metalHost()
	if got := wanted(planUpdate(t, stored, base, base), stored); !reflect.DeepEqual(got, metalHost()) {
		t.Errorf("got %+v", got)
	}
}

func TestOverlayInterfaces(t *testing.T) {
	for interfaces, want := range map[string]string{
		`"eth0": {}`:                         "eth0:10*+",
		`"eth1": {}`:                         "eth1:11 eth0:10*+",
		`"eth0": {}, "eth1": {}, "eth2": {}`: "eth0:10*+ eth1:11 eth2:0",
		`"eth0": {}, "lan": {"mac": "` + mac1 + `"}`: "eth0:10*+ lan:11",
		`"eno1": {}`:                            "eno1:10*+",
		`"eth0": {}, "eth1": {"type": "bond"}`:  "eth0:10*+ eth1:0",
		`"eth0": {}, "eth1": {"primary": true}`: "eth0:10+ eth1:11*",
		`"eth1": {"primary": true}`:             "eth1:11*+",
	} {
		stored := metalHost()
		if got := describeInterfaces(wanted(planUpdate(t, stored, base, base+`, "interfaces": {`+interfaces+`}`), stored)); got != want {
			t.Errorf("{%s}: got %s, want %s", interfaces, got, want)
		}
		if !reflect.DeepEqual(stored, metalHost()) {
			t.Errorf("{%s}: the stored host, which others share, was changed", interfaces)
		}
	}
}

func TestAnImportedHostKeepsInterfacesThatAreNotConfigured(t *testing.T) {
	c := planImport(t, metalHost(), base+`, "interfaces": {"eth0": {}}`)
	if got := describeInterfaces(wanted(c, metalHost())); got != "eth0:10*+ eth1:11" {
		t.Errorf("got %s", got)
	}
}

func TestANewHostHasItsPrimaryInterfaceFirst(t *testing.T) {
	for interfaces, want := range map[string]string{
		`"bmc": {"type": "bmc"}, "eth0": {}`: "eth0:0*+ bmc:0",
		`"a": {}, "b": {"provision": true}`:  "b:0*+ a:0",
		`"bmc": {"type": "bmc"}`:             ":0*+ bmc:0",
	} {
		if got := describeInterfaces(planCreate(t, `"name": "node", "interfaces": {`+interfaces+`}`).newRecord()); got != want {
			t.Errorf("{%s}: got %s, want %s", interfaces, got, want)
		}
	}
}

func TestANewSubnetReleasesOnlyAnAllocatedAddress(t *testing.T) {
	c := planUpdate(t, metalHost(), base, base+`, "subnet_id": 2, "interfaces": {"eth0": {}, "eth1": {"subnet_id": 2, "ip": "192.0.2.11"}}`)
	if nics := wanted(c, metalHost()).Interfaces; nics[0].SubnetID != 2 || nics[0].IP != "" || nics[1].IP != "192.0.2.11" {
		t.Errorf("got %+v", nics)
	}
}

func TestOnlyInheritedValuesFollowANewGroup(t *testing.T) {
	stored := metalHost()
	stored.RealmID, stored.EnvironmentID, stored.PuppetProxyID, stored.MediumID = 1, 9, 1, 9
	oldGroup := &foreman.Host{RealmID: 1, EnvironmentID: 1, PuppetProxyID: 1, OperatingSystemID: 1, MediumID: 1}
	newGroup := &foreman.Host{RealmID: 2, EnvironmentID: 2, PuppetProxyID: 2, PuppetCAProxyID: 2, OperatingSystemID: 2, MediumID: 2}
	c := planUpdate(t, stored, base, base+`, "hostgroup_id": 2, "puppet_proxy_id": 1`)
	got := c.overlay(stored)
	c.overlayInherited(got, stored, oldGroup, newGroup)

	want := stored.Clone()
	want.HostgroupID, want.RealmID, want.PuppetCAProxyID = 2, 2, 2
	want.OperatingSystemID = 0 // Foreman refills it
	if !reflect.DeepEqual(got, want) {
		t.Errorf("differs in %v", foreman.ChangedFields(*want, *got))
	}
}
