// Package serve runs a provider for the CLI, without two costs that the plugin
// libraries add to every call: discarded trace logs, and memory that is never freed.
// It also does what a resource cannot do through those libraries: see plan.go.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// envWarningWait sets how long a warning waits for other hosts with the same cause.
const envWarningWait = "FOREMAN_WARNING_WAIT"

const defaultQuiet = 500 * time.Millisecond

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
	quiet, err := time.ParseDuration(cmp.Or(os.Getenv(envWarningWait), defaultQuiet.String()))
	if err != nil {
		return fmt.Errorf("%s must be a duration, such as 500ms or 0: %w", envWarningWait, err)
	}
	err = tf6server.Serve(address, func() tfprotov6.ProviderServer { return newServer(served, quiet) }, options...)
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
type server struct {
	frameworkServer
	warnings *warningMerger
	size     *runSize
}

func newServer(served provider.Provider, quiet time.Duration) server {
	framework := providerserver.NewProtocol6(served)().(frameworkServer) //nolint:forcetypeassert // any test of the provider would panic
	return server{framework, &warningMerger{quiet: quiet}, &runSize{}}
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
