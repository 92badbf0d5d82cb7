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

const impatientProvider = `
variable "patience" { default = "20s" }
provider "foreman" {
  url                     = var.foreman_url
  username                = var.foreman_username
  password                = var.foreman_password
  request_timeout         = var.patience
  max_concurrent_requests = 100
  bmc                     = { username = var.bmc_username, password = var.bmc_password, timeout = var.patience }
}
variable "release" { default = 1 }
`

// Each machine has blocks of its own, since a failure under for_each holds back all the others.
const faultMachine = `
resource "foreman_host" "%[1]s" {
  name         = "%[1]s"
  hostgroup_id = %[2]d
  interfaces   = { eno1 = { mac = "%[3]s", primary = true, provision = true } }
}
resource "foreman_build_token" "%[1]s" {
  host_id         = foreman_host.%[1]s.id
  bmc             = { address = "%[4]s", serial = "%[5]s" }
  triggers        = { release = var.release }
  allow_reinstall = true
}
resource "foreman_host_ready" "%[1]s" {
  host_id  = foreman_build_token.%[1]s.host_id
  build_id = foreman_build_token.%[1]s.id
}
resource "foreman_power_state" "%[1]s" {
  host_id = foreman_host_ready.%[1]s.host_id
  bmc     = { address = "%[4]s" }
  state   = "on"
}
`

// faultRack is a lab with one machine for each case.
type faultRack struct {
	*acctest.Lab
	t         *testing.T
	workspace *acctest.Workspace
	victims   []*victim
	installs  int // that each machine is to end with

	mu       sync.Mutex
	sent     []faultTarget
	counts   map[string]int
	names    map[string]string // by host id
	lastSent time.Time
	// released is closed once the provider has been killed or interrupted.
	released chan struct{}
	healed   bool
}

type victim struct {
	faultCase
	*testlab.Node
	struck bool
}

func newFaultRack(t *testing.T, reinstall bool, cases []faultCase) *faultRack {
	// In a mixed lab, odd machines have IPMI and even ones Redfish.
	last := map[bool]int{true: -1}
	dialects, names := map[string]bmcDialect{}, make([]string, len(cases))
	for index, c := range cases {
		last[c.bmc == overIPMI] += 2
		names[index] = fmt.Sprintf("node%02d", last[c.bmc == overIPMI])
		dialects[names[index]] = c.bmc
	}
	r := &faultRack{t: t, installs: 1, counts: map[string]int{}, names: map[string]string{}, released: make(chan struct{})}
	r.Lab = acctest.StartLab(t, testlab.Options{
		Machines: max(last[true], last[false]), InstallTime: testlab.HoldInstalls,
		EachRedfish: func(bmc *redfishbmc.Config) {
			bmc.Quirks.SessionsOnly = dialects[bmc.Machine.Name] == overRedfishSessions
		},
	})
	hcl := impatientProvider
	for index, c := range cases {
		node := r.Node(names[index])
		r.victims = append(r.victims, &victim{faultCase: c, Node: node})
		hcl += fmt.Sprintf(faultMachine, node.Name, r.Seed().HostgroupID, node.MAC, node.BMC.Address(), node.Serial)
	}
	r.workspace = r.Workspace(hcl)
	if reinstall {
		r.Tap.Inject(r.finishPolledInstalls)
		r.workspace.Apply()
		r.workspace.Set("release", 2)
		r.installs++
	}
	return r
}

var (
	hostInPath    = regexp.MustCompile(`^/api/hosts/(\d+)`)
	polledHosts   = regexp.MustCompile(`id \^ \(([\d, ]+)\) and build`)
	variableParts = regexp.MustCompile(`/\d+\b|\?.*`)
	searchedField = regexp.MustCompile(`search=\W*(\w+)`)
	markerPhase   = regexp.MustCompile(`"build":\w+|claimed|booted|terraform_lock`)
)

// finishPolledInstalls makes each install last until the provider waits for it.
func (r *faultRack) finishPolledInstalls(request fault.Request) fault.Fault {
	path, _ := url.QueryUnescape(request.Path)
	if ids := polledHosts.FindStringSubmatch(path); ids != nil {
		for id := range strings.SplitSeq(ids[1], ",") {
			if v := r.victimOfHost(strings.TrimSpace(id)); v != nil {
				v.FinishInstall()
			}
		}
	}
	return fault.None
}

func (r *faultRack) victimOfHost(id string) *victim {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names[id] == "" {
		if status, host := r.Admin.Try(http.MethodGet, "/api/hosts/"+id, nil); status == http.StatusOK {
			var record struct{ Name string }
			host.Decode(&record)
			r.names[id] = record.Name
		}
	}
	return r.victimIn(r.names[id])
}

func (r *faultRack) victimIn(text string) *victim {
	for _, v := range r.victims {
		if strings.Contains(text, v.Name) || strings.Contains(text, v.MAC) {
			return v
		}
	}
	return nil
}

