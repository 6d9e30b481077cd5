package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// cutPrefix and the pool's name say that a size cut or a replacement has cordoned a node. No roll's name has a slash.
const cutPrefix = "NodePool/"

func cordonedByCut(node drain.Node) bool { return strings.HasPrefix(node.CordonedBy(), cutPrefix) }

// marking brings the marks on a pool's Nodes to those that its roll, its cut and a replacement want, and removes all others.
type marking struct {
	Result
	// possible means that some Node may have a mark, and certain that this object has made or seen one.
	possible, certain bool
	// lingers means that a deleted object has to stay until they are removed.
	lingers bool
}

func planMarks(f poolFacts, rolls rolls, cut cutDrain, replaced replacing) (m marking) {
	moving := replaced.marks
	if moving == nil {
		moving = successorMarks(f)
	}
	// The sweep does not give the nodes that a replacement wants marked.
	unread := moving != nil && !f.NodesRead
	// A pool's previous object may have been deleted in the middle of a batch.
	m.possible = f.present() > 0 && (f.Pool.Status.MayBeCordoned || f.inherited || f.records.Drain.Marked || unread) || len(cut.marks)+len(moving) > 0 ||
		slices.ContainsFunc(rolls.moves, func(m RollMove) bool { return m.Progress.MayHaveCordoned() })
	m.certain = m.possible && f.records.Drain.Marked
	by, idle := rolls.marker(), cut.move == nil && rolls.marker().Roll == nil && moving == nil
	if !m.possible || f.observing || f.paused() {
		return m
	}
	if !idle && !f.Fresh {
		if moving != nil {
			m.Needs = f.needFresh()
		}
		return m
	}
	if m.Needs = NeedsMarks; f.Kube == nil || f.NoAccess != nil {
		// Many installations have no access to the cluster's own API, and then nothing has marked their nodes.
		if m.possible = m.certain || !f.NoAccess.Stalls(); m.possible {
			m.requeue(f.Poll)
		}
		return m
	}

	var gains, losses []NodeChange
	m.possible = false
	members := slices.Sorted(maps.Keys(f.Kube.Nodes))
	if f.NodesRead && f.unlisted() == 0 {
		members = instanceIDs(f.Nodes) // a Node can outlive its instance for a moment, and must stay cordoned meanwhile
	}
	for _, node := range f.Kube.Joined(members) {
		wanted, cordoner := wantedMarks(f, node, by, cut, moving)
		if wanted == drain.Unchanged {
			m.possible = m.possible || node.Marks() != 0
			continue
		}
		wanted = f.Kube.Permitted(node, wanted)
		next := node.With(wanted, cordoner)
		switch m.possible = m.possible || node.Marks()|wanted != 0; {
		case equality.Semantic.DeepEqual(node, next):
		case wanted&^node.Marks() == 0 && (node.Spec.Unschedulable || !next.Spec.Unschedulable):
			losses = append(losses, NodeChange{node, next})
		default:
			gains = append(gains, NodeChange{node, next})
		}
	}
	m.certain, m.Actions = m.possible, unmarking(by.Roll, losses)
	if len(gains) > 0 {
		mark := Action{Effect: MarkNodes{by.Roll, gains}, Summary: "mark " + changed(gains) + " for a drain", Disturbs: EvictsPods, Begun: true}
		if len(by.Marks)+len(moving) == 0 {
			mark.Disturbs, mark.Begun = RemovesNodes, false
		}
		m.Actions = append(m.Actions, mark)
	}
	if idle && len(losses) > 0 {
		m.poll(v1alpha1.ReasonUpdating, "Opening %s to pods again, after a drain that has ended", changed(losses))
	}
	return m
}

// wantedMarks joins what the roll, the cut and a replacement want of a node. One of them that has no decision now keeps what it has made.
func wantedMarks(f poolFacts, node drain.Node, by RollMove, cut cutDrain, moving map[string]drain.Marks) (_ drain.Marks, cordoner string) {
	id := node.InstanceID()
	switch {
	case cut.marks[id] != 0:
		return cut.marks[id] | node.Marks()&drain.Steered, cutPrefix + f.Pool.Name
	case cut.marks == nil && cut.move != nil && slices.Contains(cut.move.Nodes, id):
		return drain.Unchanged, ""
	case moving[id] != 0:
		return moving[id], cutPrefix + f.Pool.Name
	case moving != nil:
		return drain.Unchanged, "" // ACK's record of the node is missing just now, or could not be read
	case by.Roll == nil, by.Marks == nil && cordonedByCut(node):
		return 0, ""
	case by.Marks == nil:
		return drain.Unchanged, ""
	}
	return by.Marks[id], by.Roll.Name
}

// marker returns the move of the roll that the marks on the nodes belong to; zero if there is none.
func (r rolls) marker() RollMove {
	for _, move := range r.moves {
		if move.entry().Wants() && move.Progress.Started() || move.Damaged && move.Roll.DeletionTimestamp.IsZero() {
			if move.Roll != r.current {
				move.Marks = nil
			}
			return move
		}
	}
	return RollMove{}
}

// planLastMarks removes the marks from the nodes of a pool that its deleted object leaves in the cloud.
func planLastMarks(f poolFacts, finished bool) (m marking) {
	marked := f.Pool.Status.MayBeCordoned || slices.ContainsFunc(f.queue, func(e roll.Entry) bool { return e.Progress.MayHaveCordoned() })
	if !finished || f.phase != unread || !marked || f.Pool.Status.Ownership == "" || f.Policy.Mode == v1alpha1.ModeObserve {
		return m
	}
	if m.Needs = NeedsMarks; f.paused() || f.NoAccess.Stalls() {
		m.warn(v1alpha1.ReasonDrainFailed, "Some of the pool's nodes may stay cordoned or marked, because it is paused or the cluster's own API cannot be used. "+
			"Find them by the annotation %s or the taint %s, then uncordon them and remove that taint", v1alpha1.CordonedByAnnotation, v1alpha1.ReplacingTaint)
		return m
	}
	var losses []NodeChange
	if f.Kube != nil {
		for _, node := range where(f.Kube.Joined(slices.Sorted(maps.Keys(f.Kube.Nodes))), func(n drain.Node) bool { return n.Marks() != 0 }) {
			losses = append(losses, NodeChange{node, node.With(0, "")})
		}
	}
	if m.Actions, m.lingers = unmarking(nil, losses), f.Kube == nil || len(losses) > 0; m.lingers {
		m.poll(v1alpha1.ReasonDeleting, "Opening the pool's nodes to pods again, after a drain that has ended")
	}
	return m
}

func unmarking(of *v1alpha1.NodeRoll, losses []NodeChange) []Action {
	if len(losses) == 0 {
		return nil
	}
	return []Action{{Effect: MarkNodes{of, losses}, Summary: "unmark " + changed(losses)}}
}

func changed(changes []NodeChange) string {
	return list(sorted(changes, func(c NodeChange) string { return c.From.Name }))
}
