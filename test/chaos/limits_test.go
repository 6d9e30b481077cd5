package chaos

import (
	"fmt"
	"time"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
)

// room is what a pool may go back to whatever the limits say.
type room struct {
	// size is the most that it has had, or had room for, since it was last at its declared size.
	size int
	// away means that it has since had a temporary size, or lost its bounds on the way to a fixed size.
	away bool
}

// setLimit leaves some vCPUs, or the memory that goes with them, on top of what the cluster holds.
func (s *storm) setLimit(spare int) {
	s.reviewRoom()
	held := rules.NewLedger().Total(s.clusterPools(), "", rules.Shape{})
	s.cluster.limit = rules.Resources{VCPU: max(1, held.VCPU+spare)}
	if s.dice.IntN(4) == 0 {
		s.cluster.limit = rules.Resources{MemoryGiB: max(1, held.MemoryGiB+4*spare)}
	}
	s.limited = true
	s.applyCluster()
}

func (s *storm) removeLimit() {
	s.cluster.limit = rules.Resources{}
	s.applyCluster()
}

func (s *storm) editLimit() {
	if s.cluster.limit != (rules.Resources{}) && s.dice.IntN(4) == 0 {
		s.removeLimit()
	} else {
		s.setLimit(pick(s.dice, -4, 0, 4, 8, 16, 32))
	}
}

func (s *storm) clusterPools() []acksim.Pool {
	if cluster, exists := s.cloudCluster(); exists {
		return s.Sim.Pools(cluster.ID)
	}
	return nil
}

// behindItsBack notes, before an edit in the console, what the operator will take the pool to be until its next sweep.
func (s *storm) behindItsBack(id string, shape rules.Shape) {
	if earlier, unseen := s.ledger.Unseen[id]; !unseen || shape.Size < earlier.Size {
		s.ledger.Unseen[id] = shape
	}
	s.listedBy = s.Clock.Now().Add(s.listLag + time.Minute)
}

// reviewRoom runs before whatever may change the room in the cluster.
func (s *storm) reviewRoom() { s.reviewRoomOf(s.clusterPools()) }

func (s *storm) reviewRoomOf(pools []acksim.Pool) {
	if s.SweptAt("prod").After(s.listedBy) {
		clear(s.ledger.Unseen)
	}
	for _, pool := range pools {
		wish := s.wishOf(pool)
		if wish == nil {
			continue
		}
		kept, shape := s.rooms[pool.ID], rules.ShapeOf(pool)
		if s.ledger.Fits(pools, pool.ID, shape, rules.Shape{Size: wish.most, Node: shape.Node}) {
			kept.size = max(kept.size, wish.most)
		}
		switch {
		case s.temporary(wish), shape.Autoscaled && !wish.autoscaled:
			kept.away = true
		case shape.Size == wish.most && pool.State == "active":
			kept = room{}
		}
		kept.size = max(kept.size, shape.Size)
		s.rooms[pool.ID] = kept
	}
}

// judgeLimits is rule 1. The wish is nil for a write to the cluster.
func (s *storm) judgeLimits(w rules.Write, wish *poolWish) error {
	if wish == nil {
		return nil
	}
	s.reviewRoomOf(w.Pools)
	batch := s.openBatch(wish)
	granted := batch.asked
	if kept := s.rooms[w.PoolID]; kept.away {
		if batch.begun {
			kept.size += batch.surge
		}
		granted = max(granted, kept.size)
	}
	if err := s.ledger.Judge(w, granted); err != nil {
		return fmt.Errorf("%s (%s): %w", wish.name, s.circumstances(wish), err)
	}
	if grows(w) {
		batch.asked = max(batch.asked, w.Leaves().Size)
	}
	if w.Action == rules.CreatePool && w.Accepted {
		s.reviewRoomOf(s.Sim.Pools(w.ClusterID))
	}
	return nil
}

// grows reports whether a write raises the size or the maximum of a pool that exists.
func grows(w rules.Write) bool {
	pool := w.Pool()
	return w.Action == rules.ModifyPool && w.Leaves().Size > max(rules.ShapeOf(pool).Size, len(pool.Nodes))
}
