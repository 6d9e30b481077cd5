package rig

import (
	"slices"
	"time"

	"github.com/go-logr/logr"

	"poolkeeper.dev/poolkeeper/internal/controller"
)

const (
	// Patience is how much simulated time Until allows.
	Patience = 2 * time.Hour
	// errorRetry stands in for the work queue's backoff.
	errorRetry = time.Second
	// maxInstantPasses catches passes that wake each other without end.
	maxInstantPasses = 5000
)

type due struct {
	ref controller.Ref
	at  time.Time
}

// queue holds each object once, at the earliest time asked for, as the work queue does.
type queue []due

func (q *queue) add(ref controller.Ref, at time.Time) {
	if i := slices.IndexFunc(*q, func(d due) bool { return d.ref == ref }); i >= 0 {
		if !at.Before((*q)[i].at) {
			return
		}
		*q = slices.Delete(*q, i, i+1)
	}
	i := slices.IndexFunc(*q, func(d due) bool { return d.at.After(at) })
	if i < 0 {
		i = len(*q)
	}
	*q = slices.Insert(*q, i, due{ref, at})
}

// Step makes the next pass that is due by the limit, moving the clock to it, and reports whether there was one.
func (r *Rig) Step(limit time.Time) bool {
	r.deliver(r.Lag)
	if len(r.queue) == 0 || r.queue[0].at.After(r.Clock.Now().Add(r.Poll/10)) {
		r.deliver(nil) // a cache lags by moments, not across a lull
	}
	if len(r.queue) == 0 || r.queue[0].at.After(limit) {
		return false
	}
	next := r.queue[0]
	r.queue = r.queue[1:]
	if next.at.After(r.Clock.Now()) {
		r.Clock.SetTime(next.at)
	}

	logger := r.logger(next.ref)
	after, err := r.operator.Reconcile(logr.NewContext(r.T.Context(), logger), next.ref)
	switch {
	case r.crashed:
		logger.Info("The process crashed and restarts")
		r.Restart()
	case err != nil:
		logger.Error(err, "The pass failed")
		r.queue.add(next.ref, r.Clock.Now().Add(errorRetry))
	case after > 0 && after < time.Microsecond:
		r.T.Fatalf("%s asks for a pass in %v, which would see the same time", next.ref.Name, after)
	case after > 0:
		r.queue.add(next.ref, r.Clock.Now().Add(after))
	}
	if r.AfterPass != nil {
		r.AfterPass(next.ref)
	}
	return true
}

// runUntil steps until the limit or until done, and reports whether it was done.
func (r *Rig) runUntil(limit time.Time, done func() bool) bool {
	r.T.Helper()
	for passes, at := 0, r.Clock.Now(); !done(); passes++ {
		if !r.Step(limit) {
			r.Clock.Step(max(limit.Sub(r.Clock.Now()), 0)) // a slow pass may have gone beyond it
			return done()
		}
		if now := r.Clock.Now(); now.After(at) {
			passes, at = 0, now
		} else if passes > maxInstantPasses {
			r.T.Fatal("the operator spins without letting time pass")
		}
	}
	return true
}

// RunFor lets the operator work through a stretch of simulated time.
func (r *Rig) RunFor(d time.Duration) {
	r.T.Helper()
	r.runUntil(r.Clock.Now().Add(d), func() bool { return false })
}

// RunUpTo is RunFor that stops early once done, and reports whether it did.
func (r *Rig) RunUpTo(d time.Duration, done func() bool) bool {
	r.T.Helper()
	return r.runUntil(r.Clock.Now().Add(d), done)
}

// Until runs the operator until check returns nil, and fails the test with its last error after Patience.
func (r *Rig) Until(check func() error) {
	r.T.Helper()
	r.Within(Patience, check)
}

// Within is Until with a limit of its own.
func (r *Rig) Within(limit time.Duration, check func() error) {
	r.T.Helper()
	var err error
	if !r.runUntil(r.Clock.Now().Add(limit), func() bool { err = check(); return err == nil }) {
		r.T.Fatalf("after %v of simulated time: %v", limit, err)
	}
}

// AfterEachPass adds a check to AfterPass, behind whatever runs there already.
func (r *Rig) AfterEachPass(check func()) {
	earlier := r.AfterPass
	r.AfterPass = func(ref controller.Ref) {
		if earlier != nil {
			earlier(ref)
		}
		check()
	}
}
