package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestKubectlCreatesChangesAndDeletes(t *testing.T) {
	s := newSite(t)
	metricsAddress := s.freeAddress()
	s.startManager("--metrics-bind-address=" + metricsAddress)
	web := func(size int, tier string) string {
		return rig.PoolYAML("web", fmt.Sprintf("{scalingGroup: {desiredSize: %d}, kubernetesConfig: {labels: {tier: %s}}}", size, tier))
	}

	s.apply(web(3, "web"), rig.PoolYAML("big", "scalingGroup: {desiredSize: 130}"))
	s.await("web", v1alpha1.ConditionStalled, "ManagedCluster", "prod", "does not exist")
	s.apply(goodKey, rig.ClusterYAML("prod", `kubernetesVersion: "1.34"`))
	for name, want := range map[string]int32{"web": 3, "big": 130} {
		s.await(name, v1alpha1.ConditionReady)
		if status := s.pool(name).Status; *status.HealthyNodes != want || *status.ServingNodes != want || *status.ReadyNodes != want {
			t.Errorf("%s has %d healthy, %d serving and %d ready nodes, want %d", name, *status.HealthyNodes, *status.ServingNodes, *status.ReadyNodes, want)
		}
	}
	table := strings.Fields(s.kubectl("", "get", "acknp", "web"))
	if want := "NAME READY REASON DESIRED HEALTHY SERVING STATE AGE web True Ready 3 3 3 active"; !strings.HasPrefix(strings.Join(table, " "), want) {
		t.Errorf("kubectl get shows %q, want %q", table, want)
	}

	id := s.pool("web").Status.NodePoolID
	cloudHas := func(path, want string) error {
		if pool, _ := s.sim.Pool(id); pool.Describe.Get(path) != want {
			return fmt.Errorf("%s is %s, want %s", path, pool.Describe.Get(path), want)
		}
		return nil
	}
	const labelled = `[{"key":"tier","value":"front"}]`
	for i, edit := range []struct {
		name       string
		make       func()
		path, want string
	}{
		{"kubectl scale", func() { s.kubectl("", "scale", "acknp/web", "--replicas=5") }, "scaling_group.desired_size", "5"},
		{"a label edit", func() { s.apply(web(5, "front")) }, "kubernetes_config.labels", labelled},
		{"a console edit", func() { s.must(s.sim.PatchPool(id, `{"kubernetes_config": {"labels": []}}`)) }, "kubernetes_config.labels", labelled},
	} {
		before := len(s.sim.Writes())
		edit.make()
		testenv.Eventually(t, func() error { return cloudHas(edit.path, edit.want) })
		s.await("web", v1alpha1.ConditionReady, "5 of 5")
		testenv.Eventually(t, func() error {
			if events := s.kubectl("", "events", "--for=acknp/web"); strings.Count(events, "5 of 5 nodes are Ready") <= i {
				return fmt.Errorf("after %s, the Events do not tell of becoming Ready:\n%s", edit.name, events)
			}
			return nil
		})

		s.awaitCalls("DescribeClusterDetail", 3) // for the cluster's node count to land
		resting := s.versions()
		s.awaitCalls("DescribeClusterDetail", 10)
		if writes := rig.Actions(s.sim.Writes()[before:]); !slices.Equal(writes, []string{"ModifyClusterNodePool"}) {
			t.Errorf("%s took the writes %v, want one Modify", edit.name, writes)
		}
		if now := s.versions(); !slices.Equal(now, resting) {
			t.Errorf("after %s, ten sweeps changed Kubernetes from %v to %v", edit.name, resting, now)
		}
	}
	if events := s.kubectl("", "events", "--for=acknp/web"); !strings.Contains(events, "DriftCorrected") {
		t.Errorf("the Events do not tell of the drift:\n%s", events)
	}
	labels := fmt.Sprintf(`name="web",namespace=%q`, s.namespace)
	metrics := s.get("http://" + metricsAddress + "/metrics")
	for _, want := range []string{
		`poolkeeper_nodepool_nodes{` + labels + `,state="ready"} 5`,
		`poolkeeper_drift_corrections_total{kind="NodePool",` + labels + `} 1`,
		`poolkeeper_ack_requests_total{action="ModifyClusterNodePool",outcome="success"} 3`,
		`poolkeeper_tasks_total{action="ModifyClusterNodePool",outcome="success"} 3`,
		`poolkeeper_condition{kind="NodePool",` + labels + `,reason="Ready",status="True",type="Ready"} 1`,
		`poolkeeper_sweep_age_seconds{name="prod"`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no metric %s", want)
		}
	}

	s.kubectl("", "delete", "ackmc,acknp", "--all", "--wait=false")
	gone := func(name string, object client.Object) bool {
		return apierrors.IsNotFound(env.Client.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object))
	}
	testenv.Eventually(t, func() error {
		poolGone, clusterGone := gone("web", &v1alpha1.NodePool{}), gone("prod", &v1alpha1.ManagedCluster{})
		if _, there := s.sim.Pool(id); poolGone && there || clusterGone && len(s.sim.Clusters()) > 0 {
			t.Fatal("an object went before its resource")
		}
		if !clusterGone {
			return errors.New("the cluster's object is still there")
		}
		return nil
	})
	testenv.Eventually(t, func() error {
		if metrics := s.get("http://" + metricsAddress + "/metrics"); strings.Contains(metrics, fmt.Sprintf("namespace=%q", s.namespace)) {
			return errors.New("series outlive their objects")
		}
		return nil
	})
}

func TestEachCauseIsNamedAndHealsWithoutARestart(t *testing.T) {
	s := newSite(t)
	s.startManager()
	const clusterID = "c0123456789abcdef0123456789abcdef"

	s.apply(rig.AdoptedClusterYAML("prod", clusterID, "mode: Observe"), rig.PoolYAML("web", "scalingGroup: {desiredSize: 1, instanceTypes: [ecs.new.large]}"))
	s.await("prod", v1alpha1.ConditionStalled, v1alpha1.ReasonSecretMissing, "alibaba")
	s.await("web", v1alpha1.ConditionStalled, v1alpha1.ReasonSecretMissing, "alibaba")

	s.apply(credentials("nobody", "nothing"))
	s.await("prod", v1alpha1.ConditionStalled, v1alpha1.ReasonAccessDenied, "InvalidAccessKeyId.NotFound")
	s.apply(credentials(acksim.DefaultKeyID, "wrong"))
	s.await("prod", v1alpha1.ConditionStalled, v1alpha1.ReasonAccessDenied, "SignatureDoesNotMatch")

	s.apply(goodKey)
	s.await("prod", v1alpha1.ConditionStalled, v1alpha1.ReasonNotFound, clusterID)

	_, err := s.sim.SeedCluster(acksim.ClusterSeed{ID: clusterID})
	s.must(err)
	s.await("prod", v1alpha1.ConditionReady)
	s.await("web", v1alpha1.ConditionStalled, v1alpha1.ReasonRefused, "ecs.new.large")

	s.sim.OfferInstanceType(acksim.InstanceType{ID: "ecs.new.large", VCPUs: 2, MemoryGiB: 8})
	s.await("web", v1alpha1.ConditionReady)
}
