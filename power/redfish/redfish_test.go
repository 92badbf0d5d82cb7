package redfish_test

import (
	"cmp"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/redfish"
)

const (
	password   = expect.Password
	mac        = "52:54:00:ab:cd:01"
	systemPath = "/redfish/v1/Systems/1"
	// brief is the time-out of tests that wait for it to pass.
	brief = 300 * time.Millisecond
)

var networkBoot = power.Boot{Device: power.Network}

type quirks = redfishbmc.Quirks

// driver is all that Open promises.
type driver interface {
	power.Controller
	power.BootChecker
	power.MediaController
	power.Locator
	power.BootEntryReader
	power.SerialReader
	power.MACReader
	power.AccountManager
	power.BootRestorer
	power.BootProgressReader
	power.EventLogReader
}

// rig is a machine, its BMC, and the endpoint that reaches it.
type rig struct {
	testing.TB
	machine  *machine.Machine
	bmc      *redfishbmc.BMC
	tap      *fault.Tap
	endpoint power.Endpoint
}

func newMachine(name string) *machine.Machine {
	return machine.New(machine.Config{Name: name, MAC: mac, Serial: "SN-" + name, UUID: "5B1D2C3E-0000-4000-8000-00000000AB01", Log: &machine.Log{}})
}

func start(t testing.TB, config redfishbmc.Config) *rig {
	t.Helper()
	config.Machine, config.Tap = newMachine("node"), &fault.Tap{}
	config.Username, config.Password = "admin", password
	bmc, err := redfishbmc.Start(config)
	expect.NoError(t, err)
	t.Cleanup(bmc.Close)
	endpoint := endpointAt(t, bmc.Address())
	endpoint.Fingerprint, err = hex.DecodeString(strings.ReplaceAll(bmc.Fingerprint(), ":", ""))
	expect.NoError(t, err)
	return &rig{TB: t, machine: config.Machine, bmc: bmc, tap: config.Tap, endpoint: endpoint}
}

func startWith(t testing.TB, quirks quirks) *rig {
	t.Helper()
	return start(t, redfishbmc.Config{Quirks: quirks})
}

func endpointAt(t testing.TB, text string) power.Endpoint {
	t.Helper()
	address, err := power.ParseAddress(text)
	expect.NoError(t, err)
	return power.Endpoint{Address: address, Username: "admin", Password: password}
}

func open(t testing.TB, endpoint power.Endpoint) driver {
	t.Helper()
	controller, err := redfish.Open(t.Context(), endpoint)
	expect.NoError(t, err)
	t.Cleanup(func() { _ = controller.Close() })
	opened, ok := controller.(driver)
	if !ok {
		t.Fatalf("%T lacks an optional interface", controller)
	}
	return opened
}

func (r *rig) open() driver {
	r.Helper()
	return open(r, r.endpoint)
}

// status is a whole visit to a BMC: open, read the power state, close.
func status(t testing.TB, endpoint power.Endpoint) (power.State, error) {
	controller, err := redfish.Open(t.Context(), endpoint)
	if err != nil {
		return power.Unknown, err
	}
	state, err := controller.State(t.Context())
	return state, cmp.Or(err, controller.Close())
}

func (r *rig) wantEvents(want ...machine.Kind) {
	r.Helper()
	expect.Equal(r, "the machine's events", r.machine.Log.Of(r.machine.Name), want)
}

func (r *rig) wantState(d driver, want power.State) {
	r.Helper()
	state, err := d.State(r.Context())
	expect.NoError(r, err)
	expect.Equal(r, "the power state", state, want)
}

// resets lists the reset types that reached the BMC.
func (r *rig) resets() []string {
	var kinds []string
	for _, write := range r.tap.Writes() {
		if kind, found := strings.CutPrefix(write.Body, `{"ResetType":"`); found {
			kinds = append(kinds, strings.TrimSuffix(kind, `"}`))
		}
	}
	return kinds
}

// breakWrites gives every write the fault.
func (r *rig) breakWrites(with fault.Fault) {
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if request.Write {
			return with
		}
		return fault.None
	})
}

// installCycle is what an install and a later shutdown ask of a BMC.
func (r *rig) installCycle(d driver) {
	r.Helper()
	ctx := r.Context()
	r.machine.PowerOn()
	r.wantState(d, power.On)
	expect.NoError(r, d.CheckBoot(ctx, networkBoot))
	expect.NoError(r, d.ForceOff(ctx))
	r.wantState(d, power.Off)
	expect.NoError(r, d.SetNextBoot(ctx, networkBoot))
	expect.NoError(r, d.PowerOn(ctx))
	r.wantState(d, power.On)
	expect.NoError(r, d.Shutdown(ctx))
	r.wantState(d, power.Off)
	expect.NoError(r, d.SetNextBoot(ctx, power.Boot{Device: power.NoOverride}))
	expect.NoError(r, d.PowerOn(ctx))
	r.wantEvents(machine.PowerOn, machine.BootDisk, machine.PowerOff,
		machine.PowerOn, machine.BootNetwork, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootDisk)
	expect.NoError(r, d.Close())
	expect.Equal(r, "open sessions", r.bmc.OpenSessions(), 0)
	expect.Equal(r, "failed logins", r.bmc.FailedLogins(), 0)
}

