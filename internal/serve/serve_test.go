package serve

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"weak"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-foreman/provider"
)

type loggerKey struct{}

func TestACallSeesTheValuesAndTheCancellationOfItsContext(t *testing.T) {
	ctx, interrupt := context.WithCancel(context.WithValue(t.Context(), loggerKey{}, "logger"))
	value, err := callDetachable(ctx, func(detachable context.Context, key loggerKey) (any, error) {
		child, cancel := context.WithCancel(detachable)
		defer cancel()
		interrupt()
		<-child.Done()
		return child.Value(key), context.Cause(child)
	}, loggerKey{})
	if value != "logger" || !errors.Is(err, context.Canceled) {
		t.Errorf("the call saw %v and %v, want the logger and a cancellation", value, err)
	}
}

func TestTheServerKeepsNothingOfAFinishedCall(t *testing.T) {
	served := newServer(provider.New("test")(), 0)
	logger := new([1024]byte)
	kept := weak.Make(logger)
	request := &tfprotov6.ReadResourceRequest{TypeName: "foreman_nothing"}
	if _, err := served.ReadResource(context.WithValue(t.Context(), loggerKey{}, logger), request); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if kept.Value() != nil {
		t.Error("a value of the call's context is still in memory")
	}
	runtime.KeepAlive(served)
}
