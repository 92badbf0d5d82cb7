package redfish_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// The newest entry of each captured tree's event log, and its boot progress.
var treeLogs = map[string]struct {
	id, message string
	none        bool
	progress    power.BootProgress
}{
	"dell-m640-idrac9-3.34":   {none: true},
	"dell-r750-idrac9-7.10":   {id: "45", progress: power.BootProgress{Stage: power.StageSystem, Name: "OSRunning"}},
	"dell-r820-idrac7-2.65":   {none: true},
	"gigabyte-h262-ami-12.84": {id: "151", message: "System Event: 0x0580FF"},
	"hpe-bl460c-ilo5-1.45":    {none: true},
	"hpe-cray-ex425":          {none: true},
	"hpe-dl360g12-ilo7-1.14":  {id: "5", message: "DriveOfflineCleared"},
	"hpe-dl380a-ilo6-1.66":    {id: "117", message: "NIC Connectivity", progress: power.BootProgress{Stage: power.StageSystem, Name: "OSRunning"}},
	"hpe-dl385-ilo5-2.72":     {id: "5", message: "Volume 1 status"},
	"intel-s2600bp-1.93":      {id: "10", message: "Session Audit: Invalid Username"},
	"lenovo-sr670v2-xcc-2.83": {id: "5", message: "DHCP-HSTN"},
	"nvidia-dgx-h100":         {id: "75", message: "Drive Presence"},
	"nvidia-gb200":            {id: "1014", message: "Temperature", progress: power.BootProgress{Stage: power.StageSystem, Name: "OSRunning"}},
	"openbmc-2.15":            {},
	"supermicro-sys510t":      {none: true, progress: power.BootProgress{Name: "SystemHardwareInitializationComplete"}},
	"supermicro-sys821ge":     {id: "82", message: "Power Supply Installed", progress: power.BootProgress{Name: "SystemHardwareInitializationComplete"}},
	"supermicro-x10sdv":       {id: "65", message: "Activate Node Product Key"},
}

func expectEventLog(t *testing.T, d driver, tree string) {
	t.Helper()
	want, listed := treeLogs[tree]
	if !listed {
		return
	}
	progress, err := d.BootProgress(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "the boot progress", progress, want.progress)
	events, err := d.RecentEvents(t.Context(), 3)
	if want.none {
		expect.Error(t, err, "no event log", power.ErrUnsupported)
		return
	}
	expect.NoError(t, err)
	if want.id == "" {
		expect.Equal(t, "events", len(events), 0)
		return
	}
	if len(events) != 3 || events[2].ID != want.id || !strings.Contains(events[2].Message, want.message) {
		t.Errorf("the last events are %+v, want three that end with %s, %q", events, want.id, want.message)
	}
}

func TestRecentEvents(t *testing.T) {
	t.Parallel()
	for name, one := range map[string]struct {
		quirks   quirks
		maxPages int
	}{
		"oldest first":                {quirks{}, 2},
		"newest first":                {quirks{NewestEventFirst: true}, 1},
		"one to a page":               {quirks{PagedMembers: true}, 204},
		"one to a page, newest first": {quirks{PagedMembers: true, NewestEventFirst: true}, 4},
		"links that end with a slash": {quirks{TrailingSlash: true}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startWith(t, one.quirks)
			d := r.open()
			events, err := d.RecentEvents(t.Context(), 4)
			expect.NoError(t, err)
			expect.Equal(t, "events of an empty log", len(events), 0)

			r.machine.AddToSEL(slices.Repeat([]machine.SELEntry{machine.PowerButton}, 200)...)
			r.machine.AddToSEL(machine.MemoryError, machine.PXEBootCompleted, machine.DiskBootCompleted, machine.NoBootableMedia)
			r.tap.Reset()
			events, err = d.RecentEvents(t.Context(), 4)
			expect.NoError(t, err)
			var got []string
			for _, event := range events {
				got = append(got, fmt.Sprintf("%s %s", event.ID, event.Kind))
			}
			expect.Equal(t, "events", strings.Join(got, ", "), "201 fault, 202 network boot, 203 disk boot, 204 boot failed")
			expect.Equal(t, "the time", events[3].Time, r.machine.SEL()[203].Time)
			pages := slices.DeleteFunc(r.tap.Requests(), func(request fault.Request) bool { return !strings.Contains(request.Path, "/Entries") })
			if len(pages) > one.maxPages {
				t.Errorf("%d pages were read, want at most %d", len(pages), one.maxPages)
			}
		})
	}
}

func TestRecentEventsWithoutALog(t *testing.T) {
	t.Parallel()
	for _, quirks := range []quirks{{NoEventLog: true}, {Unlicensed: []string{"LogServices"}}} {
		_, err := startWith(t, quirks).open().RecentEvents(t.Context(), 1)
		expect.Equal(t, "unsupported", errors.Is(err, power.ErrUnsupported), true)
	}
}

func TestRecentEventsThatAreOnlyLinkedAndOdd(t *testing.T) {
	t.Parallel()
	const log = systemPath + "/LogServices/IML"
	files := fstest.MapFS{}
	for path, body := range map[string]string{
		"/redfish/v1":         `{}`,
		"/redfish/v1/Systems": `{"Members": [{"@odata.id": "` + systemPath + `"}]}`,
		systemPath: `{"LogServices": {"@odata.id": "` + systemPath + `/LogServices"},
			"Actions": {"#ComputerSystem.Reset": {"target": "/reset"}}}`,
		systemPath + "/LogServices": `{"Members": [{"@odata.id": "` + log + `"}]}`,
		log:                         `{"Entries": {"@odata.id": "` + log + `/Entries"}}`,
		log + "/Entries":            `{"Members": [{"@odata.id": "` + log + `/Entries/10"}, {"@odata.id": "` + log + `/Entries/9"}]}`,
		log + "/Entries/10": `{"Id": 10, "Created": "0000-00-00T00:00:00Z", "Severity": "Critical",
			"EntryCode": "Deassert", "Message": "a\u001bb ` + password + `"}`,
	} {
		files[path[1:]+"/index.json"] = &fstest.MapFile{Data: []byte(body)}
	}
	events, err := start(t, redfishbmc.Config{Tree: files}).open().RecentEvents(t.Context(), 1)
	expect.NoError(t, err)
	expect.Equal(t, "events", len(events), 1)
	expect.Equal(t, "the event", events[0], power.Event{ID: "10", Message: "a b (hidden) (deasserted)"})
}

func TestBootProgress(t *testing.T) {
	t.Parallel()
	for step, want := range map[machine.BootProgress]power.BootProgress{
		machine.NotBooting:    {},
		machine.TestingMemory: {Stage: power.StageFirmware, Name: "MemoryInitializationStarted"},
		machine.InSetup:       {Stage: power.StageSetup, Name: "SetupEntered"},
		machine.HardwareReady: {Name: "SystemHardwareInitializationComplete"},
		machine.OSRunning:     {Stage: power.StageSystem, Name: "OSRunning"},
	} {
		r := startWith(t, quirks{})
		r.machine.StopBootsAt(step)
		r.machine.PowerOn()
		progress, err := r.open().BootProgress(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, string(step), progress, want)
	}
}
