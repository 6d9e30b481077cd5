package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	upgradeControlPlane = "UpgradeCluster"
	upgradeNodes        = "UpgradeClusterNodepool"
)

// oldCluster is a managed cluster at 1.31 whose pools have two nodes each.
type oldCluster struct {
	*rig.Rig
	id string
}

func newOldCluster(r *rig.Rig) oldCluster {
	id, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: `{"kubernetes_version":"1.31"}`})
	r.Must(err)
	c := oldCluster{r, id}
	c.floor("1.31")
	return c
}

func (c oldCluster) floor(version string, overlays ...string) {
	c.Apply(rig.AdoptedClusterYAML("prod", c.id, append(overlays, fmt.Sprintf("kubernetesVersion: %q", version))...))
}

func (c oldCluster) pool(name string, overlays ...string) {
	c.Apply(rig.PoolYAML(name, append([]string{"scalingGroup: {desiredSize: 2}"}, overlays...)...))
}

// upgrades lists the upgrade calls as "cluster 1.32" or "pool 1.32", and fails for one that was refused or too broad.
func (c oldCluster) upgrades() []string {
	c.T.Helper()
	var steps []string
	for _, call := range c.Sim.Calls(upgradeControlPlane, upgradeNodes) {
		var body struct {
			Next       string `json:"next_version"`
			Kubelet    string `json:"kubernetes_version"`
			MasterOnly bool   `json:"master_only"`
		}
		c.Must(json.Unmarshal([]byte(call.Body), &body))
		oneNode := acksim.Document(call.Body).Get("rolling_policy.max_parallelism") == "1"
		if !call.Accepted || !body.MasterOnly && !oneNode {
			c.T.Errorf("%s %s: %s", call.Action, call.Body, call.Message)
		}
		what := map[string]string{upgradeControlPlane: "cluster ", upgradeNodes: "pool "}[call.Action]
		steps = append(steps, what+kubeversion.Minor(body.Next+body.Kubelet))
	}
	return steps
}

func (c oldCluster) expectUpgrades(want string) {
	c.T.Helper()
	if got := strings.Join(c.upgrades(), ", "); got != want {
		c.T.Errorf("upgrades: %s\n    want: %s", got, want)
	}
}

func (c oldCluster) expectNodes(pool, minor string) {
	c.T.Helper()
	for _, node := range c.CloudPool(pool).Nodes {
		if kubeversion.Minor(node.KubeletVersion) != minor {
			c.T.Errorf("a node of %s runs %s, want %s", pool, node.KubeletVersion, minor)
		}
	}
}

// followingPools gives the cluster three Ready pools that follow it.
func (c oldCluster) followingPools() []string {
	pools := []string{"a", "b", "c"}
	for _, pool := range pools {
		c.pool(pool, "kubernetesVersion: Cluster")
	}
	c.AwaitReady()
	return pools
}

// upgrading counts the control plane and the pools that ACK is upgrading.
func (c oldCluster) upgrading() int {
	count := strings.Count(cloudCluster(c.Rig, "prod").State, "upgrading")
	for _, pool := range c.Sim.Pools(c.id) {
		count += strings.Count(pool.State, "upgrading")
	}
	return count
}

// climb raises the floor to 1.34 and checks the order of work throughout. It ends as soon as all are Ready.
func (c oldCluster) climb(pools []string) {
	forbidStalls(c.Rig, append(pools, "prod")...)
	c.AfterEachPass(func() {
		if c.upgrading() > 1 {
			c.T.Fatal("two upgrades run at once")
		}
		if version := cloudCluster(c.Rig, "prod").Version; c.Has(v1alpha1.ConditionReady, "prod") == nil && !kubeversion.AtLeast(version, "1.34") {
			c.T.Fatalf("Ready at %s", version)
		}
	})
	c.floor("1.34")
	c.AwaitReady()
	for _, pool := range pools {
		c.expectNodes(pool, "1.34")
	}
	c.AssertAtRest()
}

const threeSteps = "cluster 1.32, pool 1.32, pool 1.32, pool 1.32, cluster 1.33, pool 1.33, pool 1.33, pool 1.33, cluster 1.34, pool 1.34, pool 1.34, pool 1.34"

