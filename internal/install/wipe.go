package install

// This file decides about a wipe. A wipe is a build whose operating system is the wipe script, or one that the BMC
// carries out. So it is claimed, armed and booted by the steps of an install, and the host is never armed to install.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// The settings of a wipe that can answer a Refusal.
const (
	SettingAllowErase Setting = "allow_erase"
	SettingMethod     Setting = "method"
	SettingWipeSystem Setting = "operatingsystem_id"
)

const howToWipeAgain = "It is not started again by itself: to wipe the machine again, change the triggers of its foreman_disk_wipe."

// WipeRequest is the configuration of a wipe whose triggers its state does not hold.
type WipeRequest struct {
	PowerRequest
	Triggers marker.Digest
	// Serial is the consent.
	Serial string
	Method marker.WipeMethod
	// System is the operating system whose provisioning template is the wipe script. It is zero in a plan that does not know it.
	System   foreman.ID
	Firmware power.Firmware
	// Timeout bounds checking, arming and booting, and EraseTimeout the erasing.
	Timeout, EraseTimeout time.Duration
	// Planned is what the plan found, as far as it could tell.
	Planned WipePlan
}

// WipePlan is what a plan found out about a wipe.
type WipePlan struct {
	// NoErase is true if applying is known to start no wipe.
	NoErase bool
	// LastInstall is the install time of what is erased, as text. It is empty if that is not known.
	LastInstall string
}

// Wiped is a wipe that has succeeded.
type Wiped struct {
	marker.Wipe
	Record      hosts.RecordKey
	LastInstall string
}

type wipeAction int

const (
	keepWipe   wipeAction = iota // these triggers have left the machine blank
	finishWipe                   // an earlier run started it
	resumeWipe                   // the host is armed, and the machine may not have been started
	startWipe
)

// wiping is an operation whose build is a wipe.
type wiping struct {
	*operation
	request WipeRequest
	history *marker.History
}

func (r WipeRequest) asBuild() Request {
	build := Request{
		Host: r.Host, Triggers: marker.WipeTriggers(r.Serial, r.Triggers), Boot: BootNetwork, Firmware: r.Firmware,
		Shutdown: r.Shutdown, Limits: r.Limits, BMC: r.BMC, Timeout: r.Timeout,
	}
	if r.Method == marker.WipeByRedfish {
		build.Boot = BootDefault
	}
	return build
}

func (in *Installer) newWiping(ctx context.Context, request WipeRequest, host *foreman.Host) (*wiping, error) {
	op, err := in.newOperation(ctx, request.asBuild(), host, nil)
	if err == nil {
		_, err = in.CheckRecord(request.Record, host)
	}
	return &wiping{operation: op, request: request}, err
}

// isOwn reports whether the host's marker is that of a wipe for these triggers.
func (w *wiping) isOwn() bool { return w.marker.IsWipe() && w.marker.Triggers == w.Triggers }

// lastInstall does not change when the wipe's own script reports, which Foreman takes for an install.
func (w *wiping) lastInstall() string {
	installedAt := w.host.InstalledAt.Time
	if w.isOwn() {
		installedAt = w.marker.InstalledAt
	}
	if installedAt.IsZero() {
		return "never"
	}
	return installedAt.UTC().Format(time.RFC3339)
}

// decideWipe is the decision table of a wipe. It asks no BMC.
func (w *wiping) decideWipe(ctx context.Context) (wipeAction, error) {
	last := w.marker
	started := w.isOwn() && last.WipeStarted(w.host)
	switch {
	case started && last.Wipe.Outcome == "" && last.Phase == marker.Claimed && last.Status(w.host) == marker.StatusPending:
		return resumeWipe, nil
	case started && last.Wipe.Outcome == "":
		return finishWipe, nil
	case started && last.Wipe.Outcome == marker.WipeFailed:
		return 0, w.refuse(SettingTriggers, "The wipe of host %s has failed",
			"It was started for these triggers and did not succeed, so the disks may still hold data, and the machine counts as in use. "+howToWipeAgain)
	case started && marker.UseWith(w.host, last) == "":
		return keepWipe, w.checkNoNewFacts(ctx)
	case started:
		return 0, w.refuseUsedTriggers()
	case w.host.Build && !marker.IsArmedForWipe(w.host):
		return 0, w.refuse(SettingHost, "Host %s is armed for an install, so it is not wiped",
			"Nothing was changed. "+armedRisk+"\n\nWait for the install to end, or "+howToStop+".")
	default:
		return startWipe, nil
	}
}

