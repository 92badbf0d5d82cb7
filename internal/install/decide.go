package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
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
	consent marker.Consent
}

func (d decision) installs() bool { return d.action == resumeBuild || d.action == startBuild }

func (op *operation) stateHoldsTriggers() bool {
	return op.prior != nil && op.prior.Triggers == op.Triggers
}

// markerHoldsTriggers reports whether Foreman shows that nothing is left to do for these triggers.
func (op *operation) markerHoldsTriggers() bool {
	last := op.marker
	// A token that has only lost its state must not record the machine as in use again.
	if op.RecordOnly && !op.stateHoldsTriggers() && op.triggersBeforeWipe() == op.Triggers {
		return true
	}
	if last == nil || last.Triggers != op.Triggers {
		return false
	}
	waitsForUser := op.Boot == BootNone && last.HoldsArmed(op.host) && last.Start != marker.StartPending
	return op.stateHoldsTriggers() && !op.otherMachine || last.CarriedOut(op.host) || waitsForUser
}

// decide is the decision table. The first rule that matches decides.
func (op *operation) decide(ctx context.Context) (decision, error) {
	switch {
	case op.markerHoldsTriggers():
		return decision{action: keepMarker}, nil
	case op.stateHoldsTriggers():
		return decision{action: keepState}, nil
	case marker.IsArmedForWipe(op.host):
		return decision{}, RefuseDuringWipe(op.host, SettingHost)
	case op.RecordOnly:
		return decision{action: recordOnly}, nil
	case op.host.ProvisionMethod == foreman.ProvisionImage:
		return decision{}, op.refuse(SettingHost, "Host %s is cloned from an image, so a build token cannot install it",
			"Arming it would re-image nothing. Remove this token; to get a fresh clone, replace the foreman_host.")
	case op.marker.HoldsArmed(op.host) && op.marker.Triggers == op.Triggers:
		return op.decideResume(ctx)
	default:
		return op.decideNewBuild(ctx)
	}
}

// decideResume decides about a claim that an interrupted run left armed.
func (op *operation) decideResume(ctx context.Context) (decision, error) {
	if len(op.marker.MACs) > 0 && op.marker.BootMAC() != marker.MachineOf(op.host).BootMAC() {
		return op.decideNewBuild(ctx)
	}
	if op.Boot != BootNone && op.marker.Power != power.On {
		state, err := op.powerState(ctx)
		switch {
		case err != nil:
			return decision{}, err
		// Someone else has started it, with no boot device set.
		case state == power.On && op.marker.Start == marker.StartPending:
			return op.decideNewBuild(ctx)
		case state == power.On:
			return decision{action: markBooted}, nil
		}
	}
	if op.marker.Status(op.host) == marker.StatusExpired {
		return op.decideNewBuild(ctx)
	}
	if !op.consents(op.marker.Consent) {
		return decision{}, op.refuse(Setting(op.marker.Consent), "Host %s is armed for a reinstall that no longer has consent",
			"An interrupted run armed it under "+string(op.marker.Consent)+", which is now withdrawn. "+armedRisk+
				" Give that consent again to finish the reinstall, or "+howToStop+".")
	}
	resume := decision{action: resumeBuild, consent: op.marker.Consent}
	if op.marker.InUse {
		resume.inUse = "it was so when an interrupted run armed it"
	}
	return resume, nil
}

