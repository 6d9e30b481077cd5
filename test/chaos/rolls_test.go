package chaos

import (
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// rollWish is a roll, and the instances that it must have replaced by the time that it is complete.
type rollWish struct {
	name, pool string
	old        []acksim.Node
	completed  bool
}

func (w rollWish) manifest() string {
	return rig.RollYAML(w.name, w.pool, "{drain: ACK, batchSizePercentage: 50}")
}

// roll starts a roll of the pool, or cancels the one that it has.
func (s *storm) roll(wish *poolWish) {
	if i := slices.IndexFunc(s.rolls, func(r rollWish) bool { return r.pool == wish.name }); i >= 0 && s.dice.IntN(2) == 0 {
		s.cancel(i)
		return
	}
	pool, _ := s.cloudPool(wish.name)
	s.rollsMade++
	made := rollWish{name: fmt.Sprint("roll-", s.rollsMade), pool: wish.name, old: pool.Nodes}
	s.note("roll %s as %s", wish.name, made.name)
	s.rolls, wish.rolled = append(s.rolls, made), true
	s.Apply(made.manifest())
}

func (s *storm) cancel(i int) {
	s.note("delete %s", s.rolls[i].name)
	s.Delete(s.rolls[i].manifest())
	s.rolls = slices.Delete(s.rolls, i, i+1)
}

// auditRolls checks that no roll runs again once it has completed.
func (s *storm) auditRolls() {
	for i, wish := range s.rolls {
		phase := s.Roll(wish.name).Status.Phase
		if wish.completed && phase != v1alpha1.RollCompleted && phase != "" && !s.outlivedItsPool(wish) {
			s.T.Fatalf("%s had completed, and is now %s", wish.name, phase)
		}
		s.rolls[i].completed = wish.completed || phase == v1alpha1.RollCompleted
	}
}

// outlivedItsPool reports whether a roll was restored with a record of a pool that is gone, and rightly stalled for that.
func (s *storm) outlivedItsPool(wish rollWish) bool {
	object := s.Roll(wish.name)
	record := object.Annotations[v1alpha1.RollProgressAnnotation]
	return s.Has(v1alpha1.ConditionStalled, wish.name) == nil && object.Status.Conditions[0].Reason == roll.ReasonProgressDamaged &&
		!slices.ContainsFunc(s.Sim.Pools(""), func(pool acksim.Pool) bool { return strings.Contains(record, pool.ID) })
}

// settleRolls checks the completed rolls, and deletes those that lost their pool, as a person would.
func (s *storm) settleRolls() {
	for i, wish := range slices.Backward(s.rolls) {
		status := s.Roll(wish.name).Status
		switch {
		case status.Phase == v1alpha1.RollCompleted:
			for _, node := range s.Sim.Nodes("") {
				if slices.ContainsFunc(wish.old, func(old acksim.Node) bool { return old.InstanceID == node.InstanceID }) {
					s.T.Fatalf("%s is complete, and %s is still there", wish.name, node.InstanceID)
				}
			}
		case s.Has(v1alpha1.ConditionStalled, wish.name) != nil:
		case slices.Contains([]string{roll.ReasonCancelled, roll.ReasonPoolMissing}, status.Conditions[0].Reason), s.outlivedItsPool(wish):
			s.cancel(i)
		}
	}
}
