package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// save writes each new file in full beside its original, and only then swaps them in.
func save(root string, files []*file) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return len(f.changes) == 0 })
	// required_providers goes last, so that a run that is interrupted can be repeated.
	rank := func(f *file) int {
		return min(0, slices.IndexFunc(f.changes, func(c change) bool { return c.block.Type == "terraform" }))
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(rank(a), rank(b)) })

	type swap struct{ temp, target string }
	var swaps []swap
	byTarget := map[string]*file{}
	for _, f := range files {
		target, err := f.target(root)
		if err != nil {
			return fmt.Errorf("%w\nNothing was written", err)
		}
		if duplicate := byTarget[target]; duplicate != nil && duplicate.rewritten() != f.rewritten() {
			return fmt.Errorf("%s and %s are one file, and their modules need different changes to it. "+
				"Put a copy in place of the link, and run again.\nNothing was written", duplicate.path, f.path)
		}
		byTarget[target] = f
		temp, err := writeTemp(target, f.rewritten())
		defer func() { _ = os.Remove(temp) }() // it is gone once it has been swapped in
		if err != nil {
			return fmt.Errorf("writing %s: %w\nNothing was written", f.path, err)
		}
		swaps = append(swaps, swap{temp, target})
	}
	for _, s := range swaps {
		if err := os.Rename(s.temp, s.target); err != nil {
			return fmt.Errorf("%w\nEach file is either unchanged or fully rewritten. Run again to finish", err)
		}
	}
	return nil
}

// target is the real file to replace, if this run may change it.
func (f *file) target(root string) (string, error) {
	top, rootErr := realPath(root)
	target, err := realPath(f.path)
	if err := cmp.Or(rootErr, err); err != nil {
		return "", err
	}
	// Other configurations that share it would be left half moved.
	if below, err := filepath.Rel(top, target); err != nil || !filepath.IsLocal(below) {
		return "", fmt.Errorf("%s is a link to %s, which is outside %s. "+
			"Name a folder that contains it and every module that shares it, or put a copy in place of the link", f.path, target, root)
	}
	// A rename would ignore the file's permissions.
	info, err := os.Stat(target)
	if err == nil && info.Mode().Perm()&0o200 == 0 {
		err = fmt.Errorf("%s is read-only. Make it writable and run again, or change what generates it", f.path)
	}
	return target, err
}

func writeTemp(target, content string) (string, error) {
	original, err := os.Stat(target)
	if err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".migrate-*")
	if err != nil {
		return "", err
	}
	_, err = temp.WriteString(content)
	return temp.Name(), errors.Join(err, temp.Chmod(original.Mode().Perm()), temp.Sync(), temp.Close())
}
