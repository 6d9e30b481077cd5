package plan

import (
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/hold"
)

// choice is the call to make now, if any, with the next status.task and status.setbacks.
type choice struct {
	Result
	next     *Action
	task     *v1alpha1.Task
	setbacks setbacks
}

// noChoice keeps the task and the setbacks as they are, for a plan that has no resource to compare.
func noChoice(f facts) choice { return choice{task: f.status.Task, setbacks: f.status.Setbacks} }

// choose picks the first admitted call that is not backing off, and says why the others wait.
// Healthy means that the resource serves as it should.
func choose(f facts, calls []Action, healthy bool) choice {
	var c choice
	if c.task, c.setbacks = readBack(f, calls); c.task != nil {
		c.task, c.Result = followTask(f, *c.task)
		return c
	}
	c.setbacks = c.setbacks.unsolved(calls, healthy, f.status.State)
	if len(calls) > 0 && slices.ContainsFunc(calls[0].holds, isPause) {
		c.Holds = calls[0].holds // setbacks are left out, since nothing is tried again
		return c
	}
	next, waiting := firstDue(f, calls, c.setbacks)
	switch c.Result = waiting; {
	case next == nil:
	case f.Outcome != nil:
		c.poll(doing(next.Request.Action), underWay, next.Summary)
	case !f.Fresh:
		c.Needs |= NeedsFresh
	default:
		c.next = next
		if c.setbacks.find(next.Key()) == nil {
			c.Holds = append(c.Holds, &hold.Hold{Kind: hold.Starting, Reason: doing(next.Request.Action), Message: fmt.Sprintf(underWay, next.Summary)})
		}
	}
	return c
}

// firstDue picks the first call that may be made now. It skips one that ACK refused, but waits for one with a transient
// failure, to keep the order.
func firstDue(f facts, calls []Action, failed setbacks) (next *Action, r Result) {
	var heldChains []string
	waitedOut := false
	for i, call := range calls {
		held := waitedOut || call.chain != "" && slices.Contains(heldChains, call.chain)
		if !held {
			r.Holds, held = append(r.Holds, call.holds...), !call.admitted
		}
		if setback := failed.find(call.Key()); setback != nil {
			r.Holds = append(r.Holds, holdOf(f.Subject, *setback))
			if remaining := retryAt(f, *setback).Sub(f.Now); remaining > 0 {
				r.requeue(remaining)
				held, waitedOut = true, waitedOut || transient(*setback)
			}
		}
		if held {
			heldChains = append(heldChains, call.chain)
		} else if next == nil {
			next = &calls[i]
		}
	}
	return next, r
}

func (c choice) creating() bool { return c.next != nil && c.next.Intent != nil }
