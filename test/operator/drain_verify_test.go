package operator

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// wantSentBack runs until an app serves from the old nodes again. Those must be open to pods and traffic, and kept from the autoscaler.
func (s *drainSite) wantSentBack(app string) {
	s.T.Helper()
	s.await("the pods are back on the old nodes", func() bool {
		return !slices.ContainsFunc(s.podsOf(app), func(pod corev1.Pod) bool {
			return !serves(&pod) || !slices.ContainsFunc(s.old, func(id string) bool { return s.instance(id).Name == pod.Spec.NodeName })
		})
	})
	s.wantServing(app)
	for _, id := range instances(s.Rig, anyNode) {
		wantEqual(s.Rig, "a node is cordoned just if it is new", s.marked(id, "cordoned"), !slices.Contains(s.old, id))
	}
	wantEqual(s.Rig, "the marks on the drained node", marksOn(s.node(s.old[0])), "protected ours")
}

func TestPodsThatCrashOnTheNewImageAreSentBack(t *testing.T) {
	eachVariant(t, map[string]int{"with a budget": 1, "without a budget": 0}, func(t *testing.T, minAvailable int) {
		s := newDrainSite(t, 1)
		s.run(drainApp{name: "shop", replicas: 2}, drainApp{name: "mail"})
		if minAvailable > 0 {
			s.budget("shop", minAvailable)
			s.AfterEachPass(func() { wantEqual(s.Rig, "the budget is kept", s.serving("shop") >= minAvailable, true) })
		}
		s.Sim.SpoilNodes(acksim.NodeDefect{ImageID: "m-new", CrashingPods: podsLabelled("shop")})
		s.edit(image("m-new"))
		s.roll()
		s.wantEnd(roll.ReasonWorkloadsNotReady, s.Namespace+"/shop-", "CrashLoopBackOff")
		s.wantSentBack("shop")
		s.AwaitStalled("web", v1alpha1.ReasonRollStalled)
		s.wantServing("mail")
		moved := s.moved()
		s.AssertAtRest()
		wantEqual(s.Rig, "pods that were moved", s.moved(), moved)

		s.deleteRoll()
		s.wantRestored()
		s.wantServing("shop", "mail")
	})
}

func TestAFailedVerificationCanGiveTheNewNodesBack(t *testing.T) {
	s := newDrainSite(t, 2)
	s.run(drainApp{name: "shop", replicas: 2})
	s.budget("shop", 1)
	s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: &acksim.PodSelector{}})
	s.roll("onFailure: RemoveNewNodes")
	s.wantEnd(roll.ReasonWorkloadsNotReady, "CrashLoopBackOff")
	awaitNodes(s.Rig, 2)
	s.wantRestored()
	s.wantServing("shop")
}

func TestAffinityBetweenPodsIsCaughtAfterTheEviction(t *testing.T) {
	s := newDrainSite(t, 1)
	// The pod that it has to be near has no controller, and so is not made again.
	s.run(drainApp{kind: "Pod", name: "cache"})
	s.run(drainApp{name: "shop", pod: `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}`})
	s.mayWait = func(*corev1.Pod) bool { return len(s.podsOf("cache")) == 0 }
	s.roll()
	s.wantEnd(roll.ReasonWorkloadsNotReady, s.Namespace+"/shop-", "pod affinity")
	s.await("the old node is open", func() bool { return !s.marked(s.old[0], "cordoned") })
	s.await("the new node is closed", func() bool { return s.marked(instances(s.Rig, anyNode)[1], "cordoned") })
	s.run(drainApp{kind: "Pod", name: "cache"})
	s.wantSentBack("shop")
}

func TestOldNodesStayForTheSoak(t *testing.T) {
	const soak = time.Minute
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"})
	s.roll("soak: " + soak.String())
	s.await("the pod has moved", func() bool { return s.moved() == 1 })
	ready := s.Clock.Now()
	s.wantReplaced()
	s.wantReleasedBetween(ready, soak, soak+20*time.Second)
}

func TestAPodThatFailsDuringTheSoakIsSentBack(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"})
	s.roll("soak: 1m")
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying, "soak")
	s.RunFor(30 * time.Second)
	failing := s.pod("shop").Name
	s.Sim.CrashPods(acksim.PodSelector{Name: failing})
	s.settle()
	s.wantEnd(roll.ReasonWorkloadsNotReady, failing, "CrashLoopBackOff")
	s.wantSentBack("shop")
}

// verifyingABadImage runs until a pod of the shop crashes on the roll's first new node.
func verifyingABadImage(t *testing.T) *drainSite {
	s := newDrainSite(t, 2)
	s.run(drainApp{name: "shop", replicas: 4})
	s.Sim.SpoilNodes(acksim.NodeDefect{ImageID: "m-new", CrashingPods: podsLabelled("shop")})
	s.edit(image("m-new"))
	s.roll("gracePeriod: 5m")
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying, "CrashLoopBackOff")
	return s
}

func TestACutDuringAFailingVerificationKeepsTheOldNodes(t *testing.T) {
	s := verifyingABadImage(t)
	s.resize(4)
	s.await("the pool grows", func() bool { return len(instances(s.Rig, isReady)) == 5 })
	s.resize(2)
	s.wantEnd(roll.ReasonWorkloadsNotReady, "CrashLoopBackOff")
	s.deleteRoll()
	s.wantRestored()
	s.wantServing("shop")
}

func TestARollWhoseOldNodesAreTakenSaysThatItsPodsWereNotReady(t *testing.T) {
	s := verifyingABadImage(t)
	s.mayWait = func(*corev1.Pod) bool { return true }
	s.edit("{scalingGroup: {desiredSize: 0}, updatePolicy: {scaleIn: Native}}")
	s.wantEnd(roll.ReasonCompleted, "none was left to replace", "its evicted pods were not Ready")
	wantEvent(s.Rig, v1alpha1.ReasonNotChecked, "its evicted pods were not Ready")
}
