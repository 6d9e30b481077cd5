package operator

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func clusterRig(t *testing.T, switches acksim.Switches) *rig.Rig {
	t.Parallel()
	return rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches}})
}

// settleCluster declares the cluster "prod", waits until it is Ready and returns the writes that took.
func settleCluster(r *rig.Rig, overlays ...string) []acksim.Call {
	r.T.Helper()
	return r.Writes(func() {
		r.Apply(rig.ClusterYAML("prod", overlays...))
		r.AwaitReady("prod")
	})
}

func cloudCluster(r *rig.Rig, name string) acksim.Cluster {
	r.T.Helper()
	cluster, ok := r.Sim.Cluster(r.Cluster(name).Status.ClusterID)
	if !ok {
		r.T.Fatalf("the cluster %s is not in the cloud", name)
	}
	return cluster
}

// cloudValue is the JSON at a path of the detail reply, or below logs, addons, meta or tags.
func cloudValue(r *rig.Rig, name, path string) string {
	r.T.Helper()
	cluster := cloudCluster(r, name)
	switch section, rest, _ := strings.Cut(path, "."); section {
	case "logs":
		return cluster.Logs.Get(rest)
	case "addons":
		addons, err := json.Marshal(cluster.Addons)
		r.Must(err)
		return acksim.Document(addons).Get(rest)
	case "meta":
		var text string
		r.Must(json.Unmarshal([]byte(cluster.Describe.Get("meta_data")), &text))
		return acksim.Document(text).Get(rest)
	case "tags":
		return `"` + cluster.Tags[rest] + `"`
	}
	return cluster.Describe.Get(path)
}

func expectCalls(r *rig.Rig, calls []acksim.Call, actions ...string) {
	r.T.Helper()
	if got := rig.Actions(calls); !slices.Equal(got, actions) {
		r.T.Fatalf("wrote %v, want %v", got, actions)
	}
}

// forbidStalls fails the test if one of the objects stalls from now on.
func forbidStalls(r *rig.Rig, names ...string) {
	r.AfterEachPass(func() {
		for _, name := range names {
			if r.Has(v1alpha1.ConditionStalled, name) == nil {
				r.T.Fatalf("%s stalled on the way", name)
			}
		}
	})
}
