package migrate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

const (
	twoInterfaces = `
  interfaces_attributes {
    identifier = "eth0"
    primary    = true
  }
  interfaces_attributes { identifier = "eth0.7" }
}
`
	ownHosts = oldRequirement + `resource "foreman_host" "one" {` + twoInterfaces +
		`resource "foreman_host" "counted" {` + "\ncount = 2" + twoInterfaces +
		`resource "foreman_host" "keyed" {` + "\nfor_each = var.keys" + twoInterfaces
	declaredHosts = ownHosts + `
locals {
  host  = foreman_host.one
  again = local.host
  site  = { name = "north", hosts = foreman_host.counted }
}
module "rack" { source = "./rack" }
module "racks" {
  source = "./rack"
  count  = 1
}
`
	rackModule = oldRequirement + `resource "foreman_host" "one" {` + twoInterfaces + `
output "host" { value = foreman_host.one }
output "name" { value = "rack" }
`
)

// waysToAHost have READ where something is read from a host.
var waysToAHost = []string{
	"foreman_host.oneREAD", "resource.foreman_host.oneREAD", "(foreman_host.one)READ", `"${foreman_host.one}"READ`,
	"foreman_host.counted[1]READ", "foreman_host.counted.1READ", `foreman_host.counted["1"]READ`, "foreman_host.counted[var.index]READ",
	`foreman_host.keyed["name"]READ`, "foreman_host.keyed.nameREAD", "foreman_host.keyed[var.key]READ",
	"foreman_host.counted[*]READ", "foreman_host.counted.*READ", "foreman_host.one[*]READ", "foreman_host.one.*READ",
	"resource.foreman_host.counted[*]READ", "values(foreman_host.keyed)[*]READ", `foreman_host.keyed[*]["name"]READ`, "(foreman_host.counted[*]READ)[0]",
	"[for h in foreman_host.counted : hREAD]", "{ for k, h in foreman_host.keyed : k => hREAD if h != null }",
	"[for k in keys(foreman_host.keyed) : foreman_host.keyed[k]READ]", "[for h in [for g in foreman_host.keyed : g] : hREAD]",
	"[for local in local.site.hosts : localREAD]", "[for h in foreman_host.counted : [hREAD, [for h in [{ name = 1 }] : h.name]]]",
	"[for pair in [for h in foreman_host.counted : { name = 1, host = h }] : [pair.name, pair.hostREAD]]",
	"element(foreman_host.counted, 0)READ", `lookup(foreman_host.keyed, "name", foreman_host.one)READ`, "try(foreman_host.counted[5], foreman_host.one)READ",
	"(var.index == 1 ? foreman_host.one : foreman_host.counted[0])READ", "(var.index == 1 ? foreman_host.one : null)READ",
	"concat(foreman_host.counted, [foreman_host.one])[*]READ", "flatten([foreman_host.counted, values(foreman_host.keyed)])[2]READ",
	"merge(foreman_host.keyed, { more = foreman_host.one }).moreREAD", "slice(foreman_host.counted, 0, 1)[*]READ",
	"local.hostREAD", "local.againREAD", "[local.site.name, local.site.hosts[*]READ]", "[local.site][*].hosts[*]READ",
	"[module.rack.name, module.rack.hostREAD]", "module.racks[*].hostREAD", "module.racks.*.hostREAD",
	`"a \"quoted\" $${x} ${jsonencode(foreman_host.oneREAD)}\n"`, `"%{for h in foreman_host.counted}${jsonencode(hREAD)},%{endfor}"`,
	"<<-EOT\n  %{ if true ~}\n  ${jsonencode(foreman_host.counted[*]READ)}\n  %{ endif ~}\n  EOT\n",
}

var readsOfAHost = []string{
	".id", `["id"]`, ".name", `["name"]`, ".method", ".interfaces_attributes[0].ip", `["interfaces_attributes"][1]["name"]`,
	".interfaces_attributes.1.name", ".interfaces_attributes[var.index].name", ".interfaces_attributes[*].name", ".interfaces_attributes[0].id",
}

func spellings() []string {
	all := []string{
		`lookup(foreman_host.one, "name", "")`, `lookup(foreman_host.one, "id", "")`, "length(foreman_host.one.interfaces_attributes)",
		"[for nic in foreman_host.one.interfaces_attributes : nic.name if nic.ip != null]", "element(foreman_host.one.interfaces_attributes, 1).name",
		"foreman_host.one.interfaces_attributes.*.name", "[for item in [1] : foreman_host.counted[*].interfaces_attributes[item].ip]",
	}
	for _, way := range waysToAHost {
		for _, read := range readsOfAHost {
			// The old form of a splat reaches no further than the first bracket.
			if !strings.Contains(way, ".*") || !strings.Contains(read, "[") {
				all = append(all, strings.ReplaceAll(way, "READ", read))
			}
		}
	}
	return all
}

