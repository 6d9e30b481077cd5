// Package plan decides what to do about a cluster or pool. It takes values and the time, and returns
// steps, blockers, the next status and when to look again. It holds no client.
package plan

import (
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// Input is what plans of both kinds start from.
type Input struct {
	Now time.Time
	// Poll is the time between sweeps.
	Poll    time.Duration
	OwnerID string

	// Obstacle is why the cloud could not be read. The cloud's side of the input is then empty.
	Obstacle *Obstacle
	// Fresh means that the cloud's side was read in full just now. Only then may a step be performed.
	Fresh bool
	// Task is the news of status.task.
	Task TaskReport
	// Clash is a resource that has the name we would create and is not ours.
	Clash *Resource
	// Rival names another object with a better claim to the same resource, should it carry no tag.
	Rival string
	// Successor names another object that is taking over the resource that this one's deletion would destroy.
	Successor string

	// Secrets are the referenced values that could be read, and MissingSecrets explains the others.
	Secrets        map[v1alpha1.SecretKeyReference]fields.SecretValue
	MissingSecrets []Note
	// CRDs is read only for objects that are being deleted.
	CRDs CRDState

	// Tried is when each write was last attempted, by Step.Key. Keeping it out of status lets a
	// repeated refusal pass without a status write.
	Tried map[string]time.Time
	// Outcome is set when planning again right after a step, to work out the status that follows it.
	Outcome *Outcome
}

// Note is a condition's reason and message.
type Note struct {
	Reason  string
	Message string
}

// Severity says how an obstacle shows in status.
type Severity int

// The severities.
const (
	// Passing obstacles leave status as it is.
	Passing Severity = iota
	// Lingering obstacles have lasted long enough for status to be untrustworthy.
	Lingering
	// Lasting obstacles need a person.
	Lasting
)

// Obstacle is a reason why nothing can be planned.
type Obstacle struct {
	Note
	Severity Severity
	// RetryAfter is the least time to leave before the next try.
	RetryAfter time.Duration
	// Cause is the failed read behind it, if any, for the log.
	Cause *wire.Error
}

// TaskReport is what ACK said about a task. The zero value means no news.
type TaskReport struct {
	wire.Task
	// Untracked means that there is no task to ask about, so only the resource can show the result.
	Untracked bool
}

// Running reports whether the task may still change the resource.
func (r TaskReport) Running() bool { return !r.Untracked && !r.Succeeded() && !r.Failed() }

// CRDState says whether objects are being deleted only because their definition is.
type CRDState struct {
	// Intact is set once the CRDs were read and are staying.
	Intact bool
	// Leaving is set when one is being deleted.
	Leaving bool
}

// Outcome is the result of performing a step.
type Outcome struct {
	Step    Step
	Receipt wire.Receipt
	Err     *wire.Error
}

// Plan is the decision for one object.
type Plan struct {
	// Steps are the calls that close the difference, in order, whether or not they may be made now.
	Steps []Step
	// Next is the step to perform now, if any.
	Next *Step
	// Reread asks for the same plan on a Fresh input, because a step is due.
	Reread bool
	// Drift means that Next undoes a change made outside the spec.
	Drift bool

	// Changes are the fields that differ.
	Changes []fields.Change
	// Blockers need a person. Waits resolve themselves.
	Blockers []Note
	Waits    []Note
	// Events are worth telling once the status is saved.
	Events []Event

	// Finished means that the object's deletion may complete.
	Finished bool
	// LookAgain is how soon to plan again if nothing else happens; zero for no need.
	LookAgain time.Duration
}

// Event is something that happened, for people to read.
type Event struct {
	Note
	Warning bool
}
