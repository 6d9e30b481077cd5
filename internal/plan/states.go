package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// ACK's states that the planner tells apart. The set is open: any other means busy.
const (
	stateInitial   = "initial"
	stateActive    = "active"
	stateRunning   = "running"
	stateFailed    = "failed"
	stateUpdating  = "updating"
	stateUpgrading = "upgrading"
	stateDeleting  = "deleting"
	stateDeleted   = "deleted"
)

func deleteFailed(state string) bool { return state == "delete_failed" || state == "deleted_failed" }

// broken reports whether a resource stays out of service until someone acts.
func broken(state string) bool {
	return deleteFailed(state) || slices.Contains([]string{stateFailed, "inactive", "unavailable"}, state)
}

// InService reports whether a resource in this state serves, busy or not.
func InService(state string) bool {
	return !broken(state) && !slices.Contains([]string{"", stateInitial, stateDeleting, stateDeleted}, state)
}

// ClusterGone reports whether a cluster that ACK still describes is in fact deleted.
func ClusterGone(state string) bool { return state == stateDeleted }

// clusterIdle reports whether ACK is doing nothing to the control plane. Work on nodes shows in
// the cluster's state too, and an autoscaler may keep it there.
func clusterIdle(state string) bool {
	return broken(state) || slices.Contains([]string{stateRunning, "scaling", "removing", "draining"}, state)
}

// Bearing is the part of a cluster that its pools' plans depend on.
type Bearing struct {
	inService, broken, upgrading, protected bool
	version                                 string
}

// BearingOf reduces a cluster to its Bearing.
func BearingOf(cluster wire.Cluster) Bearing {
	return Bearing{
		inService: InService(cluster.State), broken: broken(cluster.State), upgrading: cluster.State == stateUpgrading,
		protected: ptr.Deref(cluster.DeletionProtection, false), version: cluster.CurrentVersion,
	}
}

func poolIdle(state string) bool { return state == stateActive || broken(state) }

// awaitState accounts for a resource that is out of service, and reports whether it is in service.
func (s *session) awaitState() bool {
	switch state := s.status.State; {
	case broken(state):
		s.block(v1alpha1.ReasonResourceFailed, "ACK reports the %s as %q. %s", s.Noun, state,
			cmp.Or(s.taskFailure(), "Look up the cause in the console, then correct the spec or delete the "+s.Noun))
	case state == stateInitial:
		s.watch(v1alpha1.ReasonCreating, "ACK is creating the %s", s.Noun)
	case !InService(state):
		s.watch(v1alpha1.ReasonBusy, "ACK reports the %s as %q", s.Noun, state)
	default:
		return true
	}
	return false
}

func (s *session) busyIn(state string) *Note {
	return &Note{v1alpha1.ReasonBusy, fmt.Sprintf("Waiting for the %s to leave the state %q", s.Noun, state)}
}

// awaitUnseenTask delays Ready while ACK applies a change: after a lost reply the new values may show before
// the task ends. What is Ready already stays so, since the work is then someone else's.
func (s *session) awaitUnseenTask() {
	changing := s.status.State == stateUpdating || s.status.State == stateUpgrading
	if changing && s.Managing() && !s.Settled() && !s.Deleting() && len(s.plan.Waits) == 0 {
		s.await(*s.busyIn(s.status.State))
	}
}
