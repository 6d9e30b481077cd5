package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func (l *layout) explain(m *mover) Misfit {
	c := l.choicesOf(m)
	if c.names == nil {
		for _, node := range c.suited {
			c.names = append(c.names, l.nodes[node].Name)
		}
	}
	misfit := Misfit{Pod: m.Pod, Full: slices.Clip(c.names)}
	switch {
	case len(c.allowed) > 0:
		misfit.Why, misfit.Cure = l.explainRoom(m)
	case c.nearest >= 0:
		misfit.Why, misfit.Cure = m.ties.explain(l.nodes[c.nearest].Node)
	case m.ties.Node != "":
		misfit.Why, misfit.Cure = m.ties.explainPin()
	default:
		misfit.Why, misfit.Cure = "there is no other node", "add a node"
		if tie, zones := m.ties.zone(); tie != "" {
			misfit.Why, misfit.Cure = tie+", where no other node can take it", "add a node in "+zones
		}
	}
	return misfit
}

// explain says what keeps the pod off a node that its ties do not allow.
func (t ties) explain(node *corev1.Node) (why, cure string) {
	found := t.against(node)
	if found&pinnedElsewhere != 0 {
		return t.explainPin()
	}
	for _, v := range t.Volumes {
		if v.against(node, volumeElsewhere) == volumeElsewhere {
			return fmt.Sprintf("its volume %s is tied to nodes with %s", v.volume, v.describe()), "move its data to a volume that other nodes can use"
		}
	}
	for _, s := range t.selections() {
		if s.against(node, notSelected) != wrongZone {
			continue
		}
		if tie, zones := s.zone(); tie != "" {
			return tie + ", where no other node can take it", "add a node in " + zones
		}
		zone := cmp.Or(node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelFailureDomainBetaZone], "of "+node.Name)
		return "it may not run in the zone " + zone + ", and no node elsewhere can take it", "add a node in another zone"
	}
	switch {
	case found&notSelected != 0:
		return "no other node has " + t.Own.describe(), "add a node that it selects, or change what it selects"
	case found&cordoned != 0:
		return "the node " + node.Name + " is cordoned", "uncordon " + node.Name
	}
	taint, _ := Untolerated(t.Tolerations, node.Spec.Taints)
	return "it does not tolerate the taint " + taint.ToString(), "remove the taint, or let the pod tolerate it"
}

func (t ties) explainPin() (why, cure string) {
	return "its controller pins it to the node " + t.Node, "remove nodeName from its template"
}

func (t ties) selections() []*selection { return append(slices.Clip(t.Volumes), t.Own) }

// zone says what ties the pod to which zones, if anything does.
func (t ties) zone() (tie, zones string) {
	for _, s := range t.selections() {
		if tie, zones = s.zone(); tie != "" {
			break
		}
	}
	return tie, zones
}

func (s *selection) zone() (tie, zones string) {
	switch zones = strings.Join(s.zones(), " or "); {
	case zones == "":
		return "", ""
	case s.volume != "":
		return fmt.Sprintf("its volume %s is in the zone %s", s.volume, zones), zones
	}
	return "it must run in the zone " + zones, zones
}

// describe writes the selection in the manner of a label selector.
func (s *selection) describe() string {
	var all, terms []string
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		all = append(all, key+"="+s.Labels[key])
	}
	for _, key := range slices.Sorted(maps.Keys(s.Legacy)) {
		all = append(all, key+"="+strings.Join(s.Legacy[key], " or "))
	}
	if s.Required != nil {
		for _, term := range s.Required.NodeSelectorTerms {
			var parts []string
			for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
				parts = append(parts, describeRequirement(r))
			}
			terms = append(terms, strings.Join(parts, " and "))
		}
		all = append(all, cmp.Or(strings.Join(terms, ", or "), "a match for its empty node affinity"))
	}
	return strings.Join(all, " and ")
}

func describeRequirement(r corev1.NodeSelectorRequirement) string {
	switch {
	case r.Operator == corev1.NodeSelectorOpExists:
		return "the label " + r.Key
	case r.Operator == corev1.NodeSelectorOpDoesNotExist:
		return "!" + r.Key
	case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
		return r.Key + "=" + r.Values[0]
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), strings.Join(r.Values, ","))
}

// explainRoom says what is lacking for a pod whose ties allow some nodes.
func (l *layout) explainRoom(m *mover) (why, cure string) {
	cure = "add a node"
	var what string
	var has func(*room) bool
	if nodes := m.choices.suited; len(nodes) > 0 {
		r := l.roomLeft(nearest(nodes, m.want, func(node int) amounts { return l.roomLeft(node).free }))
		if r.free.holds(m.want) {
			port := m.ports[slices.IndexFunc(m.ports, r.inUse)]
			what, has = fmt.Sprintf("the host port %d/%s free", port.number, port.protocol), func(r *room) bool { return !r.inUse(port) }
		} else {
			what, _, has = l.shortage(m, r.free)
		}
	} else {
		var amount string
		what, amount, has = l.shortage(m, l.allocatable[nearest(m.choices.allowed, m.want, func(node int) amounts { return l.allocatable[node] })])
		cure += " with " + amount
	}
	why = "no node has " + what
	for node := range l.nodes {
		if has(l.roomLeft(node)) {
			why = "no node that could otherwise take it has " + what
			break
		}
	}
	if tie, zones := m.ties.zone(); tie != "" {
		return tie + ", where " + why, cure + " in " + zones
	}
	return why, cure
}

// nearest returns the node that is least short of what is wanted.
func nearest(nodes []int, want amounts, has func(node int) amounts) int {
	best, least := nodes[0], has(nodes[0]).share(want)
	for _, node := range nodes[1:] {
		if share := has(node).share(want); share < least {
			best, least = node, share
		}
	}
	return best
}

// shortage describes the resource of which the pod lacks the largest part, and gives a test for having enough of it.
func (l *layout) shortage(m *mover, free amounts) (what, amount string, has func(*room) bool) {
	worst, least := 0, 2.0
	for i, n := range m.want {
		if part := float64(max(free[i], 0)) / float64(max(n, 1)); n > 0 && n > free[i] && part < least {
			worst, least = i, part
		}
	}
	has = func(r *room) bool { return r.free[worst] >= m.want[worst] }
	name := l.resources[worst]
	if name == corev1.ResourcePods {
		return "room for one more pod", "room for pods", has
	}
	quantity := m.requests[name]
	return fmt.Sprintf("%s free %s", quantity.String(), name), fmt.Sprintf("at least %s %s", quantity.String(), name), has
}
