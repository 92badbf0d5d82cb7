package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// maxLinesForEachHost covers the four resources of a host, its output and its line of the warning. Each is a value that the host really has.
const maxLinesForEachHost = 96

func TestAccFirstPlanOfARackIsShort(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.6.0", "1.6.0") // for the names of the IPMI hosts
	const machines, linesForTheWholePlan = 24, 32
	l := acctest.StartLab(t, testlab.Options{Machines: machines, BMC: testlab.Mixed})
	w := l.Example("examples/rack")
	w.Setenv(acctest.WarningWaitVariable, "3s") // the computer may be busy
	plan := w.Plan().ExpectWarnings("This apply installs each of 24 hosts, and overwrites its disks")
	if lines := strings.Count(plan.Stdout, "\n"); lines > machines*maxLinesForEachHost+linesForTheWholePlan {
		t.Errorf("the plan has %d lines for %d hosts", lines, machines)
	}
	for _, node := range l.Nodes {
		plan.Expect(node.Name + ": It has serial number " + node.Board().Serial)
	}
}
