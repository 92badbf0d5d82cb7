package reach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

// ErrWrongMachine means that the BMC is not shown to belong to the intended machine.
var ErrWrongMachine = errors.New("this may be the wrong machine")

// Identity is what is remembered of a machine from one install to the next.
type Identity struct {
	Serial string `json:"serial,omitempty"`
	UUID   string `json:"uuid,omitempty"`
}

// Verify compares what the BMC says of its machine with the settings, the host
// record and the identity remembered from the last install. Compared is false if
// no value was known on both sides.
func (m *Machine) Verify(ctx context.Context, remembered Identity) (seen Identity, compared bool, err error) {
	if m.Route.viaForeman() && (m.Route.VM || !m.Route.settings.RequireIdentity) {
		// Foreman itself ties the host to the machine, and tells nothing about it.
		return remembered, m.Route.VM, nil
	}
	reported, err := m.Identity(ctx)
	if err != nil {
		return Identity{}, false, fmt.Errorf("%s: reading which machine it belongs to: %w", m.Route, err)
	}
	compared, err = m.Route.compare(reported, remembered)
	return Identity{reported.Serial, reported.UUID}, compared, err
}

// comparison is one value that both sides may know.
type comparison struct {
	what, reported, source, expected string
	equal                            bool
	advice                           string
}

func (r Route) compare(reported power.Identity, remembered Identity) (compared bool, err error) {
	serial := strings.TrimSpace(r.settings.Serial)
	comparisons := []comparison{{
		"serial number", reported.Serial, "bmc.serial is", serial, strings.EqualFold(reported.Serial, serial),
		"Correct bmc.address, or bmc.serial.",
	}}
	if r.host != nil {
		macs := physicalMACs(r.host)
		comparisons = append(comparisons, comparison{
			"MACs", strings.Join(reported.MACs, ", "), "the host record has", strings.Join(macs, ", "),
			slices.ContainsFunc(macs, func(mac string) bool { return slices.Contains(reported.MACs, mac) }),
			"Correct bmc.address or the host's MAC. If the BMC lists only some of the machine's NICs, add one of those to the host's interfaces.",
		})
		if !r.host.IsVM() && uuid.Validate(r.host.UUID) == nil {
			comparisons = append(comparisons, comparison{
				"UUID", reported.UUID, "the host record has", r.host.UUID, sameUUID(reported.UUID, r.host.UUID),
				"Correct bmc.address, or the host's uuid.",
			})
		}
	}
	if !remembered.isNamed(r.settings.Replaces) {
		const source = "the machine that was installed had"
		advice := fmt.Sprintf("Correct bmc.address. If the machine or its board was replaced, say so with bmc.replaces = %q.", cmp.Or(remembered.Serial, remembered.UUID))
		comparisons = append(comparisons,
			comparison{"serial number", reported.Serial, source, remembered.Serial, strings.EqualFold(reported.Serial, remembered.Serial), advice},
			comparison{"UUID", reported.UUID, source, remembered.UUID, sameUUID(reported.UUID, remembered.UUID), advice})
	}

	for _, c := range comparisons {
		if c.reported == "" || c.expected == "" {
			continue
		}
		if !c.equal {
			return true, fmt.Errorf("%w: %s reports %s %s, but %s %s.\n\n%s", ErrWrongMachine, r, c.what, c.reported, c.source, c.expected, c.advice)
		}
		compared = true
	}
	if !compared && r.settings.RequireIdentity {
		return false, fmt.Errorf("%w: bmc.require_identity is set, and %s reports nothing that can be compared (serial number: %s).\n\n"+
			"Set bmc.serial to the number on the machine, or remove bmc.require_identity", ErrWrongMachine, r, cmp.Or(reported.Serial, "none"))
	}
	return compared, nil
}

func (i Identity) isNamed(name string) bool {
	name = strings.TrimSpace(name)
	return name != "" && (strings.EqualFold(name, i.Serial) || strings.EqualFold(name, i.UUID))
}

func physicalMACs(host *foreman.Host) []string {
	var macs []string
	for _, nic := range host.Interfaces {
		if nic.MAC != "" && nic.Type != foreman.TypeBMC && !slices.Contains(macs, nic.MAC) {
			macs = append(macs, nic.MAC)
		}
	}
	return macs
}

// sameUUID allows for the three byte orders in which firmware reports one UUID.
func sameUUID(a, b string) bool {
	first, errA := uuid.Parse(a)
	second, errB := uuid.Parse(b)
	if errA != nil || errB != nil {
		return strings.EqualFold(a, b)
	}
	return slices.ContainsFunc(byteOrders(first), func(order uuid.UUID) bool { return slices.Contains(byteOrders(second), order) })
}

func byteOrders(id uuid.UUID) []uuid.UUID {
	mixed, reversed := id, id
	slices.Reverse(mixed[0:4])
	slices.Reverse(mixed[4:6])
	slices.Reverse(mixed[6:8])
	slices.Reverse(reversed[:])
	return []uuid.UUID{id, mixed, reversed}
}
