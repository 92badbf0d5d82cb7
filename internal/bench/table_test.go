package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"text/tabwriter"

	"terraform-provider-foreman/internal/acctest"
)

// BenchmarkTargets runs each group of rows once: it needs -benchtime=1x. It fails if a target is missed.
func BenchmarkTargets(b *testing.B) {
	acctest.NeedsStandIn(b)
	var results table
	for _, group := range []struct {
		name    string
		measure func(*testing.B, *table)
	}{
		{"requests", measureRequests},
		{"polls", measurePolls},
		{"slow-foreman", measureSlowForeman},
		{"wave", measureWave},
		{"large-rack", measureLargeRack},
		{"drivers", measureDrivers},
		{"memory", measureMemory},
		{"silent", measureSilentBMCs},
		{"scale", measureScale},
	} {
		b.Run(group.name, func(b *testing.B) {
			if b.N > 1 {
				b.Fatal(`run "make bench", or add -benchtime=1x`)
			}
			group.measure(b, &results)
		})
	}
	cli := acctest.CurrentCLI(b)
	fmt.Printf("\n%s %s, %d cores\n\n", cli.Path, cli.Version, runtime.NumCPU())
	results.print(b)
	for _, miss := range results.misses {
		b.Error(miss)
	}
}

type table struct{ rows, misses []string }

// add records a figure that has a target.
func (t *table) add(measure, target string, met bool, figure, against string) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		t.misses = append(t.misses, fmt.Sprintf("%s: %s, and the target is %s", measure, figure, target))
	}
	t.rows = append(t.rows, strings.Join([]string{measure, target, figure, verdict, against}, "\t"))
}

// note records a figure that explains the one above it.
func (t *table) note(measure, figure, against string) {
	t.rows = append(t.rows, strings.Join([]string{"  " + measure, "", figure, "", against}, "\t"))
}

func (t *table) print(b *testing.B) {
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(columns, "MEASURE\tTARGET\tFIGURE\t\tAGAINST\n%s\n\n", strings.Join(t.rows, "\n"))
	check(b, err)
	check(b, columns.Flush())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
