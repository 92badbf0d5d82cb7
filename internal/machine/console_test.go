package machine

import (
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/lab/ipmibmc"
	labmachine "terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
)

// endingConsole is a connection that ends at once, with its error.
type endingConsole struct{ err error }

func (c endingConsole) Copy(context.Context, io.Writer) error { return c.err }
func (endingConsole) Close() error                            { return nil }

func consoleRouteTo(t *testing.T, machines *Machines, text string) Route {
	t.Helper()
	address, err := ParseAddress(text)
	if err != nil {
		t.Fatal(err)
	}
	route, err := machines.Route(nil, Settings{Address: address})
	if err != nil {
		t.Fatal(err)
	}
	return route
}

func TestWhenTheConsoleIsDialledAgain(t *testing.T) {
	for name, test := range map[string]struct {
		address    string
		dial, copy error
		// want has the seconds of the attempts in the first 20.
		want []int
	}{
		"a silent IPMI BMC":          {address: "ipmi://bmc.example", dial: power.ErrUnreachable, want: []int{0, 1, 3, 7, 15}},
		"a Redfish BMC without IPMI": {address: "redfish://bmc.example:8443", dial: power.ErrUnreachable, want: []int{0}},
		"a drop beside Redfish":      {address: "redfish://bmc.example", copy: power.ErrUnreachable, want: []int{0, 1, 3, 7, 15}},
		"another viewer":             {address: "ipmi://bmc.example", dial: power.ErrConsoleInUse, want: []int{0, 1, 3, 7, 15}},
		"a takeover":                 {address: "ipmi://bmc.example", copy: power.ErrConsoleClosed, want: []int{0, 15}},
		"a refused login":            {address: "ipmi://bmc.example", dial: power.ErrLogin, want: []int{0}},
		"too little privilege":       {address: "ipmi://bmc.example", dial: power.ErrPrivilegeTooLow, want: []int{0}},
		"no serial-over-LAN":         {address: "ipmi://bmc.example", dial: power.ErrUnsupported, want: []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var attempts []int
				machines := &Machines{Defaults: power.Endpoint{Username: "root", Password: "secret"}}
				machines.DialConsole = func(_ context.Context, endpoint power.Endpoint) (power.Console, error) {
					if got := endpoint.Address.String(); got != "ipmi://bmc.example" {
						t.Errorf("dialled %s, want the host's usual IPMI port", got)
					}
					attempts = append(attempts, int(time.Since(began).Seconds()))
					return endingConsole{test.copy}, test.dial
				}
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				var last ConsoleStatus
				machines.WatchConsole(ctx, consoleRouteTo(t, machines, test.address), io.Discard, func(status ConsoleStatus) { last = status })
				if !slices.Equal(attempts, test.want) || last.Final != (len(test.want) == 1) {
					t.Errorf("attempts at %v s and then %+v, want %v", attempts, last, test.want)
				}
			})
		})
	}
}

func TestARefusedConsoleLoginIsNotRepeatedAndLeavesPowerCommandsAlone(t *testing.T) {
	dials, errPowerLogin := 0, errors.New("the power driver was dialled")
	machines := &Machines{
		Defaults: power.Endpoint{Username: "root", Password: "secret"},
		Dial:     func(context.Context, power.Endpoint) (power.Controller, error) { return nil, errPowerLogin },
		DialConsole: func(context.Context, power.Endpoint) (power.Console, error) {
			dials++
			return nil, power.ErrLogin
		},
	}
	route := consoleRouteTo(t, machines, "ipmi://bmc.example")
	for range 2 {
		machines.WatchConsole(t.Context(), route, io.Discard, func(ConsoleStatus) {})
	}
	if _, err := machines.Open(t.Context(), route, ReadOnly); dials != 1 || !errors.Is(err, errPowerLogin) {
		t.Errorf("%d console logins and then %v, want 1 and a login for power", dials, err)
	}
}

func TestNoConsoleThroughForemanOrAProxy(t *testing.T) {
	for name, endpoint := range map[string]power.Endpoint{
		"Foreman": {Address: power.Address{Protocol: ViaForeman}},
		"a proxy": {Address: power.Address{Protocol: power.Redfish, Host: "bmc.example", Port: 443}, Proxy: &url.URL{}},
	} {
		if route, err := consoleRouteOf(Route{Endpoint: endpoint}); err == nil {
			t.Errorf("through %s, the console is at %s", name, route)
		}
	}
}

func TestTheConsoleGivesTheLastSessionToAPowerCommandAndReturns(t *testing.T) {
	server := labmachine.New(labmachine.Config{Name: "node01"})
	bmc, err := ipmibmc.Start(ipmibmc.Config{Machine: server, Username: "root", Password: "secret", Quirks: ipmibmc.Quirks{MaxSessions: 2}})
	if err != nil {
		t.Fatal(err)
	}
	defer bmc.Close()
	machines := &Machines{Defaults: power.Endpoint{Username: "root", Password: "secret"}}
	route := consoleRouteTo(t, machines, bmc.Address())
	otherTool, err := ipmi.Open(t.Context(), route.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = otherTool.Close() }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	statuses := make(chan ConsoleStatus, 100)
	go func() {
		defer close(statuses)
		machines.WatchConsole(ctx, route, io.Discard, func(status ConsoleStatus) { statuses <- status })
	}()
	wantStatus := func(want error) {
		t.Helper()
		if status, ok := <-statuses; !ok || !errors.Is(status.Err, want) {
			t.Fatalf("the status is %+v (watching: %t), want %v", status, ok, want)
		}
	}
	wantStatus(nil)

	opened, err := machines.Open(ctx, route, ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	_, err = opened.TurnOn(ctx, power.Limits{})
	if err := errors.Join(err, opened.Close()); err != nil || !server.IsOn() {
		t.Fatalf("the machine was not started: %v", err)
	}
	wantStatus(errSessionNeeded)
	wantStatus(nil)
}
