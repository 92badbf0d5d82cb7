package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
)

func TestAccVMGetsNoCommandThatWouldDoSomethingElse(t *testing.T) {
	acctest.NeedsStandIn(t)
	r := startVMRack(t)
	r.Hosts = []*acctest.Host{{Key: "db", Release: "1", Arguments: fmt.Sprintf(
		"compute_resource_id = %d\ncompute_profile_id = %d\ncompute_attributes = jsonencode({ boot_order = [\"disk\", \"network\"] })",
		r.VMSeed.VMwareID, r.VMSeed.ProfileID)}}
	r.setToken("db", "1")
	r.install()
	r.awaitVMs("db")
	vm, _ := r.Foreman().VM("db." + standin.LabDomain)

	// Without the tools, Foreman's "off" cuts the power.
	vm.StopTools(true)
	r.setPower("db", "off")
	r.PlanFails("VMware Tools are not running", "Nothing was changed")
	r.Hosts[0].Power.Remove()
	r.setToken("db", "2", consent)
	r.PlanFails("its boot order has the disk first", "Nothing was changed")
	if !vm.Machine.IsOn() || r.isArmed("db") {
		t.Fatalf("the VM was stopped or armed: %v", r.Log.Events())
	}

	vm.StopTools(false)
	r.setToken("db", "1")
	r.setPower("db", "off")
	r.Apply()
	if vm.Machine.IsOn() {
		t.Fatal("the VM is still on")
	}
}
