package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const describeVersions = "DescribeKubernetesVersionMetadata"

func undeclaredIn(r *rig.Rig) string {
	var pools []string
	for _, pool := range r.Cluster("prod").Status.UndeclaredPools {
		pools = append(pools, fmt.Sprint(pool.Name, ":", pool.Nodes))
	}
	return strings.Join(pools, " ")
}

func supportOf(r *rig.Rig, cluster string) string {
	switch support := r.Cluster(cluster).Status.Support; {
	case support == nil:
		return "not looked up"
	case support.EndsAt == nil:
		return support.Version + " unknown"
	default:
		return support.Version + " " + support.EndsAt.UTC().Format(time.DateOnly)
	}
}

// wantOnlySweeps checks that the operator writes nothing and reads no more than sweeps do, before and after a restart.
func wantOnlySweeps(r *rig.Rig) {
	r.T.Helper()
	r.RunFor(r.Poll)
	for _, call := range quietCalls(r, func() { r.RunFor(5 * r.Poll); r.Restart(); r.RunFor(5 * r.Poll) }) {
		if !slices.Contains([]string{"DescribeClusterDetail", "DescribeClusterNodePools", "DescribeClusterNodePoolDetail", "DescribeClusterNodes"}, call.Action) {
			r.T.Fatalf("called %s at rest", call.Action)
		}
	}
}

func TestAClusterListsThePoolsThatNoObjectDeclares(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig.Rig) {
		id, team, elsewhere := r.ObserveCluster("prod", ""), r.AddNamespace(), r.AddNamespace()
		r.Apply(rig.AdoptedClusterYAML("prod", id, "{mode: Observe, allowedNamespaces: ["+team+"]}"), rig.AdoptedClusterYAML("twin", id, "mode: Observe"))
		legacy, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: id, Body: `{"nodepool_info": {"name": "legacy"}}`, Nodes: 2})
		r.Must(err)
		r.AwaitReady()
		wantEqual(r, "the pool's id", r.Cluster("prod").Status.UndeclaredPools[0].NodePoolID, legacy)

		// Pools come and go, under a list that lags and with a lost reply, and none is ever taken for undeclared.
		steady := true
		r.AfterEachPass(func() {
			if steady {
				wantEqual(r, "undeclared pools", undeclaredIn(r), "legacy:2")
			}
		})
		r.Sim.Inject(acksim.Fault{Action: createPool, Kind: acksim.FaultLostReply, Count: 1})
		own := []string{sized("web", 1), sized(team+"/batch", 1, "clusterRef: {namespace: "+r.Namespace+"}"), sized("api", 1, "clusterRef: {name: twin}")}
		r.Apply(own...)
		r.AwaitReady()
		r.Sim.SetListLag(3 * r.Poll)
		r.Delete(own...)
		r.AwaitGone("web", "batch", "api")
		r.RunFor(5 * r.Poll)
		r.Sim.SetListLag(0)

		// Naming the ids without credentials hides nothing.
		stranger := []string{rig.AdoptedClusterYAML(elsewhere+"/other", id), rig.AdoptedPoolYAML(elsewhere+"/hide", legacy, "clusterRef: {name: other}")}
		r.Apply(stranger...)
		r.AwaitStalled("hide", v1alpha1.ReasonSecretMissing)
		r.RunFor(r.Poll)
		r.Delete(stranger...)
		r.AwaitGone("other", "hide")
		wantOnlySweeps(r)

		// An adoption and a release show without waiting for a sweep.
		steady = false
		shows := func(want string) {
			t.Helper()
			r.RunFor(0)
			wantEqual(r, "undeclared pools", undeclaredIn(r), want)
		}
		r.Apply(rig.AdoptedPoolYAML("old", legacy))
		shows("")
		r.AwaitReady()
		r.Annotate(r.Pool("old"), v1alpha1.ReleaseAnnotation, "true")
		r.Await("old", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
		shows("legacy:2")
		r.Annotate(r.Pool("old"), v1alpha1.ReleaseAnnotation, "")
		shows("")
		r.AwaitReady()
		r.Delete(rig.AdoptedPoolYAML("old", legacy))
		shows("legacy:2")
		r.Must(r.Sim.DeletePool(legacy))
		r.RunFor(r.Poll)
		shows("")
	})
}

