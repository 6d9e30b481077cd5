package gather

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/plan"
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

// workloadFailure stalls only for a failure in the workload cluster that will not end by itself.
func workloadFailure(err error) *hold.Hold {
	access, noAccess := errors.AsType[*workload.AccessError](err)
	switch refusal, fromACK := errors.AsType[*wire.Error](err); {
	case fromACK && !refusal.Retriable():
		return hold.Stall("", "ACK issues no kubeconfig. %s", plan.Explain(refusal).Message)
	case noAccess && !access.Transient, apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return hold.Stall("", "%v", err)
	}
	return hold.Poll("", "%v", err)
}
