// Package ipmisim runs OpenIPMI's ipmi_sim as the BMC of a simulated machine. It
// shares no code with the provider's driver, which makes it the independent check.
package ipmisim

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

const (
	program    = "ipmi_sim"
	startLimit = time.Minute
	startTries = 3
)

// Config describes one BMC.
type Config struct {
	Machine            *machine.Machine
	Username, Password string
	// Dir receives a folder of ipmi_sim's files. BMCs may share it.
	Dir string
	// Chassis, if set, is switched and booted in place of Machine, which then only names it and has the serial console.
	Chassis Chassis
	// Tap, if set, sees each command that reads or changes the power or the boot device, with a Path such as "set power 1".
	// ipmi_sim answers the others by itself. It can fail in only one way, so every fault acts as fault.ServerError.
	Tap *fault.Tap
}

// BMC is one running ipmi_sim.
type BMC struct {
	port    int
	process *os.Process
	exited  chan struct{}
	folder  string
	serial  net.Listener
}

// Available says how to install ipmi_sim if it is absent.
func Available() error {
	if _, err := exec.LookPath(program); err != nil {
		return errors.New("ipmi_sim is not on PATH: install OpenIPMI (apt-get install openipmi, or dnf install OpenIPMI-lanserv)")
	}
	return nil
}

// Start returns once ipmi_sim listens on a free loopback port.
func Start(config Config) (*BMC, error) {
	if err := errors.Join(Available(), checkCredentials(config)); err != nil {
		return nil, err
	}
	if config.Chassis == nil {
		config.Chassis = config.Machine
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(config.Dir, "ipmi_sim-")
	if err != nil {
		return nil, err
	}
	serial, err := serveConsole(&config.Machine.Console)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	b := &BMC{folder: folder, serial: serial}
	// Another program can take the port before ipmi_sim does.
	for range startTries {
		err = b.launch(config)
		if err == nil {
			return b, nil
		}
	}
	return nil, errors.Join(err, serial.Close(), os.RemoveAll(folder))
}

// claimedPorts holds the ports of the simulators that are starting. They allow
// their address to be reused, so two on one port would not fail.
var claimedPorts sync.Map

func claimPort() (int, error) {
	for {
		probe, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, err
		}
		address, _ := probe.LocalAddr().(*net.UDPAddr)
		_, taken := claimedPorts.LoadOrStore(address.Port, true)
		if err := probe.Close(); err != nil || !taken {
			return address.Port, err
		}
	}
}

func (b *BMC) launch(config Config) (err error) {
	b.port, err = claimPort()
	if err != nil {
		return err
	}
	defer claimedPorts.Delete(b.port)
	if err := writeFiles(b.folder, b.port, b.serial.Addr().String(), config); err != nil {
		return err
	}
	hook, err := newHook()
	if err != nil {
		return err
	}
	defer hook.closeChildEnds()
	go hook.serve(config)

	command := exec.Command(program, "-p", "-c", lanFile, "-f", commandFile, "-s", ".")
	command.Dir, command.ExtraFiles = b.folder, hook.childEnds
	// ipmi_sim exits when its console closes, so it ends with this process however that ends.
	if _, err := command.StdinPipe(); err != nil {
		return err
	}
	console, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		return err
	}
	b.process = command.Process
	b.exited = make(chan struct{})
	limit := time.AfterFunc(startLimit, func() { _ = command.Process.Kill() })
	// The first prompt comes after the port is bound and the commands have run.
	greeting, err := bufio.NewReader(console).ReadString('>')
	limit.Stop()
	go func(exited chan struct{}) {
		defer close(exited)
		_, _ = io.Copy(io.Discard, console)
		_ = command.Wait() // it is always killed
	}(b.exited)
	if err != nil {
		return fmt.Errorf("ipmi_sim did not start from %s: %s", filepath.Join(b.folder, lanFile), strings.TrimSpace(greeting))
	}
	return nil
}

// Address is where the BMC listens, such as ipmi://127.0.0.1:41623.
func (b *BMC) Address() string { return fmt.Sprintf("ipmi://127.0.0.1:%d", b.port) }

// Close ends the process and removes its files, which hold the password.
func (b *BMC) Close() {
	_ = b.process.Kill() // it may have exited
	<-b.exited
	_ = b.serial.Close()
	_ = os.RemoveAll(b.folder) // the owner of Dir removes what is left
}
