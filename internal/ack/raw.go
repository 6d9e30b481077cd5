package ack

import (
	"context"
	"net/url"
)

// Describe makes a GET call and returns the reply undecoded, keys that the wire types lack included.
func (c *Client) Describe(ctx context.Context, action string, query url.Values, path ...string) (any, error) {
	return read(ctx, c, get(action, query, path...), nil, func(reply *any) bool { return *reply != nil })
}
