package redfish_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestStatusCostsOneRequestOnceThePathIsKnown(t *testing.T) {
	t.Parallel()
	r := start(t, redfishbmc.Config{TLS: true, Quirks: quirks{Baseboard: true}})
	r.endpoint.Address.SystemPath = r.open().SystemPath()
	r.tap.Reset()
	state, err := status(t, r.endpoint)
	expect.NoError(t, err)
	expect.Equal(t, "state", state, power.Off)
	expect.Equal(t, "requests", r.tap.Requests(), []fault.Request{{Server: "node", Method: http.MethodGet, Path: systemPath}})
}

func TestAResetThatFailsIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for with, want := range map[fault.Fault]struct {
		text   string
		causes []error
		on     bool
	}{
		fault.Refused:      {"connection was lost", []error{power.ErrUnreachable}, false},
		fault.ServerError:  {"HTTP 503", []error{power.ErrBusy}, false},
		fault.DoneButError: {"HTTP 500", nil, true},
		fault.ReplyLost:    {"connection was lost", []error{power.ErrUnreachable}, true},
	} {
		t.Run(string(with), func(t *testing.T) {
			t.Parallel()
			r := startWith(t, quirks{})
			d := r.open()
			r.wantState(d, power.Off) // leaves a connection that a careless client would reuse
			r.breakWrites(with)
			expect.Error(t, d.PowerOn(t.Context()), want.text, want.causes...)
			expect.Equal(t, "resets", r.resets(), []string{"On"})
			expect.Equal(t, "on", r.machine.IsOn(), want.on)
		})
	}
}

func TestAnInterruptedResetHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	ctx, cancel := context.WithCancel(t.Context())
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if !request.Write {
			return fault.None
		}
		cancel()
		return fault.Late
	})
	err := r.open().PowerOn(ctx)
	expect.Error(t, err, "canceled", context.Canceled)
	expect.Equal(t, "is context.Canceled", errors.Is(err, context.Canceled), true)
	expect.Equal(t, "resets", r.resets(), []string{"On"})
}

func TestAResetThatNeverLeftIsNotCarriedOut(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	d := r.open()
	r.wantState(d, power.Off)
	r.bmc.Close()
	expect.Error(t, d.PowerOn(t.Context()), "Check the address", power.ErrUnreachable, power.ErrNotCarriedOut)
}

func TestARefusalOfThePresentStateIsSuccess(t *testing.T) {
	t.Parallel()
	for _, refusal := range []quirks{
		{RefusesSameState: http.StatusBadRequest},
		{RefusesSameState: http.StatusConflict},
		{NotReady: slices.Repeat([]redfishbmc.Answer{{Status: 400, MessageID: "iLO.2.15.InvalidOperationForSystemState"}}, 9)},
	} {
		r := startWith(t, refusal)
		d := r.open()
		expect.NoError(t, d.ForceOff(t.Context()))
		r.machine.PowerOn()
		expect.NoError(t, d.PowerOn(t.Context()))
		expect.Equal(t, "resets", r.resets(), []string{"ForceOff", "On"})
	}
}

func TestOtherRefusalsAreFinal(t *testing.T) {
	t.Parallel()
	for text, answer := range map[string]redfishbmc.Answer{
		"Base.1.12.ResourceInUse": {Status: http.StatusConflict, MessageID: "ResourceInUse"},
		"Administrator role":      {Status: http.StatusForbidden, MessageID: "InsufficientPrivilege"},
	} {
		r := startWith(t, quirks{NotReady: []redfishbmc.Answer{answer}})
		expect.Error(t, r.open().PowerOn(t.Context()), text, power.ErrNotCarriedOut)
		expect.Equal(t, "resets", r.resets(), []string{"On"})
	}
}

func TestWaitingForReadinessEndsWithTheContext(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{NotReady: slices.Repeat([]redfishbmc.Answer{{Status: 503, MessageID: "IDRAC.2.8.SYS518"}}, 99)})
	d := r.open()
	r.wantState(d, power.Off)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := d.PowerOn(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the end of the context", err)
	}
	r.wantEvents()
}

func TestAChangingStateIsUnknown(t *testing.T) {
	t.Parallel()
	changing := []string{"PoweringOn", "PoweringOff", "Paused", "Reset", "Unknown", ""}
	r := startWith(t, quirks{Transitional: changing})
	d := r.open()
	expect.NoError(t, d.PowerOn(t.Context()))
	for range changing {
		r.wantState(d, power.Unknown)
	}
	r.wantState(d, power.On)
}

func TestAFailedTaskIsAnError(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{Tasks: redfishbmc.TaskFails})
	expect.Error(t, r.open().PowerOn(t.Context()), "The power supply did not respond")
	expect.Equal(t, "resets", r.resets(), []string{"On"})
}

func TestThePowerButtonIsPressedOnlyWhenOnAndOnlyOnce(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{ResetTypes: []string{"On", "ForceOff", "PushPowerButton"}, Transitional: []string{"PoweringOn"}})
	r.machine.IgnoreShutdown(true)
	d := r.open()
	expect.NoError(t, d.Shutdown(t.Context()))
	r.wantEvents()

	expect.NoError(t, d.PowerOn(t.Context()))
	expect.Error(t, d.Shutdown(t.Context()), "power state is changing", power.ErrNotCarriedOut)
	for range 3 {
		expect.NoError(t, d.Shutdown(t.Context()))
	}
	expect.Equal(t, "resets", r.resets(), []string{"On", "PushPowerButton"})
}

func TestAGarbledListStillGivesAGracefulShutdown(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{GarbledResets: true})
	r.machine.PowerOn()
	expect.NoError(t, r.open().Shutdown(t.Context()))
	expect.Equal(t, "resets", r.resets(), []string{"GracefulShutdown"})
}

func TestAShutdownIsNeverForced(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{ResetTypes: []string{"On", "ForceOff"}, ActionInfo: true})
	r.machine.PowerOn()
	expect.Error(t, r.open().Shutdown(t.Context()), "GracefulShutdown, and offers On, ForceOff", power.ErrUnsupported, power.ErrNotCarriedOut)
	r.wantEvents(machine.PowerOn, machine.BootDisk)
}
