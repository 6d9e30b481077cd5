package controller

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// moveHeadroom changes a pool's placeholders. A failure must not hold back the pool's own step; the next pass reports it.
func (o *Operator) moveHeadroom(ctx context.Context, pool *gather.Pool, decision plan.CapacityPlan) {
	if len(decision.Put)+len(decision.Remove) == 0 {
		return
	}
	var errs []error
	for _, set := range decision.Remove {
		errs = append(errs, pool.Placeholders.RemovePlaceholders(ctx, set))
	}
	for _, set := range decision.Put {
		errs = append(errs, pool.Placeholders.PutPlaceholders(ctx, set))
	}
	err := cmp.Or(errs...)
	o.gatherer.WroteHeadroom(pool, err)
	log.FromContext(ctx).Info("Changed the placeholder pods", "put", len(decision.Put), "removed", len(decision.Remove), "failure", err)
}
