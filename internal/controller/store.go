package controller

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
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

// patchStatus stores a status if it changed. The patch is made from the status alone, since the spec and
// the managed fields would take most of the time and never differ.
func (p *pass[O]) patchStatus(ctx context.Context, next O, locked bool) error {
	before := p.StatusOnly(p.object)
	if equality.Semantic.DeepEqual(before, next) {
		return nil
	}
	saved := clone(next)
	for _, part := range []O{before, saved} {
		part.SetNamespace(p.ref.Namespace)
		part.SetName(p.ref.Name)
		part.SetResourceVersion(p.object.GetResourceVersion())
	}
	if err := p.Client.Status().Patch(ctx, saved, mergePatch(before, locked)); err != nil {
		return saveError{fmt.Errorf("patching status: %w", err)}
	}
	p.wrote(saved)
	return nil
}

// patchMetadata sets or removes the finalizer, and backs up the saved records.
func (p *pass[O]) patchMetadata(ctx context.Context, held bool, saved *v1alpha1.Records) error {
	object, err := saveMetadata(ctx, p.Client, p.object, p.Empty(), held, saved)
	if object.GetResourceVersion() != p.object.GetResourceVersion() {
		p.wrote(object)
	}
	return err
}

// mendMetadata puts back what a tool such as `kubectl replace` took away.
func (p *pass[O]) mendMetadata(ctx context.Context) error {
	strays := p.strayBackups(p.object)
	if err := p.patchMetadata(ctx, true, records.Stored(p.object)); err != nil {
		return err
	}
	p.tell(ctx, strays...)
	return nil
}

func (p *pass[O]) finish(ctx context.Context, decision plan.Plan) error {
	if err := p.patchMetadata(ctx, false, nil); err != nil {
		return err
	}
	p.tell(ctx, decision.Events...)
	logFinished(ctx, p.Subject(p.object))
	return nil
}

// save stores the next status and then the backup of its records, and does what needs no write to ACK.
func (p *pass[O]) save(ctx context.Context, found survey[O], decision plan.Plan, next O, locked bool) error {
	before, planning := p.StatusOnly(p.object), found.input.Outcome == nil
	status := p.Subject(next).Stored
	if cause := p.recall(p.ref).unsaved.cause; cause != "" {
		// The report stays until a whole save has worked, or Ready would flap at each try.
		status.Conditions = slices.Clone(p.Subject(before).Stored.Conditions)
		plan.ReportUnsaved(p.Subject(p.object), status, cause, p.Clock.Now())
	}
	// Rolls move on the strength of the records, and the rest of status forgets the task that moved them, or
	// says that a create was sent. With the records going ahead, a stop at any point only repeats a pass.
	if planning && (found.prepare != nil || status.CreateIntent != nil) {
		recorded := clone(before)
		p.Subject(recorded).Stored.Records = status.Records
		if err := p.patchStatus(ctx, recorded, locked); err != nil {
			return err
		}
		if err := p.patchMetadata(ctx, true, status.Records); err != nil {
			return err
		}
	}
	if planning && found.prepare != nil {
		if err := found.prepare(ctx); err != nil {
			return err
		}
	}
	if err := p.patchStatus(ctx, next, locked); err != nil {
		return err
	}
	p.tell(ctx, decision.Events...)
	p.reportTransitions(ctx, p.Subject(before).Stored, status, found.input.Task)
	// The backup is of the planned records and not of the reply, since the CRDs of the first release drop them.
	if err := p.patchMetadata(ctx, true, status.Records); err != nil {
		return err
	}
	if planning && found.follow != nil {
		if err := found.follow(ctx); err != nil {
			return err
		}
	}
	p.saveWorked()
	return nil
}
