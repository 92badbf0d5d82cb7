package foreman

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-foreman/internal/backoff"
)

// Task is work that the foreman-tasks plugin does in the background. A request that starts one gets it with status 202.
type Task struct {
	// ID is a UUID. It is empty if the reply named no task.
	ID     string     `json:"id"`
	Label  string     `json:"label"`
	Action string     `json:"action"`
	State  TaskState  `json:"state"`
	Result TaskResult `json:"result"`
	// Progress goes from 0 to 1. A task that has failed can show 1 too.
	Progress  float64 `json:"progress"`
	Input     Record  `json:"input"`
	Humanized struct {
		Errors []string `json:"errors"`
	} `json:"humanized"`
}

// TaskState is how far a task has come. In any state but these two it goes on by itself.
type TaskState string

// A paused task keeps its locks until someone resumes or stops it.
const (
	TaskStopped TaskState = "stopped"
	TaskPaused  TaskState = "paused"
)

// TaskResult is how a task ended. A sync or a publish that skipped a failed step ends with "warning".
type TaskResult string

// TaskSucceeded is the only result that counts as done.
const TaskSucceeded TaskResult = "success"

// ErrTaskFailed means that a task has paused, or has stopped with another result than success.
var ErrTaskFailed = errors.New("Foreman's task did not succeed")

// TaskSearch selects the tasks of one record. Each field may be empty.
type TaskSearch struct {
	// Label is the task's class, such as Actions::Katello::Repository::Sync.
	Label string
	// Model is the record's class, such as Katello::Repository.
	Model string
	ID    ID
}

func (s TaskSearch) String() string {
	fields := map[string]string{}
	if s.Label != "" {
		fields["label"] = s.Label
	}
	if s.Model != "" {
		fields["resource_type"], fields["resource_id"] = s.Model, s.ID.String()
	}
	return Search(fields)
}

func (s TaskSearch) newestFirst() url.Values {
	return url.Values{"search": {s.String()}, "order": {"started_at DESC"}}
}

const recentTasks = 20

// RecentTasks returns the newest matches, newest first. A record can have thousands, so it reads one page.
func (c *Client) RecentTasks(ctx context.Context, search TaskSearch) ([]Task, error) {
	query := search.newestFirst()
	query.Set("per_page", strconv.Itoa(recentTasks))
	page, err := get[struct{ Results []Task }](ctx, c, TasksAPI.route("tasks"), query)
	return page.Results, err
}

// AwaitTask polls a task until it has stopped or paused, or ctx ends. It outlasts an outage of Foreman.
// It calls progress, which may be nil, after each reading.
func (c *Client) AwaitTask(ctx context.Context, task Task, progress func(Task)) (Task, error) {
	if task.ID == "" {
		return task, fmt.Errorf("%w, and its reply names no task", ErrStillRunning)
	}
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}
	for task.State != TaskStopped && task.State != TaskPaused {
		if err := pace.Wait(ctx); err != nil {
			return task, fmt.Errorf("%w: %s was %.0f%% done, and goes on (%w)", ErrStillRunning, c.describeTask(task), 100*task.Progress, err)
		}
		now, err := get[Task](ctx, c, TasksAPI.route("tasks", task.ID), nil)
		switch {
		case IsTransient(err), ctx.Err() != nil:
			continue
		case err != nil:
			// Not %w: a task that cannot be found does not mean that its record is gone.
			return task, fmt.Errorf("%w: %s cannot be read: %s", ErrStillRunning, c.describeTask(task), err.Error())
		}
		task = now
		if progress != nil {
			progress(task)
		}
	}
	return task, c.errorOf(task)
}

func (c *Client) describeTask(task Task) string {
	return fmt.Sprintf("%q (%s/foreman_tasks/tasks/%s)", task.Action, c.BaseAddress(), task.ID)
}

func (c *Client) errorOf(task Task) error {
	if task.State == TaskStopped && task.Result == TaskSucceeded {
		return nil
	}
	end := "ended with the result " + string(task.Result)
	if task.State == TaskPaused {
		end = "is paused, and keeps its locks until someone resumes or stops it"
	}
	failure := &Error{Cause: ErrTaskFailed, Message: strings.Join(append([]string{c.describeTask(task) + " " + end}, task.Humanized.Errors...), ": ")}
	failure.redact(c.Secrets())
	return failure
}

// TaskRequest is a request that starts a task.
type TaskRequest struct {
	Method string
	// In, ID and Action make up the path, as in repositories/7/sync.
	In     Collection
	ID     ID
	Action []string
	Body   Record
	// Search finds the task if the reply is lost.
	Search TaskSearch
	// RequestID, if set, is kept in the task's input as current_request_id.
	RequestID string
}

// StartTask sends the request once. If the reply is lost, it looks for a task that was not there before.
func (c *Client) StartTask(ctx context.Context, start TaskRequest) (Task, error) {
	before, err := c.RecentTasks(ctx, start.Search)
	if err != nil {
		return Task{}, err
	}
	req := request{method: start.Method, path: start.In.route(append([]string{start.ID.String()}, start.Action...)...), id: start.RequestID}
	if start.Body != nil {
		req.body = start.Body
	}
	_, task, sendErr := submit[json.RawMessage](ctx, c, req)
	if sendErr == nil && task != nil && task.ID != "" {
		return *task, nil
	}
	if sendErr == nil {
		sendErr = unexpectedReply(req, 0, "it names no task")
	}
	if !OutcomeUnknown(sendErr) {
		return Task{}, sendErr
	}
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(c.config.Timeout)}
	for {
		// An error here leaves the outcome unknown, which sendErr says.
		after, _ := c.RecentTasks(ctx, start.Search)
		after = slices.DeleteFunc(after, func(task Task) bool {
			return slices.ContainsFunc(before, func(old Task) bool { return old.ID == task.ID })
		})
		if len(after) == 1 {
			return after[0], nil
		}
		if len(after) > 1 || !MayStillRun(sendErr) || pace.Wait(ctx) != nil {
			return Task{}, sendErr
		}
	}
}

// awaitTasksOf waits for the unfinished tasks of a record, after a write whose reply was lost.
func (c *Client) awaitTasksOf(ctx context.Context, in Collection, id ID) error {
	if in.Model == "" {
		return nil
	}
	tasks, _ := c.RecentTasks(ctx, TaskSearch{Model: in.Model, ID: id}) // without them, the read-back alone decides
	for _, task := range tasks {
		if task.State == TaskStopped {
			continue
		}
		if _, err := c.AwaitTask(ctx, task, nil); err != nil {
			return err
		}
	}
	return nil
}
