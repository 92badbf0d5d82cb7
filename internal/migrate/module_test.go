package migrate_test

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/migrate"
)

func TestModuleIsKnownAsOldHoweverItNamesTheProvider(t *testing.T) {
	const host = `resource "foreman_host" "a" { name = "a" }
output "name" { value = foreman_host.a.name }
`
	requiring := func(source string) string {
		return strings.Replace(oldRequirement, "terraform-coop/foreman", source, 1)
	}
	for name, module := range map[string]struct {
		file, text, want string
		code             int
	}{
		"fork":           {"versions.tf", requiring("registry.example.net/acme/foreman"), `+    foreman = { source = "` + migrate.Source, 0},
		"source changed": {"versions.tf", requiring(migrate.Source) + `provider "foreman" { server_hostname = "f" }`, `url = "https://f"`, 0},
		"generated":      {"versions.tf", "", "main.tf:1: Put foreman = { source = ", 3},
		"JSON": {
			"versions.tf.json", `{"terraform": {"required_providers": {"foreman": {"source": "terraform-coop/foreman"}}}}`, migrate.Source, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, map[string]string{"main.tf": host, module.file: module.text})
			expect(t, run(t, module.code, "-write", dir), module.want)
			expect(t, read(t, dir, "main.tf"), "foreman_host.a.fqdn", "record_only = true")
		})
	}
}
