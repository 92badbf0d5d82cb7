package acctest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Result is what a finished command printed.
type Result struct {
	t              testing.TB
	name           string
	ExitCode       int // -1 after a kill
	Stdout, Stderr string
}

// Text is both streams with each run of white space as one space, which undoes
// the CLI's wrapping of diagnostics and its alignment of plans.
func (r Result) Text() string { return unwrap(r.Stdout + "\n" + r.Stderr) }

func unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }

// Contains reports whether the command printed the text, however it was wrapped.
func (r Result) Contains(text string) bool { return strings.Contains(r.Text(), unwrap(text)) }

// Expect fails the test unless the command printed each text.
func (r Result) Expect(texts ...string) Result {
	r.t.Helper()
	if missing := slices.DeleteFunc(slices.Clone(texts), r.Contains); len(missing) > 0 {
		r.t.Fatalf("%s did not print %q:\n%s", r.name, missing, r)
	}
	return r
}

// ExpectNot fails the test if the command printed any of the texts.
func (r Result) ExpectNot(texts ...string) Result {
	r.t.Helper()
	if index := slices.IndexFunc(texts, r.Contains); index >= 0 {
		r.t.Fatalf("%s printed %q:\n%s", r.name, texts[index], r)
	}
	return r
}

// lostProviderSummaries are the CLI's words for a call that got no answer. For a
// provider that died, they depend on whether the CLI first notices the closed
// connection or the exit.
var lostProviderSummaries = []string{"Plugin did not respond", "Request cancelled", "Plugin error"}

// LostProvider reports whether the CLI says that a call to the provider got no answer.
func (r Result) LostProvider() bool { return slices.ContainsFunc(lostProviderSummaries, r.Contains) }

// ExpectNoCrash fails the test if the provider died, or if the CLI blames it for an error.
func (r Result) ExpectNoCrash() Result {
	r.t.Helper()
	return r.ExpectNot("panic:", "This is a bug in the provider").ExpectNot(lostProviderSummaries...)
}

// Succeeded fails the test unless the command exited with 0.
func (r Result) Succeeded() Result {
	r.t.Helper()
	if r.ExitCode != 0 {
		r.t.Fatalf("%s exited with %d:\n%s", r.name, r.ExitCode, r)
	}
	return r
}

// Failed fails the test unless the command ended in an error that holds each
// text. A crash, or an error that blames the provider itself, does not count.
func (r Result) Failed(texts ...string) Result {
	r.t.Helper()
	if r.ExitCode != 1 {
		r.t.Fatalf("%s exited with %d, want an error with %q:\n%s", r.name, r.ExitCode, texts, r)
	}
	// Standard output is left out because the plan there repeats the configuration.
	failure := r
	failure.Stdout = ""
	failure.ExpectNoCrash().Expect(texts...)
	return r
}

func (r Result) String() string { return r.Stdout + r.Stderr }

// Command is a process that a test has started.
type Command struct {
	t              testing.TB
	name           string
	process        *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
}

// StartCommand runs any program in the background, and kills it at the end of
// the test if need be. A nil environment is that of the test.
func StartCommand(t testing.TB, dir string, environment []string, program string, args ...string) *Command {
	t.Helper()
	ctx, cancel := commandContext(t)
	c := &Command{t: t, name: strings.Join(append([]string{program}, args...), " "), done: make(chan struct{})}
	t.Cleanup(func() {
		cancel()
		<-c.done
	})
	c.process = exec.CommandContext(ctx, program, args...)
	c.process.Dir, c.process.Env = dir, environment
	c.process.Stdout, c.process.Stderr = &c.stdout, &c.stderr
	c.process.WaitDelay = 10 * time.Second
	if err := c.process.Start(); err != nil {
		close(c.done)
		t.Fatal(err)
	}
	go func() {
		defer close(c.done)
		_ = c.process.Wait() // Result carries the exit code
	}()
	return c
}

// commandContext ends just before "go test" would time out, so that a command
// that hangs fails its own test and shows what it printed.
func commandContext(t testing.TB) (context.Context, context.CancelFunc) {
	if test, ok := t.(*testing.T); ok {
		if deadline, limited := test.Deadline(); limited {
			return context.WithDeadline(context.Background(), deadline.Add(-5*time.Second))
		}
	}
	return context.WithCancel(context.Background())
}

var overridesWarning = regexp.MustCompile(`(?s)Warning: Provider development overrides are in effect.*?published\s+releases\.`)

// SoFar returns what the command has printed until now.
func (c *Command) SoFar() Result {
	return Result{
		t: c.t, name: c.name,
		Stdout: overridesWarning.ReplaceAllStringFunc(c.stdout.String(), dropUnlessJSON),
		Stderr: overridesWarning.ReplaceAllStringFunc(c.stderr.String(), dropUnlessJSON),
	}
}

func dropUnlessJSON(warning string) string {
	if strings.Contains(warning, `"@module"`) {
		return warning
	}
	return ""
}

// Wait returns once the command has ended, however it did.
func (c *Command) Wait() Result {
	<-c.done
	result := c.SoFar()
	result.ExitCode = c.process.ProcessState.ExitCode()
	return result
}

// Running reports whether the command has yet to end.
func (c *Command) Running() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// Until polls until the condition holds, and fails the test if the command ends first.
func (c *Command) Until(what string, condition func() bool) {
	c.t.Helper()
	Eventually(c.t, what, func() bool {
		running := c.Running()
		if condition() {
			return true
		}
		if !running {
			c.t.Fatalf("%s ended before %s:\n%s", c.name, what, c.Wait())
		}
		return false
	})
}

// UntilPrinted waits until the command has printed the text.
func (c *Command) UntilPrinted(text string) {
	c.t.Helper()
	c.Until("it printed "+strconv.Quote(text), func() bool { return c.SoFar().Contains(text) })
}

// Interrupt is one press of Ctrl-C. Like Signal and KillProvider, it may be
// called from any goroutine, such as that of a fault.
func (c *Command) Interrupt() { c.Signal(os.Interrupt) }

// Signal signals the command itself, and none of its children.
func (c *Command) Signal(signal os.Signal) {
	if err := c.process.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		c.t.Errorf("signalling %s: %v", c.name, err)
	}
}

// KillProvider ends the CLI's child processes, as a crash would.
func (c *Command) KillProvider() {
	children, err := exec.Command("pgrep", "-P", strconv.Itoa(c.process.Process.Pid)).Output()
	if err != nil {
		c.t.Errorf("finding the provider under %s with pgrep: %v", c.name, err)
	}
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
		}
	}
}

// transcript is a buffer that can be read while a process writes to it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
