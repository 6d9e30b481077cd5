package ack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// The SDK's providers for these calls take no context and no endpoint but an HTTPS host,
// so they go through our own client.

const (
	sessionName     = "poolkeeper"
	sessionLifetime = time.Hour
	renewBefore     = 10 * time.Minute
	// expiryMargin covers the time between signing a call and its arrival.
	expiryMargin = time.Minute
)

// assumedRole returns credentials for a role that c's identity may assume.
func (c *Client) assumedRole(roleARN, externalID string) credentials {
	return &renewer{clock: c.shared.options.Clock, fetch: func(ctx context.Context) (lease, error) {
		values := form{"RoleArn": roleARN}
		if externalID != "" {
			values["ExternalId"] = externalID
		}
		return c.session(ctx, c.credentials, wire.Request{Action: "AssumeRole"}, values)
	}}
}

// rrsaRole returns credentials for the role that trusts the pod's service account token.
func (c *Client) rrsaRole(roleARN, providerARN, tokenFile string) credentials {
	return &renewer{clock: c.shared.options.Clock, fetch: func(ctx context.Context) (lease, error) {
		token, err := os.ReadFile(tokenFile) // each time, as the kubelet rotates it
		if err != nil {
			return lease{}, &wire.Error{Class: wire.Denied, Message: scrub("cannot read the RRSA token: "+err.Error(), nil)}
		}
		// An unsigned call names itself in the query.
		const action = "AssumeRoleWithOIDC"
		request := wire.Request{Action: action, Query: url.Values{
			"Action": {action}, "Version": {serviceSTS.version}, "Format": {"JSON"},
			"Timestamp": {time.Now().UTC().Format(time.RFC3339)},
		}}
		return c.session(ctx, keys{}, request, form{
			"RoleArn": roleARN, "OIDCProviderArn": providerARN, "OIDCToken": strings.TrimSpace(string(token)),
		})
	}}
}

// session asks STS for temporary keys.
func (c *Client) session(ctx context.Context, caller credentials, request wire.Request, values form) (lease, error) {
	values["RoleSessionName"], values["DurationSeconds"] = sessionName, strconv.Itoa(int(sessionLifetime.Seconds()))
	request.Method, request.Body = http.MethodPost, values
	var granted struct {
		Credentials struct {
			AccessKeyID, AccessKeySecret, SecurityToken string
			Expiration                                  time.Time
		}
	}
	session := &granted.Credentials
	err := c.callAs(ctx, caller, &exchange{request: request}, func(reply *reply) error {
		return cmp.Or(json.Unmarshal(reply.body, &granted),
			require(session.AccessKeyID != "" && session.AccessKeySecret != "" && session.SecurityToken != "" && !session.Expiration.IsZero()))
	})
	if failure := wire.AsError(err); failure != nil {
		if failure.Class == wire.Transient || failure.Class == wire.Throttled {
			failure.Class = wire.Transient
		} else {
			failure.Class = wire.Denied
		}
		failure.Message = scrub("cannot assume "+values["RoleArn"].(string)+": "+failure.Message, nil)
		return lease{}, failure
	}
	now := c.shared.options.Clock.Now()
	left := min(session.Expiration.Sub(now), sessionLifetime)
	return lease{
		keys:    keys{id: session.AccessKeyID, secret: session.AccessKeySecret, token: session.SecurityToken},
		renewAt: now.Add(left - min(renewBefore, left/2)),
		expires: now.Add(left - expiryMargin),
	}, nil
}
