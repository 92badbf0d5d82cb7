package acceptance

import (
	"encoding/json"
	"slices"
	"strings"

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

// show puts the diagnostics in the test's log, so that -v shows what a user would see.
func (r *rack) show(result acctest.Result) acctest.Result {
	r.t.Helper()
	text := result.Text()
	start := len(text)
	for _, mark := range []string{"Plan: ", "No changes.", "Planning failed", "Error: "} {
		if index := strings.Index(text, mark); index >= 0 {
			start = min(start, index)
		}
	}
	r.t.Log(text[start:])
	return result
}

// expectRefused requires that the plan fails with the texts, and that -refresh=false is no way round it.
func (r *rack) expectRefused(texts ...string) acctest.Result {
	r.t.Helper()
	var result acctest.Result
	r.ExpectNoWrites(func() {
		result = r.show(r.Try("plan")).Failed(texts...)
		r.ExpectNoMachineEvents(func() { r.Try("apply", "-refresh=false").Failed(texts...) })
	})
	return result
}

// expectApplyRefused requires that an apply fails with the texts, and disturbs no machine.
func (r *rack) expectApplyRefused(argument string, texts ...string) {
	r.t.Helper()
	r.ExpectNoMachineEvents(func() { r.show(r.Try("apply", argument)).Failed(texts...) })
}

// applyUndisturbed requires that an apply succeeds, and disturbs no machine.
func (r *rack) applyUndisturbed(args ...string) {
	r.t.Helper()
	r.ExpectNoMachineEvents(func() { r.show(r.Apply(args...)) })
}

// expectErasures requires that the machines, in order, have lost their data so many times.
func (r *rack) expectErasures(want ...int) {
	r.t.Helper()
	var got []int
	for _, node := range r.Nodes {
		got = append(got, node.Erasures())
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the machines were erased %v times, want %v", got, want)
	}
}

func (r *rack) expectNoneArmed() {
	r.t.Helper()
	for _, node := range r.Nodes {
		if r.isArmed(node.Name) {
			r.t.Fatalf("%s is left armed", node.Name)
		}
	}
}

func (r *rack) expectCount(name string, kind machine.Kind, want int) {
	r.t.Helper()
	if got := r.Log.Count(name, kind); got != want {
		r.t.Fatalf("%s has %d of %s, want %d: %v", name, got, kind, want, r.Log.Of(name))
	}
}
