package ipmisim

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

// Chassis is what a BMC controls. A *machine.Machine is one.
type Chassis interface {
	IsOn() bool
	PowerOn()
	PowerOff()
	Shutdown()
	Reset()
	SetOverride(machine.Override)
	Override() machine.Override
}

// hookScript is what ipmi_sim gives to the shell, followed by words such as "get
// power". It uses only built-in commands, and two pipes that it inherits from the
// lab. ipmi_sim waits for each call, so two never overlap.
const hookScript = `ask() { echo "$*" >&3 && read -r answer <&4 && echo "$answer" && [ "$answer" != ` + refusal + ` ]; }; ask`

// refusal is the answer that makes ipmi_sim report an error.
const refusal = "unknown"

// bootNames are ipmi_sim's. It drops the persistent and EFI bits.
var bootNames = map[machine.Device]string{
	machine.NoOverride: "none",
	machine.Network:    "pxe",
	machine.Disk:       "default",
	machine.ISO:        "cdrom",
}

type hook struct {
	questions, answers *os.File
	childEnds          []*os.File // descriptors 3 and 4
}

func newHook() (*hook, error) {
	questions, childQuestions, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	childAnswers, answers, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, questions.Close(), childQuestions.Close())
	}
	return &hook{questions: questions, answers: answers, childEnds: []*os.File{childQuestions, childAnswers}}, nil
}

func (h *hook) closeChildEnds() {
	for _, end := range h.childEnds {
		_ = end.Close()
	}
}

// serve returns when ipmi_sim has exited.
func (h *hook) serve(config Config) {
	lines := bufio.NewScanner(h.questions)
	for lines.Scan() {
		question := lines.Text()
		request := fault.Request{Server: config.Machine.Name, Method: "IPMI", Path: question, Write: !strings.HasPrefix(question, "get ")}
		reply := refusal
		if config.Tap.See(request) == fault.None {
			reply = answer(config.Chassis, question)
		}
		_, _ = fmt.Fprintln(h.answers, reply) // fails only once nobody waits
	}
	_ = h.questions.Close()
	_ = h.answers.Close()
}

func answer(chassis Chassis, question string) string {
	switch question {
	case "get power":
		if chassis.IsOn() {
			return "power:1"
		}
		return "power:0"
	case "get boot":
		return "boot:" + bootNames[chassis.Override().Device]
	case "set power 1":
		chassis.PowerOn()
	case "set power 0":
		chassis.PowerOff()
	case "set shutdown 1":
		chassis.Shutdown()
	case "set reset 1":
		chassis.Reset()
	default:
		for device, name := range bootNames {
			if strings.TrimPrefix(question, "set boot ") == name {
				chassis.SetOverride(machine.Override{Device: device})
				return "done"
			}
		}
		return refusal
	}
	return "done"
}
