package operator

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// newWorkloadRig reaches the API server that has a scheduler. Its tests share that server, so each needs instance ids of its own.
// They come from the test's name, since they decide which node a roll takes first, and a run has to repeat.
func newWorkloadRig(t *testing.T) *rig.Rig {
	t.Parallel()
	seed := uint64(crc32.ChecksumIEEE([]byte(t.Name())))
	return rig.New(t, scheduling(t), rig.Options{Workloads: true, Sim: acksim.Options{Seed: seed}})
}

// withNodes starts a pool "web" whose instances are Nodes of the API server, and returns the instances.
func withNodes(t *testing.T, size int, overlays ...string) (*rig.Rig, []string) {
	r := newWorkloadRig(t)
	r.PlayKubelets()
	r.AfterEachPass(func() { r.AwaitKubelets() })
	return r, start(r, web(size, append(overlays, r.OwnNodeNames())...))
}

const appYAML = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: %d
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}, annotations: {%s}}
    spec:
      nodeSelector: {alibabacloud.com/nodepool-id: %s}
      containers: [{name: shop, image: shop}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: %d, selector: {matchLabels: {app: shop}}}
`

// deploy runs a Deployment under a budget on "web". From then on the fake clock waits for Kubernetes' controllers.
func deploy(r *rig.Rig, replicas, minAvailable int, annotations string) {
	r.Apply(fmt.Sprintf(appYAML, replicas, annotations, r.CloudPool("web").ID, minAvailable))
	settle := func() {
		testenv.Eventually(r.T, func() error {
			var budget policyv1.PodDisruptionBudget
			if err := r.Env.Client.Get(r.T.Context(), types.NamespacedName{Namespace: r.Namespace, Name: "shop"}, &budget); err != nil {
				return err
			}
			if status := budget.Status; int(status.CurrentHealthy) != replicas || int(status.DisruptionsAllowed) != replicas-minAvailable {
				return fmt.Errorf("the budget's status is %+v", status)
			}
			if all := pods(r); len(all) != replicas || slices.ContainsFunc(all, func(pod corev1.Pod) bool { return !serves(&pod) }) {
				return fmt.Errorf("not all of %d pods serve", len(all))
			}
			return nil
		})
	}
	settle()
	r.AfterEachPass(settle)
}

func pods(r *rig.Rig) []corev1.Pod {
	var list corev1.PodList
	r.Must(r.Env.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace)))
	return list.Items
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func takesPods(node *corev1.Node) bool { return rig.NodeReady(node) && !node.Spec.Unschedulable }

func cordoned(r *rig.Rig) int {
	return len(slices.DeleteFunc(r.AwaitKubelets(), func(node corev1.Node) bool { return !node.Spec.Unschedulable }))
}

// lowest watches every change to a list's objects, which must all be healthy now. The function that it returns
// waits until the watch has seen them all replaced, and gives the fewest that were healthy at any revision.
func lowest[O client.Object](r *rig.Rig, list client.ObjectList, scope client.ListOption, healthy func(O) bool) func() int {
	r.Must(r.Env.Client.List(r.T.Context(), list, scope))
	current := map[string]bool{}
	r.Must(meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(O)
		wantEqual(r, object.GetName()+" is healthy", healthy(object), true)
		current[object.GetName()] = true
		return nil
	}))
	first := slices.Collect(maps.Keys(current))
	changes, err := r.Env.Client.Watch(r.T.Context(), list, scope, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	r.Must(err)
	r.T.Cleanup(changes.Stop)
	var fewest atomic.Int64
	var replaced atomic.Bool
	fewest.Store(int64(len(first)))
	go func() {
		for change := range changes.ResultChan() {
			object, ok := change.Object.(O)
			if !ok {
				return
			}
			if delete(current, object.GetName()); change.Type != watch.Deleted && healthy(object) {
				current[object.GetName()] = true
			}
			fewest.Store(min(fewest.Load(), int64(len(current))))
			replaced.Store(len(current) == len(first) && !slices.ContainsFunc(first, func(name string) bool { return current[name] }))
		}
	}()
	return func() int {
		testenv.Eventually(r.T, func() error {
			if !replaced.Load() {
				return fmt.Errorf("the watch has not seen all of the %T replaced", list)
			}
			return nil
		})
		return int(fewest.Load())
	}
}

func TestTwentyNodesRollUnderABudget(t *testing.T) {
	const nodes, replicas, minAvailable = 20, 24, 22
	r, old := withNodes(t, nodes)
	deploy(r, replicas, minAvailable, "")
	keepFloor(r, nodes)
	launched := launches(r)
	fewestPods := lowest(r, &corev1.PodList{}, client.InNamespace(r.Namespace), serves)
	fewestNodes := lowest(r, &corev1.NodeList{}, client.MatchingLabels{"alibabacloud.com/nodepool-id": r.CloudPool("web").ID}, takesPods)

	r.Apply(rig.RollYAML("once", "web"))
	r.AwaitReady()
	wantEqual(r, "the fewest nodes that took pods", fewestNodes(), nodes)
	if fewest := fewestPods(); fewest < minAvailable {
		t.Errorf("at one point only %d pods served, below the budget's %d", fewest, minAvailable)
	}
	wantPool(r, nodes, oneOf(old), 0)
	wantEqual(r, "instances launched", launched(), nodes)
	wantEqual(r, "batches", r.Roll("once").Status.Batch, 5)
	wantEqual(r, "cordoned nodes", cordoned(r), 0)
}

// Each pass of a drain reads the pods of every workload that it has moved.
func TestARollDoesNotPollWhileLoadBalancersDropANode(t *testing.T) {
	r, _ := withNodes(t, 1)
	deploy(r, 1, 0, "")
	r.Apply(rig.RollYAML("once", "web"))
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, "giving load balancers 30s")
	began, passes := r.Clock.Now(), 0
	afterPass := r.AfterPass
	r.AfterPass = func(ref controller.Ref) {
		if afterPass(ref); ref.Name == "web" {
			passes++
		}
	}
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonRemoving)
	if waited := r.Clock.Since(began); passes > 6 || waited > 32*time.Second {
		t.Errorf("a delay of 30s took %s and %d passes", waited, passes)
	}
}

func TestABudgetThatAllowsNoDisruptionIsNamedAndForcedOnlyOnRequest(t *testing.T) {
	r, old := withNodes(t, 1)
	deploy(r, 1, 1, "")
	pod := r.Namespace + "/" + pods(r)[0].Name
	r.Apply(rig.RollYAML("once", "web", "drainTimeout: 1m"))
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, pod, "PodDisruptionBudget "+r.Namespace+"/shop")
	table, err := r.Env.Kubectl("get", "ackroll", "--namespace", r.Namespace, "--no-headers")
	r.Must(err)
	wantEqual(r, "kubectl get", strings.Join(strings.Fields(table)[:10], " "), "once web False Draining 1 1 0 1 1 "+pod)

	r.AwaitStalled("once", roll.ReasonDrainTimeout, pod, "respectPDB: false")
	r.AwaitStalled("web", v1alpha1.ReasonRollStalled, "keeps 1 extra node")
	wantEqual(r, "cordoned nodes", cordoned(r), 0)
	wantEqual(r, "the pod", r.Namespace+"/"+pods(r)[0].Name, pod)

	r.Apply(rig.RollYAML("forced", "web", "respectPDB: false"))
	r.AwaitReady("forced", "web")
	wantPool(r, 1, oneOf(old), 0)
}

func TestDeletingABlockedRollUncordons(t *testing.T) {
	r, old := withNodes(t, 1)
	deploy(r, 1, 0, `karpenter.sh/do-not-disrupt: "true"`)
	pod := pods(r)[0].Name
	manifest := rig.RollYAML("once", "web")
	r.Apply(manifest)
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, pod, "karpenter.sh/do-not-disrupt")
	r.RunFor(10 * time.Second)
	wantEqual(r, "cordoned nodes", cordoned(r), 1)

	r.Delete(manifest)
	r.AwaitGone("once")
	r.AwaitReady()
	wantEqual(r, "cordoned nodes", cordoned(r), 0)
	wantEqual(r, "the pod", pods(r)[0].Name, pod)
	wantPool(r, 1, oneOf(old), 1)
}

func TestReimagedNodesAreDrainedAndTakePodsAgain(t *testing.T) {
	r, old := withNodes(t, 2)
	deploy(r, 2, 1, "")
	r.Apply(rig.RollYAML("once", "web", "strategy: Reimage"))
	r.AfterEachPass(func() { wantEqual(r, "both nodes are cordoned", cordoned(r) > 1, false) })
	r.AwaitReady()
	wantPool(r, 2, func(n acksim.Node) bool { return oneOf(old)(n) && n.Reimaged == 1 }, 2)
	wantEqual(r, "cordoned nodes", cordoned(r), 0)
}

func TestACutKeepsZonesEven(t *testing.T) {
	// Two nodes start in one zone and the next two in the other, so taking the newest would empty a zone.
	r, _ := withNodes(t, 2)
	r.Must(r.Sim.PatchPool(r.CloudPool("web").ID, `{"scaling_group": {"multi_az_policy": "BALANCE"}}`))
	r.Apply(web(4, r.OwnNodeNames()))
	r.AwaitReady()
	r.Apply(web(2, r.OwnNodeNames()))
	r.AwaitReady()
	left := r.CloudPool("web").Nodes
	wantEqual(r, "both nodes are in one zone", left[0].Zone == left[1].Zone, false)
}

func TestAnEvictingRollSurvivesARestartAfterEveryPass(t *testing.T) {
	r, old := withNodes(t, 2)
	deploy(r, 2, 1, "")
	keepFloor(r, 2)
	launched := launches(r)
	fewestPods := lowest(r, &corev1.PodList{}, client.InNamespace(r.Namespace), serves)
	r.Apply(rig.RollYAML("once", "web"))
	before := r.AfterPass
	r.AfterPass = func(ref controller.Ref) {
		// A new operator has to read the cluster first, so only the pool's passes end in a restart.
		if before(ref); ref.Kind == controller.PoolKind && r.Has(v1alpha1.ConditionReady, "once") != nil {
			r.Clock.Step(time.Second)
			r.Restart()
		}
	}
	r.AwaitReady()
	wantPool(r, 2, oneOf(old), 0)
	wantEqual(r, "instances launched", launched(), 2)
	wantEqual(r, "cordoned nodes", cordoned(r), 0)
	wantEqual(r, "the fewest pods that served", fewestPods(), 1)
}