// checkNoNewFacts looks for the one sign of use that a record need not show.
func (w *wiping) checkNoNewFacts(ctx context.Context) error {
	hasFacts, err := marker.HasFacts(ctx, w.Foreman, w.host.ID, w.marker)
	if err != nil {
		return fmt.Errorf("reading its facts: %w", err)
	}
	if hasFacts {
		return w.refuseUsedTriggers()
	}
	return nil
}

// refuseUsedTriggers can neither erase nor report success: a renamed resource looks the same as a second retirement.
func (w *wiping) refuseUsedTriggers() error {
	return w.refuse(SettingTriggers, "Host %s has already had a wipe for these triggers",
		"The machine has been used since, or its record has changed, so it may hold data again. Nothing was changed.\n\n"+
			"To wipe it again, change triggers. Otherwise remove this foreman_disk_wipe, which touches nothing.")
}

// checkHistory reads the machine's other records. The audits also have the script's report, so this shows that it can be read.
func (w *wiping) checkHistory(ctx context.Context) (err error) {
	known := w.knownMachine()
	known.Serial = strings.TrimSpace(w.request.Serial)
	w.history, err = w.Records.History(ctx, known, w.host)
	switch {
	case errors.Is(err, foreman.ErrForbidden):
		return w.refuse(SettingHost, "Wiping host %s needs the view_audit_logs permission",
			"Foreman's audits have the machine's earlier wipes, and the report of this one. Nothing was changed.\n\nGive the Foreman account that permission.")
	case err == nil && slices.Contains(w.history.Done(), w.Triggers) && !w.isOwn():
		return w.refuseUsedTriggers()
	default:
		return err
	}
}

// checkWipe holds every check between the decision to wipe and the first write.
func (w *wiping) checkWipe(ctx context.Context) error {
	if err := w.CountErasure(w.host, SettingAllowErase); err != nil {
		return err
	}
	if err := w.checkSameHardware(); err != nil {
		return err
	}
	if w.request.Method == marker.WipeByScript {
		if err := w.checkWipeSystem(ctx); err != nil {
			return err
		}
	}
	if err := w.checkConsent(ctx); err != nil {
		return err
	}
	if err := w.checkHistory(ctx); err != nil {
		return err
	}
	if err := w.checkMachine(ctx); err != nil {
		return err
	}
	// Firmware that restarts to apply staged settings would use up the network boot.
	if w.request.Method == marker.WipeByScript {
		if err := w.checkBIOS(ctx); err != nil {
			return err
		}
	}
	return w.checkBootMAC(ctx)
}

// checkConsent opens the machine. Its serial number confirms it, once nothing else has spoken against it.
func (w *wiping) checkConsent(ctx context.Context) error {
	if _, err := w.Machines.Route(w.host, w.BMC); errors.Is(err, machine.ErrNoRoute) {
		return w.refuse(SettingBMC, "Host %s has no BMC, so it cannot be wiped", "Nothing was changed.\n\nSet bmc.address.")
	}
	if err := w.open(ctx); err != nil {
		return err
	}
	switch serial, consent := w.machine.Identity.Serial, strings.TrimSpace(w.request.Serial); {
	case serial == "":
		return w.refuse(SettingAllowErase, "The machine of host %s reports no serial number, so it is not wiped", fmt.Sprintf(
			"allow_erase must be the serial number that the machine's BMC reports, and %s gives none. Nothing was changed.\n\n"+
				"Use an ipmi:// or redfish:// address of a BMC that has one.", w.machine.Route))
	case !w.machine.Identity.HasSerial(consent):
		return w.refuse(SettingAllowErase, "allow_erase names another machine than that of host %s", fmt.Sprintf(
			"%s reports serial number %s, and allow_erase is %s. Nothing was changed.\n\n"+
				"Compare both with the number on the machine or in your inventory, and correct host_id, bmc.address or allow_erase.",
			w.machine.Route, serial, consent))
	}
	if err := w.machine.CheckOwner(ctx, w.view); err != nil {
		return err
	}
	confirmed, err := w.machine.Confirm(ctx)
	if err == nil && !confirmed {
		w.machine.Identity.Confirmed = marker.BySerial
	}
	return err
}

