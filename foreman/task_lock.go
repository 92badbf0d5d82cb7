package foreman

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"terraform-provider-foreman/internal/backoff"
)

// ErrBusy is an ErrInvalid that ends with another task. Katello queues nothing: it refuses.
var ErrBusy = fmt.Errorf("%w, because another task is not finished", ErrInvalid)

var taskLink = regexp.MustCompile(`/foreman_tasks/tasks/([0-9a-f-]{36})`)

// WhenFree calls write again for as long as it fails with ErrBusy, each time once the tasks in the way have stopped.
// One that is paused ends the wait.
func (c *Client) WhenFree(ctx context.Context, write func() error) error {
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 10 * time.Second}
	for {
		refusal := write()
		if !errors.Is(refusal, ErrBusy) {
			return refusal
		}
		for _, link := range taskLink.FindAllStringSubmatch(refusal.Error(), -1) {
			// The account may not be allowed to read another's task. Then only the next try tells.
			if task, err := c.AwaitTask(ctx, Task{ID: link[1]}, nil); task.State == TaskPaused {
				return fmt.Errorf("nothing was changed, because another task is in the way: %w", err)
			}
		}
		if err := pace.Wait(ctx); err != nil {
			return fmt.Errorf("%w, and the wait for it ended (%w)", refusal, err)
		}
	}
}
