package hosts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-foreman/foreman"
)

var (
	// ErrNotSelfRegistered means that a record was not created by its machine's registration.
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
	// Holder is one word that identifies this caller.
	Holder string
	// Machine, if set, distinguishes a machine from its replacement. It is only stored hashed.
	Machine string
	// Record is the record that the caller has, if it has one.
	Record RegisteredRecord
	// TakesOver lets the caller claim a record that any other holder has claimed.
	TakesOver bool
	// Succeeds, if set, lets it claim one whose holder starts with this text.
	Succeeds string
}

func (r Registrant) isHeldByAnother(host *foreman.Host) bool {
	holder := RegistrationHolder(host)
	return holder != "" && holder != r.Holder
}

// CheckClaim returns ErrNotSelfRegistered or ErrRegistrationHeld if the registrant may not claim the host.
func (r Registrant) CheckClaim(host *foreman.Host) error {
	if err := CheckSelfRegistered(host); err != nil {
		return err
	}
	succeeds := r.Succeeds != "" && strings.HasPrefix(RegistrationHolder(host), r.Succeeds)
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

func (r Registrant) claimOn(host *foreman.Host) registrationClaim {
	claim := registrationClaim{r.Holder, anyMachine, max(0, host.InitiatedAt.Unix())}
	if r.Machine != "" {
		claim.machine = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.Machine)))
	}
	return claim
}

func (c registrationClaim) String() string {
	return fmt.Sprintf("%s %s %d", c.holder, c.machine, c.registered)
}

func storedClaim(h *foreman.Host) registrationClaim {
	claim := registrationClaim{machine: anyMachine}
	stamp, _ := h.Parameter(RegistrationStamp)
	_, _ = fmt.Sscan(stamp.Text(), &claim.holder, &claim.machine, &claim.registered) // missing parts keep their defaults
	return claim
}

// RegistrationHolder is the Holder of the last claim on the host, if there was one.
func RegistrationHolder(h *foreman.Host) string { return storedClaim(h).holder }

// CheckSelfRegistered returns ErrNotSelfRegistered for a record that Foreman
// manages, or that was made or installed on purpose: registering over a managed
// host makes it unmanaged, so that flag alone is not enough.
func CheckSelfRegistered(h *foreman.Host) error {
	if h.Managed {
		return fmt.Errorf("Foreman manages %s (id %d), so %w", h.Name, h.ID, ErrNotSelfRegistered)
	}
	for _, name := range []string{CreationStamp, BuildMarker} {
		if _, found := h.Parameter(name); found {
			return fmt.Errorf("%s (id %d) has the parameter %s, which marks a host that Terraform created or installed, so %w",
				h.Name, h.ID, name, ErrNotSelfRegistered)
		}
	}
	return nil
}

// ClaimRegistration stamps a record as the registrant's, which keeps any other
// holder from changing or deleting it. It returns the host as it then is.
func (c *Client) ClaimRegistration(ctx context.Context, id foreman.ID, registrant Registrant) (*foreman.Host, error) {
	unlock, err := c.ownerLocks.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	host, err := c.Host(ctx, id)
	if err == nil {
		err = registrant.CheckClaim(host)
	}
	if err != nil {
		return nil, err
	}
	claim := registrant.claimOn(host)
	if storedClaim(host) == claim {
		return host, nil
	}
	stamp, _ := host.Parameter(RegistrationStamp)
	_, err = c.SetHostParameter(ctx, id, stamp.ID, TextParameter(RegistrationStamp, claim.String()))
	host, readErr := c.Host(ctx, id)
	switch {
	case readErr == nil && storedClaim(host) == claim:
		return host, nil
	case readErr == nil && registrant.CheckClaim(host) != nil:
		// Another holder created the parameter first.
		return nil, registrant.CheckClaim(host)
	case err != nil:
		return nil, err
	case readErr != nil:
		return nil, readErr
	}
	return nil, fmt.Errorf("%w: the parameter %s is not there, or the account lacks view_params", foreman.ErrIgnored, RegistrationStamp)
}

// ReleaseRegistration removes the holder's claim from a record, if it is there.
func (c *Client) ReleaseRegistration(ctx context.Context, id foreman.ID, holder string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptedLimit+c.Timeout())
	defer cancel()
	unlock, err := c.ownerLocks.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	host, err := c.Host(ctx, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	stamp, found := host.Parameter(RegistrationStamp)
	if !found || RegistrationHolder(host) != holder {
		return nil
	}
	return c.DeleteHostParameter(ctx, id, stamp)
}

// DeleteHook runs just before a host is deleted. An error stops the delete.
type DeleteHook func(context.Context, *foreman.Host) error

// DeleteRegisteredHost deletes a record, or the one that its machine has made
// since. It leaves one that another holder has claimed (ErrTakenOver), or whose
// last registration did not begin at the given time (ErrRegisteredAgain).
func (c *Client) DeleteRegisteredHost(ctx context.Context, registrant Registrant, registered foreman.Time, before DeleteHook) error {
	host, err := c.RegisteredHost(ctx, registrant)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.DeleteHost(ctx, HostDeletion{ID: host.ID, BeforeDelete: func(host *foreman.Host) error {
		switch {
		case registrant.isHeldByAnother(host):
			return ErrTakenOver
		case CheckSelfRegistered(host) == nil && host.InitiatedAt.After(registered.Time):
			return ErrRegisteredAgain
		}
		if err := CheckSelfRegistered(host); err != nil {
			return err
		}
		return before(ctx, host)
	}})
	return err
}
