package controller

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// fetch reads the object, past the cache if that has yet to show our last write.
func (p *pass[O]) fetch(ctx context.Context) error {
	p.object = p.Empty()
	if err := p.Client.Get(ctx, p.ref.NamespacedName, p.object); err != nil {
		return err
	}
	order, err := resourceversion.CompareResourceVersion(p.object.GetResourceVersion(), p.recall(p.ref).written)
	if err == nil && order < 0 {
		p.object = p.Empty()
		return p.Live.Get(ctx, p.ref.NamespacedName, p.object)
	}
	return nil
}

func mergePatch(base client.Object, locked bool) client.Patch {
	if locked {
		return client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})
	}
	return client.MergeFrom(base)
}

func clone[O client.Object](object O) O {
	return object.DeepCopyObject().(O) //nolint:forcetypeassert // a copy has the type of its original
}

func (p *pass[O]) wrote(object O) {
	p.object = object
	p.note(p.ref, func(m *memo) { m.written = object.GetResourceVersion() })
}

// addressed names a part of the object as the whole. Patches are made from parts, since the spec and
// the managed fields would take most of the time and never differ.
func (p *pass[O]) addressed(part O) O {
	part.SetNamespace(p.ref.Namespace)
	part.SetName(p.ref.Name)
	part.SetResourceVersion(p.object.GetResourceVersion())
	return part
}

// patchMetadata changes finalizers or annotations and nothing else, since the spec belongs to Git.
func (p *pass[O]) patchMetadata(ctx context.Context, locked bool, change func(client.Object)) error {
	base := p.addressed(p.Empty())
	base.SetFinalizers(p.object.GetFinalizers())
	base.SetAnnotations(p.object.GetAnnotations())
	changed := clone(base)
	change(changed)
	if err := p.Client.Patch(ctx, changed, mergePatch(base, locked)); err != nil {
		return fmt.Errorf("patching metadata: %w", err)
	}
	p.wrote(changed)
	return nil
}

func (p *pass[O]) setFinalizer(ctx context.Context, held bool) error {
	if controllerutil.ContainsFinalizer(p.object, v1alpha1.Finalizer) == held {
		return nil
	}
	change := controllerutil.RemoveFinalizer
	if held {
		change = controllerutil.AddFinalizer
	}
	return p.patchMetadata(ctx, true, func(object client.Object) { change(object, v1alpha1.Finalizer) })
}

func (p *pass[O]) finish(ctx context.Context, decision plan.Plan) error {
	if err := p.setFinalizer(ctx, false); err != nil {
		return err
	}
	p.tell(ctx, decision.Events...)
	logFinished(ctx, p.Subject(p.object))
	return nil
}

// save stores the plan's records and then its status, each only if it changed. In that order a stop
// between the two repeats a pass, where the reverse would lose a record.
func (p *pass[O]) save(ctx context.Context, found survey[O], decision plan.Plan, next O, locked bool) error {
	before := p.StatusOnly(p.object)
	if len(decision.Records) > 0 {
		if err := p.patchMetadata(ctx, locked, func(object client.Object) { annotate(object, decision.Records) }); err != nil {
			return err
		}
	}
	if found.prepare != nil && found.input.Outcome == nil {
		if err := found.prepare(ctx); err != nil {
			return err
		}
	}
	if !equality.Semantic.DeepEqual(before, next) {
		if err := p.Client.Status().Patch(ctx, p.addressed(next), mergePatch(p.addressed(before), locked)); err != nil {
			return fmt.Errorf("patching status: %w", err)
		}
		p.wrote(next)
	}
	if found.follow != nil && found.input.Outcome == nil {
		found.follow(ctx)
	}
	p.tell(ctx, decision.Events...)
	p.reportTransitions(ctx, p.Subject(before).Stored, p.Subject(next).Stored, found.input.Task)
	return nil
}

func annotate(object metav1.Object, records map[string]string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	for key, value := range records {
		if annotations[key] = value; value == "" {
			delete(annotations, key)
		}
	}
	object.SetAnnotations(annotations)
}
