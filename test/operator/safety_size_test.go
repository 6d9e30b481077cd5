package operator

import (
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func blockDrains(r *rig.Rig, blocked bool) {
	for _, node := range r.CloudPool("web").Nodes {
		r.Must(r.Sim.BlockDrain(node.InstanceID, blocked))
	}
}

func TestABudgetThatCannotBeMetStallsInsteadOfBreaking(t *testing.T) {
	const scaled = "autoScaling: {enable: true, minInstances: 3, maxInstances: 3}"
	for name, c := range map[string]struct {
		before string
		shrink func(*rig.Rig)
		after  int
	}{
		"size":     {sized("web", 3), func(r *rig.Rig) { r.Apply(sized("web", 1)) }, 1},
		"deletion": {sized("web", 3), func(r *rig.Rig) { r.Delete(sized("web", 3)) }, 0},
		"maximum": {rig.PoolYAML("web", scaled), func(r *rig.Rig) {
			r.Apply(rig.PoolYAML("web", "autoScaling: {enable: true, minInstances: 1, maxInstances: 2}"))
		}, 2},
		"autoscaling off": {rig.PoolYAML("web", scaled), func(r *rig.Rig) { r.Apply(sized("web", 1, "autoScaling: {enable: false}")) }, 1},
		"autoscaling on": {sized("web", 3), func(r *rig.Rig) {
			r.Apply(rig.PoolYAML("web", "autoScaling: {enable: true, minInstances: 0, maxInstances: 1}"))
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
				r := rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches, DrainTimeout: 2 * time.Minute}})
				r.ObserveCluster("prod", "")
				r.Apply(c.before)
				r.AwaitReady()
				id := r.CloudPool("web").ID
				blockDrains(r, true)
				c.shrink(r)
				r.AwaitStalled("web", v1alpha1.ReasonTaskFailed, "drain and remove")
				r.RunFor(5 * time.Minute)
				wantEqual(r, "nodes while blocked", nodesIn(r, id), 3)

				blockDrains(r, false)
				if c.after == 0 {
					r.AwaitGone("web")
				}
				r.AwaitReady()
				wantEqual(r, "nodes", nodesIn(r, id), c.after)
			})
		})
	}
}

func TestARefusedFieldDoesNotHoldBackTheOthers(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		readyPool(r, 1)
		r.Apply(sized("web", 2, "{scalingGroup: {instanceTypes: [ecs.typo.large]}, kubernetesConfig: {labels: {tier: web}}}"))
		r.RunFor(10 * time.Minute)
		r.AwaitStalled("web", v1alpha1.ReasonRefused, "scalingGroup.instanceTypes", "ecs.typo.large")
		pool := r.CloudPool("web")
		wantEqual(r, "nodes", len(pool.Nodes), 2)
		wantEqual(r, "labelled", strings.Contains(pool.Describe.Get("kubernetes_config.labels"), "tier"), true)

		kubeWrites := r.KubeWrites
		retries := r.Writes(func() { r.RunFor(time.Hour) })
		if len(retries) < 5 || len(retries) > 13 || r.KubeWrites != kubeWrites {
			r.T.Errorf("an hour of refusals took %d calls and %d writes to Kubernetes, want a slow retry and none", len(retries), r.KubeWrites-kubeWrites)
		}

		r.Apply(sized("web", 2, "kubernetesConfig: {labels: {tier: web}}"))
		r.Within(time.Second, func() error { return r.Has(v1alpha1.ConditionReady) })
	})
}
