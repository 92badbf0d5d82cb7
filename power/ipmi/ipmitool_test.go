package ipmi_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/ipmi"
)

func (r *rig) ipmitool(suite, command string) (string, error) {
	r.t.Helper()
	if _, err := exec.LookPath("ipmitool"); err != nil {
		acctest.SkipForMissingTool(r.t, "ipmitool is not on PATH: install it (apt-get install ipmitool)")
	}
	address := r.endpoint.Address
	arguments := []string{"-I", "lanplus", "-C", suite, "-H", address.Host, "-p", strconv.Itoa(int(address.Port)), "-U", username, "-E"}
	process := exec.CommandContext(r.t.Context(), "ipmitool", append(arguments, strings.Fields(command)...)...)
	process.Env = append(os.Environ(), "IPMITOOL_PASSWORD="+password)
	output, err := process.CombinedOutput()
	return string(output), err
}

// The embedded BMC and the driver share a library, so another client has to check the BMC.
func TestIpmitoolDrivesTheEmbeddedBMC(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{"suite 3": "3", "suite 17": "17"}, func(t *testing.T, suite string) {
		r := plain(t)
		for _, step := range [][2]string{
			{"power status", "Power is off"},
			{"power cycle", "not supported in present state"},
			{"power reset", "Reset"},
			{"chassis bootdev pxe options=efiboot", "pxe"},
			{"chassis bootparam get 5", "a004000000"},
			{"power on", "Up/On"},
			{"chassis bootparam get 5", "2004000000"},
			{"power status", "Power is on"},
			{"power soft", "Soft"},
			{"fru print 0", serial},
			{"mc guid", uuid},
		} {
			if output, err := r.ipmitool(suite, step[0]); !strings.Contains(output, step[1]) {
				t.Fatalf("ipmitool %s: want %q, got %v:\n%s", step[0], step[1], err, output)
			}
		}
		r.wantEvents(machine.PowerOn, machine.BootNetwork, machine.BootDisk, machine.PowerOff)
		expect.Equal(t, "boot", r.machine.LastBoot(), machine.Override{Device: machine.Network, UEFI: true})
		expect.Equal(t, "open sessions", r.bmc.OpenSessions(), 0)
	})
}

// BenchmarkPowerStatus includes the login and the logout, on ipmi_sim.
func BenchmarkPowerStatus(b *testing.B) {
	r := simulated(b)
	for _, client := range []struct {
		name  string
		suite int
	}{{"driver", 0}, {"driver on suite 3", 3}} {
		b.Run(client.name, func(b *testing.B) {
			r.endpoint.CipherSuite = client.suite
			for b.Loop() {
				controller, err := ipmi.Open(b.Context(), r.endpoint)
				expect.NoError(b, err)
				wantState(b, controller, power.Off)
				expect.NoError(b, controller.Close())
			}
		})
	}
	b.Run("ipmitool -C 3", func(b *testing.B) {
		r := *r
		r.t = b
		for b.Loop() {
			output, err := r.ipmitool("3", "power status")
			expect.NoError(b, err)
			expect.Equal(b, "output", strings.TrimSpace(output), "Chassis Power is off")
		}
	})
}
