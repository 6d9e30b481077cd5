package operator

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

const agentNotReady = "node.cilium.io/agent-not-ready"

// withStartupTaint has a pool whose agent lifts a taint from each node a while after it joins.
func withStartupTaint(t *testing.T, size int) *drainSite {
	s := emptyDrainSite(t)
	s.grant(shippedRights(s.Rig))
	s.Sim.SetStartupTaints(10*time.Second, agentNotReady)
	s.open(size, "kubernetesConfig: {taints: [{key: "+agentNotReady+", value: 'true', effect: NoExecute}]}")
	s.RunFor(10 * time.Second)
	s.settle()
	return s
}

func TestAStartupTaintThatIsNeverLiftedEvictsNothing(t *testing.T) {
	s := withStartupTaint(t, 3)
	s.run(drainApp{name: "shop", replicas: 3})
	s.Sim.SpoilNodes(acksim.NodeDefect{StuckTaint: agentNotReady})
	s.roll()
	s.wantEnd(roll.ReasonNodesNotReady, agentNotReady)
	s.AwaitStalled("web", v1alpha1.ReasonRollStalled)
	s.wantUntouched()
	s.wantServing("shop")
	s.deleteRoll()
	s.wantRestored()
}

func TestARollWaitsForAStartupTaintToBeLifted(t *testing.T) {
	s := withStartupTaint(t, 1)
	s.run(drainApp{name: "shop"})
	s.roll()
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonAdding, agentNotReady)
	s.wantUntouched()
	s.wantReplaced()
	s.wantServing("shop")
}

func TestNewNodesWithoutTheirGPUsEvictNothing(t *testing.T) {
	s := newDrainSite(t, 2, ofTypes("ecs.gn7i-c8g1.2xlarge"))
	s.run(drainApp{name: "infer", replicas: 2, container: "resources: {limits: {nvidia.com/gpu: 1}}"})
	s.Sim.SpoilNodes(acksim.NodeDefect{NoGPUs: true})
	s.roll("batchSizePercentage: 100", "onFailure: RemoveNewNodes")
	s.wantEnd(roll.ReasonNodesNotReady, "nvidia.com/gpu")
	awaitNodes(s.Rig, 2)
	s.wantUntouched()
	s.wantUnmarked()
	s.wantServing("infer")
}

type badImage struct {
	defect acksim.NodeDefect
	cause  string
}

var badImages = map[string]badImage{
	"no network":      {acksim.NodeDefect{ImageID: "m-new", NoNetwork: true}, "network"},
	"a DaemonSet":     {acksim.NodeDefect{ImageID: "m-new", CrashingPods: podsLabelled("agent")}, "/agent"},
	"a foreign taint": {acksim.NodeDefect{ImageID: "m-new", StuckTaint: "example.com/driver"}, "example.com/driver"},
}

func rollToBadImage(t *testing.T, bad badImage) *drainSite {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"}, daemon("agent"))
	s.Sim.SpoilNodes(bad.defect)
	s.edit(image("m-new"))
	s.roll()
	return s
}

func TestNewNodesOnABadImageDoNotCount(t *testing.T) {
	eachVariant(t, badImages, func(t *testing.T, bad badImage) {
		s := rollToBadImage(t, bad)
		s.wantEnd(roll.ReasonNodesNotReady, bad.cause)
		s.wantUntouched()
		s.wantServing("shop")
	})
}

func TestNewNodesThatAreMendedInTimeCount(t *testing.T) {
	s := rollToBadImage(t, badImages["a DaemonSet"])
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonAdding, "/agent", "CrashLoopBackOff")
	s.Sim.MendNodes()
	s.wantReplaced()
	s.wantServing("shop")
}
