package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestPoolsAppliedBeforeTheirClusterAreEachCreatedOnce(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		r.Sim.Inject(acksim.Fault{Action: createPool, Status: 400, Code: "InvalidStatus.Forbidden", Message: "the cluster is busy", Count: 4})
		r.Apply(sized("a", 1), sized("b", 2), sized("c", 3), rig.ClusterYAML("prod"))
		r.AwaitReady()
		wantEqual(r, "clusters created", accepted(r, createCluster), 1)
		wantEqual(r, "pools created", accepted(r, createPool), 3)
		r.AssertAtRest()
	})
}

func TestALostCreateReplyMakesOneResource(t *testing.T) {
	for name, fault := range map[string]acksim.Fault{
		"lost after the effect":     {Kind: acksim.FaultLostReply},
		"dropped before the effect": {Kind: acksim.FaultDrop},
		"5xx after the effect":      {Status: 500, AfterEffect: true},
		"empty success":             {Kind: acksim.FaultEmpty, Status: 200},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Sim.SetListLag(90 * time.Second)
			for _, fault.Action = range []string{createCluster, createPool} {
				fault.Count = 1
				r.Sim.Inject(fault)
			}
			r.Apply(rig.ClusterYAML("prod"), sized("web", 1))
			r.AwaitReady()
			r.RunFor(10 * time.Minute)
			wantEqual(r, "clusters", len(r.Sim.Clusters()), 1)
			wantEqual(r, "pools", len(r.Sim.Pools("")), 1)
		})
	}
}

func TestDeletingDuringAnUnclearCreateLeaksNothing(t *testing.T) {
	r := newRig(t)
	r.ObserveCluster("prod", "")
	r.Sim.SetListLag(time.Minute)
	r.Sim.Inject(acksim.Fault{Action: createPool, Kind: acksim.FaultLostReply})
	r.Apply(sized("web", 1))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonConfirmingCreate)
	r.Delete(sized("web", 1))
	r.AwaitGone("web")
	wantEqual(r, "pools", len(r.Sim.Pools("")), 0)
}

func TestTheControlPlaneGoesFirstAndAPoolDoesOneThingAtATime(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{CreateAnyVersion: true}})
	r.Apply(rig.ClusterYAML("prod", `kubernetesVersion: "1.33"`), rig.PoolYAML("web", "autoScaling: {enable: true, minInstances: 1, maxInstances: 3}"))
	r.AwaitReady()
	wantWrites(r, func() {
		r.Apply(sized("web", 2, `{kubernetesVersion: "1.34", autoScaling: {enable: false}}`), rig.ClusterYAML("prod", `kubernetesVersion: "1.34"`))
		r.AwaitReady()
	}, "UpgradeCluster", modifyPool, modifyPool, "UpgradeClusterNodepool")
}

func TestAPoolThatFailedForLackOfStockIsCuredByAnotherType(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		cluster := r.ObserveCluster("prod", "")
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
		r.AfterPass = func(controller.Ref) {
			if pools := len(r.Sim.Pools(cluster)); pools > 1 {
				r.T.Fatalf("%d pools", pools)
			}
		}
		wantWrites(r, func() {
			r.Apply(sized("web", 2))
			r.AwaitStalled("web", v1alpha1.ReasonResourceFailed, "NoStock")
			r.RunFor(20 * time.Minute)
		}, createPool)
		wantEqual(r, "id", r.Pool("web").Status.NodePoolID, r.Sim.Pools(cluster)[0].ID)

		r.Apply(sized("web", 2, "scalingGroup: {instanceTypes: [ecs.g7.xlarge, ecs.c7.xlarge]}"))
		r.Within(5*time.Minute, func() error { return r.Has(v1alpha1.ConditionReady) })
		r.Delete(sized("web", 2))
		r.AwaitGone("web")
		wantEqual(r, "pools", len(r.Sim.Pools(cluster)), 0)
	})
}

func TestAFailedPoolHealsWhenStockReturns(t *testing.T) {
	r := newRig(t)
	r.ObserveCluster("prod", "")
	r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
	r.Apply(sized("web", 2))
	r.AwaitStalled("web", v1alpha1.ReasonResourceFailed)
	r.Must(r.Sim.SetStock("ecs.g7.xlarge", true))
	r.AwaitReady()
	wantEqual(r, "pools", len(r.Sim.Pools("")), 1)
}