// identify says whose request this is, and which of a clean run's.
func (r *faultRack) identify(request fault.Request) (*victim, faultTarget) {
	path, _ := url.QueryUnescape(request.Path)
	owner := r.victimIn(request.Server + path + request.Body)
	if id := hostInPath.FindStringSubmatch(path); id != nil {
		owner = r.victimOfHost(id[1])
	}
	// A search is shared with whichever hosts asked at the same moment.
	if strings.Contains(path, "search=") && !strings.Contains(path, "/facts") {
		owner = nil
	}
	target := faultTarget{write: request.Write, shared: owner == nil}
	if target.shared {
		owner = r.victims[len(r.victims)-1]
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
	v, target := r.identify(request)
	r.mu.Lock()
	earlier := v.struck
	now := !earlier && !r.healed && v.signature == target.signature && v.nth == target.nth
	if v.struck = earlier || now; !earlier && !target.shared {
		r.lastSent = time.Now()
	}
	r.mu.Unlock()

	switch {
	case now && v.ending != leftRunning:
		<-r.released
		return v.fault
	case earlier && v.ending != leftRunning && !target.shared:
		// IPMI sends again what is not answered.
		if <-r.released; v.ending == killed {
			return fault.Refused
		}
	case now && v.fault == slow:
		return fault.Late
	case now:
		return v.fault
	case earlier && v.fault == slow && !target.shared:
		// The provider has given up on the request, and gets one look before it lands.
		time.AfterFunc(50*time.Millisecond, r.Tap.ReleaseLate)
	}
	return fault.None
}

// allHeld reports whether each machine is at its request, or waits behind one that is.
func (r *faultRack) allHeld() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isStruck := func(v *victim) bool { return v.struck }
	return slices.ContainsFunc(r.victims, isStruck) &&
		(time.Since(r.lastSent) > 2*time.Second || !slices.ContainsFunc(r.victims, func(v *victim) bool { return !v.struck }))
}

func (r *faultRack) apply() *acctest.Command {
	return r.workspace.Start("apply", "-json", "-parallelism=100")
}

func (r *faultRack) applyWithFaults() acctest.Result {
	how := r.victims[0].ending
	if how == leftRunning {
		r.workspace.Set("patience", "3s")
		defer r.workspace.Set("patience", "20s")
	}
	r.Tap.Inject(r.decide)
	command := r.apply()
	acctest.Eventually(r.t, "the apply is at its faults", func() bool { return !command.Running() || how != leftRunning && r.allHeld() })
	r.mu.Lock()
	r.healed = true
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
	var armed []*victim
	for _, v := range r.victims {
		if !v.struck {
			unsent = append(unsent, v.faultCase)
		}
		if r.isArmed(v) {
			armed = append(armed, v)
		}
		if v.ending == killed {
			continue
		}
		// An install that the token reported as started is no secret.
		reported := v.Installing() && strings.Contains(first.Stdout, `"foreman_build_token.`+v.Name+`: `+[]string{"Creation", "Modifications"}[r.installs-1]+` complete`)
		if slices.Contains(armed, v) && !reported && !saysArmed(first, v) {
			r.fail(v, "is left armed in silence", first)
		}
		if v.Embedded().OpenSessions() > 0 && !v.losesLogin() {
			r.fail(v, "has a BMC login left open", first)
		}
	}
	if r.victims[0].ending != killed {
		first.ExpectNoCrash()
	}

	second := r.apply().Wait()
	for _, v := range r.victims {
		if slices.Contains(armed, v) && !saysArmed(second, v) {
			r.fail(v, "was armed, and the next plan did not say so", first, second)
		}
		if problem := r.problemOf(v); problem != "" {
			r.fail(v, problem, first, second)
		}
	}
	if !r.t.Failed() {
		second.Succeeded()
	}
	return unsent
}

// losesLogin is true if the BMC opens a session and the provider cannot learn of it.
func (c faultCase) losesLogin() bool {
	opens := c.signature == "IPMI rakp-3" || strings.HasPrefix(c.signature, "POST") && strings.HasSuffix(c.signature, "/Sessions")
	return opens && (c.fault == fault.DoneButError || c.fault == fault.ReplyLost || c.fault == fault.Late)
}

func (r *faultRack) isArmed(v *victim) bool {
	var host struct{ Build bool }
	if r.Admin.HasHost(v.Name) {
		r.Admin.Host(v.Name).Decode(&host)
	}
	return host.Build
}

func (r *faultRack) problemOf(v *victim) string {
	started, finished := r.Log.Count(v.Name, machine.InstallStarted), r.Log.Count(v.Name, machine.InstallFinished)
	addresses := r.workspace.Addresses()
	switch {
	case started != r.installs || finished != r.installs:
		return fmt.Sprintf("has started %d installs and finished %d, want %d", started, finished, r.installs)
	case r.isArmed(v) || !v.IsOn():
		return "is armed or off in the end"
	case !slices.Contains(addresses, "foreman_power_state."+v.Name):
		return "is not wholly in the state"
	}
	var inState, inForeman struct{ ID int64 }
	r.workspace.Resource("foreman_host." + v.Name).Decode(&inState)
	if r.Admin.Host(v.Name).Decode(&inForeman); inState != inForeman {
		return "has another record than the one in the state"
	}
	return ""
}

var armedPhrase = regexp.MustCompile(`(is|be|still) armed`)

func saysArmed(result acctest.Result, v *victim) bool {
	return slices.ContainsFunc(diagnosticsAbout(result, v), armedPhrase.MatchString)
}

func diagnosticsAbout(result acctest.Result, v *victim) (texts []string) {
	for line := range strings.Lines(result.Stdout) {
		var message struct{ Diagnostic acctest.Diagnostic }
		_ = json.Unmarshal([]byte(line), &message) // other lines have no diagnostic
		if text := message.Diagnostic.Summary + ": " + message.Diagnostic.Detail; strings.Contains(text+message.Diagnostic.Address, v.Name) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r *faultRack) fail(v *victim, problem string, applies ...acctest.Result) {
	report := fmt.Sprintf("%s %s %s (struck: %t)\nits log: %v", v.Name, v.faultCase, problem, v.struck, r.Log.Of(v.Name))
	for index, result := range applies {
		report += fmt.Sprintf("\napply %d said: %q", index+1, diagnosticsAbout(result, v))
	}
	r.t.Error(report)
}
