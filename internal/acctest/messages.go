package acctest

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// messageSources are the folders whose strings can reach a user. The stand-in has Foreman's own messages.
var messageSources = []string{
	"provider", "foreman", "power", "internal/install", "internal/machine", "internal/marker", "internal/hosts", "lab/standin",
}

// sourceStrings returns the string literals in messageSources, without those of tests.
var sourceStrings = sync.OnceValues(func() ([]string, error) {
	root, err := moduleRoot()
	if err != nil {
		return nil, err
	}
	checkout := os.DirFS(root)
	var literals []string
	err = fs.WalkDir(checkout, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		isSource := slices.ContainsFunc(messageSources, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
		if !isSource || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(checkout, path)
		literals = append(literals, stringLiterals(source)...)
		return err
	})
	return literals, err
})

func stringLiterals(source []byte) (literals []string) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		_, kind, quoted := tokens.Scan()
		if kind == token.EOF {
			return literals
		}
		if text, err := strconv.Unquote(quoted); kind == token.STRING && err == nil {
			literals = append(literals, text)
		}
	}
}

// ExpectNoMessage fails the test if the command printed any of the texts. It also fails if a text is in no string of
// the provider's source, so that rewording a message cannot turn the check off. For a whole warning, prefer ExpectWarnings.
func (r Result) ExpectNoMessage(texts ...string) Result {
	r.t.Helper()
	literals, err := sourceStrings()
	check(r.t, err)
	for _, text := range texts {
		if !slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, text) }) {
			r.t.Fatalf("no string in the provider's source contains %q: give the test the message's new wording", text)
		}
	}
	return r.expectAbsent(texts)
}
