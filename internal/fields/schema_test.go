package fields

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/ackschema"
)

// noteKeys records the leaves of a JSON value, and fails for any that the shape lacks or gives another type.
func noteKeys(t *testing.T, seen map[string]bool, path string, value any, shape *ackschema.Shape) {
	t.Helper()
	kinds := map[reflect.Type]ackschema.Kind{
		reflect.TypeFor[string](): ackschema.String, reflect.TypeFor[json.Number](): ackschema.Number, reflect.TypeFor[bool](): ackschema.Boolean,
		reflect.TypeFor[[]any](): ackschema.Array, reflect.TypeFor[map[string]any](): ackschema.Object,
	}
	switch kind := kinds[reflect.TypeOf(value)]; {
	case shape == nil || kind != shape.Kind && (kind != ackschema.Object || shape.Kind != ackschema.Map):
		t.Errorf("ACK takes no %s at %s", kind, path)
	case shape.Kind == ackschema.Object:
		for key, member := range value.(map[string]any) {
			noteKeys(t, seen, strings.TrimPrefix(path+"."+key, "."), member, shape.Fields[key])
		}
	case shape.Kind == ackschema.Array && shape.Elem.Kind == ackschema.Object:
		for _, item := range value.([]any) {
			noteKeys(t, seen, path+"[]", item, shape.Elem)
		}
	default:
		seen[path] = true
	}
}

// checkKeysReached fails for a key of a call that no request holds, unless it is listed as unsent, and for one that is both.
func checkKeysReached(t *testing.T, requests func(*testing.T, int64) []wire.Request, unsentKeys map[string]string) {
	seen := map[string]map[string]bool{}
	for action := range unsentKeys {
		seen[action] = map[string]bool{}
	}
	for seed := range int64(20) {
		for _, request := range requests(t, seed) {
			op := ackschema.Operations()[request.Action]
			template := strings.Split(op.Path, "/")[1:]
			if request.Method != op.Method || !slices.EqualFunc(request.Path, template, func(got, want string) bool { return got == want || strings.HasPrefix(want, "{") }) {
				t.Errorf("%s goes to %s %q, not %s %s", request.Action, request.Method, request.Path, op.Method, op.Path)
			}
			if request.Body != nil {
				noteKeys(t, seen[request.Action], "", plain(request.Body), op.Body)
			}
			for key := range request.Query {
				noteKeys(t, seen[request.Action], key, plain(json.RawMessage(request.Query.Get(key))), op.Query.Fields[key])
			}
		}
	}
	for action, unsent := range unsentKeys {
		op := ackschema.Operations()[action]
		for _, leaf := range slices.Concat(op.Body.Leaves(), op.Query.Leaves()) {
			excused := slices.ContainsFunc(strings.Fields(unsent), func(key string) bool {
				prefix, many := strings.CutSuffix(key, "*")
				return key == leaf || many && strings.HasPrefix(leaf, prefix)
			})
			if seen[action][leaf] == excused {
				t.Errorf("%s %s: sent: %v, listed as unsent: %v", action, leaf, seen[action][leaf], excused)
			}
		}
	}
}

// onlyLeaf builds a JSON value in which only the leaf at the path is set.
func onlyLeaf(shape *ackschema.Shape, path string) any {
	switch shape.Kind {
	case ackschema.Object:
		key, rest, _ := strings.Cut(path, ".")
		key = strings.TrimSuffix(key, "[]")
		return map[string]any{key: onlyLeaf(shape.Fields[key], rest)}
	case ackschema.Array:
		return []any{onlyLeaf(shape.Elem, path)}
	case ackschema.Map:
		return map[string]any{"ServiceCIDR": onlyLeaf(shape.Elem, "")}
	case ackschema.Boolean, ackschema.Any:
		return true
	case ackschema.Number:
		return 24
	}
	return map[bool]string{true: `{"api_server_endpoint":"a","ExtraCertSAN":["b"]}`, false: "24"}[path == "json"]
}

// emptyEntry has a blank entry in each list above the leaf, so that a leaf does not pass for
// showing merely because its list has grown.
func emptyEntry(leaf string) map[string]any {
	key, rest, _ := strings.Cut(leaf, ".")
	if list, ok := strings.CutSuffix(key, "[]"); ok {
		return map[string]any{list: []any{emptyEntry(rest)}}
	} else if strings.Contains(rest, "[]") {
		return map[string]any{key: emptyEntry(rest)}
	}
	return map[string]any{}
}
