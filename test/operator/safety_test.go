package operator

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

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

func ownerOf(pool acksim.Pool) string { return pool.Tags[v1alpha1.OwnerTag] }
