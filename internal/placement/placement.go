// Package placement predicts whether pods that have to move have somewhere to go.
//
// It follows the scheduler on cordons, node selectors and node affinity, taints, requests, host ports and
// volumes. It does not predict affinity between pods, spread constraints or preemption.
package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Pod is a pod that has to move, with what ties it to some nodes.
type Pod struct {
	*corev1.Pod
	// Volumes are those bound to its claims, where known.
	Volumes []*corev1.PersistentVolume
	// Pinned says that its controller sets spec.nodeName, so it can only come back to that node.
	Pinned bool
	// Prefer names the node to try first, which is the like-for-like replacement of its own. It may be empty.
	Prefer string
}

// Node is a node with the pods that take room on it.
type Node struct {
	*corev1.Node
	Pods []*corev1.Pod
}

// Misfit is a pod with nowhere to go.
type Misfit struct {
	Pod Pod
	// Why tells a person what kept it off the node that came nearest.
	Why string
	// Cure says what would help, as an imperative phrase.
	Cure string
	// Full names the nodes that would take it if they were empty, in order. Misfits may share the slice.
	Full []string
}

// Place finds a node for each pod and returns those that are left over, by namespace and name.
// It changes neither argument, and their order does not matter.
func Place(pods []Pod, nodes []Node) []Misfit {
	p := newPuzzle(pods, nodes)
	var best *layout
	for _, s := range strategies {
		if l := p.solve(s); best == nil || len(l.left) < len(best.left) {
			best = l
		}
		if !slices.ContainsFunc(best.left, p.fitsAlone) {
			break
		}
	}
	slices.SortFunc(best.left, byName)
	var misfits []Misfit
	for _, m := range best.left {
		misfits = append(misfits, best.explain(m))
	}
	return misfits
}

// Suits reports whether the node would take the pod if it were empty.
func Suits(pod Pod, node *corev1.Node) bool {
	if tiesOf(pod).against(node) != 0 {
		return false
	}
	for name, want := range requests(pod.Pod, false) {
		if n := count(name, want); n > 0 && n > count(name, node.Status.Allocatable[name]) {
			return false
		}
	}
	return true
}

func byName(a, b *mover) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
}
