package ipmi_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/pyghmibmc"
	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/ipmi"
)

const (
	username = "admin"
	password = expect.Password
	serial   = "SN-0042"
	uuid     = "4c4c4544-0042-3510-8051-b4c04f4e3332"

	// shortTimeout is the longest time-out that still has the shortest resend interval.
	shortTimeout = 4 * time.Second
	// brief is for tests that wait for it to pass.
	brief = time.Second
)

var pxe = power.Boot{Device: power.Network}

// rig is a machine with its BMC. Unless that is the embedded one, bmc is nil.
type rig struct {
	t        testing.TB
	machine  *machine.Machine
	bmc      *ipmibmc.BMC
	tap      *fault.Tap
	endpoint power.Endpoint
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, machine: machine.New(machine.Config{Name: "node01", Serial: serial, UUID: uuid, Log: new(machine.Log)})}
	r.tap = new(fault.Tap)
	r.endpoint = power.Endpoint{Username: username, Password: password, Timeout: shortTimeout}
	t.Cleanup(r.machine.Close)
	return r
}

func embedded(t testing.TB, quirks ipmibmc.Quirks) *rig {
	t.Helper()
	r := newRig(t)
	var err error
	r.bmc, err = ipmibmc.Start(ipmibmc.Config{Machine: r.machine, Username: username, Password: password, Tap: r.tap, Quirks: quirks})
	expect.NoError(t, err)
	t.Cleanup(r.bmc.Close)
	r.point(r.bmc.Address())
	return r
}

func plain(t testing.TB) *rig { return embedded(t, ipmibmc.Quirks{}) }

func simulated(t testing.TB) *rig {
	t.Helper()
	acctest.NeedsIPMISim(t)
	r := newRig(t)
	sim, err := ipmisim.Start(ipmisim.Config{Machine: r.machine, Username: username, Password: password, Dir: t.TempDir(), Tap: r.tap})
	expect.NoError(t, err)
	t.Cleanup(sim.Close)
	r.point(sim.Address())
	return r
}

func virtual(t testing.TB) *rig {
	t.Helper()
	if err := pyghmibmc.Available(); err != nil {
		acctest.SkipForMissingTool(t, err.Error())
	}
	r := newRig(t)
	server, err := pyghmibmc.Start(pyghmibmc.Config{Machine: r.machine, Username: username, Password: password, Tap: r.tap})
	expect.NoError(t, err)
	t.Cleanup(server.Close)
	r.point(server.Address())
	return r
}

// onEveryBMC is for what needs no inventory, which pyghmi's server lacks.
func onEveryBMC(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	each(t, map[string]func(testing.TB) *rig{"embedded": plain, "ipmi_sim": simulated, "pyghmi": virtual}, func(t *testing.T, start func(testing.TB) *rig) {
		test(t, start(t))
	})
}

func onBothBMCs(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	each(t, map[string]func(testing.TB) *rig{"embedded": plain, "ipmi_sim": simulated}, func(t *testing.T, start func(testing.TB) *rig) {
		test(t, start(t))
	})
}

// each runs all cases at once. They mostly wait, so the limit on parallel tests would only slow them.
func each[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	var running sync.WaitGroup
	for name, one := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, one) }) })
	}
	running.Wait()
}

// through puts a network between the driver and the BMC.
func (r *rig) through(network relay.Network) {
	r.t.Helper()
	between, err := relay.Start(r.endpoint.Address.HostPort(), network)
	expect.NoError(r.t, err)
	r.t.Cleanup(between.Close)
	r.point("ipmi://" + between.HostPort())
}

func (r *rig) point(address string) {
	r.t.Helper()
	var err error
	r.endpoint.Address, err = power.ParseAddress(address)
	expect.NoError(r.t, err)
}

func (r *rig) open() power.Controller {
	r.t.Helper()
	controller, err := ipmi.Open(r.t.Context(), r.endpoint)
	expect.NoError(r.t, err)
	r.t.Cleanup(func() { expect.NoError(r.t, controller.Close()) })
	return controller
}

func (r *rig) failToOpen() error {
	r.t.Helper()
	controller, err := ipmi.Open(r.t.Context(), r.endpoint)
	if err == nil {
		expect.NoError(r.t, controller.Close())
		r.t.Fatal("the login succeeded")
	}
	return err
}

// bootFromNetwork does what an install does, and checks that the machine followed.
func (r *rig) bootFromNetwork(boot power.Boot) {
	r.t.Helper()
	controller := r.open()
	expect.NoError(r.t, controller.SetNextBoot(r.t.Context(), boot))
	expect.NoError(r.t, controller.PowerOn(r.t.Context()))
	expect.NoError(r.t, controller.Close())
	r.wantEvents(machine.PowerOn, machine.BootNetwork, machine.BootDisk) // no Foreman arms it
}

func (r *rig) wantEvents(want ...machine.Kind) {
	r.t.Helper()
	if got := r.machine.Log.Of(r.machine.Name); !slices.Equal(got, want) {
		r.t.Fatalf("the machine did %v, want %v", got, want)
	}
}

func (r *rig) count(path string) int {
	return len(slices.DeleteFunc(r.tap.Requests(), func(request fault.Request) bool { return !strings.HasPrefix(request.Path, path) }))
}

// breakFirst gives a fault to the first requests whose path starts with path.
func (r *rig) breakFirst(times int32, path string, kind fault.Fault) {
	var seen atomic.Int32
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if strings.HasPrefix(request.Path, path) && seen.Add(1) <= times {
			return kind
		}
		return fault.None
	})
}

func wantState(t testing.TB, controller power.Controller, want power.State) {
	t.Helper()
	state, err := controller.State(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "state", state, want)
}
