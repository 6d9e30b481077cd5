package operator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func blockDrains(r *rig.Rig, blocked bool) {
	for _, node := range r.CloudPool("web").Nodes {
		r.Must(r.Sim.BlockDrain(node.InstanceID, blocked))
	}
}

func TestACutTakesUnreadyNodesFirst(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		readyPool(r, 4)
		unready := r.CloudPool("web").Nodes[0].InstanceID
		r.Must(r.Sim.SetNodeReady(unready, false))
		wantWrites(r, func() { r.Apply(sized("web", 3)); r.AwaitReady(); r.AssertAtRest() }, removeNodes)
		if slices.ContainsFunc(r.CloudPool("web").Nodes, func(n acksim.Node) bool { return n.InstanceID == unready }) {
			r.T.Error("the unready node was kept")
		}
		wantEqual(r, "instances left running", len(r.Sim.Unreleased()), 0)
	})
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

func TestCutsGoInSteps(t *testing.T) {
	for scaleIn, action := range map[string]string{"Drain": removeNodes, "Native": modifyPool} {
		t.Run(scaleIn, func(t *testing.T) {
			r := newRig(t)
			policy := "updatePolicy: {maxScaleDownPercentage: 30, scaleIn: " + scaleIn + "}"
			readyPool(r, 10, policy)
			sizes := []int{10}
			r.AfterPass = func(controller.Ref) {
				if size := len(r.CloudPool("web").Nodes); size != sizes[len(sizes)-1] {
					sizes = append(sizes, size)
				}
			}
			wantWrites(r, func() { r.Apply(sized("web", 4, policy)); r.AwaitReady() }, action, action, action)
			if want := []int{10, 7, 5, 4}; !slices.Equal(sizes, want) {
				t.Errorf("the pool went through %v, want %v", sizes, want)
			}
		})
	}
}

func TestTurningAutoscalingOnWithoutAMaximumRemovesNothing(t *testing.T) {
	r := newRig(t)
	id := seedPool(r, r.ObserveCluster("prod", ""), "web", 3)
	r.Apply(rig.AdoptedPoolYAML("web", id, "autoScaling: {enable: true}"))
	r.AwaitStalled("web", v1alpha1.ReasonInvalidSpec, "maxInstances")
	r.RunFor(5 * time.Minute)
	wantEqual(r, "nodes", nodesIn(r, id), 3)
}

func TestASizeDoesNotSilentlyTurnAutoscalingOff(t *testing.T) {
	r := newRig(t)
	readyPool(r, 2)
	r.Must(r.Sim.PatchPool(r.CloudPool("web").ID, `{"auto_scaling": {"enable": true, "min_instances": 2, "max_instances": 9}, "scaling_group": {"desired_size": null}}`))
	wantWrites(r, func() { r.AwaitStalled("web", v1alpha1.ReasonInvalidSpec, "autoScaling.enable"); r.AssertAtRest() })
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
