package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
)

// saveMetadata is the only write to our objects outside status. It sets or removes the finalizer, backs up the records,
// and keeps Flux from removing the annotations that people set by hand. It returns the stored object, decoded into
// empty, or the object itself if it needed no change.
func saveMetadata[O client.Object](ctx context.Context, kube client.Client, object, empty O, held bool, saved *v1alpha1.Records) (O, error) {
	// The patch is made from these parts alone, since the spec would take most of the time and never differs.
	base := empty
	base.SetNamespace(object.GetNamespace())
	base.SetName(object.GetName())
	base.SetResourceVersion(object.GetResourceVersion())
	base.SetFinalizers(object.GetFinalizers())
	base.SetAnnotations(object.GetAnnotations())
	next := clone(base)

	backup, managers := records.Backup(object, saved), oncall.Protect(object)
	changed := len(backup) > 0 || managers != nil
	switch {
	case !held:
		changed = controllerutil.RemoveFinalizer(next, v1alpha1.Finalizer) || changed
	case object.GetDeletionTimestamp() == nil:
		changed = controllerutil.AddFinalizer(next, v1alpha1.Finalizer) || changed
	}
	if !changed {
		return object, nil
	}
	next.SetAnnotations(plan.Overlay(object.GetAnnotations(), backup))
	next.SetManagedFields(managers)
	if err := kube.Patch(ctx, next, mergePatch(base, true)); err != nil {
		return object, saveError{fmt.Errorf("patching metadata: %w", err)}
	}
	return next, nil
}

// strayBackups returns an Event for each backup annotation that differs from its record and is about to be overwritten.
func (o *Operator) strayBackups(object metav1.Object) []plan.Event {
	var events []plan.Event
	for _, key := range slices.Sorted(maps.Keys(records.Backup(object, records.Stored(object)))) {
		if object.GetAnnotations()[key] == "" {
			continue
		}
		const advice = "The annotation %s is only a backup, and was rewritten from status.records. Do not edit it or keep it in Git"
		event := plan.Event{Reason: "BackupRewritten", Message: fmt.Sprintf(advice, key)}
		if err := records.CheckBackup(object, key, o.Clock.Now()); err != nil {
			event = plan.Event{Reason: plan.ReasonRecordDropped, Message: fmt.Sprintf("%s. As it was written, %v", event.Message, err), Warning: true}
		}
		events = append(events, event)
	}
	return events
}

// unknownAnnotations warns once of new annotations that look like ours and have no effect, such as a mistyped pause.
func unknownAnnotations(before, after client.Object) []plan.Event {
	unknown := oncall.Unknown(after, records.Annotations(after))
	if len(unknown) == 0 || before != nil && slices.Equal(unknown, oncall.Unknown(before, records.Annotations(before))) {
		return nil
	}
	return []plan.Event{{Reason: "UnknownAnnotation", Warning: true, Message: fmt.Sprintf("These annotations have no effect: %s. This kind takes %s",
		strings.Join(unknown, ", "), strings.Join(oncall.Annotations(after), ", "))}}
}
