package workload_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

var env *testenv.Env

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, testenv.Options{NoCRDs: true})) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// issuer hands out the test server's kubeconfig after the edit.
func issuer(t *testing.T, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) workload.Issuer {
	config, err := clientcmd.LoadFromFile(env.Kubeconfig)
	must(t, err)
	current := config.Contexts[config.CurrentContext]
	if edit != nil {
		edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	}
	text, err := clientcmd.Write(*config)
	return func(context.Context) (string, error) { return string(text), err }
}

func connect(t *testing.T, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) *workload.Client {
	c, err := workload.NewClients(clocktesting.NewFakeClock(time.Now())).For(t.Context(), workload.Key{ClusterID: "c"}, issuer(t, edit))
	must(t, err)
	return c
}

// site is a namespace with a pool of one node, all of the same name.
type site struct {
	*workload.Client
	t    *testing.T
	name string
}

func newSite(t *testing.T) site {
	s := site{Client: connect(t, nil), t: t, name: env.Namespace(t)}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{workload.PoolLabel: s.name, corev1.LabelTopologyZone: "zone-a"}},
		Spec:       corev1.NodeSpec{ProviderID: "cn-hangzhou.i-abc"},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v1.34.1"},
		},
	}
	must(t, env.Client.Create(t.Context(), node))
	if s.node().Ready() {
		t.Fatal("a node with the not-ready taint counts as Ready")
	}
	node.Spec.Taints = nil
	must(t, env.Client.Update(t.Context(), node))
	return s
}

func (s site) node() drain.Node {
	nodes, err := s.Nodes(s.t.Context(), s.name)
	if err != nil || len(nodes) != 1 {
		s.t.Fatalf("nodes %v, error %v", nodes, err)
	}
	return nodes[0]
}

func (s site) pod(meta metav1.ObjectMeta) {
	meta.Namespace = s.name
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: s.name, Containers: []corev1.Container{{Name: "c", Image: "c"}}}}
	must(s.t, env.Client.Create(s.t.Context(), pod))
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	must(s.t, env.Client.Status().Update(s.t.Context(), pod))
}

// budget is never processed, as no controller runs, so the server refuses evictions with a Retry-After.
func (s site) budget(name string, labels map[string]string) {
	must(s.t, env.Client.Create(s.t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels}},
	}))
}

func (s site) mark(marks drain.Marks) {
	node := s.node()
	must(s.t, s.Mark(s.t.Context(), node.Node, node.With(marks, "roll").Node))
}

// next decides the next step of the node's drain, on what the client reads.
func (s site) next(rules drain.Rules) drain.Step {
	view, err := s.View(s.t.Context(), s.name)
	for err == nil {
		reader := &drain.Reader{View: view}
		if step := reader.Next(drain.Move{Nodes: []string{"i-abc"}}, rules, time.Now()); reader.Complete() {
			return step
		}
		err = s.Answer(s.t.Context(), view, reader.Missing)
	}
	s.t.Fatal(err)
	return drain.Step{}
}

// drain makes one pass and checks which pods are not on their way out.
func (s site) drain(rules drain.Rules, stay ...string) []v1alpha1.RollBlocker {
	s.t.Helper()
	s.mark(drain.Cordoned)
	for _, pod := range s.next(rules).Evict {
		must(s.t, s.Evict(s.t.Context(), pod, !rules.Budgets))
	}
	var pods corev1.PodList
	must(s.t, env.Client.List(s.t.Context(), &pods, client.InNamespace(s.name)))
	var stayed []string
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			stayed = append(stayed, pod.Name)
		}
	}
	if !slices.Equal(stayed, stay) {
		s.t.Fatalf("pods %v stayed, want %v", stayed, stay)
	}
	return s.next(rules).Blockers
}

