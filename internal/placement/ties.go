package placement

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Selects reports whether a pod's node selector and required node affinity allow the node.
func Selects(spec *corev1.PodSpec, node *corev1.Node) bool {
	return matches(nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity), node)
}

// Untolerated returns the first NoSchedule or NoExecute taint that is not tolerated.
func Untolerated(tolerations []corev1.Toleration, taints []corev1.Taint) (corev1.Taint, bool) {
	for i := range taints {
		if effect := taints[i].Effect; effect != corev1.TaintEffectNoSchedule && effect != corev1.TaintEffectNoExecute {
			continue
		}
		// Only a cluster that honours the operators Gt and Lt accepts a pod with them.
		if !schedulinghelper.TolerationsTolerateTaint(klog.Logger{}, tolerations, &taints[i], true) {
			return taints[i], true
		}
	}
	return corev1.Taint{}, false
}

// KeepsZone reports whether the pod has a required affinity or anti-affinity to pods, or a
// DoNotSchedule spread constraint, on the zone label. Place predicts none of them.
func KeepsZone(pod *corev1.Pod) bool {
	var terms []corev1.PodAffinityTerm
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		terms = append(terms, a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		terms = append(terms, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	return slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return isZone(t.TopologyKey) }) ||
		slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
			return c.WhenUnsatisfiable == corev1.DoNotSchedule && isZone(c.TopologyKey)
		})
}

// isZone also knows the labels of storage drivers, such as topology.diskplugin.csi.alibabacloud.com/zone.
func isZone(label string) bool { return strings.HasSuffix(label, "/zone") }

// obstacles are what keeps a pod off a node however empty it is. The smaller the value, the nearer the node came.
type obstacles uint8

const (
	wrongZone obstacles = 1 << iota
	volumeElsewhere
	tainted
	cordoned
	notSelected
	pinnedElsewhere
)

var cordon = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}

// ties are all that a pod asks of a node, other than room. Pods whose exported fields are equal suit the same nodes.
type ties struct {
	Node        string
	Tolerations []corev1.Toleration
	Own         *selection
	Volumes     []*selection
}

func tiesOf(pod Pod) ties {
	t := ties{Tolerations: pod.Spec.Tolerations, Own: &selection{Labels: pod.Spec.NodeSelector}}
	if pod.Pinned {
		t.Node = pod.Spec.NodeName
	}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		t.Own.Required = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, pv := range pod.Volumes {
		s := &selection{volume: pv.Name, Legacy: legacyTopology(pv)}
		if pv.Spec.ClaimRef != nil {
			// People know a volume by its claim, since a provisioner makes up the other name.
			s.volume = cmp.Or(pv.Spec.ClaimRef.Name, pv.Name)
		}
		if pv.Spec.NodeAffinity != nil {
			s.Required = pv.Spec.NodeAffinity.Required
		}
		t.Volumes = append(t.Volumes, s)
	}
	return t
}

func (t ties) key() string {
	key, _ := json.Marshal(t) // Strings, maps and slices always marshal.
	return string(key)
}

func (t ties) against(node *corev1.Node) obstacles {
	found := t.Own.against(node, notSelected)
	for _, v := range t.Volumes {
		found |= v.against(node, volumeElsewhere)
	}
	if t.Node != "" && t.Node != node.Name {
		found |= pinnedElsewhere
	}
	if taint, ok := Untolerated(t.Tolerations, node.Spec.Taints); ok && !taint.MatchTaint(&cordon[0]) {
		found |= tainted
	} else if ok {
		found |= cordoned
	}
	if node.Spec.Unschedulable {
		if _, ok := Untolerated(t.Tolerations, cordon); ok {
			found |= cordoned
		}
	}
	return found
}

// A selection is the nodes that a pod, or one of its volumes, allows.
type selection struct {
	Labels   map[string]string
	Required *corev1.NodeSelector
	// Legacy holds the zones and regions that a volume's own labels allow, by label.
	Legacy map[string][]string

	volume string
	// anyZone is exact without what it says about zones, and tells whether the zone is the only obstacle.
	exact, anyZone *nodeaffinity.RequiredNodeAffinity
}

// against returns wrongZone if the node fails only on its zone, and other if it fails on more.
func (s *selection) against(node *corev1.Node, other obstacles) obstacles {
	if s.exact == nil {
		s.exact, s.anyZone = matcher(s.Labels, s.Required), matcher(s.withoutZones())
	}
	// The scheduler matches a volume against a node's labels only, never its name.
	if other == volumeElsewhere && s.Required != nil {
		labelsOnly := corev1.Node{}
		labelsOnly.Labels = node.Labels
		node = &labelsOnly
	}
	zone, region := s.legacyAllows(node)
	switch {
	case zone && region && matches(*s.exact, node):
		return 0
	case region && matches(*s.anyZone, node):
		return wrongZone
	}
	return other
}

func matcher(labels map[string]string, required *corev1.NodeSelector) *nodeaffinity.RequiredNodeAffinity {
	return new(nodeaffinity.NewRequiredNodeAffinity(labels,
		&corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}))
}

func matches(m nodeaffinity.RequiredNodeAffinity, node *corev1.Node) bool {
	ok, _ := m.Match(node) // As in the scheduler, a term that does not parse matches nothing.
	return ok
}

func (s *selection) withoutZones() (map[string]string, *corev1.NodeSelector) {
	labels := maps.Clone(s.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return isZone(key) })
	if s.Required == nil {
		return labels, nil
	}
	rest := &corev1.NodeSelector{}
	for _, term := range s.Required.NodeSelectorTerms {
		had := len(term.MatchExpressions)
		term.MatchExpressions = slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool { return isZone(r.Key) })
		if had > 0 && len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			return labels, nil
		}
		rest.NodeSelectorTerms = append(rest.NodeSelectorTerms, term)
	}
	return labels, rest
}

// zones returns the zones that the selection names.
func (s *selection) zones() []string {
	var zones []string
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		if isZone(key) {
			return []string{s.Labels[key]}
		}
	}
	for key, values := range s.Legacy {
		if isZone(key) {
			zones = append(zones, values...)
		}
	}
	if s.Required != nil {
		for _, term := range s.Required.NodeSelectorTerms {
			for _, r := range term.MatchExpressions {
				if isZone(r.Key) && r.Operator == corev1.NodeSelectorOpIn {
					zones = append(zones, r.Values...)
				}
			}
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// successors gives each label that can tie a volume to a zone or region the label that replaced it.
var successors = map[string]string{
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelTopologyZone:            corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion:          corev1.LabelTopologyRegion,
}

func legacyTopology(pv *corev1.PersistentVolume) map[string][]string {
	topology := map[string][]string{}
	for key := range successors {
		// The scheduler ignores a list that has an empty entry.
		if values := strings.Split(pv.Labels[key], "__"); !slices.Contains(values, "") {
			topology[key] = values
		}
	}
	return topology
}

func (s *selection) legacyAllows(node *corev1.Node) (zone, region bool) {
	zone, region = true, true
	for key, values := range s.Legacy {
		value, ok := node.Labels[key]
		if !ok {
			value = node.Labels[successors[key]]
		}
		if !slices.Contains(values, value) {
			zone, region = zone && !isZone(key), region && isZone(key)
		}
	}
	if zone && region {
		return true, true
	}
	for key := range successors {
		if _, ok := node.Labels[key]; ok {
			return zone, region
		}
	}
	// A node with none of these labels takes any volume.
	return true, true
}
