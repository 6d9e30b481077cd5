package v1alpha1

// ClusterSettings are the fields of a cluster that ACK holds.
type ClusterSettings struct {
	// The cluster's name in ACK. Unset, it is the object's name at creation and unmanaged afterwards.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Name *string `json:"name,omitempty"`

	// Makes ACK refuse to delete the cluster.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty"`
}

// ClusterFacts are the read-only facts that ACK reports about a cluster.
type ClusterFacts struct {
	// The version that the control plane runs.
	// +optional
	CurrentVersion string `json:"currentVersion,omitempty"`

	// The number of nodes in all pools.
	// +optional
	NodeCount *int32 `json:"nodeCount,omitempty"`
}
