// Package doccheck has the real CLI validate the HCL in the README, the guides
// and the examples.
//
// Loose arguments and blocks of other providers are checked for syntax alone, as
// is a fenced block that follows the comment <!-- syntax only -->.
package doccheck

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-foreman/internal/acctest"
)

func TestDocumentedHCLIsValid(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(acctest.RepoPath(t, "."))
	pages := map[string][]snippet{}
	for _, pattern := range []string{"README.md", "templates/guides/*.md", "modules/*/README.md", "examples/*/README.md"} {
		files := must(fs.Glob(checkout, pattern))(t)
		if len(files) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, file := range files {
			pages[file] = must(parsePage(file, string(must(fs.ReadFile(checkout, file))(t))))(t)
		}
	}
	err := fs.WalkDir(checkout, "examples", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".terraform":
			return fs.SkipDir
		case strings.HasSuffix(file, ".tf"), strings.HasSuffix(file, ".tfquery.hcl"):
			example := must(parseSnippet(file, 1, string(must(fs.ReadFile(checkout, file))(t))))(t)
			pages[path.Dir(file)] = append(pages[path.Dir(file)], example)
		}
		return nil
	})
	if err != nil || len(pages["examples/rack"]) == 0 {
		t.Fatalf("the examples were not found: %v", err)
	}
	for _, problem := range validate(t, pages) {
		t.Error(problem)
	}
	for _, page := range pages {
		for _, problem := range plannedSecrets(page) {
			t.Error(problem)
		}
	}
}

func TestMistakesInAPageAreFound(t *testing.T) {
	t.Parallel()
	const fence = "```hcl\n%s\n```\n"
	sound := fmt.Sprintf(fence+fence,
		`resource "foreman_host" "a" { name = "${var.prefix}-${random_pet.a.id}" }`,
		`output "fine" { value = [foreman_host.a.fqdn, file("missing.pem")] }`)
	// Each round holds mistakes that one stage of validation finds, since it hides those of the next.
	for _, mistakes := range []map[string]string{
		{"release": `module "rack" { source = "./foreman/modules/rack" }`},
		{
			"fqnd":        `output "typo" { value = foreman_host.a.fqnd }`,
			"surname":     `resource "foreman_host" "b" { surname = "b" }`,
			"Invalid url": `provider "foreman" { url = "ftp://foreman.example.net" }`,
		},
	} {
		pages := map[string][]snippet{}
		for want, hcl := range mistakes {
			pages[want] = must(parsePage("page.md", sound+fmt.Sprintf(fence, hcl)))(t)
		}
		problems := validate(t, pages)
		for want := range mistakes {
			if !strings.Contains(strings.Join(problems, "\n"), want) {
				t.Errorf("no problem mentions %q: %q", want, problems)
			}
		}
		if slices.ContainsFunc(problems, func(problem string) bool { return !strings.HasPrefix(problem, "page.md:8:") }) {
			t.Errorf("want problems in the third block alone, got %q", problems)
		}
	}
	if _, err := parsePage("page.md", "<!-- syntax only -->\n```hcl\nresource {\n```\n"); err == nil {
		t.Error("an unclosed block passed")
	}
}

// validate makes each snippet a child module of one configuration, so that the
// CLI runs once for all but those that only a root module may hold.
func validate(t *testing.T, pages map[string][]snippet) (problems []string) {
	w := acctest.NewWorkspace(t)
	if err := os.CopyFS(filepath.Join(w.Dir, "modules"), os.DirFS(acctest.RepoPath(t, "modules"))); err != nil {
		t.Fatal(err)
	}
	top, origins, calls := w.Dir, map[string]string{}, "variable \"unknown\" {}\n"
	check := func(folder string, args ...string) {
		w.Dir = filepath.Join(top, folder)
		defer func() { w.Dir = top }()
		if strings.Contains(w.ReadFile("main.tf"), "module \"") {
			if fetched := w.Try("get"); fetched.ExitCode != 0 {
				culprit := cmp.Or(origins[folder], origins[regexp.MustCompile(`snippet\d+`).FindString(fetched.Stderr)])
				problems = append(problems, culprit+": "+fetched.Stderr)
				return
			}
		}
		for _, diagnostic := range w.Diagnostics("validate", args...).All {
			if diagnostic.Severity != tfjson.DiagnosticSeverityError {
				continue
			}
			origin, code := origins[folder], ""
			if diagnostic.Range != nil && diagnostic.Snippet != nil {
				code = diagnostic.Snippet.Code
				if folder == "." {
					origin = origins[path.Dir(diagnostic.Range.Filename)]
				}
			}
			problems = append(problems, fmt.Sprintf("%s: %s: %s\n%s", origin, diagnostic.Summary, diagnostic.Detail, code))
		}
	}
	for _, page := range pages {
		for index := range page {
			whole := complete(page, index)
			if whole.needsV114 && (w.CLI.OpenTofu || !w.CLI.AtLeast("1.14")) {
				t.Logf("%s: only its syntax was checked, since it needs Terraform 1.14", whole.origin)
				continue
			}
			folder := fmt.Sprintf("snippet%d", len(origins))
			origins[folder] = whole.origin
			w.WriteFile(folder+"/main.tf", whole.text)
			switch {
			case whole.query != "":
				w.WriteFile(folder+"/main.tfquery.hcl", whole.query)
				check(folder, "-query")
			case whole.mustBeRoot:
				check(folder)
			default:
				calls += fmt.Sprintf("module %q {\nsource = \"./%[1]s\"\n%s = var.unknown\n}\n", folder, strings.Join(whole.inputs, " = var.unknown\n"))
			}
		}
	}
	w.Write(calls)
	check(".")
	return problems
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
