package doccheck

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

var (
	relativeLink = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	headingLine  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadToPagesAndHeadings(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(acctest.RepoPath(t, "."))
	links := 0
	for _, pattern := range []string{"*.md", "contributing/*.md", "docs/*.md", "docs/*/*.md", "modules/*/README.md", "examples/*/README.md"} {
		for _, page := range must(fs.Glob(checkout, pattern))(t) {
			for _, link := range relativeLink.FindAllStringSubmatch(string(must(fs.ReadFile(checkout, page))(t)), -1) {
				links++
				if !leadsSomewhere(checkout, page, link[1]) {
					t.Errorf("%s links to %s, which does not exist", page, link[1])
				}
			}
		}
	}
	if links == 0 {
		t.Error("no link was found")
	}
}

func leadsSomewhere(checkout fs.FS, page, link string) bool {
	file, anchor, hasAnchor := strings.Cut(link, "#")
	target := page
	if file != "" {
		target = path.Join(path.Dir(page), file)
	}
	if !hasAnchor {
		_, err := fs.Stat(checkout, target)
		return err == nil
	}
	text, _ := fs.ReadFile(checkout, target) // a missing file has no headings
	return strings.Contains(string(text), `id="`+anchor+`"`) ||
		slices.ContainsFunc(headingLine.FindAllStringSubmatch(string(text), -1), func(heading []string) bool {
			return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
		})
}
