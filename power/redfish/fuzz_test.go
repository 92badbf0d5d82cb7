package redfish

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/power"
)

type fakeTransport func(*http.Request) (*http.Response, error)

func (f fakeTransport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// FuzzReplies gives every request the same reply, without a socket. Whatever it
// is, nothing may panic, ask for another host or quote the password.
func FuzzReplies(f *testing.F) {
	const password = "fuzzed-password"
	everything := `{"Members":[{"@odata.id":"/a"}],"PowerState":"On","UUID":7,"MACAddress":"0-1","Inserted":true,"Image":"%","TaskState":"Running",
		"Boot":{"BootSourceOverrideTarget":null},"@Redfish.Settings":{"SettingsObject":{"@odata.id":"b"}},"VirtualMedia":{"@odata.id":"/c"},
		"EthernetInterfaces":{"href":"/d"},"Actions":{"#ComputerSystem.Reset":{"target":".bmc.invalid/","@Redfish.ActionInfo":"@e.invalid"}}}`
	f.Add(uint16(200), uint16(202), "/task", []byte(everything))
	f.Add(uint16(200), uint16(301), "https://other.invalid/", []byte(everything))
	f.Add(uint16(401), uint16(201), "Session", []byte(`{"error":{"message":"`+password+`","@Message.ExtendedInfo":{}}}`))
	f.Add(uint16(200), uint16(412), "", []byte(`{"Members":[{"@odata.id":"mailto:x"},null,3]}`))
	f.Fuzz(func(t *testing.T, readStatus, writeStatus uint16, header string, body []byte) {
		address := power.Address{Protocol: power.Redfish, Host: "bmc.invalid", Port: 443, SystemPath: "/system"}
		c := newController(power.Endpoint{Address: address, Username: "admin", Password: password, Timeout: time.Millisecond})
		c.client.RoundTripper = fakeTransport(func(r *http.Request) (*http.Response, error) {
			if r.URL.Scheme != "https" || !strings.EqualFold(r.URL.Hostname(), address.Host) {
				t.Fatalf("a request for %s", r.URL)
			}
			status := writeStatus
			if r.Method == http.MethodGet {
				status = readStatus
			}
			headers := http.Header{"Location": {header}, "Etag": {header}, "Www-Authenticate": {header}, "X-Auth-Token": {header}, "Retry-After": {header}}
			return &http.Response{StatusCode: int(status), Header: headers, Body: io.NopCloser(bytes.NewReader(body))}, nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, identityErr := c.Identity(ctx)
		for _, err := range []error{
			identityErr, c.Shutdown(ctx), c.PowerOn(ctx), c.SetNextBoot(ctx, power.Boot{Device: power.ISO, Firmware: power.UEFI}),
			c.InsertMedia(ctx, "http://images.invalid/os.iso"), c.discover(ctx),
		} {
			if err != nil && strings.Contains(err.Error(), password) {
				t.Fatalf("the password is in %q", err)
			}
		}
	})
}
