package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func bounds(low, high int) string {
	return fmt.Sprintf("{scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: %d, maxInstances: %d}}", low, high)
}

func (s poolSite) autoscale(nodes int) {
	s.Must(s.Sim.Autoscale(s.CloudPool("web").ID, nodes))
	s.RunFor(2 * s.Poll)
}

func TestStatusFollowsTheAutoscalerWithNoWrite(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle(bounds(1, 10))
		s.expectCalls(s.Writes(func() {
			for _, nodes := range []int{1, 6, 2} {
				s.autoscale(nodes)
				status := s.Pool("web").Status
				s.expect("total, ready and desired nodes", []int32{*status.TotalNodes, *status.ReadyNodes, *status.DesiredNodes}, []int{nodes, nodes, 1})
			}
		}))
	})
}

func TestAPoolGoesFromFixedToAutoscaledAndBack(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle("scalingGroup: {desiredSize: 2}")
		s.expectCalls(s.settle(bounds(1, 5)), modifyPool)
		s.autoscale(4)
		writes := s.settle("{scalingGroup: {desiredSize: 3}, autoScaling: {enable: false}}")
		s.expect("the first write", []string{acksim.Document(writes[0].Body).Get("auto_scaling.enable"), acksim.Document(writes[0].Body).Get("scaling_group")}, []string{"false", "null"})
		s.expect("refused writes", slices.ContainsFunc(s.Sim.Writes(), func(c acksim.Call) bool { return !c.Accepted }), false)
		s.expect("nodes and size", []any{len(s.nodes()), s.stored("scaling_group.desired_size")}, []any{3, 3})
		s.AssertAtRest()
	})
}

func TestTurningAutoscalingOffWithNoSizeKeepsTheNodes(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle(bounds(1, 10))
		s.autoscale(6)
		s.expectCalls(s.settle("{scalingGroup: {desiredSize: null}, autoScaling: {enable: false}}"), modifyPool)
		s.expect("nodes", len(s.nodes()), 6)
		s.AssertAtRest()
	})
}

func TestAResizeCarriesTheSizeAlone(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		const busy = "kubernetesConfig: {userData: echo, cmsEnabled: true, unschedulable: true}"
		s.settle(busy, "scalingGroup: {desiredSize: 3}")
		writes := s.settle(busy, "scalingGroup: {desiredSize: 4}")
		s.expectCalls(writes, modifyPool)
		s.expect("the request", writes[0].Body, `{"scaling_group":{"desired_size":4}}`)
	})
}

func TestEmptyingOrDroppingTheLastEntryClearsItInOneWrite(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		const spot = "scalingGroup: {spotStrategy: SpotAsPriceGo, multiAZPolicy: BALANCE}"
		for _, c := range []struct{ overlay, full, empty, path string }{
			{"kubernetesConfig: {labels: %s}", "{tier: web}", "{}", "kubernetes_config.labels"},
			{"kubernetesConfig: {taints: %s}", "[{key: web, effect: NoSchedule}]", "[]", "kubernetes_config.taints"},
			{"kubernetesConfig: {userData: %s}", "web", `""`, "kubernetes_config.user_data"},
			{"scalingGroup: {tags: %s}", "{team: web}", "{}", "scaling_group.tags"},
			{"scalingGroup: {spotPriceLimit: %s}", "[{instanceType: ecs.g7.xlarge, priceLimit: 1}]", "[]", "scaling_group.spot_price_limit"},
		} {
			for _, empty := range []string{c.empty, "null"} {
				s.settle(spot)
				before := s.stored(c.path)
				s.settle(spot, fmt.Sprintf(c.overlay, c.full))
				s.expect(c.path+" was set", s.stored(c.path) != before, true)
				s.expectCalls(s.settle(spot, fmt.Sprintf(c.overlay, empty)), modifyPool)
				s.expect(c.path, slices.Contains([]string{before, "[]", `""`, "null"}, s.stored(c.path)), true)
			}
		}
		s.expect("the owner tag is kept", s.CloudPool("web").Tags[v1alpha1.OwnerTag] != "", true)
		s.AssertAtRest()
	})
}

func TestAnEmptyPoolIsReadyAndADroppedScalarKeepsItsValue(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle("scalingGroup: {keyPair: ops}")
		s.settle("scalingGroup: {desiredSize: 0}")
		s.expect("nodes, size and key pair", []any{len(s.nodes()), s.stored("scaling_group.desired_size"), s.stored("scaling_group.key_pair")}, []any{0, 0, `"ops"`})
		s.AssertAtRest()
	})
}

