package ipmi_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/ipmi"
)

// sealed is the sixth byte of a datagram inside a session.
const sealed = 0xc0

var lossyNetwork = relay.Impairment{Loss: 0.2, Duplicate: 0.1, Delay: 0.1, MaxDelay: 300 * time.Millisecond}

// Seeded random operations, through a relay that loses a fifth of the datagrams in each direction.
// A BMC that follows the specification must carry out no power command twice. No
// client can keep the others from acting on a copy that follows at once, which
// changes nothing; there, no copy may ever change the machine.
//
// It is not parallel, and its machines start in turn, because on a busy computer a burst of work delays replies as if they were lost.
func TestBadNetwork(t *testing.T) {
	const machines = 200
	operations := 5
	if acctest.Soaking() {
		operations = 50
	}
	seeds := map[string]uint64{}
	for seed := range uint64(machines) {
		seeds[fmt.Sprint("seed ", seed)] = seed
	}
	var done, failed atomic.Int32
	each(t, seeds, func(t *testing.T, seed uint64) {
		time.Sleep(time.Duration(seed) * 40 * time.Millisecond)
		var r *rig
		switch {
		case seed%100 == 1:
			r = virtual(t)
		case seed%10 == 9:
			r = simulated(t)
		default:
			r = embedded(t, ipmibmc.Quirks{AcceptsDuplicates: seed%2 == 1})
		}
		network := lossyNetwork
		// So few operations can show the rate only with a margin, so most have the loss alone.
		// So has pyghmi's server, which dies of a late duplicate.
		if !acctest.Soaking() && seed%3 != 0 || seed%100 == 1 {
			network = relay.Impairment{Loss: network.Loss}
		}
		r.through(network.Network(seed))
		run := stormRun{rig: r, random: rand.New(rand.NewPCG(seed, 1)), dropsDuplicates: seed%2 == 0, anonymous: seed%100 == 1}
		for range operations {
			done.Add(1)
			if err := run.operate(); errors.Is(err, power.ErrLogin) || errors.Is(err, power.ErrUnsupported) {
				t.Errorf("the network was mistaken for something else: %v", err)
			} else if err != nil {
				failed.Add(1)
				t.Log(err)
			}
		}
		run.finish()
	})
	t.Logf("%d of %d operations reported a failure", failed.Load(), done.Load())
	if failed.Load() >= done.Load()/100 {
		t.Error("one operation in a hundred failed, or more")
	}
}

type stormRun struct {
	*rig
	random          *rand.Rand
	dropsDuplicates bool
	anonymous       bool
	controller      power.Controller

	// What the machine was like when the last operation ended.
	events   int
	override machine.Override
}

func (s *stormRun) operate() (err error) {
	ctx := s.t.Context()
	if s.controller == nil {
		s.controller, err = ipmi.Open(ctx, s.endpoint)
		if err != nil {
			return err
		}
	}
	s.wantUntouched()
	defer func() { s.events, s.override = len(s.machine.Log.Events()), s.machine.Override() }()
	on := s.machine.IsOn()
	switch choice := s.random.IntN(10); {
	case choice < 4 && !on:
		return s.switchPower(s.controller.PowerOn, machine.PowerOn)
	case choice < 2:
		return s.switchPower(s.controller.ForceOff, machine.PowerOff)
	case choice < 4:
		return s.switchPower(s.controller.Shutdown, machine.PowerOff)
	case choice < 7:
		boot, want := pxe, machine.Network
		if s.override.Device == machine.Network {
			boot, want = power.Boot{Device: power.NoOverride}, machine.NoOverride
		}
		err = s.controller.SetNextBoot(ctx, boot)
		if err == nil {
			expect.Equal(s.t, "boot device after success", s.machine.Override().Device, want)
		}
	case choice < 9:
		var state power.State
		state, err = s.controller.State(ctx)
		if err == nil {
			expect.Equal(s.t, "reported as on", state == power.On, on)
		}
	default:
		var identity power.Identity
		identity, err = s.controller.Identity(ctx)
		if err == nil && !s.anonymous {
			expect.Equal(s.t, "serial and UUID", []string{identity.Serial, identity.UUID}, []string{serial, uuid})
		}
	}
	expect.Equal(s.t, "events", len(s.machine.Log.Events()), s.events)
	return err
}

func (s *stormRun) switchPower(command func(context.Context) error, effect machine.Kind) error {
	if s.dropsDuplicates {
		s.tap.Reset()
	}
	before := s.machine.Log.Count(s.machine.Name, effect)
	err := command(s.t.Context())
	changes := s.machine.Log.Count(s.machine.Name, effect) - before
	if changes > 1 || err == nil && changes == 0 || errors.Is(err, power.ErrNotCarriedOut) && changes > 0 {
		s.t.Errorf("%s happened %d times, and the driver said: %v", effect, changes, err)
	}
	if s.dropsDuplicates && s.count("chassis-control") > 1 {
		s.t.Errorf("the BMC was given the command for %s %d times", effect, s.count("chassis-control"))
	}
	return err
}

