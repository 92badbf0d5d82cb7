// Package marker holds the host parameters in which the provider keeps its own
// records, and the one definition of "in use".
package marker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/power"
)

// version changes only if an older release would misread a marker. Adding a
// field that it may ignore does not change it.
const version = 1

var (
	// ErrUnreadable means that the marker parameter holds something that cannot be parsed.
	ErrUnreadable = errors.New("its " + hosts.BuildMarker + " parameter cannot be understood")
	// ErrChanged means that a marker appeared after the host was read.
	ErrChanged = errors.New("another run has just written its " + hosts.BuildMarker + " parameter. Let that run finish, then plan again")
)

// Reserved lists the host parameters that belong to the provider.
var Reserved = []string{
	hosts.BuildMarker, hosts.CreationStamp, hosts.InheritedParameter, hosts.RegistrationStamp, lockParameter, rebootParameter, formerParameter, TurnParameter,
	healthyParameter,
}

// IsReserved reports whether a host parameter belongs to the provider.
func IsReserved(name string) bool { return slices.Contains(Reserved, name) }

// Digest stands for a set of triggers, a token or an address, without revealing it.
type Digest string

// DigestOfTriggers gives the same digest for no triggers and for empty ones.
func DigestOfTriggers(triggers map[string]*string) Digest {
	if triggers == nil {
		triggers = map[string]*string{}
	}
	encoded, _ := json.Marshal(triggers) // strings always encode, and keys are sorted
	return DigestOf(string(encoded))
}

// DigestOf is empty for an empty text.
func DigestOf(text string) Digest {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return Digest(hex.EncodeToString(sum[:16]))
}

// Phase is how far a build has been taken.
type Phase string

// A marker is Claimed before its host is armed and Booted once power-on is
// confirmed. An Adopted one records triggers for which nothing was installed.
const (
	Claimed Phase = "claimed"
	Booted  Phase = "booted"
	Adopted Phase = "adopted"
)

// Start says whether the machine of a Claimed build may have been started. Release 0.1.0 left it empty.
type Start string

const (
	// StartPending means that no power-on has been sent.
	StartPending Start = "pending"
	// StartSent is written just before the power-on.
	StartSent Start = "sent"
	// StartManual means that the host is armed for someone else to boot.
	StartManual Start = "manual"
)

// Consent is the setting that allowed a machine in use to be erased.
type Consent string

// NoConsent is that of a machine that was not in use.
const (
	NoConsent        Consent = ""
	ConsentErase     Consent = "if_in_use"
	ConsentReinstall Consent = "allow_reinstall"
	ConsentWipe      Consent = "allow_erase"
)

// Marker is Foreman's record of the latest build that a token asked for. Through
// it Foreman, and not the state file, knows whether a request was carried out.
// Its JSON is a stored format.
type Marker struct {
	Version  int    `json:"v"`
	BuildID  string `json:"id"`
	Triggers Digest `json:"triggers"`
	Phase    Phase  `json:"phase"`
	// InstalledAt is the host's install time before arming. Only a later one shows that this build ended.
	InstalledAt time.Time `json:"installed_at,omitzero"`
	// InUse outlives the facts and reports that showed it, which arming deletes.
	InUse   bool    `json:"in_use"`
	Consent Consent `json:"consent,omitempty"`

	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	// Power is the machine's last known state before it was started. If that is
	// not on, a machine that is on now may be installing, and is not restarted.
	Power power.State `json:"power,omitempty"`
	Start Start       `json:"start,omitempty"`
	// Released is true once a claim is known to have left the host unarmed.
	Released bool `json:"released,omitempty"`
	// OnForBIOS is true while the machine may be running only because it was started, unarmed, to apply BIOS settings.
	OnForBIOS bool `json:"on_for_bios,omitempty"`
	// Alone is true if the run that booted this build started no other machine.
	Alone bool `json:"alone,omitempty"`

	Token Digest `json:"token,omitempty"`
	Group string `json:"group,omitempty"`
	// ISO is true until the image that the build mounts has been ejected.
	ISO bool `json:"iso,omitempty"`
	// UsualBoot is the device that the BMC had for every boot before this build, by the BMC's name for it.
	UsualBoot string `json:"usual_boot,omitempty"`
	// Wipe is this build, or the last wipe before it.
	Wipe *Wipe `json:"wipe,omitempty"`

	Machine
}

