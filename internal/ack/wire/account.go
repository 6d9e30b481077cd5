package wire

// InstanceType is the size of an ECS instance type.
type InstanceType struct {
	ID        string  `json:"InstanceTypeId"`
	VCPU      int32   `json:"CpuCoreCount"`
	MemoryGiB float64 `json:"MemorySize"`
	GPUs      int32   `json:"GPUAmount"`
}

// Quota is the reply of DescribeUserQuota. A zero limit was not reported.
type Quota struct {
	Clusters        int64 `json:"cluster_quota"`
	ManagedClusters int64 `json:"amk_cluster_quota"`
	PoolsPerCluster int64 `json:"cluster_nodepool_quota"`
	NodesPerCluster int64 `json:"node_quota"`
	// Named holds limits by their Quota Center code. Where present they win over the fields above.
	Named map[string]NamedQuota `json:"quotas"`
}

// NamedQuota is one limit of Quota Center.
type NamedQuota struct {
	Limit         string `json:"quota"`
	OperationCode string `json:"operation_code"`
	Adjustable    bool   `json:"adjustable"`
	Unit          string `json:"unit"`
}

// ServiceRole tells whether the account has granted ACK one of its service roles.
type ServiceRole struct {
	Name    string `json:"name"`
	Granted bool   `json:"granted"`
	Message string `json:"message"`
}
