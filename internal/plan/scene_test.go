package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// noon is a Monday.
var noon = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

// A change turns a scene into a test's case.
type change func(*scene)

// scene is a managed cluster "prod" and its pool "web" of three Ready nodes, all at rest.
type scene struct {
	Input
	pool    PoolState
	cluster ClusterState
}

func newScene(changes ...change) *scene {
	s := &scene{Input: Input{Now: noon, Poll: time.Minute, OwnerID: "us", Fresh: true, CRDs: CRDState{Intact: true}}}
	s.cluster = ClusterState{Cluster: &v1alpha1.ManagedCluster{}, Found: &fields.ClusterFound{}}
	s.pool = PoolState{Pool: &v1alpha1.NodePool{}, Cluster: s.cluster.Cluster, ControlPlane: &s.cluster.Found.Detail, Found: &wire.NodePool{}, NodesRead: true}
	s.pool.Sizes = capacity.Sizes{"small": {VCPU: 4}}
	for _, apply := range append([]change{
		cluster(`{metadata: {namespace: ns, name: prod, generation: 1}, status: {clusterID: c1, ownership: Tag, observedGeneration: 1}}`),
		clusterCloud(`{cluster_id: c1, name: prod, state: running, init_version: 1.32.7, current_version: 1.32.7, tags: [` + ownerTag("us/ns/prod") + `]}`),
		object(`{metadata: {namespace: ns, name: web, generation: 1}, status: {nodePoolID: np1, clusterID: c1, ownership: Tag, observedGeneration: 1}}`),
		spec(`{clusterRef: {name: prod}, scalingGroup: {desiredSize: 3, instanceTypes: [small], vswitchIDs: [vsw-1]}}`),
		cloud(`{nodepool_info: {nodepool_id: np1, name: web}, status: {state: active}, scaling_group: {instance_types: [small], vswitch_ids: [vsw-1]}}`),
		owner("us/ns/web"), nodes(3),
	}, changes...) {
		apply(s)
	}
	return s
}

// overlay decodes YAML over what is there.
func overlay(into any, text string) {
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		panic(err)
	}
}

func object(text string) change  { return func(s *scene) { overlay(s.pool.Pool, text) } }
func spec(text string) change    { return object("spec: " + text) }
func status(text string) change  { return object("status: " + text) }
func cloud(text string) change   { return func(s *scene) { overlay(s.pool.Found, text) } }
func cluster(text string) change { return func(s *scene) { overlay(s.cluster.Cluster, text) } }
func clusterCloud(text string) change {
	return func(s *scene) { overlay(&s.cluster.Found.Detail, text) }
}
func size(n int) change { return spec(fmt.Sprintf("{scalingGroup: {desiredSize: %d}}", n)) }

func annotated(key, value string) change {
	return object(fmt.Sprintf("metadata: {annotations: {%q: %q}}", key, value))
}

func ownerTag(value string) string {
	return fmt.Sprintf("{key: %s, value: %s}", v1alpha1.OwnerTag, value)
}

// owner sets the pool's owner tag in the cloud, or removes it.
func owner(value string) change {
	if value == "" {
		return cloud("scaling_group: {tags: []}")
	}
	return cloud("scaling_group: {tags: [" + ownerTag(value) + "]}")
}

// nodes gives the pool that size in the cloud. The instances are i-1, i-2 and so on, the last the newest.
func nodes(n int32) change {
	return func(s *scene) {
		s.pool.Found.ScalingGroup.DesiredSize, s.pool.Found.Status.TotalNodes, s.pool.Nodes = &n, n, nil
		for i := range n {
			s.pool.Nodes = append(s.pool.Nodes, wire.Node{
				InstanceID: fmt.Sprint("i-", i+1), NodeName: fmt.Sprint("node-", i+1), NodeStatus: "Ready", InstanceType: "small",
				CreationTime: noon.Add(time.Duration(i-100) * time.Hour).Format(time.RFC3339),
			})
		}
	}
}

