package controller

import (
	"context"
	"time"
)

const (
	// maxStatusWrites is how many paced status writes are under way at once. An API server feeds a kind's watches one
	// change at a time, so many writers at once leave the watches far behind, and the next edit is seen late.
	maxStatusWrites = 2
	// maxStatusWait is when a write goes ahead anyway, so that a hung one cannot stop the fleet and no plan grows old.
	maxStatusWait = 5 * time.Second
)

// paceStatusWrite waits until few other status writes are under way. A lone edit does not wait.
func (o *Operator) paceStatusWrite(ctx context.Context, ref Ref) (done func()) {
	ctx, cancel := context.WithTimeout(ctx, maxStatusWait)
	defer cancel()
	if o.urgent(ref) || o.statusWrites.Acquire(ctx, 1) != nil {
		return func() {}
	}
	return func() { o.statusWrites.Release(1) }
}
