package chaos

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// fromGit begins every label and tag key that a manifest sets.
const fromGit = "git-"

type clusterWish struct {
	// id is set for an adopted cluster.
	id      string
	version string
	tags    pairs
	deleted bool
}

type poolWish struct {
	name             string
	declared, paused bool
	autoscaled       bool
	// rolled means that a roll was asked for at some point.
	rolled bool
	// least and most are the bounds, or both the fixed size.
	least, most  int
	instanceType string
	labels, tags pairs
	// readyAt is the last version of the object that was seen to be Ready.
	readyAt objectVersion
}

type objectVersion struct {
	uid        types.UID
	generation int64
}

// pairs are declared labels or tags. Nil leaves the key out of the manifest.
type pairs map[string]string

func (p pairs) String() string {
	text, _ := json.Marshal(map[string]string(p)) // strings always encode
	return string(text)
}

// heldBy reports whether the cloud has exactly the declared pairs or, when none are declared, none that once were.
func (p pairs) heldBy(found map[string]string) bool {
	found = maps.Clone(found)
	maps.DeleteFunc(found, func(key, _ string) bool {
		return key == v1alpha1.OwnerTag || p == nil && !strings.HasPrefix(key, fromGit)
	})
	return maps.Equal(p, found)
}

func (w clusterWish) manifest(overlays ...string) string {
	overlays = append(overlays, fmt.Sprintf("{kubernetesVersion: %q, deletionPolicy: Delete, tags: %v}", w.version, w.tags))
	if w.id != "" {
		return rig.AdoptedClusterYAML("prod", w.id, overlays...)
	}
	return rig.ClusterYAML("prod", overlays...)
}

func (w clusterWish) metBy(cluster acksim.Cluster) error {
	if !strings.HasPrefix(cluster.Version, w.version+".") || !w.tags.heldBy(cluster.Tags) {
		return fmt.Errorf("the cluster has %s and the tags %v; want %s and %v", cluster.Version, cluster.Tags, w.version, w.tags)
	}
	return nil
}

func (w *poolWish) overlays() []string {
	size := fmt.Sprintf("{autoScaling: {enable: false}, scalingGroup: {desiredSize: %d}}", w.least)
	if w.autoscaled {
		size = fmt.Sprintf("{autoScaling: {enable: true, minInstances: %d, maxInstances: %d}}", w.least, w.most)
	}
	return []string{size, fmt.Sprintf("{scalingGroup: {instanceTypes: [%s], tags: %v}, kubernetesConfig: {labels: %v}}", w.instanceType, w.tags, w.labels)}
}

// sysctl stands for the values that ACK never reports, which only a record keeps from being skipped or sent again.
const sysctl = "vm.max_map_count"

func (w *poolWish) manifest(overlays ...string) string {
	always := "{kubernetesVersion: Cluster, nodeConfig: {nodeOSConfig: {sysctl: {" + sysctl + ": 262144}}}}"
	return rig.PoolYAML(w.name, slices.Concat(w.overlays(), overlays, []string{always})...)
}

// metBy compares the wish with the simulator's pool, without any of the operator's code.
func (w *poolWish) metBy(pool acksim.Pool) error {
	want := map[string]string{
		"auto_scaling.enable":          fmt.Sprint(w.autoscaled),
		"scaling_group.instance_types": fmt.Sprintf("[%q]", w.instanceType),
	}
	if w.autoscaled {
		want["auto_scaling.min_instances"], want["auto_scaling.max_instances"] = fmt.Sprint(w.least), fmt.Sprint(w.most)
	} else {
		want["scaling_group.desired_size"] = fmt.Sprint(w.least)
	}
	for path, value := range want {
		if found := pool.Stored.Get(path); found != value {
			return fmt.Errorf("%s has %s = %s; want %s", w.name, path, found, value)
		}
	}
	if !strings.Contains(pool.Stored.String(), sysctl) {
		return fmt.Errorf("%s lacks its sysctl", w.name)
	}
	if nodes := len(pool.Nodes); nodes < w.least || nodes > w.most {
		return fmt.Errorf("%s has %d nodes; want %d to %d", w.name, nodes, w.least, w.most)
	}
	return w.pairsHeldBy(pool)
}

func (w *poolWish) pairsHeldBy(pool acksim.Pool) error {
	var list []struct{ Key, Value string }
	if err := json.Unmarshal([]byte(pool.Stored.Get("kubernetes_config.labels")), &list); err != nil {
		return err
	}
	labels := map[string]string{}
	for _, label := range list {
		labels[label.Key] = label.Value
	}
	if !w.labels.heldBy(labels) || !w.tags.heldBy(pool.Tags) {
		return fmt.Errorf("%s has the labels %v and the tags %v; want %v and %v", w.name, labels, pool.Tags, w.labels, w.tags)
	}
	return nil
}
