package drain

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Edit is how the node that replaces an old one will differ from it.
type Edit struct {
	// Labels and Taints are gained, after the lost ones are taken away.
	Labels             map[string]string
	LostLabels         []string
	Taints, LostTaints []corev1.Taint
	// Scale multiplies what the node offers, and Offers replaces it.
	Scale  map[corev1.ResourceName]float64
	Offers corev1.ResourceList
}

// Successor is the node that a preview expects in this one's place: a healthy twin under another name, with the edit.
func (n Node) Successor(e Edit) Node {
	next := n.With(0, "")
	next.Name, next.Spec.ProviderID, next.Spec.Unschedulable = "the replacement of "+n.Name, "", false
	next.Labels = maps.Collect(maps.All(next.Labels))
	for _, key := range e.LostLabels {
		delete(next.Labels, key)
	}
	maps.Copy(next.Labels, e.Labels)
	next.Labels[corev1.LabelHostname] = next.Name
	next.Spec.Taints = append(slices.DeleteFunc(next.Spec.Taints, func(t corev1.Taint) bool {
		return isKubernetesOwn(t) || slices.ContainsFunc(e.LostTaints, func(lost corev1.Taint) bool { return lost.MatchTaint(&t) })
	}), e.Taints...)
	next.Status.Allocatable = maps.Collect(maps.All(next.Status.Allocatable))
	for name, factor := range e.Scale {
		amount := next.Status.Allocatable[name]
		next.Status.Allocatable[name] = *resource.NewMilliQuantity(int64(float64(amount.MilliValue())*factor), amount.Format)
	}
	maps.Copy(next.Status.Allocatable, e.Offers)
	return next
}
