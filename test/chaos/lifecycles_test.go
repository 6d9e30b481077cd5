package chaos

import (
	"fmt"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/schedule"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// lifecycle is one thing that a user asks for, from start to end.
type lifecycle struct {
	name string
	// prepare runs undisturbed, and returns the part in which the operator crashes.
	prepare func(r *rig.Rig) (act func())
	// withPods takes its place where a pool of so many nodes runs real pods.
	withPods func(s *storm) (act func())
	nodes    int
	// long means that it has as many writes as several others together.
	long bool
	// repeatable are the actions whose values ACK never reports, so that a crash may cost a second call.
	repeatable []string
}

func web(size int, overlays ...string) string {
	return rig.PoolYAML("web", append([]string{fmt.Sprintf("scalingGroup: {desiredSize: %d}", size)}, overlays...)...)
}

const onChange = "updatePolicy: {roll: OnChange, rollSettings: {drain: ACK}}"

func autoscaledWeb(least, most int, overlays ...string) string {
	return rig.PoolYAML("web", append(overlays, fmt.Sprintf("autoScaling: {enable: true, minInstances: %d, maxInstances: %d}", least, most))...)
}

// applying returns an act that applies manifests and waits for them.
func applying(r *rig.Rig, manifests ...string) func() {
	return func() {
		r.Apply(manifests...)
		r.AwaitReady()
	}
}

func deleting(r *rig.Rig, gone []string, manifests ...string) func() {
	return func() {
		r.Delete(manifests...)
		r.AwaitGone(gone...)
	}
}

// inCluster starts from a cluster that is only observed, with a pool that nobody declares, and the manifests.
func inCluster(r *rig.Rig, manifests ...string) (cluster string) {
	cluster = r.ObserveCluster("prod", "")
	seedPool(r, cluster, "web-2", 1, "[]")
	applying(r, manifests...)()
	return cluster
}

// editingPool is the lifecycle that starts from a pool and applies another manifest.
func editingPool(from, to string) func(*rig.Rig) func() {
	return func(r *rig.Rig) func() {
		inCluster(r, from)
		return applying(r, to)
	}
}

var lifecycles = []lifecycle{
	{name: "create a cluster", prepare: func(r *rig.Rig) func() {
		return applying(r, rig.ClusterYAML("prod", `{kubernetesVersion: "1.34", snatEntry: true, tags: {team: a}, kubeconfig: {}}`))
	}},
	{name: "edit a cluster", prepare: func(r *rig.Rig) func() {
		applying(r, rig.ClusterYAML("prod", "tags: {team: a}"))()
		return applying(r, rig.ClusterYAML("prod", "{deletionProtection: true, addons: [{name: ack-node-problem-detector}]}"))
	}},
	{name: "upgrade a cluster and its pool", repeatable: []string{"UpgradeClusterNodepool"}, prepare: func(r *rig.Rig) func() {
		applying(r, rig.ClusterYAML("prod", `kubernetesVersion: "1.32"`), web(1, "kubernetesVersion: Cluster"))()
		return func() {
			applying(r, rig.ClusterYAML("prod", `kubernetesVersion: "1.34"`))()
			r.Until(func() error {
				if pool, cluster := r.Pool("web").Status.KubernetesVersion, r.Cluster("prod").Status.CurrentVersion; pool != cluster {
					return fmt.Errorf("the pool is at %s and the cluster at %s", pool, cluster)
				}
				return r.Has(v1alpha1.ConditionReady)
			})
		}
	}},
	{name: "stage a version and an image", long: true, repeatable: []string{"UpgradeClusterNodepool"}, prepare: func(r *rig.Rig) func() {
		f := newFleet(r, time.Minute)
		f.open()
		r.AfterPass = func(controller.Ref) { r.Must(f.watch()) }
		return func() {
			f.image, f.version = "m-new", "1.34"
			r.Apply(f.manifests(liveStage)...)
			r.Apply(f.manifests(devStage)...)
			r.Until(f.arrived)
		}
	}},
	{name: "delete a cluster and its pool", prepare: func(r *rig.Rig) func() {
		applying(r, rig.ClusterYAML("prod"), web(1))()
		// Until ACK lists the pools, the operator cannot tell that all of them go, and drains this one as if it went alone.
		r.RunFor(r.Poll)
		return deleting(r, nil, rig.ClusterYAML("prod"), web(1))
	}},

	{name: "create a pool", prepare: func(r *rig.Rig) func() {
		inCluster(r)
		return applying(r, web(2, "kubernetesConfig: {labels: {tier: web}}"))
	}},
	{name: "adopt and release a pool", prepare: func(r *rig.Rig) func() {
		manifest := rig.AdoptedPoolYAML("web", seedPool(r, inCluster(r), "legacy", 2, `[{"key": "team", "value": "a"}]`), "deletionPolicy: Delete")
		return func() {
			applying(r, manifest)()
			r.Annotate(r.Pool("web"), v1alpha1.ReleaseAnnotation, "true")
			deleting(r, []string{"web"}, manifest)()
		}
	}},
	{name: "edit a pool", prepare: editingPool(
		web(1, "kubernetesConfig: {labels: {tier: web}}"), web(3, "scalingGroup: {instanceTypes: [ecs.g7.2xlarge]}"))},
	{name: "cut a pool", prepare: editingPool(web(4), web(1, "updatePolicy: {maxScaleDownPercentage: 50}"))},
	{name: "cut a pool natively", prepare: editingPool(web(4), web(1, "updatePolicy: {maxScaleDownPercentage: 50, scaleIn: Native}"))},
	{name: "lower a pool's bounds", prepare: editingPool(autoscaledWeb(3, 5), autoscaledWeb(1, 2))},
	{name: "fix an autoscaled pool's size", prepare: editingPool(autoscaledWeb(3, 5), web(2, "autoScaling: {enable: false}"))},
	{name: "roll a pool", prepare: editingPool(web(2), rig.RollYAML("once", "web", "{drain: ACK, batchSizePercentage: 50}"))},
	{name: "roll an autoscaled pool on an edit", prepare: editingPool(
		autoscaledWeb(1, 1, onChange), autoscaledWeb(1, 1, onChange, "scalingGroup: {imageID: m-new}"))},
	{name: "reimage a pool", prepare: func(r *rig.Rig) func() {
		inCluster(r, web(1))
		applying(r, web(1, "scalingGroup: {imageID: m-new}"))()
		return applying(r, rig.RollYAML("once", "web", "{drain: ACK, strategy: Reimage}"))
	}},
	{name: "cancel a roll", prepare: func(r *rig.Rig) func() {
		inCluster(r, web(1))
		roll := rig.RollYAML("once", "web", "drain: ACK")
		r.Sim.FailJoins(acksim.JoinFailure{})
		r.Apply(roll)
		r.RunFor(r.Poll)
		return func() {
			deleting(r, []string{"once"}, roll)()
			r.AwaitReady()
		}
	}},
	{name: "override a size that is not declared", prepare: func(r *rig.Rig) func() {
		inCluster(r, web(1, "ignoreFields: [scalingGroup.desiredSize]"))
		return func() {
			r.Annotate(r.Pool("web"), v1alpha1.OverrideAnnotation, schedule.Override{Size: 2, Until: r.Clock.Now().Add(7 * time.Minute)}.String())
			r.RunFor(14 * time.Minute)
		}
	}},
	{name: "delete a pool", prepare: func(r *rig.Rig) func() {
		inCluster(r, autoscaledWeb(2, 3))
		return deleting(r, []string{"web"}, autoscaledWeb(2, 3))
	}},
}
