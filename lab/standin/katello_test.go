package standin

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// katello sends a request under /katello/api, which must get that status.
func (l lab) katello(want int, request string, body object, ids ...any) object {
	l.t.Helper()
	method, path, _ := strings.Cut(fmt.Sprintf(request, ids...), " ")
	return l.expect(want, method, "/katello/api/"+path, body)
}

func (l lab) poll(task object) object { return l.get("/foreman_tasks/api/tasks/" + asText(task["id"])) }

func TestKatelloPublishesAndPromotes(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{Plugins: []Plugin{Katello}, KatelloVersion: "5.0.0"})
	library := l.katello(http.StatusOK, "GET organizations/1", nil)["library_id"]
	test := l.katello(http.StatusOK, "POST environments", object{"organization_id": 1, "name": "Test", "prior_id": library})["id"]
	live := l.katello(http.StatusOK, "POST environments", object{"organization_id": 1, "name": "Live", "prior_id": test})["id"]
	product := l.katello(http.StatusCreated, "POST products", object{"organization_id": 1, "name": "OS"})["id"]
	repository := l.katello(http.StatusCreated, "POST repositories", object{
		"product_id": product, "name": "Base", "content_type": "yum", "url": "https://mirror.example.test/9.4/BaseOS/x86_64/os/",
	})["id"]
	view := l.katello(http.StatusCreated, "POST content_views", object{"organization_id": 1, "name": "Base", "repository_ids": []any{repository}})["id"]

	l.NextTask("Actions::Katello::Repository::Sync", TaskPaused)
	sync := l.poll(l.katello(http.StatusAccepted, "POST repositories/%v/sync", object{}, repository))
	if sync["state"] != "paused" || sync["pending"] != true {
		t.Errorf("the paused sync is %v", sync)
	}
	l.katello(http.StatusUnprocessableEntity, "POST repositories/%v/sync", object{}, repository)
	l.katello(http.StatusInternalServerError, "POST content_views/%v/publish", object{}, view)
	l.EndTasks(TaskSuccess)

	publish := l.poll(l.katello(http.StatusAccepted, "POST content_views/%v/publish", object{}, view))
	version := asObject(publish["input"])["content_view_version_id"]
	l.katello(http.StatusBadRequest, "POST content_view_versions/%v/promote", object{"environment_ids": []any{live}}, version)
	l.poll(l.katello(http.StatusAccepted, "POST content_view_versions/%v/promote", object{"environment_ids": []any{test}}, version))

	placed := asObjects(l.katello(http.StatusOK, "GET content_view_environments?lifecycle_environment_id=%v", nil, test)["results"])
	if len(placed) != 1 || placed[0]["label"] != "Test/Base" {
		t.Errorf("Test holds %v", placed)
	}
	copies := asObjects(l.katello(http.StatusOK, "GET repositories?content_view_id=%v&environment_id=%v", nil, view, test)["results"])
	if len(copies) != 1 || copies[0]["library_instance_id"] != repository || copies[0]["distribution_bootable"] != true {
		t.Errorf("the view's repositories in Test are %v", copies)
	}
	for path, id := range map[string]any{"repositories": repository, "products": product, "content_views": view, "content_view_versions": version} {
		if refusal := l.katello(http.StatusInternalServerError, "DELETE %s/%v", nil, path, id); !refusal.has("message") {
			t.Errorf("the refusal to delete from %s is %v", path, refusal)
		}
	}
	if page := l.katello(http.StatusOK, "GET products?organization_id=1&search=colour=red", nil); blank(page["error"]) {
		t.Errorf("a bad search gives %v", page)
	}
}
