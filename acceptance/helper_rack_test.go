package acceptance

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const consent = "allow_reinstall = true"

// rack is a lab, and a workspace whose configuration has a host for each machine, so that one apply tries many cases.
// After changing the Config directly, call write.
type rack struct {
	hostLab
	*acctest.Workspace
	*acctest.Config

	// tag is the parameter "test" of each host.
	tag string
}

// newBoard returns an identity that no other machine has.
func newBoard() machine.Board {
	random := make([]byte, 5)
	_, _ = rand.Read(random)
	return machine.Board{
		MAC:    "02:" + strings.ReplaceAll(fmt.Sprintf("% x", random), " ", ":"),
		Serial: fmt.Sprintf("SN%X", random),
		UUID:   fmt.Sprintf("1ab0c0de-0a1b-4c2d-8e3f-00%x", random),
	}
}

// startRack starts a lab, and makes the test parallel. Only the hosts are declared.
func startRack(t *testing.T, options testlab.Options) *rack {
	t.Helper()
	options.EachMachine = func(config *machine.Config) {
		board := newBoard()
		config.MAC = board.MAC
		config.Serial = board.Serial
		config.UUID = board.UUID
	}
	r := &rack{hostLab: startHostLab(t, options), tag: rand.Text()}
	r.Config = r.Lab.Config()
	r.HostArguments += fmt.Sprintf("\nparameters = { test = %q }", r.tag)
	r.Workspace = r.newWorkspace()
	return r
}

// startRackWithSerials is startRack with each machine's serial number in its bmc argument.
func startRackWithSerials(t *testing.T, options testlab.Options) *rack {
	t.Helper()
	r := startRack(t, options)
	r.declareSerials()
	return r
}

// startRackWithTokens is startRack with a build token for each host, and no serial numbers.
func startRackWithTokens(t *testing.T, options testlab.Options) *rack {
	t.Helper()
	r := startRack(t, options)
	r.setTokens("1")
	return r
}

func (r *rack) newWorkspace() *acctest.Workspace { return r.Lab.Workspace("") }

func (r *rack) write() { r.Write(r.String()) }

// edit changes every host, and writes the configuration.
func (r *rack) edit(change func(*acctest.Host)) {
	for _, host := range r.Hosts {
		change(host)
	}
	r.write()
}

// declareSerials gives each host the serial number of the machine that it is named after.
func (r *rack) declareSerials() {
	r.edit(func(host *acctest.Host) { host.BMCArguments = r.serial(host.Name) })
}

func (r *rack) serial(name string) string {
	return fmt.Sprintf("serial = %q", r.Node(name).Board().Serial)
}

// bmcOf returns a bmc argument with a machine's address, and no serial number.
func (r *rack) bmcOf(name, arguments string) string {
	return fmt.Sprintf("bmc = { address = %q, %s }", r.Node(name).BMC.Address(), arguments)
}

// createWithin is a timeout that a test means to run out, though not before Foreman has answered the first requests.
func createWithin(onStandIn time.Duration) string {
	return fmt.Sprintf("timeouts = { create = %q }", acctest.Patience(onStandIn))
}

func (r *rack) setToken(key, release string, arguments ...string) {
	r.Host(key).Release = release
	r.Host(key).Token.Declare(arguments...)
	r.write()
}

// setTokens gives every host the same token.
func (r *rack) setTokens(release string, arguments ...string) {
	r.edit(func(host *acctest.Host) {
		host.Release = release
		host.Token.Declare(arguments...)
	})
}

func (r *rack) removeTokens(keys ...string) {
	for _, key := range keys {
		r.Host(key).Token.Remove()
	}
	r.write()
}

func (r *rack) setWait(key string, arguments ...string) {
	r.Host(key).Wait.Declare(arguments...)
	r.write()
}

func (r *rack) setPower(key, state string, arguments ...string) {
	r.Host(key).Power.Declare(append(arguments, fmt.Sprintf("state = %q", state))...)
	r.write()
}

func (r *rack) setReboot(key string, number int, arguments ...string) {
	r.Host(key).Reboot.Declare(append(arguments, restart(number))...)
	r.write()
}

// restart returns the triggers of a foreman_reboot.
func restart(number int) string {
	return fmt.Sprintf("triggers = { number = %d }", number)
}

// install applies the configuration, and returns once Foreman has heard that each install has ended.
func (r *rack) install() acctest.Result {
	r.t.Helper()
	r.write()
	result := r.show(r.Apply())
	r.awaitInstalls()
	return result
}

func (r *rack) awaitInstalls() {
	r.t.Helper()
	acctest.Eventually(r.t, "no host is armed", func() bool {
		r.FinishInstalls()
		return !slices.ContainsFunc(r.Nodes, func(node *testlab.Node) bool { return r.isArmed(node.Name) })
	})
}

// eachBMC runs a test on a rack of IPMI machines and on one of Redfish machines.
func eachBMC(t *testing.T, options testlab.Options, test func(t *testing.T, r *rack)) {
	t.Parallel()
	for _, kind := range []testlab.BMCKind{testlab.IPMI, testlab.Redfish} {
		t.Run(string(kind), func(t *testing.T) {
			options := options
			options.BMC = kind
			test(t, startRackWithTokens(t, options))
		})
	}
}

// otherState returns the same rack with a new workspace, which has no state. The two share their hosts, but not the list of them.
func (r *rack) otherState() *rack {
	other := *r
	config := *r.Config
	other.Config = &config
	other.Workspace = r.newWorkspace()
	return &other
}

// askForReinstall gives a row another release, with consent.
func (r *rack) askForReinstall(row *acctest.Host) {
	row.Release += "+"
	row.Token.Declare(consent)
	r.write()
}

func (r *rack) powerOffAll() {
	for _, node := range r.Nodes {
		node.PowerOff()
	}
}

// startWithData makes machines that run a system which Foreman never installed.
func (r *rack) startWithData() {
	for _, node := range r.Nodes {
		node.SetData(true)
		node.PowerOn()
	}
}
