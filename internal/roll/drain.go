package roll

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// drain asks for the nodes to be drained, frees any other that the roll has cordoned, and returns those that are empty.
func (d *decider) drain(nodes []Node) (drained []Node) {
	d.out.Uncordon = names(without(d.cordoned(), ids(nodes)))
	for _, node := range nodes {
		if node.Drained {
			drained = append(drained, node)
			continue
		}
		d.batch.Cordoned = true
		d.out.Drain = append(d.out.Drain, node.Name)
		d.out.Blockers = append(d.out.Blockers, node.Blockers...)
	}
	return drained
}

func (d *decider) cordoned() []Node { return where(d.Nodes, func(n Node) bool { return n.Cordoned }) }

// uncordonAll frees every node that the roll has cordoned, and reports whether none is left.
func (d *decider) uncordonAll() bool {
	d.out.Drain, d.out.Uncordon = nil, nil
	switch cordoned := d.cordoned(); {
	case !d.batch.Cordoned:
	case d.NoAccess != nil && len(among(d.Nodes, d.batch.Nodes)) > 0:
		d.report(d.NoAccess)
		return false
	case len(cordoned) > 0:
		d.out.Uncordon = names(cordoned)
		d.working(ReasonReturning, "uncordoning %s", list(d.out.Uncordon))
		return false
	}
	d.batch.Cordoned = false
	return true
}

func (d *decider) describeDrain(nodes []Node) {
	message := "draining " + list(names(nodes))
	if len(d.out.Blockers) > 0 {
		message += "; " + DescribeBlocker(d.out.Blockers[0])
	}
	d.working(ReasonDraining, "%s", message)
}

func (d *decider) failDrain(nodes []Node) {
	cause := "too few nodes were Ready to spare one"
	stuck := slices.IndexFunc(nodes, func(n Node) bool { return len(n.Pods) > 0 })
	switch {
	case len(d.out.Blockers) > 0:
		cause = DescribeBlocker(d.out.Blockers[0])
	case d.Setback != "":
		cause = "ACK said: " + d.Setback
	case stuck >= 0:
		cause = "pod " + nodes[stuck].Pods[0] + " has not left " + nodes[stuck].Name
	case len(nodes) > 0:
		cause = list(names(nodes)) + " could not be drained"
	}
	d.fail(ReasonDrainTimeout, fmt.Sprintf("batch %d replaced no node for %s: %s. Clear that and create another roll",
		d.progress.Batches, d.DrainTimeout, cause))
}

// DescribeBlocker says what is in the way, and which setting would override it.
func DescribeBlocker(b v1alpha1.RollBlocker) string {
	if b.Marker != "" {
		return fmt.Sprintf("pod %s on %s is marked %s (respectDoNotDisrupt: false overrides that)", b.Pod, b.Node, b.Marker)
	}
	return fmt.Sprintf("the PodDisruptionBudget %s does not let pod %s leave %s (respectPDB: false overrides that)", b.Budget, b.Pod, b.Node)
}
