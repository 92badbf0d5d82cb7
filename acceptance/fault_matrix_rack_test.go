package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

type bmcDialect string

const (
	overIPMI            bmcDialect = "IPMI"
	overRedfish         bmcDialect = "Redfish"
	overRedfishSessions bmcDialect = "Redfish with sessions"
)

func faultFreeTimeout() string { return acctest.Patience(20 * time.Second).String() }

// faultConfig gives each machine a token, a wait and a power state. Its variables set the release and the timeouts.
func faultConfig(l *acctest.Lab, nodes []*testlab.Node) *acctest.Config {
	config := l.Config()
	config.Provider = `
		request_timeout         = var.request_timeout
		max_concurrent_requests = 100
		bmc                     = { username = var.bmc_username, password = var.bmc_password, timeout = var.bmc_timeout }`
	config.Extra = `
		variable "request_timeout" { default = "` + faultFreeTimeout() + `" }
		variable "bmc_timeout" { default = "` + faultFreeTimeout() + `" }
		variable "release" { default = 1 }`
	config.Hosts = nil
	for _, node := range nodes {
		host := acctest.NewHost(node)
		host.BMCArguments = fmt.Sprintf("serial = %q", node.Serial)
		host.Token.Declare(consent, "triggers = { release = var.release }")
		host.Wait.Declare()
		declarePowerOn(host)
		config.Hosts = append(config.Hosts, host)
	}
	return config
}

// declarePowerOn declares a power state with no serial number of its own.
func declarePowerOn(host *acctest.Host, arguments ...string) {
	host.Power.Declare(append(arguments, fmt.Sprintf("bmc = { address = %q }", host.BMCAddress), `state = "on"`)...)
}

const faultBIOSSettings = `attributes = { LogicalProc = "Disabled" }
	secure_boot = true
	boot_first  = [{ mac = %q }]`

func hasFaultBIOSSettings(bios machine.BIOS) bool {
	return bios.Attributes["LogicalProc"] == "Disabled" && bios.SecureBoot && bios.NetworkFirst
}

// faultRack is a lab with one machine for each case.
type faultRack struct {
	*acctest.Lab
	t         *testing.T
	workspace *acctest.Workspace
	machines  []*faultMachine
	installs  int // that each machine is to end with
	scenario  faultScenario
	hooks     hooks
	// wipeSystem is the operating system that boots the wipe script.
	wipeSystem int64

	mu       sync.Mutex
	sent     []faultTarget
	counts   map[string]int
	names    map[string]string // by host id
	lastSent time.Time
	// released is closed once the provider has been killed or interrupted.
	released chan struct{}
	// stopped is set once no more faults are to be injected.
	stopped bool
}

type faultMachine struct {
	faultCase
	*testlab.Node
	injected bool
}

