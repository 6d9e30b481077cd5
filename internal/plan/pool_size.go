package plan

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/sizing"
)

const sizeChain = "size"

// targetSize is the size to bring the pool to now. A roll's surge applies even where the size is not managed.
func targetSize(f poolFacts, size sizing.Result, surge *fields.Size) fields.Size {
	return fields.FoundSize(*f.Found).With(size.InForce).With(ptr.Deref(surge, fields.Size{}))
}

// planSize returns the calls that resize the pool, followed by those of its roll.
func planSize(f poolFacts, size sizing.Result, rolls rolls, changes []fields.Change) Result {
	r := resize(f, size, rolls, where(changes, resizes))
	for _, move := range rolls.moves {
		if batch := move.Progress.Batch; batch != nil && len(batch.Removing) > 0 && f.inFlux() && len(r.Actions) > 0 {
			// ACK lowers the size as it removes the nodes, and that must not be mistaken for drift and undone.
			r.Actions[0].holds = []*hold.Hold{hold.Poll(v1alpha1.ReasonRolling, "Waiting for ACK to remove %s", list(batch.Removing))}
		}
		r.Actions = append(r.Actions, rollCalls(f, move)...)
	}
	// Scaling in keeps the zones balanced if the Nodes can be read.
	_, rolling := roll.Current(f.queue)
	if most := targetSize(f, size, nil).Ceiling(0); f.Fresh && f.Managing() && !rolling && len(f.Found.ScalingGroup.VSwitchIDs) > 1 &&
		most > 0 && count(f.Nodes) > most && f.Pool.Spec.UpdatePolicy.ScaleIn != v1alpha1.ScaleInNative {
		r.Needs |= NeedsZones
	}
	return r
}

// resize orders the changes to size, bounds and the autoscaling switch. ACK refuses a size
// while autoscaling is on, so the switch goes in a call of its own.
func resize(f poolFacts, size sizing.Result, rolls rolls, changes []fields.Change) (r Result) {
	if len(changes) == 0 {
		return r
	}
	isBound := func(c fields.Change) bool {
		return slices.Contains([]string{fields.PathAutoScalingEnable, fields.PathMinInstances, fields.PathMaxInstances}, c.Path)
	}
	target, c := targetSize(f, size, rolls.surge), cutOf(f, size, rolls)
	switch bounds := where(changes, isBound); {
	case len(bounds) == 0:
	case target.Auto() && f.present() > target.Ceiling(0) && size.Declared.Max == nil && !fields.FoundSize(*f.Found).Auto() && !size.ShutDown():
		r.stall(v1alpha1.ReasonInvalidSpec, "Turning autoscaling on would remove nodes, because the pool has %d and its stored maximum is %d. "+
			"Set autoScaling.maxInstances", f.present(), target.Ceiling(0))
	default:
		r.Actions = setBounds(f, c, target, bounds)
	}
	switch fixed := where(changes, func(c fields.Change) bool { return !isBound(c) }); {
	case len(fixed) == 0:
	case target.Auto():
		r.stall(v1alpha1.ReasonInvalidSpec, "%s cannot be applied while autoscaling is on in the cloud. "+
			"Set autoScaling.enable to false, or remove the size", fixed[0].Path)
	default:
		r.Actions = append(r.Actions, setFixedSize(f, c, *target.Desired, fixed)...)
	}
	return r
}

func setBounds(f poolFacts, c cut, target fields.Size, changes []fields.Change) []Action {
	found, present, ceiling := fields.FoundSize(*f.Found), f.present(), target.Ceiling(0)
	last := resizeCall(f, fields.Size{Autoscaled: new(target.Auto()), Min: target.Min, Max: target.Max}, changes...)
	if target.Auto() {
		last.Impact.Added = max(target.Floor(0)-present, 0)
	}
	if !target.Auto() || present <= ceiling {
		return []Action{last}
	}
	// Attached instances do not count towards the maximum.
	scaled := where(c.victims, func(n wire.Node) bool { return !n.Attached() })
	removals := c.byName(f, scaled, count(scaled)-ceiling)
	if len(removals) == 0 {
		return []Action{c.byACK(f, last, present-ceiling)}
	}
	if found.Auto() && found.Floor(0) > ceiling { // the minimum comes down first, or ACK would refill the pool as the nodes go
		lowerMin := where(changes, func(c fields.Change) bool { return c.Path == fields.PathMinInstances })
		if len(lowerMin) == 0 {
			return []Action{last} // a minimum above the maximum; ACK's refusal explains it
		}
		removals = slices.Insert(removals, 0, resizeCall(f, fields.Size{Autoscaled: new(true), Min: target.Min}, lowerMin...))
	}
	return append(removals, last)
}

func setFixedSize(f poolFacts, c cut, wanted int32, changes []fields.Change) []Action {
	found, present := fields.FoundSize(*f.Found), f.present()
	if found.Auto() {
		found.Desired = nil
	}
	// Each removal lowers ACK's size as well, so it must not take that below the wanted one.
	surplus := min(count(c.victims), ptr.Deref(found.Desired, count(c.victims))) - wanted
	calls := c.byName(f, c.victims, surplus)
	if len(calls) > 0 {
		if present -= surplus; found.Desired != nil && *found.Desired-surplus == wanted {
			return calls
		}
	}
	last := resizeCall(f, fields.Size{Desired: &wanted}, changes...)
	last.Impact.Added = max(wanted-present, 0)
	switch {
	case present <= wanted:
		return append(calls, last)
	case !c.native || present-wanted <= c.batch(present):
		return append(calls, c.byACK(f, last, present-wanted))
	}
	for present > wanted { // ACK's size comes down one batch at a time
		size := max(present-c.batch(present), wanted)
		calls = append(calls, c.byACK(f, resizeCall(f, fields.Size{Desired: &size}, deed(fields.PathDesiredSize, fmt.Sprint(size))), present-size))
		present = size
	}
	return calls
}

// resizeCall sets the parts of a size that are given.
func resizeCall(f poolFacts, to fields.Size, changes ...fields.Change) Action {
	call := callOf(fields.ResizePool(f.ref(), *f.Found, to), "set "+list(paths(changes)), changes...)
	if call.chain = sizeChain; to.Desired != nil {
		call.Summary = fmt.Sprintf("set the size to %d", *to.Desired)
	}
	found, present := fields.FoundSize(*f.Found), f.present()
	if after := found.With(to); (to.Desired != nil || to.Auto()) && (after.Ceiling(present) > found.Ceiling(present) || after.Floor(present) > found.Floor(present)) {
		call.Disturbs, call.Leaves = AddsNodes, after.Ceiling(present)
	}
	return call
}
