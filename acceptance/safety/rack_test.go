package safety

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const consent = "allow_reinstall = true"

// rack is a lab, and a workspace whose configuration is made from rows.
type rack struct {
	*acctest.Lab
	*acctest.Workspace

	t *testing.T
	// tag is the parameter "test" of each host that the test declares.
	tag       string
	hostgroup int64
	rows      []*row
	// more is configuration besides the rows.
	more string
}

// row is one line of an inventory. The fields named after a resource hold further arguments for it.
type row struct {
	key, name, mac, address, release string
	host, token, bmc                 string
	tokenKey                         string
	noToken, ready                   bool
	// power and reboot declare their resource unless they are empty.
	power, reboot string
}

func onRealForeman() bool {
	return os.Getenv("FOREMAN_TEST_URL") != ""
}

// newBoard returns an identity that is in no audit of a real Foreman.
func newBoard() machine.Board {
	random := make([]byte, 5)
	_, _ = rand.Read(random)
	return machine.Board{
		MAC:    "02:" + strings.ReplaceAll(fmt.Sprintf("% x", random), " ", ":"),
		Serial: fmt.Sprintf("SN%X", random),
		UUID:   fmt.Sprintf("1ab0c0de-0a1b-4c2d-8e3f-00%x", random),
	}
}

// newRack starts a lab with a row for each machine, and makes the test parallel.
func newRack(t *testing.T, options testlab.Options) *rack {
	t.Helper()
	t.Parallel()
	options.EachMachine = func(config *machine.Config) {
		board := newBoard()
		config.MAC = board.MAC
		config.Serial = board.Serial
		config.UUID = board.UUID
	}
	r := &rack{Lab: acctest.StartLab(t, options), t: t, tag: rand.Text()}
	r.hostgroup = r.Admin.Get("/api/hostgroups?per_page=all").Get("results").By("title")[r.Variables().Hostgroup].Get("id").Int()
	for _, node := range r.Nodes {
		r.rows = append(r.rows, &row{key: node.Name, name: node.Name, mac: node.MAC, address: node.BMC.Address(), release: "1"})
	}
	if onRealForeman() {
		t.Cleanup(r.deleteHosts)
	}
	r.Workspace = r.newWorkspace()
	return r
}

// eachBMC runs a test on a rack of IPMI machines and on one of Redfish machines.
func eachBMC(t *testing.T, options testlab.Options, test func(t *testing.T, r *rack)) {
	t.Parallel()
	for _, kind := range []testlab.BMCKind{testlab.IPMI, testlab.Redfish} {
		t.Run(string(kind), func(t *testing.T) {
			options := options
			options.BMC = kind
			test(t, newRack(t, options))
		})
	}
}

func (r *rack) newWorkspace() *acctest.Workspace {
	w := r.Lab.Workspace("")
	r.skipFinalDestroy(w)
	return w
}

// skipFinalDestroy leaves the clean-up of a real Foreman to deleteHosts, since many tests end on a refused configuration.
func (r *rack) skipFinalDestroy(w *acctest.Workspace) {
	r.t.Cleanup(func() { w.RestoreState("") })
}

func (r *rack) deleteHosts() {
	for _, host := range r.Admin.Get("/api/hosts?thin=true&search=params.test%3D" + r.tag).Get("results").List() {
		r.Admin.Delete("/api/hosts/" + host.Get("id").String())
	}
}

// otherState returns the same rack with a new workspace, which has no state.
func (r *rack) otherState() *rack {
	other := *r
	other.Workspace = r.newWorkspace()
	return &other
}

// common holds the arguments that every host has.
func (r *rack) common() string {
	return fmt.Sprintf("hostgroup_id = %d\nparameters = { test = %q }", r.hostgroup, r.tag)
}

// write turns the rows into the configuration.
func (r *rack) write() {
	var hcl strings.Builder
	declare := func(kind, key string, arguments ...string) {
		fmt.Fprintf(&hcl, "resource %q %q {\n%s\n}\n", kind, key, strings.Join(arguments, "\n"))
	}
	for _, row := range r.rows {
		hostID := fmt.Sprintf("host_id = foreman_host.%s.id", row.key)
		bmc := fmt.Sprintf("bmc = {\naddress = %q\n%s\n}", row.address, row.bmc)
		interfaces := fmt.Sprintf("interfaces = { eno1 = { mac = %q, primary = true, provision = true } }", row.mac)
		if row.mac == "" {
			interfaces = ""
		}
		if row.address == "" {
			bmc = ""
		}
		declare("foreman_host", row.key, fmt.Sprintf("name = %q", row.name), r.common(), interfaces, row.host)
		tokenKey := cmp.Or(row.tokenKey, row.key)
		if !row.noToken {
			declare("foreman_build_token", tokenKey, hostID, bmc, fmt.Sprintf("triggers = { release = %q }", row.release), row.token)
		}
		if row.ready {
			declare("foreman_host_ready", row.key, hostID, fmt.Sprintf("build_id = foreman_build_token.%s.id", tokenKey))
		}
		if row.power != "" {
			declare("foreman_power_state", row.key, hostID, bmc, row.power)
		}
		if row.reboot != "" {
			declare("foreman_reboot", row.key, hostID, bmc, row.reboot)
		}
	}
	r.Write(hcl.String() + r.more)
}

