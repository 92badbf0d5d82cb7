package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestQueryImportsAWholeSearch(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.14", "")
	l := oldProviderLab(t, "v0.7.0", "installed")
	w := l.Workspace("")
	w.WriteFile("hosts.tfquery.hcl", `
list "foreman_host" "site" {
  provider = foreman
  config { search = "domain = example.net" }
}`)
	l.ExpectNoWrites(func() {
		w.Run("query", "-generate-config-out=hosts.tf").Expect("metal01.example.net", "img01.example.net", "vm01.example.net").ExpectNoWarnings()
		w.Apply().Expect("3 imported, 0 added, 0 changed, 0 destroyed")
		w.ExpectEmptyPlan()
	})
	if generated := w.ReadFile("hosts.tf"); !strings.Contains(generated, "identity = {") || !strings.Contains(generated, "198.51.100.10") {
		t.Errorf("want imports by identity, and hosts with their interfaces:\n%s", generated)
	}
}

func TestQueryPagesThroughOneSearchAndSaysWhatItLeftOut(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.14", "")
	l := acctest.StartLab(t, testlab.Options{OtherHosts: 260})
	w := l.Workspace("")
	query := func(settings string) acctest.Result {
		w.WriteFile("hosts.tfquery.hcl", "list \"foreman_host\" \"all\" {\n provider = foreman\n"+settings+"\n}")
		return w.Try("query")
	}
	if listed := strings.Count(query("limit = 1000").Succeeded().ExpectNoWarnings().Text(), ".elsewhere.test"); listed != 260 {
		t.Errorf("%d hosts were listed, want 260", listed)
	}
	if requests := l.Tap.Requests(); len(requests) != 2 {
		t.Errorf("want two pages and nothing else, got %+v", requests)
	}
	query("").Succeeded().Expect("Only 100 of 260 matching hosts are listed")
	query(`config { search = "no_such_field = 1" }`).Failed("Cannot search for hosts", "no_such_field")
}