func TestAClusterSaysWhenItsVersionLeavesSupport(t *testing.T) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) {
		r := rig.New(t, env, rig.Options{Start: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), Sim: acksim.Options{Switches: switches}})
		r.AfterEachPass(func() {
			if summary := r.Summary(); strings.Contains(summary, "v1.") {
				t.Fatalf("a version has its v in %s", summary)
			}
		})
		settleCluster(r, `kubernetesVersion: "v1.33"`)
		wantEqual(r, "support", supportOf(r, "prod"), "1.33.3-aliyun.1 2026-05-31")
		settleCluster(r, `kubernetesVersion: "v1.34"`)
		wantEqual(r, "support after an upgrade", supportOf(r, "prod"), "1.34.1-aliyun.1 2026-09-30")

		r.ObserveCluster("expired", `{"kubernetes_version": "1.31"}`)
		r.ObserveCluster("superseded", `{"kubernetes_version": "1.35"}`)
		r.Must(r.Sim.OfferVersion("1.35.2-aliyun.1"))
		r.Must(r.Sim.OfferVersion("1.36.1-aliyun.1"))
		r.ObserveCluster("undated", `{"kubernetes_version": "1.36"}`)
		r.AwaitReady()
		expired := "1.31.9-aliyun.1 2025-09-30"
		if switches.RetiredVersionsUnlisted {
			expired = "1.31.9-aliyun.1 unknown"
		}
		wantEqual(r, "an expired version", supportOf(r, "expired"), expired)
		wantEqual(r, "a superseded patch", supportOf(r, "superseded"), "1.35.1-aliyun.1 2027-02-28")
		wantEqual(r, "a version with no date", supportOf(r, "undated"), "1.36.1-aliyun.1 unknown")
		wantOnlySweeps(r)
	})
}

func TestADateThatCannotBeReadStopsNothing(t *testing.T) {
	r := newRig(t)
	policy := rig.Policy(t, "*")
	r.Must(r.Sim.SetPolicy(acksim.DefaultKeyID, strings.Replace(policy, `"cs:`+describeVersions+`",`, "", 1)))
	r.ObserveCluster("prod", `{"kubernetes_version": "1.35"}`)
	forbidStalls(r, "prod", "web")
	r.Apply(sized("web", 1))
	r.AwaitReady()
	wantEqual(r, "support", supportOf(r, "prod"), "1.35.1-aliyun.1 unknown")
	wantEqual(r, "calls", len(r.Sim.Calls(describeVersions)), 1)
	wantOnlySweeps(r)
	wantEvent(r, v1alpha1.ReasonNotChecked, "Allow cs:"+describeVersions)
	wantEqual(r, "Warnings", len(slices.DeleteFunc(slices.Clone(r.Events), func(e rig.Event) bool { return e.Type != "Warning" })), 1)

	r.Must(r.Sim.SetPolicy(acksim.DefaultKeyID, policy))
	r.Annotate(r.Cluster("prod"), v1alpha1.ReconcileRequestedAnnotation, "granted")
	r.RunFor(0)
	wantEqual(r, "support once it is allowed", supportOf(r, "prod"), "1.35.1-aliyun.1 2027-02-28")

	// A server error is tried again, and seldom once it has lasted.
	r.Sim.ResetCalls()
	mend := r.Sim.Inject(acksim.Fault{Action: describeVersions})
	r.ObserveCluster("second", `{"kubernetes_version": "1.35"}`)
	r.RunFor(20 * r.Poll)
	r.Must(r.Has(v1alpha1.ConditionReady))
	wantEqual(r, "support during an outage", supportOf(r, "second"), "not looked up")
	wantEqual(r, "tries", len(r.Sim.Calls(describeVersions)), 5)
	mend()
	r.RunFor(slowRound * r.Poll)
	wantEqual(r, "support after it", supportOf(r, "second"), "1.35.1-aliyun.1 2027-02-28")
}

