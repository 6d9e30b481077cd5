package rig

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/controller"
)

var watchedKinds = []schema.GroupVersionKind{
	corev1.SchemeGroupVersion.WithKind("Secret"),
	v1alpha1.GroupVersion.WithKind("ManagedCluster"),
	v1alpha1.GroupVersion.WithKind("NodePool"),
	v1alpha1.GroupVersion.WithKind("NodeRoll"),
}

type objectKey struct {
	kind schema.GroupVersionKind
	types.NamespacedName
}

// change is a watch event; object is nil for a deletion.
type change struct {
	key    objectKey
	object client.Object
}

// cache plays the informers.
type cache struct {
	// stored is what the API server holds, and seen what the operator has been told.
	stored, seen map[objectKey]client.Object
	pending      []change
}

func newCache() *cache {
	return &cache{stored: map[objectKey]client.Object{}, seen: map[objectKey]client.Object{}}
}

func (c *cache) record(key objectKey, object client.Object) {
	last := c.stored[key]
	switch {
	case object == nil && last == nil, object != nil && last != nil && object.GetResourceVersion() == last.GetResourceVersion():
		return
	case object == nil:
		delete(c.stored, key)
	default:
		c.stored[key] = object
	}
	c.pending = append(c.pending, change{key, object})
}

func sortedKeys(objects map[objectKey]client.Object) []objectKey {
	return slices.SortedFunc(maps.Keys(objects), func(a, b objectKey) int {
		return strings.Compare(a.kind.Kind+a.String(), b.kind.Kind+b.String())
	})
}

func newOf[T runtime.Object](r *Rig, kind schema.GroupVersionKind) T {
	empty, err := r.Env.Client.Scheme().New(kind)
	r.Must(err)
	return empty.(T) //nolint:forcetypeassert // the scheme has only objects and lists
}

func (r *Rig) refresh(key objectKey) {
	if !slices.Contains(watchedKinds, key.kind) {
		return
	}
	object := newOf[client.Object](r, key.kind)
	err := r.Env.Client.Get(r.T.Context(), key.NamespacedName, object)
	r.Must(client.IgnoreNotFound(err))
	if err != nil {
		object = nil
	}
	r.cache.record(key, object)
}

// Resync picks up writes that did not go through Rig.Client.
func (r *Rig) Resync() {
	for _, key := range sortedKeys(r.cache.stored) {
		r.refresh(key)
	}
	for _, namespace := range r.namespaces {
		for _, kind := range watchedKinds {
			list := newOf[client.ObjectList](r, kind.GroupVersion().WithKind(kind.Kind+"List"))
			r.Must(r.Env.Client.List(r.T.Context(), list, client.InNamespace(namespace)))
			r.Must(meta.EachListItem(list, func(item runtime.Object) error {
				object := item.(client.Object) //nolint:forcetypeassert // lists hold objects
				r.cache.record(objectKey{kind, client.ObjectKeyFromObject(object)}, object)
				return nil
			}))
		}
	}
	r.deliver(nil)
}

// CatchUp ends the cache's lag for now.
func (r *Rig) CatchUp() { r.deliver(nil) }

// deliver tells the operator of pending changes, in order, until lag says to stop.
func (r *Rig) deliver(lag func() bool) {
	for c := r.cache; len(c.pending) > 0 && (lag == nil || !lag()); {
		next := c.pending[0]
		c.pending = c.pending[1:]
		before := c.seen[next.key]
		if c.seen[next.key] = next.object; next.object == nil {
			delete(c.seen, next.key)
		}
		r.operator.Notice(r.T.Context(), before, next.object)
	}
}

// cachedClient writes through and reads from the cache, as a manager's client does.
type cachedClient struct {
	client.Client
	cache *cache
}

func (c cachedClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind, err := c.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	object := c.cache.seen[objectKey{kind, key}]
	if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
	return nil
}

func (c cachedClient) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	options := (&client.ListOptions{}).ApplyOptions(opts)
	var items []runtime.Object
	for _, key := range sortedKeys(c.cache.seen) {
		if key.kind != kind {
			continue
		}
		if ok, err := selects(options, c.cache.seen[key]); err != nil {
			return err
		} else if ok {
			items = append(items, c.cache.seen[key].DeepCopyObject())
		}
	}
	return meta.SetList(into, items)
}

func selects(options *client.ListOptions, object client.Object) (bool, error) {
	if options.Namespace != "" && object.GetNamespace() != options.Namespace ||
		options.LabelSelector != nil && !options.LabelSelector.Matches(labels.Set(object.GetLabels())) {
		return false, nil
	}
	if options.FieldSelector == nil {
		return true, nil
	}
	wanted := options.FieldSelector.Requirements()[0]
	for _, index := range controller.Indexes() {
		if index.Name == wanted.Field && reflect.TypeOf(index.Object) == reflect.TypeOf(object) {
			return slices.Contains(index.Extract(object), wanted.Value), nil
		}
	}
	return false, fmt.Errorf("%T has no index %s", object, wanted.Field)
}
