package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// maxLinesForEachHost covers a host's record and token, its entry in the wait, and its line of the warning.
const maxLinesForEachHost = 70

func TestAccFirstPlanOfARackIsShort(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.6.0", "1.6.0") // for the names of the IPMI hosts
	const machines, linesForTheWholePlan = 24, 40
	l := acctest.StartLab(t, testlab.Options{Machines: machines, BMC: testlab.Mixed})
	w := l.Example("examples/rack")
	w.Setenv(acctest.WarningWaitVariable, "3s") // the computer may be busy
	plan := w.Plan().ExpectWarnings("This apply installs each of 24 hosts, and overwrites its disks")
	limit := machines*maxLinesForEachHost + linesForTheWholePlan
	// The serial numbers are longer there, so each host's line of the warning wraps.
	if acctest.OnRealForeman() {
		limit += machines
	}
	if lines := strings.Count(plan.Stdout, "\n"); lines > limit {
		t.Errorf("the plan has %d lines for %d hosts", lines, machines)
	}
	for _, node := range l.Nodes {
		plan.Expect(node.Name + ": It has serial number " + node.Board().Serial)
	}
}
