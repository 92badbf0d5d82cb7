package install

import (
	"encoding/json"
	"testing"
	"time"
)

// Users' state files hold this text: never edit it, only add.
const privateStateV1 = `{"marker":{"v":1,"id":"b","triggers":"t","phase":"booted","in_use":true,"serial":"SN1"},` +
	`"vm":"v","installed":true,"planned":"2026-03-01T10:00:00Z"}`

func TestReleasedPrivateStateOpensWhole(t *testing.T) {
	var private PrivateState
	if err := json.Unmarshal([]byte(privateStateV1), &private); err != nil {
		t.Fatal(err)
	}
	planned := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	if private.Marker.Serial != "SN1" || private.VM != "v" || !private.Installed || !private.Planned.Equal(planned) {
		t.Errorf("got %+v", private)
	}
}
