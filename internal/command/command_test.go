package command

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestArgumentsReachTheProgramAsWritten(t *testing.T) {
	const argument = `$(echo no); "a b" *`
	err := Command{"sh", "-c", `printf '%s' "$0"; exit 3`, argument}.Run(t.Context(), nil, nil)
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.HasSuffix(err.Error(), argument) {
		t.Errorf("got %v", err)
	}
}

func TestACommandGetsNoCredentials(t *testing.T) {
	for name, value := range map[string]string{
		"FOREMAN_PASSWORD": "first", "TF_VAR_password": "second", "TF_CLI_ARGS_apply": "-var=third", "MY_COPY": "hunter2", "KUBECONFIG": "kept",
	} {
		t.Setenv(name, value)
	}
	script := `printf '<%s>' "$FOREMAN_PASSWORD$TF_VAR_password$TF_CLI_ARGS_apply$MY_COPY" "$KUBECONFIG" "$FOREMAN_HOST_NAME"; false`
	err := Command{"sh", "-c", script}.Run(t.Context(), []string{"FOREMAN_HOST_NAME=node01"}, []string{"hunter2", ""})
	if err == nil || !strings.HasSuffix(err.Error(), "<><kept><node01>") {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorQuotesOnlyTheEndOfTheOutputAndNoSecret(t *testing.T) {
	err := Command{"sh", "-c", `echo start; seq 100000; echo "key hunter2" >&2; false`}.Run(t.Context(), nil, []string{"hunter2"})
	if err == nil || strings.Contains(err.Error(), "start") || !strings.HasSuffix(err.Error(), "100000\n  key (hidden)") || len(err.Error()) > 2*outputKept {
		t.Errorf("got %v", err)
	}
}

func TestACommandEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), exitWithin/100)
	defer cancel()
	if err := (Command{"sleep", "3600"}).Run(ctx, nil, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
