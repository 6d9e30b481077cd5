package gather

import (
	"context"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// Connect returns the client of a cluster's own API server, by its public endpoint if it has one.
func Connect(ctx context.Context, workloads *workload.Clients, client *ack.Client, cluster wire.Cluster) (*workload.Client, error) {
	return workloads.For(ctx, workload.Key{Identity: client.Fingerprint(), ClusterID: cluster.ClusterID}, func(ctx context.Context) (string, error) {
		public, _ := cluster.Endpoints()
		issued, err := client.Kubeconfig(ctx, cluster.ClusterID, public == "", workload.Validity)
		return issued.Config, err
	})
}

func (g *Gatherer) connect(ctx context.Context, cloud *inventory.Cluster) (*workload.Client, error) {
	if g.Workloads == nil {
		return nil, &workload.AccessError{Cause: "access to the cluster's own API is turned off"}
	}
	return Connect(ctx, g.Workloads, cloud.Client(), *cloud.Detail())
}
