package v1alpha1

// ScalingGroup describes a pool's machines.
// +kubebuilder:validation:XValidation:rule="!(has(self.keyPair) && self.keyPair.size() > 0 && has(self.loginPasswordSecretRef))",message="write keyPair or loginPasswordSecretRef, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.instanceTypes) && self.instanceTypes.size() > 0 && has(self.instancePatterns) && self.instancePatterns.size() > 0)",message="write instanceTypes or instancePatterns, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.instanceChargeType) && self.instanceChargeType == 'PrePaid' && (!has(self.period) || self.period == 0))",message="instanceChargeType PrePaid needs a period, such as period: 1 with periodUnit: Month"
// +kubebuilder:validation:XValidation:rule="!(has(self.periodUnit) && self.periodUnit == 'Week' && has(self.instanceChargeType) && self.instanceChargeType == 'PrePaid' && has(self.period) && self.period > 4)",message="a period in weeks is 1 to 4; for longer, write periodUnit: Month"
// +kubebuilder:validation:XValidation:rule="!(has(self.socEnabled) && self.socEnabled && (has(self.securityHardeningOS) && self.securityHardeningOS || has(self.cisEnabled) && self.cisEnabled))",message="socEnabled cannot be combined with securityHardeningOS (or cisEnabled); keep one"
// +kubebuilder:validation:XValidation:rule="!(has(self.cisEnabled) && has(self.securityHardeningOS) && self.cisEnabled != self.securityHardeningOS)",message="cisEnabled and securityHardeningOS disagree; remove cisEnabled"
// +kubebuilder:validation:XValidation:rule="!(has(self.securityGroupID) && self.securityGroupID.size() > 0 && has(self.securityGroupIDs) && self.securityGroupIDs.size() > 0 && !(self.securityGroupID in self.securityGroupIDs))",message="securityGroupID is not among securityGroupIDs; remove securityGroupID"
// +kubebuilder:validation:XValidation:rule="!(has(self.systemDiskCategory) && self.systemDiskCategory.size() > 0 && has(self.systemDiskCategories) && self.systemDiskCategories.size() > 0 && !(self.systemDiskCategory in self.systemDiskCategories))",message="systemDiskCategory is not among systemDiskCategories; remove systemDiskCategory"
// +kubebuilder:validation:XValidation:rule="!(has(self.platform) && self.platform.size() > 0 && has(self.imageType) && self.imageType.size() > 0 && ['AliyunLinux', 'CentOS', 'Windows', 'Ubuntu'].exists(os, self.imageType.startsWith(os) && !self.platform.startsWith(os)))",message="platform and imageType name different systems; remove platform"
// +kubebuilder:validation:XValidation:rule="!(has(self.privatePoolOptions) && has(self.privatePoolOptions.matchCriteria) && self.privatePoolOptions.matchCriteria.size() > 0 && self.privatePoolOptions.matchCriteria != 'None' && has(self.resourcePoolOptions) && has(self.resourcePoolOptions.strategy) && self.resourcePoolOptions.strategy.size() > 0 && self.resourcePoolOptions.strategy != 'None')",message="write privatePoolOptions or resourcePoolOptions, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.dataDisks) && has(self.diskInit) && self.dataDisks.exists(d, has(d.diskName) && self.diskInit.exists(i, i.diskName == d.diskName && (has(d.mountTarget) && has(i.mountTarget) && d.mountTarget != i.mountTarget || has(d.fileSystem) && has(i.mkfsType) && d.fileSystem != i.mkfsType))))",message="dataDisks and diskInit disagree on how a disk is mounted; remove mountTarget and fileSystem from dataDisks"
type ScalingGroup struct {
	// The number of nodes of a pool that is not autoscaled. Adds or removes nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=15000
	// +optional
	DesiredSize *int32 `json:"desiredSize,omitempty"`

	// ECS instance types, the most preferred first. New nodes only.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	InstanceTypes []string `json:"instanceTypes,omitzero"`

	// Chooses instance types by their properties, in place of instanceTypes. New nodes only.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	InstancePatterns []InstancePattern `json:"instancePatterns,omitzero"`

	// Whether instances run in high-density mode, which works only with instanceTypes. New nodes only.
	// +optional
	EnableHighDensityMode *bool `json:"enableHighDensityMode,omitempty"`

	// Processor features.
	// +optional
	CPUOptions CPUOptions `json:"cpuOptions,omitzero"`

	// The vSwitches, and so the zones, of the nodes, the most preferred first. New nodes only.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	VSwitchIDs []string `json:"vswitchIDs,omitzero"`

	// How nodes are spread over the vSwitches: PRIORITY, BALANCE or COST_OPTIMIZED. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MultiAZPolicy *string `json:"multiAZPolicy,omitempty"`

	// A deployment set, which keeps instances on separate hosts and allows 20 per zone. New nodes only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	DeploymentsetID *string `json:"deploymentsetID,omitempty"`

	// What the autoscaler does with a surplus instance: release it, or recycle to stop it. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ScalingPolicy *string `json:"scalingPolicy,omitempty"`

	// PostPaid for pay-as-you-go, or PrePaid for a subscription. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	InstanceChargeType *string `json:"instanceChargeType,omitempty"`

	// The length of a subscription, in periodUnit. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=60
	// +optional
	Period *int32 `json:"period,omitempty"`

	// Month or Week. Unset, a new subscription counts in months. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	PeriodUnit *string `json:"periodUnit,omitempty"`

	// Whether a subscription renews itself. New nodes only.
	// +optional
	AutoRenew *bool `json:"autoRenew,omitempty"`

	// The length of each renewal, in periodUnit. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=60
	// +optional
	AutoRenewPeriod *int32 `json:"autoRenewPeriod,omitempty"`

	// NoSpot, SpotAsPriceGo to pay the market price, or SpotWithPriceLimit. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SpotStrategy *string `json:"spotStrategy,omitempty"`

	// The highest bid for each instance type, with SpotWithPriceLimit. New nodes only.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	SpotPriceLimit []SpotPriceLimit `json:"spotPriceLimit,omitzero"`

	// Over how many of the cheapest instance types spot nodes are spread. New nodes only.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	SpotInstancePools *int32 `json:"spotInstancePools,omitempty"`

	// Whether a replacement is started when a spot instance gets its reclaim notice. New nodes only.
	// +optional
	SpotInstanceRemedy *bool `json:"spotInstanceRemedy,omitempty"`

	// How many nodes are pay-as-you-go before any is spot. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	OnDemandBaseCapacity *int32 `json:"onDemandBaseCapacity,omitempty"`

	// The share of further nodes, in percent, that is pay-as-you-go. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	OnDemandPercentageAboveBaseCapacity *int32 `json:"onDemandPercentageAboveBaseCapacity,omitempty"`

	// Whether pay-as-you-go instances stand in when spot ones cannot be had, with COST_OPTIMIZED. New nodes only.
	// +optional
	CompensateWithOnDemand *bool `json:"compensateWithOnDemand,omitempty"`

	// Takes instances from one capacity reservation.
	// +optional
	PrivatePoolOptions PrivatePoolOptions `json:"privatePoolOptions,omitzero"`

	// Takes instances from several capacity reservations.
	// +optional
	ResourcePoolOptions ResourcePoolOptions `json:"resourcePoolOptions,omitzero"`

	// The operating system, such as AliyunLinux3ContainerOptimized, ContainerOS or Custom. New nodes only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	ImageType *string `json:"imageType,omitempty"`

	// One exact image. Unset, ACK picks one of imageType. New nodes only.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	ImageID *string `json:"imageID,omitempty"`

	// The older, coarser form of imageType. New nodes only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Platform *string `json:"platform,omitempty"`

	// The kind of system disk, such as cloud_essd. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SystemDiskCategory *string `json:"systemDiskCategory,omitempty"`

	// Kinds of system disk to try in turn. New nodes only.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	// +optional
	SystemDiskCategories []string `json:"systemDiskCategories,omitzero"`

	// The system disk's size in GiB. New nodes only.
	// +kubebuilder:validation:Minimum=20
	// +kubebuilder:validation:Maximum=2048
	// +optional
	SystemDiskSize *int32 `json:"systemDiskSize,omitempty"`

	// PL0 to PL3, for a cloud_essd system disk. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SystemDiskPerformanceLevel *string `json:"systemDiskPerformanceLevel,omitempty"`

	// Extra operations a second, for a cloud_auto system disk. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=50000
	// +optional
	SystemDiskProvisionedIOPS *int32 `json:"systemDiskProvisionedIOPS,omitempty"`

	// Whether a cloud_auto system disk may burst. New nodes only.
	// +optional
	SystemDiskBurstingEnabled *bool `json:"systemDiskBurstingEnabled,omitempty"`

	// Whether the system disk is encrypted. New nodes only.
	// +optional
	SystemDiskEncrypted *bool `json:"systemDiskEncrypted,omitempty"`

	// The system disk's cipher, such as aes-256. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SystemDiskEncryptAlgorithm *string `json:"systemDiskEncryptAlgorithm,omitempty"`

	// The KMS key that encrypts the system disk. New nodes only.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	SystemDiskKMSKeyID *string `json:"systemDiskKMSKeyID,omitempty"`

	// The snapshot schedule of the system disk. New nodes only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	SystemDiskSnapshotPolicyID *string `json:"systemDiskSnapshotPolicyID,omitempty"`

	// Further disks. By default the last one holds the runtime's and the kubelet's files. New nodes only.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	DataDisks []DataDisk `json:"dataDisks,omitzero"`

	// How data disks are formatted and mounted. New nodes only.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	DiskInit []DiskInit `json:"diskInit,omitzero"`

	// The name of the SSH key pair for logging in. New nodes only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	KeyPair *string `json:"keyPair,omitempty"`

	// The Secret value that holds the login password. It is sent again whenever the Secret changes. New nodes only.
	// +optional
	LoginPasswordSecretRef *SecretKeyReference `json:"loginPasswordSecretRef,omitempty"`

	// Whether the login user is ecs-user instead of root. Set at creation only.
	// +optional
	LoginAsNonRoot *bool `json:"loginAsNonRoot,omitempty"`

	// The security groups of the nodes, in any order. New nodes only.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	SecurityGroupIDs []string `json:"securityGroupIDs,omitzero"`

	// The older form of securityGroupIDs, for one group. Set at creation only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	SecurityGroupID *string `json:"securityGroupID,omitempty"`

	// Whether the system gets Alibaba Cloud's own hardening. Set at creation only.
	// +optional
	SecurityHardeningOS *bool `json:"securityHardeningOS,omitempty"`

	// The older name of securityHardeningOS. Set at creation only.
	// +optional
	CISEnabled *bool `json:"cisEnabled,omitempty"`

	// Whether the system is hardened to China's MLPS standard. Set at creation only.
	// +optional
	SOCEnabled *bool `json:"socEnabled,omitempty"`

	// The RAM role of the instances. Unset, it is the cluster's worker role. Set at creation only.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	RAMRoleName *string `json:"ramRoleName,omitempty"`

	// Access to the instance metadata service.
	// +optional
	InstanceMetadataOptions InstanceMetadataOptions `json:"instanceMetadataOptions,omitzero"`

	// How a public address is billed: PayByTraffic or PayByBandwidth. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	InternetChargeType *string `json:"internetChargeType,omitempty"`

	// Outbound bandwidth in Mbit/s. Above 0, each node gets a public address. New nodes only.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	InternetMaxBandwidthOut *int32 `json:"internetMaxBandwidthOut,omitempty"`

	// RDS databases whose allow lists get the nodes' addresses. New nodes only.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	RDSInstances []string `json:"rdsInstances,omitzero"`

	// All of the instances' ECS tags, apart from the cloud's own and the owner tag. New nodes only.
	// +kubebuilder:validation:MaxProperties=17
	// +optional
	Tags map[string]TagValue `json:"tags,omitzero"`
}

// TagValue is the value of a cloud tag.
// +kubebuilder:validation:MaxLength=256
type TagValue string
