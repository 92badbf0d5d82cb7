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
	reported, unread := m.readSerial(ctx)
	if lister, ok := m.controller.(power.MACReader); ok {
		reported.MACs, unread.MACs = lister.MACs(ctx)
		m.adapters = lister
	}
	m.unread = unread
	return m.compare(ctx, reported, last)
}

// readSerial may read the MACs too, if the controller cannot leave them out.
func (m *Machine) readSerial(ctx context.Context) (power.Identity, power.Unread) {
	if reader, ok := m.controller.(power.SerialReader); ok {
		return reader.Serial(ctx)
	}
	reported, err := m.controller.Identity(ctx)
	return reported, power.Unread{Serial: err, UUID: err, MACs: err}
}

func (m *Machine) compare(ctx context.Context, reported power.Identity, last *marker.Marker) error {
	m.MACs = reported.MACs
	m.Identity = marker.Identity{Serial: reported.Serial, ServiceTag: reported.ServiceTag, UUID: reported.UUID}
	if m.Identity.IsEmpty() {
		m.Identity.Address = m.Route.addressDigest()
	}
	err := m.compareDeclared(ctx, last)
	if err == nil {
		err = m.compareStored(ctx, last)
	}
	if err == nil {
		err = m.checkUnread(ctx, last)
	}
	return err
}

// checkUnread lets a command do without a part of the identity that could not be read, if nothing depends on that part.
func (m *Machine) checkUnread(ctx context.Context, last *marker.Marker) error {
	unread, settings := m.unread, m.Route.settings
	failed := cmp.Or(unread.Serial, unread.UUID, unread.MACs)
	if failed == nil {
		return nil
	}
	var stored marker.Identity
	if last != nil {
		stored = last.Identity
	}
	confirmed := m.Identity.Confirmed != ""
	waived := m.Route.host == nil || settings.RequireIdentity != nil && !*settings.RequireIdentity
	var advice string
	switch {
	case ctx.Err() != nil, errors.Is(errors.Join(unread.Serial, unread.UUID, unread.MACs), power.ErrLogin):
	// The nodes of one chassis can share a serial number, so only the UUID tells them apart.
	case unread.UUID != nil && stored.UUID != "":
		failed = unread.UUID
	case !confirmed && unread.Serial != nil && (settings.Serial != "" || stored.Serial != ""):
	case confirmed || waived:
		if unread.Serial != nil && m.last != nil {
			m.Identity.Serial, m.Identity.ServiceTag = stored.Serial, stored.ServiceTag
		}
		return nil
	case errors.Is(failed, power.ErrUnreachable):
	case m.Identity.Serial != "":
		advice = ". To do without that, set bmc.serial to the number on the machine"
	default:
		advice = ". To do without that, set bmc.require_identity = false"
	}
	return fmt.Errorf("%s: reading which machine it belongs to: %w%s", m.Route, failed, advice)
}

func (m *Machine) compareStored(ctx context.Context, last *marker.Marker) error {
	reported := m.Identity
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
	if reported.Serial == "" || last.Serial == "" || reported.HasSerial(last.Serial) || last.HasSerial(reported.Serial) {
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

// compareDeclared checks what the BMC reports against bmc.serial and the host record.
func (m *Machine) compareDeclared(ctx context.Context, last *marker.Marker) error {
	route, reported := m.Route, &m.Identity
	if serial := strings.TrimSpace(route.settings.Serial); serial != "" && reported.Serial != "" {
		if !reported.HasSerial(serial) {
			const advice = "Correct bmc.address, or bmc.serial."
			return mismatch{"serial number", serialsOf(*reported), "bmc.serial is", serial, advice}.errorFor(route, ErrWrongMachine)
		}
		reported.Confirmed = marker.BySerial
	}
	host := route.host
	if host == nil {
		return nil
	}
	if marker.MachineOf(host).SharesMAC(m.MACs) {
		reported.Confirmed = cmp.Or(reported.Confirmed, marker.ByMAC)
	}
	hasUUIDs := uuid.Validate(host.UUID) == nil && reported.UUID != ""
	sameUUID := hasUUIDs && marker.SameUUID(reported.UUID, host.UUID)
	if sameUUID {
		reported.Confirmed = cmp.Or(reported.Confirmed, marker.ByUUID)
	}
	if err := m.compareMACs(ctx, last); err != nil {
		return err
	}
	// A hypervisor's name for a VM need not be the UUID that its firmware reports.
	if hasUUIDs && !sameUUID && !host.IsVM() {
		return mismatch{"UUID", reported.UUID, "the host record has", host.UUID, "Correct bmc.address, or the host's uuid."}.errorFor(route, ErrWrongMachine)
	}
	return nil
}

func serialsOf(identity marker.Identity) string {
	if identity.ServiceTag == "" || identity.ServiceTag == identity.Serial {
		return identity.Serial
	}
	return identity.Serial + " and service tag " + identity.ServiceTag
}

// compareMACs refuses a BMC that lists MACs and none of the host's, unless something firmer says that the machine is the right one.
// Many BMCs leave out add-in cards, or list them only with the network adapters.
func (m *Machine) compareMACs(ctx context.Context, last *marker.Marker) error {
	own, recorded := marker.MachineOf(m.Route.host), recordedMACs(m.Route.host)
	if m.Identity.Confirmed != "" || len(recorded) == 0 || (marker.Machine{MACs: recorded}).SharesMAC(m.MACs) {
		return nil
	}
	if last != nil && last.Confirmed != "" && last.BootMAC() == own.BootMAC() && m.Identity.Agrees(last.Identity) {
		return nil
	}
	listed := m.MACs
	m.AddAdapterMACs(ctx)
	switch {
	case own.SharesMAC(m.MACs):
		m.Identity.Confirmed = marker.ByMAC
	case len(listed) > 0 && m.unread.MACs == nil:
		return mismatch{"MACs", strings.Join(m.MACs, ", "), "the host record has", strings.Join(recorded, ", "),
			"Correct bmc.address or the host's MAC. " + PartialMACsAdvice}.errorFor(m.Route, ErrWrongMachine)
	}
	return nil
}

// PartialMACsAdvice is for a BMC whose MACs are not those expected.
const PartialMACsAdvice = "If the BMC lists only some of the machine's NICs, set bmc.serial to the number on the machine."

// AddAdapterMACs adds to the MACs of an identified machine those of its network adapters, which are slow to read.
func (m *Machine) AddAdapterMACs(ctx context.Context) {
	if m.adapters == nil {
		return
	}
	all := slices.Concat(m.MACs, m.adapters.AdapterMACs(ctx))
	slices.Sort(all)
	m.MACs, m.adapters = slices.Compact(all), nil
}

// MayHaveOtherMACs reports whether an identified machine can be a host's although it lists none of that host's MACs.
func (m *Machine) MayHaveOtherMACs() bool {
	return len(m.MACs) == 0 || m.unread.MACs != nil || m.Identity.Confirmed != ""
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
