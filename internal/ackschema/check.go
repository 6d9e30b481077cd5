package ackschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Check reports the first key or type in a decoded JSON value that the shape lacks. Null fits every shape.
func (s *Shape) Check(value any) error { return s.check("", value) }

func (s *Shape) check(path string, value any) error {
	if value == nil || s.Kind == Any {
		return nil
	}
	want := s.Kind
	if want == Map {
		want = Object
	}
	if got := kindOf(value); got != want {
		return fmt.Errorf("field %q has type %s, want %s", strings.TrimPrefix(path, "."), got, want)
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if err := s.Elem.check(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			field := s.Field(key)
			if field == nil {
				return fmt.Errorf("unknown field %q", strings.TrimPrefix(path+"."+key, "."))
			}
			if err := field.check(path+"."+key, value[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Field returns the shape under a key of an object or map, or nil if there is no such key.
func (s *Shape) Field(key string) *Shape {
	if s.Kind == Map {
		return s.Elem
	}
	return s.Fields[key]
}

func kindOf(value any) Kind {
	switch value.(type) {
	case string:
		return String
	case bool:
		return Boolean
	case json.Number, float64:
		return Number
	case []any:
		return Array
	case map[string]any:
		return Object
	}
	return Any
}
