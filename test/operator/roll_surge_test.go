package operator

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func once(overlays ...string) string {
	return rig.RollYAML("once", "web", append([]string{ackDrains, "batchSizePercentage: 50"}, overlays...)...)
}

func TestARollReplacesEveryNodeOnce(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := start(r, web(5))
		keepFloor(r, 5)
		launched := launches(r)
		r.Apply(once())
		r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonRolling, "once")
		r.AwaitReady()
		wantPool(r, 5, oneOf(old), 0)
		wantEqual(r, "instances launched", launched(), 5)
		status := r.Roll("once").Status
		wantEqual(r, "batch, batches, replaced and total", [4]int32{status.Batch, status.Batches, status.ReplacedNodes, status.TotalNodes}, [4]int32{2, 2, 5, 5})
		wantEqual(r, "finalizers", len(r.Roll("once").Finalizers), 0)
		r.AssertAtRest()
	})
}

func TestAnAutoscaledPoolGetsItsBoundsBack(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		start(r, rig.PoolYAML("web", twoToFour))
		r.Must(r.Sim.Autoscale(r.CloudPool("web").ID, 4))
		r.RunFor(2 * r.Poll)
		old := instances(r, anyNode)
		keepFloor(r, 4)
		r.Apply(once())
		r.AwaitReady()
		wantPool(r, 4, oneOf(old), 0)
		cloud := r.CloudPool("web").Describe
		wantEqual(r, "bounds", cloud.Get("auto_scaling.min_instances")+".."+cloud.Get("auto_scaling.max_instances"), "2..4")
		r.AssertAtRest()
	})
}

func TestASizeThatTheSpecLeavesAloneSurvivesARoll(t *testing.T) {
	for name, pool := range map[string]string{"dropped": rig.PoolYAML("web"), "ignored": web(1, "ignoreFields: [scalingGroup.desiredSize]")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			old := start(r, web(3))
			keepFloor(r, 3)
			r.Apply(pool, once())
			r.AwaitReady()
			wantPool(r, 3, oneOf(old), 0)
		})
	}
}

func TestOnlyNamedNodesAreReplaced(t *testing.T) {
	r := newRig(t)
	old := start(r, web(3))
	r.Apply(once("nodeNames: [" + old[0] + ", " + r.CloudPool("web").Nodes[2].Name + "]"))
	r.AwaitReady()
	wantEqual(r, "old nodes", strings.Join(instances(r, oneOf(old)), " "), old[1])
	wantPool(r, 3, oneOf(old), 1)
}

func TestSubscriptionNodesAreReimagedAndNeverSurged(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		const prepaid = "scalingGroup: {instanceChargeType: PrePaid, period: 1, periodUnit: Month}"
		old := start(r, web(3, prepaid, image("m-old")))
		wantWrites(r, func() {
			r.Apply(rig.RollYAML("surge", "web", ackDrains))
			r.AwaitStalled("surge", roll.ReasonNotReplaceable, "strategy: Reimage")
		})
		r.Apply(web(3, prepaid, image("m-new")), once("strategy: Reimage"))
		r.AwaitReady("web", "once")
		wantPool(r, 3, func(n acksim.Node) bool { return oneOf(old)(n) && runs("m-new")(n) && n.Reimaged == 1 }, 3)
		wantOutdated(r, 0)
		r.AssertAtRest()
	})
}

func TestAClusterRunsOneRollAtATime(t *testing.T) {
	r := newRig(t)
	start(r, web(2), rig.PoolYAML("api", "scalingGroup: {desiredSize: 2}"))
	r.Sim.FailJoins(acksim.JoinFailure{PoolID: r.CloudPool("api").ID})
	r.Apply(rig.RollYAML("failing", "api", ackDrains), once(), rig.RollYAML("twice", "web", ackDrains))
	r.AfterEachPass(func() {
		running := 0
		for _, name := range []string{"failing", "once", "twice"} {
			if r.Roll(name).Status.Phase == v1alpha1.RollRunning {
				running++
			}
		}
		wantEqual(r, "several rolls are running", running > 1, false)
	})
	launched := launches(r)
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonQueued, "failing")
	r.AwaitStalled("failing", roll.ReasonNodesNotReady)
	r.AwaitReady("once", "twice", "web")
	wantEqual(r, "instances launched by two rolls", launched(), 4)
}

// midBatch starts a roll of four nodes and stops it with two new ones in the pool.
func midBatch(r *rig.Rig) []string {
	r.T.Helper()
	old := start(r, web(4))
	r.Apply(once())
	awaitNodes(r, 6)
	r.Apply(once("paused: true"))
	awaitPhase(r, "once", v1alpha1.RollPaused)
	return old
}

func TestAPausedRollHoldsBackNoScaling(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := midBatch(r)
		r.AssertAtRest()
		r.Apply(web(6))
		awaitNodes(r, 8)
		r.Apply(web(3))
		awaitNodes(r, 5)
		r.RunFor(20 * time.Minute)
		keepFloor(r, 3)
		r.Apply(once())
		r.AwaitReady()
		wantPool(r, 3, oneOf(old), 0)
	})
}

func TestDeletingARollGivesBackItsSurge(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := midBatch(r)
		keepFloor(r, 4)
		r.Delete(once())
		r.AwaitGone("once")
		r.AwaitReady()
		wantPool(r, 4, oneOf(old), 4)
		r.AssertAtRest()
	})
}

