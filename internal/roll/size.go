package roll

import (
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/internal/fields"
)

// Size is a pool's size or, when it is autoscaled, its bounds.
type Size struct {
	Autoscaled bool `json:"autoscaled,omitempty"`
	Desired    int  `json:"desired,omitempty"`
	Min        int  `json:"min,omitempty"`
	Max        int  `json:"max,omitempty"`
}

// with overlays the fields that are set, and forgets the ones that have no meaning in the resulting mode.
func (s Size) with(set fields.Size) Size {
	or := func(value *int32, otherwise int) int {
		if value == nil {
			return otherwise
		}
		return int(*value)
	}
	if ptr.Deref(set.Autoscaled, s.Autoscaled) {
		return Size{Autoscaled: true, Min: or(set.Min, s.Min), Max: or(set.Max, s.Max)}
	}
	return Size{Desired: or(set.Desired, s.Desired)}
}

// Fields gives the numbers that have a meaning in the size's mode.
//
//nolint:gosec // node counts
func (s Size) Fields() fields.Size {
	if s.Autoscaled {
		return fields.Size{Min: new(int32(s.Min)), Max: new(int32(s.Max))}
	}
	return fields.Size{Desired: new(int32(s.Desired))}
}

// sizer works out the size that a pool needs while a batch has its surge on top.
type sizer struct {
	batch *Batch
	// cloud is the size that ACK has, and inForce the one that the pool would have with no roll.
	cloud, inForce fields.Size
}

func (z sizer) found() Size { return Size{}.with(z.cloud) }

// base is the size that the surge sits on top of.
func (z sizer) base() Size { return z.batch.Base.with(z.inForce) }

// surgeIsMoot reports whether the batch has lost its purpose: the pool is to be empty, or autoscaling is being switched.
func (z sizer) surgeIsMoot() bool {
	base := z.base()
	return z.modeChanged() || base.Desired == 0 && base.Max == 0
}

func (z sizer) modeChanged() bool {
	mode := z.batch.Base.Autoscaled
	return z.base().Autoscaled != mode || z.found().Autoscaled != mode
}

// followOthers applies someone else's change of size to the batch's base, so that the roll does not undo scaling that
// the spec leaves to the console or to another tool.
func (z sizer) followOthers() {
	b, found := z.batch, z.found()
	foreign := func(found, seen, asked int) bool {
		cutting := asked < found && found < seen // a cut that we asked for may take several calls
		return found != seen && found != asked && !cutting
	}
	if foreign(found.Desired, b.Seen.Desired, b.Asked.Desired) {
		b.Base.Desired = max(0, b.Base.Desired+found.Desired-b.Seen.Desired)
	}
	if foreign(found.Max, b.Seen.Max, b.Asked.Max) {
		b.Base.Max = max(0, b.Base.Max+found.Max-b.Seen.Max)
	}
	if foreign(found.Min, b.Seen.Min, b.Asked.Min) {
		b.Base.Min = found.Min
	}
	b.Seen = found
	if !z.modeChanged() {
		b.Base = z.base() // in case the spec stops managing it
	}
}

// wanted is the size in force with the surge on top.
func (z sizer) wanted() Size {
	b, size := z.batch, z.base()
	if !size.Autoscaled {
		size.Desired += b.Surge
		return size
	}
	// The minimum orders the new nodes and keeps the autoscaler from taking them while they are idle. It has to
	// come down before a removal, or ACK refills the pool.
	if (b.Stage == Adding || b.Stage == Draining) && !b.Since.IsZero() || b.Stage == Keeping && b.Undo {
		size.Min = max(size.Min, min(max(b.Count, size.Min), size.Max)+b.Surge-len(b.Removing))
	}
	size.Max += b.Surge
	return size
}

// mayRemove reports whether the cloud's size is low enough that removed nodes stay removed.
func (z sizer) mayRemove() bool {
	found, wanted := z.found(), z.wanted()
	return found.Desired <= wanted.Desired && found.Min <= wanted.Min
}

// baseRestored reports whether the parts of the size that the spec does not manage are back at their values from before the batch.
func (z sizer) baseRestored() bool {
	return z.modeChanged() || z.found().with(z.inForce) == z.base()
}

// Reach is the most nodes that the batch can have a pool hold, given the size in the cloud and the one in force.
func (b Batch) Reach(found, inForce fields.Size) int {
	z := sizer{&b, found, inForce}
	z.followOthers()
	base := z.base()
	// Counting a removal lowers Seen, which can raise the base by as much.
	return base.Desired + max(base.Min, base.Max) + max(b.Surge, len(b.Removing))
}
