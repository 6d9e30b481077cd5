package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// board watches the objects, and notes when each last became Ready and last fell out of sync.
type board struct {
	mu     sync.Mutex
	byName map[string]standing
}

type standing struct {
	// ready is the generation that is Ready and Synced, or 0.
	ready               int64
	readyAt, unsyncedAt time.Time
	conditions          []metav1.Condition
}

func watch(ctx context.Context, env *testenv.Env) (*board, error) {
	b := &board{byName: map[string]standing{}}
	informers, err := cache.New(env.Config, cache.Options{Scheme: env.Client.Scheme(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, err
	}
	for _, kind := range []client.Object{&v1alpha1.ManagedCluster{}, &v1alpha1.NodePool{}} {
		informer, err := informers.GetInformer(ctx, kind)
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: b.note, UpdateFunc: func(_, after any) { b.note(after) }})
		}
		if err != nil {
			return nil, err
		}
	}
	go informers.Start(ctx) //nolint:errcheck // it fails only when started twice
	informers.WaitForCacheSync(ctx)
	return b, ctx.Err()
}

func (b *board) note(watched any) {
	var name string
	var conditions []metav1.Condition
	switch object := watched.(type) {
	case *v1alpha1.ManagedCluster:
		name, conditions = object.Name, object.Status.Conditions
	case *v1alpha1.NodePool:
		name, conditions = object.Name, object.Status.Conditions
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.byName[name]
	synced := meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionSynced)
	if !synced && meta.IsStatusConditionTrue(s.conditions, v1alpha1.ConditionSynced) {
		s.unsyncedAt = time.Now()
	}
	if c := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); c == nil || c.Status != metav1.ConditionTrue || !synced {
		s.ready = 0
	} else if s.ready != c.ObservedGeneration {
		s.ready, s.readyAt = c.ObservedGeneration, time.Now()
	}
	s.conditions = conditions
	b.byName[name] = s
}

// await returns the latest of the times that when gives for the objects, once none of them is zero.
func (b *board) await(ctx context.Context, all []client.Object, when func(client.Object, standing) time.Time) (last time.Time, err error) {
	for len(all) > 0 {
		b.mu.Lock()
		s := b.byName[all[0].GetName()]
		b.mu.Unlock()
		if at := when(all[0], s); !at.IsZero() {
			if all = all[1:]; at.After(last) {
				last = at
			}
		} else if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return last, fmt.Errorf("waiting for %s, which has %+v: %w", all[0].GetName(), s.conditions, err)
		}
	}
	return last, nil
}

// ready returns when the last of the objects became Ready and Synced in the generation that it has.
func (b *board) ready(ctx context.Context, all ...client.Object) (time.Time, error) {
	return b.await(ctx, all, func(object client.Object, s standing) time.Time {
		if s.ready != object.GetGeneration() {
			return time.Time{}
		}
		return s.readyAt
	})
}

// unsynced returns when the last of the objects first reported a difference after a moment.
func (b *board) unsynced(ctx context.Context, since time.Time, all []client.Object) (time.Time, error) {
	return b.await(ctx, all, func(_ client.Object, s standing) time.Time {
		if s.unsyncedAt.Before(since) {
			return time.Time{}
		}
		return s.unsyncedAt
	})
}
