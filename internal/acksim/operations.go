package acksim

import (
	"maps"
	"slices"

	"poolkeeper.dev/poolkeeper/internal/ackschema"
)

// operations holds the handler of each ACK action. What a handler returns is cut to the shape of the action's reply.
var operations = map[string]func(*Sim, *request) (any, error){
	"CreateCluster":                     (*Sim).createCluster,
	"DescribeClusterDetail":             (*Sim).describeCluster,
	"DescribeClustersForRegion":         (*Sim).listClusters,
	"DescribeClustersV1":                (*Sim).listClusters,
	"ModifyCluster":                     (*Sim).modifyCluster,
	"DeleteCluster":                     (*Sim).deleteCluster,
	"UpgradeCluster":                    (*Sim).upgradeCluster,
	"MigrateCluster":                    (*Sim).migrateCluster,
	"DescribeKubernetesVersionMetadata": (*Sim).describeVersions,

	"ModifyClusterTags": (*Sim).modifyClusterTags,
	"TagResources":      (*Sim).tagResources,
	"UntagResources":    (*Sim).untagResources,
	"ListTagResources":  (*Sim).listTagResources,

	"CreateClusterNodePool":         (*Sim).createPool,
	"DescribeClusterNodePoolDetail": (*Sim).describePool,
	"DescribeClusterNodePools":      (*Sim).listPools,
	"ModifyClusterNodePool":         (*Sim).modifyPool,
	"DeleteClusterNodepool":         (*Sim).deletePool,
	"ModifyNodePoolNodeConfig":      (*Sim).modifyNodeConfig,
	"UpgradeClusterNodepool":        (*Sim).upgradePool,
	"RemoveNodePoolNodes":           (*Sim).removePoolNodes,
	"DescribeClusterNodes":          (*Sim).listNodes,

	"ListNodePoolComponentInstances":   (*Sim).listComponents,
	"CreateNodePoolComponentInstances": (*Sim).createComponents,
	"UpdateNodePoolComponentInstance":  (*Sim).updateComponent,
	"DeleteNodePoolComponentInstance":  (*Sim).deleteComponent,
	"InstallNodePoolComponents":        inCamelCase((*Sim).createComponents),
	"UpdateNodePoolComponent":          inCamelCase((*Sim).updateComponent),

	"DescribeTaskInfo":     (*Sim).describeTask,
	"DescribeClusterTasks": (*Sim).listTasks,
	"PauseTask":            (*Sim).pauseTask,
	"ResumeTask":           (*Sim).resumeTask,
	"CancelTask":           (*Sim).cancelTask,

	"DescribeAddon":             (*Sim).describeAddon,
	"ListClusterAddonInstances": (*Sim).listAddons,
	"GetClusterAddonInstance":   (*Sim).getAddon,
	"InstallClusterAddons":      (*Sim).installAddons,
	"UpgradeClusterAddons":      (*Sim).upgradeAddons,
	"ModifyClusterAddon":        (*Sim).modifyAddon,
	"UnInstallClusterAddons":    (*Sim).uninstallAddons,
	"CreateAutoscalingConfig":   (*Sim).configureAutoscaler,

	"CheckControlPlaneLogEnable":    (*Sim).describeLogs,
	"UpdateControlPlaneLog":         (*Sim).updateControlPlaneLog,
	"GetClusterAuditProject":        (*Sim).describeLogs,
	"UpdateClusterAuditLogConfig":   (*Sim).updateAudit,
	"UpdateKMSEncryption":           (*Sim).updateKMS,
	"DescribeClusterUserKubeconfig": (*Sim).issueKubeconfig,

	"DescribeUserQuota": (*Sim).describeUserQuota,
	"CheckServiceRole":  (*Sim).checkServiceRole,
}

// Actions lists the ACK actions that the simulator implements.
func Actions() []string { return slices.Sorted(maps.Keys(operations)) }

// replyShape is the schema's shape, plus what ACK returns, or may return, beyond its SDK's model.
func (s *Sim) replyShape(action string) *ackschema.Shape {
	shape := ackschema.Operations()[action].Response
	switch {
	case action == "DescribeClusterNodePoolDetail" && s.opts.Switches.SysctlShown:
		return withSysctl(withContainerd(shape, ""))
	case action == "DescribeClusterNodePoolDetail":
		return withContainerd(shape, "")
	case action == "DescribeClusterNodePools" && s.opts.Switches.ContainerdConfigListed:
		return withContainerd(shape, "nodepools.")
	}
	return shape
}

func withContainerd(shape *ackschema.Shape, prefix string) *ackschema.Shape {
	return extend(shape, prefix+containerdPath, bodyShape("ModifyNodePoolNodeConfig").Field("containerd_config"))
}

func withSysctl(shape *ackschema.Shape) *ackschema.Shape {
	return extend(shape, osConfigPath, bodyShape("ModifyNodePoolNodeConfig").Field("os_config"))
}

func bodyShape(action string) *ackschema.Shape { return ackschema.Operations()[action].Body }
