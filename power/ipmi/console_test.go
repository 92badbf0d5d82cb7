package ipmi_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/ipmi"
)

// viewer is an open console and all that it has copied.
type viewer struct {
	t     testing.TB
	ended chan error
	close func()

	mu   sync.Mutex
	seen strings.Builder
}

func (r *rig) view() *viewer {
	r.t.Helper()
	console, err := ipmi.OpenConsole(r.t.Context(), r.endpoint)
	expect.NoError(r.t, err)
	ctx, cancel := context.WithCancel(r.t.Context())
	v := &viewer{t: r.t, ended: make(chan error, 1)}
	var copying sync.WaitGroup
	copying.Go(func() { v.ended <- console.Copy(ctx, v) })
	v.close = sync.OnceFunc(func() {
		cancel()
		copying.Wait()
		expect.NoError(r.t, console.Close())
	})
	r.t.Cleanup(v.close)
	return v
}

func (v *viewer) Write(output []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.seen.Write(output)
}

func (v *viewer) text() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.seen.String()
}

func (v *viewer) wantText(want string) {
	v.t.Helper()
	acctest.Eventually(v.t, "the console's output arrives", func() bool { return len(v.text()) >= len(want) || len(v.ended) > 0 })
	if got := v.text(); got != want {
		v.t.Fatalf("the console gave %d bytes that end in %q, want %d", len(got), got[max(0, len(got)-80):], len(want))
	}
}

func (v *viewer) end() error {
	v.t.Helper()
	acctest.Eventually(v.t, "the copy ends", func() bool { return len(v.ended) > 0 })
	return <-v.ended
}

func numberedLines(count int) string {
	var text strings.Builder
	for line := range count {
		fmt.Fprintf(&text, "line %d of the installer's output\r\n", line)
	}
	return text.String()
}

func TestConsoleShowsAllFromThePowerOn(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		v := r.view()
		r.bootFromNetwork(pxe)
		// Enough packets for their four-bit numbers to repeat.
		r.machine.Console.Print(numberedLines(300))
		v.wantText(machine.FirmwareScreen + numberedLines(300))
	})
}

func TestConsoleLeavesAnotherViewerAloneAndIsFreeAfterClose(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		first := r.view()
		_, err := ipmi.OpenConsole(t.Context(), r.endpoint)
		expect.Error(t, err, "someone else", power.ErrConsoleInUse)
		r.machine.Console.Print("still here")
		first.wantText("still here")

		first.close()
		second := r.view()
		r.machine.Console.Print("the next")
		second.wantText("the next")
	})
}

func TestConsoleDeactivatesAndLogsOut(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.view().close()
	expect.Equal(t, "deactivations", r.count("deactivate-payload"), 1)
	expect.Equal(t, "used slots", r.bmc.UsedSlots(), 0)
}

func TestConsoleThatWasTakenOverIsNotDeactivated(t *testing.T) {
	each(t, map[string]bool{"with notice": false, "the notice is lost": true}, func(t *testing.T, isLost bool) {
		const sealedSOL = sealed | 0x01
		r := plain(t)
		direct := r.endpoint
		r.through(func(datagram relay.Datagram) {
			if !isLost || datagram.Data[5] != sealedSOL {
				datagram.Deliver(datagram.Data)
			}
		})
		ours := r.view()
		r.bmc.CloseConsole()
		r.endpoint = direct
		theirs := r.view()
		expect.Error(t, ours.end(), "closed the console", power.ErrConsoleClosed)
		ours.close()
		r.machine.Console.Print("for them")
		theirs.wantText("for them")
	})
}

func TestConsoleRefusals(t *testing.T) {
	t.Parallel()
	type refusal struct {
		quirks ipmibmc.Quirks
		words  string
		cause  error
	}
	each(t, map[string]refusal{
		"turned off":    {ipmibmc.Quirks{NoConsole: true}, "serial-over-LAN is turned off", power.ErrUnsupported},
		"one session":   {ipmibmc.Quirks{MaxSessions: 1}, "only one IPMI session", power.ErrUnsupported},
		"operator only": {ipmibmc.Quirks{OperatorOnly: true}, "administrator rights", power.ErrPrivilegeTooLow},
	}, func(t *testing.T, want refusal) {
		r := embedded(t, want.quirks)
		_, err := ipmi.OpenConsole(t.Context(), r.endpoint)
		expect.Error(t, err, want.words, want.cause)
		expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 0)
	})
}

func TestConsoleDoesNotWaitForAFreeSession(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{MaxSessions: 1})
	r.open()
	before := r.count("open-session")
	_, err := ipmi.OpenConsole(t.Context(), r.endpoint)
	expect.Error(t, err, "no free session", power.ErrBusy)
	expect.Equal(t, "logins tried, one for each suite", r.count("open-session")-before, 2)
}

func TestConsoleRecognizesItsOwnActivationAfterALostReply(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.endpoint.Privilege = power.Administrator
	r.breakFirst(1, "activate-payload", fault.ReplyLost)
	v := r.view()
	r.machine.Console.Print("ours")
	v.wantText("ours")
}

func TestConsoleShowsDuplicatedAndDelayedPacketsOnce(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.through(func(datagram relay.Datagram) {
		datagram.Deliver(datagram.Data)
		if !datagram.ToServer && datagram.Data[5]&sealed != 0 {
			datagram.Deliver(datagram.Data)
			time.AfterFunc(5*time.Millisecond, func() { datagram.Deliver(datagram.Data) })
		}
	})
	v := r.view()
	r.machine.Console.Print(numberedLines(300))
	v.wantText(numberedLines(300))
}

func TestConsoleSurvivesAShortSilenceAndNoticesALongOne(t *testing.T) {
	t.Parallel()
	r := plain(t)
	v := r.view()
	const keepalive = "get-payload-instance-info"
	before := r.count(keepalive)
	r.breakFirst(4, keepalive, fault.Refused)
	acctest.Eventually(t, "a keepalive is answered", func() bool { return r.count(keepalive) > before+4 })
	r.machine.Console.Print("alive")
	v.wantText("alive")

	r.bmc.SetSilent(true)
	if err := v.end(); !errors.Is(err, power.ErrUnreachable) {
		t.Fatalf("the copy ended with %v, want no answer", err)
	}
}

// ipmi_sim ends a session that has been idle for 30 s. At this time-out, request numbers repeat after 64 s.
func TestConsoleOutlivesTheIdleLimitAndItsRequestNumbers(t *testing.T) {
	if !acctest.Soaking() {
		t.Skip("slow: set FOREMAN_SOAK=1")
	}
	each(t, map[string]time.Duration{"default": 0, "short": shortTimeout}, func(t *testing.T, timeout time.Duration) {
		r := simulated(t)
		r.endpoint.Timeout = timeout
		v := r.view()
		time.Sleep(100 * time.Second)
		r.machine.Console.Print("much later")
		v.wantText("much later")
	})
}
