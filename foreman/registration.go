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
	// ErrRegistrationHeld means that a record carries the claim of another holder.
	ErrRegistrationHeld = errors.New("another foreman_registered_host holds that record")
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
	// Record is the record that the caller has, if it has one.
	Record RegisteredRecord
	// TakesOver lets the caller claim a record that any other holder has claimed.
	TakesOver bool
	// Succeeds, if set, lets it claim one whose holder starts with this text.
	Succeeds string
}

func (r Registrant) isHeldByAnother(host *Host) bool {
	holder := host.RegistrationHolder()
	return holder != "" && holder != r.Holder
}

// CheckClaim returns ErrNotSelfRegistered or ErrRegistrationHeld if the registrant may not claim the host.
func (r Registrant) CheckClaim(host *Host) error {
	if err := host.CheckSelfRegistered(); err != nil {
		return err
	}
	succeeds := r.Succeeds != "" && strings.HasPrefix(host.RegistrationHolder(), r.Succeeds)
	if r.isHeldByAnother(host) && !r.TakesOver && !succeeds {
		return fmt.Errorf("the name is already taken by %s (id %d): %w", host.Name, host.ID, ErrRegistrationHeld)
	}
	return nil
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

// ClaimRegistration stamps a record as the registrant's, which keeps any other
// holder from changing or deleting it. It returns the host as it then is.
func (c *Client) ClaimRegistration(ctx context.Context, id ID, registrant Registrant) (*Host, error) {
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	host, err := c.Host(ctx, id)
	if err == nil {
		err = registrant.CheckClaim(host)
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
	case readErr == nil && registrant.CheckClaim(host) != nil:
		// Another holder created the parameter first.
		return nil, registrant.CheckClaim(host)
	case err != nil:
		return nil, err
	case readErr != nil:
		return nil, readErr
	}
	return nil, fmt.Errorf("%w: the parameter %s is not there, or the account lacks view_params", ErrIgnored, RegistrationStamp)
}

// ReleaseRegistration removes the holder's claim from a record, if it is there.
func (c *Client) ReleaseRegistration(ctx context.Context, id ID, holder string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptedLimit+c.config.Timeout)
	defer cancel()
	c.claims.mu.Lock()
	defer c.claims.mu.Unlock()
	host, err := c.Host(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	stamp, found := host.Parameter(RegistrationStamp)
	if !found || host.RegistrationHolder() != holder {
		return nil
	}
	return c.DeleteHostParameter(ctx, id, stamp.ID)
}

// DeleteRegisteredHost deletes a record, or the one that its machine has made
// since. It leaves one that another holder has claimed (ErrTakenOver), or whose
// last registration did not begin at the given time (ErrRegisteredAgain).
// It calls before just before the delete.
func (c *Client) DeleteRegisteredHost(ctx context.Context, registrant Registrant, registered Time, before func(context.Context, *Host) error) error {
	host, err := c.RegisteredHost(ctx, registrant)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.DeleteHost(ctx, HostDeletion{ID: host.ID, Veto: func(host *Host) error {
		switch {
		case registrant.isHeldByAnother(host):
			return ErrTakenOver
		case host.CheckSelfRegistered() == nil && host.InitiatedAt.After(registered.Time):
			return ErrRegisteredAgain
		}
		if err := host.CheckSelfRegistered(); err != nil {
			return err
		}
		return before(ctx, host)
	}})
	return err
}