func (s *stormRun) wantUntouched() {
	expect.Equal(s.t, "events between operations", len(s.machine.Log.Events()), s.events)
	expect.Equal(s.t, "override between operations", s.machine.Override(), s.override)
}

func (s *stormRun) finish() {
	if s.controller != nil {
		expect.NoError(s.t, s.controller.Close())
	}
	time.Sleep(lossyNetwork.MaxDelay) // for the stragglers
	s.wantUntouched()
}

func TestDatagramsThatComeAgainLaterChangeNothing(t *testing.T) {
	t.Parallel()
	lax := func(t testing.TB) *rig { return embedded(t, ipmibmc.Quirks{AcceptsDuplicates: true}) }
	each(t, map[string]func(testing.TB) *rig{"embedded": lax, "ipmi_sim": simulated}, func(t *testing.T, start func(testing.TB) *rig) {
		r := start(t)
		var (
			mu   sync.Mutex
			past []relay.Datagram
		)
		r.through(func(datagram relay.Datagram) {
			mu.Lock()
			defer mu.Unlock()
			if datagram.ToServer && datagram.Data[5] == sealed {
				past = append(past, datagram)
			}
			datagram.Deliver(datagram.Data)
		})
		controller := r.open()
		replay := func() {
			mu.Lock()
			for _, datagram := range past {
				datagram.Deliver(datagram.Data)
			}
			mu.Unlock()
			_, err := controller.Identity(t.Context()) // gives the BMC time to act on them
			expect.NoError(t, err)
		}
		r.machine.PowerOn()
		expect.NoError(t, controller.ForceOff(t.Context()))
		expect.NoError(t, controller.SetNextBoot(t.Context(), pxe))
		r.machine.PowerOn()
		replay()
		r.wantEvents(machine.PowerOn, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootNetwork, machine.BootDisk)
		expect.Equal(t, "override", r.machine.Override(), machine.Override{})
	})
}

func TestStaleAndDamagedRepliesAreIgnored(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		// A bit of the initialisation vector turns the same bit of the message, here "power is on".
		const stateAt = 23
		random := rand.New(rand.NewPCG(1, 1))
		var past [][]byte
		r.through(func(datagram relay.Datagram) {
			if data := datagram.Data; !datagram.ToServer {
				for _, stale := range past[max(0, len(past)-20):] {
					datagram.Deliver(stale)
				}
				past = append(past, data)
				datagram.Deliver(data[:random.IntN(len(data))])
				for _, position := range []int{stateAt, random.IntN(len(data)), random.IntN(len(data))} {
					if data[5] == sealed {
						damaged := slices.Clone(data)
						damaged[position] ^= 1
						datagram.Deliver(damaged)
					}
				}
			}
			datagram.Deliver(datagram.Data)
		})
		controller := r.open()
		for range 3 {
			wantState(t, controller, power.Off)
			r.machine.PowerOn()
			wantState(t, controller, power.On)
			expect.NoError(t, controller.ForceOff(t.Context()))
		}
	})
}

func TestALostLastStepOfALoginIsOvercome(t *testing.T) {
	onEveryBMC(t, func(t *testing.T, r *rig) {
		const rakp4 = 0x15
		var lost atomic.Bool
		r.through(func(datagram relay.Datagram) {
			if datagram.Data[5] != rakp4 || !lost.CompareAndSwap(false, true) {
				datagram.Deliver(datagram.Data)
			}
		})
		wantState(t, r.open(), power.Off)
	})
}

// A refusal has only a one-byte tag to say what it answers. With a new random
// tag for each suite, one login in 256 would fail.
func TestALateRefusalOfOneSuiteIsNotTakenForTheNext(t *testing.T) {
	t.Parallel()
	const openSessionResponse, statusAt = 0x11, 17
	r := embedded(t, ipmibmc.Quirks{Suites: []int{3}})
	var refusal atomic.Pointer[[]byte]
	r.through(func(datagram relay.Datagram) {
		switch data := datagram.Data; {
		case data[5] != openSessionResponse:
		case data[statusAt] != 0:
			refusal.Store(&data)
		default:
			datagram.Deliver(*refusal.Load())
		}
		datagram.Deliver(datagram.Data)
	})
	for range 1000 {
		controller, err := ipmi.Open(t.Context(), r.endpoint)
		expect.NoError(t, err)
		expect.NoError(t, controller.Close())
	}
}
