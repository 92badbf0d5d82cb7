package install

import (
	"context"
	"errors"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// Apply brings a host in line with a token, installing it if the decision table
// says so. It returns once the machine is booted or, if the token has turns, once its turn has
// ended. After an error with no Build the state must stay as it was: the marker then tells the
// next apply how far this one got.
func (in *Installer) Apply(ctx context.Context, request Request) (Build, []Note, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	switch {
	case errors.Is(err, foreman.ErrNotFound) && request.unchanged():
		return Build{ID: request.Prior.BuildID, Status: marker.StatusUnknown, Private: request.Prior.PrivateState}, []Note{hostGone(request.Host)}, nil
	case err != nil:
		return Build{}, nil, failed(err, "Cannot install host "+request.Host.String(), "Nothing was changed.")
	}
	op, err := in.newOperation(ctx, request, host, nil)
	if err != nil {
		return Build{}, nil, op.unchangedBy(err)
	}
	request.wantsInstall = op.mayStartInstall()
	switch {
	case !request.needsTurn(host):
		return in.apply(ctx, request, host)
	case request.Rollout.Group == "":
		request.upAgain = in.isUpAgain(ctx, request, host)
		return in.applyInTurn(ctx, request, host)
	default:
		return in.applyInRollout(ctx, request, host)
	}
}

func (in *Installer) apply(ctx context.Context, request Request, host *foreman.Host) (Build, []Note, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	op, err := in.newOperation(ctx, request, host, nil)
	defer op.close()
	switch {
	case err != nil:
	case !op.needsLock():
		err = op.act(ctx)
	case op.isStale() && !op.markerHoldsTriggers() && !op.RecordOnly:
		err = op.checkPlanIsCurrent()
	default:
		err = op.withLock(ctx, (*operation).act)
	}
	if err != nil {
		return Build{}, op.notes, op.unchangedBy(err)
	}
	in.remember(request, *op.marker)
	return op.result(), op.notes, nil
}

// unchangedBy explains an error that came before any write.
func (op *operation) unchangedBy(err error) error {
	consequence := "Nothing was changed."
	if op.host.Build {
		consequence = "Nothing was changed: the host is still armed. " + armedRisk
	}
	return failed(err, "Cannot install host "+op.host.Name, consequence)
}

// needsLock is false if the apply writes nothing, or only a host's first marker, which just one run can create.
func (op *operation) needsLock() bool {
	switch {
	case op.markerHoldsTriggers():
		return op.mustEjectISO() || op.mustStoreIdentity()
	case op.stateHoldsTriggers():
		return false
	default:
		return op.marker != nil || !op.RecordOnly && !op.NoInstall
	}
}

// withLock takes the host's lock, starts the operation again from a fresh reading, and runs step.
func (op *operation) withLock(ctx context.Context, step func(*operation, context.Context) error) error {
	lock, err := op.lockHost(ctx, op.host)
	if err != nil {
		return err
	}
	defer func() { op.notes = append(op.notes, lock.release(ctx)...) }()

	// A record that this run has made, and that had no marker, needs no second reading:
	// creating its first marker fails if another run has been quicker.
	host := op.host
	if op.marker != nil || !op.Foreman.CreatedHere(host) || op.hasTurns() || lock.Waited() {
		host, err = op.hostAfterPendingArm(ctx)
		if err != nil {
			return err
		}
	}
	locked, err := op.newOperation(ctx, op.Request, host, lock)
	*op = *locked
	defer op.close()
	if err != nil {
		return err
	}
	return step(op, ctx)
}

// hostAfterPendingArm reads the host afresh. If a run that was cut short may still have an
// arm in flight, it waits that out first: two at once damage the host.
func (op *operation) hostAfterPendingArm(ctx context.Context) (*foreman.Host, error) {
	// The claim's time is from another clock, so this one bounds the wait too.
	limit := op.Foreman.LateWriteLimit()
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(limit)}
	for {
		host, err := op.Foreman.Host(ctx, op.Host)
		if err != nil {
			return nil, err
		}
		last, _ := marker.On(host) // newOperation reports an unreadable one
		if last == nil || last.Released || host.Build || last.CarriedOut(host) || op.Prior != nil && op.Prior.BuildID == last.BuildID {
			return host, nil
		}
		if time.Since(last.ClaimedAt) >= limit {
			return host, nil
		}
		op.progress(ctx, "Host %s: waiting in case an interrupted run's request to arm it is still running", host.Name)
		switch err := pace.Wait(ctx); {
		case errors.Is(err, backoff.ErrDeadline):
			return host, nil
		case err != nil:
			return nil, err
		}
	}
}

