package acceptance

import (
	"maps"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// applyAsPlanned applies the workspace, and requires that Foreman then has each value that was planned.
// The apply itself stores a planned value without a look, so only a refresh shows a wrong one.
func applyAsPlanned(t *testing.T, w *acctest.Workspace) *tfjson.Plan {
	t.Helper()
	w.SavePlan("plan")
	plan := w.ShowPlan("plan")
	w.Apply("plan")
	w.SavePlan("after")
	after := w.ShowPlan("after")
	for _, drift := range after.ResourceDrift {
		t.Errorf("a refresh turned %s from\n%v into\n%v", drift.Address, drift.Change.Before, drift.Change.After)
	}
	if changes := acctest.Changes(after); len(changes) > 0 {
		t.Errorf("the next plan has %v", changes)
	}
	return plan
}

// unknownsOf lists the paths of the values that a plan leaves to the apply.
func unknownsOf(plan *tfjson.Plan, address string) string {
	var paths []string
	var walk func(prefix string, value any)
	walk = func(prefix string, value any) {
		if value == true {
			paths = append(paths, strings.TrimPrefix(prefix[1:], "interfaces."))
		}
		members, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			walk(prefix+"."+name, members[name])
		}
	}
	for _, change := range plan.ResourceChanges {
		if change.Address == address {
			walk("", change.Change.AfterUnknown)
		}
	}
	return strings.Join(paths, " ")
}

func expectUnknowns(t *testing.T, plan *tfjson.Plan, want map[string]string) {
	t.Helper()
	for name, paths := range want {
		if got := unknownsOf(plan, "foreman_host."+name); got != paths {
			t.Errorf("the plan of %s leaves unknown\n%q, want\n%q", name, got, paths)
		}
	}
}

func TestAccPlannedValuesOfNewHostsAndInterfacesAreTrue(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	six := l.add("subnets", "subnet", `"name": "six", "network_type": "IPv6", "network": "2001:db8::", "cidr": 64, "ipam": "EUI-64", "domain_ids": [DOMAIN]`)
	dual := l.add("hostgroups", "hostgroup", `"name": "dual", "parent_id": GROUP, "subnet6_id": %d`, six)
	virtual := l.add("hostgroups", "hostgroup", `"name": "virtual", "parent_id": GROUP, "compute_resource_id": %d, "compute_profile_id": %d`,
		l.VMSeed.LibvirtID, l.VMSeed.ProfileID)
	others := func(host string) string {
		return strings.ReplaceAll(`
			eno2      = { mac = "02:00:00:00:HH:02" }
			eno3      = { mac = "02:00:00:00:HH:03", subnet_id = SUBNET, name = "hHH-b", domain_id = DOMAIN }
			eno4      = { mac = "02:00:00:00:HH:04", ip = "198.18.9.HH" }
			bond0     = { type = "bond", mac = "02:00:00:00:HH:02", attached_devices = ["eno2"] }
			"bond0.7" = { attached_to = "bond0", tag = "7" }
			"eno3:1"  = { attached_to = "eno3" }
			br0       = { type = "bridge", attached_devices = ["eno4"], managed = false }
			bmc       = { type = "bmc", mac = "02:00:00:00:HH:05", managed = false }
		`, "HH", host)
	}
	hosts := map[string]string{
		"every":  `interfaces = { eno1 = { mac = "02:00:00:00:11:0A", primary = true }` + others("11") + "}",
		"grows":  `interfaces = { eno1 = { mac = "02:00:00:00:12:01", ip = "198.18.8.1" } }`,
		"dual":   l.hcl("hostgroup_id = %d\n", dual) + `interfaces = { eno1 = { mac = "02:00:00:00:13:01" } }`,
		"bare":   "hostgroup_id = null\nmanaged = false",
		"vm":     "LIBVIRT\nPROFILE\ninterfaces = { eth0 = { primary = true }, eth1 = " + onNetwork("default") + " }",
		"pooled": l.hcl("hostgroup_id = %d", virtual),
	}
	w := l.Workspace(l.hosts(hosts))
	expectUnknowns(t, applyAsPlanned(t, w), map[string]string{
		"grows": "architecture_id domain_id fqdn id in_use eno1.domain_id eno1.fqdn eno1.id eno1.mtu eno1.subnet_id location_id medium_id " +
			"operatingsystem_id organization_id owner_id owner_type provision_method ptable_id pxe_loader subnet_id",
	})
	if w.Resource("foreman_host.dual").Get("ip6").IsNull() || w.Resource("foreman_host.pooled").Get("uuid").IsNull() {
		t.Error("a host lacks what its group supplies")
	}

	hosts["grows"] = `interfaces = { eno1 = { mac = "02:00:00:00:12:01", ip = "198.18.8.1" }` + others("12") + "}"
	w.Write(l.hosts(hosts))
	expectUnknowns(t, applyAsPlanned(t, w), map[string]string{
		"grows": "bmc.id bond0.id bond0.7.id bond0.7.mac br0.id br0.mac eno2.id eno3.fqdn eno3.id eno3.ip eno3.mtu eno3:1.id eno3:1.mac eno4.id",
	})
}

