package machine

import (
	"errors"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

func address(t *testing.T, text string) power.Address {
	t.Helper()
	parsed, err := ParseAddress(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestRouteIsChosenInOrder(t *testing.T) {
	machines := &Machines{Defaults: power.Endpoint{Username: "root", Password: "secret"}}
	vm := func(nics ...foreman.Interface) *foreman.Host {
		return &foreman.Host{ComputeResourceID: 1, UUID: "vm", Interfaces: nics}
	}
	ipmi := foreman.Interface{Type: foreman.TypeBMC, Provider: "IPMI", IP: "192.0.2.7"}
	ssh := foreman.Interface{Type: foreman.TypeBMC, Provider: "SSH", IP: "192.0.2.7"}
	tests := []struct {
		host     *foreman.Host
		settings Settings
		want     string
	}{
		{vm(ipmi), Settings{Address: address(t, "redfish://bmc7")}, "BMC redfish://bmc7"},
		{vm(ipmi), Settings{}, "BMC ipmi://192.0.2.7"},
		{vm(foreman.Interface{Type: foreman.TypeBMC, Provider: "Redfish", IP6: "2001:db8::7"}), Settings{}, "BMC redfish://[2001:db8::7]"},
		{vm(), Settings{}, "Foreman's power API"},
		{&foreman.Host{}, Settings{Address: address(t, "foreman://")}, "Foreman's BMC proxy"},
		{&foreman.Host{}, Settings{}, "no way to control its power"},
		{vm(ipmi, ipmi), Settings{}, "several BMC interfaces"},
		{vm(foreman.Interface{Type: foreman.TypeBMC, Provider: "IPMI"}), Settings{}, "has no IP address"},
		{vm(foreman.Interface{Type: foreman.TypeBMC, Provider: "AMT", IP: "192.0.2.7"}), Settings{}, "only Foreman speaks"},
		{vm(ssh), Settings{}, "Foreman's power API"},
		{&foreman.Host{Interfaces: []foreman.Interface{ssh}}, Settings{}, "cannot start a machine"},
		{&foreman.Host{Interfaces: []foreman.Interface{ssh}}, Settings{Address: address(t, "foreman://")}, "cannot start a machine"},
		{&foreman.Host{Interfaces: []foreman.Interface{ssh}}, Settings{Address: address(t, "ipmi://bmc7")}, "BMC ipmi://bmc7"},
		{vm(ipmi), Settings{Credentials: "dell"}, "no set of that name"},
	}
	for _, test := range tests {
		route, err := machines.Route(test.host, test.settings)
		if err == nil && route.String() != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, %v; want %q", route, err, test.want)
		}
	}
}

func TestPinnedBMCDoesNotInheritInsecure(t *testing.T) {
	machines := &Machines{Defaults: power.Endpoint{Username: "root", Password: "secret", Insecure: true}}
	plain, _ := machines.Route(nil, Settings{Address: address(t, "redfish://bmc7")})
	pinned, _ := machines.Route(nil, Settings{Address: address(t, "redfish://bmc7"), Fingerprint: []byte{1}})
	if !plain.Endpoint.Insecure || pinned.Endpoint.Insecure {
		t.Errorf("insecure: plain %t, pinned %t", plain.Endpoint.Insecure, pinned.Endpoint.Insecure)
	}
}

func TestOneMachineBelongsToOneHost(t *testing.T) {
	const systems = "redfish://bmc7/redfish/v1/Systems/"
	for _, test := range []struct {
		first, second string
		shared        bool
	}{
		{"ipmi://bmc7", "IPMI://BMC7:623", true},
		{"ipmi://bmc7", "redfish://bmc7", true},
		{"redfish://bmc7", systems + "1", true},
		{systems + "1", systems + "2", false},
		{"ipmi://bmc7:6231", "ipmi://bmc7:6232", false},
		{"foreman://", "foreman://", false},
	} {
		var machines Machines
		first := &foreman.Host{ID: 1}
		if err := errors.Join(machines.Assign(address(t, test.first), first), machines.Assign(address(t, test.first), first)); err != nil {
			t.Error(err)
		}
		if err := machines.Assign(address(t, test.second), &foreman.Host{ID: 2}); errors.Is(err, ErrSharedBMC) != test.shared {
			t.Errorf("%s and %s: %v", test.first, test.second, err)
		}
	}
}

func TestALoginInPlaceOfTheNameOfASetIsNotQuoted(t *testing.T) {
	_, err := (&Machines{}).Account("root/calvin")
	if err == nil || strings.Contains(err.Error(), "calvin") {
		t.Errorf("got %v", err)
	}
}
