package operator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// wantReleasedBetween checks how long after a moment ACK was first asked to remove a node.
func (s *drainSite) wantReleasedBetween(since time.Time, least, most time.Duration) {
	s.T.Helper()
	if after := s.Sim.Calls(removeNodes)[0].Time.Sub(since); after < least || after > most {
		s.T.Fatalf("the node was released after %v, want %v to %v", after, least, most)
	}
}

// awaitExcluded runs until a node is out of load balancers, and returns when that was.
func (s *drainSite) awaitExcluded(instanceID string) time.Time {
	s.T.Helper()
	s.await("the node is out of load balancers", func() bool { return s.marked(instanceID, "excluded") })
	return s.Clock.Now()
}

func TestANodeLeavesLoadBalancersAfterItsPodsAndBeforeItsRelease(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop", replicas: 2})
	s.budget("shop", 1)
	s.roll("deregistrationDelay: null")
	excluded := s.awaitExcluded(s.old[0])
	wantEqual(s.Rig, "pods that were moved", s.moved(), 2)
	s.wantReplaced()
	s.wantReleasedBetween(excluded, 30*time.Second, time.Minute)
}

func TestANodeWaitsAWhileForItsVolumesToDetach(t *testing.T) {
	inStatus := func(s *drainSite) (detach func()) {
		set := func(volumes string) {
			s.Must(s.Env.Client.Status().Patch(s.T.Context(), s.node(s.old[0]), mergePatch(`{"status": {"volumesAttached": `+volumes+`}}`)))
		}
		set(`[{"name": "kubernetes.io/csi/disk.example.com^d-x", "devicePath": ""}]`)
		return func() { set("null") }
	}
	asObject := func(s *drainSite) (detach func()) {
		attachment := fmt.Sprintf(`
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: %[1]s}
spec: {attacher: disk.example.com, nodeName: %s, source: {persistentVolumeName: %[1]s}}`, s.Namespace, s.instance(s.old[0]).Name)
		s.Apply(attachment)
		return func() { s.Delete(attachment) }
	}
	type variant struct {
		attach   func(*drainSite) (detach func())
		detaches bool
	}
	eachVariant(t, map[string]variant{
		"in the Node's status": {inStatus, true}, "as a VolumeAttachment": {asObject, true}, "for good": {asObject, false},
	}, func(t *testing.T, v variant) {
		s := newDrainSite(t, 1)
		s.run(drainApp{name: "db"})
		detach := v.attach(s)
		s.roll()
		s.await("the pod has moved", func() bool { return s.moved() == 1 })
		emptied, wait := s.Clock.Now(), 2*time.Minute
		s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, "volumes", "detach")
		if v.detaches {
			s.RunFor(20 * time.Second)
			detach()
			wait = s.Clock.Since(emptied)
		}
		s.wantReplaced()
		s.wantReleasedBetween(emptied, wait, wait+30*time.Second)
	})
}

func TestABatchIsNotCalledDrainedWhileAPodHasYetToLeave(t *testing.T) {
	s := newDrainSite(t, 2)
	s.run(drainApp{name: "shop"})
	s.roll("batchSizePercentage: 100", "soak: 10s")
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, "waiting for pod "+s.podName("shop"))
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying, "drained", "soak")
}

func TestEachPodIsMovedOnce(t *testing.T) {
	s := newDrainSite(t, 2)
	var apps []drainApp
	for i, cpu := range []string{"1500m", "100m", "300m", "900m", "200m", "1200m"} {
		apps = append(apps, drainApp{name: fmt.Sprint("app", i), container: cores(cpu)})
	}
	s.run(apps...)
	s.grow(3) // The scheduler would like the empty node as much as a new one.
	s.roll()
	s.wantReplaced()
	wantEqual(s.Rig, "pods that were moved", s.moved(), len(apps))
}

func TestAPodThatComesBackIsNamedAndEvictedAgainLast(t *testing.T) {
	s := newDrainSite(t, 1)
	// It tolerates every taint and prefers the old node, so neither the cordon nor the steering keeps it off.
	s.runOn(s.old[0], drainApp{name: "shop", pod: "tolerations: [{operator: Exists}], "})
	s.roll("deregistrationDelay: 1m")
	s.await("the pod has moved", func() bool { return s.moved() == 1 })
	back := s.pod("shop")
	wantEqual(s.Rig, "the pod's node", back.Spec.NodeName, s.instance(s.old[0]).Name)
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, back.Name, "despite the cordon")
	s.RunFor(45 * time.Second)
	wantEqual(s.Rig, "pods that were moved", s.moved(), 1)

	s.await("the pod is evicted again", func() bool {
		return !slices.ContainsFunc(s.podsOf("shop"), func(pod corev1.Pod) bool { return pod.UID == back.UID })
	})
	wantEqual(s.Rig, "releases before that", len(s.Sim.Calls(removeNodes)), 0)
	evicted := s.Clock.Now()
	s.wantReplaced()
	s.wantReleasedBetween(evicted, 0, 30*time.Second)
	s.wantServing("shop")
}
