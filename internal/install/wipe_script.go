package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// scriptStopsWithin is how long a script has to turn its machine off after its report.
const scriptStopsWithin = 30 * time.Second

// checkWipeSystem sets what the host is armed with. It refuses an operating system that could give the machine anything but the wipe script.
func (w *wiping) checkWipeSystem(ctx context.Context) error {
	id := w.request.System
	if id == 0 {
		return nil
	}
	refuse := func(problem string) error {
		return w.refuse(SettingWipeSystem, "operatingsystem_id cannot wipe host %s", problem+
			" Nothing was changed.\n\nUse the operatingsystem_id of this provider's modules/wipe, and give that module the host's architecture.")
	}
	system, err := w.Foreman.OperatingSystem(ctx, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return refuse("Foreman has no operating system " + id.String() + ".")
	}
	if err != nil {
		return fmt.Errorf("reading the wipe's operating system: %w", err)
	}
	// A host group can choose any template of the operating system in place of the default.
	for _, template := range system.ProvisionTemplates() {
		text, err := w.Foreman.TemplateText(ctx, template.ID)
		if err != nil {
			return fmt.Errorf("reading the template %q: %w", template.Name, err)
		}
		if !strings.Contains(text, reportHeading) {
			return refuse(fmt.Sprintf("The provisioning template %q of %s is not the wipe script, so it might install the machine.",
				template.Name, system.Title))
		}
	}
	hasArchitecture := slices.ContainsFunc(system.Architectures, func(ref foreman.Ref) bool { return ref.ID == w.host.ArchitectureID })
	switch {
	case w.lock == nil && (w.Catalog.editsSystems() || !system.HasDefaultProvisionTemplate()):
		// This run may complete it.
		return nil
	case !system.HasDefaultProvisionTemplate() || len(system.Media) == 0 || len(system.PartitionTables) == 0:
		return refuse(system.Title + " lacks a default provisioning template, a medium or a partition table.")
	case w.host.ArchitectureID != 0 && !hasArchitecture:
		return refuse(fmt.Sprintf("%s is not for the architecture %s.", system.Title, w.host.ArchitectureName))
	}
	w.content.values = hosts.Content{OperatingSystemID: id, MediumID: system.Media[0].ID, PartitionTableID: system.PartitionTables[0].ID}
	return w.checkScriptIsServed(ctx, system)
}

// checkScriptIsServed refuses a host that Foreman would arm, and then send no script.
func (w *wiping) checkScriptIsServed(ctx context.Context, system *foreman.OperatingSystem) error {
	for _, template := range system.ProvisionTemplates() {
		offered, err := w.Foreman.OffersTemplate(ctx, template.ID, w.host)
		if err != nil {
			return fmt.Errorf("reading the template %q: %w", template.Name, err)
		}
		if !offered {
			return w.refuse(SettingWipeSystem, "Foreman would not serve the wipe script to host %s", fmt.Sprintf(
				"The template %q is not in the host's organization and location. Nothing was changed.\n\n"+
					"Add organization %s to organization_ids of modules/wipe, and location %s to its location_ids.",
				template.Name, w.host.OrganizationID, w.host.LocationID))
		}
	}
	return nil
}

// startScript arms the host with the wipe's operating system, and boots the machine.
func (w *wiping) startScript(ctx context.Context, action wipeAction) error {
	d := decision{action: startBuild, inUse: "it is to be wiped", consent: marker.ConsentWipe}
	if action == resumeWipe {
		d.action = resumeBuild
		// The power-on of the interrupted run has arrived.
		if w.machine.Power == power.On && w.contentChanges() == (hosts.Content{}) {
			w.noteBooted(ctx, w.writeMarker)
			return nil
		}
	}
	w.wipe.System, w.wipe.Replaced = w.request.System, hosts.ContentOf(marker.WithoutWipe(w.host))
	w.wipe.Order = marker.WipeOrder(w.wipe.ID, w.machine.Identity)
	if err := w.stopRollout(ctx); err != nil {
		return err
	}
	err := w.install(ctx, d)
	switch {
	case err == nil || !w.marker.IsWipe() || w.marker.BuildID != w.wipe.ID && action != resumeWipe:
	// The BMC did not show the start, but the script has run.
	case !w.host.Build && w.marker.ReportedBack(w.host):
		return nil
	case w.marker.Released:
		cleaning, cancel := withGracePeriod(ctx, cleanUpWithin)
		defer cancel()
		w.restoreSystem(cleaning)
	}
	return err
}

// scriptEnd is how a wait for the script ended.
type scriptEnd struct {
	// watched is true if the host left build mode during this wait.
	watched bool
	// off says that the machine has stayed off while its host was armed.
	off error
}

