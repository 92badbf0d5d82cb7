package foreman

import (
	"errors"
	"net/http"
	"testing"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestACollectionIsReachedUnderItsRoot(t *testing.T) {
	var asked string
	client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
		asked = r.URL.Path
		foremantest.Reply(w, http.StatusOK, `{"id":5}`)
	})
	for root, want := range map[Root]string{
		CoreAPI:    "/api/things/5",
		KatelloAPI: "/katello/api/things/5",
		PuppetAPI:  "/foreman_puppet/api/things/5",
		TasksAPI:   "/foreman_tasks/api/things/5",
	} {
		_, err := client.Record(t.Context(), Collection{Root: root, Route: "things"}, 5)
		if err != nil || asked != want {
			t.Errorf("asked for %s and got %v, want %s", asked, err, want)
		}
	}
}

func TestAnAcceptedRequestIsNotTakenForAFinishedOne(t *testing.T) {
	for body, want := range map[string]Task{
		`{"id":"723a85ba","label":"Actions::Katello::Product::Destroy","pending":true}`: {ID: "723a85ba", Label: "Actions::Katello::Product::Destroy"},
		``: {},
	} {
		client := scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) {
			foremantest.Reply(w, http.StatusAccepted, body)
		}))
		req := request{method: http.MethodDelete, path: KatelloAPI.route("products", "2")}
		_, task, err := submit[Record](t.Context(), client, req)
		if err != nil || task == nil || task.ID != want.ID || task.Label != want.Label {
			t.Errorf("submit gave %+v and %v for %q", task, err, body)
		}
		_, err = call[Record](t.Context(), client, req)
		if !errors.Is(err, ErrStillRunning) || !MayStillRun(err) {
			t.Errorf("call gave %v for %q", err, body)
		}
	}
}
