package ipmi_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

var selEntries = []machine.SELEntry{machine.PowerButton, machine.MemoryError, machine.PXEBootCompleted, machine.DiskBootCompleted, machine.NoBootableMedia}

func (r *rig) recentEvents(limit int) ([]power.Event, error) {
	r.t.Helper()
	controller := r.open()
	defer func() { expect.NoError(r.t, controller.Close()) }()
	reader, ok := controller.(power.EventLogReader)
	if !ok {
		r.t.Fatal("the driver cannot read an event log")
	}
	return reader.RecentEvents(r.t.Context(), limit)
}

func TestRecentEvents(t *testing.T) {
	t.Parallel()
	withQuirks := func(quirks ipmibmc.Quirks) func(*testing.T) *rig {
		return func(t *testing.T) *rig {
			r := embedded(t, quirks)
			r.machine.AddToSEL(selEntries...)
			return r
		}
	}
	each(t, map[string]func(*testing.T) *rig{
		"ids in a row":  withQuirks(ipmibmc.Quirks{}),
		"ids with gaps": withQuirks(ipmibmc.Quirks{SELIDStep: 20}),
		"ipmi_sim": func(t *testing.T) *rig {
			acctest.NeedsIPMISim(t)
			r := newRig(t)
			r.machine.AddToSEL(selEntries...)
			sim, err := ipmisim.Start(ipmisim.Config{Machine: r.machine, Username: username, Password: password, Dir: t.TempDir()})
			expect.NoError(t, err)
			t.Cleanup(sim.Close)
			r.point(sim.Address())
			return r
		},
	}, func(t *testing.T, start func(*testing.T) *rig) {
		r := start(t)
		all := []string{
			"|Button #0x01: Power Button pressed",
			"fault|Memory #0x01: Uncorrectable ECC / other uncorrectable memory error",
			"network boot|OS Boot #0x01: PXE boot completed",
			"disk boot|OS Boot #0x01: C: boot completed",
			"boot failed|Boot Error #0x01: No bootable media",
		}
		for _, limit := range []int{1, 3, 5, 40} {
			events, err := r.recentEvents(limit)
			expect.NoError(t, err)
			var got []string
			for _, event := range events {
				got = append(got, fmt.Sprintf("%s|%s", event.Kind, event.Message))
			}
			if want := all[max(0, len(all)-limit):]; !slices.Equal(got, want) {
				t.Errorf("the last %d are %q, want %q", limit, got, want)
			}
		}
	})
}

func TestRecentEventsOfAnEmptyLog(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		events, err := r.recentEvents(5)
		expect.NoError(t, err)
		expect.Equal(t, "events", len(events), 0)
	})
}

func TestRecentEventsReadsOnlyTheEndOfALongLog(t *testing.T) {
	t.Parallel()
	r := plain(t)
	r.machine.AddToSEL(slices.Repeat(selEntries, 200)...)
	events, err := r.recentEvents(3)
	expect.NoError(t, err)
	expect.Equal(t, "the last id", events[2].ID, "1000")
	expect.Equal(t, "its time", events[2].Time, r.machine.SEL()[999].Time)
	expect.Equal(t, "few were read", r.count("get-sel-entry") < 10, true)
}

func TestRecentEventsWithoutALog(t *testing.T) {
	t.Parallel()
	_, err := embedded(t, ipmibmc.Quirks{NoSEL: true}).recentEvents(1)
	expect.Equal(t, "unsupported", errors.Is(err, power.ErrUnsupported), true)
}
