package build

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/marker"
)

func TestWhichSkippedWaitsRunAgain(t *testing.T) {
	t.Parallel()
	set, unset := types.BoolValue(true), types.BoolNull()
	for name, c := range map[string]struct {
		sharing
		seen      skippedBuild
		runsAgain bool
	}{
		"installed":                {sharing{set, unset}, skippedBuild{"b", marker.StatusInstalled}, false},
		"installed, and to be off": {sharing{set, set}, skippedBuild{"b", marker.StatusInstalled}, false},
		"built again by hand":      {sharing{set, unset}, skippedBuild{"b", marker.StatusSuperseded}, false},
		"an earlier build failed":  {sharing{set, unset}, skippedBuild{"a", marker.StatusFailed}, false},
		"pending":                  {sharing{set, unset}, skippedBuild{"b", marker.StatusPending}, false},
		"pending, and to be off":   {sharing{set, set}, skippedBuild{"b", marker.StatusPending}, true},
		"failed":                   {sharing{set, unset}, skippedBuild{"b", marker.StatusFailed}, true},
		"expired":                  {sharing{set, unset}, skippedBuild{"b", marker.StatusExpired}, true},
		"cancelled":                {sharing{set, unset}, skippedBuild{"b", marker.StatusCancelled}, true},
		"no longer shared":         {sharing{unset, unset}, skippedBuild{"b", marker.StatusInstalled}, true},
		"perhaps no longer shared": {sharing{types.BoolUnknown(), unset}, skippedBuild{"b", marker.StatusInstalled}, true},
		"perhaps to be off":        {sharing{set, types.BoolUnknown()}, skippedBuild{"b", marker.StatusPending}, true},
	} {
		wait := hostReadyModel{awaitedHost: awaitedHost{BuildID: types.StringValue("b")}, sharing: c.sharing}
		if got := !wait.staysSkipped(c.seen); got != c.runsAgain {
			t.Errorf("%s: runs again = %t, want %t", name, got, c.runsAgain)
		}
	}
}
