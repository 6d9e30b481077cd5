package roll

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

func (d *decider) openReimage(nodes []Node) {
	d.batch.Stage = Draining
	d.batch.ImageChanges = !slices.ContainsFunc(nodes, func(n Node) bool { return !n.OtherImage })
	d.describeDrain(nodes)
}

func (d *decider) continueReimage() {
	b := d.batch
	nodes := among(d.Nodes, b.Nodes)
	slices.SortFunc(nodes, byID)
	onNewImage := b.ImageChanges && !d.Busy && !slices.ContainsFunc(nodes, func(n Node) bool { return n.OtherImage })
	if b.Stage == Reimaging && (d.Reimaged || onNewImage) {
		d.progress.Reimaged = d.progress.Reimaged.With(ids(nodes))
		d.out.Reimaged = ids(nodes)
		d.enter(Rejoining)
		d.working(ReasonReimaging, "waiting for %s", list(names(nodes)))
		return
	}
	if (!d.ending() || d.PausedBy != "" || d.NoPool != nil) && d.held() {
		d.stopClock()
		return
	}
	if d.Busy {
		// The nodes stay cordoned until ACK is done with them, even if the roll was deleted.
		d.stopClock()
		d.working(ReasonReimaging, "waiting while ACK changes the pool")
		return
	}

	switch {
	case d.ending() || b.Stage == Returning:
	case b.Stage == Rejoining:
		d.awaitRejoin(nodes)
	case !b.Cordoned && d.Hold != nil && !d.SetbackLasts:
		d.withdrawBatch()
		return
	default:
		d.reimage(among(d.targets(), b.Nodes))
	}
	if d.ending() || b.Stage == Returning {
		d.out.Reimage = nil
		if d.uncordonAll() {
			d.closeBatch()
		}
	}
}

func (d *decider) reimage(nodes []Node) {
	b := d.batch
	if len(nodes) == 0 {
		d.enter(Returning)
		return
	}
	slices.SortFunc(nodes, byID)
	b.Nodes = ids(nodes)
	if d.Drain == v1alpha1.DrainEvict && b.Stage == Draining && len(d.drain(nodes)) < len(nodes) {
		d.describeDrain(nodes)
		if d.overdue(d.DrainTimeout) {
			d.failDrain(nodes)
		}
		return
	}
	if b.Stage == Reimaging && d.SetbackLasts {
		d.fail(ReasonReimageFailed, fmt.Sprintf("batch %d: ACK could not reimage %s: %s. Clear that and create another roll",
			d.progress.Batches, list(names(nodes)), d.Setback))
		return
	}
	d.enter(Reimaging)
	d.out.Reimage = names(nodes)
	d.working(ReasonReimaging, "ACK is reimaging %s", list(d.out.Reimage))
}

func (d *decider) awaitRejoin(nodes []Node) {
	serving := len(where(nodes, func(n Node) bool { return n.Ready || n.SetAside }))
	if !d.overdue(d.GracePeriod) && serving < len(nodes) {
		d.working(ReasonReimaging, "%d of %s Ready", serving, count(len(nodes), "reimaged node"))
		return
	}
	d.progress.Replaced += serving
	d.enter(Returning)
	if !d.healthyEnough(serving, len(nodes)) {
		d.fail(ReasonNodesNotReady, fmt.Sprintf("batch %d: %d of %s became Ready within %s%s. Mend or revert the template",
			d.progress.Batches, serving, count(len(nodes), "reimaged node"), d.GracePeriod, d.cause(nodes)))
	}
}