func TestInstallAndIdentityWorkWithEveryQuirk(t *testing.T) {
	t.Parallel()
	notReady := []redfishbmc.Answer{{Status: 500, MessageID: "IDRAC.2.8.SYS518"}, {Status: 400, MessageID: "iLO.2.15.InvalidOperationForSystemState"}}
	for name, quirks := range map[string]quirks{
		"standard":                    {},
		"one request a connection":    {DropsReusedConnections: true},
		"sessions only":               {SessionsOnly: true, MaxSessions: 1},
		"sessions that vanish":        {SessionsOnly: true, SessionRequests: 2},
		"unadvertised Basic":          {NoChallenge: true},
		"media under licence":         {Unlicensed: []string{"VirtualMedia"}},
		"another system id":           {SystemID: "System.Embedded.1"},
		"baseboard listed first":      {Baseboard: true},
		"paged collections":           {Baseboard: true, OddMACs: true, PagedMembers: true},
		"trailing slashes":            {TrailingSlash: true},
		"301 on writes":               {RedirectWrites: 301, SessionsOnly: true},
		"302 on writes":               {RedirectWrites: 302},
		"307 on writes":               {RedirectWrites: 307},
		"308 on writes":               {RedirectWrites: 308, ETags: redfishbmc.ETagRequired},
		"types in ActionInfo":         {ActionInfo: true, ResetTypes: []string{"ForceOn", "ForceOff", "PushPowerButton"}},
		"odd types":                   {OddTypes: true},
		"odd MACs":                    {OddMACs: true},
		"Managers link":               {ManagersLink: true},
		"old target list":             {OldTargetList: true},
		"no Continuous":               {OnceOnly: true},
		"rests at Once":               {RestsAtOnce: true},
		"rests at Pxe":                {RestsAtPxe: true},
		"override in settings":        {Settings: redfishbmc.OverrideInSettings, ETags: redfishbmc.ETagRequired},
		"mode in settings":            {Settings: redfishbmc.ModeInSettings},
		"empty settings":              {Settings: redfishbmc.EmptySettings},
		"resets omitted fields":       {ResetsOmittedBootFields: true},
		"needs all fields":            {NeedsAllBootFields: true},
		"rejects the mode":            {RejectsMode: true},
		"rejects unchanged Enabled":   {RejectsUnchangedEnabled: true, RestsAtOnce: true},
		"hangs on a mode":             {HangsOnMode: true},
		"hangs on a disk override":    {HangsOnDiskOverride: true},
		"hangs on a restart":          {HangsOnRestart: true},
		"in POST":                     {InPOST: 2},
		"ETag required":               {ETags: redfishbmc.ETagRequired},
		"ETag in the body":            {ETags: redfishbmc.ETagInBody},
		"ETag shown weak":             {ETags: redfishbmc.ETagShownWeak},
		"ETag out of date":            {ETags: redfishbmc.ETagChangesOnce},
		"ETag never matches":          {ETags: redfishbmc.ETagNeverMatches},
		"no ETag to match":            {ETags: redfishbmc.ETagMissing},
		"no If-Match on actions":      {RejectsIfMatchOnActions: true},
		"conflict after off":          {ConflictAfterOff: 2},
		"not ready":                   {NotReady: notReady},
		"task monitor":                {Tasks: redfishbmc.TaskMonitor},
		"task resource":               {Tasks: redfishbmc.TaskResource},
		"power button for a shutdown": {ResetTypes: []string{"On", "ForceOff", "PushPowerButton"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startWith(t, quirks)
			d := r.open()
			identity, err := d.Identity(t.Context())
			expect.NoError(t, err)
			want := power.Identity{
				Manufacturer: "Lab", Model: "Simulated server", Serial: "SN-node", UUID: "5b1d2c3e-0000-4000-8000-00000000ab01",
				MACs: []string{mac}, BMCFirmware: "1.0.0", Firmware: power.UEFI,
			}
			if quirks.OddTypes {
				want.Model = "9000"
			}
			expect.Equal(t, "identity", identity, want)
			r.installCycle(d)

			identity, err = r.open().Identity(t.Context())
			expect.NoError(t, err)
			expect.Equal(t, "the boot mode, which nobody asked to change", identity.Firmware, power.UEFI)
		})
	}
}
