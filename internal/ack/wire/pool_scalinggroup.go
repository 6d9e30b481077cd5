package wire

// ScalingGroup describes a pool's machines.
type ScalingGroup struct {
	DesiredSize                         *int32                  `json:"desired_size,omitempty"`
	InstanceTypes                       []string                `json:"instance_types,omitzero"`
	InstancePatterns                    []InstancePattern       `json:"instance_patterns,omitzero"`
	EnableHighDensityMode               *bool                   `json:"enable_high_density_mode,omitempty"`
	CPUOptions                          CPUOptions              `json:"cpu_options,omitzero"`
	VSwitchIDs                          []string                `json:"vswitch_ids,omitzero"`
	MultiAZPolicy                       *string                 `json:"multi_az_policy,omitempty"`
	DeploymentsetID                     *string                 `json:"deploymentset_id,omitempty"`
	ScalingPolicy                       *string                 `json:"scaling_policy,omitempty"`
	InstanceChargeType                  *string                 `json:"instance_charge_type,omitempty"`
	Period                              *int32                  `json:"period,omitempty"`
	PeriodUnit                          *string                 `json:"period_unit,omitempty"`
	AutoRenew                           *bool                   `json:"auto_renew,omitempty"`
	AutoRenewPeriod                     *int32                  `json:"auto_renew_period,omitempty"`
	SpotStrategy                        *string                 `json:"spot_strategy,omitempty"`
	SpotPriceLimit                      []SpotPriceLimit        `json:"spot_price_limit,omitzero"`
	SpotInstancePools                   *int32                  `json:"spot_instance_pools,omitempty"`
	SpotInstanceRemedy                  *bool                   `json:"spot_instance_remedy,omitempty"`
	OnDemandBaseCapacity                *int32                  `json:"on_demand_base_capacity,omitempty"`
	OnDemandPercentageAboveBaseCapacity *int32                  `json:"on_demand_percentage_above_base_capacity,omitempty"`
	CompensateWithOnDemand              *bool                   `json:"compensate_with_on_demand,omitempty"`
	PrivatePoolOptions                  PrivatePoolOptions      `json:"private_pool_options,omitzero"`
	ResourcePoolOptions                 ResourcePoolOptions     `json:"resource_pool_options,omitzero"`
	ImageType                           *string                 `json:"image_type,omitempty"`
	ImageID                             *string                 `json:"image_id,omitempty"`
	Platform                            *string                 `json:"platform,omitempty"`
	SystemDiskCategory                  *string                 `json:"system_disk_category,omitempty"`
	SystemDiskCategories                []string                `json:"system_disk_categories,omitzero"`
	SystemDiskSize                      *int32                  `json:"system_disk_size,omitempty"`
	SystemDiskPerformanceLevel          *string                 `json:"system_disk_performance_level,omitempty"`
	SystemDiskProvisionedIOPS           *int32                  `json:"system_disk_provisioned_iops,omitempty"`
	SystemDiskBurstingEnabled           *bool                   `json:"system_disk_bursting_enabled,omitempty"`
	SystemDiskEncrypted                 *bool                   `json:"system_disk_encrypted,omitempty"`
	SystemDiskEncryptAlgorithm          *string                 `json:"system_disk_encrypt_algorithm,omitempty"`
	SystemDiskKMSKeyID                  *string                 `json:"system_disk_kms_key_id,omitempty"`
	SystemDiskSnapshotPolicyID          *string                 `json:"system_disk_snapshot_policy_id,omitempty"`
	DataDisks                           []DataDisk              `json:"data_disks,omitzero"`
	DiskInit                            []DiskInit              `json:"disk_init,omitzero"`
	KeyPair                             *string                 `json:"key_pair,omitempty"`
	LoginAsNonRoot                      *bool                   `json:"login_as_non_root,omitempty"`
	SecurityGroupIDs                    []string                `json:"security_group_ids,omitzero"`
	SecurityGroupID                     *string                 `json:"security_group_id,omitempty"`
	SecurityHardeningOS                 *bool                   `json:"security_hardening_os,omitempty"`
	CISEnabled                          *bool                   `json:"cis_enabled,omitempty"`
	SOCEnabled                          *bool                   `json:"soc_enabled,omitempty"`
	RAMRoleName                         *string                 `json:"ram_role_name,omitempty"`
	InstanceMetadataOptions             InstanceMetadataOptions `json:"instance_metadata_options,omitzero"`
	InternetChargeType                  *string                 `json:"internet_charge_type,omitempty"`
	InternetMaxBandwidthOut             *int32                  `json:"internet_max_bandwidth_out,omitempty"`
	RDSInstances                        []string                `json:"rds_instances,omitzero"`
	Tags                                []Tag                   `json:"tags,omitzero"`
	ScalingGroupID                      string                  `json:"scaling_group_id,omitempty"`
	RAMPolicy                           string                  `json:"ram_policy,omitempty"`
	LoginPassword                       *string                 `json:"login_password,omitempty"`
}

