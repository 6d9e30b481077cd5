package wire

import (
	"net/http"
	"net/url"
)

// Actions whose outcome the planner treats specially.
const (
	ActionCreateCluster  = "CreateCluster"
	ActionDeleteCluster  = "DeleteCluster"
	ActionUpgradeCluster = "UpgradeCluster"
	ActionCreatePool     = "CreateClusterNodePool"
	ActionModifyPool     = "ModifyClusterNodePool"
	ActionDeletePool     = "DeleteClusterNodepool"
	ActionUpgradePool    = "UpgradeClusterNodepool"
	ActionRemoveNodes    = "RemoveNodePoolNodes"
)

// DeletePool deletes a pool together with any instances still in it.
func DeletePool(pool PoolRef) Request {
	return Request{Action: ActionDeletePool, Method: http.MethodDelete, Path: pool.path(), Query: url.Values{"force": {"true"}}}
}

// PoolUpgrade is the body of UpgradeClusterNodepool.
type PoolUpgrade struct {
	KubernetesVersion string        `json:"kubernetes_version,omitempty"`
	ImageID           string        `json:"image_id,omitempty"`
	UseReplace        bool          `json:"use_replace,omitempty"`
	NodeNames         []string      `json:"node_names,omitempty"`
	RollingPolicy     RollingPolicy `json:"rolling_policy"`
}

// RollingPolicy paces a call that works through a pool's nodes.
type RollingPolicy struct {
	MaxParallelism int32  `json:"max_parallelism"`
	PausePolicy    string `json:"pause_policy,omitempty"`
}

// UpgradePool upgrades or reimages a pool's existing nodes.
func UpgradePool(pool PoolRef, body PoolUpgrade) Request {
	return Request{Action: ActionUpgradePool, Method: http.MethodPost, Path: pool.path("upgrade"), Body: body}
}

type clusterUpgrade struct {
	NextVersion string `json:"next_version"`
	MasterOnly  bool   `json:"master_only"`
}

// UpgradeControlPlane upgrades a cluster and leaves its nodes alone.
func UpgradeControlPlane(clusterID, version string) Request {
	return Request{
		Action: ActionUpgradeCluster, Method: http.MethodPost,
		Path: []string{"api", "v2", "clusters", clusterID, "upgrade"},
		Body: clusterUpgrade{NextVersion: version, MasterOnly: true},
	}
}
