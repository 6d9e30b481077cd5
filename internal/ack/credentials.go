package ack

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/utils/clock"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// credentials supply the keys that sign a call.
type credentials interface {
	// get waits for at most patience. The caller may change the error.
	get(ctx context.Context, patience time.Duration) (keys, *wire.Error)
	// forget says that the cloud no longer takes these keys.
	forget(keys)
}

// keys are credentials that never change. Empty ones leave a call unsigned.
type keys struct{ id, secret, token string }

func (k keys) get(context.Context, time.Duration) (keys, *wire.Error) { return k, nil }
func (keys) forget(keys)                                              {}

// lease is keys that are good for a while.
type lease struct {
	keys
	renewAt, expires time.Time
}

// renewer keeps a lease fresh. One fetch runs at a time, and no caller has to stay for its end.
type renewer struct {
	clock  clock.PassiveClock
	fetch  func(context.Context) (lease, error)
	flight singleflight.Group

	mu    sync.Mutex
	lease lease
}

func (r *renewer) current() lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lease
}

func (r *renewer) get(ctx context.Context, patience time.Duration) (keys, *wire.Error) {
	current, now := r.current(), r.clock.Now()
	if now.Before(current.renewAt) {
		return current.keys, nil
	}
	// Others may come to wait for this fetch, so it must not end with our caller.
	renewed := r.flight.DoChan("", func() (any, error) { return r.renew(context.WithoutCancel(ctx)) })
	if now.Before(current.expires) {
		return current.keys, nil
	}
	select {
	case result := <-renewed:
		if result.Err != nil {
			return keys{}, new(*wire.AsError(result.Err))
		}
		return result.Val.(keys), nil
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return keys{}, &wire.Error{Class: wire.Transient, Message: "no credentials arrived in time"}
}

func (r *renewer) renew(ctx context.Context) (keys, error) {
	if current := r.current(); r.clock.Now().Before(current.renewAt) {
		return current.keys, nil // another fetch ended just before this one began
	}
	fresh, err := r.fetch(ctx)
	if err != nil {
		return keys{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lease = fresh
	return fresh.keys, nil
}

func (r *renewer) forget(refused keys) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease.keys == refused {
		r.lease = lease{}
	}
}