func TestTheBrakeStopsARoll(t *testing.T) {
	r := newRig(t)
	old := start(r, web(4))
	r.Apply(once())
	awaitNodes(r, 6)
	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "true")
	wantWrites(r, func() { r.RunFor(time.Hour) })
	wantEqual(r, "phase", r.Roll("once").Status.Phase, v1alpha1.RollPaused)
	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "")
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 0)
}

func TestARollOutlivesItsPool(t *testing.T) {
	r := newRig(t)
	midBatch(r)
	r.Delete(web(4))
	r.AwaitGone("web")
	r.AwaitStalled("once", roll.ReasonCancelled, "the pool was deleted")
	r.Apply(rig.RollYAML("late", "web"))
	r.AwaitStalled("late", roll.ReasonPoolMissing, "web")
	r.Delete(once(), rig.RollYAML("late", "web"))
	r.AwaitGone("once", "late")
}

func TestARollWaitsForAPoolThatIsOnlyObserved(t *testing.T) {
	r := newRig(t)
	old := start(r, web(2))
	wantWrites(r, func() {
		r.Apply(web(2, "mode: Observe"), once())
		r.AwaitStalled("once", roll.ReasonWaiting, "spec.mode")
		r.AssertAtRest()
	})
	r.Apply(web(2))
	r.AwaitReady()
	wantPool(r, 2, oneOf(old), 0)
}

func TestWithoutTheClustersAPIARollBuysNoNode(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Workloads: true})
	old := start(r, web(2))
	r.Sim.Inject(acksim.Fault{Action: "DescribeClusterUserKubeconfig", Status: 403, Code: "Forbidden.RAM"})
	wantWrites(r, func() {
		r.Apply(once("drain: Evict"))
		r.AwaitStalled("once", roll.ReasonNoAccess, "Forbidden.RAM", "spec.drain to ACK")
		r.AwaitStalled("web", v1alpha1.ReasonRollStalled, "once")
		r.AssertAtRest()
	})
	r.Apply(once())
	r.AwaitReady()
	wantPool(r, 2, oneOf(old), 0)
}

func TestANodeThatACKCannotDrainIsNotCounted(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := start(r, web(2))
		r.Must(r.Sim.BlockDrain(old[0], true))
		r.Must(r.Sim.BlockDrain(old[1], true))
		keepFloor(r, 2)
		r.Apply(once("onFailure: RemoveNewNodes"))
		r.AwaitStalled("once", roll.ReasonDrainTimeout, "ACK said")
		r.AwaitReady("web")
		wantPool(r, 2, oneOf(old), 2)
		wantEqual(r, "replaced", r.Roll("once").Status.ReplacedNodes, 0)
	})
}

func TestASurgeWithNoStockFailsAndIsTakenBack(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := start(r, web(2))
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
		r.Apply(once("onFailure: RemoveNewNodes"))
		r.AwaitStalled("once", roll.ReasonNodesNotReady, "NoStock")
		r.AwaitReady("web")
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", true))
		r.AssertAtRest()
		wantPool(r, 2, oneOf(old), 2)
	})
}

func TestAReleasedPoolGivesBackItsSurgeFirst(t *testing.T) {
	r := newRig(t)
	old := midBatch(r)
	r.Annotate(r.Pool("web"), v1alpha1.ReleaseAnnotation, "true")
	r.AwaitStalled("once", roll.ReasonCancelled, "released")
	r.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
	wantPool(r, 4, oneOf(old), 4)
}

func TestARollWhoseTemplateIsRefusedStallsAndLetsOthersGo(t *testing.T) {
	r := newRig(t)
	start(r, web(4), rig.PoolYAML("api", "scalingGroup: {desiredSize: 1}"))
	r.Apply(once())
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonRemoving)
	r.Apply(web(4, "scalingGroup: {instanceTypes: [ecs.none.large]}"), rig.RollYAML("other", "api", ackDrains))
	r.AwaitStalled("once", roll.ReasonWaiting, "mend or revert")
	r.AwaitReady("other")
	r.Apply(web(4))
	r.AwaitReady()
}

func TestARollThatGoesWithItsCRDRemovesNoNode(t *testing.T) {
	t.Parallel()
	own := testenv.New(t, rig.EnvOptions)
	r := rig.New(t, own, rig.Options{})
	start(r, web(2))
	r.Apply(rig.PoolYAML("web"), once())
	awaitNodes(r, 3)
	_, err := own.Kubectl("delete", "--wait=false", "crd", "noderolls."+v1alpha1.Group)
	r.Must(err)
	testenv.Eventually(t, func() error {
		if r.Resync(); r.Roll("once").DeletionTimestamp == nil {
			return errors.New("the roll is not being deleted yet")
		}
		return nil
	})
	wantWrites(r, func() {
		r.AwaitGone("once")
		r.RunFor(3 * r.Poll)
	})
}

func TestTheNextBatchDoesNotQuoteARefusalOfTheRemovalBeforeIt(t *testing.T) {
	r := newRig(t)
	running(r, sized("web", 2))
	free := r.Sim.Inject(acksim.Fault{Action: removeNodes, Status: http.StatusForbidden, Code: "InvalidNodePoolStatus.Forbidden"})
	r.Apply(rig.RollYAML("once", "web", "{drain: ACK, batchSizePercentage: 50}"))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonBusy)
	free()
	r.AfterEachPass(func() {
		ready := meta.FindStatusCondition(r.Roll("once").Status.Conditions, v1alpha1.ConditionReady)
		wantEqual(r, "the old refusal shows in "+ready.Message, containsAll(ready.Message, "batch 2", "ACK said"), false)
	})
	r.AwaitReady()
}
