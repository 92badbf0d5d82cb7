package migrate

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// katelloTexts are the arguments of Katello's types for which "" meant "not set".
var katelloTexts = []string{
	"ansible_collection_requirements", "architecture", "checksum_type", "cron_expression", "deb_architectures", "deb_components", "deb_releases",
	"description", "docker_tags_whitelist", "docker_upstream_name", "download_policy", "http_proxy_policy", "ignorable_content", "label",
	"mirroring_policy", "upstream_password", "upstream_username", "url",
}

var changedOnRepository = map[string]string{
	"upstream_password":     passwordIsWriteOnly,
	"mirror_on_sync":        "Katello no longer has this. Use mirroring_policy.",
	"ignore_global_proxy":   "Katello no longer has this. Use http_proxy_policy.",
	"docker_tags_whitelist": "Use the list include_tags.",
}

// katello rewrites a type of Katello's.
func (e *editor) katello(r *resource) {
	arguments := e.dropUnset(r.Body, katelloTexts...)
	switch r.Type + " " + r.kind() {
	case "resource foreman_katello_repository":
		e.rename(arguments["upstream_password"], "upstream_password_wo")
		// Katello ignores these. Translating one would change the repository.
		ignored := map[string]string{"mirror_on_sync": "", "ignore_global_proxy": "", "docker_tags_whitelist": "include_tags"}
		if r.old {
			ignored["ignorable_content"] = "ignorable_content"
		}
		names := slices.Sorted(maps.Keys(ignored))
		for _, name := range names {
			e.remove(arguments[name])
			if arguments[name] != nil && ignored[name] != "" {
				e.note(arguments[name].SrcRange, "%s was removed, since Katello ignored it as a string. For it to take effect, set the list %s.",
					name, ignored[name])
			}
		}
		e.ignoredChanges(r, nil, append(names, "upstream_password"))
	case "resource foreman_katello_content_view":
		if is(arguments["composite"], "true") {
			e.remove(arguments["repository_ids"]) // they are its components'
		}
		e.dropUnsetInBlocks(r.Body, "filter", "rule")
	}
}

// dropUnsetInBlocks follows nested blocks of those types, each inside the one before.
func (e *editor) dropUnsetInBlocks(body *hclsyntax.Body, types ...string) {
	if len(types) == 0 {
		return
	}
	for _, block := range nested(body, types[0]) {
		if content := contentOf(block); content != nil {
			e.dropUnset(content.Body, katelloTexts...)
			e.dropUnsetInBlocks(content.Body, types[1:]...)
		}
	}
}
