package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

const replaysARelease = "a release's state holds ids, times and tokens that a real Foreman cannot be made to repeat"

// needStandIn lists the tests that "make test-live" skips. Any other test fails if it asks for the stand-in.
var needStandIn = map[string]string{
	"TestAccReleasedStateOpensWithAnEmptyPlan":                       replaysARelease,
	"TestAccReleasedMarkersPreventAReinstallWithoutTheState":         replaysARelease,
	"TestAccReleasedStateCanBeEditedReinstalledAndDestroyed":         replaysARelease,
	"TestAccReleasedHostsAreReinstalledWithTheirGroupsCurrentSystem": replaysARelease,
	"TestRecordRelease": "it writes the fixtures that the stand-in replays",
	"TestAccCatalogLeavesARebuiltForemansRecordsAlone":         "two servers must give every kind of record the same ids",
	"TestAccParallelCreatesLoseNoHostAndExplainOneLostEarlier": "it makes Foreman lose a host, which no request can then delete",
	"TestAccHostVMChangesInPlace":                              "it needs VMware",
	"TestAccVMGetsNoCommandThatWouldDoSomethingElse":           "it needs VMware",
	"TestAccHostClones":                                        "it needs VMware, and a guest that Foreman reaches by SSH",
}

func TestMain(m *testing.M) { os.Exit(acctest.Main(m, needStandIn)) }

func TestAtMostTenTestsNeedTheStandIn(t *testing.T) {
	t.Parallel()
	if len(needStandIn) > 10 {
		t.Errorf("%d tests need the stand-in: make one of them work on a real Foreman", len(needStandIn))
	}
	files, err := filepath.Glob("*_test.go")
	check(t, err)
	var sources strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		sources.Write(text)
	}
	for name := range needStandIn {
		if !strings.Contains(sources.String(), "\nfunc "+name+"(") {
			t.Errorf("needStandIn lists %s, which is gone", name)
		}
	}
}
