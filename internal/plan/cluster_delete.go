package plan

import (
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

func (c *clusterPlanner) deletionSteps() []Step {
	if c.status.State == stateDeleting {
		c.watch(v1alpha1.ReasonDeleting, "%s", underWay("delete the cluster"))
		return nil
	}
	var steps []Step
	if ptr.Deref(c.in.Found.Detail.DeletionProtection, false) {
		// Only a person's explicit false lifts it.
		want := c.want()
		lift := slices.DeleteFunc(fields.DiffCluster(want, *c.in.Found).Changes, func(change fields.Change) bool {
			return change.Path != fields.PathDeletionProtection
		})
		if steps = c.settingSteps(want, lift); len(steps) == 0 {
			c.block(v1alpha1.ReasonDeletionProtected, "The cluster has deletion protection. Set spec.deletionProtection to false to delete it. %s", c.wayOut())
		}
		return steps
	}
	if len(c.in.Declared) > 0 || c.strandsPools() {
		return nil
	}
	return []Step{{
		Request: fields.DeleteCluster(c.spec.ClusterSettings, c.next.ClusterID),
		Summary: "delete the cluster",
		Changes: []fields.Change{act("deletion", c.next.ClusterID)},
		Impact:  Impact{Removed: ptr.Deref(c.next.NodeCount, 0)},
	}}
}

// strandsPools reports whether deleting the cluster would take pools that nobody asked to delete.
func (c *clusterPlanner) strandsPools() bool {
	var names []string
	for _, pool := range c.in.Pools {
		if !pool.Info.IsDefault {
			names = append(names, ptr.Deref(pool.Info.Name, "")+" ("+pool.Info.NodePoolID+")")
		}
	}
	if len(names) > 0 {
		slices.Sort(names)
		c.block(v1alpha1.ReasonPoolsRemain, "Deleting the cluster would take pools that were orphaned or never declared: %s. "+
			"Delete them first. %s", list(names), c.wayOut())
		c.lookAgain(maxFollow) // the list may just lag behind a pool we deleted
	}
	return len(names) > 0
}

// outlastPools holds a cluster's deletion while pools depend on its credentials.
func (c *clusterPlanner) outlastPools() {
	if !c.Deleting() || c.CRDs.Leaving || len(c.in.Declared) == 0 {
		return
	}
	c.plan.Finished = false
	var leaving, staying []string
	for _, pool := range c.in.Declared {
		if name := pool.Namespace + "/" + pool.Name; pool.DeletionTimestamp != nil {
			leaving = append(leaving, name)
		} else {
			staying = append(staying, name)
		}
	}
	slices.Sort(leaving)
	slices.Sort(staying)
	if len(staying) > 0 {
		c.block(v1alpha1.ReasonPoolsRemain, "These NodePool objects still refer to the cluster: %s. Delete them to go on, "+
			"after setting spec.deletionPolicy to Orphan on those that are to keep their nodes", list(staying))
	} else {
		c.wait(v1alpha1.ReasonWaitingForPools, "Waiting for these NodePool objects to go: %s", list(leaving))
	}
}
