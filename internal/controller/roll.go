package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// A NodeRoll has no reconciler of its own. Its pool's passes move it, so that nothing else writes to the pool.
//
// +kubebuilder:rbac:groups=ack.poolkeeper.dev,resources=noderolls,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=ack.poolkeeper.dev,resources=noderolls/status,verbs=patch

const byPool = "pool"

func rollIndex() Index {
	return index(&v1alpha1.NodeRoll{}, byPool, func(r *v1alpha1.NodeRoll) []string { return []string{r.PoolKey().String()} })
}

func (o objects) Rolls(ctx context.Context, pool types.NamespacedName, exact bool) ([]*v1alpha1.NodeRoll, error) {
	var list v1alpha1.NodeRollList
	if err := o.cache.List(ctx, &list, client.MatchingFields{byPool: pool.String()}); err != nil {
		return nil, err
	}
	var rolls []*v1alpha1.NodeRoll
	for i := range list.Items {
		found := &list.Items[i]
		if exact && (!found.Status.Phase.Finished() || len(found.Finalizers) > 0) {
			var err error
			if found, err = getOrNil[v1alpha1.NodeRoll](ctx, o.live, client.ObjectKeyFromObject(found)); err != nil {
				return nil, err
			}
		}
		if found != nil && found.PoolKey() == pool {
			rolls = append(rolls, found)
		}
	}
	return rolls, nil
}

// noticeRoll wakes a roll's pool for anything but the operator's own writes, and the queue when a roll leaves it.
func (o *Operator) noticeRoll(ctx context.Context, old, current *v1alpha1.NodeRoll, deleted bool) {
	if old == nil || deleted || edited(old, current) || current.Status.ObservedGeneration < old.Status.ObservedGeneration {
		o.Wake(Ref{PoolKind, current.PoolKey()})
	}
	outOfQueue := func(r *v1alpha1.NodeRoll) bool { return r.Status.Phase.Finished() || roll.StandsAside(r) }
	if old == nil || !deleted && (outOfQueue(old) || !outOfQueue(current)) {
		return
	}
	var queued v1alpha1.NodeRollList
	if err := o.Client.List(ctx, &queued, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Could not list the rolls")
	}
	for i := range queued.Items {
		if other := &queued.Items[i]; other.Status.Phase == v1alpha1.RollQueued {
			o.Wake(Ref{PoolKind, other.PoolKey()})
		}
	}
}

// moveRolls saves each roll's progress before anything is done on the strength of it.
func (o *Operator) moveRolls(ctx context.Context, moves []plan.RollMove, nodes gather.Nodes) error {
	for _, move := range moves {
		if err := o.saveRoll(ctx, move); apierrors.IsNotFound(err) {
			return errStale
		} else if err != nil {
			return fmt.Errorf("saving the roll %s: %w", move.Roll.Name, err)
		}
		// Trouble in the workload cluster must not hold back the pool's own step. The next pass reports it.
		if err := drain(ctx, move, nodes); err != nil {
			o.announce(ctx, move.Roll, newEvent(true, "DrainFailed", err.Error()))
		}
	}
	return nil
}

// tidyRolls creates the roll that is due, deletes old ones, and lifts the cordons that no roll will.
func (o *Operator) tidyRolls(ctx context.Context, pool *gather.Pool, decision plan.RollPlan) error {
	if made := decision.NewRoll; made != nil {
		if err := o.Client.Create(ctx, made.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return saveError{fmt.Errorf("creating the roll %s: %v", made.Name, err)} //nolint:errorlint // a not-found must not pass for the pool's
		}
	}
	for _, old := range decision.OldRolls {
		if err := o.Client.Delete(ctx, old, client.Preconditions{UID: &old.UID}); client.IgnoreNotFound(err) != nil {
			return saveError{fmt.Errorf("deleting the finished roll %s: %w", old.Name, err)}
		}
	}
	if err := uncordon(ctx, decision.StrayCordons, pool.Workload); err != nil {
		o.announce(ctx, pool.Pool, newEvent(true, "DrainFailed", err.Error()))
	}
	return nil
}

func (o *Operator) saveRoll(ctx context.Context, move plan.RollMove) error {
	stored := move.Roll // changed in place, since the pass plans again after its write
	strays := o.strayBackups(stored)
	if leaving := stored.DeletionTimestamp != nil && !move.Holds(); !leaving && !equality.Semantic.DeepEqual(stored.Status, move.Status) {
		base, next := stored.DeepCopy(), stored.DeepCopy()
		next.Status = *move.Status.DeepCopy()
		if err := o.Client.Status().Patch(ctx, next, mergePatch(base, true)); err != nil {
			return saveError{fmt.Errorf("patching status: %w", err)}
		}
		*stored = *next
		if was := meta.FindStatusCondition(base.Status.Conditions, v1alpha1.ConditionReady); was == nil || was.Reason != move.Reason {
			unclear := oncall.AnswerOf(stored, v1alpha1.PausedAnnotation) == oncall.Unclear
			o.announce(ctx, stored, newEvent(move.Stalled || unclear, move.Reason, move.Message))
		}
	}
	saved, err := saveMetadata(ctx, o.Client, stored, &v1alpha1.NodeRoll{}, move.Holds(), move.Status.Records)
	if err == nil {
		*stored = *saved
		o.announce(ctx, stored, strays...)
	}
	return err
}

// named picks the Nodes with the given names.
func named(names []string, nodes gather.Nodes) []workload.Node {
	var found []workload.Node
	for _, id := range slices.Sorted(maps.Keys(nodes.ByID)) {
		if slices.Contains(names, nodes.ByID[id].Name) {
			found = append(found, nodes.ByID[id])
		}
	}
	return found
}

func uncordon(ctx context.Context, names []string, nodes gather.Nodes) error {
	for _, node := range named(names, nodes) {
		if err := nodes.Client.Uncordon(ctx, node); err != nil {
			return fmt.Errorf("uncordoning %s: %w", node.Name, err)
		}
	}
	return nil
}

// drain cordons every node before it evicts from any, so that no pod moves to the next one.
func drain(ctx context.Context, move plan.RollMove, nodes gather.Nodes) error {
	if err := uncordon(ctx, move.Uncordon, nodes); err != nil {
		return err
	}
	going := named(move.Drain, nodes)
	for _, node := range going {
		if err := nodes.Client.Cordon(ctx, node, move.Roll.Name); err != nil {
			return fmt.Errorf("cordoning %s: %w", node.Name, err)
		}
	}
	var refusals []error
	for _, node := range going {
		err := nodes.Client.Evict(ctx, node, gather.RulesOf(move.Roll))
		if _, lost := errors.AsType[*workload.AccessError](err); lost {
			return err
		}
		refusals = append(refusals, err)
	}
	return errors.Join(refusals...)
}

// tendStrandedRolls gives the rolls of a pool that does not exist a status, and lets them be deleted.
func (o *Operator) tendStrandedRolls(ctx context.Context, key types.NamespacedName) error {
	if pool, err := getOrNil[v1alpha1.NodePool](ctx, o.Client, key); err != nil || pool != nil {
		return err
	}
	rolls, err := o.objects.Rolls(ctx, key, true)
	if err != nil || len(rolls) == 0 {
		return err
	}
	// The pool's creation will wake it, if the cache is merely behind.
	if pool, err := getOrNil[v1alpha1.NodePool](ctx, o.Live, key); err != nil || pool != nil {
		return err
	}
	return o.moveRolls(ctx, plan.StrandedRolls(rolls, o.Clock.Now()), gather.Nodes{})
}
