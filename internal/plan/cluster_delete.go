package plan

import (
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

func planClusterDeletion(f clusterFacts) (r Result) {
	separate := func(pool wire.NodePool) bool { return !pool.Info.IsDefault }
	switch stranded, listed := where(f.Standing, separate), where(f.Pools, separate); {
	case f.status.State == stateDeleting:
		r.poll(v1alpha1.ReasonDeleting, underWay, "delete the cluster")
	case ptr.Deref(f.Found.Detail.DeletionProtection, false):
		// The protection is lifted only if the spec sets it to false.
		if r = planSettings(f, f.records.Applied, where(fields.DiffCluster(wantedCluster(f), *f.Found).Changes, liftsProtection)); len(r.Actions) == 0 {
			r.stall(v1alpha1.ReasonDeletionProtected, "The cluster has deletion protection. Set spec.deletionProtection to false to delete it. %s", f.wayOut())
		}
	case len(f.Declared) > 0: // outlastPools reports this wait
	case len(stranded) > 0:
		r.stall(v1alpha1.ReasonPoolsRemain, "Deleting the cluster would take pools that were orphaned or never declared: %s. "+
			"Delete them first. %s", list(sorted(stranded, poolName)), f.wayOut())
		r.requeue(maxPoll) // the list may just lag behind a pool that someone else deleted
	case len(listed) > 0:
		r.poll(v1alpha1.ReasonDeleting, "Waiting for ACK to stop listing the pools that have been deleted: %s", list(sorted(listed, poolName)))
	default:
		call := callOf(fields.DeleteCluster(f.Cluster.Spec.ClusterSettings, f.resourceID), "delete the cluster", deed("deletion", f.resourceID))
		call.Disturbs, call.Impact.Removed = Destroys|RemovesNodes, ptr.Deref(fields.ClusterFacts(f.Found.Detail).NodeCount, 0)
		r.Actions = []Action{call}
	}
	return r
}

func poolName(pool wire.NodePool) string {
	return ptr.Deref(pool.Info.Name, "") + " (" + pool.Info.NodePoolID + ")"
}

// outlastPools holds a cluster's deletion while pools depend on its credentials.
func outlastPools(f clusterFacts) (r Result) {
	if !f.Deleting() || f.CRDs.Leaving || len(f.Declared) == 0 {
		return r
	}
	name := func(pool *v1alpha1.NodePool) string { return pool.Namespace + "/" + pool.Name }
	if staying := where(f.Declared, stays); len(staying) > 0 {
		r.stall(v1alpha1.ReasonPoolsRemain, "These NodePool objects still refer to the cluster: %s. Delete them to go on, "+
			"after setting spec.deletionPolicy to Orphan on those that are to keep their nodes", list(sorted(staying, name)))
	} else {
		r.wait(v1alpha1.ReasonWaitingForPools, "Waiting for these NodePool objects to go: %s", list(sorted(f.Declared, name)))
	}
	return r
}

func stays(pool *v1alpha1.NodePool) bool { return pool.DeletionTimestamp == nil }
