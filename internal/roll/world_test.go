package roll

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// Restore saves records and reads them back as from a backup. It is set in stored_test.go.
var Restore func(*v1alpha1.NodeRoll, Progress, History, time.Time) (Progress, History, error)

// world is a pool in miniature. Its operator keeps nothing between passes but the roll's record, so every
// step is a restart.
type world struct {
	t    *testing.T
	rand *rand.Rand
	now  time.Time
	roll *v1alpha1.NodeRoll
	in   Input
	last Decision

	size  Size
	nodes []Node
	made  int
	// pods holds each node's, by its name. They have no controller, so these tests are of sizes and not of workloads.
	pods map[string][]drain.Pod
	// task is what ACK is doing; it takes effect when it ends.
	task func()
	// sick makes the next so many new nodes never join; lossy drops that share of actions after the save.
	sick  int
	lossy float64
	// cutsNewest makes a size cut take the newest nodes, as the operator's does while they are not Ready.
	cutsNewest bool

	removed, reimaged []string
	peak              int
	// floor is the fewest nodes that may be in service.
	floor int
}

func newWorld(t *testing.T, seed uint64, size Size, nodes int) *world {
	w := &world{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), size: size, floor: nodes,
		roll: &v1alpha1.NodeRoll{ObjectMeta: metav1.ObjectMeta{Name: "roll"}}, pods: map[string][]drain.Pod{},
	}
	for range nodes {
		w.addNode()
		node := &w.nodes[len(w.nodes)-1]
		node.Ready, w.pods[node.Name] = true, []drain.Pod{drain.PodOf(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: corev1.PodSpec{NodeName: node.Name}, Status: corev1.PodStatus{Phase: corev1.PodRunning},
		})}
	}
	w.in.InForce = sizeFields(size)
	return w
}

func fixed(t *testing.T, nodes int) *world { return newWorld(t, 1, Size{Desired: nodes}, nodes) }

func sizeFields(s Size) fields.Size {
	if s.Autoscaled {
		return fields.Size{Autoscaled: new(true), Min: new(int32(s.Min)), Max: new(int32(s.Max))}
	}
	return fields.Size{Desired: new(int32(s.Desired))}
}

func (w *world) addNode() {
	w.made++
	node := Node{ID: fmt.Sprintf("i-%03d", w.made), Name: fmt.Sprintf("node-%03d", w.made), Created: w.now}
	node.Kube.Node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: corev1.NodeSpec{ProviderID: "region." + node.ID}}
	if w.sick > 0 {
		w.sick--
		node.Error = "failed to join"
	}
	w.nodes = append(w.nodes, node)
}

func (w *world) node(name string) *Node {
	return &w.nodes[slices.IndexFunc(w.nodes, func(n Node) bool { return n.is(name) })]
}

// block puts a node's pod under the budget that allows nothing.
func (w *world) block(name string) { w.pods[name][0].Labels = map[string]string{"strict": "true"} }

var strict = policyv1.PodDisruptionBudget{
	ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "strict"},
	Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"strict": "true"}}},
}

