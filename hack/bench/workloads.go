package main

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubectl/pkg/util/podutils"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/workload"
)

const (
	// podsPerNode includes the DaemonSet's.
	podsPerNode = 10
	teams       = 8
)

// replicaCounts are the Deployments' sizes, in turn.
var replicaCounts = []int32{3, 1, 2, 5, 2, 10, 3, 20, 4, 50}

func teamNamespace(n int) string { return fmt.Sprint("team-", n%teams) }

// prepare makes the namespaces and the DaemonSet, and waits until that runs on all of the nodes.
func (s *site) prepare(ctx context.Context, nodes int) error {
	for n := range teams {
		if err := s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: teamNamespace(n)}}); err != nil {
			return err
		}
	}
	selector, template := podsOf("node-agent")
	err := s.create(ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "node-agent"},
		Spec:       appsv1.DaemonSetSpec{Selector: selector, Template: template},
	})
	if err != nil {
		return err
	}
	return s.awaitPods(ctx, nodes)
}

// deployments fills a number of nodes, and gives every third Deployment a budget. With a pool's id they keep to that pool.
func deployments(prefix string, nodes int, poolID string) (all []client.Object) {
	for n, left := 0, int32(nodes*(podsPerNode-1)); left > 0; n++ { //nolint:gosec // no machine runs that many
		name := metav1.ObjectMeta{Namespace: teamNamespace(n), Name: fmt.Sprint(prefix, "-", n)}
		selector, template := podsOf(name.Name)
		if poolID != "" {
			template.Spec.NodeSelector = map[string]string{workload.PoolLabel: poolID}
		}
		replicas := min(left, replicaCounts[n%len(replicaCounts)])
		left -= replicas
		all = append(all, &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}})
		if n%3 == 0 {
			all = append(all, &policyv1.PodDisruptionBudget{
				ObjectMeta: name, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector, MaxUnavailable: new(intstr.FromString("25%"))},
			})
		}
	}
	return all
}

func podsOf(app string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app.kubernetes.io/name": app}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")}}}
	container := corev1.Container{
		Name: "main", Image: "registry.example.com/" + app + ":1", ReadinessProbe: probe, LivenessProbe: probe,
		Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
	}
	for n := range 10 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("BACKEND_", n), Value: fmt.Sprintf("https://backend-%d.example.com", n)})
	}
	return &metav1.LabelSelector{MatchLabels: labels},
		corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

// awaitPods waits until the cluster has just that many pods, all of them Ready.
func (s *site) awaitPods(ctx context.Context, want int) error {
	for {
		var pods corev1.PodList
		if err := s.env.Client.List(ctx, &pods); err != nil {
			return err
		}
		ready := 0
		for i := range pods.Items {
			if podutils.IsPodReady(&pods.Items[i]) {
				ready++
			}
		}
		if ready == want && len(pods.Items) == want {
			return nil
		}
		// The list is large, so it is read seldom while many pods are missing.
		if err := sleep(ctx, time.Duration(max(want-ready, 20))*10*time.Millisecond); err != nil {
			return fmt.Errorf("%d of %d pods are Ready, want %d: %w", ready, len(pods.Items), want, err)
		}
	}
}
