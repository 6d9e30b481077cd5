package plan

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// remakeAfter is how long an empty, failed pool is left before it is tried again with the same spec.
const remakeAfter = time.Hour

// goesWithCluster reports whether the pool is being deleted as part of its whole cluster.
func (p *poolPlanner) goesWithCluster() bool {
	cluster := ClusterSubject(p.in.Cluster)
	return p.Deleting() && cluster.Deleting() && cluster.Destroys() && cluster.Stored.Ownership != "" && !p.clusterProtected()
}

func (p *poolPlanner) deletionSteps() []Step {
	found, state := *p.in.Found, p.status.State
	final := p.deleteStep("delete the pool")
	switch {
	case p.clusterProtected() && p.Policy.DeletionPolicy == "" && state != stateDeleting:
		p.block(v1alpha1.ReasonDeletionProtected, "The cluster has deletion protection, so its pools are deleted only when asked explicitly. "+
			"Set spec.deletionPolicy to Delete to remove the pool and its nodes, or to Orphan to keep them")
		if p.imposed() {
			return p.resizeSteps(p.sizeChanges(sizeOf(p.sized.NodeCount))) // or shutdown hours would never end
		}
		return nil
	case found.Info.IsDefault && p.goesWithCluster():
		p.plan.Finished = true
		return nil
	case found.Info.IsDefault || broken(state) || broken(p.in.ControlPlane.State):
		// ACK may refuse to delete a default pool, which must not cost it its nodes, and it refuses
		// to modify a failed one. The forced deletion drains too.
		final.chain, final.Impact.Removed, final.Warning = "", found.Status.TotalNodes, stillBilled(p.in.Nodes)
		if deleteFailed(state) {
			return append([]Step{final}, p.stopRefilling()...)
		}
		return []Step{final}
	}
	victims := p.victims()
	steps := append(p.stopRefilling(), p.removalSteps(victims, count(victims))...)
	if p.native() && found.Status.TotalNodes > 0 && ptr.Deref(found.ScalingGroup.DesiredSize, -1) != 0 {
		empty := p.resizeStep(fields.Size{Desired: new(int32(0))}, []fields.Change{act(fields.PathDesiredSize, "0")})
		steps = append(steps, p.shrinksNatively(empty, found.Status.TotalNodes))
	}
	return append(steps, final)
}

// stopRefilling keeps the autoscaler from replacing nodes as they go. With it off, zero bounds remove nothing.
func (p *poolPlanner) stopRefilling() []Step {
	if !autoscaled(foundSize(*p.in.Found)) {
		return nil
	}
	step := p.resizeStep(fields.Size{Autoscaled: new(false), Min: new(int32(0)), Max: new(int32(0))},
		[]fields.Change{act(fields.PathAutoScalingEnable, "false")})
	step.Summary = "turn autoscaling off"
	return []Step{step}
}

func (p *poolPlanner) deleteStep(summary string) Step {
	return Step{
		Request: wire.DeletePool(p.ref()), Summary: summary,
		Changes: []fields.Change{act("deletion", p.next.NodePoolID)}, chain: sizeChain,
	}
}

// worthRemaking reports whether a pool that we created, that failed and that holds nothing can be cured only by a new one.
func (p *poolPlanner) worthRemaking() bool {
	found := p.in.Found
	if !broken(p.status.State) || p.SpecID != "" || found.Info.IsDefault ||
		found.Status.TotalNodes > 0 || !p.in.NodesRead || len(p.in.Nodes) > 0 {
		return false
	}
	refusedEdit := slices.ContainsFunc(p.status.Setbacks, func(b v1alpha1.Setback) bool {
		return b.Reason == v1alpha1.ReasonBusy || b.Action == wire.ActionDeletePool
	})
	created := wire.ParseTime(found.Info.Created)
	return refusedEdit || hasEffect(p.plan.Changes, fields.EffectImpossible) || !created.IsZero() && p.Now.Sub(created) >= remakeAfter
}
