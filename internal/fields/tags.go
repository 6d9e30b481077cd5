package fields

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// Tags that Alibaba Cloud adds by itself and refuses from callers.
var (
	systemTagKeys = []string{
		"ack.aliyun.com", "ack.playeraccount", "ack.alibabacloud.com/nodepool-id",
		"k8s.aliyun.com", "k8s.io/cluster-autoscaler",
	}
	systemTagPrefixes = []string{
		"aliyun", "acs:", "http://", "https://", "sae.do.not.delete",
		"k8s.io/cluster-autoscaler/node-template/label/", "k8s.io/cluster-autoscaler/node-template/taint/",
	}
)

// isReservedTag reports whether the key belongs to the cloud or the operator, not to the user.
func isReservedTag(key string) bool {
	return key == v1alpha1.OwnerTag || slices.Contains(systemTagKeys, key) ||
		slices.ContainsFunc(systemTagPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// pairsToMap converts tags or labels, keeping the difference between unset and empty.
func pairsToMap[V ~string](pairs []wire.Tag) map[string]V {
	if pairs == nil {
		return nil
	}
	entries := make(map[string]V, len(pairs))
	for _, pair := range pairs {
		entries[pair.Key] = V(pair.Value)
	}
	return entries
}

// mapToPairs is the reverse of pairsToMap, sorted by key.
func mapToPairs[V ~string](entries map[string]V) []wire.Tag {
	if entries == nil {
		return nil
	}
	pairs := make([]wire.Tag, 0, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, wire.Tag{Key: key, Value: string(entries[key])})
	}
	return pairs
}

// userTags returns the found tags without the reserved ones.
func userTags[V ~string](found []wire.Tag) map[string]V {
	tags := pairsToMap[V](found)
	maps.DeleteFunc(tags, func(key string, _ V) bool { return isReservedTag(key) })
	return tags
}

// allowedTags returns the declared tags without reserved keys, and a problem for each of those.
func allowedTags[V ~string](path string, declared map[string]V) (map[string]V, []Problem) {
	allowed := maps.Clone(declared)
	var problems []Problem
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		if isReservedTag(key) {
			delete(allowed, key)
			problems = append(problems, problem(path, fmt.Sprintf("has the key %q, which is reserved for Alibaba Cloud or the operator; remove it", key)))
		}
	}
	return allowed, problems
}

// ownerOf returns the value of the owner tag, or "".
func ownerOf(found []wire.Tag) string {
	for _, tag := range found {
		if tag.Key == v1alpha1.OwnerTag {
			return tag.Value
		}
	}
	return ""
}

// tagsToSend is the whole list for a tag write: the user's tags and the owner tag, which stays as
// found when owner is nil. It is never nil. The cloud's own tags survive without being sent.
func tagsToSend[V ~string](user map[string]V, found []wire.Tag, owner *string) []wire.Tag {
	tags := append([]wire.Tag{}, mapToPairs(user)...)
	if owner == nil {
		owner = new(ownerOf(found))
	}
	if *owner != "" {
		tags = append(tags, wire.Tag{Key: v1alpha1.OwnerTag, Value: *owner})
	}
	return tags
}

// ownerChanges holds one change if the owner tag is not the wanted one. It goes with the tags' call and group.
func ownerChanges(tags *field, found []wire.Tag, owner *string) []Change {
	if owner == nil || *owner == ownerOf(found) {
		return nil
	}
	return []Change{rule{call: tags.call, group: tags.group, effect: EffectNone}.describe(OwnerPath, *owner, ownerOf(found))}
}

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
