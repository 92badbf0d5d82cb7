package install

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/keyed"
	"terraform-provider-foreman/internal/marker"
)

// starts counts the machines that a run starts for an install. An install that reports back
// confirms its BMC only if no other was started: two exchanged addresses would both install.
type starts struct {
	lock  keyed.Locks[struct{}]
	count int
	// aloneHost is the host whose marker says that it was started alone, for the build aloneBuild.
	aloneHost  foreman.ID
	aloneBuild string
}

// beforeStart counts one more machine, and withdraws the claim of an earlier one to be alone.
func (in *Installer) beforeStart(ctx context.Context) error {
	unlock, err := in.starts.lock.Lock(ctx, struct{}{})
	if err != nil {
		return err
	}
	defer unlock()
	in.starts.count++
	if in.starts.aloneHost != 0 {
		// If this fails, the search for overlapping installs still finds this one.
		if marker.WithdrawAlone(ctx, in.Foreman, in.starts.aloneHost, in.starts.aloneBuild) == nil {
			in.starts.aloneHost = 0
		}
	}
	return nil
}

// writeBooted writes the marker of a build that this run has just started.
func (op *operation) writeBooted(ctx context.Context) error {
	unlock, err := op.starts.lock.Lock(ctx, struct{}{})
	if err != nil {
		return err
	}
	defer unlock()
	booted := *op.marker
	booted.Alone = op.starts.count == 1 && booted.Confirmed == ""
	if booted.Alone {
		op.starts.aloneHost, op.starts.aloneBuild = op.host.ID, booted.BuildID
	} else {
		unlock()
	}
	return op.writer.Write(ctx, booted)
}
