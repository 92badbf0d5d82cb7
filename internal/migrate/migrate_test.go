package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/migrate"
	"terraform-provider-foreman/lab/testlab"
)

const oldRequirement = `terraform {
  required_providers {
    foreman = { source = "terraform-coop/foreman", version = "0.7.0" }
  }
}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o640))
	}
	return dir
}

func run(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	var output strings.Builder
	if code := migrate.Run(args, &output, &output); code != wantCode {
		t.Fatalf("migrate %q exited with %d, want %d:\n%s", args, code, wantCode, output.String())
	}
	return output.String()
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

var alternatives = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

// sides returns a text before and after the changes that are marked in it as «old|new».
func sides(marked string) (before, after string) {
	return alternatives.ReplaceAllString(marked, "$1"), alternatives.ReplaceAllString(marked, "$2")
}

// expectRewritten checks the changes to one file of a module that also has the declarations.
func expectRewritten(t *testing.T, name, declarations, marked string) {
	t.Helper()
	before, after := sides(marked)
	dir := folderWith(t, map[string]string{"declared.tf": declarations, name: before})
	run(t, 0, "-write", dir)
	if got := read(t, dir, name); got != after {
		t.Errorf("got:\n%s\nwant:\n%s", got, after)
	}
}

func sample(t *testing.T, side string) map[string]string {
	t.Helper()
	return map[string]string{"main.tf": read(t, "testdata/rewrite", side, "main.tf"), "outputs.tf": read(t, "testdata/rewrite", side, "outputs.tf")}
}

func TestRewriteKeepsTheWayAFileWasSaved(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, saved := range map[string]func(string) string{
		"plain":            func(text string) string { return text },
		"CRLF":             crlf,
		"mark and CRLF":    func(text string) string { return "\ufeff" + crlf(text) },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		t.Run(name, func(t *testing.T) {
			before := sample(t, "before")
			for file, text := range before {
				before[file] = saved(text)
			}
			dir := folderWith(t, before)
			printed := run(t, 0, dir)
			expect(t, printed, `-  client_password     = "(hidden)"`, `+    bond0 = {`, "Nothing was written")
			if strings.Contains(printed, "s3cr3t") || read(t, dir, "main.tf") != before["main.tf"] {
				t.Errorf("a run without -write printed a secret, or changed a file:\n%s", printed)
			}
			expect(t, run(t, 0, dir, "-write"), "state replace-provider")
			expect(t, run(t, 0, "-write", dir), "There is nothing to rewrite.")
			for file, want := range sample(t, "after") {
				if got := read(t, dir, file); got != saved(want) {
					t.Errorf("%s is now:\n%q", file, got)
				}
			}
			if entries, _ := os.ReadDir(dir); len(entries) != len(before) {
				t.Errorf("the folder holds %v", entries)
			}
		})
	}
}

func TestRewrittenSamplePlans(t *testing.T) {
	acctest.NeedsCLI(t, "1.11", "1.11")
	l := acctest.StartLab(t, testlab.Options{})
	w := acctest.NewWorkspace(t)
	for name, text := range sample(t, "after") {
		text = regexp.MustCompile(`url += .*`).ReplaceAllString(text, "url = "+strconv.Quote(l.URL))
		for _, unwanted := range []string{"kerberos = {}", "configuration_aliases = [foreman.dmz]", `username    = "terraform"`, `password    = "s3cr3t-api"`} {
			text = strings.ReplaceAll(text, unwanted, "")
		}
		w.WriteFile(name, text)
	}
	w.Setenv("FOREMAN_USERNAME", l.Variables().ForemanUsername)
	w.Setenv("FOREMAN_PASSWORD", l.Variables().ForemanPassword)
	w.Plan().Expect(`foreman_build_token.storage["b"] will be created`, "foreman_build_token.edge[1] will be created",
		`"bonda" = {`, `"eno1" = {`, `"bond0.7" = {`, `"ilo" = {`)
}

func TestSecretsAreHiddenWhereverTheyAreWritten(t *testing.T) {
	dir := folderWith(t, map[string]string{"main.tf": oldRequirement + `
provider "foreman" {
  server_hostname = "user:s3cr3t@foreman.example.net"
  client_password = coalesce(var.password, "s3cr3t-${var.site}-s3cr3t") /* s3cr3t */
}
resource "foreman_host" "a" {
  name          = "a"
  root_password = 1234567890
  parameters    = { peer = foreman_host.b.name, "api-key" = "s3cr3t", db_pw = "s3cr3t" }
  comment       = "s3cr3t"
  interfaces_attributes {
    identifier = "ipmi"
    password   = lookup(var.passwords, "a", "s3cr3t")
  }
}
resource "foreman_host" "b" { shortname = "b" }
resource "foreman_user" "u" { password = "s3cr3t" }
`})
	printed := run(t, 0, dir)
	expect(t, printed, "+  root_password_wo_version = 1", "foreman_host.b.fqdn", `password_wo = "(hidden)"`)
	if strings.Contains(printed, "s3cr3t") || strings.Contains(printed, "1234567890") {
		t.Errorf("a secret was printed:\n%s", printed)
	}
}

// Each line that must be listed says so in a comment, which follows it through the rewrite.
const manualSteps = oldRequirement + `
resource "foreman_host" "vm" {
  name       = "vm"
  enable_bmc = false
  interfaces_attributes { # listed: this one has none
    primary = true
  }
}
resource "foreman_host" "twins" {
  name = "twins"
  interfaces_attributes { identifier = "eth0" }
  interfaces_attributes { identifier = "eth0" } # listed: two have this one
}
resource "foreman_katello_repository" "os" {
  docker_tags_whitelist = "9" # listed: set the list include_tags
}
resource "foreman_webhook" "w" { name = "w" }           # listed: Add event
data "foreman_parameter" "p" { name = "p" }             # listed: Add the parameter's owner
resource "foreman_templateinput" "i" {                  # listed: Add template_id
  name = "i"
}
resource "foreman_provisioningtemplate" "t" {
  dynamic "template_combinations_attributes" { # listed: hostgroup_ids = [...]
    for_each = var.groups
    content { hostgroup_id = template_combinations_attributes.value }
  }
}
module "far" { source = "../far" } # listed: outside the folder
module "near" { source = "./near" }
module "linked" { source = "./linked" } # listed: outside the folder
data "foreman_hostgroup" "g" { title = "g" }
resource "foreman_host" "some" {
  name                    = "some"
  managed                 = var.managed # listed: Limit the token's count or for_each
  manage_power_operations = var.power   # listed: boot = "none"
  interfaces_attributes { identifier = "eth0" }
  depends_on = [foreman_host.vm]
}
resource "terraform_data" "follows" {
  lifecycle {
    replace_triggered_by = [
      foreman_host.vm,       # listed: would REPLACE this resource
      foreman_host.some.name, # listed: would REPLACE this resource
      foreman_host.twins.id,
    ]
  }
}
locals {
  token  = foreman_host.vm.token                          # listed: now an attribute of foreman_build_token
  ip     = foreman_host.vm.interfaces_attributes[0].ip    # listed: interfaces["IDENTIFIER"]
  far    = module.far.host.interfaces_attributes[0].ip    # listed: interfaces["IDENTIFIER"]
  whole  = merge(foreman_host.twins, {})                  # listed: write fqdn for name and put id in tostring()
  group  = jsonencode([data.foreman_hostgroup.g])         # listed: Where it is read, put id in tostring()
  uuid   = jsondecode(foreman_host.vm.compute_attributes) # listed: only what its configuration declares
  role   = foreman_host.vm.parameters.role                # listed: only what its configuration declares
  nics   = jsonencode(foreman_host.some.interfaces_attributes) # listed: name is fqdn now
  any    = foreman_host.twins[var.attribute]              # listed: write fqdn for name
  mixed  = var.own ? foreman_host.twins : var.host        # listed: write fqdn for name
  keys   = [for nic in foreman_host.some.interfaces_attributes : nic.identifier] # listed: key in the map
  passed = { host = foreman_host.twins }
  circle = [local.circle]
  count  = length(foreman_host.some.interfaces_attributes)
  own    = var.host.interfaces_attributes
}
output "passed" { value = local.passed } # listed: write fqdn for name
`

func TestWhatCannotBeConvertedIsListedWithItsLine(t *testing.T) {
	files := map[string]string{"main.tf": manualSteps, "near/main.tf": ""}
	expectListed(t, files)
}

var listedLine = regexp.MustCompile(`# listed( below)?: (.*)`)

// expectListed checks that the lines of main.tf which say so are listed, and no others, before and after the file is written.
func expectListed(t *testing.T, files map[string]string) (printed string) {
	t.Helper()
	for _, flags := range [][]string{nil, {"-write"}} {
		dir := folderWith(t, files)
		check(t, os.Symlink(folderWith(t, map[string]string{"main.tf": oldRequirement}), filepath.Join(dir, "linked")))
		printed = run(t, 3, append(flags, dir)...)
		listed := 0
		for index, line := range strings.Split(read(t, dir, "main.tf"), "\n") {
			if match := listedLine.FindStringSubmatch(line); match != nil {
				listed++
				number := index + 1 + strings.Count(match[1], "below")
				if !regexp.MustCompile(fmt.Sprintf(`main\.tf:%d: .*%s`, number, regexp.QuoteMeta(match[2]))).MatchString(printed) {
					t.Errorf("line %d is not listed with %q:\n%s", number, match[2], printed)
				}
			}
		}
		if got := strings.Count(printed, "main.tf:"); got != listed {
			t.Errorf("%d lines are listed, want %d:\n%s", got, listed, printed)
		}
	}
	return printed
}

func TestSecondRunFinishesAfterManualSteps(t *testing.T) {
	dir := folderWith(t, map[string]string{"main.tf": oldRequirement + `
resource "foreman_host" "vm" {
  name = "vm"
  interfaces_attributes {
    primary = true
  }
}
resource "foreman_host" "never_built" {
  name  = "never-built"
  build = false
  interfaces_attributes {
    primary = true
  }
}
output "ip" { value = foreman_host.vm.interfaces_attributes[0].ip }
`})
	run(t, 3, "-write", dir)
	fixed := strings.ReplaceAll(read(t, dir, "main.tf"), "primary = true", "primary = true\nidentifier = \"ens3\"")
	check(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(fixed), 0o600))
	run(t, 0, "-write", dir)
	text := read(t, dir, "main.tf")
	expect(t, text, "ens3 = {", `foreman_host.vm.interfaces["ens3"].ip`)
	if tokens := strings.Count(text, `resource "foreman_build_token"`); tokens != 1 {
		t.Errorf("there are %d tokens, want one for vm alone:\n%s", tokens, text)
	}
}

func TestWhatIsNotToMoveIsLeftAlone(t *testing.T) {
	const beside = `terraform {
  required_providers {
    foreman     = { source = "terraform.local/metal/foreman" }
    foreman-old = { source = "terraform-coop/foreman" }
  }
}
provider "foreman-old" { server_hostname = "foreman.example.net" }
resource "foreman_webhook" "w" { provider = foreman-old }
resource "foreman_host" "stays" {
  provider   = foreman-old
  enable_bmc = true
}
resource "foreman_host" "new" { name = "new" }
output "name" { value = foreman_host.new.name }
`
	dir := folderWith(t, map[string]string{"main.tf": beside, ".terraform/modules/m/main.tf": oldRequirement, "notes.txt": oldRequirement})
	expect(t, run(t, 0, "-write", dir), "There is nothing to rewrite.")
}

func TestModulesBelowLinksAndModesSurvive(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"common/versions.tf":    oldRequirement,
		"site/main.tf":          `resource "foreman_host" "a" { name = "a" }`,
		"site/main_override.tf": `resource "foreman_host" "a" { enable_bmc = true }`,
	})
	link := filepath.Join(dir, "site/versions.tf")
	check(t, os.Symlink("../common/versions.tf", link))
	run(t, 0, "-write", dir)
	expect(t, read(t, dir, "common/versions.tf"), `foreman = { source = "terraform.local/metal/foreman" }`)
	expect(t, read(t, dir, "site/main.tf"), "record_only = true")
	if got := read(t, dir, "site/main_override.tf"); got != `resource "foreman_host" "a" {}` {
		t.Errorf("the override is now %s", got)
	}
	if _, err := os.Readlink(link); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
	if info, err := os.Stat(filepath.Join(dir, "site/main.tf")); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file's mode changed: %v, %v", info, err)
	}
}

func TestBadInputWritesNothing(t *testing.T) {
	dir := folderWith(t, map[string]string{"a.tf": oldRequirement, "b.tf": "\nresource \"foreman_host\" \"a\" {\n"})
	expect(t, run(t, 1, "-write", dir), "b.tf:2", "Nothing was written")
	if read(t, dir, "a.tf") != oldRequirement {
		t.Error("a file was written though another could not be read")
	}
	expect(t, run(t, 1, filepath.Join(dir, "a.tf")), "Name its folder")
	expect(t, run(t, 1, t.TempDir()), "there is no .tf file")
	expect(t, run(t, 2), "Usage:")
	expect(t, run(t, 2, dir, dir), "Usage:")
}

func TestTheProviderHasEveryTypeOfTheOldOne(t *testing.T) {
	const common = "architecture computeprofile computeresource defaulttemplate domain environment global_parameter hostgroup httpproxy image jobtemplate " +
		"katello_content_credential katello_content_view katello_lifecycle_environment katello_product katello_repository katello_sync_plan " +
		"media model operatingsystem parameter partitiontable provisioningtemplate smartproxy subnet templateinput user usergroup "
	w := acctest.NewWorkspace(t)
	w.Write("")
	result := acctest.StartCommand(t, w.Dir, w.Environment(), w.CLI.Path, "providers", "schema", "-json").Wait().Succeeded()
	schemas := acctest.ParseJSON(t, "schema", []byte(result.Stdout))
	for mode, old := range map[string]struct{ schemas, types string }{
		"resource": {"resource_schemas", common + "discovery_rule host override_value webhook webhooktemplate"},
		"data":     {"data_source_schemas", common + "puppetclass setting smartclassparameter templatekind"},
	} {
		for _, name := range slices.Sorted(strings.FieldsSeq(old.types)) {
			if !schemas.Get("provider_schemas", acctest.Source, old.schemas).Has("foreman_" + name) {
				t.Errorf("there is no %s foreman_%s", mode, name)
			}
		}
	}
}
