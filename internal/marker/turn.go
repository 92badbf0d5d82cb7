package marker

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// TurnParameter exists from before a host's before_install command until after its after_install command.
const TurnParameter = "terraform_turn"

// Turn is an install that has not yet ended with a healthy host. Its JSON is a stored format.
type Turn struct {
	Version int `json:"v"`
	// Group is the digest of the rollout's name, which is safe to search for. It is empty outside a rollout.
	Group    Digest `json:"group,omitempty"`
	Triggers Digest `json:"triggers"`
	// Ending is the digest of the settings that finish the turn. With it and the health check's port, another host's token can do that.
	Ending     Digest `json:"ending,omitempty"`
	TCPAddress string `json:"tcp_address,omitempty"`
	TCPPort    int    `json:"tcp_port,omitempty"`
	// Repair is true if an earlier install of this turn has already erased the machine.
	Repair bool `json:"repair,omitempty"`
	// Prepared is true once before_install has succeeded.
	Prepared bool         `json:"prepared,omitempty"`
	Failure  *TurnFailure `json:"failure,omitempty"`

	parameter foreman.Parameter
}

// TurnFailure is a build that failed, or that left its host unhealthy.
type TurnFailure struct {
	Reason  string `json:"reason"`
	BuildID string `json:"build_id"`
	// InstalledAt is the host's install time when it failed.
	InstalledAt time.Time `json:"installed_at"`
}

// TurnOn returns a host's unfinished turn, or nil. One that cannot be read counts as failed.
func TurnOn(host *foreman.Host) *Turn {
	parameter, found := host.Parameter(TurnParameter)
	if !found {
		return nil
	}
	turn := &Turn{parameter: parameter}
	if err := json.Unmarshal([]byte(parameter.Text()), turn); err == nil && turn.Version == version {
		return turn
	}
	failure := &TurnFailure{Reason: "Its " + TurnParameter + " parameter has been edited, or written by a newer release", InstalledAt: host.InstalledAt.Time}
	if last, _ := On(host); last != nil {
		failure.BuildID = last.BuildID
	}
	return &Turn{Failure: failure, parameter: parameter}
}

// HasFailed reports whether the turn failed, and the host has not been installed again since. The turn may be nil.
func (t *Turn) HasFailed(host *foreman.Host) bool {
	if t == nil || t.Failure == nil {
		return false
	}
	// The report of a wipe is not an install.
	last, _ := On(host)
	if last.IsWipe() || host.InstalledAt.After(t.Failure.InstalledAt) {
		return last.IsWipe()
	}
	return last == nil || last.BuildID == t.Failure.BuildID || last.Phase == Adopted || !last.CarriedOut(host)
}

// Started reports whether the turn's build has started the machine, so that its old system is gone. Either may be nil.
func (t *Turn) Started(host *foreman.Host, last *Marker) bool {
	return t != nil && last != nil && last.Triggers == t.Triggers && last.Phase != Adopted && last.CarriedOut(host)
}

// Write stores the turn.
func (t *Turn) Write(ctx context.Context, client *hosts.Client, host foreman.ID) error {
	t.Version = version
	id, err := store(ctx, client, host, t.parameter.ID, TurnParameter, t)
	if err == nil {
		t.parameter = foreman.Parameter{ID: id, Name: TurnParameter}
	}
	return err
}

// Delete ends the turn.
func (t *Turn) Delete(ctx context.Context, client *hosts.Client, host foreman.ID) error {
	if err := client.DeleteHostParameter(ctx, host, t.parameter); err != nil {
		return fmt.Errorf("deleting its %s parameter: %w", TurnParameter, err)
	}
	return nil
}

// InTurn returns the hosts that have an unfinished turn in a rollout.
func (r *Records) InTurn(ctx context.Context, group string) ([]*foreman.Host, error) {
	found, err := r.client.HostsWithParameters(ctx, []foreman.HostTerm{foreman.ParameterContains(TurnParameter, string(DigestOf(group)))})
	if err != nil {
		return nil, fmt.Errorf("searching for the unfinished turns of rollout %q: %w", group, err)
	}
	// The search also matches a parameter that a host only inherits.
	return slices.DeleteFunc(found, func(host *foreman.Host) bool { return TurnOn(host) == nil }), nil
}