// edit changes every row, and writes the configuration.
func (r *rack) edit(change func(*row)) {
	for _, row := range r.rows {
		change(row)
	}
	r.write()
}

// declareSerials gives each row the serial number of the machine that it is named after.
func (r *rack) declareSerials() {
	r.edit(func(row *row) { row.bmc = r.serial(row.name) })
}

func (r *rack) serial(name string) string {
	return fmt.Sprintf("serial = %q", r.Node(name).Board().Serial)
}

// askForReinstall gives a row another release, with consent.
func (r *rack) askForReinstall(row *row) {
	row.release += "+"
	row.token = consent
	r.write()
}

// install applies the rows, and returns once Foreman has heard that each install has ended.
func (r *rack) install() acctest.Result {
	r.t.Helper()
	r.write()
	result := r.Apply()
	r.show(result)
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

func (r *rack) isArmed(name string) bool {
	return r.Admin.HasHost(name) && r.Admin.Host(name).Get("build").Bool()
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

// show puts the diagnostics in the test's log, so that -v lets a person read what an operator would.
func (r *rack) show(result acctest.Result) acctest.Result {
	r.t.Helper()
	text := result.Text()
	start := len(text)
	for _, mark := range []string{"Plan: ", "No changes.", "Planning failed", "Error: "} {
		if index := strings.Index(text, mark); index >= 0 {
			start = min(start, index)
		}
	}
	r.t.Log(text[start:])
	return result
}

// expectUndisturbed fails the test if any machine starts, stops or boots during the action.
func (r *rack) expectUndisturbed(action func()) {
	r.t.Helper()
	before := len(r.Log.Events())
	defer func() {
		if events := r.Log.Events()[before:]; len(events) > 0 {
			r.t.Errorf("want no machine disturbed, got %v", events)
		}
	}()
	action()
}

// expectRefused requires that the plan fails with the texts, and that -refresh=false is no way round it.
func (r *rack) expectRefused(texts ...string) acctest.Result {
	r.t.Helper()
	var result acctest.Result
	r.ExpectNoWrites(func() {
		result = r.show(r.Try("plan")).Failed(texts...)
		r.expectUndisturbed(func() { r.Try("apply", "-refresh=false").Failed(texts...) })
	})
	return result
}

// expectApplyRefused requires that an apply fails with the texts, and disturbs no machine.
func (r *rack) expectApplyRefused(argument string, texts ...string) {
	r.t.Helper()
	r.expectUndisturbed(func() { r.show(r.Try("apply", argument)).Failed(texts...) })
}

// applyUndisturbed requires that an apply succeeds, and disturbs no machine.
func (r *rack) applyUndisturbed(args ...string) {
	r.t.Helper()
	r.expectUndisturbed(func() { r.show(r.Apply(args...)) })
}

// expectErasures requires that the machines, in order, have lost their data so many times.
func (r *rack) expectErasures(want ...int) {
	r.t.Helper()
	var got []int
	for _, node := range r.Nodes {
		got = append(got, node.Erasures())
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the machines were erased %v times, want %v", got, want)
	}
}

func (r *rack) expectNoneArmed() {
	r.t.Helper()
	for _, node := range r.Nodes {
		if r.isArmed(node.Name) {
			r.t.Fatalf("%s is left armed", node.Name)
		}
	}
}

func (r *rack) expectCount(name string, kind machine.Kind, want int) {
	r.t.Helper()
	if got := r.Log.Count(name, kind); got != want {
		r.t.Fatalf("%s has %d of %s, want %d: %v", name, got, kind, want, r.Log.Of(name))
	}
}

// applyWith runs an apply, and calls the action just before the first request that matches is served.
func (r *rack) applyWith(matches func(fault.Request) bool, action func(*acctest.Command) fault.Fault, args ...string) acctest.Result {
	r.t.Helper()
	var command *acctest.Command
	var done atomic.Bool
	started := make(chan struct{})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if !matches(request) || done.Swap(true) {
			return fault.None
		}
		<-started
		return action(command)
	})
	defer r.Tap.Inject(nil)
	command = r.Start(append([]string{"apply"}, args...)...)
	close(started)
	result := r.show(command.Wait())
	if !done.Load() {
		r.t.Fatalf("the apply never made the request that the test waits for:\n%s", result)
	}
	return result
}

func killProvider(command *acctest.Command) fault.Fault {
	command.KillProvider()
	return fault.Refused
}

func arms(request fault.Request) bool {
	return request.Write && strings.Contains(request.Body, `"build":true`)
}

func commandsBMC(request fault.Request) bool {
	return request.Write && request.Server != "foreman"
}

func moved(from, to string, kinds ...string) string {
	var hcl strings.Builder
	for _, kind := range kinds {
		fmt.Fprintf(&hcl, "moved {\nfrom = %[1]s.%[2]s\nto = %[1]s.%[3]s\n}\n", kind, from, to)
	}
	return hcl.String()
}
