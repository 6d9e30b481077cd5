package rig

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TakeNamespace serves a namespace that an earlier run of the same test may have left. Call it before declaring anything.
func (r *Rig) TakeNamespace(name string) {
	r.namespaces = append(r.namespaces, name)
	err := r.Env.Client.Create(r.T.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	if !apierrors.IsAlreadyExists(err) {
		r.Must(err)
		return
	}
	r.LoseObjects()
}

// LoseObjects removes our objects as the loss of a management cluster does, with no finalizer run, and restarts the operator.
func (r *Rig) LoseObjects() {
	r.T.Helper()
	r.Resync()
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, object := range r.named() {
		r.Must(r.Env.Client.Patch(r.T.Context(), object, noFinalizers))
		r.Must(client.IgnoreNotFound(r.Env.Client.Delete(r.T.Context(), object)))
	}
	r.Restart()
}
