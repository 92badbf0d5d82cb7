package machine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/keyed"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
	"terraform-provider-foreman/power/redfish"
)

// silenceMemory spares a second time-out to an operation that follows its own check.
const silenceMemory = 10 * time.Second

// Machines opens the machines of one run. It is safe for concurrent use.
type Machines struct {
	// Foreman may be nil if no route needs it.
	Foreman  *hosts.Client
	Records  *marker.Records
	Defaults power.Endpoint
	// NextPassword is that of the account in Defaults.
	NextPassword string
	Named        map[string]Credentials
	// Dial replaces the IPMI and Redfish drivers.
	Dial func(context.Context, power.Endpoint) (power.Controller, error)
	// DialConsole replaces the IPMI driver's serial console.
	DialConsole func(context.Context, power.Endpoint) (power.Console, error)

	busy keyed.Locks[string]
	// staged has the machines for which this run has staged BIOS settings. See noteStaged.
	staged sync.Map

	mu       sync.Mutex
	failures map[login]failure
	owners   map[string][]owner
	silent   silentBMCs
	systems  map[power.Address]string
	// accounts has those that this run has set, and passwords those that it has changed or found changed.
	accounts  map[accountOn]bool
	passwords map[accountOn]string
	// consoles has, for each BMC whose console is connected, the function that disconnects it.
	consoles map[string]context.CancelCauseFunc
}

type login struct {
	bmc      string
	protocol power.Protocol
	account  Credentials
}

type failure struct {
	err error
	at  time.Time
}

// Access says whether a machine is opened to be looked at or to be changed.
type Access bool

// Plans and refreshes are ReadOnly.
const (
	ReadOnly  Access = false
	ReadWrite Access = true
)

// Machine is an open machine. No other operation of this run uses its BMC until Close.
type Machine struct {
	Route Route
	// Power is the state at opening, which may be Unknown.
	Power power.State
	// Identity and MACs are what the BMC reports. Identify sets them.
	Identity marker.Identity
	MACs     []string

	controller power.Controller
	access     Access
	machines   *Machines
	unlock     func()
	unread     power.Unread
	// adapters is nil unless the MACs have been read and those of the network adapters not yet.
	adapters power.MACReader
	// last is the host's marker, if that names this machine.
	last *marker.Marker
	// askedForeman is true once Confirm has found all that Foreman can tell.
	askedForeman bool
}

// Close ends the login and frees the BMC.
func (m *Machine) Close() error {
	defer m.unlock()
	return m.controller.Close()
}

// Open waits for its turn at the BMC, logs in and reads the power state. A
// refused password is not offered to that BMC again, since BMCs lock accounts.
func (m *Machines) Open(ctx context.Context, route Route, access Access) (*Machine, error) {
	return m.open(ctx, route, access, m.noteFailure)
}

func (m *Machines) open(ctx context.Context, route Route, access Access, noteFailure func(login, error)) (*Machine, error) {
	key := bmcOf(route.Endpoint.Address)
	if route.viaForeman() {
		key = "host " + route.host.ID.String()
	}
	unlock, err := m.busy.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	machine := &Machine{Route: route, access: access, machines: m, unlock: unlock}
	logIn := func(password string) error {
		machine.Route.Endpoint.Password = password
		// IPMI and Redfish can be turned on, and given accounts, separately.
		attempt := login{key, route.Endpoint.Address.Protocol, credentialsOf(machine.Route.Endpoint)}
		if err := m.knownFailure(attempt); err != nil {
			return err
		}
		err := m.connect(ctx, machine, access)
		noteFailure(attempt, err)
		return err
	}
	err = logIn(m.currentPassword(route.Endpoint))
	if errors.Is(err, power.ErrLogin) && route.nextPassword != "" {
		err = logIn(route.nextPassword)
		if err == nil {
			m.notePassword(route.Endpoint.Address, route.Endpoint.Username, route.nextPassword)
		}
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("%s: %w", route, err)
	}
	m.noteSystem(machine)
	return machine, nil
}

func (m *Machines) connect(ctx context.Context, machine *Machine, access Access) (err error) {
	switch route := machine.Route; {
	case route.viaForeman():
		through := &throughForeman{client: m.Foreman, host: route.host.ID, vm: route.VM, access: access}
		if route.VM {
			through.hypervisor = route.host.Hypervisor
		}
		machine.controller = through
	case m.Dial != nil:
		machine.controller, err = m.Dial(ctx, route.Endpoint)
	case route.Endpoint.Address.Protocol == power.IPMI:
		route.Endpoint.OnNoFreeSession = func() { m.disconnectConsole(route.Endpoint.Address) }
		machine.controller, err = ipmi.Open(ctx, route.Endpoint)
	default:
		machine.controller, err = redfish.Open(ctx, route.Endpoint)
	}
	if err != nil {
		return err
	}
	machine.Power, err = machine.controller.State(ctx)
	if err != nil {
		_ = machine.controller.Close() // the first error says more
	}
	return err
}

func (m *Machines) knownFailure(attempt login) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last := m.failures[attempt]; errors.Is(last.err, power.ErrLogin) || time.Since(last.at) < silenceMemory {
		return last.err
	}
	return nil
}

func (m *Machines) noteFailure(attempt login, err error) {
	if !errors.Is(err, power.ErrLogin) && !errors.Is(err, power.ErrUnreachable) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failures == nil {
		m.failures = map[login]failure{}
	}
	m.failures[attempt] = failure{err, time.Now()}
}
