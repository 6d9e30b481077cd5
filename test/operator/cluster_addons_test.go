package operator

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestAnAddonIsInstalledConfiguredUpgradedAndRemovedOnceEach(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		settleCluster(r)
		r.Must(r.Sim.SetAddon(cloudCluster(r, "prod").ID, "foreign", "", ""))
		for _, step := range []struct{ addons, action, holds string }{
			{`[{name: a, version: v1.0.0, config: {keep: 1, size: 1}}]`, "InstallClusterAddons", `"v1.0.0" 1 1`},
			{`[{name: a, version: v1.0.0, config: '{"size": 2}'}]`, "ModifyClusterAddon", `"v1.0.0" 1 2`},
			{`[{name: a, version: v1.2.0, config: {size: 3}}]`, "UpgradeClusterAddons", `"v1.2.0" 1 3`},
			{`[{name: a, version: v1.1.0}]`, "", `"v1.2.0" 1 3`},
			{`null`, "UnInstallClusterAddons", `null null null`},
		} {
			expectCalls(r, settleCluster(r, "addons: "+step.addons), strings.Fields(step.action)...)
			r.AssertAtRest()
			got := cloudValue(r, "prod", "addons.a.version") + " " + cloudValue(r, "prod", "addons.a.config.keep") + " " + cloudValue(r, "prod", "addons.a.config.size")
			if got != step.holds {
				t.Errorf("%s: the add-on has %s, want %s", step.addons, got, step.holds)
			}
		}
		if cloudValue(r, "prod", "addons.foreign") == "null" || len(r.Cluster("prod").Status.ManagedPaths) > 0 {
			t.Errorf("add-ons %v, managed paths %v", cloudCluster(r, "prod").Addons, r.Cluster("prod").Status.ManagedPaths)
		}
	})
}

func TestDroppingTheNetworkPluginOrDNSFromTheSpecLeavesThemRunning(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	const terway = `{containerCIDR: null, podVSwitchIDs: [vsw-p]}`
	settleCluster(r, terway, `addons: [{name: terway-eniip, config: {NetworkPolicy: "true"}}, {name: coredns, config: {replicas: 3}}]`)
	expectCalls(r, settleCluster(r, terway))
	expectCalls(r, r.Writes(func() {
		r.Apply(rig.ClusterYAML("prod", terway, `addons: [{name: terway-eniip, disabled: true}, {name: flannel}]`))
		r.AwaitStalled("prod", v1alpha1.ReasonCreateOnlyField, "addons[flannel]", "addons[terway-eniip]")
		r.AssertAtRest()
	}))
}

func TestAnAddonDeclaredOnlyWhileObservingIsNeverRemoved(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	id := r.ObserveCluster("prod", `{"addons":[{"name":"a","config":"{\"token\":\"old-s3cret\"}"}]}`)
	r.Apply(rig.AdoptedClusterYAML("prod", id, `{mode: Observe, addons: [{name: a, config: {token: new-s3cret}}]}`))
	r.AwaitReady()
	status, err := json.Marshal(r.Cluster("prod").Status)
	r.Must(err)
	if shown := fmt.Sprint(string(status), r.Events, r.Logs()); !strings.Contains(shown, "addons[a].config") || strings.Contains(shown, "s3cret") {
		t.Errorf("status, Events and log: %s", shown)
	}
	expectCalls(r, r.Writes(func() {
		r.Apply(rig.AdoptedClusterYAML("prod", id))
		r.AwaitReady()
		r.AssertAtRest()
	}), "ModifyClusterTags")
}

func TestAnAddonThatFailsToInstallIsNamedAndHoldsNoOtherBack(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r)
	r.Sim.FailTasks(acksim.TaskFailure{Action: "InstallClusterAddons", Count: 1, Message: "no room for its pods"})
	r.Apply(rig.ClusterYAML("prod", `addons: [{name: a}, {name: b}]`))
	r.AwaitStalled("prod", v1alpha1.ReasonTaskFailed, "addons[a]", "no room for its pods")
	r.AwaitReady()
	var order []string
	for _, call := range r.Sim.Calls("InstallClusterAddons") {
		order = append(order, call.Body)
	}
	if got := strings.Join(strings.Fields(strings.Join(order, " ")), ""); got != `[{"name":"a"}][{"name":"b"}][{"name":"a"}]` {
		t.Errorf("installed %s", got)
	}
}

func TestAnAddonsConfigIsSetBackAndKeepsTheKeysOfOthers(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		settleCluster(r, `addons: [{name: a, version: "", config: {limits: {cpu: 1}}}]`)
		r.Must(r.Sim.SetAddon(cloudCluster(r, "prod").ID, "a", "", `{"theirs":true,"limits":{"cpu":9,"memory":2}}`))
		r.Annotate(r.Cluster("prod"), v1alpha1.ReconcileRequestedAnnotation, "now")
		expectCalls(r, r.Writes(func() { r.RunFor(2 * r.Poll) }), "ModifyClusterAddon")
		if limits, theirs := cloudValue(r, "prod", "addons.a.config.limits"), cloudValue(r, "prod", "addons.a.config.theirs"); limits != `{"cpu":1,"memory":2}` || theirs != "true" {
			t.Errorf("limits %s, theirs %s", limits, theirs)
		}
		r.AssertAtRest()
	})
}

func TestTheAutoscalerAndItsAddonsEntryShareOneConfig(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		settleCluster(r, `{autoscaler: {scanInterval: 15s}, addons: [{name: goatscaler, config: {LogLevel: 4}}]}`)
		r.AssertAtRest()
		if got := cloudValue(r, "prod", "addons.goatscaler.config.ScanInterval") + cloudValue(r, "prod", "addons.goatscaler.config.LogLevel"); got != `"15s"4` {
			t.Errorf("the scaler has %s", got)
		}
	})
}
