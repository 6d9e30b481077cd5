package fields

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// addonConfig reads a declared config. The problem does not quote it, since it may hold a token.
func addonConfig(addon v1alpha1.Addon) (map[string]any, []Problem) {
	if addon.Config == nil || valueOf(addon.Disabled) {
		return nil, nil
	}
	value := plain(addon.Config)
	if text, isText := value.(string); isText {
		if strings.TrimSpace(text) == "" {
			return nil, nil
		}
		value = plain(json.RawMessage(text))
		if value == nil {
			value = text
		}
	}
	config, isObject := value.(map[string]any)
	if !isObject && value != nil {
		return nil, []Problem{problem(addonPath(addon.Name)+".config", "must be an object, or a string that holds one JSON object")}
	}
	return mergedConfig(nil, config), nil
}

// configObject reads the config that ACK reports; anything but an object is none.
func configObject(text string) map[string]any {
	config, _ := plain(json.RawMessage(text)).(map[string]any)
	return config
}

func configText(config map[string]any) string {
	if len(config) == 0 {
		return ""
	}
	return encode(config)
}

// mergedConfig lays want over found, at any depth. A null in want is not managed.
func mergedConfig(found, want map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, found)
	for key, value := range want {
		if object, isObject := value.(map[string]any); isObject {
			under, _ := merged[key].(map[string]any)
			value = mergedConfig(under, object)
		}
		if value != nil {
			merged[key] = value
		}
	}
	return merged
}

// differingKeys lists, sorted, the top-level keys of want that found does not satisfy.
func differingKeys(want, found map[string]any) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool {
		return isSubset(spelledAlike(want[key]), spelledAlike(found[key]))
	})
}

// spelledAlike removes the differences that a trip through ACK can make to a value: 1.0 for 1, and
// the key order and spacing of an object that is held as JSON text.
func spelledAlike(value any) any {
	switch value := value.(type) {
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return plain(number)
		}
	case string:
		if object := configObject(value); object != nil {
			return encode(object)
		}
	case []any:
		return convertEach(value, spelledAlike)
	case map[string]any:
		return convertValues(value, spelledAlike)
	}
	return value
}
