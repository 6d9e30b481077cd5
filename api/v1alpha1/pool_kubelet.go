package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// KubeletConfiguration holds the kubelet settings that ACK lets a pool change.
type KubeletConfiguration struct {
	// The most pods on a node. Under Terway the instance type may allow fewer. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MaxPods *int32 `json:"maxPods,omitempty"`

	// The most processes in a pod, or -1 for no limit. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:Maximum=9007199254740991
	// +optional
	PodPidsLimit *int64 `json:"podPidsLimit,omitempty"`

	// Resources set aside for Kubernetes' own daemons, such as cpu: 500m. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	KubeReserved map[string]apiextensionsv1.JSON `json:"kubeReserved,omitzero"`

	// Resources set aside for the operating system. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	SystemReserved map[string]apiextensionsv1.JSON `json:"systemReserved,omitzero"`

	// How the memory set aside is split over NUMA nodes. Reaches existing nodes.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ReservedMemory []MemoryReservation `json:"reservedMemory,omitzero"`

	// Levels at which pods are evicted at once, such as memory.available: 300Mi. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	EvictionHard map[string]apiextensionsv1.JSON `json:"evictionHard,omitzero"`

	// Levels at which pods are evicted after a grace period. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	EvictionSoft map[string]apiextensionsv1.JSON `json:"evictionSoft,omitzero"`

	// The grace period for each key of evictionSoft, such as 1m30s. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	EvictionSoftGracePeriod map[string]apiextensionsv1.JSON `json:"evictionSoftGracePeriod,omitzero"`

	// none, or static to give some pods whole CPUs. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	CPUManagerPolicy *string `json:"cpuManagerPolicy,omitempty"`

	// Whether CPU limits are enforced. Reaches existing nodes.
	// +optional
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`

	// The period over which they are enforced, such as 100ms. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))*$`
	// +optional
	CPUCFSQuotaPeriod *string `json:"cpuCFSQuotaPeriod,omitempty"`

	// None, or Static to pin memory to NUMA nodes. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MemoryManagerPolicy *string `json:"memoryManagerPolicy,omitempty"`

	// How strictly a pod's resources share a NUMA node, such as best-effort. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TopologyManagerPolicy *string `json:"topologyManagerPolicy,omitempty"`

	// The disk use, in percent, at which unused images are deleted. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	ImageGCHighThresholdPercent *int32 `json:"imageGCHighThresholdPercent,omitempty"`

	// The disk use, in percent, at which that stops. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	ImageGCLowThresholdPercent *int32 `json:"imageGCLowThresholdPercent,omitempty"`

	// Whether images are pulled one at a time. Reaches existing nodes.
	// +optional
	SerializeImagePulls *bool `json:"serializeImagePulls,omitempty"`

	// The most image pulls a second. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	RegistryPullQPS *int32 `json:"registryPullQPS,omitempty"`

	// The most image pulls in a burst. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	RegistryBurst *int32 `json:"registryBurst,omitempty"`

	// The most Events a second. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	EventRecordQPS *int32 `json:"eventRecordQPS,omitempty"`

	// The most Events in a burst. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	EventBurst *int32 `json:"eventBurst,omitempty"`

	// The most requests a second to the API server. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	KubeAPIQPS *int32 `json:"kubeAPIQPS,omitempty"`

	// The most such requests in a burst. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	KubeAPIBurst *int32 `json:"kubeAPIBurst,omitempty"`

	// The size at which a container's log is rotated, such as 10Mi. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?([KMGT]i|[kMGT])?)?$`
	// +optional
	ContainerLogMaxSize *string `json:"containerLogMaxSize,omitempty"`

	// How many log files are kept for a container. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	ContainerLogMaxFiles *int32 `json:"containerLogMaxFiles,omitempty"`

	// How many logs are rotated at a time. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	ContainerLogMaxWorkers *int32 `json:"containerLogMaxWorkers,omitempty"`

	// How often log sizes are checked, such as 10s. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))*$`
	// +optional
	ContainerLogMonitorInterval *string `json:"containerLogMonitorInterval,omitempty"`

	// The addresses of the DNS servers that pods use. Reaches existing nodes.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	// +optional
	ClusterDNS []string `json:"clusterDNS,omitzero"`

	// Further kernel parameters that pods may set. A final * matches any text. Reaches existing nodes.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	// +optional
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitzero"`

	// The kubelet's feature gates. Reaches existing nodes.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	FeatureGates map[string]bool `json:"featureGates,omitzero"`

	// The port that serves without authentication, or 0 for none. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	// +optional
	ReadOnlyPort *int32 `json:"readOnlyPort,omitempty"`

	// Whether the kubelet asks the cluster for its serving certificate. Reaches existing nodes.
	// +optional
	ServerTLSBootstrap *bool `json:"serverTLSBootstrap,omitempty"`

	// Traces of the kubelet's work.
	// +optional
	Tracing KubeletTracing `json:"tracing,omitzero"`
}

// KubeletTracing sends traces to an OpenTelemetry collector.
type KubeletTracing struct {
	// The collector, as host:port. Reaches existing nodes.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Endpoint *string `json:"endpoint,omitempty"`

	// How many spans in a million are kept. Reaches existing nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	SamplingRatePerMillion *int32 `json:"samplingRatePerMillion,omitempty"`
}

// MemoryReservation sets memory aside on one NUMA node.
type MemoryReservation struct {
	// The NUMA node's number.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1023
	// +optional
	NUMANode *int32 `json:"numaNode,omitempty"`

	// The amounts, such as memory: 1Gi.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Limits map[string]apiextensionsv1.JSON `json:"limits,omitzero"`
}
