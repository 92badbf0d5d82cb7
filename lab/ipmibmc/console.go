package ipmibmc

import (
	"bytes"
	"context"
	"sync"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/hal"
	"github.com/bougou/go-ipmi/pkg/hal/mock"

	"terraform-provider-foreman/lab/machine"
)

func hardwareWithConsole(server *machine.Machine) hal.HAL {
	hardware := mock.New()
	hardware.SetConsole(&mock.Console{OpenHook: func(context.Context) (hal.ConsoleConn, error) {
		line := &serialLine{console: &server.Console}
		server.Console.Attach(&line.output)
		return line, nil
	}})
	return hardware
}

// configureConsole leaves serial-over-LAN at administrator level, as on Dell's BMCs.
func configureConsole(state *bmc.BMC, quirks Quirks) {
	const parameterEnable = 1
	state.Sessions.SetOnRemove(state.SOL.DeactivateBySession)
	if quirks.NoConsole {
		_ = state.SOL.Config().SetParam(parameterEnable, []byte{0}) // any value is accepted
	}
}

// ConsoleInUse reports whether a session has activated serial-over-LAN.
func (b *BMC) ConsoleInUse() bool { return b.state.SOL.ActiveSessionID(1) != 0 }

// CloseConsole disconnects the viewer of the console, and leaves it logged in.
func (b *BMC) CloseConsole() { b.state.SOL.CloseAll() }

// serialLine is the BMC's end of the serial port, for one viewer. It drops keystrokes.
type serialLine struct {
	console *machine.Console
	output  unsentOutput
}

func (l *serialLine) Write(keys []byte) (int, error)  { return len(keys), nil }
func (l *serialLine) SendBreak(context.Context) error { return hal.ErrNotSupported }

func (l *serialLine) Close() error {
	l.console.Attach(nil)
	return nil
}

func (l *serialLine) ReadAvailable(into []byte) (int, error) {
	l.output.mu.Lock()
	defer l.output.mu.Unlock()
	return copy(into, l.output.buffer.Next(len(into))), nil
}

type unsentOutput struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *unsentOutput) Write(output []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(output)
}
