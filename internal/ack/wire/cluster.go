package wire

// Cluster is a cluster as DescribeClusterDetail reports it. The list calls leave some fields out.
type Cluster struct {
	ClusterID          string  `json:"cluster_id"`
	Name               *string `json:"name"`
	State              string  `json:"state"`
	Created            string  `json:"created"`
	CurrentVersion     string  `json:"current_version"`
	DeletionProtection *bool   `json:"deletion_protection"`
	Tags               []Tag   `json:"tags"`
}
