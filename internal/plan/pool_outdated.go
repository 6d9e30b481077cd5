package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// KubeNode is what the workload cluster says about one instance.
type KubeNode struct {
	Name, Zone           string
	Ready, Unschedulable bool
	// Cordoned means by a roll.
	Cordoned bool
	// Inspected means that Pods and Blockers were read, which is done only for the nodes of a batch.
	Inspected bool
	Pods      []string
	Blockers  []v1alpha1.RollBlocker
}

// observeTemplate books the template's edits. It needs the pool at rest, which is also when a step can start.
func (p *poolPlanner) observeTemplate() {
	if !p.Managing() || p.Deleting() {
		return
	}
	switch atRest := p.Fresh && p.status.Task == nil && poolIdle(p.status.State); {
	case p.history.Version == 0 && len(p.MissingSecrets) > 0, p.disksUnsized:
		// A value that cannot be read yet would later pass for an edit.
	case atRest:
		p.differing = p.diff().Changes
		p.history.Observe(fields.PoolTemplate(p.want(), *p.in.Found), p.differing, p.rollNodes(v1alpha1.RollSurge), p.unlisted(), p.spec.UpdatePolicy)
	case p.history.Version == 0:
		p.history.Begin(fields.PoolTemplate(p.want(), *p.in.Found))
	case p.history.Unfinished():
		// An edit that has landed is booked before any node is made from it.
		p.readAfresh()
	}
	for _, entry := range p.spec.UpdatePolicy.RollOn {
		if !fields.InPoolTemplate(entry) {
			p.block(v1alpha1.ReasonInvalidSpec, "spec.updatePolicy.rollOn names %q, which is no field that reaches only new nodes; "+
				"write a dotted path such as scalingGroup.imageID", entry)
		}
	}
}

// readAfresh asks for a Fresh input, unless the end of a task will bring one.
func (p *poolPlanner) readAfresh() {
	p.plan.Reread = p.plan.Reread || !p.Fresh && p.status.Task == nil
}

// unlisted counts the instances that ACK has launched and has no record of yet.
func (p *poolPlanner) unlisted() int {
	return max(int(p.in.Found.Status.TotalNodes)-len(p.in.Nodes), 0)
}

// busy reports whether the pool's size and nodes are in flux.
func (p *poolPlanner) busy() bool {
	return p.status.Task != nil || !poolIdle(p.status.State) || !p.in.NodesRead || count(p.in.Nodes) > p.in.Found.Status.TotalNodes ||
		slices.ContainsFunc(p.in.Nodes, func(n wire.Node) bool { return n.State == "removing" })
}

// rollNodes joins the node records with the history and with the workload cluster's view, where there is one.
func (p *poolPlanner) rollNodes(strategy v1alpha1.RollStrategy) []roll.Node {
	group := p.in.Found.ScalingGroup
	image := ptr.Deref(group.ImageID, "")
	nodes := make([]roll.Node, len(p.in.Nodes))
	for i, record := range p.in.Nodes {
		node := roll.Node{
			ID: record.InstanceID, Name: record.NodeName, Created: record.Created(), Error: truncate(record.ErrorMessage),
			Unreleasable: record.Subscription() || record.Attached(), Ready: record.Ready(),
			OtherImage: image != "" && record.ImageID != "" && record.ImageID != image,
		}
		node.Outdated, node.Stale = p.history.Judge(node, p.spec.UpdatePolicy, strategy)
		otherType := len(group.InstanceTypes) > 0 && record.InstanceType != "" && !slices.Contains(group.InstanceTypes, record.InstanceType)
		node.Outdated = node.Outdated || node.OtherImage || otherType

		if kube, joined := p.in.Kube[node.ID]; joined {
			node.Name, node.Cordoned, node.Pods, node.Blockers = kube.Name, kube.Cordoned, kube.Pods, kube.Blockers
			node.SetAside = kube.Ready && kube.Unschedulable && !kube.Cordoned
			node.Ready = kube.Ready && !node.SetAside
			node.Drained = kube.Inspected && kube.Unschedulable && len(kube.Pods) == 0
		} else if p.in.Kube != nil {
			// With no Node there is nothing to drain, unless ACK can see one that we cannot.
			node.Ready, node.Drained = false, !record.Ready()
		}
		nodes[i] = node
	}
	return nodes
}

func (p *poolPlanner) countOutdated() {
	if p.in.NodesRead {
		p.next.OutdatedNodes = new(int32(len(p.outdated()))) //nolint:gosec // a node count
	}
}

func (p *poolPlanner) outdated() map[string]bool {
	outdated := map[string]bool{}
	for _, node := range p.rollNodes(v1alpha1.RollSurge) {
		if node.Outdated {
			outdated[node.ID] = true
		}
	}
	return outdated
}

// CutWantsZones reports whether a size cut is due that could spread over zones if it knew them.
func CutWantsZones(in PoolInput) bool {
	if !in.Fresh || len(in.Found.ScalingGroup.VSwitchIDs) < 2 {
		return false
	}
	p := newPoolPlanner(in)
	limit := p.targetSize().Desired
	if autoscaled(p.targetSize()) {
		limit = p.targetSize().Max
	}
	return p.Managing() && !p.Deleting() && !p.native() && ptr.Deref(limit, 0) > 0 && count(in.Nodes) > *limit
}

// spreadVictims orders nodes for a cut: unready ones, then those that a roll would replace anyway, and within
// each kind always from the fullest zone. The given order breaks ties.
func (p *poolPlanner) spreadVictims(nodes []wire.Node) []wire.Node {
	doomed := p.outdated()
	for _, move := range p.moves {
		for _, id := range move.Left {
			doomed[id] = true
		}
	}
	kind := func(a, b wire.Node) int {
		return cmp.Or(
			falseFirst(a.Ready(), b.Ready()),
			// Removing these saves no money.
			falseFirst(a.Attached() || a.Subscription(), b.Attached() || b.Subscription()),
			falseFirst(!doomed[a.InstanceID], !doomed[b.InstanceID]),
		)
	}
	slices.SortStableFunc(nodes, kind)
	waiting := map[string][]int{} // by zone, positions in nodes
	for i, node := range nodes {
		zone := p.in.Kube[node.InstanceID].Zone
		waiting[zone] = append(waiting[zone], i)
	}
	ordered := make([]wire.Node, 0, len(nodes))
	for len(waiting) > 0 {
		zone := slices.MinFunc(slices.Collect(maps.Keys(waiting)), func(x, y string) int {
			a, b := waiting[x], waiting[y]
			return cmp.Or(kind(nodes[a[0]], nodes[b[0]]), cmp.Compare(len(b), len(a)), cmp.Compare(a[0], b[0]))
		})
		ordered = append(ordered, nodes[waiting[zone][0]])
		if waiting[zone] = waiting[zone][1:]; len(waiting[zone]) == 0 {
			delete(waiting, zone)
		}
	}
	return ordered
}
