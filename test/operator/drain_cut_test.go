package operator

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

const notSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'"

// wantPoolBlocked runs until the pool's status names the app's only pod and its budget.
func (s *drainSite) wantPoolBlocked(app string) {
	s.T.Helper()
	want := v1alpha1.RollBlocker{Node: s.pod(app).Spec.NodeName, Pod: s.podName(app), Budget: s.Namespace + "/" + app}
	s.await("the pool names the pod", func() bool { return slices.Equal(s.Pool("web").Status.Blockers, []v1alpha1.RollBlocker{want}) })
	if ready := meta.FindStatusCondition(s.Pool("web").Status.Conditions, v1alpha1.ConditionReady); !containsAll(ready.Message, want.Pod, "PodDisruptionBudget "+want.Budget) {
		s.T.Fatalf("the pool says %q, and not %+v", ready.Message, want)
	}
}

func TestACutTakesEmptyNodesFirstAndMarkedOnesLast(t *testing.T) {
	s := newDrainSite(t, 1)
	s.grow(2)
	s.grow(3)
	// ACK would take them in the opposite order.
	empty, busy, marked := s.old[0], s.old[1], s.old[2]
	s.run(daemon("agent"))
	s.runOn(busy, drainApp{name: "shop"})
	s.runOn(marked, drainApp{kind: "Pod", name: "long-job", annotations: notSafeToEvict})
	for i, goes := range []string{empty, busy} {
		s.resize(2 - i)
		s.AwaitReady()
		wantPool(s.Rig, 2-i, oneOf([]string{goes}), 0)
		wantEqual(s.Rig, "pods that were moved", s.moved(), i)
		s.wantUnmarked()
	}
	s.wantServing("shop")
	wantEqual(s.Rig, "the marked pod serves", s.serving("long-job"), 1)
}

func TestACutSparesAnEmptyNodeThatAsksToStay(t *testing.T) {
	s := newDrainSite(t, 1)
	s.grow(2)
	s.Annotate(s.node(s.old[1]), scaleDownDisabled, "true")
	s.resize(1)
	s.AwaitReady()
	wantPool(s.Rig, 1, oneOf(s.old[1:]), 1)
	wantEqual(s.Rig, "its marks", marksOn(s.node(s.old[1])), "protected")
}

func TestACutNamesItsBudgetAndUncordonsWhenTheSizeIsPutBack(t *testing.T) {
	s := newDrainSite(t, 3)
	s.run(drainApp{name: "shop"})
	s.budget("shop", 1)
	host := s.pod("shop").Spec.NodeName
	s.resize(0)
	s.wantPoolBlocked("shop")
	s.RunFor(40 * time.Second)

	s.resize(3)
	s.AwaitReady()
	s.wantUnmarked()
	wantEqual(s.Rig, "blockers", len(s.Pool("web").Status.Blockers), 0)
	// With the budget out of the way, a removal that was still under way would go through.
	s.budget("shop", 0)
	s.AssertAtRest()
	wantEqual(s.Rig, "nodes", len(s.nodes()), 3)
	wantEqual(s.Rig, "the pod's node", s.pod("shop").Spec.NodeName, host)
	wantEqual(s.Rig, "pods that were moved", s.moved(), 0)
}

type removal struct {
	order func(*drainSite)
	await func(*drainSite)
}

var removals = map[string]removal{
	"a cut":      {func(s *drainSite) { s.resize(0) }, func(s *drainSite) { s.AwaitReady("web") }},
	"a deletion": {func(s *drainSite) { s.Delete(s.manifest()) }, func(s *drainSite) { s.AwaitGone("web") }},
}

func TestABlockedRemovalStallsAndKeepsTrying(t *testing.T) {
	eachVariant(t, removals, func(t *testing.T, removal removal) {
		s := newDrainSite(t, 1, "updatePolicy: {rollSettings: {drainTimeout: 30s, deregistrationDelay: 2s}}")
		s.run(drainApp{name: "shop"})
		s.budget("shop", 1)
		removal.order(s)
		ordered := s.Clock.Now()
		s.wantPoolBlocked("shop")
		s.AwaitStalled("web", roll.ReasonDrainTimeout, s.podName("shop"))
		if after := s.Clock.Since(ordered); after < 30*time.Second || after > time.Minute {
			t.Errorf("the pool stalled after %v", after)
		}
		s.wantServing("shop")

		s.mayWait = func(*corev1.Pod) bool { return true }
		s.budget("shop", 0)
		removal.await(s)
		wantPool(s.Rig, 0, anyNode, 0)
	})
}

func TestARemovalIsAnOrderButWaitsForLoadBalancers(t *testing.T) {
	eachVariant(t, removals, func(t *testing.T, removal removal) {
		s := newDrainSite(t, 1, "updatePolicy: {rollSettings: {deregistrationDelay: 45s}}")
		s.run(drainApp{name: "shop"}, drainApp{name: "long-job", annotations: notSafeToEvict})
		s.mayWait = func(*corev1.Pod) bool { return true }
		removal.order(s)
		excluded := s.awaitExcluded(s.old[0])
		wantEqual(s.Rig, "pods that were moved", s.moved(), 2)
		removal.await(s)
		wantPool(s.Rig, 0, anyNode, 0)
		s.wantReleasedBetween(excluded, 45*time.Second, time.Minute)
		wantEvent(s.Rig, roll.ReasonNoRoom, "has nowhere to go")
	})
}
