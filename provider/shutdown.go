package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// defaultPowerTimeout leaves room for the slowest steps that have defaults of their own.
const defaultPowerTimeout = 20 * time.Minute

const powerTimeoutDescription = "How long the operation may take, such as `5m`. By default a change of power gets 2 minutes, " +
	"a graceful shutdown 10, and the whole operation 20."

// shutdownModel is how a resource turns a running machine off.
type shutdownModel struct {
	Shutdown    types.String `tfsdk:"shutdown"`
	GracePeriod types.String `tfsdk:"grace_period"`
}

// shutdownAttribute takes the choices with the default first.
func shutdownAttribute(choices ...power.Shutdown) schema.StringAttribute {
	return choiceAttribute("How a running machine is turned off: `graceful` asks its OS and fails if it does not stop, "+
		"`graceful_then_force` then cuts the power, and `force` cuts it at once.", choices...)
}

func gracePeriodAttribute() schema.StringAttribute {
	return schema.StringAttribute{
		Optional: true, Validators: parsedBy(parseDuration),
		MarkdownDescription: "How long the OS has for a graceful shutdown. Defaults to `10m`; where `timeouts` is set, to that time, or to half of it if force follows.",
	}
}

// timeoutOf is one of the methods of timeouts.Value.
type timeoutOf func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// configured returns the time that the user has set, or zero.
func (of timeoutOf) configured(ctx context.Context, diags *diag.Diagnostics) time.Duration {
	timeout, problems := of(ctx, 0)
	diags.Append(problems...)
	return timeout
}

// powerLimits lets a time-out that the user has set replace the defaults of each wait.
func (s *site) powerLimits(m shutdownModel, bmc reach.Settings, timeout time.Duration) power.Limits {
	grace := timeout
	if choice[power.Shutdown](m.Shutdown) == power.GracefulThenForce {
		grace /= 2
	}
	return power.Limits{
		Change: timeout,
		Grace:  cmp.Or(validated(m.GracePeriod, parseDuration), grace),
		Doubt:  cmp.Or(bmc.Timeout, s.installer.Machines.Defaults.Timeout),
	}
}

// overall is the limit of a whole operation.
func (m shutdownModel) overall(timeout time.Duration) time.Duration {
	return cmp.Or(timeout, defaultPowerTimeout+validated(m.GracePeriod, parseDuration))
}
