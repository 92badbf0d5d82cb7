package machine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// reading is what a BMC shows from some time after the start.
type reading struct {
	from          time.Duration
	current, next string
	job           power.JobState
	stage         power.BootStage
	order         []string // pending
	err           error
}

// scriptedBMC shows each of its readings in turn.
type scriptedBMC struct {
	power.Controller
	power.BIOSController
	start    time.Time
	readings []reading
}

func (b *scriptedBMC) now() (latest reading) {
	for _, r := range b.readings {
		if time.Since(b.start) >= r.from {
			latest = r
		}
	}
	return latest
}

func (b *scriptedBMC) State(context.Context) (power.State, error) { return power.On, nil }
func (b *scriptedBMC) Close() error                               { return nil }

func (b *scriptedBMC) BootProgress(context.Context) (power.BootProgress, error) {
	return power.BootProgress{Stage: b.now().stage}, nil
}

func (b *scriptedBMC) BIOS(context.Context) (power.BIOS, error) {
	r := b.now()
	values := func(text string, order []string) power.BIOSValues {
		return power.BIOSValues{Attributes: map[string]power.Value{"Turbo": {Kind: power.Text, Text: text}}, BootOrder: order}
	}
	bios := power.BIOS{Current: values(r.current, []string{"A", "B", "C"}), Next: values(r.next, r.order)}
	if r.job != "" {
		bios.Jobs = []power.BIOSJob{{ID: "J1", State: r.job}}
	}
	return bios, r.err
}

func openAt(t *testing.T, machines *machine.Machines, text string, controller power.Controller) *machine.Machine {
	t.Helper()
	machines.Defaults = power.Endpoint{Username: "admin", Password: "secret"}
	machines.Dial = func(context.Context, power.Endpoint) (power.Controller, error) { return controller, nil }
	address, err := machine.ParseAddress(text)
	route, routeErr := machines.Route(nil, machine.Settings{Address: address})
	opened, openErr := machines.Open(t.Context(), route, machine.ReadWrite)
	if err := errors.Join(err, routeErr, openErr); err != nil {
		t.Fatal(err)
	}
	return opened
}

func TestOnlyTheValuesShowThatSettingsTook(t *testing.T) {
	t.Parallel()
	const minute = time.Minute
	staged, scheduled := reading{current: "off", next: "on"}, reading{current: "off", next: "on", job: power.JobScheduled}
	for name, c := range map[string]struct {
		readings []reading
		ends     time.Duration
		err      string
	}{
		"published long after the pending values went": {
			[]reading{staged, {from: minute, current: "off", next: "off"}, {from: 6 * minute, current: "on", next: "on"}}, 6 * minute, "",
		},
		"shown before the job ends, with the BMC away in between": {
			[]reading{
				scheduled, {from: minute, current: "on", next: "on", job: power.JobRunning}, {from: 2 * minute, err: power.ErrUnreachable},
				{from: 4 * minute, current: "on", next: "on", job: power.JobEnded},
			}, 4 * minute, "",
		},
		"shown while the firmware still has a restart to make": {
			[]reading{staged, {from: minute, current: "on", next: "on", stage: power.StageFirmware}, {from: 3 * minute, current: "on", next: "on"}},
			3 * minute, "",
		},
		"a job that ends well and changes nothing": {
			[]reading{scheduled, {from: minute, current: "off", next: "off", job: power.JobEnded}}, minute,
			"did not apply a BIOS setting: Turbo (job J1, ended)",
		},
		"dropped, and the system boots": {
			[]reading{staged, {from: minute, current: "off", next: "off", stage: power.StageSystem}}, minute, "did not apply a BIOS setting: Turbo.",
		},
		"ignored":               {[]reading{staged}, 15 * minute, "not in effect: Turbo; the wait ended after 15m"},
		"a job that never ends": {[]reading{scheduled, {from: minute, current: "on", next: "on", job: power.JobRunning}}, 15 * minute, "has not finished"},
	} {
		synctest.Test(t, func(t *testing.T) {
			bmc := &scriptedBMC{start: time.Now(), readings: c.readings}
			opened := openAt(t, &machine.Machines{}, "redfish://127.0.0.1", bmc)
			found, err := opened.StagedBIOS(t.Context())
			if err == nil {
				err = opened.AwaitBIOS(t.Context(), found, power.Limits{})
			}
			if took := time.Since(bmc.start); took < c.ends || took >= c.ends+minute {
				t.Errorf("%s: it ended after %s, want %s", name, took, c.ends)
			}
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("%s: got %v, want %q", name, err, c.err)
			}
		})
	}
}

func TestStaleBootOrderIsNotTakenForAStagedOne(t *testing.T) {
	t.Parallel()
	for order, want := range map[string]bool{"B A C": true, "A C B": false, "B C": false, "A B C": false} {
		bmc := &scriptedBMC{readings: []reading{{order: strings.Fields(order)}}}
		staged, err := openAt(t, &machine.Machines{}, "redfish://127.0.0.1", bmc).StagedBIOS(t.Context())
		if err != nil || staged.IsEmpty() == want {
			t.Errorf("%s counts as staged: %t (%v)", order, !staged.IsEmpty(), err)
		}
	}
}

func TestSettingsThatThisRunHasStagedCannotBePassedOver(t *testing.T) {
	t.Parallel()
	machines := &machine.Machines{}
	broken := &scriptedBMC{readings: []reading{{err: errors.New("HTTP 500")}}}
	withoutBIOS := struct{ power.Controller }{broken}
	stagedAt := func(address string, controller power.Controller) error {
		opened := openAt(t, machines, address, controller)
		_, err := opened.StagedBIOS(t.Context())
		return errors.Join(err, opened.Close())
	}
	if err := stagedAt("redfish://127.0.0.1", broken); !errors.Is(err, machine.ErrBIOSUnreadable) {
		t.Errorf("with nothing staged, a BIOS that cannot be read gave %v", err)
	}
	if err := stagedAt("ipmi://127.0.0.1", withoutBIOS); err != nil {
		t.Errorf("with nothing staged, IPMI gave %v", err)
	}

	opened := openAt(t, machines, "redfish://127.0.0.1", &scriptedBMC{readings: []reading{{current: "off", next: "on"}}})
	status, err := opened.CompareBIOS(t.Context(), power.BIOSSettings{Attributes: map[string]string{"Turbo": "on"}})
	_, stageErr := opened.StageBIOS(t.Context(), status, power.Limits{})
	if err := errors.Join(err, stageErr, opened.Close()); err != nil {
		t.Fatal(err)
	}
	if err := stagedAt("redfish://127.0.0.1", broken); err == nil || errors.Is(err, machine.ErrBIOSUnreadable) {
		t.Errorf("a BIOS that cannot be read gave %v", err)
	}
	if err := stagedAt("ipmi://127.0.0.1", withoutBIOS); err == nil || !strings.Contains(err.Error(), "redfish://") {
		t.Errorf("IPMI gave %v", err)
	}
}
