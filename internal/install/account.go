package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// AccountRequest is an account on one machine's BMC.
type AccountRequest struct {
	PowerRequest
	Account machine.Account
	// Machine is the one that the account was made on. It is zero if that is not known.
	Machine marker.Identity
}

func (r AccountRequest) subject(host *foreman.Host) string {
	return "BMC account " + r.Account.Username + " of " + r.Subject(host)
}

// checkMachine refuses another machine than the account's own, unless bmc.replaces names that.
func (r AccountRequest) checkMachine(route machine.Route, found marker.Identity) error {
	if !found.Contradicts(r.Machine) || (marker.Machine{Identity: r.Machine}).IsNamed(r.BMC.Replaces) {
		return nil
	}
	was := cmp.Or(r.Machine.Serial, r.Machine.UUID)
	return fmt.Errorf("%w: %s reports %s, but the account was made on %s.\n\nCorrect bmc.address. If the machine or its board was replaced, "+
		"say so with bmc.replaces = %q", machine.ErrWrongMachine, route, cmp.Or(found.Serial, found.UUID), was, was)
}

// SetAccount makes or changes an account under its host's lock, and returns the machine that has it.
func (in *Installer) SetAccount(ctx context.Context, request AccountRequest) (identity marker.Identity, notes []Note, err error) {
	want := request.Account
	notes, err = in.command(ctx, request.PowerRequest, "set BMC account "+want.Username+" of", anyHost, func(c *powerChange) error {
		if err := c.open(ctx, false); err != nil {
			return err
		}
		identity = c.machine.Identity
		if err := cmp.Or(request.checkMachine(c.Route, identity), c.checkLock(ctx)); err != nil {
			return err
		}
		// On what may be another machine, an account of the same name may be someone else's.
		if request.Machine != (marker.Identity{}) && !identity.Agrees(request.Machine) {
			want.Managed, want.NewPassword = false, true
		}
		err := c.machine.SetAccount(ctx, want)
		consequence := "The next apply finds out which password works, and continues."
		switch {
		case errors.Is(err, machine.ErrAccountTaken):
			consequence = fmt.Sprintf("Nothing was changed. To take the account over and set its password, import it with the id %q.",
				want.Username+"@"+request.importTarget())
		case errors.Is(err, machine.ErrOwnPassword), errors.Is(err, machine.ErrOwnRole):
			consequence = "Nothing was changed."
		}
		return failed(err, "Cannot set "+request.subject(c.Target.Host), consequence)
	})
	return identity, notes, err
}

func (r AccountRequest) importTarget() string {
	if r.BMC.Address.Host == "" {
		return r.Host.String()
	}
	return r.BMC.Address.String()
}

// PlanAccount fails only for the wrong machine, and tries no password. Whatever else goes wrong is left to the apply.
func (in *Installer) PlanAccount(ctx context.Context, request AccountRequest) ([]Note, error) {
	target, err := in.Locate(ctx, request.PowerRequest)
	if err == nil {
		err = in.inspect(ctx, target, func(opened *machine.Machine) error { return request.checkMachine(target.Route, opened.Identity) })
	}
	if errors.Is(err, machine.ErrWrongMachine) || errors.Is(err, machine.ErrSharedBMC) {
		return nil, failed(err, "Cannot set "+request.subject(target.Host), "Nothing was changed.")
	}
	return in.asPlanResult(request.PowerRequest, target, err)
}

// AccountStatus is what a refresh has found.
type AccountStatus struct {
	// Account is nil if the BMC has none of that name.
	Account *power.Account
	Machine marker.Identity
	// Subject is what messages call the account.
	Subject string
}

// RefreshAccount reads an account, and gives a silent BMC little time.
func (in *Installer) RefreshAccount(ctx context.Context, request AccountRequest) (status AccountStatus, err error) {
	target, err := in.Locate(ctx, request.PowerRequest)
	status.Subject = request.subject(target.Host)
	if err == nil {
		status.Account, status.Machine, err = in.Machines.RefreshAccount(ctx, target.Route, target.Marker, request.Account.Username)
	}
	if err == nil {
		err = request.checkMachine(target.Route, status.Machine)
	}
	return status, err
}

// DeleteAccount removes an account, unless the provider logs in with one of that name.
func (in *Installer) DeleteAccount(ctx context.Context, request AccountRequest) ([]Note, error) {
	username := request.Account.Username
	var left string
	subject := request.subject(nil)
	remove := func(c *powerChange) (err error) {
		subject = request.subject(c.Target.Host)
		if err := c.open(ctx, false); err != nil {
			return err
		}
		if err := cmp.Or(request.checkMachine(c.Route, c.machine.Identity), c.checkLock(ctx)); err != nil {
			return err
		}
		left, err = c.machine.DeleteAccount(ctx, username)
		return err
	}
	var (
		notes []Note
		err   error
	)
	if in.Machines.LogsInAs(username) {
		left = "The provider logs in with an account of that name, so it only forgot this one."
	} else {
		notes, err = in.command(ctx, request.PowerRequest, "remove BMC account "+username+" of", anyHost, remove)
	}
	// The account outlives its host's record.
	if errors.Is(err, foreman.ErrNotFound) && request.BMC.Address.Host != "" {
		request.Host, request.Record = 0, nil
		notes, err = in.command(ctx, request.PowerRequest, "remove BMC account "+username+" of", anyHost, remove)
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Consequence = "The account may still work. If its BMC is gone for good, forget it with terraform state rm."
	}
	if left != "" {
		notes = append(notes, Note{"The " + subject + " was not removed", left})
	}
	return notes, err
}

// anyHost lets a change go ahead on an armed host too.
func anyHost(*foreman.Host) error { return nil }
