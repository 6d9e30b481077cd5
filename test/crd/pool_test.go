package crd

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

func createPool(t *testing.T, namespace, spec string) (*v1alpha1.NodePool, error) {
	t.Helper()
	pool := &v1alpha1.NodePool{}
	return pool, create(t, pool, namespace, map[string]any{"clusterRef": map[string]any{"name": "prod"}}, spec)
}

// several repeats a format, numbered from 0.
func several(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

// poolRules has, by a part of the message, a spec with %s in it and a value that is taken and one that is refused.
var poolRules = map[string]struct{ spec, accept, reject string }{
	"desiredSize (or count) cannot be combined with autoScaling.enable": {"{scalingGroup: {desiredSize: 0}, autoScaling: {enable: %s}}", "false", "true"},

	"count and scalingGroup.desiredSize disagree": {"{count: 1, scalingGroup: {desiredSize: %s}}", "1", "2"},
	"kubernetesConfig.cpuPolicy and":              {"{kubernetesConfig: {cpuPolicy: static}, nodeConfig: {kubeletConfiguration: {cpuManagerPolicy: %s}}}", "static", "none"},
	"room for 15 tags, labels and taints": {
		"{autoScaling: {enable: true}, scalingGroup: {tags: {a: b}}, kubernetesConfig: {taints: [{key: a, effect: NoSchedule}], labels: {%s}}}",
		several("l%d: x", 13), several("l%d: x", 14),
	},
	"autoScaling.isBondEIP and":             {"{autoScaling: {isBondEIP: true}, scalingGroup: {internetMaxBandwidthOut: %s}}", "0", "5"},
	"minInstances is above maxInstances":    {"autoScaling: {minInstances: 2, maxInstances: %s}", "2", "1"},
	"only one of userData":                  {"kubernetesConfig: {userData: a, %s: YQ==}", "preUserDataBase64", "userDataBase64"},
	"only one of preUserData":               {"kubernetesConfig: {preUserData: a, %s: {name: a, key: b}}", "userDataSecretRef", "preUserDataSecretRef"},
	"upgradeConfig.autoUpgrade disagree":    {"management: {autoUpgrade: true, upgradeConfig: {autoUpgrade: %s}}", "true", "false"},
	"keyPair or loginPasswordSecretRef":     {"scalingGroup: {keyPair: %s, loginPasswordSecretRef: {name: a, key: b}}", "''", "ops"},
	"instanceTypes or instancePatterns":     {"scalingGroup: {instanceTypes: %s, instancePatterns: [{cores: 2}]}", "[]", "[ecs.g7.large]"},
	"PrePaid needs a period":                {"scalingGroup: {instanceChargeType: PrePaid, %s: 1}", "period", "desiredSize"},
	"a period in weeks is 1 to 4":           {"scalingGroup: {instanceChargeType: PrePaid, periodUnit: Week, period: %s}", "4", "5"},
	"socEnabled cannot be combined":         {"scalingGroup: {socEnabled: true, securityHardeningOS: %s}", "false", "true"},
	"cisEnabled and securityHardeningOS":    {"scalingGroup: {cisEnabled: true, securityHardeningOS: %s}", "true", "false"},
	"securityGroupID is not among":          {"scalingGroup: {securityGroupID: %s, securityGroupIDs: [a, b]}", "b", "c"},
	"systemDiskCategory is not among":       {"scalingGroup: {systemDiskCategory: %s, systemDiskCategories: [a, b]}", "b", "c"},
	"platform and imageType name different": {"scalingGroup: {platform: %s, imageType: AliyunLinux3}", "AliyunLinux", "CentOS"},
	"privatePoolOptions or resourcePoolOptions": {
		"scalingGroup: {privatePoolOptions: {matchCriteria: %s}, resourcePoolOptions: {strategy: PrivatePoolFirst}}", "None", "Open",
	},
	"dataDisks and diskInit disagree":      {"scalingGroup: {dataDisks: [{diskName: a, mountTarget: /a}], diskInit: [{diskName: a, mountTarget: %s}]}", "/a", "/b"},
	"core and cores disagree":              {"scalingGroup: {instancePatterns: [{core: 2, cores: %s}]}", "2", "4"},
	"architectures and cpuArchitectures":   {"scalingGroup: {instancePatterns: [{architectures: [X86], cpuArchitectures: [%s]}]}", "X86", "ARM"},
	"minCPUCores is above maxCPUCores":     {"scalingGroup: {instancePatterns: [{minCPUCores: 4, maxCPUCores: %s}]}", "4", "2"},
	"Target needs the id":                  {"scalingGroup: {privatePoolOptions: {matchCriteria: Target, id: %s}}", "eap-1", "''"},
	"PrivatePoolOnly needs privatePoolIDs": {"scalingGroup: {resourcePoolOptions: {strategy: PrivatePoolOnly, privatePoolIDs: %s}}", "[eap-1]", "[]"},
	"each task needs a name of its own": {
		"schedule: {timeZone: UTC, tasks: [{name: a, cron: '@daily', action: Roll}, {name: %s, cron: '@daily', action: Roll}]}", "b", "a",
	},

	"spec.scalingGroup.dataDisks: Too many":     {"scalingGroup: {dataDisks: [%s]}", several("{diskName: d%d}", 10), several("{diskName: d%d}", 11)},
	"spec.scalingGroup.instanceTypes: Too many": {"scalingGroup: {instanceTypes: [%s]}", several("t%d", 10), several("t%d", 11)},
	"spec.scalingGroup.tags: Too many":          {"scalingGroup: {tags: {%s}}", several("t%d: x", 17), several("t%d: x", 18)},
	"spec.scalingGroup.systemDiskSize":          {"scalingGroup: {systemDiskSize: %s}", "20", "19"},
	"spec.scalingGroup.desiredSize":             {"scalingGroup: {desiredSize: %s}", "0", "4294967297"},
	"spec.scalingGroup.vswitchIds":              {"scalingGroup: {%s: [vsw-a]}", "vswitchIDs", "vswitchIds"},
	"spec.kubernetesConfig.taints[0].effect":    {"kubernetesConfig: {taints: [{key: a, %s: NoSchedule}]}", "effect", "value"},
	"spec.kubernetesVersion":                    {"kubernetesVersion: %s", "'1.30'", "1.30"},
	"spec.nodePoolID":                           {"nodePoolID: %s", "np1", "../np1"},
	"gracePeriod":                               {"updatePolicy: {rollSettings: {gracePeriod: %s}}", "10m", "1d"},
}

func TestEachPoolRuleAcceptsAndRejects(t *testing.T) {
	namespace := env.Namespace(t)
	for message, c := range poolRules {
		if _, err := createPool(t, namespace, fmt.Sprintf(c.spec, c.accept)); err != nil {
			t.Errorf("%s: %v", message, err)
		}
		if _, err := createPool(t, namespace, fmt.Sprintf(c.spec, c.reject)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestAPoolsIdentityCanBeSetButNotChanged(t *testing.T) {
	pool, err := createPool(t, env.Namespace(t), `{}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ spec, refusal string }{
		{`{"nodePoolID": "np1"}`, ""},
		{`{"nodePoolID": "np2"}`, "nodePoolID cannot be changed"},
		{`{"nodePoolID": null}`, "nodePoolID cannot be changed or removed"},
		{`{"clusterRef": {"name": "other"}}`, "clusterRef cannot be changed"},
		{`{"clusterRef": {"namespace": "other"}}`, "clusterRef cannot be changed"},
	} {
		err := env.Client.Patch(t.Context(), pool, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+c.spec+`}`)))
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", c.spec, err, c.refusal)
		}
	}
}

func TestAMapThatServerSideApplyEmptiesStaysDeclared(t *testing.T) {
	pool := &v1alpha1.NodePool{}
	pool.Namespace, pool.Name = env.Namespace(t), "web"
	for _, labels := range []string{"{a: b}", "{}"} {
		manifest := "{apiVersion: ack.poolkeeper.dev/v1alpha1, kind: NodePool, metadata: {name: web}, " +
			"spec: {clusterRef: {name: prod}, kubernetesConfig: {labels: " + labels + "}}}"
		if err := env.Client.Patch(t.Context(), pool, client.RawPatch(types.ApplyPatchType, []byte(manifest)), client.FieldOwner("git")); err != nil {
			t.Fatal(err)
		}
	}
	if labels := pool.Spec.KubernetesConfig.Labels; labels == nil || len(labels) > 0 {
		t.Errorf("the labels are %#v, want an empty map", labels)
	}
}

func TestServerSideApplyTakesNullsAndEmptiedSections(t *testing.T) {
	namespace := env.Namespace(t)
	for _, spec := range []string{
		"{clusterRef: {name: prod}, kubernetesConfig: {labels: {a: b}}, nodeComponents: [{name: a}], scalingGroup: {keyPair: ops}}",
		"{clusterRef: {name: prod}, kubernetesConfig: {labels: {}}, nodeComponents: [], scalingGroup: {}}",
		"{clusterRef: {name: prod}, kubernetesConfig: {taints: null}, autoScaling: null, scalingGroup: {keyPair: null, spotPriceLimit: null}, nodePoolID: null}",
	} {
		pool := &v1alpha1.NodePool{}
		pool.Namespace, pool.Name = namespace, "web"
		manifest := "{apiVersion: ack.poolkeeper.dev/v1alpha1, kind: NodePool, metadata: {name: web}, spec: " + spec + "}"
		if err := env.Client.Patch(t.Context(), pool, client.RawPatch(types.ApplyPatchType, []byte(manifest)), client.FieldOwner("git")); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