func TestAnIgnoredFieldIsSentAtCreationAndNeverAgain(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		const ignore = "ignoreFields: [kubernetesConfig.labels, scalingGroup.systemDiskSize]"
		s.settle(ignore, "kubernetesConfig: {labels: {tier: web}}")
		s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, `{"scaling_group": {"system_disk_size": 200}}`))
		s.expectCalls(s.settle(ignore))
		s.expectCalls(s.settle("scalingGroup: {systemDiskSize: 200}"))
		s.expect("labels", s.nodes()[0].Labels, map[string]string{"tier": "web"})
	})
}

func TestSectionsThatACKReplacesKeepWhatTheConsoleSet(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle(bounds(1, 3), "{management: {enable: true}, nodeConfig: {kubeletConfiguration: {maxPods: 64}}}")
		s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, `{"auto_scaling": {"is_bond_eip": true}, "management": {"auto_vul_fix": false},
			"node_config": {"kubelet_configuration": {"registryBurst": 7}}}`))
		s.settle(bounds(1, 4), "{management: {enable: true, autoRepair: false}, nodeConfig: {kubeletConfiguration: {maxPods: 32}}}")
		s.expect("what the console set", []string{
			s.stored("auto_scaling.is_bond_eip"), s.stored("management.auto_vul_fix"), s.stored("node_config.kubelet_configuration.registryBurst"),
		}, []string{"true", "false", "7"})
	})
}

func TestANewNoExecuteTaintReachesExistingNodesOnlyWhenAsked(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		const evicts = "kubernetesConfig: {taints: [{key: drain, effect: NoExecute}]}"
		s.settle()
		s.settle("kubernetesConfig: {labels: {a: b}, taints: [{key: soft, effect: NoSchedule}]}")
		s.expect("labels and taints", []any{s.nodes()[0].Labels, len(s.nodes()[0].Taints)}, []any{map[string]string{"a": "b"}, 1})
		s.settle("{kubernetesConfig: {labels: {a: c}, taints: [{key: soft, effect: NoSchedule}]}, updatePolicy: {updateNodes: false}}")
		s.expect("the label with updateNodes false", s.nodes()[0].Labels["a"], "b")

		evicting := func() bool {
			return slices.ContainsFunc(s.nodes()[0].Taints, func(taint acksim.Taint) bool { return taint.Effect == "NoExecute" })
		}
		s.settle(evicts, "kubernetesConfig: {labels: {a: d}}")
		s.Restart()
		s.settle(evicts, "kubernetesConfig: {labels: {a: e}}")
		s.expect("the pool has the taint and its node has not", []bool{strings.Contains(s.stored("kubernetes_config.taints"), "NoExecute"), evicting()}, []bool{true, false})
		s.expect("an Event says so", slices.ContainsFunc(s.Events, func(e rig.Event) bool { return e.Reason == "NewNodesOnly" }), true)

		s.settle(evicts, "{kubernetesConfig: {labels: {a: f}}, updatePolicy: {updateNodes: true}}")
		s.expect("the node has the taint when asked", evicting(), true)
	})
}

func TestNodeConfigGoesOneNodeAtATimeUnlessThePolicySaysMore(t *testing.T) {
	s := newPoolSite(t, acksim.Switches{})
	s.settle()
	for want, policy := range map[int]string{1: "{}", 3: "updatePolicy: {maxParallelism: 3}"} {
		writes := s.settle(policy, fmt.Sprintf("nodeConfig: {kubeletConfiguration: {maxPods: %d0}}", want))
		s.expectCalls(writes, "ModifyNodePoolNodeConfig")
		s.expect("parallelism", acksim.Document(writes[0].Body).Get("rolling_policy.max_parallelism"), want)
	}
}

func TestADroppedComponentIsRemovedAndAnUndeclaredOneStays(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		s.settle()
		pool := s.CloudPool("web")
		s.Must(s.Sim.PatchPool(pool.ID, `{"node_components": [{"name": "theirs", "version": "1"}]}`))
		s.expectCalls(s.settle("nodeComponents: [{name: ours}]"), "InstallNodePoolComponents")
		s.expectCalls(s.settle(), "DeleteNodePoolComponentInstance")
		components := s.stored("node_components")
		s.expect("theirs and ours", []bool{strings.Contains(components, "theirs"), strings.Contains(components, "ours")}, []bool{true, false})
	})
}

