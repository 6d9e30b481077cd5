package plan

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// tick is the finest time that status stores, and so the finest that a plan tells apart.
const tick = time.Microsecond

// Bounds on the time between two looks at something in progress.
const (
	minFollow = 500 * time.Millisecond
	maxFollow = 15 * time.Second
)

// session is the working state of one plan, and carries the rules that clusters and pools share.
type session struct {
	Input
	Subject
	// status and statusID point into the next status, which starts as a copy of the stored one.
	status   *v1alpha1.ResourceStatus
	statusID *string
	plan     Plan

	applied map[string]string
	paused  bool
	// ended is a task that closed in this pass and whose result is still to be checked.
	ended *v1alpha1.Task
	// synced is the verdict of the diff; nil when there was none.
	synced *Note
	// undisturbed keeps the stored conditions, because nothing new is known.
	undisturbed bool
	// serving is what Ready says when nothing is pending.
	serving Note
}

func newSession(in Input, subject Subject, status *v1alpha1.ResourceStatus, statusID *string) *session {
	in.Now = in.Now.Truncate(tick)
	s := &session{
		Input: in, Subject: subject, status: status, statusID: statusID,
		applied: Applied(subject.Object), paused: Paused(subject.Object),
	}
	if subject.SpecID != "" && subject.SpecID != *statusID {
		s.forgetResource()
		*statusID = subject.SpecID
	}
	s.dropOutdatedSetbacks()
	if in.Outcome != nil {
		s.record(*in.Outcome)
	}
	return s
}

// forgetResource drops what was known about the resource that status names.
func (s *session) forgetResource() {
	if *s.statusID != "" {
		clear(s.applied)
	}
	*s.statusID = ""
	s.status.State, s.status.Ownership, s.status.Task, s.status.CreateIntent = "", "", nil, nil
}

func (s *session) block(reason, format string, args ...any) {
	s.plan.Blockers = append(s.plan.Blockers, Note{reason, fmt.Sprintf(format, args...)})
	s.lookAgain(s.Poll)
}

// wait notes something whose end wakes the object.
func (s *session) wait(reason, format string, args ...any) {
	s.plan.Waits = append(s.plan.Waits, Note{reason, fmt.Sprintf(format, args...)})
}

// watch notes something whose end shows only by looking.
func (s *session) watch(reason, format string, args ...any) {
	s.wait(reason, format, args...)
	since := s.Now
	if c := meta.FindStatusCondition(s.status.Conditions, v1alpha1.ConditionReady); c != nil && c.Status != metav1.ConditionTrue {
		since = c.LastTransitionTime.Time
	}
	s.follow(since)
}

// follow looks again after a tenth of the time that has already passed.
func (s *session) follow(since time.Time) {
	s.lookAgain(max(min(s.Now.Sub(since)/10, maxFollow, s.Poll), minFollow))
}

func (s *session) lookAgain(after time.Duration) {
	if after > 0 && (s.plan.LookAgain == 0 || after < s.plan.LookAgain) {
		s.plan.LookAgain = max(after, tick)
	}
}

func (s *session) tell(warning bool, reason, format string, args ...any) {
	s.plan.Events = append(s.plan.Events, Event{Note{reason, fmt.Sprintf(format, args...)}, warning})
}

// keep stores an annotation, or removes it when the value is empty.
func (s *session) keep(annotation, value string) {
	if s.Object.GetAnnotations()[annotation] == value {
		return
	}
	if s.plan.Records == nil {
		s.plan.Records = map[string]string{}
	}
	s.plan.Records[annotation] = value
}

// obstructed reports an obstacle, if there is one.
func (s *session) obstructed() bool {
	o := s.Obstacle
	switch {
	case o == nil:
		return false
	case o.Severity != Lasting:
		s.undisturbed = o.Severity == Passing && s.status.ObservedGeneration == s.Object.GetGeneration()
		s.wait(o.Reason, "%s", o.Message)
		s.lookAgain(o.RetryAfter)
	case !s.Deleting():
		s.block(o.Reason, "%s", o.Message)
	case s.status.CreateIntent == nil && (*s.statusID == "" || s.Guest && s.status.Ownership == ""):
		// It never had a resource, so a bad reference must not make it undeletable.
		s.plan.Finished = true
	default:
		s.block(o.Reason, "%s. %s", o.Message, s.wayOut())
	}
	return true
}

// wayOut tells how to finish a deletion that cannot go on.
func (s *session) wayOut() string {
	if s.Released() {
		return "To finish without removing the owner tag, set spec.mode to Observe"
	}
	return fmt.Sprintf("To finish deleting the object and leave the %s in the cloud, set spec.deletionPolicy to Orphan", s.Noun)
}

// letGo handles the deletions that must not reach the cloud, and reports whether this is one.
func (s *session) letGo() bool {
	switch {
	case !s.Deleting():
		return false
	case !s.DeletionNeedsCloud() || s.CRDs.Leaving:
		s.plan.Finished = true
	case !s.CRDs.Intact:
		s.block(v1alpha1.ReasonCRDUnreadable, "Nothing is deleted while the operator cannot read its own CRDs, "+
			"because their removal would look the same. Let it get customresourcedefinitions. %s", s.wayOut())
	}
	return s.plan.Finished || !s.CRDs.Intact
}
