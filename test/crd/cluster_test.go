package crd

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

func createCluster(t *testing.T, namespace, spec string) (*v1alpha1.ManagedCluster, error) {
	t.Helper()
	cluster := &v1alpha1.ManagedCluster{}
	return cluster, create(t, cluster, namespace, map[string]any{"regionID": "cn-hangzhou"}, spec)
}

// clusterRules has a spec that each rule takes and one that it refuses, by the start of its message.
var clusterRules = map[string]struct{ accept, reject string }{
	"externalID needs roleARN":     {`credentials: {externalID: x, roleARN: "acs:ram::1:role/ops"}`, `credentials: {externalID: x}`},
	"zoneIDs makes a new VPC":      {`{zoneIDs: [], vpcID: vpc-1}`, `{zoneIDs: [cn-hangzhou-a], vpcID: vpc-1}`},
	"apiServerEIPID gives the API": {`{apiServerEIPID: eip-1, endpointPublicAccess: true}`, `{apiServerEIPID: eip-1, endpointPublicAccess: false}`},
	"disableEncryption: false":     {`{disableEncryption: false, encryptionProviderKey: key-1}`, `disableEncryption: false`},
	"nodeCIDRMask must be":         {`nodeCIDRMask: 26`, `nodeCIDRMask: /26`},
	"goatscaler supports only":     {`autoscaler: {scalerType: cluster-autoscaler, expander: random}`, `autoscaler: {scalerType: goatscaler, expander: random}`},
}

// clusterEdits has the same for the rules on edits, as merge patches to a cluster with a clusterID.
var clusterEdits = map[string]struct{ accept, reject string }{
	"clusterID cannot be changed": {`{"clusterID":"c1","mode":"Observe"}`, `{"clusterID":"c2"}`},
	"clusterID cannot be":         {`{"mode":null}`, `{"clusterID":null}`},
	"regionID cannot be changed":  {`{"regionID":"cn-hangzhou","vpcID":"other"}`, `{"regionID":"cn-beijing"}`},
}

func TestEachClusterRuleAcceptsAndRejects(t *testing.T) {
	namespace := env.Namespace(t)
	for message, c := range clusterRules {
		if _, err := createCluster(t, namespace, c.accept); err != nil {
			t.Errorf("%s: %v", c.accept, err)
		}
		if _, err := createCluster(t, namespace, c.reject); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", c.reject, err, message)
		}
	}
}

func TestAClustersIdentityCanBeSetButNotChanged(t *testing.T) {
	cluster, err := createCluster(t, env.Namespace(t), `{}`)
	if err != nil {
		t.Fatal(err)
	}
	patch := func(spec string) error {
		return env.Client.Patch(context.Background(), cluster, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
	}
	if err := patch(`{"clusterID":"c1"}`); err != nil {
		t.Fatal(err)
	}
	for message, c := range clusterEdits {
		if err := patch(c.accept); err != nil {
			t.Errorf("%s: %v", c.accept, err)
		}
		if err := patch(c.reject); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", c.reject, err, message)
		}
	}
}

func TestClusterValuesFromRealManifestsAreAccepted(t *testing.T) {
	namespace := env.Namespace(t)
	for _, spec := range []string{
		`kubernetesVersion: "1.34"`, `kubernetesVersion: v1.34.1`, `kubernetesVersion: 1.34.1-aliyun.1`,
		`name: Prod_生产-1`, `nodeCIDRMask: "26"`, `podVSwitchIDs: [vsw-a, vsw-a]`, `tags: {example.com/team: web, empty: ""}`,
		`addons: [{name: a, version: ""}, {name: b, config: {nested: {list: [1, true]}}}, {name: c, config: '{"a": 1}'}, {name: d, config: null}]`,
		`autoscaler: {utilizationThreshold: 0.7, gpuUtilizationThreshold: "0.70", coolDownDuration: 10m, scanInterval: "30", priorities: {10: [asg-1]}}`,
		`{serviceCIDR: "172.21.0.0/20,fd00::/112", containerCIDR: "", extraSANs: [], timezone: null}`,
		`kubeconfig: {secretName: prod, argoCDSecretName: prod-argo, endpoint: Private, lifetimeMinutes: 15}`,
	} {
		if _, err := createCluster(t, namespace, spec); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func TestAMistypedClusterIsRefusedByField(t *testing.T) {
	namespace := env.Namespace(t)
	for spec, field := range map[string]string{
		`kubernetesVersion: 1.30`:                               "spec.kubernetesVersion",
		`kubernetesVersion: latest`:                             "spec.kubernetesVersion",
		`regionID: example.com/`:                                "spec.regionID",
		`clusterID: ../c1`:                                      "spec.clusterID",
		`nodeCIDRMask: 4294967322`:                              "spec.nodeCIDRMask",
		`serviceCIDR: 172.21.0.0`:                               "spec.serviceCIDR",
		`vswitchIDs: []`:                                        "spec.vswitchIDs",
		`vswitchIds: [vsw-a]`:                                   "spec.vswitchIds",
		`tags: {cost-centre: 42}`:                               "spec.tags.cost-centre",
		`controlPlaneLogTTL: 0`:                                 "spec.controlPlaneLogTTL",
		`controlPlaneConfig: {size: 4294967296}`:                "spec.controlPlaneConfig.size",
		`addons: [{name: a}, {name: a}]`:                        "spec.addons[1]",
		`addons: [{name: "a]"}]`:                                "spec.addons[0].name",
		`autoscaler: {scanInterval: 20s}`:                       "spec.autoscaler.scanInterval",
		`deleteOptions: [{resourceType: SLB, deleteMode: "x"}]`: "spec.deleteOptions[0].deleteMode",
		`kubeconfig: {lifetimeMinutes: 5}`:                      "spec.kubeconfig.lifetimeMinutes",
	} {
		if _, err := createCluster(t, namespace, spec); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v, want a refusal that names %s", spec, err, field)
		}
	}
}

func TestANewClusterKeepsEmptyValuesAndGainsNoCloudField(t *testing.T) {
	cluster, err := createCluster(t, env.Namespace(t), `{tags: {}, extraSANs: [], deletionProtection: false}`)
	if err != nil {
		t.Fatal(err)
	}
	const want = "deletionProtection: false\nextraSANs: []\nmode: Manage\nregionID: cn-hangzhou\ntags: {}\n"
	if got, _ := yaml.Marshal(cluster.Spec); string(got) != want || cluster.Status.ObservedGeneration != -1 {
		t.Errorf("observedGeneration %d, spec:\n%s", cluster.Status.ObservedGeneration, got)
	}
}

func TestTheClusterSamplesApply(t *testing.T) {
	samples, _ := filepath.Glob(testenv.Path("config/samples/cluster-*.yaml"))
	if len(samples) < 3 {
		t.Fatalf("found only %v", samples)
	}
	if _, err := env.Kubectl("apply", "--validate=strict", "--namespace", env.Namespace(t), "--filename", strings.Join(samples, ",")); err != nil {
		t.Error(err)
	}
}
