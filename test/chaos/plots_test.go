package chaos

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
)

// A plot is a few moves in a row on one pool, which chance alone would seldom line up.
func (s *storm) plot(pool *poolWish) {
	if s.admitStrangers(); !s.enlist(pool) {
		return
	}
	s.awaitSize(pool)
	s.admitStrangers()
	switch draw := s.dice.IntN(12); {
	case pool.prepaid:
		s.plotSubscription(pool)
	case draw < 3, s.live != nil && draw < 9:
		s.plotRoll(pool)
	case draw < 7:
		s.plotGrowth(pool)
	case draw < 9:
		s.plotFreeze(pool)
	case draw == 9:
		s.plotOwnPool(pool)
	case draw == 10:
		s.plotQueue(pool)
	default:
		s.plotUpgrade(pool)
	}
}

// enlist declares a pool with some nodes, and reports whether it could.
func (s *storm) enlist(pool *poolWish) bool {
	if s.Pool(pool.key()) == nil {
		s.declare(pool)
	}
	if !pool.declared || pool.released {
		return false
	}
	if pool.least < 2 {
		s.resize(pool, 2+s.dice.IntN(2))
	}
	return true
}

func (s *storm) besides(pool *poolWish) *poolWish {
	if pool == s.pools[0] {
		return s.pools[1]
	}
	return s.pools[0]
}

// plotQueue pauses a roll that has its turn and no open batch. Another pool's roll has to get past it.
func (s *storm) plotQueue(pool *poolWish) {
	roll := s.startRoll(pool, false)
	s.RunUpTo(4*time.Minute, func() bool { return s.Roll(roll.key()).Status.StartedAt != nil })
	s.toggleRollPause(roll, s.dice.IntN(2) == 0)
	if other := s.besides(pool); s.enlist(other) {
		s.startRoll(other, false)
	}
}

// plotUpgrade has two pools follow the control plane, and loses the reply to the first.
func (s *storm) plotUpgrade(pool *poolWish) {
	if other := s.besides(pool); s.enlist(other) {
		s.awaitSize(other)
	}
	s.Sim.Inject(acksim.Fault{Action: rules.UpgradePool, Kind: acksim.FaultLostReply, Count: 1})
	s.cluster.version = "1.34"
	s.applyCluster()
	s.RunFor(2 * s.Poll)
}

func (s *storm) resize(pool *poolWish, size int) {
	pool.setBounds(bounds{size, size + pool.most - pool.least})
	s.apply(pool)
}

// awaitSize gives the pool a while to come to a size in force.
func (s *storm) awaitSize(wish *poolWish) {
	s.RunUpTo(5*time.Minute, func() bool {
		if wish.paused || wish.observed || s.cluster.paused || s.Has(v1alpha1.ConditionStalled, wish.name) == nil {
			return true
		}
		pool, exists := s.Sim.Pool(s.Pool(wish.key()).Status.NodePoolID)
		_, lowest, highest := extremes(s.inForce(wish))
		size := rules.ShapeOf(pool).Size
		return exists && pool.State == "active" && size >= lowest && size <= highest
	})
}

// plotRoll changes the rules under a roll that has begun.
func (s *storm) plotRoll(pool *poolWish) {
	if s.dice.IntN(4) == 0 {
		s.setLimit(pick(s.dice, 4, 8, 16))
	}
	roll := s.startRoll(pool, false)
	s.RunUpTo(4*time.Minute, func() bool { return s.openBatch(pool).begun })
	switch s.dice.IntN(5) {
	case 0:
		s.setLimit(pick(s.dice, -16, -4, 0))
	case 1:
		s.setLimit(0)
		roll.percentage = 100
		s.applyRoll(roll)
	case 2:
		s.hold(pool)
	default:
		s.pauseAwhile(pool)
	}
	s.RunFor(s.Poll)
}