// decideNewBuild decides about triggers for which no build stands.
func (op *operation) decideNewBuild(ctx context.Context) (decision, error) {
	if op.prior != nil && op.reinstalledByAnother() {
		return decision{}, op.refuse(SettingTriggers, "Host %s has been reinstalled since this state was written",
			"Foreman records a build for triggers that are neither this state's nor the configured ones: the state or the saved plan is out of date, "+
				"or another configuration manages the host too. Nothing was changed.\n\n"+
				"Use the current state and plan again. If this state is the right one, apply once with record_only = true, and then change triggers again.")
	}
	consent, howToConsent := op.consent()
	reason, err := op.whyInUse(ctx)
	if unreadable, ok := errors.AsType[*unreadableEvidence](err); ok {
		if consent == marker.NoConsent {
			return decision{}, op.refuse(SettingIfInUse, "Cannot tell whether host %s is in use, so it was not installed",
				fmt.Sprintf("A sign of use could not be read: %v. Nothing was changed.\n\n%s Or, to erase the machine even if it is in use, %s.",
					unreadable, unreadable.step, howToConsent))
		}
		reason, err = "it may be: "+unreadable.Error(), nil
	}
	switch {
	case err != nil:
		return decision{}, err
	case reason == "":
		return decision{action: startBuild}, nil
	case consent != marker.NoConsent && op.triggersBeforeWipe() == op.Triggers:
		return decision{}, op.refuse(SettingTriggers, "Host %s has already been installed or adopted for these triggers",
			"That was before its last foreman_disk_wipe, and the machine is in use: "+reason+". Nothing was changed.\n\n"+
				"To erase and install it again, change triggers. To take it as it is, set record_only = true.")
	case consent != marker.NoConsent:
		return decision{startBuild, reason, consent}, nil
	case op.prior != nil:
		return decision{}, op.refuse(SettingAllowReinstall, "Host %s is in use, and reinstalling it needs allow_reinstall",
			"Its triggers have changed, which asks for a reinstall, and the machine is in use: "+reason+". Nothing was changed.\n\n"+
				"To erase and reinstall it, set allow_reinstall = true. To take the new triggers without installing, set record_only = true. "+
				"Otherwise change triggers back.")
	case op.IfInUse == Adopt:
		return decision{action: recordOnly, inUse: reason}, nil
	}
	advice := `To take it over as it is, set if_in_use = "adopt". To erase and install it, ` + howToConsent + "."
	if reason == poweredOn {
		advice = "If it holds nothing of value, turn it off and apply again. " + advice
	}
	return decision{}, op.refuse(SettingIfInUse, "Host %s is in use, so it was not installed",
		"This token has not installed the machine before, and the machine is in use: "+reason+". Nothing was changed.\n\n"+advice)
}

// consent returns the consent that the token gives to erase this machine, if any, and how it is given.
func (op *operation) consent() (consent marker.Consent, how string) {
	needed, how := marker.ConsentErase, `set if_in_use = "erase"`
	given := op.IfInUse == Erase
	switch {
	case op.prior != nil:
		needed, how, given = marker.ConsentReinstall, "set allow_reinstall = true", op.AllowReinstall
	// The plan of a token that has state says that it erases only with allow_reinstall,
	// and that alone was written for the machine that the token had before.
	case op.Prior != nil:
		how, given = how+" and allow_reinstall = true", given && op.AllowReinstall
	// A token whose first turn failed has no state, so its turn stands in for one.
	case !given && op.isRepair():
		needed, how, given = marker.ConsentReinstall, "set allow_reinstall = true", op.AllowReinstall
	}
	if !given {
		return marker.NoConsent, how
	}
	return needed, how
}

// isRepair reports whether new triggers follow an install that erased the machine and whose turn never ended.
func (op *operation) isRepair() bool {
	turn := marker.TurnOn(op.host)
	return turn != nil && turn.Repair || turn.Started(op.host, op.marker)
}

func (op *operation) reinstalledByAnother() bool {
	last := op.marker
	if last.IsWipe() {
		before := op.triggersBeforeWipe()
		return !op.isWiped(last) && !op.isRepair() && before != "" && before != op.prior.Triggers && before != op.Triggers
	}
	if last == nil || op.isRepair() || last.Triggers == op.prior.Triggers || last.Triggers == op.Triggers {
		return false
	}
	return last.Phase == marker.Booted || last.Phase == marker.Claimed && last.ReportedBack(op.host)
}
