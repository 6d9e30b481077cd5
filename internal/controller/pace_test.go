package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"
)

// synctest gives this test a fake clock.
func TestAStatusWriteWaitsForAPlaceUnlessItIsUrgentOrTheOthersHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := New(Options{Clock: clock.RealClock{}})
		write := func(what string, ref Ref, wait time.Duration) (done func()) {
			t.Helper()
			began := time.Now()
			done = o.paceStatusWrite(t.Context(), ref)
			if got := time.Since(began); got != wait {
				t.Errorf("%s waited %v, want %v", what, got, wait)
			}
			return done
		}
		var lastDone func()
		for n := range maxStatusWrites {
			lastDone = write("a write that has a place", numbered(n), 0)
		}
		edited, other := numbered(100), numbered(101)
		o.note(edited, func(m *memo) { m.urgentUntil = time.Now().Add(urgentFor) })
		write("a lone edit", edited, 0)()
		write("a write behind hung ones", other, maxStatusWait)()
		// Neither of those two had a place, so their end has freed none.
		time.AfterFunc(time.Second, lastDone)
		write("a write behind a slow one", other, time.Second)()
	})
}
