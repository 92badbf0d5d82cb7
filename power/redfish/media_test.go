package redfish_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

const (
	image       = "https://images.example.net/os.iso"
	secretImage = "https://mirror:mirror-secret@images.example.net/os.iso?signature=signed-secret"
)

// isoCycle boots an image that takes the place of another, and ejects it.
func (r *rig) isoCycle(d driver, url string) {
	r.Helper()
	ctx, iso, other := r.Context(), power.Boot{Device: power.ISO}, "http://images.example.net/old.iso"
	expect.NoError(r, d.CheckBoot(ctx, iso))
	expect.NoError(r, d.InsertMedia(ctx, other))
	expect.NoError(r, d.InsertMedia(ctx, url))
	expect.NoError(r, d.EjectMedia(ctx, other))
	expect.Equal(r, "the image", r.machine.Media(), url)
	expect.NoError(r, d.SetNextBoot(ctx, iso))
	expect.NoError(r, d.PowerOn(ctx))
	expect.Equal(r, "boots from the image", r.machine.Log.Count("node", machine.BootISO), 1)
	expect.NoError(r, d.EjectMedia(ctx, url))
	expect.Equal(r, "the image", r.machine.Media(), "")
	expect.NoError(r, d.EjectMedia(ctx, url))
}

func TestISOBootWorksWithEveryQuirk(t *testing.T) {
	t.Parallel()
	for name, quirks := range map[string]quirks{
		"under the manager":  {},
		"under the system":   {Media: redfishbmc.MediaUnderSystem},
		"under both":         {Media: redfishbmc.MediaUnderBoth},
		"Managers link":      {ManagersLink: true},
		"by PATCH":           {MediaByPatch: true, ETags: redfishbmc.ETagRequired},
		"UsbCd":              {UsbCd: true},
		"dead drives":        {DeadDrives: true},
		"first drive only":   {FirstDriveOnly: true},
		"rejects flags":      {RejectsMediaFlags: true},
		"by PATCH, no flags": {MediaByPatch: true, RejectsMediaFlags: true},
		"iDRAC 9":            {Manufacturer: "Dell Inc.", Firmware: "6.00.02.00"},
		"needs the protocol": {NeedsTransferProtocol: true},
		"needs credentials":  {NeedsMediaCredentials: true},
		"hides secrets":      {HidesImageSecrets: true},
		"eject needs a body": {EjectNeedsBody: true},
		"slow eject":         {SlowEject: 2},
		"tasks":              {Tasks: redfishbmc.TaskMonitor},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startWith(t, quirks)
			r.isoCycle(r.open(), secretImage)
			for _, write := range r.tap.Writes() {
				expect.Equal(t, "the BMC's password is in "+write.Body, strings.Contains(write.Body, password), false)
			}
		})
	}
}

func TestASlowOrFailingInsertIsSeenThrough(t *testing.T) {
	t.Parallel()
	for inserts, quirks := range map[int]quirks{2: {InsertTime: 4 * brief}, 4: {FailsAfterEject: 2}} {
		r := startWith(t, quirks)
		r.endpoint.Timeout = 3 * brief
		r.isoCycle(r.open(), image)
		writes := slices.DeleteFunc(r.tap.Writes(), func(write fault.Request) bool { return !strings.HasSuffix(write.Path, "InsertMedia") })
		expect.Equal(t, "inserts", len(writes), inserts)
	}
}

func TestTheTransferProtocolHasRedfishsName(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{NeedsTransferProtocol: true})
	for _, scheme := range []string{"http", "https", "nfs", "cifs", "smb"} {
		expect.NoError(t, r.open().InsertMedia(t.Context(), scheme+"://images.example.net/os.iso"))
	}
}

func TestAnImageThatIsOnlyStillShownIsMountedAgain(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{SlowEject: 2})
	d := r.open()
	expect.NoError(t, d.InsertMedia(t.Context(), image))
	eject, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		"http://"+r.endpoint.Address.HostPort()+"/redfish/v1/Managers/1/VirtualMedia/CD1/Actions/VirtualMedia.EjectMedia", nil)
	expect.NoError(t, err)
	eject.SetBasicAuth("admin", password)
	response, err := http.DefaultClient.Do(eject)
	expect.NoError(t, err)
	expect.NoError(t, response.Body.Close())
	expect.Equal(t, "the image after another's eject", r.machine.Media(), "")

	expect.NoError(t, d.InsertMedia(t.Context(), image))
	expect.Equal(t, "the image", r.machine.Media(), image)
}

func TestAFailedMountIsCheckedAndNotRepeated(t *testing.T) {
	t.Parallel()
	for with, done := range map[fault.Fault]bool{fault.ReplyLost: true, fault.DoneButError: true, fault.ServerError: false, fault.Refused: false} {
		r := startWith(t, quirks{FirstDriveOnly: true})
		r.breakWrites(with)
		err := r.open().InsertMedia(t.Context(), image)
		expect.Equal(t, "success after "+string(with), err == nil, done)
		expect.Equal(t, "writes", len(r.tap.Writes()), 1)
	}
}

func TestAnEjectThatDidNotHappenIsAnError(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	d := r.open()
	expect.NoError(t, d.InsertMedia(t.Context(), image))
	r.breakWrites(fault.Refused)
	expect.Error(t, d.EjectMedia(t.Context(), image), "Eject it in the BMC's console", power.ErrUnreachable)
}

func TestErrorsKeepTheSecretsOfAnImage(t *testing.T) {
	t.Parallel()
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error":{"message":"mirror-secret\u001b and signed-secret are no good, `+password+`, in https://x/?s=signed%2Dsecret"}}`)
			return
		}
		// One object that serves as collection, system and drive.
		replyWith(`{"Members":[{"@odata.id":"/x"}],"VirtualMedia":{"@odata.id":"/x"},"Actions":{"#VirtualMedia.InsertMedia":{"target":"/x"}}}`)(w, r)
	})
	for text, err := range map[string]error{
		"take no ? or =":                      startWith(t, quirks{RejectsImageQuery: true}).open().InsertMedia(t.Context(), secretImage),
		"(hidden)  and (hidden) are no good,": open(t, echo).InsertMedia(t.Context(), secretImage),
		"not a URL":                           open(t, echo).InsertMedia(t.Context(), "https://mirror:mirror-secret@%/"),
	} {
		expect.Error(t, err, text)
		expect.Equal(t, "a secret is in "+err.Error(), strings.Contains(err.Error(), "secret"), false)
	}
}
