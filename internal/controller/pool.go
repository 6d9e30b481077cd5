package controller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/gather"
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

func (k pools) Forget(key types.NamespacedName) {
	k.operator.gatherer.ForgetPool(key)
	k.operator.turns.ForgetPool(key)
}

func (k pools) Read(ctx context.Context, object *v1alpha1.NodePool, tried map[string]time.Time) (decision[*v1alpha1.NodePool], error) {
	o := k.operator
	found, planned, err := o.gatherer.Pool(ctx, object, false, func(found *gather.Pool) plan.PoolPlan {
		found.Tried, found.Gates = tried, o.Gates
		return o.turns.Plan(found.PoolInput)
	})
	return poolReading{o, found}.decision(planned), err
}

// poolReading is what a pass has read of a pool.
type poolReading struct {
	operator *Operator
	found    *gather.Pool
}

func (r poolReading) decision(planned plan.PoolPlan) decision[*v1alpha1.NodePool] {
	return decision[*v1alpha1.NodePool]{planned.Plan, &v1alpha1.NodePool{Status: planned.Status}, r}
}

func (r poolReading) Input() *plan.Input { return &r.found.Input }

func (r poolReading) Cluster() *v1alpha1.ManagedCluster { return r.found.Cluster }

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

// Perform lets no trouble in the workload cluster hold back the pool's own call. The next pass reports it.
func (r poolReading) Perform(ctx context.Context, effect plan.Effect, check func() error) error {
	o := r.operator
	switch e := effect.(type) {
	case plan.Uncordon:
		r.tellDrainFailure(ctx, e.Roll, uncordon(ctx, e.Nodes, r.found.Workload))
	case plan.Drain:
		failure, err := drain(ctx, e, r.found.Workload, check)
		r.tellDrainFailure(ctx, e.Roll, failure)
		return err
	case plan.MoveHeadroom:
		r.moveHeadroom(ctx, e)
	case plan.CreateRoll:
		if err := o.Client.Create(ctx, e.Roll.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return saveError{fmt.Errorf("creating the roll %s: %v", e.Roll.Name, err)} //nolint:errorlint // a not-found must not pass for the pool's
		}
	case plan.DeleteRoll:
		if err := o.Client.Delete(ctx, e.Roll, client.Preconditions{UID: &e.Roll.UID}); client.IgnoreNotFound(err) != nil {
			return saveError{fmt.Errorf("deleting the finished roll %s: %w", e.Roll.Name, err)}
		}
	}
	return nil
}

func (r poolReading) tellDrainFailure(ctx context.Context, roll *v1alpha1.NodeRoll, failure error) {
	var object client.Object = r.found.Pool
	if roll != nil {
		object = roll
	}
	if failure != nil {
		r.operator.announce(ctx, object, newEvent(true, "DrainFailed", failure.Error()))
	}
}

func (r poolReading) moveHeadroom(ctx context.Context, move plan.MoveHeadroom) {
	var errs []error
	for _, set := range move.Remove {
		errs = append(errs, r.found.Placeholders.RemovePlaceholders(ctx, set))
	}
	for _, set := range move.Put {
		errs = append(errs, r.found.Placeholders.PutPlaceholders(ctx, set))
	}
	err := cmp.Or(errs...)
	r.operator.gatherer.WroteHeadroom(r.found, err)
	log.FromContext(ctx).Info("Changed the placeholder pods", "put", len(move.Put), "removed", len(move.Remove), "failure", err)
}
