package acctest

import (
	"cmp"
	"maps"
	"os"
	"sync"
	"testing"

	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// Lab is a lab that lasts as long as one test.
type Lab struct {
	*testlab.Lab
	// Admin acts on Foreman as another client would, unseen by the tap.
	Admin Admin

	t testing.TB
}

// Every lab names its machines alike, so labs take turns on a real Foreman.
var realForemanTurn sync.Mutex

func realForeman() *testlab.RealForeman {
	server := &testlab.RealForeman{
		URL: os.Getenv("FOREMAN_TEST_URL"), Hostgroup: cmp.Or(os.Getenv("FOREMAN_TEST_HOSTGROUP"), "lab"),
		Username: os.Getenv("FOREMAN_TEST_USERNAME"), Password: os.Getenv("FOREMAN_TEST_PASSWORD"),
	}
	if server.URL == "" {
		return nil
	}
	return server
}

// NeedsStandIn skips the test when FOREMAN_TEST_URL names a real Foreman. Asking
// a Lab for Foreman or Seed does so too, as do the options of the stand-in.
func NeedsStandIn(t testing.TB) {
	t.Helper()
	if realForeman() != nil {
		t.Skip("needs the stand-in Foreman, and FOREMAN_TEST_URL is set")
	}
}

// NeedsIPMISim skips the test if ipmi_sim is not installed.
func NeedsIPMISim(t testing.TB) {
	t.Helper()
	if err := ipmisim.Available(); err != nil {
		SkipForMissingTool(t, err.Error())
	}
}

// StartLab starts a lab, and stops it when the test ends.
func StartLab(t testing.TB, options testlab.Options) *Lab {
	t.Helper()
	if options.BMC == testlab.IPMISim {
		NeedsIPMISim(t)
	}
	if options.Empty || options.VMs || options.OtherHosts > 0 || options.BasePath != "" || options.RealReplyTimes || options.StandIn != nil {
		NeedsStandIn(t)
	}
	options.RealForeman = realForeman()
	if options.RealForeman != nil {
		realForemanTurn.Lock()
		t.Cleanup(realForemanTurn.Unlock)
	}
	started, err := testlab.Start(options)
	check(t, err)
	t.Cleanup(started.Close)
	return (&Lab{Lab: started}).For(t)
}

// For returns the same lab, reporting its failures to a subtest.
func (l *Lab) For(t testing.TB) *Lab {
	return &Lab{Lab: l.Lab, Admin: Admin{t: t, lab: l.Lab}, t: t}
}

// Foreman returns the stand-in, and skips the test on a real Foreman.
func (l *Lab) Foreman() *standin.Server {
	l.t.Helper()
	NeedsStandIn(l.t)
	return l.Lab.Foreman
}

// Seed returns what the stand-in started with, and skips the test on a real Foreman.
func (l *Lab) Seed() standin.Seed {
	l.t.Helper()
	NeedsStandIn(l.t)
	return l.Lab.Seed
}

// HostgroupID returns the id of the lab's host group, on a real Foreman too.
func (l *Lab) HostgroupID() int64 {
	l.t.Helper()
	title := l.Variables().Hostgroup
	group, found := l.Admin.Get("/api/hostgroups?per_page=all").Get("results").By("title")[title]
	if !found {
		l.t.Fatalf("Foreman has no host group %s", title)
	}
	return group.Get("id").Int()
}

// Workspace returns a new workspace that uses the lab, after Write(hcl).
func (l *Lab) Workspace(hcl string) *Workspace {
	l.t.Helper()
	w := NewWorkspace(l.t)
	l.Connect(w)
	w.Write(hcl)
	return w
}

// Example returns a new workspace that uses the lab, after CopyExample(folder).
func (l *Lab) Example(folder string) *Workspace {
	l.t.Helper()
	w := NewWorkspace(l.t)
	w.CopyExample(folder)
	l.Connect(w)
	return w
}

// Connect gives a workspace the lab's variables.
func (l *Lab) Connect(w *Workspace) {
	l.t.Helper()
	w.lab = l
	w.writeJSON("lab.auto.tfvars.json", l.Variables())
	if l.Lab.Foreman == nil {
		l.t.Cleanup(func() {
			l.Tap.Inject(nil)
			if len(w.Addresses()) > 0 {
				w.Destroy()
			}
		})
	}
}

// SetLoginVariables gives a workspace the lab's URL and logins as environment variables, for an empty provider block.
func (l *Lab) SetLoginVariables(w *Workspace) {
	login := l.Variables()
	w.Setenv("FOREMAN_SERVER_URL", login.ForemanURL)
	w.Setenv("FOREMAN_USERNAME", login.ForemanUsername)
	w.Setenv("FOREMAN_PASSWORD", login.ForemanPassword)
	w.Setenv("FOREMAN_BMC_USERNAME", login.BMCUsername)
	w.Setenv("FOREMAN_BMC_PASSWORD", login.BMCPassword)
}

// Installs returns how many installs each machine has started, if any.
func (l *Lab) Installs() map[string]int {
	installs := map[string]int{}
	for _, event := range l.Log.Events() {
		if event.Kind == machine.InstallStarted {
			installs[event.Machine]++
		}
	}
	return installs
}

// ExpectInstalls fails the test unless the machines have started exactly these
// installs. A machine that is left out must have started none.
func (l *Lab) ExpectInstalls(want map[string]int) {
	l.t.Helper()
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 })
	if got := l.Installs(); !maps.Equal(got, want) {
		l.t.Fatalf("the machines started the installs %v, want %v", got, want)
	}
}

// ExpectOneInstallEach fails the test unless every machine has started exactly one install.
func (l *Lab) ExpectOneInstallEach() {
	l.t.Helper()
	want := map[string]int{}
	for _, node := range l.Nodes {
		want[node.Name] = 1
	}
	l.ExpectInstalls(want)
}

// ExpectNoMachineEvents fails the test if any machine starts, stops or boots during the action.
func (l *Lab) ExpectNoMachineEvents(action func()) {
	l.t.Helper()
	before := len(l.Log.Events())
	// Deferred, so that it is reported even if the action ends the test.
	defer func() {
		if events := l.Log.Events()[before:]; len(events) > 0 {
			l.t.Errorf("want no machine events, got %v", events)
		}
	}()
	action()
}

// ExpectNoWrites fails the test if Foreman or a BMC is asked to change anything during the action.
// It resets the tap first, so afterwards the tap holds only the action's requests.
func (l *Lab) ExpectNoWrites(action func()) {
	l.t.Helper()
	l.Tap.Reset()
	action()
	if writes := l.Tap.Writes(); len(writes) > 0 {
		l.t.Fatalf("want no writes, got %+v", writes)
	}
}