func newFaultRack(t *testing.T, scenario faultScenario, cases []faultCase) *faultRack {
	// In a mixed lab, odd machines have IPMI and even ones Redfish.
	last := map[bool]int{true: -1}
	dialects, names := map[string]bmcDialect{}, make([]string, len(cases))
	for index, c := range cases {
		last[c.bmc == overIPMI] += 2
		names[index] = fmt.Sprintf("node%02d", last[c.bmc == overIPMI])
		dialects[names[index]] = c.bmc
	}
	r := &faultRack{
		t: t, installs: 1, scenario: scenario, hooks: newHooks(t), counts: map[string]int{}, names: map[string]string{}, released: make(chan struct{}),
	}
	r.Lab = acctest.StartLab(t, testlab.Options{
		Machines: max(last[true], last[false]), InstallTime: testlab.HoldInstalls, Startup: &machine.Startup{}, Events: r.hooks.timeline,
		EachRedfish: func(bmc *redfishbmc.Config) {
			bmc.Quirks.SessionsOnly = dialects[bmc.Machine.Name] == overRedfishSessions
			if scenario == biosAndInstall && dialects[bmc.Machine.Name] == overRedfish {
				bmc.Quirks.BIOS = redfishbmc.BIOSJobs
			}
		},
	})
	var nodes []*testlab.Node
	for index, c := range cases {
		node := r.Node(names[index])
		r.machines = append(r.machines, &faultMachine{faultCase: c, Node: node})
		nodes = append(nodes, node)
	}
	config := faultConfig(r.Lab, nodes)
	if scenario == biosAndInstall {
		for _, host := range config.Hosts {
			// It has no consent, which would hide a machine that came to count as in use.
			host.Token.Declare(afterBIOS(host))
			declareBIOS(config, host, fmt.Sprintf(faultBIOSSettings, r.Node(host.Key).MAC))
		}
	}
	r.workspace = r.Workspace(config.String())
	if scenario == diskWipe {
		r.declareWipes(config)
	}
	if scenario == reinstall || scenario == rollingUpgrade {
		r.Tap.Inject(r.finishPolledInstalls)
		r.workspace.Apply()
		r.workspace.Set("release", 2)
		r.installs++
	}
	if scenario == rollingUpgrade {
		for _, node := range nodes {
			// A group each, or one machine's fault would keep the others from theirs.
			rollout := fmt.Sprintf("rollout = { group = %q, max_parallel = 1 }", node.Serial)
			config.Host(node.Name).Token.Declare(consent, "triggers = { release = var.release }", rollout, healthyPort(node), r.hooks.commands())
		}
		r.workspace.Write(config.String())
	}
	return r
}

var (
	hostInPath    = regexp.MustCompile(`^/api/hosts/(\d+)`)
	polledHosts   = regexp.MustCompile(`id \^ \(([\d, ]+)\) and build`)
	variableParts = regexp.MustCompile(`/\d+\b|\?.*`)
	searchedField = regexp.MustCompile(`search=\W*(\w+)`)
	markerPhase   = regexp.MustCompile(`"build":\w+|claimed|booted|terraform_lock|terraform_turn`)
	// A command may run again if the provider could not record that it had.
	finishedTurn = regexp.MustCompile(`drain (power_off |system_up )*install_started system_up( uncordon)+$`)
)

// finishPolledInstalls makes each install last until the provider waits for it.
func (r *faultRack) finishPolledInstalls(request fault.Request) fault.Fault {
	path, _ := url.QueryUnescape(request.Path)
	if ids := polledHosts.FindStringSubmatch(path); ids != nil {
		for id := range strings.SplitSeq(ids[1], ",") {
			if m := r.machineOfHost(strings.TrimSpace(id)); m != nil {
				m.FinishInstall()
				m.FinishWipe()
			}
		}
	}
	return fault.None
}

func (r *faultRack) machineOfHost(id string) *faultMachine {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names[id] == "" {
		if status, host := r.Admin.Try(http.MethodGet, "/api/hosts/"+id, nil); status == http.StatusOK {
			var record struct{ Name string }
			host.Decode(&record)
			r.names[id] = record.Name
		}
	}
	return r.machineIn(r.names[id])
}

func (r *faultRack) machineIn(text string) *faultMachine {
	for _, m := range r.machines {
		if strings.Contains(text, m.Name) || strings.Contains(text, m.MAC) {
			return m
		}
	}
	return nil
}

// identify says whose request this is, and which of a clean run's.
func (r *faultRack) identify(request fault.Request) (*faultMachine, faultTarget) {
	path, _ := url.QueryUnescape(request.Path)
	owner := r.machineIn(request.Server + path + request.Body)
	if id := hostInPath.FindStringSubmatch(path); id != nil {
		owner = r.machineOfHost(id[1])
	}
	// A search is shared with whichever hosts asked at the same moment.
	if strings.Contains(path, "search=") && !strings.Contains(path, "/facts") {
		owner = nil
	}
	target := faultTarget{write: request.Write, shared: owner == nil}
	if target.shared {
		owner = r.machines[len(r.machines)-1]
	}
	target.bmc = owner.bmc
	target.signature = strings.Join(strings.Fields(strings.Join([]string{
		request.Method, variableParts.ReplaceAllString(path, ""), searchedField.FindString(path), markerPhase.FindString(request.Body),
	}, " ")), " ")

	r.mu.Lock()
	defer r.mu.Unlock()
	key := owner.Name + target.signature
	target.nth = r.counts[key]
	r.counts[key]++
	r.sent = append(r.sent, target)
	return owner, target
}

