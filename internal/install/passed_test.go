package install

import (
	"encoding/json"
	"fmt"
	"testing"

	"terraform-provider-foreman/foreman"
)

func TestVerdictOnASkippedBuild(t *testing.T) {
	const (
		installed = `"installed_at": "2026-01-01T01:00:00Z"`
		failed    = installed + `, "build_status": 3`
		ours      = `{"v": 1, "id": "b", "phase": "booted", "claimed_at": "2026-01-01T00:00:00Z"}`
	)
	for name, c := range map[string]struct {
		fields, marker, healthy string
		hasCheck                bool
		want                    Verdict
	}{
		"installed":                        {installed, ours, "", false, VerdictPassed},
		"installed, and not yet checked":   {installed, ours, "", true, VerdictOpen},
		"healthy":                          {installed, ours, `{"v": 1, "build_id": "b"}`, true, VerdictPassed},
		"an earlier build was healthy":     {installed, ours, `{"v": 1, "build_id": "a"}`, true, VerdictOpen},
		"a record of a later release":      {installed, ours, `{"v": 2, "build_id": "b"}`, true, VerdictOpen},
		"pending":                          {`"build": true`, ours, "", false, VerdictOpen},
		"cancelled":                        {`"build": false`, ours, "", false, VerdictOpen},
		"failed":                           {failed, ours, "", false, VerdictOpen},
		"healthy before a rebuild failed":  {failed, ours, `{"v": 1, "build_id": "b"}`, true, VerdictPassed},
		"a rebuild by the button failed":   {failed + `, "initiated_at": "2026-01-01T00:30:00Z"`, ours, "", false, VerdictUnknown},
		"failed after a use of the button": {failed + `, "initiated_at": "2025-01-01T00:00:00Z"`, ours, "", false, VerdictOpen},
		"armed again by hand":              {installed + `, "build": true`, ours, "", false, VerdictUnknown},
		"another build's marker":           {installed, `{"v": 1, "id": "c", "phase": "booted"}`, "", false, VerdictUnknown},
	} {
		var host foreman.Host
		reply := fmt.Sprintf(`{%s, "parameters": [{"name": "terraform_build", "value": %q}, {"name": "terraform_healthy", "value": %q}]}`,
			c.fields, c.marker, c.healthy)
		if err := json.Unmarshal([]byte(reply), &host); err != nil {
			t.Fatal(err)
		}
		if got := verdictOn(&host, "b", c.hasCheck); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
