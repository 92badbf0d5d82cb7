package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

const (
	firstRegistrationPoll = 100 * time.Millisecond
	maxRegistrationPoll   = 5 * time.Second
	// A whole registration can fall between two thin searches, so the host is read in full after this many.
	pollsPerFullRead = 6
)

// ErrRegistrationFailed means that the machine has reported a failure of its registration script.
var ErrRegistrationFailed = errors.New("the machine reported that its registration failed: the cause is in the script's output on the machine")

// RegistrationGoal is how far a machine must have come.
type RegistrationGoal string

const (
	// GoalRegistration is the end of the registration script.
	GoalRegistration RegistrationGoal = "registration"
	// GoalRecord is a record out of build mode, which facts or a report are enough to make.
	GoalRecord RegistrationGoal = "record"
)

// AwaitRegistration waits until the registrant's machine has reached the goal. If
// ctx ends first, the error says what was last seen.
func (c *Client) AwaitRegistration(ctx context.Context, registrant Registrant, goal RegistrationGoal) (*foreman.Host, error) {
	watch := registrationWatch{client: c, name: registrant.Name}
	lastSeen, mayBeStale := "Foreman had not answered", true
	pause := backoff.Backoff{First: firstRegistrationPoll, Max: maxRegistrationPoll}
	for {
		switch host, err := watch.poll(ctx); {
		case ctx.Err() != nil:
		case errors.Is(err, foreman.ErrUnreachable), errors.Is(err, foreman.ErrServer), errors.Is(err, foreman.ErrNotFound):
			lastSeen = err.Error()
		case err != nil:
			return nil, err
		case host == nil:
			lastSeen = watch.describeMissing()
			mayBeStale = false
		case registrant.CheckClaim(host) != nil:
			return nil, registrant.CheckClaim(host)
		default:
			lastSeen = registrant.unmetReason(host, goal)
			if lastSeen == "" {
				return host, nil
			}
			// A failure that was there from the start may be that of an earlier machine.
			if failed := !host.Build && host.BuildStatus == foreman.StatusFailed; !failed {
				mayBeStale = false
			} else if !mayBeStale {
				return nil, ErrRegistrationFailed
			}
		}
		if pause.Wait(ctx) != nil {
			return nil, fmt.Errorf("at the last check, %s%.0w", lastSeen, ctx.Err()) // the cause is wrapped, and not printed
		}
	}
}

// unmetReason says why a host has not reached the goal. It is empty if it has.
func (r Registrant) unmetReason(host *foreman.Host, goal RegistrationGoal) string {
	record := "record " + host.ID.String()
	stored, wanted := storedClaim(host), r.claimOn(host)
	switch {
	case host.Build:
		return record + " was in build mode: the registration script had begun, and had not reported its end"
	case goal == GoalRecord:
		return ""
	case host.BuildStatus == foreman.StatusFailed:
		return record + " showed a registration that had failed"
	case host.InstalledAt.IsZero():
		return record + " existed, but no registration script had run to its end, as when facts or a report alone make a record"
	case stored.machine != anyMachine && wanted.machine != anyMachine && stored.machine != wanted.machine && stored.registered == wanted.registered:
		return record + " showed only the registration of the previous machine"
	}
	return ""
}

// registrationWatch follows a name with thin searches, and reads in full only what has changed.
type registrationWatch struct {
	client *Client
	name   string

	host *foreman.Host
	// similar are the hosts that have the name with a domain after it.
	similar    []foreman.Ref
	thinChecks int
}

// poll returns nil while there is no such host.
func (w *registrationWatch) poll(ctx context.Context) (*foreman.Host, error) {
	matches, err := w.client.hostsNamed(ctx, w.name)
	if err != nil {
		return nil, err
	}
	exact := slices.IndexFunc(matches, func(match foreman.Ref) bool { return match.Name == w.name })
	if exact < 0 {
		w.host = nil
		w.similar = matches
		return nil, nil
	}
	id := matches[exact].ID
	w.thinChecks++
	if w.host != nil && w.host.ID == id && w.thinChecks < pollsPerFullRead {
		armed, err := w.client.ArmedAmong(ctx, []foreman.ID{id})
		if err != nil || w.host.Build == (len(armed) > 0) {
			return w.host, err
		}
	}
	w.thinChecks = 0
	w.host, err = w.client.Host(ctx, id)
	return w.host, err
}

func (w *registrationWatch) describeMissing() string {
	text := fmt.Sprintf("no host that this account can see was named %q", w.name)
	if len(w.similar) > 0 {
		text += ", though there was " + describeHosts(w.similar)
	}
	return text
}
