package acctest

import (
	"maps"
	"testing"
	"time"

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

	t       testing.TB
	isOther bool
}

// NeedsIPMISim skips the test if ipmi_sim is not installed.
func NeedsIPMISim(t testing.TB) {
	t.Helper()
	if err := ipmisim.Available(); err != nil {
		SkipForMissingTool(t, err.Error())
	}
}

// StartLab starts a lab, and stops it when the test ends. Under "make test-live" its Foreman is the real one.
func StartLab(t testing.TB, options testlab.Options) *Lab {
	t.Helper()
	if options.RealReplyTimes || options.StandIn != nil {
		NeedsStandIn(t)
	}
	if options.Katello != "" {
		if OnRealForeman() {
			t.Skip("Katello is tested on the stand-in only")
		}
		return StartOtherForeman(t, options)
	}
	if options.VMs && OnRealForeman() && !realForeman.HasHypervisor() {
		t.Skip("needs a hypervisor: set FOREMAN_TEST_LIBVIRT_URL")
	}
	options.RealForeman = realForeman
	return start(t, options)
}

// StartOtherForeman starts a lab that plays a second Foreman beside a test's own. It is always a stand-in.
func StartOtherForeman(t testing.TB, options testlab.Options) *Lab {
	t.Helper()
	l := start(t, options)
	l.isOther = true
	return l
}

func start(t testing.TB, options testlab.Options) *Lab {
	t.Helper()
	if options.BMC == testlab.IPMISim {
		NeedsIPMISim(t)
	}
	started, err := testlab.Start(options)
	check(t, err)
	t.Cleanup(func() {
		started.Close()
		if err := started.LeftBehind(); err != nil {
			t.Error(err)
		}
	})
	return (&Lab{Lab: started}).For(t)
}

// For returns the same lab, reporting its failures to a subtest.
func (l *Lab) For(t testing.TB) *Lab {
	return &Lab{Lab: l.Lab, Admin: Admin{t: t, lab: l.Lab}, t: t, isOther: l.isOther}
}

// Foreman returns the stand-in, after NeedsStandIn. SmartProxy, Hypervisor and LetTimePass work on either Foreman.
func (l *Lab) Foreman() *standin.Server {
	l.t.Helper()
	if !l.isOther {
		NeedsStandIn(l.t)
	}
	return l.Lab.Foreman
}

// Seed returns what Foreman started with.
func (l *Lab) Seed() standin.Seed { return l.Lab.Seed }

// HostgroupID returns the id of the lab's host group.
func (l *Lab) HostgroupID() int64 { return int64(l.Lab.Seed.HostgroupID) }

// LetTimePass moves the stand-in's clock forward, or waits for a real Foreman's. There, hours are cut to two seconds.
func (l *Lab) LetTimePass(duration time.Duration) {
	switch {
	case l.Lab.Foreman != nil:
		l.Lab.Foreman.Advance(duration)
	case duration < time.Hour:
		time.Sleep(duration)
	default:
		time.Sleep(2 * time.Second)
	}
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
