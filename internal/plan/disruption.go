package plan

import (
	"fmt"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// lookAt plans again at a time; the zero time means never.
func (s *session) lookAt(t time.Time) {
	if !t.IsZero() {
		s.lookAgain(t.Sub(s.Now))
	}
}

func (s *session) refuseSchedule(problems []fields.Problem) {
	for _, problem := range problems {
		s.block(v1alpha1.ReasonInvalidSchedule, "%s", problem.Message)
	}
}

// disruptionHold is why nothing disruptive may start now, or nil. It wakes the object when that ends.
func (s *session) disruptionHold(calendar *schedule.Calendar) *Note {
	why := calendar.Hold(s.Now)
	if why == "" {
		return nil
	}
	if opening := calendar.NextOpening(s.Now); !opening.IsZero() {
		why += "; the next chance is " + calendar.Local(opening)
		s.lookAt(opening)
	}
	return &Note{v1alpha1.ReasonWaitingForWindow, why}
}

// holdDisruptions makes the chosen steps wait for the calendar.
func (s *session) holdDisruptions(calendar *schedule.Calendar, steps []Step, disrupts func(Step) bool) {
	for i, step := range steps {
		if !disrupts(step) {
			continue
		}
		if hold := s.disruptionHold(calendar); hold != nil {
			steps[i].hold = &Note{hold.Reason, fmt.Sprintf("Waiting to %s, because %s", step.Summary, hold.Message)}
		}
	}
}