func TestAccValuesThatWillNotChangeStayKnown(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	twin := l.add("hostgroups", "hostgroup", `"name": "twin", "parent_id": GROUP`)
	l.add("hosts", "host", `"name": "nameless", "hostgroup_id": GROUP, "mac": "02:00:00:00:00:02"`)
	const two = `interfaces = { eno1 = { mac = "02:00:00:00:00:05", primary = FIRST }, eno2 = { mac = "02:00:00:00:00:06", primary = SECOND } }`
	hosts := map[string]string{
		"facts":  `interfaces = { eno1 = { mac = "02:00:00:00:00:01", primary = true, provision = true } }`,
		"key":    `interfaces = { eno1 = { mac = "02:00:00:00:00:03" } }`,
		"group":  `interfaces = { eno1 = { mac = "02:00:00:00:00:04" } }`,
		"role":   strings.NewReplacer("FIRST", "true", "SECOND", "null").Replace(two),
		"domain": "domain_id = DOMAIN\n" + `interfaces = { eno1 = { mac = "02:00:00:00:00:07" } }`,
	}
	const keyed = `resource "terraform_data" "dns" {
		triggers_replace = [for host in [foreman_host.facts, foreman_host.key, foreman_host.group, foreman_host.role, foreman_host.domain] : host.fqdn]
	}`
	w := l.Workspace(l.hosts(hosts) + keyed)
	w.Apply()

	l.Admin.Put(l.Admin.HostPath("facts")+"/interfaces/"+l.nics("facts")["eno1"].Get("id").String(), `{"interface": {"identifier": "ens3"}}`)
	hosts["nameless"] = `interfaces = { eno1 = { mac = "02:00:00:00:00:02", primary = true } }`
	hosts["key"] = strings.Replace(hosts["key"], "eno1", "eno9", 1)
	hosts["group"] += l.hcl("\nhostgroup_id = %d", twin)
	hosts["role"] = strings.NewReplacer("FIRST", "null", "SECOND", "true, subnet_id = SUBNET").Replace(two)
	hosts["domain"] = strings.TrimPrefix(hosts["domain"], "domain_id = DOMAIN\n")
	w.Write(l.hosts(hosts) + keyed + "\nimport {\nto = foreman_host.nameless\nid = \"nameless\"\n}")
	plan := applyAsPlanned(t, w)
	expectUnknowns(t, plan, map[string]string{"facts": "", "nameless": "", "key": "", "group": ""})
	if actions, changes := acctest.Changes(plan)["terraform_data.dns"]; changes {
		t.Errorf("the resource that is keyed on the names was planned as %v", actions)
	}
	expectHostKeys(t, "interfaces of facts", l.nics("facts"), "eno1")
}

func TestAccNewHostWaitsForAnEditOfItsGroup(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	six := l.add("subnets", "subnet", `"name": "six", "network_type": "IPv6", "network": "2001:db8::", "cidr": 64, "ipam": "EUI-64", "domain_ids": [DOMAIN]`)
	const group = "resource \"foreman_hostgroup\" \"own\" {\nname = \"own\"\nparent_id = GROUP\n%s\n}\n"
	w := l.Workspace(l.hcl(group, ""))
	w.Apply()
	host := map[string]string{"node": "hostgroup_id = foreman_hostgroup.own.id\n" + `interfaces = { eno1 = { mac = "02:00:00:00:00:01" } }`}
	w.Write(l.hcl(group, l.hcl("subnet6_id = %d", six)) + l.hosts(host))
	applyAsPlanned(t, w)
	w.Resource("foreman_host.node").Get("subnet6_id").Expect(six)
}

func TestAccNewHostIsPlannedAgainstWhatItsGroupSupplies(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	six := l.add("subnets", "subnet", `"name": "six", "network_type": "IPv6", "network": "2001:db8::", "cidr": 64, "ipam": "EUI-64", "domain_ids": [DOMAIN]`)
	own := l.add("hostgroups", "hostgroup", `"name": "own", "parent_id": GROUP`)
	withAddress := func(ip string) string {
		return l.hosts(map[string]string{"node": l.hcl("hostgroup_id = %d\ninterfaces = { eno1 = { mac = %q, ip = %q } }", own, "02:00:00:00:00:01", ip)})
	}
	w := l.Workspace(withAddress("203.0.113.9"))
	w.PlanFails("203.0.113.9 is not in the subnet")

	w.Write(withAddress("198.18.8.1"))
	w.SavePlan("stale")
	l.Admin.Put(l.hcl("/api/hostgroups/%d", own), l.hcl(`{"hostgroup": {"subnet6_id": %d}}`, six))
	l.ExpectNoWrites(func() { w.Try("apply", "stale").Expect("Its host group supplies subnet6_id", "plan again") })
	w.Apply()
	w.Resource("foreman_host.node").Get("subnet6_id").Expect(six)
}
