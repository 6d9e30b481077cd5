package gather

import (
	"context"

	"github.com/go-logr/logr"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// readUpgradePath reads what ACK offers from each version on the way to the floor.
func readUpgradePath(ctx context.Context, c *Cluster) error {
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
	return nil
}

// readKubeletVersions stops at the first pool whose Nodes cannot be read.
func (g *Gatherer) readKubeletVersions(ctx context.Context, c *Cluster, poolIDs []string) {
	c.KubeletVersions = map[string]string{}
	for _, id := range poolIDs {
		version, reached := g.kubeletVersion(ctx, c.Cloud, id)
		if !reached {
			return
		}
		c.KubeletVersions[id] = version
	}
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
