package plan

import (
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// mayBeCordoned reports whether a roll is known to have cordoned nodes, or the pool comes from an earlier object,
// which may have gone in mid-batch.
func mayBeCordoned(in PoolInput) bool {
	return in.Found.Status.TotalNodes > 0 && (in.Pool.Status.MayBeCordoned || inherited(in))
}

// CordonCheckDue reports whether the pool's input should include its Nodes, to find cordons that no roll will lift.
func CordonCheckDue(in PoolInput, queue []roll.Entry) bool {
	inUse := slices.ContainsFunc(queue, func(e roll.Entry) bool { return e.Wants() || e.Damage != nil })
	return !inUse && mayBeCordoned(in) && !in.observing() && in.Pool.DeletionTimestamp == nil &&
		!oncall.Paused(in.Pool) && !oncall.Paused(in.Cluster)
}

// strayCordons names the nodes that a roll which is gone has left cordoned, and notes whether to look again.
func (p *poolPlanner) strayCordons() (names []string) {
	p.next.MayBeCordoned = mayBeCordoned(p.in) ||
		slices.ContainsFunc(p.moves, func(m RollMove) bool { return m.Progress.Batch != nil && m.Progress.Batch.Cordoned })
	if p.paused || !CordonCheckDue(p.in, p.queue) {
		return nil
	}
	for _, node := range p.in.Kube {
		if node.Cordoned {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	switch {
	case len(names) > 0:
		p.watch(v1alpha1.ReasonUpdating, "Uncordoning %s, which a roll that is gone left cordoned", list(names))
	case p.in.Kube != nil, p.in.NoAccess != nil && p.in.NoAccess.Lasting:
		// Many installations have no access to the cluster's own API, and then no roll cordons anything.
		p.next.MayBeCordoned = false
	default:
		p.lookAgain(p.Poll)
	}
	return names
}
