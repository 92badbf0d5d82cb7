// Package common holds what foreman_host and foreman_registered_host share:
// private state, parameters, timeouts, the lookup for an import and the reporting of errors.
package common

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// Change holds the state of one plan or apply of a host. State is nil for a create, and Config for a destroy.
type Change struct {
	Config, State, Plan hostattr.Values
	Private             *PrivateState
	Diags               *diag.Diagnostics
}

// Timeout picks one of a resource's timeouts, as timeouts.Value.Create does.
type Timeout func(timeouts.Value, context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// WithTimeout bounds ctx by one entry of a timeouts attribute, or by fallback if that is not set.
func WithTimeout(ctx context.Context, attribute attr.Value, pick Timeout, fallback time.Duration, diags *diag.Diagnostics) (context.Context, func()) {
	timeout, problems := pick(shared.ValueAs[timeouts.Value](attribute), ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, timeout)
}

// FindForImport returns the host, or nil after adding an error. name is empty if the host was given by its id.
func FindForImport(ctx context.Context, provider *shared.ProviderData, idOrName string, diags *diag.Diagnostics) (host *foreman.Host, name string) {
	client := provider.RequireHosts(diags)
	if client == nil {
		return nil, ""
	}
	name = strings.TrimSpace(idOrName)
	id, err := strconv.ParseInt(name, 10, 64)
	if err == nil && id > 0 {
		name = ""
		host, err = client.RecentHost(ctx, foreman.ID(id))
	} else {
		host, err = client.HostByName(ctx, name)
	}
	if err != nil {
		diags.AddError("Cannot import host "+idOrName,
			shared.Explain(err)+"\n\nImport a host by its id, its full name, or a short name that only one host has.")
	}
	return host, name
}
