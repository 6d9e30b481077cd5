package v1alpha1

// ControlPlaneConfig describes the masters of a dedicated cluster. Managed clusters have none.
type ControlPlaneConfig struct {
	// The instance types of the masters.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	InstanceTypes []string `json:"instanceTypes,omitzero"`

	// The number of masters.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Size *int32 `json:"size,omitempty"`

	// The OS image.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	ImageID *string `json:"imageID,omitempty"`

	// The family of the OS image.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	ImageType *string `json:"imageType,omitempty"`

	// The container runtime.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Runtime *string `json:"runtime,omitempty"`

	// The kubelet's CPU policy: none or static.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	CPUPolicy *string `json:"cpuPolicy,omitempty"`

	// The ports that NodePort Services may take, such as 30000-32767.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	NodePortRange *string `json:"nodePortRange,omitempty"`

	// The deployment set that spreads the masters over hosts.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	DeploymentsetID *string `json:"deploymentsetID,omitempty"`

	// The SSH key pair.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	KeyPair *string `json:"keyPair,omitempty"`

	// PostPaid (pay as you go) or PrePaid (subscription).
	// +kubebuilder:validation:MaxLength=256
	// +optional
	ChargeType *string `json:"chargeType,omitempty"`

	// The length of the subscription, in periodUnit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Period *int32 `json:"period,omitempty"`

	// The unit of period, such as Month.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	PeriodUnit *string `json:"periodUnit,omitempty"`

	// Whether the subscription renews itself.
	// +optional
	AutoRenew *bool `json:"autoRenew,omitempty"`

	// The length of each renewal, in months.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	AutoRenewPeriod *int32 `json:"autoRenewPeriod,omitempty"`

	// Installs the CloudMonitor agent.
	// +optional
	CloudMonitorFlags *bool `json:"cloudMonitorFlags,omitempty"`

	// Applies Alibaba Cloud's OS hardening.
	// +optional
	SecurityHardeningOS *bool `json:"securityHardeningOS,omitempty"`

	// Applies the hardening for MLPS, the Chinese security standard.
	// +optional
	SOCEnabled *bool `json:"socEnabled,omitempty"`

	// The kind of system disk, such as cloud_essd.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	SystemDiskCategory *string `json:"systemDiskCategory,omitempty"`

	// The size of the system disk, in GiB.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	SystemDiskSize *int32 `json:"systemDiskSize,omitempty"`

	// The level of an ESSD system disk, such as PL1.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	SystemDiskPerformanceLevel *string `json:"systemDiskPerformanceLevel,omitempty"`

	// The IOPS reserved for an AutoPL system disk.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	SystemDiskProvisionedIOPS *int32 `json:"systemDiskProvisionedIOPS,omitempty"`

	// Lets an AutoPL system disk burst.
	// +optional
	SystemDiskBurstingEnabled *bool `json:"systemDiskBurstingEnabled,omitempty"`

	// The snapshot policy of the system disk.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	SystemDiskSnapshotPolicyID *string `json:"systemDiskSnapshotPolicyID,omitempty"`

	// The SSH password. It is sent once for each version of the Secret.
	// +optional
	LoginPasswordSecretRef *SecretKeyReference `json:"loginPasswordSecretRef,omitempty"`

	// Access to the masters' instance metadata.
	// +optional
	InstanceMetadataOptions ControlPlaneMetadataOptions `json:"instanceMetadataOptions,omitzero"`
}

// ControlPlaneMetadataOptions guards the masters' instance metadata.
type ControlPlaneMetadataOptions struct {
	// Whether a token is optional or required. Set at creation only.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	HTTPTokens *string `json:"httpTokens,omitempty"`
}
