package wire

// AutoScaling bounds an autoscaled pool.
type AutoScaling struct {
	Enable                *bool   `json:"enable,omitempty"`
	MinInstances          *int32  `json:"min_instances,omitempty"`
	MaxInstances          *int32  `json:"max_instances,omitempty"`
	Type                  *string `json:"type,omitempty"`
	IsBondEIP             *bool   `json:"is_bond_eip,omitempty"`
	EIPBandwidth          *int32  `json:"eip_bandwidth,omitempty"`
	EIPInternetChargeType *string `json:"eip_internet_charge_type,omitempty"`
}

// TEEConfig switches confidential computing.
type TEEConfig struct {
	TEEEnable *bool `json:"tee_enable,omitempty"`
}

// PoolAutoMode switches auto mode for a pool.
type PoolAutoMode struct {
	Enable *bool `json:"enable,omitempty"`
}

// EFLONodeGroup links a pool to Lingjun machines.
type EFLONodeGroup struct {
	ClusterID         *string `json:"cluster_id,omitempty"`
	GroupID           *string `json:"group_id,omitempty"`
	WorkerRAMRoleName *string `json:"worker_ram_role_name,omitempty"`
	AutoAttachEnabled *bool   `json:"auto_attach_enabled,omitempty"`
}

// InterconnectConfig is an edge pool's enhanced network.
type InterconnectConfig struct {
	Bandwidth      *int32  `json:"bandwidth,omitempty"`
	CCNID          *string `json:"ccn_id,omitempty"`
	CCNRegionID    *string `json:"ccn_region_id,omitempty"`
	CENID          *string `json:"cen_id,omitempty"`
	ImprovedPeriod *string `json:"improved_period,omitempty"`
}

// KubernetesConfig says how a machine is set up as a node.
type KubernetesConfig struct {
	Labels         []Tag   `json:"labels,omitzero"`
	Taints         []Taint `json:"taints,omitzero"`
	Unschedulable  *bool   `json:"unschedulable,omitempty"`
	Runtime        *string `json:"runtime,omitempty"`
	RuntimeVersion *string `json:"runtime_version,omitempty"`
	CPUPolicy      *string `json:"cpu_policy,omitempty"`
	CMSEnabled     *bool   `json:"cms_enabled,omitempty"`
	NodeNameMode   *string `json:"node_name_mode,omitempty"`
	UserData       *string `json:"user_data,omitempty"`
	PreUserData    *string `json:"pre_user_data,omitempty"`
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Management is what ACK does to a pool by itself.
type Management struct {
	Enable             *bool             `json:"enable,omitempty"`
	AutoRepair         *bool             `json:"auto_repair,omitempty"`
	AutoRepairPolicy   AutoRepairPolicy  `json:"auto_repair_policy,omitzero"`
	AutoFaultDiagnosis *bool             `json:"auto_fault_diagnosis,omitempty"`
	AutoUpgrade        *bool             `json:"auto_upgrade,omitempty"`
	AutoUpgradePolicy  AutoUpgradePolicy `json:"auto_upgrade_policy,omitzero"`
	AutoVulFix         *bool             `json:"auto_vul_fix,omitempty"`
	AutoVulFixPolicy   AutoVulFixPolicy  `json:"auto_vul_fix_policy,omitzero"`
	DriftEnabled       *bool             `json:"drift_enabled,omitempty"`
	UpgradeConfig      UpgradeConfig     `json:"upgrade_config,omitzero"`
}

// AutoRepairPolicy limits ACK's repairs.
type AutoRepairPolicy struct {
	RestartNode                *bool   `json:"restart_node,omitempty"`
	ApprovalRequired           *bool   `json:"approval_required,omitempty"`
	MaxParallelRepairingNodes  *string `json:"max_parallel_repairing_nodes,omitempty"`
	MaxUnhealthyNodesThreshold *string `json:"max_unhealthy_nodes_threshold,omitempty"`
	AutoRepairPolicyID         *string `json:"auto_repair_policy_id,omitempty"`
}

// AutoUpgradePolicy says what ACK upgrades.
type AutoUpgradePolicy struct {
	AutoUpgradeKubelet *bool `json:"auto_upgrade_kubelet,omitempty"`
	AutoUpgradeRuntime *bool `json:"auto_upgrade_runtime,omitempty"`
	AutoUpgradeOS      *bool `json:"auto_upgrade_os,omitempty"`
}

// AutoVulFixPolicy limits ACK's patching.
type AutoVulFixPolicy struct {
	VulLevel        *string `json:"vul_level,omitempty"`
	ExcludePackages *string `json:"exclude_packages,omitempty"`
	RestartNode     *bool   `json:"restart_node,omitempty"`
}

// UpgradeConfig holds upgrade settings that ACK has deprecated.
type UpgradeConfig struct {
	AutoUpgrade     *bool  `json:"auto_upgrade,omitempty"`
	MaxUnavailable  *int32 `json:"max_unavailable,omitempty"`
	Surge           *int32 `json:"surge,omitempty"`
	SurgePercentage *int32 `json:"surge_percentage,omitempty"`
}
