package ack

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const (
	// instanceTypesPerCall is as many names as DescribeInstanceTypes takes.
	instanceTypesPerCall = 10
	// unknownTypeFor keeps a retired type in some pool's list from costing a call on every pass.
	unknownTypeFor = time.Hour
)

// InstanceTypes returns the sizes of ECS instance types, sorted by name. Names that ECS does not know are left out.
func (c *Client) InstanceTypes(ctx context.Context, names []string) ([]wire.InstanceType, error) {
	known, now := &c.shared.instanceTypes, c.shared.options.Clock.Now()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ok := known.Load(name)
		until, unknown := c.unknownTypes.Load(name)
		return ok || name == "" || unknown && now.Before(until.(time.Time))
	})
	type reply struct {
		InstanceTypes *struct{ InstanceType []wire.InstanceType }
	}
	for batch := range slices.Chunk(missing, instanceTypesPerCall) {
		request := wire.Request{Action: "DescribeInstanceTypes", Method: http.MethodPost, Query: url.Values{}}
		for i, name := range batch {
			request.Query.Set("InstanceTypes."+strconv.Itoa(i+1), name)
		}
		found, err := read(ctx, c, request, reply{}, func(r *reply) bool {
			return r.InstanceTypes != nil && !slices.ContainsFunc(r.InstanceTypes.InstanceType,
				func(size wire.InstanceType) bool { return size.ID == "" || size.VCPU <= 0 })
		})
		if err != nil {
			return nil, err
		}
		for _, size := range found.InstanceTypes.InstanceType {
			known.Store(size.ID, size)
		}
		for _, name := range batch {
			if _, ok := known.Load(name); !ok {
				c.unknownTypes.Store(name, now.Add(unknownTypeFor))
			}
		}
	}
	sizes := make([]wire.InstanceType, 0, len(names))
	for _, name := range names {
		if size, ok := known.Load(name); ok {
			sizes = append(sizes, size.(wire.InstanceType))
		}
	}
	return sizes, nil
}

// Quota reads the account's ACK limits.
func (c *Client) Quota(ctx context.Context) (wire.Quota, error) {
	return readObject[wire.Quota](ctx, c, get("DescribeUserQuota", nil, "quota"),
		"cluster_quota", "amk_cluster_quota", "cluster_nodepool_quota", "node_quota", "quotas")
}

// ServiceRoles tells which of the named service roles the account has granted to ACK. It changes nothing.
func (c *Client) ServiceRoles(ctx context.Context, names []string) ([]wire.ServiceRole, error) {
	if len(names) == 0 {
		return nil, nil
	}
	type role struct {
		Name string `json:"name"`
	}
	var body struct {
		Roles []role `json:"roles"`
	}
	for _, name := range names {
		body.Roles = append(body.Roles, role{name})
	}
	type reply struct {
		Roles []wire.ServiceRole `json:"roles"`
	}
	request := wire.Request{Action: "CheckServiceRole", Method: http.MethodPost, Path: []string{"ram", "check-service-role"}, Body: body}
	found, err := read(ctx, c, request, reply{}, func(r *reply) bool {
		return identified(&r.Roles, func(role *wire.ServiceRole) string { return role.Name })
	})
	return found.Roles, err
}
