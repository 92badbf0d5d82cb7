package machine

import (
	"context"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/power"
)

// throughForeman controls a VM, or a BMC behind a smart proxy, by Foreman's power API.
type throughForeman struct {
	client *hosts.Client
	host   foreman.ID
	// hypervisor is set if vm is.
	hypervisor foreman.Hypervisor
	vm         bool
	access     Access
}

func (f *throughForeman) State(ctx context.Context) (power.State, error) {
	running, err := f.client.Running(ctx, f.host)
	switch {
	case err != nil:
		return power.Unknown, markBusy(err)
	case running:
		return power.On, nil
	case f.access == ReadOnly, f.hypervisor.Is(foreman.Libvirt), f.hypervisor.Is(foreman.VMware):
		return power.Off, nil
	}
	// A failing BMC proxy reads as off, and on the other hypervisors so does a VM that is stopping. Neither may lead to a command.
	confirm := f.client.ConfirmedOff
	if f.vm {
		confirm = f.client.VMConfirmedOff
	}
	off, err := confirm(ctx, f.host)
	if !off {
		return power.Unknown, err
	}
	return power.Off, nil
}

func (f *throughForeman) PowerOn(ctx context.Context) error { return f.send(ctx, foreman.PowerStart) }

func (f *throughForeman) ForceOff(ctx context.Context) error {
	if f.vm {
		return f.send(ctx, f.hypervisor.Power().Force)
	}
	return f.send(ctx, foreman.PowerStop)
}

func (f *throughForeman) Shutdown(ctx context.Context) error {
	if !f.vm {
		return f.send(ctx, foreman.PowerSoft)
	}
	// The guest's tools may have stopped since the check.
	if err := f.checkCanAsk(ctx); err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	return f.send(ctx, f.hypervisor.Power().Shutdown)
}

func (f *throughForeman) send(ctx context.Context, action foreman.PowerAction) error {
	err := markBusy(f.client.SendPower(ctx, f.host, action))
	switch {
	case err == nil:
		return nil
	case !foreman.OutcomeUnknown(err):
		return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err)
	case foreman.MayStillRun(err):
		return fmt.Errorf("%w: %w", power.ErrUnreachable, err)
	default:
		return err
	}
}

func (f *throughForeman) CheckBoot(_ context.Context, boot power.Boot) error {
	switch {
	case boot.Device == power.ISO:
		return fmt.Errorf("%w: Foreman cannot mount an ISO; that takes a redfish:// address", power.ErrUnsupported)
	case boot.Firmware != power.AnyFirmware:
		return fmt.Errorf("%w: Foreman cannot choose between UEFI and legacy boot; remove boot_mode", power.ErrUnsupported)
	case f.hypervisor.Power().ImageOnly:
		return fmt.Errorf("%w: a VM on %s cannot boot from the network. Clone it with image_id, and remove its build token", ErrVMBoot, f.hypervisor)
	default:
		return nil
	}
}

// SetNextBoot does nothing for a VM, which keeps the boot order that it was made with.
func (f *throughForeman) SetNextBoot(ctx context.Context, boot power.Boot) error {
	if f.vm || boot.Device == power.NoOverride {
		return nil
	}
	return markBusy(f.client.BootFromNetwork(ctx, f.host))
}

func (f *throughForeman) Identity(context.Context) (power.Identity, error) {
	return power.Identity{}, nil
}

func (f *throughForeman) Close() error { return nil }

// busyError adds power.ErrBusy to an error without changing its text.
type busyError struct{ error }

func (e busyError) Unwrap() []error { return []error{e.error, power.ErrBusy} }

// markBusy makes an outage of Foreman look like that of a BMC, which is waited out.
func markBusy(err error) error {
	if foreman.IsTransient(err) {
		return busyError{err}
	}
	return err
}
