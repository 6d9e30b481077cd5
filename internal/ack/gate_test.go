package ack

import (
	"context"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	clocktesting "k8s.io/utils/clock/testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// paced is a client in a synctest bubble, where time is virtual. It records the task ids that reach the server.
type paced struct {
	*Clients
	mu     sync.Mutex
	order  string
	waited time.Duration
}

func newPaced(qps float64) *paced {
	p := &paced{}
	record := func(change func()) {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
	}
	p.Clients = must(NewClients(Options{
		QPS:     qps,
		Observe: func(call Call) { record(func() { p.waited = max(p.waited, call.Waited) }) },
		Transport: inProcess{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			id := path.Base(r.URL.Path)
			record(func() { p.order += id })
			if id == "T" {
				w.Header().Set("X-Acs-Retry-After", "5000")
				answer(429, `{"Code":"Throttling"}`)(w, r)
				return
			}
			answer(200, `{"task_id":"t"}`)(w, r)
		})},
	}))
	return p
}

func (p *paced) call(ctx context.Context, id string) error {
	return errOf(must(p.For(simKey, region)).Task(ctx, id))
}

// queue starts a call for each letter, in order. Capitals are urgent, and digits are watching.
func (p *paced) queue(ctx context.Context, ids string) (wait func() []error) {
	var group sync.WaitGroup
	errs := make([]error, len(ids))
	for i, id := range strings.Split(ids, "") {
		ctx := ctx
		if unicode.IsDigit(rune(id[0])) {
			ctx = WithPriority(ctx, Watching)
		} else if unicode.IsUpper(rune(id[0])) {
			ctx = WithPriority(ctx, Urgent)
		}
		group.Go(func() { errs[i] = p.call(ctx, id) })
		synctest.Wait()
	}
	return func() []error { group.Wait(); return errs }
}

func TestUrgentCallsGoFirstWithoutStarvingTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPaced(1)
		p.queue(t.Context(), "abcdeUVWXYZ")()
		// Two pass as the burst, and the other nine at one a second.
		if p.order != "abUVWcXYZde" || p.waited != 9*time.Second {
			t.Errorf("order %s, longest wait %v", p.order, p.waited)
		}
	})
}

func TestWatchingGoesBetweenUrgentCallsAndTheBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPaced(1)
		p.queue(t.Context(), "abcde1234567VWXYZ")()
		if p.order != "abVWX1YZ23c456d7e" {
			t.Errorf("order %s", p.order)
		}
	})
}

func TestCallThatGetsNoTurnIsThrottledAndNeverSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPaced(1)
		short, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		errs := p.queue(short, "abcde")()
		for _, err := range errs[3:] {
			if wantClass(t, err, wire.Throttled).RetryAfter <= 0 {
				t.Errorf("no hint in %#v", err)
			}
		}
		start := time.Now()
		if err := p.call(t.Context(), "f"); err != nil || p.order != "abcf" || time.Since(start) != 500*time.Millisecond {
			t.Errorf("order %s after %v, %v", p.order, time.Since(start), err)
		}
	})
}

func TestOneAccountDoesNotDelayAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPaced(1)
		wait, start := p.queue(t.Context(), "abcd"), time.Now()
		must(must(p.For(canaryKey, region)).Task(t.Context(), "x"))
		must(must(p.For(simKey, "cn-beijing")).Task(t.Context(), "y"))
		if time.Since(start) != 0 {
			t.Errorf("waited %v", time.Since(start))
		}
		wait()
	})
}

func TestRetryAfterFailsTheWaitingCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPaced(1)
		for _, err := range p.queue(t.Context(), "abTcd")()[2:] {
			if hint := wantClass(t, err, wire.Throttled).RetryAfter; hint != 5*time.Second {
				t.Errorf("hint is %v", hint)
			}
		}
		if p.order != "abT" {
			t.Errorf("sent %s", p.order)
		}
	})
}

func TestRetryAfterHoldsTheAccountUntilItHasPassed(t *testing.T) {
	sim, _ := seededSim()
	clock := clocktesting.NewFakeClock(time.Now())
	clients := serve(t, sim, Options{Clock: clock})
	client := must(clients.For(simKey, region))
	sim.Inject(acksim.Fault{Kind: acksim.FaultThrottle, RetryAfter: 5 * time.Second, Count: 1})
	wantClass(t, errOf(client.Quota(t.Context())), wire.Throttled)

	clock.Step(2 * time.Second)
	if left := wantClass(t, errOf(client.Quota(t.Context())), wire.Throttled).RetryAfter; left != 3*time.Second || len(sim.Calls()) != 1 {
		t.Errorf("%v left, %d calls sent", left, len(sim.Calls()))
	}
	must(must(clients.For(simKey, "cn-beijing")).Quota(t.Context()))
	clock.Step(3 * time.Second)
	must(client.Quota(t.Context()))
}

func TestAccountIsWhatCanBeKnownWithoutACall(t *testing.T) {
	clients := must(NewClients(Options{Transport: inProcess{answer(200, "")}}))
	account := func(id Identity) string { return must(clients.For(id, region)).Account() }
	for _, id := range []Identity{withRole(simKey), withRole(Identity{}), {RoleARN: "acs:ram::2002:role/other"}} {
		if got := account(id); got != "2002/cn-hangzhou" {
			t.Errorf("a role of account 2002 is in %s", got)
		}
	}
	if account(simKey) == account(canaryKey) || account(simKey) == account(Identity{}) {
		t.Error("unrelated identities share an account")
	}
}