// CheckWipe runs the rules of Wipe, and writes nothing.
func (in *Installer) CheckWipe(ctx context.Context, request WipeRequest) (WipePlan, []Note, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err != nil {
		return WipePlan{}, nil, failed(err, "Cannot wipe "+request.Subject(nil), "Nothing was changed.")
	}
	w, err := in.newWiping(ctx, request, in.Hosts.asPlanned(host))
	defer w.close()
	w.notes = in.AlertsWithRoles(ctx, host)
	var plan WipePlan
	if err == nil {
		plan, err = w.planWipe(ctx)
	}
	return plan, w.notes, failed(err, "Cannot wipe host "+host.Name, "Nothing was changed.")
}

func (w *wiping) planWipe(ctx context.Context) (WipePlan, error) {
	action, err := w.decideWipe(ctx)
	plan := WipePlan{NoErase: action == keepWipe || action == finishWipe, LastInstall: w.lastInstall()}
	if err != nil || action == keepWipe {
		return plan, err
	}
	if action == finishWipe {
		w.note("This apply waits for the wipe of host "+w.host.Name, "An earlier run started it. It is not started again.")
		return plan, nil
	}
	err = w.checkWipe(ctx)
	if err == nil && w.request.Method == marker.WipeByRedfish {
		_, err = w.erasableDrives(ctx)
	}
	if isSilent(err) {
		w.note("The machine of host "+w.host.Name+" could not be checked", w.errorText(err)+". The apply checks again, and changes nothing if it cannot.")
		err = nil
	}
	if err != nil {
		return plan, err
	}
	detail := "allow_erase gives consent for the machine with serial number " + w.request.Serial + ". It is left off."
	if use := marker.UseWith(w.host, w.marker); use != "" {
		detail += " It is in use: " + use + "."
	}
	if w.machine != nil && w.machine.Power == power.On {
		detail += " It is running now."
	}
	w.note("This apply ERASES every disk of host "+w.host.Name, detail)
	return plan, nil
}

// CheckUnknownWipe is CheckWipe for a wipe of which some settings are known only after apply. Host is zero, or Serial empty, if that is one.
func (in *Installer) CheckUnknownWipe(ctx context.Context, request WipeRequest, newHost idtag.Tag) ([]Note, error) {
	subject := "the machine with serial number " + request.Serial
	if request.Serial == "" {
		subject = "a machine that is not known yet"
	}
	// No name tells two unknown machines apart, so only the apply counts the second.
	host, consent := &foreman.Host{Name: subject}, subject
	if created := in.Hosts.newHosts(newHost); request.Host == 0 && newHost != 0 && len(created) == 1 {
		host, subject = created[0], "host "+created[0].Name
	}
	if request.Host != 0 {
		known, err := in.Foreman.RecentHost(ctx, request.Host)
		if err != nil {
			return nil, failed(err, "Cannot wipe "+request.Subject(nil), "Nothing was changed.")
		}
		host, subject = known, "host "+known.Name
	}
	if err := in.CountErasure(host, SettingAllowErase); err != nil {
		return nil, err
	}
	return []Note{{"This apply may ERASE every disk of " + subject,
		"allow_erase gives consent for " + consent + ". Some settings of the wipe are known only after apply, which checks the machine."}}, nil
}

// WipeStatus is whether a wiped machine is still blank.
type WipeStatus string

// WipeUnknown is the status of a wipe whose host record is gone.
const (
	WipeIsBlank WipeStatus = "blank"
	WipeWasUsed WipeStatus = "used"
	WipeUnknown WipeStatus = "unknown"
)

// RefreshWipe goes by the host's record. It also returns that record's key, if it shows the wipe.
func (in *Installer) RefreshWipe(ctx context.Context, hostID foreman.ID, id string) (WipeStatus, *hosts.RecordKey, error) {
	host, err := in.Foreman.RecentHost(ctx, hostID)
	if errors.Is(err, foreman.ErrNotFound) {
		return WipeUnknown, nil, nil
	}
	if err != nil {
		return WipeUnknown, nil, failed(err, "Cannot read host "+hostID.String(), "")
	}
	switch last, _ := marker.On(host); {
	case last == nil || last.Wipe == nil || last.Wipe.ID != id:
		return WipeUnknown, nil, nil
	case marker.Use(host) != "":
		return WipeWasUsed, new(hosts.KeyOf(host)), nil
	default:
		return WipeIsBlank, new(hosts.KeyOf(host)), nil
	}
}
