package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// change holds the state of one plan or apply of a foreman_host.
type change struct {
	common.Change
	sources planSources
	// groups has the defaults of the host groups that the apply has read.
	groups map[foreman.ID]*foreman.Host
	// view is what a configured content_view_environment_id stands for.
	view foreman.ViewEnvironment
	// kickstartCopy is the id that the configured kickstart repository has in the host's content view.
	kickstartCopy foreman.ID
}

// newChange starts a change to a host that is not in the state.
func newChange(ctx context.Context, config tftypes.Value, diags *diag.Diagnostics) *change {
	return &change{Change: common.Change{Config: hostattr.Table.Decode(ctx, config, diags), Private: &common.PrivateState{}, Diags: diags}}
}

// loadState adds the prior state, if there is one.
func (c *change) loadState(ctx context.Context, state tftypes.Value, private shared.PrivateState) {
	c.State = hostattr.Table.Decode(ctx, state, c.Diags)
	if c.State != nil {
		c.Private = new(common.PrivateKey.Get(ctx, private, c.Diags))
	}
}

// name is the host's name for messages.
func (c *change) name() string {
	if c.Config.IsUnknown(hostattr.Name) {
		return c.State.Text(hostattr.Name)
	}
	return c.Config.Text(hostattr.Name)
}

// summary is the summary of an error, such as "Cannot create host node01".
func (c *change) summary(verb string) string {
	return strings.TrimSpace(fmt.Sprintf("Cannot %s host %s", verb, c.name()))
}

// planMayDiffer reports whether the plan changes any of the fields, or may.
func (c *change) planMayDiffer(fields ...*hostattr.Field) bool {
	return c.Plan.MayDiffer(c.State, fields...)
}

// planChanges reports whether the planned value is not exactly the prior one.
func (c *change) planChanges(f *hostattr.Field) bool { return c.Plan.Changed(c.State, f) }

// markUnknown leaves those of the fields that are not configured to the apply.
func (c *change) markUnknown(fields ...*hostattr.Field) { c.Plan.MarkUnknown(c.Config, fields...) }
