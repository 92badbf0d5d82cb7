package ipmi_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

var faults = []fault.Fault{fault.Refused, fault.ServerError, fault.DoneButError, fault.ReplyLost, fault.Late}

func TestOneFaultOnAnyRequestButThePowerCommandIsOvercome(t *testing.T) {
	t.Parallel()
	type breakage struct {
		path string
		kind fault.Fault
	}
	clean := plain(t)
	clean.bootFromNetwork(pxe)
	cases := map[string]breakage{}
	for _, request := range clean.tap.Requests() {
		for _, kind := range faults {
			if !strings.HasPrefix(request.Path, "chassis-control") {
				cases[fmt.Sprint(request.Path, " ", kind)] = breakage{request.Path, kind}
			}
		}
	}
	each(t, cases, func(t *testing.T, test breakage) {
		r := plain(t)
		r.breakFirst(1, test.path, test.kind)
		r.bootFromNetwork(pxe)
		r.tap.ReleaseLate()
		expect.Equal(t, "power commands", r.count("chassis-control"), 1)
		acctest.Eventually(t, "no session is open", func() bool { return r.bmc.OpenSessions() == 0 })
	})
}

func TestAPowerCommandIsNeverSentAgainIfItsOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	type outcome struct {
		kind  fault.Fault
		words string // empty for success
		cause error
	}
	each(t, map[string]outcome{
		"lost":           {fault.Refused, "may yet take effect", power.ErrUnreachable},
		"late":           {fault.Late, "may yet take effect", power.ErrUnreachable},
		"failed":         {fault.ServerError, "0xff", nil},
		"done but error": {kind: fault.DoneButError},
		"reply lost":     {kind: fault.ReplyLost},
	}, func(t *testing.T, test outcome) {
		r := plain(t)
		r.breakFirst(1, "chassis-control", test.kind)
		if err := r.open().PowerOn(t.Context()); test.words == "" {
			expect.NoError(t, err)
		} else {
			expect.Error(t, err, test.words, test.cause)
		}
		expect.Equal(t, "power commands", r.count("chassis-control"), 1)
		expect.Equal(t, "on", r.machine.IsOn(), test.words == "")
	})
}

func TestATimeOutCodeIsRetriedOnlyForReads(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{Busy: []uint8{0xc3}})
	controller := r.open()
	wantState(t, controller, power.Off)
	expect.Error(t, controller.PowerOn(t.Context()), "0xc3", power.ErrBusy)
	expect.Equal(t, "power commands", r.count("chassis-control"), 1)
}

func TestABMCThatStaysBusy(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{Busy: []uint8(strings.Repeat("\xc0", 1000))})
	r.endpoint.Timeout = 2 * brief
	expect.Error(t, r.open().PowerOn(t.Context()), "try again later", power.ErrNotCarriedOut, power.ErrBusy)
	if asked := r.count("get-chassis-status"); asked > 30 {
		t.Fatalf("asked %d times, want pauses that grow", asked)
	}
}

func TestAnInterruptedPowerCommandHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	r := plain(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if !request.Write {
			return fault.None
		}
		cancel()
		return fault.ReplyLost
	})
	expect.Error(t, r.open().PowerOn(ctx), "canceled", context.Canceled)
	acctest.Eventually(t, "the machine is on and no session is open", func() bool { return r.machine.IsOn() && r.bmc.OpenSessions() == 0 })
}

func TestNoCommandGoesToAMachineAlreadyInThatState(t *testing.T) {
	t.Parallel()
	r := plain(t)
	controller := r.open()
	expect.NoError(t, errors.Join(controller.ForceOff(t.Context()), controller.Shutdown(t.Context())))
	r.machine.PowerOn()
	expect.NoError(t, controller.PowerOn(t.Context()))
	expect.Equal(t, "writes", len(r.tap.Writes()), 0)
}

func TestOffRefusedBecauseTheMachineHasJustGoneOff(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{RefusesOffWhileOff: true})
	r.machine.PowerOn()
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if request.Write {
			r.machine.PowerOff()
		}
		return fault.None
	})
	expect.NoError(t, r.open().ForceOff(t.Context()))
	expect.Equal(t, "power commands", r.count("chassis-control off"), 1)
}

func TestTooLittlePrivilege(t *testing.T) {
	t.Parallel()
	each(t, map[string]power.Privilege{"pinned": power.Operator, "the account has no more": power.AnyPrivilege}, func(t *testing.T, level power.Privilege) {
		r := embedded(t, ipmibmc.Quirks{NeedsAdministrator: true, OperatorOnly: level == power.AnyPrivilege})
		r.endpoint.Privilege = level
		controller := r.open()
		expect.Error(t, controller.PowerOn(t.Context()), "administrator rights", power.ErrNotCarriedOut, power.ErrPrivilegeTooLow)
		expect.Error(t, controller.SetNextBoot(t.Context(), pxe), "administrator rights", power.ErrPrivilegeTooLow)
		wantState(t, controller, power.Off)
	})
}

func TestAnExpiredSessionIsOpenedAgain(t *testing.T) {
	t.Parallel()
	r := plain(t)
	controller := r.open()
	r.bmc.SkipMinute()
	expect.NoError(t, controller.PowerOn(t.Context()))
	r.wantEvents(machine.PowerOn, machine.BootDisk)
}

func TestASessionThatExpiresOnIpmiSimIsOpenedAgain(t *testing.T) {
	if !acctest.Soaking() {
		t.Skip("slow: set FOREMAN_SOAK=1")
	}
	t.Parallel()
	r := simulated(t)
	controller := r.open()
	time.Sleep(35 * time.Second) // it keeps an idle session for 30
	expect.NoError(t, controller.PowerOn(t.Context()))
	r.wantEvents(machine.PowerOn, machine.BootDisk)
}

func TestABMCThatFallsSilentGetsNoCommandAndIsLoggedOutOfLater(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.endpoint.Timeout = 2 * brief
	controller := r.open()
	r.bmc.SetSilent(true)
	expect.Error(t, controller.PowerOn(t.Context()), "IPMI over LAN", power.ErrUnreachable, power.ErrNotCarriedOut)
	r.bmc.SetSilent(false)
	expect.NoError(t, controller.Close())
	acctest.Eventually(t, "no session is open", func() bool { return r.bmc.OpenSessions() == 0 })
	r.wantEvents()
}
