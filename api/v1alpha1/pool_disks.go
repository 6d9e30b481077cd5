package v1alpha1

// DataDisk is a disk beside the system disk.
type DataDisk struct {
	// The kind of disk, such as cloud_essd.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Category *string `json:"category,omitempty"`

	// The size in GiB. Unset, a new entry gets 120.
	// +kubebuilder:validation:Minimum=40
	// +kubebuilder:validation:Maximum=32768
	// +optional
	Size *int32 `json:"size,omitempty"`

	// PL0 to PL3, for cloud_essd.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	PerformanceLevel *string `json:"performanceLevel,omitempty"`

	// Extra operations a second, for cloud_auto.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=50000
	// +optional
	ProvisionedIOPS *int32 `json:"provisionedIOPS,omitempty"`

	// Whether a cloud_auto disk may burst.
	// +optional
	BurstingEnabled *bool `json:"burstingEnabled,omitempty"`

	// Whether the disk is encrypted.
	// +optional
	Encrypted *bool `json:"encrypted,omitempty"`

	// The KMS key that encrypts it.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	KMSKeyID *string `json:"kmsKeyID,omitempty"`

	// A snapshot to start from, which also sets the size.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	SnapshotID *string `json:"snapshotID,omitempty"`

	// Its snapshot schedule.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	AutoSnapshotPolicyID *string `json:"autoSnapshotPolicyID,omitempty"`

	// Its name, by which diskInit finds it. ACK replaces it under autoFormat.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	DiskName *string `json:"diskName,omitempty"`

	// Its device path, such as /dev/xvdb.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Device *string `json:"device,omitempty"`

	// Whether it is formatted and mounted. ACK has deprecated this for diskInit.
	// +optional
	AutoFormat *bool `json:"autoFormat,omitempty"`

	// The file system for autoFormat: ext4 or xfs.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	FileSystem *string `json:"fileSystem,omitempty"`

	// The mount points for autoFormat, separated by commas.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	MountTarget *string `json:"mountTarget,omitempty"`
}

// DiskInit formats and mounts one disk.
type DiskInit struct {
	// The name of the data disk.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +required
	DiskName string `json:"diskName"`

	// Whether it is one of the instance's local disks.
	// +optional
	LocalDisk *bool `json:"localDisk,omitempty"`

	// The file system, such as ext4.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MkfsType *string `json:"mkfsType,omitempty"`

	// The mount point.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	MountTarget *string `json:"mountTarget,omitempty"`

	// Whether it holds the container runtime's files.
	// +optional
	MountForRuntime *bool `json:"mountForRuntime,omitempty"`
}
