package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
)

func (w *swap) has(pool *poolWish) bool {
	return w != nil && (pool == w.old || pool == w.next)
}

// sizesOf lists the sizes that a replacement may give a pool, beside its declared one.
func (w *swap) sizesOf(pool *poolWish) (sizes []bounds) {
	if !w.has(pool) {
		return nil
	}
	for least := pool.least; least <= pool.most; least++ {
		sizes = append(sizes, bounds{least, pool.most})
	}
	if pool == w.old {
		sizes = append(sizes, bounds{swapNodes, swapNodes}, bounds{})
	}
	return sizes
}

func (s *storm) oldNodes() []acksim.Node {
	return slices.DeleteFunc(s.Sim.Nodes(s.cluster.id), func(n acksim.Node) bool { return n.PoolID != s.swap.oldID })
}

// openOldNodes counts the old pool's nodes that are Ready and not cordoned.
func (s *storm) openOldNodes() (open int) {
	nodes, err := s.liveNodes()
	if err != nil {
		s.T.Error(err) // this may run on the proxy's goroutine
	}
	for _, instance := range s.oldNodes() {
		closed := slices.ContainsFunc(nodes, func(n corev1.Node) bool { return n.Name == instance.Name && n.Spec.Unschedulable })
		if instance.Phase == acksim.NodeReady && !instance.Draining && !closed {
			open++
		}
	}
	return open
}

func (s *storm) oldPoolIsOpen() error {
	if open := s.openOldNodes(); open < swapNodes {
		return fmt.Errorf("the old pool has %d nodes that take pods; want %d", open, swapNodes)
	}
	return nil
}

// watchSwap runs after each pass, once the pods have settled. It holds the desk to running, and status to the truth.
func (s *storm) watchSwap() {
	w := s.swap
	if w == nil {
		return
	}
	floor, moved := swapNodes, true
	if w.crashes {
		floor-- // the first batch finds that out
	}
	for _, pod := range w.desk.podsAmong(s.live.pods) {
		if moved = moved && s.instanceNamed(pod.Spec.NodeName).PoolID != w.oldID; pod.Spec.NodeName == "" {
			s.object("running", fmt.Errorf("%s has no node to run on", pod.Name))
		}
	}
	if ready := w.desk.ready(s.live.pods); ready < floor {
		s.object("running", fmt.Errorf("the desk has %d Ready pods; want %d", ready, floor))
	}
	if w.movedAt = cmp.Or(w.movedAt, s.Clock.Now()); !moved {
		w.movedAt = time.Time{}
	}
	if w.withdrawn {
		return // status may rightly be a step behind
	}
	says := func(name, reason string) bool { return slices.Contains(s.Saying(reason), name) }
	switch nodes := len(s.oldNodes()); {
	case says(oldName, v1alpha1.ReasonReplaced) && s.Has(v1alpha1.ConditionReady, oldName) == nil, s.Has(v1alpha1.ConditionReady, nextName) == nil:
		if nodes > 0 {
			s.object("status", fmt.Errorf("the old pool still has %d nodes:\n%s", nodes, s.Summary()))
		}
	case says(oldName, v1alpha1.ReasonSoaking):
		if s.live.tally["looks at a soak"]++; !moved || nodes < swapNodes || s.openOldNodes() > 0 {
			s.object("status", fmt.Errorf("the old pool says Soaking with %d nodes, of which %d are open; the desk has left it: %v", nodes, s.openOldNodes(), moved))
		}
	case says(nextName, v1alpha1.ReasonReplacementFailed) && !w.hindered:
		s.object("failures", fmt.Errorf("the storm gave no cause for this: %w", s.Has(v1alpha1.ConditionReady, nextName)))
	case s.Has(v1alpha1.ConditionReady, oldName) == nil:
		if err := s.oldPoolIsOpen(); err != nil {
			s.object("status", fmt.Errorf("the old pool says Ready, but %w", err))
		}
	}
}

func removes(write rules.Write) bool { return write.Takes() > 0 || write.Action == rules.DeletePool }

// judgeSuccessorRemoval lets the successor lose nodes only when its object is deleted, and the old pool is back.
// While it is declared, it may only be made again because it failed with no nodes.
func (s *storm) judgeSuccessorRemoval(write rules.Write, pool *poolWish) error {
	switch {
	case s.swap == nil || pool != s.swap.next || !removes(write):
		return nil
	case pool.declared && write.Remakes():
		return nil
	case pool.declared:
		return errors.New("it takes nodes from the successor")
	}
	return s.oldPoolIsOpen()
}

// judgeOldRemoval lets the old pool's nodes go only when they have had no pods for the soak.
func (s *storm) judgeOldRemoval(write rules.Write, pool *poolWish) error {
	w := s.swap
	switch {
	case w == nil || pool != w.old || !removes(write):
		return nil
	case w.withdrawn:
		return errors.New("it takes nodes from the old pool, though the successor is withdrawn")
	case w.movedAt.IsZero():
		return errors.New("it takes nodes from the old pool while that has pods")
	case s.Clock.Since(w.movedAt) < swapSoak:
		return fmt.Errorf("it takes nodes from the old pool %v after its pods left, and the soak is %v", s.Clock.Since(w.movedAt), swapSoak)
	}
	s.live.tally["writes that removed a replaced pool or its nodes"]++
	return nil
}

// judgeSwapStep is for a mark or an eviction in either pool. A batch begins with its cordon, which a freeze holds.
func (s *storm) judgeSwapStep(e effect, pool *poolWish) error {
	w := s.swap
	switch {
	case pool == w.next && e.kind == eviction:
		return s.oldPoolIsOpen()
	case pool == w.next:
		return nil
	case w.withdrawn:
		return errors.New("the successor is withdrawn")
	case !slices.Contains(e.gained, cordoned):
		return nil
	case s.calendarOf(pool).holds(s.Clock.Now()):
		return fmt.Errorf("the drain of %s begins in a freeze", e.node.Name)
	}
	return nil
}