func (r *faultRack) decide(request fault.Request) fault.Fault {
	r.finishPolledInstalls(request)
	m, target := r.identify(request)
	r.mu.Lock()
	earlier := m.injected
	now := !earlier && !r.stopped && m.signature == target.signature && m.nth == target.nth
	m.injected = earlier || now
	if !earlier && !target.shared {
		r.lastSent = time.Now()
	}
	r.mu.Unlock()

	switch {
	case now && m.ending != leftRunning:
		<-r.released
		return m.fault
	case earlier && m.ending != leftRunning && !target.shared:
		// IPMI sends again what is not answered.
		<-r.released
		if m.ending == killed {
			return fault.Refused
		}
	case now && m.fault == slow:
		return fault.Late
	case now:
		return m.fault
	case earlier && m.fault == slow && !target.shared:
		// The provider has given up on the request, and gets one look before it lands.
		time.AfterFunc(50*time.Millisecond, r.Tap.ReleaseLate)
	}
	return fault.None
}

// allHeld reports whether each machine is at its request, or waits behind one that is.
func (r *faultRack) allHeld() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isInjected := func(m *faultMachine) bool { return m.injected }
	return slices.ContainsFunc(r.machines, isInjected) &&
		(time.Since(r.lastSent) > acctest.Patience(2*time.Second) || !slices.ContainsFunc(r.machines, func(m *faultMachine) bool { return !m.injected }))
}

func (r *faultRack) apply() *acctest.Command {
	return r.workspace.Start("apply", "-json", "-parallelism=100")
}

func (r *faultRack) setTimeouts(timeout string) {
	r.workspace.Set("request_timeout", timeout)
	r.workspace.Set("bmc_timeout", timeout)
}

func (r *faultRack) applyWithFaults() acctest.Result {
	how := r.machines[0].ending
	if how == leftRunning {
		r.setTimeouts(acctest.Patience(3 * time.Second).String())
		defer r.setTimeouts(faultFreeTimeout())
	}
	r.Tap.Inject(r.decide)
	command := r.apply()
	acctest.Eventually(r.t, "the apply is at its faults", func() bool { return !command.Running() || how != leftRunning && r.allHeld() })
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	switch {
	case !command.Running():
	case how == killed:
		command.KillProvider()
	case how == ctrlC:
		command.Interrupt()
		acctest.Eventually(r.t, "the CLI is stopping", func() bool { return !command.Running() || command.SoFar().Contains("Interrupt received") })
		time.Sleep(200 * time.Millisecond) // for the provider to hear of it; if it has not, it is only interrupted later
	}
	close(r.released)
	result := command.Wait()
	r.Tap.Inject(r.finishPolledInstalls)
	r.Tap.ReleaseLate()
	return result
}

