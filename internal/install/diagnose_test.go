package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

const (
	fakeMAC   = "02:00:00:00:00:01"
	fakeToken = "0a1b2c3d-0000-4000-8000-00000000abcd"
)

// fakeBMC answers reads. It has no commands, so that sending one panics.
type fakeBMC struct {
	power.Controller
	state          func() power.State
	dialErr        error
	silent         bool
	serial         string
	macs           []string
	progress       power.BootProgress
	events         []power.Event
	eventsErr      error
	logins, closed int
}

func (b *fakeBMC) dial(ctx context.Context, _ power.Endpoint) (power.Controller, error) {
	b.logins++
	if b.silent {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return b, b.dialErr
}

func (b *fakeBMC) State(context.Context) (power.State, error) { return b.state(), nil }

func (b *fakeBMC) Identity(context.Context) (power.Identity, error) {
	return power.Identity{Serial: b.serial, MACs: b.macs}, nil
}

func (b *fakeBMC) BootProgress(context.Context) (power.BootProgress, error) { return b.progress, nil }

func (b *fakeBMC) RecentEvents(_ context.Context, limit int) ([]power.Event, error) {
	return b.events[max(0, len(b.events)-limit):], b.eventsErr
}

func (b *fakeBMC) Close() error {
	b.closed++
	return nil
}

// troubledInstall is a host whose machine this run has started, and a Foreman that serves only its audits.
type troubledInstall struct {
	*Installer
	bmc         *fakeBMC
	host        *foreman.Host
	last        *marker.Marker
	settings    *machine.Settings
	status      marker.Status
	log         string
	auditStatus int
	requests    int
}

func newTroubledInstall() *troubledInstall {
	i := &troubledInstall{
		bmc:  &fakeBMC{serial: "SN1", state: always(power.On), events: []power.Event{{ID: "1", Kind: power.EventBootFailed, Message: "of last year"}}},
		host: &foreman.Host{ID: 1, Name: "node01", Build: true, Interfaces: []foreman.Interface{{MAC: fakeMAC, Provision: true}}},
		last: &marker.Marker{
			BuildID: "b1", Phase: marker.Booted, Start: marker.StartSent, Token: marker.DigestOf(fakeToken),
			Machine: marker.Machine{Identity: marker.Identity{Serial: "SN1"}},
		},
		settings: &machine.Settings{Address: power.Address{Protocol: power.IPMI, Host: "bmc.test", Port: 623}},
		status:   marker.StatusPending, auditStatus: http.StatusOK,
	}
	i.Installer = &Installer{
		Foreman:        hosts.New(foreman.New(foreman.Config{URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Transport: i})),
		Machines:       &machine.Machines{Defaults: power.Endpoint{Username: "operator", Password: "bmc-secret"}, Dial: i.bmc.dial},
		InstallerGrace: time.Minute,
	}
	i.eventMarks.set("b1", i.bmc.events[0])
	return i
}

func always(state power.State) func() power.State { return func() power.State { return state } }

func (i *troubledInstall) RoundTrip(r *http.Request) (*http.Response, error) {
	i.requests++
	reply := httptest.NewRecorder()
	if r.URL.Path == "/api/audits" {
		reply.WriteHeader(i.auditStatus)
	}
	if i.auditStatus == http.StatusForbidden {
		_, _ = reply.WriteString(`{"error": {"message": "Access denied", "missing_permissions": ["view_audit_logs"]}}`)
	} else {
		_, _ = fmt.Fprintf(reply, `{"results": [{"audited_changes": {"build_errors": [null, %q]}}]}`, i.log)
	}
	return reply.Result(), nil
}

func (i *troubledInstall) logs(kind power.EventKind) {
	i.bmc.events = append(i.bmc.events, power.Event{ID: fmt.Sprint(len(i.bmc.events) + 1), Kind: kind, Message: "new " + string(kind)})
}

func (i *troubledInstall) fails(log string) {
	i.status = marker.StatusFailed
	i.log = log
}

func TestExplain(t *testing.T) {
	type install = troubledInstall
	const undecided = "nothing shows whether its installer started"
	for name, test := range map[string]struct {
		arrange      func(*install)
		want, absent []string
	}{
		"no clue": {func(*install) {}, []string{undecided, "production.log", fakeMAC, "Power state: on", "no new entries"}, []string{"of last year"}},
		"off":     {func(i *install) { i.bmc.state = always(power.Off) }, []string{"was turned off", "Power state: off"}, nil},
		"off, and ours to boot": {func(i *install) {
			i.bmc.state = always(power.Off)
			i.last.Start = marker.StartManual
		}, []string{"nobody has started"}, nil},
		"boot error": {func(i *install) { i.logs(power.EventBootFailed) }, []string{"the network boot failed, so", "  new boot failed"}, nil},
		"boot error, then a boot": {func(i *install) {
			i.logs(power.EventBootFailed)
			i.logs(power.EventNetworkBoot)
		}, []string{"stopped at a question", "did boot from the network"}, nil},
		"boot error of an ISO": {func(i *install) {
			i.logs(power.EventBootFailed)
			i.last.ISO = true
		}, []string{"the boot from the ISO failed", "iso_url"}, []string{"DHCP"}},
		"disk boot": {func(i *install) { i.logs(power.EventDiskBoot) }, []string{"booted from its disk"}, nil},
		"the old system reports": {func(i *install) {
			i.host.InitiatedAt.Time = time.Now().Add(-time.Hour)
			i.host.LastReport.Time = time.Now()
		}, []string{"booted from its disk", "reported to Foreman"}, nil},
		"another NIC": {func(i *install) {
			i.bmc.macs = []string{"02:00:00:00:00:02"}
			i.host.Interfaces = append(i.host.Interfaces, foreman.Interface{MAC: i.bmc.macs[0]})
		}, []string{"a wrong MAC", "lists only 02:00:00:00:00:02"}, nil},
		"firmware": {func(i *install) {
			i.bmc.progress = power.BootProgress{Stage: power.StageFirmware, Name: "MemoryInitializationStarted"}
			i.logs(power.EventFault)
		}, []string{"firmware has not finished", "Boot progress: MemoryInitializationStarted", "logged a fault since the power-on (new fault)"}, nil},
		"setup": {func(i *install) { i.bmc.progress.Stage = power.StageSetup }, []string{"setup menu"}, nil},
		"started by an earlier run": {func(i *install) { i.last.BuildID = "b0" },
			[]string{undecided, "may be older than this install", "of last year"}, nil},
		"cleared log": {func(i *install) {
			i.bmc.events = nil
			i.logs(power.EventDiskBoot)
		}, []string{"booted from its disk"}, nil},
		"unreadable log": {func(i *install) { i.bmc.eventsErr = power.ErrBusy }, []string{"Power state: on", "event log could not be read"}, nil},
		"another machine": {func(i *install) {
			i.bmc.serial = "SN2"
			i.bmc.state = always(power.Off)
			i.logs(power.EventFault)
		}, []string{"may be the wrong machine"}, []string{"Power state", "turned off", "new fault"}},
		"no BMC":    {func(i *install) { i.settings = nil }, []string{"Set bmc", "Nothing shows whether the machine is on"}, nil},
		"no marker": {func(i *install) { i.last = nil }, []string{undecided}, nil},
		"unhealthy": {func(i *install) {
			i.status = marker.StatusInstalled
			i.logs(power.EventBootFailed)
		}, []string{"Likely cause: the installed system does not boot"}, nil},
		"failed, with a silent BMC": {func(i *install) {
			i.fails("first\n" + strings.Repeat("filler\n", 30) + fakeToken + " bmc-secret 11111111-0000-4000-8000-00000000abcd")
			i.bmc.silent = true
		}, []string{"could not be read", "  filler\n  (hidden) (hidden) 11111111-"}, []string{"first", "Likely cause"}},
		"a log of one line": {func(i *install) { i.fails("first " + strings.Repeat("é", 9000) + " last") },
			[]string{"  ...éé", "é last"}, []string{"first"}},
		"a trimmed log": {func(i *install) { i.fails("cut\n\nOutput trimmed") }, []string{"only the first 64 KiB", "  cut"}, nil},
		"no audits": {func(i *install) {
			i.fails("")
			i.auditStatus = http.StatusForbidden
		}, []string{"view_audit_logs", "Power state: on"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				i := newTroubledInstall()
				test.arrange(i)
				ended, cancel := context.WithCancel(t.Context())
				cancel()
				start := time.Now()
				text := i.explain(ended, i.host, i.last, i.status, i.settings)
				if time.Since(start) > explainWithin {
					t.Errorf("it took %s", time.Since(start))
				}
				for _, want := range test.want {
					if !strings.Contains(text, want) {
						t.Errorf("%q is missing from:\n%s", want, text)
					}
				}
				for _, absent := range test.absent {
					if strings.Contains(text, absent) {
						t.Errorf("%q is in:\n%s", absent, text)
					}
				}
			})
		})
	}
}

