// Package safety checks that the operator destroys nothing it was not told to and creates each thing once.
package safety

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var env *testenv.Env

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
		test(t, rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches, DrainTimeout: 2 * time.Minute}}))
	})
}

func sized(name string, size int, overlays ...string) string {
	return rig.PoolYAML(name, append([]string{fmt.Sprintf("scalingGroup: {desiredSize: %d}", size)}, overlays...)...)
}

// readyPool gives the rig an observed cluster and a Ready pool "web", and returns the cluster's id.
func readyPool(r *rig.Rig, size int, overlays ...string) string {
	r.T.Helper()
	cluster := r.ObserveCluster("prod", "")
	r.Apply(sized("web", size, overlays...))
	r.AwaitReady()
	return cluster
}

// seedPool adds a pool that someone else made.
func seedPool(r *rig.Rig, cluster, name string, size int) string {
	r.T.Helper()
	id, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: cluster,
		Body: fmt.Sprintf(`{"nodepool_info": {"name": %q}, "scaling_group": {"desired_size": %d}}`, name, size)})
	r.Must(err)
	return id
}

func nodesIn(r *rig.Rig, poolID string) int {
	pool, _ := r.Sim.Pool(poolID)
	return len(pool.Nodes)
}

func accepted(r *rig.Rig, action string) int {
	return len(slices.DeleteFunc(r.Sim.Calls(action), func(call acksim.Call) bool { return !call.Accepted }))
}

func wantWrites(r *rig.Rig, do func(), want ...string) {
	r.T.Helper()
	if got := rig.Actions(r.Writes(do)); !slices.Equal(got, want) {
		r.T.Fatalf("ACK got the writes %v, want %v", got, want)
	}
}

func wantEqual[T comparable](r *rig.Rig, what string, got, want T) {
	r.T.Helper()
	if got != want {
		r.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantEvent(r *rig.Rig, reason, text string) {
	r.T.Helper()
	if !slices.ContainsFunc(r.Events, func(e rig.Event) bool { return e.Reason == reason && strings.Contains(e.Message, text) }) {
		r.T.Fatalf("no Event %s with %q among %v", reason, text, r.Events)
	}
}

// loseObjects removes objects as the loss of a management cluster does: with no finalizer run.
func loseObjects(r *rig.Rig, manifests ...string) {
	r.T.Helper()
	_, err := env.Kubectl("-n", r.Namespace, "delete", "poolkeeper", "--all", "--wait=false")
	r.Must(err)
	names, err := env.Kubectl("-n", r.Namespace, "get", "poolkeeper", "-o=name")
	r.Must(err)
	_, err = env.Kubectl(append([]string{"-n", r.Namespace, "patch", "--type=merge", `-p={"metadata":{"finalizers":null}}`}, strings.Fields(names)...)...)
	r.Must(err)
	r.Restart()
	r.Apply(manifests...)
}

func ownerOf(pool acksim.Pool) string { return pool.Tags[v1alpha1.OwnerTag] }
