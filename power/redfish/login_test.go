package redfish_test

import (
	"context"
	"net/http"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestAWrongPasswordIsSentOnce(t *testing.T) {
	t.Parallel()
	for _, variant := range []quirks{{LockAfter: 2}, {LockAfter: 2, NoChallenge: true}, {LockAfter: 2, SessionsOnly: true}} {
		r := startWith(t, variant)
		wrong := endpointAt(t, r.bmc.Address()+systemPath)
		wrong.Password = "mistyped"
		d := open(t, wrong)
		_, err := d.State(t.Context())
		expect.Error(t, err, "Check the user name and the password", power.ErrLogin)
		_, err = d.Identity(t.Context())
		expect.Error(t, err, "HTTP 401", power.ErrLogin)
		expect.Error(t, d.PowerOn(t.Context()), "HTTP 401", power.ErrLogin, power.ErrNotCarriedOut)
		expect.Equal(t, "failed logins", r.bmc.FailedLogins(), 1)
		r.wantState(r.open(), power.Off) // so the account is not locked
	}
}

func TestAPasswordChangedMidwayIsSentOnce(t *testing.T) {
	t.Parallel()
	for _, variant := range []quirks{{}, {SessionsOnly: true, SessionRequests: 1}} {
		r := startWith(t, variant)
		d := r.open()
		r.bmc.SetPassword("rotated")
		expect.Error(t, d.SetNextBoot(t.Context(), networkBoot), "HTTP 401", power.ErrLogin)
		expect.Equal(t, "failed logins", r.bmc.FailedLogins(), 1)
	}
}

func TestABMCThatHidesThatItWantsASession(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{SessionsOnly: true, NoChallenge: true})
	_, err := status(t, r.endpoint)
	expect.Error(t, err, "Basic authentication turned off", power.ErrLogin, power.ErrMayNeedSession)
	r.endpoint.Session = true
	r.installCycle(r.open())
}

func TestALicenceRefusalIsNotABadPassword(t *testing.T) {
	t.Parallel()
	_, err := status(t, startWith(t, quirks{Unlicensed: []string{"Systems"}}).endpoint)
	expect.Error(t, err, "without a licence", power.ErrUnsupported)
}

func TestASessionIsClosedAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"/redfish/v1/SessionService/Sessions", systemPath + "/EthernetInterfaces"} {
		r := startWith(t, quirks{SessionsOnly: true})
		ctx, cancel := context.WithCancel(t.Context())
		r.tap.Inject(func(request fault.Request) fault.Fault {
			if request.Path == during {
				cancel()
			}
			return fault.None
		})
		d := open(t, endpointAt(t, r.bmc.Address()+systemPath))
		_, err := d.Identity(ctx)
		expect.Error(t, err, "canceled", context.Canceled)
		expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 1)
		expect.NoError(t, d.Close())
		expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 0)

		r.tap.Reset()
		expect.NoError(t, d.Close())
		expect.Equal(t, "requests of a second Close", len(r.tap.Requests()), 0)
	}
}

func TestALogoutIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{SessionsOnly: true})
	d := r.open()
	r.tap.Inject(func(fault.Request) fault.Fault {
		r.tap.Inject(nil)
		return fault.Refused
	})
	expect.NoError(t, d.Close())
	expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 0)
}

func TestAFreeSessionIsWaitedFor(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{SessionsOnly: true, MaxSessions: 1})
	holder := r.open()
	r.tap.Reset()
	logins := make(chan struct{}, 99)
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == http.MethodPost {
			logins <- struct{}{}
			if len(logins) == 2 {
				_ = holder.Close()
			}
		}
		return fault.None
	})
	_, err := status(t, r.endpoint)
	expect.NoError(t, err)
	expect.Equal(t, "logins", len(logins), 2)
}
