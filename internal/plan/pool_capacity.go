package plan

import (
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// CapacityInput is the part of a pool's input that limits, disk sizes and headroom add.
type CapacityInput struct {
	// Sizes holds what ECS knows of InstanceTypesAtStake, unless SizesTrouble says why it could not be asked.
	Sizes        capacity.Sizes
	SizesTrouble *wire.Error
	// Listed are the cluster's pools in the cloud and Neighbours its other objects, if it has limits.
	Listed     []wire.NodePool
	Neighbours []Neighbour

	Headroom HeadroomView
}

// CapacityPlan is the part of a pool's plan that concerns capacity.
type CapacityPlan struct {
	// Sums show how limits, disk sizes and headroom were worked out.
	Sums []string
	// Put and Remove are to be carried out in the workload cluster once the status is saved.
	Put, Remove []capacity.Placeholders
}

// InstanceTypesAtStake names the types whose sizes the pool's plan needs.
func InstanceTypesAtStake(in PoolInput) []string {
	spec := in.Pool.Spec
	if !Limited(in) && spec.Headroom == nil && spec.DiskSizes == nil {
		return nil
	}
	names := slices.Concat(spec.ScalingGroup.InstanceTypes, nodeTypes(in))
	if in.Found != nil {
		names = append(names, in.Found.ScalingGroup.InstanceTypes...)
	}
	for _, pool := range in.Listed {
		names = append(names, pool.ScalingGroup.InstanceTypes...)
	}
	return names
}

// nodeTypes are those of the pool's nodes, as last read.
func nodeTypes(in PoolInput) []string {
	if claim := in.Pool.Status.Capacity; claim != nil && in.Found != nil && !in.NodesRead {
		return claim.NodeTypes
	}
	var names []string
	for _, node := range in.Nodes {
		if node.InstanceType != "" {
			names = append(names, node.InstanceType)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// largestOf is the most that a node launched from the choice can have.
func (p *poolPlanner) largestOf(choice fields.InstanceChoice) capacity.Share {
	largest := capacity.Share{Amount: p.in.Sizes.Largest(choice.Types)}
	for _, pattern := range choice.Patterns {
		largest.Amount = largest.Max(capacity.AmountOf(pattern.VCPU, pattern.MemoryGiB))
		largest.Unbounded.VCPU = largest.Unbounded.VCPU || pattern.VCPU <= 0
		largest.Unbounded.Memory = largest.Unbounded.Memory || pattern.MemoryGiB <= 0
	}
	return largest
}

// wantedInstances is what the pool launches once the spec is in force.
func (p *poolPlanner) wantedInstances() fields.InstanceChoice {
	return fields.WantedInstances(p.spec.PoolSettings, p.Policy.IgnoreFields, p.in.Found)
}

// sizesKnown reports whether ECS answered, and if not, what has to wait for it.
func (p *poolPlanner) sizesKnown(what string) bool {
	switch trouble := p.in.SizesTrouble; {
	case trouble == nil:
		return true
	case !p.Managing():
	case trouble.Passing():
		p.watch(v1alpha1.ReasonCloudUnavailable, "%s waits for the sizes of instance types: %s", what, trouble)
	default:
		p.block(v1alpha1.ReasonInstanceSizeUnknown, "%s needs the sizes of instance types, so allow ecs:DescribeInstanceTypes: %s", what, trouble)
	}
	return false
}

func (p *poolPlanner) show(format string, args ...any) {
	p.capacity.Sums = append(p.capacity.Sums, fmt.Sprintf(format, args...))
}

// sizeDisks works spec.diskSizes into the settings that the rest of the plan sees, and reports whether it could.
func (p *poolPlanner) sizeDisks() bool {
	sizes := p.spec.DiskSizes
	if sizes == nil {
		return true
	}
	if !p.sizesKnown("spec.diskSizes") {
		return false
	}
	choice := p.wantedInstances()
	if p.typesRefused {
		choice = fields.FoundInstances(*p.in.Found)
	}
	largest, sound := p.largestOf(choice), true
	refuse := func(reason, format string, args ...any) {
		if sound = false; p.Managing() {
			p.block(reason, format, args...)
		}
	}
	if largest.VCPU == 0 || largest.Unbounded.VCPU {
		refuse(v1alpha1.ReasonInstanceSizeUnknown, "spec.diskSizes needs the pool's largest instance type. List in scalingGroup.instanceTypes "+
			"one that ECS knows (it has [%s]), or give every instance pattern cores or maxCPUCores", strings.Join(choice.Types, ", "))
		return false
	}
	set := func(path string, into **int32, size v1alpha1.DiskSize) {
		switch gib, sum := capacity.DiskGiB(size, largest.VCPU); {
		case *into != nil:
			refuse(v1alpha1.ReasonInvalidSpec, "%s is also given by spec.diskSizes. Remove one of them", path)
		case gib < 1 || gib > capacity.MaxDiskGiB:
			refuse(v1alpha1.ReasonInvalidSpec, "spec.diskSizes makes %s %s. It must come to between 1 and %d", path, sum, capacity.MaxDiskGiB)
		default:
			*into = new(int32(gib))
			p.show("%s: %s", path, sum)
		}
	}
	group := &p.spec.ScalingGroup
	group.DataDisks = slices.Clone(group.DataDisks)
	if sizes.SystemDisk != nil {
		set("scalingGroup.systemDiskSize", &group.SystemDiskSize, *sizes.SystemDisk)
	}
	for _, disk := range sizes.DataDisks {
		if path := fmt.Sprintf("scalingGroup.dataDisks[%d]", disk.Index); int(disk.Index) < len(group.DataDisks) && disk.Index >= 0 {
			set(path+".size", &group.DataDisks[disk.Index].Size, disk.DiskSize)
		} else {
			refuse(v1alpha1.ReasonInvalidSpec, "spec.diskSizes sizes %s, which is not declared. Add the disk, or count from 0", path)
		}
	}
	return sound
}

// fitNewPool settles the capacity of a pool that is to be created, and reports whether it may be.
func (p *poolPlanner) fitNewPool() bool {
	if p.in.ControlPlane == nil && p.in.Sizes == nil && p.in.SizesTrouble == nil {
		p.show("Limits and disk sizes are worked out once the cluster exists")
		return true
	}
	if p.next.Capacity = nil; !p.sizeDisks() {
		return false
	}
	return p.admitNewPool()
}

// fitPool settles the capacity of a pool that was found and is ours, before anything reads its size or settings.
func (p *poolPlanner) fitPool() {
	if p.MayGrow() {
		p.admitGrowth()
		p.disksUnsized = !p.sizeDisks()
	}
}

// withoutRefused drops the changes that capacity does not allow, and those that ACK takes only with them.
func (p *poolPlanner) withoutRefused(changes []fields.Change) []fields.Change {
	var groups []string
	for _, change := range changes {
		if p.typesRefused && fields.ChoosesInstances(change.Path) || p.disksUnsized && change.Effect == fields.EffectNewNodes {
			groups = append(groups, change.Group)
		}
	}
	return slices.DeleteFunc(changes, func(c fields.Change) bool { return c.Call == callRefused || slices.Contains(groups, c.Group) })
}
