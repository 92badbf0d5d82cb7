package install

import (
	"context"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// fakeConsole prints its output, and then stays connected unless it has an error to end with.
type fakeConsole struct {
	output        string
	end           error
	dials, closes int
}

func (c *fakeConsole) dial(context.Context, power.Endpoint) (power.Console, error) {
	c.dials++
	return c, nil
}

func (c *fakeConsole) Copy(ctx context.Context, w io.Writer) error {
	if _, err := io.WriteString(w, c.output); err != nil || c.end != nil {
		return c.end
	}
	<-ctx.Done()
	return ctx.Err()
}

func (c *fakeConsole) Close() error {
	c.closes++
	return nil
}

var (
	consoleHost = &foreman.Host{ID: 7, Name: "node01", Token: "0b5e7c1d-aaaa-4bbb-8ccc-d00dfeed1234"}
	consoleBMC  = machine.Settings{Address: power.Address{Protocol: power.IPMI, Host: "bmc.example", Port: 623}}
)

func installerWithConsole(dial func(context.Context, power.Endpoint) (power.Console, error)) *Installer {
	return &Installer{
		Foreman: hosts.New(foreman.New(foreman.Config{URL: &url.URL{}, Password: "foreman-login"})),
		Machines: &machine.Machines{
			DialConsole: dial,
			Defaults:    power.Endpoint{Username: "root", Password: "calvin"},
			Named:       map[string]machine.Credentials{"other": {Password: "hunter2", Key: power.Key{'k', 'g', 'k', 'g'}}},
		},
	}
}

func TestWhatAnErrorSaysOfTheConsole(t *testing.T) {
	for name, test := range map[string]struct {
		console fakeConsole
		want    string
	}{
		"a screen":   {fakeConsole{output: "one\r\n two"}, "The last screen of the serial console (last output 10s ago):\n\n  | one\n  |  two"},
		"no output":  {fakeConsole{}, "has printed nothing"},
		"blank":      {fakeConsole{output: "GRUB\x1b[2J"}, "is blank (last output 10s ago)"},
		"taken over": {fakeConsole{output: "one", end: power.ErrConsoleClosed}, "later output is missing: BMC ipmi://bmc.example: the BMC closed"},
		"secrets": {
			fakeConsole{output: "calvin hunter2 kgkg foreman-login rootpw linux1\r\n" + consoleHost.Token},
			"| ****** ******* **** ************* rootpw (hidden)\n  | " + strings.Repeat("*", 36),
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				in := installerWithConsole(test.console.dial)
				defer in.Close()
				ctx, cancel := context.WithCancel(t.Context())
				in.startConsole(ctx, consoleHost, consoleBMC)
				cancel()
				in.startConsole(t.Context(), consoleHost, consoleBMC)
				time.Sleep(10 * time.Second)
				if got := in.stopConsole(consoleHost.ID); !strings.Contains(got, test.want) {
					t.Errorf("got %q, want it to hold %q", got, test.want)
				}
				if again := in.stopConsole(consoleHost.ID); test.console.dials != 1 || test.console.closes != 1 || again != "" {
					t.Errorf("%+v, and a second stop says %q: want one connection, closed, and nothing", test.console, again)
				}
			})
		})
	}
}

func TestASlowConsoleIsWaitedForOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := installerWithConsole(func(ctx context.Context, _ power.Endpoint) (power.Console, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
		defer in.Close()
		began := time.Now()
		notes := in.startConsole(t.Context(), consoleHost, consoleBMC)
		if took := time.Since(began); took != connectWithin || len(notes) != 1 || !strings.Contains(notes[0].Detail, "starts if the BMC answers") {
			t.Errorf("after %s the warnings are %v", took, notes)
		}
		if got := in.stopConsole(consoleHost.ID); !strings.Contains(got, "was not captured: the BMC has not yet answered") {
			t.Errorf("the error says %q", got)
		}
	})
}

func TestCloseEndsEveryCapture(t *testing.T) {
	var console fakeConsole
	in := installerWithConsole(console.dial)
	notes := in.startConsole(t.Context(), consoleHost, consoleBMC)
	in.Close()
	if len(notes) != 0 || console.closes != 1 {
		t.Errorf("warnings %v and %d closes, want none and 1", notes, console.closes)
	}
}
