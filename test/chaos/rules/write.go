// Package rules judges writes to ACK by what the manual promises. It shares no code with the planner.
package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// The actions that several rules name.
const (
	CreatePool  = "CreateClusterNodePool"
	ModifyPool  = "ModifyClusterNodePool"
	DeletePool  = "DeleteClusterNodepool"
	UpgradePool = "UpgradeClusterNodepool"
	RemoveNodes = "RemoveNodePoolNodes"
)

// Reads reports whether an action changes nothing.
func Reads(action string) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "Check"}, func(verb string) bool { return strings.HasPrefix(action, verb) })
}

// Write is a call that has reached ACK, accepted or not, and the pools of its cluster just before.
type Write struct {
	acksim.Call
	Pools []acksim.Pool
}

// Settings is what the rules read of a pool, or of the body of a call.
type Settings struct {
	Info        struct{ Name string } `json:"nodepool_info"`
	AutoScaling struct {
		Enable *bool
		Min    *int `json:"min_instances"`
		Max    *int `json:"max_instances"`
	} `json:"auto_scaling"`
	Group struct {
		Size      *int     `json:"desired_size"`
		Types     []string `json:"instance_types"`
		VSwitches []string `json:"vswitch_ids"`
	} `json:"scaling_group"`
	Kubernetes struct {
		Labels []struct{ Key, Value string }
		Taints []acksim.Taint
	} `json:"kubernetes_config"`
	UpdateNodes bool     `json:"update_nodes"`
	NodeNames   []string `json:"node_names"`
	UseReplace  bool     `json:"use_replace"`
}

func settingsOf(document string) (s Settings) {
	_ = json.Unmarshal([]byte(document), &s) // a body of another form sets none of them
	return s
}

// Pool is the pool that is written to, as it was. One that is being created has only a name.
func (w Write) Pool() acksim.Pool {
	if i := slices.IndexFunc(w.Pools, func(p acksim.Pool) bool { return p.ID == w.PoolID }); i >= 0 {
		return w.Pools[i]
	}
	if w.Action == CreatePool {
		return acksim.Pool{Name: settingsOf(w.Body).Info.Name}
	}
	return acksim.Pool{}
}

// Removed lists the instances that the write removes by name.
func (w Write) Removed() (ids []string) {
	if w.Action == RemoveNodes {
		_ = json.Unmarshal([]byte(w.Query.Get("instance_ids")), &ids) // ACK refuses any other form
	}
	return ids
}

// Unnamed is how many nodes the write has ACK take whatever their drain does.
func (w Write) Unnamed() int {
	if w.Action != ModifyPool && w.Action != DeletePool {
		return 0
	}
	return max(0, len(w.Pool().Nodes)-w.Leaves().Size)
}

// Takes is how many nodes the write takes from its pool in any way.
func (w Write) Takes() int { return len(w.Removed()) + w.Unnamed() }

// Remakes reports whether the write deletes a pool that ACK reports as failed and that has no nodes.
// That is the one deletion that the manual allows while the pool is still declared, and only for a pool that
// Poolkeeper created. In a storm all others are bystanders, which no write may name.
func (w Write) Remakes() bool {
	return w.Action == DeletePool && w.Pool().State == "failed" && len(w.Pool().Nodes) == 0
}

// Reimages reports whether the write replaces system disks.
func (w Write) Reimages() bool { return w.Action == UpgradePool && settingsOf(w.Body).UseReplace }

// Reimaged names the nodes whose disks it replaces.
func (w Write) Reimaged() []string { return settingsOf(w.Body).NodeNames }

var restartingKeys = []string{
	"cluster_spec", "vswitch_ids", "security_group_id", "timezone", "api_server_custom_cert_sans", "enable_rrsa", "api_server_eip", "control_plane_config",
}

// Restarts says what the write restarts, or "". Windows and freezes hold all such writes. A roll's are not among them.
func (w Write) Restarts() string {
	nodes := w.Pool().Nodes
	switch w.Action {
	case "UpgradeCluster", "MigrateCluster", "UpdateKMSEncryption", "UpdateClusterAuditLogConfig":
		return "the control plane"
	case "ModifyCluster":
		if slices.ContainsFunc(restartingKeys, func(key string) bool { return acksim.Document(w.Body).Get(key) != "null" }) {
			return "the control plane"
		}
	case "UnInstallClusterAddons", "UpgradeClusterAddons", "ModifyClusterAddon":
		return "an add-on"
	case "ModifyNodePoolNodeConfig", UpgradePool:
		if len(nodes) > 0 && !w.Reimages() {
			return "kubelets"
		}
	case ModifyPool:
		body := settingsOf(w.Body)
		taints := body.Kubernetes.Taints
		if taints == nil {
			taints = settingsOf(w.Pool().Stored.String()).Kubernetes.Taints
		}
		for _, taint := range taints {
			lacks := func(node acksim.Node) bool { return !slices.Contains(node.Taints, taint) }
			if body.UpdateNodes && taint.Effect == "NoExecute" && slices.ContainsFunc(nodes, lacks) {
				return "pods, by a NoExecute taint"
			}
		}
	}
	return ""
}

// Disrupts reports whether the write restarts, reimages, removes or deletes anything.
func (w Write) Disrupts() bool {
	return w.Restarts() != "" || w.Reimages() || w.Takes() > 0 || w.Action == DeletePool || w.Action == "DeleteCluster"
}

// Upgrades checks that the pools of a cluster upgrade one at a time. The zero value works.
type Upgrades struct{ latest string }

// Judge has to see every write.
func (u *Upgrades) Judge(w Write) error {
	if w.Action != UpgradePool {
		return nil
	}
	for _, pool := range w.Pools {
		if !w.Reimages() && pool.ID == u.latest && pool.ID != w.PoolID && pool.State == "upgrading" {
			return fmt.Errorf("%s is still upgrading", pool.Name)
		}
	}
	if w.Accepted {
		if u.latest = w.PoolID; w.Reimages() {
			u.latest = ""
		}
	}
	return nil
}
