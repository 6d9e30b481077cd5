package gather

import (
	"context"
	"maps"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// readUpgradePath reads what ACK offers from each version on the way to the floor, and where the pools stand.
func (g *Gatherer) readUpgradePath(ctx context.Context, c *Cluster) error {
	floor := c.Cluster.Spec.KubernetesVersion
	query := fields.ClusterVersionQuery(c.Cluster.Spec.ClusterSettings, &c.Found.Detail)
	c.Versions = []wire.VersionMetadata{}
	for from, more := c.Found.Detail.CurrentVersion, true; more && !kubeversion.AtLeast(from, floor); {
		query.Version = from
		versions, err := c.Client.Versions(ctx, query)
		if err != nil {
			c.Versions = nil
			return c.tolerate(err)
		}
		c.Versions = append(c.Versions, versions...)
		from, more = kubeversion.NextStep(from, floor, plan.Upgradable(versions, from))
	}
	c.KubeletVersions = map[string]string{}
	for _, id := range plan.PoolsInDoubt(c.ClusterInput) {
		version, reached := g.kubeletVersion(ctx, c.Cloud, id)
		if !reached {
			break
		}
		c.KubeletVersions[id] = version
	}
	return nil
}

// kubeletVersion is the lowest on a pool's Nodes. Upgrades must also work where that API is out of reach.
func (g *Gatherer) kubeletVersion(ctx context.Context, cloud *inventory.Cluster, poolID string) (lowest string, reached bool) {
	client, err := g.connect(ctx, cloud)
	var nodes []workload.Node
	if err == nil {
		nodes, err = client.Nodes(ctx, poolID)
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).V(1).Info("Going on without the versions of the cluster's Nodes", "cause", err.Error())
		return "", false
	}
	for _, node := range nodes {
		if node.KubeletVersion != "" && (lowest == "" || kubeversion.Compare(node.KubeletVersion, lowest) < 0) {
			lowest = node.KubeletVersion
		}
	}
	return lowest, true
}

// upgradeAhead names the sibling that is upgrading, or else takes the turn. Status and ACK's state
// survive a restart; the turn covers the moment before either shows.
func (g *Gatherer) upgradeAhead(ctx context.Context, p *Pool) (string, error) {
	siblings, err := g.declared(ctx, p.Cluster)
	if err != nil {
		return "", err
	}
	self := keyOf(p.subject)
	for _, sibling := range siblings {
		if task := sibling.Status.Task; keyOf(plan.PoolSubject(sibling)) != self && task != nil && task.Action == wire.ActionUpgradePool {
			return sibling.Name, nil
		}
	}
	if name := plan.OtherPoolUpgrading(p.Cloud.Pools(), p.Found.Info.NodePoolID); name != "" {
		return name, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if holder, held := g.upgrading[p.Cloud.ID()]; held && holder != self {
		return holder.Name, nil
	}
	g.upgrading[p.Cloud.ID()] = self
	return "", nil
}

// YieldUpgradeTurn lets a pool's siblings upgrade.
func (g *Gatherer) YieldUpgradeTurn(pool types.NamespacedName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.upgrading, func(_ string, holder types.NamespacedName) bool { return holder == pool })
}
