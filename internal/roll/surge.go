package roll

import (
	"cmp"
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/idset"
)

func (d *decider) openSurge() {
	b, found := d.batch, d.found()
	b.Stage, b.Surge = Adding, b.Size
	b.Before, b.Count, b.Floor = idset.CutoffOf(d.Nodes), len(d.Nodes), ready(d.Nodes)
	b.Base, b.Seen, b.Asked = found, found, found
	d.describeSurge()
}

func (d *decider) continueSurge() {
	if d.Busy {
		d.waitOutTask()
		return
	}
	b := d.batch
	d.countRemoved()
	if !b.Ordered && (len(d.added()) > 0 || d.found() != b.Seen && d.found() == b.Asked) {
		b.Ordered, b.Since = true, d.Now
	}
	d.followOthers()
	if d.surgeIsMoot() {
		b.Surge, b.Removing = 0, nil
		d.enter(Returning)
	}

	replacing := !d.ending() && (b.Stage == Adding || b.Stage == Draining)
	// A cut by as much as the surge leaves nothing to order, so the pool is resized first.
	if replacing && !b.Ordered && (d.held() || d.Hold != nil || d.wanted() == d.found()) {
		d.withdrawBatch()
		return
	}
	if (replacing || d.PausedBy != "") && d.held() {
		d.stopClock()
		return
	}
	if replacing {
		d.yieldToCut()
		d.chooseNodes()
	}
	if !d.ending() && b.Stage == Adding {
		d.awaitNewNodes()
	}
	if !d.ending() && b.Stage == Draining {
		d.replaceNodes()
	}
	if d.ending() {
		d.keepOrReturn()
	}
	if b.Stage == Keeping || b.Stage == Returning {
		d.windDown()
	}
}

// waitOutTask only reports, since the size and the nodes cannot be trusted while ACK changes them.
func (d *decider) waitOutTask() {
	if (!d.ending() || d.NoPool != nil) && d.held() {
		d.stopClock()
		return
	}
	if d.batch.Stage == Draining && len(d.batch.Removing) == 0 {
		d.stopClock() // nothing is evicted meanwhile
	}
	d.describeSurge()
}

// added returns the nodes that have joined the pool since the batch opened.
func (d *decider) added() []Node {
	return where(d.Nodes, func(n Node) bool { return !d.batch.Before.Includes(n) })
}

// countRemoved counts the removals that have taken effect. ACK has lowered a fixed size along with each.
func (d *decider) countRemoved() {
	b := d.batch
	still := ids(among(d.Nodes, b.Removing))
	for _, id := range b.Removing {
		if slices.Contains(still, id) {
			continue
		}
		b.Surge = max(0, b.Surge-1)
		if !b.Base.Autoscaled {
			b.Seen.Desired, b.Asked.Desired = max(0, b.Seen.Desired-1), max(0, b.Asked.Desired-1)
		}
		if slices.Contains(b.Nodes, id) {
			b.Replaced++
			d.progress.Replaced++
			b.Since = d.Now
		}
	}
	if len(still) < len(b.Removing) {
		b.Removing = still
	}
}

// yieldToCut shrinks the batch if the pool was scaled in meanwhile, so that it does not wait for new nodes that will never come.
func (d *decider) yieldToCut() {
	b, base, found, wanted := d.batch, d.base(), d.found(), d.wanted()
	cut := base.Desired+base.Max < b.Count
	full := d.Unlisted == 0 && len(d.Nodes) >= max(found.Desired+found.Min, wanted.Desired+wanted.Min)
	if added := len(d.added()); b.Ordered && cut && full && added < b.Size {
		b.Size, b.Surge = max(added, b.Replaced), min(b.Surge, max(0, added-b.Replaced))
	}
}

// chooseNodes drops from the batch what has vanished or no longer needs replacing, and spends the spare
// surge on the next targets instead.
func (d *decider) chooseNodes() {
	b, targets := d.batch, where(d.targets(), func(n Node) bool { return d.batch.Before.Includes(n) })
	chosen := slices.Concat(among(targets, b.Nodes), without(targets, b.Nodes))
	b.Nodes = ids(chosen[:min(len(chosen), b.Surge)])
	slices.Sort(b.Nodes)
	// Pods are not moved onto nodes that an edit has already made outdated.
	if len(b.Nodes) == 0 || b.Stage == Adding && b.Revision != d.Revision {
		d.enter(Returning)
	}
}

func (d *decider) awaitNewNodes() {
	b, added := d.batch, d.added()
	serving, overdue := ready(added), d.overdue(d.GracePeriod)
	switch {
	case d.Editing && !overdue, !b.Ordered && !d.SetbackLasts:
		d.describeSurge()
	case serving >= b.Size:
		d.enter(Draining)
	case overdue && d.healthyEnough(serving, b.Size):
		b.Size = serving
		d.enter(Draining)
	case overdue:
		d.fail(ReasonNodesNotReady, fmt.Sprintf("batch %d: %d of %s became Ready within %s%s; the old nodes still serve. Mend or revert the template",
			d.progress.Batches, serving, count(b.Size, "new node"), d.GracePeriod, d.cause(added)))
	default:
		d.describeSurge()
	}
}

// cause quotes ACK on why nodes are missing or unready, if it has said.
func (d *decider) cause(nodes []Node) string {
	for _, node := range nodes {
		if !node.Ready && node.Error != "" {
			return " (" + node.ID + ": " + node.Error + ")"
		}
	}
	if d.Setback != "" {
		return " (" + d.Setback + ")"
	}
	return ""
}

