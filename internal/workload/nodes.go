package workload

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// PoolLabel is the label with which ACK's kubelets say what pool they belong to.
const PoolLabel = "alibabacloud.com/nodepool-id"

// startupTaints keep pods off a node that already reports Ready.
var startupTaints = []string{corev1.TaintNodeNotReady, "node.cloudprovider.kubernetes.io/uninitialized"}

// Nodes lists the nodes of a pool.
func (c *Client) Nodes(ctx context.Context, nodePoolID string) ([]roll.KubeNode, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{PoolLabel: nodePoolID})
	if err != nil {
		return nil, err
	}
	list, err := c.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, c.Explain(err)
	}
	nodes := make([]roll.KubeNode, len(list.Items))
	for i := range list.Items {
		nodes[i] = nodeOf(&list.Items[i])
	}
	return nodes, nil
}

func nodeOf(node *corev1.Node) roll.KubeNode {
	providerID := node.Spec.ProviderID // <region>.<instance id>
	return roll.KubeNode{
		Name:           node.Name,
		InstanceID:     providerID[strings.LastIndex(providerID, ".")+1:],
		Zone:           node.Labels[corev1.LabelTopologyZone],
		KubeletVersion: node.Status.NodeInfo.KubeletVersion,
		Unschedulable:  node.Spec.Unschedulable,
		CordonedBy:     node.Annotations[v1alpha1.CordonedByAnnotation],
		Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(startupTaints, t.Key) }),
	}
}

// Cordon makes a node unschedulable and records, in the same write, which roll did so. A node that someone
// else has cordoned gets no record, so no roll ever uncordons it.
func (c *Client) Cordon(ctx context.Context, node roll.KubeNode, by string) error {
	if node.Unschedulable {
		return nil
	}
	return c.setCordon(ctx, node.Name, &by)
}

// Uncordon undoes Cordon.
func (c *Client) Uncordon(ctx context.Context, node roll.KubeNode) error {
	if node.CordonedBy == "" {
		return nil
	}
	return c.setCordon(ctx, node.Name, nil)
}

func (c *Client) setCordon(ctx context.Context, name string, by *string) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"annotations": map[string]*string{v1alpha1.CordonedByAnnotation: by}},
		"spec":     map[string]bool{"unschedulable": by != nil},
	})
	if err != nil {
		return err
	}
	_, err = c.API.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return c.Explain(client.IgnoreNotFound(err))
}
