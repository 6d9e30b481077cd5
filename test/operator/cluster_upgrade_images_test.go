package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	following   = "kubernetesVersion: Cluster"
	onCentOS    = "scalingGroup: {imageType: CentOS}"
	onWindows   = "scalingGroup: {imageType: Windows}"
	optimizedID = "aliyun_3_x64_20G_container_optimized_alibase_20260513.vhd"
	onOptimized = "scalingGroup: {imageType: AliyunLinux3ContainerOptimized, imageID: " + optimizedID + "}"
	notInPlace  = v1alpha1.ReasonUpgradeNotInPlace
)

func byRoll(strategy string) string {
	return "updatePolicy: {upgrade: Roll, rollSettings: {drain: ACK, batchSizePercentage: 50, strategy: " + strategy + "}}"
}

// clusterAt is a managed cluster at that version. The operator cannot reach its Nodes.
func clusterAt(r *rig.Rig, version string) oldCluster {
	id, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: fmt.Sprintf(`{"kubernetes_version":%q}`, version)})
	r.Must(err)
	c := oldCluster{r, id}
	c.floor(version)
	return c
}

// eachStrategy runs a test for both strategies of a roll, either way.
func eachStrategy(t *testing.T, test func(r *rig.Rig, strategy string)) {
	t.Parallel()
	for _, strategy := range []string{"Surge", "Reimage"} {
		t.Run(strategy, func(t *testing.T) { eitherWay(t, func(_ *testing.T, r *rig.Rig) { test(r, strategy) }) })
	}
}

// expectBlocked checks that an object stalls with the texts, and that no upgrade was or is sent.
func (c oldCluster) expectBlocked(name string, texts ...string) {
	c.T.Helper()
	c.AwaitStalled(name, notInPlace, texts...)
	c.AssertAtRest()
	wantEqual(c.Rig, "upgrades of the control plane", len(c.Sim.Calls(upgradeControlPlane)), 0)
	for _, call := range c.Sim.Calls(upgradeNodes) {
		if acksim.Document(call.Body).Get("use_replace") != "true" {
			c.T.Fatalf("a pool was upgraded in place: %s", call.Body)
		}
	}
}

// expectArrival checks that everything comes to rest at the version, and that no task failed on the way.
func (c oldCluster) expectArrival(minor string, pools ...string) {
	c.T.Helper()
	c.AwaitReady("prod")
	c.RunFor(c.Poll)
	c.AwaitReady()
	c.AssertAtRest()
	wantEqual(c.Rig, "the control plane", kubeversion.Minor(cloudCluster(c.Rig, "prod").Version), minor)
	for _, pool := range pools {
		c.expectNodes(pool, minor)
		wantEqual(c.Rig, "status.kubernetesVersion", kubeversion.Minor(c.Pool(pool).Status.KubernetesVersion), minor)
	}
	wantEqual(c.Rig, "failed tasks", countEvents(c.Rig, v1alpha1.ReasonTaskFailed), 0)
}

func countEvents(r *rig.Rig, reason string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Events), func(e rig.Event) bool { return e.Reason != reason }))
}

// forbidMoveOnCentOS fails if the control plane is asked to move while a node runs CentOS.
func (c oldCluster) forbidMoveOnCentOS() {
	c.AfterEachPass(func() {
		if len(c.Sim.Calls(upgradeControlPlane)) > 0 && slices.ContainsFunc(c.Sim.Nodes(c.id), func(n acksim.Node) bool { return strings.HasPrefix(n.ImageID, "centos") }) {
			c.T.Fatal("the control plane moved while a node ran CentOS")
		}
	})
}

func TestCgroupV1StopsAnUpgradeAtItsStartUntilTemplateAndNodesHaveLeftIt(t *testing.T) {
	eachStrategy(t, func(r *rig.Rig, strategy string) {
		c := clusterAt(r, "1.33")
		c.pool("web", following, onCentOS)
		r.AwaitReady()
		c.forbidMoveOnCentOS()
		c.floor("1.35")
		c.expectBlocked("prod", "new nodes get", "web (centos_7", "imageType")
		c.pool("web", following, onOptimized)
		c.expectBlocked("prod", "still run", "web (centos_7", "NodeRoll")

		r.Apply(once("{scope: Outdated, strategy: " + strategy + "}"))
		r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForPools, "web")
		c.expectArrival("1.35", "web")
		wantEqual(r, "warnings", countEvents(r, plan.ReasonImageInDoubt), 0)
	})
}

