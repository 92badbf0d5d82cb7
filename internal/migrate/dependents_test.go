package migrate_test

import "testing"

func TestIDsStayTextWhereverTheTypeCouldMatter(t *testing.T) {
	const declared = oldRequirement + `
resource "foreman_host" "many" {
  count   = 2
  managed = false
}
data "foreman_domain" "one" { name = "one" }
data "foreman_setting" "named" { name = "named" }
`
	expectRewritten(t, "uses.tf", declared, `resource "terraform_data" "all" {
  for_each = toset([«|tostring(»data.foreman_domain.one.id«|)»])
  input = [
    "domain ${data.foreman_domain.one.id}",
    tonumber(data.foreman_domain.one.id),
    «foreman_host.many[*].id|[for item in foreman_host.many : tostring(item.id)]»,
    data.foreman_setting.named,
  ]
  lifecycle { replace_triggered_by = [foreman_host.many[0].id] }
}
resource "foreman_subnet" "plain" {
  domain_ids = concat([data.foreman_domain.one.id], var.more)
  name       = jsonencode([«|tostring(»data.foreman_domain.one.id«|)»])
  count      = «|tostring(»data.foreman_domain.one.id«|)» == "1" ? 1 : 0
}
`)
}