func (d *decider) replaceNodes() {
	b := d.batch
	if b.Replaced >= b.Size {
		d.enter(Returning)
		return
	}
	going := d.affordable()
	removable := going
	if d.Drain == v1alpha1.DrainEvict {
		removable = d.drain(going)
		// One removal for the whole batch is quicker, but a blocked node does not hold up the rest.
		if slices.ContainsFunc(going, func(n Node) bool { return !n.Drained && len(n.Blockers) == 0 }) && !d.overdue(d.DrainTimeout) {
			removable = nil
		}
	}
	// A node that has been drained in time is still removed, unless ACK itself is what fails.
	if d.overdue(d.DrainTimeout) && (len(removable) == 0 || d.SetbackLasts) {
		d.failDrain(going)
		return
	}
	d.remove(removable, d.Drain == v1alpha1.DrainACK)
	d.describeSurge()
	if len(going) == 0 {
		d.working(ReasonDraining, "waiting for nodes to be Ready again, since draining now would leave too few")
	}
}

// affordable returns the nodes of the batch that can go now: one for each Ready replacement, and no Ready
// node whose loss would take the pool below what it had.
func (d *decider) affordable() []Node {
	b, size := d.batch, d.base().Desired
	if b.Base.Autoscaled {
		size = min(b.Count, d.base().Max)
	}
	// A size that was raised meanwhile has the first claim on the new nodes.
	replacements := min(min(b.Size, ready(d.added()))-b.Replaced, len(d.Nodes)-d.base().Min-d.base().Desired)
	spare := ready(d.Nodes) - min(b.Floor, size)

	candidates := among(d.Nodes, b.Nodes)
	slices.SortFunc(candidates, func(x, y Node) int {
		return cmp.Or(TrueFirst(!x.Ready, !y.Ready), TrueFirst(x.Cordoned, y.Cordoned), cmp.Compare(x.ID, y.ID))
	})
	var going []Node
	for _, node := range candidates {
		if len(going) >= replacements || node.Ready && spare <= 0 {
			break
		}
		if node.Ready {
			spare--
		}
		going = append(going, node)
	}
	return going
}

func (d *decider) remove(nodes []Node, ackDrains bool) {
	d.batch.Removing = ids(nodes)
	slices.Sort(d.batch.Removing)
	if len(nodes) > 0 && d.mayRemove() {
		d.out.Remove, d.out.ACKDrains = d.batch.Removing, ackDrains
	}
}

// keepOrReturn decides whether a roll that has ended keeps its extra nodes or removes them.
func (d *decider) keepOrReturn() {
	b := d.batch
	keep := b.Stage != Returning && b.Ordered && d.OnFailure == v1alpha1.OnFailureStop &&
		!d.deleted() && d.Cancel == "" && !d.Superseded && b.Revision == d.Revision
	if keep {
		d.enter(Keeping)
	} else {
		d.enter(Returning)
	}
}

func (d *decider) windDown() {
	b := d.batch
	b.Removing = nil
	if !d.uncordonAll() {
		return
	}
	if b.Stage == Keeping {
		d.describeSurge()
		return
	}

	// Wait for unlisted instances: they cannot be removed by id, and a lower size might remove another node instead.
	neverJoined := d.progress.Outcome != nil && d.progress.Outcome.Reason == ReasonNodesNotReady
	if b.Surge > 0 && d.Unlisted > 0 && !neverJoined && !d.overdue(d.GracePeriod) {
		d.describeSurge()
		return
	}
	// Nodes that never came are given back by lowering the size. The others are removed by id with ACK's drain, which needs
	// no access to the workload cluster and never breaks a PodDisruptionBudget.
	added := d.added()
	b.Surge = max(0, min(b.Surge, len(added)-b.Replaced, len(d.Nodes)-d.base().Min-d.base().Desired))
	if b.Surge == 0 && d.baseRestored() {
		d.closeBatch()
		return
	}
	spare := slices.Concat(added, where(among(d.Nodes, b.Nodes), func(n Node) bool { return !n.Ready }))
	slices.SortFunc(spare, func(x, y Node) int {
		return cmp.Or(TrueFirst(!x.Ready, !y.Ready), y.Created.Compare(x.Created), cmp.Compare(y.ID, x.ID))
	})
	d.remove(spare[:min(len(spare), b.Surge)], true)
	d.describeSurge()
}

func (d *decider) describeSurge() {
	switch b := d.batch; {
	case b.Stage == Adding && d.Busy:
		d.working(ReasonAdding, "adding %s", count(b.Size, "new node"))
	case b.Stage == Adding:
		d.working(ReasonAdding, "%d of %s Ready", min(b.Size, ready(d.added())), count(b.Size, "new node"))
	case b.Stage == Keeping:
		d.say(v1alpha1.RollFailed, ReasonReturning, "the pool keeps "+count(b.Surge, "extra node")+
			" until this roll is deleted, the template is edited or another roll is created")
	case b.Stage == Returning:
		d.working(ReasonReturning, "giving back the surge")
	case len(b.Removing) > 0:
		d.working(ReasonRemoving, "removing %s", list(b.Removing))
	case d.Busy:
		d.working(ReasonDraining, "waiting while ACK changes the pool")
	default:
		d.describeDrain(among(d.Nodes, b.Nodes))
	}
}
