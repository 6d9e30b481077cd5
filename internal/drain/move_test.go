package drain

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/internal/idset"
)

// draining is the drain of the node old, which has one of web's two pods.
type draining struct {
	*cluster
	t     *testing.T
	rules Rules
	last  Step
}

func newDraining(t *testing.T) *draining {
	d := &draining{cluster: newCluster(), t: t, last: Step{Move: Move{Nodes: []string{"old"}}}, rules: Rules{
		Budgets: true, Markers: true, Verify: BeforeRelease, GracePeriod: 15 * time.Minute, DeregistrationDelay: 30 * time.Second,
	}}
	d.node("old")
	d.node("new")
	d.pod("web-1", "old")
	d.pod("web-2", "elsewhere")
	return d
}

// after lets time pass, takes a step from the stored record, makes its marks, and checks what it says.
func (d *draining) after(wait time.Duration, want string) {
	d.t.Helper()
	d.now = d.now.Add(wait)
	stored, _ := json.Marshal(d.last.Move)
	d.last = decide(d.cluster, func(r *Reader) Step { return r.Next(*decode[Move](string(stored)), d.rules, d.now) })
	for i, node := range d.pool {
		d.pool[i] = node.With((&View{Refusals: d.refusals}).Permitted(node, d.last.Marks[node.Name]), "roll")
	}
	got := fmt.Sprintf("evict %v; release %v; failed %v; %s", d.last.Evict, d.last.Release, d.last.Verdict.Failed, d.last.Waiting)
	if !strings.Contains(got, want) {
		d.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

// evicted goes on to where web-1 has left and the node is out of load balancers.
func (d *draining) evicted() {
	d.t.Helper()
	d.after(0, "evict []; release []; failed false; waiting for the cordon of old")
	d.after(time.Second, "shop/web-1")
	d.remove("web-1")
	d.after(time.Second, "release []")
	d.after(time.Second, "release []")
}

const (
	released = "release [old]"
	waits    = "release []; failed false; "
	fails    = "release []; failed true; "
)

func TestWhenADrainedNodeMayGo(t *testing.T) {
	const unscheduled = `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "%s"}]}`
	for name, story := range map[string]func(*draining){
		"after load balancers had their time": func(d *draining) {
			d.evicted()
			d.pod("web-3", "new")
			d.after(29*time.Second, waits+"giving load balancers 30s to drop old")
			d.after(time.Second, released)
		},
		"never, if the successor has no node": func(d *draining) {
			d.evicted()
			d.pod("web-3", "", fmt.Sprintf(unscheduled, "0/2 nodes are available"))
			d.after(time.Second, waits+"pod shop/web-3 has no node (0/2 nodes are available)")
			d.after(15*time.Minute, fails)
		},
		"never, if it crashes": func(d *draining) {
			d.evicted()
			d.pod("web-3", "new", unready, "status: {containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}")
			d.after(time.Minute, waits+"pod shop/web-3 is not Ready on new (container c: CrashLoopBackOff)")
			d.after(15*time.Minute, fails)
		},
		"not in the moment that a crash loop is Ready": func(d *draining) {
			d.evicted()
			d.pod("web-3", "new").Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "c", RestartCount: 3, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(d.now.Add(time.Minute))}}},
			}
			d.after(time.Minute, "container c has restarted")
			d.after(time.Minute, released)
		},
		"not before a controller could make the successor": func(d *draining) {
			d.rules.DeregistrationDelay = 0
			d.evicted()
			d.after(time.Second, waits+"waiting for the evicted pods to be made again")
			d.after(time.Minute, released)
		},
		"though the workload was scaled down and then up again": func(d *draining) {
			d.rules.Soak = time.Hour
			d.evicted()
			d.after(20*time.Minute, "soak of 1h")
			d.pod("web-3", "new", unready)
			d.after(time.Hour, released)
		},
		"not if the successor is made late and fails": func(d *draining) {
			d.rules.Soak = 10 * time.Minute
			d.evicted()
			d.after(5*time.Minute, "soak")
			d.pod("web-3", "", unready)
			d.after(5*time.Minute, waits+"pod shop/web-3 has no node")
		},
		"not if a spread by zone may be what keeps a pod out": func(d *draining) {
			d.evicted()
			d.pod("web-3", "", fmt.Sprintf(unscheduled, "1 node(s) didn't match pod topology spread constraints"), `spec: {topologySpreadConstraints: [
    {topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}, {topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}`)
			d.after(time.Minute, waits+"pod shop/web-3 has no node")
			d.rules.ZonesKept = true
			d.after(time.Second, released)
		},
		"though a policy refuses the load balancer label": func(d *draining) {
			d.pool[0].UID, d.refusals = "old", map[types.UID]string{"old": "no labels"}
			d.evicted()
			d.pod("web-3", "new")
			if d.after(time.Minute, released); d.pool[0].Marks() != Cordoned {
				d.t.Errorf("it has the marks %b", d.pool[0].Marks())
			}
		},
		"only while the budget can spare the pods that came back": func(d *draining) {
			const anywhere = "spec: {tolerations: [{operator: Exists}]}"
			d.node("other")
			d.last.Move.Nodes, d.last.Move.Again = []string{"old", "other"}, new(idset.CutoffOf(d.pods))
			d.evicted()
			d.pod("web-3", "old", anywhere)
			d.pod("web-4", "other", anywhere)
			d.budgets = append(d.budgets, *decode[policyv1.PodDisruptionBudget]("{metadata: {namespace: shop, name: all}, spec: {selector: {}}}"))
			if d.after(time.Minute, waits+"the PodDisruptionBudget shop/all"); d.last.Emptied {
				d.t.Error("drainTimeout would not apply")
			}
			d.budgets[0].Status.DisruptionsAllowed = 1
			d.after(time.Second, released)
		},
		"though a pod that was unready stays so": func(d *draining) {
			d.pod("web-0", "old", unready)
			d.evicted()
			d.remove("web-0")
			d.pod("web-3", "new")
			d.pod("web-4", "new", unready)
			d.after(time.Second, waits)
			d.after(time.Second, waits)
			d.after(time.Minute, released)
		},
		"though an older pod elsewhere fails": func(d *draining) {
			d.evicted()
			d.pod("web-3", "new")
			d.pods[0].Status.Conditions = nil
			d.after(time.Minute, released)
		},
		"though a Job's next pod waits": func(d *draining) {
			d.remove("web-1")
			d.pod("web-1", "old", ownedBy("Job", "job"))
			d.evicted()
			d.pod("web-3", "", ownedBy("Job", "job"), unready)
			d.after(time.Minute, released)
		},
		"though the node itself keeps a pod from being spread": func(d *draining) {
			d.evicted()
			d.pod("web-3", "", fmt.Sprintf(unscheduled, "1 node(s) didn't match pod topology spread constraints"),
				"spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}]}")
			d.after(time.Minute, released)
		},
		"without verification": func(d *draining) {
			d.rules.Verify = Never
			d.evicted()
			d.pod("web-3", "", unready)
			d.after(time.Minute, released)
		},
		"after a soak, which a lapse starts again": func(d *draining) {
			d.rules.Soak = time.Hour
			d.evicted()
			pod := d.pod("web-3", "new")
			ready := pod.Status.Conditions
			d.after(50*time.Minute, "soak")
			pod.Status.Conditions = nil
			d.after(time.Minute, waits+"pod shop/web-3 is not Ready")
			pod.Status.Conditions = ready
			d.after(time.Minute, "soak")
			d.after(59*time.Minute, "soak")
			d.after(time.Minute, released)
		},
		"never, if the soak keeps lapsing": func(d *draining) {
			d.rules.Soak = time.Hour
			d.evicted()
			pod := d.pod("web-3", "new")
			ready := pod.Status.Conditions
			for _, want := range []string{waits, waits, fails} {
				pod.Status.Conditions = ready
				d.after(time.Minute, "soak")
				pod.Status.Conditions = nil
				d.after(20*time.Minute, want)
			}
		},
		"once its volumes have detached": func(d *draining) {
			d.evicted()
			d.pool[0].Status.VolumesAttached, d.attached = []corev1.AttachedVolume{{Name: "disk"}}, []string{"old"}
			d.after(time.Minute, waits+"waiting up to 2m0s for the volumes of old")
			d.pool[0].Status.VolumesAttached = nil
			d.after(time.Second, "volumes of old")
			d.attached = []string{"new"}
			d.after(time.Second, released)
		},
		"or has waited long enough for them": func(d *draining) {
			d.evicted()
			d.attached = []string{"old"}
			d.after(DetachTimeout, released)
		},
		"whatever has finished or belongs to it": func(d *draining) {
			d.pod("done-1", "old", finished, "metadata: {finalizers: [never]}").DeletionTimestamp = new(metav1.NewTime(d.now))
			d.pod("agent-1", "old", ownedBy("DaemonSet", "agent"))
			d.evicted()
			d.after(time.Minute, released)
		},
		"at once, if it is dead": func(d *draining) {
			d.pool[0].Status.Conditions = nil
			d.after(0, "cordon")
			d.after(time.Second, "evict [shop/web-1]")
			d.pods[0].DeletionTimestamp = new(metav1.NewTime(d.now))
			d.pod("web-3", "", unready)
			d.after(time.Second, released)
		},
		"after a second eviction of a pod that came back": func(d *draining) {
			const anywhere = "spec: {tolerations: [{operator: Exists}]}"
			d.evicted()
			d.pod("web-3", "old", anywhere)
			d.after(time.Second, "evict []; "+waits+"giving load balancers 30s to drop old; pod shop/web-3 came back")
			d.after(time.Minute, waits+"evicting pod shop/web-3 again")
			d.after(time.Second, "evict [shop/web-3]; release []")
			d.remove("web-3")
			d.pod("web-4", "old", anywhere, unready)
			d.after(time.Second, "evict []; "+released)
		},
		"while another node is blocked": func(d *draining) {
			d.node("held")
			d.pod("db-1", "held", `metadata: {labels: {karpenter.sh/do-not-disrupt: "true"}}`)
			d.last.Move.Nodes = []string{"held", "old"}
			d.after(0, "cordon")
			d.after(time.Second, "evict [shop/web-1]")
			d.remove("web-1")
			d.after(time.Second, waits)
			d.after(time.Second, waits)
			d.after(time.Minute, released)
		},
	} {
		t.Run(name, func(t *testing.T) { story(newDraining(t)) })
	}
}

