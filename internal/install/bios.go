package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// BIOSRequest is the settings that one machine is to have.
type BIOSRequest struct {
	PowerRequest
	Settings power.BIOSSettings
}

// BIOSResult is how a machine's firmware stands. Nothing was written if its status has problems.
type BIOSResult struct {
	machine.BIOSStatus
	// Subject is what messages call the machine.
	Subject string
	Power   power.State
}

// StageBIOS stages the settings that the machine lacks, under its host's lock. It sends no power command.
func (in *Installer) StageBIOS(ctx context.Context, request BIOSRequest) (result BIOSResult, notes []Note, err error) {
	// An armed host is no obstacle: an install applies what is staged before it boots the installer.
	notes, err = in.command(ctx, request.PowerRequest, "set the BIOS of", anyHost, func(c *powerChange) (err error) {
		result.Subject = request.Subject(c.Target.Host)
		if err := c.open(ctx, false); err != nil {
			return err
		}
		result.BIOSStatus, err = c.machine.CompareBIOS(ctx, request.Settings)
		if err != nil || len(result.Problems) > 0 {
			return err
		}
		if err := c.checkLock(ctx); err != nil {
			return err
		}
		result.Power = c.machine.Power
		result.BIOSStatus, err = c.machine.StageBIOS(ctx, result.BIOSStatus, c.Limits)
		return failed(err, "Cannot set the BIOS of "+result.Subject,
			"The machine was not restarted. Some of the settings may be staged: the next apply writes only the others.")
	})
	return result, notes, err
}

// PlanBIOS compares the settings with the firmware. It fails only for the wrong machine: whatever else goes wrong is left to the apply.
func (in *Installer) PlanBIOS(ctx context.Context, request BIOSRequest) (BIOSResult, []Note, error) {
	target, err := in.Locate(ctx, request.PowerRequest)
	result := BIOSResult{Subject: request.Subject(target.Host)}
	var notes []Note
	if err == nil {
		err = in.inspect(ctx, target, func(opened *machine.Machine) (err error) {
			result.BIOSStatus, err = opened.CompareBIOS(ctx, request.Settings)
			if unstaged := result.Unstaged().Attributes; len(unstaged) > 0 {
				notes = noteUnlistedValues(result.Subject, unstaged, opened.AllowedValues(ctx))
			}
			return err
		})
	}
	switch {
	case err == nil:
		return result, notes, nil
	case errors.Is(err, machine.ErrWrongMachine), errors.Is(err, machine.ErrSharedBMC):
		return result, nil, failed(err, "Cannot set the BIOS of "+result.Subject, "Nothing was changed.")
	}
	notes, err = in.asPlanResult(request.PowerRequest, target, err)
	return result, notes, err
}

// noteUnlistedValues only warns, since the lists of real BMCs are incomplete.
func noteUnlistedValues(subject string, values map[string]power.Value, allowed map[string][]string) (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if choices := allowed[name]; len(choices) > 0 && !slices.Contains(choices, values[name].Text) {
			notes = append(notes, Note{"The BIOS of " + subject + " may refuse " + name,
				fmt.Sprintf("Its BMC does not list %q among the values: %s.", values[name].Text, strings.Join(choices, ", "))})
		}
	}
	return notes
}

// RefreshBIOS compares the settings with the firmware, and gives a silent BMC little time.
func (in *Installer) RefreshBIOS(ctx context.Context, request BIOSRequest) (result BIOSResult, err error) {
	target, err := in.Locate(ctx, request.PowerRequest)
	result.Subject = request.Subject(target.Host)
	if err == nil {
		result.BIOSStatus, err = in.Machines.RefreshBIOS(ctx, target.Route, target.Marker, request.Settings)
	}
	return result, err
}

// stagedBIOS returns a note in place of an error if the BMC only fails to show its BIOS, as some do until their machine has run.
func (in *Installer) stagedBIOS(ctx context.Context, opened *machine.Machine, subject string) (machine.StagedBIOS, []Note, error) {
	staged, err := opened.StagedBIOS(ctx)
	if errors.Is(err, machine.ErrBIOSUnreadable) {
		note := Note{"The BIOS settings of " + subject + " could not be read", "Nothing waits for them, since " + err.Error() + "."}
		return staged, []Note{note}, nil
	}
	return staged, nil, err
}
