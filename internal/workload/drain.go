package workload

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/drain"
)

// drainRights is what a drain asks of the cluster.
var drainRights = []authorizationv1.ResourceAttributes{
	{Verb: "patch", Resource: "nodes"},
	{Verb: "list", Resource: "pods"},
	{Verb: "create", Resource: "pods", Subresource: "eviction"},
	{Verb: "get", Group: "apps", Resource: "daemonsets"},
	{Verb: "list", Group: "policy", Resource: "poddisruptionbudgets"},
}

// checkRights is what its further checks ask.
var checkRights = []authorizationv1.ResourceAttributes{
	{Verb: "get", Resource: "persistentvolumeclaims"},
	{Verb: "get", Resource: "persistentvolumes"},
	{Verb: "list", Group: "storage.k8s.io", Resource: "volumeattachments"},
}

// MayCheckVolumes returns an AccessError that lists the rights that a drain would do without.
func (c *Client) MayCheckVolumes(ctx context.Context) error { return c.may(ctx, checkRights) }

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

// Evict asks once for a pod to leave, and does not wait. A budget's refusal is no error; with force the pod is deleted
// instead. Any other refusal is also kept for later views, so that status can name it.
func (c *Client) Evict(ctx context.Context, pod drain.Pod, force bool) error {
	// A StatefulSet's next pod has the same name.
	same := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	pods := c.API.CoreV1().Pods(pod.Namespace)
	err := pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: same})
	if refusedForBudget(err) && force {
		err = pods.Delete(ctx, pod.Name, *same)
	}
	if refusedForBudget(err) || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		err = nil
	}
	// An admission webhook may forbid one eviction and allow the next.
	if failure, lost := errors.AsType[*AccessError](c.Explain(err)); lost && !apierrors.IsForbidden(err) {
		return failure
	}
	if c.noteRefusal(pod.UID, err); err != nil {
		return fmt.Errorf("evicting pod %s: %w", pod, err)
	}
	return nil
}

// noteRefusal keeps a refusal for later views. Nil forgets it.
func (c *Client) noteRefusal(uid types.UID, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if delete(c.refusals, uid); err != nil {
		c.refusals[uid] = fmt.Sprintf("%.300s", err.Error())
	}
}

// refusedForBudget tells a budget's refusal from throttling, which has the same status. The API server marks
// its refusal of a pod under two budgets only by the message.
func refusedForBudget(err error) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) ||
		apierrors.IsInternalError(err) && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}
