package wire

// NodePool is a pool as the Describe calls report it.
type NodePool struct {
	Info           PoolInfo        `json:"nodepool_info,omitzero"`
	ScalingGroup   ScalingGroup    `json:"scaling_group,omitzero"`
	AutoScaling    AutoScaling     `json:"auto_scaling,omitzero"`
	NodeComponents []NodeComponent `json:"node_components,omitzero"`
	Status         PoolStatus      `json:"status,omitzero"`
}

// PoolInfo identifies a pool.
type PoolInfo struct {
	Name       *string `json:"name,omitempty"`
	NodePoolID string  `json:"nodepool_id,omitempty"`
	IsDefault  bool    `json:"is_default,omitempty"`
	Created    string  `json:"created,omitempty"`
}

// ScalingGroup describes a pool's machines.
type ScalingGroup struct {
	DesiredSize        *int32   `json:"desired_size,omitempty"`
	ImageID            *string  `json:"image_id,omitempty"`
	ImageType          *string  `json:"image_type,omitempty"`
	InstanceChargeType *string  `json:"instance_charge_type,omitempty"`
	InstanceTypes      []string `json:"instance_types,omitzero"`
	Tags               []Tag    `json:"tags,omitzero"`
}

// AutoScaling bounds an autoscaled pool.
type AutoScaling struct {
	Enable       *bool  `json:"enable,omitempty"`
	MinInstances *int32 `json:"min_instances,omitempty"`
	MaxInstances *int32 `json:"max_instances,omitempty"`
}

// NodeComponent is a program that ACK manages on the nodes.
type NodeComponent struct {
	Name    string  `json:"name"`
	Version *string `json:"version,omitempty"`
}

// PoolStatus holds a pool's state and counters.
type PoolStatus struct {
	State        string `json:"state"`
	TotalNodes   int32  `json:"total_nodes"`
	HealthyNodes int32  `json:"healthy_nodes"`
	ServingNodes int32  `json:"serving_nodes"`
}
