package roll

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/idset"
)

func (w *world) replica(name, node string, ready corev1.ConditionStatus) []drain.Pod {
	return []drain.Pod{drain.PodOf(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(w.now), Labels: map[string]string{"app": "web"},
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", UID: "web", Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: node},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	})}
}

// verifyingInVain is a roll whose evicted pod has a successor, web-2, that stays unready on the new node.
func verifyingInVain(t *testing.T) *world {
	const old, added, byLabel = "node-001", "node-002", "app in (web)"
	w := fixed(t, 1)
	w.floor, w.pods[old] = 0, w.replica("web-1", old, corev1.ConditionTrue)
	w.pods[byLabel] = w.pods[old]
	w.until("the new node", func() bool { return len(w.nodes) == 2 })
	w.node(added).Kube.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	w.until("the eviction", func() bool { return len(w.last.Evict) > 0 })
	w.pods[old], w.pods[added] = nil, w.replica("web-2", added, corev1.ConditionFalse)
	w.pods[byLabel] = w.pods[added]
	w.untilReason(ReasonVerifying)
	return w
}

func TestPodsAreSentBackThoughTheOperatorWasAwayForTheGracePeriod(t *testing.T) {
	w := verifyingInVain(t)
	w.untilReason(ReasonWorkloadsNotReady)
	w.now = w.now.Add(time.Hour)
	w.until("the eviction of web-2", func() bool { return len(w.last.Evict) == 1 && w.last.Evict[0].Name == "web-2" })
}

func TestABatchThatIsCutShortSendsItsUnreadyPodsBack(t *testing.T) {
	for name, interrupt := range map[string]func(*world){
		"autoscaling is turned on": func(w *world) { w.in.InForce = sizeFields(Size{Autoscaled: true, Min: 2, Max: 3}) },
		"the roll is deleted":      (*world).delete,
		"it is paused and deleted": func(w *world) { w.roll.Spec.Paused = true; w.delete() },
		"the pool is released":     func(w *world) { w.in.Cancel = "the pool was released" },
	} {
		t.Run(name, func(t *testing.T) {
			w := verifyingInVain(t)
			interrupt(w)
			w.until("an eviction or the end of the batch", func() bool { return len(w.last.Evict) > 0 || w.last.Progress.Batch == nil })
			if len(w.last.Evict) != 1 || w.last.Evict[0].Name != "web-2" {
				t.Fatalf("it evicts %v; want web-2 sent back", w.last.Evict)
			}
			if w.nodes[0].cordoned() {
				t.Error("the old node is still cordoned")
			}

			// The eviction is lost, and the cluster does not answer for a while.
			w.in.NoAccess = hold.Poll(ReasonNoAccess, "no answer")
			w.steps(8)
			w.in.NoAccess = nil
			w.until("another eviction or the end of the batch", func() bool { return len(w.last.Evict) > 0 || w.last.Progress.Batch == nil })
			if len(w.last.Evict) != 1 {
				t.Errorf("after the outage it evicts %v", w.last.Evict)
			}
		})
	}
}

func TestPodsAreSentBackToTheOriginalNodesFirst(t *testing.T) {
	w := fixed(t, 1)
	original := idset.CutoffOf(w.nodes)
	w.addNode()
	d := &decider{
		Input:    Input{Roll: w.roll, Nodes: w.nodes, View: &drain.View{}},
		progress: &Progress{Cutoff: original}, batch: &Batch{Undo: true, Nodes: ids(w.nodes)},
	}
	d.reader = &drain.Reader{View: d.View}
	if marks, _ := (surge{d}).holdBack(nil); marks["i-001"] != drain.Protected || marks["i-002"] != drain.Protected|drain.Steered {
		t.Errorf("the marks are %v; want pods steered away from i-002 alone, which the roll has added", marks)
	}
}

func TestNoPodIsSentBackOnceNoOlderNodeIsLeft(t *testing.T) {
	w := fixed(t, 1)
	before := idset.CutoffOf(w.nodes)
	w.addNode()
	stray := w.replica("web-2", "node-002", corev1.ConditionFalse)
	view := &drain.View{Answers: map[drain.Read]drain.Answer{{Of: drain.PodsByLabel, Namespace: "shop"}: {Pods: stray}}}
	move := drain.Move{Before: &idset.Cutoff{}, Watch: drain.Watch{Workloads: []drain.Workload{{Namespace: "shop", Owner: idset.Digest("web"), Ready: 1}}}}
	for first, want := range []bool{true, false} {
		d := &decider{
			Input: Input{Roll: w.roll, Now: w.now, Nodes: w.nodes[first:], View: view}, Settings: SettingsOf(w.roll.Spec.RollSettings),
			progress: &Progress{Cutoff: before}, batch: &Batch{Undo: true, Before: before, Move: move}, reader: &drain.Reader{View: view},
		}
		if marks, sending := (surge{d}).holdBack(nil); sending != want || (marks["i-002"] == drain.Cordoned) != want {
			t.Errorf("with the nodes %v: sending is %v, with the marks %v", names(d.Nodes), sending, marks)
		}
	}
}