func TestThreePoolsFollowTheControlPlaneOneMinorAtATime(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.climb(c.followingPools())
		c.expectUpgrades(threeSteps)
	})
}

func TestTheOrderHoldsWithARestartAtTheStartAndEndOfEachStep(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		pools, progress, restarts := c.followingPools(), 0, 0
		r.AfterEachPass(func() {
			if now := 2*len(r.Sim.Calls(upgradeControlPlane, upgradeNodes)) - c.upgrading(); now != progress {
				progress, restarts = now, restarts+1
				r.Restart()
			}
		})
		c.climb(pools)
		c.expectUpgrades(threeSteps)
		if restarts < 12 {
			t.Errorf("only %d restarts", restarts)
		}
	})
}

// crashAfter ends the process once for each distinct call of the actions, before it sees the reply.
func crashAfter(r *rig.Rig, actions ...string) {
	seen := map[string]bool{}
	r.Intercept = func(at rig.Point) error {
		if !at.After || !slices.Contains(actions, at.What) {
			return nil
		}
		calls := r.Sim.Calls(at.What)
		if key := calls[len(calls)-1].PoolID + calls[len(calls)-1].Body; !seen[key] {
			seen[key] = true
			return rig.ErrCrash
		}
		return nil
	}
}

func TestTheOrderHoldsWhenACrashLosesTheReplyToEachStep(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		pools := c.followingPools()
		crashAfter(r, upgradeControlPlane, upgradeNodes)
		c.climb(pools)
		// Where nothing shows a pool's version, its step is made a second time.
		const want = "cluster 1.32, pool 1.32, cluster 1.33, pool 1.33, cluster 1.34, pool 1.34"
		if steps := c.upgrades(); strings.Join(slices.Compact(slices.Clone(steps)), ", ") != want || len(steps) > 3+2*9 {
			t.Errorf("upgrades: %v", steps)
		}
	})
}

func TestStatusShowsTheStepAndWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{TaskDuration: 5 * time.Minute}})
	c := newOldCluster(r)
	c.pool("web", "{kubernetesVersion: Cluster, updatePolicy: {maxParallelism: 2}}")
	r.AwaitReady()
	forbidStalls(r, "prod", "web")
	c.floor("1.33")
	r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonUpgrading, "from 1.31.9-aliyun.1 to 1.32.7-aliyun.1")
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForCluster)
	r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForPools, "1.32", "web")
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonUpgrading, "1.32.7-aliyun.1")
	r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonUpgrading, "from 1.32.7-aliyun.1 to 1.33.3-aliyun.1")
	if body := r.Sim.Calls(upgradeNodes)[0].Body; acksim.Document(body).Get("rolling_policy.max_parallelism") != "2" {
		t.Errorf("the pool was upgraded with %s", body)
	}
}

func TestACanaryPoolGoesFirstAndTheOthersWhenTold(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.pool("canary", `kubernetesVersion: "1.31"`)
		c.pool("pinned", `kubernetesVersion: "1.31"`)
		c.pool("unset")
		r.AwaitReady()

		c.pool("canary", `kubernetesVersion: "1.32"`)
		r.AwaitStalled("canary", v1alpha1.ReasonVersionUnavailable, "past the control plane")
		c.floor("1.32")
		r.AwaitReady()
		r.AssertAtRest()
		c.expectNodes("canary", "1.32")
		c.expectNodes("pinned", "1.31")

		c.pool("pinned", `kubernetesVersion: "1.32"`)
		r.AwaitReady()
		c.expectNodes("pinned", "1.32")
		c.expectNodes("unset", "1.31")
		c.expectUpgrades("cluster 1.32, pool 1.32, pool 1.32")
	})
}

