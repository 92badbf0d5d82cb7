data "foreman_ansible_role" "site" {
  for_each = toset(["base", "ntp", "web"])
  name     = "site.${each.key}"
}
