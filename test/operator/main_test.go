// Package operator checks behaviour through the whole operator, on test/rig. Its topics share one
// package because each further one costs a link and a control plane.
package operator

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var (
	env *testenv.Env
	// scheduling is for the tests that run pods, since its controllers make every write dearer.
	scheduling = testenv.OnDemand(testenv.Options{AddToScheme: v1alpha1.AddToScheme, Controllers: true})
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, rig.EnvOptions)) }

const (
	createPool    = "CreateClusterNodePool"
	modifyPool    = "ModifyClusterNodePool"
	deletePool    = "DeleteClusterNodepool"
	removeNodes   = "RemoveNodePoolNodes"
	createCluster = "CreateCluster"
	deleteCluster = "DeleteCluster"
)

func newRig(t *testing.T) *rig.Rig {
	t.Parallel()
	return rig.New(t, env, rig.Options{})
}

func eitherWay(t *testing.T, test func(t *testing.T, r *rig.Rig)) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
		test(t, rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches}}))
	})
}

func sized(name string, size int, overlays ...string) string {
	return rig.PoolYAML(name, append([]string{fmt.Sprintf("scalingGroup: {desiredSize: %d}", size)}, overlays...)...)
}

func wantEqual[T comparable](r *rig.Rig, what string, got, want T) {
	r.T.Helper()
	if got != want {
		r.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantWrites(r *rig.Rig, do func(), want ...string) {
	r.T.Helper()
	if got := rig.Actions(r.Writes(do)); !slices.Equal(got, want) {
		r.T.Fatalf("ACK got the writes %v, want %v", got, want)
	}
}

func wantEvent(r *rig.Rig, reason, text string) {
	r.T.Helper()
	if !slices.ContainsFunc(r.Events, func(e rig.Event) bool { return e.Reason == reason && strings.Contains(e.Message, text) }) {
		r.T.Fatalf("no Event %s with %q among %v", reason, text, r.Events)
	}
}
