package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
)

// urgentFor is how long an object that someone has just edited stays ahead of its account's backlog.
const urgentFor = 2 * time.Minute

// Notice wakes whatever a change to a watched object concerns. Before is nil for a new object,
// and after for a deleted one. Anything that is not one of our kinds is taken for a Secret.
func (o *Operator) Notice(ctx context.Context, before, after client.Object) {
	latest := after
	if latest == nil {
		latest = before
	}
	switch object := latest.(type) {
	case *v1alpha1.ManagedCluster:
		old, _ := before.(*v1alpha1.ManagedCluster)
		o.noticeCluster(ctx, old, object, old == nil || after == nil)
	case *v1alpha1.NodePool:
		old, _ := before.(*v1alpha1.NodePool)
		o.noticePool(ctx, old, object, after == nil)
	case *v1alpha1.NodeRoll:
		old, _ := before.(*v1alpha1.NodeRoll)
		o.noticeRoll(old, object, after == nil)
	default:
		o.wakeMatching(ctx, Ref{}, client.InNamespace(object.GetNamespace()), client.MatchingFields{bySecret: object.GetName()})
		return
	}
	if after != nil {
		o.announce(ctx, after, unknownAnnotations(before, after)...)
	}
}

// wakeIfEdited wakes an object for anything but the operator's own writes, and reports whether it did.
func (o *Operator) wakeIfEdited(ref Ref, old, current plan.Subject) bool {
	if !edited(old.Object, current.Object) && current.Stored.ObservedGeneration >= old.Stored.ObservedGeneration {
		return false
	}
	if now := o.Clock.Now(); o.loneEdits.AllowN(now, 1) {
		o.note(ref, func(m *memo) { m.urgentUntil = now.Add(urgentFor) })
	}
	o.Wake(ref)
	return true
}

// edited reports whether someone else changed an object in a way that calls for a pass.
func edited(old, current metav1.Object) bool {
	saved := records.Stored(current)
	own := func(r *v1alpha1.Records) bool { return r != nil && r.UID == current.GetUID() }
	// The operator's own writes leave a backup equal to status.
	backups, stale := records.Annotations(current), records.Backup(current, saved)
	differs := func(key string) bool {
		before, was := old.GetAnnotations()[key]
		after, is := current.GetAnnotations()[key]
		_, isStale := stale[key]
		return (before != after || was != is) && key != corev1.LastAppliedConfigAnnotation &&
			(!slices.Contains(backups, key) || !own(saved) || isStale)
	}
	held := func(object metav1.Object) bool { return slices.Contains(object.GetFinalizers(), v1alpha1.Finalizer) }
	return old.GetUID() != current.GetUID() || old.GetGeneration() != current.GetGeneration() ||
		held(old) && !held(current) || own(records.Stored(old)) && !own(saved) || oncall.Protect(current) != nil ||
		slices.ContainsFunc(slices.Collect(maps.Keys(old.GetAnnotations())), differs) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(current.GetAnnotations())), differs)
}

func (o *Operator) noticeCluster(ctx context.Context, old, cluster *v1alpha1.ManagedCluster, cameOrWent bool) {
	ref := Ref{ClusterKind, client.ObjectKeyFromObject(cluster)}
	if cameOrWent {
		o.Wake(ref)
	}
	if cameOrWent {
		o.wakeRelatives(ctx, ref, plan.ClusterSubject(cluster))
	} else if tellsOthers(plan.ClusterSubject(old), plan.ClusterSubject(cluster)) {
		o.wakeRelatives(ctx, ref, plan.ClusterSubject(old), plan.ClusterSubject(cluster))
	}
	if cameOrWent || o.wakeIfEdited(ref, plan.ClusterSubject(old), plan.ClusterSubject(cluster)) || progressed(old.Status, cluster.Status) {
		o.wakePools(ctx, ref.NamespacedName, func(*v1alpha1.NodePool) bool { return true })
	}
}

// progressed reports whether a cluster's status has changed in a part that its pools wait on.
func progressed(old, now v1alpha1.ManagedClusterStatus) bool {
	return old.ClusterID != now.ClusterID || old.ObservedGeneration != now.ObservedGeneration || old.Ownership != now.Ownership ||
		(old.CreateIntent == nil) != (now.CreateIntent == nil) || plan.UpgradesCluster(old.Task) != plan.UpgradesCluster(now.Task) ||
		!equality.Semantic.DeepEqual(old.Rollout, now.Rollout) || !slices.Equal(old.VSwitchIDs, now.VSwitchIDs)
}

// tellsOthers reports whether an object has changed in a part that those which it mentions, or that mention it, go by.
func tellsOthers(old, current plan.Subject) bool {
	return old.Object.GetGeneration() != current.Object.GetGeneration() || old.Stored.ObservedGeneration != current.Stored.ObservedGeneration ||
		!equality.Semantic.DeepEqual(old.Stored.Rollout, current.Stored.Rollout)
}

