package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

const deletesRecord = "DELETES the record of host "

func (l hostLab) markInstalled(names ...string) {
	l.t.Helper()
	for _, name := range names {
		l.Admin.UpdateHost(name, `{"installed_at": "2026-01-02 03:04:05 UTC"}`)
	}
}

func (r *rack) expectRecords(want int) {
	r.t.Helper()
	got := 0
	for _, node := range r.Nodes {
		if r.Admin.HasHost(node.Name) {
			got++
		}
	}
	if got != want {
		r.t.Fatalf("Foreman has %d of the rack's records, want %d", got, want)
	}
}

func TestAccPlanNamesAndCapsDeletions(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 5})
	r.Provider = "max_deletions = 2"
	r.write()
	r.Apply()
	r.markInstalled("node01", "node02", "node03")
	all := r.Hosts

	// The state is from before the installs, so a policy check of this plan would be misled.
	r.Hosts = all[1:]
	r.write()
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply", "-refresh=false").ExpectWarning("node01", "will refuse").ExpectError("node01", "the plan shows in_use = false")
	})

	r.Hosts = nil
	r.write()
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(1).ExpectError("would exceed max_deletions", "may delete to 2", "records an install")
	})

	r.Hosts = all
	r.write()
	r.Run("taint", "foreman_host.node01")
	r.Diagnostics("plan", "-replace=foreman_host.node02", "-replace=foreman_host.node03").
		ExpectErrorCount(1).ExpectError("would exceed max_deletions")
	r.Plan().ExpectWarnings(deletesRecord + "node01")
	r.Run("untaint", "foreman_host.node01")

	// Hosts that were never used do not count, unless they come into use before the apply.
	r.Hosts = all[:1]
	r.write()
	r.SavePlan("shorter").ExpectWarnings(deletesRecord+"node02", deletesRecord+"node03")
	r.markInstalled("node04")
	r.Diagnostics("apply", "shorter").ExpectErrorCount(1).ExpectError("node04", "has come into use")
	r.expectRecords(2)
	r.Admin.Host("node04").Get("installed_at").Expect("2026-01-02 03:04:05 UTC")
}

func TestAccApplyCapsDeletionsThatThePlanCouldNotCount(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 3})
	r.Provider = "max_deletions = 1"
	r.write()
	r.Apply()
	r.SavePlan("all", "-destroy").ExpectNoWarnings()
	// Facts without a time leave no trace in the record.
	for _, node := range r.Nodes {
		r.sendFacts(r.Admin.Host(node.Name).Get("name").String())
	}
	r.Diagnostics("apply", "all").ExpectErrorCount(2).ExpectError("would exceed max_deletions", "has facts")
	r.expectRecords(2)
}

func TestAccRegisteredHostsCountAsDeletions(t *testing.T) {
	r := startRack(t, testlab.Options{})
	r.Provider = "max_deletions = 1"
	declare := func(names ...string) {
		var hcl strings.Builder
		for i, name := range names {
			fmt.Fprintf(&hcl, "resource \"foreman_registered_host\" \"web%d\" { name = \"%s.cloud.test\" }\n", i, name)
		}
		r.Extra = hcl.String()
		r.write()
	}
	r.register("a.cloud.test", "b.cloud.test", "c.cloud.test")
	declare("a", "b", "c")
	r.Apply()

	// One is replaced, one renamed and one removed.
	declare("a", "other")
	r.Diagnostics("plan", "-replace=foreman_registered_host.web0").ExpectErrorCount(2).ExpectError("would exceed max_deletions")
	declare("a", "b")
	r.Apply().ExpectWarnings(deletesRecord + "c.cloud.test")
	if r.Admin.HasHost("c.cloud.test") {
		t.Error("the record is still there")
	}

	r.Provider = ""
	declare("other")
	r.expectPolicy(nil, "registered_host.web0", "registered_host.web1")
}
