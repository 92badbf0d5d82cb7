// Package serve runs a provider for the CLI, without two costs that the plugin
// libraries add to every call: discarded trace logs, and memory that is never freed.
package serve

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// Provider serves until the CLI exits, or with debug until it is interrupted.
func Provider(address string, served provider.Provider, debug bool) error {
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	} else if os.Getenv("TF_LOG") == "" && os.Getenv("TF_LOG_PROVIDER") == "" {
		for _, logger := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
			_ = os.Setenv(logger, "off") // it fails only for an invalid name
		}
	}
	err := tf6server.Serve(address, func() tfprotov6.ProviderServer { return newServer(served) }, options...)
	if closer, ok := served.(io.Closer); ok {
		return errors.Join(err, closer.Close())
	}
	return err
}

// frameworkServer includes the calls that the protocol library looks for by type assertion.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// server gives the framework a detachable copy of the context of each call that a plan makes for every
// resource. The framework keeps all contexts until it exits, and with them their
// loggers and streams. Applies keep theirs, since a shared poll logs through one.
type server struct{ frameworkServer }

func newServer(served provider.Provider) server {
	return server{providerserver.NewProtocol6(served)().(frameworkServer)} //nolint:forcetypeassert // any test of the provider would panic
}

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return callDetachable(ctx, s.frameworkServer.ValidateResourceConfig, req)
}

func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	return callDetachable(ctx, s.frameworkServer.UpgradeResourceState, req)
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return callDetachable(ctx, s.frameworkServer.ReadResource, req)
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return callDetachable(ctx, s.frameworkServer.PlanResourceChange, req)
}

// callDetachable calls with a context that is cancelled when ctx is, and that holds no reference to it afterwards.
func callDetachable[Request, Response any](ctx context.Context, call func(context.Context, Request) (Response, error), req Request) (Response, error) {
	own, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	detachable := &detachableContext{Context: own}
	detachable.values.Store(&ctx)
	defer detachable.values.Store(nil)
	return call(detachable, req)
}

type detachableContext struct {
	context.Context
	values atomic.Pointer[context.Context]
}

func (l *detachableContext) Value(key any) any {
	if values := l.values.Load(); values != nil {
		return (*values).Value(key)
	}
	return nil
}
