package power

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// scriptedMachine takes a while over each command, on the test's fake clock.
type scriptedMachine struct {
	Controller
	state, during, next State
	due                 time.Time
	takes               time.Duration
	ignores             string
	sendErr, readErr    error
	sent                []string
}

func (m *scriptedMachine) State(context.Context) (State, error) {
	switch {
	case m.next == "":
		return m.state, nil
	case !time.Now().Before(m.due):
		return m.next, nil
	case m.during != "":
		return m.during, m.readErr
	default:
		return m.state, nil
	}
}

func (m *scriptedMachine) command(name string, result State) error {
	m.sent = append(m.sent, name)
	if m.ignores != name {
		m.next, m.due = result, time.Now().Add(m.takes)
	}
	return m.sendErr
}

func (m *scriptedMachine) PowerOn(context.Context) error  { return m.command("on", On) }
func (m *scriptedMachine) ForceOff(context.Context) error { return m.command("cut", Off) }
func (m *scriptedMachine) Shutdown(context.Context) error { return m.command("ask", Off) }

func TestTransitionsAreConfirmedAndNeverRepeated(t *testing.T) {
	const turnOn Shutdown = ""
	serverError := errors.New("status 500")
	tests := []struct {
		name         string
		machine      scriptedMachine
		how          Shutdown
		limits       Limits
		sent         string
		err          error
		surelyFailed bool
	}{
		{name: "already on", machine: scriptedMachine{state: On}},
		{name: "already off", machine: scriptedMachine{state: Off}, how: Force},
		{name: "slow to report off", machine: scriptedMachine{state: On, takes: 45 * time.Second}, how: Force, sent: "cut"},
		{
			name: "slower than the limit", machine: scriptedMachine{state: On, takes: 45 * time.Second}, how: Force,
			limits: Limits{Change: 30 * time.Second}, sent: "cut", err: ErrNotConfirmed,
		},
		{
			name: "powering off is not off", machine: scriptedMachine{state: On, during: Unknown, takes: time.Hour}, how: Force,
			sent: "cut", err: ErrNotConfirmed,
		},
		{name: "quiet while it changes", machine: scriptedMachine{state: Off, during: Unknown, readErr: ErrUnreachable, takes: time.Minute}, sent: "on"},
		{
			name:    "reads that are refused say nothing about the command",
			machine: scriptedMachine{state: Off, during: Unknown, readErr: WithCause(ErrBusy, ErrNotCarriedOut), takes: time.Hour},
			sent:    "on", err: ErrBusy,
		},
		{name: "unknown leads to no command", machine: scriptedMachine{state: Unknown}, err: ErrNotConfirmed, surelyFailed: true},
		{name: "reply lost", machine: scriptedMachine{state: Off, sendErr: ErrUnreachable}, sent: "on"},
		{name: "done but answered with an error", machine: scriptedMachine{state: Off, sendErr: serverError}, sent: "on"},
		{name: "refused because it is there already", machine: scriptedMachine{state: Off, sendErr: ErrNotCarriedOut}, sent: "on"},
		{name: "accepted and dropped", machine: scriptedMachine{state: Off, ignores: "on"}, sent: "on", err: ErrNotConfirmed, surelyFailed: true},
		{
			name: "unanswered, so it may yet arrive", machine: scriptedMachine{state: Off, ignores: "on", sendErr: ErrUnreachable},
			sent: "on", err: ErrUnreachable,
		},
		{name: "graceful", machine: scriptedMachine{state: On, takes: 5 * time.Minute}, how: Graceful, sent: "ask"},
		{name: "graceful never forces", machine: scriptedMachine{state: On, ignores: "ask"}, how: Graceful, sent: "ask", err: ErrNotConfirmed},
		{name: "force only after the grace", machine: scriptedMachine{state: On, takes: 5 * time.Minute}, how: GracefulThenForce, sent: "ask"},
		{name: "force after the grace", machine: scriptedMachine{state: On, ignores: "ask"}, how: GracefulThenForce, sent: "ask cut"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var err error
				if test.how == turnOn {
					_, err = TurnOn(t.Context(), &test.machine, test.limits)
				} else {
					err = TurnOff(t.Context(), &test.machine, test.how, test.limits)
				}
				if sent := strings.Join(test.machine.sent, " "); sent != test.sent {
					t.Errorf("sent %q, want %q", sent, test.sent)
				}
				if !errors.Is(err, test.err) || errors.Is(err, ErrNotCarriedOut) != test.surelyFailed {
					t.Errorf("got %v, want %v (surely failed: %t)", err, test.err, test.surelyFailed)
				}
			})
		})
	}
}

func TestInterruptDuringGraceForcesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		machine := &scriptedMachine{state: On, ignores: "ask"}
		if err := TurnOff(ctx, machine, GracefulThenForce, Limits{}); !errors.Is(err, context.Canceled) || len(machine.sent) != 1 {
			t.Errorf("got %v after %v", err, machine.sent)
		}
	})
}
