package migrate

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const byteOrderMark = "\ufeff"

// file is one file of a module, with its changes and notes.
type file struct {
	path string
	// bom is the byte-order mark, if any, and source is the rest.
	bom, source string
	blocks      hclsyntax.Blocks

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
	line        int
	text        string
	unsupported bool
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
		extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
		switch hidden := strings.HasPrefix(name, "."); {
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir(), hidden, extension != ".tf" && extension != ".tofu":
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
	visited := map[string]bool{}
	for folder := range folders {
		resolved, err := realPath(folder)
		if err != nil {
			return nil, err
		}
		visited[resolved] = true
	}
	var all []*file
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		newModule(folders[folder], visited).rewrite()
		all = append(all, folders[folder]...)
	}
	return all, nil
}

func load(path string) (*file, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, source: strings.TrimPrefix(string(content), byteOrderMark)}
	f.bom = string(content[:len(content)-len(f.source)])
	if !f.isJSON() {
		f.blocks, err = parse(path, f.source)
	}
	return f, err
}

func (f *file) isJSON() bool { return filepath.Ext(f.path) == ".json" }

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
func (f *file) newline() string {
	if first, _, _ := strings.Cut(f.source, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (f *file) rewritten() string {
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
