package roll

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.dev/poolkeeper/internal/drain"
)

// maxTried bounds the old nodes that one prediction tries, one by one, when the first choice would strand a pod.
const maxTried = 200

// picker chooses the old nodes that a batch drains next.
type picker struct {
	reader    *drain.Reader
	now       time.Time
	batch     Batch
	allowance allowance
	// pool holds all of the pool's nodes, and added those that the batch has added.
	pool, added []Node
	// predict means that pods must have somewhere to go, and elastic that the autoscaler can make room for them.
	predict, elastic bool
	mayWiden         bool
}

// choice has either nodes to drain or, if some could be spared and none can go, the reason.
type choice struct {
	going []Node
	why   string
	// needsZone means that one more new node may help, by landing in a zone that has none.
	needsZone bool
}

func (p picker) pick(targets []Node) choice {
	candidates := p.inOrder(targets)
	first := p.allowance.affordable(candidates)
	if !p.predict || len(first) == 0 {
		return choice{going: first}
	}
	if first = first[:max(1, len(first)-len(joined(first))+p.reader.Manageable(joined(first)))]; p.objection(first) == "" {
		return choice{going: first}
	}
	var c choice
	for _, node := range candidates[:min(len(candidates), maxTried)] {
		with := append(slices.Clip(c.going), node)
		if len(with) > len(first) || len(p.allowance.affordable(with)) < len(with) {
			continue
		}
		if why := p.objection(with); why == "" {
			c.going = with
		} else {
			c.why, c.needsZone = cmp.Or(c.why, why), c.needsZone || p.mayWiden && p.surplus(nil)[node.Kube.Zone()] <= 0
		}
	}
	if len(c.going) > 0 {
		return choice{going: c.going}
	}
	return c
}

// inOrder puts unready nodes first, then those whose drain has begun, then one in the zone of each new node.
func (p picker) inOrder(targets []Node) []Node {
	slices.SortStableFunc(targets, func(x, y Node) int {
		return cmp.Or(TrueFirst(!x.Ready, !y.Ready), TrueFirst(x.cordoned(), y.cordoned()),
			TrueFirst(slices.Contains(p.batch.Nodes, x.ID), slices.Contains(p.batch.Nodes, y.ID)))
	})
	var first, rest []Node
	surplus := p.surplus(nil)
	for _, node := range targets {
		if zone := node.Kube.Zone(); !node.Ready || node.cordoned() || surplus[zone] > 0 {
			first = append(first, node)
			surplus[zone]--
		} else {
			rest = append(rest, node)
		}
	}
	return append(first, rest...)
}

// surplus is how many more usable nodes each zone would have, without the going ones, than when the batch opened.
func (p picker) surplus(going []Node) map[string]int {
	unusable := where(p.added, func(n Node) bool { return !n.Ready })
	surplus := zoneCounts(without(p.pool, ids(slices.Concat(going, unusable))))
	for zone, nodes := range p.batch.Zones {
		surplus[zone] -= nodes
	}
	return surplus
}

// keepsZones reports whether each of the going nodes has a new one in its zone.
func (p picker) keepsZones(going []Node) bool {
	surplus := p.surplus(going)
	return !slices.ContainsFunc(going, func(n Node) bool { return surplus[n.Kube.Zone()] < 0 })
}

func zoneCounts(nodes []Node) map[string]int {
	counts := map[string]int{}
	for _, node := range nodes {
		counts[node.Kube.Zone()]++
	}
	return counts
}

// objection says why the nodes cannot be drained together; empty if they can.
func (p picker) objection(going []Node) string {
	spare := p.spare(going)
	misfits := p.reader.Stranded(drain.Departure{
		Going: joined(going), Closed: joined(spare), New: joined(where(without(p.added, ids(spare)), func(n Node) bool { return n.Ready })),
		Elastic: p.elastic, Unscheduled: p.batch.Move.Unscheduled,
	}, p.now)
	if len(misfits) > 0 {
		return drain.DescribeMisfit(misfits[0])
	}
	// No prediction covers rules between pods, so such a pod gets a node in its own zone if one can be had.
	if surplus := p.surplus(going); p.mayWiden {
		for _, node := range joined(going) {
			if pod := p.reader.ZoneKeeper(node, p.now); pod != "" && surplus[node.Zone()] < 0 {
				return "pod " + pod + " may have to stay in " + node.Zone() + ", which has no new node"
			}
		}
	}
	return ""
}

// spare returns the new nodes that would be given back if just the going ones were replaced.
func (p picker) spare(going []Node) []Node {
	spare := p.leastMissed(going, nil)
	return spare[:max(0, min(len(spare), len(p.added)-p.batch.Replaced-len(going), p.batch.Surge-len(going)))]
}

// leastMissed returns up to the surge's worth of the added nodes: unready ones first, then the preferred, then the
// newest of the zone that has gained most.
func (p picker) leastMissed(going []Node, preferred []string) (ordered []Node) {
	surplus, rest := p.surplus(going), slices.Clone(p.added)
	for len(rest) > 0 && len(ordered) < p.batch.Surge-len(going) {
		next := slices.MinFunc(rest, func(x, y Node) int {
			return cmp.Or(TrueFirst(!x.Ready, !y.Ready), TrueFirst(slices.Contains(preferred, x.ID), slices.Contains(preferred, y.ID)),
				cmp.Compare(surplus[y.Kube.Zone()], surplus[x.Kube.Zone()]), y.Created.Compare(x.Created), byID(y, x))
		})
		if next.Ready {
			surplus[next.Kube.Zone()]--
		}
		ordered, rest = append(ordered, next), without(rest, []string{next.ID})
	}
	return ordered
}

// nextCheck doubles the time between predictions, and makes the last at the deadline.
func (s Stuck) nextCheck(grace time.Duration) time.Time {
	waited := s.CheckedAt.Sub(s.Since)
	return s.Since.Add(min(waited+min(max(waited, 2*time.Second), grace/predictionsPerGrace), grace))
}
