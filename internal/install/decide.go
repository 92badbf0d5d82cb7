package install

import (
	"context"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

type action int

const (
	keepMarker  action = iota // Foreman already holds these triggers
	keepState                 // the state already holds them
	recordOnly                // write the marker, and nothing else
	markBooted                // an interrupted run got as far as starting the machine
	resumeBuild               // the host is armed; boot it
	startBuild                // claim, arm and boot
)

type decision struct {
	action action
	// inUse says why the machine counts as in use, or is empty.
	inUse   string
	consent Consent
}

func (d decision) installs() bool { return d.action == resumeBuild || d.action == startBuild }

// decide is the decision table. The first rule that matches decides.
func (s *situation) decide(ctx context.Context) (decision, error) {
	stateHolds := s.held != nil && s.held.Triggers == s.Triggers
	markerHolds := s.marker != nil && s.marker.Triggers == s.Triggers
	switch {
	case markerHolds && (stateHolds || s.marker.Phase != Claimed || s.marker.reportedBack(s.host)):
		return decision{action: keepMarker}, nil
	case stateHolds:
		return decision{action: keepState}, nil
	case s.RecordOnly:
		return decision{action: recordOnly}, nil
	case s.host.ProvisionMethod == foreman.ProvisionImage:
		return decision{}, s.refuse(SettingHost, "Host %s is cloned from an image, so a build token cannot install it",
			"Arming it would re-image nothing. Remove this token; to get a fresh clone, replace the foreman_host.")
	case markerHolds && s.marker.holdsArmed(s.host):
		return s.carryOn(ctx)
	default:
		return s.judge(ctx)
	}
}

// carryOn decides about a claim that an interrupted run left armed.
func (s *situation) carryOn(ctx context.Context) (decision, error) {
	if s.Boot != BootNone && s.marker.Power != power.On {
		state, err := s.powerState(ctx)
		if err != nil || state == power.On {
			return decision{action: markBooted}, err
		}
	}
	if s.marker.status(s.host) == StatusExpired {
		return s.judge(ctx)
	}
	if !s.consents(s.marker.Consent) {
		return decision{}, s.refuse(Setting(s.marker.Consent), "Host %s is armed for a reinstall that no longer has consent",
			"An interrupted run armed it under "+string(s.marker.Consent)+", which is now withdrawn. "+armedRisk+
				" Give that consent again to finish the reinstall, or "+howToStop+".")
	}
	resume := decision{action: resumeBuild, consent: s.marker.Consent}
	if s.marker.InUse {
		resume.inUse = "it was so when an interrupted run armed it"
	}
	return resume, nil
}

// judge decides about triggers for which no build stands.
func (s *situation) judge(ctx context.Context) (decision, error) {
	if s.held != nil && s.reinstalledByAnother() {
		return decision{}, s.refuse(SettingTriggers, "Host %s has been reinstalled since this state was written",
			"Foreman records a build for triggers that are neither this state's nor the configured ones: the state or the saved plan is out of date, "+
				"or another configuration manages the host too. Nothing was changed.\n\n"+
				"Use the current state and plan again. If this state is the right one, apply once with record_only = true, and then change triggers again.")
	}
	reason, err := s.whyInUse(ctx)
	switch {
	case err != nil:
		return decision{}, err
	case reason == "":
		return decision{action: startBuild}, nil
	case s.held != nil && s.AllowReinstall:
		return decision{startBuild, reason, ConsentReinstall}, nil
	case s.held != nil:
		return decision{}, s.refuse(SettingAllowReinstall, "Host %s is in use, and reinstalling it needs allow_reinstall",
			"Its triggers have changed, which asks for a reinstall, and the machine is in use: "+reason+". Nothing was changed.\n\n"+
				"To erase and reinstall it, set allow_reinstall = true. To take the new triggers without installing, set record_only = true. Otherwise change triggers back.")
	case s.IfInUse == Erase:
		return decision{startBuild, reason, ConsentErase}, nil
	case s.IfInUse == Adopt:
		return decision{action: recordOnly, inUse: reason}, nil
	default:
		return decision{}, s.refuse(SettingIfInUse, "Host %s is in use, so it was not installed",
			"This token has not installed the machine before, and the machine is in use: "+reason+". Nothing was changed.\n\n"+
				`To take it over as it is, set if_in_use = "adopt". To erase and install it, set if_in_use = "erase".`)
	}
}

func (s *situation) reinstalledByAnother() bool {
	marker := s.marker
	if marker == nil || marker.Triggers == s.held.Triggers || marker.Triggers == s.Triggers {
		return false
	}
	return marker.Phase == Booted || marker.Phase == Claimed && marker.reportedBack(s.host)
}

func (s *situation) refuse(setting Setting, summary, detail string) error {
	return &Refusal{setting, fmt.Sprintf(summary, s.host.Name), detail}
}