func TestOneCommitChangesTheImageRollsAndUpgradesInThatOrder(t *testing.T) {
	eachStrategy(t, func(r *rig.Rig, strategy string) {
		c := clusterAt(r, "1.34")
		c.pool("web", following, onCentOS)
		c.pool("pinned", `kubernetesVersion: "1.34"`, "scalingGroup: {imageType: AliyunLinux}")
		c.pool("empty", onCentOS, "scalingGroup: {desiredSize: 0}")
		r.AwaitReady()
		c.forbidMoveOnCentOS()
		forbidStalls(r, "prod", "web", "pinned", "empty")
		rolling := "updatePolicy: {rollSettings: {strategy: " + strategy + "}}"
		c.floor("1.35")
		c.pool("web", following, onOptimized, onChange, rolling)
		c.pool("pinned", `kubernetesVersion: "1.35"`, onOptimized, onChange, rolling)
		c.pool("empty", onOptimized, "scalingGroup: {desiredSize: 0}")
		c.expectArrival("1.35", "web", "pinned")
		wantEqual(r, "rolls", len(allRolls(r)), 2)
	})
}

func TestPoolsThatAreUndeclaredObservedOrEmptyStopTheUpgradeToo(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := clusterAt(r, "1.34")
		seed := func(name string) string {
			id, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: c.id, Nodes: 1, Body: `{"nodepool_info":{"name":"` + name + `"},"scaling_group":{"image_type":"CentOS"}}`})
			r.Must(err)
			return id
		}
		theirs, watched := seed("theirs"), seed("watched")
		r.Apply(rig.AdoptedPoolYAML("watched", watched, "mode: Observe", onOptimized, onChange))
		elastic := rig.PoolYAML("elastic", onCentOS, "autoScaling: {enable: true, minInstances: 0, maxInstances: 3}")
		r.Apply(elastic)
		r.AwaitReady()
		c.floor("1.35")
		c.expectBlocked("prod", "elastic (", "theirs (", "watched (")

		// A pool can go, and what is known of an image can be overruled without managing its pool.
		const overruled = "{mode: Observe, updatePolicy: {upgrade: InPlace}}"
		r.Apply(rig.AdoptedPoolYAML("watched", watched, overruled), rig.AdoptedPoolYAML("theirs", theirs, overruled))
		c.expectBlocked("prod", "NodePool: elastic (centos_7_9_x64_20G_alibase_20230718.vhd). ")
		r.Delete(elastic)
		c.expectArrival("1.35")
	})
}

func TestAPoolBehindAControlPlaneAt135TriesNothingAndCanStillGetThere(t *testing.T) {
	for name, route := range map[string][]string{
		"surge on change":   {onChange},
		"reimage on change": {onChange, "updatePolicy: {rollSettings: {strategy: Reimage}}"},
		"surge upgrade":     {byRoll("Surge")},
		"reimage upgrade":   {onChange, byRoll("Reimage")},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(_ *testing.T, r *rig.Rig) {
				c := clusterAt(r, "1.34")
				c.pool("web", following, onCentOS)
				r.AwaitReady()
				r.Must(r.Sim.PatchCluster(c.id, `{"current_version":"1.35.1-aliyun.1"}`))
				c.expectBlocked("web", "1.35.1", "new nodes get", "centos_7")
				// No roll makes nodes from the old image.
				c.pool("web", append(route, following, onCentOS)...)
				c.expectBlocked("web", "new nodes get")
				wantEqual(r, "rolls", len(allRolls(r)), 0)

				c.pool("web", append(route, following, onOptimized)...)
				c.expectArrival("1.35", "web")
				wantEqual(r, "rolls", len(allRolls(r)), 1)
			})
		})
	}
}

