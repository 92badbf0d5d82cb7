// Package pyghmibmc runs pyghmi's IPMI server, on which VirtualBMC is built, as the BMC of a
// simulated machine. It shares no code with the provider's driver or with ipmi_sim.
package pyghmibmc

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

//go:embed server.py
var script string

// python is the first interpreter that has pyghmi. A distribution's package serves only its own, which need not be on PATH.
var python = sync.OnceValues(func() (string, error) {
	for _, candidate := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(candidate, "-c", "import pyghmi").Run() == nil {
			return candidate, nil
		}
	}
	return "", errors.New("python3 has no pyghmi: install it (apt-get install python3-pyghmi)")
})

// Available says how to install pyghmi if it is absent.
func Available() error {
	_, err := python()
	return err
}

// Config describes one BMC.
type Config struct {
	Machine            *machine.Machine
	Username, Password string
	// Tap, if set, sees each command that reaches the machine, with a Path such as "set power on". It injects no fault.
	Tap *fault.Tap
}

// BMC is one running server.
type BMC struct {
	port     string
	command  *exec.Cmd
	lifeline *os.File // the server exits when this closes, so it ends with this process however that ends
	served   chan struct{}
}

// Start returns once the server listens on a free loopback port.
func Start(config Config) (*BMC, error) {
	interpreter, err := python()
	if err != nil {
		return nil, err
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = watched.Close() }()
	command := exec.Command(interpreter, "-c", script)
	command.Env = append(os.Environ(), "BMC_USERNAME="+config.Username, "BMC_PASSWORD="+config.Password)
	command.ExtraFiles, command.Stderr = []*os.File{watched}, os.Stderr
	answers, inErr := command.StdinPipe()
	output, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	questions := bufio.NewScanner(output)
	if !questions.Scan() {
		return nil, errors.Join(errors.New("pyghmi's server did not start"), lifeline.Close(), command.Wait())
	}
	b := &BMC{port: questions.Text(), command: command, lifeline: lifeline, served: make(chan struct{})}
	go func() {
		defer close(b.served)
		for questions.Scan() {
			question := questions.Text()
			config.Tap.See(fault.Request{Server: config.Machine.Name, Method: "IPMI", Path: question, Write: strings.HasPrefix(question, "set ")})
			_, _ = fmt.Fprintln(answers, answer(config.Machine, question)) // fails only once nobody waits
		}
	}()
	return b, nil
}

// bootNames are pyghmi's. It drops the valid, persistent and EFI bits.
var bootNames = map[machine.Device]string{machine.NoOverride: "default", machine.Network: "network", machine.Disk: "hd", machine.ISO: "optical"}

func answer(chassis *machine.Machine, question string) string {
	switch question {
	case "get power":
		if chassis.IsOn() {
			return "on"
		}
		return "off"
	case "get boot":
		return bootNames[chassis.Override().Device]
	case "set power on":
		chassis.PowerOn()
	case "set power off":
		chassis.PowerOff()
	case "set power soft":
		chassis.Shutdown()
	}
	for device, name := range bootNames {
		if question == "set boot "+name {
			chassis.SetOverride(machine.Override{Device: device})
		}
	}
	return "done"
}

// Address is where the BMC listens, such as ipmi://127.0.0.1:41623.
func (b *BMC) Address() string { return "ipmi://127.0.0.1:" + b.port }

// Close ends the process.
func (b *BMC) Close() {
	_ = b.lifeline.Close() // nothing was written to it
	<-b.served
	_ = b.command.Wait() // a server that has died has failed its test already
}
