package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/kubeconfig"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// kubeconfigLabel marks the Secrets that the operator publishes.
const kubeconfigLabel = v1alpha1.Group + "/kubeconfig"

// The formats of a published Secret.
const (
	formatKubeconfig = "kubeconfig"
	formatArgoCD     = "argocd"
)

// credentialKeys says where each format keeps the credential.
var credentialKeys = map[string]string{formatKubeconfig: "value", formatArgoCD: "config"}

// kubeconfigSecretNames are the Secrets that a cluster publishes: the plain one, then Argo CD's.
func kubeconfigSecretNames(cluster *v1alpha1.ManagedCluster) []string {
	spec := cluster.Spec.Kubeconfig
	if spec == nil {
		return nil
	}
	names := []string{cmp.Or(spec.SecretName, cluster.Name+"-kubeconfig")}
	if spec.ArgoCDSecretName != "" {
		names = append(names, spec.ArgoCDSecretName)
	}
	return names
}

// publishedBy goes by name, not UID, so that a restored object renews the Secret of its former self.
func publishedBy(secret metav1.Object, cluster *v1alpha1.ManagedCluster) bool {
	owner := metav1.GetControllerOf(secret)
	return owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Kind == string(ClusterKind) && owner.Name == cluster.Name
}

// publishKubeconfig keeps a cluster's kubeconfig Secrets as its spec asks.
func (o *Operator) publishKubeconfig(ctx context.Context, found *gather.Cluster) (plan.Access, error) {
	cluster := found.Cluster
	names := kubeconfigSecretNames(cluster)
	if cluster.Status.ObservedGeneration > 0 && cluster.Status.ObservedGeneration != cluster.Generation {
		if err := o.retractKubeconfigs(ctx, cluster, names); err != nil {
			return plan.Access{}, err
		}
	}
	if len(names) == 0 || !plan.MayPublish(found.ClusterInput) {
		return plan.Access{}, nil
	}
	order, trouble := plan.OrderKubeconfig(*cluster.Spec.Kubeconfig, found.Found.Detail)
	if len(names) == 2 && names[0] == names[1] {
		trouble = plan.KubeconfigTrouble("kubeconfig.secretName and kubeconfig.argoCDSecretName must differ")
	}
	if trouble != nil {
		return plan.Access{Trouble: trouble}, nil
	}

	var access plan.Access
	for i, name := range names {
		next, err := o.publishSecret(ctx, found, order, name, []string{formatKubeconfig, formatArgoCD}[i])
		if err != nil {
			return plan.Access{}, fmt.Errorf("publishing the Secret %s: %w", name, err)
		}
		access.Trouble = cmp.Or(access.Trouble, next.Trouble)
		if access.RenewAt.IsZero() || !next.RenewAt.IsZero() && next.RenewAt.Before(access.RenewAt) {
			access.RenewAt = next.RenewAt
		}
	}
	return access, nil
}

func (o *Operator) publishSecret(ctx context.Context, found *gather.Cluster, order plan.KubeconfigOrder, name, format string) (plan.Access, error) {
	cluster := found.Cluster
	secret, err := o.objects.Secret(ctx, types.NamespacedName{Namespace: cluster.Namespace, Name: name})
	switch {
	case err != nil:
		return plan.Access{}, err
	case secret == nil && cluster.DeletionTimestamp != nil:
		// A deletion that is held up keeps its Secrets alive, but must not race the garbage collector.
		return plan.Access{}, nil
	case secret == nil:
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name}}
	case !publishedBy(secret, cluster) || secret.Labels[kubeconfigLabel] != format:
		return plan.Access{Trouble: plan.KubeconfigTrouble("The Secret " + name + " exists and is not this object's " + format +
			" Secret. Delete it, or choose another name under spec.kubeconfig")}, nil
	}
	held := order.Held(secret.Annotations)
	if found.Now.Before(held.RenewAt) && len(secret.Data[credentialKeys[format]]) > 0 && metav1.IsControlledBy(secret, cluster) {
		return plan.Access{RenewAt: held.RenewAt}, nil
	}

	issued, err := found.Client.Kubeconfig(ctx, found.Cloud.ID(), order.Private, order.Lifetime)
	if err != nil {
		failure := wire.AsError(err)
		log.FromContext(ctx).Error(failure, "Could not get a kubeconfig")
		return held.AfterFailure("Could not get a kubeconfig. "+plan.Explain(failure).Message, failure.Passing(), found.Now), nil
	}
	if err := fillSecret(secret, cluster, format, issued.Config); err != nil {
		return plan.Access{Trouble: plan.KubeconfigTrouble(err.Error())}, nil //nolint:nilerr // it goes to status
	}
	stamps := order.Stamp(found.Now, wire.ParseTime(issued.Expiration))
	for key, value := range stamps {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
	}
	if secret.ResourceVersion == "" {
		err = o.Client.Create(ctx, secret)
	} else {
		err = o.Client.Update(ctx, secret)
	}
	if err != nil {
		// A quota or an admission policy on Secrets must not stop the cluster's settings and sweeps.
		log.FromContext(ctx).Error(err, "Could not write a kubeconfig", "secret", name)
		message := "Could not write the Secret " + name
		refused := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
		if refused {
			message += ": " + err.Error()
		}
		return held.AfterFailure(message, !refused, found.Now), nil
	}
	return plan.Access{RenewAt: order.Held(stamps).RenewAt}, nil
}

func fillSecret(secret *corev1.Secret, cluster *v1alpha1.ManagedCluster, format, text string) error {
	config, err := kubeconfig.Parse(text)
	if err != nil {
		return err
	}
	labels := map[string]string{kubeconfigLabel: format}
	if format == formatArgoCD {
		labels["argocd.argoproj.io/secret-type"] = "cluster"
		if secret.Data, err = kubeconfig.ArgoCD(cluster.Name, config); err != nil {
			return err
		}
	} else {
		secret.Type, secret.Data = "cluster.x-k8s.io/secret", map[string][]byte{credentialKeys[format]: []byte(text)}
		if len(validation.IsValidLabelValue(cluster.Name)) == 0 {
			labels["cluster.x-k8s.io/cluster-name"] = cluster.Name
		}
	}
	if secret.Labels == nil {
		secret.Labels = map[string]string{}
	}
	maps.Copy(secret.Labels, labels)
	secret.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: string(ClusterKind), Name: cluster.Name, UID: cluster.UID, Controller: new(true),
	}}
	return nil
}

// retractKubeconfigs deletes published Secrets that the spec no longer names.
func (o *Operator) retractKubeconfigs(ctx context.Context, cluster *v1alpha1.ManagedCluster, keep []string) error {
	published := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	if err := o.Live.List(ctx, published, client.InNamespace(cluster.Namespace), client.HasLabels{kubeconfigLabel}); err != nil {
		return fmt.Errorf("listing published Secrets: %w", err)
	}
	for _, secret := range published.Items {
		if publishedBy(&secret, cluster) && !slices.Contains(keep, secret.Name) {
			old := &corev1.Secret{ObjectMeta: secret.ObjectMeta}
			if err := o.Client.Delete(ctx, old, client.Preconditions{UID: &secret.UID}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting the Secret %s: %w", secret.Name, err)
			}
		}
	}
	return nil
}
