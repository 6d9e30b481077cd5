package kubelets

import (
	"context"
	"errors"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// syncPod starts a pod at once, keeps it as ready as its node, and ends it at once.
func (k *kubelets) syncPod(ctx context.Context, pod *corev1.Pod) error {
	n, ours := k.applied[pod.Spec.NodeName]
	ready := n.Phase == acksim.NodeReady
	isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case ours && pod.DeletionTimestamp != nil, k.removed[pod.Spec.NodeName]:
		return k.deletePod(ctx, pod)
	case !ours || isReady == ready || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status.Phase, pod.Status.HostIP = corev1.PodRunning, n.IP
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
		{Type: corev1.PodReady, Status: conditionStatus(ready), LastTransitionTime: metav1.Now()},
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return unlessStale(err)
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
