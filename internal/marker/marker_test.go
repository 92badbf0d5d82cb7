package marker

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/power"
)

// Released formats. Users' Foremans and state files hold these texts: never edit them, only add.
const (
	markerV1 = `{"v":1,"id":"0b0e7f4e-6f0c-4b5e-9d55-0c2f6a3c1d11","triggers":"t","phase":"booted","installed_at":"2026-03-01T10:00:00Z",` +
		`"in_use":true,"consent":"allow_reinstall","claimed_at":"2026-04-01T10:00:00Z","power":"off","released":true,"token":"k",` +
		`"group":"rack7","iso":true,"serial":"SN1","uuid":"u"}`
)

func TestStoredFormatsOpenWhole(t *testing.T) {
	installed := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	want := Marker{
		Version: 1, BuildID: "0b0e7f4e-6f0c-4b5e-9d55-0c2f6a3c1d11", Triggers: "t", Phase: Booted, InstalledAt: installed,
		InUse: true, Consent: ConsentReinstall, ClaimedAt: installed.AddDate(0, 1, 0), Power: power.Off, Released: true, Token: "k",
		Group: "rack7", ISO: true, Machine: Machine{Identity: Identity{Serial: "SN1", UUID: "u"}},
	}
	asString, _ := json.Marshal(markerV1)
	// Someone may have changed the parameter's type to json in Foreman.
	for _, value := range []json.RawMessage{asString, json.RawMessage(markerV1)} {
		marker, err := On(&foreman.Host{Parameters: []foreman.Parameter{{Name: hosts.BuildMarker, Value: value}}})
		if err != nil || !reflect.DeepEqual(*marker, want) {
			t.Errorf("got %+v, %v", marker, err)
		}
	}
}

// If a digest changed, every stored marker would stop matching its triggers.
func TestDigestsOfTriggersNeverChange(t *testing.T) {
	for want, triggers := range map[Digest]map[string]*string{
		"44136fa355b3678a1146ad16f7e8649e": nil,
		"7c91539516249bb441bfa41a10001929": {"release": new("2026.1"), "a<b": new("é"), "unset": nil},
	} {
		if got := DigestOfTriggers(triggers); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
