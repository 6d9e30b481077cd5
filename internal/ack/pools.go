package ack

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// Pools lists a cluster's pools, with a few fields less than Pool gives.
func (c *Client) Pools(ctx context.Context, clusterID string) ([]wire.NodePool, error) {
	type reply struct {
		Pools *[]wire.NodePool `json:"nodepools"`
	}
	found, err := read(ctx, c, get("DescribeClusterNodePools", nil, "clusters", clusterID, "nodepools"),
		reply{new([]wire.NodePool)}, func(r *reply) bool {
			return identified(r.Pools, func(pool *wire.NodePool) string { return pool.Info.NodePoolID })
		})
	pools, _ := items(found.Pools)
	return pools, err
}

// Pool reads one pool in full.
func (c *Client) Pool(ctx context.Context, ref wire.PoolRef) (wire.NodePool, error) {
	return read(ctx, c, get("DescribeClusterNodePoolDetail", nil, "clusters", ref.ClusterID, "nodepools", ref.NodePoolID), wire.NodePool{},
		func(pool *wire.NodePool) bool { return pool.Info.NodePoolID == ref.NodePoolID })
}

// Nodes lists a pool's node records, or the whole cluster's when NodePoolID is empty.
func (c *Client) Nodes(ctx context.Context, ref wire.PoolRef) ([]wire.Node, error) {
	const action = "DescribeClusterNodes"
	type reply struct {
		Nodes *[]wire.Node `json:"nodes"`
		Page  pageInfo     `json:"page"`
	}
	// A node that failed to be created may have no id at all, and still has an error worth showing.
	id := func(node *wire.Node) string { return cmp.Or(node.InstanceID, node.NodeName) }
	nodes, err := readPages(action, id, func(number int) (found page[wire.Node], err error) {
		query := url.Values{"pageNumber": {strconv.Itoa(number)}, "pageSize": {"100"}}
		if ref.NodePoolID != "" {
			query.Set("nodepool_id", ref.NodePoolID)
		}
		_, err = read(ctx, c, get(action, query, "clusters", ref.ClusterID, "nodes"), reply{Nodes: new([]wire.Node)}, func(r *reply) (ok bool) {
			found, ok = newPage(r.Nodes, r.Page)
			return ok
		})
		return found, err
	})
	for i := range nodes {
		nodes[i].ErrorMessage = scrub(nodes[i].ErrorMessage, nil)
	}
	return nodes, err
}
