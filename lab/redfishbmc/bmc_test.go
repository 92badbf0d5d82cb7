package redfishbmc_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
)

const (
	system = "/redfish/v1/Systems/1"
	reset  = system + "/Actions/ComputerSystem.Reset"
	drive  = "/redfish/v1/Managers/1/VirtualMedia/CD1/Actions/VirtualMedia."
)

type step struct {
	method, path, body string
	status             int
	typo, ifMatch      string // typo is added to the password
}

func post(path, body string, status int) step {
	return step{method: http.MethodPost, path: path, body: body, status: status}
}

func resetTo(kind string, status int) step { return post(reset, `{"ResetType":"`+kind+`"}`, status) }

func setBoot(fields string, status int) step {
	return step{method: http.MethodPatch, path: system, body: `{"Boot":{` + fields + `}}`, status: status}
}

func logIn(typo string, status int) step {
	return step{method: http.MethodGet, path: system, typo: typo, status: status}
}

// The driver's tests show little unless the BMC fails the requests that the driver must avoid.
func TestWhatTheDriverNeverSendsGoesWrong(t *testing.T) {
	t.Parallel()
	const once = `"BootSourceOverrideEnabled":"Once",`
	started := []machine.Kind{machine.PowerOn, machine.BootDisk}
	for name, test := range map[string]struct {
		quirks redfishbmc.Quirks
		steps  []step
		events []machine.Kind
	}{
		"invalid writes": {steps: []step{
			setBoot(`"BootSourceOverrideTarget":"Bogus"`, 400), setBoot(`"BootOrder":["Boot0001"]`, 400),
			resetTo("Bogus", 400), post(reset, "{", 400), post(system, "{}", 405), resetTo("On", 204),
		}, events: started},
		"a locked account": {quirks: redfishbmc.Quirks{LockAfter: 2}, steps: []step{
			logIn("x", 401), logIn("", 200), logIn("x", 401), logIn("x", 401), logIn("", 401),
		}},
		"Continuous": {quirks: redfishbmc.Quirks{OnceOnly: true}, steps: []step{setBoot(`"BootSourceOverrideEnabled":"Continuous"`, 400)}},
		"a restart": {quirks: redfishbmc.Quirks{HangsOnRestart: true}, steps: []step{
			resetTo("On", 204), resetTo("ForceRestart", 204), resetTo("ForceOff", 204),
		}, events: started},
		"a disk override": {quirks: redfishbmc.Quirks{HangsOnDiskOverride: true}, steps: []step{
			setBoot(once+`"BootSourceOverrideTarget":"Hdd"`, 204), resetTo("On", 204),
		}},
		"a mode": {quirks: redfishbmc.Quirks{HangsOnMode: true}, steps: []step{setBoot(`"BootSourceOverrideMode":"UEFI"`, 204), resetTo("On", 204)}},
		"If-Match on an action": {quirks: redfishbmc.Quirks{RejectsIfMatchOnActions: true}, steps: []step{
			{method: http.MethodPost, path: reset, body: `{"ResetType":"On"}`, ifMatch: "*", status: 412},
		}},
		"media flags": {quirks: redfishbmc.Quirks{RejectsMediaFlags: true}, steps: []step{
			post(drive+"InsertMedia", `{"Image":"http://images.example.net/os.iso","Inserted":true}`, 400),
		}},
		"an eject without a body": {quirks: redfishbmc.Quirks{EjectNeedsBody: true}, steps: []step{post(drive+"EjectMedia", "", 415)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulated := machine.New(machine.Config{Name: "node", Log: &machine.Log{}})
			bmc, err := redfishbmc.Start(redfishbmc.Config{Machine: simulated, Username: "admin", Password: "secret", Quirks: test.quirks})
			if err != nil {
				t.Fatal(err)
			}
			defer bmc.Close()
			for _, step := range test.steps {
				if status := send(t, bmc, step); status != step.status {
					t.Fatalf("%+v: got status %d", step, status)
				}
			}
			if events := simulated.Log.Of("node"); !slices.Equal(events, test.events) {
				t.Fatalf("the machine did %v, want %v", events, test.events)
			}
		})
	}
}

func send(t *testing.T, bmc *redfishbmc.BMC, step step) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), step.method, strings.TrimPrefix(bmc.Address(), "redfish+")+step.path, strings.NewReader(step.body))
	if err != nil {
		t.Fatal(err)
	}
	request.SetBasicAuth("admin", "secret"+step.typo)
	request.Header.Set("Content-Type", "application/json")
	if step.ifMatch != "" {
		request.Header.Set("If-Match", step.ifMatch)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}
