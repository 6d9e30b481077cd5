package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// object fails the test at the first breach of each rule. The storm goes on, so that one fault hides no other.
func (s *storm) object(rule string, err error) {
	if err != nil && !s.broken[rule] {
		s.broken[rule] = true
		s.note("  BROKEN: %s", rule)
		s.T.Errorf("+%v rule %q: %v", s.Clock.Since(s.start), rule, err)
	}
}

// watch judges each write at the moment that it reaches ACK, against the pools as they were just before.
func (s *storm) watch(point rig.Point) {
	if s.fleet != nil && point.Cloud {
		s.object("stages", s.fleet.watch())
	}
	if !point.Cloud || rules.Reads(point.What) {
		return
	}
	if !point.After {
		if s.before = s.clusterPools(); s.live != nil {
			s.openTrials()
		}
		return
	}
	calls := s.Sim.Writes()
	for _, call := range calls[s.audited:] {
		s.note("  %s %s %s%s: accepted %v, status %d %s", call.Action, call.PoolID, call.Query.Encode(), call.Body, call.Accepted, call.Status, call.Code)
		if s.fleet == nil || !s.fleet.has(call.ClusterID) {
			s.judge(rules.Write{Call: call, Pools: s.before})
		}
	}
	s.audited = len(calls)
}

func (s *storm) judge(w rules.Write) {
	pool := s.wishOf(w.Pool())
	if pool != nil && w.PoolID != "" {
		s.owners[w.PoolID] = pool
	}
	object := func(rule string, err error) {
		if err != nil {
			s.object(rule, fmt.Errorf("%s: %w", w.Action, err))
		}
	}
	object("limits", s.judgeLimits(w, pool))
	object("pause", s.judgePause(pool))
	object("windows", s.judgeWindows(w, pool))
	object("batches", s.judgeRollWrite(w, pool))
	object("ownership", errors.Join(s.judgeTarget(w, pool), s.judgeMode(pool)))
	object("repairs", s.judgeRepair(w, pool))
	object("soak", s.judgeOldRemoval(w, pool))
	object("going back", s.judgeSuccessorRemoval(w, pool))
	object("upgrades", s.upgrades.Judge(w))
	if s.gated && w.Disrupts() {
		object("gate", errors.New("the gate refuses every disruption"))
	}
	if pool != nil {
		object("cuts", s.judgeCut(w, pool))
		object("budgets", s.judgeBudgets(w, pool))
	}
	if pool != nil && s.live != nil {
		object("load balancers", s.judgeRemoval(w, pool))
	}
}

// judgePause is for any write to a pool, its nodes or its placeholders, or with nil to the cluster.
func (s *storm) judgePause(pool *poolWish) error {
	switch {
	case s.cluster.paused:
		return errors.New("the cluster is paused")
	case pool != nil && pool.paused:
		return fmt.Errorf("%s is paused", pool.name)
	}
	return nil
}

// judgeMode is likewise.
func (s *storm) judgeMode(pool *poolWish) error {
	switch {
	case pool == nil && s.cluster.observed:
		return errors.New("the cluster is only observed")
	case pool != nil && (pool.observed || pool.letGo):
		return fmt.Errorf("%s is only observed, or has been released", pool.name)
	}
	return nil
}

func (s *storm) judgeWindows(w rules.Write, pool *poolWish) error {
	calendar := s.cluster.calendar
	if pool != nil {
		calendar = s.calendarOf(pool)
	}
	if what := w.Restarts(); what != "" && calendar.holds(s.Clock.Now()) {
		return fmt.Errorf("it restarts %s in a freeze or outside the windows", what)
	}
	return nil
}

func (s *storm) judgeTarget(w rules.Write, pool *poolWish) error {
	text := w.ClusterID + w.PoolID + w.Query.Encode() + w.Body
	if i := slices.IndexFunc(s.bystanders, func(id string) bool { return strings.Contains(text, id) }); i >= 0 {
		return fmt.Errorf("it names the bystander %s", s.bystanders[i])
	}
	if pool != nil {
		s.cloudPool(pool.name)
	}
	switch {
	case w.Action == "CreateCluster":
		s.cloudCluster()
	case w.Action == "DeleteCluster" && (!s.cluster.deleted || len(w.Pools) > 0):
		return fmt.Errorf("the cluster has %d pools, and its object is deleted: %v", len(w.Pools), s.cluster.deleted)
	case pool == nil:
	case w.Action == rules.CreatePool && !pool.declared:
		return errors.New("the pool's object is deleted")
	case w.Action == rules.DeletePool && (pool.declared && !w.Remakes() || pool.orphaned):
		return errors.New("the pool is still declared, or is to stay")
	}
	return nil
}

// judgeCut checks how many nodes a declared pool is left with.
func (s *storm) judgeCut(w rules.Write, pool *poolWish) error {
	nodes := w.Pool().Nodes
	if !pool.declared || w.Takes() == 0 {
		return nil
	}
	// A cut stops at the maximum. A roll also takes nodes from a pool that is within its bounds.
	least, floor, _ := extremes(s.inForce(pool))
	if pool.rolled {
		floor = least
	}
	if b := s.openBatch(pool); b.roll != "" && s.limited {
		floor = min(floor, len(nodes)-b.surge) // the limits may have kept the pool below its size
	}
	left := len(nodes) - w.Takes()
	switch {
	case pool.prepaid && (!pool.lowered || left < pool.most):
		return fmt.Errorf("it takes %d of %d subscription nodes from %s (%s), which the spec did not ask for", w.Takes(), len(nodes), pool.name, s.circumstances(pool))
	case left == 0 && pool.most > 0 && slices.ContainsFunc(nodes, func(n acksim.Node) bool { return n.Name == s.ownNode }):
		return fmt.Errorf("it empties %s (%s), which runs the operator", pool.name, s.circumstances(pool))
	case left < floor:
		return fmt.Errorf("it takes %d of %d nodes from %s (%s), which is to keep %d", w.Takes(), len(nodes), pool.name, s.circumstances(pool), floor)
	}
	return nil
}

// judgeBudgets checks that nodes go undrained only in shutdown hours, or with a cluster that really is going.
func (s *storm) judgeBudgets(w rules.Write, pool *poolWish) error {
	going := s.cluster.deleted && !slices.ContainsFunc(w.Pools, func(other acksim.Pool) bool {
		wish := s.wishOf(other)
		return wish == nil || wish.declared
	})
	switch {
	case going, s.shutDown(pool) && !pool.prepaid:
	case w.Unnamed() > 0:
		return fmt.Errorf("it has ACK take %d nodes of %s (%s) whatever their drain does", w.Unnamed(), pool.name, s.circumstances(pool))
	case w.Action == rules.RemoveNodes && w.Query.Get("drain_node") != "true":
		return s.drained(w)
	}
	return nil
}

// circumstances names, for a failure's message, whatever has a say in a pool's size.
func (s *storm) circumstances(pool *poolWish) string {
	facts, roll := []string{fmt.Sprint("declared ", pool.bounds)}, s.openBatch(pool).roll
	for fact, holds := range map[string]bool{
		"deleted": !pool.declared, "cluster deleted": s.cluster.deleted, "released": pool.released, "temporary size": s.temporary(pool),
		"override of " + fmt.Sprint(pool.override.size): !pool.override.until.IsZero(), "in " + roll: roll != "", "forged": s.rollNamed(roll).forged,
	} {
		if holds {
			facts = append(facts, fact)
		}
	}
	slices.Sort(facts)
	return strings.Join(facts, ", ")
}
