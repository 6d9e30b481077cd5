package capacity

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

const (
	// Namespace holds the placeholders of all of a cluster's pools. It also names their priority class.
	Namespace = "poolkeeper-headroom"
	// OwnerLabel holds a placeholder's Owner.
	OwnerLabel = v1alpha1.Group + "/headroom-owner"

	mib = 1 << 20
	// dampingPercent is how far a percentage's placeholders may be off before they are made anew.
	dampingPercent = 10
	// mostMemory is more than any node has, and little enough that sums do not overflow.
	mostMemory = 1 << 48
)

// Requests is what a pod asks for.
type Requests struct {
	MilliCPU, MemoryBytes, GPU int64
}

// Plus adds that many times the other requests.
func (r Requests) Plus(other Requests, times int64) Requests {
	return Requests{r.MilliCPU + other.MilliCPU*times, r.MemoryBytes + other.MemoryBytes*times, r.GPU + other.GPU*times}
}

func (r Requests) String() string {
	var parts []string
	if r.MilliCPU > 0 {
		parts = append(parts, "cpu "+resource.NewMilliQuantity(r.MilliCPU, resource.DecimalSI).String())
	}
	if r.MemoryBytes > 0 {
		parts = append(parts, "memory "+resource.NewQuantity(r.MemoryBytes, resource.BinarySI).String())
	}
	if r.GPU > 0 {
		parts = append(parts, fmt.Sprintf("gpu %d", r.GPU))
	}
	return strings.Join(parts, ", ")
}

// Blocks is a number of equal placeholder pods.
type Blocks struct {
	// Slot tells a pool's sets apart, and stays the same when the count or the requests change.
	Slot  string
	Count int32
	Each  Requests
}

// Total is what all the pods request.
func (b Blocks) Total() Requests { return Requests{}.Plus(b.Each, int64(b.Count)) }

func (b Blocks) String() string { return fmt.Sprintf("%d × (%s)", b.Count, b.Each) }

// Placeholders is one Deployment of placeholder pods.
type Placeholders struct {
	Blocks
	// Owner identifies the NodePool that they belong to, and is a valid label value.
	Owner      string
	NodePoolID string
	Image      string
	// Tolerations let them past the pool's taints.
	Tolerations []corev1.Toleration
	// Ready is how many run. It is read, never written.
	Ready int32
}

// Name is the Deployment's.
func (p Placeholders) Name() string { return "headroom-" + p.Owner + "-" + p.Slot }

// Matches reports whether writing the other would change nothing.
func (p Placeholders) Matches(other Placeholders) bool {
	return p.Blocks == other.Blocks && p.Owner == other.Owner && p.NodePoolID == other.NodePoolID &&
		p.Image == other.Image && slices.Equal(p.Tolerations, other.Tolerations)
}

// UnitBlocks are the pods of one unit.
func UnitBlocks(index int, unit v1alpha1.HeadroomUnit) Blocks {
	cpu, memory := ptr.Deref(unit.CPU, resource.Quantity{}), ptr.Deref(unit.Memory, resource.Quantity{})
	each := Requests{MilliCPU: cpu.MilliValue(), MemoryBytes: mostMemory, GPU: int64(ptr.Deref(unit.GPU, 0))}
	if memory.CmpInt64(mostMemory) < 0 {
		each.MemoryBytes = memory.Value()
	}
	return Blocks{Slot: fmt.Sprintf("unit-%d", index), Count: unit.Count, Each: each}
}

// PercentageBlocks hold a share of what the pods request, cut into blocks no larger than the average pod.
// Pods with GPUs are averaged apart. Current blocks that are nearly right are kept.
func PercentageBlocks(percentage int32, pods []Requests, current []Blocks) []Blocks {
	var blocks []Blocks
	for _, slot := range []string{"share", "share-gpu"} {
		var sum Requests
		var count int64
		for _, pod := range pods {
			if pod != (Requests{}) && (pod.GPU > 0) == (slot == "share-gpu") {
				sum, count = sum.Plus(pod, 1), count+1
			}
		}
		count = divideUp(count*int64(percentage), 100)
		if count == 0 {
			continue
		}
		part := func(total, step int64) int64 { return divideUp(total*int64(percentage), 100*count*step) * step }
		wanted := Blocks{slot, int32(count), Requests{part(sum.MilliCPU, 1), part(sum.MemoryBytes, mib), part(sum.GPU, 1)}}
		if i := slices.IndexFunc(current, wanted.near); i >= 0 {
			wanted = current[i]
		}
		blocks = append(blocks, wanted)
	}
	return blocks
}

func (b Blocks) near(other Blocks) bool {
	near := func(a, b int64) bool { return max(a-b, b-a)*100 <= a*dampingPercent }
	want, have := b.Total(), other.Total()
	return b.Slot == other.Slot && near(int64(b.Count), int64(other.Count)) &&
		near(want.MilliCPU, have.MilliCPU) && near(want.MemoryBytes, have.MemoryBytes) && near(want.GPU, have.GPU)
}

// Fits reports whether a pod could run on any of the types. It is true if none of them is known.
func (s Sizes) Fits(pod Requests, names []string) bool {
	return s.Largest(names) == Amount{} || slices.ContainsFunc(names, func(name string) bool {
		node := s.Largest([]string{name})
		return pod.MilliCPU <= node.VCPU*1000 && pod.MemoryBytes <= node.MemoryMiB*mib && pod.GPU <= int64(s[name].GPUs)
	})
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
