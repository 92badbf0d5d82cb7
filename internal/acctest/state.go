package acctest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

const stateFile = "terraform.tfstate"

// RawState returns the state file, or "" if there is none. It has no indentation,
// so that a test can edit it as text whichever CLI wrote it.
func (w *Workspace) RawState() string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.Dir, stateFile))
	if !errors.Is(err, fs.ErrNotExist) {
		check(w.t, err)
	}
	var compact bytes.Buffer
	if len(text) > 0 {
		check(w.t, json.Compact(&compact, text))
	}
	return compact.String()
}

// RestoreState puts back what RawState returned. "" loses the state.
func (w *Workspace) RestoreState(raw string) {
	w.t.Helper()
	w.WriteFile(stateFile, raw)
}

// State returns the state as "show -json" has it. Resource and Output cost no run of the CLI.
func (w *Workspace) State() *tfjson.State {
	w.t.Helper()
	return decode[*tfjson.State](ParseJSON(w.t, "state", []byte(w.Run("show", "-json").Stdout)))
}

// Output returns the value of an output.
func (w *Workspace) Output(name string) JSON {
	w.t.Helper()
	return ParseJSON(w.t, "state", []byte(w.RawState())).Get("outputs", name, "value")
}

// Resource returns the attributes of one instance, such as `foreman_host.node["node01"]`.
func (w *Workspace) Resource(address string) JSON {
	w.t.Helper()
	return ParseJSON(w.t, address, w.instance(address).Attributes)
}

// Private returns the private state of one instance, as an object with a member for each key.
func (w *Workspace) Private(address string) JSON {
	w.t.Helper()
	var stored map[string][]byte
	if private := w.instance(address).Private; len(private) > 0 {
		check(w.t, json.Unmarshal(private, &stored))
	}
	values := map[string]json.RawMessage{}
	for key, value := range stored {
		values[key] = value
	}
	text, err := json.Marshal(values)
	check(w.t, err)
	return ParseJSON(w.t, "the private state of "+address, text)
}

// Tainted reports whether an instance is tainted.
func (w *Workspace) Tainted(address string) bool {
	w.t.Helper()
	return w.instance(address).Status == "tainted"
}

// Addresses lists the instances in the state, data sources included, in order.
func (w *Workspace) Addresses() []string {
	w.t.Helper()
	return slices.Sorted(maps.Keys(w.instances()))
}

type instance struct {
	Key        json.RawMessage `json:"index_key"`
	Status     string
	Attributes json.RawMessage
	Private    []byte
}

func (w *Workspace) instance(address string) instance {
	w.t.Helper()
	found, ok := w.instances()[address]
	if !ok {
		w.t.Fatalf("the state has no %s, only %q", address, w.Addresses())
	}
	return found
}

func (w *Workspace) instances() map[string]instance {
	w.t.Helper()
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []instance
		}
	}
	if raw := w.RawState(); raw != "" {
		ParseJSON(w.t, "state", []byte(raw)).Decode(&state)
	}
	instances := map[string]instance{}
	for _, resource := range state.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Mode == "data" {
			address = "data." + address
		}
		if resource.Module != "" {
			address = resource.Module + "." + address
		}
		for _, one := range resource.Instances {
			if one.Key == nil {
				instances[address] = one
			} else {
				instances[address+"["+string(one.Key)+"]"] = one
			}
		}
	}
	return instances
}
