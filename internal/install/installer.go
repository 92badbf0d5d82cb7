// Package install decides whether a machine is to be installed, and carries that
// out: check, then arm, then boot. It holds every path that arms a host or sends
// a power command.
package install

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/keyed"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
)

// Installer serves one run: one plan, or one apply. It is safe for concurrent use.
type Installer struct {
	// Foreman and Records may be nil if no request names a host.
	Foreman  *hosts.Client
	Records  *marker.Records
	Machines *machine.Machines
	// MaxReinstalls, if set, caps the machines in use that the run may erase.
	MaxReinstalls *int
	// MaxDeletions, if set, caps the machines in use whose records the run may delete.
	MaxDeletions *int
	// InstallerGrace is how long an installer may go on working after it has reported to Foreman.
	InstallerGrace time.Duration
	// Progress, if set, is told how long waits are going.
	Progress func(ctx context.Context, message string)
	// ShowCounts, if set, is told during a long wait how many machines are installing, up and failed.
	ShowCounts func(ctx context.Context, line string)
	// ErrorText, if set, replaces Error for a BMC's error that is shown in a Note, so that it can add the next step.
	ErrorText func(error) string
	// RunCommand, if set, is called in place of starting a program.
	RunCommand func(ctx context.Context, arguments, variables []string) error
	// Hosts is what the run's foreman_host resources have read and planned.
	Hosts HostPlans
	// Catalog is the same for host groups and operating systems.
	Catalog CatalogPlans

	reports    reports
	hostLocks  keyed.Locks[foreman.ID]
	poller     poller
	stages     stages
	crowd      crowd
	starts     starts
	background background
	eventMarks eventMarks
	consoles   consoles
	erasing    tally
	deleting   tally

	mu sync.Mutex
	// applied has the request behind each build that a token of this run has stored.
	applied map[string]appliedBuild
	queues  map[string]*queue
}

type appliedBuild struct {
	request Request
	marker  marker.Marker
}

func (in *Installer) progress(ctx context.Context, format string, args ...any) {
	if in.Progress != nil {
		in.Progress(ctx, fmt.Sprintf(format, args...))
	}
}

// CountErasure admits one more machine in use to the run, or refuses with an error on setting.
func (in *Installer) CountErasure(host *foreman.Host, setting Setting) error {
	others, admitted := in.erasing.admit(host, in.MaxReinstalls)
	if admitted {
		return nil
	}
	return &Refusal{setting, "Reinstalling host " + host.Name + " would exceed max_reinstalls", fmt.Sprintf(
		"The provider's max_reinstalls limits the machines in use that one run may erase to %d, and this run would erase this one too%s. "+
			"It was not touched.\n\n"+
			"Reinstall fewer hosts in one run, or raise max_reinstalls.", *in.MaxReinstalls, others)}
}

// hostKey has a host's id, or the name of one that is still to be created.
type hostKey struct {
	id   foreman.ID
	name string
}

func keyOfHost(id foreman.ID, name string) hostKey {
	if id == 0 {
		return hostKey{name: name}
	}
	return hostKey{id: id}
}

func (in *Installer) remember(request Request, last marker.Marker) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.applied == nil {
		in.applied = map[string]appliedBuild{}
	}
	in.applied[last.BuildID] = appliedBuild{request, last}
}

func (in *Installer) recall(buildID string) (appliedBuild, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	build, known := in.applied[buildID]
	return build, known
}

// failed gives an error its summary and consequence, unless it has its own.
func failed(err error, summary, consequence string) error {
	_, isRefusal := errors.AsType[*Refusal](err)
	_, isFailure := errors.AsType[*Failure](err)
	if err == nil || isRefusal || isFailure {
		return err
	}
	return &Failure{summary, err, consequence}
}

// withGracePeriod returns a context that ends some time after its parent does, for
// steps that are safer finished than abandoned.
func withGracePeriod(parent context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		if backoff.Sleep(ctx, extra) == nil {
			cancel(context.Cause(parent))
		}
	})
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// errorText has no final full stop.
func (in *Installer) errorText(err error) string {
	if in.ErrorText == nil {
		return err.Error()
	}
	return strings.TrimSuffix(in.ErrorText(err), ".")
}