// Node settings follow the create in a call of their own. If ACK refuses that, the failed pool is made again at once.
func TestAFailedPoolWithNodeSettingsIsRemadeEverMoreSlowlyAndHeals(t *testing.T) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
		r := rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches}})
		r.ObserveCluster("prod", "")
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
		r.Apply(sized("web", 2, sysctls))
		r.RunFor(time.Hour)
		r.AwaitStalled("web", v1alpha1.ReasonTaskFailed, "NoStock")
		if made := accepted(r, "CreateClusterNodePool"); made < 3 && !switches.FailedPoolsAcceptWrites {
			t.Errorf("the pool was made %d times in the first hour; want at least 3", made)
		}
		earlier := len(r.Sim.Writes())
		r.RunFor(time.Hour)
		// A try takes three writes, and by now tries are half an hour apart.
		if writes := len(r.Sim.Writes()) - earlier; writes > 2*3 {
			t.Errorf("the second hour has %d writes; want at most those of two tries", writes)
		}
		r.Must(r.Sim.SetStock("ecs.g7.xlarge", true))
		r.AwaitReady()
		wantEqual(r, "pools", len(r.Sim.Pools("")), 1)
		wantEqual(r, "nodes", len(r.CloudPool("web").Nodes), 2)
	})
}

func TestAMissingRoleIsNamedAndHealsWithNoEdit(t *testing.T) {
	for role, stalls := range map[string]string{acksim.RoleDefault: "prod", acksim.RoleManaged: "prod", acksim.RoleLifecycleHook: "web"} {
		t.Run(role, func(t *testing.T) {
			r := newRig(t)
			r.Sim.RevokeRole("", role)
			r.Apply(rig.ClusterYAML("prod"), sized("web", 1))
			r.AwaitStalled(stalls, v1alpha1.ReasonAccessDenied, role)
			r.RunFor(10 * time.Minute)
			r.Sim.GrantRole("", role)
			r.Within(7*time.Minute, func() error { return r.Has(v1alpha1.ConditionReady) })
		})
	}
}

func TestAutoRepairNamesTheAddonThatItNeeds(t *testing.T) {
	r := newRig(t)
	cluster := r.ObserveCluster("prod", "")
	r.Apply(sized("web", 1, "management: {enable: true}"))
	r.AwaitStalled("web", v1alpha1.ReasonRefused, "ack-node-problem-detector")
	r.Must(r.Sim.SetAddon(cluster, "ack-node-problem-detector", "", ""))
	r.AwaitReady()
}

func TestMissingNodesAreAwaitedAndNotOrderedAgain(t *testing.T) {
	t.Run("never join", func(t *testing.T) {
		eitherWay(t, func(_ *testing.T, r *rig.Rig) {
			readyPool(r, 3)
			r.Sim.FailJoins(acksim.JoinFailure{Message: "kubelet did not start"})
			wantWrites(r, func() {
				r.Apply(sized("web", 5))
				r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForNodes, "3 of 5")
				r.AwaitStalled("web", v1alpha1.ReasonNodesNotReady, "3 of 5", "kubelet did not start")
				wantEqual(r, "node errors", len(r.Pool("web").Status.NodeErrors), 2)
				r.AssertAtRest()
				r.Sim.AllowJoins()
				r.AwaitReady()
			}, modifyPool)
		})
	})
	t.Run("out of stock", func(t *testing.T) {
		eitherWay(t, func(_ *testing.T, r *rig.Rig) {
			readyPool(r, 3)
			r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
			wantWrites(r, func() {
				r.Apply(sized("web", 5))
				r.AwaitStalled("web", v1alpha1.ReasonTaskFailed, "3 of 5", "NoStock")
				r.RunFor(time.Hour)
				r.Must(r.Sim.SetStock("ecs.g7.xlarge", true))
				r.AwaitReady()
			}, modifyPool)
			wantEqual(r, "setbacks", len(r.Pool("web").Status.Setbacks), 0)
		})
	})
}

func TestAFailedUpgradeIsRetriedSlowlyAcrossRestarts(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod", `kubernetesVersion: "1.33"`))
	r.AwaitReady()
	r.Sim.FailTasks(acksim.TaskFailure{Action: "UpgradeCluster", Code: "PrecheckFailed", Message: "deprecated APIs in use"})
	r.Apply(rig.ClusterYAML("prod", `kubernetesVersion: "1.34"`))
	r.AwaitStalled("prod", v1alpha1.ReasonTaskFailed, "deprecated APIs in use")
	for range 12 {
		r.Restart()
		r.RunFor(5 * time.Minute)
	}
	if tries := accepted(r, "UpgradeCluster"); tries < 2 || tries > 3 {
		t.Errorf("%d tries in an hour, want 2 or 3", tries)
	}
}

