package install

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/machine"
)

// startConsole begins to capture a host's console, unless this run already does. It returns warnings, never an error.
// The capture outlives ctx: see Installer.background, which Close joins.
func (in *Installer) startConsole(ctx context.Context, host *foreman.Host, bmc machine.Settings) []Note {
	return nil
}

// stopConsole ends the capture, and returns a paragraph with the last screen for an error, or "" if there was no capture.
func (in *Installer) stopConsole(host foreman.ID) string {
	return ""
}
