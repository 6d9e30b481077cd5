// Package capacity is the arithmetic of resource limits, disk sizes and headroom. It is pure.
package capacity

import (
	"fmt"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

const (
	mibPerGiB = 1024
	// MaxDiskGiB is more than ECS allows any disk.
	MaxDiskGiB = 65536
	// GPU is the resource under which nodes offer their GPUs.
	GPU corev1.ResourceName = "nvidia.com/gpu"
)

// Amount is the vCPUs and memory of one node or of many.
type Amount struct {
	VCPU, MemoryMiB int64
}

// AmountOf converts from the units that ECS uses.
func AmountOf(vCPU int64, memoryGiB float64) Amount {
	return Amount{vCPU, int64(math.Ceil(memoryGiB * mibPerGiB))}
}

// Max takes the larger of each resource, since the type with the most vCPUs need not have the most memory.
func (a Amount) Max(b Amount) Amount {
	return Amount{max(a.VCPU, b.VCPU), max(a.MemoryMiB, b.MemoryMiB)}
}

// Times is the amount of that many nodes.
func (a Amount) Times(nodes int64) Amount { return Amount{a.VCPU * nodes, a.MemoryMiB * nodes} }

// Sizes holds the instance types that ECS knows, by name.
type Sizes map[string]wire.InstanceType

// Largest is the most that a node of any of the types has. A name that ECS does not know launches nothing.
func (s Sizes) Largest(names []string) Amount {
	var largest Amount
	for _, name := range names {
		largest = largest.Max(AmountOf(int64(s[name].VCPU), s[name].MemoryGiB))
	}
	return largest
}

// LargestOf is the most that a node launched from the choice can have.
func (s Sizes) LargestOf(choice fields.InstanceChoice) Share {
	largest := Share{Amount: s.Largest(choice.Types)}
	for _, pattern := range choice.Patterns {
		largest.Amount = largest.Max(AmountOf(pattern.VCPU, pattern.MemoryGiB))
		largest.Unbounded = largest.Unbounded.Or(Resources{VCPU: pattern.VCPU <= 0, Memory: pattern.MemoryGiB <= 0})
	}
	return largest
}

// DiskGiB works out a disk's size, and shows the sum.
func DiskGiB(size v1alpha1.DiskSize, vCPU int64) (gib int64, sum string) {
	gib = int64(size.BaseGiB) + int64(size.PerVCPUGiB)*vCPU
	return gib, fmt.Sprintf("%d + %d × %d vCPU = %d GiB", size.BaseGiB, size.PerVCPUGiB, vCPU, gib)
}

func gib(mib int64) string {
	return strconv.FormatFloat(math.Ceil(float64(mib)/mibPerGiB*100)/100, 'f', -1, 64)
}
