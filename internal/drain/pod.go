package drain

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/placement"
)

// markers are the labels and annotations with which a pod asks autoscalers to leave it alone.
var markers = [][2]string{
	{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
	{"karpenter.sh/do-not-disrupt", "true"},
	{"spotinst.io/restrict-scale-down", "true"},
}

// Pod is a pod of the workload cluster.
type Pod struct {
	*corev1.Pod
	// pinned means that whoever made the pod chose its node, and not the scheduler.
	pinned bool
}

// PodOf takes a pod over, and drops the bulky parts that no decision reads.
func PodOf(pod *corev1.Pod) Pod {
	// The scheduler's binding leaves no managed field, so spec.nodeName has a manager only if it was in the template.
	pinned := slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
	pod.ManagedFields = nil
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy}
		}
	}
	return Pod{pod, pinned}
}

// Slim keeps only what verification reads, in a copy, so that the list which held the pod can be freed. A workload
// may have pods all over the cluster.
func (p Pod) Slim() Pod {
	slim := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.Namespace, Name: p.Name, UID: p.UID, OwnerReferences: p.OwnerReferences,
			CreationTimestamp: p.CreationTimestamp, DeletionTimestamp: p.DeletionTimestamp,
		},
		Spec:   corev1.PodSpec{NodeName: p.Spec.NodeName},
		Status: corev1.PodStatus{Phase: p.Status.Phase, Conditions: []corev1.PodCondition{p.condition(corev1.PodReady)}},
	}
	if restarted := slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 }); restarted || !podutils.IsPodReady(p.Pod) {
		slim.Spec, slim.Status = p.Spec, p.Status // it may have to be explained, excused or sent back
	}
	return Pod{slim, p.pinned}
}

// Identity makes a pod a member of a cutoff.
func (p Pod) Identity() (id string, created time.Time) {
	return string(p.UID), p.CreationTimestamp.Time
}

// String is namespace/name.
func (p Pod) String() string { return p.Namespace + "/" + p.Name }

func (p Pod) controller() metav1.OwnerReference {
	return ptr.Deref(metav1.GetControllerOfNoCopy(p.Pod), metav1.OwnerReference{})
}

func (p Pod) finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

func (p Pod) live() bool { return !p.finished() && p.DeletionTimestamp == nil }

// perNode reports whether the pod belongs to its node, and so goes with it.
func (p Pod) perNode() bool {
	return p.controller().Kind == "DaemonSet" || metav1.HasAnnotation(p.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

func (p Pod) placeholder() bool { return p.Namespace == capacity.Namespace }

// IsWorkload reports whether the pod runs something of the users' that could run on another node.
func (p Pod) IsWorkload() bool { return p.live() && !p.perNode() && !p.placeholder() }

// crashLoop is the sign of a pod that is Ready only now and then: so many restarts, the last one so recent.
type crashLoop struct {
	restarts int32
	within   time.Duration
}

// steady reports whether the pod is Ready and does not show the sign.
func (p Pod) steady(now time.Time, sign crashLoop) bool {
	return p.live() && podutils.IsPodReady(p.Pod) && !slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.RestartCount >= sign.restarts && c.State.Running != nil && now.Sub(c.State.Running.StartedAt.Time) < sign.within
	})
}

// ignoresCordons reports whether the pod's successor can land on a cordoned node.
func (p Pod) ignoresCordons() bool {
	_, keptOff := placement.Untolerated(p.Spec.Tolerations, []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}})
	return p.pinned || !keptOff
}

func (p Pod) marker() string {
	for _, marker := range markers {
		if key, value := marker[0], marker[1]; p.live() && (p.Annotations[key] == value || p.Labels[key] == value) {
			return key + "=" + value
		}
	}
	return ""
}

func (p Pod) condition(kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return p.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// whyUnready quotes the scheduler or the kubelet.
func (p Pod) whyUnready() string {
	if p.Spec.NodeName == "" {
		return fmt.Sprintf("pod %s has no node (%.400s)", p, cmp.Or(p.condition(corev1.PodScheduled).Message, "the scheduler has not answered yet"))
	}
	why := cmp.Or(p.condition(corev1.PodReady).Message, p.condition(corev1.PodReady).Reason, "it is starting")
	for _, c := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			why = "container " + c.Name + ": " + waiting.Reason
		} else if c.RestartCount > 0 {
			why = "container " + c.Name + " has restarted"
		}
	}
	return fmt.Sprintf("pod %s is not Ready on %s (%.400s)", p, p.Spec.NodeName, why)
}
