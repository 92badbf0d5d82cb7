package migrate_test

import (
	"strings"
	"testing"
)

func TestIDsStayTextWhereverTheTypeCouldMatter(t *testing.T) {
	const declared = oldRequirement + `
resource "foreman_host" "many" {
  count   = 2
  managed = false
}
data "foreman_domain" "one" { name = "one" }
data "foreman_setting" "named" { name = "named" }
`
	// What is between « and » is to be added.
	const uses = `resource "terraform_data" "all" {
  for_each = toset([«tostring(»data.foreman_domain.one.id«)»])
  input = [
    "${«tostring(»data.foreman_domain.one.id«)»}",
    "domain ${data.foreman_domain.one.id}",
    tonumber(data.foreman_domain.one.id),
    «tostring(»foreman_host.many[var.index].id«)» == "7",
    «[for id in »foreman_host.many[*].id« : tostring(id)]»,
    «[for id in »foreman_host.many.*.id« : tostring(id)]»[0],
    [for host in foreman_host.many : «tostring(»host.id«)»],
    data.foreman_setting.named,
  ]
  lifecycle { replace_triggered_by = [foreman_host.many[0].id] }
}
resource "foreman_subnet" "plain" {
  domain_ids = concat([data.foreman_domain.one.id], var.more)
  name       = jsonencode([«tostring(»data.foreman_domain.one.id«)»])
  count      = «tostring(»data.foreman_domain.one.id«)» == "1" ? 1 : 0
}
`
	var before strings.Builder
	for part := range strings.SplitSeq(uses, "»") {
		kept, _, _ := strings.Cut(part, "«")
		before.WriteString(kept)
	}
	want := strings.NewReplacer("«", "", "»", "").Replace(uses)
	dir := folderWith(t, map[string]string{"main.tf": declared, "uses.tf": before.String()})
	run(t, 0, "-write", dir)
	if got := read(t, dir, "uses.tf"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	// As after a run that was cut short before it changed the source.
	expect(t, run(t, 0, folderWith(t, map[string]string{"main.tf": declared, "uses.tf": want})), "Files to rewrite: 1.")
}