func TestAWriteWithNoTaskIsFollowedOnTheResource(t *testing.T) {
	for name, fault := range map[string]acksim.Fault{
		"no task id":   {Action: modifyPool, Kind: acksim.FaultNoTaskID},
		"empty body":   {Action: modifyPool, Kind: acksim.FaultEmpty, Status: 200},
		"unknown task": {Action: "DescribeTaskInfo", Kind: acksim.FaultEmpty, Status: 404},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			readyPool(r, 1)
			r.Sim.ResetCalls()
			r.Sim.Inject(fault)
			wantWrites(r, func() { r.Apply(sized("web", 2)); r.AwaitReady(); r.AssertAtRest() }, modifyPool)
			if fault.Action == modifyPool {
				wantEqual(r, "task reads", len(r.Sim.Calls("DescribeTaskInfo")), 0)
			}
		})
	}
}

func TestALostReplyDoesNotMakeReadyWhileACKIsAtWork(t *testing.T) {
	for name, edit := range map[string]struct{ action, manifest string }{
		"labels":       {modifyPool, sized("web", 2, "kubernetesConfig: {labels: {tier: web}}")},
		"kubelet":      {"ModifyNodePoolNodeConfig", sized("web", 2, "nodeConfig: {kubeletConfiguration: {maxPods: 64}}")},
		"size cut":     {"RemoveNodePoolNodes", sized("web", 1)},
		"cluster name": {"ModifyCluster", rig.ClusterYAML("prod", "name: renamed")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, env, rig.Options{Sim: acksim.Options{TaskDuration: time.Minute, Switches: acksim.Switches{ChangesShowAtOnce: true}}})
			r.Apply(rig.ClusterYAML("prod"), sized("web", 2))
			r.AwaitReady()
			r.Sim.Inject(acksim.Fault{Action: edit.action, Kind: acksim.FaultLostReply, Count: 1})
			wantWrites(r, func() { r.Apply(edit.manifest); r.AwaitReady() }, edit.action)
			wantEqual(r, "the pool's state", r.CloudPool("web").State, "active")
			wantEqual(r, "the cluster's state", r.Sim.Clusters()[0].State, "running")
			r.AssertAtRest()
		})
	}
}

func TestReadyHoldsThroughARestartUnderThrottling(t *testing.T) {
	r := newRig(t)
	cluster := r.ObserveCluster("prod", "")
	for i := range 100 {
		name := fmt.Sprint("pool-", i)
		r.Apply(rig.AdoptedPoolYAML(name, seedPool(r, cluster, name, 1), "mode: Observe"))
	}
	r.AwaitReady()
	r.Sim.Inject(acksim.Fault{Kind: acksim.FaultThrottle, Probability: 1.0 / 3, RetryAfter: 700 * time.Millisecond})
	r.Sim.ResetCalls()
	r.Restart()
	kubeWrites := r.KubeWrites
	r.RunFor(30 * time.Minute)
	wantEqual(r, "writes to Kubernetes", r.KubeWrites, kubeWrites)

	var pauses []time.Duration
	calls := r.Sim.Calls()
	for i, call := range calls[:len(calls)-1] {
		if call.Fault == acksim.FaultThrottle {
			pauses = append(pauses, calls[i+1].Time.Sub(call.Time))
		}
	}
	slices.Sort(pauses)
	if pauses[0] < 700*time.Millisecond || len(slices.Compact(pauses)) < 5 {
		t.Errorf("the pauses after throttling were %v, want them varied and no shorter than ACK's hint", pauses)
	}
}

func TestACloudThatCannotBeReadMakesStatusOutOfDate(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	heal := r.Sim.Inject(acksim.Fault{Kind: acksim.FaultHTML})
	kubeWrites := r.KubeWrites
	r.RunFor(2 * r.Poll)
	wantEqual(r, "writes to Kubernetes in a passing fault", r.KubeWrites, kubeWrites)
	for _, name := range []string{"prod", "web"} {
		r.Within(5*r.Poll, func() error { return r.Has(v1alpha1.ConditionReconciling, name) })
	}
	ready := meta.FindStatusCondition(r.Pool("web").Status.Conditions, v1alpha1.ConditionReady)
	wantEqual(r, "Ready", string(ready.Status)+" "+ready.Reason, "False "+v1alpha1.ReasonOutOfDate)
	r.AssertAtRest()
	heal()
	r.Within(2*r.Poll, func() error { return r.Has(v1alpha1.ConditionReady) })
}

