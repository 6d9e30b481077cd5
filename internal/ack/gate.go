package ack

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/clock"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// Priority orders the calls that wait for the same rate limit.
type Priority int

// The priorities, from the lowest, which is the default.
const (
	// Backlog is work that is under way.
	Backlog Priority = iota
	// Watching finds out what changed in the cloud.
	Watching
	// Urgent is work that a person is waiting for.
	Urgent
)

// maxStreak is how many calls of one priority may pass before a lower one gets a turn.
const maxStreak = 3

type priorityKey struct{}

// WithPriority sets the priority of the calls made with the context.
func WithPriority(ctx context.Context, priority Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// gate paces the calls of one account in one region.
type gate struct {
	clock   clock.PassiveClock
	limiter *rate.Limiter

	mu      sync.Mutex
	lines   [Urgent + 1][]turn
	streaks [Urgent + 1]int
	// releasing is set while a token is reserved for whoever is first in line when it falls due.
	releasing bool
	heldUntil time.Time
}

// A turn receives nil when the call may go, or the reason why it may not.
type turn chan *wire.Error

func newGate(qps float64, clock clock.PassiveClock) *gate {
	limiter := rate.NewLimiter(rate.Inf, 0)
	if qps > 0 {
		limiter = rate.NewLimiter(rate.Limit(qps), int(min(math.Ceil(2*qps), math.MaxInt32)))
	}
	return &gate{clock: clock, limiter: limiter}
}

// enter waits for a turn, for at most patience. A failure is Throttled, since the call was not sent.
func (g *gate) enter(ctx context.Context, patience time.Duration) (waited time.Duration, failure *wire.Error) {
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline))
	}
	priority, _ := ctx.Value(priorityKey{}).(Priority)
	line := &g.lines[priority]
	mine, failure := g.join(line, patience)
	if mine == nil {
		return 0, failure
	}
	start := time.Now()
	select {
	case failure = <-mine:
		return time.Since(start), failure
	case <-ctx.Done():
	case <-time.After(patience):
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	*line = slices.DeleteFunc(*line, func(other turn) bool { return other == mine })
	return time.Since(start), noTurn(g.timeFor(len(*line) + 1))
}

// join returns no turn when there is nothing to wait for: the call may go at once, or has failed.
func (g *gate) join(line *[]turn, patience time.Duration) (turn, *wire.Error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if left := g.heldUntil.Sub(g.clock.Now()); left > 0 {
		return nil, held(left)
	}
	if !g.releasing && g.limiter.Allow() {
		return nil, nil
	}
	if atLeast := g.timeFor(len(*line)); atLeast >= patience {
		return nil, noTurn(g.timeFor(len(*line) + 1))
	}
	mine := make(turn, 1)
	*line = append(*line, mine)
	if !g.releasing {
		g.reserve()
	}
	return mine, nil
}

func (g *gate) timeFor(calls int) time.Duration {
	return time.Duration(float64(calls) / float64(g.limiter.Limit()) * float64(time.Second))
}

func (g *gate) reserve() {
	g.releasing = true
	time.AfterFunc(g.limiter.Reserve().Delay(), g.release)
}

func (g *gate) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for priority := Urgent; priority >= Backlog; priority-- {
		line, streak := &g.lines[priority], &g.streaks[priority]
		if len(*line) > 0 && (*streak < maxStreak || !anyWaiting(g.lines[:priority])) {
			(*line)[0] <- nil
			*line, *streak = (*line)[1:], *streak+1
			break
		}
		*streak = 0
	}
	g.releasing = false
	if anyWaiting(g.lines[:]) {
		g.reserve()
	}
}

func anyWaiting(lines [][]turn) bool {
	return slices.ContainsFunc(lines, func(line []turn) bool { return len(line) > 0 })
}

// hold fails the waiting calls, and all that come in the next while.
func (g *gate) hold(while time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	until := g.clock.Now().Add(while)
	if while <= 0 || until.Before(g.heldUntil) {
		return
	}
	g.heldUntil = until
	for _, waiting := range slices.Concat(g.lines[:]...) {
		waiting <- held(while)
	}
	clear(g.lines[:])
}

func held(left time.Duration) *wire.Error {
	return &wire.Error{Class: wire.Throttled, RetryAfter: left, Message: "not sent, as Alibaba Cloud asked this account to slow down"}
}

func noTurn(backlog time.Duration) *wire.Error {
	return &wire.Error{
		Class: wire.Throttled, RetryAfter: min(backlog, maxRetryAfter),
		Message: "not sent, as the client's rate limit for this account gave it no turn in time",
	}
}
