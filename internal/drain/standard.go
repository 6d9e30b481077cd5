package drain

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubectl/pkg/util/podutils"

	"poolkeeper.dev/poolkeeper/internal/placement"
)

// Standard is what a new node needs in order to take the place of some old ones.
type Standard struct {
	// Taints, as key:effect, are those that it may have.
	Taints []string `json:"taints,omitempty"`
	// DaemonSets, as namespace/name, are Ready on the old nodes.
	DaemonSets []string `json:"daemonSets,omitempty"`
	// Devices, as "instance type resource", are the extended resources such as GPUs that pods use on the old nodes.
	Devices []string `json:"devices,omitempty"`
}

func taintID(t corev1.Taint) string { return t.Key + ":" + string(t.Effect) }

func isKubernetesOwn(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") }

// StandardOf describes the old nodes. Template holds the pool's taints, and gained means that they were edited after
// those nodes were made. Otherwise one that the old nodes lack is a start-up taint, which an agent should lift.
func (r *Reader) StandardOf(old []Node, template []corev1.Taint, gained bool) (s Standard) {
	var workloads []Pod
	candidates := slices.Clone(template)
	for _, node := range old {
		candidates = append(candidates, node.Spec.Taints...)
		for _, pod := range r.podsOn(node) {
			if owner := pod.controller(); owner.Kind == "DaemonSet" && node.Ready() && pod.live() && podutils.IsPodReady(pod.Pod) {
				s.DaemonSets = append(s.DaemonSets, pod.Namespace+"/"+owner.Name)
			}
			if pod.IsWorkload() {
				workloads, s.Devices = append(workloads, pod), append(s.Devices, devicesOf(pod, node)...)
			}
		}
	}
	for i, taint := range candidates {
		shared := !slices.ContainsFunc(old, func(n Node) bool {
			return !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
		})
		if shared || i < len(template) && (gained || r.expected(taint, workloads)) {
			s.Taints = append(s.Taints, taintID(taint))
		}
	}
	for _, list := range []*[]string{&s.Taints, &s.DaemonSets, &s.Devices} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s
}

// expected reports whether the pods all tolerate a taint, which shows that it is meant to stay even if it came with an
// edit in the console or before adoption. With no pods to go by, it looks at those of a few of the pool's nodes.
func (r *Reader) expected(taint corev1.Taint, pods []Pod) bool {
	if ids := slices.Sorted(maps.Keys(r.Nodes)); len(pods) == 0 {
		for _, node := range r.Joined(ids[:min(len(ids), 2*firstCandidates)]) {
			pods = append(pods, where(r.podsOn(node), Pod.IsWorkload)...)
		}
	}
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(p Pod) bool {
		_, keptOff := placement.Untolerated(p.Spec.Tolerations, []corev1.Taint{taint})
		return keptOff
	})
}

func devicesOf(pod Pod, node Node) (devices []string) {
	for name, amount := range resourcehelper.PodRequests(pod.Pod, resourcehelper.PodResourcesOptions{}) {
		if strings.Contains(string(name), "/") && !amount.IsZero() && offers(node, name) {
			devices = append(devices, node.Labels[corev1.LabelInstanceTypeStable]+" "+string(name))
		}
	}
	return devices
}

func offers(node Node, resource corev1.ResourceName) bool {
	amount := node.Status.Allocatable[resource]
	return !amount.IsZero()
}

// Lack says why a Ready node does not meet the standard. It is empty if the node does.
func (r *Reader) Lack(node Node, s Standard) string {
	if node.has(corev1.NodeNetworkUnavailable) {
		return "its network is not up"
	}
	extra := where(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key != corev1.TaintNodeUnschedulable && !slices.Contains(s.Taints, taintID(t))
	})
	if taint, tainted := placement.Untolerated(nil, extra); tainted {
		return "it has the taint " + taint.ToString() + ", which the old nodes lack"
	}
	for _, device := range s.Devices {
		instanceType, resource, _ := strings.Cut(device, " ")
		if instanceType == node.Labels[corev1.LabelInstanceTypeStable] && !offers(node, corev1.ResourceName(resource)) {
			return "it offers no " + resource
		}
	}
	for _, key := range s.DaemonSets {
		if why := r.lacksDaemon(node, key); why != "" {
			return why
		}
	}
	return ""
}

func (r *Reader) lacksDaemon(node Node, key string) string {
	namespace, name, _ := strings.Cut(key, "/")
	own := where(r.podsOn(node), func(p Pod) bool {
		return p.Namespace == namespace && p.controller().Kind == "DaemonSet" && p.controller().Name == name && p.live()
	})
	switch {
	case slices.ContainsFunc(own, func(p Pod) bool { return podutils.IsPodReady(p.Pod) }), !r.known(Read{Of: PodsOfNode, Name: node.Name}):
		return ""
	case len(own) > 0:
		return "the DaemonSet " + key + " does not run there: " + own[0].whyUnready()
	}
	set := r.ask(Read{DaemonSet, namespace, name}).DaemonSet
	if set == nil || set.DeletionTimestamp != nil || !placement.Selects(&set.Spec.Template.Spec, node.Node) {
		return ""
	}
	// The DaemonSet controller adds tolerations for Kubernetes' own taints.
	taints := where(node.Spec.Taints, func(t corev1.Taint) bool { return !isKubernetesOwn(t) })
	if _, keptOff := placement.Untolerated(set.Spec.Template.Spec.Tolerations, taints); keptOff {
		return ""
	}
	return "the DaemonSet " + key + " has no pod there"
}
