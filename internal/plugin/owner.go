package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errOwnerUnknown = errors.New("the owner id cannot be read")

// findOwnerID takes the operator's --owner-id from its Deployment, and else the operator's own default.
func findOwnerID(ctx context.Context, kube client.Reader) (string, error) {
	var managers appsv1.DeploymentList
	err := kube.List(ctx, &managers, client.MatchingLabels{"app.kubernetes.io/name": "poolkeeper", "app.kubernetes.io/component": "manager"})
	if err != nil && !apierrors.IsForbidden(err) {
		return "", fmt.Errorf("looking for the operator: %w", err)
	}
	var ids []string
	for _, manager := range managers.Items {
		ids = append(ids, ownerFlag(manager.Spec.Template.Spec.Containers))
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > 1 {
		return "", fmt.Errorf("this cluster has %d installations with owner ids of their own; choose one with --owner-id", len(ids))
	} else if len(ids) == 1 && ids[0] != "" {
		return ids[0], nil
	}
	var system corev1.Namespace
	if err = kube.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); apierrors.IsForbidden(err) {
		return "", errOwnerUnknown
	}
	return string(system.UID), err
}

func ownerFlag(containers []corev1.Container) (id string) {
	for _, container := range containers {
		for i, arg := range container.Args {
			if value, ok := strings.CutPrefix(arg, "--owner-id="); ok {
				id = value
			} else if i > 0 && container.Args[i-1] == "--owner-id" {
				id = arg
			}
		}
	}
	return id
}
