package migrate

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const byteOrderMark = "\ufeff"

var (
	configurationFile = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)
	overrideFile      = regexp.MustCompile(`(^|_)override\.(tf|tofu)(\.json)?$`)
	testFile          = regexp.MustCompile(`\.(tf|tofu)test\.hcl$`)
)

// file is one file of a module, with its changes and notes.
type file struct {
	path string
	// bom is the byte-order mark, if any, and source is the rest in native syntax.
	bom, source string
	blocks      hclsyntax.Blocks
	// json is nil for a file in native syntax.
	json *jsonSource

	changes []change
	notes   []note
}

// change is a top-level block and its new text.
type change struct {
	block         *hclsyntax.Block
	before, after string
}

// note is something that the user has to do.
type note struct {
	line int
	text string
}

// rewriteTree works out the changes to each module in and below a folder.
func rewriteTree(root string) ([]*file, error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file. Name its folder, since the files of a module refer to each other", root)
	}
	folders := map[string][]*file{}
	// The trailing separator makes WalkDir follow a root that is a symbolic link.
	top := root + string(filepath.Separator)
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		name := entry.Name()
		switch hidden := strings.HasPrefix(name, "."); {
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir(), hidden, !configurationFile.MatchString(name) && !testFile.MatchString(name):
			return nil
		}
		f, err := load(path)
		folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], f)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w\nNothing was written", err)
	}
	if len(folders) == 0 {
		return nil, fmt.Errorf("there is no .tf file in or below %s", root)
	}
	return rewriteFolders(folders)
}

func rewriteFolders(folders map[string][]*file) (all []*file, err error) {
	// A folder of nothing but tests belongs to the module above it.
	for folder, files := range folders {
		above := filepath.Dir(folder)
		if above != folder && folders[above] != nil && !slices.ContainsFunc(files, func(f *file) bool { return !f.isTest() }) {
			folders[above] = append(folders[above], files...)
			delete(folders, folder)
		}
	}
	modules := map[string]*module{}
	for folder, files := range folders {
		resolved, err := realPath(folder)
		if err != nil {
			return nil, err
		}
		modules[resolved] = newModule(files)
	}
	for _, m := range modules {
		m.findCalls(modules)
	}
	for _, folder := range slices.Sorted(maps.Keys(modules)) {
		modules[folder].rewrite()
		all = append(all, modules[folder].files...)
	}
	return all, nil
}

func load(path string) (*file, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return newFile(path, string(content))
}

func newFile(path, content string) (f *file, err error) {
	f = &file{path: path, source: strings.TrimPrefix(content, byteOrderMark)}
	f.bom = content[:len(content)-len(f.source)]
	if filepath.Ext(path) != ".json" {
		f.blocks, err = parse(path, f.source)
		return f, err
	}
	f.json, f.source, err = readJSON(path, f.source)
	if err != nil {
		return f, err
	}
	f.blocks, err = parse(path, f.source)
	if err != nil || len(f.blocks) != len(f.json.places) {
		return f, fmt.Errorf("%s has an argument twice, or one whose name is not valid. terraform validate shows which", path)
	}
	return f, nil
}

func (f *file) overrides() bool { return overrideFile.MatchString(filepath.Base(f.path)) }
func (f *file) isTest() bool    { return testFile.MatchString(f.path) }

// realPath is absolute, and has no symbolic link in it.
func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func parse(path, source string) (hclsyntax.Blocks, error) {
	parsed, problems := hclsyntax.ParseConfig([]byte(source), path, hcl.InitialPos)
	body, ok := parsed.Body.(*hclsyntax.Body)
	if problems.HasErrors() || !ok {
		return nil, problems
	}
	return body.Blocks, nil
}

// newline is the line ending that the file starts with.
func (f *file) newline() string { return newlineOf(f.source) }

func newlineOf(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (f *file) rewritten() string {
	if f.json != nil {
		return f.bom + f.json.root.formattedLike(f.json.text)
	}
	var text strings.Builder
	text.WriteString(f.bom)
	done := 0
	for _, c := range f.changes {
		start := c.block.Range().Start.Byte
		text.WriteString(f.source[done:start] + c.after)
		done = start + len(c.before)
	}
	return text.String() + f.source[done:]
}
