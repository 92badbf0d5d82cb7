package machine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/ipmisim"
	simulated "terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/power"
)

const admin, adminSecret, first, second = "admin", "admin-secret", "first-secret", "second-secret-16"

// accountRig is one BMC. Each of its changes is made by a provider that has just started.
type accountRig struct {
	*testing.T
	testlab.EmbeddedBMC
	address string
	tap     *fault.Tap
	timeout time.Duration
}

// startAccountRig takes nil for IPMI.
func startAccountRig(t *testing.T, quirks *redfishbmc.Quirks) *accountRig {
	r := &accountRig{T: t, tap: new(fault.Tap), timeout: 4 * time.Second}
	server := simulated.New(simulated.Config{Name: "node01", Serial: "S1"})
	var err error
	if quirks == nil {
		r.EmbeddedBMC, err = ipmibmc.Start(ipmibmc.Config{Machine: server, Username: admin, Password: adminSecret, Tap: r.tap})
	} else {
		r.EmbeddedBMC, err = redfishbmc.Start(redfishbmc.Config{Machine: server, Username: admin, Password: adminSecret, Tap: r.tap, Quirks: *quirks})
	}
	r.succeed(err)
	t.Cleanup(r.Close)
	r.address = r.Address()
	return r
}

func (r *accountRig) succeed(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *accountRig) start(account machine.Account) (*install.Installer, install.AccountRequest) {
	address, err := power.ParseAddress(r.address)
	r.succeed(err)
	machines := &machine.Machines{
		Defaults: power.Endpoint{Username: admin, Password: adminSecret, Timeout: r.timeout},
	}
	if account.Username == admin && account.Password != first {
		machines.NextPassword = account.Password
	}
	return &install.Installer{Machines: machines},
		install.AccountRequest{PowerRequest: install.PowerRequest{BMC: machine.Settings{Address: address}}, Account: account}
}

func (r *accountRig) set(account machine.Account) error {
	installer, request := r.start(account)
	_, _, err := installer.SetAccount(r.Context(), request)
	if err != nil && strings.Contains(err.Error(), "secret") {
		r.Errorf("a password is in the error: %v", err)
	}
	return err
}

func (r *accountRig) remove(username string) error {
	installer, request := r.start(machine.Account{Username: username})
	_, err := installer.DeleteAccount(r.Context(), request)
	return err
}

func (r *accountRig) has(account machine.Account) bool {
	return r.RoleOf(account.Username, account.Password) == string(account.Role)
}

var (
	created    = machine.Account{Username: "ops", Password: first, Role: power.RoleReadOnly, NewPassword: true}
	rotated    = machine.Account{Username: "ops", Password: second, Role: power.RoleOperator, NewPassword: true, Managed: true}
	ownRotated = machine.Account{Username: admin, Password: second, Role: power.RoleAdministrator, NewPassword: true, Managed: true}
)

// atOnce runs cases that mostly wait.
func atOnce[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	var running errgroup.Group
	running.SetLimit(24)
	for name, one := range cases {
		running.Go(func() error {
			t.Run(name, func(t *testing.T) { test(t, one) })
			return nil
		})
	}
	_ = running.Wait() // each case reports to t
}

