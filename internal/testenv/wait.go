package testenv

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// Timeout bounds every wait. Only a failing test spends it, so it is long enough
// for a small machine that is busy with the race detector.
const Timeout = 90 * time.Second

// Eventually waits until check returns nil. After Timeout it fails the test with
// check's last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := Poll(context.Background(), check); err != nil {
		t.Fatal(err)
	}
}

// Poll is Eventually for callers that are not tests. It also ends with ctx.
func Poll(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}
