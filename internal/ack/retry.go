package ack

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// ask makes a call that changes nothing. With RetryReads it is repeated while Alibaba answers that it may work later.
func (c *Client) ask(ctx context.Context, request wire.Request, decode func(*reply) error) error {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 5}
	for {
		err := c.call(ctx, request, decode)
		if failure := wire.AsError(err); !c.shared.options.RetryReads || failure == nil || !failure.Retriable() || failure.Status == 0 || backoff.Steps == 0 {
			return err
		}
		select {
		case <-c.shared.options.Clock.After(backoff.Step()):
		case <-ctx.Done():
			return err
		}
	}
}
