package migrate

import (
	"cmp"
	"errors"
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

// file is one file of a module, and what is to become of it.
type file struct {
	path string
	// mark is the byte-order mark, if any, and source is the rest.
	mark, source string
	blocks       hclsyntax.Blocks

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
	line      int
	text      string
	unoffered bool
}

// rewriteTree works out the changes to each module in and below a folder.
func rewriteTree(root string) ([]*file, error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file. Name its folder, since the files of a module refer to each other", root)
	}
	folders := map[string][]*file{}
	// The separator has a link to a folder followed.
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
	var all []*file
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		newModule(root, folders[folder]).rewrite()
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
	f.mark = string(content[:len(content)-len(f.source)])
	if filepath.Ext(path) == ".json" {
		if before, _, found := strings.Cut(f.source, "foreman"); found {
			f.notes = []note{{line: 1 + strings.Count(before, "\n"), text: "JSON is not rewritten. Make the same changes here, or in what generates this file."}}
		}
		return f, nil
	}
	f.blocks, err = parse(path, f.source)
	return f, err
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
	text.WriteString(f.mark)
	done := 0
	for _, c := range f.changes {
		start := c.block.Range().Start.Byte
		text.WriteString(f.source[done:start] + c.after)
		done = start + len(c.before)
	}
	return text.String() + f.source[done:]
}

// save writes each new file in full beside its original, and only then swaps them in.
func save(files []*file) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return len(f.changes) == 0 })
	// required_providers goes last, so that a run that is cut short can be repeated.
	rank := func(f *file) int {
		return min(0, slices.IndexFunc(f.changes, func(c change) bool { return c.block.Type == "terraform" }))
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(rank(a), rank(b)) })

	type swap struct{ draft, target string }
	var swaps []swap
	for _, f := range files {
		target, err := filepath.EvalSymlinks(f.path)
		if err != nil {
			return err
		}
		draft, err := writeDraft(target, f.rewritten())
		defer func() { _ = os.Remove(draft) }() // it is gone once it has been swapped in
		if err != nil {
			return fmt.Errorf("writing %s: %w\nNothing was written", f.path, err)
		}
		swaps = append(swaps, swap{draft, target})
	}
	for _, s := range swaps {
		if err := os.Rename(s.draft, s.target); err != nil {
			return fmt.Errorf("%w\nEach file is whole, old or new. Run again to finish", err)
		}
	}
	return nil
}

func writeDraft(target, content string) (string, error) {
	original, err := os.Stat(target)
	if err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".migrate-*")
	if err != nil {
		return "", err
	}
	_, err = draft.WriteString(content)
	return draft.Name(), errors.Join(err, draft.Chmod(original.Mode().Perm()), draft.Sync(), draft.Close())
}
