package operator

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

const reimages = "strategy: Reimage"

func wasReimaged(n acksim.Node) bool { return n.Reimaged > 0 }

func TestAReimageThatWouldLeaveNodesOutdatedIsRefused(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"})
	s.edit(ofTypes("ecs.g7.2xlarge"))
	s.roll(reimages, "scope: Outdated")
	s.wantEnd(roll.ReasonNotReplaceable, "instanceTypes", "Surge")
	wantPool(s.Rig, 1, wasReimaged, 0)
	s.wantUntouched()
	s.wantUnmarked()
}

func TestAReimageCountsItsNodesTruly(t *testing.T) {
	s := newDrainSite(t, 2)
	s.run(drainApp{name: "shop", replicas: 2})
	s.edit(image("m-new"))
	s.roll(reimages)
	s.AfterEachPass(func() {
		status := s.Roll("once").Status
		back := len(instances(s.Rig, func(n acksim.Node) bool { return wasReimaged(n) && isReady(n) }))
		if status.Batch > 0 && (status.TotalNodes != 2 || status.Batches != 2 || int(status.ReplacedNodes) > back || status.ReplacedNodes < status.Batch-1) {
			t.Fatalf("with %d nodes back, batch %d of %d has replaced %d of %d", back, status.Batch, status.Batches, status.ReplacedNodes, status.TotalNodes)
		}
	})
	s.wantEnd(roll.ReasonCompleted, "2 nodes")
	wantEqual(s.Rig, "replaced nodes", s.Roll("once").Status.ReplacedNodes, 2)
	wantPool(s.Rig, 2, wasReimaged, 2)
	s.wantUnmarked()
	s.wantServing("shop")
}

func TestAReimageVerifiesOnceTheNodeIsBack(t *testing.T) {
	type variant struct {
		defect        acksim.NodeDefect
		reason, cause string
		reimaged      int
	}
	eachVariant(t, map[string]variant{
		"a good image":     {acksim.NodeDefect{}, roll.ReasonCompleted, "2 nodes", 2},
		"a crashing app":   {acksim.NodeDefect{CrashingPods: podsLabelled("shop")}, roll.ReasonWorkloadsNotReady, "CrashLoopBackOff", 1},
		"a broken network": {acksim.NodeDefect{NoNetwork: true}, roll.ReasonNodesNotReady, "network", 1},
	}, func(t *testing.T, v variant) {
		s := newDrainSite(t, 2)
		// An evicted pod has nowhere to go until its own node is back.
		s.run(drainApp{name: "shop", replicas: 2, pod: onePerHost})
		s.mayWait = func(pod *corev1.Pod) bool {
			return s.whileCordoned(pod) || v.defect.NoNetwork || len(instances(s.Rig, isReady)) < 2
		}
		s.Sim.SpoilNodes(v.defect)
		s.edit(image("m-new"))
		s.roll(reimages)
		s.wantEnd(v.reason, v.cause)
		if v.reason == roll.ReasonWorkloadsNotReady {
			s.wantEnd(v.reason, "No further node is reimaged")
		}
		s.RunFor(2 * s.Poll)
		wantPool(s.Rig, 2, wasReimaged, v.reimaged)
		wantEqual(s.Rig, "pods that were moved", s.moved(), v.reimaged)
		wantEqual(s.Rig, "serving pods", s.serving("shop"), v.reimaged)
		s.wantUnmarked()
	})
}
