package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/screen"
	"terraform-provider-foreman/power"
)

const (
	// connectWithin is the longest that a power-on waits for the console. The attempt then goes on in the background.
	connectWithin = 3 * time.Second
	// lastOutputWithin allows for a BMC that collects characters before it sends them.
	lastOutputWithin = 300 * time.Millisecond
)

var errConsoleSlow = errors.New("the BMC has not yet answered over IPMI")

// consoles has the captures of a run. The zero value is ready for use.
type consoles struct {
	mu       sync.Mutex
	captures map[foreman.ID]*capture
}

// capture is one host's serial console.
type capture struct {
	screen screen.Screen
	stop   context.CancelFunc
	// running is held for as long as the capture may have a session at the BMC.
	running sync.Mutex

	mu           sync.Mutex
	tokens       []string
	status       machine.ConsoleStatus
	hasConnected bool
}

// startConsole begins to capture a host's console, unless this run already does. It returns warnings, never an error.
// The capture outlives ctx: see Installer.background, which Close joins.
func (in *Installer) startConsole(ctx context.Context, host *foreman.Host, bmc machine.Settings) []Note {
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &capture{stop: stop, status: machine.ConsoleStatus{Err: errConsoleSlow}}
	if !in.consoles.add(host, c) {
		stop()
		return nil
	}
	route, err := in.Machines.Route(host, bmc)
	if err != nil {
		c.setStatus(machine.ConsoleStatus{Err: err, Final: true})
		return in.consoleWarnings(host, c)
	}
	connecting, answered := context.WithCancel(ctx)
	defer answered()
	in.background.start(ctx, func(run context.Context) {
		defer context.AfterFunc(run, stop)()
		c.running.Lock()
		defer c.running.Unlock()
		in.Machines.WatchConsole(watching, route, &c.screen, func(status machine.ConsoleStatus) {
			c.setStatus(status)
			answered()
		})
	})
	_ = backoff.Sleep(connecting, connectWithin) // the status tells how it ended
	if ctx.Err() != nil {
		return nil
	}
	return in.consoleWarnings(host, c)
}

// add reports whether the host had no capture yet. Either way, its build token will be hidden.
func (cs *consoles) add(host *foreman.Host, c *capture) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.captures == nil {
		cs.captures = map[foreman.ID]*capture{}
	}
	if cs.captures[host.ID] == nil {
		cs.captures[host.ID] = c
	}
	current := cs.captures[host.ID]
	current.mu.Lock()
	defer current.mu.Unlock()
	current.tokens = append(current.tokens, host.Token)
	return current == c
}

// remove returns nil if the host has no capture.
func (cs *consoles) remove(host foreman.ID) *capture {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.captures[host]
	delete(cs.captures, host)
	return c
}

func (c *capture) setStatus(status machine.ConsoleStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = status
	c.hasConnected = c.hasConnected || status.Err == nil
}

func (c *capture) isConnected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status.Err == nil
}

func (in *Installer) consoleWarnings(host *foreman.Host, c *capture) []Note {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status.Err == nil {
		return nil
	}
	next := "The install is not affected, but an error will not show the last screen. To stop this warning, remove console = true."
	switch {
	case errors.Is(c.status.Err, power.ErrConsoleInUse):
		next = "That viewer was left alone, and the install is not affected. The provider connects once the console is free."
	case errors.Is(c.status.Err, errConsoleSlow):
		next = "The install goes on, and the capture starts if the BMC answers. Check that IPMI over LAN is turned on, also for a Redfish address."
	case !c.status.Final:
		next = "The install is not affected, and the provider keeps trying."
	}
	return []Note{{"The console of host " + host.Name + " is not being captured", "Cause: " + in.errorText(c.status.Err) + ". " + next}}
}

// stopConsole ends the capture, and returns a paragraph with the last screen for an error, or "" if there was no capture.
func (in *Installer) stopConsole(host foreman.ID) string {
	c := in.consoles.remove(host)
	if c == nil {
		return ""
	}
	if c.isConnected() {
		time.Sleep(lastOutputWithin)
	}
	c.stop()
	c.running.Lock()
	defer c.running.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasConnected {
		return "The serial console was not captured: " + in.errorText(c.status.Err) + "."
	}
	text := describeScreen(&c.screen, slices.Concat(c.tokens, in.Machines.Secrets(), in.Foreman.Secrets()))
	if c.status.Err != nil {
		text = "The capture of the serial console was interrupted, so later output is missing: " + in.errorText(c.status.Err) + ".\n\n" + text
	}
	return text
}

// describeScreen indents the screen, because Terraform does not wrap such lines.
func describeScreen(console *screen.Screen, secrets []string) string {
	const advice = "To see the installer there, add console=ttyS0,115200 (on some machines ttyS1) to its kernel options."
	lastOutput := console.LastOutput()
	if lastOutput.IsZero() {
		return "The serial console has printed nothing since the capture began. Check that the firmware redirects its console to the BMC. " + advice
	}
	age := time.Since(lastOutput).Round(time.Second)
	lines := console.Lines(secrets)
	if len(lines) == 0 {
		return fmt.Sprintf("The serial console's screen is blank (last output %s ago). %s", age, advice)
	}
	const margin = "\n  | "
	text := foreman.HideLabelledSecrets(strings.Join(lines, "\n"))
	return fmt.Sprintf("The last screen of the serial console (last output %s ago):\n%s%s", age, margin, strings.ReplaceAll(text, "\n", margin))
}
