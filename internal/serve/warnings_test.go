package serve

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func warning(summary, detail string) []*tfprotov6.Diagnostic {
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: summary, Detail: detail}}
}

// plan makes a call that takes a second for each reply, so many at a time, and returns what Terraform is given.
func plan(t *testing.T, m *warningMerger, parallelism int, replies [][]*tfprotov6.Diagnostic) (shown []string) {
	var calls sync.WaitGroup
	var mu sync.Mutex
	slots := make(chan struct{}, parallelism)
	for _, reply := range replies {
		slots <- struct{}{}
		calls.Go(func() {
			end := m.track()
			time.Sleep(time.Second)
			end()
			merged := m.merge(t.Context(), reply)
			<-slots
			mu.Lock()
			defer mu.Unlock()
			for _, diagnostic := range merged {
				shown = append(shown, diagnostic.Summary)
			}
		})
	}
	calls.Wait()
	slices.Sort(shown)
	return shown
}

func armed(count int) (replies [][]*tfprotov6.Diagnostic) {
	for i := range count {
		replies = append(replies, warning(fmt.Sprintf("Host n%02d is armed", i), "Wait."))
	}
	return replies
}

func TestEachCauseGivesOneWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: "Host x is armed"}}
		replies := append(armed(40), failure, warning("Cannot list plugins", ""),
			warning("The power of host a could not be read", ""), warning("The power of the machine at ipmi://b could not be read", ""),
			warning("The install of host c failed", ""))
		want := []string{
			"Cannot list plugins", "Each of 40 hosts is armed (n00 and 39 more)", "Host x is armed", "The install of host c failed",
			"The power of each of 2 hosts could not be read (a and 1 more)",
		}
		if got := plan(t, &warningMerger{quiet: defaultQuiet}, 10, replies); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestOneCallAtATimeLosesNoWarningAndLittleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		shown := plan(t, &warningMerger{quiet: defaultQuiet}, 1, armed(20))
		if waited := time.Since(start) - 20*time.Second; len(slices.Compact(shown)) != 20 || waited > maxIdleWaits*defaultQuiet {
			t.Errorf("waited %s for %q", waited, shown)
		}
	})
}

func TestADeferredWarningGoesWithTheNextCall(t *testing.T) {
	var m warningMerger
	if left := m.deferWarnings(warning("This apply deletes host a", "")); len(left) > 0 {
		t.Errorf("the reply keeps %v", left)
	}
	if first, second := m.merge(t.Context(), nil), m.merge(t.Context(), nil); len(first) != 1 || len(second) != 0 {
		t.Errorf("the next calls gave %v and %v", first, second)
	}
}

func TestAMergedWarningKeepsWhatEachHostWasTold(t *testing.T) {
	const system = "\n\nIt is installed with:\n  operating system: "
	for want, details := range map[string][]string{
		"a, b, c\n\nIt is armed. Wait.": {"It is armed. Wait.", "It is armed. Wait.", "It is armed. Wait."},
		"a, c: No reply.\nb: Wrong login at 192.0.2.1.\n\nNothing changes.": {
			"No reply.\n\nNothing changes.", "Wrong login at 192.0.2.1.\n\nNothing changes.", "No reply.\n\nNothing changes.",
		},
		"a: It is S1.\nb\n\nBlank." + system + "9":                       {"Blank. It is S1." + system + "9", "Blank." + system + "9"},
		"a: " + system[2:] + "9\nb: " + system[2:] + "9 -> 10\n\nBlank.": {"Blank." + system + "9", "Blank." + system + "9 -> 10"},
	} {
		var warnings []hostWarning
		for i, detail := range details {
			warnings = append(warnings, hostWarning{string(rune('a' + i)), warning("", detail)[0]})
		}
		if got := (cause{}).merge(warnings).Detail; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