func TestAChangedSecretIsNoticedAndNothingOfItIsStored(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		const login = "scalingGroup: {loginPasswordSecretRef: {name: values, key: first}}"
		s.settle(login)
		s.Restart()
		s.AssertAtRest()
		records := func() string { return fmt.Sprint(s.Pool("web").Annotations) }
		first := records()
		for _, password := range []string{"Passw0rd-other", "Passw0rd-first"} {
			s.expectCalls(s.Writes(func() {
				s.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: values}\nstringData: {first: " + password + "}")
				s.RunFor(s.Poll)
			}), modifyPool)
			s.expect("the password", s.stored("scaling_group.login_password"), `"`+password+`"`)
		}
		// Were the record a function of the password, guesses could be tried against it.
		s.expect("the same password gives the same record", records() == first, false)
		s.expect("it shows", strings.Contains(fmt.Sprint(s.Pool("web"), s.Events, s.Logs()), "Passw0rd"), false)
	})
}

func TestAChangeThatACKDropsIsNamedWhileOthersLand(t *testing.T) {
	s := newPoolSite(t, acksim.Switches{})
	s.settle()
	s.Apply(oneNodeWeb("{scalingGroup: {desiredSize: 2, spotStrategy: SpotAsPriceGo}, kubernetesConfig: {labels: {a: b}}}"))
	s.AwaitStalled("web", v1alpha1.ReasonNotStored, "scalingGroup.spotStrategy")
	s.RunFor(s.Poll)
	s.expect("nodes and label", []any{len(s.nodes()), s.nodes()[0].Labels["a"]}, []any{2, "b"})
	s.AssertAtRest()
}

func TestACKsConditionsAndNodeErrorsShowInStatus(t *testing.T) {
	s := newPoolSite(t, acksim.Switches{})
	s.settle()
	s.Sim.FailJoins(acksim.JoinFailure{Message: "the kubelet did not start"})
	s.Apply(oneNodeWeb("scalingGroup: {desiredSize: 2}"))
	s.AwaitStalled("web", v1alpha1.ReasonNodesNotReady, "the kubelet did not start")
	status := s.Pool("web").Status
	s.expect("node errors", status.NodeErrors, []v1alpha1.NodeError{{InstanceID: s.nodes()[1].InstanceID, Message: "the kubelet did not start"}})
	s.expect("ACK's condition", status.CloudConditions[0].Type, "ImageUpgradeReady")
}

func TestValuesFromRealManifestsAreCreatedInOneCallAndRest(t *testing.T) {
	onEitherSite(t, func(s poolSite) {
		specs := []string{
			"{}", // no login method, and neither size nor autoscaling
			"{name: Web_Pool, scalingGroup: {systemDiskSize: 20, internetMaxBandwidthOut: 0, systemDiskPerformanceLevel: '', tags: {example.com/team: web}}}",
			"scalingGroup: {dataDisks: [{device: /dev/vdb, size: 40, performanceLevel: ''}], vswitchIDs: [vsw-a, vsw-a]}",
			"kubernetesConfig: {taints: [{key: spot, effect: NoSchedule}], userData: yum -y update, preUserData: YWJjZA==}",
			"scalingGroup: {platform: AliyunLinux, imageType: AliyunLinux3, imageID: aliyun_3_x64_20G_alibase_20260101.vhd}",
			"scalingGroup: {spotStrategy: SpotWithPriceLimit, spotPriceLimit: [{instanceType: ecs.g7.xlarge, priceLimit: 0.7}]}",
		}
		apply := func() {
			for i, spec := range specs {
				s.Apply(rig.PoolYAML(fmt.Sprint("pool-", i), spec))
				s.AwaitReady()
			}
			s.AssertAtRest()
		}
		s.expectCalls(s.Writes(apply), slices.Repeat([]string{"CreateClusterNodePool"}, len(specs))...)
		s.expect("user data that is valid base64", s.CloudPool("pool-3").Stored.Get("kubernetes_config.pre_user_data"), `"WVdKalpBPT0="`)
		specs[5] = strings.Replace(specs[5], "0.7", `"0.70"`, 1)
		s.expectCalls(s.Writes(apply))
	})
}

func TestRemovingALabelWarnsThatNodesMayKeepIt(t *testing.T) {
	s := newPoolSite(t, acksim.Switches{})
	s.settle("kubernetesConfig: {labels: {a: b}}")
	warned := func() bool {
		return slices.ContainsFunc(s.Events, func(e rig.Event) bool { return strings.Contains(e.Message, "on existing nodes (a)") })
	}
	s.settle("kubernetesConfig: {labels: {a: c, d: e}}")
	s.expect("warned of an edit that removes nothing", warned(), false)
	s.settle("kubernetesConfig: {labels: {d: e}}")
	s.expect("warned", warned(), true)
}
