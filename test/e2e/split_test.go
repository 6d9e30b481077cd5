package e2e

import (
	"fmt"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestTwoInstallationsSplitAFleetByNamespace(t *testing.T) {
	east := newSite(t)
	west := &site{T: t, sim: east.sim, namespace: env.Namespace(t), endpoint: east.endpoint}
	// Both run in one namespace, with the default owner id, against one account.
	home := env.Namespace(t)
	managers := map[*site]*testenv.Process{}
	clusters := map[*site]string{}
	for _, s := range []*site{east, west} {
		managers[s] = testenv.StartBinary(t, "manager", []string{"POD_NAMESPACE=" + home}, "--leader-elect",
			"--kubeconfig="+env.Kubeconfig, "--ack-endpoint="+s.endpoint, "--watch-namespaces="+s.namespace,
			"--poll-interval=200ms", "--ack-qps=200", "--metrics-bind-address=0", "--health-probe-bind-address=0")
		clusters[s] = s.observedCluster()
		s.apply(rig.PoolYAML("web", "scalingGroup: {desiredSize: 1}"))
	}
	for s, other := range map[*site]*site{east: west, west: east} {
		s.await("web", v1alpha1.ConditionReady)
		if pools := s.sim.Pools(clusters[s]); len(pools) != 1 {
			t.Errorf("%s has %d pools, want one", s.namespace, len(pools))
		}
		if logs := managers[s].Logs(); !strings.Contains(logs, s.namespace) || strings.Contains(logs, other.namespace) {
			t.Errorf("the manager of %s must log its own objects and no others", s.namespace)
		}
	}

	// With one installation stopped, the other serves its own half and leaves the rest alone.
	west.must(managers[west].Stop())
	for _, s := range []*site{west, east} {
		s.apply(rig.PoolYAML("web", "scalingGroup: {desiredSize: 2}"))
	}
	east.sim.ResetCalls()
	east.await("web", v1alpha1.ConditionReady)
	east.awaitCalls("DescribeClusterNodePools", 3)
	for _, call := range east.sim.Calls() {
		if call.ClusterID == clusters[west] {
			t.Errorf("%s was called for the stopped installation's cluster", call.Action)
		}
	}
	sizes := fmt.Sprint(len(east.sim.Nodes(clusters[east])), len(west.sim.Nodes(clusters[west])))
	if pool := west.pool("web"); sizes != "2 1" || pool.Status.ObservedGeneration == pool.Generation {
		t.Errorf("the pools have %s nodes, want 2 and 1 with the second edit unseen", sizes)
	}
}
