package ack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const (
	maxPages = 500
	// listAttempts bounds how often a list that shifts under us is read again from the top.
	listAttempts = 3
)

func get(action string, query url.Values, path ...string) wire.Request {
	return wire.Request{Action: action, Method: http.MethodGet, Path: path, Query: query}
}

func require(complete bool) error {
	if !complete {
		return errIncomplete
	}
	return nil
}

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

// read decodes a reply into value. Unless complete finds it to be an answer, the call has failed:
// taking {} for "there are no pools" would create them all again.
func read[T any](ctx context.Context, c *Client, request wire.Request, value T, complete func(*T) bool) (T, error) {
	err := c.ask(ctx, request, func(reply *reply) error {
		return cmp.Or(json.Unmarshal(reply.body, &value), require(complete(&value)))
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

// Describe makes a GET call and returns the reply undecoded, keys that the wire types lack included.
func (c *Client) Describe(ctx context.Context, action string, query url.Values, path ...string) (any, error) {
	return read(ctx, c, get(action, query, path...), nil, func(reply *any) bool { return *reply != nil })
}

// readObject is read for small replies that hold no id. One of the keys must be present, if only as null.
func readObject[T any](ctx context.Context, c *Client, request wire.Request, keys ...string) (T, error) {
	var value T
	err := c.ask(ctx, request, func(reply *reply) error {
		var present map[string]json.RawMessage
		var decoded T
		err := cmp.Or(json.Unmarshal(reply.body, &present), json.Unmarshal(reply.body, &decoded),
			require(slices.ContainsFunc(keys, func(key string) bool { return present[key] != nil })))
		if err == nil {
			value = decoded
		}
		return err
	})
	return value, err
}

// items returns an array that was decoded through a pointer preset to new([]T). That tells null, which
// ACK writes for an empty array and which clears the pointer, from an absent key, which leaves it alone.
func items[T any](list *[]T) (all []T, present bool) {
	if list == nil {
		return nil, true
	}
	return *list, *list != nil
}

// identified reports whether the array is present and each of its items has an id.
func identified[T any](list *[]T, id func(*T) string) bool {
	all, present := items(list)
	for i := range all {
		if id(&all[i]) == "" {
			return false
		}
	}
	return present
}

// pageInfo is the part of a page that says how long the whole list is.
type pageInfo struct {
	Total *int `json:"total_count"`
}

// page is the items of one page, and the length of the whole list.
type page[T any] struct {
	items []T
	total int
}

// newPage is false for a page of items that does not say how many there are in all.
func newPage[T any](list *[]T, info pageInfo) (page[T], bool) {
	all, present := items(list)
	if info.Total == nil {
		return page[T]{}, present && len(all) == 0
	}
	return page[T]{all, *info.Total}, present
}

// readPages joins the pages of a list, without the repeats that an insertion between two reads causes.
func readPages[T any](action string, id func(*T) string, fetch func(number int) (page[T], error)) ([]T, error) {
	for range listAttempts {
		if all, whole, err := walkPages(id, fetch); whole || err != nil {
			return all, err
		}
	}
	return nil, &wire.Error{Action: action, Class: wire.Transient, Message: "the pages of the list do not add up; it may be changing"}
}

func walkPages[T any](id func(*T) string, fetch func(number int) (page[T], error)) (all []T, whole bool, err error) {
	seen := map[string]bool{}
	received, total := 0, 0
	for number := 1; number <= maxPages; number++ {
		current, err := fetch(number)
		if err != nil {
			return nil, false, err
		}
		before := len(all)
		for i := range current.items {
			if key := id(&current.items[i]); key == "" || !seen[key] {
				seen[key] = true
				all = append(all, current.items[i])
			}
		}
		// A removal moves an item onto a page that was already read. A page of only repeats is no progress.
		if current.total < total || (len(all) == before && len(current.items) > 0) {
			break
		}
		received, total = received+len(current.items), current.total
		if received >= total || len(current.items) == 0 {
			return all, true, nil
		}
	}
	return nil, false, nil
}
