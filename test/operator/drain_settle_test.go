package operator

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// onePerNode stands for the replicas of a DaemonSet.
const onePerNode = -1

// settling holds the fake clock back while Kubernetes' controllers, which run in real time, have work to do.
type settling struct {
	// replicas and budgets hold, by app, the pods that its controller keeps and its budget's minimum.
	replicas, budgets map[string]int
	// mayWait says which pods the test expects the scheduler to find no node for. Nothing shows whether the scheduler
	// has tried a pod again, so any other pod is waited for, and fails the test if the operator has stranded it.
	mayWait func(*corev1.Pod) bool

	catchUp func()
	written atomic.Bool
	// settled are the instances at the last settling, and seen the apps of all pods up to then.
	settled []acksim.Node
	seen    map[types.UID]string
}

func (s *drainSite) settleAfterEachPass() {
	s.replicas, s.budgets, s.seen = map[string]int{}, map[string]int{}, map[types.UID]string{}
	s.mayWait = func(*corev1.Pod) bool { return false }
	s.catchUp = s.ProxyWorkloadAs(s.Namespace, s.clusterID)
	s.Intercept = func(point rig.Point) error {
		if point.Workload != nil {
			s.written.Store(true)
		}
		return nil
	}
	s.AfterEachPass(func() {
		now := s.Sim.Nodes(s.clusterID)
		// ACK's own drain evicts without the operator.
		if s.written.Swap(false) || !reflect.DeepEqual(now, s.settled) || slices.ContainsFunc(now, func(n acksim.Node) bool { return n.Draining }) {
			s.settle()
		}
	})
}

// settle waits, in real time, until the kubelets, the controllers and the scheduler have nothing left to do.
func (s *drainSite) settle() {
	s.T.Helper()
	testenv.Eventually(s.T, func() error {
		s.settled = s.Sim.Nodes(s.clusterID)
		s.catchUp()
		all := pods(s.Rig)
		for _, pod := range all {
			s.seen[pod.UID] = pod.Labels["app"]
		}
		if err := errors.Join(s.podsAtRest(all), s.controllersAtRest(all)); err != nil {
			return err
		}
		if !reflect.DeepEqual(s.Sim.Nodes(s.clusterID), s.settled) {
			return errors.New("the instances keep changing")
		}
		return nil
	})
}

func (s *drainSite) podsAtRest(all []corev1.Pod) error {
	for _, pod := range all {
		at := slices.IndexFunc(s.settled, func(n acksim.Node) bool { return n.Name == pod.Spec.NodeName })
		refused := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
		switch {
		case pod.Spec.NodeName == "" && refused && s.mayWait(&pod):
		case at >= 0 && kubelets.Settled(s.settled[at], &pod):
		case pod.Spec.NodeName != "" && kubelets.Settled(acksim.Node{}, &pod) && pod.DeletionTimestamp != nil: // a finalizer outlasts the node
		default:
			return fmt.Errorf("pod %s on %q is not at rest: %+v", pod.Name, pod.Spec.NodeName, pod.Status.Conditions)
		}
	}
	return nil
}

func (s *drainSite) controllersAtRest(all []corev1.Pod) error {
	live, serving := map[string]int{}, map[string]int{}
	for _, pod := range all {
		if pod.DeletionTimestamp == nil {
			live[pod.Labels["app"]]++
		}
		if serves(&pod) {
			serving[pod.Labels["app"]]++
		}
	}
	for app, want := range s.replicas {
		if want == onePerNode {
			want = len(s.nodes())
		}
		if live[app] != want {
			return fmt.Errorf("%s has %d pods, want %d", app, live[app], want)
		}
	}
	for app, minAvailable := range s.budgets {
		var budget policyv1.PodDisruptionBudget
		s.Must(s.Env.Client.Get(s.T.Context(), client.ObjectKey{Namespace: s.Namespace, Name: app}, &budget))
		if status := budget.Status; status.ObservedGeneration != budget.Generation ||
			int(status.CurrentHealthy) != serving[app] || int(status.DisruptionsAllowed) != max(0, serving[app]-minAvailable) {
			return fmt.Errorf("%d pods of %s serve, and its budget's status is %+v", serving[app], app, status)
		}
	}
	return nil
}

// eventually waits in real time, without the operator, until something holds.
func (s *drainSite) eventually(what string, holds func() bool) {
	s.T.Helper()
	testenv.Eventually(s.T, func() error {
		if !holds() {
			return errors.New("waited in vain until " + what)
		}
		return nil
	})
}

// moved counts the pods that have gone, other than those of DaemonSets.
func (s *drainSite) moved() (gone int) {
	now := pods(s.Rig)
	for uid, app := range s.seen {
		if s.replicas[app] != onePerNode && !slices.ContainsFunc(now, func(pod corev1.Pod) bool { return pod.UID == uid }) {
			gone++
		}
	}
	return gone
}

// whileCordoned is a mayWait for pods that have a node only while the old ones are open.
func (s *drainSite) whileCordoned(*corev1.Pod) bool {
	return slices.ContainsFunc(s.nodes(), func(node corev1.Node) bool {
		return node.Spec.Unschedulable && slices.Contains(s.old, node.Labels["alibabacloud.com/ecs-instance-id"])
	})
}
