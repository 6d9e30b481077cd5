package plan

import (
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// cordons frees the nodes that a roll which is gone has left cordoned.
type cordons struct {
	Result
	// mayBeCordoned means that the Nodes have to be looked at again.
	mayBeCordoned bool
}

func planCordons(f poolFacts, rolls rolls) (c cordons) {
	// A pool that comes from an earlier object may have lost that one in mid-batch.
	suspect := f.present() > 0 && (f.Pool.Status.MayBeCordoned || f.inherited)
	c.mayBeCordoned = suspect || slices.ContainsFunc(rolls.moves, func(m RollMove) bool { return m.Progress.Batch != nil && m.Progress.Batch.Cordoned })
	rolling := slices.ContainsFunc(f.queue, func(e roll.Entry) bool { return e.Wants() || e.Damage != nil })
	if !suspect || rolling || f.observing || f.Deleting() || f.paused() {
		return c
	}
	var names []string
	for _, node := range f.Kube {
		if node.Cordoned {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	switch c.Needs = NeedsCordons; {
	case len(names) > 0:
		c.Actions = []Action{{Effect: Uncordon{Nodes: names}, Summary: "uncordon " + list(names)}}
		c.poll(v1alpha1.ReasonUpdating, "Uncordoning %s, which a roll that is gone left cordoned", list(names))
	case f.Kube != nil, f.NoAccess.Stalls():
		// Many installations have no access to the cluster's own API, and then no roll cordons anything.
		c.mayBeCordoned = false
	default:
		c.requeue(f.Poll)
	}
	return c
}
