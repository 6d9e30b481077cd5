package plan

import (
	"cmp"
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
	"poolkeeper.dev/poolkeeper/internal/sizing"
)

// Disturbance is the set of things that an action disturbs.
type Disturbance uint8

// The disturbances.
const (
	Nothing Disturbance = 1 << iota
	AddsNodes
	RestartsNodes
	// EvictsPods is for pods that are moved or restarted though nobody asked for fewer nodes.
	EvictsPods
	RemovesNodes
	RestartsControlPlane
	Destroys

	Anything = Destroys<<1 - 1
)

// Gate is a guard that every action with one of its disturbances has to pass, whichever stage asked for the action.
type Gate struct {
	Meets Disturbance
	// Check returns why the action must wait, or nil.
	Check func(Situation, Action) *hold.Hold
}

// gates is the table. Its order is that of the holds in status.
var gates = []Gate{
	{Anything, pauseGate},
	{Anything, tenantGate},
	{Anything, rolloutGate},
	{Anything, replacementGate},
	{Anything, busyGate},
	{Anything, unknownGate},
	{RestartsNodes | EvictsPods | RestartsControlPlane, windowGate},
	{AddsNodes, limitsGate},
	{AddsNodes, conflictGate},
	{RemovesNodes, billingGate},
	{RestartsNodes | EvictsPods, turnGate},
}

// Situation is what a gate may look at.
type Situation struct {
	facts
	calendar *schedule.Calendar
	staged   staging
	// pool is nil in a cluster's plan.
	pool *PoolState
	size sizing.Result
	// roll is the pool's current one, if it has any.
	roll *v1alpha1.NodeRoll
}

// admit passes each action through the gates. Only an action that it has admitted is ever performed.
func admit(s Situation, wanted Result) Result {
	wanted.Actions = slices.Clone(wanted.Actions)
	for i, action := range wanted.Actions {
		holds := askGates(s, action)
		wanted.Actions[i].holds, wanted.Actions[i].admitted = holds, len(holds) == 0
		switch {
		case action.IsCall(): // choose reports the holds of calls
		case len(holds) > 0:
			wanted = merge(wanted, Result{Holds: holds})
		case action.then != nil:
			wanted = merge(wanted, *action.then)
		}
	}
	return wanted
}

// askGates returns an action's holds. It stops at the first that is not Polled, since polling cannot help while that one lasts.
func askGates(s Situation, a Action) (holds []*hold.Hold) {
	for _, gate := range slices.Concat(gates, s.Gates) {
		if gate.Meets&cmp.Or(a.Disturbs, Nothing) == 0 {
			continue
		}
		if h := gate.Check(s, a); h != nil {
			if holds = append(holds, h); h.Kind != hold.Polled {
				return holds
			}
		}
	}
	return append(holds, a.holds...)
}

// pauseGate lets only kubeconfigs through, which would otherwise expire under the tools that use them.
func pauseGate(s Situation, a Action) *hold.Hold {
	if !s.paused() || a.IsKubeconfig() || outranksPause(s, a) {
		return nil
	}
	what := "the step to "
	if a.IsCall() {
		what = "the call to "
	}
	return hold.Wait(v1alpha1.ReasonPaused, "Paused before %s, because %s. `kubectl poolkeeper resume` lifts a pause", what+a.Summary, s.pausedBy)
}

func isPause(h *hold.Hold) bool { return h.Reason == v1alpha1.ReasonPaused }

// busyGate holds calls while ACK works on the resource, and holds a pool's calls and batches until its control plane is ready.
func busyGate(s Situation, a Action) *hold.Hold {
	switch {
	case a.IsCall() && s.busy != nil:
		return s.busy
	case s.pool == nil || !a.IsCall() && !is[OpenBatch](a):
		return nil
	}
	cluster, cloud := s.pool.Cluster, s.pool.ControlPlane
	var what string
	switch {
	case cloud == nil:
		what = "exist"
	case s.Deleting() && broken(cloud.State):
		return nil
	case !InService(cloud.State) || cloud.State == stateUpgrading:
		what = fmt.Sprintf("leave the state %q", cloud.State)
	case cluster.Status.ObservedGeneration != cluster.Generation:
		what = "take up its latest edit"
	case UpgradesCluster(cluster.Status.Task):
		what = "finish its upgrade"
	case cluster.DeletionTimestamp != nil && s.pool.Found == nil:
		what = "be declared again, as it is being deleted"
	default:
		return nil
	}
	return hold.Poll(v1alpha1.ReasonWaitingForCluster, "Waiting for the cluster %s to %s", cluster.Name, what)
}

// windowGate starts nothing in a freeze or outside the disruption windows. A batch that has begun goes on.
func windowGate(s Situation, a Action) *hold.Hold {
	why := s.calendar.Hold(s.Now)
	if why == "" || a.Begun {
		return nil
	}
	opening := s.calendar.NextOpening(s.Now)
	if !opening.IsZero() {
		why += "; the next chance is " + s.calendar.Local(opening)
	}
	if !is[OpenBatch](a) { // a roll's own status says what waits
		why = "Waiting to " + a.Summary + ", because " + why
	}
	return &hold.Hold{Reason: v1alpha1.ReasonWaitingForWindow, Message: why, Until: opening}
}

// limitsGate keeps a pool within the room that the cluster's resourceLimits give it.
func limitsGate(s Situation, a Action) *hold.Hold {
	if is[OpenBatch](a) {
		return s.size.Limits.Surge
	}
	return s.size.Limits.Check(a.Leaves)
}

// conflictGate creates no pool in a cluster that may be the wrong one.
func conflictGate(s Situation, a Action) *hold.Hold {
	if a.Intent == nil || s.pool.ControlPlane == nil || !ClusterSubject(s.pool.Cluster).StalledBy(v1alpha1.ReasonConflict) {
		return nil
	}
	return hold.Stall(v1alpha1.ReasonClusterStalled, "The pool is not created while the ManagedCluster %s has a Conflict, since it may name the wrong cluster", s.pool.Cluster.Name)
}

// billingGate removes subscription instances, which stay billed outside any pool, only when an edit or a deletion asks for that.
func billingGate(s Situation, a Action) *hold.Hold {
	if !a.Prepaid || !s.size.Outgrown {
		return nil
	}
	path := fields.PathDesiredSize
	if fields.FoundSize(*s.pool.Found).Auto() {
		path = fields.PathMaxInstances
	}
	return hold.Stall(v1alpha1.ReasonInstancesStillBilled, "Cutting the pool back would leave subscription instances billed outside any pool, and no edit asked for that. "+
		"To keep them, set %s to %d and leave it out of ignoreFields. To give them up, do that and then lower it", path, s.pool.Found.Status.TotalNodes)
}

// turnGate lets only one of a cluster's pools upgrade, and only one roll run, at a time.
func turnGate(s Situation, a Action) *hold.Hold {
	switch {
	case is[OpenBatch](a) && s.pool.RollAhead != "":
		return roll.Behind(s.pool.RollAhead)
	case !a.UpgradesPool() || s.pool.UpgradeAhead == "":
		return nil
	case s.Guest: // it does not learn the names of other pools
		return hold.Poll(v1alpha1.ReasonWaitingForPools, "Waiting for the upgrade of another pool")
	}
	return hold.Poll(v1alpha1.ReasonWaitingForPools, "Waiting for the upgrade of the pool %s", s.pool.UpgradeAhead)
}
