// Package ackschema holds the wire shape of ACK's operations, as extracted from
// the official SDK by hack/extract-schema.js.
package ackschema

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed schema.json
var schemaJSON []byte

// Kind is the JSON type of a value.
type Kind string

// The kinds that the schema uses.
const (
	String  Kind = "string"
	Number  Kind = "number"
	Boolean Kind = "boolean"
	Any     Kind = "any"
	Array   Kind = "array"
	Map     Kind = "map"
	Object  Kind = "object"
)

// Shape describes a JSON value.
type Shape struct {
	Kind Kind
	// Elem is the shape of an array's items or a map's values.
	Elem *Shape
	// Fields are the keys of an object.
	Fields map[string]*Shape
}

// Operation is one call of the API. Response is nil when it returns no body.
type Operation struct {
	Method   string `json:"method"`
	Path     string `json:"path"`
	Query    *Shape `json:"query"`
	Body     *Shape `json:"body"`
	Response *Shape `json:"response"`
}

// Operations returns every operation by action name. Callers must not change the result.
func Operations() map[string]Operation { return operations() }

var operations = sync.OnceValue(func() map[string]Operation {
	var file struct {
		Operations map[string]Operation `json:"operations"`
	}
	if err := json.Unmarshal(schemaJSON, &file); err != nil {
		panic(fmt.Sprintf("embedded schema.json: %v", err))
	}
	return file.Operations
})

// UnmarshalJSON reads a type name, [item], {"*": value} or {field: shape}.
func (s *Shape) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &s.Kind)
	case '[':
		var items [1]*Shape
		err := json.Unmarshal(data, &items)
		*s = Shape{Kind: Array, Elem: items[0]}
		return err
	}
	var fields map[string]*Shape
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	if value, ok := fields["*"]; ok {
		*s = Shape{Kind: Map, Elem: value}
	} else {
		*s = Shape{Kind: Object, Fields: fields}
	}
	return nil
}

// Leaves lists the sorted paths of the shape's scalars, maps and scalar arrays,
// such as "scaling_group.data_disks[].size".
func (s *Shape) Leaves() []string {
	leaves := s.leaves("")
	slices.Sort(leaves)
	return leaves
}

func (s *Shape) leaves(path string) []string {
	switch {
	case s.Kind == Array && s.Elem.Kind == Object:
		return s.Elem.leaves(path + "[]")
	case s.Kind != Object:
		return []string{path}
	case path != "":
		path += "."
	}
	var leaves []string
	for name, field := range s.Fields {
		leaves = append(leaves, field.leaves(path+name)...)
	}
	return leaves
}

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