func TestADrainUndoesOnlyItsOwnMarks(t *testing.T) {
	const all = drain.Steered | drain.Cordoned | drain.Protected | drain.Excluded
	s := newSite(t)
	roundTrip := func(ours drain.Marks) {
		t.Helper()
		before := s.node()
		s.mark(all)
		if node := s.node(); !node.Spec.Unschedulable || node.Marks() != ours || !metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers) {
			t.Fatalf("marked: %+v", node)
		}
		s.mark(0)
		before.ResourceVersion = s.node().ResourceVersion
		if diff := cmp.Diff(before, s.node()); diff != "" {
			t.Fatal(diff)
		}
	}
	roundTrip(all)

	stale := s.node()
	for _, args := range [][]string{
		{"cordon", s.name}, {"taint", "node", s.name, "theirs:NoSchedule"},
		{"label", "node", s.name, corev1.LabelNodeExcludeBalancers + "="}, {"annotate", "node", s.name, drain.ScaleDownDisabled + "=true"},
	} {
		_, err := env.Kubectl(args...)
		must(t, err)
	}
	if err := s.Mark(t.Context(), stale.Node, stale.With(all, "roll").Node); !apierrors.IsConflict(err) {
		t.Fatalf("marking a Node that a person has cordoned since it was read: %v", err)
	}
	roundTrip(drain.Steered)
}

func TestAPodWhoseTemplateNamesItsNodeHasNowhereElseToGo(t *testing.T) {
	s, other := newSite(t), newSite(t)
	s.pod(metav1.ObjectMeta{Name: "pinned", OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "r", UID: "r", Controller: new(true)}}})
	view, err := s.View(t.Context(), s.name)
	must(t, err)
	spare := other.node()
	spare.Spec.ProviderID, spare.Status.Allocatable = "", corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	for {
		reader := &drain.Reader{View: view}
		misfits := reader.Stranded(drain.Departure{Going: []drain.Node{s.node()}, New: []drain.Node{spare}}, time.Now())
		if must(t, s.Answer(t.Context(), view, reader.Missing)); !reader.Complete() {
			continue
		}
		if len(misfits) != 1 || !misfits[0].Pod.Pinned {
			t.Errorf("misfits %v", misfits)
		}
		return
	}
}

func TestBudgetsAreNamedAndBrokenOnlyOnRequest(t *testing.T) {
	s := newSite(t)
	s.pod(metav1.ObjectMeta{Name: "free"})
	s.pod(metav1.ObjectMeta{Name: "once", Labels: map[string]string{"a": "1"}})
	s.pod(metav1.ObjectMeta{Name: "twice", Labels: map[string]string{"a": "1", "b": "1"}})
	s.budget("a", map[string]string{"a": "1"})
	s.budget("b", map[string]string{"b": "1"})

	want := []v1alpha1.RollBlocker{
		{Node: s.name, Pod: s.name + "/once", Budget: s.name + "/a"},
		{Node: s.name, Pod: s.name + "/twice", Budget: s.name + "/a," + s.name + "/b"},
	}
	if diff := cmp.Diff(want, s.drain(drain.Rules{Budgets: true}, "once", "twice")); diff != "" {
		t.Error(diff)
	}
	if blockers := s.drain(drain.Rules{}); blockers != nil {
		t.Errorf("blockers %v", blockers)
	}
}

func TestAMarkedPodKeepsItsWholeNode(t *testing.T) {
	for marker, meta := range map[string]metav1.ObjectMeta{
		"cluster-autoscaler.kubernetes.io/safe-to-evict=false": {Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}},
		"karpenter.sh/do-not-disrupt=true":                     {Annotations: map[string]string{"karpenter.sh/do-not-disrupt": "true"}},
		"spotinst.io/restrict-scale-down=true":                 {Labels: map[string]string{"spotinst.io/restrict-scale-down": "true"}},
	} {
		s := newSite(t)
		meta.Name = "marked"
		s.pod(meta)
		s.pod(metav1.ObjectMeta{Name: "other"})
		if blockers := s.drain(drain.Rules{Markers: true}, "marked", "other"); len(blockers) != 1 || blockers[0].Marker != marker {
			t.Errorf("blockers %v, want %s", blockers, marker)
		}
		s.drain(drain.Rules{})
	}
}

