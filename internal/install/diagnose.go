package install

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

const (
	explainWithin = 20 * time.Second
	shownEvents   = 8
	// An error shows at most this much of the installer's log.
	shownLogLines = 20
	shownLogRunes = 2000
)

// A build token is a UUID.
var anyUUID = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// diagnosis is what Foreman and the BMC show of an install that has gone wrong.
type diagnosis struct {
	host *foreman.Host
	// marker is zero if the host has none.
	marker marker.Marker
	status marker.Status

	// route is empty if the machine was not read, and machineNote then says why.
	route       string
	machineNote string
	power       power.State
	macs        []string
	progress    power.BootProgress
	events      eventLog

	log    foreman.InstallerLog
	logErr error
}

// explain returns paragraphs for the error of an install that failed, hung or did not become healthy.
// It takes up to explainWithin, even if ctx has ended. The marker and bmc may be nil.
func (in *Installer) explain(ctx context.Context, host *foreman.Host, last *marker.Marker, status marker.Status, bmc *machine.Settings) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainWithin)
	defer cancel()
	d := &diagnosis{host: host, status: status, power: power.Unknown}
	if last != nil {
		d.marker = *last
	}
	var reading sync.WaitGroup
	if status == marker.StatusFailed {
		reading.Go(func() {
			d.log, d.logErr = in.Foreman.InstallerLog(ctx, host.ID, append(in.Machines.Secrets(), host.Token))
		})
	}
	switch err := in.readMachine(ctx, d, last, bmc); {
	case err == nil:
	case errors.Is(err, machine.ErrNoRoute), errors.Is(err, machine.ErrNoCredentials) && bmc == nil:
		d.machineNote = "The machine's state is not known, since no BMC is. Set bmc (in modules/rack, console = true) to see its power state and event log."
	default:
		d.machineNote = "The machine's state could not be read: " + strings.Join(strings.Fields(in.errorText(err)), " ") + "."
	}
	reading.Wait()
	paragraphs := []string{d.likelyCause(), d.describeMachine(), d.describeEvents(), d.describeLog()}
	return strings.Join(slices.DeleteFunc(paragraphs, func(paragraph string) bool { return paragraph == "" }), "\n\n")
}

// readMachine fills in nothing unless the BMC belongs to the host's machine.
func (in *Installer) readMachine(ctx context.Context, d *diagnosis, last *marker.Marker, bmc *machine.Settings) error {
	route, err := in.routeTo(d.host, bmc)
	if err != nil {
		return err
	}
	opened, err := in.Machines.Observe(ctx, route)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }() // all has been read
	if err := opened.IdentifyAs(ctx, last); err != nil {
		return err
	}
	d.route = route.String()
	d.power = opened.Power
	d.macs = opened.MACs
	// A machine that is off may still show the progress of its last boot.
	if d.power == power.On {
		d.progress, _ = opened.BootProgress(ctx) // most BMCs report none, so the error only omits it too
	}
	d.events = in.readEventLog(ctx, opened, d.marker.BuildID)
	return nil
}

func (d *diagnosis) describeMachine() string {
	if d.route == "" {
		return d.machineNote
	}
	text := fmt.Sprintf("Power state: %s, according to %s.", d.power, d.route)
	if d.progress.Name != "" {
		text += " Boot progress: " + d.progress.Name + "."
	}
	return text
}

func (d *diagnosis) describeEvents() string {
	log := d.events
	heading := "New in the BMC's event log since the power-on"
	switch {
	case d.route == "", errors.Is(log.err, power.ErrUnsupported):
		return ""
	case log.err != nil:
		return "The BMC's event log could not be read: " + log.err.Error() + "."
	case len(log.entries) == 0 && log.sincePowerOn:
		return "The BMC's event log has no new entries since the power-on."
	case len(log.entries) == 0:
		return "The BMC's event log is empty."
	case !log.sincePowerOn:
		heading = "The last entries of the BMC's event log, which may be older than this install"
	case len(log.entries) > shownEvents:
		heading += fmt.Sprintf(", the last %d entries", shownEvents)
	}
	var lines []string
	for _, entry := range log.entries[max(0, len(log.entries)-shownEvents):] {
		line := entry.Message
		if !entry.Time.IsZero() {
			line = entry.Time.Format(time.DateTime) + "  " + line
		}
		lines = append(lines, line)
	}
	return heading + " (times are the BMC's):\n" + indented(lines)
}

func (d *diagnosis) describeLog() string {
	const wholeLog = "The whole log is on the host's page in Foreman, under the build status."
	switch {
	case d.status != marker.StatusFailed:
		return ""
	case errors.Is(d.logErr, foreman.ErrForbidden):
		return "To see the end of the installer's log here, give the Foreman account the view_audit_logs permission. " + wholeLog
	case d.logErr != nil:
		return "The installer's log could not be read from Foreman's audits (" + d.logErr.Error() + "). " + wholeLog
	case d.log.Text == "":
		return "Foreman's audits do not show the installer's log. " + wholeLog
	}
	heading := "The end of the installer's log:"
	if d.log.Trimmed {
		heading = "Foreman has kept only the first 64 KiB of the installer's log. The end of that part:"
	}
	// Foreman no longer shows the token of a build that has ended, but the marker has its digest.
	text := anyUUID.ReplaceAllStringFunc(d.log.Text, func(found string) string {
		if marker.DigestOf(found) == d.marker.Token {
			return "(hidden)"
		}
		return found
	})
	return heading + "\n" + indented(lastLines(text)) + "\n\n" + wholeLog
}

// lastLines also limits the characters: Foreman's stock templates send a log with its newlines removed.
func lastLines(text string) []string {
	if runes := []rune(text); len(runes) > shownLogRunes {
		text = "..." + string(runes[len(runes)-shownLogRunes:])
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return lines[max(0, len(lines)-shownLogLines):]
}

// indented keeps Terraform from wrapping the lines.
func indented(lines []string) string { return "  " + strings.Join(lines, "\n  ") }