// CompleteFrom takes from the state's copy a boot, or a token, that Foreman was never told of.
func (m *Marker) CompleteFrom(own *Marker) {
	if m != nil && own != nil && m.BuildID == own.BuildID && m.Phase == Claimed {
		m.Phase, m.Token = own.Phase, own.Token
	}
}

// On returns the host's marker, or nil if it shows none.
func On(host *foreman.Host) (*Marker, error) {
	parameter, found := host.Parameter(hosts.BuildMarker)
	if !found {
		return nil, nil
	}
	return parse(parameter)
}

func parse(parameter foreman.Parameter) (*Marker, error) {
	var marker Marker
	err := json.Unmarshal([]byte(parameter.Text()), &marker)
	switch {
	case marker.Version > version:
		return nil, fmt.Errorf("%w: a newer release of this provider wrote it. Upgrade the provider", ErrUnreadable)
	case parameter.Hidden:
		return nil, fmt.Errorf("%w: it is hidden. Clear its hidden flag in Foreman", ErrUnreadable)
	case err != nil || marker.Version < 1 || marker.BuildID == "" || !slices.Contains([]Phase{Claimed, Booted, Adopted}, marker.Phase):
		return nil, fmt.Errorf("%w: it has been edited. Restore it from Foreman's audit log, or delete it", ErrUnreadable)
	}
	return &marker, nil
}

// Writer writes the marker of one host.
type Writer struct {
	client    *hosts.Client
	host      foreman.ID
	parameter foreman.ID // zero while there is none
	// inFlight is true after an update that got no reply, and that may yet arrive.
	inFlight bool
}

// NewWriter starts from the marker that the host was read with.
func NewWriter(client *hosts.Client, host *foreman.Host) *Writer {
	parameter, _ := host.Parameter(hosts.BuildMarker)
	return &Writer{client: client, host: host.ID, parameter: parameter.ID}
}

// Write stores a marker. Of several runs that write a host's first one, only one succeeds.
func (w *Writer) Write(ctx context.Context, marker Marker) error {
	marker.Version = version
	// That update would undo the release. It cannot reach a parameter with a new id.
	if w.inFlight && marker.Released {
		if err := w.client.DeleteHostParameter(ctx, w.host, foreman.Parameter{ID: w.parameter, Name: hosts.BuildMarker}); err != nil {
			return fmt.Errorf("replacing its %s parameter: %w", hosts.BuildMarker, err)
		}
		w.parameter = 0
	}
	id, err := store(ctx, w.client, w.host, w.parameter, hosts.BuildMarker, marker)
	w.inFlight = w.parameter != 0 && foreman.MayStillRun(err)
	if errors.Is(err, hosts.ErrParameterExists) {
		return ErrChanged
	}
	if err == nil {
		w.parameter = id
	}
	return err
}

// WithdrawAlone clears the Alone flag of a build, if that is still the host's latest.
func WithdrawAlone(ctx context.Context, client *hosts.Client, host foreman.ID, buildID string) error {
	parameter, err := client.HostParameter(ctx, host, hosts.BuildMarker)
	if err != nil {
		return err
	}
	marker, err := parse(parameter)
	if err != nil || marker.BuildID != buildID {
		return err
	}
	marker.Alone = false
	_, err = store(ctx, client, host, parameter.ID, hosts.BuildMarker, marker)
	return err
}

// store writes a reserved parameter as JSON, and leaves the host's others alone. With id zero it creates it.
func store[Value any](ctx context.Context, client *hosts.Client, host, id foreman.ID, name string, value Value) (foreman.ID, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	stored, err := client.SetHostParameter(ctx, host, id, hosts.TextParameter(name, string(encoded)))
	// Any client that sends a whole parameter list deletes ours.
	if id != 0 && errors.Is(err, foreman.ErrNotFound) {
		stored, err = client.SetHostParameter(ctx, host, 0, hosts.TextParameter(name, string(encoded)))
	}
	if err != nil {
		return 0, fmt.Errorf("writing its %s parameter: %w", name, err)
	}
	return stored.ID, nil
}
