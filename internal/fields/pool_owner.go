package fields

import (
	"cmp"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const (
	maxPoolTags    = 17
	autoscalerTags = 2
)

// PoolOwner returns the pool's owner tag, or "".
func PoolOwner(found wire.NodePool) string { return ownerOf(found.ScalingGroup.Tags) }

// PoolOwnerFits reports whether the pool has room for the owner tag. found is nil before creation.
func PoolOwnerFits(want PoolWant, found *wire.NodePool) bool {
	c := settlePool(want)
	c.found = new(foundPool(valueOf(found)))
	return c.ownerFits(c.after())
}

func (c *poolComparison) ownerFits(after v1alpha1.PoolSettings) bool {
	used := len(after.ScalingGroup.Tags)
	// Tags are written before autoscaling is switched, so they must fit on both sides of that.
	if valueOf(after.AutoScaling.Enable) || valueOf(c.found.AutoScaling.Enable) || valueOf(after.AutoMode.Enable) {
		used += autoscalerTags + len(after.KubernetesConfig.Labels) + len(after.KubernetesConfig.Taints)
	}
	return used < maxPoolTags && valueOf(cmp.Or(after.Type, new(ecsPoolType))) == ecsPoolType
}

// settleOwner makes the owner tag give way to the user's own.
func (c *poolComparison) settleOwner(after v1alpha1.PoolSettings) {
	if c.Owner != nil && !c.ownerFits(after) {
		c.Owner = new("")
	}
}
