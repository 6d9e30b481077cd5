package roll

import (
	"slices"

	"poolkeeper.dev/poolkeeper/internal/drain"
)

// cutShort is what a roll says of a batch that had to end before it could judge its pods.
const cutShort = "a batch ended early while its evicted pods were not Ready, so the new nodes may be unable to run them"

// undoUnfinishedMove treats a batch that ends before its pods run again like one that failed to verify. Otherwise they
// would stay on a new node that the pool keeps, and the next batch would expect nothing of them.
func (d surge) undoUnfinishedMove() {
	b := d.batch
	oldRemain := b.Replaced == 0 || len(among(d.Nodes, b.Move.Nodes)) > 0
	if b.Undo || !b.Cordoned || !oldRemain || d.View == nil || d.NoAccess != nil {
		return
	}
	if _, verdict := d.reader.Verify(b.Move, d.Rules(), d.Now); len(verdict.Unready) > 0 {
		if b.Move, b.Undo = b.Move.GiveUp(verdict), true; !d.ending() {
			d.progress.Unchecked = append(slices.Clip(d.progress.Unchecked), cutShort)
		}
	}
}

// holdBack returns the marks of a batch that replaces nothing more. After a failed verification the spare nodes are
// cordoned, and pods are steered away from the roll's other new nodes. For one grace period it also sends the unready
// pods back, if an older node is left, and cordons any new node that has one. Sending means that some are still there,
// or have yet to be seen by the scheduler.
func (d surge) holdBack(spare []Node) (marks map[string]drain.Marks, sending bool) {
	b, marks := d.batch, map[string]drain.Marks{}
	if !b.Undo || d.View == nil {
		return marks, false
	}
	var strays []drain.Pod
	chasing := !d.overdue(d.GracePeriod)
	if chasing {
		strays = d.reader.Strays(b.Move, d.Now)
	} else if first := b.Move.Again; b.Stage == Keeping && first != nil {
		// The operator may have been away for the whole period, so the pods that failed the batch still get their eviction.
		strays = slices.DeleteFunc(d.reader.Strays(b.Move, d.Now), func(p drain.Pod) bool { return !first.Includes(p) })
	}
	if ready(without(d.Nodes, ids(d.added()))) == 0 {
		strays, chasing = nil, false
	}
	sending = slices.ContainsFunc(strays, func(p drain.Pod) bool { return p.Spec.NodeName == "" && len(p.Status.Conditions) == 0 })
	old := among(d.Nodes, b.Nodes)
	for _, node := range old {
		// One that an earlier batch added may be as bad as the new ones, so pods prefer the others.
		if marks[node.ID] = drain.Protected; !d.progress.Cutoff.Includes(node) {
			marks[node.ID] |= drain.Steered
		}
	}
	mayEvict := !slices.ContainsFunc(old, Node.cordoned) && (!d.Roll.Spec.Paused || d.deleted())
	for _, node := range without(where(d.Nodes, func(n Node) bool { return !d.progress.Cutoff.Includes(n) }), b.Nodes) {
		here := slices.DeleteFunc(slices.Clone(strays), func(p drain.Pod) bool { return p.Spec.NodeName != node.Name })
		marks[node.ID] = drain.Steered
		if sending = sending || len(here) > 0; len(here) > 0 || chasing && node.cordoned() || slices.Contains(ids(spare), node.ID) {
			marks[node.ID] = drain.Cordoned
		}
		if mayEvict && node.Kube.Node != nil && node.Kube.Spec.Unschedulable {
			d.out.Evict = append(d.out.Evict, here...)
		}
	}
	return marks, sending
}

// suspects returns the nodes that the batch has added, while there is cause to think that they cannot run the pods.
func (d *decider) suspects() []Node {
	if b := d.batch; b == nil || !b.Undo && b.Stuck == nil && b.Move.UnreadySince.IsZero() {
		return nil
	}
	return d.added()
}
