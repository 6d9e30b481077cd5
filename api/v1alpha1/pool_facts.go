package v1alpha1

// PoolFacts are the read-only facts that ACK reports about a pool.
type PoolFacts struct {
	// All nodes, in any state.
	// +optional
	TotalNodes *int32 `json:"totalNodes,omitempty"`

	// Nodes that the scaling group counts as healthy. This is not Kubernetes readiness.
	// +optional
	HealthyNodes *int32 `json:"healthyNodes,omitempty"`

	// Nodes in service.
	// +optional
	ServingNodes *int32 `json:"servingNodes,omitempty"`

	// Nodes being created.
	// +optional
	InitialNodes *int32 `json:"initialNodes,omitempty"`

	// Nodes that failed.
	// +optional
	FailedNodes *int32 `json:"failedNodes,omitempty"`

	// Nodes that are offline.
	// +optional
	OfflineNodes *int32 `json:"offlineNodes,omitempty"`

	// Nodes being removed.
	// +optional
	RemovingNodes *int32 `json:"removingNodes,omitempty"`

	// ACK's own conditions of the pool.
	// +listType=atomic
	// +optional
	CloudConditions []CloudCondition `json:"cloudConditions,omitempty"`
}

// CloudCondition is a condition as ACK reports it.
type CloudCondition struct {
	// What the condition is about.
	Type string `json:"type"`
}
