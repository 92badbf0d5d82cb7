package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func startVMRack(t *testing.T) *rack {
	return startRackWithTokens(t, testlab.Options{VMs: true})
}

// networkVM holds the arguments of a VM that a token installs.
func (r *rack) networkVM() string { return r.hcl("LIBVIRT\nPROFILE") }

// clonedVM holds the arguments of a VM that is made from an image.
func (r *rack) clonedVM() string {
	return fmt.Sprintf("%s\nimage_id = %d", r.networkVM(), r.VMSeed.UserDataImageID)
}

func (r *rack) awaitVMs(names ...string) {
	r.t.Helper()
	acctest.Eventually(r.t, "the VMs are installed", func() bool { return !slices.ContainsFunc(names, r.isArmed) })
}

func (r *rack) expectLostVMs(want ...string) {
	r.t.Helper()
	var got []string
	for _, vm := range r.Hypervisor.DestroyedWithData() {
		got = append(got, strings.TrimSuffix(vm.Name, "."+standin.LabDomain))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the VMs %v were destroyed with their data, want %v", got, want)
	}
}

// eachKindOfVM runs a test with the arguments of a VM that a token installs, and with those of a clone.
func eachKindOfVM(t *testing.T, test func(t *testing.T, r *rack, host string, hasToken bool)) {
	t.Parallel()
	t.Run("network", func(t *testing.T) {
		r := startVMRack(t)
		test(t, r, r.networkVM(), true)
	})
	t.Run("clone", func(t *testing.T) {
		r := startVMRack(t)
		test(t, r, r.clonedVM(), false)
	})
}

// writeVMs declares VMs with a count or a for_each, in which index is the instance's key.
func (r *rack) writeVMs(repeat, index, name, host string, hasToken bool) {
	hcl := fmt.Sprintf("resource \"foreman_host\" \"vm\" {\n%s\nname = %s\n%s\n%s\n}\n", repeat, name, r.HostArguments, host)
	if hasToken {
		hcl += fmt.Sprintf("resource \"foreman_build_token\" \"vm\" {\n%s\nhost_id = foreman_host.vm[%s].id\ntriggers = { release = 1 }\n}\n", repeat, index)
	}
	config := acctest.Config{Provider: r.Provider, Extra: hcl + r.Extra}
	r.Write(config.String())
}

func TestAccVMPointedAtARestoredOneIsNotInstalled(t *testing.T) {
	r := startVMRack(t)
	r.Hosts = []*acctest.Host{{Key: "db", Release: "1", Arguments: r.networkVM()}}
	r.Hosts[0].Token.Declare()
	r.install()
	r.awaitVMs("db")
	restored := r.Hypervisor.AddVM(r.VMSeed.LibvirtID, "restored")
	restored.Machine.SetData(true)

	r.Hosts[0].Arguments += fmt.Sprintf("\nuuid = %q", restored.UUID)
	r.write()
	r.show(r.Apply())
	r.Admin.Host("db").Get("uuid").Expect(restored.UUID)
	r.ExpectEmptyPlan()
	if restored.Machine.IsOn() || restored.Machine.Erasures() > 0 || r.isArmed("db") {
		t.Fatalf("the restored VM was started or armed: %v", r.Log.Events())
	}

	r.Hosts[0].Release = "2"
	r.write()
	r.expectRefused("db", "in use", "allow_reinstall")
}

func TestAccStoppedVMThatForemanDidNotMakeIsInUse(t *testing.T) {
	r := startVMRack(t)
	existing := r.Hypervisor.AddVM(r.VMSeed.LibvirtID, "db."+standin.LabDomain)
	existing.Machine.SetData(true)
	r.Hosts = []*acctest.Host{{Key: "db", Release: "1", Arguments: fmt.Sprintf("compute_resource_id = %d\nuuid = %q", r.VMSeed.LibvirtID, existing.UUID)}}
	r.Hosts[0].Token.Declare()
	r.write()
	r.expectRefused("db", "in use", "if_in_use")

	r.Hosts[0].Token.Declare(`if_in_use = "adopt"`)
	r.write()
	r.applyUndisturbed()
}

