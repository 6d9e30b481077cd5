package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/capacity"
)

const (
	slotLabel = v1alpha1.Group + "/headroom-slot"
	// imageAnnotation holds the image as we wrote it, since admission may point the pods at a mirror.
	imageAnnotation = v1alpha1.Group + "/headroom-image"
	// placeholderPriority is below a pod with no class, and above the -10 under which autoscalers ignore pods.
	placeholderPriority = -1
)

// Placeholders lists those of an owner and, given a pool's id, any that earlier owners left on that pool.
func (c *Client) Placeholders(ctx context.Context, owner, nodePoolID string) ([]capacity.Placeholders, error) {
	selectors := []labels.Set{{capacity.OwnerLabel: owner}}
	if nodePoolID != "" {
		selectors = append(selectors, labels.Set{PoolLabel: nodePoolID})
	}
	var found []capacity.Placeholders
	for _, selector := range selectors {
		list, err := c.API.AppsV1().Deployments(capacity.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return nil, c.Explain(err)
		}
		for i := range list.Items {
			set := placeholdersOf(&list.Items[i])
			if set.Name() == list.Items[i].Name && !slices.ContainsFunc(found, func(p capacity.Placeholders) bool { return p.Name() == set.Name() }) {
				found = append(found, set)
			}
		}
	}
	return found, nil
}

// PutPlaceholders creates or replaces a set, and the namespace and priority class that all sets share.
func (c *Client) PutPlaceholders(ctx context.Context, set capacity.Placeholders) error {
	if err := c.prepareForPlaceholders(ctx); err != nil {
		return c.Explain(err)
	}
	deployments, wanted := c.API.AppsV1().Deployments(capacity.Namespace), deploymentOf(set)
	_, err := deployments.Update(ctx, wanted, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = deployments.Create(ctx, wanted, metav1.CreateOptions{})
	}
	return c.Explain(err)
}

// RemovePlaceholders deletes a set. Kubernetes then collects its pods.
func (c *Client) RemovePlaceholders(ctx context.Context, set capacity.Placeholders) error {
	return c.Explain(client.IgnoreNotFound(c.API.AppsV1().Deployments(capacity.Namespace).Delete(ctx, set.Name(), metav1.DeleteOptions{})))
}

// MayKeepPlaceholders returns an AccessError that lists the rights that headroom would lack.
func (c *Client) MayKeepPlaceholders(ctx context.Context) error {
	rights := []authorizationv1.ResourceAttributes{
		{Verb: "get", Resource: "namespaces", Name: capacity.Namespace},
		{Verb: "get", Group: schedulingv1.GroupName, Resource: "priorityclasses", Name: capacity.Namespace},
	}
	for _, verb := range []string{"list", "create", "update", "delete"} {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: verb, Group: appsv1.GroupName, Resource: "deployments", Namespace: capacity.Namespace})
	}
	return c.may(ctx, rights)
}

// prepareForPlaceholders looks before it creates, so that an identity needs no right to create what an administrator has.
func (c *Client) prepareForPlaceholders(ctx context.Context) error {
	shared := metav1.ObjectMeta{Name: capacity.Namespace, Labels: map[string]string{"app.kubernetes.io/managed-by": "poolkeeper"}}
	namespaces, classes := c.API.CoreV1().Namespaces(), c.API.SchedulingV1().PriorityClasses()
	_, err := namespaces.Get(ctx, shared.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: shared}, metav1.CreateOptions{})
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if _, err = classes.Get(ctx, shared.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		_, err = classes.Create(ctx, &schedulingv1.PriorityClass{
			ObjectMeta: shared, Value: placeholderPriority, PreemptionPolicy: new(corev1.PreemptNever),
			Description: "Placeholder pods that hold spare capacity until a workload needs it.",
		}, metav1.CreateOptions{})
	}
	return client.IgnoreAlreadyExists(err)
}

func deploymentOf(set capacity.Placeholders) *appsv1.Deployment {
	selector := labels.Set{capacity.OwnerLabel: set.Owner, slotLabel: set.Slot}
	pool := labels.Set{PoolLabel: set.NodePoolID}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name: set.Name(), Labels: labels.Merge(selector, pool), Annotations: map[string]string{imageAnnotation: set.Image},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: &set.Count, RevisionHistoryLimit: new(int32(0)),
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			// A rolling update would buy nodes to hold the old and the new pods at once.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels: labels.Merge(selector, pool), Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"},
				},
				Spec: corev1.PodSpec{
					NodeSelector: pool, Tolerations: set.Tolerations, PriorityClassName: capacity.Namespace,
					TerminationGracePeriodSeconds: new(int64(0)), AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
					Containers: []corev1.Container{placeholderContainer(set)},
				},
			},
		},
	}
}

// placeholderContainer meets the restricted Pod Security Standard.
func placeholderContainer(set capacity.Placeholders) corev1.Container {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(set.Each.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(set.Each.MemoryBytes, resource.BinarySI),
	}
	var limits corev1.ResourceList
	if set.Each.GPU > 0 {
		requests[capacity.GPU] = *resource.NewQuantity(set.Each.GPU, resource.DecimalSI)
		limits = corev1.ResourceList{capacity.GPU: requests[capacity.GPU]}
	}
	return corev1.Container{
		Name: "pause", Image: set.Image, Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(65535)), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

func placeholdersOf(d *appsv1.Deployment) capacity.Placeholders {
	pod := d.Spec.Template.Spec
	var ready int32
	if d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas == d.Status.Replicas { // else it counts pods of another size
		ready = d.Status.ReadyReplicas
	}
	return capacity.Placeholders{
		Blocks: capacity.Blocks{Slot: d.Labels[slotLabel], Count: ptr.Deref(d.Spec.Replicas, 0), Each: requestsOf(&corev1.Pod{Spec: pod})},
		Owner:  d.Labels[capacity.OwnerLabel], NodePoolID: pod.NodeSelector[PoolLabel], Image: d.Annotations[imageAnnotation],
		Tolerations: pod.Tolerations, Ready: ready,
	}
}

// PodRequests lists what each workload pod on a pool's nodes requests. Placeholders and per-node pods are left out.
func (c *Client) PodRequests(ctx context.Context, nodePoolID string) ([]capacity.Requests, error) {
	nodes, err := c.Nodes(ctx, nodePoolID)
	if err != nil {
		return nil, err
	}
	var requests []capacity.Requests
	for _, node := range nodes {
		pods, err := c.podsOn(ctx, node.Name)
		if err != nil {
			return nil, c.Explain(err)
		}
		for _, pod := range pods {
			if pod.IsWorkload() {
				requests = append(requests, requestsOf(pod.Pod))
			}
		}
	}
	return requests, nil
}

func requestsOf(pod *corev1.Pod) capacity.Requests {
	list := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return capacity.Requests{
		MilliCPU: list.Cpu().MilliValue(), MemoryBytes: list.Memory().Value(), GPU: list.Name(capacity.GPU, resource.DecimalSI).Value(),
	}
}
