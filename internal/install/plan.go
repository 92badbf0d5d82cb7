package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// Plan is what a plan found out about one token.
type Plan struct {
	// NoInstall is true if applying is known to install nothing.
	NoInstall bool
	Notes     []Note
}

// Check runs the rules of Apply, and writes nothing.
func (in *Installer) Check(ctx context.Context, request Request) (Plan, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if errors.Is(err, foreman.ErrNotFound) && request.unchanged() {
		return Plan{true, []Note{hostGone(request.Host)}}, nil
	}
	if err != nil {
		return Plan{}, failed(err, "Cannot check host "+request.Host.String(), "")
	}
	op, err := in.newOperation(ctx, request, in.Hosts.asPlanned(host), nil)
	defer op.close()
	op.notes = in.AlertsWithRoles(ctx, host)
	if errors.Is(err, marker.ErrUnreadable) && op.stateHoldsTriggers() {
		return Plan{true, append(op.notes, badMarker(host, err))}, nil
	}
	if route, routeErr := in.Machines.Route(op.host, request.BMC); err == nil && routeErr == nil {
		err = in.Machines.Assign(route.Endpoint.Address, host)
	}
	if err != nil {
		return Plan{Notes: op.notes}, failed(err, "Cannot install host "+host.Name, "Nothing was changed.")
	}
	return op.plan(ctx)
}

// plan decides, and runs the checks that come before the first write.
func (op *operation) plan(ctx context.Context) (Plan, error) {
	d, err := op.decide(ctx)
	if err == nil && !d.installs() {
		err = op.checkArmedEdit(ctx)
	}
	decided := err == nil
	switch {
	case err != nil:
	case d.installs():
		err = op.checkInstall(ctx, d)
	case d.action == recordOnly, op.mustStoreIdentity():
		err = op.readIdentity(ctx)
	}
	if decided && (err == nil || isSilent(err)) {
		op.announce(d)
	}
	if decided && !d.installs() {
		op.noteTurn()
	}
	return op.conclude(decided && !d.installs(), decided, err)
}

// isSilent reports whether a machine gave no answer for now, directly or through Foreman.
func isSilent(err error) bool {
	return errors.Is(err, power.ErrUnreachable) || errors.Is(err, power.ErrNotConfirmed) || errors.Is(err, power.ErrBusy) ||
		errors.Is(err, foreman.ErrNoPowerState)
}

// conclude keeps one silent BMC from stopping the plan of a rack. Its own apply will not get past it.
func (op *operation) conclude(noInstall, decided bool, err error) (Plan, error) {
	if isSilent(err) {
		op.note("The machine of host "+op.host.Name+" could not be checked", op.errorText(err)+". The apply checks again, and changes nothing if it cannot.")
		if !decided {
			op.notes = append(op.notes, op.mayInstall(op.host.Name, "Its BMC did not answer."))
		}
		err = nil
	}
	return Plan{noInstall, op.notes}, failed(err, "Cannot install host "+op.host.Name, "Nothing was changed.")
}

// announce notes what a decision means for the machine.
func (op *operation) announce(d decision) {
	name := op.host.Name
	const blank = "Nothing shows that the machine is in use."
	switch {
	// An apply shows these warnings again, also for a host that a stopped rollout leaves alone.
	case d.installs() && op.Rollout.Group != "" && d.inUse != "":
		op.note(fmt.Sprintf("Rollout %q ERASES host %s if it gets its turn", op.Rollout.Group, name),
			fmt.Sprintf("The machine is in use (%s), and %s gives consent to reinstall it.", d.inUse, d.consent)+op.whichMachine()+op.describeContent())
	case d.installs() && op.Rollout.Group != "":
		op.note(fmt.Sprintf("Rollout %q installs host %s, and overwrites its disks, if it gets its turn", op.Rollout.Group, name),
			blank+op.whichMachine()+op.describeContent())
	case d.installs() && d.inUse != "":
		op.note("This apply ERASES and reinstalls host "+name,
			fmt.Sprintf("The machine is in use (%s), and %s gives consent.", d.inUse, d.consent)+op.whichMachine()+op.describeContent())
	case d.installs() && op.isWiped(op.marker):
		op.note("This apply installs host "+name+", and overwrites its disks",
			"The machine has been wiped, and nothing shows a use since."+op.whichMachine()+op.describeContent())
	case d.installs() && op.prior != nil:
		op.note("This apply installs host "+name+" again, and overwrites its disks",
			"Its first install did not succeed."+op.whichMachine()+op.describeContent())
	case d.installs() && op.IfInUse == Adopt:
		op.note("This apply installs host "+name+", and does not adopt it",
			blank+" The install overwrites its disks: if they hold data, set record_only = true."+op.whichMachine()+op.describeContent()+
				"\n\nIf the plan that you reviewed adopted it, Terraform stops here with an \"inconsistent final plan\", and nothing is changed.")
	case d.installs():
		op.note("This apply installs host "+name+", and overwrites its disks", blank+op.whichMachine()+op.describeContent())
	case d.action == recordOnly && d.inUse != "":
		op.note("This apply adopts host "+name+", and installs nothing", "The machine is in use: "+d.inUse+".")
	case d.action == keepState:
		op.announceKeptState()
	}
}

