package migrate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const oldJSON = `{
"//": "Made by a script.",
"terraform": {"required_providers": {"foreman": {"source": «"terraform-coop/foreman", "version": "0.7.0"|"terraform.local/metal/foreman"»}}},
"provider": {"foreman": [{«"server_hostname": "${var.site}.example.net"|"url": "https://${var.site}.example.net"»}]},
"variable": {"site": {"type": "string", "default": "a", "description": "Not a template: ${"}, "password": {"default": null}},
"resource": {
  "foreman_host": {"a": {
    "//": "The <first> one.",
    "count": 2,
    «"shortname"|"name"»: "a${ count.index }",
    "comment": "caf\u00e9 \"$${x}\"",
    «"root_password": "${var.password}"|"root_password_wo": "${var.password}", "root_password_wo_version": "${var.password == null ? null : 1}"»,
    "compute_resource_id": 1,
    "compute_attributes": "{\"cpus\": 2«, \"start\": \"1\"|»}",
    «"interfaces_attributes": [{"//": "Uplink.", "identifier": "eth0", "primary": true}, {"identifier": "eth0.7", "managed": true}]|
    "interfaces": {"eth0": {"primary": true, "managed": false}, "eth0.7": {"managed": true}}»,
    "lifecycle": {"ignore_changes": [«"set_build_flag", "interfaces_attributes[0].ip"|"interfaces[\"eth0\"].ip"»]}
  }},
  "terraform_data": {"b": {
    "depends_on": ["foreman_host.a"«|, "foreman_build_token.a"»],
    "input": {"${foreman_host.a[0].«name|fqdn»}": [1.50, null, "\"${foreman_host.a[0].«interfaces_attributes[1]|interfaces[\"eth0.7\"]».ip}\"\n"]},
    "provisioner": [{"local-exec": {"command": "true"}}, {"local-exec": {"when": "destroy", "command": "true"}}]
  }}«|,
  "foreman_build_token": {"a": {
    "//": "With record_only, this takes machines as they are and never installs one. Remove that after the first apply, so that new hosts are installed.",
    "count": "${length(foreman_host.a)}", "host_id": "${foreman_host.a[count.index].id}", "triggers": {"install": "1"}, "record_only": true
  }}»
},
"moved": [{"from": "foreman_host.old", "to": "foreman_host.a"}]
}`

func indented(t *testing.T, text string) string {
	t.Helper()
	var result bytes.Buffer
	check(t, json.Indent(&result, []byte(text), "", "\t"))
	return strings.ReplaceAll(result.String()+"\n", "\n", "\r\n")
}

func TestJSONIsRewrittenAndKeepsWhatNeedsNoChange(t *testing.T) {
	before, after := sides(oldJSON)
	dir := folderWith(t, map[string]string{"main.tf.json": indented(t, before)})
	expect(t, run(t, 0, "-write", dir), "@@ JSON, shown in native syntax @@ foreman_host.a")
	if got := read(t, dir, "main.tf.json"); got != indented(t, after) {
		t.Errorf("got:\n%s\nwant:\n%s", got, indented(t, after))
	}
	expect(t, run(t, 0, dir), "There is nothing to rewrite.")
}

func TestStepsInJSONAreListedWithTheirBlock(t *testing.T) {
	before, _ := sides(oldJSON)
	before = indented(t, strings.Replace(before, `"moved"`, `"output": {"token": {"value": "${foreman_host.a[0].token}"}}, "moved"`, 1))
	for _, flags := range [][]string{nil, {"-write"}} {
		dir := folderWith(t, map[string]string{"main.tf.json": before})
		printed := run(t, 3, append(flags, dir)...)
		above, _, _ := strings.Cut(read(t, dir, "main.tf.json"), `"token": {`)
		expect(t, printed, fmt.Sprintf("main.tf.json:%d: in output.token: The token is now", 1+strings.Count(above, "\n")))
	}
}

func TestDynamicInterfacesInJSON(t *testing.T) {
	expectRewritten(t, "hosts.tf.json", oldRequirement, `{"resource":[{"foreman_host":{"a":[{"managed":false,`+
		`«"dynamic":{"interfaces_attributes":{"for_each":"${var.nics}","iterator":"n","content":{"identifier":"${n.key}","mac":"${n.value}"}}}|`+
		`"interfaces":"${{\n    for nic_key, nic in \"${var.nics}\" :\n    \"${nic_key}\" => {\n`+
		`      mac     = \"${nic}\"\n      managed = false\n    }\n  }}"»`+
		`}]}}]}`)
}

func TestInvalidJSONWritesNothing(t *testing.T) {
	for text, want := range map[string]string{"{\n\"locals\": {,}}": "b.tf.json:2: invalid character", `{"locals": {"a b": 1}}`: "name is not valid"} {
		expect(t, run(t, 1, "-write", folderWith(t, map[string]string{"a.tf": oldRequirement, "b.tf.json": text})), want, "Nothing was written")
	}
}
