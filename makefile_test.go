package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// "go test" passes when a pattern matches nothing, so a renamed test would silently drop out of "make race".
func TestMakefileNamesOnlyTestsAndPackagesThatExist(t *testing.T) {
	t.Parallel()
	tests := testsByFolder(t)
	expectMatch := func(variable, pattern string, names []string) {
		if !slices.ContainsFunc(names, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("%s in the Makefile has %s, which matches no test", variable, pattern)
		}
	}
	for name := range strings.SplitSeq(makeVariable(t, "RACE_ACCEPTANCE"), "|") {
		expectMatch("RACE_ACCEPTANCE", "^TestAcc"+name, tests["acceptance"])
	}
	var all []string
	for _, names := range tests {
		all = append(all, names...)
	}
	for _, variable := range []string{"RACE_SKIP", "LONG_TESTS"} {
		for pattern := range strings.SplitSeq(makeVariable(t, variable), "|") {
			expectMatch(variable, pattern, all)
		}
	}
	for folder := range strings.FieldsSeq(makeVariable(t, "NO_RACE")) {
		if len(tests[folder]) == 0 {
			t.Errorf("NO_RACE in the Makefile has %s, which has no tests", folder)
		}
	}
}

func makeVariable(t *testing.T, name string) string {
	t.Helper()
	found := regexp.MustCompile(`(?m)^` + name + ` := (.+)`).FindSubmatch(read(t, "Makefile"))
	if found == nil {
		t.Fatalf("the Makefile does not set %s", name)
	}
	return strings.ReplaceAll(string(found[1]), "$$", "$")
}

var testFunction = regexp.MustCompile(`(?m)^func (Test\w+)\(`)

func testsByFolder(t *testing.T) map[string][]string {
	t.Helper()
	tests := map[string][]string{}
	check(t, fs.WalkDir(os.DirFS("."), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(file, "_test.go"):
			for _, match := range testFunction.FindAllSubmatch(read(t, file), -1) {
				tests[path.Dir(file)] = append(tests[path.Dir(file)], string(match[1]))
			}
		}
		return nil
	}))
	return tests
}
