package chaos

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// rollWish is a roll, and the instances that it must have replaced by the time that it is complete.
type rollWish struct {
	name, pool string
	old        []acksim.Node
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
	made := rollWish{fmt.Sprint("roll-", s.rollsMade), wish.name, pool.Nodes}
	s.note("roll %s as %s", wish.name, made.name)
	s.rolls, wish.rolled = append(s.rolls, made), true
	s.Apply(made.manifest())
}

func (s *storm) cancel(i int) {
	s.note("delete %s", s.rolls[i].name)
	s.Delete(s.rolls[i].manifest())
	s.rolls = slices.Delete(s.rolls, i, i+1)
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
		case slices.Contains([]string{roll.ReasonCancelled, roll.ReasonPoolMissing}, status.Conditions[0].Reason):
			s.cancel(i)
		}
	}
}
