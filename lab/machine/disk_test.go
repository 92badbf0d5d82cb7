package machine_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"terraform-provider-foreman/lab/machine"
)

// installing starts an install against a Foreman that refuses every report.
func installing(t *testing.T, data bool) *machine.Machine {
	t.Helper()
	foreman := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "/unattended/built")
	}))
	t.Cleanup(foreman.Close)
	m := machine.New(machine.Config{Data: data, NetworkFirst: true, InstallTime: -1, Foreman: machine.Foreman{URL: foreman.URL, Client: foreman.Client()}})
	m.PowerOn()
	if !m.Installing() || m.HasData() {
		t.Fatalf("after power-on, installing is %t and the disk holds data is %t", m.Installing(), m.HasData())
	}
	return m
}

func TestOnlyAFinishedInstallLeavesData(t *testing.T) {
	t.Parallel()
	for ending, end := range map[string]func(*machine.Machine){
		"finished": (*machine.Machine).FinishInstall,
		"aborted":  (*machine.Machine).PowerOff,
		"failed": func(m *machine.Machine) {
			m.FailNextInstall("no disk found")
			m.FinishInstall()
		},
	} {
		m := installing(t, true)
		end(m)
		if want := ending == "finished"; m.HasData() != want || (m.BootEntry() != "") != want || m.Erasures() != 1 {
			t.Errorf("%s: data %t, boot entry %q, %d erasures", ending, m.HasData(), m.BootEntry(), m.Erasures())
		}
	}
}

func TestInstallOnABlankDiskErasesNothing(t *testing.T) {
	t.Parallel()
	if count := installing(t, false).Erasures(); count != 0 {
		t.Errorf("%d erasures", count)
	}
}

func TestNewBoardKeepsOnlyTheDisk(t *testing.T) {
	t.Parallel()
	m := installing(t, false)
	m.FinishInstall()
	want := machine.Board{MAC: "02:00:00:00:00:02", Serial: "NEW", UUID: "new"}
	m.SwapBoard(want.MAC, want.Serial, want.UUID)
	if m.Board() != want || !m.HasData() || m.BootEntry() != "" || m.IsOn() {
		t.Errorf("board %v, data %t, boot entry %q, on %t", m.Board(), m.HasData(), m.BootEntry(), m.IsOn())
	}
}
