package machine

import (
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"
)

// Kind is a type of event.
type Kind string

// InstallFailed is logged only after FailNextInstall.
const (
	PowerOn         Kind = "power_on"
	PowerOff        Kind = "power_off"
	BootNetwork     Kind = "boot_network"
	BootISO         Kind = "boot_iso"
	BootDisk        Kind = "boot_disk"
	InstallStarted  Kind = "install_started"
	InstallFinished Kind = "install_finished"
	InstallFailed   Kind = "install_failed"
)

// Only a machine with a Startup logs these.
const (
	// InstallSpoiled is an installer that lost its power after its report and before its reboot, or that lost its ISO.
	InstallSpoiled Kind = "install_spoiled"
	SystemUp       Kind = "system_up"
	BootFailed     Kind = "boot_failed"
)

// Event is one line of the log.
type Event struct {
	Time    time.Time `json:"time"`
	Machine string    `json:"machine"`
	Kind    Kind      `json:"event"`
}

// Log is the machines' own record of what happened to them. The zero value is
// an empty log, and a nil one keeps nothing.
type Log struct {
	// Copy, if set, receives each event as a line of JSON.
	Copy io.Writer

	mu     sync.Mutex
	events []Event
}

func (l *Log) add(machine string, kind Kind) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	event := Event{Time: time.Now().UTC().Truncate(time.Millisecond), Machine: machine, Kind: kind}
	l.events = append(l.events, event)
	if l.Copy != nil {
		_ = json.NewEncoder(l.Copy).Encode(event) // there is nowhere to report a failed write
	}
}

// Events returns everything logged so far, in order.
func (l *Log) Events() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
}

// Of returns what one machine has done, in order.
func (l *Log) Of(machine string) []Kind {
	var kinds []Kind
	for _, event := range l.Events() {
		if event.Machine == machine {
			kinds = append(kinds, event.Kind)
		}
	}
	return kinds
}

// Count returns how many events of one kind a machine has logged.
func (l *Log) Count(machine string, kind Kind) int {
	return len(slices.DeleteFunc(l.Of(machine), func(other Kind) bool { return other != kind }))
}
