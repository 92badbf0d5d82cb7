package machine

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// Observe opens a machine during or after its install, to see what it is doing. A BMC that is silent
// is not remembered as such, since BMCs often are while their machine boots, and a power command may follow.
func (m *Machines) Observe(ctx context.Context, route Route) (*Machine, error) {
	// ReadWrite tells a machine that is off from a BMC proxy that is failing.
	return m.open(ctx, route, ReadWrite, func(attempt login, err error) {
		if errors.Is(err, power.ErrLogin) {
			m.noteFailure(attempt, err)
		}
	})
}

// IdentifyAs is Identify for the machine that a build was started on. It also refuses
// a BMC that differs from the build's in a way that a new install would accept. The marker may be nil.
func (m *Machine) IdentifyAs(ctx context.Context, build *marker.Marker) error {
	if err := m.Identify(ctx, build); err != nil {
		return err
	}
	if build == nil || m.Route.VM {
		return nil
	}
	otherAddress := build.Address != "" && !m.Identity.Agrees(build.Identity) && m.Identity.Confirmed == ""
	if m.Identity.Contradicts(build.Identity) || otherAddress {
		return fmt.Errorf("%w: %s is not the BMC of the machine that the install was started on. Correct bmc.address", ErrWrongMachine, m.Route)
	}
	return nil
}

// BootProgress is zero if the BMC reports none.
func (m *Machine) BootProgress(ctx context.Context) (power.BootProgress, error) {
	reader, ok := m.controller.(power.BootProgressReader)
	if !ok {
		return power.BootProgress{}, nil
	}
	return reader.BootProgress(ctx)
}

// RecentEvents returns the newest entries of the BMC's event log, oldest first.
// Its error wraps power.ErrUnsupported if there is no log to read.
func (m *Machine) RecentEvents(ctx context.Context, limit int) ([]power.Event, error) {
	reader, ok := m.controller.(power.EventLogReader)
	if !ok {
		return nil, power.ErrUnsupported
	}
	return reader.RecentEvents(ctx, limit)
}

// Secrets are the passwords and keys of all BMC accounts, and the proxy's password.
func (m *Machines) Secrets() []string {
	var secrets []string
	for _, account := range m.allCredentials() {
		key := bytes.TrimRight(account.Key[:], "\x00")
		secrets = append(secrets, account.Password, account.NextPassword, string(key), hex.EncodeToString(key))
	}
	if m.Defaults.Proxy != nil {
		password, _ := m.Defaults.Proxy.User.Password()
		secrets = append(secrets, password)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}
