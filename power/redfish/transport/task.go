package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"
)

type task struct {
	TaskState  redfish.TaskState
	TaskStatus string
	Messages   []common.ErrExtendedInfo
}

// AwaitTask waits for the task behind a 202 and reports its failure. A task that
// cannot be found, or runs past the limit, is not an error: the caller must read
// back the result of its write.
func (c *Client) AwaitTask(ctx context.Context, reply Reply, limit time.Duration) error {
	if reply.status != http.StatusAccepted {
		return nil
	}
	link := location(reply)
	pace := NewBackoff(limit)
	for {
		var current task
		_ = decode(reply.body, &current) // a monitor need not have a body
		switch current.TaskState {
		case redfish.ExceptionTaskState, redfish.KilledTaskState, redfish.CancelledTaskState:
			return c.taskFailure(current)
		case redfish.CompletedTaskState:
			if current.TaskStatus == "Critical" {
				return c.taskFailure(current)
			}
			return nil
		case "":
			if reply.status != http.StatusAccepted {
				return nil
			}
		}
		if link == "" || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil {
			return ctx.Err()
		}
		var err error
		reply, err = c.read(ctx, link)
		if RefusalIn(err).HasStatus(http.StatusNotFound, http.StatusGone) {
			return nil
		} else if err != nil {
			// Only the text is kept: a refusal to show the task is not a refusal of its command.
			return WithContextError(ctx, errors.New("the BMC accepted the command, but its task gave no result: "+err.Error()))
		}
	}
}

func (c *Client) taskFailure(failed task) error {
	return fmt.Errorf("the BMC accepted the command, but its task failed (%s %s). See the BMC's log",
		failed.TaskState, c.Quote(describe(failed.Messages)))
}
