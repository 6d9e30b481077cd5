package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// crowd is how many tasks are followed closely at once. Each gets about 18 calls in its first 10 seconds, which suits a
// person who waits for one edit, and would be most of the calls of an edit to a whole fleet.
const crowd = 50

// followers are the objects that are between two passes, the second of which will soon ask about their task.
type followers struct {
	mu   sync.Mutex
	refs sets.Set[Ref]
}

func (f *followers) set(ref Ref, follows bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if follows {
		f.refs.Insert(ref)
	} else {
		f.refs.Delete(ref)
	}
}

func (f *followers) crowded() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.refs) > crowd
}

func (f *followers) inCrowd(ref Ref) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.refs) > crowd && f.refs.Has(ref)
}

// wakeSwept wakes the pools that a sweep concerns. One in a crowd is left to its next pass, since the sweep has most
// likely seen only that its task is running.
func (o *Operator) wakeSwept(ctx context.Context, cluster types.NamespacedName, concerned func(*v1alpha1.NodePool) bool) {
	o.wakePools(ctx, cluster, func(pool *v1alpha1.NodePool) bool {
		return concerned(pool) && !o.followers.inCrowd(Ref{PoolKind, client.ObjectKeyFromObject(pool)})
	})
}
