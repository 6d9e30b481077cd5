package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// maxRemoval bounds the ids in one call, which travel in its URL.
const maxRemoval = 100

func count(nodes []wire.Node) int32 { return int32(len(nodes)) } //nolint:gosec // a pool has at most thousands

func instanceIDs(nodes []wire.Node) []string {
	ids := make([]string, len(nodes))
	for i, node := range nodes {
		ids[i] = node.InstanceID
	}
	slices.Sort(ids)
	return ids
}

// native reports whether ACK may pick the nodes to remove and remove them whatever the drain does.
func (p *poolPlanner) native() bool {
	return p.spec.UpdatePolicy.ScaleIn == v1alpha1.ScaleInNative || p.emptiesAtOnce()
}

// emptiesAtOnce reports whether all nodes are to go, whatever the budgets.
func (p *poolPlanner) emptiesAtOnce() bool { return p.shutDown() || p.goesWithCluster() }

// victims are the pool's nodes in the order in which a cut takes them.
func (p *poolPlanner) victims() []wire.Node {
	nodes := slices.DeleteFunc(slices.Clone(p.in.Nodes), func(n wire.Node) bool { return n.State == "removing" })
	slices.SortFunc(nodes, func(a, b wire.Node) int {
		return cmp.Or(b.Created().Compare(a.Created()), strings.Compare(a.InstanceID, b.InstanceID))
	})
	return p.spreadVictims(nodes)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// batchSize is the most nodes that one step may take out of a pool of this size.
func (p *poolPlanner) batchSize(present int32) int32 {
	if p.emptiesAtOnce() {
		return present
	}
	return max(present*ptr.Deref(p.spec.UpdatePolicy.MaxScaleDownPercentage, 100)/100, 1)
}

// removalSteps takes the first n victims out by name. Unlike a lower size, that fails rather than break a budget.
func (p *poolPlanner) removalSteps(victims []wire.Node, n int32) []Step {
	if p.native() {
		return nil
	}
	var steps []Step
	for n > 0 {
		batch := victims[:min(n, p.batchSize(count(victims)), maxRemoval)]
		// Instances that someone attached are theirs to release, so they go in a call of their own.
		attached := batch[0].Attached()
		if i := slices.IndexFunc(batch, func(node wire.Node) bool { return node.Attached() != attached }); i >= 0 {
			batch = batch[:i]
		}
		ids := instanceIDs(batch)
		request := wire.RemoveNodes(p.ref(), ids, true)
		if attached {
			request = wire.DetachNodes(p.ref(), ids)
		}
		steps = append(steps, Step{
			Request: request,
			Summary: fmt.Sprintf("drain and remove %s", list(ids)),
			Changes: []fields.Change{act("nodes", shortHash(strings.Join(ids, ",")))},
			Impact:  Impact{Removed: count(batch)},
			Warning: stillBilled(batch),
			chain:   sizeChain,
		})
		victims, n = victims[len(batch):], n-count(batch)
	}
	return steps
}

// shrinksNatively marks a step in which ACK picks the nodes to remove.
func (p *poolPlanner) shrinksNatively(step Step, removed int32) Step {
	step.Impact.Removed = removed
	step.Warning = stillBilled(p.in.Nodes)
	since := p.Now
	if synced := meta.FindStatusCondition(p.Stored.Conditions, v1alpha1.ConditionSynced); synced != nil && synced.Status == metav1.ConditionFalse {
		since = synced.LastTransitionTime.Time
	}
	// ACK might pick a serving node in place of one that has no record, so those get time to appear.
	if !p.native() && p.in.NodesRead && p.unlisted() > 0 && p.Now.Sub(since) < joinDeadline {
		step.hold = &Note{v1alpha1.ReasonWaitingForNodes, "Waiting for new nodes to appear, so that the surplus can be removed by name"}
	}
	return step
}

func stillBilled(nodes []wire.Node) *Note {
	kept := slices.DeleteFunc(slices.Clone(nodes), func(n wire.Node) bool { return !n.Subscription() && !n.Attached() })
	if len(kept) == 0 {
		return nil
	}
	return &Note{"InstancesStillBilled", "Subscription and attached instances keep running and being billed after they leave the pool: " +
		strings.Join(instanceIDs(kept), ", ")}
}
