package oncall

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// FieldManager holds the fields that people set by hand. Its name must not begin with "kubectl", because Flux
// removes the fields of such managers at each apply.
const FieldManager = "poolkeeper-on-call"

var annotations = []string{v1alpha1.PausedAnnotation, v1alpha1.OverrideAnnotation, v1alpha1.ReleaseAnnotation, v1alpha1.TakeOverAnnotation}

// fieldsOf lists the fields of an object that a person may have set by hand.
func fieldsOf(object metav1.Object) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, key := range annotations {
		if _, ok := object.GetAnnotations()[key]; ok {
			set.Insert(fieldpath.MakePathOrDie("metadata", "annotations", key))
		}
	}
	if roll, ok := object.(*v1alpha1.NodeRoll); ok && roll.Spec.Paused {
		set.Insert(fieldpath.MakePathOrDie("spec", "paused"))
	}
	return set
}

// HasFields reports whether Protect needs the object's managed fields.
func HasFields(object metav1.Object) bool { return !fieldsOf(object).Empty() }

// Protect returns the object's managed fields with what kubectl has set by hand moved to FieldManager, or nil
// if they need no change. What a server-side apply also declares is left to it, so that it goes when it leaves Git.
//
// The fields are moved, not shared. Flux first takes kubectl's fields for its own and only then drops them,
// and in between a shared field would look as if Git declared it.
func Protect(object metav1.Object) []metav1.ManagedFieldsEntry {
	byHand := fieldsOf(object)
	if byHand.Empty() {
		return nil
	}
	declared, ours, removable := fieldpath.NewSet(), fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		switch {
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			declared = declared.Union(setOf(entry))
		case entry.Manager == FieldManager:
			ours = ours.Union(setOf(entry))
		case fluxRemoves(entry):
			removable = removable.Union(setOf(entry))
		}
	}
	moved := removable.Intersection(byHand).Difference(declared)
	wanted := ours.Union(moved).Difference(declared.Intersection(byHand))
	if moved.Empty() && wanted.Equals(ours) {
		return nil
	}

	entries := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
	})
	for i, entry := range entries {
		if fluxRemoves(entry) {
			entries[i].FieldsV1 = encode(setOf(entry).Difference(moved))
		}
	}
	// The API server drops the entries that hold no field.
	return append(entries, metav1.ManagedFieldsEntry{
		Manager: FieldManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: v1alpha1.GroupVersion.String(),
		FieldsType: "FieldsV1", FieldsV1: encode(wanted),
	})
}

// fluxRemoves reports whether an entry is of a plain write whose fields Flux's next apply removes.
func fluxRemoves(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" &&
		(strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == "before-first-apply")
}

func setOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // the API server stores only what parses
	}
	return set
}

func encode(set *fieldpath.Set) *metav1.FieldsV1 {
	text, _ := set.ToJSON() // every path was parsed or is made of names
	return metav1.NewFieldsV1(string(text))
}
