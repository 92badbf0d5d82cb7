package machine

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

var (
	// ErrVMShutdown means that Foreman has no command that stops a VM in the way that was asked for.
	ErrVMShutdown = errors.New("it cannot shut the VM down gracefully")
	// ErrVMBoot means that a VM would not start the installer.
	ErrVMBoot = errors.New("the VM would not boot the installer")
)

// CheckShutdown refuses a way of stopping a running VM that its hypervisor would turn into a harsher one. It changes nothing.
func (m *Machine) CheckShutdown(ctx context.Context, how power.Shutdown) error {
	through, viaForeman := m.controller.(*throughForeman)
	if !viaForeman || !through.vm || m.Power != power.On || how == power.Force {
		return nil
	}
	switch commands := through.hypervisor.Power(); {
	case how == power.GracefulThenForce && commands.Shutdown != "":
		return nil
	case commands.EndsInCut:
		return m.withRoute("", fmt.Errorf("%w: %s cuts the power of a guest that does not stop in time. "+
			`To allow that, set shutdown = "graceful_then_force"`, ErrVMShutdown, through.hypervisor))
	}
	return m.withRoute("", through.checkCanAsk(ctx))
}

// checkCanAsk returns nil if the hypervisor would pass a shutdown on to the guest now.
func (f *throughForeman) checkCanAsk(ctx context.Context) error {
	commands := f.hypervisor.Power()
	if commands.Shutdown == "" {
		return fmt.Errorf("%w: on %s, Foreman's only command to stop a VM may cut its power at once. "+
			`Shut it down from inside, or set shutdown = "force"`, ErrVMShutdown, f.hypervisor)
	}
	if !commands.NeedsTools {
		return nil
	}
	vm, err := f.client.VM(ctx, f.host)
	if err != nil {
		return fmt.Errorf("reading whether VMware Tools are running: %w", markBusy(err))
	}
	if !vm.ToolsRunning() {
		return fmt.Errorf("%w: VMware Tools are not running in it, so Foreman would cut its power. "+
			`Start them, or set shutdown = "graceful_then_force"`, ErrVMShutdown)
	}
	return nil
}

// CheckBootOrder is for a VM with a system on its disk, since Foreman can set no boot device for a VM. It refuses one that
// would start that system. Doubtful is true for a UEFI VM whose own firmware may decide, as an install puts itself first there.
func (m *Machine) CheckBootOrder(ctx context.Context, uefiLoader bool) (doubtful bool, err error) {
	if !m.Route.VM {
		return false, nil
	}
	vm, _ := m.machines.Foreman.VM(ctx, m.Route.host.ID) // the install does not need it, so a failure only leaves the order unknown
	switch vm.FirstBoot() {
	case foreman.FirstBootDisk:
		return false, m.withRoute("", fmt.Errorf("%w: its boot order has the disk first, and Foreman cannot change that. "+
			`Put the network first in the VM's boot order on the hypervisor. If it reaches the installer some other way, set boot = "default"`, ErrVMBoot))
	case foreman.FirstBootUnknown:
		return uefiLoader || vm.UEFI(), nil
	default:
		return false, nil
	}
}
