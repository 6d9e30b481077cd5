package chaos

import (
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// refuseDisruption gives the operator a gate that refuses everything disruptive.
func refuseDisruption(o *controller.Options) {
	o.Gates = []plan.Gate{{
		Meets: plan.RestartsNodes | plan.EvictsPods | plan.RemovesNodes | plan.RestartsControlPlane | plan.Destroys,
		Check: func(plan.Situation, plan.Action) *hold.Hold {
			return hold.Wait("Refused", "The test's gate refuses this")
		},
	}}
}

// closeGate brings the fleet up and restarts the operator behind the gate, in some storms.
func (s *storm) closeGate(seed uint64) {
	if seed%5 != 1 {
		return
	}
	s.declare(s.pools[1])
	s.AwaitReady()
	s.note("the operator restarts behind the gate")
	s.gated = true
	s.Restart()
}

// openGate first gives the operator a spell without faults in which to get past the gate.
func (s *storm) openGate() {
	if s.gated {
		s.RunFor(3 * s.Poll)
		s.note("the operator restarts without the gate")
		s.gated = false
		s.excuseOpenBatches()
		s.Restart()
	}
}
