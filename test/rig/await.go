package rig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// named returns our objects of any kind with one of the names, or all of them for none.
func (r *Rig) named(names ...string) []client.Object {
	var objects []client.Object
	for _, key := range sortedKeys(r.cache.stored) {
		if key.kind.Group == v1alpha1.Group && (len(names) == 0 || slices.Contains(names, key.Name)) {
			objects = append(objects, r.cache.stored[key])
		}
	}
	return objects
}

func describe(object client.Object) string {
	text := fmt.Sprintf("%s (generation %d)", object.GetName(), object.GetGeneration())
	if c := meta.FindStatusCondition(conditionsOf(object), v1alpha1.ConditionReady); c != nil {
		text += fmt.Sprintf(": Ready=%s for generation %d, %s: %s", c.Status, c.ObservedGeneration, c.Reason, c.Message)
	}
	return text
}

// Summary has a line on the readiness of each object.
func (r *Rig) Summary() string {
	var lines []string
	for _, object := range r.named() {
		lines = append(lines, describe(object))
	}
	return strings.Join(lines, "\n")
}

// Has checks that a condition of the named objects, or of all, is true for their current generation.
func (r *Rig) Has(condition string, names ...string) error {
	objects := r.named(names...)
	if len(objects) < max(len(names), 1) {
		return fmt.Errorf("not all of %v exist", names)
	}
	for _, object := range objects {
		c := meta.FindStatusCondition(conditionsOf(object), condition)
		if c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != object.GetGeneration() {
			return fmt.Errorf("not %s: %s", condition, describe(object))
		}
	}
	return nil
}

// Saying lists, as "name" or "namespace/name", the objects whose Ready condition has the reason for their current generation.
func (r *Rig) Saying(reason string) []string {
	var names []string
	for _, object := range r.named() {
		c := meta.FindStatusCondition(conditionsOf(object), v1alpha1.ConditionReady)
		if c != nil && c.Reason == reason && c.ObservedGeneration == object.GetGeneration() {
			names = append(names, strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), r.Namespace+"/"))
		}
	}
	return names
}

// AwaitReady runs until the named objects, or all, are Ready.
func (r *Rig) AwaitReady(names ...string) {
	r.T.Helper()
	r.Until(func() error { return r.Has(v1alpha1.ConditionReady, names...) })
}

// AwaitStalled runs until an object is Stalled for the reason, with every one of the texts in its message.
func (r *Rig) AwaitStalled(name, reason string, texts ...string) {
	r.T.Helper()
	r.Await(name, v1alpha1.ConditionStalled, reason, texts...)
}

// Await runs until a condition of an object is true for the reason, with every one of the texts in its message.
func (r *Rig) Await(name, condition, reason string, texts ...string) {
	r.T.Helper()
	r.Until(func() error {
		if err := r.Has(condition, name); err != nil {
			return err
		}
		c := meta.FindStatusCondition(conditionsOf(r.named(name)[0]), condition)
		if c.Reason != reason || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(c.Message, text) }) {
			return fmt.Errorf("%s is %s with %s: %s; want %s with %q", name, condition, c.Reason, c.Message, reason, texts)
		}
		return nil
	})
}

// AwaitGone runs until the named objects, or all, no longer exist.
func (r *Rig) AwaitGone(names ...string) {
	r.T.Helper()
	r.Until(func() error {
		if left := r.named(names...); len(left) > 0 {
			return errors.New("still there: " + describe(left[0]))
		}
		return nil
	})
}

// Writes returns the writes that ACK received while do ran, whether or not it accepted them.
func (r *Rig) Writes(do func()) []acksim.Call {
	before := len(r.Sim.Calls())
	do()
	return slices.DeleteFunc(r.Sim.Calls()[before:], func(call acksim.Call) bool { return !call.Write })
}

// Actions lists the actions of calls.
func Actions(calls []acksim.Call) []string {
	var actions []string
	for _, call := range calls {
		actions = append(actions, call.Action)
	}
	return actions
}

// AssertAtRest checks that ten sweeps write nothing, to ACK or to Kubernetes. Kubernetes first
// gets one sweep, in which a cluster's status learns what its pools just did.
func (r *Rig) AssertAtRest() {
	r.T.Helper()
	var kubeWrites, events int
	writes := r.Writes(func() {
		r.RunFor(r.Poll)
		kubeWrites, events = r.KubeWrites, len(r.Events)
		r.RunFor(10 * r.Poll)
	})
	if len(writes) > 0 || r.KubeWrites > kubeWrites || len(r.Events) > events {
		r.T.Fatalf("not at rest: wrote %v to ACK, %d times to Kubernetes (last: %s), and the Events %v",
			Actions(writes), r.KubeWrites-kubeWrites, r.lastKubeWrite, r.Events[events:])
	}
}
