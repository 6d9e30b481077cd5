package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// situation is what decides whether steps can be performed now.
type situation struct {
	// idle means that ACK is doing nothing to the resource.
	idle bool
	// healthy means that the resource serves as it should.
	healthy bool
	// hold is why no step may start.
	hold *Note
	// updated is when ACK last changed the resource, by its own clock.
	updated time.Time
}

// choose picks the step to perform now and accounts for the ones that must wait.
func (s *session) choose(steps []Step, now situation) {
	s.plan.Steps = steps
	s.readBack(steps, now)
	if s.status.Task != nil {
		s.followTask()
		return
	}
	s.dropSolvedSetbacks(steps, now.healthy)
	if len(steps) == 0 || s.paused {
		return
	}
	if now.hold != nil {
		s.watch(now.hold.Reason, "%s", now.hold.Message)
	}
	next := s.firstDue(steps)
	switch {
	case next == nil || now.hold != nil:
	case s.Outcome != nil:
		s.watch(doing(next.Request.Action), "%s", underWay(next.Summary))
	case !s.Fresh:
		s.plan.Reread = true
	default:
		s.plan.Next = next
		s.plan.Drift = s.Settled() && next.Intent == nil && meta.IsStatusConditionTrue(s.Stored.Conditions, v1alpha1.ConditionSynced)
		if s.setbackFor(next.Key()) == nil {
			s.wait(doing(next.Request.Action), "%s", underWay(next.Summary))
		}
		if next.Intent != nil {
			s.status.CreateIntent = next.Intent
		}
	}
}

// firstDue reports every step's setback, and returns the first step that nothing holds back.
// A lasting failure is stepped over. A passing one is waited out, which keeps the order.
func (s *session) firstDue(steps []Step) *Step {
	var next *Step
	var heldChains []string
	waitedOut := false
	for i := range steps {
		step := &steps[i]
		held := waitedOut || step.chain != "" && slices.Contains(heldChains, step.chain)
		if step.hold != nil && !held {
			held = true
			s.await(*step.hold)
		}
		if setback := s.setbackFor(step.Key()); setback != nil {
			s.report(*setback)
			if remaining := s.retryAt(*setback).Sub(s.Now); remaining > 0 {
				s.lookAgain(remaining)
				held, waitedOut = true, waitedOut || passes(*setback)
			}
		}
		if held {
			heldChains = append(heldChains, step.chain)
		} else if next == nil {
			next = step
		}
	}
	return next
}

// await notes a step's hold. The calendar wakes the object itself, so days of waiting cost no calls.
func (s *session) await(hold Note) {
	if hold.Reason == v1alpha1.ReasonWaitingForWindow {
		s.wait(hold.Reason, "%s", hold.Message)
	} else {
		s.watch(hold.Reason, "%s", hold.Message)
	}
}

func (s *session) report(setback v1alpha1.Setback) {
	switch {
	case passes(setback):
		s.wait(setback.Reason, "%s", setback.Message)
	case s.Deleting():
		s.block(setback.Reason, "%s. %s", setback.Message, s.wayOut())
	default:
		s.block(setback.Reason, "%s", setback.Message)
	}
}

// writeSteps turns changes into steps. Groups that were in a failed write go one by one,
// so that a field ACK will not take cannot hold back the others.
func (s *session) writeSteps(changes []fields.Change, build func([]fields.Change) []fields.Write) []Step {
	var suspects []string
	for _, change := range changes {
		if s.suspect(change) && !slices.Contains(suspects, change.Group) {
			suspects = append(suspects, change.Group)
		}
	}
	batches := make([][]fields.Change, 1+len(suspects))
	for _, change := range changes {
		i := 1 + slices.Index(suspects, change.Group)
		batches[i] = append(batches[i], change)
	}
	var steps []Step
	for _, batch := range batches {
		if len(batch) == 0 {
			continue
		}
		for _, write := range build(batch) {
			step := Step{Request: write.Request, Changes: write.Changes, Summary: "set " + list(paths(write.Changes))}
			if write.Caveat != "" {
				step.Warning = &Note{"NewNodesOnly", write.Caveat}
			}
			steps = append(steps, step)
		}
	}
	return steps
}
