package acctest

import (
	"fmt"
	"os"
	"path/filepath"
)

// failOnDataRaces fails the test, as it ends, if a provider that was built with -race reported a race.
// Reports go to files because the CLI hides a provider's standard error and exit code,
// and because a test may expect the command to fail for another reason.
func (w *Workspace) failOnDataRaces() {
	folder := w.t.TempDir()
	// By default the detector sleeps for a second at each exit, and a run of the CLI starts several providers.
	w.Setenv("GORACE", fmt.Sprintf("log_path=%q atexit_sleep_ms=0", filepath.Join(folder, "race")))
	w.t.Cleanup(func() {
		reports, err := os.ReadDir(folder)
		check(w.t, err)
		for _, report := range reports {
			text, err := os.ReadFile(filepath.Join(folder, report.Name()))
			check(w.t, err)
			w.t.Errorf("the provider has a data race:\n%s", text)
		}
	})
}
