package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// taskTime is how long a task runs if nobody asks about it. One that is polled ends at once, so that tests do not wait.
const taskTime = time.Second

// TaskEnd is how a task ends.
type TaskEnd string

// A task that ends with a warning has done its work in part. One that is held runs, and one that is paused waits, until EndTasks.
const (
	TaskSuccess TaskEnd = "success"
	TaskWarning TaskEnd = "warning"
	TaskError   TaskEnd = "error"
	TaskPaused  TaskEnd = "paused"
	TaskHeld    TaskEnd = "held"
)

// Task is what foreman-tasks keeps of one action.
type Task struct {
	ID, Label string
	// State is planned, running, paused or stopped.
	State string
	End   TaskEnd

	action, user   string
	subject        *record
	input          object
	started, ended time.Time
	// work is done as the task stops, unless it ends with an error.
	work func(*call)
}

type taskTable struct {
	all []*Task
	// ends holds, by label, how the next tasks are to end.
	ends map[string][]TaskEnd
}

func init() {
	handle("GET /foreman_tasks/api/tasks", anyUser, (*call).listTasks).plugin = Katello
	handle("GET /foreman_tasks/api/tasks/:id", anyUser, func(c *call) *reply {
		task := first(c.tasks.all, func(task *Task) bool { return task.ID == c.path["id"] })
		if task == nil {
			return notFound("task", c.path["id"])
		}
		c.advance(task)
		return success(c.taskView(task))
	}).plugin = Katello
}

// NextTask says how the next task with a label, such as Actions::Katello::Repository::Sync, is to end. Calls queue up.
func (s *Server) NextTask(label string, end TaskEnd) {
	s.locked(func() {
		if s.tasks.ends == nil {
			s.tasks.ends = map[string][]TaskEnd{}
		}
		s.tasks.ends[label] = append(s.tasks.ends[label], end)
	})
}

// EndTasks ends every task that has not stopped.
func (s *Server) EndTasks(end TaskEnd) {
	s.runAsAdmin(func(c *call) {
		for _, task := range c.tasks.all {
			if task.State != "stopped" {
				task.End = end
				c.advance(task)
			}
		}
	})
}

// Tasks returns the tasks with a label, oldest first.
func (s *Server) Tasks(label string) (tasks []Task) {
	s.locked(func() {
		for _, task := range s.tasks.all {
			if task.Label == label {
				tasks = append(tasks, *task)
			}
		}
	})
	return tasks
}

// startTask plans the action Actions::Katello::<name>, which locks its subject. The caller has checked lockConflict.
func (c *call) startTask(name, verb string, subject *record, work func(*call)) *Task {
	task := &Task{
		ID: c.randomUUID(), Label: "Actions::Katello::" + name, State: "planned", End: TaskSuccess,
		action: verb + " " + strings.ReplaceAll(subject.kind.name, "_", " ") + " '" + subject.label() + "'",
		user:   c.user.text("login"), subject: subject, started: c.now, work: work,
		input: object{subject.kind.name: inBrief(subject, "id name label"), "current_request_id": c.randomUUID()},
	}
	if c.request != nil && c.request.Header.Get("X-Request-Id") != "" {
		task.input["current_request_id"] = c.request.Header.Get("X-Request-Id")
	}
	if organization := c.related(subject, "organization_id"); organization != nil {
		task.action += "; organization '" + organization.text("name") + "'"
	}
	if ends := c.tasks.ends[task.Label]; len(ends) > 0 {
		task.End, c.tasks.ends[task.Label] = ends[0], ends[1:]
	}
	c.tasks.all = append(c.tasks.all, task)
	return task
}

// asyncTask answers with a task that has only been planned, unless another holds the subject's lock.
func (c *call) asyncTask(name, verb string, subject *record, work func(*call)) *reply {
	if refusal := c.lockConflict(subject); refusal != nil {
		return refusal
	}
	return c.accepted(c.startTask(name, verb, subject, work))
}

// syncTask runs a task inside the request, which fails unless the task succeeds.
func (c *call) syncTask(name, verb string, subject *record, work func(*call)) (*Task, *reply) {
	if refusal := c.lockConflict(subject); refusal != nil {
		return nil, refusal
	}
	task := c.startTask(name, verb, subject, work)
	c.advance(task)
	switch task.End {
	case TaskSuccess:
		return task, nil
	case TaskHeld:
		return nil, c.raised("The time waiting for task %s to finish exceeded the 'foreman_tasks_sync_task_timeout' (120s)", task.ID)
	}
	return nil, c.raised("Task %s: %s", task.ID, taskFailure)
}

// finished answers with the task of syncTask, which has stopped.
func (c *call) finished(task *Task, refusal *reply) *reply {
	if refusal != nil {
		return refusal
	}
	return c.accepted(task)
}

func (c *call) accepted(task *Task) *reply {
	return &reply{status: http.StatusAccepted, body: c.taskView(task)}
}

// unfinishedTask is the task that holds a record's lock, or nil.
func (c *call) unfinishedTask(r *record) *Task {
	return first(c.tasks.all, func(task *Task) bool { return task.subject == r && task.State != "stopped" })
}

func (c *call) lockConflict(r *record) *reply {
	holder := c.unfinishedTask(r)
	if holder == nil {
		return nil
	}
	return c.katelloError(http.StatusUnprocessableEntity, "Required lock is already taken by other running tasks.\n"+
		"Please inspect their state, fix their errors and resume them.\n\nConflicts with tasks:\n- "+taskLink(holder))
}

func taskLink(task *Task) string {
	return "https://foreman.example.test/foreman_tasks/tasks/" + task.ID
}

func (c *call) advanceTasks() {
	for _, task := range c.tasks.all {
		if c.now.Sub(task.started) >= taskTime {
			c.advance(task)
		}
	}
}

func (c *call) advance(task *Task) {
	switch {
	case task.State == "stopped":
	case task.End == TaskHeld:
		task.State = "running"
	case task.End == TaskPaused:
		task.State = "paused"
	default:
		task.State, task.ended = "stopped", c.now
		if task.End != TaskError {
			task.work(c)
		}
	}
}

const taskFailure = "Pulp could not finish a step"

func (c *call) taskView(task *Task) object {
	result, progress, failures := "pending", 0.0, []string{}
	switch task.State {
	case "running":
		progress = 0.5
	case "paused":
		result, progress = "error", 0.5
	case "stopped":
		result, progress = string(task.End), 1
	}
	if result != "pending" && result != "success" {
		failures = append(failures, taskFailure)
	}
	return object{
		"id": task.ID, "label": task.Label, "action": task.action, "username": task.user, "pending": task.State != "stopped",
		"state": task.State, "result": result, "progress": progress, "input": task.input, "humanized": object{"errors": failures},
		"started_at": c.shown(task.started), "ended_at": c.shown(nullable(task.ended)),
	}
}

func (c *call) listTasks() *reply {
	c.advanceTasks()
	rows := slices.Clone(c.tasks.all)
	if c.query.Get("order") == "" {
		slices.Reverse(rows)
	}
	return listing[*Task]{
		rows:  func(*search) []*Task { return rows },
		total: len(rows),
		known: func(field string) bool {
			return slices.Contains(words("id label action state result started_at resource_type resource_id"), field)
		},
		values: func(task *Task) lookup {
			view := c.taskView(task).with(object{"resource_type": task.subject.kind.class, "resource_id": task.subject.id})
			return func(field string) []string { return searchValues(view[cmp.Or(field, "action")]) }
		},
		view: c.taskView,
	}.serve(c)
}