func TestOnlyDaemonSetAndMirrorPodsMayRemainOnADrainedNode(t *testing.T) {
	s := newSite(t)
	labels := map[string]string{"app": "agent"}
	agent := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "agent"}, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}}},
	}}
	must(t, env.Client.Create(t.Context(), agent))
	s.pod(metav1.ObjectMeta{Name: "agent", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(agent, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}})
	s.pod(metav1.ObjectMeta{Name: "mirror", Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "x"}})
	s.pod(metav1.ObjectMeta{Name: "slow"})
	s.drain(drain.Rules{Budgets: true, Markers: true}, "agent", "mirror")

	if step := s.next(drain.Rules{}); step.Emptied || !strings.Contains(step.Waiting, s.name+"/slow") {
		t.Errorf("step %+v; want a wait for the terminating pod", step)
	}
}

func wantAccessError(t *testing.T, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*workload.AccessError](err); !ok || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an AccessError with %q", err, part)
	}
}

func TestMissingRightsAreListed(t *testing.T) {
	must(t, connect(t, nil).MayDrain(t.Context()))
	nobody := connect(t, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Impersonate = "nobody" })
	wantAccessError(t, nobody.MayDrain(t.Context()), "create pods/eviction")
	_, err := nobody.Nodes(t.Context(), "np")
	wantAccessError(t, err, "grant")
}

func TestTheShippedRoleCoversADrain(t *testing.T) {
	s := newSite(t)
	s.pod(metav1.ObjectMeta{Name: "once", Labels: map[string]string{"a": "1"}})
	s.budget("a", map[string]string{"a": "1"})
	for _, args := range [][]string{
		{"apply", "-f", testenv.Path("config/workload/drain-role.yaml")},
		{"create", "clusterrolebinding", s.name, "--clusterrole=poolkeeper-drain", "--user=" + s.name},
	} {
		_, err := env.Kubectl(args...)
		must(t, err)
	}
	s.Client = connect(t, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Impersonate = s.name })
	testenv.Eventually(t, func() error { return errors.Join(s.MayDrain(t.Context()), s.MayCheckVolumes(t.Context())) })

	view, err := s.View(t.Context(), s.name)
	must(t, err)
	for subject := range drain.Attachments + 1 {
		must(t, s.Answer(t.Context(), view, []drain.Read{{Of: subject, Namespace: s.name, Name: "some"}}))
	}
	if s.drain(drain.Rules{}); len(view.Unchecked) > 0 {
		t.Errorf("unchecked: %v", view.Unchecked)
	}
}

func TestAKubeconfigThatRunsAProgramIsRefused(t *testing.T) {
	_, err := workload.NewClients(clocktesting.NewFakeClock(time.Now())).For(t.Context(), workload.Key{ClusterID: "c"},
		issuer(t, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.Exec = &clientcmdapi.ExecConfig{Command: "true"}
		}))
	wantAccessError(t, err, "runs a program")
}

func TestClientsAreRenewedWhenOldOrUnreachable(t *testing.T) {
	closed := httptest.NewTLSServer(nil)
	closed.Close()
	clock := clocktesting.NewFakeClock(time.Now())
	clients, issued := workload.NewClients(clock), 0
	current := issuer(t, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { cluster.Server = closed.URL })
	list := func(after time.Duration, wantIssued int) error {
		t.Helper()
		clock.Step(after)
		c, err := clients.For(t.Context(), workload.Key{ClusterID: "c"}, func(ctx context.Context) (string, error) { issued++; return current(ctx) })
		if issued != wantIssued {
			t.Fatalf("%d kubeconfigs issued, want %d", issued, wantIssued)
		}
		if err == nil {
			_, err = c.Nodes(t.Context(), "np")
		}
		return err
	}

	wantAccessError(t, list(0, 1), "cannot be reached")
	current = issuer(t, nil)
	wantAccessError(t, list(time.Second, 1), "cannot be reached")
	must(t, list(time.Minute, 2))
	must(t, list(time.Minute, 2))
	must(t, list(workload.Validity-2*time.Minute, 3))
}