func TestAccSecondCLIWorkspaceDoesNotTakeOverAClone(t *testing.T) {
	r := startVMRack(t)
	name := "web-" + strings.ToLower(r.tag[:8])
	r.Hosts = []*acctest.Host{{Key: "web", Name: name, Arguments: r.clonedVM()}}
	r.install()
	host := r.Admin.Host(name)

	r.Setenv("TF_WORKSPACE", "second")
	r.show(r.Try("apply")).Failed(name, "taken")
	r.Destroy()

	otherFolder := r.otherState()
	otherFolder.write()
	otherFolder.ApplyFails(name, "taken")

	r.Admin.Host(name).Get("id").Expect(host.Get("id"))
	r.Admin.Host(name).Get("uuid").Expect(host.Get("uuid"))
	r.Admin.Get(r.Admin.HostPath(name) + "/power").Get("state").Expect("on")
	r.Setenv("TF_WORKSPACE", "default")
	r.ExpectEmptyPlan()
}

func TestAccRenamedKeyOfAnInstalledVMIsRefused(t *testing.T) {
	eachKindOfVM(t, func(t *testing.T, r *rack, host string, hasToken bool) {
		write := func(key string) {
			r.writeVMs(fmt.Sprintf(`for_each = { %s = "db" }`, key), "each.key", "each.value", host, hasToken)
		}
		write("old")
		r.Apply()
		r.awaitVMs("db")
		r.vm("db").Machine.PowerOff()

		write("new")
		r.expectRefused("db", "moved")

		r.Extra = moved(`vm["old"]`, `vm["new"]`, "foreman_host", "foreman_build_token")
		write("new")
		r.applyUndisturbed()
		r.expectLostVMs()
	})
}

func TestAccShiftedListOfVMsIsRefused(t *testing.T) {
	eachKindOfVM(t, func(t *testing.T, r *rack, host string, hasToken bool) {
		write := func(names ...string) {
			list, _ := json.Marshal(names)
			r.writeVMs(fmt.Sprint("count = ", len(names)), "count.index", string(list)+"[count.index]", host, hasToken)
		}
		write("cache", "db")
		r.Apply()
		r.awaitVMs("cache", "db")

		// Terraform would give db's name to cache, and destroy db.
		write("db")
		r.expectRefused("db", "state mv")

		// Terraform would give each VM its neighbour's name, and make a blank db.
		write("app", "cache", "db")
		r.expectRefused("cache", "state mv")
		r.expectLostVMs()
	})
}

func TestAccReplacedVMCountsAsAReinstall(t *testing.T) {
	eachKindOfVM(t, func(t *testing.T, r *rack, host string, hasToken bool) {
		r.Provider = "max_reinstalls = 1"
		write := func(cacheCPUs, dbCPUs int) {
			settings := "\nreplace_vm_on_change = true\ncompute_attributes = jsonencode({ cpus = each.value })"
			r.writeVMs(fmt.Sprintf("for_each = { cache = %d, db = %d }", cacheCPUs, dbCPUs), "each.key", "each.key", host+settings, hasToken)
		}
		write(1, 1)
		r.Apply()
		r.awaitVMs("cache", "db")

		write(2, 2)
		r.expectRefused("max_reinstalls")

		write(2, 1)
		r.SavePlan("replace")
		r.Run("show", "replace").Expect("on_apply", "ERASES")
		r.Apply("replace")
		r.awaitVMs("cache")
		r.expectLostVMs("cache")
		if !r.vm("cache").Machine.HasData() {
			t.Error("the new VM was not installed")
		}
	})
}

func TestAccTaintedVMIsNotErasedWithoutNotice(t *testing.T) {
	eachKindOfVM(t, func(t *testing.T, r *rack, host string, hasToken bool) {
		r.Provider = "max_reinstalls = 1"
		r.writeVMs(`for_each = toset(["cache", "db"])`, "each.key", "each.key", host, hasToken)
		r.Apply()
		r.awaitVMs("cache", "db")

		r.ExpectNoWrites(func() {
			r.show(r.Try("apply", `-replace=foreman_host.vm["cache"]`, `-replace=foreman_host.vm["db"]`)).Failed()
		})

		r.Run("taint", `foreman_host.vm["db"]`)
		r.show(r.Try("apply")).Failed("db")
		r.expectLostVMs()
	})
}

func moved(from, to string, kinds ...string) string {
	var hcl strings.Builder
	for _, kind := range kinds {
		fmt.Fprintf(&hcl, "moved {\nfrom = %[1]s.%[2]s\nto = %[1]s.%[3]s\n}\n", kind, from, to)
	}
	return hcl.String()
}