func TestAPoolLeftBehindBlocksTheNextStepByNameAndAnEmptyOneDoesNot(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.pool("laggard")
		c.pool("empty", "scalingGroup: {desiredSize: 0}")
		r.AwaitReady()
		c.floor("1.33")
		r.AwaitStalled("prod", v1alpha1.ReasonPoolsBehind, "1.32", "laggard")
		r.Restart()
		r.AssertAtRest()
		if summary := r.Summary(); strings.Count(summary, "empty") != 1 {
			t.Errorf("the empty pool is blamed:\n%s", summary)
		}
		c.expectUpgrades("cluster 1.32")

		c.pool("laggard", "kubernetesVersion: Cluster")
		r.AwaitReady("prod")
		r.RunFor(5 * r.Poll)
		c.expectUpgrades("cluster 1.32, pool 1.32, cluster 1.33, pool 1.33")
	})
}

func TestAnUndeclaredPoolBlocksTheSecondStepEvenAfterALostReply(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		_, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: c.id, Body: `{"nodepool_info":{"name":"theirs"}}`, Nodes: 1})
		r.Must(err)
		crashAfter(r, upgradeControlPlane)
		c.floor("1.33")
		r.AwaitStalled("prod", v1alpha1.ReasonPoolsBehind, "theirs")
		r.AssertAtRest()
		c.expectUpgrades("cluster 1.32")
	})
}

func TestAFailedUpgradeShowsACKsReasonAndIsRetriedSlowly(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		r.AwaitReady()
		r.Sim.FailTasks(acksim.TaskFailure{Action: upgradeControlPlane, Code: "PrecheckFailed", Message: "a removed API is in use"})
		c.floor("1.32")
		r.AwaitStalled("prod", v1alpha1.ReasonTaskFailed, "a removed API is in use")
		for range 12 {
			r.RunFor(5 * time.Minute)
			r.Restart()
		}
		if tries := len(c.upgrades()); tries < 2 || tries > 4 {
			t.Errorf("%d tries in an hour", tries)
		}
		r.Sim.ClearFaults()
		r.AwaitReady()
	})
}

func TestAVersionIsAFloor(t *testing.T) {
	c := newOldCluster(clusterRig(t, acksim.Switches{}))
	for _, floor := range []string{"1.30", "v1.31.2", "1.31.9-aliyun.1"} {
		c.floor(floor)
		c.AwaitReady()
	}
	c.floor("1.33", "ignoreFields: [kubernetesVersion]")
	c.AwaitReady()
	// No step is taken towards a version that cannot be reached, since none can be undone.
	c.floor("1.43")
	c.AwaitStalled("prod", v1alpha1.ReasonVersionUnavailable, "1.43")
	c.AssertAtRest()
	c.expectUpgrades("")
}

func TestANewClusterGetsAFullVersionThatSatisfiesItsFloor(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		r.Apply(rig.ClusterYAML("short", `kubernetesVersion: "1.34"`), rig.ClusterYAML("retired", `kubernetesVersion: "1.30"`),
			rig.ClusterYAML("future", `kubernetesVersion: "1.36"`))
		r.AwaitStalled("future", v1alpha1.ReasonVersionUnavailable, "1.36", "1.35.1-aliyun.1")
		r.Must(r.Sim.OfferVersion("1.36.2-aliyun.1"))
		r.AwaitReady()
		for name, want := range map[string]string{"short": "1.34.1-aliyun.1", "retired": "1.33.3-aliyun.1", "future": "1.36.2-aliyun.1"} {
			if got := r.Cluster(name).Status.CurrentVersion; got != want {
				t.Errorf("%s runs %s, want %s", name, got, want)
			}
		}
	})
}

func TestOneApplyThatChangesVersionsAndScalingUpgradesTheControlPlaneFirst(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.pool("web", `kubernetesVersion: "1.31"`)
		r.AwaitReady()
		c.floor("1.32")
		c.pool("web", `{kubernetesVersion: "1.32", scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: 3, maxInstances: 5}}`)
		writes := r.Writes(func() { r.AwaitReady() })
		if writes[0].Action != upgradeControlPlane || slices.ContainsFunc(writes, func(call acksim.Call) bool { return !call.Accepted }) {
			t.Errorf("wrote %+v", writes)
		}
		c.expectUpgrades("cluster 1.32, pool 1.32")
		c.expectNodes("web", "1.32")
		r.AssertAtRest()
	})
}

