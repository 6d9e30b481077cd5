package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// pools reconciles NodePool objects. Nothing else writes to a pool.
type pools struct{ operator *Operator }

func (pools) Empty() *v1alpha1.NodePool { return &v1alpha1.NodePool{} }

func (pools) StatusOnly(object *v1alpha1.NodePool) *v1alpha1.NodePool {
	return &v1alpha1.NodePool{Status: object.Status}
}

func (pools) Subject(object *v1alpha1.NodePool) plan.Subject { return plan.PoolSubject(object) }

func (pools) Cluster(object *v1alpha1.NodePool) types.NamespacedName { return object.ClusterKey() }

func (k pools) Read(ctx context.Context, object *v1alpha1.NodePool, tried map[string]time.Time) (decision[*v1alpha1.NodePool], error) {
	o := k.operator
	found, planned, err := o.gatherer.Pool(ctx, object, false, func(found *gather.Pool) plan.PoolPlan {
		found.Tried, found.Gates = tried, o.Gates
		return o.turns.Plan(found.PoolInput)
	})
	if err != nil {
		return decision[*v1alpha1.NodePool]{}, err
	}
	return poolReading{o, found}.decision(planned), nil
}

// poolReading is what a pass has read of a pool.
type poolReading struct {
	operator *Operator
	found    *gather.Pool
}

func (r poolReading) decision(planned plan.PoolPlan) decision[*v1alpha1.NodePool] {
	return decision[*v1alpha1.NodePool]{planned.Plan, &v1alpha1.NodePool{Status: planned.Status}, &r.found.Input, r.found.Cluster, r}
}

func (r poolReading) Decide(object *v1alpha1.NodePool) decision[*v1alpha1.NodePool] {
	r.found.Pool = object
	return r.decision(r.operator.turns.Plan(r.found.PoolInput))
}

func (r poolReading) Write(ctx context.Context, request wire.Request, check func() error) (wire.Receipt, error) {
	if r.found.Found != nil {
		defer r.found.Cloud.Wrote(r.found.Found.Info.NodePoolID)
	}
	return r.found.Cloud.Client().WriteIf(ctx, request, check)
}

// Perform returns no error from the workload cluster, so that the pool's own call still goes out. The next pass reports it.
func (r poolReading) Perform(ctx context.Context, effect plan.Effect, check func() error) error {
	o := r.operator
	switch e := effect.(type) {
	case plan.Uncordon:
		r.tellDrainFailure(ctx, e.Roll, uncordon(ctx, e.Nodes, r.found))
	case plan.Drain:
		failure, err := drain(ctx, e, r.found, check)
		r.tellDrainFailure(ctx, e.Roll, failure)
		return err
	case plan.MoveHeadroom:
		r.moveHeadroom(ctx, e)
	case plan.CreateRoll:
		if err := o.Client.Create(ctx, e.Roll.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return saveError{fmt.Errorf("creating the roll %s: %v", e.Roll.Name, err)} //nolint:errorlint // a wrapped NotFound would be taken to mean that the pool is gone
		}
	case plan.DeleteRoll:
		if err := o.Client.Delete(ctx, e.Roll, client.Preconditions{UID: &e.Roll.UID}); client.IgnoreNotFound(err) != nil {
			return saveError{fmt.Errorf("deleting the finished roll %s: %w", e.Roll.Name, err)}
		}
	}
	return nil
}

func (r poolReading) tellDrainFailure(ctx context.Context, of *v1alpha1.NodeRoll, failure error) {
	var object client.Object = r.found.Pool
	if of != nil {
		object = of
	}
	if failure != nil {
		r.operator.announce(ctx, object, newEvent(true, "DrainFailed", failure.Error()))
	}
}

func (r poolReading) moveHeadroom(ctx context.Context, move plan.MoveHeadroom) {
	var errs []error
	for _, set := range move.Remove {
		errs = append(errs, r.found.Workload.RemovePlaceholders(ctx, set))
	}
	for _, set := range move.Put {
		errs = append(errs, r.found.Workload.PutPlaceholders(ctx, set))
	}
	err := cmp.Or(errs...)
	r.operator.gatherer.WroteHeadroom(r.found, err)
	log.FromContext(ctx).Info("Changed the placeholder pods", "put", len(move.Put), "removed", len(move.Remove), "failure", err)
}

// named picks the Nodes with the given names, in order of instance id.
func named(names []string, pool *gather.Pool) (found []roll.KubeNode) {
	for _, id := range slices.Sorted(maps.Keys(pool.Kube)) {
		if slices.Contains(names, pool.Kube[id].Name) {
			found = append(found, pool.Kube[id])
		}
	}
	return found
}

func uncordon(ctx context.Context, names []string, pool *gather.Pool) error {
	for _, node := range named(names, pool) {
		if err := pool.Workload.Uncordon(ctx, node); err != nil {
			return fmt.Errorf("uncordoning %s: %w", node.Name, err)
		}
	}
	return nil
}

// drain cordons every node before it evicts from any, so that no pod moves to the next one. Evictions take time,
// so it checks again between nodes. The failure is the workload cluster's, and the error that of the check.
func drain(ctx context.Context, e plan.Drain, pool *gather.Pool, check func() error) (failure, err error) {
	going := named(e.Nodes, pool)
	for _, node := range going {
		if failure = pool.Workload.Cordon(ctx, node, e.Roll.Name); failure != nil {
			return fmt.Errorf("cordoning %s: %w", node.Name, failure), nil
		}
	}
	for _, node := range going {
		if err := check(); err != nil {
			return failure, err
		}
		refusal := pool.Workload.Evict(ctx, node, gather.RulesOf(e.Roll))
		if _, lost := errors.AsType[*workload.AccessError](refusal); lost {
			return refusal, nil
		}
		failure = errors.Join(failure, refusal)
	}
	return failure, nil
}
