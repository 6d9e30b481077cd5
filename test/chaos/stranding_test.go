package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
)

const (
	// stormGrace is the grace period of the rolls that are meant to meet bad nodes.
	stormGrace = 4 * time.Minute
	// returnTakes is how long a failed roll gets, with no faults, to send the pods back.
	returnTakes = 10 * time.Minute
	// deregistration is the default delay, which the storm leaves alone.
	deregistration = 30 * time.Second
)

// trial is what has been seen of a roll since it first opened a batch.
type trial struct {
	poolID string
	// before names the pool's nodes at that time. Any others are the roll's doing.
	before []string
	// open is the number of its open batch, or 0.
	open int
	// failedAt is when it was first seen to have failed, once the faults had stopped.
	failedAt time.Time
	// causes holds the reasons for which the storm has given it cause to fail.
	causes map[string]bool
}

// witness is what the rules about pods and marks remember.
type witness struct {
	// trials are by the roll's name, and the other maps by the node's.
	trials map[string]*trial
	byHand map[string][]string
	// excludedAt is when a node was first seen out of load balancers.
	excludedAt map[string]time.Time
	// working holds the pool of each node that could run pods at the last look, and retired those that a roll has had ACK remove.
	working map[string]string
	retired map[string]bool
	// upset holds the pools in which the storm has ordered pods off their nodes since that look.
	upset map[string]bool
	// tally counts how often each rule had something to judge.
	tally map[string]int
}

func newWitness() witness {
	return witness{
		trials: map[string]*trial{}, byHand: map[string][]string{}, excludedAt: map[string]time.Time{},
		retired: map[string]bool{}, upset: map[string]bool{}, tally: map[string]int{},
	}
}

func unfinished(roll *v1alpha1.NodeRoll) bool {
	return !roll.Status.Phase.Finished() || progressOf(roll).Batch != nil
}

// checksPods reports whether a roll's settings promise that it strands no pod.
func checksPods(roll *v1alpha1.NodeRoll) bool {
	return roll.Spec.Drain != v1alpha1.DrainACK && roll.Spec.Strategy != v1alpha1.RollReimage && ptr.Deref(roll.Spec.VerifyWorkloads, true)
}

// openTrials also runs before each write to ACK, since a slow pass can outlast the arrival of the nodes that it orders.
func (s *storm) openTrials() {
	for _, roll := range s.Rolls() {
		if progressOf(roll).Batch != nil && s.live.trials[roll.Name] == nil {
			pool, _ := s.cloudPool(roll.Spec.NodePoolRef.Name)
			t := &trial{poolID: pool.ID, causes: map[string]bool{}}
			for _, node := range pool.Nodes {
				t.before = append(t.before, node.Name)
			}
			s.live.trials[roll.Name] = t
		}
	}
}

// watchPods runs whenever the pods have settled. When a batch lets go, each workload must have the Ready pods that it had before.
func (s *storm) watchPods() {
	l := s.live
	s.watchNodes()
	s.openTrials()
	open := map[string]int{}
	for _, roll := range s.Rolls() {
		if progressOf(roll).Batch == nil {
			continue
		}
		t := l.trials[roll.Name]
		s.noteCauses(t, s.wishFor(roll.Spec.NodePoolRef.Name))
		open[roll.Name] = progressOf(roll).Batches
		t.open = cmp.Or(t.open, open[roll.Name])
		l.upset[t.poolID] = l.upset[t.poolID] || !checksPods(roll)
	}
	for _, a := range l.apps {
		rolling := false
		for _, t := range l.trials {
			rolling = rolling || t.open > 0 && a.mayUse(t.poolID)
		}
		ready := a.ready(l.pods)
		for poolID, upset := range l.upset {
			if upset && a.mayUse(poolID) {
				a.ran = min(a.ran, ready)
			}
		}
		if !rolling {
			a.ran = ready
		} else if ready < a.ran {
			l.tally["looks at pods that a roll has made unready"]++
		}
	}
	clear(l.upset)
	for name, t := range l.trials {
		if t.open != open[name] { // the next batch may open in the pass that closes this one
			t.open = open[name]
			s.judgeClosedBatch(name, t)
		}
	}
}

// watchNodes finds the pools that have lost a node other than by a roll, or are losing one to a cut.
func (s *storm) watchNodes() {
	l, working := s.live, map[string]string{}
	for _, node := range l.instances {
		if node.Phase == acksim.NodeReady && !node.Draining {
			working[node.Name] = node.PoolID
		}
	}
	for name, poolID := range l.working {
		l.upset[poolID] = l.upset[poolID] || working[name] == "" && !l.retired[name]
	}
	l.working = working
	for _, node := range l.nodes {
		if strings.HasPrefix(node.Annotations[v1alpha1.CordonedByAnnotation], cutPrefix) {
			l.upset[node.Labels[poolLabel]] = true
		}
		if _, out := node.Labels[excluded]; out {
			l.excludedAt[node.Name] = cmp.Or(l.excludedAt[node.Name], s.Clock.Now())
		} else {
			delete(l.excludedAt, node.Name)
		}
	}
}

