package operator

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const scalingActivities = "DescribeScalingActivities"

// running applies the manifests to an observed cluster, and returns the nodes of "web" once all is Ready.
func running(r *rig.Rig, manifests ...string) []acksim.Node {
	r.T.Helper()
	r.ObserveCluster("prod", "")
	r.Apply(manifests...)
	r.AwaitReady()
	return r.CloudPool("web").Nodes
}

func setReady(r *rig.Rig, ready bool, nodes ...acksim.Node) {
	for _, node := range nodes {
		r.Must(r.Sim.SetNodeReady(node.InstanceID, ready))
	}
}

// wantCondition checks a condition of the pool "web" as it is now.
func wantCondition(r *rig.Rig, kind string, status metav1.ConditionStatus, texts ...string) {
	r.T.Helper()
	c := ptr.Deref(meta.FindStatusCondition(r.Pool("web").Status.Conditions, kind), metav1.Condition{})
	if c.Status != status || !containsAll(c.Message, texts...) {
		r.T.Fatalf("%s is %s with %s: %s; want %s with %q", kind, c.Status, c.Reason, c.Message, status, texts)
	}
}

func keepReady(r *rig.Rig) {
	r.AfterEachPass(func() { wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionTrue) })
}

func TestAnAutoscaledPoolWhoseNodesAreAllDeadIsNotReadyAndNamesThem(t *testing.T) {
	r := newRig(t)
	running(r, autoscaled("web", 0, 2))
	r.Must(r.Sim.Autoscale(r.CloudPool("web").ID, 2))
	r.RunFor(3 * r.Poll)
	nodes := r.CloudPool("web").Nodes
	wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionTrue, "2 of 2 nodes are Ready")

	setReady(r, false, nodes...)
	r.RunFor(2 * r.Poll)
	wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionFalse, "0 of 2 nodes are Ready", nodes[0].Name, nodes[1].Name)
	wantCondition(r, v1alpha1.ConditionNodesHealthy, metav1.ConditionTrue)

	r.Restart() // which must not start the five minutes again
	r.RunFor(4*time.Minute + r.Poll/2)
	wantCondition(r, v1alpha1.ConditionNodesHealthy, metav1.ConditionFalse, nodes[0].Name, nodes[1].Name)
	wantEqual(r, "unhealthy nodes", len(r.Pool("web").Status.UnhealthyNodes), 2)
	wantEqual(r, "Warnings", eventsWith(r, v1alpha1.ReasonNodesUnhealthy), 1)
	r.AwaitStalled("web", v1alpha1.ReasonNodesNotReady, nodes[0].Name)
	r.AssertAtRest()

	setReady(r, true, nodes[0])
	r.AwaitReady()
	wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionTrue, "1 of 2 nodes are Ready", nodes[1].Name)
	// One recovers as the other fails, so no counter moves.
	setReady(r, true, nodes[1])
	setReady(r, false, nodes[0])
	r.RunFor(7 * time.Minute)
	unhealthy := r.Pool("web").Status.UnhealthyNodes
	wantEqual(r, "unhealthy nodes", len(unhealthy), 1)
	wantEqual(r, "the unhealthy node", unhealthy[0].Name+" "+unhealthy[0].Reason, nodes[0].Name+" NotReady")

	setReady(r, true, nodes[0])
	r.RunFor(2 * r.Poll)
	wantCondition(r, v1alpha1.ConditionNodesHealthy, metav1.ConditionTrue)
	wantEqual(r, "questions to the scaling group", len(r.Sim.Calls(scalingActivities)), 0)
}

func TestANodeThatNeverJoinsIsUnhealthyAfterFifteenMinutes(t *testing.T) {
	r := newRig(t)
	running(r, autoscaled("web", 1, 3))
	r.Sim.FailJoins(acksim.JoinFailure{Message: "the boot script failed"})
	r.Must(r.Sim.Autoscale(r.CloudPool("web").ID, 2))
	r.RunFor(14 * time.Minute)
	wantCondition(r, v1alpha1.ConditionNodesHealthy, metav1.ConditionTrue)
	r.RunFor(2 * time.Minute)
	wantCondition(r, v1alpha1.ConditionNodesHealthy, metav1.ConditionFalse, "Not joined")
	node := r.Pool("web").Status.UnhealthyNodes[0]
	wantEqual(r, "its reason", node.Reason+": "+node.Message, "NotJoined: the boot script failed")
}

func TestOrdinaryScalingAndSpotChurnLeaveAPoolReady(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{TaskDuration: 90 * time.Second}, Poll: 20 * time.Second})
	nodes := running(r, sized("web", 3, "scalingGroup: {spotStrategy: SpotAsPriceGo}", "ignoreFields: [scalingGroup.desiredSize]"))
	keepReady(r)
	setReady(r, false, nodes[0])
	r.RunFor(2 * r.Poll)
	wantCondition(r, v1alpha1.ConditionNodesReady, metav1.ConditionFalse, "2 of 3")
	r.Must(r.Sim.ReclaimNode(nodes[0].InstanceID))
	r.RunFor(10 * time.Minute)
	r.Must(r.Sim.PatchPool(r.CloudPool("web").ID, `{"scaling_group": {"desired_size": 5}}`))
	r.RunFor(10 * time.Minute)
	wantCondition(r, v1alpha1.ConditionNodesReady, metav1.ConditionTrue, "5 of 5")
	for _, e := range r.Events {
		wantEqual(r, "the type of "+e.Reason+": "+e.Message, e.Type, "Normal")
	}
}

