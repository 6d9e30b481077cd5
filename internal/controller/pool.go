package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// pools reconciles NodePool objects. Nothing else writes to a pool.
type pools struct{ operator *Operator }

func (pools) Empty() *v1alpha1.NodePool { return &v1alpha1.NodePool{} }

func (pools) StatusOnly(object *v1alpha1.NodePool) *v1alpha1.NodePool {
	return &v1alpha1.NodePool{Status: object.Status}
}

func (pools) Subject(object *v1alpha1.NodePool) plan.Subject { return plan.PoolSubject(object) }

func (pools) Cluster(object *v1alpha1.NodePool) types.NamespacedName { return object.ClusterKey() }

func (k pools) Done(object *v1alpha1.NodePool) {
	if task := object.Status.Task; task == nil || task.Action != wire.ActionUpgradePool {
		k.operator.gatherer.YieldUpgradeTurn(client.ObjectKeyFromObject(object))
	}
}

func (k pools) Forget(key types.NamespacedName) { k.operator.gatherer.ForgetPool(key) }

func (k pools) Survey(ctx context.Context, object *v1alpha1.NodePool, exact bool) (survey[*v1alpha1.NodePool], error) {
	found, err := k.operator.gatherer.Pool(ctx, object, exact)
	if err != nil {
		return survey[*v1alpha1.NodePool]{}, err
	}
	var decision plan.PoolPlan
	var prepare func(context.Context) error
	if len(found.Rolls) > 0 {
		prepare = func(ctx context.Context) error { return k.operator.moveRolls(ctx, decision.Moves, found.Workload) }
	}
	return survey[*v1alpha1.NodePool]{
		input: &found.Input,
		decide: func(object *v1alpha1.NodePool) (plan.Plan, *v1alpha1.NodePool) {
			found.Pool = object
			decision = k.operator.gatherer.Plan(found)
			return decision.Plan, &v1alpha1.NodePool{Status: decision.Status}
		},
		prepare: prepare,
		follow: func(ctx context.Context) error {
			k.operator.moveHeadroom(ctx, found, decision.CapacityPlan)
			return k.operator.tidyRolls(ctx, found, decision.RollPlan)
		},
		write: func(ctx context.Context, request wire.Request) (wire.Receipt, error) {
			if found.Found != nil {
				defer found.Cloud.Wrote(found.Found.Info.NodePoolID)
			}
			return found.Cloud.Client().Write(ctx, request)
		},
	}, nil
}