func TestInstancesThatLeftAPoolOutliveItsObject(t *testing.T) {
	r := newRig(t)
	r.ObserveCluster("prod", "")
	const orphan = "deletionPolicy: Orphan"
	r.Apply(sized("web", 0), sized("kept", 0, orphan))
	r.AwaitReady()
	var want []string
	for _, name := range []string{"kept", "web"} {
		id, err := r.Sim.AttachInstance(r.Pool(name).Status.NodePoolID)
		r.Must(err)
		want = append(want, fmt.Sprint(id, " of ", r.Namespace, "/", name, " false"))
	}
	r.Apply(sized("web", 1), sized("kept", 1, orphan))
	r.AwaitReady()
	// One instance leaves in a cut, and the other with its pool.
	r.Apply(sized("kept", 0, orphan))
	r.AwaitReady()
	listed := func() string {
		var all []string
		for _, instance := range r.Cluster("prod").Status.DetachedInstances {
			all = append(all, fmt.Sprint(instance.InstanceID, " of ", instance.Pool, " ", instance.Leaving))
		}
		return strings.Join(all, "; ")
	}
	r.RunFor(r.Poll)
	wantEqual(r, "instances of pools that stay", listed(), "")

	// The deletion wakes a pool before its cluster, and an orphaned pool's object could go in that one pass.
	r.Delete(rig.PoolYAML("web"), rig.PoolYAML("kept"))
	r.AwaitGone("web", "kept")
	wantOnlySweeps(r)
	wantEqual(r, "instances", listed(), strings.Join(want, "; "))
	wantEqual(r, "instances still billed", len(r.Sim.Unreleased()), 2)
	r.Clock.Step(30 * 24 * time.Hour)
	r.RunFor(r.Poll)
	wantEqual(r, "instances after 30 days", listed(), "")
}

func TestADenialNamesTheSecretButNotToAGuest(t *testing.T) {
	r := newRig(t)
	team, secret := r.AddNamespace(), "the Secret "+r.Namespace+"/alibaba"
	allowOnly(r, rig.MayRead)
	r.Apply(rig.AdoptedClusterYAML("prod", r.ObserveCluster("prod", ""), "{mode: Observe, kubeconfig: {}, allowedNamespaces: ["+team+"]}"),
		sized("web", 1), sized(team+"/batch", 1, "clusterRef: {namespace: "+r.Namespace+"}"))
	r.AwaitStalled("prod", v1alpha1.ReasonKubeconfigFailed, secret)
	r.AwaitStalled("web", v1alpha1.ReasonAccessDenied, createPool, secret)
	r.AwaitStalled("batch", v1alpha1.ReasonAccessDenied, createPool)
	told := fmt.Sprint(r.Pool(team + "/batch").Status)

	r.SetCredentials(acksim.DefaultKeyID, "mistyped")
	r.AwaitStalled("prod", v1alpha1.ReasonAccessDenied, secret)
	r.AwaitStalled("web", v1alpha1.ReasonAccessDenied, "cannot be read", secret)
	r.AwaitStalled("batch", v1alpha1.ReasonClusterStalled)
	told += fmt.Sprint(r.Pool(team+"/batch").Status, slices.DeleteFunc(slices.Clone(r.Events), func(e rig.Event) bool { return e.Object != "batch" }))
	if strings.Contains(told, "/alibaba") {
		t.Errorf("the guest was told %s", told)
	}
}

func TestMessagesCallPoolsByTheNamesOfTheirObjects(t *testing.T) {
	r := newRig(t)
	id, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: `{"kubernetes_version": "1.34"}`})
	r.Must(err)
	seed := func(name string) string {
		pool, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: id, Nodes: 1,
			Body: `{"nodepool_info": {"name": "` + name + `"}, "scaling_group": {"image_type": "CentOS", "instance_types": ["ecs.g7.xlarge"]}}`})
		r.Must(err)
		return pool
	}
	seed("stray")
	r.Apply(rig.AdoptedClusterYAML("prod", id, "resourceLimits: {maxVCPU: 8}"), rig.AdoptedPoolYAML("db", seed("console-made"), "mode: Observe"))
	r.AwaitReady()
	r.Apply(rig.AdoptedClusterYAML("prod", id, `{resourceLimits: {maxVCPU: 8}, kubernetesVersion: "1.35"}`), sized("web", 1))
	r.AwaitStalled("prod", v1alpha1.ReasonUpgradeNotInPlace, "db (", "stray (")
	r.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "db", "stray")
	wantEqual(r, "ACK's name is used", strings.Contains(r.Summary(), "console-made"), false)
}