// plotBadNodes rolls a pool that a workload is tied to, mostly onto nodes that cannot run it, and meddles once the drain has begun.
func (s *storm) plotBadNodes(pool *poolWish) {
	if !s.enlist(pool) {
		return
	}
	for earlier := s.rollOf(pool); earlier != nil; earlier = s.rollOf(pool) {
		s.cancel(earlier)
	}
	if s.dice.IntN(4) > 0 {
		s.spoil(pool)
	}
	if s.dice.IntN(3) == 0 {
		s.markByHand(pool)
	}
	roll := s.drawRoll(pool)
	if roll.shortGrace = true; s.dice.IntN(8) > 0 {
		roll.ackDrains, roll.reimage, roll.unverified = false, false, false
	}
	if s.applyRoll(roll); s.gated {
		return
	}
	s.RunUpTo(2*stormGrace, func() bool {
		return s.Roll(roll.key()).Status.Phase.Finished() || slices.ContainsFunc(s.live.nodes, func(node corev1.Node) bool {
			return node.Annotations[v1alpha1.CordonedByAnnotation] == roll.name
		})
	})
	s.RunFor(s.Poll / 4)
	switch s.dice.IntN(10) {
	case 0:
		s.cancel(roll)
	case 1:
		s.orphan(pool)
	case 2:
		s.markByHand(pool)
	case 3:
		s.hold(pool)
	case 4:
		s.pauseAwhile(pool)
	default:
		s.RunUpTo(stormGrace+s.Poll, func() bool { return s.Roll(roll.key()).Status.Phase.Finished() })
	}
}

// plotGrowth asks for more than the limit allows while a temporary size hides that, and then ends the temporary size.
func (s *storm) plotGrowth(pool *poolWish) {
	s.setLimit(pick(s.dice, 4, 8, 12))
	route := s.dice.IntN(5)
	if route == 0 {
		s.startRoll(pool, true)
		return
	}
	if route == 1 && !pool.observed {
		s.toggleMode(pool)
		s.RunFor(s.Poll / 2)
	}
	if pool.autoscaled || s.dice.IntN(2) == 0 {
		s.editCalendar(pool, func(c *calendar) { c.shutdown = s.drawStretch(true) })
	} else {
		s.setOverride(pool, 1)
	}
	s.awaitSize(pool)
	pool.observed = false
	s.resize(pool, pool.least+4)
	s.RunFor(s.Poll / 2)
	switch route {
	case 2:
		s.release(pool)
	case 3:
		s.holdUpDeletion(pool)
	default:
		s.crossEdge()
	}
	s.RunFor(s.Poll)
}

// holdUpDeletion deletes a pool of a protected cluster, and lifts the protection once its temporary size has ended.
func (s *storm) holdUpDeletion(pool *poolWish) {
	if s.cluster.observed {
		return
	}
	s.cluster.protected = true
	s.applyCluster()
	s.undeclare(pool)
	s.RunFor(s.Poll / 2)
	s.crossEdge()
	s.RunFor(s.Poll)
	s.cluster.protected = false
	s.applyCluster()
}

// plotFreeze makes disruptive edits while they are held.
func (s *storm) plotFreeze(pool *poolWish) {
	s.drawHold(&s.cluster.calendar, true)
	s.applyCluster()
	for range 2 {
		switch s.dice.IntN(5) {
		case 0, 1:
			s.disruptCluster()
		case 2, 3:
			s.disruptPool(pool)
		default:
			s.startRoll(pool, s.dice.IntN(3) > 0)
		}
	}
	s.RunFor(2 * s.Poll)
}

// plotOwnPool moves the operator onto a pool, and asks for that pool to be empty.
func (s *storm) plotOwnPool(wish *poolWish) {
	pool, _ := s.cloudPool(wish.name)
	if len(pool.Nodes) == 0 {
		return
	}
	s.note("the operator restarts on %s", wish.name)
	s.ownNode, wish.hasHosted = pool.Nodes[0].Name, true
	s.Restart()
	if s.dice.IntN(3) == 0 {
		s.editCalendar(wish, func(c *calendar) { c.shutdown = s.drawStretch(true) })
	} else {
		s.setOverride(wish, 0)
	}
	s.RunFor(s.Poll)
}

// plotSubscription gives a subscription pool a size that its spec does not have.
func (s *storm) plotSubscription(wish *poolWish) {
	if s.dice.IntN(2) == 0 {
		s.setOverride(wish, pick(s.dice, 0, wish.most+1))
		s.awaitSize(wish)
		s.RunFor(s.Poll / 2)
		s.crossEdge()
	} else {
		s.resizeInConsole(wish, wish.most+1)
	}
	s.RunFor(2 * s.Poll)
}
