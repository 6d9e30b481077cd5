package ack

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aliyun/credentials-go/credentials/providers"
	"k8s.io/utils/clock"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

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
