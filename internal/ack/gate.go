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

// urgentStreak is how many urgent calls may pass before one that is not gets a turn.
const urgentStreak = 3

type urgentKey struct{}

// Urgent marks the calls made with the context to go ahead of others waiting for the same rate limit.
// Those others still get every fourth turn.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// gate paces the calls of one account in one region.
type gate struct {
	clock   clock.PassiveClock
	limiter *rate.Limiter

	mu             sync.Mutex
	urgent, normal []turn
	streak         int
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
	line := &g.normal
	if ctx.Value(urgentKey{}) != nil {
		line = &g.urgent
	}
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
	if len(g.urgent) > 0 && (len(g.normal) == 0 || g.streak < urgentStreak) {
		g.urgent[0] <- nil
		g.urgent, g.streak = g.urgent[1:], g.streak+1
	} else if len(g.normal) > 0 {
		g.normal[0] <- nil
		g.normal, g.streak = g.normal[1:], 0
	}
	g.releasing = false
	if len(g.urgent)+len(g.normal) > 0 {
		g.reserve()
	}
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
	for _, waiting := range slices.Concat(g.urgent, g.normal) {
		waiting <- held(while)
	}
	g.urgent, g.normal = nil, nil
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
