package acceptance

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

const newBoardMAC, newBoardSerial = "00:00:5e:00:53:09", "S4719"

// guideRack is the rack of the task guides. They share one, which saves installing it for each.
type guideRack struct {
	hostLab
	w *acctest.Workspace
	// toLab has pairs of an example's value and the lab's.
	toLab []string
	// emptyRack is the configuration of adding.md, with no machines.
	emptyRack string
}

func (r *guideRack) newWorkspace() *acctest.Workspace {
	w := r.Example("examples/rack-from-csv") // for its copy of the modules
	w.WriteFile("lab.auto.tfvars.json", "{}")
	r.SetLoginVariables(w)
	return w
}

func (r *guideRack) open(t *testing.T, name string, more ...string) *guide {
	r.hostLab = hostLab{Lab: r.For(t), t: t}
	r.w = r.w.For(t)
	return openGuide(t, r.w, name, strings.NewReplacer(append(more, r.toLab...)...))
}

func needsProgram(t *testing.T, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		acctest.SkipForMissingTool(t, "install "+debianPackage)
	}
}

func TestAccTaskGuides(t *testing.T) {
	r := &guideRack{hostLab: startHostLab(t, testlab.Options{Machines: 5, BMC: testlab.IPMI})}
	r.w = r.newWorkspace()
	r.toLab = []string{"./terraform-provider-foreman/", "../../", "metal/storage", r.Variables().Hostgroup}
	for index, node := range r.Nodes[:4] {
		r.toLab = append(r.toLab, fmt.Sprintf("00:00:5e:00:53:0%d", index+1), node.MAC,
			fmt.Sprintf("192.0.2.1%d", index+1), node.BMC.Address(), fmt.Sprintf("S471%d", index+1), node.Serial)
	}
	for _, task := range []struct {
		name   string
		follow func(*testing.T)
	}{
		{"add", r.addMachine}, {"adopt", r.adopt}, {"repair", r.repair}, {"rename", r.rename}, {"move", r.move},
		{"CI", r.runFromCI}, {"retire", r.retire}, {"Ansible", r.feedAnsible},
	} {
		if !t.Run(task.name, task.follow) {
			return
		}
	}
}

func (r *guideRack) addMachine(t *testing.T) {
	g := r.open(t, "adding")
	g.step()
	r.emptyRack = regexp.MustCompile(`(?m)^ +node0.*\n`).ReplaceAllString(r.w.ReadFile("main.tf"), "")
	r.w.Apply()
	g.run().Expect("node03", "4 added, 0 changed, 0 destroyed")
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1})
}

func (r *guideRack) adopt(t *testing.T) {
	g := r.open(t, "adopting")
	r.recordRunningHost(r.Node("node04"))
	r.ExpectNoMachineEvents(func() { g.run().Expect("1 imported") })
	r.expectUntouched("node04")
}

func (r *guideRack) repair(t *testing.T) {
	g, node := r.open(t, "repairing"), r.Node("node01")
	g.run()
	if node.IsOn() {
		t.Fatal("the machine is on during its repair")
	}
	node.SwapBoard(newBoardMAC, newBoardSerial, "99999999-0000-4000-8000-000000000009")
	g.run()
	r.Admin.Host("node01").Get("mac").Expect(newBoardMAC)
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1})
	if !node.IsOn() {
		t.Fatal("the machine is off after its repair")
	}
	g.run()
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 1, "node03": 1})
}

func (r *guideRack) rename(t *testing.T) {
	g := r.open(t, "renaming")
	id := r.Admin.Host("node02").Get("id")
	r.ExpectNoMachineEvents(func() { g.run().Expect("0 added, 1 changed, 0 destroyed") })
	r.Admin.Host("db02").Get("id").Expect(id)
}

func (r *guideRack) move(t *testing.T) {
	node := r.Node("node03")
	g := r.open(t, "moving", "192.0.2.23", r.Node("node05").BMC.Address())
	id := r.Admin.Host("node03").Get("id")
	g.run()
	g.step()

	node.PowerOff()
	testlab.ExchangeBMCAddresses(node, r.Node("node05"))
	group := r.add("hostgroups", "hostgroup", `"name": "rack8", "parent_id": %d`, r.HostgroupID())
	g.w = r.newWorkspace()
	g.w.WriteFile("main.tf", strings.NewReplacer("2026.1", "2027.1", r.Variables().Hostgroup+`"`, r.Variables().Hostgroup+`/rack8"`).Replace(r.emptyRack))
	g.run()
	r.Admin.Host("node03").Get("id").Expect(id)
	r.Admin.Host("node03").Get("hostgroup_id").Expect(group)
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 1, "node03": 1})
	if !node.IsOn() {
		t.Error("the machine is off in its new rack")
	}
}

func (r *guideRack) runFromCI(t *testing.T) {
	needsProgram(t, "jq", "jq")
	g := r.open(t, "ci", "./terraform-provider-foreman/examples", acctest.RepoPath(t, "examples"))
	g.patch("-\"R-12\"\n+\"R-13\"")
	r.ExpectNoWrites(func() {
		if result := g.try().Expect(`module.build["node01"].foreman_build_token.node may erase`); result.ExitCode != 5 {
			t.Fatalf("the policy check exited with %d:\n%s", result.ExitCode, result)
		}
	})
	saved := withDecoded(savedPlanText(t, r.w, "tfplan") + r.w.ReadFile("plan.json"))
	expectNone(t, "the saved plan", saved, []string{r.Variables().ForemanPassword, testlab.BMCPassword})
	g.run()
	r.ExpectInstalls(map[string]int{"node01": 3, "node02": 1, "node03": 1})
}

func (r *guideRack) retire(t *testing.T) {
	r.w.CopyModule("modules/wipe", "../../modules/wipe")
	g := r.open(t, "retiring", "node02", "db02")
	g.run().Expect("ERASES every disk of host db02")
	g.run().Expect("3 destroyed")
	r.expectHosts(map[string]bool{"node01": true, "db02": false, "node03": true})
	if node := r.Node("node02"); node.IsOn() || node.HasData() {
		t.Errorf("the machine is on: %t, and has its data: %t", node.IsOn(), node.HasData())
	}
}

func (r *guideRack) feedAnsible(t *testing.T) {
	needsProgram(t, "ansible-inventory", "ansible-core")
	g := r.open(t, "ansible")
	parameters := fmt.Sprintf("/api/hostgroups/%d/parameters", r.HostgroupID())
	r.Admin.Post(parameters, `{"parameter": {"name": "ports", "value": "[22, 443]", "parameter_type": "array"}}`)
	r.Admin.Post(parameters, `{"parameter": {"name": "key", "value": "hidden-value", "hidden_value": true}}`)
	printed := g.run().Stdout
	inventory := acctest.ParseJSON(t, "the inventory", []byte(printed[strings.LastIndex(printed, "\n{\n"):]))
	host := r.Admin.Host("node04")
	members := inventory.Get(r.Variables().Hostgroup, "hosts").List()
	if len(members) != 2 {
		t.Fatalf("want node01 and node04 in the group, got %v", members)
	}
	members[1].Expect(host.Get("name"))
	variables := inventory.Get("_meta", "hostvars", host.Get("name").String())
	variables.Get("ansible_host").Expect(host.Get("ip"))
	variables.Get("role").Expect("db")
	variables.Get("ports").List()[1].Expect(443)
	if variables.Has("key") {
		t.Error("the inventory has a hidden parameter")
	}
}
