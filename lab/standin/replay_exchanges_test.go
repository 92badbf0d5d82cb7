package standin

import (
	"fmt"
	"net/http"
	"testing"
)

// addExchangeScene creates what the single exchanges refer to, under the ids that they had on the real server.
func addExchangeScene(s *seeder) {
	add := func(route string, id int, in object) {
		s.sequences[kinds[route].table] = id - 1
		s.add(route, in)
	}
	add("organizations", 3, object{"name": "one"})
	add("organizations", 4, object{"name": "two"})
	add("locations", 5, object{"name": "one"})
	add("compute_profiles", 4, object{"name": "empty"})
	add("subnets", 5, object{"name": "one", "network": "192.0.2.0", "cidr": 24})
	add("users", 7, object{"login": "one", "password": "throwaway", "auth_source_id": internalAuthSourceID, "organization_ids": []int{3}})
	add("provisioning_templates", 90, object{"name": "kickstart", "template": "text", "snippet": true})
	add("template_inputs", 17, object{"template_id": 90, "name": "disk", "input_type": "fact", "fact_name": "disk"})

	add("hostgroups", 2, object{"name": "web", "parent_id": 1})
	add("provisioning_templates", 91, object{
		"name": "unsafe", "template": "<% properties[name] = value if name %>", "template_kind_id": s.Find("template_kinds", "user_data"),
		"operatingsystem_ids": []int{1}, "template_combinations_attributes": []any{map[string]any{"hostgroup_id": 2}},
	})
}

func TestReplayExchanges(t *testing.T) {
	t.Parallel()
	for _, s := range readRecording(t, "testdata/exchanges/refusals.jsonl") {
		t.Run(fmt.Sprint("line ", s.line), func(t *testing.T) {
			r := &replay{lab: newLab(t, Options{}), ours: map[string]string{}}
			_, err := r.SeedVMs()
			if err == nil {
				err = r.seed(addExchangeScene)
			}
			if err != nil {
				t.Fatal(err)
			}
			r.ImportPuppetClasses("production", "ntp")
			r.expect(http.StatusCreated, http.MethodPost, "/api/config_groups", object{"config_group": object{"name": "one"}})
			r.expect(http.StatusCreated, http.MethodPost, "/api/hosts", object{"host": object{
				"name": "web01", "managed": false, "provision_method": "image", "hostgroup_id": 2, "organization_id": organizationID, "location_id": locationID,
			}})
			r.play(s)
		})
	}
}
