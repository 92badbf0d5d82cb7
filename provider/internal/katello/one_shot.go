package katello

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// oneShot declares a task on one record, as a resource that acts once for each value of triggers and as an action.
type oneShot struct {
	// name follows "foreman_" in the type's name. verb and noun are for messages.
	name, verb, noun string
	// does is the first words of the description, and memory says where Katello remembers that it was done.
	does, memory, permissions string
	// target is the attribute that holds the record's id.
	target string
	// described is set if the task takes a description.
	described bool
	outputs   map[string]schema.Attribute
	// position is the output that becomes the next order's after.
	position string
	timeout  time.Duration
	run      func(ctx context.Context, client *foreman.Client, order order) (outputs, error)
}

// order is one request to act.
type order struct {
	target      foreman.ID
	description string
	// stamp is left on the server with the work. An order whose stamp is there already only waits for that work.
	stamp string
	// after names the work of the previous triggers, if any. Nothing up to that counts for these.
	after string
	// progress may be nil.
	progress func(foreman.Task)
}

// outputs has a value for each of oneShot.outputs.
type outputs map[string]attr.Value

const (
	stampPrefix    = "terraform-"
	descriptionDoc = "The new version's description."
)

func (o *oneShot) typeName() string  { return "foreman_" + o.name }
func (o *oneShot) targetDoc() string { return "The " + o.noun + " to " + o.verb + "." }
func (o *oneShot) needs() string {
	return "\n\nIt needs the katello plugin. Foreman permissions: " + o.permissions + "."
}

func timeoutDoc(fallback time.Duration) string {
	return fmt.Sprintf("How long to wait for the task, and for others in its way. Defaults to `%.0fh`. The task goes on after that.", fallback.Hours())
}

// attributes is a configuration, a plan or a state.
type attributes interface {
	GetAttribute(ctx context.Context, at path.Path, target any) diag.Diagnostics
}

// targetOf is zero if the record is not known yet.
func (o *oneShot) targetOf(ctx context.Context, from attributes, diags *diag.Diagnostics) foreman.ID {
	var target types.Int64
	diags.Append(from.GetAttribute(ctx, path.Root(o.target), &target)...)
	return foreman.ID(target.ValueInt64())
}

// carryOut adds an error unless the task has succeeded.
func (o *oneShot) carryOut(
	ctx context.Context, provider *shared.ProviderData, config attributes, timeout shared.TimeoutOf, order order, diags *diag.Diagnostics,
) outputs {
	order.target = o.targetOf(ctx, config, diags)
	var description types.String
	if o.described {
		diags.Append(config.GetAttribute(ctx, path.Root("description"), &description)...)
	}
	limit, problems := timeout(ctx, o.timeout)
	diags.Append(problems...)
	client := provider.RequireClient(diags)
	if diags.HasError() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	order.description = description.ValueString()
	results, err := o.run(ctx, client, order)
	if err != nil {
		shared.AddError(diags, fmt.Sprintf("Cannot %s %s %d", o.verb, o.noun, order.target), explainTask(err), nil)
	}
	return results
}

func explainTask(err error) error {
	switch {
	case errors.Is(err, foreman.ErrTaskFailed):
		return shared.WithNextStep(err, "Fix the error, resume or stop the task if it is paused, and run apply again.")
	case errors.Is(err, foreman.ErrStillRunning), foreman.OutcomeUnknown(err):
		return shared.WithNextStep(err, "The request was not repeated. A resource's next apply looks for the task and waits for it.")
	}
	return err
}

func hasSucceeded(task foreman.Task) bool {
	return task.State == foreman.TaskStopped && task.Result == foreman.TaskSucceeded
}

func hasFailed(task foreman.Task) bool {
	return task.State == foreman.TaskStopped && !hasSucceeded(task)
}

// runOnce starts a task unless an earlier one for the same order has succeeded or still may. It returns the one that counts.
// After each wait for a task in its way it looks again, since that may have been the same order's, from another run.
func runOnce(
	ctx context.Context, client *foreman.Client, earlier func() ([]foreman.Task, error), start func() (foreman.Task, error), progress func(foreman.Task),
) (task foreman.Task, err error) {
	err = client.WhenFree(ctx, func() error {
		tasks, err := earlier()
		if err != nil {
			return err
		}
		tasks = slices.DeleteFunc(tasks, hasFailed)
		if len(tasks) > 0 {
			task = tasks[0]
			return nil
		}
		task, err = start()
		return err
	})
	if err != nil || hasSucceeded(task) {
		return task, err
	}
	return client.AwaitTask(ctx, task, progress)
}
