package kubelets

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/tools/cache"
)

// backlog holds the pods that have changed, or whose node has, so that a quiet cluster costs little however large.
type backlog struct {
	mu   sync.Mutex
	keys map[string]bool
}

func (b *backlog) add(keys ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.keys == nil {
		b.keys = map[string]bool{}
	}
	for _, key := range keys {
		b.keys[key] = true
	}
}

func (b *backlog) take() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	keys := slices.Collect(maps.Keys(b.keys))
	b.keys = nil
	return keys
}

func (b *backlog) handler() cache.ResourceEventHandler {
	note := func(pod any) {
		if key, err := cache.MetaNamespaceKeyFunc(pod); err == nil {
			b.add(key)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, pod any) { note(pod) }}
}
