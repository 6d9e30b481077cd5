package gather

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// ledger holds each pool's latest claim on its cluster's limits. Status has the claims too, which carries them over
// a restart, but the cache shows it too late for two pools that grow at the same moment.
type ledger struct {
	mu        sync.Mutex
	byCluster map[types.NamespacedName]map[types.NamespacedName]plan.Neighbour
}

// readCapacity adds the sizes of instance types and, under limits, the cluster's other pools.
func (g *Gatherer) readCapacity(ctx context.Context, p *Pool) error {
	if p.Obstacle != nil || p.Cluster == nil || !p.subject.MayGrow() {
		return nil
	}
	if plan.Limited(p.PoolInput) {
		siblings, err := g.declared(ctx, p.Cluster)
		if err != nil {
			return err
		}
		for _, sibling := range siblings {
			p.Neighbours = append(p.Neighbours, plan.NeighbourOf(sibling, sibling.Status))
		}
		if p.Cloud != nil {
			p.Listed = p.Cloud.Pools()
		}
	}
	if p.Pool.Spec.Headroom == nil && p.Pool.Spec.DiskSizes == nil && !plan.Limited(p.PoolInput) {
		return nil
	}
	sizes, err := p.client.InstanceTypes(ctx, plan.InstanceTypesAtStake(p.PoolInput))
	p.Sizes, p.SizesTrouble = capacity.Sizes{}, wire.AsError(err)
	for _, size := range sizes {
		p.Sizes[size.ID] = size
	}
	return nil
}

// Plan plans a gathered pool. Under limits the pools take turns, so that each sees what the others were just allowed.
func (g *Gatherer) Plan(p *Pool) plan.PoolPlan {
	in, key, cluster := p.PoolInput, keyOf(p.subject), p.Pool.ClusterKey()
	if !plan.Limited(in) {
		g.claims.forget(key)
		return plan.Pool(in)
	}
	g.claims.mu.Lock()
	defer g.claims.mu.Unlock()
	neighbours := map[types.NamespacedName]plan.Neighbour{}
	for _, n := range in.Neighbours {
		neighbours[n.NamespacedName] = n
	}
	maps.Copy(neighbours, g.claims.byCluster[cluster])
	delete(neighbours, key)
	in.Neighbours = slices.Collect(maps.Values(neighbours))

	decision := plan.Pool(in)
	if g.claims.byCluster[cluster] == nil {
		g.claims.byCluster[cluster] = map[types.NamespacedName]plan.Neighbour{}
	}
	g.claims.byCluster[cluster][key] = plan.NeighbourOf(in.Pool, *decision.Status.DeepCopy())
	return decision
}

func (l *ledger) forget(pool types.NamespacedName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for cluster, claims := range l.byCluster {
		if delete(claims, pool); len(claims) == 0 {
			delete(l.byCluster, cluster)
		}
	}
}
