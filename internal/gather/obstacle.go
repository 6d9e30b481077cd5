package gather

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// Reads may fail for this many intervals, and this many times, before status is called out of date.
const (
	staleIntervals = 3
	staleFailures  = 5
)

type failureStreak struct {
	since time.Time
	count int
}

func streakKey(noun string, key types.NamespacedName) string { return noun + " " + key.String() }

func lasting(reason, format string, args ...any) *plan.Obstacle {
	return &plan.Obstacle{Note: plan.Note{Reason: reason, Message: fmt.Sprintf(format, args...)}, Severity: plan.Lasting}
}

// judge turns the result of an object's reads into an obstacle, minding how long they have been failing.
func (g *Gatherer) judge(subject plan.Subject, err error) *plan.Obstacle {
	g.mu.Lock()
	defer g.mu.Unlock()
	key, failure := streakKey(subject.Noun, keyOf(subject)), wire.AsError(err)
	if failure == nil {
		delete(g.failures, key)
		return nil
	}
	obstacle := &plan.Obstacle{Note: plan.Explain(failure), Severity: plan.Lasting, Cause: failure}
	if !failure.Passing() && !failure.ClusterGone() {
		return obstacle
	}

	now, streak := g.Clock.Now(), g.failures[key]
	if streak.count == 0 {
		streak.since = now
	}
	streak.count++
	g.failures[key] = streak

	backoff := min(time.Second<<min(streak.count-1, 5), max(g.Poll, 2*time.Second))
	obstacle.Severity = plan.Passing
	obstacle.RetryAfter = plan.Jitter(max(backoff, failure.RetryAfter), fmt.Sprint(key, streak.count))
	if streak.count >= staleFailures && now.Sub(streak.since) >= staleIntervals*g.Poll {
		obstacle.Severity = plan.Lingering
		obstacle.Note = plan.Note{Reason: v1alpha1.ReasonOutOfDate, Message: "This status is out of date, because reads from ACK keep failing; the operator's log has the errors"}
	}
	return obstacle
}
