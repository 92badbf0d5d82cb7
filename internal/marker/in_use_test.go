package marker

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

func TestUse(t *testing.T) {
	installed := foreman.Time{Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)}
	failed := foreman.Host{InstalledAt: installed, BuildStatus: foreman.StatusFailed}
	vm := func(stamp string) foreman.Host {
		value, _ := json.Marshal(stamp)
		return foreman.Host{ComputeResourceID: 1, UUID: "u1", Parameters: []foreman.Parameter{{Name: hosts.CreationStamp, Value: value}}}
	}
	const mayHaveFinished = "may have finished"
	for name, test := range map[string]struct {
		host foreman.Host
		last *Marker
		want string
	}{
		"a fresh record":                        {},
		"an install time":                       {foreman.Host{InstalledAt: installed}, nil, "an install on 2026-03-01"},
		"a report":                              {foreman.Host{LastReport: installed}, nil, "a report"},
		"facts":                                 {foreman.Host{LastFacts: installed}, nil, "facts"},
		"adopted":                               {foreman.Host{}, &Marker{Phase: Adopted, InUse: true}, "it was in use"},
		"a first install that reported failure": {failed, &Marker{Phase: Booted}, ""},
		"someone else's failed install":         {failed, nil, "an install on"},
		"a failed reinstall":                    {failed, &Marker{Phase: Booted, InUse: true}, "an install on"},
		"a first install under way":             {foreman.Host{Build: true}, &Marker{Phase: Booted}, mayHaveFinished},
		"a cancelled first install":             {foreman.Host{}, &Marker{Phase: Booted}, mayHaveFinished},
		"a power-on that may have been sent":    {foreman.Host{}, &Marker{Phase: Claimed, Start: StartSent}, mayHaveFinished},
		"armed for someone to boot":             {foreman.Host{Build: true}, &Marker{Phase: Claimed, Start: StartManual}, mayHaveFinished},
		"a claim of release 0.1.0":              {foreman.Host{}, &Marker{Phase: Claimed}, mayHaveFinished},
		"a claim that sent no power-on":         {foreman.Host{Build: true}, &Marker{Phase: Claimed, Start: StartPending}, ""},
		"a released claim":                      {foreman.Host{}, &Marker{Phase: Claimed, Start: StartSent, Released: true}, ""},
		"an install after a released claim":     {foreman.Host{InstalledAt: installed}, &Marker{Phase: Claimed, Released: true}, "an install on"},
		"a VM that we saw made":                 {vm("request try vm:u1"), nil, ""},
		"a record pointed at another VM":        {vm("request try vm:u2"), nil, "did not see Foreman make"},
		"a VM of release 0.1.0":                 {vm("request try vm"), nil, "did not see Foreman make"},
	} {
		if got := UseWith(&test.host, test.last); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
