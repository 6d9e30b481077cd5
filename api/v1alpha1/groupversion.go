// Package v1alpha1 holds Poolkeeper's API: ACK clusters, their node pools, and rolls of those pools.
// +kubebuilder:object:generate=true
// +groupName=ack.poolkeeper.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of every kind.
const Group = "ack.poolkeeper.dev"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// AddToScheme registers the kinds with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ManagedCluster{}, &ManagedClusterList{},
		&NodePool{}, &NodePoolList{},
		&NodeRoll{}, &NodeRollList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
