package plan

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

const sizeChain = "size"

func foundSize(pool wire.NodePool) fields.Size {
	return fields.Size{
		Desired: pool.ScalingGroup.DesiredSize, Autoscaled: pool.AutoScaling.Enable,
		Min: pool.AutoScaling.MinInstances, Max: pool.AutoScaling.MaxInstances,
	}
}

// declaredSize is the spec's size. Once the pool exists, its ignored parts are left out.
func (p *poolPlanner) declaredSize() fields.Size {
	size := fields.PoolSize(p.spec.PoolSettings)
	if p.in.Found == nil {
		return size
	}
	return fields.Size{
		Desired:    unlessIgnored(p, fields.PathDesiredSize, size.Desired),
		Autoscaled: unlessIgnored(p, fields.PathAutoScalingEnable, size.Autoscaled),
		Min:        unlessIgnored(p, fields.PathMinInstances, size.Min),
		Max:        unlessIgnored(p, fields.PathMaxInstances, size.Max),
	}
}

func unlessIgnored[T any](p *poolPlanner, path string, declared *T) *T {
	if fields.Ignored(p.Policy.IgnoreFields, path) {
		return nil
	}
	return declared
}

// sizeInForce is the size or bounds that the pool should have now, a roll aside. A nil field is left to others.
func (p *poolPlanner) sizeInForce() (size fields.Size) {
	if p.sizeAllowed != nil {
		return *p.sizeAllowed
	}
	if p.Managing() {
		size = p.declaredSize()
	}
	if p.imposed() {
		size = size.With(sizeOf(p.sized.NodeCount))
	}
	return size
}

// restingSize is the size that the pool ends up with: what is in force, over what is found.
func (p *poolPlanner) restingSize() fields.Size { return foundSize(*p.in.Found).With(p.sizeInForce()) }

// targetSize is the size to bring the pool to now. A roll's surge applies even where the size is not managed.
func (p *poolPlanner) targetSize() fields.Size {
	return p.restingSize().With(ptr.Deref(p.surge, fields.Size{}))
}

// sizeChanges come from a diff of their own, since some sizes apply whatever the spec ignores.
func (p *poolPlanner) sizeChanges(size fields.Size) []fields.Change {
	return fields.DiffPool(fields.PoolWant{Settings: fields.WithSize(v1alpha1.PoolSettings{}, size)}, *p.in.Found).Changes
}

// withSize has the pool differ from the given size, and not from the declared one.
func (p *poolPlanner) withSize(diff fields.Diff, size fields.Size) fields.Diff {
	diff.Changes = slices.DeleteFunc(diff.Changes, func(c fields.Change) bool { return c.Call == fields.Resize })
	for _, change := range p.sizeChanges(size) {
		diff = withChange(diff, &change)
	}
	return diff
}

func autoscaled(size fields.Size) bool { return ptr.Deref(size.Autoscaled, false) }

// floorOf is the number of nodes that a size guarantees. A pool with no size of either kind keeps what it has.
func floorOf(size fields.Size, present int32) int32 {
	if autoscaled(size) {
		return ptr.Deref(size.Min, 0)
	}
	return ptr.Deref(size.Desired, present)
}

// resizeSteps orders the changes to size, bounds and the autoscaling switch. ACK refuses a size
// while autoscaling is on, so the switch goes in a call of its own.
func (p *poolPlanner) resizeSteps(changes []fields.Change) []Step {
	var size, bounds []fields.Change
	for _, change := range changes {
		if slices.Contains([]string{fields.PathAutoScalingEnable, fields.PathMinInstances, fields.PathMaxInstances}, change.Path) {
			bounds = append(bounds, change)
		} else {
			size = append(size, change)
		}
	}
	target := p.targetSize()
	var steps []Step
	if len(bounds) > 0 {
		steps = p.boundsSteps(target, bounds)
	}
	switch {
	case len(size) == 0:
	case autoscaled(target):
		p.block(v1alpha1.ReasonInvalidSpec, "%s cannot be applied while autoscaling is on in the cloud. "+
			"Set autoScaling.enable to false, or remove the size", size[0].Path)
	default:
		steps = append(steps, p.fixedSizeSteps(*target.Desired, size)...)
	}
	return steps
}

