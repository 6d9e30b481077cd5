package fields

import (
	"cmp"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// PoolSize returns the size and bounds that the settings declare.
func PoolSize(s v1alpha1.PoolSettings) Size {
	return Size{
		Desired: cmp.Or(s.ScalingGroup.DesiredSize, s.Count), Autoscaled: s.AutoScaling.Enable,
		Min: s.AutoScaling.MinInstances, Max: s.AutoScaling.MaxInstances,
	}
}

// WithSize returns the settings with another size in place of the declared one.
func WithSize(s v1alpha1.PoolSettings, size Size) v1alpha1.PoolSettings {
	s.ScalingGroup.DesiredSize, s.Count = size.Desired, nil
	s.AutoScaling.Enable, s.AutoScaling.MinInstances, s.AutoScaling.MaxInstances = size.Autoscaled, size.Min, size.Max
	return s
}

// ResizePool sets the parts of a size that are not nil. ACK refuses a size and autoscaling in one call.
func ResizePool(pool wire.PoolRef, found wire.NodePool, to Size) wire.Request {
	change := wire.PoolChange{ScalingGroup: wire.ScalingGroup{DesiredSize: to.Desired}}
	if to.Autoscaled != nil || to.Min != nil || to.Max != nil {
		scaling := foundPool(found).AutoScaling
		scaling.Enable = cmp.Or(to.Autoscaled, scaling.Enable)
		scaling.MinInstances, scaling.MaxInstances = cmp.Or(to.Min, scaling.MinInstances), cmp.Or(to.Max, scaling.MaxInstances)
		change.AutoScaling = wholeAutoScaling(scaling)
	}
	return wire.ModifyPool(pool, change)
}

// wholeAutoScaling always states the switch, and leaves out a zero that ACK reports but does not take.
func wholeAutoScaling(scaling v1alpha1.AutoScaling) wire.AutoScaling {
	scaling.Enable, scaling.EIPBandwidth = new(valueOf(scaling.Enable)), unlessZero(scaling.EIPBandwidth)
	return wire.AutoScaling(scaling)
}

func unlessZero(number *int32) *int32 {
	if valueOf(number) == 0 {
		return nil
	}
	return number
}

// With lays the fields that the other size sets over this one.
func (s Size) With(other Size) Size {
	return Size{
		Desired: cmp.Or(other.Desired, s.Desired), Autoscaled: cmp.Or(other.Autoscaled, s.Autoscaled),
		Min: cmp.Or(other.Min, s.Min), Max: cmp.Or(other.Max, s.Max),
	}
}
