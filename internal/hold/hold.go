// Package hold has the one type that says why something cannot go on.
package hold

import (
	"fmt"
	"time"
)

// Kind says what ends a hold.
type Kind int

// The kinds.
const (
	// Woken holds end with an event that wakes the object, or at the time Until.
	Woken Kind = iota
	// Polled holds end by themselves too, but nothing wakes the object, so it is requeued.
	Polled
	// Stalled holds need a person.
	Stalled
	// Starting is the wait for the call that this very pass makes.
	Starting
)

// Hold is the reason and message that a condition shows while something cannot go on.
type Hold struct {
	Kind            Kind
	Reason, Message string
	// Until is when it ends, if that is known.
	Until time.Time
}

// Wait returns a Woken hold.
func Wait(reason, format string, args ...any) *Hold {
	return &Hold{Kind: Woken, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Poll returns a Polled hold.
func Poll(reason, format string, args ...any) *Hold {
	return &Hold{Kind: Polled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stall returns a Stalled hold.
func Stall(reason, format string, args ...any) *Hold {
	return &Hold{Kind: Stalled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stalls reports whether there is a hold, and it needs a person.
func (h *Hold) Stalls() bool { return h != nil && h.Kind == Stalled }
