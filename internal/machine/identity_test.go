package machine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// fixedBMC is a running machine. Any call but the three below panics.
type fixedBMC struct {
	power.Controller
	identity power.Identity
}

func (fixedBMC) State(context.Context) (power.State, error)         { return power.On, nil }
func (b fixedBMC) Identity(context.Context) (power.Identity, error) { return b.identity, nil }
func (fixedBMC) Close() error                                       { return nil }

func machinesWith(identity power.Identity) *Machines {
	return &Machines{
		Defaults: power.Endpoint{Username: "operator", Password: "secret"},
		Dial: func(context.Context, power.Endpoint) (power.Controller, error) {
			return fixedBMC{identity: identity}, nil
		},
	}
}

func open(ctx context.Context, t *testing.T, machines *Machines, host *foreman.Host, settings Settings) (*Machine, error) {
	t.Helper()
	route, err := machines.Route(host, settings)
	if err != nil {
		t.Fatal(err)
	}
	return machines.Open(ctx, route, ReadOnly)
}

func TestIdentify(t *testing.T) {
	const ownMAC, otherMAC, usbMAC = "02:00:00:00:00:01", "02:00:00:00:00:02", "02:00:00:00:00:ff"
	// With the id zero, nothing is asked of Foreman.
	host := &foreman.Host{Name: "node01", Interfaces: []foreman.Interface{{MAC: ownMAC, Provision: true}, {MAC: usbMAC}}}
	stored := func(serial string, confirmed marker.Confirmation) *marker.Marker {
		return &marker.Marker{InUse: true, Machine: marker.Machine{Identity: marker.Identity{Serial: serial, Confirmed: confirmed}}}
	}
	for name, test := range map[string]struct {
		macs     []string
		settings Settings
		last     *marker.Marker
		want     marker.Confirmation
		wantErr  error
	}{
		"an address alone":                  {},
		"a declared serial number":          {settings: Settings{Serial: " s1 "}, want: marker.BySerial},
		"another declared serial number":    {settings: Settings{Serial: "S2"}, wantErr: ErrWrongMachine},
		"the host's MAC":                    {macs: []string{ownMAC}, want: marker.ByMAC},
		"another MAC":                       {macs: []string{otherMAC}, wantErr: ErrWrongMachine},
		"a MAC that only facts have added":  {macs: []string{otherMAC, usbMAC}},
		"what the BMC said before":          {last: stored("S1", "")},
		"what was confirmed before":         {last: stored("S1", marker.ByFacts), want: marker.ByFacts},
		"not what the BMC said before":      {last: stored("S2", ""), wantErr: ErrOtherIdentity},
		"a serial number that corrects it":  {last: stored("S2", ""), settings: Settings{Serial: "S1"}, want: marker.BySerial},
		"not what was confirmed":            {last: stored("S2", marker.BySerial), settings: Settings{Serial: "S1"}, wantErr: ErrWrongMachine},
		"a replacement, which is not known": {last: stored("S2", marker.BySerial), settings: Settings{Replaces: "s2"}},
	} {
		test.settings.Address = address(t, "ipmi://bmc7")
		opened, err := open(t.Context(), t, machinesWith(power.Identity{Serial: "S1", MACs: test.macs}), host, test.settings)
		if err != nil {
			t.Fatal(err)
		}
		err = opened.Identify(t.Context(), test.last)
		if !errors.Is(err, test.wantErr) || err == nil && opened.Identity.Confirmed != test.want {
			t.Errorf("%s: confirmed by %q, with the error %v", name, opened.Identity.Confirmed, err)
		}
	}
}

func TestOneOperationAtATimeUsesABMC(t *testing.T) {
	for second, waits := range map[string]bool{"ipmi://bmc7": true, "redfish://bmc7": true, "redfish://bmc7:8443": false, "ipmi://bmc8": false} {
		synctest.Test(t, func(t *testing.T) {
			machines := machinesWith(power.Identity{})
			if _, err := open(t.Context(), t, machines, nil, Settings{Address: address(t, "ipmi://bmc7")}); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := open(ctx, t, machines, nil, Settings{Address: address(t, second)})
			if errors.Is(err, context.DeadlineExceeded) != waits {
				t.Errorf("%s: got %v", second, err)
			}
		})
	}
}

// partialBMC reads each part of its identity apart, and fails on those in unread.
type partialBMC struct {
	fixedBMC
	unread   power.Unread
	adapters []string
}

