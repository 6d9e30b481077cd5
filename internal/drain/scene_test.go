package drain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// cluster answers reads from objects that a test sets up, and counts them.
type cluster struct {
	now      time.Time
	pool     []Node
	others   []Node
	pods     []Pod
	budgets  []policyv1.PodDisruptionBudget
	daemons  []*appsv1.DaemonSet
	volume   *corev1.PersistentVolume
	attached []string
	refusals map[types.UID]string
	reads    []Read
}

func newCluster() *cluster {
	return &cluster{now: time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)}
}

func decode[T any](texts ...string) *T {
	value := new(T)
	for _, text := range texts {
		if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
			panic(fmt.Sprint(text, ": ", err))
		}
	}
	return value
}

// nodeOf is a Ready node of 4 CPUs in the zone a, whose instance has its name.
func nodeOf(name string, overlays ...string) Node {
	return Node{decode[corev1.Node](append([]string{fmt.Sprintf(`{metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: a}},
  spec: {providerID: region.%[1]s}, status: {allocatable: {cpu: 4, pods: 110}, conditions: [{type: Ready, status: "True"}]}}`, name)}, overlays...)...)}
}

func (c *cluster) node(name string, overlays ...string) Node {
	c.pool = append(c.pool, nodeOf(name, overlays...))
	return c.pool[len(c.pool)-1]
}

const (
	unready  = `status: {conditions: [{type: Ready, status: "False"}]}`
	finished = `status: {phase: Succeeded}`
)

func ownedBy(kind, name string) string {
	return fmt.Sprintf("metadata: {ownerReferences: [{kind: %s, name: %s, uid: %[2]s, controller: true}]}", kind, name)
}

func cpus(n int) string {
	return fmt.Sprintf("spec: {containers: [{name: c, resources: {requests: {cpu: %d}}}]}", n)
}

// pod adds a Ready pod, made just now, of the ReplicaSet that its name starts with: web-1 is one of web's.
func (c *cluster) pod(name, node string, overlays ...string) Pod {
	app, _, _ := strings.Cut(name, "-")
	pod := decode[corev1.Pod](append([]string{ownedBy("ReplicaSet", app), fmt.Sprintf(`{metadata: {namespace: shop, name: %s, uid: %[1]s, labels: {app: %s}},
  spec: {nodeName: %q}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, name, app, node)}, overlays...)...)
	pod.CreationTimestamp = metav1.NewTime(c.now)
	c.pods = append(c.pods, PodOf(pod))
	return c.pods[len(c.pods)-1]
}

func (c *cluster) remove(names ...string) {
	c.pods = slices.DeleteFunc(c.pods, func(p Pod) bool { return slices.Contains(names, p.Name) })
}

func (c *cluster) answer(read Read) Answer {
	c.reads = append(c.reads, read)
	a := Answer{Budgets: c.budgets, Volume: c.volume, Nodes: slices.Concat(c.pool, c.others), Attached: c.attached}
	selector, _ := labels.Parse(read.Name)
	a.Pods = where(c.pods, func(p Pod) bool {
		return read.Of == PodsOfNode && p.Spec.NodeName == read.Name || read.Of == PodsByLabel && selector.Matches(labels.Set(p.Labels))
	})
	for i, pod := range a.Pods {
		if read.Of == PodsByLabel {
			a.Pods[i] = pod.Slim()
		}
	}
	if i := slices.IndexFunc(c.daemons, func(d *appsv1.DaemonSet) bool { return d.Name == read.Name }); i >= 0 {
		a.DaemonSet = c.daemons[i]
	}
	return a
}

// decide makes a decision as one pass does: again after each round of reads that it asks for.
func decide[T any](c *cluster, decision func(*Reader) T) T {
	view := &View{Nodes: map[string]Node{}, Answers: map[Read]Answer{}, Refusals: c.refusals}
	for _, node := range c.pool {
		view.Nodes[node.InstanceID()] = node
	}
	for {
		reader := &Reader{View: view}
		if result := decision(reader); reader.Complete() {
			return result
		}
		for _, read := range reader.Missing {
			view.Answers[read] = c.answer(read)
		}
	}
}
