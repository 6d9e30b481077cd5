package ack

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aliyun/credentials-go/credentials/providers"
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

// ownCredentials follows the order of the SDK's chain: keys in the environment, then RRSA, then the rest.
// Unlike that chain it does not go on to the node's role when RRSA is set up but fails.
func (c *Client) ownCredentials() credentials {
	fromEnv, err := Identity{
		AccessKeyID:     os.Getenv("ALIBABA_CLOUD_ACCESS_KEY_ID"),
		AccessKeySecret: os.Getenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET"),
		SecurityToken:   os.Getenv("ALIBABA_CLOUD_SECURITY_TOKEN"),
	}.cleaned()
	if err == nil && !fromEnv.own() {
		return fromEnv.keys()
	}
	role, provider := os.Getenv("ALIBABA_CLOUD_ROLE_ARN"), os.Getenv("ALIBABA_CLOUD_OIDC_PROVIDER_ARN")
	if tokenFile := os.Getenv("ALIBABA_CLOUD_OIDC_TOKEN_FILE"); role != "" && provider != "" && tokenFile != "" {
		return c.rrsaRole(role, provider, tokenFile)
	}
	return c.shared.chain
}

// sdkChain asks the SDK's default chain. Its renewer runs one fetch at a time, which is the lock that the chain lacks.
type sdkChain struct {
	clock    clock.PassiveClock
	provider providers.CredentialsProvider
	worked   bool
}

func (s *sdkChain) fetch(context.Context) (lease, error) {
	if slices.Contains(strings.Split(os.Getenv("DEBUG"), ","), "credential") {
		return lease{}, &wire.Error{Class: wire.Denied, Message: "DEBUG=credential makes the SDK's credential chain print tokens; unset it"}
	}
	if s.provider == nil {
		s.provider = providers.NewDefaultCredentialsProvider()
	}
	found, err := s.provider.GetCredentials()
	if err != nil {
		// After a failure a chain only ever asks the last source that it tried.
		s.provider = nil
		// The chain's error is not passed on: it can quote a whole profile file, secrets included.
		if s.worked {
			return lease{}, &wire.Error{Class: wire.Transient, Message: "the source of this process's own credentials has stopped supplying them"}
		}
		return lease{}, &wire.Error{Class: wire.Denied, Message: "no usable credentials in ALIBABA_CLOUD_ACCESS_KEY_ID and " +
			"ALIBABA_CLOUD_ACCESS_KEY_SECRET, RRSA, ~/.aliyun/config.json, ~/.alibabacloud/credentials, an ECS RAM role or ALIBABA_CLOUD_CREDENTIALS_URI"}
	}
	s.worked = true
	// The chain does not tell when keys expire, but hands out none with under three minutes left.
	now := s.clock.Now()
	return lease{
		keys:    keys{id: found.AccessKeyId, secret: found.AccessKeySecret, token: found.SecurityToken},
		renewAt: now.Add(time.Minute), expires: now.Add(2 * time.Minute),
	}, nil
}
