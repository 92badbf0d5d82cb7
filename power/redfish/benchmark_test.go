package redfish_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// BenchmarkPowerStatus reads the power state of a known system over HTTPS, with
// the driver and with DMTF's redfishtool, whose time includes starting Python.
func BenchmarkPowerStatus(b *testing.B) {
	r := start(b, redfishbmc.Config{TLS: true})
	r.endpoint.Address.SystemPath = systemPath
	measure := func(b *testing.B, readState func()) {
		r.tap.Reset()
		for b.Loop() {
			readState()
		}
		b.ReportMetric(float64(len(r.tap.Requests()))/float64(b.N), "requests/op")
	}
	b.Run("driver", func(b *testing.B) {
		measure(b, func() {
			state, err := status(b, r.endpoint)
			expect.NoError(b, err)
			expect.Equal(b, "state", state, power.Off)
		})
	})
	b.Run("redfishtool", func(b *testing.B) {
		if _, err := exec.LookPath("redfishtool"); err != nil {
			b.Skip("install Debian's redfishtool")
		}
		login := filepath.Join(b.TempDir(), "login.json")
		expect.NoError(b, os.WriteFile(login, fmt.Appendf(nil, `{"user":"admin","password":%q}`, password), 0o600))
		measure(b, func() {
			// raw GET is its cheapest way to the power state.
			output, err := exec.CommandContext(b.Context(), "redfishtool", "--config", login, "--rhost", r.endpoint.Address.HostPort(),
				"--Secure", "Always", "--no-proxy", "raw", "GET", systemPath).CombinedOutput()
			if err != nil || !bytes.Contains(output, []byte(`"PowerState": "Off"`)) {
				b.Fatalf("%v: %s", err, output)
			}
		})
	})
}