func (p *poolPlanner) boundsSteps(target fields.Size, changes []fields.Change) []Step {
	found, present := foundSize(*p.in.Found), p.in.Found.Status.TotalNodes
	last := p.resizeStep(fields.Size{Autoscaled: new(autoscaled(target)), Min: target.Min, Max: target.Max}, changes)
	if !autoscaled(target) {
		return []Step{last}
	}
	ceiling := ptr.Deref(target.Max, 0)
	last.Impact.Added = max(floorOf(target, 0)-present, 0)
	if present <= ceiling {
		return []Step{last}
	}
	if p.declaredSize().Max == nil && !autoscaled(found) && !p.shutDown() {
		p.block(v1alpha1.ReasonInvalidSpec, "Turning autoscaling on would remove nodes, because the pool has %d and its stored maximum is %d. "+
			"Set autoScaling.maxInstances", present, ceiling)
		return nil
	}
	// Attached instances do not count towards the maximum.
	scaled := slices.DeleteFunc(p.victims(), wire.Node.Attached)
	removals := p.removalSteps(scaled, count(scaled)-ceiling)
	if len(removals) == 0 {
		return []Step{p.shrinksNatively(last, present-ceiling)}
	}
	if autoscaled(found) && ptr.Deref(found.Min, 0) > ceiling {
		// Or ACK would refill the pool as the nodes go.
		lowerMin := slices.DeleteFunc(slices.Clone(changes), func(c fields.Change) bool { return c.Path != fields.PathMinInstances })
		if len(lowerMin) == 0 {
			return []Step{last} // a minimum above the maximum; ACK's refusal explains it
		}
		removals = slices.Insert(removals, 0, p.resizeStep(fields.Size{Autoscaled: new(true), Min: target.Min}, lowerMin))
	}
	return append(removals, last)
}

func (p *poolPlanner) fixedSizeSteps(wanted int32, changes []fields.Change) []Step {
	found, present := foundSize(*p.in.Found), p.in.Found.Status.TotalNodes
	if autoscaled(found) {
		found.Desired = nil
	}
	victims := p.victims()
	// Each removal lowers ACK's size as well, so it must not take that below the wanted one.
	surplus := min(count(victims), ptr.Deref(found.Desired, count(victims))) - wanted
	steps := p.removalSteps(victims, surplus)
	if len(steps) > 0 {
		present -= surplus
		if found.Desired != nil && *found.Desired-surplus == wanted {
			return steps
		}
	}
	last := p.resizeStep(fields.Size{Desired: &wanted}, changes)
	last.Impact.Added = max(wanted-present, 0)
	if present <= wanted {
		return append(steps, last)
	}
	if batch := p.batchSize(present); p.native() && present-wanted > batch {
		return p.nativeCutInSteps(present, wanted, batch)
	}
	return append(steps, p.shrinksNatively(last, present-wanted))
}

// nativeCutInSteps lowers ACK's size one batch at a time.
func (p *poolPlanner) nativeCutInSteps(present, wanted, batch int32) []Step {
	var steps []Step
	for present > wanted {
		size := max(present-batch, wanted)
		step := p.resizeStep(fields.Size{Desired: &size}, []fields.Change{act(fields.PathDesiredSize, fmt.Sprint(size))})
		steps = append(steps, p.shrinksNatively(step, present-size))
		present, batch = size, p.batchSize(size)
	}
	return steps
}

func (p *poolPlanner) resizeStep(to fields.Size, changes []fields.Change) Step {
	summary := "set " + list(paths(changes))
	if to.Desired != nil {
		summary = fmt.Sprintf("set the size to %d", *to.Desired)
	}
	return Step{Request: fields.ResizePool(p.ref(), *p.in.Found, to), Summary: summary, Changes: changes, chain: sizeChain}
}

// act stands in for a field in a step that is not about one, so that it too is paced and read back.
func act(name, digest string) fields.Change { return fields.Change{Path: name, Digest: digest} }
