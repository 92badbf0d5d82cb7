package marker

import (
	"net/http"
	"testing"
	"testing/synctest"
)

func TestAnUpdateThatArrivesLateDoesNotUndoARelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		host, l := s.addHost(1), s.connect()
		writer := NewWriter(l.Client, s.read(host))
		claim := Marker{BuildID: "b", Triggers: "t", Phase: Claimed, Start: StartPending}
		if err := writer.Write(t.Context(), claim); err != nil {
			t.Fatal(err)
		}
		l.holds = http.MethodPut
		claim.Start = StartSent
		if err := writer.Write(t.Context(), claim); err == nil {
			t.Fatal("an update that Foreman has not seen succeeded")
		}
		l.holds = ""
		claim.Released = true
		if err := writer.Write(t.Context(), claim); err != nil {
			t.Fatal(err)
		}
		if _, err := l.RoundTrip(l.held); err != nil { //nolint:bodyclose // a recorder's
			t.Fatal(err)
		}
		if stored, err := On(s.read(host)); err != nil || !stored.Released {
			t.Errorf("the marker is %+v (%v), want it released", stored, err)
		}
	})
}
