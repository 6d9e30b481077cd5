package wire

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// The calls that work through a pool's existing nodes.
const (
	ActionConfigureNodes   = "ModifyNodePoolNodeConfig"
	ActionInstallComponent = "InstallNodePoolComponents"
	ActionUpdateComponent  = "UpdateNodePoolComponent"
	ActionDeleteComponent  = "DeleteNodePoolComponentInstance"
)

// CreatePool adds a pool to a cluster.
func CreatePool(clusterID string, pool NodePool) Request {
	return clusterRequest(ActionCreatePool, http.MethodPost, clusterID, pool, "nodepools")
}

// PoolChange is the body of ModifyClusterNodePool. What it leaves out stays as it is.
type PoolChange struct {
	Info             PoolInfo         `json:"nodepool_info,omitzero"`
	ScalingGroup     ScalingGroup     `json:"scaling_group,omitzero"`
	AutoScaling      AutoScaling      `json:"auto_scaling,omitzero"`
	KubernetesConfig KubernetesConfig `json:"kubernetes_config,omitzero"`
	Management       Management       `json:"management,omitzero"`
	TEEConfig        TEEConfig        `json:"tee_config,omitzero"`
	EFLONodeGroup    EFLOChange       `json:"eflo_node_group,omitzero"`
	// UpdateNodes also puts the pool's labels and taints on its existing nodes.
	UpdateNodes *bool `json:"update_nodes,omitempty"`
}

// EFLOChange has a string where Create and Describe have a boolean.
type EFLOChange struct {
	AutoAttachEnabled *string `json:"auto_attach_enabled,omitempty"`
}

// ModifyPool changes a pool's settings.
func ModifyPool(pool PoolRef, change PoolChange) Request {
	return Request{Action: ActionModifyPool, Method: http.MethodPut, Path: pool.path(), Body: change}
}

// NodeConfigChange is the body of ModifyNodePoolNodeConfig. Each section in it replaces ACK's, even an empty one.
type NodeConfigChange struct {
	Kubelet       *KubeletConfiguration `json:"kubelet_config,omitempty"`
	Containerd    *ContainerdConfig     `json:"containerd_config,omitempty"`
	OS            *NodeOSConfig         `json:"os_config,omitempty"`
	RollingPolicy RollingPolicy         `json:"rolling_policy"`
}

// ConfigureNodes stores node settings and rolls them out.
func ConfigureNodes(pool PoolRef, change NodeConfigChange) Request {
	return Request{Action: ActionConfigureNodes, Method: http.MethodPut, Path: pool.path("node_config"), Body: change}
}

// Installing and updating use the documented generation of the component calls, which spells its keys in
// camel case. Only the other generation can delete.
type (
	componentBody struct {
		Name          string           `json:"name,omitempty"`
		Version       *string          `json:"version,omitempty"`
		Config        componentOptions `json:"config,omitzero"`
		Components    []componentBody  `json:"components,omitzero"`
		RollingPolicy componentPace    `json:"rollingPolicy,omitzero"`
	}
	componentOptions struct {
		CustomConfig map[string]json.RawMessage `json:"customConfig,omitzero"`
		Envs         []ComponentEnv             `json:"envs,omitzero"`
	}
	componentPace struct {
		MaxParallelism int32 `json:"maxParallelism"`
	}
)

func (c NodeComponent) body() componentBody {
	return componentBody{Name: c.Name, Version: c.Version, Config: componentOptions(c.Config)}
}

// InstallComponent puts a component on a pool's nodes.
func InstallComponent(pool PoolRef, component NodeComponent, parallelism int32) Request {
	body := componentBody{Components: []componentBody{component.body()}, RollingPolicy: componentPace{parallelism}}
	return Request{Action: ActionInstallComponent, Method: http.MethodPost, Path: pool.path("components"), Body: body}
}

// UpdateComponent changes a component's version or replaces its config.
func UpdateComponent(pool PoolRef, component NodeComponent, parallelism int32) Request {
	body := component.body()
	body.RollingPolicy = componentPace{parallelism}
	return Request{Action: ActionUpdateComponent, Method: http.MethodPut, Path: pool.path("component"), Body: body}
}

// DeleteComponent takes a component off a pool's nodes.
func DeleteComponent(pool PoolRef, name string, parallelism int32) Request {
	return Request{
		Action: ActionDeleteComponent, Method: http.MethodDelete, Path: pool.path("component_instances", name),
		Query: url.Values{"max_parallelism": {strconv.Itoa(int(parallelism))}},
	}
}
