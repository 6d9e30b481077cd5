package e2e

import (
	"fmt"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestAHangingAccountDoesNotHoldUpAnother(t *testing.T) {
	s := newSite(t)
	const slow = "2000000000000002"
	s.sim.AddKey(acksim.Key{ID: "slow", Secret: "slow-secret", Account: slow})
	slowCluster, err := s.sim.SeedCluster(acksim.ClusterSeed{Account: slow})
	s.must(err)
	s.sim.Inject(acksim.Fault{Account: slow, Action: "CreateClusterNodePool", Kind: acksim.FaultHang})
	s.observedCluster()
	manager := s.startManager()

	manifests := []string{
		strings.Replace(credentials("slow", "slow-secret"), "alibaba", "slow", 1),
		rig.AdoptedClusterYAML("slow", slowCluster, "{mode: Observe, credentials: {secretRef: {name: slow}}}"),
	}
	const pools = 24
	for i := range pools {
		manifests = append(manifests, rig.PoolYAML(fmt.Sprint("slow-", i), "clusterRef: {name: slow}"))
	}
	s.apply(manifests...)
	hanging := func() int { return s.sim.CallCounts()["CreateClusterNodePool"] }
	testenv.Eventually(t, func() error {
		if hanging() < 8 {
			return fmt.Errorf("%d calls hang", hanging())
		}
		return nil
	})

	s.apply(rig.PoolYAML("web", "scalingGroup: {desiredSize: 1}"))
	s.await("web", v1alpha1.ConditionReady)
	if hanging()-1 >= pools {
		t.Error("every pool of the hanging account got a worker")
	}
	manager.Kill() // a clean shutdown would wait for the calls
}

func TestOnlyAmbientNamespacesUseTheOperatorsIdentity(t *testing.T) {
	own := newSite(t)
	tenant := &site{T: t, sim: own.sim, namespace: env.Namespace(t)}
	id, err := own.sim.SeedCluster(acksim.ClusterSeed{})
	own.must(err)
	own.sim.AddRole(acksim.Role{ARN: "acs:ram::" + acksim.DefaultAccount + ":role/ops", ExternalID: "team"})
	testenv.StartBinary(t, "manager",
		[]string{"POD_NAMESPACE=" + own.namespace, v1alpha1.AccessKeyIDKey + "=" + acksim.DefaultKeyID, v1alpha1.AccessKeySecretKey + "=" + acksim.DefaultKeySecret},
		"--kubeconfig="+env.Kubeconfig, "--ack-endpoint="+own.endpoint, "--watch-namespaces="+own.namespace+","+tenant.namespace,
		"--metrics-bind-address=0", "--health-probe-bind-address=0")

	role := "credentials: {secretRef: null, roleARN: 'acs:ram::" + acksim.DefaultAccount + ":role/ops', externalID: team}"
	for _, identity := range []string{"credentials: null", role} {
		manifest := rig.AdoptedClusterYAML("prod", id, "mode: Observe", identity)
		tenant.apply(manifest)
		tenant.await("prod", v1alpha1.ConditionStalled, v1alpha1.ReasonIdentityNotAllowed, "--ambient-namespaces")
		own.apply(manifest)
		own.await("prod", v1alpha1.ConditionReady)
	}
	if calls := own.sim.CallCounts()["AssumeRole"]; calls != 1 {
		t.Errorf("the role was assumed %d times, want once", calls)
	}
}
