package v1alpha1

// PoolSettings are the fields of a pool that ACK holds.
type PoolSettings struct {
	// The pool's name in ACK. Unset, it is the object's name at creation and unmanaged afterwards.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Name *string `json:"name,omitempty"`

	// The machines.
	// +optional
	ScalingGroup ScalingGroup `json:"scalingGroup,omitzero"`

	// Hands the node count to the cluster's autoscaler.
	// +optional
	AutoScaling AutoScaling `json:"autoScaling,omitzero"`
}

// ScalingGroup describes a pool's machines.
type ScalingGroup struct {
	// The number of nodes.
	// +optional
	DesiredSize *int32 `json:"desiredSize,omitempty"`
}

// AutoScaling bounds an autoscaled pool.
type AutoScaling struct {
	// Whether the autoscaler owns the node count.
	// +optional
	Enable *bool `json:"enable,omitempty"`

	// The fewest nodes.
	// +optional
	MinInstances *int32 `json:"minInstances,omitempty"`

	// The most nodes.
	// +optional
	MaxInstances *int32 `json:"maxInstances,omitempty"`
}
