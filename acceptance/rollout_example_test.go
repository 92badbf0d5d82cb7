package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccRollingUpgradeExample(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 2, Startup: &machine.Startup{}})
	w := l.Example("examples/rolling-upgrade")
	w.Apply().ExpectWarnings(turnWarning)
	if log := w.ReadFile("cluster.log"); strings.Count(log, "uncordoned") != 2 || strings.Contains(log, "drained") {
		t.Errorf("blank machines are to be uncordoned and not drained, but the log has:\n%s", log)
	}

	w.WriteFile("cluster.log", "")
	w.Set("release", "2026.2")
	w.Set("allow_reinstall", true)
	w.Apply()
	const first, second = "drained node01\nuncordoned node01\n", "drained node02\nuncordoned node02\n"
	if log := w.ReadFile("cluster.log"); log != first+second && log != second+first {
		t.Errorf("the nodes did not take turns:\n%s", log)
	}
	l.ExpectInstalls(map[string]int{"node01": 2, "node02": 2})
	l.expectDestroyDeletes(w, "node01", "node02")
}
