package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

var (
	// ErrWrongMachine means that the BMC is not shown to belong to the intended machine.
	ErrWrongMachine = errors.New("this may be the wrong machine")
	// ErrOtherIdentity is an ErrWrongMachine whose only ground is a stored identity that was never confirmed.
	ErrOtherIdentity = fmt.Errorf("%w", ErrWrongMachine)
)

// Identify reads which machine the BMC belongs to, and compares that with the settings, the
// host record and the host's last marker, which may be nil. It sets Identity and MACs.
func (m *Machine) Identify(ctx context.Context, last *marker.Marker) error {
	if m.Route.VM {
		m.Identity = marker.Identity{Confirmed: marker.ByForeman}
		return nil
	}
	reported, err := m.controller.Identity(ctx)
	if err != nil {
		return fmt.Errorf("%s: reading which machine it belongs to: %w", m.Route, err)
	}
	return m.compare(ctx, reported, last)
}

func (m *Machine) compare(ctx context.Context, reported power.Identity, last *marker.Marker) (err error) {
	m.MACs = reported.MACs
	m.Identity = marker.Identity{Serial: reported.Serial, UUID: reported.UUID}
	if m.Identity.IsEmpty() {
		m.Identity.Address = m.Route.addressDigest()
	}
	m.Identity.Confirmed, err = m.Route.compareDeclared(reported)
	if err != nil {
		return err
	}
	if last == nil || last.IsNamed(m.Route.settings.Replaces) && m.Identity.Contradicts(last.Identity) {
		return nil
	}
	if m.Identity.Agrees(last.Identity) {
		m.Identity.Confirmed = cmp.Or(m.Identity.Confirmed, last.Confirmed)
		m.last = last
	}
	if !m.Identity.Contradicts(last.Identity) {
		return nil
	}

	const source = "the machine that was installed had"
	found := mismatch{"serial number", reported.Serial, source, last.Serial, ""}
	if reported.Serial == "" || last.Serial == "" || strings.EqualFold(reported.Serial, last.Serial) {
		found = mismatch{"UUID", reported.UUID, source, last.UUID, ""}
	}
	replaced := fmt.Sprintf("If the machine or its board was replaced, say so with bmc.replaces = %q.", cmp.Or(last.Serial, last.UUID))
	switch binds := last.Binds(m.Route.host); {
	case !binds && (last.Confirmed == "" || m.Identity.Confirmed != ""):
		return nil
	case last.Confirmed != "":
		found.advice = "Correct bmc.address. " + replaced
		return found.errorFor(m.Route, ErrWrongMachine)
	}
	// The stored identity is only what some BMC said, so anything firmer outranks it.
	if confirmed, err := m.Confirm(ctx); confirmed || err != nil {
		return err
	}
	found.advice = "Correct bmc.address. If it is right now and was wrong before, set bmc.serial to the number on the machine. " + replaced
	return found.errorFor(m.Route, ErrOtherIdentity)
}

// mismatch is one value on which the BMC and another source differ.
type mismatch struct{ what, reported, source, expected, advice string }

func (d mismatch) errorFor(route Route, cause error) error {
	return fmt.Errorf("%w: %s reports %s %s, but %s %s.\n\n%s", cause, route, d.what, d.reported, d.source, d.expected, d.advice)
}

// compareDeclared checks what a BMC reports against bmc.serial and the host record.
func (r Route) compareDeclared(reported power.Identity) (confirmed marker.Confirmation, err error) {
	if serial := strings.TrimSpace(r.settings.Serial); serial != "" && reported.Serial != "" {
		if !strings.EqualFold(serial, reported.Serial) {
			return "", mismatch{"serial number", reported.Serial, "bmc.serial is", serial, "Correct bmc.address, or bmc.serial."}.errorFor(r, ErrWrongMachine)
		}
		confirmed = marker.BySerial
	}
	if r.host == nil {
		return confirmed, nil
	}
	if macs := recordedMACs(r.host); len(macs) > 0 && len(reported.MACs) > 0 {
		if !slices.ContainsFunc(macs, func(mac string) bool { return slices.Contains(reported.MACs, mac) }) {
			const advice = "Correct bmc.address or the host's MAC. If the BMC lists only some of the machine's NICs, add one of those to the host's interfaces."
			return "", mismatch{"MACs", strings.Join(reported.MACs, ", "), "the host record has", strings.Join(macs, ", "), advice}.errorFor(r, ErrWrongMachine)
		}
		if marker.MachineOf(r.host).SharesMAC(reported.MACs) {
			confirmed = cmp.Or(confirmed, marker.ByMAC)
		}
	}
	if uuid.Validate(r.host.UUID) == nil && reported.UUID != "" {
		if marker.SameUUID(reported.UUID, r.host.UUID) {
			return cmp.Or(confirmed, marker.ByUUID), nil
		}
		// A hypervisor's name for a VM need not be the UUID that its firmware reports.
		if !r.host.IsVM() {
			return "", mismatch{"UUID", reported.UUID, "the host record has", r.host.UUID,
				"Correct bmc.address, or the host's uuid."}.errorFor(r, ErrWrongMachine)
		}
	}
	return confirmed, nil
}

func recordedMACs(host *foreman.Host) []string {
	var macs []string
	for _, nic := range host.Interfaces {
		if nic.MAC != "" && nic.Type != foreman.TypeBMC && !slices.Contains(macs, nic.MAC) {
			macs = append(macs, nic.MAC)
		}
	}
	return macs
}

// addressDigest stands for the BMC of a machine that has no serial number or UUID.
func (r Route) addressDigest() marker.Digest {
	address := r.Endpoint.Address.String()
	if r.viaForeman() {
		for _, nic := range r.host.Interfaces {
			if nic.Type == foreman.TypeBMC {
				address += nic.IP + nic.IP6
			}
		}
	}
	return marker.DigestOf(address)
}
