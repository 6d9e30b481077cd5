package plan

import (
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/sizing"
)

// wantedPool is the spec with spec.diskSizes worked in. Unsized means that this could not be done.
func wantedPool(f poolFacts, size sizing.Result) (want fields.PoolWant, unsized bool, r Result) {
	spec := f.Pool.Spec
	want = fields.PoolWant{Settings: spec.PoolSettings, UpdatePolicy: spec.UpdatePolicy, Inputs: diffInputs(f.facts), Partial: f.Partial}
	if spec.DiskSizes == nil {
		return want, false, r
	}
	choice := wantedInstances(f)
	if size.Limits.TypesKept {
		choice = fields.FoundInstances(*f.Found)
	}
	if unknown := f.SizesUnknown("spec.diskSizes"); unknown != nil {
		r.Holds = []*hold.Hold{unknown}
	} else if largest := f.Sizes.LargestOf(choice); largest.VCPU == 0 || largest.Unbounded.VCPU {
		r.stall(v1alpha1.ReasonInstanceSizeUnknown, "spec.diskSizes needs the pool's largest instance type. List in scalingGroup.instanceTypes "+
			"one that ECS knows (it has [%s]), or give every instance pattern cores or maxCPUCores", strings.Join(choice.Types, ", "))
	} else {
		want.Settings.ScalingGroup, r = sizeDisks(spec.ScalingGroup, *spec.DiskSizes, largest.VCPU)
	}
	if unsized = len(r.Holds) > 0; !f.Managing() {
		r.Holds = nil
	}
	return want, unsized, r
}

// wantedInstances is what the pool launches once the spec is in force.
func wantedInstances(f poolFacts) fields.InstanceChoice {
	return fields.WantedInstances(f.Pool.Spec.PoolSettings, f.Policy.IgnoreFields, f.Found)
}

func sizeDisks(group v1alpha1.ScalingGroup, sizes v1alpha1.DiskSizes, vCPU int64) (_ v1alpha1.ScalingGroup, r Result) {
	set := func(path string, into **int32, size v1alpha1.DiskSize) {
		switch gib, sum := capacity.DiskGiB(size, vCPU); {
		case *into != nil:
			r.stall(v1alpha1.ReasonInvalidSpec, "%s is also given by spec.diskSizes. Remove one of them", path)
		case gib < 1 || gib > capacity.MaxDiskGiB:
			r.stall(v1alpha1.ReasonInvalidSpec, "spec.diskSizes makes %s %s. It must come to between 1 and %d", path, sum, capacity.MaxDiskGiB)
		default:
			*into, r.Sums = new(int32(gib)), append(r.Sums, path+": "+sum)
		}
	}
	group.DataDisks = slices.Clone(group.DataDisks)
	if sizes.SystemDisk != nil {
		set("scalingGroup.systemDiskSize", &group.SystemDiskSize, *sizes.SystemDisk)
	}
	for _, disk := range sizes.DataDisks {
		if path := fmt.Sprintf("scalingGroup.dataDisks[%d]", disk.Index); int(disk.Index) < len(group.DataDisks) && disk.Index >= 0 {
			set(path+".size", &group.DataDisks[disk.Index].Size, disk.DiskSize)
		} else {
			r.stall(v1alpha1.ReasonInvalidSpec, "spec.diskSizes sizes %s, which is not declared. Add the disk, or count from 0", path)
		}
	}
	return group, r
}
