package controller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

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
	if p.objects.behind(p.ref.Kind, p.object) {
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
	p.objects.written.Store(p.ref, object.GetResourceVersion())
}

// patchStatus stores a status if it changed. The patch is made from the status alone, since the spec and
// the managed fields would take most of the time and never differ.
func (p *pass[O]) patchStatus(ctx context.Context, next O, locked bool) error {
	before := p.StatusOnly(p.object)
	if equality.Semantic.DeepEqual(before, next) {
		return nil
	}
	// The save after a call is not locked. It does not wait, since its time is bounded and its loss is costly.
	if locked {
		defer p.paceStatusWrite(ctx, p.ref)()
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
	subject := p.Subject(p.object)
	log.FromContext(ctx).Info("Finished deleting the object", "id", subject.ID(), "orphan", !subject.Destroys())
	return nil
}

// save stores the progress of the rolls, the next status and the backup of its records. Before the pass's call it fails
// if the object has changed. After the call it does not, since an edit that came in meanwhile must not make us lose the task.
func (p *pass[O]) save(ctx context.Context, d decision[O]) error {
	before, locked := p.StatusOnly(p.object), d.input.Outcome == nil
	status := p.Subject(d.next).Stored
	if cause := p.recall(p.ref).unsaved.cause; cause != "" {
		// SaveFailed stays in status until a whole save has worked, or Ready would flap at each try.
		plan.ReportUnsaved(p.Subject(p.object), status, cause, p.Clock.Now())
	}
	// Save the pool's records first, since a roll's progress depends on them. Save the rest of the pool's status last, since
	// it drops the task that moved the roll or says that a create was sent. A crash in between then only repeats a pass.
	if locked && (len(d.Rolls) > 0 || status.CreateIntent != nil) {
		recorded := clone(before)
		p.Subject(recorded).Stored.Records = status.Records
		if err := p.patchStatus(ctx, recorded, locked); err != nil {
			return err
		}
		if err := p.patchMetadata(ctx, true, status.Records); err != nil {
			return err
		}
		if err := p.saveRolls(ctx, d.Rolls); err != nil {
			return err
		}
	}
	if err := p.patchStatus(ctx, d.next, locked); err != nil {
		return err
	}
	p.tell(ctx, d.Events...)
	p.reportTransitions(ctx, p.Subject(before).Stored, status, d.input.Task)
	// Back up the planned records and not those in the API server's reply, since the first release's CRDs prune them.
	return p.patchMetadata(ctx, true, status.Records)
}