func TestAFailedPoolUpgradeHoldsTheControlPlaneButNotItsSiblings(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.followingPools()
		r.Sim.FailTasks(acksim.TaskFailure{Action: upgradeNodes, PoolID: c.CloudPool("a").ID, Count: 1, Message: "a disk is full"})
		c.floor("1.33")
		r.AwaitStalled("a", v1alpha1.ReasonTaskFailed, "a disk is full")
		r.RunFor(10 * time.Minute)
		r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForPools, "next step: a")
		c.expectUpgrades("cluster 1.32, pool 1.32, pool 1.32, pool 1.32")
		c.expectNodes("c", "1.32")
		r.AwaitReady()
		c.expectNodes("a", "1.33")
	})
}

func TestACKsPrecheckIsShownWhenNothingRevealsAnOldPool(t *testing.T) {
	c := newOldCluster(clusterRig(t, acksim.Switches{}))
	_, err := c.Sim.SeedPool(acksim.PoolSeed{ClusterID: c.id, Nodes: 1})
	c.Must(err)
	c.Must(c.Sim.PatchCluster(c.id, `{"current_version":"1.32.7-aliyun.1"}`))
	c.floor("1.33")
	c.AwaitStalled("prod", v1alpha1.ReasonTaskFailed, "PrecheckFailed", "runs kubelet 1.31")
}

func TestAnUpgradeThatACKMakesItselfIsFollowedAndNeverUndone(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		c := newOldCluster(r)
		c.pool("web", "kubernetesVersion: Cluster")
		c.pool("empty", "{kubernetesVersion: Cluster, scalingGroup: {desiredSize: 0}}")
		r.AwaitReady()
		r.Must(r.Sim.PatchCluster(c.id, `{"current_version":"1.32.7-aliyun.1"}`))
		r.RunFor(2 * r.Poll)
		c.pool("empty", "kubernetesVersion: Cluster")
		r.AwaitReady()
		r.AssertAtRest()
		c.expectNodes("web", "1.32")
		c.expectNodes("empty", "1.32")
		c.expectUpgrades("pool 1.32")
	})
}

func TestAPoolWhoseFloorIsPastTheClustersGoesAsFarAsItMay(t *testing.T) {
	c := newOldCluster(clusterRig(t, acksim.Switches{}))
	c.pool("eager", `kubernetesVersion: "1.31"`)
	c.AwaitReady()
	c.pool("eager", `kubernetesVersion: "1.34"`)
	c.floor("1.33")
	c.AwaitReady("prod")
	c.RunFor(c.Poll)
	c.AwaitStalled("eager", v1alpha1.ReasonVersionUnavailable, "1.34", "1.33")
	c.expectUpgrades("cluster 1.32, pool 1.32, cluster 1.33, pool 1.33")
}

func TestTheNodesTellThatAPoolWasUpgradedByOtherMeans(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Workloads: true})
	c := newOldCluster(r)
	pool, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: c.id, Body: `{"nodepool_info":{"name":"theirs"}}`, Nodes: 1})
	r.Must(err)
	stop, err := kubelets.Start(t.Context(), r.Sim, env.Config, kubelets.Options{ClusterID: c.id})
	r.Must(err)
	defer stop()
	awaitKubelet := func(minor string) {
		r.Must(wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			node := &corev1.Node{}
			err := env.Client.Get(ctx, client.ObjectKey{Name: r.Sim.Nodes(c.id)[0].Name}, node)
			return kubeversion.Minor(node.Status.NodeInfo.KubeletVersion) == minor, client.IgnoreNotFound(err)
		}))
	}

	awaitKubelet("1.31")
	r.Must(r.Sim.PatchCluster(c.id, `{"current_version":"1.32.7-aliyun.1"}`))
	c.floor("1.33")
	r.AwaitStalled("prod", v1alpha1.ReasonPoolsBehind, "theirs (1.31)")
	_, err = r.Sim.Console(upgradeNodes, "/clusters/"+c.id+"/nodepools/"+pool+"/upgrade", `{"kubernetes_version":"1.32.7-aliyun.1"}`)
	r.Must(err)
	r.RunFor(r.Poll)
	awaitKubelet("1.32")
	r.AwaitReady()
	c.expectUpgrades("cluster 1.33")
}
