package model

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
)

// The requests of the model's BMC.
const (
	readState       = "state"
	readIdentity    = "identity"
	readBootEntries = "boot-entries"
	powerOn         = "on"
	forceOff        = "off"
	softOff         = "soft"
	readDrives      = "drives"
	eraseDrive      = "erase-"
	setBoot         = "boot"
)

// bmc keeps the contract of power.Controller and adds nothing to it.
type bmc struct {
	p      *process
	node   *node
	closed bool
}

func (p *process) dial(ctx context.Context, endpoint power.Endpoint) (controller power.Controller, err error) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	n := p.w.nodeAt(fmt.Sprintf("%s://%s", endpoint.Address.Protocol, endpoint.Address.HostPort()))
	if n == nil {
		return nil, p.w.silence(ctx)
	}
	p.logins++
	if n.redfish {
		return redfishBMC{&bmc{p: p, node: n}}, nil
	}
	return &bmc{p: p, node: n}, nil
}

// redfishBMC can also read the firmware's boot entries.
type redfishBMC struct{ *bmc }

var _ power.BootEntryReader = redfishBMC{}

func (b redfishBMC) InstalledSystem(ctx context.Context) (name string, err error) {
	err = b.ask(ctx, fault.Request{Path: readBootEntries}, nil, func(*operation, bool) { name = b.node.BootEntry() })
	return name, err
}

func (b redfishBMC) ErasableDrives(ctx context.Context) (drives []power.ErasableDrive, err error) {
	err = b.ask(ctx, fault.Request{Path: readDrives}, nil, func(*operation, bool) {
		for index := range machine.Drives {
			drives = append(drives, power.ErasableDrive{Drive: power.Drive{ID: strconv.Itoa(index)}})
		}
	})
	return drives, err
}

// EraseDrive loses the task of a command that the BMC drops.
func (b redfishBMC) EraseDrive(ctx context.Context, drive power.ErasableDrive) error {
	erased := false
	err := b.ask(ctx, fault.Request{Path: eraseDrive + drive.ID, Write: true}, func(op *operation) {
		b.p.w.eraseDrive(op, b.node, must(strconv.Atoi(drive.ID)))
		erased = true
	}, nil)
	if err == nil && !erased {
		return errors.New("the task was lost")
	}
	return err
}

func (w *world) silence(ctx context.Context) (err error) {
	w.unlocked(func() {
		select {
		case <-time.After(power.DefaultTimeout):
			err = power.ErrUnreachable
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	})
	return err
}

func (b *bmc) Close() error {
	b.p.w.locked(func() {
		if !b.closed {
			b.closed = true
			b.p.logins--
		}
	})
	return nil
}

// ask is one request. It calls answered if the reply arrives, and says there whether the reply is true.
func (b *bmc) ask(ctx context.Context, request fault.Request, work func(*operation), answered func(op *operation, truly bool)) error {
	p, w := b.p, b.p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	op := p.operationOf(ctx)
	if p.travel(op); ctx.Err() != nil || p.dead {
		return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, context.Canceled)
	}
	request.Server, request.Method = b.node.Name, "BMC"
	carryOut := func() {
		if request.Write {
			work(op)
			w.observe(op)
		}
	}

	chosen := p.send(op, request)
	switch chosen {
	case fault.Late:
		p.later(op, request, carryOut)
		return w.silence(ctx)
	case fault.Refused:
		return w.silence(ctx)
	case fault.ServerError:
		op.mayHaveStarted = op.mayHaveStarted && request.Path != powerOn
		return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, power.ErrBusy)
	case fault.DoneButError:
		carryOut()
		return errors.New("the BMC reports an unspecified error")
	case fault.ReplyLost:
		carryOut()
		return w.silence(ctx)
	case dropped:
	default:
		carryOut()
	}
	if answered != nil {
		answered(op, chosen != misleading)
	}
	return context.Cause(ctx)
}

func (b *bmc) State(ctx context.Context) (power.State, error) {
	state := power.Unknown
	err := b.ask(ctx, fault.Request{Path: readState}, nil, func(op *operation, truly bool) { state = op.notePower(b.node, truly) })
	return state, err
}

func (op *operation) notePower(n *node, known bool) power.State {
	op.lastPower = power.Unknown
	if known {
		op.p.read[n], op.lastPower = true, map[bool]power.State{true: power.On, false: power.Off}[n.on]
	}
	if op.lastPower == power.Off && op.applies(rebootType) && op.record != nil && op.means(n) {
		op.record.seenOffFor = op.row.kernel
	}
	return op.lastPower
}

func (b *bmc) Identity(ctx context.Context) (identity power.Identity, err error) {
	err = b.ask(ctx, fault.Request{Path: readIdentity}, nil, func(*operation, bool) {
		b.p.identified[b.node] = true
		identity = power.Identity{Serial: b.node.Serial, UUID: b.node.UUID}
		if b.node.redfish {
			identity.MACs = []string{b.node.MAC}
		}
	})
	return identity, err
}

func (b *bmc) PowerOn(ctx context.Context) error {
	return b.ask(ctx, fault.Request{Path: powerOn, Write: true}, func(*operation) { b.p.w.powerOn(b.node) }, nil)
}

func (b *bmc) ForceOff(ctx context.Context) error {
	return b.ask(ctx, fault.Request{Path: forceOff, Write: true}, func(*operation) { b.node.powerOff() }, nil)
}

func (b *bmc) Shutdown(ctx context.Context) error {
	return b.ask(ctx, fault.Request{Path: softOff, Write: true}, func(*operation) { b.node.powerOff() }, nil)
}

func (b *bmc) SetNextBoot(ctx context.Context, boot power.Boot) error {
	var override machine.Override
	if boot.Device == power.Network {
		override.Device = machine.Network
	}
	kept := false
	err := b.ask(ctx, fault.Request{Path: setBoot, Body: string(boot.Device), Write: true},
		func(*operation) { b.node.SetOverride(override) }, func(*operation, bool) { kept = b.node.Override() == override })
	if err == nil && !kept {
		return errors.New("the BMC did not keep the override")
	}
	return err
}
