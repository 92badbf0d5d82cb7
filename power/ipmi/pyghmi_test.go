package ipmi_test

import (
	"testing"

	"terraform-provider-foreman/lab/relay"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// The server dies of a login that is out of order, so each failure is followed by a use.
func TestPyghmiSurvivesEveryFailedLogin(t *testing.T) {
	t.Parallel()
	r := virtual(t)
	right := r.endpoint
	r.endpoint.Password = "wrong"
	expect.Error(t, r.failToOpen(), "password is wrong", power.ErrLogin)
	r.endpoint = right
	r.endpoint.Username = "nobody"
	expect.Error(t, r.failToOpen(), "does not answer for this user name", power.ErrUnreachable)
	r.endpoint = right
	r.endpoint.CipherSuite = 17
	expect.Error(t, r.failToOpen(), "refuses cipher suite 17", power.ErrUnsupported)
	r.endpoint = right

	identity, err := r.open().Identity(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "identity", identity, power.Identity{})
	// It drops the EFI bit, which matters only if the mode was asked for.
	expect.Error(t, r.open().SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: power.UEFI}), "boot mode", power.ErrUnsupported)
	r.bootFromNetwork(power.Boot{Device: power.Network, LikelyUEFI: true})
}

func TestPyghmiSurvivesALoginWhoseLastStepNeverArrives(t *testing.T) {
	t.Parallel()
	const rakp3, copies = 0x14, 3
	r := virtual(t)
	lost := 0
	r.through(func(datagram relay.Datagram) {
		if datagram.Data[5] == rakp3 && lost < copies {
			lost++
			return
		}
		datagram.Deliver(datagram.Data)
	})
	wantState(t, r.open(), power.Off)
}