// worldOf has the hosts as the old provider shows them, or as this one does.
func worldOf(old bool) *hcl.EvalContext {
	type members = map[string]cty.Value
	text, object := cty.StringVal, cty.ObjectVal
	host := func(id int) cty.Value {
		fqdn := text(fmt.Sprintf("node%d.example.net", id))
		nic := func(index int, name string) cty.Value {
			return object(members{"id": cty.NumberIntVal(int64(index)), "ip": text(fmt.Sprint(id, "/", index)), name: text(fmt.Sprint("nic", id, index))})
		}
		if old {
			nics := cty.ListVal([]cty.Value{nic(0, "name"), nic(1, "name")})
			return object(members{"id": text(strconv.Itoa(id)), "name": fqdn, "method": text("build"), "interfaces_attributes": nics})
		}
		return object(members{
			"id": cty.NumberIntVal(int64(id)), "name": text("short"), "fqdn": fqdn, "provision_method": text("build"),
			"interfaces": cty.MapVal(members{"eth0": nic(0, "fqdn"), "eth0.7": nic(1, "fqdn")}),
		})
	}
	counted, rack := cty.TupleVal([]cty.Value{host(2), host(3)}), object(members{"host": host(5), "name": text("rack")})
	hosts := object(members{"one": host(1), "counted": counted, "keyed": object(members{"name": host(4)})})
	return &hcl.EvalContext{
		Variables: members{
			"foreman_host": hosts, "resource": object(members{"foreman_host": hosts}),
			"var":    object(members{"index": cty.NumberIntVal(1), "key": text("name")}),
			"local":  object(members{"host": host(1), "again": host(1), "site": object(members{"name": text("north"), "hosts": counted})}),
			"module": object(members{"rack": rack, "racks": cty.TupleVal([]cty.Value{rack})}),
		},
		Functions: map[string]function.Function{
			"concat": stdlib.ConcatFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc, "jsonencode": stdlib.JSONEncodeFunc,
			"keys": stdlib.KeysFunc, "length": stdlib.LengthFunc, "lookup": stdlib.LookupFunc, "merge": stdlib.MergeFunc, "slice": stdlib.SliceFunc,
			"tostring": stdlib.MakeToFunc(cty.String), "try": tryfunc.TryFunc, "values": stdlib.ValuesFunc,
		},
	}
}

// localValues evaluates the local values of a file, and gives each as JSON.
func localValues(t *testing.T, name, source string, world *hcl.EvalContext) map[string]string {
	t.Helper()
	parse := hclparse.NewParser().ParseHCL
	if strings.HasSuffix(name, ".json") {
		parse = hclparse.NewParser().ParseJSON
	}
	parsed, problems := parse([]byte(source), name)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	content, _ := parsed.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "locals"}}})
	values := map[string]string{}
	for _, block := range content.Blocks {
		attributes, _ := block.Body.JustAttributes()
		for name, attribute := range attributes {
			value, problems := attribute.Expr.Value(world)
			if problems.HasErrors() {
				t.Fatalf("%s: %v", attribute.Expr.Range().SliceBytes([]byte(source)), problems)
			}
			encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
			check(t, err)
			values[name] = string(encoded)
		}
	}
	return values
}

func TestEverySpellingOfAReferenceKeepsItsValue(t *testing.T) {
	all := spellings()
	var native strings.Builder
	var blocks []map[string]string
	for i, code := range all {
		fmt.Fprintf(&native, "locals {\n  v%d = %s\n}\n", i, code)
		if !strings.HasPrefix(code, "<<") {
			blocks = append(blocks, map[string]string{fmt.Sprint("v", i): "${" + code + "}"})
		}
	}
	inJSON, err := json.Marshal(map[string][]map[string]string{"locals": blocks})
	check(t, err)
	for name, before := range map[string]string{"uses.tf": native.String(), "uses.tf.json": string(inJSON)} {
		dir := folderWith(t, map[string]string{"main.tf": declaredHosts, "rack/main.tf": rackModule, name: before})
		run(t, 0, "-write", dir)
		after := read(t, dir, name)
		want, got := localValues(t, name, before, worldOf(true)), localValues(t, name, after, worldOf(false))
		if len(want) < len(blocks) {
			t.Fatalf("only %d values were compared", len(want))
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if index, _ := strconv.Atoi(key[1:]); got[key] != want[key] {
				t.Errorf("in %s, %s was %s and is now %s", name, all[index], want[key], got[key])
			}
		}
		// As after a run that was cut short before it changed any other file.
		again := folderWith(t, map[string]string{"main.tf": declaredHosts, "rack/main.tf": rackModule, name: after})
		run(t, 0, "-write", again)
		if read(t, again, name) != after {
			t.Errorf("a second run changed %s again", name)
		}
	}
}

func TestReferencesOutsideExpressions(t *testing.T) {
	expectRewritten(t, "main.tf", ownHosts, `resource "foreman_host" "ignoring" {
«  interfaces_attributes { identifier = "eth0" }|  interfaces = {
    eth0 = { managed = false }
  }»
  managed = false
  lifecycle {
    ignore_changes = [
      «"interfaces_attributes[0].ip"|interfaces["eth0"].ip»,
      «interfaces_attributes.0.compute_attributes["network"]|interfaces["eth0"].compute_attributes["network"]»,
      «"shortname"|name»,
«      interfaces_attributes[0].identifier,
|»      parameters["role"],
    ]
  }
}
resource "terraform_data" "after" {
  depends_on = [foreman_host.counted[0]«|, foreman_build_token.counted», foreman_host.ignoring, "foreman_host.one"«|, foreman_build_token.one»]
  dynamic "server" {
    for_each = foreman_host.keyed
    content { name = server.value.«name|fqdn» }
  }
  lifecycle { replace_triggered_by = [resource.foreman_host.counted[count.index].id] }
}
data "http" "after" { depends_on = [foreman_host.one] }
moved {
  from = foreman_host.gone
  to   = foreman_host.counted[0]
}
import {
  to = foreman_host.keyed["name"]
  id = «foreman_host.one.id|tostring(foreman_host.one.id)»
}
check "domain" {
  data "foreman_domain" "scoped" { name = "a" }
  assert { condition = «data.foreman_domain.scoped.id|tostring(data.foreman_domain.scoped.id)» == "1" }
}
`)
	expectRewritten(t, "tests/hosts.tftest.hcl", ownHosts, `provider "foreman" { «server_hostname = "f"|url = "https://f"» }
override_resource { target = foreman_host.one }
run "named" {
  assert { condition = foreman_host.one.«name|fqdn» != "" }
}
`)
}
