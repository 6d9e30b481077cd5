package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/drain"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// markers are the labels and annotations with which a pod asks autoscalers to leave it alone.
var markers = [][2]string{
	{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
	{"karpenter.sh/do-not-disrupt", "true"},
	{"spotinst.io/restrict-scale-down", "true"},
}

// Rules say what a drain respects.
type Rules struct {
	Budgets, Markers bool
}

// drainRights is what a drain asks of the cluster.
var drainRights = []authorizationv1.ResourceAttributes{
	{Verb: "patch", Resource: "nodes"},
	{Verb: "list", Resource: "pods"},
	{Verb: "create", Resource: "pods", Subresource: "eviction"},
	{Verb: "get", Group: "apps", Resource: "daemonsets"},
	{Verb: "list", Group: "policy", Resource: "poddisruptionbudgets"},
}

// MayDrain returns an AccessError that lists the rights a drain would lack, so that no node is bought for a
// roll that cannot go on.
func (c *Client) MayDrain(ctx context.Context) error {
	if c.mayDrain.Load() {
		return nil
	}
	err := c.may(ctx, drainRights)
	c.mayDrain.Store(err == nil)
	return err
}

func (c *Client) may(ctx context.Context, rights []authorizationv1.ResourceAttributes) error {
	var missing []string
	for _, right := range rights {
		review, err := c.API.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
		}, metav1.CreateOptions{})
		if err != nil {
			return c.Explain(err)
		}
		if !review.Status.Allowed {
			missing = append(missing, right.Verb+" "+path.Join(right.Resource, right.Subresource))
		}
	}
	if len(missing) > 0 {
		return denied("it may not " + strings.Join(missing, ", "))
	}
	return nil
}

// Inspect returns the node with its Pods, terminating ones included, and Blockers. DaemonSet and mirror pods do not count.
func (c *Client) Inspect(ctx context.Context, node roll.KubeNode, rules Rules) (roll.KubeNode, error) {
	pods, err := c.podsToMove(ctx, node)
	if err != nil {
		return node, err
	}
	node.Inspected, node.Pods, node.Blockers = true, nil, nil
	budgets := map[string][]policyv1.PodDisruptionBudget{}
	for _, pod := range pods {
		blocker := v1alpha1.RollBlocker{Node: node.Name, Pod: pod.Namespace + "/" + pod.Name}
		node.Pods = append(node.Pods, blocker.Pod)
		if rules.Markers {
			blocker.Marker = markerOf(pod)
		}
		if rules.Budgets && running(pod) {
			if _, listed := budgets[pod.Namespace]; !listed {
				list, err := c.API.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
				if err != nil {
					return node, c.Explain(err)
				}
				budgets[pod.Namespace] = list.Items
			}
			blocker.Budget = budgetsInTheWay(pod, budgets[pod.Namespace])
		}
		if blocker.Marker != "" || blocker.Budget != "" {
			node.Blockers = append(node.Blockers, blocker)
		}
	}
	return node, nil
}

// Evict asks once for each pod to leave the node, and waits for none. A budget's refusal is no error. A node
// with a marked pod cannot go, so its other pods are left in peace as well.
func (c *Client) Evict(ctx context.Context, node roll.KubeNode, rules Rules) error {
	pods, err := c.podsToMove(ctx, node)
	if err != nil || rules.Markers && slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return markerOf(pod) != "" }) {
		return err
	}
	helper := c.drainer(ctx, node)
	var refusals []error
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		err := helper.EvictPod(pod, policyv1.SchemeGroupVersion)
		if refusedForBudget(err) {
			if rules.Budgets {
				continue
			}
			err = helper.DeletePod(pod)
		}
		if err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			continue
		}
		// An admission webhook may forbid one eviction and allow the next.
		if failure, lost := errors.AsType[*AccessError](c.Explain(err)); lost && !apierrors.IsForbidden(err) {
			return failure
		}
		refusals = append(refusals, fmt.Errorf("evicting pod %s/%s: %w", pod.Namespace, pod.Name, err))
	}
	return errors.Join(refusals...)
}

// refusedForBudget tells a budget's refusal from throttling, which has the same status. The API server marks
// its refusal of a pod under two budgets only by the message.
func refusedForBudget(err error) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) ||
		apierrors.IsInternalError(err) && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}

func (c *Client) drainer(ctx context.Context, node roll.KubeNode) *drain.Helper {
	helper := &drain.Helper{
		Ctx: ctx, Client: c.API, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
	}
	if !node.Ready {
		// No kubelet will confirm that these pods have stopped, so their grace period is all there is to wait for.
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	return helper
}

func (c *Client) podsToMove(ctx context.Context, node roll.KubeNode) ([]corev1.Pod, error) {
	list, errs := c.drainer(ctx, node).GetPodsForDeletion(node.Name)
	switch {
	case len(errs) == 0:
		return list.Pods(), nil
	case list == nil:
		return nil, c.Explain(errs[0])
	}
	// The read of a pod's DaemonSet failed. The library keeps only the text, which Explain would misjudge.
	return nil, errs[0]
}

func running(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning
}

func ending(pod corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func markerOf(pod corev1.Pod) string {
	if ending(pod) {
		return ""
	}
	for _, marker := range markers {
		if key, value := marker[0], marker[1]; pod.Annotations[key] == value || pod.Labels[key] == value {
			return key + "=" + value
		}
	}
	return ""
}

// budgetsInTheWay names the budgets for which the API server would refuse to evict the pod. It only explains:
// the server has the last word.
func budgetsInTheWay(pod corev1.Pod, budgets []policyv1.PodDisruptionBudget) string {
	var names []string
	exhausted := false
	for _, budget := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			names = append(names, budget.Namespace+"/"+budget.Name)
			exhausted = budget.Status.DisruptionsAllowed <= 0
		}
	}
	if len(names) > 1 || exhausted {
		return strings.Join(names, ",")
	}
	return ""
}
