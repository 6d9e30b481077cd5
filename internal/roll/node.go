package roll

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// Node is one of a pool's nodes, as ACK and, where it can be read, the workload cluster describe it.
type Node struct {
	ID, Name string
	// Created is on ACK's clock; zero if ACK does not say.
	Created time.Time
	// Error is ACK's account of why the node failed.
	Error string
	// Unreleasable marks subscription and attached instances, which ACK leaves running when they are removed.
	Unreleasable bool

	// Ready means that the node can take pods, or could if a roll had not cordoned it.
	Ready bool
	// SetAside means that it would be Ready, had someone else not cordoned it.
	SetAside bool
	// Cordoned means cordoned by a roll.
	Cordoned bool
	// Drained means that the node is unschedulable and that no pod is left to move.
	Drained bool
	// Pods names those left to move, and Blockers the ones that cannot be.
	Pods     []string
	Blockers []v1alpha1.RollBlocker

	// Outdated means made from an older template. NeedsRoll means that an edit since calls for new nodes.
	Outdated, NeedsRoll bool
	// OtherImage means that the node's image is not the pool's.
	OtherImage bool
}

// KubeNode is what the workload cluster says about one instance.
type KubeNode struct {
	Name, InstanceID, Zone, KubeletVersion string
	Ready, Unschedulable                   bool
	// CordonedBy names the roll that made the node unschedulable, if one did.
	CordonedBy string
	// Inspected means that Pods and Blockers were read, which is done only for nodes that are to be drained.
	Inspected bool
	// Pods names, as namespace/name, those that have yet to leave. Blockers are the ones that may not be evicted now.
	Pods     []string
	Blockers []v1alpha1.RollBlocker
}

func (n Node) is(name string) bool { return name == n.Name || name == n.ID }

// Identity makes a node a member of a cutoff.
func (n Node) Identity() (id string, created time.Time) { return n.ID, n.Created }

func (n Node) olderThan(t time.Time) bool { return !n.Created.IsZero() && n.Created.Before(t) }

// Targets returns the nodes that a roll has yet to replace: unready ones first, then the oldest.
func Targets(roll *v1alpha1.NodeRoll, progress Progress, nodes []Node) []Node {
	targets := where(nodes, func(n Node) bool {
		// A node that the roll itself produced is replaced again only after an edit. If looking outdated were enough, a roll
		// could go on for ever.
		original := !progress.Started() || progress.Cutoff.Includes(n) && !progress.Reimaged.Has(n.ID)
		switch {
		case len(roll.Spec.NodeNames) > 0:
			return original && slices.ContainsFunc(roll.Spec.NodeNames, n.is)
		case roll.Labels[v1alpha1.RollTriggerLabel] == v1alpha1.TriggerTemplateChange:
			return n.NeedsRoll
		case roll.Spec.Scope == v1alpha1.RollScopeOutdated:
			return n.NeedsRoll || original && n.Outdated
		}
		return n.NeedsRoll || original
	})
	slices.SortFunc(targets, func(a, b Node) int {
		return cmp.Or(TrueFirst(!a.Ready, !b.Ready), a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return targets
}

func (d *decider) targets() []Node { return Targets(d.Roll, *d.progress, d.Nodes) }

func byID(a, b Node) int { return cmp.Compare(a.ID, b.ID) }

// TrueFirst compares two booleans for sorting.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func where(nodes []Node, keep func(Node) bool) []Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return !keep(n) })
}

func among(nodes []Node, ids []string) []Node {
	return where(nodes, func(n Node) bool { return slices.Contains(ids, n.ID) })
}

func without(nodes []Node, ids []string) []Node {
	return where(nodes, func(n Node) bool { return !slices.Contains(ids, n.ID) })
}

func ready(nodes []Node) int { return len(where(nodes, func(n Node) bool { return n.Ready })) }

func ids(nodes []Node) []string { return each(nodes, func(n Node) string { return n.ID }) }

// names falls back on the id for an instance that never joined.
func names(nodes []Node) []string {
	return each(nodes, func(n Node) string { return cmp.Or(n.Name, n.ID) })
}

func each(nodes []Node, text func(Node) string) []string {
	var texts []string
	for _, node := range nodes {
		texts = append(texts, text(node))
	}
	return texts
}
