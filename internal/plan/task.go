package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// untrackedGrace is how long a write with no task to follow gets to show its result.
const untrackedGrace = time.Minute

// record folds the result of a step into status.
func (s *session) record(o Outcome) {
	action, sent := o.Step.Request.Action, sentValues(o.Step.Changes)
	s.Task = TaskReport{}
	if o.Err != nil {
		if o.Err.Class != wire.Transient {
			s.status.CreateIntent = nil
		}
		note := Explain(o.Err)
		s.setBack(v1alpha1.Setback{Action: action, Sent: sent, Reason: note.Reason, Message: "Could not " + o.Step.Summary + ". " + note.Message})
		return
	}
	s.status.Task = &v1alpha1.Task{
		ID: o.Receipt.TaskID, Action: action, Summary: o.Step.Summary, Sent: sent,
		StartedAt: metav1.NewMicroTime(s.Now), Generation: s.Object.GetGeneration(),
	}
	created := o.Receipt.NodePoolID
	if action == wire.ActionCreateCluster {
		created = o.Receipt.ClusterID
	}
	if o.Step.Intent != nil && created != "" {
		*s.statusID, s.status.Ownership = created, v1alpha1.OwnershipTag
	}
	if o.Step.Warning != nil {
		s.plan.Events = append(s.plan.Events, Event{*o.Step.Warning, true})
	}
}

// closeTask ends the task in status if ACK has finished with it. What it did is checked by readBack.
func (s *session) closeTask(idle bool) {
	task := s.status.Task
	switch {
	case task == nil || s.Task.Running() || !s.Fresh:
	case s.Task.Failed():
		s.taskFailed()
		s.status.Task = nil
	case s.Task.Succeeded() || idle:
		s.remember(task.Sent)
		s.ended, s.status.Task = task, nil
	}
}

func (s *session) taskFailed() {
	task := s.status.Task
	cause := strings.Trim(s.Task.Error.Code+": "+s.Task.Error.Message, ": ")
	message := "ACK's task to " + task.Summary + " failed. " + cmp.Or(cause, "It gave no reason")
	s.tell(true, v1alpha1.ReasonTaskFailed, "%s (task %s)", message, task.ID)
	if task.Generation == s.Object.GetGeneration() {
		s.setBack(v1alpha1.Setback{
			Action: task.Action, Sent: task.Sent, Reason: v1alpha1.ReasonTaskFailed,
			Message: truncate(message), TaskEndedAt: new(metav1.NewMicroTime(s.Now)),
		})
	}
}

func (s *session) followTask() {
	task := s.status.Task
	task.State = cmp.Or(s.Task.State, task.State)
	if task.State == "paused" {
		s.block(v1alpha1.ReasonTaskPaused, "ACK's task to %s is paused. Resume or cancel it in the console", task.Summary)
		return
	}
	s.wait(doing(task.Action), "%s", underWay(task.Summary))
	s.follow(task.StartedAt.Time)
}

func underWay(summary string) string { return "Waiting for ACK to " + summary }

// readBack looks for steps that would repeat the task that just ended.
func (s *session) readBack(steps []Step, now situation) {
	task := s.ended
	if task == nil {
		return
	}
	for _, step := range steps {
		unmoved := slices.DeleteFunc(slices.Clone(step.Changes), func(c fields.Change) bool {
			// A value that moved elsewhere was edited again or reformatted, and deserves another write.
			return !slices.Contains(task.Sent, sentValues([]fields.Change{c})[0])
		})
		if step.Request.Action != task.Action || len(unmoved) == 0 {
			continue
		}
		if !now.idle || s.Task.Untracked && s.Now.Sub(task.StartedAt.Time) < untrackedGrace {
			s.status.Task = task
			return
		}
		setback := v1alpha1.Setback{
			Action: task.Action, Sent: sentValues(step.Changes), TaskEndedAt: new(metav1.NewMicroTime(s.Now)),
			Reason: v1alpha1.ReasonNotStored,
			Message: "ACK accepted the change to " + list(paths(unmoved)) + " but did not store it. " +
				"Set it back, add it to spec.ignoreFields, or declare a new " + s.Noun,
		}
		earlier, ended := s.setbackFor(step.Key()), wire.ParseTime(s.Task.Updated)
		switch noEffect := "ACK's task to " + task.Summary + " ended with no effect"; {
		case unmoved[0].Call == "":
			// Not a field but an act, such as a deletion, which is worth repeating sooner.
			setback.Reason, setback.Message = v1alpha1.ReasonTaskFailed, noEffect
		case (s.Task.Untracked || !ended.IsZero() && now.updated.After(ended)) && (earlier == nil || earlier.TaskEndedAt == nil):
			// The task may have failed unseen, or someone undid it. One more try tells.
			setback.Reason, setback.Message = v1alpha1.ReasonCloudUnavailable, noEffect
		}
		s.setBack(setback)
	}
}
