package machine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// Confirm reports whether an identified machine is known to be its host's. Unless Identify
// has shown that, it asks Foreman for the host's facts, and how its last install went.
func (m *Machine) Confirm(ctx context.Context) (bool, error) {
	host := m.Route.host
	if m.Identity.Confirmed != "" || m.askedForeman || host == nil || host.ID == 0 {
		return m.Identity.Confirmed != "", nil
	}
	alone, err := m.machines.Records.StartedAlone(ctx, host, m.last)
	if err != nil {
		return false, err
	}
	if alone {
		m.Identity.Confirmed = marker.ByInstall
		return true, nil
	}
	if !m.Identity.IsEmpty() && !m.machines.Foreman.CreatedHere(host) {
		if err := m.compareFacts(ctx); err != nil {
			return false, err
		}
	}
	m.askedForeman = true
	return m.Identity.Confirmed != "", nil
}

// systemSerialFacts are the names that Puppet, Ansible and subscription-manager give the machine's own serial number.
var systemSerialFacts = []string{"dmi::product::serial_number", "serialnumber", "product_serial", "ansible_product_serial", "dmi::system::serial_number"}

// compareFacts confirms the identity if any fact has it: some BMCs report the serial number of the board.
func (m *Machine) compareFacts(ctx context.Context) error {
	facts, err := m.machines.Foreman.SerialsInFacts(ctx, m.Route.host.ID)
	if err != nil && !errors.Is(err, foreman.ErrForbidden) {
		return fmt.Errorf("reading its facts: %w", err)
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(facts)), marker.Machine{Identity: m.Identity}.IsNamed) {
		m.Identity.Confirmed = marker.ByFacts
		return nil
	}
	for _, name := range systemSerialFacts {
		serial := power.CleanField(facts[name])
		if serial != "" && m.Identity.Serial != "" && !strings.EqualFold(serial, strings.TrimSpace(m.Route.settings.Replaces)) {
			const advice = "Correct bmc.address. If it is right and the facts are out of date, set bmc.serial to the number on the machine."
			return mismatch{"serial number", m.Identity.Serial, "the host's facts have", serial, advice}.errorFor(m.Route, ErrWrongMachine)
		}
	}
	return nil
}

// CheckCommand is the check of an identified machine before any command. A command that
// cuts its power needs a confirmed identity.
func (m *Machine) CheckCommand(ctx context.Context, cutsPower bool, view View) error {
	settings := m.Route.settings
	required := cutsPower && (m.Route.host != nil || strings.TrimSpace(settings.Serial) != "")
	if settings.RequireIdentity != nil {
		required = *settings.RequireIdentity
	}
	if err := m.CheckOwner(ctx, view); err != nil {
		return err
	}
	if confirmed, err := m.Confirm(ctx); confirmed || err != nil || !required {
		return err
	}

	cause := "the machine is running, and nothing confirms that " + m.Route.String() + " belongs to it"
	waiver := "To cut its power with no such check, set bmc.require_identity = false"
	if settings.RequireIdentity != nil {
		cause = "bmc.require_identity is set, and nothing confirms that " + m.Route.String() + " belongs to the machine"
		waiver = "Or remove bmc.require_identity"
	}
	advice := "It reports no serial number that bmc.serial could be compared with."
	if m.Identity.Serial != "" {
		advice = fmt.Sprintf("It reports serial number %s. Compare that with the number on the machine or in your inventory, and set bmc.serial.",
			m.Identity.Serial)
	}
	return fmt.Errorf("%w: %s.\n\n%s %s", ErrWrongMachine, cause, advice, waiver)
}

// View returns another host's record as the plan will leave it, or nil if it is to be left out.
type View func(*foreman.Host) *foreman.Host

// CheckOwner refuses an identified machine that the marker of another host names.
func (m *Machine) CheckOwner(ctx context.Context, view View) error {
	host := m.Route.host
	if host == nil || m.Route.VM {
		return nil
	}
	// The host's own MACs join the search, so that its answer also tells whether the machine is in use.
	others, err := m.machines.Records.Others(ctx, m.Known(), host.ID)
	if err != nil {
		return err
	}
	for _, other := range others {
		other = view(other)
		if other == nil {
			continue
		}
		theirs, _ := marker.On(other) // an unreadable one names no machine
		if theirs == nil || !theirs.HoldsArmed(other) && marker.Use(other) == "" {
			continue
		}
		byMAC := theirs.SharesMAC(m.MACs) && marker.MachineOf(other).SharesMAC(m.MACs)
		if !byMAC && (m.Identity.IsEmpty() || !m.Identity.Agrees(theirs.Identity)) {
			continue
		}
		advice := "If that is this same host, import it. If the hardware has moved, delete that record, or give its token bmc.replaces."
		hasOtherHardware := len(theirs.MACs) > 0 && !theirs.SharesMAC(marker.MACsOf(other))
		if !byMAC && (theirs.Confirmed == "" || hasOtherHardware) {
			// Their marker may be the wrong one of the two.
			if confirmed, err := m.Confirm(ctx); err != nil {
				return err
			} else if confirmed {
				continue
			}
			advice = "If it is right, set bmc.serial to the number on the machine. " + advice
		}
		return fmt.Errorf("%w: %s belongs to the machine of host %s (id %d)%s.\n\nCorrect bmc.address. %s",
			ErrWrongMachine, m.Route, other.Name, other.ID, m.serialInBrackets(), advice)
	}
	return nil
}

func (m *Machine) serialInBrackets() string {
	if m.Identity.Serial == "" {
		return ""
	}
	return ", with serial number " + m.Identity.Serial
}

// Known is all that identifies the machine: what its host record says, and what its BMC does.
func (m *Machine) Known() marker.Machine {
	known := marker.MachineOf(m.Route.host)
	known.Identity = m.Identity
	for _, mac := range m.MACs {
		if !slices.Contains(known.MACs, mac) {
			known.MACs = append(known.MACs, mac)
		}
	}
	return known
}

// UseHost compares an identified machine with the host that it turns out to be meant for.
func (m *Machine) UseHost(ctx context.Context, host *foreman.Host) error {
	m.Route.host = host
	return m.compare(ctx, power.Identity{Serial: m.Identity.Serial, ServiceTag: m.Identity.ServiceTag, UUID: m.Identity.UUID, MACs: m.MACs}, nil)
}
