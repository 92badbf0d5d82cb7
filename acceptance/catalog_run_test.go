package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

// kindRun is the configuration and the id of one kind during a test.
type kindRun struct {
	kindCase
	declared hclBody
	id       int64
}

func (k *kindRun) address() string { return "foreman_" + k.resource + ".it" }
func (k *kindRun) path() string    { return fmt.Sprintf("/api/%s/%d", k.route, k.id) }

// importID is the import id that is made of numbers.
func (k *kindRun) importID() string {
	id := fmt.Sprint(k.id)
	parts := strings.Split(k.route, "/")
	switch {
	case k.resource == "parameter":
		return "domain/" + parts[1] + "/" + id
	case len(parts) > 1:
		return parts[1] + "/" + id
	}
	return id
}

// catalogRun takes all kinds through each step side by side, in one run of the CLI.
type catalogRun struct {
	t     *testing.T
	lab   *acctest.Lab
	w     *acctest.Workspace
	kinds []*kindRun
}

func (r *catalogRun) configuration() (text string) {
	for _, k := range r.kinds {
		text += k.declared.block(fmt.Sprintf(`resource "foreman_%s" "it"`, k.resource))
	}
	return text
}

func (r *catalogRun) apply() {
	r.t.Helper()
	r.w.Write(r.configuration())
	r.lab.Tap.Reset()
	r.w.Apply()
}

func newCatalogRun(t *testing.T, l *acctest.Lab) *catalogRun {
	t.Helper()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0") // for the passwords that a user and a vCenter need
	r := &catalogRun{t: t, lab: l, w: l.Workspace("")}
	for _, kind := range kindCases(l) {
		r.kinds = append(r.kinds, &kindRun{kindCase: kind})
	}
	r.declareFirstValues()
	return r
}

func (r *catalogRun) declareFirstValues() {
	for _, k := range r.kinds {
		k.declared = hclBody{}
		maps.Copy(k.declared, k.constant)
		for _, a := range k.attributes {
			k.declared[a.name] = a.first
		}
	}
}

// declareOneChange changes the first attribute of each kind, which is its name if it has one.
func (r *catalogRun) declareOneChange() {
	for _, k := range r.kinds {
		k.declared[k.attributes[0].name] = k.attributes[0].second
	}
}

// applyFirstValues declares every attribute, and expects Foreman to store them all.
func (r *catalogRun) applyFirstValues() {
	r.t.Helper()
	r.declareFirstValues()
	r.apply()
	for _, k := range r.kinds {
		k.id = r.w.Resource(k.address()).Get("id").Int()
		r.expectAllStored(k, k.declared)
	}
}

func (r *catalogRun) expectAllStored(k *kindRun, want hclBody) {
	r.t.Helper()
	record := r.lab.Admin.Get(k.path())
	for _, a := range k.attributes {
		r.expectStored(k, a, record, want[a.name])
	}
}

// storedAsConfigured turns what Foreman shows of an attribute into the form of the configuration.
func storedAsConfigured(a attributeCase, record acctest.JSON) any {
	shown := record.Get(a.shown)
	switch a.first.(type) {
	case []int64:
		var ids []int64
		for _, row := range shown.List() {
			if row.Has("hostgroup_id") {
				ids = append(ids, row.Get("hostgroup_id").Int())
			} else if !row.Has("template_kind_name") || row.Get("template_kind_name").String() != "host_init_config" {
				ids = append(ids, row.Get("id").Int())
			}
		}
		slices.Sort(ids)
		return ids
	case map[string]string:
		var values map[string]string
		for _, row := range shown.List() {
			if row.Has("name") {
				if values == nil {
					values = map[string]string{}
				}
				values[row.Get("name").String()] = row.Get("value").String()
			}
		}
		return values
	case hclBlocks:
		var blocks hclBlocks
		for _, row := range shown.List() {
			attrs := map[string]string{}
			for key, value := range row.Get("vm_attrs").Map() {
				attrs[key] = value.String()
			}
			if len(attrs) > 0 {
				blocks = append(blocks, hclBody{"compute_resource_id": row.Get("compute_resource_id").Int(), "vm_attrs": attrs})
			}
		}
		return blocks
	}
	if strings.HasPrefix(shown.String(), "{") {
		return shown.Get("id").String()
	}
	return shown.String()
}

