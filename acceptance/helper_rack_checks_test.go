package acceptance

import (
	"encoding/json"
	"slices"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
)

func (r *rack) tokenOf(node string) acctest.JSON { return r.Resource("foreman_build_token." + node) }

// buildMarker is spelled out here because users' Foremans hold it: the provider cannot rename it.
const buildMarker = "terraform_build"

func (r *rack) markerPath(node string) string {
	return r.Admin.HostPath(node) + "/parameters/" + buildMarker
}

func (r *rack) marker(node string) acctest.JSON {
	r.t.Helper()
	return acctest.ParseJSON(r.t, "marker", []byte(r.Admin.Get(r.markerPath(node)).Get("value").String()))
}

func (r *rack) editMarker(node string, changes map[string]any) {
	r.t.Helper()
	var marker map[string]any
	r.marker(node).Decode(&marker)
	for key, value := range changes {
		marker[key] = value
	}
	encoded, _ := json.Marshal(marker)
	r.Admin.Put(r.markerPath(node), map[string]any{"parameter": map[string]string{"value": string(encoded)}})
}

func (r *rack) expectArmed(armed bool, nodes ...string) {
	r.t.Helper()
	for _, node := range nodes {
		if r.Admin.Host(node).Get("build").Bool() != armed {
			r.t.Errorf("%s: want armed = %t", node, armed)
		}
	}
}

func (r *rack) expectEvents(node string, want ...machine.Kind) {
	r.t.Helper()
	if got := r.Log.Of(node); !slices.Equal(got, want) {
		r.t.Errorf("%s did %v, want %v", node, got, want)
	}
}

func (r *rack) expectOn(on bool, nodes ...string) {
	r.t.Helper()
	for _, node := range nodes {
		if r.Node(node).IsOn() != on {
			r.t.Errorf("%s: want on = %t", node, on)
		}
	}
}

func (r *rack) isArmed(name string) bool {
	return r.Admin.HasHost(name) && r.Admin.Host(name).Get("build").Bool()
}
