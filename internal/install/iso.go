package install

import (
	"context"
)

func (op *operation) mustEjectISO() bool {
	return op.marker != nil && op.marker.ISO && op.marker.Status(op.host).Ended()
}

// ejectEndedISO ejects the ISO of a build that has ended.
func (op *operation) ejectEndedISO(ctx context.Context) error {
	if !op.mustEjectISO() {
		return nil
	}
	err := op.awaitInstaller(ctx, op.host)
	if err == nil {
		err = op.ejectISO(ctx)
	}
	if err != nil {
		return &Failure{"Cannot eject the ISO of host " + op.host.Name, err, "Its install has ended. The next apply tries again."}
	}
	op.marker.ISO = false
	return op.writeMarker(ctx)
}

func (op *operation) ejectISO(ctx context.Context) error {
	if op.ISOURL == "" {
		op.note("An ISO may still be mounted for host "+op.host.Name, "iso_url was removed before the image could be ejected. Eject it at the BMC.")
		return nil
	}
	if err := op.open(ctx); err != nil || op.machine == nil {
		return err
	}
	return op.machine.EjectISO(ctx, op.ISOURL)
}

// ejectAfterWait only warns: the token's next plan finds an ISO that is left, and tries again.
func (in *Installer) ejectAfterWait(ctx context.Context, request Request) []Note {
	ctx, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err != nil {
		return nil
	}
	op, err := in.newOperation(ctx, request, host, nil)
	if err == nil {
		err = op.withLock(ctx, (*operation).ejectEndedISO)
	}
	if err != nil {
		return []Note{{"The ISO of host " + host.Name + " is still mounted", err.Error()}}
	}
	return nil
}
