package build

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
)

func TestWhichSkippedWaitsRunAgain(t *testing.T) {
	t.Parallel()
	set, unset := types.BoolValue(true), types.BoolNull()
	for name, c := range map[string]struct {
		sharedWait types.Bool
		seen       skippedBuild
		runsAgain  bool
	}{
		"passed":                          {set, skippedBuild{"b", install.VerdictPassed}, false},
		"passed, and no longer shared":    {unset, skippedBuild{"b", install.VerdictPassed}, false},
		"open":                            {set, skippedBuild{"b", install.VerdictOpen}, true},
		"in doubt":                        {set, skippedBuild{"b", install.VerdictUnknown}, false},
		"in doubt, and no longer shared":  {unset, skippedBuild{"b", install.VerdictUnknown}, true},
		"in doubt, and perhaps shared":    {types.BoolUnknown(), skippedBuild{}, true},
		"an earlier build was open":       {set, skippedBuild{"a", install.VerdictOpen}, false},
		"an earlier one passed, unshared": {unset, skippedBuild{"a", install.VerdictPassed}, true},
	} {
		wait := hostReadyModel{awaitedHost: awaitedHost{BuildID: types.StringValue("b")}, SharedWait: c.sharedWait}
		if got := !wait.staysSkipped(c.seen); got != c.runsAgain {
			t.Errorf("%s: runs again = %t, want %t", name, got, c.runsAgain)
		}
	}
}
