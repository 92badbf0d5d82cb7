package migrate_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReadOnlyOrSharedFilesStopTheWholeWrite(t *testing.T) {
	const outputs = `output "o" { value = [foreman_host.a.name, foreman_host.b.name] }`
	files := map[string]string{
		"a/main.tf":         oldRequirement + `resource "foreman_host" "a" { name = "a" }`,
		"b/main.tf":         oldRequirement + `resource "foreman_host" "b" { name = "b" }`,
		"common/outputs.tf": outputs,
	}
	dir := folderWith(t, files)
	check(t, os.Chmod(filepath.Join(dir, "b/main.tf"), 0o440))
	expect(t, run(t, 1, "-write", dir), "main.tf is read-only", "Nothing was written")
	check(t, os.Chmod(filepath.Join(dir, "b/main.tf"), 0o640))

	for _, site := range []string{"a", "b"} {
		check(t, os.Symlink("../common/outputs.tf", filepath.Join(dir, site, "outputs.tf")))
	}
	expect(t, run(t, 1, "-write", filepath.Join(dir, "a")), "outputs.tf is a link to", "Nothing was written")
	expect(t, run(t, 1, "-write", dir), "need different changes", "Nothing was written")

	for name, want := range files {
		if got := read(t, dir, name); got != want {
			t.Errorf("%s is now:\n%s", name, got)
		}
	}
	if temps, _ := filepath.Glob(filepath.Join(dir, "*/.*")); len(temps) > 0 {
		t.Errorf("temporary files are left: %q", temps)
	}
}
