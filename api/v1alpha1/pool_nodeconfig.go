package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// NodeConfig holds settings that ACK rolls out to existing nodes, at the pace of updatePolicy.maxParallelism.
type NodeConfig struct {
	// The kubelet's settings. Keys that are not set keep their values.
	// +optional
	KubeletConfiguration KubeletConfiguration `json:"kubeletConfiguration,omitzero"`

	// The settings of containerd. A new pool gets them in a second call.
	// +optional
	ContainerdConfig ContainerdConfig `json:"containerdConfig,omitzero"`

	// The kernel's settings. A new pool gets them in a second call.
	// +optional
	NodeOSConfig NodeOSConfig `json:"nodeOSConfig,omitzero"`
}

// ContainerdConfig tunes containerd.
type ContainerdConfig struct {
	// Mirrors, each written as registry=https://mirror. Reaches existing nodes.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	RegistryMirrors []string `json:"registryMirrors,omitzero"`

	// Registries whose certificates are not checked, each as host or host:port. Reaches existing nodes.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	InsecureRegistries []string `json:"insecureRegistries,omitzero"`

	// How many layers of an image are downloaded at a time. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20
	// +optional
	MaxConcurrentDownloads *int32 `json:"maxConcurrentDownloads,omitempty"`

	// Whether volumes that an image declares are left out. Reaches existing nodes.
	// +optional
	IgnoreImageDefinedVolume *bool `json:"ignoreImageDefinedVolume,omitempty"`

	// The largest core dump, in bytes. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	// +optional
	LimitCore *int64 `json:"limitCore,omitempty"`

	// The most open files of a process. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=9007199254740991
	// +optional
	LimitNoFile *int64 `json:"limitNoFile,omitempty"`

	// The most locked memory of a process, in bytes. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=65536
	// +kubebuilder:validation:Maximum=9007199254740991
	// +optional
	LimitMemLock *int64 `json:"limitMemLock,omitempty"`
}

// NodeOSConfig tunes the kernel.
type NodeOSConfig struct {
	// Kernel parameters by name. ACK may not report them, so a console edit can go unnoticed. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Sysctl map[string]apiextensionsv1.JSON `json:"sysctl,omitzero"`

	// Transparent huge pages.
	// +optional
	Hugepage Hugepage `json:"hugepage,omitzero"`
}

// Hugepage tunes transparent huge pages.
type Hugepage struct {
	// When they are used: always, madvise or never. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TransparentEnabled *string `json:"transparentEnabled,omitempty"`

	// When memory is compacted to make one, such as defer or madvise. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TransparentDefrag *string `json:"transparentDefrag,omitempty"`

	// 1 lets khugepaged compact memory, and 0 does not. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	KhugepagedDefrag *int32 `json:"khugepagedDefrag,omitempty"`

	// How many pages khugepaged scans in a pass. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4294967295
	// +optional
	KhugepagedPagesToScan *int64 `json:"khugepagedPagesToScan,omitempty"`

	// Its pause between passes, in milliseconds. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4294967295
	// +optional
	KhugepagedScanSleepMillisecs *int64 `json:"khugepagedScanSleepMillisecs,omitempty"`

	// Its pause after a failed allocation, in milliseconds. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4294967295
	// +optional
	KhugepagedAllocSleepMillisecs *int64 `json:"khugepagedAllocSleepMillisecs,omitempty"`
}

// NodeComponent is a program that ACK manages on the nodes.
type NodeComponent struct {
	// Its name in ACK's catalogue, such as kubelet.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	// +required
	Name string `json:"name"`

	// Its exact version. Unset or empty, any will do.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version *string `json:"version,omitempty"`

	// Its settings.
	// +optional
	Config ComponentConfig `json:"config,omitzero"`
}

// ComponentConfig configures a node component.
type ComponentConfig struct {
	// All of its own settings.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	CustomConfig map[string]apiextensionsv1.JSON `json:"customConfig,omitzero"`

	// All of its environment variables.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Envs []ComponentEnv `json:"envs,omitzero"`
}

// ComponentEnv is an environment variable.
type ComponentEnv struct {
	// The variable's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +required
	Name string `json:"name"`

	// Its value.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	Value string `json:"value,omitempty"`
}
