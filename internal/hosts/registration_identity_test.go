package hosts

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
)

func claimedBy(holder string) []foreman.Parameter {
	return []foreman.Parameter{{Name: RegistrationStamp, Value: json.RawMessage(`"` + holder + ` - 1"`)}}
}

func TestCheckRegisteredRecord(t *testing.T) {
	client := scriptedClient(nil)
	created := foreman.Time{Time: time.Unix(1e9, 0)}
	later, earlier := foreman.Time{Time: created.Add(time.Second)}, foreman.Time{Time: created.Add(-time.Second)}
	here := RegisteredRecord{ID: 5, Name: "web", Server: client.BaseAddress(), CreatedAt: created.In(time.FixedZone("", 9*3600))}
	elsewhere := RegisteredRecord{ID: 5, Name: "web", Server: "https://other.test", CreatedAt: created.Time}
	old := RegisteredRecord{ID: 5, Name: "web"}
	for name, c := range map[string]struct {
		known RegisteredRecord
		host  foreman.Host
		want  bool
	}{
		"unchanged":                      {here, foreman.Host{ID: 5, Name: "web", CreatedAt: created}, true},
		"renamed":                        {here, foreman.Host{ID: 5, Name: "db", CreatedAt: created}, true},
		"namesake in a rebuilt Foreman":  {here, foreman.Host{ID: 5, Name: "web", CreatedAt: later}, false},
		"Foreman has moved":              {elsewhere, foreman.Host{ID: 5, Name: "web", CreatedAt: created}, true},
		"same second in another Foreman": {elsewhere, foreman.Host{ID: 5, Name: "db", CreatedAt: created}, false},
		"brought back":                   {here, foreman.Host{ID: 6, Name: "web", CreatedAt: later}, true},
		"namesake with a lower id":       {here, foreman.Host{ID: 4, Name: "web", CreatedAt: later}, false},
		"namesake that is older":         {here, foreman.Host{ID: 6, Name: "web", CreatedAt: earlier}, false},
		"namesake in another Foreman":    {elsewhere, foreman.Host{ID: 6, Name: "web", CreatedAt: later}, false},
		"old state":                      {old, foreman.Host{ID: 5, Name: "web", CreatedAt: later}, true},
		"old state, another name":        {old, foreman.Host{ID: 5, Name: "db", CreatedAt: later}, false},
		"old state, renamed but claimed": {old, foreman.Host{ID: 5, Name: "db", CreatedAt: later, Parameters: claimedBy("us")}, true},
	} {
		err := client.CheckRegisteredRecord(&c.host, Registrant{Name: "web", Holder: "us", Record: c.known})
		if (err == nil) != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAClaimKeepsOtherHoldersOut(t *testing.T) {
	host := &foreman.Host{Parameters: claimedBy("us")}
	for registrant, want := range map[Registrant]error{
		{Holder: "us"}:                    nil,
		{Holder: "them"}:                  ErrRegistrationHeld,
		{}:                                ErrRegistrationHeld,
		{Holder: "them", TakesOver: true}: nil,
	} {
		if err := registrant.CheckClaim(host); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", registrant, err, want)
		}
	}
}
