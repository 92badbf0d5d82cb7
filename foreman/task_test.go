package foreman

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

var products = Collection{Root: KatelloAPI, Route: "products", Wrapper: "product", Model: "Katello::Product"}

type scriptedReply struct {
	status int
	body   string
}

// clientWithReplies answers each "METHOD path" with its replies in order, and then repeats the last. It counts the writes.
func clientWithReplies(replies map[string][]scriptedReply) (client *Client, writes *int) {
	writes = new(0)
	return scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			*writes++
		}
		key := r.Method + " " + r.URL.Path
		next := replies[key]
		if len(next) == 0 {
			next = []scriptedReply{{404, `{"status":404,"error":"Not Found"}`}}
		}
		if len(next) > 1 {
			replies[key] = next[1:]
		}
		foremantest.Reply(w, next[0].status, next[0].body)
	})), writes
}

const (
	runningTask = `{"id":"new","action":"Sync","state":"running","result":"pending","progress":0.5}`
	oldTask     = `{"id":"old","state":"stopped","result":"success"}`
	taskPath    = "GET /foreman_tasks/api/tasks/new"
	tasksPath   = "GET /foreman_tasks/api/tasks"
)

func TestOnlyATaskThatStoppedWithSuccessHasSucceeded(t *testing.T) {
	tests := map[string]struct {
		last  scriptedReply
		cause error
		text  string
	}{
		"success": {last: scriptedReply{200, `{"id":"new","state":"stopped","result":"success"}`}},
		"warning": {
			scriptedReply{200, `{"id":"new","state":"stopped","result":"warning","progress":1,"humanized":{"errors":["404 from the mirror"]}}`},
			ErrTaskFailed, "404 from the mirror",
		},
		"paused":   {scriptedReply{200, `{"id":"new","state":"paused","result":"error","pending":true}`}, ErrTaskFailed, "resumes or stops"},
		"too slow": {scriptedReply{200, runningTask}, context.DeadlineExceeded, "50% done"},
		"lost":     {scriptedReply{404, `{"error":{"message":"Resource task not found by id 'new'"}}`}, ErrStillRunning, "cannot be read"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, _ := clientWithReplies(map[string][]scriptedReply{taskPath: {{200, runningTask}, {503, ""}, test.last}})
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				_, err := client.AwaitTask(ctx, Task{ID: "new"}, nil)
				if !errors.Is(err, test.cause) || errors.Is(err, ErrNotFound) || err != nil && !strings.Contains(err.Error(), test.text) {
					t.Errorf("got %v, want %v with %q", err, test.cause, test.text)
				}
			})
		})
	}
}

func TestATaskWhoseReplyWasLostIsFoundAndNotStartedAgain(t *testing.T) {
	before := scriptedReply{200, `{"results":[` + oldTask + `]}`}
	for want, later := range map[string]scriptedReply{"new": {200, `{"results":[` + runningTask + "," + oldTask + `]}`}, "": before} {
		synctest.Test(t, func(t *testing.T) {
			client, writes := clientWithReplies(map[string][]scriptedReply{
				"POST /katello/api/products/7/sync": {{504, ""}},
				tasksPath:                           {before, before, later},
			})
			task, err := client.StartTask(t.Context(), TaskRequest{Method: http.MethodPost, In: products, ID: 7, Action: []string{"sync"}})
			if task.ID != want || OutcomeUnknown(err) != (want == "") || *writes != 1 {
				t.Errorf("got task %q and %v after %d writes, want task %q after one", task.ID, err, *writes, want)
			}
		})
	}
}

func TestADeleteThatRunsAsATaskIsWaitedFor(t *testing.T) {
	gone := scriptedReply{404, `{"displayMessage":"Could not find product resource with id 7. Potential missing permissions: view_products","errors":[]}`}
	for _, reply := range []scriptedReply{{202, runningTask}, {504, ""}} {
		for result, want := range map[string]error{"success": nil, "error": ErrTaskFailed} {
			synctest.Test(t, func(t *testing.T) {
				client, writes := clientWithReplies(map[string][]scriptedReply{
					"DELETE /katello/api/products/7": {reply},
					"GET /katello/api/products/7":    {gone},
					tasksPath:                        {{200, `{"results":[` + runningTask + `]}`}},
					taskPath:                         {{200, runningTask}, {200, `{"id":"new","state":"stopped","result":"` + result + `"}`}},
				})
				if err := client.DeleteRecord(t.Context(), products, 7); !errors.Is(err, want) || *writes != 1 {
					t.Errorf("status %d, result %s: got %v after %d writes", reply.status, result, err, *writes)
				}
			})
		}
	}
}

func TestASearchThatKatelloCannotRunIsNotAnEmptyOne(t *testing.T) {
	client, _ := clientWithReplies(map[string][]scriptedReply{
		"GET /katello/api/products": {{200, `{"subtotal":0,"error":"Field 'title' not recognized for searching!","results":[]}`}},
	})
	if _, err := client.Records(t.Context(), products, map[string]string{"title": "a"}); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAPluginIsFoundWithoutThePermissionToListPlugins(t *testing.T) {
	forbidden := []scriptedReply{{403, `{"error":{"message":"Access denied"}}`}}
	client, _ := clientWithReplies(map[string][]scriptedReply{"GET /api/plugins": forbidden, "GET /api/webhooks": forbidden})
	for name, want := range map[PluginName]error{Webhooks: nil, Katello: ErrNoPlugin} {
		if _, err := client.Plugin(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
