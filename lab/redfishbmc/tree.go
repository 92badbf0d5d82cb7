package redfishbmc

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const (
	rootPath     = "/redfish/v1"
	systemsPath  = rootPath + "/Systems"
	managersPath = rootPath + "/Managers"
	tasksPath    = rootPath + "/TaskService/Tasks"

	resetAction  = "#ComputerSystem.Reset"
	insertAction = "#VirtualMedia.InsertMedia"
	ejectAction  = "#VirtualMedia.EjectMedia"
	allowable    = "@Redfish.AllowableValues"
)

// object is a JSON object. A tree comes from any vendor, so it has no fixed type.
type object map[string]any

// tree holds the resources by their path, which has no final slash.
type tree map[string]object

func readTree(files fs.FS) (tree, error) {
	resources := tree{}
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != "index.json" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		var resource object
		if err := json.Unmarshal(text, &resource); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		resources["/"+path.Dir(name)] = resource
		return nil
	})
	return resources, err
}

func (t tree) members(collection string) []string {
	var paths []string
	for _, member := range t[collection].list("Members") {
		if t[member.link()] != nil {
			paths = append(paths, member.link())
		}
	}
	return paths
}

// at returns the object under the keys, or nil.
func (o object) at(keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(map[string]any)
	}
	return o
}

func (o object) has(key string) bool {
	_, found := o[key]
	return found
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) link(keys ...string) string {
	return strings.TrimSuffix(o.at(keys...).text("@odata.id"), "/")
}

func (o object) action(name string) string {
	return strings.TrimSuffix(o.at("Actions", name).text("target"), "/")
}

func (o object) list(key string) []object {
	var objects []object
	for _, item := range itemsOf[map[string]any](o[key]) {
		objects = append(objects, item)
	}
	return objects
}

func (o object) texts(key string) []string { return itemsOf[string](o[key]) }

func itemsOf[T any](array any) []T {
	var typed []T
	items, _ := array.([]any)
	for _, item := range items {
		if value, ok := item.(T); ok {
			typed = append(typed, value)
		}
	}
	return typed
}

// deepCopy makes a deep copy that holds only the types of encoding/json.
func deepCopy[T any](value T) (copied T, err error) {
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &copied)
	}
	return copied, err
}
