package install

import (
	"context"
)

// restoreBoot keeps a machine that has started its installer from doing so at every boot. It comes before
// the marker says that the machine has booted, so that the apply after an interrupted one does it too.
func (op *operation) restoreBoot(ctx context.Context) {
	if op.machine == nil || op.Boot == BootNone || op.Boot == BootDefault {
		return
	}
	ctx, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	if err := op.machine.RestoreBoot(ctx, op.override().Device, op.marker.UsualBoot, op.Limits); err != nil {
		op.note("Host "+op.host.Name+" may boot its installer again",
			"Its BMC may have kept the boot device for every boot. Set it to the disk there, before the install ends. The error: "+err.Error())
	}
}