// decide answers the reads that the decision asks for, as the operator does.
func (w *world) decide(in Input) Decision {
	in.View = &drain.View{Nodes: map[string]drain.Node{}, Answers: map[drain.Read]drain.Answer{}}
	for _, node := range w.nodes {
		if node.Kube.Status.Conditions = nil; node.Ready || node.SetAside {
			node.Kube.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		in.View.Nodes[node.ID] = node.Kube
	}
	if in.NoAccess != nil {
		in.View = nil
	}
	for {
		decision := Decide(in)
		if len(decision.Reads) == 0 {
			return decision
		}
		for _, read := range decision.Reads {
			in.View.Answers[read] = drain.Answer{Pods: w.pods[read.Name], Budgets: []policyv1.PodDisruptionBudget{strict}}
		}
	}
}

func (w *world) step() {
	w.t.Helper()
	w.now = w.now.Add(20 * time.Second)
	w.cloudMoves()

	progress, _, err := Restore(w.roll, w.last.Progress, History{}, w.now)
	if err != nil {
		w.t.Fatal(err)
	}
	in := w.in
	in.Roll, in.Progress, in.Now, in.Found, in.Busy = w.roll, progress, w.now, sizeFields(w.size), w.task != nil
	in.Nodes = slices.Clone(w.nodes)
	w.rand.Shuffle(len(in.Nodes), func(i, j int) { in.Nodes[i], in.Nodes[j] = in.Nodes[j], in.Nodes[i] })
	if in.Busy {
		in.Nodes = nil
	}
	if w.size.with(in.InForce) != w.size {
		in.Unsettled = "the pool is being resized"
	}
	w.last = w.decide(in)
	w.in.Reimaged = false
	if w.rand.Float64() >= w.lossy {
		w.act(w.last)
	}

	w.peak = max(w.peak, len(w.nodes))
	if serving := ready(where(w.nodes, func(n Node) bool { return !n.cordoned() })); serving < w.floor {
		w.t.Fatalf("%d nodes in service, below %d: %s", serving, w.floor, w.last.Message)
	}
}

func (w *world) cloudMoves() {
	if w.task != nil && w.rand.IntN(2) == 0 {
		w.task()
		w.task = nil
	}
	for i := range w.nodes {
		if node := &w.nodes[i]; node.Error == "" && w.rand.IntN(3) == 0 {
			node.Ready = true
		}
	}
	for len(w.nodes) < max(w.size.Desired, w.size.Min) {
		w.addNode()
	}
}

func (w *world) act(d Decision) {
	for i, node := range w.nodes {
		// The pool removes the marks of a roll that has let go.
		if (d.Marks != nil || !(Entry{Roll: w.roll, Progress: d.Progress}).Wants()) && node.marks() != d.Marks[node.ID] {
			w.nodes[i].Kube = node.Kube.With(d.Marks[node.ID], "roll")
		}
	}
	for _, pod := range d.Evict {
		if !w.node(pod.Spec.NodeName).Kube.Spec.Unschedulable {
			w.t.Fatalf("evicting from %s, which is not cordoned", pod.Spec.NodeName)
		}
		if len(pod.Labels) == 0 && w.rand.IntN(2) == 0 {
			delete(w.pods, pod.Spec.NodeName)
		}
	}
	if w.task != nil {
		return
	}
	wanted := w.size.with(w.in.InForce)
	if d.Size != nil {
		wanted = w.size.with(*d.Size)
	}
	switch limit := max(wanted.Desired, wanted.Max); {
	case wanted.Autoscaled && w.size.Min > limit: // as the planner does, or the cut would be refilled
		w.task = func() { w.size.Min = wanted.Min }
	case wanted != w.size && len(w.nodes) > limit && w.cutsNewest:
		w.release(ids(w.nodes[limit:]))
	case wanted != w.size && len(w.nodes) > limit:
		w.release(ids(w.nodes[:len(w.nodes)-limit]))
	case wanted != w.size:
		w.task = func() { w.size = wanted }
	case len(d.Remove) > 0:
		if busy := where(among(w.nodes, d.Remove), func(n Node) bool { return !n.cordoned() || len(w.pods[n.Name]) > 0 }); len(busy) > 0 && !d.ACKDrains {
			w.t.Fatalf("removing %v undrained", ids(busy))
		}
		w.release(d.Remove)
	case len(d.Reimage) > 0:
		w.task = func() {
			for _, name := range d.Reimage {
				w.node(name).Ready = false
			}
			w.reimaged, w.in.Reimaged = append(w.reimaged, d.Reimage...), true
		}
	}
}

func (w *world) release(instances []string) {
	w.task = func() {
		w.nodes, w.removed = without(w.nodes, instances), append(w.removed, instances...)
		if !w.size.Autoscaled {
			w.size.Desired -= len(instances)
		}
	}
}

func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	for range 3000 {
		if w.step(); done() {
			return
		}
	}
	w.t.Fatalf("never saw %s; last: %s, progress %+v", what, w.last.Message, w.last.Progress)
}

func (w *world) untilReason(reason string) {
	w.t.Helper()
	w.until(reason, func() bool { return w.last.Reason == reason })
}

// finish runs until the roll is over and the pool has come to rest, with no mark left.
func (w *world) finish() {
	w.t.Helper()
	w.until("the end", func() bool {
		over := w.last.Phase.Finished() || w.last.Phase == v1alpha1.RollCancelling
		over = over && !slices.ContainsFunc(w.nodes, func(n Node) bool { return n.marks() != 0 })
		return over && w.last.Progress.Batch == nil && w.task == nil && w.size.with(w.in.InForce) == w.size
	})
}

func (w *world) steps(n int) {
	w.t.Helper()
	for range n {
		w.step()
	}
}

func (w *world) delete() { w.roll.DeletionTimestamp = new(metav1.NewTime(w.now)) }

// expect checks the pool's size, its node count, and how many of its first `of` nodes are left, none cordoned.
func (w *world) expect(size Size, nodes, left, of int) {
	w.t.Helper()
	originals := len(where(w.nodes, func(n Node) bool { return n.ID <= fmt.Sprintf("i-%03d", of) }))
	cordoned := names(where(w.nodes, func(n Node) bool { return n.marks()&^drain.Steered != 0 }))
	if w.size != size || len(w.nodes) != nodes || originals != left || len(cordoned) > 0 {
		w.t.Fatalf("size %+v with %d nodes, %d original, cordoned %v; want %+v with %d, %d original (%s)",
			w.size, len(w.nodes), originals, cordoned, size, nodes, left, w.last.Message)
	}
}
