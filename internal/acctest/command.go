package acctest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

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
