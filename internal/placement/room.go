package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// requests counts the pod itself as a resource. A resident holds what the kubelet gave it, which differs
// from its spec during a resize.
func requests(pod *corev1.Pod, resident bool) corev1.ResourceList {
	list := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{UseStatusResources: resident})
	list[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return list
}

// count rounds as the scheduler does.
func count(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

// amounts has an entry for each of a puzzle's resources.
type amounts []int64

func amountsOf(names []corev1.ResourceName, list corev1.ResourceList) amounts {
	a := make(amounts, len(names))
	for i, name := range names {
		a[i] = count(name, list[name])
	}
	return a
}

// holds ignores what is not asked for, of which an overbooked node has less than none.
func (a amounts) holds(want amounts) bool {
	for i, n := range want {
		if n > 0 && n > a[i] {
			return false
		}
	}
	return true
}

// share is the largest part of any one resource that want would take.
func (a amounts) share(want amounts) float64 {
	var largest float64
	for i, n := range want {
		if part := float64(n) / float64(max(a[i], 1)); part > largest {
			largest = part
		}
	}
	return largest
}

const anyAddress = "0.0.0.0"

type hostPort struct {
	address  string
	protocol corev1.Protocol
	number   int32
}

func hostPorts(pod *corev1.Pod) []hostPort {
	var ports []hostPort
	add := func(c *corev1.Container) {
		for _, p := range c.Ports {
			if p.HostPort > 0 {
				ports = append(ports, hostPort{cmp.Or(p.HostIP, anyAddress), cmp.Or(p.Protocol, corev1.ProtocolTCP), p.HostPort})
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return ports
}

func (p hostPort) clashes(q hostPort) bool {
	return p.number == q.number && p.protocol == q.protocol && (p.address == q.address || p.address == anyAddress || q.address == anyAddress)
}

// room is what is left on a node.
type room struct {
	free  amounts
	taken []hostPort
}

func roomOn(node Node, names []corev1.ResourceName) *room {
	r := &room{free: amountsOf(names, node.Status.Allocatable)}
	for _, pod := range node.Pods {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			r.take(amountsOf(names, requests(pod, true)), hostPorts(pod))
		}
	}
	return r
}

func (r *room) clone() *room { return &room{slices.Clone(r.free), slices.Clone(r.taken)} }

func (r *room) take(want amounts, ports []hostPort) {
	for i, n := range want {
		r.free[i] -= n
	}
	r.taken = append(r.taken, ports...)
}

func (r *room) inUse(port hostPort) bool { return slices.ContainsFunc(r.taken, port.clashes) }

func (r *room) fits(m *mover) bool {
	return r.free.holds(m.want) && !slices.ContainsFunc(m.ports, r.inUse)
}
