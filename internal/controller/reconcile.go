package controller

import (
	"context"
	"errors"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
)

const (
	// staleRetry is the pause after finding that the object changed under a pass.
	staleRetry = 50 * time.Millisecond
	// saveTimeout bounds saving a write's outcome, which outlives a shutdown signal.
	saveTimeout = 20 * time.Second
)

var errStale = errors.New("the object changed during the pass")

// kind is what differs between reconciling a cluster and a pool.
type kind[O client.Object] interface {
	Empty() O
	// StatusOnly is an object with that status and nothing else.
	StatusOnly(O) O
	Subject(O) plan.Subject
	// Cluster names the cluster whose account the object's calls go to.
	Cluster(O) types.NamespacedName
	Survey(ctx context.Context, object O, exact bool) (survey[O], error)
	// Done runs after every pass, and Forget once the object is gone.
	Done(O)
	Forget(types.NamespacedName)
}

// survey is the result of a pass's reads.
type survey[O client.Object] struct {
	// input may be amended before decide is called.
	input *plan.Input
	// decide plans for the object, and returns one that holds only the next status.
	decide func(O) (plan.Plan, O)
	// prepare, if set, does the part of the last decision that needs no cloud write. It runs once the object's
	// records are saved, and before the rest of its status is.
	prepare func(context.Context) error
	// follow, if set, does the part that status must know of first.
	follow func(context.Context) error
	// write performs a request and marks what was read before it as old.
	write func(context.Context, wire.Request) (wire.Receipt, error)
}

// pass is one reconcile of one object.
type pass[O client.Object] struct {
	*Operator
	kind[O]
	ref    Ref
	object O
}

func reconcile[O client.Object](ctx context.Context, o *Operator, k kind[O], ref Ref) (time.Duration, error) {
	p := &pass[O]{Operator: o, kind: k, ref: ref}
	after, err := p.run(ctx)
	switch _, unsaved := errors.AsType[saveError](err); {
	case apierrors.IsNotFound(err):
		k.Forget(ref.NamespacedName)
		o.forget(ref)
		return 0, nil
	case apierrors.IsConflict(err) || errors.Is(err, errStale):
		return staleRetry, nil
	case unsaved:
		p.saveFailed(ctx, err)
	}
	return after, err
}

func (p *pass[O]) run(ctx context.Context) (time.Duration, error) {
	if err := p.fetch(ctx); err != nil {
		return 0, err
	}
	if p.object.GetDeletionTimestamp() != nil && !controllerutil.ContainsFinalizer(p.object, v1alpha1.Finalizer) {
		return 0, nil
	}
	// What a known object has lost is put back at once. A new one can wait for its turn, which spreads a fleet's writes.
	known := p.Subject(p.object).Stored.ObservedGeneration > 0
	if known {
		if err := p.mendMetadata(ctx); err != nil {
			return 0, err
		}
	}
	priority := p.priority()
	ctx = ack.WithPriority(ctx, priority)
	if priority != ack.Urgent {
		leave, entered := p.lanes.enter(p.laneOf(p.ref.Kind, priority, p.Cluster(p.object)), p.ref, p.Wake)
		if !entered {
			return maxParked, nil
		}
		defer leave()
	}
	defer func() { p.Done(p.object) }()
	if !known {
		if err := p.patchMetadata(ctx, true, records.Stored(p.object)); err != nil {
			return 0, err
		}
	}

	found, decision, next, err := p.decide(ctx, false)
	if err == nil && decision.Reread {
		found, decision, next, err = p.decide(ctx, true)
	}
	switch {
	case err != nil:
		return 0, err
	case decision.Finished:
		return 0, p.finish(ctx, decision)
	case decision.Next == nil:
		return decision.LookAgain, p.save(ctx, found, decision, next, true)
	}
	if err := p.commitTo(ctx, found, decision, next); err != nil {
		return 0, err
	}
	return p.act(context.WithoutCancel(ctx), found, decision)
}

// priority keeps sweeps, and the settled pools that they wake, from waiting behind an account's running tasks.
func (p *pass[O]) priority() ack.Priority {
	switch {
	case p.Clock.Now().Before(p.recall(p.ref).urgentUntil):
		return ack.Urgent
	case p.Subject(p.object).Settled():
		return ack.Watching
	}
	return ack.Backlog
}

func (p *pass[O]) decide(ctx context.Context, exact bool) (found survey[O], decision plan.Plan, next O, err error) {
	if found, err = p.Survey(ctx, p.object, exact); err != nil {
		return found, decision, next, err
	}
	if obstacle := found.input.Obstacle; obstacle != nil {
		logObstacle(ctx, *obstacle)
	}
	found.input.Tried = p.recall(p.ref).tried
	decision, next = found.decide(p.object)
	return found, decision, next, nil
}

// commitTo stores the intent to write, and thereby proves that the plan came from the latest object.
// With nothing new to store, a read gives that proof, so a repeated refusal costs no write.
func (p *pass[O]) commitTo(ctx context.Context, found survey[O], decision plan.Plan, next O) error {
	planned := p.object.GetResourceVersion()
	if err := p.save(ctx, found, decision, next, true); err != nil || p.object.GetResourceVersion() != planned {
		return err
	}
	live := p.Empty()
	if err := p.Live.Get(ctx, p.ref.NamespacedName, live); err != nil {
		return err
	}
	if live.GetResourceVersion() != planned {
		return errStale
	}
	return nil
}

// act performs the step and saves what came of it. A shutdown lets both finish, since a dropped reply is costly.
func (p *pass[O]) act(ctx context.Context, found survey[O], decision plan.Plan) (time.Duration, error) {
	step := *decision.Next
	receipt, err := found.write(ctx, step.Request)
	outcome := plan.Outcome{Step: step, Receipt: receipt, Err: wire.AsError(err)}
	p.reportWrite(ctx, outcome, decision.Drift)

	now := p.Clock.Now()
	p.note(p.ref, func(m *memo) {
		tried := map[string]time.Time{step.Key(): now}
		if len(p.Subject(p.object).Stored.Setbacks) > 0 {
			maps.Copy(tried, m.tried)
			tried[step.Key()] = now
		}
		m.tried = tried
	})
	found.input.Now, found.input.Outcome, found.input.Tried = now, &outcome, p.recall(p.ref).tried
	decision, next := found.decide(p.object)

	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	// No lock: an edit that came in meanwhile must not make us lose the task.
	return decision.LookAgain, p.save(ctx, found, decision, next, false)
}
