package execution

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/job"
	"terraform-provider-foreman/provider/internal/shared"
)

// What the resource and the action have in common.
const (
	jobType        = "foreman_job"
	defaultTimeout = time.Hour

	waitsDoc = "It waits for the job, and fails unless that succeeds on every host."
	needsDoc = "\n\nIt needs the foreman_remote_execution plugin. Foreman permissions: `view_hosts`, `view_smart_proxies`, `view_job_templates`, " +
		"`view_job_invocations`, `create_job_invocations` and `create_template_invocations`"
	templateDoc = "The job template."
	hostsDoc    = "The hosts to run it on."
	inputsDoc   = "The values of the template's inputs. Foreman shows them with the job."
	secretsDoc  = "The values of inputs that have `hidden_value`. They are never stored in the state or in a plan. " +
		"With any, an error does not quote the job's output."
	userDoc     = "The user that runs it on the hosts. Defaults to the template's, or to Foreman's setting."
	parallelDoc = "How many hosts run it at once. Defaults to all."
	timeoutDoc  = "How long to wait for the job, which goes on after that. Defaults to `1h`."
)

var (
	validHosts    = append(shared.ValidIDs(), setvalidator.SizeAtLeast(1))
	validInputs   = []validator.Map{mapvalidator.NoNullValues()}
	validUser     = shared.ParsedBy(shared.ParseNotBlank)
	validParallel = []validator.Int64{int64validator.AtLeast(1)}
)

type jobArguments struct {
	TemplateID    types.Int64  `tfsdk:"job_template_id"`
	HostIDs       types.Set    `tfsdk:"host_ids"`
	Inputs        types.Map    `tfsdk:"inputs"`
	SecretInputs  types.Map    `tfsdk:"inputs_wo"`
	EffectiveUser types.String `tfsdk:"effective_user"`
	MaxParallel   types.Int64  `tfsdk:"max_parallel"`
}

func (a jobArguments) validate(diags *diag.Diagnostics) {
	plain := a.Inputs.Elements()
	for name := range a.SecretInputs.Elements() {
		if plain[name] != nil {
			diags.AddAttributeError(path.Root("inputs").AtMapKey(name), "An input is given twice", "Remove it from inputs, since inputs_wo has it too.")
		}
	}
}

// run adds an error unless the job has succeeded on every host.
func (a jobArguments) run(
	ctx context.Context, provider *shared.ProviderData, request job.Request, timeout shared.TimeoutOf, diags *diag.Diagnostics,
) foreman.ID {
	request.TemplateID = foreman.ID(a.TemplateID.ValueInt64())
	request.EffectiveUser, request.MaxParallel = a.EffectiveUser.ValueString(), int(a.MaxParallel.ValueInt64())
	for _, id := range a.HostIDs.Elements() {
		request.Hosts = append(request.Hosts, foreman.ID(shared.ValueAs[types.Int64](id).ValueInt64()))
	}
	diags.Append(a.Inputs.ElementsAs(ctx, &request.Inputs, false)...)
	diags.Append(a.SecretInputs.ElementsAs(ctx, &request.SecretInputs, false)...)
	limit, problems := timeout(ctx, defaultTimeout)
	diags.Append(problems...)
	client := provider.RequireHosts(diags)
	if diags.HasError() {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	id, err := job.Run(ctx, client, request)
	if err != nil {
		shared.AddError(diags, fmt.Sprintf("Cannot run job template %d", request.TemplateID), explain(err, request.Triggers != ""), nil)
	}
	return id
}

func explain(err error, isOneShot bool) error {
	isOpen := errors.Is(err, job.ErrUnfinished) || foreman.OutcomeUnknown(err)
	switch {
	case errors.Is(err, job.ErrNoHost):
		return shared.WithNextStep(err, "Correct host_ids. The account must be allowed to view each host, "+
			"and needs execute_jobs_on_infrastructure_hosts for Foreman's own and for a smart proxy.")
	case errors.Is(err, job.ErrNotHidden):
		return shared.WithNextStep(err, "Foreman would show the secret with the job. Set hidden_value on that input, or move the value to inputs.")
	case errors.Is(err, job.ErrOtherInputs):
		return shared.WithNextStep(err, `To run this one too, give it triggers of its own, such as one more key: step = "second". `+
			"If it is that job, tainted or renamed since an edit, apply once with the inputs that it ran with, which runs nothing.")
	case errors.Is(err, job.ErrFailed) && isOneShot:
		return shared.WithNextStep(err, "The same job is not repeated. Fix the cause, and change triggers to run it again on all its hosts. "+
			"Or take the hosts that failed out of host_ids.")
	case errors.Is(err, job.ErrFailed):
		return shared.WithNextStep(err, "Fix the cause, and invoke the action again.")
	case isOpen && isOneShot:
		return shared.WithNextStep(err, "The next apply looks for this job and waits for it, and starts one only if Foreman has none.")
	case isOpen:
		return shared.WithNextStep(err, "Look for the job in Foreman before you invoke the action again, which starts another.")
	case errors.Is(err, foreman.ErrInvalid):
		return shared.WithNextStep(err, "Nothing was started. Correct job_template_id or the inputs.")
	}
	return err
}