func (b partialBMC) Serial(context.Context) (power.Identity, power.Unread) {
	return b.identity, b.unread
}
func (b partialBMC) MACs(context.Context) ([]string, error) { return b.identity.MACs, b.unread.MACs }
func (b partialBMC) AdapterMACs(context.Context) []string   { return b.adapters }

func TestIdentifyWithAPartialIdentity(t *testing.T) {
	const ownMAC, otherMAC, id = "02:00:00:00:00:01", "02:00:00:00:00:02", "1ab0c0de-0a1b-4c2d-8e3f-000000000001"
	host := &foreman.Host{Name: "node01", Interfaces: []foreman.Interface{{MAC: ownMAC, Provision: true}}}
	broken := errors.New("HTTP 500")
	onboard := power.Identity{Serial: "S1", MACs: []string{otherMAC}}
	dell := power.Identity{Serial: "BOARD", ServiceTag: "S1"}
	confirmed := func(identity marker.Identity, mac string) *marker.Marker {
		identity.Confirmed = marker.BySerial
		return &marker.Marker{InUse: true, Machine: marker.Machine{MACs: []string{mac}, Identity: identity}}
	}
	serial, waived := Settings{Serial: "s1"}, Settings{RequireIdentity: new(false)}
	installed, withUUID := confirmed(marker.Identity{Serial: "S1"}, ownMAC), confirmed(marker.Identity{Serial: "S1", UUID: id}, ownMAC)
	for name, test := range map[string]struct {
		identity power.Identity
		unread   power.Unread
		adapters []string
		settings Settings
		last     *marker.Marker
		want     marker.Confirmation
		wantErr  error
	}{
		"other MACs and the serial number":  {identity: onboard, settings: serial, want: marker.BySerial},
		"other MACs, confirmed before":      {identity: onboard, last: installed, want: marker.BySerial},
		"confirmed for another MAC":         {identity: onboard, last: confirmed(marker.Identity{Serial: "S1"}, otherMAC), wantErr: ErrWrongMachine},
		"its MAC on an adapter":             {identity: onboard, adapters: []string{ownMAC}, want: marker.ByMAC},
		"only other MACs, only on adapters": {identity: power.Identity{Serial: "S1"}, adapters: []string{otherMAC}},

		"a service tag":                  {identity: dell, settings: serial, want: marker.BySerial},
		"another service tag":            {identity: dell, settings: Settings{Serial: "S2"}, wantErr: ErrWrongMachine},
		"the tag that IPMI had given":    {identity: dell, last: installed, want: marker.BySerial},
		"another board with the old tag": {identity: dell, last: confirmed(marker.Identity{Serial: "OLD", ServiceTag: "S1"}, ownMAC), wantErr: ErrWrongMachine},

		"no MACs, and nothing else":     {identity: onboard, unread: power.Unread{MACs: broken}, wantErr: broken},
		"no MACs, but a serial number":  {identity: onboard, unread: power.Unread{MACs: broken}, settings: serial, want: marker.BySerial},
		"no UUID, but a serial number":  {identity: dell, unread: power.Unread{UUID: broken}, settings: serial, want: marker.BySerial},
		"no UUID, which was stored":     {identity: dell, unread: power.Unread{UUID: broken}, settings: serial, last: withUUID, wantErr: broken},
		"no serial number, but a UUID":  {identity: power.Identity{UUID: id}, unread: power.Unread{Serial: broken}, last: withUUID, want: marker.BySerial},
		"no serial number to compare":   {unread: power.Unread{Serial: broken}, settings: serial, wantErr: broken},
		"nothing, and nothing required": {unread: power.Unread{Serial: broken}, settings: waived},
		"nothing, after an install":     {unread: power.Unread{Serial: broken}, settings: waived, last: installed, wantErr: broken},
	} {
		machines := machinesWith(power.Identity{})
		machines.Dial = func(context.Context, power.Endpoint) (power.Controller, error) {
			return partialBMC{fixedBMC{identity: test.identity}, test.unread, test.adapters}, nil
		}
		test.settings.Address = address(t, "redfish://bmc7")
		opened, err := open(t.Context(), t, machines, host, test.settings)
		if err != nil {
			t.Fatal(err)
		}
		err = opened.Identify(t.Context(), test.last)
		if !errors.Is(err, test.wantErr) || err == nil && opened.Identity.Confirmed != test.want {
			t.Errorf("%s: confirmed by %q, with the error %v", name, opened.Identity.Confirmed, err)
		}
	}
}
