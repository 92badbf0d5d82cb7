package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const oldCombinations = "template_combinations_attributes"

// unsupportedTypes are the old provider's types that this one lacks, besides Katello's.
var unsupportedTypes = []string{
	"foreman_discovery_rule", "foreman_environment", "foreman_jobtemplate", "foreman_override_value",
	"foreman_puppetclass", "foreman_smartclassparameter", "foreman_webhook", "foreman_webhooktemplate",
}

func isSupported(kind string) bool {
	return !slices.Contains(unsupportedTypes, kind) && !strings.HasPrefix(kind, "foreman_katello_")
}

// catalogPasswords has the password argument of each type that has one.
var catalogPasswords = map[string]string{"foreman_hostgroup": "root_password", "foreman_user": "password", "foreman_computeresource": "password"}

// catalog rewrites any type other than the host resource.
func (e *editor) catalog(r *resource) {
	if !isSupported(r.kind()) {
		text := "This provider does not offer " + r.kind() + ". See below for how to keep it on the old one."
		e.file.notes = append(e.file.notes, note{line: r.TypeRange.Start.Line, text: text, unsupported: true})
		return
	}
	arguments := e.dropUnset(r.Body)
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
	case "resource foreman_provisioningtemplate":
		e.templateCombinations(r)
		e.ignoredChanges(r, map[string]string{oldCombinations: "hostgroup_ids"}, nil)
	case "resource foreman_partitiontable":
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
	case "resource foreman_templateinput", "data foreman_templateinput":
		needs("Add template_id, the template that this input belongs to.", "template_id")
	case "data foreman_defaulttemplate":
		needs("Look this up by operatingsystem_id and templatekind_id, in place of name.", "templatekind_id")
	case "data foreman_parameter":
		owners := []string{"host_id", "hostgroup_id", "domain_id", "subnet_id", "operatingsystem_id"}
		needs("Add the parameter's owner, as one of "+strings.Join(owners, ", ")+". For a global one, use foreman_global_parameter.", owners...)
	}
}

func (e *editor) templateCombinations(template *resource) {
	blocks := nested(template.Body, oldCombinations)
	if index := slices.IndexFunc(blocks, func(block *hclsyntax.Block) bool { return block.Type == "dynamic" }); index >= 0 {
		e.note(blocks[index].DefRange(), "Write this template's combinations as one list: hostgroup_ids = [...].")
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