func TestWatchPower(t *testing.T) {
	type install = troubledInstall
	// offDuring turns the machine off for a while, five minutes into its install.
	offDuring := func(length time.Duration) func(*install) {
		return func(i *install) {
			off := time.Now().Add(5*time.Minute + time.Second)
			i.bmc.state = func() power.State {
				if since := time.Since(off); since >= 0 && since < length {
					return power.Off
				}
				return power.On
			}
		}
	}
	for name, test := range map[string]struct {
		arrange func(*install)
		// failsAfter is zero if the watch lasts.
		failsAfter time.Duration
		maxLogins  int
	}{
		"turned off":       {offDuring(time.Hour), 6 * time.Minute, 24},
		"power-cycled":     {offDuring(44 * time.Second), 0, 240},
		"unknown":          {func(i *install) { i.bmc.state = always(power.Unknown) }, 0, 240},
		"unreachable":      {func(i *install) { i.bmc.dialErr = power.ErrUnreachable }, 0, 240},
		"a wrong password": {func(i *install) { i.bmc.dialErr = power.ErrLogin }, 0, 1},
		"another machine":  {func(i *install) { i.bmc.serial = "SN2" }, 0, offReadings},
		"not ours to boot": {func(i *install) { i.last.Start = marker.StartManual }, 0, 0},
		"not yet started":  {func(i *install) { i.last.Phase = marker.Claimed }, 0, 0},
		"no marker":        {func(i *install) { i.last = nil }, 0, 0},
		"no BMC":           {func(i *install) { i.settings = nil }, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				i := newTroubledInstall()
				i.bmc.state = always(power.Off)
				test.arrange(i)
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				start := time.Now()
				err := i.watchPower(ctx, i.host, i.last, i.settings)
				took := time.Since(start)
				if errors.Is(err, errMachineOff) != (test.failsAfter != 0) || took != cmp.Or(test.failsAfter, time.Hour) {
					t.Errorf("got %v after %s", err, took)
				}
				if i.bmc.logins > test.maxLogins || i.bmc.dialErr == nil && i.bmc.closed != i.bmc.logins || i.requests > 0 {
					t.Errorf("%d logins, %d logouts and %d requests to Foreman", i.bmc.logins, i.bmc.closed, i.requests)
				}
			})
		})
	}
}

func TestASilenceDuringTheWatchDoesNotFailTheNextCommand(t *testing.T) {
	i := newTroubledInstall()
	route, err := i.routeTo(i.host, i.settings)
	if err != nil {
		t.Fatal(err)
	}
	i.bmc.dialErr = power.ErrUnreachable
	if _, err := i.isOff(t.Context(), route, i.last, false); !errors.Is(err, power.ErrUnreachable) {
		t.Fatalf("got %v", err)
	}
	i.bmc.dialErr = nil
	if _, err := i.Machines.Open(t.Context(), route, machine.ReadWrite); err != nil {
		t.Error(err)
	}
}
