// Package command runs the programs that a configuration names. It is the only
// part of the provider that starts one.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// outputKept is how many bytes from the end of its output a failed command's error quotes.
	outputKept = 2000
	// exitWithin is how long a command gets to exit after SIGTERM.
	exitWithin = 5 * time.Second
)

// Command is a program and its arguments. No shell reads them.
type Command []string

// Find returns an error if the program does not exist or cannot be executed. An empty command passes.
func (c Command) Find() error {
	if len(c) == 0 {
		return nil
	}
	_, err := exec.LookPath(c[0])
	return err
}

// Run returns nil if the command exits with status 0. The command gets the provider's environment
// without its credentials, plus variables, each as NAME=value. No error quotes one of the secrets.
func (c Command) Run(ctx context.Context, variables, secrets []string) error {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	var output tail
	process := exec.CommandContext(ctx, c[0], c[1:]...) //nolint:gosec // running the configured command is the purpose
	process.Env = append(withoutCredentials(os.Environ(), secrets), variables...)
	process.Stdout = &output
	process.Stderr = &output
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = exitWithin

	err := process.Run()
	// ErrWaitDelay means that the command succeeded, and left a child running.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if text := output.text(secrets); text != "" {
		return fmt.Errorf("%w. The end of its output:\n\n%s", err, text)
	}
	return err
}

// withoutCredentials drops the provider's own variables, Terraform's input variables, and any that holds a secret.
func withoutCredentials(environment, secrets []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "FOREMAN_") || strings.HasPrefix(name, "TF_VAR_") || strings.HasPrefix(name, "TF_CLI_ARGS") ||
			slices.Contains(secrets, value)
	})
}

// tail keeps the end of what is written to it. It keeps more than is shown, so that no secret is cut in two before it is hidden.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-4*outputKept):]
	return len(data), nil
}

// text is indented, because Terraform rewraps lines that are not.
func (t *tail) text(secrets []string) string {
	text := string(t.kept)
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "(hidden)")
	}
	text = strings.TrimSpace(strings.ToValidUTF8(text[max(0, len(text)-outputKept):], ""))
	if text == "" {
		return ""
	}
	return "  " + strings.ReplaceAll(text, "\n", "\n  ")
}
