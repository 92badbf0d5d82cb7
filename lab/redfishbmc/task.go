package redfishbmc

import (
	"fmt"
	"net/http"
)

// task is an action that was accepted and is carried out later.
type task struct {
	path  string
	work  func()
	reads int
}

// runAction does the work of an action, now or as a task. Without work, it
// returns the refusal.
func (b *BMC) runAction(work func(), refusal response) response {
	if work == nil {
		return refusal
	}
	b.revision++
	if b.quirks.Tasks == 0 {
		work()
		return done
	}
	accepted := &task{path: fmt.Sprintf("%s/%d", tasksPath, len(b.tasks)+1), work: work}
	b.tasks = append(b.tasks, accepted)
	if b.quirks.Tasks == TaskMonitor {
		return response{status: http.StatusAccepted, header: map[string]string{"Location": accepted.path}}
	}
	return accepted.show(http.StatusAccepted, "New")
}

func (t *task) show(status int, state string, messages ...object) response {
	return response{status: status, body: object{"@odata.id": t.path, "TaskState": state, "Messages": messages}}
}

func (b *BMC) readTask(path string) response {
	for _, task := range b.tasks {
		if task.path == path {
			return task.read(b.quirks.Tasks)
		}
	}
	return notFound
}

func (t *task) read(kind Tasks) response {
	t.reads++
	switch {
	case t.reads == 1 && kind == TaskMonitor:
		return response{status: http.StatusAccepted}
	case t.reads == 1:
		return t.show(http.StatusOK, "Running")
	case kind == TaskLost:
		return notFound
	case kind == TaskFails:
		return t.show(http.StatusOK, "Exception", object{"MessageId": "Base.1.12.InternalError", "Message": "The power supply did not respond."})
	case t.reads == 2:
		t.work()
	}
	if kind == TaskMonitor {
		return done
	}
	return t.show(http.StatusOK, "Completed")
}
