package acceptance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

// guide follows the fenced blocks of a page, as a reader would: it saves HCL, applies a diff to main.tf, and runs a script.
type guide struct {
	t    *testing.T
	w    *acctest.Workspace
	name string
	// blocks are those that are still to be followed.
	blocks []guideBlock
}

type guideBlock struct{ language, text string }

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	// exampleAddress matches the addresses that guides use, which no test may dial.
	exampleAddress = regexp.MustCompile(`192\.0\.2\.\d+|https?://[\w.-]*example\.net`)
)

// openGuide reads a page with the lab's values in place of the examples. The test fails unless it follows every block.
func openGuide(t *testing.T, w *acctest.Workspace, name string, toLab *strings.Replacer) *guide {
	t.Helper()
	page, err := os.ReadFile(acctest.RepoPath(t, "templates/guides/"+name+".md"))
	check(t, err)
	g := &guide{t: t, w: w, name: name}
	for _, match := range fencedBlock.FindAllStringSubmatch(toLab.Replace(string(page)), -1) {
		if address := exampleAddress.FindString(match[2]); address != "" {
			t.Fatalf("%s.md has the address %s, for which the lab has no stand-in", name, address)
		}
		g.blocks = append(g.blocks, guideBlock{language: match[1], text: match[2]})
	}
	t.Cleanup(func() {
		if len(g.blocks) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("%d blocks of %s.md were not followed", len(g.blocks), name)
		}
	})
	return g
}

// step follows the next block. Only a script has a result.
func (g *guide) step() (result acctest.Result, isScript bool) {
	g.t.Helper()
	if len(g.blocks) == 0 {
		g.t.Fatalf("%s.md has no more blocks", g.name)
	}
	block := g.blocks[0]
	g.blocks = g.blocks[1:]
	switch {
	case block.language == "sh":
		return g.runScript(block.text), true
	case block.language == "diff":
		g.patch(block.text)
	case strings.Contains(block.text, `module "rack"`):
		g.w.WriteFile("main.tf", block.text)
	default:
		g.w.WriteFile(fmt.Sprintf("%s-%d.tf", g.name, len(g.blocks)), block.text)
	}
	return result, false
}

// try follows the blocks up to the next script, and returns what that printed.
func (g *guide) try() acctest.Result {
	g.t.Helper()
	for {
		if result, isScript := g.step(); isScript {
			return result
		}
	}
}

// run is try for a script that must succeed.
func (g *guide) run() acctest.Result {
	g.t.Helper()
	return g.try().Succeeded()
}

func (g *guide) patch(diff string) {
	g.t.Helper()
	var before, after []string
	for line := range strings.SplitSeq(strings.TrimSuffix(diff, "\n"), "\n") {
		if line[0] != '+' {
			before = append(before, line[1:])
		}
		if line[0] != '-' {
			after = append(after, line[1:])
		}
	}
	configuration, old := g.w.ReadFile("main.tf"), strings.Join(before, "\n")
	if count := strings.Count(configuration, old); count != 1 {
		g.t.Fatalf("%s.md edits %q, which is %d times in:\n%s", g.name, old, count, configuration)
	}
	g.w.WriteFile("main.tf", strings.Replace(configuration, old, strings.Join(after, "\n"), 1))
}

// cliFunction makes "terraform" the CLI under test. Its init only links the modules, because the harness has installed the provider.
const cliFunction = `terraform() { if [ "$1" = init ]; then "$CLI" get; else "$CLI" "$@"; fi; }` + "\n"

func (g *guide) runScript(script string) acctest.Result {
	g.t.Helper()
	environment := append(g.w.Environment(), "CLI="+g.w.CLI.Path, "LC_ALL=C.UTF-8", "TF_CLI_ARGS_plan=-no-color", "TF_CLI_ARGS_apply=-no-color -auto-approve")
	return acctest.StartCommand(g.t, g.w.Dir, environment, "sh", "-ec", cliFunction+script).Wait()
}