func TestWindowsStopsAnUpgradeUntilItsNodesMayBeReplaced(t *testing.T) {
	eachStrategy(t, func(r *rig.Rig, strategy string) {
		c := clusterAt(r, "1.33")
		c.pool("web", following, onWindows)
		c.pool("linux", following)
		r.AwaitReady()
		c.floor("1.35")
		c.expectBlocked("prod", "Windows", "web (win", "updatePolicy.upgrade to Roll")
		wantEqual(r, "rolls", len(allRolls(r)), 0)

		forbidStalls(r, "web", "linux")
		r.AfterEachPass(func() {
			if len(r.Sim.Calls(upgradeControlPlane)) > 1 && slices.ContainsFunc(r.CloudPool("web").Nodes, func(n acksim.Node) bool { return !kubeversion.AtLeast(n.KubeletVersion, "1.34") }) {
				r.T.Fatal("the second step began before the roll had ended")
			}
		})
		c.pool("web", following, onWindows, byRoll(strategy))
		c.expectArrival("1.35", "web", "linux")
		wantEqual(r, "rolls", len(allRolls(r)), 2)

		// The version outlasts the rolls that brought it.
		for _, done := range allRolls(r) {
			r.Delete(rig.RollYAML(done.Name, "web"))
			r.AwaitGone(done.Name)
		}
		r.Restart()
		c.expectArrival("1.35", "web")
		wantEqual(r, "rolls", len(allRolls(r)), 0)
	})
}

func TestAnUpgradesRollWaitsForAFreezeAndIsNotRepeatedAfterAFailure(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := clusterAt(r, "1.33")
		c.pool("web", following, onWindows)
		r.AwaitReady()
		r.Must(r.Sim.PatchCluster(c.id, `{"current_version":"1.34.1-aliyun.1"}`))
		c.expectBlocked("web", "Windows")

		stamp := func(d time.Duration) string { return r.Clock.Now().Add(d).UTC().Format("2006-01-02T15:04") }
		c.pool("web", following, onWindows, byRoll("Reimage"), fmt.Sprintf("schedule: {timeZone: UTC, freezes: [{name: sale, start: %q, end: %q}]}", stamp(-time.Hour), stamp(time.Hour)))
		c.floor("1.35")
		wantWrites(r, func() { r.RunFor(50 * time.Minute) })

		// ACK may report the pool at the new version as soon as one batch has it.
		r.Until(func() error {
			if !slices.ContainsFunc(r.CloudPool("web").Nodes, func(n acksim.Node) bool { return n.Reimaged > 0 }) {
				return fmt.Errorf("no node has a new disk")
			}
			return nil
		})
		r.Sim.FailTasks(acksim.TaskFailure{Action: upgradeNodes, Message: "a disk is locked"})
		r.AwaitStalled("web", v1alpha1.ReasonRollStalled, "a disk is locked", "Deleting it")
		r.AssertAtRest()
		wantEqual(r, "status.kubernetesVersion", kubeversion.Minor(r.Pool("web").Status.KubernetesVersion), "1.33")
		wantEqual(r, "upgrades of the control plane", len(r.Sim.Calls(upgradeControlPlane)), 0)

		r.Sim.ClearFaults()
		r.Events = nil
		r.Delete(rig.RollYAML(allRolls(r)[0].Name, "web"))
		c.expectArrival("1.35", "web")
	})
}

func TestAnImageInDoubtIsWarnedOfOnceAndAFailureIsNotRepeated(t *testing.T) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
		r := rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches}})
		c := clusterAt(r, "1.34")
		c.pool("web", following, "scalingGroup: {imageType: AliyunLinux3}")
		c.pool("own", "scalingGroup: {imageType: Custom, imageID: m-2ze0}")
		r.AwaitReady()
		c.floor("1.35")
		r.AwaitReady("prod")
		var warnings []string
		for _, event := range r.Events {
			if event.Reason == plan.ReasonImageInDoubt && strings.HasSuffix(event.Object, "prod") {
				warnings = append(warnings, event.Message)
			}
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], "in the pool web") || !strings.Contains(warnings[0], "m-2ze0 in the pool own") {
			t.Errorf("warnings: %q", warnings)
		}
		if switches.PlainLinux3IsCgroupV1 {
			r.AwaitStalled("web", notInPlace, "may have cgroup v1")
			r.RunFor(5 * time.Hour)
			wantEqual(r, "tries", len(r.Sim.Calls(upgradeNodes)), 1)
			r.AssertAtRest()
			r.Events = nil
			c.pool("web", following, onOptimized, onChange)
		}
		c.expectArrival("1.35", "web")
	})
}
