package wire

import (
	"errors"
	"time"
)

// Class groups failures by what the caller should do about them.
type Class string

// The classes of failure.
const (
	// NotFound is an exact not-found code for the thing asked about. Code says which thing.
	NotFound Class = "not_found"
	// Busy means that the cluster or pool is in a state that refuses the call for now.
	Busy Class = "busy"
	// Throttled means too many calls.
	Throttled Class = "throttled"
	// Denied covers bad credentials, missing permissions and missing service roles.
	Denied Class = "denied"
	// Invalid means that ACK understood the request and refused it.
	Invalid Class = "invalid"
	// Transient is any failure that does not show whether the call took effect.
	Transient Class = "transient"
)

// Exact not-found codes.
const (
	CodeClusterNotFound     = "ErrorClusterNotFound"
	CodeNodePoolNotFound    = "ErrorNodePoolNotFound"
	CodeOldNodePoolNotFound = "ErrorClusterNodePoolNotFound"
	CodeAddonNotFound       = "AddonNotFound"
)

// Error is a failed call. Its text holds no secret, request id or time, so the same failure reads the same.
type Error struct {
	Action  string
	Class   Class
	Code    string
	Message string
	// Status is the HTTP status; zero when no reply came.
	Status     int
	RequestID  string
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Action + ": " + e.Message
	}
	return e.Action + ": " + e.Code + ": " + e.Message
}

// Retriable reports whether the same call may work later with nobody doing anything.
func (e *Error) Retriable() bool {
	return e.Class == Busy || e.Class == Throttled || e.Class == Transient
}

// PoolGone reports whether the error proves that the pool does not exist.
func (e *Error) PoolGone() bool {
	return e != nil && (e.Code == CodeNodePoolNotFound || e.Code == CodeOldNodePoolNotFound)
}

// ClusterGone reports whether the error proves that the cluster does not exist.
func (e *Error) ClusterGone() bool { return e != nil && e.Code == CodeClusterNotFound }

// AsError returns the Error in err's chain, nil for nil, and a transient one for anything else.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Action: "ACK", Class: Transient, Message: err.Error()}
}
