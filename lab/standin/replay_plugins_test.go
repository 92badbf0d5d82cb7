package standin

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestReplayPlugins(t *testing.T) {
	t.Parallel()
	for _, name := range words("discovery jobs puppet webhooks") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := "plugins/" + name
			steps := readRecording(t, "testdata/"+file+".jsonl")
			r := &replay{lab: newPluginLab(t), file: file, ours: map[string]string{}}
			r.addJobHosts(steps)
			for _, s := range steps {
				r.play(s)
			}
		})
	}
}

// newPluginLab has the records of the real server under their ids there.
func newPluginLab(t *testing.T) lab {
	start, _ := asTime(recordedOn + " 12:00:00").(time.Time)
	server := New(Options{InstallTime: -1, Now: func() time.Time { return start }, Plugins: []Plugin{Discovery, RemoteExecution, Webhooks}})
	t.Cleanup(server.Close)
	server.SeedPuppetClass()
	server.runAsAdmin(func(c *call) {
		c.remove(c.findBy("webhook_templates", "name", defaultPayload))
		c.insertSeed("webhook_templates", 499, object{"name": defaultPayload})
		c.find("organizations", organizationID).columns.with(object{"name": "Example", "title": "Example"})
		c.find("locations", locationID).columns.with(object{"name": "Rack7", "title": "Rack7"})
		c.findOrCreate("hostgroups", object{"name": "lab"})
	})
	return lab{Server: server, t: t}
}

// addJobHosts creates the hosts of the first job. The script exits with 0 on one, and with 3 on the other.
func (r *replay) addJobHosts(steps []step) {
	started := first(steps, func(s step) bool { return asObject(s.Response).has("targeting") })
	for i, h := range asObjects(asObject(asObject(started.Response)["targeting"])["hosts"]) {
		r.sequences["hosts"] = asInt(h["id"]) - 1
		r.sequences["job_invocations"] = asInt(asObject(started.Response)["id"]) - 1
		r.expect(http.StatusCreated, http.MethodPost, "/api/hosts", object{"host": object{
			"name": h["name"], "managed": false, "host_parameters_attributes": []object{{"name": "code", "value": fmt.Sprint(3 * i)}},
		}})
	}
}