func TestAnAccountIsMadeChangedAndRemoved(t *testing.T) {
	t.Parallel()
	atOnce(t, map[string]*redfishbmc.Quirks{
		"IPMI": nil, "Redfish": {}, "slots": {AccountSlots: 4, ETags: redfishbmc.ETagRequired}, "no Enabled": {NoEnabledField: true},
		"history": {RefusesSamePassword: true, LockAfter: 3}, "forced change": {ForcesPasswordChange: true}, "slow": {SlowPasswords: 1, LockAfter: 3},
		"sessions": {SessionsOnly: true, TrailingSlash: true, IgnoresExpand: true}, "locks at once": {LockAfter: 1},
	}, func(t *testing.T, quirks *redfishbmc.Quirks) {
		r := startAccountRig(t, quirks)
		long := rotated
		long.Password += "-20b"
		for _, account := range []machine.Account{created, rotated, long} {
			r.succeed(r.set(account))
			r.tap.Reset()
			r.succeed(r.set(account))
			if !r.has(account) || len(r.tap.Writes()) > 0 {
				t.Fatalf("%s is %q, and a second run wrote %v", account.Role, r.RoleOf("ops", account.Password), r.tap.Writes())
			}
		}
		if err := r.set(created); !errors.Is(err, machine.ErrAccountTaken) || !r.has(long) {
			t.Errorf("taking over an account with another password gave %v", err)
		}
		r.succeed(errors.Join(r.remove("ops"), r.remove("ops"), r.remove("ADMIN"), r.remove(admin)))
		if names := r.Usernames(); !slices.Equal(names, []string{admin}) || r.OpenSessions() > 0 {
			t.Errorf("left %v, and %d sessions", names, r.OpenSessions())
		}
	})
}

func TestAnAccountThatCannotBeSetIsAnError(t *testing.T) {
	t.Parallel()
	with := func(username, password string, role power.Role) machine.Account {
		return machine.Account{Username: username, Password: password, Role: role, NewPassword: true}
	}
	type refusal struct {
		quirks  *redfishbmc.Quirks
		account machine.Account
	}
	plain := &redfishbmc.Quirks{}
	atOnce(t, map[string]refusal{
		"does not show it":          {&redfishbmc.Quirks{DropsAccountWrites: true}, created},
		"refuses a login with it":   {&redfishbmc.Quirks{DropsAccountWrites: true}, ownRotated},
		"no free place":             {&redfishbmc.Quirks{AccountSlots: 2}, created},
		"(hidden) for the property": {plain, with("ops", "password-secret", power.RoleOperator)},
		"at least 8":                {plain, with("ops", "secret", power.RoleOperator)},
		"at most 20 bytes":          {nil, with("ops", second+"-to-21", power.RoleOperator)},
		"as next password":          {plain, with(admin, first, power.RoleAdministrator)},
		"cut a password to 16":      {nil, with(admin, second+"-20b", power.RoleAdministrator)},
		"its role stays":            {nil, with(admin, adminSecret, power.RoleOperator)},
		"Spell both alike":          {plain, machine.Account{Username: "Admin", Role: power.RoleOperator, Managed: true}},
	}, func(t *testing.T, test refusal) {
		r := startAccountRig(t, test.quirks)
		err := r.set(test.account)
		// A case is named by the words of its error.
		if _, words, _ := strings.Cut(t.Name(), "/"); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), " ", "_"), words) {
			t.Errorf("got %v", err)
		}
		if len(r.Usernames()) != 1 || r.RoleOf(admin, adminSecret) != "Administrator" {
			t.Errorf("the BMC has %v", r.Usernames())
		}
	})
}

