package model

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
)

// This file adds BIOS settings to some histories: the BMC's part, the steps, and the rules.

const (
	readBIOS  = "bios"
	stageBIOS = "stage-bios"
	// profile is the one attribute that rows declare.
	profile = "PowerProfile"
	// biosTime is how long the firmware takes over staged settings.
	biosTime = 40 * time.Second
)

var profiles = []string{"Balanced", "Performance", "Efficient"}

// isBIOSSeed picks one history in seven, and none of a cluster.
func isBIOSSeed(seed uint64) bool { return seed/2%7 == 5 }

var biosMoves = []move{
	{"declare a BIOS setting", 12, onRow((*turn).declareBIOS)},
	{"declare a BMC account", 10, onRow((*turn).declareAccount)},
	{"change the BIOS by hand", 3, onNode((*turn).changeBIOS)},
	{"make the firmware refuse or accept", 3, onNode((*turn).toggleRefusal)},
}

// withBIOSSteps puts a step about the BIOS before some of the steps that run Terraform.
func (h history) withBIOSSteps(r *rand.Rand) history {
	var steps []step
	for _, next := range h.steps {
		if slices.ContainsFunc(runs, func(m move) bool { return m.name == next.name }) && chance(r, 60) {
			steps = append(steps, step{move: drawMove(r, biosMoves), seed: r.Uint64()})
		}
		steps = append(steps, next)
	}
	return history{h.seed, steps}
}

func (t *turn) declareBIOS(r *row) bool {
	return r.block == metal && set(t, r, "bios", &r.bios, append(profiles, "")...)
}

func (t *turn) changeBIOS(n *node) bool {
	if n.isVM || n.BIOS().Applying {
		return false
	}
	value := pick(t.random, profiles...)
	n.ChangeBIOS(func(bios *machine.BIOS) { bios.Attributes[profile] = value })
	return t.tell("someone sets the BIOS of %s to %s", n.Name, value)
}

func (t *turn) toggleRefusal(n *node) bool {
	n.refusesBIOS = !n.refusesBIOS
	n.RefuseBIOS(map[bool][]string{true: {profile}}[n.refusesBIOS]...)
	return t.tell("the firmware of %s refuses settings: %t", n.Name, n.refusesBIOS)
}

// observeBIOS ends the firmware's work after biosTime.
func (w *world) observeBIOS(n *node) {
	switch applying := n.BIOS().Applying; {
	case !applying:
		n.biosRun = nil
	case n.biosRun == nil:
		this := new(int)
		n.biosRun = this
		w.after(biosTime, func() {
			if n.biosRun == this {
				n.FinishBIOS()
				w.log(1, "    the firmware of %s has finished, and leaves %s", n.Name, n.BIOS().Current.Attributes[profile])
				w.observe(nil)
			}
		})
	}
}

func (n *node) hasStagedBIOS() bool {
	status := n.BIOS()
	return status.Applying || !status.Next.Equal(status.Current)
}

var _ power.BIOSController = redfishBMC{}

func valuesOf(settings machine.BIOS) power.BIOSValues {
	values := power.BIOSValues{Attributes: map[string]power.Value{}}
	for name, text := range settings.Attributes {
		values.Attributes[name] = power.Value{Kind: power.Text, Text: text}
	}
	return values
}

// BIOS shows a job only until it ends, so nothing but the values tells how it went.
func (b redfishBMC) BIOS(ctx context.Context) (bios power.BIOS, err error) {
	err = b.ask(ctx, fault.Request{Path: readBIOS}, nil, func(*operation, bool) {
		status := b.node.BIOS()
		bios = power.BIOS{Current: valuesOf(status.Current), Next: valuesOf(status.Next)}
		if b.node.hasStagedBIOS() {
			bios.Jobs = []power.BIOSJob{{ID: "1", State: map[bool]power.JobState{true: power.JobRunning, false: power.JobScheduled}[status.Applying]}}
		}
	})
	return bios, err
}

func (redfishBMC) BootEntries(context.Context) ([]power.BootEntry, error) { return nil, nil }

func (redfishBMC) AllowedValues(context.Context) map[string][]string { return nil }

func (b redfishBMC) StageBIOS(ctx context.Context, want power.BIOSValues) error {
	value := want.Attributes[profile].Text
	return b.ask(ctx, fault.Request{Path: stageBIOS, Body: value, Write: true}, func(*operation) {
		b.node.StageBIOS(func(next *machine.BIOS) { next.Attributes[profile] = value })
	}, nil)
}

// judgeBIOSCommand reports whether a command is one about BIOS settings, which the rules of an install do not cover.
func (w *world) judgeBIOSCommand(op *operation, n *node, command string) bool {
	if command == stageBIOS {
		w.seen[stagedSettings]++
		return true
	}
	if command == forceOff || command == softOff {
		w.require(!n.BIOS().Applying || w.racing || op.applies(powerType), "the firmware loses its power in the middle of a BIOS job", "%s", op)
	}
	if command != powerOn || !n.hasStagedBIOS() || op.applies(powerType) {
		return false
	}
	op.startedFor = n.BIOS().Next.Attributes[profile]
	if !op.applies(tokenType) {
		return false
	}
	w.require(!op.record.armed || w.racing || op.doubtsBIOS(), "an armed machine is started with BIOS settings staged, which use up its boot device", "%s", op)
	if !op.record.armed {
		w.seen[settingsBeforeInstall]++
	}
	return !op.record.armed
}

// doubtsBIOS is true if the BMC has refused to show its settings, and the provider goes on with a warning.
func (op *operation) doubtsBIOS() bool {
	n := op.reaches()
	return n != nil && op.p.struck == n.Name && op.p.trouble.fault != fault.None
}

// judgeBIOSArm is asked when a token arms its host.
func (w *world) judgeBIOSArm(op *operation) {
	if n := op.reaches(); n != nil && op.startedFor != "" && !w.racing {
		w.require(n.BIOS().Current.Attributes[profile] == op.startedFor, "rule 6: a host is armed, and its BIOS setting did not take", "%s", op)
	}
}

// judgeBIOSSuccess sees each create and update that succeeds.
func (w *world) judgeBIOSSuccess(op *operation) {
	n := op.reaches()
	switch {
	case n == nil || w.racing:
	case op.applies(biosType) && (op.prior == nil || !same(object{"": op.prior.value["attributes"]}, object{"": op.result["attributes"]})):
		w.require(n.BIOS().Next.Attributes[profile] == op.row.bios, "rule 6: a BIOS setting is reported, and is not staged", "%s", op)
	case op.applies(rebootType) && op.startedFor != "" && !op.doubtsBIOS():
		w.seen[settingsByRestart]++
		w.require(n.BIOS().Current.Attributes[profile] == op.startedFor, "rule 6: a restart succeeds, and its BIOS setting did not take", "%s", op)
	}
}
