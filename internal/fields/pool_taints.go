package fields

import (
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// noteWithheldTaints lists the NoExecute taints that were kept from existing nodes. ACK's update_nodes puts all of
// a pool's labels and taints on them, so without this record a later label edit would evict their pods.
const noteWithheldTaints = pathTaints + "[withheld]"

func evictingTaints(taints []v1alpha1.Taint) []string {
	var ids []string
	for _, taint := range taints {
		if taint.Effect == "NoExecute" {
			ids = append(ids, digest(taint.Key+"="+taint.Value))
		}
	}
	return ids
}

// newEvictions are the NoExecute taints that the spec adds.
func (c *poolComparison) newEvictions() []string {
	if Ignored(c.Ignore, pathTaints) {
		return nil
	}
	found := evictingTaints(c.found.KubernetesConfig.Taints)
	return slices.DeleteFunc(evictingTaints(c.want.KubernetesConfig.Taints), func(id string) bool { return slices.Contains(found, id) })
}

// withheldAmong picks the taints that existing nodes may lack.
func (c *poolComparison) withheldAmong(taints []v1alpha1.Taint) []string {
	if c.cloud.Status.TotalNodes == 0 {
		return nil
	}
	withheld := commaItems(c.Applied[noteWithheldTaints])
	if !valueOf(c.policy.UpdateNodes) {
		withheld = append(withheld, c.newEvictions()...)
	}
	return slices.DeleteFunc(evictingTaints(taints), func(id string) bool { return !slices.Contains(withheld, id) })
}

func (c *poolComparison) withheldTaints() []string {
	withheld := c.withheldAmong(slices.Concat(c.found.KubernetesConfig.Taints, c.want.KubernetesConfig.Taints))
	return slices.Compact(slices.Sorted(slices.Values(withheld)))
}

// reachesNodes decides update_nodes for a write of labels, with or without the wanted taints.
func (c *poolComparison) reachesNodes(withTaints bool) bool {
	if c.policy.UpdateNodes != nil {
		return *c.policy.UpdateNodes
	}
	if withTaints {
		return len(c.withheldAmong(c.want.KubernetesConfig.Taints)) == 0
	}
	return len(c.withheldAmong(c.found.KubernetesConfig.Taints)) == 0
}

// evicts reports whether such a write puts a NoExecute taint on nodes. Any may lack it, since the console can keep one from them too.
func (c *poolComparison) evicts(withTaints bool) bool {
	taints := c.found.KubernetesConfig.Taints
	if withTaints {
		taints = c.want.KubernetesConfig.Taints
	}
	return len(evictingTaints(taints)) > 0 && c.cloud.Status.TotalNodes > 0 && c.reachesNodes(withTaints)
}

// droppedKeys are the labels and taints that the changes take from a pool that has nodes.
func (c *poolComparison) droppedKeys(changes []Change) []string {
	if c.cloud.Status.TotalNodes == 0 {
		return nil
	}
	found, after := c.found.KubernetesConfig, c.after().KubernetesConfig
	var dropped []string
	for key := range found.Labels {
		if _, kept := after.Labels[key]; !kept && touches(changes, pathLabels) {
			dropped = append(dropped, key)
		}
	}
	for _, taint := range found.Taints {
		kept := slices.ContainsFunc(after.Taints, func(t v1alpha1.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect })
		if !kept && touches(changes, pathTaints) {
			dropped = append(dropped, taint.Key)
		}
	}
	slices.Sort(dropped)
	return dropped
}