func TestWhatHoldsUpADrainIsNamed(t *testing.T) {
	for want, hold := range map[string]func(*draining){
		"the PodDisruptionBudget shop/all does not let pod shop/web-1 leave old": func(d *draining) {
			d.budgets = append(d.budgets, *decode[policyv1.PodDisruptionBudget]("{metadata: {namespace: shop, name: all}, spec: {selector: {}}}"))
		},
		"evict []; " + waits + "pod shop/web-1 on old is marked karpenter.sh/do-not-disrupt=true": func(d *draining) {
			d.pods[0].Labels["karpenter.sh/do-not-disrupt"] = "true"
		},
		"its eviction was refused: the webhook says no": func(d *draining) { d.refusals = map[types.UID]string{"web-1": "the webhook says no"} },
		"has the finalizers example.com/never": func(d *draining) {
			d.pods[0].DeletionTimestamp, d.pods[0].Finalizers = new(metav1.NewTime(d.now)), []string{"example.com/never"}
		},
		"waiting for pod shop/web-1 to leave old": func(d *draining) { d.pods[0].DeletionTimestamp = new(metav1.NewTime(d.now.Add(time.Hour))) },
	} {
		d := newDraining(t)
		hold(d)
		d.after(0, "cordon")
		d.after(time.Minute, want)
	}
}

func TestAFailedSuccessorEndsADrainThatItsBudgetHoldsUp(t *testing.T) {
	d := newDraining(t)
	d.pod("web-0", "old")
	d.evicted()
	d.budgets = append(d.budgets, *decode[policyv1.PodDisruptionBudget]("{metadata: {namespace: shop, name: all}, spec: {selector: {}}}"))
	d.pod("web-3", "new", unready)
	d.after(time.Second, waits+"the PodDisruptionBudget")
	if d.after(15*time.Minute, fails); d.pool[0].excluded() {
		t.Error("a node that still serves is out of load balancers")
	}
}

func TestVerificationReadsOncePerNamespaceAndLabel(t *testing.T) {
	d := newDraining(t)
	for i := range 30 {
		d.pod(fmt.Sprintf("app%d-1", i), "old")
	}
	d.after(0, "cordon")
	d.after(time.Second, "evict [shop/web-1 shop/app0-1")
	if lists := where(d.reads, func(r Read) bool { return r.Of == PodsByLabel }); len(lists) != 1 || len(d.last.Move.Workloads) != 31 {
		t.Errorf("it lists %v, for %d workloads", lists, len(d.last.Move.Workloads))
	}
}
