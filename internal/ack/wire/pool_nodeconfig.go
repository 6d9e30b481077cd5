package wire

import "encoding/json"

// NodeConfig holds settings that ACK rolls out to existing nodes.
type NodeConfig struct {
	KubeletConfiguration KubeletConfiguration `json:"kubelet_configuration,omitzero"`
	ContainerdConfig     ContainerdConfig     `json:"containerd_config,omitzero"`
	NodeOSConfig         NodeOSConfig         `json:"node_os_config,omitzero"`
}

// ContainerdConfig tunes containerd.
type ContainerdConfig struct {
	RegistryMirrors          []string `json:"registryMirrors,omitzero"`
	InsecureRegistries       []string `json:"insecureRegistries,omitzero"`
	MaxConcurrentDownloads   *int32   `json:"maxConcurrentDownloads,omitempty"`
	IgnoreImageDefinedVolume *bool    `json:"ignoreImageDefinedVolume,omitempty"`
	LimitCore                *int64   `json:"limitCore,omitempty"`
	LimitNoFile              *int64   `json:"limitNoFile,omitempty"`
	LimitMemLock             *int64   `json:"limitMemLock,omitempty"`
}

// NodeOSConfig tunes the kernel.
type NodeOSConfig struct {
	Sysctl   map[string]json.RawMessage `json:"sysctl,omitzero"`
	Hugepage Hugepage                   `json:"hugepage,omitzero"`
}

// Hugepage tunes transparent huge pages.
type Hugepage struct {
	TransparentEnabled            *string `json:"transparentEnabled,omitempty"`
	TransparentDefrag             *string `json:"transparentDefrag,omitempty"`
	KhugepagedDefrag              *int32  `json:"khugepagedDefrag,omitempty"`
	KhugepagedPagesToScan         *int64  `json:"khugepagedPagesToScan,omitempty"`
	KhugepagedScanSleepMillisecs  *int64  `json:"khugepagedScanSleepMillisecs,omitempty"`
	KhugepagedAllocSleepMillisecs *int64  `json:"khugepagedAllocSleepMillisecs,omitempty"`
}

// NodeComponent is a program that ACK manages on the nodes.
type NodeComponent struct {
	Name           string          `json:"name"`
	Version        *string         `json:"version,omitempty"`
	Config         ComponentConfig `json:"config,omitzero"`
	ConfigRevision string          `json:"config_revision,omitempty"`
}

// ComponentConfig configures a node component.
type ComponentConfig struct {
	CustomConfig map[string]json.RawMessage `json:"custom_config,omitzero"`
	Envs         []ComponentEnv             `json:"envs,omitzero"`
}

// ComponentEnv is an environment variable.
type ComponentEnv struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// KubeletConfiguration holds the kubelet settings that ACK lets a pool change.
type KubeletConfiguration struct {
	MaxPods                     *int32                     `json:"maxPods,omitempty"`
	PodPidsLimit                *int64                     `json:"podPidsLimit,omitempty"`
	KubeReserved                map[string]json.RawMessage `json:"kubeReserved,omitzero"`
	SystemReserved              map[string]json.RawMessage `json:"systemReserved,omitzero"`
	ReservedMemory              []MemoryReservation        `json:"reservedMemory,omitzero"`
	EvictionHard                map[string]json.RawMessage `json:"evictionHard,omitzero"`
	EvictionSoft                map[string]json.RawMessage `json:"evictionSoft,omitzero"`
	EvictionSoftGracePeriod     map[string]json.RawMessage `json:"evictionSoftGracePeriod,omitzero"`
	CPUManagerPolicy            *string                    `json:"cpuManagerPolicy,omitempty"`
	CPUCFSQuota                 *bool                      `json:"cpuCFSQuota,omitempty"`
	CPUCFSQuotaPeriod           *string                    `json:"cpuCFSQuotaPeriod,omitempty"`
	MemoryManagerPolicy         *string                    `json:"memoryManagerPolicy,omitempty"`
	TopologyManagerPolicy       *string                    `json:"topologyManagerPolicy,omitempty"`
	ImageGCHighThresholdPercent *int32                     `json:"imageGCHighThresholdPercent,omitempty"`
	ImageGCLowThresholdPercent  *int32                     `json:"imageGCLowThresholdPercent,omitempty"`
	SerializeImagePulls         *bool                      `json:"serializeImagePulls,omitempty"`
	RegistryPullQPS             *int32                     `json:"registryPullQPS,omitempty"`
	RegistryBurst               *int32                     `json:"registryBurst,omitempty"`
	EventRecordQPS              *int32                     `json:"eventRecordQPS,omitempty"`
	EventBurst                  *int32                     `json:"eventBurst,omitempty"`
	KubeAPIQPS                  *int32                     `json:"kubeAPIQPS,omitempty"`
	KubeAPIBurst                *int32                     `json:"kubeAPIBurst,omitempty"`
	ContainerLogMaxSize         *string                    `json:"containerLogMaxSize,omitempty"`
	ContainerLogMaxFiles        *int32                     `json:"containerLogMaxFiles,omitempty"`
	ContainerLogMaxWorkers      *int32                     `json:"containerLogMaxWorkers,omitempty"`
	ContainerLogMonitorInterval *string                    `json:"containerLogMonitorInterval,omitempty"`
	ClusterDNS                  []string                   `json:"clusterDNS,omitzero"`
	AllowedUnsafeSysctls        []string                   `json:"allowedUnsafeSysctls,omitzero"`
	FeatureGates                map[string]bool            `json:"featureGates,omitzero"`
	ReadOnlyPort                *int32                     `json:"readOnlyPort,omitempty"`
	ServerTLSBootstrap          *bool                      `json:"serverTLSBootstrap,omitempty"`
	Tracing                     KubeletTracing             `json:"tracing,omitzero"`
}

// KubeletTracing sends traces to an OpenTelemetry collector.
type KubeletTracing struct {
	Endpoint               *string `json:"endpoint,omitempty"`
	SamplingRatePerMillion *int32  `json:"samplingRatePerMillion,omitempty"`
}

// MemoryReservation sets memory aside on one NUMA node.
type MemoryReservation struct {
	NUMANode *int32                     `json:"numaNode,omitempty"`
	Limits   map[string]json.RawMessage `json:"limits,omitzero"`
}
