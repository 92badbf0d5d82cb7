package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
)

// AwaitTaskSuccess is AwaitTask for a write whose effect cannot be read back. It waits for as long as
// ctx lasts, and returns nil only if the BMC says that the work is done, with no warning.
func (c *Client) AwaitTaskSuccess(ctx context.Context, reply Reply) error {
	link := location(reply)
	// iDRAC drops a task seconds after its end.
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 3 * time.Second}
	for {
		var current task
		_ = decode(reply.body, &current) // a monitor need not have a body
		switch state := current.TaskState; {
		case state == redfish.CompletedTaskState && (current.TaskStatus == "" || current.TaskStatus == "OK"):
			return nil
		case state == redfish.CompletedTaskState, state == redfish.ExceptionTaskState, state == redfish.KilledTaskState, state == redfish.CancelledTaskState:
			return c.taskFailure(current)
		// A monitor ends with the reply to the action itself. A job, or a page that is no task, says nothing of the kind.
		case state == "" && reply.status != http.StatusAccepted && isPlainSuccess(reply):
			return nil
		case state == "" && reply.status != http.StatusAccepted, link == "":
			return errors.New("the BMC accepted the command, but shows no task that would tell its result")
		}
		for answered := false; !answered; {
			if err := pace.WaitAtLeast(ctx, reply.RetryAfter()); err != nil {
				return fmt.Errorf("the BMC accepted the command, and its task had not ended: %w", err)
			}
			next, err := c.read(ctx, link)
			answered = err == nil
			if answered {
				reply = next
			} else if ctx.Err() == nil && !errors.Is(err, power.ErrUnreachable) && !errors.Is(err, power.ErrBusy) {
				// Only the text is kept: a refusal to show the task is not a refusal of its command.
				return errors.New("the BMC accepted the command, but its task was lost before it gave a result: " + err.Error())
			}
		}
	}
}

// isPlainSuccess reports whether a reply is empty, or is a message that does not stand for a resource.
func isPlainSuccess(reply Reply) bool {
	var shown Resource
	return reply.header.Get("Location") == "" && (len(reply.body) == 0 || decode(reply.body, &shown) == nil && shown.Self == "")
}