// Each step of a change meets each fault in turn. With "dies", no later request is served either, as when the provider is killed.
func TestAnAccountSurvivesAFaultAtEveryRequest(t *testing.T) {
	t.Parallel()
	type change struct {
		run    func(*accountRig) error
		isDone func(*accountRig) bool
	}
	setting := func(account machine.Account) change {
		return change{func(r *accountRig) error { return r.set(account) }, func(r *accountRig) bool { return r.has(account) }}
	}
	other := created
	other.Username = "other"
	changes := map[string]change{
		"create": setting(other), "rotate": setting(rotated), "own": setting(ownRotated),
		"remove": {func(r *accountRig) error { return r.remove("ops") }, func(r *accountRig) bool { return !slices.Contains(r.Usernames(), "ops") }},
	}
	type breakage struct {
		quirks *redfishbmc.Quirks
		change change
		at     int32
		kind   fault.Fault
		dies   bool
	}
	prepare := func(t *testing.T, quirks *redfishbmc.Quirks) *accountRig {
		r := startAccountRig(t, quirks)
		r.succeed(r.set(created))
		r.tap.Reset()
		return r
	}
	cases := map[string]breakage{}
	for bmc, quirks := range map[string]*redfishbmc.Quirks{"IPMI": nil, "Redfish": {RefusesSamePassword: true, LockAfter: 3}, "slots": {AccountSlots: 4}} {
		for name, change := range changes {
			clean := prepare(t, quirks)
			clean.succeed(change.run(clean))
			for at, request := range clean.tap.Requests() {
				kinds := []fault.Fault{fault.ReplyLost}
				if request.Write || acctest.Soaking() {
					kinds = append(kinds, fault.Refused, fault.ServerError, fault.DoneButError, fault.Late)
				}
				for _, kind := range kinds {
					cases[fmt.Sprint(bmc, " ", name, " ", at, " ", kind)] = breakage{quirks, change, int32(at), kind, false}
				}
				if request.Write || acctest.Soaking() {
					cases[fmt.Sprint(bmc, " ", name, " ", at, " dies")] = breakage{quirks, change, int32(at), fault.ReplyLost, true}
				}
			}
		}
	}
	atOnce(t, cases, func(t *testing.T, test breakage) {
		r := prepare(t, test.quirks)
		var seen atomic.Int32
		r.tap.Inject(func(fault.Request) fault.Fault {
			switch at := seen.Add(1) - 1; {
			case at == test.at:
				return test.kind
			case at > test.at && test.dies:
				return fault.Refused
			}
			return fault.None
		})
		patient := r.timeout
		r.timeout = time.Second / 2
		if err := test.change.run(r); err == nil && !test.change.isDone(r) {
			t.Fatal("it reported a success that the BMC does not show")
		}
		r.timeout = patient
		r.tap.Inject(nil)
		r.tap.ReleaseLate()
		if bmc, ok := r.EmbeddedBMC.(*ipmibmc.BMC); ok {
			bmc.SkipMinute() // for the sessions of a provider that has died
		}
		wasDone := test.change.isDone(r)
		r.tap.Reset()
		r.succeed(test.change.run(r))
		if !test.change.isDone(r) || wasDone && len(r.tap.Writes()) > 0 {
			t.Errorf("done before the second run: %t; after it: %t; it wrote %v", wasDone, test.change.isDone(r), r.tap.Writes())
		}
		if names := r.Usernames(); len(names) != len(slices.Compact(slices.Sorted(slices.Values(names)))) {
			t.Errorf("the BMC has %v", names)
		}
	})
}

// ipmi_sim shows no password, so the proof is that the account can do the provider's work, and later cannot.
func TestAnAccountOnIpmiSim(t *testing.T) {
	t.Parallel()
	acctest.NeedsIPMISim(t)
	sim, err := ipmisim.Start(ipmisim.Config{Machine: simulated.New(simulated.Config{}), Username: admin, Password: adminSecret, Dir: t.TempDir()})
	r := &accountRig{T: t, timeout: 4 * time.Second}
	r.succeed(err)
	defer sim.Close()
	r.address = sim.Address()
	logIn := func(username, password string) error {
		installer, request := r.start(machine.Account{})
		installer.Machines.Defaults.Username, installer.Machines.Defaults.Password = username, password
		_, _, err := installer.Machines.Describe(t.Context(), request.BMC)
		return err
	}
	r.succeed(errors.Join(r.set(created), r.set(rotated), logIn("ops", second)))
	oldErr := logIn("ops", first)
	long := rotated
	long.Password = first + "-in-20-b"
	if err := r.set(long); err == nil || !strings.Contains(err.Error(), "first 16 bytes") {
		t.Errorf("a password that it cuts short gave %v", err)
	}
	r.succeed(r.set(rotated))
	r.succeed(errors.Join(r.remove("ops"), r.set(ownRotated), r.set(ownRotated), logIn(admin, second)))
	for _, err := range []error{oldErr, logIn("ops", second), logIn(admin, adminSecret)} {
		if !errors.Is(err, power.ErrLogin) {
			t.Errorf("a login that is no longer valid gave %v", err)
		}
	}
}
