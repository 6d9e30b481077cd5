package kubelets

import (
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/kubectl/pkg/drain"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

const (
	byNode = "node"
	// podWorkers is how many pods are written at once, as each node has a kubelet of its own.
	podWorkers = 8
)

func nodeOfPod(object any) ([]string, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		return []string{pod.Spec.NodeName}, nil
	}
	return nil, nil
}

// withoutManagedFields saves memory. The API server keeps the fields when an update has none.
func withoutManagedFields(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ManagedFields = nil
	}
	return object, nil
}

// revisitPods has the next pass look at the pods of a node.
func (k *kubelets) revisitPods(node string) {
	keys, _ := k.pods.IndexKeys(byNode, node) // The index exists.
	k.backlog.add(keys...)
}

func (k *kubelets) syncPods(ctx context.Context) error {
	keys := k.backlog.take()
	errs := make([]error, len(keys))
	workqueue.ParallelizeUntil(ctx, podWorkers, len(keys), func(i int) {
		object, _, _ := k.pods.GetByKey(keys[i]) // A store in memory does not fail.
		if pod, ok := object.(*corev1.Pod); ok {
			if errs[i] = k.syncPod(ctx, pod); errs[i] != nil {
				k.backlog.add(keys[i])
			}
		}
	})
	return errors.Join(errs...)
}

// syncPod starts a pod at once, keeps it as ready as its node lets it be, and ends it at once.
func (k *kubelets) syncPod(ctx context.Context, pod *corev1.Pod) error {
	n, ours := k.applied[pod.Spec.NodeName]
	switch {
	case !ours && !k.removed[pod.Spec.NodeName], ours && Settled(n, pod), ended(pod):
		return nil
	case !ours, pod.DeletionTimestamp != nil:
		return k.deletePod(ctx, pod)
	}
	pod = pod.DeepCopy()
	stateOn(n, pod).show(pod, n)
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return unlessStale(err)
}

// Settled reports whether the kubelet of a pod's node has nothing more to do for it.
func Settled(n acksim.Node, pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil {
		return ended(pod)
	}
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || stateOf(pod) == stateOn(n, pod)
}

// ended reports whether only a finalizer keeps a pod.
func ended(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0 && len(pod.Finalizers) > 0
}

func (k *kubelets) deletePod(ctx context.Context, pod *corev1.Pod) error {
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	return unlessStale(k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options))
}

// drain asks once for each eviction that ACK's drain still needs, and tells the simulator when none is left.
func (k *kubelets) drain(ctx context.Context, n acksim.Node) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: k.client, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
	}
	list, errs := helper.GetPodsForDeletion(n.Name)
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if len(list.Pods()) == 0 {
		k.sim.FinishDrain(n.InstanceID)
	}
	for _, pod := range list.Pods() {
		// Kubernetes answers 429 while a disruption budget forbids the eviction.
		if err := helper.EvictPod(pod, policyv1.SchemeGroupVersion); !apierrors.IsTooManyRequests(err) {
			errs = append(errs, unlessStale(err))
		}
	}
	return errors.Join(errs...)
}