func (r *catalogRun) expectStored(k *kindRun, a attributeCase, record acctest.JSON, want any) {
	r.t.Helper()
	if a.notReturned {
		return
	}
	got := storedAsConfigured(a, record)
	if _, isScalar := got.(string); isScalar && want == nil {
		want = ""
	} else if isScalar {
		want = fmt.Sprint(want)
	}
	if jsonText(got) != jsonText(want) {
		r.t.Errorf("%s: Foreman has %s = %s, want %s", k.address(), a.shown, jsonText(got), jsonText(want))
	}
}

// sent lists the keys that the last apply wrote to a record, and the names of the parameters.
func (r *catalogRun) sent(k *kindRun) (keys []string) {
	for _, write := range r.lab.Tap.Writes() {
		switch rest, under := strings.CutPrefix(write.Path, k.path()); {
		case under && strings.HasPrefix(rest, "/parameters"):
			keys = append(keys, "parameter "+write.Method)
		case under && (rest == "" || rest[0] == '/'):
			for _, body := range acctest.ParseJSON(r.t, write.Path, []byte(write.Body)).Map() {
				keys = append(keys, slices.Collect(maps.Keys(body.Map()))...)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func (r *catalogRun) expectSent(k *kindRun, step string, want ...string) {
	r.t.Helper()
	want = slices.Sorted(slices.Values(slices.DeleteFunc(want, func(key string) bool { return key == "" })))
	if got := r.sent(k); !slices.Equal(got, want) {
		r.t.Errorf("%s: %s sent %q, want %q", k.address(), step, got, want)
	}
}

// kindStep is one edit of one kind's configuration, with the check of its outcome.
type kindStep struct{ edit, check func() }

// steps changes each attribute alone, and then removes it.
func (r *catalogRun) steps(k *kindRun) (steps []kindStep) {
	for _, a := range k.attributes {
		changeSends, removalSends := []string{a.key, a.sentWith}, []string{a.key, a.sentWith, a.partner}
		if a.name == "parameters" {
			changeSends = []string{"parameter POST", "parameter PUT", "parameter DELETE"}
			removalSends = slices.Repeat([]string{"parameter DELETE"}, 3)
		}
		steps = append(steps, kindStep{func() { k.declared[a.name] = a.second }, func() {
			r.expectSent(k, "changing "+a.name, changeSends...)
			r.expectStored(k, a, r.lab.Admin.Get(k.path()), a.second)
		}})
		if !a.stays {
			remove := func() {
				delete(k.declared, a.name)
				delete(k.declared, a.partner)
			}
			steps = append(steps, kindStep{remove, func() {
				r.expectSent(k, "removing "+a.name, removalSends...)
				r.expectStored(k, a, r.lab.Admin.Get(k.path()), a.cleared)
			}})
		}
	}
	return steps
}

func (r *catalogRun) changeAndRemoveEachAttribute() {
	steps, longest := map[*kindRun][]kindStep{}, 0
	for _, k := range r.kinds {
		steps[k] = r.steps(k)
		longest = max(longest, len(steps[k]))
	}
	for n := range longest {
		for k := range steps {
			if n < len(steps[k]) {
				steps[k][n].edit()
			}
		}
		r.apply()
		for k := range steps {
			if n < len(steps[k]) {
				steps[k][n].check()
			} else {
				r.expectSent(k, "an apply with no change")
			}
		}
	}
}

// drift changes outside Terraform every value that Foreman shows, and unlinks every link.
func (r *catalogRun) drift() {
	for _, k := range r.kinds {
		changes := hclBody{}
		for _, a := range k.attributes {
			switch a.first.(type) {
			case []int64:
				if strings.HasSuffix(a.key, "_ids") {
					changes[a.key] = []int64{}
				}
			case map[string]string:
				r.lab.Admin.Put(k.path()+"/parameters/edited", `{"parameter": {"value": "drifted"}}`)
				r.lab.Admin.Delete(k.path() + "/parameters/kept")
			case hclBlocks:
				row := r.lab.Admin.Get(k.path()).Get("compute_attributes").List()[0].Get("id").Int()
				r.lab.Admin.Put(fmt.Sprintf("%s/compute_attributes/%d", k.path(), row), `{"compute_attribute": {"vm_attrs": {"cpus": "9"}}}`)
			default:
				// Hiding a value would also hide its drift.
				// An HTTP proxy shows no creation time, so with a new name and a new URL it is another record.
				isProxyURL := k.resource == "httpproxy" && a.name == "url"
				// The second network does not hold the second range.
				if !a.notReturned && a.key != "puppet_attributes" && a.shown != "hidden_value?" && !isProxyURL && a.name != "network" {
					changes[a.key] = a.second
				}
			}
		}
		r.lab.Admin.Put(k.path(), hclBody{k.wrapper: changes})
	}
}

func (r *catalogRun) lookUp() {
	var text string
	for _, k := range r.kinds {
		byID := hclBody{"id": k.id}
		maps.Copy(byID, k.constant)
		maps.DeleteFunc(byID, func(name string, _ any) bool { return !strings.HasSuffix(name, "id") })
		text += k.findBy.block(fmt.Sprintf(`data "foreman_%s" "by_name"`, k.resource)) + byID.block(fmt.Sprintf(`data "foreman_%s" "by_id"`, k.resource))
	}
	w := r.lab.Workspace(text)
	r.lab.ExpectNoWrites(func() { w.Apply() })
	for _, k := range r.kinds {
		found, managed := w.Resource("data.foreman_"+k.resource+".by_name"), r.w.Resource(k.address())
		found.Get("id").Expect(k.id)
		w.Resource("data.foreman_" + k.resource + ".by_id").Expect(found)
		for _, a := range k.attributes {
			// Foreman links one template to each operating system by itself.
			if !a.notReturned && a.name != "provisioning_templates" {
				found.Get(a.name).Expect(managed.Get(a.name))
			}
		}
	}
}

func (r *catalogRun) importAll() {
	var byName, byID string
	for _, k := range r.kinds {
		byName += importInto(k.address(), k.importName)
		byID += importInto(k.address(), k.importID())
	}
	w := r.lab.Workspace(byName)
	r.lab.ExpectNoWrites(func() {
		w.Plan("-generate-config-out=generated.tf")
		w.Apply().Expect(fmt.Sprintf("%d imported, 0 added, 0 changed, 0 destroyed", len(r.kinds)))
		w.ExpectEmptyPlan()
	})
	for _, k := range r.kinds {
		w.Resource(k.address()).Get("id").Expect(k.id)
	}

	// Imported under the configuration that made them, they differ only in what Foreman does not show.
	var configuration string
	for _, k := range r.kinds {
		shown := maps.Clone(k.declared)
		maps.DeleteFunc(shown, func(name string, _ any) bool { return strings.HasPrefix(name, "password_wo") })
		for _, a := range k.attributes {
			if a.notReturned || a.name == "provisioning_templates" {
				delete(shown, a.name)
			}
		}
		configuration += shown.block(fmt.Sprintf(`resource "foreman_%s" "it"`, k.resource))
	}
	r.lab.Workspace(byID + configuration).Plan().Expect(fmt.Sprintf("%d to import, 0 to add, 0 to change, 0 to destroy", len(r.kinds)))
}

func (r *catalogRun) expectAllGone() {
	r.t.Helper()
	for _, k := range r.kinds {
		if status, _ := r.lab.Admin.Try(http.MethodGet, k.path(), nil); status != http.StatusNotFound {
			r.t.Errorf("%s is still there (status %d)", k.address(), status)
		}
	}
}
