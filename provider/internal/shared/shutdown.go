package shared

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// defaultPowerTimeout leaves room for the slowest steps that have defaults of their own.
const defaultPowerTimeout = 20 * time.Minute

const PowerTimeoutDescription = "How long the operation may take, such as `5m`. By default a change of power gets 2 minutes, " +
	"a graceful shutdown 10, and the whole operation 20."

// ShutdownModel is how a resource turns a running machine off.
type ShutdownModel struct {
	Shutdown    types.String `tfsdk:"shutdown"`
	GracePeriod types.String `tfsdk:"grace_period"`
}

// ShutdownDescription describes the argument of that name.
const ShutdownDescription = "How a running machine is turned off: `graceful` asks its OS and fails if it does not stop, " +
	"`graceful_then_force` then cuts the power, and `force` cuts it at once."

// ShutdownAttribute takes the choices with the default first.
func ShutdownAttribute(choices ...power.Shutdown) schema.StringAttribute {
	return ChoiceAttribute(ShutdownDescription, choices...)
}

func GracePeriodAttribute() schema.StringAttribute {
	return schema.StringAttribute{
		Optional: true, Validators: ParsedBy(ParseDuration),
		MarkdownDescription: "How long the OS has for a graceful shutdown. Defaults to `10m`; " +
			"where `timeouts` is set, to that time, or to half of it if force follows.",
	}
}

// TimeoutOf is one of the methods of timeouts.Value.
type TimeoutOf func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// Configured returns the time that the user has set, or zero.
func (of TimeoutOf) Configured(ctx context.Context, diags *diag.Diagnostics) time.Duration {
	timeout, problems := of(ctx, 0)
	diags.Append(problems...)
	return timeout
}

// PowerLimits lets a time-out that the user has set replace the defaults of each wait.
func (p *ProviderData) PowerLimits(m ShutdownModel, bmc machine.Settings, timeout time.Duration) power.Limits {
	grace := timeout
	if Choice[power.Shutdown](m.Shutdown) == power.GracefulThenForce {
		grace /= 2
	}
	return power.Limits{
		Change: timeout,
		Grace:  cmp.Or(Validated(m.GracePeriod, ParseDuration), grace),
		Retry:  cmp.Or(bmc.Timeout, p.Installer.Machines.Defaults.Timeout),
	}
}

// Overall is the limit of a whole operation.
func (m ShutdownModel) Overall(timeout time.Duration) time.Duration {
	return cmp.Or(timeout, defaultPowerTimeout+Validated(m.GracePeriod, ParseDuration))
}
