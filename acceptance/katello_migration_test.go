package acceptance

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// oldKatelloStates follows terraform-coop/foreman's schemas for testdata/katello_migration.tf, with the ids of a new Katello.
var oldKatelloStates = map[string]string{
	"content_credential.it": `"id": "1", "name": "Key", "content": "public"`,
	"sync_plan.it": `"id": "1", "name": "Nightly", "interval": "daily", "sync_date": "2026-01-01 02:00:00 +0000", "enabled": false,
		"description": "", "cron_expression": ""`,
	"product.it": `"id": "1", "name": "OS", "label": "OS", "description": "", "gpg_key_id": 1, "ssl_ca_cert_id": 0, "ssl_client_cert_id": 0,
		"ssl_client_key_id": 0, "sync_plan_id": 1`,
	"repository.it": `"id": "1", "name": "OS", "label": "OS", "description": "", "product_id": 1, "content_type": "yum", "gpg_key_id": 1,
		"url": "https://mirror.example.test/os", "unprotected": false, "checksum_type": "", "docker_upstream_name": "", "docker_tags_whitelist": "",
		"download_policy": "immediate", "download_concurrency": 4, "mirror_on_sync": false, "mirroring_policy": "mirror_content_only",
		"verify_ssl_on_sync": false, "upstream_username": "me", "upstream_password": "hunter-mirror", "deb_releases": "", "deb_components": "",
		"deb_architectures": "", "ignore_global_proxy": false, "ignorable_content": "", "ansible_collection_requirements": "",
		"http_proxy_policy": "global_default_http_proxy", "http_proxy_id": 0`,
	"lifecycle_environment.it": `"id": "2", "name": "Test", "label": "Test", "description": "", "organization_id": 1, "prior_id": 1,
		"library": false, "successor_id": 0`,
	"content_view.it": `"id": "2", "name": "OS", "label": "OS", "description": "", "organization_id": 1, "composite": false, "auto_publish": false,
		"solve_dependencies": false, "repository_ids": [1], "component_ids": [], "latest_version_id": 2, "filtered": true, "filter": [
		{"id": 1, "name": "No debug", "type": "rpm", "inclusion": false, "description": "", "rule": [{"id": 1, "name": "*-debug", "architecture": ""}]}]`,
	"content_view.all": `"id": "3", "name": "All", "label": "All", "description": "", "organization_id": 1, "composite": true, "auto_publish": false,
		"solve_dependencies": false, "repository_ids": [2], "component_ids": [2], "latest_version_id": 3, "filtered": false, "filter": []`,
}

func TestAccKatelloTakesOverTheOldProvidersState(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "4.14.0", Empty: true})
	l.create("content_credentials", `"name": "Key", "content_type": "gpg_key", "content": "public"`)
	l.create("organizations/1/sync_plans", `"name": "Nightly", "interval": "daily", "sync_date": "2026-01-01 02:00:00 UTC", "enabled": false`)
	l.create("products", `"name": "OS", "gpg_key_id": 1, "sync_plan_id": 1`)
	l.create("repositories", `"name": "OS", "product_id": 1, "content_type": "yum", "url": "https://mirror.example.test/os",
		"unprotected": false, "verify_ssl_on_sync": false, "upstream_username": "me", "upstream_password": "hunter-mirror"`)
	l.create("environments", `"name": "Test", "prior_id": 1`)
	l.create("content_views", `"name": "OS", "repository_ids": [1]`)
	l.create("content_views/2/filters", `"name": "No debug", "type": "rpm"`)
	l.create("content_view_filters/1/rules", `"name": "*-debug"`)
	l.runTask("content_views/2/publish", `{}`)
	l.create("content_views", `"name": "All", "composite": true, "component_ids": [2]`)
	l.runTask("content_views/3/publish", `{}`)

	var resources []hclBody
	for address, attributes := range oldKatelloStates {
		kind, name, _ := strings.Cut(address, ".")
		resources = append(resources, hclBody{
			"mode": "managed", "type": "foreman_katello_" + kind, "name": name, "provider": `provider["` + acctest.Source + `"]`,
			"instances": []hclBody{{"schema_version": 0, "private": []byte("null"), "attributes": json.RawMessage(`{"__meta__": null, ` + attributes + `}`)}},
		})
	}
	old, err := os.ReadFile("testdata/katello_migration.tf")
	check(t, err)
	w := acctest.NewWorkspace(t)
	l.SetLoginVariables(w)
	w.WriteFile("main.tf", string(old))
	w.RestoreState(jsonText(hclBody{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "moved", "resources": resources}))
	acctest.StartCommand(t, w.Dir, nil, acctest.ProviderBinary(t), "migrate", "-write", ".").Wait().Succeeded()
	l.ExpectNoWrites(func() {
		w.ExpectEmptyPlan()
		w.Apply()
	})
	l.expectNoSecrets(w)

	// An edit leaves the password, and what the old provider set unasked, as they are.
	w.WriteFile("main.tf", l.replaced(w.ReadFile("main.tf"), "example.test/os", "example.test/9", `"*-debug"`, `"*-devel"`))
	w.Apply().Expect("0 added, 2 changed, 0 destroyed")
	l.get("repositories/1").Get("upstream_password_exists").Expect(true)
	l.get("repositories/1").Get("unprotected").Expect(false)
	expectNames(t, l.get("content_view_filters/1").Get("rules"), "*-devel")
}
