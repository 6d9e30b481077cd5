package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

const (
	maxPendingChanges = 50
	maxMessage        = 2000
)

// conclude derives the shared part of status from everything that the pass noted.
func (s *session) conclude() Plan {
	s.keepRecords()
	if s.undisturbed {
		return s.plan
	}
	s.status.ObservedGeneration = s.Object.GetGeneration()
	if s.Nudged() && (s.Obstacle == nil || s.Obstacle.Severity == Lasting) {
		s.status.LastHandledReconcileAt = s.Object.GetAnnotations()[v1alpha1.ReconcileRequestedAnnotation]
	}
	s.status.PendingChanges = nil
	for _, c := range s.plan.Changes[:min(len(s.plan.Changes), maxPendingChanges)] {
		s.status.PendingChanges = append(s.status.PendingChanges,
			v1alpha1.PendingChange{Path: c.Path, Wanted: c.Wanted, Found: c.Found, Effect: string(c.Effect)})
	}
	s.concludeSynced()
	s.concludeReady()
	return s.plan
}

func (s *session) concludeSynced() {
	switch {
	case s.synced == nil:
		s.setCondition(v1alpha1.ConditionSynced, metav1.ConditionUnknown, Note{v1alpha1.ReasonNotRead, "The cloud was not compared with the spec"})
	case s.synced.Reason == v1alpha1.ReasonInSync:
		s.setCondition(v1alpha1.ConditionSynced, metav1.ConditionTrue, *s.synced)
	default:
		s.setCondition(v1alpha1.ConditionSynced, metav1.ConditionFalse, *s.synced)
	}
}

func (s *session) concludeReady() {
	ready, progress, note := metav1.ConditionFalse, "", s.serving
	switch {
	case len(s.plan.Blockers) > 0:
		progress, note = v1alpha1.ConditionStalled, joined(s.plan.Blockers)
	case s.paused && len(s.plan.Steps) > 0 && s.status.Task == nil:
		note = Note{v1alpha1.ReasonPaused, "Paused before the call to " + s.plan.Steps[0].Summary +
			". Remove the annotation " + v1alpha1.PausedAnnotation + " here and on the cluster to go on"}
	case len(s.plan.Waits) > 0:
		progress, note = v1alpha1.ConditionReconciling, joined(s.plan.Waits)
		if s.Deleting() && note.Reason == v1alpha1.ReasonUpdating {
			note.Reason = v1alpha1.ReasonDeleting
		}
	case s.Deleting():
		progress, note = v1alpha1.ConditionReconciling, Note{v1alpha1.ReasonDeleting, "The " + s.Noun + " is being deleted"}
	default:
		ready, note = metav1.ConditionTrue, s.readyNote()
	}
	s.setReadiness(ready, progress, note)
}

// setReadiness sets Ready, and makes progress, if there is one, the only true one of Reconciling and Stalled.
func (s *session) setReadiness(ready metav1.ConditionStatus, progress string, note Note) {
	s.setCondition(v1alpha1.ConditionReady, ready, note)
	for _, kind := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if kind == progress {
			s.setCondition(kind, metav1.ConditionTrue, note)
		} else {
			meta.RemoveStatusCondition(&s.status.Conditions, kind)
		}
	}
}

// ReportUnsaved marks a status as stalled because the operator cannot save what it decided.
func ReportUnsaved(subject Subject, status *v1alpha1.ResourceStatus, cause string, now time.Time) {
	s := session{Input: Input{Now: now}, Subject: subject, status: status}
	status.ObservedGeneration = subject.Object.GetGeneration()
	s.setReadiness(metav1.ConditionFalse, v1alpha1.ConditionStalled, Note{v1alpha1.ReasonSaveFailed,
		"Nothing is written to the " + subject.Noun + " while the operator cannot save to Kubernetes. It fails at " + cause})
}

func (s *session) readyNote() Note {
	note := Note{cmp.Or(s.serving.Reason, v1alpha1.ReasonReady), s.serving.Message}
	switch {
	case s.othersTag:
		note = Note{v1alpha1.ReasonReleased, "The " + s.Noun + " has another owner's tag, which this object does not remove; deleting this object leaves it alone"}
	case s.Released():
		note = Note{v1alpha1.ReasonReleased, "The " + s.Noun + " is released; deleting this object leaves it alone"}
	case !s.Managing():
		note = Note{v1alpha1.ReasonObserving, "The " + s.Noun + " is in service"}
	case s.paused:
		note.Reason = v1alpha1.ReasonPaused
	}
	if s.Managing() && s.status.Ownership == v1alpha1.OwnershipRecordedID {
		note.Message += ". It has no room for the owner tag, so only the recorded id ties it to this object; set spec." +
			s.IDField + " to keep that tie through a restore"
	}
	return note
}

func (s *session) setCondition(kind string, status metav1.ConditionStatus, note Note) {
	meta.SetStatusCondition(&s.status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: note.Reason, Message: truncate(note.Message),
		ObservedGeneration: s.Object.GetGeneration(), LastTransitionTime: metav1.NewTime(s.Now.Truncate(time.Second)),
	})
}

// joined merges notes under the first one's reason.
func joined(notes []Note) Note {
	var messages []string
	for _, note := range notes {
		if message := strings.TrimRight(note.Message, ". "); !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	return Note{notes[0].Reason, strings.Join(messages, ". ")}
}

func truncate(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage], "") + "…"
}
