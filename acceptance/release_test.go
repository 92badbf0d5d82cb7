package acceptance

import (
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	folders, err := os.ReadDir(releasesFolder)
	check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, release(folder.Name()))
		})
	}
}

func TestEveryResourceTypeOfAReleaseHasAFixture(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		var types []string
		r.readJSON(t, typesFile).Decode(&types)
		if len(types) == 0 {
			t.Fatalf("%s is empty", r.path(typesFile))
		}
		for _, stateFile := range []string{appliedState, refreshedState} {
			stored := map[string]bool{}
			for _, resource := range r.readJSON(t, stateFile).Get("resources").List() {
				if resource.Get("mode").String() == "managed" && len(resource.Get("instances").List()) > 0 {
					stored[resource.Get("type").String()] = true
				}
			}
			for _, name := range types {
				if !stored[name] {
					t.Errorf("%s has no %s", r.path(stateFile), name)
				}
			}
		}
	})
}

// expectUntouched fails the test if the action writes to Foreman or a BMC, or if a machine does anything.
func expectUntouched(t *testing.T, l *acctest.Lab, action func()) {
	t.Helper()
	l.ExpectNoMachineEvents(func() { l.ExpectNoWrites(action) })
}

// pendingHost is armed and waits to be booted, which every refresh warns of.
const pendingHost = "node05"

// expectQuietPlan also fails on a warning, because an unreadable marker or BMC gives a warning and an empty plan.
func expectQuietPlan(t *testing.T, w *acctest.Workspace, args ...string) {
	t.Helper()
	result := w.ExpectEmptyPlan(args...)
	for line := range strings.Lines(result.String()) {
		isExpected := strings.Contains(line, pendingHost) && strings.Contains(line, "armed")
		if strings.HasPrefix(line, "Warning:") && !isExpected {
			t.Fatalf("the plan has an unexpected warning:\n%s", result)
		}
	}
}

func TestAccReleasedStateOpensWithAnEmptyPlan(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		l, w := r.open(t, appliedState)
		expectUntouched(t, l, func() { expectQuietPlan(t, w) })

		l, w = r.open(t, refreshedState)
		released := storedValues(w)
		expectUntouched(t, l, func() {
			expectQuietPlan(t, w, "-refresh=false")
			expectQuietPlan(t, w)
			w.Apply("-refresh-only")
			expectQuietPlan(t, w)
		})
		// An empty plan does not show a change of a computed value, such as a token's status, or a loss of private state.
		current := storedValues(w)
		for address, want := range released {
			expectKept(t, address, want, current[address])
		}
	})
}

// storedValues returns the attributes and the private state of each resource.
func storedValues(w *acctest.Workspace) map[string]any {
	byAddress := map[string]any{}
	for _, address := range w.Addresses() {
		if !strings.HasPrefix(address, "data.") {
			var attributes, private any
			w.Resource(address).Decode(&attributes)
			w.Private(address).Decode(&private)
			byAddress[address] = attributes
			byAddress["the private state of "+address] = private
		}
	}
	return byAddress
}

// expectKept fails the test if a released value has changed. A later release may add attributes, and fill in null ones.
func expectKept(t *testing.T, path string, released, current any) {
	t.Helper()
	releasedObject, wasObject := released.(map[string]any)
	currentObject, isObject := current.(map[string]any)
	switch {
	case wasObject && isObject:
		for key, value := range releasedObject {
			expectKept(t, path+"."+key, value, currentObject[key])
		}
	case released != nil && !reflect.DeepEqual(released, current):
		t.Errorf("a refresh changed %s from %v to %v", path, released, current)
	}
}

// The private state holds a copy of each marker. Without the tokens in the state, only Foreman's markers prevent a reinstall.
func TestAccReleasedMarkersPreventAReinstallWithoutTheState(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		l, w := r.open(t, refreshedState)
		buildIDs := map[string]string{}
		for _, address := range w.Addresses() {
			if strings.HasPrefix(address, "foreman_build_token.") {
				buildIDs[address] = w.Resource(address).Get("id").String()
			}
		}
		w.Run(append([]string{"state", "rm"}, slices.Collect(maps.Keys(buildIDs))...)...)
		expectUntouched(t, l, func() { w.Apply() })
		for address, id := range buildIDs {
			w.Resource(address).Get("id").Expect(id)
		}
	})
}

func TestAccReleasedStateCanBeEditedReinstalledAndDestroyed(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		l, w := r.open(t, refreshedState)
		installs, before := l.Installs(), ownParameters(l)

		w.Set("comment", "edited")
		l.ExpectNoMachineEvents(func() { w.Apply().Expect("0 added", "0 destroyed") })
		for name := range before {
			l.Admin.Host(name).Get("comment").Expect("edited")
		}
		if after := ownParameters(l); !reflect.DeepEqual(after, before) {
			t.Errorf("the edit changed the provider's parameters from\n%s\nto\n%s", indentedJSON(t, before), indentedJSON(t, after))
		}

		w.Set("release", "2")
		w.Apply().Expect("0 added", "0 destroyed")
		installs["node01"]++
		installs["node02"]++
		l.ExpectInstalls(installs)
		expectUntouched(t, l, func() { expectQuietPlan(t, w) })

		w.Destroy()
		l.ExpectInstalls(installs)
		expectDeleted(t, l, r)
	})
}

func expectDeleted(t *testing.T, l *acctest.Lab, r release) {
	t.Helper()
	if hosts := hostsByName(l); len(hosts) > 0 {
		t.Errorf("destroy left the hosts %q", slices.Sorted(maps.Keys(hosts)))
	}
	if vms := l.Hypervisor.VMs(); len(vms) > 0 {
		t.Errorf("destroy left the VMs %+v", vms)
	}
	var recorded recording
	r.readJSON(t, recordingFile).Decode(&recorded)
	for _, request := range recorded.Writes {
		if request.ID == 0 || strings.Contains(string(request.Body), unmanagedParameter) {
			continue
		}
		path := recordPath(request.Path, request.ID)
		if status, _ := l.Admin.Try(http.MethodGet, path, nil); status != http.StatusNotFound {
			t.Errorf("after destroy, GET %s has status %d", path, status)
		}
	}
}
