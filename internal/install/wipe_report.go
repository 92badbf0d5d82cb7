package install

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-foreman/internal/marker"
)

// reportHeading starts the wipe script's report, and so also tells that script from other templates.
// The script sends its report as an installer sends a failure, the only text that Foreman takes from a machine:
//
//	foreman_disk_wipe report 1|ID
//	erased|NAME|BYTES|METHOD|SERIAL
//	skipped|NAME|WHY
//	failed|WHAT
//	end
const reportHeading = "foreman_disk_wipe report 1"

type wipeReport struct {
	disks   []marker.WipedDisk
	skipped []string
}

// parseWipeReport returns an error unless the text is a whole report of this wipe, with at least one disk and no failure.
func parseWipeReport(text, id string) (report wipeReport, err error) {
	lines := strings.Split(text, "\n")
	if len(lines) < 2 || lines[0] != reportHeading+"|"+id || lines[len(lines)-1] != "end" {
		return report, fmt.Errorf("what Foreman was sent is not a whole report of this wipe:\n\n%s", text[:min(len(text), 2000)])
	}
	var problems []string
	for _, line := range lines[1 : len(lines)-1] {
		switch fields := strings.Split(line, "|"); {
		case fields[0] == "erased" && len(fields) == 5:
			bytes, err := strconv.ParseInt(fields[2], 10, 64)
			if err != nil || bytes <= 0 {
				problems = append(problems, line)
			}
			report.disks = append(report.disks, marker.WipedDisk{Name: fields[1], Bytes: bytes, Method: fields[3], Serial: strings.TrimSpace(fields[4])})
		case fields[0] == "skipped" && len(fields) == 3:
			report.skipped = append(report.skipped, fields[1]+": "+fields[2])
		default:
			problems = append(problems, strings.TrimPrefix(line, "failed|"))
		}
	}
	switch {
	case len(problems) > 0:
		return report, fmt.Errorf("the script reports: %s. %s", strings.Join(problems, "; "), erasedSoFar(report.disks))
	case len(report.disks) == 0:
		return report, errors.New("the script found no disk")
	default:
		return report, nil
	}
}

func erasedSoFar(disks []marker.WipedDisk) string {
	if len(disks) == 0 {
		return "No disk is known to be erased"
	}
	names := make([]string, len(disks))
	for index, disk := range disks {
		names[index] = disk.Name
	}
	return "Erased: " + strings.Join(names, ", ")
}
