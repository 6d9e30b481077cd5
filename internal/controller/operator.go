// Package controller holds the thin part of the operator: gather, plan, act, report.
package controller

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/metrics"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/turns"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// Kind is one of the kinds that the operator reconciles.
type Kind string

// The kinds.
const (
	ClusterKind Kind = "ManagedCluster"
	PoolKind    Kind = "NodePool"
	// rollKind has no passes of its own.
	rollKind Kind = "NodeRoll"
)

// Ref names one object to reconcile.
type Ref struct {
	Kind Kind
	types.NamespacedName
}

// Options configures an Operator.
type Options struct {
	// Client reads from a cache that has Indexes. Live reads from the API server.
	Client   client.Client
	Live     client.Reader
	Recorder events.EventRecorder
	Metrics  *metrics.Metrics

	Clients   *ack.Clients
	Workloads *workload.Clients
	Clock     clock.PassiveClock

	Poll              time.Duration
	OwnerID           string
	AmbientNamespaces []string
	// ReadOnlySecrets is for an installation without the right to write Secrets, which then publishes no kubeconfig.
	ReadOnlySecrets bool
	// OwnNode names the node that the operator runs on, if it knows.
	OwnNode string
	// Gates are asked about every action, after those of the planner's own table.
	Gates []plan.Gate

	// Wake queues an object. SetupWithManager provides it.
	Wake func(Ref)
}

// Operator reconciles every kind. It starts no goroutine, so a test can drive it one pass at a time.
type Operator struct {
	Options
	gatherer  *gather.Gatherer
	turns     *turns.Turns
	objects   objects
	lanes     lanes
	followers followers
	// loneEdits limits how many edits get priority, so that one by a person does and a bulk apply does not.
	loneEdits *rate.Limiter
	// statusWrites has maxStatusWrites places.
	statusWrites *semaphore.Weighted

	mu    sync.Mutex
	memos map[Ref]memo
}

// memo is what is remembered about an object between passes. Losing it is harmless.
type memo struct {
	// tried is when each call was last attempted.
	tried map[string]time.Time
	// urgentUntil is how long its calls go ahead of the account's backlog.
	urgentUntil time.Time
	unsaved     unsaved
}

// New returns an Operator that has read nothing yet.
func New(options Options) *Operator {
	o := &Operator{
		Options: options, objects: objects{options.Client, options.Live, &sync.Map{}},
		turns: turns.New(), loneEdits: rate.NewLimiter(0.5, 5), memos: map[Ref]memo{}, followers: followers{refs: sets.New[Ref]()},
		statusWrites: semaphore.NewWeighted(maxStatusWrites),
	}
	o.gatherer = gather.New(gather.Options{
		Objects: o.objects, Clients: options.Clients, Workloads: options.Workloads, Clock: options.Clock,
		Poll: options.Poll, OwnerID: options.OwnerID, AmbientNamespaces: options.AmbientNamespaces, OperatorNode: options.OwnNode,
		ReadOnlySecrets: options.ReadOnlySecrets, PoolsChanged: o.wakeSwept,
	})
	return o
}

// Reconcile makes one pass over an object, with at most one write to ACK, and returns when to make the next.
// Zero means when something wakes it. Passes over one object must not overlap.
func (o *Operator) Reconcile(ctx context.Context, ref Ref) (time.Duration, error) {
	if ref.Kind == ClusterKind {
		return reconcile(ctx, o, clusters{o}, ref)
	}
	defer o.turns.Done(ref.NamespacedName)
	after, err := reconcile(ctx, o, pools{o}, ref)
	if err == nil && after == 0 {
		err = o.tendStrandedRolls(ctx, ref.NamespacedName)
	}
	return after, err
}

// SweptAt is when a cluster was last read in full; zero if it has not been.
func (o *Operator) SweptAt(cluster types.NamespacedName) (at time.Time) {
	if cloud := o.gatherer.Snapshot(cluster); cloud != nil {
		at, _ = cloud.Schedule()
	}
	return at
}

func (o *Operator) recall(ref Ref) memo {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.memos[ref]
}

func (o *Operator) urgent(ref Ref) bool { return o.Clock.Now().Before(o.recall(ref).urgentUntil) }

// amend adds to a planner's input what only the running operator knows.
func (o *Operator) amend(in *plan.Input, ref Ref) {
	in.Tried, in.Gates, in.Crowded = o.recall(ref).tried, o.Gates, o.followers.crowded() && !o.urgent(ref)
}

func (o *Operator) note(ref Ref, change func(*memo)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.memos[ref]
	change(&m)
	o.memos[ref] = m
}

func (o *Operator) forget(ref Ref) {
	if ref.Kind == ClusterKind {
		o.gatherer.ForgetCluster(ref.NamespacedName)
		o.turns.ForgetCluster(ref.NamespacedName)
	} else {
		o.gatherer.ForgetPool(ref.NamespacedName)
		o.turns.ForgetPool(ref.NamespacedName)
	}
	o.Metrics.Forget(string(ref.Kind), ref.NamespacedName)
	o.objects.written.Delete(ref)
	o.followers.set(ref, false)
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.memos, ref)
}
