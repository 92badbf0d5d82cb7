package install

import (
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/marker"
)

func TestOnlyAWholeReportOfThisWipeIsASuccess(t *testing.T) {
	const heading, disk = reportHeading + "|w1\n", "erased|sda|512|overwrite|D1\n"
	report, err := parseWipeReport(heading+disk+"skipped|sdb|a LUN\nerased|vda|1024|overwrite|\nend", "w1")
	want := []marker.WipedDisk{{Name: "sda", Serial: "D1", Bytes: 512, Method: "overwrite"}, {Name: "vda", Bytes: 1024, Method: "overwrite"}}
	if err != nil || !slices.Equal(report.disks, want) || !slices.Equal(report.skipped, []string{"sdb: a LUN"}) {
		t.Errorf("got %+v, %v", report, err)
	}

	for text, want := range map[string]string{
		"":                                     "not a whole report",
		"anaconda: no space":                   "not a whole report",
		heading + disk:                         "not a whole report",
		reportHeading + "|w0\n" + disk + "end": "not a whole report",
		heading + "end":                        "no disk",
		heading + "skipped|sdb|a LUN\nend":     "no disk",
		heading + disk + "failed|sdb is bad\nend":  "sdb is bad. Erased: sda",
		heading + disk + "something new\nend":      "something new",
		heading + "erased|sda|0|overwrite|D1\nend": "erased|sda|0",
		heading + "erased|sda|512|overwrite\nend":  "erased|sda|512",
	} {
		if _, err := parseWipeReport(text, "w1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error with %q", text, err, want)
		}
	}
}
