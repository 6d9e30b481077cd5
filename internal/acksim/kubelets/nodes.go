package kubelets

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// syncNode writes only what changed in the simulator, so that labels, taints and cordons set by others stay.
func (k *kubelets) syncNode(ctx context.Context, n acksim.Node) error {
	nodes := k.client.CoreV1().Nodes()
	before, registered := k.applied[n.Name]
	if reflect.DeepEqual(before, n) || !registered && (n.Phase == acksim.NodeJoining || n.Phase == acksim.NodeJoinFailed) {
		return nil
	}
	if !registered {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Spec: corev1.NodeSpec{ProviderID: n.Region + "." + n.InstanceID}}
		applySpec(node, before, n)
		if _, err := nodes.Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	// A new Node needs this update too, to lose the not-ready taint that the API server gave it.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, n.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		applySpec(node, before, n)
		if node, err = nodes.Update(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		node.Status = nodeStatus(n)
		_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
	// As in ACK, deleting the Node object leaves the instance in its pool.
	if err == nil || apierrors.IsNotFound(err) {
		k.applied[n.Name] = n
	}
	return unlessStale(err)
}

func applySpec(node *corev1.Node, before, n acksim.Node) {
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	for key := range before.Labels {
		delete(node.Labels, key)
	}
	maps.Copy(node.Labels, n.Labels)
	maps.Copy(node.Labels, map[string]string{
		"alibabacloud.com/nodepool-id":               n.PoolID,
		"alibabacloud.com/ecs-instance-id":           n.InstanceID,
		"ack.aliyun.com":                             n.ClusterID,
		"node.alibabacloud.com/nodepool-id":          n.PoolID,
		"node.alibabacloud.com/instance-charge-type": n.ChargeType,
		"node.alibabacloud.com/spot-strategy":        n.SpotStrategy,
		corev1.LabelHostname:                         n.Name,
		corev1.LabelOSStable:                         "linux",
		corev1.LabelArchStable:                       architecture(n),
		corev1.LabelInstanceTypeStable:               n.InstanceType.ID,
		corev1.LabelTopologyRegion:                   n.Region,
		corev1.LabelTopologyZone:                     n.Zone,
	})

	notReady := acksim.Taint{Key: corev1.TaintNodeNotReady, Effect: string(corev1.TaintEffectNoSchedule)}
	taints, ours := n.Taints, slices.Concat(before.Taints, n.Taints, []acksim.Taint{notReady})
	if n.Phase != acksim.NodeReady {
		taints = append(slices.Clone(taints), notReady)
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return slices.ContainsFunc(ours, func(o acksim.Taint) bool { return o.Key == t.Key && o.Effect == string(t.Effect) })
	})
	for _, t := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}

	if cordoned := n.Draining || n.Unschedulable; cordoned != (before.Draining || before.Unschedulable) {
		node.Spec.Unschedulable = cordoned
	}
}

func architecture(n acksim.Node) string {
	if n.InstanceType.ARM {
		return "arm64"
	}
	return "amd64"
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func nodeStatus(n acksim.Node) corev1.NodeStatus {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(n.InstanceType.VCPUs), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(n.InstanceType.MemoryGiB*(1<<30)), resource.BinarySI),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	if n.InstanceType.GPUs > 0 {
		capacity["nvidia.com/gpu"] = *resource.NewQuantity(int64(n.InstanceType.GPUs), resource.DecimalSI)
	}
	return corev1.NodeStatus{
		Capacity: capacity, Allocatable: capacity,
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.IP}},
		Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: conditionStatus(n.Phase == acksim.NodeReady), Reason: "Simulated", LastHeartbeatTime: metav1.Now(),
		}},
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion: "v" + n.KubeletVersion, ContainerRuntimeVersion: "containerd://" + n.RuntimeVersion,
			OSImage: n.ImageID, OperatingSystem: "linux", Architecture: architecture(n),
		},
	}
}

func (k *kubelets) removeNode(ctx context.Context, name string) error {
	if err := unlessStale(k.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
		return err
	}
	k.removed[name] = true
	delete(k.applied, name)
	return nil
}