// noteCauses looks at the nodes and workloads of a rolling pool for what may rightly make the roll fail.
func (s *storm) noteCauses(t *trial, wish *poolWish) {
	l := s.live
	cause := func(given bool, reasons ...string) {
		for _, reason := range reasons {
			t.causes[reason] = t.causes[reason] || given
		}
	}
	till := l.till
	tied := till.poolID == t.poolID
	var largest float64
	for _, node := range l.instances {
		// The shop can land on any pool's bad node, and its budget then allows nothing.
		cause(len(node.CrashingPods) > 0, notReady, timedOut)
		if node.PoolID != t.poolID {
			continue
		}
		unusable := node.NoNetwork || hasStartupTaint(node) || slices.Contains(l.byHand[node.Name], cordoned)
		cause(unusable, badNodes, noRoom, notReady, timedOut)
		// Instances are listed from the oldest.
		cause(tied && till.memoryGiB > 0 && node.InstanceType.MemoryGiB < largest, noRoom)
		largest = max(largest, node.InstanceType.MemoryGiB)
	}
	cause(tied && till.zone != "" && (!wish.balanced || s.limited), noRoom)
	cause(tied && l.upset[t.poolID], noRoom, notReady)
}

func hasStartupTaint(node acksim.Node) bool {
	return slices.ContainsFunc(node.Taints, func(t acksim.Taint) bool { return t.Key == startupTaint })
}

// stranded names a workload that the roll has left short. A pod that crashes on a node which the roll did not add has had its chance.
func (s *storm) stranded(roll string, t *trial) error {
	for _, a := range s.live.apps {
		placed := slices.DeleteFunc(a.podsAmong(s.live.pods), func(pod corev1.Pod) bool {
			node := s.instanceNamed(pod.Spec.NodeName)
			return !serves(pod) && (node.Name == "" || node.PoolID == t.poolID && !slices.Contains(t.before, node.Name))
		})
		if a.mayUse(t.poolID) && len(placed) < a.ran {
			return fmt.Errorf("%s had %d Ready pods, and %s leaves it %d", a.name, a.ran, roll, len(placed))
		}
	}
	return nil
}

func (s *storm) judgeClosedBatch(roll string, t *trial) {
	wish := s.owners[t.poolID]
	if wish == nil || !wish.declared || wish.released && wish.observed {
		return // the batch is dropped with its pool
	}
	s.object("stranding", s.stranded(roll, t))
	if till := s.live.till; till.poolID == t.poolID && till.ran > 0 {
		s.live.tally["batches closed under a tied workload"]++
	}
	for _, node := range s.live.nodes {
		if node.Annotations[v1alpha1.CordonedByAnnotation] == roll {
			s.object("marks", fmt.Errorf("%s has closed its batch, and left %s cordoned", roll, node.Name))
		}
	}
}

// sendingBack reports whether a failed roll still has time to get the pods running again, before a person deletes it.
func (s *storm) sendingBack(roll *v1alpha1.NodeRoll) bool {
	if s.live == nil || s.live.trials[roll.Name] == nil || s.live.trials[roll.Name].open == 0 {
		return false
	}
	t := s.live.trials[roll.Name]
	if s.rollNamed(roll.Name).stopped() {
		return true
	}
	err := s.stranded(roll.Name, t)
	if t.failedAt = cmp.Or(t.failedAt, s.Clock.Now()); err != nil && s.Clock.Since(t.failedAt) < returnTakes {
		return true
	}
	s.object("stranding", err)
	return false
}

// judgeRemoval checks that a node which the operator has drained was out of load balancers for the delay before it goes.
func (s *storm) judgeRemoval(w rules.Write, pool *poolWish) error {
	b := s.openBatch(pool)
	var evicting bool
	for _, roll := range s.Rolls() {
		evicting = evicting || roll.Name == b.roll && roll.Spec.Drain != v1alpha1.DrainACK
	}
	var err error
	for _, node := range w.Pool().Nodes {
		reimaged := w.Reimages() && slices.Contains(w.Reimaged(), node.Name)
		if !reimaged && !slices.Contains(w.Removed(), node.InstanceID) {
			continue
		}
		byRoll := reimaged || slices.Contains(b.removing, node.InstanceID)
		s.live.retired[node.Name] = byRoll && !reimaged
		// ACK drains the surge that a roll gives back.
		t := s.live.trials[b.roll]
		replaced := byRoll && evicting && (reimaged || t != nil && slices.Contains(t.before, node.Name))
		if node.Phase != acksim.NodeReady || !replaced && (reimaged || w.Query.Get("drain_node") == "true") {
			continue
		}
		s.live.tally["nodes released after a drain"]++
		if since, out := s.live.excludedAt[node.Name]; !out || s.Clock.Since(since) < deregistration {
			err = fmt.Errorf("%s has not been out of load balancers for %v", node.Name, deregistration)
		}
	}
	return err
}
