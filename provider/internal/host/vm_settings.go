package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// vmSettings are the leaves of compute_attributes by dotted key, such as "volumes_attributes.0.size_gb".
// Their values are whatever JSON the user or the hypervisor gave.
type vmSettings = map[string]any

func parseVMAttributes(text string) (attributes foreman.VMAttributes, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&attributes); err != nil {
		return nil, err
	}
	if attributes == nil {
		return nil, errors.New("null is not an object")
	}
	return attributes, nil
}

// vmAttributesOf is nil if compute_attributes is null or unknown.
func vmAttributesOf(v hostattr.Values) (foreman.VMAttributes, error) {
	if !v.IsSet(hostattr.ComputeAttributes) {
		return nil, nil
	}
	return parseVMAttributes(shared.ValueAs[jsontypes.Normalized](v[hostattr.ComputeAttributes]).ValueString())
}

func vmAttributesValue(attributes foreman.VMAttributes) jsontypes.Normalized {
	encoded, _ := json.Marshal(attributes) // it was decoded from JSON
	return jsontypes.NewNormalizedValue(string(encoded))
}

// notCompared matches "start", which is a command and not a setting, and a disk's allocation, which grows by itself.
var notCompared = regexp.MustCompile(`^start$|\.allocation$`)

// vmSettingsOf returns the settings that can be compared with a VM.
func vmSettingsOf(v hostattr.Values) vmSettings {
	attributes, _ := vmAttributesOf(v) // ValidateConfig has rejected what cannot be parsed
	settings := attributes.Leaves()
	maps.DeleteFunc(settings, func(key string, _ any) bool { return notCompared.MatchString(key) })
	return settings
}

// sameVMValue allows for hypervisors that report "10G" as 10, "4" as 4 and "1" as true.
func sameVMValue(a, b any) bool { return normalVMValue(a) == normalVMValue(b) }

func normalVMValue(value any) string {
	text := strings.ToLower(fmt.Sprint(value))
	switch text {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	if number, err := strconv.ParseFloat(strings.TrimSuffix(text, "g"), 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return text
}

// differingKeys are the keys that both sides have, with different values.
func differingKeys(configured, reported vmSettings) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(configured)) {
		if actual, isReported := reported[key]; isReported && !sameVMValue(configured[key], actual) {
			keys = append(keys, key)
		}
	}
	return keys
}
