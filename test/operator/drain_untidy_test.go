package operator

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

const (
	onePerHost = `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: shop}}}]}}`
	spreadByHost = `topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname,
  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}]`
)

func TestWhatWasBrokenBeforeDoesNotStopARoll(t *testing.T) {
	s := newDrainSite(t, 2)
	s.mayWait = func(pod *corev1.Pod) bool { return pod.Labels["app"] == "huge" }
	s.Sim.CrashPods(*podsLabelled("broken"))
	s.Sim.CrashPods(*podsLabelled("agent"))
	s.run(drainApp{name: "huge", container: cores("64")}, drainApp{name: "broken", replicas: 2}, daemon("agent"), drainApp{name: "shop", replicas: 2})
	s.roll()
	s.wantReplaced()
	s.wantServing("shop")
}

func TestAnAppWithMorePodsThanFitDoesNotStopARoll(t *testing.T) {
	eachVariant(t, map[string]drainApp{"for room": {container: cores("3")}, "for anti-affinity": {pod: onePerHost}}, func(t *testing.T, a drainApp) {
		s := newDrainSite(t, 2)
		s.mayWait = func(*corev1.Pod) bool {
			open := slices.DeleteFunc(s.nodes(), func(node corev1.Node) bool { return !takesPods(&node) })
			return !slices.ContainsFunc(open, func(node corev1.Node) bool {
				return !slices.ContainsFunc(s.podsOf("shop"), func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
			})
		}
		a.name, a.replicas = "shop", 3
		s.run(a)
		s.roll()
		s.wantReplaced()
		wantEqual(s.Rig, "serving pods", s.serving("shop"), 2)
	})
}

func TestJobsBarePodsAndStatefulSetsAreMoved(t *testing.T) {
	s := newDrainSite(t, 1)
	// Nothing is expected of a Job's next pod.
	s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: podsLabelled("report")})
	s.run(drainApp{kind: "Job", name: "report", pod: "restartPolicy: Never"}, drainApp{kind: "Pod", name: "bare"},
		drainApp{kind: "StatefulSet", name: "db", replicas: 2})
	s.eventually("the Job runs", func() bool { return s.serving("report") == 1 })
	s.roll()
	s.await("the Job's pod is evicted", func() bool { return s.serving("report") == 0 })
	s.eventually("the Job has made its next pod", func() bool {
		next := s.podsOf("report")
		return len(next) == 1 && next[0].DeletionTimestamp == nil
	})
	s.settle()
	s.wantReplaced()
	s.wantServing("db")
	wantEqual(s.Rig, "bare pods", len(s.podsOf("bare")), 0)
}

func TestRulesBetweenAnAppsOwnPodsDoNotStopARoll(t *testing.T) {
	eachVariant(t, map[string]drainApp{
		"one per host":   {replicas: 2, pod: onePerHost},
		"spread by host": {replicas: 4, pod: spreadByHost},
	}, func(t *testing.T, a drainApp) {
		s := newDrainSite(t, 2)
		a.name = "shop"
		s.run(a)
		if a.pod == spreadByHost {
			// The emptied node counts as the emptiest host for as long as it exists.
			s.mayWait = s.whileCordoned
		}
		s.roll()
		s.wantReplaced()
		s.wantServing("shop")
	})
}

func TestAChangeOfAnAppInMidRollFailsNothing(t *testing.T) {
	eachVariant(t, map[string]drainApp{
		"a scale-down": {name: "shop", replicas: 1},
		"a deploy":     {name: "shop", replicas: 3, annotations: "version: next"},
	}, func(t *testing.T, next drainApp) {
		s := newDrainSite(t, 1)
		s.run(drainApp{name: "shop", replicas: 3})
		s.roll("soak: 30s")
		s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying)
		s.run(next)
		s.eventually("the change is done", func() bool {
			var d appsv1.Deployment
			s.Must(s.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "shop"}, &d))
			want := int32(next.replicas)
			return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == want && d.Status.UpdatedReplicas == want
		})
		s.settle()
		s.wantReplaced()
		s.wantServing("shop")
	})
}

func TestHeadroomNeedsNoRoomAndTakesNone(t *testing.T) {
	s := emptyDrainSite(t)
	s.grant([]rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}})
	s.open(1, "scalingGroup: {desiredSize: null}", "autoScaling: {enable: true, minInstances: 1, maxInstances: 1}")
	s.run(drainApp{name: "shop", container: cores("2")})
	// One block shares the old node with the pod. The other two wait, and then fill the new node.
	s.edit("headroom: {units: [{count: 3, cpu: 2, memory: 1Gi}]}")
	awaitPlaceholders := func(want int) {
		s.eventually("the placeholders run", func() bool {
			var list corev1.PodList
			s.Must(s.Env.Client.List(t.Context(), &list, client.InNamespace(capacity.Namespace), client.MatchingLabels{workload.PoolLabel: s.poolID}))
			return len(slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !serves(&pod) })) == want
		})
	}
	s.AwaitReady()
	awaitPlaceholders(1)
	s.roll()
	s.await("the new node has joined", func() bool { return len(s.nodes()) == 2 })
	awaitPlaceholders(3)
	s.wantReplaced()
	s.wantServing("shop")
}

func TestAnAutoscaledPoolCountsOnTheAutoscalerForRoom(t *testing.T) {
	s := newDrainSite(t, 1, "scalingGroup: {desiredSize: null}", "autoScaling: {enable: true, minInstances: 1, maxInstances: 3}")
	s.run(drainApp{name: "shop", replicas: 2, container: cores("1500m")})
	s.edit(ofTypes("ecs.g7.large"))
	s.mayWait = func(*corev1.Pod) bool { return len(s.nodes()) == 2 && s.has(s.old[0]) || len(s.nodes()) < 2 }
	s.roll()
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying, "Insufficient cpu")
	s.Must(s.Sim.Autoscale(s.poolID, 3))
	s.wantEnd(roll.ReasonCompleted)
	s.AwaitReady()
	wantPool(s.Rig, 2, oneOf(s.old), 0)
	s.wantUnmarked()
	s.wantServing("shop")
}
