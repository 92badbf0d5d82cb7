package host

import (
	"slices"
	"testing"

	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

func TestSameVMValue(t *testing.T) {
	for pair, want := range map[[2]any]bool{
		{"10G", 10}: true, {"1G", 1}: true, {"0G", 0}: true, {"4", 4.0}: true, {"1", true}: true, {"0", false}: true, {"EFI", "efi"}: true,
		{"10M", 10}: false, {2, 4}: false, {"f", 0}: false,
	} {
		if sameVMValue(pair[0], pair[1]) != want {
			t.Errorf("%v: want %t", pair, want)
		}
	}
}

func TestOnlyAVMThatThisResourceCreatedIsDestroyedByDefault(t *testing.T) {
	created, other := planUpdate(t, vmHost(), base, base), vmHost()
	other.UUID = "vm-2"
	for title, test := range map[string]struct {
		state hostattr.Values
		want  bool
	}{
		"created":               {created.Plan, true},
		"kept":                  {planUpdate(t, vmHost(), base, base+`, "keep_vm_on_destroy": true`).Plan, false},
		"no longer kept":        {planUpdate(t, vmHost(), base+`, "keep_vm_on_destroy": true`, base).Plan, true},
		"imported":              {planImport(t, vmHost(), base).Plan, false},
		"associated afterwards": {refreshedState(created.State, other, created.Private), false},
		"bare metal":            {planUpdate(t, metalHost(), base, base+`, "keep_vm_on_destroy": false`).Plan, false},
	} {
		if destroysVM(test.state) != test.want {
			t.Errorf("%s: want %t", title, test.want)
		}
	}
}

func TestVMDriftIsAChangeSinceTheLastRead(t *testing.T) {
	state, private := parse(t, `"compute_attributes": "{\"cpus\": 2, \"pool\": \"a\"}"`), &common.PrivateState{}
	refreshVMSettings(state, vmSettings{"cpus": 2, "pool": "/dc/a", "other": 1}, private)
	refreshVMSettings(state, vmSettings{"cpus": 4, "pool": "/dc/a", "other": 2}, private)
	if got := vmSettingsOf(state); len(got) != 2 || !sameVMValue(got["cpus"], 4) || got["pool"] != "a" {
		t.Errorf("got %v", got)
	}
}

func TestVMChangesSkipWhatTheVMHasAlready(t *testing.T) {
	const config = base + `, "compute_attributes": "{\"cpus\": 2, \"memory_mb\": 8, \"sockets\": 2, \"unreported\": 5, \"start\": \"1\"}"`
	reported := vmSettings{"cpus": 9, "memory_mb": 8, "sockets": 4}
	for c, want := range map[*change][]string{
		planUpdate(t, vmHost(), base+`, "compute_attributes": "{\"cpus\": 2}"`, config): {"sockets", "unreported"},
		planImport(t, vmHost(), config): {"cpus", "sockets"},
	} {
		if got := c.missingOnVM(c.changedVMSettings(), reported, vmHost()); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