// act decides, and leaves op.marker as the build that the state is to hold.
func (op *operation) act(ctx context.Context) error {
	d, err := op.decide(ctx)
	if err != nil {
		return err
	}
	switch d.action {
	case keepMarker:
		op.notes = append(op.notes, Alerts(op.host)...)
		if err := op.storeIdentity(ctx); err != nil {
			return err
		}
		return op.ejectEndedISO(ctx)
	case keepState:
		op.announceKeptState()
		return op.restoreMarker(ctx)
	case recordOnly:
		return op.adopt(ctx, newBuildID())
	case markBooted:
		op.note("Host "+op.host.Name+" seems to be installing already",
			"An interrupted run armed it, and the machine has been powered on since, so it was not restarted. "+
				"If its console shows no installer, change triggers.")
		op.noteBooted(ctx, op.writeMarker)
		return nil
	}

	if err := op.checkPlanIsCurrent(); err != nil {
		return err
	}
	if err := op.checkInstall(ctx, d); err != nil {
		return err
	}
	if err := op.checkRoomInRollout(ctx); err != nil {
		return err
	}
	return op.install(ctx, d)
}

// isStale reports whether the host has finished an install since the plan's refresh.
func (op *operation) isStale() bool {
	return op.sameRecord && op.prior.Planned != nil && !op.prior.Planned.Equal(op.host.InstalledAt.Time)
}

// checkPlanIsCurrent refuses an install that is more than the plan said.
func (op *operation) checkPlanIsCurrent() error {
	const summary = "The plan for host %s is out of date"
	switch {
	case op.NoInstall:
		return op.refuse(SettingTriggers, summary,
			"The plan said that nothing would be installed, and by now the machine would be. "+
				"Nothing was changed.\n\nMake a new plan, and read it before you apply it.")
	case op.isStale():
		return op.refuse(SettingTriggers, summary,
			"The host has finished an install since the plan last read it, so what was reviewed is not what would be erased. Nothing was changed.\n\n"+
				"Make a new plan, with refresh, and apply that.")
	default:
		return nil
	}
}

func (op *operation) writeMarker(ctx context.Context) error { return op.writer.Write(ctx, *op.marker) }

func (op *operation) result() Build {
	build := Build{ID: op.marker.BuildID, Status: op.marker.Status(op.host), ISOMounted: op.marker.ISO, Started: op.started}
	if build.Status == marker.StatusPending {
		build.Token = op.host.Token
	}
	build.Private = privateStateOf(op.host, op.marker)
	build.Private.Content = op.plannedContent().withoutExpected()
	build.Private.Installed = build.Status == marker.StatusInstalled || op.prior != nil && op.prior.BuildID == build.ID && op.prior.Installed
	return build
}

// privateStateOf ties a state to a record and its machine. The marker may be nil.
func privateStateOf(host *foreman.Host, last *marker.Marker) PrivateState {
	machine := marker.MachineOf(host)
	private := PrivateState{Record: new(hosts.KeyOf(host)), MACs: machine.MACs, VM: machine.VM}
	if last != nil {
		private.Marker = new(*last)
		// The flag may be withdrawn in Foreman after this state is saved.
		private.Marker.Alone = false
	}
	return private
}