func TestAShortPoolSaysWhyWithItsTypeAndZones(t *testing.T) {
	none := 0
	eachVariant(t, map[string]func(r *rig.Rig, short bool) (reason string){
		"stock": func(r *rig.Rig, short bool) string {
			r.Must(r.Sim.SetStock("ecs.g7.xlarge", !short))
			return v1alpha1.ScalingOutOfStock
		},
		"balance": func(r *rig.Rig, short bool) string {
			r.Sim.SetArrears(acksim.DefaultAccount, short)
			return v1alpha1.ScalingInsufficientBalance
		},
		"quota": func(r *rig.Rig, short bool) string {
			r.Must(r.Sim.SetVCPUQuota(acksim.DefaultAccount, "", "q_ecs_enterprise_postpay_c", map[bool]int{true: 8, false: 100}[short]))
			return v1alpha1.ScalingQuotaExceeded
		},
		"addresses": func(r *rig.Rig, short bool) string {
			for _, id := range []string{"vsw-a", "vsw-b"} {
				r.Must(r.Sim.AddVSwitch(acksim.VSwitch{ID: id, FreeAddresses: map[bool]*int{true: &none}[short]}))
			}
			return v1alpha1.ScalingNoAddresses
		},
	}, func(t *testing.T, setShort func(*rig.Rig, bool) string) {
		eitherWay(t, func(_ *testing.T, r *rig.Rig) {
			nodes := running(r, sized("web", 2))
			r.RunFor(5 * time.Minute)
			wantEqual(r, "questions to the scaling group of a whole pool", len(r.Sim.Calls(scalingActivities)), 0)
			r.Must(r.Sim.ReclaimNode(nodes[0].InstanceID))
			r.RunFor(5 * time.Minute)

			reason := setShort(r, true)
			r.Apply(sized("web", 3))
			r.Until(func() error { return r.Has(v1alpha1.ConditionStalled, "web") })
			r.RunFor(r.Poll)
			wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionFalse, "2 of 3", "cannot add ecs.g7.xlarge in cn-hangzhou-a, cn-hangzhou-b")
			wantEqual(r, "the reason", r.Pool("web").Status.ScalingFailure.Reason, reason)
			r.AssertAtRest()
			wantEqual(r, "Warnings", eventsWith(r, reason), 1)

			setShort(r, false)
			r.AwaitReady()
			wantEqual(r, "the failure", r.Pool("web").Status.ScalingFailure, nil)
			asked := len(r.Sim.Calls(scalingActivities))
			r.AssertAtRest()
			wantEqual(r, "questions to the scaling group", len(r.Sim.Calls(scalingActivities)), asked)
		})
	})
}

func TestGrowthThatTheAutoscalerCannotGetIsExplained(t *testing.T) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
		r := rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches}})
		running(r, autoscaled("web", 1, 4))
		r.RunFor(5 * time.Minute)
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
		t.Log("the autoscaler is told:", r.Sim.Autoscale(r.CloudPool("web").ID, 3))
		if switches.FailedAutoscaleHidden { // nothing of the pool shows the try, so a person has to ask
			r.Annotate(r.Pool("web"), v1alpha1.ReconcileRequestedAnnotation, "now")
		}
		r.RunFor(3 * r.Poll)
		wantCondition(r, v1alpha1.ConditionReady, metav1.ConditionTrue, "cannot add ecs.g7.xlarge in cn-hangzhou-a, cn-hangzhou-b", "out of stock")
		wantEvent(r, v1alpha1.ScalingOutOfStock, "ecs.g7.xlarge")

		r.RunFor(35 * time.Minute)
		wantEqual(r, "the failure, once the autoscaler has given up", r.Pool("web").Status.ScalingFailure, nil)
		asked := len(r.Sim.Calls(scalingActivities))
		r.AssertAtRest()
		wantEqual(r, "questions to the scaling group", len(r.Sim.Calls(scalingActivities)), asked)
	})
}

func TestAFailureIsNotBlamedOnTypesThatWereAddedSince(t *testing.T) {
	r := newRig(t)
	running(r, autoscaled("web", 1, 4))
	r.RunFor(5 * time.Minute)
	r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
	t.Log("the autoscaler is told:", r.Sim.Autoscale(r.CloudPool("web").ID, 3))
	r.RunFor(3 * r.Poll)
	wantEqual(r, "the reason", r.Pool("web").Status.ScalingFailure.Reason, v1alpha1.ScalingOutOfStock)
	r.Apply(autoscaled("web", 1, 4, ofTypes("ecs.g7.xlarge, ecs.c7.xlarge")))
	r.AwaitReady()
	wantEqual(r, "the failure", r.Pool("web").Status.ScalingFailure, nil)
}

func TestWithoutTheRightToAskAShortPoolNamesThatRight(t *testing.T) {
	r := newRig(t)
	nodes := running(r, sized("web", 2))
	r.Sim.Inject(deny(scalingActivities))
	r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
	r.Must(r.Sim.ReclaimNode(nodes[0].InstanceID))
	r.AwaitStalled("web", v1alpha1.ReasonNodesNotReady, "1 of 2", "ess:DescribeScalingActivities")
	r.AssertAtRest()
}