func (op *operation) whichMachine() string {
	if op.machine == nil || op.machine.Identity.Serial == "" {
		return ""
	}
	return fmt.Sprintf(" It has serial number %s, at %s.", op.machine.Identity.Serial, op.machine.Route)
}

// mayInstall names a machine whose install cannot be checked before the apply.
func (r Request) mayInstall(name, why string) Note {
	if r.Prior != nil && r.AllowReinstall || r.Prior == nil && r.IfInUse == Erase {
		return Note{"This apply may ERASE and reinstall host " + name,
			why + " The token gives consent to erase the machine, even if it is in use." + contentUnknown}
	}
	return Note{"This apply may install host " + name,
		why + " The apply overwrites the machine's disks only if nothing shows that it is in use." + contentUnknown}
}

// CheckUnknown is Check for a token of which some settings are known only after apply.
// The request has the worst value for each of them. Its Host is zero if that is one.
func (in *Installer) CheckUnknown(ctx context.Context, request Request) Plan {
	const why = "Some of its token's settings are known only after apply."
	id := request.Host
	if id == 0 {
		id = request.Prior.Host
	}
	name := id.String()
	if host, err := in.Foreman.RecentHost(ctx, id); err == nil {
		name = host.Name
	} else if request.Prior != nil && request.Prior.Record != nil {
		name = request.Prior.Record.Name
	}
	// A host_id that is not known yet need not be the same host again.
	var notes []Note
	switch {
	case request.Host != 0:
	case request.BMC.Address.Host != "":
		name += ", or whichever is at " + request.BMC.Address.String()
	default:
		for _, host := range in.Hosts.newHosts(request.NewHost) {
			if !(&foreman.Host{Name: name}).IsNamed(host.Name) && (request.Boot == BootNone || hasOwnRoute(host)) {
				notes = append(notes, request.mayInstall(host.Name, whichHostIsUnknown))
			}
		}
	}
	return Plan{Notes: append(notes, request.mayInstall(name, why))}
}

// MayFinishReinstall reports whether a token with no state may take up a reinstall that another run began.
// That is the one case in which its allow_reinstall is consent.
func (in *Installer) MayFinishReinstall(ctx context.Context, request Request) bool {
	if request.Host == 0 {
		return len(in.Hosts.newHosts(request.NewHost)) == 0
	}
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err != nil {
		return true
	}
	last, _ := marker.On(host) // an unreadable one stops the install
	op := operation{host: host, marker: last}
	isResumed := last.HoldsArmed(host) && last.Consent == marker.ConsentReinstall
	return isResumed || op.isRepair() && (last == nil || last.Triggers != request.Triggers || last.Consent == marker.ConsentReinstall)
}

func (op *operation) announceKeptState() {
	name := op.host.Name
	switch {
	case !op.sameRecord:
		op.note("Host "+name+" is new to this token, and is not installed",
			"host_id has changed but triggers has not. If the machine needs an install, change triggers.")
	case op.marker == nil:
		op.note("Host "+name+" has lost its "+hosts.BuildMarker+" parameter",
			"Another client has deleted it, so only this state knows what was installed. Nothing is installed because of that. "+
				"The token's next update, such as an edit of its timeouts, puts it back.")
	case op.marker.IsWipe():
		op.note("Host "+name+" has had a wipe since this token installed it", "Nothing is installed because of that. To install the machine, change triggers.")
	case op.marker.CarriedOut(op.host):
		op.note("Host "+name+" was last installed or adopted for other triggers",
			"This state is out of date, or another configuration manages the host too. Nothing is installed because of that. "+
				"Use the current state, or set triggers to what was installed.")
	}
}

func hostGone(id foreman.ID) Note {
	return Note{"Host " + id.String() + " is no longer in Foreman",
		"Its build token stays in the state, so that a record made again for the same machine does not lead to a second install."}
}

func badMarker(host *foreman.Host, err error) Note {
	return Note{"The build record of host " + host.Name + " is unreadable", "Until it is fixed, the host cannot be reinstalled: " + err.Error() + "."}
}
