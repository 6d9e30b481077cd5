package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/drain"
)

// PoolLabel is the label with which ACK's kubelets say what pool they belong to.
const PoolLabel = "alibabacloud.com/nodepool-id"

// Nodes lists the nodes of a pool.
func (c *Client) Nodes(ctx context.Context, nodePoolID string) ([]drain.Node, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{PoolLabel: nodePoolID})
	if err != nil {
		return nil, err
	}
	nodes, err := c.listNodes(ctx, selector)
	return nodes, c.Explain(err)
}

func (c *Client) listNodes(ctx context.Context, selector labels.Selector) ([]drain.Node, error) {
	list, err := c.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	nodes := make([]drain.Node, len(list.Items))
	for i := range list.Items {
		node := &list.Items[i]
		node.ManagedFields, node.Status.Images = nil, nil // most of a Node's size
		nodes[i] = drain.Node{Node: node}
	}
	return nodes, nil
}

// Mark writes a change of a Node's marks. It fails with a conflict if the Node has changed since it was read, since the
// patch replaces the whole list of taints, and since a person's new cordon must not be taken for ours.
func (c *Client) Mark(ctx context.Context, from, to *corev1.Node) error {
	patch, err := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}).Data(to)
	if err == nil {
		_, err = c.API.CoreV1().Nodes().Patch(ctx, from.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		c.noteRefusal(from.UID, err) // it stays for as long as this client, so that the drain goes on with the cordon alone
		return err
	}
	return c.Explain(client.IgnoreNotFound(err))
}
