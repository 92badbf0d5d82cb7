package install

import (
	"cmp"
	"context"
	"errors"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// PowerRequest names a machine whose power is to change outside an install.
type PowerRequest struct {
	// Host is zero for a BMC on its own.
	Host foreman.ID
	// Record is the host's record as the resource's state knows it. It may be nil.
	Record     *hosts.RecordKey
	BMC        machine.Settings
	Shutdown   power.Shutdown
	Limits     power.Limits
	WhileArmed bool
}

// Subject is what messages call the machine.
func (r PowerRequest) Subject(host *foreman.Host) string {
	switch {
	case host != nil:
		return "host " + host.Name
	case r.Host != 0:
		return "host " + r.Host.String()
	default:
		return "the machine at " + r.BMC.Address.String()
	}
}

// Target is a machine and the way to it.
type Target struct {
	// Host and Marker are nil for a BMC on its own.
	Host   *foreman.Host
	Marker *marker.Marker
	Route  machine.Route
}

// Locate finds the way to a machine from what the run has already read.
func (in *Installer) Locate(ctx context.Context, request PowerRequest) (Target, error) {
	return in.locate(ctx, request, in.Foreman.RecentHost)
}

func (in *Installer) locate(
	ctx context.Context, request PowerRequest, read func(context.Context, foreman.ID) (*foreman.Host, error),
) (target Target, err error) {
	if request.Host != 0 {
		host, err := read(ctx, request.Host)
		if err != nil {
			return target, err
		}
		target.Host = in.Hosts.asPlanned(host)
		if _, err := in.CheckRecord(request.Record, host); err != nil {
			return target, err
		}
		target.Marker, _ = marker.On(host) // a command refuses an unreadable one
	}
	target.Route, err = in.Machines.Route(target.Host, request.BMC)
	return target, err
}

// SetPower turns a machine on or off, unless it is so already.
func (in *Installer) SetPower(ctx context.Context, request PowerRequest, want power.State) ([]Note, error) {
	target, err := in.Locate(ctx, request)
	state := power.Unknown
	if err == nil {
		state, err = in.readPower(ctx, target, machine.ReadWrite)
	}
	if err == nil && want == power.On && state != power.On && !request.WhileArmed {
		state, err = in.outlastPowerCycle(ctx, target, state)
	}
	switch {
	// A stored identity that was never confirmed stops only a command.
	case state == want && errors.Is(err, machine.ErrOtherIdentity):
		return []Note{OtherIdentity(target.Host, err)}, nil
	case state == want, err != nil:
		return nil, failed(err, "Cannot power "+string(want)+" "+request.Subject(target.Host), "")
	}
	checkHost := func(host *foreman.Host) error {
		if host.Build && !request.WhileArmed {
			return refusePowerWhileArmed(host)
		}
		return nil
	}
	return in.command(ctx, request, "power "+string(want), checkHost, func(c *powerChange) error {
		if err := c.open(ctx, want == power.Off); err != nil {
			return err
		}
		if want == power.On {
			return c.turnOn(ctx)
		}
		return c.turnOff(ctx)
	})
}

// outlastPowerCycle gives a machine that this run has just booted time to come on again, since firmware power-cycles one for a few seconds.
func (in *Installer) outlastPowerCycle(ctx context.Context, target Target, state power.State) (power.State, error) {
	if !wasStarted(target.Marker) || !target.Host.Build {
		return state, nil
	}
	if applied, isOwn := in.recall(target.Marker.BuildID); !isOwn || applied.request.NoInstall {
		return state, nil
	}
	pace := backoff.Backoff{First: minReadingInterval, Max: 5 * time.Second, Deadline: time.Now().Add(in.InstallerGrace)}
	var err error
	for err == nil && state != power.On && pace.Wait(ctx) == nil {
		state, err = in.readPower(ctx, target, machine.ReadWrite)
	}
	return state, err
}

// VerifyMachine checks that a request names the right machine, and sends it no command.
func (in *Installer) VerifyMachine(ctx context.Context, request PowerRequest) ([]Note, error) {
	target, err := in.Locate(ctx, request)
	if err == nil {
		_, err = in.readPower(ctx, target, machine.ReadOnly)
	}
	if errors.Is(err, machine.ErrOtherIdentity) {
		return []Note{OtherIdentity(target.Host, err)}, nil
	}
	return in.asPlanResult(request, target, err)
}

// readPower identifies a machine. It returns the power state even if that fails.
func (in *Installer) readPower(ctx context.Context, target Target, access machine.Access) (power.State, error) {
	opened, err := in.Machines.Open(ctx, target.Route, access)
	if err != nil {
		return power.Unknown, err
	}
	defer func() { _ = opened.Close() }() // all has been read
	return opened.Power, opened.Identify(ctx, target.Marker)
}

// OtherIdentity is the warning for a machine.ErrOtherIdentity.
func OtherIdentity(host *foreman.Host, err error) Note {
	return Note{"The BMC of host " + host.Name + " is not the one that it had", "No command is sent to it, because " + err.Error()}
}

// powerChange is a change of power under the host's lock.
type powerChange struct {
	*Installer
	PowerRequest
	Target
	lock    *hostLock // nil for a BMC on its own
	machine *machine.Machine
}

// command takes the host's lock and runs step. It calls checkHost on a fresh reading before and after it takes the lock.
func (in *Installer) command(
	ctx context.Context, request PowerRequest, verb string, checkHost func(*foreman.Host) error, step func(*powerChange) error,
) (notes []Note, err error) {
	c := &powerChange{Installer: in, PowerRequest: request}
	defer func() { err = failed(err, "Cannot "+verb+" "+request.Subject(c.Target.Host), "") }()
	c.Target, err = in.locate(ctx, request, in.Foreman.Host)
	if err != nil {
		return nil, err
	}
	if request.Host != 0 {
		if err := checkHost(c.Target.Host); err != nil {
			return nil, err
		}
		c.lock, err = in.lockHost(ctx, c.Target.Host)
		if err != nil {
			return nil, err
		}
		defer func() { notes = c.lock.release(ctx) }()
		c.Target, err = in.locate(ctx, request, in.Foreman.Host)
		if err != nil {
			return nil, err
		}
		if err := checkHost(c.Target.Host); err != nil {
			return nil, err
		}
		c.Marker, err = in.Records.Marker(ctx, c.Target.Host)
		if err != nil {
			return nil, err
		}
	}
	defer func() {
		if c.machine != nil {
			_ = c.machine.Close() // a login that cannot be closed lapses by itself
		}
	}()
	in.progress(ctx, "About to %s %s", verb, request.Subject(c.Target.Host))
	return nil, step(c)
}

// open holds every check that comes before a command. With stops true, that may cut the power.
func (c *powerChange) open(ctx context.Context, stops bool) (err error) {
	if stops {
		if err := c.awaitInstaller(ctx, c.Target.Host); err != nil {
			return err
		}
	}
	c.machine, err = c.openIdentified(ctx, c.Target.Host, c.Route, c.Marker, machine.ReadWrite)
	if err != nil {
		return err
	}
	state, err := c.machine.SettledPower(ctx, c.Limits)
	if err != nil {
		return err
	}
	if err := c.machine.CheckCommand(ctx, stops && state == power.On, c.Hosts.asPlanned); err != nil || !stops {
		return err
	}
	return c.machine.CheckShutdown(ctx, c.Shutdown)
}

func (c *powerChange) checkLock(ctx context.Context) error {
	if c.lock == nil {
		return nil
	}
	return c.lock.Check(ctx)
}

func (c *powerChange) turnOn(ctx context.Context) error {
	if err := c.checkLock(ctx); err != nil {
		return err
	}
	_, err := c.machine.TurnOn(ctx, c.Limits)
	return err
}

func (c *powerChange) turnOff(ctx context.Context) error {
	if err := c.checkLock(ctx); err != nil {
		return err
	}
	return c.machine.TurnOff(ctx, c.Shutdown, c.Limits)
}

const whileArmedRisk = " a host in build mode could start an install, which erases the machine, or cut one short.\n\nWait for the install to end, or " +
	howToStop + "."

func refusePowerWhileArmed(host *foreman.Host) error {
	return &Refusal{SettingWhileArmed, "Host " + host.Name + " is armed, so its power was not changed",
		"Changing the power of" + whileArmedRisk + " If the change is intended, set allow_while_armed = true."}
}

// CheckPower is a plan's check that a host's machine can be found, and is no
// other host's. It returns nil for a host that is gone, which the apply reports.
func (in *Installer) CheckPower(ctx context.Context, request PowerRequest) (*foreman.Host, error) {
	target, err := in.Locate(ctx, request)
	switch {
	case errors.Is(err, foreman.ErrNotFound):
		return nil, nil
	case errors.Is(err, machine.ErrNoRoute):
		// The same apply may give the host its BMC interface.
		return target.Host, nil
	case err == nil:
		err = in.Machines.Assign(target.Route.Endpoint.Address, target.Host)
	}
	return target.Host, failed(err, "Cannot control the power of "+request.Subject(target.Host), "")
}

// CheckPowerOff is a plan's check that a machine may lose its power, if it is running.
func (in *Installer) CheckPowerOff(ctx context.Context, request PowerRequest) ([]Note, error) {
	target, err := in.Locate(ctx, request)
	// The install that is under way may yet confirm the machine.
	if err == nil && target.Host != nil && target.Host.Build {
		return in.VerifyMachine(ctx, request)
	}
	var opened *machine.Machine
	if err == nil {
		opened, err = in.Machines.Open(ctx, target.Route, machine.ReadOnly)
	}
	if err != nil {
		return in.asPlanResult(request, target, err)
	}
	defer func() { _ = opened.Close() }() // all has been read
	switch err = opened.Identify(ctx, target.Marker); {
	case opened.Power != power.On && errors.Is(err, machine.ErrOtherIdentity):
		return []Note{OtherIdentity(target.Host, err)}, nil
	case opened.Power == power.On && err == nil:
		err = cmp.Or(opened.CheckCommand(ctx, true, in.Hosts.asPlanned), opened.CheckShutdown(ctx, request.Shutdown))
	}
	return in.asPlanResult(request, target, err)
}

// asPlanResult stops a plan only for the wrong machine, or a command that it lacks. Whatever else fails is left to the apply.
func (in *Installer) asPlanResult(request PowerRequest, target Target, err error) ([]Note, error) {
	subject := request.Subject(target.Host)
	switch {
	case err == nil, errors.Is(err, foreman.ErrNotFound), errors.Is(err, machine.ErrNoRoute):
		return nil, nil
	case errors.Is(err, machine.ErrWrongMachine), errors.Is(err, machine.ErrVMShutdown):
		return nil, failed(err, "Cannot control the power of "+subject, "Nothing was changed.")
	default:
		return []Note{{"The BMC of " + subject + " could not be checked", in.errorText(err) + ". It is checked again before any command."}}, nil
	}
}
