package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
)

// measureDrivers runs the drivers' own benchmarks.
func measureDrivers(b *testing.B, results *table) {
	for _, driver := range []struct{ measure, pkg, ours, tool, toolName string }{
		{"IPMI power status, login included, on ipmi_sim", "./power/ipmi", "driver", "ipmitool_-C_3", "ipmitool -C 3"},
		{"Redfish power status over HTTPS", "./power/redfish", "driver", "redfishtool", "redfishtool"},
	} {
		output := goCommand(b, "test", "-vet=off", "-run=^$", "-bench=^BenchmarkPowerStatus$", "-benchtime=2s", driver.pkg)
		milliseconds := func(client string) float64 {
			found := regexp.MustCompile(`BenchmarkPowerStatus/` + client + `(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`).FindStringSubmatch(output)
			if found == nil {
				b.Fatalf("no figure for %s. Are Debian's openipmi, ipmitool and redfishtool installed?\n%s", client, output)
			}
			nanoseconds, err := strconv.ParseFloat(found[1], 64)
			check(b, err)
			return nanoseconds / 1e6
		}
		ours, theirs := milliseconds(driver.ours), milliseconds(driver.tool)
		results.add(driver.measure, "at least 8 times faster", theirs >= 8*ours,
			fmt.Sprintf("%.0f times (%.2f ms)", theirs/ours, ours), fmt.Sprintf("%s: %.0f ms", driver.toolName, theirs))
	}
}