func deleted(s *scene)        { s.pool.Pool.DeletionTimestamp = new(metav1.NewTime(noon)) }
func clusterDeleted(s *scene) { s.cluster.Cluster.DeletionTimestamp = new(metav1.NewTime(noon)) }
func gone(s *scene)           { s.pool.Found, s.pool.Nodes = nil, nil }

// unseen makes the pool's object one that has had no pass.
func unseen(s *scene) { s.pool.Pool.Status = v1alpha1.NodePoolStatus{} }

func after(d time.Duration) change { return func(s *scene) { s.Now = s.Now.Add(d) } }

// saved runs a pass that makes no call, and keeps its status.
func saved(s *scene) {
	decided := s.planPool()
	s.pool.Pool.Status = decided.Status
	for _, move := range decided.Rolls {
		move.Roll.Status = move.Status
	}
}

// answered runs a pass whose call gets that error, or else a task.
func answered(failure *wire.Error) change {
	return func(s *scene) {
		next := *s.planPool().Next
		saved(s)
		s.Outcome, s.Tried = &Outcome{Action: next, Receipt: wire.Receipt{TaskID: "T-1"}, Err: failure}, map[string]time.Time{next.Key(): s.Now}
		saved(s)
		s.Outcome = nil
	}
}

func (s *scene) planPool() PoolPlan       { return Pool(PoolInput{s.Input, s.pool}) }
func (s *scene) planCluster() ClusterPlan { return Cluster(ClusterInput{s.Input, s.cluster}) }

// verdict lists a plan's actions, with those that are due in brackets, and then Ready's reason or "Finished".
func verdict(p Plan, conditions []metav1.Condition) string {
	var words []string
	for _, action := range p.Actions {
		if slices.ContainsFunc(p.Due(), func(due Action) bool { return due.Summary == action.Summary }) {
			action.Summary = "[" + action.Summary + "]"
		}
		words = append(words, action.Summary)
	}
	if p.Finished {
		return strings.Join(append(words, "Finished"), "; ")
	}
	return strings.Join(append(words, meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Reason), "; ")
}

// cases are scenes by name, each with its verdict.
type cases map[string]struct {
	changes []change
	want    string
}

func when(changes ...change) []change { return changes }

func (all cases) checkPools(t *testing.T) {
	t.Helper()
	for name, c := range all {
		if p := newScene(c.changes...).planPool(); verdict(p.Plan, p.Status.Conditions) != c.want {
			t.Errorf("%s:\n got %s\nwant %s\n%v", name, verdict(p.Plan, p.Status.Conditions), c.want, p.Status.Conditions)
		}
	}
}

func (all cases) checkClusters(t *testing.T) {
	t.Helper()
	for name, c := range all {
		if p := newScene(c.changes...).planCluster(); verdict(p.Plan, p.Status.Conditions) != c.want {
			t.Errorf("%s:\n got %s\nwant %s\n%v", name, verdict(p.Plan, p.Status.Conditions), c.want, p.Status.Conditions)
		}
	}
}

// reachable gives the pool's instances Ready Nodes that have no pods.
func reachable(s *scene) {
	s.pool.Kube = &drain.View{Nodes: map[string]drain.Node{}, Answers: map[drain.Read]drain.Answer{{Of: drain.PodsOfNode}: {}, {Of: drain.Attachments}: {}}}
	for _, record := range s.pool.Nodes {
		node := &corev1.Node{}
		overlay(node, fmt.Sprintf(`{metadata: {name: %s}, spec: {providerID: region.%s}, status: {conditions: [{type: Ready, status: "True"}]}}`, record.NodeName, record.InstanceID))
		s.pool.Kube.Nodes[record.InstanceID], s.pool.Kube.Answers[drain.Read{Of: drain.PodsOfNode, Name: node.Name}] = drain.Node{Node: node}, drain.Answer{}
	}
}