func TestARotatedTokenCarriesOnACreate(t *testing.T) {
	r := newRig(t)
	useToken := func(id string) {
		r.Sim.AddKey(acksim.Key{ID: id, Secret: "secret", Token: "token"})
		// With the newlines that files and shell pipes leave.
		r.Apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: alibaba}\nstringData: {%s: \"%s\\n\", %s: \"secret\\r\\n\", %s: token}",
			v1alpha1.AccessKeyIDKey, id, v1alpha1.AccessKeySecretKey, v1alpha1.SecurityTokenKey))
	}
	useToken("STS.first")
	r.Apply(rig.ClusterYAML("prod"), sized("web", 1))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonCreating)
	r.Sim.ExpireTokens()
	r.AwaitStalled("web", v1alpha1.ReasonAccessDenied, "InvalidSecurityToken.Expired")
	useToken("STS.second")
	r.Within(10*time.Second, func() error { return r.Has(v1alpha1.ConditionReady) })
	wantEqual(r, "pools created", accepted(r, createPool), 1)
}

func TestATeamDeclaresPoolsOnThePlatformsCluster(t *testing.T) {
	r := newRig(t)
	cluster, team := r.ObserveCluster("prod", ""), r.AddNamespace()
	guest := "clusterRef: {namespace: " + r.Namespace + "}"
	foreign := seedPool(r, cluster, "platform", 1)
	web := sized(team+"/web", 1, guest)
	wantWrites(r, func() {
		r.Apply(web)
		r.AwaitStalled("web", v1alpha1.ReasonNamespaceNotAllowed, "allowedNamespaces")
	})

	r.Apply(rig.AdoptedClusterYAML("prod", cluster, "{mode: Observe, allowedNamespaces: ["+team+"]}"))
	r.AwaitReady()
	wantEqual(r, "owner", ownerOf(r.CloudPool(team+"/web")), "rig/"+team+"/web")

	adopter := rig.AdoptedPoolYAML(team+"/adopter", foreign, guest, "deletionPolicy: Delete")
	r.Apply(sized("theirs", 1))
	r.AwaitReady("theirs")
	wantWrites(r, func() {
		r.Apply(adopter, sized(team+"/thief", 1, guest, "name: theirs"),
			sized(team+"/peek", 1, guest, "kubernetesConfig: {userDataSecretRef: {name: alibaba, key: "+v1alpha1.AccessKeySecretKey+"}}"))
		r.Annotate(r.Pool(team+"/thief"), v1alpha1.TakeOverAnnotation, ownerOf(r.CloudPool("theirs")))
		r.AwaitStalled("adopter", v1alpha1.ReasonNamespaceNotAllowed, "cannot adopt")
		r.AwaitStalled("thief", v1alpha1.ReasonConflict)
		r.AwaitStalled("peek", v1alpha1.ReasonSecretMissing, team+"/alibaba")
		r.Delete(adopter)
		r.AwaitGone("adopter")

		deleteCredentials(r)
		r.AwaitStalled("web", v1alpha1.ReasonClusterStalled)
	})
	if status := fmt.Sprint(r.Pool(team + "/web").Status.Conditions); strings.Contains(status, "alibaba") {
		t.Errorf("the team's pool names the platform's Secret: %s", status)
	}
}

func TestAnotherAccountLearnsNothingFromASnapshot(t *testing.T) {
	r := newRig(t)
	cluster := readyPool(r, 1)
	r.Sim.AddKey(acksim.Key{ID: "other", Secret: "other-secret", Account: "2000000000000002"})
	r.Apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: other}\nstringData: {%s: other, %s: other-secret}", v1alpha1.AccessKeyIDKey, v1alpha1.AccessKeySecretKey),
		rig.AdoptedClusterYAML("spy", cluster, "{mode: Observe, credentials: {secretRef: {name: other}}}"),
		rig.AdoptedPoolYAML("spy-pool", r.CloudPool("web").ID, "{mode: Observe, clusterRef: {name: spy}}"))
	r.AwaitStalled("spy", v1alpha1.ReasonNotFound)
	r.AwaitStalled("spy-pool", v1alpha1.ReasonClusterStalled)
	if r.Pool("spy-pool").Status.TotalNodes != nil || r.Cluster("spy").Status.CurrentVersion != "" {
		t.Error("another account's objects show the cluster's facts")
	}
	r.AwaitReady("prod", "web")
}

func TestAnEmptySecretIsNotTheOperatorsIdentity(t *testing.T) {
	r := newRig(t)
	r.SetCredentials("", " ")
	r.Apply(rig.ClusterYAML("prod"))
	r.AwaitStalled("prod", v1alpha1.ReasonSecretMissing, v1alpha1.AccessKeyIDKey)
	wantEqual(r, "calls", len(r.Sim.Calls()), 0)
}
