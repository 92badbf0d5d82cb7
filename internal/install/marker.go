package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// markerVersion changes only if an older release would misread a marker. Adding
// a field that it may ignore does not change it.
const markerVersion = 1

// ErrBadMarker means that the marker parameter holds something unreadable.
var ErrBadMarker = errors.New("its " + foreman.BuildMarker + " parameter cannot be understood")

// Digest stands for a set of triggers, or a token, without revealing it.
type Digest string

// DigestOf gives the same digest for no triggers and for empty ones.
func DigestOf(triggers map[string]*string) Digest {
	if triggers == nil {
		triggers = map[string]*string{}
	}
	encoded, _ := json.Marshal(triggers) // strings always encode, and keys are sorted
	return digest(string(encoded))
}

func digest(text string) Digest {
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

// Consent is the setting that allowed a machine in use to be erased.
type Consent string

// NoConsent is that of a machine that was not in use.
const (
	NoConsent        Consent = ""
	ConsentErase     Consent = "if_in_use"
	ConsentReinstall Consent = "allow_reinstall"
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
	// Released is true once a claim is known to have left the host unarmed.
	Released bool `json:"released,omitempty"`

	Token Digest `json:"token,omitempty"`
	Group string `json:"group,omitempty"`
	// ISO is true until the image that the build mounts has been ejected.
	ISO bool `json:"iso,omitempty"`
	reach.Identity
}

// completeFrom takes from the state's copy a boot, or a token, that Foreman was never told of.
func (m *Marker) completeFrom(own *Marker) {
	if m != nil && own != nil && m.BuildID == own.BuildID && m.Phase == Claimed {
		m.Phase, m.Token = own.Phase, own.Token
	}
}

// markerOn returns nil if the host shows no marker.
func markerOn(host *foreman.Host) (*Marker, error) {
	parameter, found := host.Parameter(foreman.BuildMarker)
	if !found {
		return nil, nil
	}
	var marker Marker
	err := json.Unmarshal([]byte(parameter.Text()), &marker)
	switch {
	case marker.Version > markerVersion:
		return nil, fmt.Errorf("%w: a newer release of this provider wrote it. Upgrade the provider", ErrBadMarker)
	case parameter.Hidden:
		return nil, fmt.Errorf("%w: it is hidden. Clear its hidden flag in Foreman", ErrBadMarker)
	case err != nil || marker.Version < 1 || marker.BuildID == "" || marker.Phase != Claimed && marker.Phase != Booted && marker.Phase != Adopted:
		return nil, fmt.Errorf("%w: it has been edited. Restore it from Foreman's audit log, or delete it", ErrBadMarker)
	}
	return &marker, nil
}

// readMarker also makes sure that a marker which does not show is really absent.
func (in *Installer) readMarker(ctx context.Context, host *foreman.Host) (*Marker, error) {
	if len(host.Parameters) > 0 {
		return markerOn(host)
	}
	// Without view_params every list reads as empty. One probe answers for the whole run.
	in.probing.Lock()
	defer in.probing.Unlock()
	if in.canReadMarkers {
		return nil, nil
	}
	switch _, err := in.Foreman.HostParameter(ctx, host.ID, foreman.BuildMarker); {
	case errors.Is(err, foreman.ErrNotFound):
		in.canReadMarkers = true
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading its %s parameter: %w", foreman.BuildMarker, err)
	default:
		return nil, errChangedMeanwhile
	}
}

var errChangedMeanwhile = errors.New("another run has just written its " + foreman.BuildMarker + " parameter. Let that run finish, then plan again")

// markerSlot writes the marker of one host.
type markerSlot struct {
	client    *foreman.Client
	host      foreman.ID
	parameter foreman.ID // zero while there is none
}

func (in *Installer) slotOf(host *foreman.Host) *markerSlot {
	parameter, _ := host.Parameter(foreman.BuildMarker)
	return &markerSlot{client: in.Foreman, host: host.ID, parameter: parameter.ID}
}

// write stores a marker through the single-parameter route, which leaves other
// parameters alone and lets only one of several first claims succeed.
func (s *markerSlot) write(ctx context.Context, marker Marker) error {
	marker.Version = markerVersion
	encoded, err := json.Marshal(marker)
	if err != nil {
		return err
	}
	input := foreman.ParameterInput{Name: foreman.BuildMarker, Value: string(encoded), Type: "string"}
	var stored foreman.Parameter
	if s.parameter != 0 {
		stored, err = s.client.UpdateHostParameter(ctx, s.host, s.parameter, input)
	}
	// Any client that sends a whole parameter list deletes the marker.
	if s.parameter == 0 || errors.Is(err, foreman.ErrNotFound) {
		stored, err = s.client.CreateHostParameter(ctx, s.host, input)
	}
	if foreman.InDoubt(err) {
		if found, readErr := s.client.HostParameter(ctx, s.host, foreman.BuildMarker); readErr == nil && found.Text() == input.Value {
			stored, err = found, nil
		}
	}
	failure, refused := errors.AsType[*foreman.Error](err)
	switch {
	case refused && len(failure.Fields["name"]) > 0:
		return errChangedMeanwhile
	case err == nil && stored.Text() != input.Value:
		err = foreman.ErrIgnored
	}
	if err != nil {
		return fmt.Errorf("writing its %s parameter: %w", foreman.BuildMarker, err)
	}
	s.parameter = stored.ID
	return nil
}
