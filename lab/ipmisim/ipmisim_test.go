package ipmisim_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
)

// The longest that ipmi_sim takes, with what a shell or its parser might trip on.
const (
	username = "fifteen-letters"
	password = `a$b'c#d\e;f&0123456`
)

func config(t *testing.T, dir, name string) ipmisim.Config {
	t.Helper()
	acctest.NeedsIPMISim(t)
	return ipmisim.Config{Machine: machine.New(machine.Config{Name: name, Serial: name}), Username: username, Password: password, Dir: dir}
}

func open(t *testing.T, address string) (power.Controller, error) {
	parsed, err := power.ParseAddress(address)
	if err != nil {
		return nil, err
	}
	return ipmi.Open(t.Context(), power.Endpoint{Address: parsed, Username: username, Password: password})
}

func TestARackStartedAtOnceHasOneBMCForEachMachine(t *testing.T) {
	dir := t.TempDir()
	var rack errgroup.Group
	for index := range 48 {
		config := config(t, dir, fmt.Sprint("node", index))
		rack.Go(func() error {
			bmc, err := ipmisim.Start(config)
			if err != nil {
				return err
			}
			defer bmc.Close()
			controller, err := open(t, bmc.Address())
			if err != nil {
				return err
			}
			identity, err := controller.Identity(t.Context())
			err = errors.Join(err, controller.PowerOn(t.Context()), controller.Close())
			if identity.Serial != config.Machine.Serial || !config.Machine.IsOn() {
				t.Errorf("%s: its BMC says %q, and on is %t", config.Machine.Name, identity.Serial, config.Machine.IsOn())
			}
			return err
		})
	}
	if err := rack.Wait(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("files are left: %v, %v", left, err)
	}
}

func TestCredentialsThatIpmiSimWouldMangleAreRefused(t *testing.T) {
	for _, unusable := range []string{"", "two words", `a"b`, "a\nb", password + "7"} {
		config := config(t, t.TempDir(), "node")
		config.Password = unusable
		if _, err := ipmisim.Start(config); err == nil || !strings.Contains(err.Error(), "1 to 19") {
			t.Errorf("password %q: got %v", unusable, err)
		}
	}
}

func TestIpmiSimEndsWhenItsLabIsKilled(t *testing.T) {
	const labDir = "IPMISIM_TEST_LAB_DIR"
	config := config(t, os.Getenv(labDir), "node")
	if config.Dir != "" { // this process is the lab
		bmc, err := ipmisim.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(bmc.Address())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	lab := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	lab.Env = append(os.Environ(), labDir+"="+t.TempDir())
	_, inErr := lab.StdinPipe()
	output, outErr := lab.StdoutPipe()
	if err := errors.Join(inErr, outErr, lab.Start()); err != nil {
		t.Fatal(err)
	}
	address, _ := bufio.NewReader(output).ReadString('\n')
	controller, err := open(t, address)
	err = errors.Join(err, lab.Process.Kill())
	if err != nil {
		t.Fatal(err)
	}
	_ = lab.Wait() // reports the kill
	defer func() { _ = controller.Close() }()
	acctest.Eventually(t, "ipmi_sim's port is closed", func() bool {
		_, err := controller.State(t.Context())
		return errors.Is(err, syscall.ECONNREFUSED)
	})
}
