package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-foreman/internal/marker"
)

const oldCombinations = "template_combinations_attributes"

// catalogPasswords has the password argument of each type that has one.
var catalogPasswords = map[string]string{"foreman_hostgroup": "root_password", "foreman_user": "password", "foreman_computeresource": "password"}

// catalog rewrites any type other than the host resource.
func (e *editor) catalog(r *resource) {
	if strings.HasPrefix(r.kind(), "foreman_katello_") {
		e.katello(r)
		return
	}
	if r.Type == "resource" && pluginTexts[r.kind()] != nil {
		e.pluginResource(r)
		return
	}
	arguments := e.dropUnset(r.Body, catalogPasswords[r.kind()])
	needs := func(advice string, anyOf ...string) {
		if !e.file.overrides() && !slices.ContainsFunc(anyOf, func(name string) bool { return arguments[name] != nil }) {
			e.note(r.DefRange(), "%s", advice)
		}
	}
	switch r.Type + " " + r.kind() {
	case "resource foreman_hostgroup", "resource foreman_user", "resource foreman_computeresource":
		// With no version, the password is sent only to a new record.
		password := catalogPasswords[r.kind()]
		e.rename(arguments[password], password+"_wo")
		e.ignoredChanges(r, nil, []string{password})
		// The old provider required a url, which for VMware is Foreman's other name for the server.
		if server := arguments["server"]; r.old && server != nil && !is(server, "") && is(arguments["hypervisor"], "Vmware", "VMware", "vmware") {
			e.remove(arguments["url"])
		}
	case "resource foreman_computeprofile":
		for _, block := range nested(r.Body, "compute_attributes") {
			if content := contentOf(block); content != nil {
				e.remove(content.Body.Attributes["name"]) // Foreman derives it
			}
		}
	case "resource foreman_provisioningtemplate":
		e.dropForSnippet(arguments, "template_kind_id", "operatingsystem_ids")
		e.templateCombinations(r)
		e.ignoredChanges(r, map[string]string{oldCombinations: "hostgroup_ids"}, nil)
	case "resource foreman_partitiontable":
		e.dropForSnippet(arguments, "os_family")
		for _, name := range []string{"host_ids", "hostgroup_ids"} {
			if users := arguments[name]; users != nil {
				e.remove(users)
				e.note(users.SrcRange, "%s was removed, and Foreman keeps its current assignments. "+
					"For new ones, set ptable_id on the host or host group.", name)
			}
		}
		e.ignoredChanges(r, nil, []string{"host_ids", "hostgroup_ids"})
	case "resource foreman_subnet":
		e.remove(arguments["network_address"])
		e.ignoredChanges(r, nil, []string{"network_address"})
	case "resource foreman_templateinput", "data foreman_templateinput":
		needs("Add template_id, the template that this input belongs to.", "template_id")
		e.keepInputRequired(r, arguments)
	case "resource foreman_defaulttemplate":
		for _, name := range []string{"operatingsystem_id", "provisioningtemplate_id", "templatekind_id"} {
			needs("Add "+name+", which is now required.", name)
		}
	case "data foreman_defaulttemplate":
		needs("Look this up by operatingsystem_id and templatekind_id, in place of name.", "templatekind_id")
	case "data foreman_parameter":
		owners := []string{"host_id", "hostgroup_id", "domain_id", "subnet_id", "operatingsystem_id"}
		needs("Add the parameter's owner, as one of "+strings.Join(owners, ", ")+". For a global one, use foreman_global_parameter.", owners...)
	}
}

// keepInputRequired writes out the old provider's default, since Foreman's is false.
func (e *editor) keepInputRequired(r *resource, input hclsyntax.Attributes) {
	if name := input["name"]; r.old && r.Type == "resource" && name != nil && input["required"] == nil && !e.file.overrides() {
		e.addLineAfter(name, "required = true")
	}
}

// dropForSnippet removes what Foreman does not keep for a snippet, since the provider refuses it.
func (e *editor) dropForSnippet(arguments hclsyntax.Attributes, names ...string) {
	if is(arguments["snippet"], "true") {
		for _, name := range names {
			e.remove(arguments[name])
		}
	}
}

// reservedParameters lists the names under which this provider keeps its own records.
func (e *editor) reservedParameters(r *resource) {
	var names []hclsyntax.Expression
	if name := r.Body.Attributes["name"]; name != nil && strings.HasSuffix(r.kind(), "_parameter") {
		names = append(names, name.Expr)
	}
	if parameters := r.Body.Attributes["parameters"]; parameters != nil {
		_ = hclsyntax.VisitAll(parameters.Expr, func(node hclsyntax.Node) hcl.Diagnostics { // it returns only what this does
			if key, ok := node.(*hclsyntax.ObjectConsKeyExpr); ok {
				names = append(names, key)
			}
			return nil
		})
	}
	for _, expr := range names {
		if name, _ := constant(expr); marker.IsReserved(name) && r.Type == "resource" {
			e.note(expr.Range(), "This provider keeps its own records in the parameter %s. Rename it, and apply that with the old provider first.", name)
		}
	}
}

func (e *editor) templateCombinations(template *resource) {
	blocks := nested(template.Body, oldCombinations)
	const asOneList = "Write this template's combinations as one list: hostgroup_ids = [...]."
	if listed := template.Body.Attributes[oldCombinations]; listed != nil {
		e.note(listed.SrcRange, asOneList)
	}
	if index := slices.IndexFunc(blocks, func(block *hclsyntax.Block) bool { return block.Type == "dynamic" }); index >= 0 {
		e.note(blocks[index].DefRange(), asOneList)
		return
	}
	var ids, lines []string
	for _, block := range blocks {
		arguments := e.dropUnset(block.Body)
		if group := arguments["hostgroup_id"]; group != nil {
			ids = append(ids, e.code(group.Expr))
		}
		if environment := arguments["environment_id"]; environment != nil {
			e.note(environment.SrcRange, "A combination's environment_id was removed, since Foreman 3 has none. "+
				"Check that the template suits the whole host group.")
		}
		for _, token := range tokensOf(e.text(spanOf(block.Range()))) {
			if token.Type == hclsyntax.TokenComment {
				lines = append(lines, strings.TrimSpace(string(token.Bytes)))
			}
		}
	}
	for index, block := range blocks {
		if index == 0 {
			e.replace(spanOf(block.Range()), strings.Join(append(lines, "hostgroup_ids = ["+strings.Join(ids, ", ")+"]"), "\n"))
		} else {
			e.cut(spanOf(block.Range()))
		}
	}
}
