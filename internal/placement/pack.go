package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A mover is a pod with what is worked out about it once.
type mover struct {
	Pod
	ties     ties
	requests corev1.ResourceList
	want     amounts
	ports    []hostPort
	// size is its share of the largest node.
	size    float64
	choices *choices
}

// choices are the nodes that a pod's ties and requests leave it. Replicas share them.
type choices struct {
	*survey
	// suited are the allowed nodes that are large enough.
	suited []int
	names  []string
}

// A survey is what all nodes make of a pod's ties.
type survey struct {
	allowed []int
	// nearest is the node with the least obstacles, or -1 if there are no nodes.
	nearest int
}

// A puzzle is one call of Place. Nodes are known by their index. Surveys and rooms are worked out on
// first use, so that pods which fit their preferred nodes cost no look at the rest of the cluster.
type puzzle struct {
	movers      []*mover
	nodes       []Node
	index       map[string]int
	resources   []corev1.ResourceName
	allocatable []amounts
	rooms       []*room
	surveys     map[string]*survey
	choices     map[string]*choices
}

func newPuzzle(pods []Pod, nodes []Node) *puzzle {
	p := &puzzle{
		nodes: slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) }),
		index: map[string]int{}, rooms: make([]*room, len(nodes)), surveys: map[string]*survey{}, choices: map[string]*choices{},
	}
	asked := corev1.ResourceList{}
	for _, pod := range pods {
		m := &mover{Pod: pod, ties: tiesOf(pod), requests: requests(pod.Pod, false), ports: hostPorts(pod.Pod)}
		maps.Copy(asked, m.requests)
		p.movers = append(p.movers, m)
	}
	p.resources = slices.Sorted(maps.Keys(asked))
	largest := make(amounts, len(p.resources))
	for i, node := range p.nodes {
		p.index[node.Name] = i
		p.allocatable = append(p.allocatable, amountsOf(p.resources, node.Status.Allocatable))
		for r, n := range p.allocatable[i] {
			largest[r] = max(largest[r], n)
		}
	}
	for _, m := range p.movers {
		m.want = amountsOf(p.resources, m.requests)
		m.size = largest.share(m.want)
	}
	slices.SortFunc(p.movers, func(a, b *mover) int { return cmp.Or(cmp.Compare(b.size, a.size), byName(a, b)) })
	return p
}

// room is what the node's residents leave.
func (p *puzzle) room(node int) *room {
	if p.rooms[node] == nil {
		p.rooms[node] = roomOn(p.nodes[node], p.resources)
	}
	return p.rooms[node]
}

func (p *puzzle) choicesOf(m *mover) *choices {
	if m.choices != nil {
		return m.choices
	}
	ties := m.ties.key()
	if p.surveys[ties] == nil {
		p.surveys[ties] = p.survey(m.ties)
	}
	shape := fmt.Sprint(ties, m.want)
	if p.choices[shape] == nil {
		c := &choices{survey: p.surveys[ties]}
		c.suited = c.allowed
		if tooSmall := func(node int) bool { return !p.allocatable[node].holds(m.want) }; slices.ContainsFunc(c.allowed, tooSmall) {
			c.suited = slices.DeleteFunc(slices.Clone(c.allowed), tooSmall)
		}
		p.choices[shape] = c
	}
	m.choices = p.choices[shape]
	return m.choices
}

func (p *puzzle) survey(t ties) *survey {
	s := &survey{nearest: -1}
	var least obstacles
	for i, node := range p.nodes {
		found := t.against(node.Node)
		if found == 0 {
			s.allowed = append(s.allowed, i)
		}
		if s.nearest < 0 || found < least {
			s.nearest, least = i, found
		}
	}
	return s
}

// fitsAlone is false for a pod that no strategy can place.
func (p *puzzle) fitsAlone(m *mover) bool {
	return slices.ContainsFunc(p.choicesOf(m).suited, func(node int) bool { return p.room(node).fits(m) })
}

// A strategy is one cheap way to pack. Each takes large pods before small ones.
type strategy struct {
	// preferred first seats every pod that fits on its preferred node.
	preferred bool
	// constrained takes pods with few nodes to choose from before the others.
	constrained bool
	// spread picks the node with the most room instead of the least.
	spread bool
}

// No one strategy solves every puzzle, so Place tries them in turn.
var strategies = []strategy{
	{preferred: true, constrained: true},
	{constrained: true},
	{constrained: true, spread: true},
	{},
	{spread: true},
}

// A layout is the outcome of one strategy.
type layout struct {
	*puzzle
	// filled has the rooms of the nodes that were given a pod.
	filled []*room
	left   []*mover
}

func (p *puzzle) solve(s strategy) *layout {
	l := &layout{puzzle: p, filled: make([]*room, len(p.nodes))}
	var queue []*mover
	for _, m := range p.movers {
		if node, ok := p.index[m.Prefer]; s.preferred && ok && m.ties.against(p.nodes[node].Node) == 0 && l.roomLeft(node).fits(m) {
			l.seat(m, node)
		} else {
			queue = append(queue, m)
		}
	}
	if s.constrained {
		slices.SortStableFunc(queue, func(a, b *mover) int { return cmp.Compare(len(p.choicesOf(a).suited), len(p.choicesOf(b).suited)) })
	}
	for _, m := range queue {
		if node := l.pick(m, s.spread); node >= 0 {
			l.seat(m, node)
		} else {
			l.left = append(l.left, m)
		}
	}
	return l
}

func (l *layout) roomLeft(node int) *room {
	if r := l.filled[node]; r != nil {
		return r
	}
	return l.room(node)
}

func (l *layout) seat(m *mover, node int) {
	if l.filled[node] == nil {
		l.filled[node] = l.room(node).clone()
	}
	l.filled[node].take(m.want, m.ports)
}

// pick returns -1 if no node has room.
func (l *layout) pick(m *mover, spread bool) int {
	picked, best := -1, 0.0
	for _, node := range l.choicesOf(m).suited {
		r := l.roomLeft(node)
		if !r.fits(m) {
			continue
		}
		score := r.free.share(m.want)
		if spread {
			score = -score
		}
		if picked < 0 || score > best {
			picked, best = node, score
		}
	}
	return picked
}
