package kubelets

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// podState is how a pod fares. Where its containers wait, it is the reason that a kubelet gives.
type podState string

const (
	podReady    podState = "Ready"
	podNotReady podState = "NotReady"
	podCreating podState = "ContainerCreating"
	podCrashing podState = "CrashLoopBackOff"
)

// stateOn is how a pod is bound to fare on a node.
func stateOn(n acksim.Node, pod *corev1.Pod) podState {
	switch {
	case n.Phase != acksim.NodeReady:
		return podNotReady
	case n.NoNetwork && !pod.Spec.HostNetwork:
		return podCreating
	case slices.ContainsFunc(n.CrashingPods, func(s acksim.PodSelector) bool { return s.Matches(pod.Namespace, pod.Name, pod.Labels) }):
		return podCrashing
	}
	return podReady
}

// stateOf is what a pod's status shows.
func stateOf(pod *corev1.Pod) podState {
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return podReady
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Waiting != nil {
			return podState(container.State.Waiting.Reason)
		}
	}
	return podNotReady
}

// show writes the state into a pod's status, and leaves the conditions that belong to others.
func (s podState) show(pod *corev1.Pod, n acksim.Node) {
	status, now := &pod.Status, metav1.Now()
	status.HostIP, status.StartTime = n.IP, cmp.Or(status.StartTime, &now)
	if s != podCreating {
		status.Phase = corev1.PodRunning
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: conditionStatus(s == podReady), LastTransitionTime: now}
	container := corev1.ContainerStatus{Ready: s == podReady}
	switch s {
	case podReady, podNotReady:
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
	case podCreating:
		ready.Reason = "ContainersNotReady"
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: string(s)}
	case podCrashing:
		ready.Reason, container.RestartCount = "ContainersNotReady", 3
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: string(s), Message: "the container keeps exiting"}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", FinishedAt: now}
	}
	status.Conditions = append(slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled || c.Type == corev1.PodReady
	}), corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, ready)
	status.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		container.Name, container.Image = c.Name, c.Image
		status.ContainerStatuses = append(status.ContainerStatuses, container)
	}
}