// wakeRelatives wakes the objects that are tied to some version of an object by a rollout or a replacement.
func (o *Operator) wakeRelatives(ctx context.Context, ref Ref, versions ...plan.Subject) {
	o.wakeMatching(ctx, ref, client.MatchingFields{byMention: versions[0].Handle(ref.NamespacedName)})
	for _, version := range versions {
		for _, key := range version.Mentions() {
			if key != ref.NamespacedName {
				o.Wake(Ref{ref.Kind, key})
			}
		}
	}
}

func (o *Operator) noticePool(ctx context.Context, old, pool *v1alpha1.NodePool, deleted bool) {
	ref := Ref{PoolKind, client.ObjectKeyFromObject(pool)}
	if old == nil || deleted {
		o.Wake(ref)
		o.wakeRelatives(ctx, ref, plan.PoolSubject(pool))
	} else {
		before, after := plan.PoolSubject(old), plan.PoolSubject(pool)
		if o.wakeIfEdited(ref, before, after) || tellsOthers(before, after) ||
			!equality.Semantic.DeepEqual(old.Status.Replacement, pool.Status.Replacement) || !equality.Semantic.DeepEqual(old.Status.Successor, pool.Status.Successor) {
			o.wakeRelatives(ctx, ref, before, after)
		}
	}
	if old != nil && pool.Status.Tenancy != nil && (deleted || !equality.Semantic.DeepEqual(old.Status.Capacity, pool.Status.Capacity)) {
		// The room that the namespace has left shows in the status of each of its pools.
		o.wakePools(ctx, pool.ClusterKey(), func(other *v1alpha1.NodePool) bool {
			return other.Namespace == pool.Namespace && other.Name != pool.Name
		})
	}
	if id := pool.Status.NodePoolID; old != nil && id != "" {
		// Wake the other objects for this pool: they share a snapshot, so the next sweep would see no change to wake them for.
		o.wakeMatching(ctx, ref, client.MatchingFields{byResource: id})
	}
	// A cluster's deletion waits for its pools to go, and its upgrade for them to catch up.
	if deleted || old != nil && (showsInCluster(old, pool) || old.DeletionTimestamp == nil != (pool.DeletionTimestamp == nil) ||
		old.Status.KubernetesVersion != "" && old.Status.KubernetesVersion != pool.Status.KubernetesVersion || o.bearsOnProof(ctx, old, pool)) {
		o.Wake(Ref{ClusterKind, pool.ClusterKey()})
	}
}

// bearsOnProof reports whether a change to a pool's status may begin, suspend or withdraw a proof that other clusters wait for.
func (o *Operator) bearsOnProof(ctx context.Context, old, pool *v1alpha1.NodePool) bool {
	if ptr.Equal(old.Status.UnhealthyNodeCount, pool.Status.UnhealthyNodeCount) && equality.Semantic.DeepEqual(old.Status.History, pool.Status.History) {
		return false
	}
	followers, _ := o.objects.Mentioning(ctx, plan.ClusterSubject(&v1alpha1.ManagedCluster{}).Handle(pool.ClusterKey())) // the next sweep makes up for a failure
	return len(followers) > 0
}

// showsInCluster reports whether a change to a pool's object alters the pools that its cluster lists as undeclared, or the
// instances that it takes over. A pool that the object creates was never undeclared.
func showsInCluster(old, pool *v1alpha1.NodePool) bool {
	adopted := pool.Status.State != "" && old.Status.State == "" && old.Status.CreateIntent == nil
	released := plan.DeclaredID(pool) == "" && plan.DeclaredID(old) != ""
	resumed := plan.PoolSubject(old).Released() && !plan.PoolSubject(pool).Released()
	return adopted || released || resumed ||
		pool.DeletionTimestamp != nil && !equality.Semantic.DeepEqual(old.Status.DetachedInstances, pool.Status.DetachedInstances)
}

// wakeMatching wakes the objects of both kinds that the options select, but for one.
func (o *Operator) wakeMatching(ctx context.Context, except Ref, options ...client.ListOption) {
	subjects, err := o.objects.matching(ctx, options...)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not list the objects that a change concerns")
	}
	for _, subject := range subjects {
		ref := Ref{PoolKind, subject.Key()}
		if _, isCluster := subject.Object.(*v1alpha1.ManagedCluster); isCluster {
			ref.Kind = ClusterKind
		}
		if ref != except {
			o.Wake(ref)
		}
	}
}

func (o *Operator) wakePools(ctx context.Context, cluster types.NamespacedName, concerned func(*v1alpha1.NodePool) bool) {
	pools, err := o.objects.Pools(ctx, cluster)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not list the pools of a cluster")
	}
	for _, pool := range pools {
		if concerned(pool) {
			o.Wake(Ref{PoolKind, client.ObjectKeyFromObject(pool)})
		}
	}
}
