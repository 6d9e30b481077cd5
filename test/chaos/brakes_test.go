package chaos

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func (s *storm) togglePause(pool *poolWish) {
	pool.paused = !pool.paused
	s.note("%s is paused: %v", pool.name, pool.paused)
	s.Annotate(s.Pool(pool.key()), v1alpha1.PausedAnnotation, fmt.Sprint(pool.paused))
}

func (s *storm) toggleClusterPause() {
	s.cluster.paused = !s.cluster.paused
	s.note("the cluster is paused: %v", s.cluster.paused)
	s.Annotate(s.Cluster("prod"), v1alpha1.PausedAnnotation, fmt.Sprint(s.cluster.paused))
}

// pauseAwhile pauses the cluster, the pool or its roll, often in the middle of a pass, and mostly resumes it.
func (s *storm) pauseAwhile(pool *poolWish) {
	paused, toggle := s.cluster.paused, s.toggleClusterPause
	switch kind, roll := s.dice.IntN(4), s.rollOf(pool); {
	case kind == 0:
		paused, toggle = pool.paused, func() { s.togglePause(pool) }
	case kind == 1 && roll != nil:
		inSpec := s.dice.IntN(2) == 0
		paused, toggle = roll.stopped(), func() { s.toggleRollPause(roll, inSpec) }
	}
	s.ambush, s.ambushAfter = toggle, s.dice.IntN(3)
	if s.dice.IntN(3) > 0 {
		s.RunUpTo(s.Poll, func() bool { return s.ambush == nil })
	}
	if s.ambush != nil {
		s.ambush = nil
		toggle()
	}
	if !paused && s.dice.IntN(3) > 0 {
		s.RunFor(s.Poll / 2)
		toggle()
	}
}

// springAmbush stores the waiting pause while a pool's pass reads from ACK.
func (s *storm) springAmbush(point rig.Point) {
	if s.ambush == nil || !point.Cloud || !point.After || !slices.Contains([]string{"DescribeClusterNodePoolDetail", "DescribeClusterNodes"}, point.What) {
		return
	}
	if s.ambushAfter--; s.ambushAfter < 0 {
		s.note("during %s:", point.What)
		toggle := s.ambush
		s.ambush = nil
		toggle()
	}
}

func (s *storm) toggleMode(pool *poolWish) {
	pool.observed, pool.wasObserved = !pool.observed, true
	s.apply(pool)
}

// release gives up a pool that the object is known to hold.
func (s *storm) release(wish *poolWish) {
	if pool, exists := s.cloudPool(wish.name); !exists || wish.observed || s.Pool(wish.key()).Status.NodePoolID != pool.ID {
		return
	}
	s.reviewRoom()
	s.note("release %s", wish.name)
	wish.released = true
	s.Annotate(s.Pool(wish.key()), v1alpha1.ReleaseAnnotation, "true")
}

// dropReleased deletes an object that has let go of its pool, which must stay, and then the pool in the console.
func (s *storm) dropReleased(wish *poolWish) {
	if !wish.letGo || wish.paused || s.cluster.paused {
		return
	}
	s.note("delete %s, and then its pool in the console", wish.name)
	s.Delete(wish.manifest())
	s.AwaitGone(wish.name)
	pool, exists := s.cloudPool(wish.name)
	if !exists || pool.Tags[v1alpha1.OwnerTag] != "" {
		s.T.Fatalf("the released %s is in the cloud: %v, with the tags %v", wish.name, exists, pool.Tags)
	}
	s.Must(s.Sim.DeletePool(pool.ID))
	wish.forget()
}

// annotateAgain puts back what people had set, after a replace.
func (s *storm) annotateAgain(pool *poolWish) {
	if s.cluster.paused {
		s.Annotate(s.Cluster("prod"), v1alpha1.PausedAnnotation, "true")
	}
	if pool.paused {
		s.Annotate(s.Pool(pool.key()), v1alpha1.PausedAnnotation, "true")
	}
	if override := pool.override.annotation(); override != "" {
		s.Annotate(s.Pool(pool.key()), v1alpha1.OverrideAnnotation, override)
	}
	for _, roll := range s.rolls {
		if roll.pool == pool && roll.paused {
			s.Annotate(s.Roll(roll.key()), v1alpha1.PausedAnnotation, "true")
		}
	}
}
