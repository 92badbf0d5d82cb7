package redfish_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func eraserOf(t testing.TB, opened driver) power.DriveEraser {
	t.Helper()
	eraser, ok := opened.(power.DriveEraser)
	if !ok {
		t.Fatal("the driver erases no drives")
	}
	return eraser
}

func TestEveryDriveIsErasedHoweverTheBMCAnswers(t *testing.T) {
	t.Parallel()
	for _, tasks := range []redfishbmc.Tasks{0, redfishbmc.TaskMonitor, redfishbmc.TaskResource} {
		r := startWith(t, quirks{Tasks: tasks})
		r.machine.SetData(true)
		eraser := eraserOf(t, r.open())
		drives, err := eraser.ErasableDrives(t.Context())
		expect.NoError(t, err)
		for _, drive := range drives {
			expect.Equal(t, "data before the last erase", r.machine.HasData(), true)
			expect.NoError(t, eraser.EraseDrive(t.Context(), drive))
		}
		expect.Equal(t, "data", r.machine.HasData(), false)
	}
}

func TestEraseSucceedsOnlyIfItsTaskSaysSo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		location string
		status   int
		task     string
		want     string
	}{
		"no task":         {"", 0, "", "shows no task"},
		"lost":            {"/task", http.StatusNotFound, "", "was lost"},
		"failed monitor":  {"/task", http.StatusBadRequest, "", "was lost"},
		"exception":       {"/task", http.StatusOK, `{"TaskState": "Exception", "TaskStatus": "OK"}`, "task failed"},
		"with warnings":   {"/task", http.StatusOK, `{"TaskState": "Completed", "TaskStatus": "Warning"}`, "task failed"},
		"a job, not done": {"/task", http.StatusOK, `{"@odata.id": "/task", "JobState": "Scheduled"}`, "shows no task"},
		"a web page":      {"/task", http.StatusOK, "<html>", "shows no task"},
	} {
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/erase":
				w.Header().Set("Location", c.location)
				w.WriteHeader(http.StatusAccepted)
			case "/task":
				w.WriteHeader(c.status)
				_, _ = fmt.Fprint(w, c.task)
			default:
				_, _ = fmt.Fprint(w, "{}")
			}
		})
		endpoint.Address.SystemPath = "/redfish/v1/Systems/1"
		err := eraserOf(t, open(t, endpoint)).EraseDrive(t.Context(), power.ErasableDrive{Target: "/erase"})
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, power.ErrNotCarriedOut) {
			t.Errorf("%s: got %v, want an open outcome with %q", name, err, c.want)
		}
	}
}

func TestRealBMCsEraseEveryDriveOrNone(t *testing.T) {
	erasable := map[string]int{"dell-r750-idrac9-7.10": 2, "hpe-dl360g12-ilo7-1.14": 2, "nvidia-gb200": 9}
	eachTree(t, func(r *rig, name string) {
		drives, err := eraserOf(r, r.open()).ErasableDrives(r.Context())
		expect.Equal(r, "the drives", len(drives), erasable[name])
		expect.Equal(r, "it is refused", errors.Is(err, power.ErrUnsupported), erasable[name] == 0)
	})
}
