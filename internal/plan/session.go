package plan

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/records"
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

	// read is what the object's records hold, and records what they will.
	read    records.Reading
	records records.Set
	// claimed means that the resource was found and is this object's, or is only observed.
	claimed bool
	// othersTag means that a released object found another owner's tag on the resource.
	othersTag bool
	// paused means that nothing may be written, and pausedBy says why.
	paused   bool
	pausedBy string
	// ended is a task that closed in this pass and whose result is still to be checked.
	ended *v1alpha1.Task
	// synced is the verdict of the diff; nil when there was none.
	synced *Note
	// undisturbed keeps the stored conditions, because nothing new is known.
	undisturbed bool
	// serving is what Ready says when nothing is pending.
	serving Note
}

// newSession begins a plan. FoundID is that of the resource that was read for the object, if any.
func newSession(in Input, subject Subject, foundID *string, status *v1alpha1.ResourceStatus, statusID *string) *session {
	in.Now = in.Now.Truncate(tick)
	s := &session{Input: in, Subject: subject, status: status, statusID: statusID}
	s.read = records.Read(subject.Object, ptr.Deref(foundID, ""), in.Now)
	s.records = usableRecords(subject, s.read, foundID)
	if subject.idCorrected() {
		s.forgetResource()
	}
	s.readAnnotations()
	s.dropOutdatedSetbacks()
	if in.Outcome != nil {
		s.record(*in.Outcome)
	}
	return s
}

// readAnnotations applies what people set by hand, and takes the safe reading of an annotation that says neither yes nor no.
func (s *session) readAnnotations() {
	if s.records.TakenOver.From != oncall.TakeOver(s.Object) {
		s.records.TakenOver = records.TakenOver{}
	}
	if oncall.Paused(s.Object) {
		s.pause(pausedByAnnotation)
	}
	if doubt := oncall.Doubt(s.Object, v1alpha1.PausedAnnotation); doubt != "" {
		s.block(v1alpha1.ReasonInvalidAnnotation, "The %s. The %s is paused until you correct or remove it", doubt, s.Noun)
	}
	switch doubt := oncall.Doubt(s.Object, v1alpha1.ReleaseAnnotation); {
	case doubt == "" || !s.Managing():
	case s.Deleting():
		s.tell(true, v1alpha1.ReasonInvalidAnnotation, "The %s. The %s is left in the cloud, with its owner tag", doubt, s.Noun)
	default:
		s.pause("the pool's " + doubt)
		s.block(v1alpha1.ReasonInvalidAnnotation, "The %s. Until you correct or remove it nothing is written to the %s, "+
			"and deleting this object leaves it in the cloud", doubt, s.Noun)
	}
}

const pausedByAnnotation = "the pool or its cluster has the annotation " + v1alpha1.PausedAnnotation

// pause stops every write. The cause is for the pool's rolls to show.
func (s *session) pause(cause string) { s.paused, s.pausedBy = true, cause }

// forgetResource drops what was known about the resource that status names.
func (s *session) forgetResource() {
	if *s.statusID != "" {
		clear(s.records.Applied)
		s.records.TakenOver = records.TakenOver{}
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

// obstructed reports an obstacle, if there is one.
func (s *session) obstructed() bool {
	o := s.Obstacle
	switch {
	case o == nil:
		return false
	case o.Severity != Lasting:
		s.undisturbed = o.Severity == Passing && s.statusCurrent()
		s.wait(o.Reason, "%s", o.Message)
		s.lookAgain(o.RetryAfter)
	case !s.Deleting():
		s.block(o.Reason, "%s", o.Message)
	case s.status.CreateIntent == nil && (s.ID() == "" || s.Guest && s.status.Ownership == ""):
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

// ReasonTakenOver is that of the Warning for a deletion that leaves the resource to another object.
const ReasonTakenOver = "TakenOver"

// letGo handles the deletions that must not reach the cloud, and reports whether this is one.
func (s *session) letGo() bool {
	switch {
	case !s.Deleting():
		return false
	case !s.DeletionNeedsCloud() || s.CRDs.Leaving:
		s.plan.Finished = true
	case s.Successor != "":
		s.plan.Finished = true
		s.tell(true, ReasonTakenOver, "The %s is left in the cloud and not deleted, because %s is taking it over", s.Noun, s.Successor)
	case !s.CRDs.Intact:
		s.block(v1alpha1.ReasonCRDUnreadable, "Nothing is deleted while the operator cannot read its own CRDs, "+
			"because their removal would look the same. Let it get customresourcedefinitions. %s", s.wayOut())
	}
	return s.plan.Finished || !s.CRDs.Intact
}