// run returns the cases whose request was not sent.
func (r *faultRack) run() (unsent []faultCase) {
	first := r.applyWithFaults()
	var armed []*faultMachine
	for _, m := range r.machines {
		if !m.injected {
			unsent = append(unsent, m.faultCase)
		}
		if r.isArmed(m) {
			armed = append(armed, m)
		}
		if r.isArmedToInstall(m) {
			r.fail(m, "is left armed to install", first)
		}
		if m.ending == killed {
			continue
		}
		// An install that the token reported as started needs no warning.
		change := []string{"Creation", "Modifications"}[r.installs-1]
		reported := m.Installing() && strings.Contains(first.Stdout, `"foreman_build_token.`+m.Name+`: `+change+` complete`)
		if slices.Contains(armed, m) && !reported && !saysArmed(first, m) {
			r.fail(m, "is left armed with no warning", first)
		}
		if m.Embedded().OpenSessions() > 0 && !m.losesLogin() {
			r.fail(m, "has a BMC login left open", first)
		}
	}
	if r.machines[0].ending != killed {
		first.ExpectNoCrash()
	}

	second := r.apply().Wait()
	for _, m := range r.machines {
		if slices.Contains(armed, m) && !saysArmed(second, m) {
			r.fail(m, "was armed, and the next plan did not say so", first, second)
		}
		if problem := r.problemOf(m); problem != "" {
			r.fail(m, problem, first, second)
		}
	}
	if !r.t.Failed() && r.scenario != diskWipe {
		second.Succeeded()
	}
	return unsent
}

// losesLogin is true if the BMC opens a session and the provider cannot learn of it.
func (c faultCase) losesLogin() bool {
	opens := c.signature == "IPMI rakp-3" || strings.HasPrefix(c.signature, "POST") && strings.HasSuffix(c.signature, "/Sessions")
	return opens && (c.fault == fault.DoneButError || c.fault == fault.ReplyLost || c.fault == fault.Late)
}

func (r *faultRack) isArmed(m *faultMachine) bool {
	var host struct{ Build bool }
	if r.Admin.HasHost(m.Name) {
		r.Admin.Host(m.Name).Decode(&host)
	}
	return host.Build
}

func (r *faultRack) problemOf(m *faultMachine) string {
	if r.scenario == diskWipe {
		return r.wipeProblemOf(m)
	}
	started, finished := r.Log.Count(m.Name, machine.InstallStarted), r.Log.Count(m.Name, machine.InstallFinished)
	addresses := r.workspace.Addresses()
	switch {
	case started != r.installs || finished != r.installs:
		return fmt.Sprintf("has started %d installs and finished %d, want %d", started, finished, r.installs)
	case r.isArmed(m) || !m.IsOn():
		return "is armed or off in the end"
	case r.scenario == rollingUpgrade && !finishedTurn.MatchString(r.hooks.turnOf(m.Name)):
		return "went through " + r.hooks.turnOf(m.Name)
	case r.scenario == biosAndInstall && !hasFaultBIOSSettings(m.BIOS().Current):
		return fmt.Sprintf("has the BIOS settings %+v", m.BIOS())
	case !slices.Contains(addresses, "foreman_power_state."+m.Name):
		return "is not wholly in the state"
	}
	var inState, inForeman struct{ ID int64 }
	r.workspace.Resource("foreman_host." + m.Name).Decode(&inState)
	r.Admin.Host(m.Name).Decode(&inForeman)
	if inState != inForeman {
		return "has another record than the one in the state"
	}
	return ""
}

var armedPhrase = regexp.MustCompile(`(is|be|still) armed`)

func saysArmed(result acctest.Result, m *faultMachine) bool {
	return slices.ContainsFunc(diagnosticsAbout(result, m), armedPhrase.MatchString)
}

func diagnosticsAbout(result acctest.Result, m *faultMachine) (texts []string) {
	for line := range strings.Lines(result.Stdout) {
		var message struct{ Diagnostic acctest.Diagnostic }
		_ = json.Unmarshal([]byte(line), &message) // other lines have no diagnostic
		if text := message.Diagnostic.Summary + ": " + message.Diagnostic.Detail; strings.Contains(text+message.Diagnostic.Address, m.Name) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r *faultRack) fail(m *faultMachine, problem string, applies ...acctest.Result) {
	report := fmt.Sprintf("%s %s %s (fault injected: %t)\nits log: %v", m.Name, m.faultCase, problem, m.injected, r.Log.Of(m.Name))
	for index, result := range applies {
		report += fmt.Sprintf("\napply %d said: %q", index+1, diagnosticsAbout(result, m))
	}
	r.t.Error(report)
}
