package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ResourceLimits caps what all the pools of a cluster, declared or not, may add up to. A pool counts at its
// largest instance type, its maximum and its surge. Growth past a limit is refused; nothing is shrunk to comply.
type ResourceLimits struct {
	// The most vCPUs.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxVCPU *int32 `json:"maxVCPU,omitempty"`

	// The most memory, in GiB.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxMemoryGiB *int32 `json:"maxMemoryGiB,omitempty"`
}

// Headroom is spare capacity on an autoscaled pool, held by placeholder pods that any workload displaces.
// Units and a percentage add up.
type Headroom struct {
	// Blocks of a fixed size. Each must fit on one node.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Units []HeadroomUnit `json:"units,omitempty"`

	// A share of what the pods on the pool request, DaemonSets aside.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=200
	// +optional
	Percentage *int32 `json:"percentage,omitempty"`

	// The image of the placeholder pods. The default is ACK's pause image in the cluster's region.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`
}

// HeadroomUnit is a number of equal blocks of spare capacity.
// +kubebuilder:validation:XValidation:rule="has(self.cpu) || has(self.memory) || has(self.gpu)",message="set cpu, memory or gpu, such as {count: 2, cpu: 500m, memory: 1Gi}"
type HeadroomUnit struct {
	// How many blocks.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +required
	Count int32 `json:"count"`

	// CPU of each block, such as 2, 500m or "0.5".
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,6}(m|\.[0-9]{1,3})?$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self <= 999999)",message="cpu must be from 0 to 999999"
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// Memory of each block, such as 512Mi or 4Gi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,14}(\.[0-9]{1,3})?([KMGT]i|[kMGT])?$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 0",message="memory cannot be negative"
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`

	// NVIDIA GPUs of each block.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=64
	// +optional
	GPU *int32 `json:"gpu,omitempty"`
}

// DiskSizes works disk sizes out from the vCPUs of the pool's largest instance type.
type DiskSizes struct {
	// Stands in for scalingGroup.systemDiskSize.
	// +optional
	SystemDisk *DiskSize `json:"systemDisk,omitempty"`

	// Each stands in for the size of an entry of scalingGroup.dataDisks.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=index
	// +optional
	DataDisks []DataDiskSize `json:"dataDisks,omitempty"`
}

// DiskSize is a base plus an amount per vCPU.
type DiskSize struct {
	// The fixed part, in GiB.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65536
	// +required
	BaseGiB int32 `json:"baseGiB"`

	// What each vCPU adds, in GiB.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65536
	// +required
	PerVCPUGiB int32 `json:"perVCPUGiB"`
}

// DataDiskSize is the size of one data disk.
type DataDiskSize struct {
	// The disk's place in scalingGroup.dataDisks, from 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=63
	// +required
	Index int32 `json:"index"`

	DiskSize `json:",inline"`
}

// CapacityClaim is what a pool counts for against its cluster's resourceLimits. It is stored before the pool grows.
type CapacityClaim struct {
	// Nodes at the pool's maximum.
	Nodes int64 `json:"nodes"`

	// What a roll adds to them.
	Surge int64 `json:"surge"`

	// The vCPUs of all those nodes at its largest instance type.
	VCPU int64 `json:"vCPU"`

	// Their memory, in MiB.
	MemoryMiB int64 `json:"memoryMiB"`

	// The size that the pool has had and may always return to, as after its shutdown hours.
	// +optional
	KeptNodes int64 `json:"keptNodes,omitempty"`

	// The instance types of its existing nodes, which count even if the pool no longer lists them.
	// +listType=atomic
	// +optional
	NodeTypes []string `json:"nodeTypes,omitempty"`
}

// HeadroomStatus describes a pool's placeholder pods. It is present for as long as any may exist.
type HeadroomStatus struct {
	// How many there should be.
	Pods int32 `json:"pods"`

	// How many hold their room on a node. The rest were displaced or wait for a new node.
	ReadyPods int32 `json:"readyPods"`

	// What they request in all.
	// +optional
	Requests string `json:"requests,omitempty"`

	// Since when the deletion of the object has waited for them alone.
	// +optional
	RemovingSince *metav1.Time `json:"removingSince,omitempty"`
}

// Reasons for Stalled that concern capacity.
const (
	ReasonLimitExceeded        = "LimitExceeded"
	ReasonInstanceSizeUnknown  = "InstanceSizeUnknown"
	ReasonHeadroomFailed       = "HeadroomFailed"
	ReasonInstancesStillBilled = "InstancesStillBilled"
)
