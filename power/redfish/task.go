package redfish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stmcginnis/gofish/redfish"
)

// follow waits for the task behind a 202 and reports its failure. A task that
// cannot be found, or outlasts the limit, is no error: every caller goes on to
// read the result itself.
func (c *client) follow(ctx context.Context, answer reply, limit time.Duration) error {
	if answer.status != http.StatusAccepted {
		return nil
	}
	link := location(answer)
	for wait := newWait(limit); ; {
		var current task
		_ = decode(answer.body, &current) // a monitor need not have a body
		switch current.TaskState {
		case redfish.ExceptionTaskState, redfish.KilledTaskState, redfish.CancelledTaskState:
			return c.taskFailure(current)
		case redfish.CompletedTaskState:
			if current.TaskStatus == "Critical" {
				return c.taskFailure(current)
			}
			return nil
		case "":
			if answer.status != http.StatusAccepted {
				return nil
			}
		}
		if link == "" || !wait.pause(ctx, answer) {
			return ctx.Err()
		}
		var err error
		answer, err = c.read(ctx, request{method: http.MethodGet, link: link})
		if refusalIn(err).is(http.StatusNotFound, http.StatusGone) {
			return nil
		} else if err != nil {
			// Only the text is kept: a refusal to show the task is not a refusal of its command.
			return interrupted(ctx, errors.New("the BMC accepted the command, but its task gave no result: "+err.Error()))
		}
	}
}

func (c *client) taskFailure(failed task) error {
	return fmt.Errorf("the BMC accepted the command, but its task failed (%s %s). See the BMC's log", failed.TaskState, c.quote(describe(failed.Messages)))
}
