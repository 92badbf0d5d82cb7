package redfish_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// What sets a captured tree apart. One that is not listed must do everything.
var trees = map[string]struct {
	system                      string // for a BMC that has several
	macs                        int
	installed, tag              string
	noBoot, noShutdown, noMedia string
}{
	"dell-m640-idrac9-3.34":   {tag: "FOOBAZ", noMedia: "physical CD"},
	"dell-r750-idrac9-7.10":   {tag: "CLLV0R3", installed: "Unavailable: ubuntu", macs: 4},
	"dell-r820-idrac7-2.65":   {tag: "G2XBKY1", noMedia: "physical CD"},
	"gigabyte-h262-ami-12.84": {macs: 2},
	"hpe-bl460c-ilo5-1.45":    {macs: 2},
	"hpe-cray-ex425":          {system: "Node0", macs: 1, noBoot: "no boot override", noMedia: "no boot override", noShutdown: "offers ForceOff, On, Off"},
	"hpe-dl360g12-ilo7-1.14":  {macs: 2},
	"hpe-dl380a-ilo6-1.66":    {installed: "Ubuntu", macs: 2},
	"hpe-dl385-ilo5-2.72":     {installed: "Windows Boot Manager - sSATA port1", macs: 7},
	"intel-s2600bp-1.93":      {noMedia: "no virtual CD"},
	"lenovo-sr670v2-xcc-2.83": {macs: 4},
	"nvidia-dgx-h100":         {installed: "DGX OS", macs: 5, noMedia: "no virtual CD"},
	"nvidia-gb200":            {installed: "Ubuntu"},
	"openbmc-2.15":            {noMedia: "no virtual CD"},
	"supermicro-sys510t":      {noMedia: "no virtual CD"},
	"supermicro-sys821ge":     {macs: 11},
	"supermicro-x10sdv":       {macs: 4, noMedia: "no virtual CD"},
}

func TestTreesOfRealBMCs(t *testing.T) {
	t.Parallel()
	data := os.Getenv("FOREMAN_TEST_DATA")
	if data == "" {
		t.Skip("set FOREMAN_TEST_DATA to a folder whose redfish/ holds trees in DMTF's mockup form")
	}
	roots, err := filepath.Glob(filepath.Join(data, "redfish", "*", "redfish"))
	if len(roots) == 0 {
		t.Fatalf("no trees in %s/redfish (%v)", data, err)
	}
	for _, root := range roots {
		folder := filepath.Dir(root)
		want, listed := trees[filepath.Base(folder)]
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			r := start(t, redfishbmc.Config{Tree: os.DirFS(folder)})
			if want.system != "" {
				r.endpoint = endpointAt(t, r.bmc.Address()+"/redfish/v1/Systems/"+want.system)
				_, err := status(t, endpointAt(t, r.bmc.Address()))
				expect.Error(t, err, r.endpoint.Address.String())
			}
			d := r.open()
			identity, err := d.Identity(ctx)
			expect.NoError(t, err)
			expect.Equal(t, "the machine is described", cmp.Or(identity.Serial, identity.UUID, identity.BMCFirmware) != "", true)
			installed, err := d.InstalledSystem(ctx)
			expect.NoError(t, err)
			if listed {
				expect.Equal(t, "the installed system", installed, want.installed)
				expect.Equal(t, "the service tag", identity.ServiceTag, want.tag)
				expect.Equal(t, "MACs", len(identity.MACs), want.macs)
			}

			if _, err := os.Stat(filepath.Join(root, "v1", "AccountService", "Accounts")); err == nil {
				expectAdministrator(t, d)
			}
			expectEventLog(t, d, filepath.Base(folder))

			r.wantState(d, power.Off)
			lacks(t, cmp.Or(d.CheckBoot(ctx, networkBoot), d.SetNextBoot(ctx, networkBoot)), want.noBoot)
			expect.NoError(t, d.PowerOn(ctx))
			r.wantState(d, power.On)
			expect.Equal(t, "booted from the network", r.machine.Log.Count("node", machine.BootNetwork) == 1, want.noBoot == "")
			expect.Equal(t, "the override left behind", r.machine.Override(), machine.Override{})
			lacks(t, d.Shutdown(ctx), want.noShutdown, power.ErrNotCarriedOut)
			expect.Equal(t, "shut down", !r.machine.IsOn(), want.noShutdown == "")
			r.machine.PowerOn()
			expect.NoError(t, d.ForceOff(ctx))
			r.wantState(d, power.Off)

			lacks(t, d.CheckBoot(ctx, power.Boot{Device: power.ISO}), want.noMedia)
			if want.noMedia == "" {
				r.isoCycle(d, image)
			}
		})
	}
}

// expectAdministrator wants one of the accounts that BMCs come with.
func expectAdministrator(t *testing.T, d driver) {
	t.Helper()
	for _, username := range []string{"root", "admin", "ADMIN", "Administrator"} {
		account, err := d.FindAccount(t.Context(), username)
		expect.NoError(t, err)
		if account != nil && account.Enabled && account.Role == power.RoleAdministrator {
			return
		}
	}
	t.Error("no administrator was found")
}

// lacks wants success if text is empty, and otherwise ErrUnsupported with that text.
func lacks(t *testing.T, err error, text string, otherCauses ...error) {
	t.Helper()
	if text == "" {
		expect.NoError(t, err)
	} else {
		expect.Error(t, err, text, append(otherCauses, power.ErrUnsupported)...)
	}
}

// DMTF's server is an independent reader of our requests, but it keeps no power
// state, so this shows only that they are understood.
func TestDMTFMockupServer(t *testing.T) {
	address := os.Getenv("FOREMAN_TEST_REDFISH_MOCKUP")
	if address == "" {
		t.Skip("set FOREMAN_TEST_REDFISH_MOCKUP to the address of DMTF's Redfish-Mockup-Server, such as redfish+http://127.0.0.1:8000")
	}
	endpoint := endpointAt(t, address)
	endpoint.Insecure = true
	d := open(t, endpoint)
	state, err := d.State(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "the power state is known", state != power.Unknown, true)
	identity, err := d.Identity(t.Context())
	expect.NoError(t, err)
	t.Logf("%s: %s, %+v", d.SystemPath(), state, identity)
	expect.NoError(t, d.SetNextBoot(t.Context(), networkBoot))
	expect.NoError(t, d.PowerOn(t.Context()))
	expect.NoError(t, d.Shutdown(t.Context()))
	expect.NoError(t, d.ForceOff(t.Context()))
	expect.NoError(t, d.SetNextBoot(t.Context(), power.Boot{Device: power.NoOverride}))
}