// CPUOptions are an instance's processor features.
type CPUOptions struct {
	NestedVirtualization *string `json:"nested_virtualization,omitempty"`
}

// InstanceMetadataOptions guard the metadata service.
type InstanceMetadataOptions struct {
	HTTPTokens *string `json:"http_tokens,omitempty"`
}

// PrivatePoolOptions select a capacity reservation.
type PrivatePoolOptions struct {
	MatchCriteria *string `json:"match_criteria,omitempty"`
	ID            *string `json:"id,omitempty"`
}

// ResourcePoolOptions select capacity reservations for pay-as-you-go instances.
type ResourcePoolOptions struct {
	Strategy       *string  `json:"strategy,omitempty"`
	PrivatePoolIDs []string `json:"private_pool_ids,omitzero"`
}

// SpotPriceLimit is the highest bid for one instance type.
type SpotPriceLimit struct {
	InstanceType string  `json:"instance_type"`
	PriceLimit   *string `json:"price_limit"`
}

// InstancePattern describes acceptable instance types.
type InstancePattern struct {
	Cores                              *int32   `json:"cores,omitempty"`
	Core                               *int32   `json:"core,omitempty"`
	MinCPUCores                        *int32   `json:"min_cpu_cores,omitempty"`
	MaxCPUCores                        *int32   `json:"max_cpu_cores,omitempty"`
	Memory                             *float64 `json:"memory,omitempty"`
	MinMemorySize                      *float64 `json:"min_memory_size,omitempty"`
	MaxMemorySize                      *float64 `json:"max_memory_size,omitempty"`
	CPUArchitectures                   []string `json:"cpu_architectures,omitzero"`
	Architectures                      []string `json:"architectures,omitzero"`
	InstanceFamilyLevel                *string  `json:"instance_family_level,omitempty"`
	InstanceCategories                 []string `json:"instance_categories,omitzero"`
	InstanceTypeFamilies               []string `json:"instance_type_families,omitzero"`
	ExcludedInstanceTypes              []string `json:"excluded_instance_types,omitzero"`
	MaximumGPUAmount                   *int32   `json:"maximum_gpu_amount,omitempty"`
	MinimumENIQuantity                 *int32   `json:"minimum_eni_quantity,omitempty"`
	MinimumENIPrivateIPAddressQuantity *int32   `json:"minimum_eni_private_ip_address_quantity,omitempty"`
	MinimumENIIPv6AddressQuantity      *int32   `json:"minimum_eni_ipv6_address_quantity,omitempty"`
	BurstPerformanceOption             *string  `json:"burst_performance_option,omitempty"`
	MaxPrice                           *float64 `json:"max_price,omitempty"`
}

// DataDisk is a disk beside the system disk.
type DataDisk struct {
	Category             *string `json:"category,omitempty"`
	Size                 *int32  `json:"size,omitempty"`
	PerformanceLevel     *string `json:"performance_level,omitempty"`
	ProvisionedIOPS      *int32  `json:"provisioned_iops,omitempty"`
	BurstingEnabled      *bool   `json:"bursting_enabled,omitempty"`
	Encrypted            *string `json:"encrypted,omitempty"`
	KMSKeyID             *string `json:"kms_key_id,omitempty"`
	SnapshotID           *string `json:"snapshot_id,omitempty"`
	AutoSnapshotPolicyID *string `json:"auto_snapshot_policy_id,omitempty"`
	DiskName             *string `json:"disk_name,omitempty"`
	Device               *string `json:"device,omitempty"`
	AutoFormat           *bool   `json:"auto_format,omitempty"`
	FileSystem           *string `json:"file_system,omitempty"`
	MountTarget          *string `json:"mount_target,omitempty"`
}

// DiskInit formats and mounts one disk.
type DiskInit struct {
	DiskName        string  `json:"disk_name"`
	LocalDisk       *bool   `json:"local_disk,omitempty"`
	MkfsType        *string `json:"mkfs_type,omitempty"`
	MountTarget     *string `json:"mount_target,omitempty"`
	MountForRuntime *bool   `json:"mount_for_runtime,omitempty"`
}
