package acceptance

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
)

// declareWipes leaves each machine running with data, and a configuration that wipes it. One kind of Redfish BMC erases the drives itself.
func (r *faultRack) declareWipes(config *acctest.Config) {
	// The readings of the power during the wait are then too rare to be part of a clean run.
	r.workspace.Setenv(acctest.GracePeriodVariable, "2m")
	for _, host := range config.Hosts {
		host.Token.Remove()
		host.Wait.Remove()
		host.Power.Remove()
	}
	r.workspace.Write(config.String())
	r.workspace.Apply()
	r.wipeSystem = r.addWipeSystem()
	for _, m := range r.machines {
		m.SetData(true)
		m.PowerOn()
		method := fmt.Sprint("operatingsystem_id = ", r.wipeSystem)
		if m.bmc == overRedfish {
			method = byBMC
		}
		config.Host(m.Name).Wipe.Declare(method, fmt.Sprintf("allow_erase = %q", m.Serial))
	}
	r.workspace.Write(config.String())
}

// addWipeSystem stands for modules/wipe, whose own requests are no part of the matrix.
func (r *faultRack) addWipeSystem() int64 {
	type fields = map[string]any
	script, err := os.ReadFile(acctest.RepoPath(r.t, "modules/wipe/wipe.sh.erb"))
	if err != nil {
		r.t.Fatal(err)
	}
	like := r.Admin.Host(r.machines[0].Name)
	system := r.Admin.Post("/api/operatingsystems", fields{"operatingsystem": fields{
		"name": "DiskWipe", "major": "1", "family": "Redhat", "architecture_ids": []int64{like.Get("architecture_id").Int()},
		"medium_ids": []int64{like.Get("medium_id").Int()}, "ptable_ids": []int64{like.Get("ptable_id").Int()},
	}}).Get("id").Int()
	kind := r.Admin.Get("/api/template_kinds?per_page=100").Get("results").By("name")["provision"].Get("id").Int()
	template := r.Admin.Post("/api/provisioning_templates", fields{"provisioning_template": fields{
		"name": "DiskWipe", "template": string(script), "template_kind_id": kind, "operatingsystem_ids": []int64{system},
	}})
	r.Admin.Post(fmt.Sprintf("/api/operatingsystems/%d/os_default_templates", system), fields{"os_default_template": fields{
		"template_kind_id": kind, "provisioning_template_id": template.Get("id").Int(),
	}})
	return system
}

func (r *faultRack) isArmedToInstall(m *faultMachine) bool {
	return r.scenario == diskWipe && r.isArmed(m) && r.Admin.Host(m.Name).Get("operatingsystem_id").Int() != r.wipeSystem
}

// wipeProblemOf allows an erase by the BMC to end as a failure, since its result cannot be read back later.
func (r *faultRack) wipeProblemOf(m *faultMachine) string {
	stored := slices.Contains(r.workspace.Addresses(), "foreman_disk_wipe."+m.Name)
	marker := r.Admin.Get(r.Admin.HostPath(m.Name) + "/parameters/" + buildMarker).Get("value").String()
	switch blank := strings.Contains(marker, `"outcome":"blank"`); {
	case r.Log.Count(m.Name, machine.InstallStarted) > 0:
		return "has started an install"
	case r.Log.Count(m.Name, machine.WipeStarted) > 1:
		return "has started a second wipe"
	case r.isArmed(m) || m.IsOn():
		return "is armed or on in the end"
	case blank && m.HasData():
		return "counts as blank, and has data"
	case blank != stored:
		return fmt.Sprintf("is in the state: %t, and blank: %t", stored, blank)
	case !blank && (m.bmc != overRedfish || !strings.Contains(marker, `"outcome":"failed"`)):
		return "is not wiped"
	default:
		return ""
	}
}
