package operator

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

func TestARollThatLetsGoRemovesItsMarksAndNoOthers(t *testing.T) {
	eachVariant(t, map[string]func(*drainSite){
		"cancelled": (*drainSite).deleteRoll,
		"failed, then deleted": func(s *drainSite) {
			s.Sim.CrashPods(acksim.PodSelector{Name: s.pod("shop").Name})
			s.wantEnd(roll.ReasonWorkloadsNotReady)
			s.RunFor(10 * time.Second)
			s.deleteRoll()
		},
		"pool released": func(s *drainSite) {
			s.Annotate(s.Pool("web"), v1alpha1.ReleaseAnnotation, "true")
			s.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
		},
		"pool orphaned": func(s *drainSite) {
			s.edit("deletionPolicy: Orphan")
			s.Delete(s.manifest())
			s.AwaitGone("web")
		},
		"pool deleted with protection": func(s *drainSite) {
			s.Must(s.Sim.PatchCluster(s.clusterID, `{"deletion_protection": true}`))
			s.RunFor(2 * s.Poll)
			s.Delete(s.manifest())
			s.AwaitStalled("web", v1alpha1.ReasonDeletionProtected)
			s.RunFor(2 * s.Poll)
		},
	}, func(t *testing.T, letGo func(*drainSite)) {
		s := newDrainSite(t, 3)
		drained, shared, setAside := s.old[0], s.old[1], s.old[2]
		s.runOn(drained, drainApp{name: "shop"})
		s.Must(s.Env.Client.Patch(t.Context(), s.node(setAside), mergePatch(`{"spec": {"unschedulable": true}}`)))
		s.Must(s.Env.Client.Patch(t.Context(), s.node(shared), mergePatch(`{"metadata": {
			"labels": {"`+corev1.LabelNodeExcludeBalancers+`": "mine"}, "annotations": {"`+scaleDownDisabled+`": "true"}}}`)))
		s.roll("soak: 1h", "batchSizePercentage: 100", "nodeNames: ["+drained+", "+shared+"]")
		s.awaitExcluded(drained)
		wantEqual(s.Rig, "the marks on the drained node", marksOn(s.node(drained)), "cordoned excluded protected steered ours")
		wantEqual(s.Rig, "who cordoned", s.node(shared).Annotations[v1alpha1.CordonedByAnnotation], "once")

		letGo(s)
		others := map[string]string{shared: "excluded protected", setAside: "cordoned"}
		for _, id := range instances(s.Rig, anyNode) {
			wantEqual(s.Rig, "the marks on "+s.instance(id).Name, marksOn(s.node(id)), others[id])
		}
		wantEqual(s.Rig, "the other's label", s.node(shared).Labels[corev1.LabelNodeExcludeBalancers], "mine")
		wantEqual(s.Rig, "old nodes", len(instances(s.Rig, oneOf(s.old))), 3)
		s.wantServing("shop")
	})
}
