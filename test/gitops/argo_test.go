package gitops

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// customization returns what Argo CD would look up for the object in the example's ConfigMap.
func customization(t testing.TB, what string, object *unstructured.Unstructured) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Path("examples/argocd/argocd-cm.yaml"))
	must(t, err)
	var configMap struct{ Data map[string]string }
	must(t, yaml.Unmarshal(text, &configMap))
	return configMap.Data["resource.customizations."+what+"."+v1alpha1.Group+"_"+object.GetKind()]
}

// runLua gives a script no more than Argo CD's sandbox does: the base and table libraries, and os on request.
func runLua(t testing.TB, script string, object *unstructured.Unstructured) map[string]any {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		open(state)
	}
	state.SetTop(0)
	state.PreloadModule(lua.OsLibName, lua.OpenOs)
	state.SetGlobal("obj", toLua(state, object.Object))
	must(t, state.DoString(script))
	result, ok := fromLua(state.Get(-1)).(map[string]any)
	if !ok {
		t.Fatalf("the script returned %v:\n%s", state.Get(-1), script)
	}
	return result
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

func fromLua(value lua.LValue) any {
	switch value := value.(type) {
	case lua.LBool:
		return bool(value)
	case lua.LNumber:
		return int64(value)
	case *lua.LTable:
		list, object := []any{}, map[string]any{}
		value.ForEach(func(key, item lua.LValue) {
			list, object[key.String()] = append(list, fromLua(item)), fromLua(item)
		})
		if value.Len() > 0 {
			return list
		}
		return object
	}
	return value.String()
}

// act clicks an action, which must be on offer and may change only annotations.
func act(r *rig.Rig, object *unstructured.Unstructured, name string) {
	r.T.Helper()
	var actions struct {
		Discovery   string `json:"discovery.lua"`
		Definitions []struct {
			Name string `json:"name"`
			Lua  string `json:"action.lua"`
		} `json:"definitions"`
	}
	r.Must(yaml.UnmarshalStrict([]byte(customization(r.T, "actions", object)), &actions))
	offered := runLua(r.T, actions.Discovery, object)
	if disabled, found, _ := unstructured.NestedBool(offered, name, "disabled"); !found || disabled {
		r.T.Fatalf("%s is not on offer for %s: %v", name, object.GetName(), offered)
	}
	for _, definition := range actions.Definitions {
		if definition.Name != name {
			continue
		}
		result := unstructured.Unstructured{Object: runLua(r.T, definition.Lua, object)}
		for key, value := range result.GetAnnotations() {
			r.Annotate(object.DeepCopy(), key, value)
		}
		result.SetAnnotations(object.GetAnnotations())
		if diff := cmp.Diff(object.Object, result.Object); diff != "" {
			r.T.Fatalf("%s changes more than annotations:\n%s", name, diff)
		}
		return
	}
	r.T.Fatalf("%s is offered but not defined", name)
}

func TestArgoActionsPauseResumeAndReconcile(t *testing.T) {
	t.Parallel()
	r := readyPool(t)
	for size, paused := range map[string]subject{"3": web, "4": prod} {
		act(r, paused.get(r), "pause")
		if writes := r.Writes(func() {
			r.Apply(rig.PoolYAML("web", "scalingGroup: {desiredSize: "+size+"}"))
			r.RunFor(3 * r.Poll)
		}); len(writes) > 0 {
			t.Errorf("with %s paused, the operator sent %v", paused.name, rig.Actions(writes))
		}
		paused.expect(r, "Suspended")
		web.expect(r, "Suspended")

		act(r, paused.get(r), "resume")
		r.AwaitReady()
		paused.expect(r, "Healthy")
		web.expect(r, "Healthy")
	}

	for _, s := range []subject{prod, web} {
		act(r, s.get(r), "reconcile")
		r.RunFor(time.Second)
		handled, _, _ := unstructured.NestedString(s.get(r).Object, "status", "lastHandledReconcileAt")
		if _, err := time.Parse(time.RFC3339, handled); err != nil {
			t.Errorf("%s has handled the request %q: %v", s.name, handled, err)
		}
	}
}

func TestTheArgoExampleOrdersWavesAndConfirmsPruning(t *testing.T) {
	t.Parallel()
	waves := map[string]string{}
	for _, object := range build(t, "examples/argocd/fleet") {
		if !slices.Contains([]string{"ManagedCluster", "NodePool"}, object.GetKind()) {
			continue
		}
		waves[object.GetKind()] = object.GetAnnotations()["argocd.argoproj.io/sync-wave"]
		if !strings.Contains(object.GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=confirm") {
			t.Errorf("%s would be pruned unasked", object.GetName())
		}
	}
	if want := map[string]string{"ManagedCluster": "1", "NodePool": "2"}; !maps.Equal(waves, want) {
		t.Errorf("the waves are %v, want %v", waves, want)
	}
}
