package ipmi_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// The machine takes an hour to go off, so its state never tells whether a command arrived.
// In a pattern, ">" loses a request, "<" loses its reply and "." loses nothing. It starts with the read before the command.
func TestALostPowerCommandIsCarriedOutOnceOrNotAtAll(t *testing.T) {
	t.Parallel()
	type loss struct {
		pattern string
		soft    bool
		// Whether the driver can have it acknowledged by a BMC that drops duplicates, and by one that does not.
		strict, lax bool
	}
	lax := func(t testing.TB) *rig { return embedded(t, ipmibmc.Quirks{AcceptsDuplicates: true}) }
	each(t, map[string]loss{
		"the command":                      {".>", true, true, true},
		"the command and the next request": {".>>", true, true, true},
		"the command and the next reply":   {".><", true, true, true},
		"its reply":                        {".<", true, false, false},
		"its reply and the next":           {".<<", false, false, false},
		"its reply and the next request":   {".<>", false, false, false},
		"a press's reply, leaving doubt":   {".<>>", true, false, false},
		"a press, leaving doubt":           {".>><", true, true, false},
		"a power-off, leaving doubt":       {".>><", false, true, true},
	}, func(t *testing.T, test loss) {
		each(t, map[string]func(testing.TB) *rig{"strict": plain, "lax": lax, "ipmi_sim": simulated}, func(t *testing.T, start func(testing.TB) *rig) {
			r := start(t)
			// The patterns count on each reply coming before a resend, which this puts off for half a second.
			r.endpoint.Timeout = power.DefaultTimeout
			r.machine.PowerOn()
			r.machine.SetOffDelay(time.Hour)
			var started atomic.Bool
			r.through(losing(test.pattern, &started))
			controller := r.open()
			command := controller.ForceOff
			if test.soft {
				command = controller.Shutdown
			}
			started.Store(true)
			err := command(t.Context())

			acknowledged := test.lax
			if strings.HasSuffix(t.Name(), "strict") {
				acknowledged = test.strict
			}
			if acknowledged {
				expect.NoError(t, err)
			} else {
				expect.Error(t, err, "may yet take effect", power.ErrUnreachable)
			}
			want := 0
			if acknowledged || test.pattern[1] == '<' {
				want = 1
			}
			expect.Equal(t, "commands carried out", len(r.tap.Writes()), want)
		})
	})
}

func losing(pattern string, started *atomic.Bool) relay.Network {
	var current byte
	return func(datagram relay.Datagram) {
		if datagram.ToServer && started.Load() {
			current = '.'
			if pattern != "" {
				current, pattern = pattern[0], pattern[1:]
			}
		}
		if current != '>' && (current != '<' || datagram.ToServer) {
			datagram.Deliver(datagram.Data)
		}
	}
}
