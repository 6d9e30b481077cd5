package acksim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"poolkeeper.dev/poolkeeper/internal/ackschema"
)

// A doc is a JSON object that has been checked against the schema, so the accessors below can
// return a zero value for whatever is absent. Paths are keys joined by dots.
type doc = map[string]any

func decodeJSON(data []byte) (any, error) {
	var value any
	if !json.Valid(data) {
		return nil, json.Unmarshal(data, &value)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

// decodeChecked parses a value of the shape and drops its nulls, which mean the same as absence.
func decodeChecked(data []byte, shape *ackschema.Shape) (any, error) {
	value, err := decodeJSON(data)
	if err != nil {
		return nil, err
	}
	if value == nil {
		return nil, fmt.Errorf("got null, want %s", shape.Kind)
	}
	if err := errors.Join(shape.Check(value), checkIntegers("", value)); err != nil {
		return nil, err
	}
	return deepCopy(value), nil
}

// The schema has one number type, but ACK takes fractions only under these keys.
var fractionalKeys = []string{"memory", "min_memory_size", "max_memory_size", "max_price", "custom_config", "sysctl"}

func checkIntegers(key string, value any) error {
	if slices.Contains(fractionalKeys, key) {
		return nil
	}
	var errs []error
	switch value := value.(type) {
	case json.Number:
		if _, err := value.Int64(); err != nil {
			return fmt.Errorf("field %q is %s, want an integer", key, value)
		}
	case []any:
		for _, item := range value {
			errs = append(errs, checkIntegers(key, item))
		}
	case doc:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			errs = append(errs, checkIntegers(name, value[name]))
		}
	}
	return errors.Join(errs...)
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a document holds something other than JSON: %v", err))
	}
	return data
}

func deepCopy(value any) any {
	switch value := value.(type) {
	case doc:
		return clone(value)
	case []any:
		items := make([]any, 0, len(value))
		for _, item := range value {
			if item != nil {
				items = append(items, deepCopy(item))
			}
		}
		return items
	}
	return value
}

func clone(d doc) doc {
	out := make(doc, len(d))
	for key, value := range d {
		if value != nil {
			out[key] = deepCopy(value)
		}
	}
	return out
}

func get(d doc, path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		return d[key]
	}
	return get(as[doc](d[key]), rest)
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func has(d doc, path string) bool   { return get(d, path) != nil }
func str(d doc, path string) string { return as[string](get(d, path)) }
func flag(d doc, path string) bool  { return as[bool](get(d, path)) }
func sub(d doc, path string) doc    { return as[doc](get(d, path)) }
func list(d doc, path string) []any { return as[[]any](get(d, path)) }

func num(d doc, path string) int {
	n, _ := as[json.Number](get(d, path)).Int64()
	return int(n)
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

func each[T any](items []any) []T {
	typed := make([]T, len(items))
	for i, item := range items {
		typed[i] = as[T](item)
	}
	return typed
}

func strs(d doc, path string) []string { return each[string](list(d, path)) }
func docs(d doc, path string) []doc    { return each[doc](list(d, path)) }

func anys[T any](typed []T) []any {
	items := make([]any, len(typed))
	for i, item := range typed {
		items[i] = item
	}
	return items
}

// set stores a value, making the objects above it. Nil deletes the key.
func set(d doc, path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	switch {
	case nested:
		if d[key] == nil && value != nil {
			d[key] = doc{}
		}
		set(as[doc](d[key]), rest, value)
	case value == nil:
		delete(d, key)
	default:
		d[key] = value
	}
}

// fill stores each default whose path is absent or "".
func fill(d, defaults doc) {
	for path, value := range defaults {
		if current := get(d, path); current == nil || current == "" {
			set(d, path, value)
		}
	}
}

// carry copies the paths from one document to another, absence included.
func carry(to, from doc, paths ...string) {
	for _, path := range paths {
		set(to, path, deepCopy(get(from, path)))
	}
}

// merge writes the keys of from into to. Objects merge, and lists are replaced whole.
func merge(to, from doc) {
	for key, value := range from {
		inner, isDoc := value.(doc)
		if existing, ok := to[key].(doc); ok && isDoc {
			merge(existing, inner)
		} else {
			to[key] = deepCopy(value)
		}
	}
}

// dropEmptyStrings removes the keys that hold "", outside lists and apart from those to keep.
func dropEmptyStrings(d doc, keep ...string) {
	for key, value := range d {
		if inner, ok := value.(doc); ok {
			dropEmptyStrings(inner, keep...)
		} else if value == "" && !slices.Contains(keep, key) {
			delete(d, key)
		}
	}
}

// project copies the part of a value that the shape has room for.
func project(shape *ackschema.Shape, value any) any {
	if shape.Kind == ackschema.Any {
		return deepCopy(value)
	}
	switch value := value.(type) {
	case doc:
		out := make(doc, len(value))
		for key, inner := range value {
			if field := shape.Field(key); field != nil {
				out[key] = project(field, inner)
			}
		}
		return out
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = project(shape.Elem, item)
		}
		return items
	}
	return value
}

// extend returns a shape with one more field. A path passes through arrays to their items.
func extend(shape *ackschema.Shape, path string, field *ackschema.Shape) *ackschema.Shape {
	if shape.Kind == ackschema.Array {
		return &ackschema.Shape{Kind: ackschema.Array, Elem: extend(shape.Elem, path, field)}
	}
	fields := maps.Clone(shape.Fields)
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		field = extend(fields[key], rest, field)
	}
	fields[key] = field
	return &ackschema.Shape{Kind: ackschema.Object, Fields: fields}
}

// pairs turns a list of {key, value} into a map.
func pairs(items []doc) map[string]string {
	out := make(map[string]string, len(items))
	for _, item := range items {
		out[str(item, "key")] = str(item, "value")
	}
	return out
}