// awaitScript returns once the host has left build mode, or its machine has stayed off. Foreman takes a report with an expired token, so that ends nothing.
func (w *wiping) awaitScript(ctx context.Context) (scriptEnd, error) {
	host, last := w.host, *w.marker
	if !last.HoldsArmed(host) {
		return scriptEnd{}, nil
	}
	w.progress(ctx, "Host %s: waiting for the wipe script to report", host.Name)
	ctx, cancel := context.WithTimeout(ctx, w.request.EraseTimeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer w.poller.finish(host.ID, marker.StatusUnknown)
	booted, watching := last, make(chan struct{})
	booted.Phase = marker.Booted
	go func() {
		defer close(watching)
		stop(w.watchPower(ctx, host, &booted, &w.request.BMC))
	}()
	defer func() {
		stop(nil)
		<-watching
	}()

	for {
		err := w.poller.await(ctx, w.Foreman, host.ID, last.ClaimedAt)
		if errors.Is(err, errMachineOff) {
			return scriptEnd{true, err}, nil
		}
		if err == nil {
			var now *foreman.Host
			now, err = w.Foreman.Host(ctx, host.ID)
			if err == nil && !last.HoldsArmed(now) {
				return scriptEnd{watched: true}, nil
			}
			if err == nil || isTransient(err) || ctx.Err() != nil {
				continue
			}
		}
		return scriptEnd{}, &Failure{"The wipe of host " + host.Name + " has not finished", fmt.Errorf("the wait for its report ended: %w", err),
			"The host is still armed, for the wipe and not for an install, and its machine does not count as blank. Look at its console. " +
				"Applying again waits again. To give up, " + howToStop + "."}
	}
}

// finishScript judges the report of the wipe with this id.
func (w *wiping) finishScript(ctx context.Context, id string, end scriptEnd) error {
	last := w.marker
	switch {
	case !last.IsWipe() || last.BuildID != id:
		return &Failure{"The wipe of host " + w.host.Name + " did not succeed",
			errors.New("its " + hosts.BuildMarker + " parameter was replaced or deleted meanwhile"), notBlank}
	case last.Wipe.Outcome != "":
		// Another run has been quicker.
		_, err := w.decideWipe(ctx)
		return err
	case last.Status(w.host) == marker.StatusSuperseded:
		return w.fail(ctx, errors.New("someone has started another build of the host"))
	case !last.ReportedBack(w.host):
		return w.fail(ctx, fmt.Errorf("the script has not reported: %w", cmp.Or(end.off, errors.New("the build was cancelled"))))
	case last.Status(w.host) != marker.StatusFailed:
		return w.fail(ctx, errors.New("an installer has reported to Foreman, and not the wipe script"))
	}
	log, err := w.Foreman.InstallerLog(ctx, w.host.ID, w.Machines.Secrets())
	if err != nil {
		return fmt.Errorf("reading the script's report: %w", err)
	}
	report, err := parseWipeReport(log.Text, id)
	if err != nil {
		return w.fail(ctx, err)
	}
	if len(report.skipped) > 0 {
		last.Wipe.LeftStorage = true
		w.note("The wipe of host "+w.host.Name+" left out what is not a local disk",
			strings.Join(report.skipped, "\n")+"\n\nAn installer could overwrite these, so installing the machine still needs consent.")
	}
	switch off, err := w.stopAfterScript(ctx, end); {
	case err != nil:
		return err
	case !off:
		return w.fail(ctx, errors.New("the script erased the disks, but the machine has been started since"))
	}
	// The old system can have reported between the arming and the loss of its power.
	if w.host.LastReport.Before(w.host.InstalledAt.Time) {
		last.Wipe.Erased.LastReport = w.host.LastReport.Time
	}
	return w.succeed(ctx, report.disks)
}

// stopAfterScript cuts the power only of a machine whose report has just come. After an older one, it may be running something else.
func (w *wiping) stopAfterScript(ctx context.Context, end scriptEnd) (off bool, err error) {
	if err := w.checkConsent(ctx); err != nil {
		return false, err
	}
	if w.machine.Power == power.Off || w.machine.AwaitOff(ctx, min(w.InstallerGrace+time.Second, scriptStopsWithin)) == nil {
		return true, nil
	}
	w.machine.Power = power.Unknown
	state, err := w.powerState(ctx)
	if err != nil || state == power.Off || !end.watched {
		return state == power.Off, err
	}
	if err := w.lock.Check(ctx); err != nil {
		return false, err
	}
	return true, w.machine.TurnOff(ctx, power.Force, w.Limits)
}
