package foreman

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// RegistrationStamp is the host parameter that is reserved for telling who looks
// after a self-registered record, and for which machine.
const RegistrationStamp = "terraform_registered"

var (
	// ErrNotSelfRegistered means that a record is not its machine's own doing.
	ErrNotSelfRegistered = errors.New("it is not a self-registered host")
	// ErrRegisteredAgain means that a machine has registered since the caller last read the record.
	ErrRegisteredAgain = errors.New("a machine has registered under its name since it was last read")
)

// Registrant names a self-registered record and the caller's claim on it. Foreman
// finds the record by name, so a machine and its replacement share one.
type Registrant struct {
	// Name is the whole name: a short one could match a machine in another domain.
	Name string
	// Holder is one word that tells this caller from others.
	Holder string
	// Machine, if set, tells a machine from its replacement. It is only stored hashed.
	Machine string
}

// registrationClaim is the value of the RegistrationStamp.
type registrationClaim struct {
	holder, machine string
	// registered is the host's InitiatedAt when the claim was made, in Unix time.
	registered int64
}

const anyMachine = "-"

func (r Registrant) claimOn(host *Host) registrationClaim {
	claim := registrationClaim{r.Holder, anyMachine, max(0, host.InitiatedAt.Unix())}
	if r.Machine != "" {
		claim.machine = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.Machine)))
	}
	return claim
}

func (c registrationClaim) String() string {
	return fmt.Sprintf("%s %s %d", c.holder, c.machine, c.registered)
}

func (h *Host) registrationClaim() registrationClaim {
	claim := registrationClaim{machine: anyMachine}
	stamp, _ := h.Parameter(RegistrationStamp)
	_, _ = fmt.Sscan(stamp.Text(), &claim.holder, &claim.machine, &claim.registered) // what is missing claims nothing
	return claim
}

// RegistrationHolder is the Holder of the last claim on the host, if there was one.
func (h *Host) RegistrationHolder() string { return h.registrationClaim().holder }

// CheckSelfRegistered returns ErrNotSelfRegistered for a record that Foreman
// manages, or that was made or installed on purpose: registering over a managed
// host makes it unmanaged, so that flag alone does not tell.
func (h *Host) CheckSelfRegistered() error {
	if h.Managed {
		return fmt.Errorf("Foreman manages %s (id %d), so %w", h.Name, h.ID, ErrNotSelfRegistered)
	}
	for _, name := range []string{CreationStamp, BuildMarker} {
		if _, found := h.Parameter(name); found {
			return fmt.Errorf("%s (id %d) has the parameter %s, which marks a host that Terraform created or installed, so %w", h.Name, h.ID, name, ErrNotSelfRegistered)
		}
	}
	return nil
}

// IsRegistrationParameter reports whether Foreman or Katello sets a host parameter as a machine registers.
func IsRegistrationParameter(name string) bool {
	return strings.HasPrefix(name, "host_registration_") || slices.Contains([]string{"host_packages", "host_update_packages", "kt_activation_keys"}, name)
}

// HostWithFullName reads the host that has exactly that name.
func (c *Client) HostWithFullName(ctx context.Context, name string) (*Host, error) {
	matches, err := c.thinHosts(ctx, equals("name", name))
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%w: no host that this account can see is named %q", ErrNotFound, name)
	}
	return c.Host(ctx, matches[0].ID)
}

// RegisteredHost reads a record afresh or, if that is gone, the one that its machine
// has made since: a deleted host comes back with its next facts, under a new id.
func (c *Client) RegisteredHost(ctx context.Context, id ID, name string) (*Host, error) {
	host, gone := c.Host(ctx, id)
	if !errors.Is(gone, ErrNotFound) {
		return host, gone
	}
	host, err := c.HostWithFullName(ctx, name)
	if err == nil && host.CheckSelfRegistered() != nil {
		return nil, gone
	}
	return host, err
}

// ClaimRegistration stamps a record as the registrant's, which keeps any earlier
// holder from deleting it. It returns the host as it then is.
func (c *Client) ClaimRegistration(ctx context.Context, id ID, registrant Registrant) (*Host, error) {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	host, err := c.Host(ctx, id)
	if err == nil {
		err = host.CheckSelfRegistered()
	}
	if err != nil {
		return nil, err
	}
	claim := registrant.claimOn(host)
	if host.registrationClaim() == claim {
		return host, nil
	}
	input := ParameterInput{Name: RegistrationStamp, Value: claim.String()}
	if stamp, found := host.Parameter(RegistrationStamp); found {
		_, err = c.UpdateHostParameter(ctx, id, stamp.ID, input)
	} else {
		_, err = c.CreateHostParameter(ctx, id, input)
	}
	host, readErr := c.Host(ctx, id)
	switch {
	case readErr == nil && host.registrationClaim() == claim:
		return host, nil
	case err != nil:
		return nil, err
	case readErr != nil:
		return nil, readErr
	}
	return nil, fmt.Errorf("%w: the parameter %s is not there, or the account lacks view_params", ErrIgnored, RegistrationStamp)
}

// DeleteRegisteredHost deletes a record, or the one that its machine has made
// since. It leaves one that another holder has claimed (ErrTakenOver), or whose
// last registration did not begin at the given time (ErrRegisteredAgain).
func (c *Client) DeleteRegisteredHost(ctx context.Context, id ID, registrant Registrant, registered Time) error {
	host, err := c.RegisteredHost(ctx, id, registrant.Name)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.DeleteHost(ctx, HostDeletion{ID: host.ID, Veto: func(host *Host) error {
		switch holder := host.RegistrationHolder(); {
		case holder != "" && holder != registrant.Holder:
			return ErrTakenOver
		case host.CheckSelfRegistered() == nil && host.InitiatedAt.After(registered.Time):
			return ErrRegisteredAgain
		}
		return host.CheckSelfRegistered()
	}})
	return err
}
