package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// clusters reconciles ManagedCluster objects. Their passes are also the sweeps that pools depend on.
type clusters struct{ operator *Operator }

func (clusters) Empty() *v1alpha1.ManagedCluster { return &v1alpha1.ManagedCluster{} }

func (clusters) StatusOnly(object *v1alpha1.ManagedCluster) *v1alpha1.ManagedCluster {
	return &v1alpha1.ManagedCluster{Status: object.Status}
}

func (clusters) Subject(object *v1alpha1.ManagedCluster) plan.Subject {
	return plan.ClusterSubject(object)
}

func (clusters) Cluster(object *v1alpha1.ManagedCluster) types.NamespacedName {
	return client.ObjectKeyFromObject(object)
}

func (clusters) Done(*v1alpha1.ManagedCluster) {}

func (k clusters) Forget(key types.NamespacedName) { k.operator.gatherer.ForgetCluster(key) }

func (k clusters) Survey(ctx context.Context, object *v1alpha1.ManagedCluster, exact bool) (survey[*v1alpha1.ManagedCluster], error) {
	o := k.operator
	found, err := o.gatherer.Cluster(ctx, object, exact)
	if found != nil && (found.AllPools || len(found.ChangedPools) > 0) {
		o.wakePools(ctx, client.ObjectKeyFromObject(object), func(pool *v1alpha1.NodePool) bool {
			return found.AllPools || slices.Contains(found.ChangedPools, plan.PoolSubject(pool).ID())
		})
	}
	if err == nil {
		found.Access, err = o.publishKubeconfig(ctx, found)
	}
	if err != nil {
		return survey[*v1alpha1.ManagedCluster]{}, err
	}
	return survey[*v1alpha1.ManagedCluster]{
		input: &found.Input,
		decide: func(object *v1alpha1.ManagedCluster) (plan.Plan, *v1alpha1.ManagedCluster) {
			found.Cluster = object
			decision := plan.Cluster(found.ClusterInput)
			if untilSweep := o.untilSweep(found); decision.LookAgain == 0 || untilSweep < decision.LookAgain {
				decision.LookAgain = untilSweep
			}
			return decision.Plan, &v1alpha1.ManagedCluster{Status: decision.Status}
		},
		write: func(ctx context.Context, request wire.Request) (wire.Receipt, error) {
			if found.Cloud != nil {
				defer found.Cloud.WroteCluster()
			}
			return found.Client.Write(ctx, request)
		},
	}, nil
}

// untilSweep is the time to a cluster's next sweep. An obstacle's own delay stands in for a sweep that is overdue.
func (o *Operator) untilSweep(found *gather.Cluster) time.Duration {
	var least time.Duration
	if found.Obstacle != nil {
		least = found.Obstacle.RetryAfter
	}
	if found.Cloud == nil || found.Outcome != nil {
		return max(o.Poll, least)
	}
	_, nextAt := found.Cloud.Schedule()
	return max(nextAt.Sub(o.Clock.Now()), least, staleRetry)
}
