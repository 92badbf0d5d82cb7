package acceptance

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

func startTrace(w *acctest.Workspace) {
	w.Setenv("TF_LOG", "TRACE")
	w.Setenv("TF_LOG_PATH", filepath.Join(w.Dir, "trace.log"))
}

func readTrace(t *testing.T, w *acctest.Workspace) string {
	t.Helper()
	trace := w.ReadFile("trace.log")
	if !strings.Contains(trace, "Foreman request") {
		t.Fatal("the log has nothing from the provider")
	}
	return trace
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{20,}`)

// withDecoded appends what a text holds in base64, as headers and private state do, to any depth.
func withDecoded(text string) string {
	var decoded strings.Builder
	for _, run := range base64Run.FindAllString(text, -1) {
		raw, _ := base64.RawStdEncoding.DecodeString(run) // what comes before an error is enough
		decoded.WriteString(withDecoded(string(raw)) + "\n")
	}
	return text + decoded.String()
}

// expectSignInHidden searches the state and the log of startTrace. The log has
// every error too, which the text of one of them is there to prove.
func expectSignInHidden(t *testing.T, w *acctest.Workspace, knownError string, secrets ...string) {
	t.Helper()
	trace := readTrace(t, w)
	if !strings.Contains(trace, knownError) {
		t.Errorf("the log lacks the error %q, so it shows nothing about errors", knownError)
	}
	banned := formsOf(secrets)
	for _, secret := range secrets {
		banned = append(banned, strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]")) // as Go prints a key
	}
	for place, text := range map[string]string{"the log": trace, "the state": w.RawState()} {
		expectNone(t, place, text+decodedWords(text), banned)
	}
}

// formsOf returns each secret in clear, in hexadecimal, and as the start of its digests.
func formsOf(secrets []string) (forms []string) {
	for _, secret := range secrets {
		raw := []byte(secret)
		forms = append(forms, secret, fmt.Sprintf("%x", raw), fmt.Sprintf("%.8x", md5.Sum(raw)), fmt.Sprintf("%.8x", sha1.Sum(raw)),
			fmt.Sprintf("%.8x", sha256.Sum256(raw)), fmt.Sprintf("%.8x", sha512.Sum512(raw)))
	}
	return forms
}

// decodedWords is quick because a trace, though long, has few different words.
func decodedWords(text string) string {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		words[word] = true
	}
	return withDecoded(strings.Join(slices.Collect(maps.Keys(words)), " "))
}

func expectNone(t *testing.T, place, text string, banned []string) {
	t.Helper()
	for _, form := range banned {
		if index := strings.Index(text, form); index >= 0 {
			t.Errorf("%s holds %q: %q", place, form, text[max(0, index-60):min(len(text), index+60)])
		}
	}
}
