package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
)

const whichHostIsUnknown = "The plan cannot tell which of the new hosts have a build token."

// CheckNewHost is Check for a new token whose host_id is known only after apply. Terraform has by now planned
// that host among the run's new ones. The request's tag says which it is, unless the CLI or an expression has dropped it.
// With bmcKnown false, the request has the worst value for each setting that is unknown.
func (in *Installer) CheckNewHost(ctx context.Context, request Request, bmcKnown bool) (Plan, error) {
	candidates := in.Hosts.newHosts(request.NewHost)
	if bmcKnown && request.BMC.Address.Host != "" {
		plan, err := in.checkByAddress(ctx, request, candidates)
		if len(candidates) == 0 {
			// The id comes from elsewhere, and may be that of the very host whose marker names the machine.
			return in.asWarning(plan, err, request.mayInstall("at "+request.BMC.Address.String(), "Its host is known only after apply.")), nil
		}
		return plan, err
	}

	if bmcKnown && request.Boot != BootNone {
		candidates = slices.DeleteFunc(candidates, func(host *foreman.Host) bool { return !hasOwnRoute(host) })
	}
	if bmcKnown && len(candidates) == 1 {
		return in.checkCandidate(ctx, request, candidates[0])
	}
	// Each token checks the hosts that no other has, but cannot refuse for one that may not be its own.
	var all Plan
	if len(candidates) == 0 && !request.RecordOnly {
		all.Notes = []Note{request.mayInstall("with an id that is not known yet", "Its host is known only after apply.")}
	}
	for _, host := range candidates {
		if request.RecordOnly || !in.Hosts.claimForCheck(host) {
			continue
		}
		possible := request.mayInstall(host.Name, whichHostIsUnknown)
		all.Notes = append(all.Notes, possible)
		if bmcKnown && request.BMC.Serial == "" && request.BMC.Credentials == "" && request.BMC.Fingerprint == nil {
			plan, err := in.checkCandidate(ctx, request, host)
			plan.Notes = slices.DeleteFunc(plan.Notes, func(note Note) bool { return strings.HasPrefix(note.Summary, "This apply") })
			all.Notes = append(all.Notes, in.asWarning(plan, err, possible).Notes...)
		}
	}
	return all, nil
}

// hasOwnRoute reports whether a new host may be reached without bmc.address: by its BMC interface, or as a VM.
func hasOwnRoute(host *foreman.Host) bool {
	hasBMC := host.FindInterface(func(nic foreman.Interface) bool { return nic.Type == foreman.TypeBMC }) != nil
	return hasBMC || host.ComputeResourceID != 0 || len(marker.MACsOf(host)) == 0
}

// asWarning turns the error of a check that may be of the wrong host into a warning.
func (in *Installer) asWarning(plan Plan, err error, possible Note) Plan {
	if err == nil {
		return plan
	}
	note := Note{Detail: err.Error()}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		note = Note{refusal.Summary, refusal.Detail}
	} else if failure, ok := errors.AsType[*Failure](err); ok {
		note = Note{failure.Summary, in.errorText(failure.Err) + "."}
	}
	note.Detail += "\n\nIf that is still so at the apply, its build token fails."
	return Plan{Notes: append(plan.Notes, note, possible)}
}

func (in *Installer) checkCandidate(ctx context.Context, request Request, host *foreman.Host) (Plan, error) {
	op, err := in.newOperation(ctx, request, host, nil)
	defer op.close()
	if err != nil {
		return Plan{}, err
	}
	return op.plan(ctx)
}

func (in *Installer) checkByAddress(ctx context.Context, request Request, candidates []*foreman.Host) (Plan, error) {
	address := request.BMC.Address
	host := &foreman.Host{Name: "at " + address.String()}
	byBMC := slices.IndexFunc(candidates, func(host *foreman.Host) bool {
		return host.FindInterface(func(nic foreman.Interface) bool { return nic.Type == foreman.TypeBMC && nic.IP == address.Host }) != nil
	})
	switch {
	case len(candidates) == 1:
		return in.checkCandidate(ctx, request, candidates[0])
	case byBMC >= 0 && address.HasDefaultPort() && address.SystemPath == "":
		return in.checkCandidate(ctx, request, candidates[byBMC])
	}

	op, err := in.newOperation(ctx, request, host, nil)
	defer op.close()
	if err == nil && !request.RecordOnly {
		err = op.open(ctx)
	}
	if err == nil && op.machine != nil {
		err = op.findHostByMAC(ctx, candidates)
	}
	if err != nil {
		return op.conclude(false, false, err)
	}
	return op.plan(ctx)
}

// findHostByMAC gives the operation the new host that has a MAC which the BMC reports.
func (op *operation) findHostByMAC(ctx context.Context, candidates []*foreman.Host) error {
	hasItsMAC := func(host *foreman.Host) bool { return marker.MachineOf(host).SharesMAC(op.machine.MACs) }
	mayBeAny := op.machine.MayHaveOtherMACs()
	if len(candidates) > 0 && !slices.ContainsFunc(candidates, hasItsMAC) {
		op.machine.AddAdapterMACs(ctx)
	}
	index := slices.IndexFunc(candidates, hasItsMAC)
	if index >= 0 {
		op.host = candidates[index]
		return op.machine.UseHost(ctx, op.host)
	}
	macsUnknown := slices.ContainsFunc(candidates, func(host *foreman.Host) bool { return len(marker.MACsOf(host)) == 0 })
	if mayBeAny || len(candidates) == 0 || macsUnknown {
		return nil
	}
	if err := op.machine.CheckOwner(ctx, op.view); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s reports MACs %s, and no host that this plan creates has one of them.\n\nCorrect bmc.address or the host's MAC. %s",
		machine.ErrWrongMachine, op.machine.Route, strings.Join(op.machine.MACs, ", "), machine.PartialMACsAdvice)
}
