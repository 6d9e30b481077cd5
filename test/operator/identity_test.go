package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// wantRefused checks that the API server does not take a manifest.
func wantRefused(r *rig.Rig, manifest, text string) {
	r.T.Helper()
	if err := r.TryApply(manifest); err == nil || !strings.Contains(err.Error(), text) {
		r.T.Fatalf("got %v, want a refusal with %q", err, text)
	}
}

// slipIn applies a manifest while status does not show that the resource exists, so that admission cannot judge its id.
func slipIn(r *rig.Rig, object client.Object, manifest string) {
	r.T.Helper()
	r.Must(r.Client.Status().Patch(r.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status": {"state": null}}`))))
	r.Apply(manifest)
}

// wantUntouched checks that no call, not even a read, names the resource while do runs.
func wantUntouched(r *rig.Rig, id string, do func()) {
	r.T.Helper()
	before := len(r.Sim.Calls())
	do()
	for _, call := range r.Sim.Calls()[before:] {
		if strings.Contains(call.ClusterID+call.PoolID+call.Query.Encode()+call.Body, id) {
			r.T.Fatalf("%s names %s", call.Action, id)
		}
	}
}

func annotated(manifest, key, value string) string {
	return strings.Replace(manifest, "metadata:\n", fmt.Sprintf("metadata:\n  annotations: {%q: %q}\n", key, value), 1)
}

// withGuest admits a further namespace to an observed cluster, and returns the overlay that refers to that cluster.
func withGuest(r *rig.Rig, overlays ...string) (cluster, team, guest string) {
	cluster, team = r.ObserveCluster("prod", ""), r.AddNamespace()
	r.Apply(rig.AdoptedClusterYAML("prod", cluster, append(overlays, "{mode: Observe, allowedNamespaces: ["+team+"]}")...))
	return cluster, team, "clusterRef: {namespace: " + r.Namespace + "}"
}

func TestAGuestThatHasAPoolCannotAdoptAnother(t *testing.T) {
	r := newRig(t)
	cluster, team, guest := withGuest(r)
	platform := seedPool(r, cluster, "platform", 4)
	r.Apply(sized(team+"/web", 1, guest))
	r.AwaitReady()
	own, thief := r.CloudPool(team+"/web").ID, sized(team+"/web", 1, guest, "{deletionPolicy: Delete, nodePoolID: "+platform+"}")

	wantUntouched(r, platform, func() {
		wantRefused(r, thief, "names another pool")
		slipIn(r, r.Pool(team+"/web"), thief)
		r.AwaitStalled("web", v1alpha1.ReasonIDMismatch, own)

		// Losing its own pool frees the object, but not to adopt.
		r.Must(r.Sim.DeletePool(own))
		r.AwaitStalled("web", v1alpha1.ReasonNamespaceNotAllowed, "cannot adopt")
		r.AssertAtRest()
		r.Delete(thief)
		r.AwaitGone("web")
	})
	wantEqual(r, "the platform's nodes", nodesIn(r, platform), 4)
}

func TestAGuestThatTheFirstReleaseRefusedStillCannotAdopt(t *testing.T) {
	r := newRig(t)
	cluster, team, guest := withGuest(r)
	platform := seedPool(r, cluster, "platform", 4)
	r.Apply(rig.AdoptedPoolYAML(team+"/web", platform, guest))
	// That release copied the id into status before it refused it.
	r.Must(r.Client.Status().Patch(t.Context(), r.Pool(team+"/web"), client.RawPatch(types.MergePatchType, []byte(`{"status": {"nodePoolID": "`+platform+`"}}`))))
	wantUntouched(r, platform, func() { r.AwaitStalled("web", v1alpha1.ReasonNamespaceNotAllowed, "cannot adopt") })
}

func TestAGuestThatNamesItsOwnPoolFindsItAfterARestore(t *testing.T) {
	r := newRig(t)
	_, team, guest := withGuest(r)
	r.Apply(sized(team+"/web", 1, guest))
	r.AwaitReady()
	r.Apply(sized(team+"/web", 1, guest, "nodePoolID: "+r.CloudPool(team+"/web").ID))
	wantWrites(r, func() { r.Restore(rig.WithoutStatus, r.Pool(team+"/web")); r.AwaitReady() })
}

func TestALateIDOfAnotherPoolIsRefusedAndCanBeCorrected(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		other := seedPool(r, readyPool(r, 2), "other", 5)
		own := r.CloudPool("web").ID
		for _, corrected := range []string{web(2), web(2, "nodePoolID: "+own)} {
			wantUntouched(r, other, func() {
				wantRefused(r, web(1, "nodePoolID: "+other), "names another pool")
				wantWrites(r, func() {
					slipIn(r, r.Pool("web"), web(1, "nodePoolID: "+other))
					r.AwaitStalled("web", v1alpha1.ReasonIDMismatch, own, other)
					wantEqual(r, "nodes in status", *r.Pool("web").Status.TotalNodes, 2)
					r.Apply(corrected)
					r.AwaitReady()
				})
			})
		}
		wantEvent(r, v1alpha1.ReasonIDMismatch, other)
		wantRefused(r, web(2), "cannot be changed or removed")
	})
}

func TestALateIDOfAnotherClusterUpgradesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{CreateAnyVersion: true}})
	other, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: `{"name": "other", "kubernetes_version": "1.33"}`})
	r.Must(err)
	const version = `kubernetesVersion: "1.34"`
	r.Apply(rig.ClusterYAML("prod", version), web(1))
	r.AwaitReady()
	wantUntouched(r, other, func() {
		mistyped := rig.ClusterYAML("prod", version, "clusterID: "+other)
		wantRefused(r, mistyped, "names another cluster")
		slipIn(r, r.Cluster("prod"), mistyped)
		r.AwaitStalled("prod", v1alpha1.ReasonIDMismatch, other)
		r.Apply(web(2))
		r.AwaitReady("web")
		r.Apply(rig.ClusterYAML("prod", version))
		r.AwaitReady()
	})
}

func TestAnIDThatArrivesDuringACreateDoesNotAbandonThePool(t *testing.T) {
	r := newRig(t)
	other := seedPool(r, r.ObserveCluster("prod", ""), "other", 5)
	r.Sim.Inject(acksim.Fault{Action: createPool, Kind: acksim.FaultLostReply, Count: 1})
	r.Apply(web(1))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonConfirmingCreate)
	wantUntouched(r, other, func() {
		r.Apply(web(1, "nodePoolID: "+other))
		r.AwaitStalled("web", v1alpha1.ReasonIDMismatch)
		r.Apply(web(1))
		r.AwaitReady()
	})
	wantEqual(r, "pools created", accepted(r, createPool), 1)
}

func TestAResourceThatIsGoneFreesItsObject(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"), web(1))
	r.AwaitReady()
	r.Must(r.Sim.DeleteCluster(r.Cluster("prod").Status.ClusterID))
	r.AwaitStalled("prod", v1alpha1.ReasonNotFound)

	next, err := r.Sim.SeedCluster(acksim.ClusterSeed{})
	r.Must(err)
	r.Apply(rig.AdoptedClusterYAML("prod", next))
	r.AwaitReady()
	wantEqual(r, "pools in the new cluster", len(r.Sim.Pools(next)), 1)
}

func TestAnIDThatNamesNothingCanBeCorrected(t *testing.T) {
	r := newRig(t)
	id := seedPool(r, r.ObserveCluster("prod", ""), "web", 2)
	r.Apply(rig.AdoptedPoolYAML("web", id+"0"))
	r.AwaitStalled("web", v1alpha1.ReasonNotFound, id+"0")
	r.Apply(rig.AdoptedPoolYAML("web", id))
	r.AwaitReady()
}

func TestAnIDThatNamesAnotherObjectsPoolCanBeCorrectedOrRemoved(t *testing.T) {
	r := newRig(t)
	free := seedPool(r, readyPool(r, 2), "free", 1)
	taken := r.CloudPool("web").ID
	r.Apply(rig.AdoptedPoolYAML("free", taken), rig.PoolYAML("copy", "nodePoolID: "+taken))
	r.AwaitStalled("free", v1alpha1.ReasonConflict, "correct spec.nodePoolID")
	r.AwaitStalled("copy", v1alpha1.ReasonConflict, "correct spec.nodePoolID")
	writes := r.Writes(func() {
		r.Apply(rig.AdoptedPoolYAML("free", free), rig.PoolYAML("copy"))
		r.AwaitReady()
	})
	wantEqual(r, "a write to the other pool", slices.ContainsFunc(writes, func(call acksim.Call) bool { return call.PoolID == taken }), false)
	wantEqual(r, "the adopted pool", r.CloudPool("free").ID, free)
	wantEqual(r, "the copy's pool", r.CloudPool("copy").Name, "copy")
	wantRefused(r, rig.AdoptedPoolYAML("free", taken), "cannot be changed or removed")
}

func TestACopyThatStillNamesTheOriginalClusterCreatesNoPoolInIt(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"))
	r.AwaitReady()
	prod := r.Cluster("prod").Status.ClusterID
	wantWrites(r, func() {
		r.Apply(rig.ClusterYAML("staging", "clusterID: "+prod), web(1, "clusterRef: {name: staging}"))
		r.AwaitStalled("staging", v1alpha1.ReasonConflict, "correct spec.clusterID")
		r.AwaitStalled("web", v1alpha1.ReasonClusterStalled, "Conflict")
	})
	r.Apply(rig.ClusterYAML("staging"))
	r.AwaitReady()
	wantEqual(r, "pools in the original", len(r.Sim.Pools(prod)), 0)
	wantEqual(r, "pools in the copy", len(r.Sim.Pools(r.Cluster("staging").Status.ClusterID)), 1)
}

func TestAnObjectWhosePoolWasTakenOverBuysNoOtherWhenItIsEdited(t *testing.T) {
	r := newRig(t)
	readyPool(r, 2)
	pool := r.CloudPool("web")
	r.Apply(annotated(rig.AdoptedPoolYAML("shop", pool.ID, "name: shop"), v1alpha1.TakeOverAnnotation, pool.Tags[v1alpha1.OwnerTag]))
	r.AwaitReady("shop")
	r.AwaitStalled("web", v1alpha1.ReasonConflict)
	wantWrites(r, func() {
		r.Apply(web(3))
		r.AwaitStalled("web", v1alpha1.ReasonConflict, pool.ID)
	})
}

func TestAPoolDoesNotFollowItsClusterObjectToAnotherCluster(t *testing.T) {
	r := newRig(t)
	own := readyPool(r, 1)
	r.Lose(r.Cluster("prod"))
	wantWrites(r, func() {
		other := r.ObserveCluster("prod", `{"name": "other"}`)
		r.AwaitStalled("web", v1alpha1.ReasonIDMismatch, own, other)
		r.Delete(rig.ClusterYAML("prod"))
		r.AwaitGone("prod")
		r.Apply(rig.AdoptedClusterYAML("prod", own, "mode: Observe"))
		r.AwaitReady()
	})
}

func TestAClusterThatIsDeclaredAgainWithAWrongIDIsNotAdopted(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"), web(1))
	r.AwaitReady()
	own := r.Cluster("prod").Status.ClusterID
	other, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: `{"name": "other"}`})
	r.Must(err)
	mistyped := rig.AdoptedClusterYAML("prod", other, "{deletionPolicy: Delete, tags: {env: prod}, kubeconfig: {}}")
	r.Lose(r.Cluster("prod"))
	wantWrites(r, func() {
		r.Apply(mistyped, rig.PoolYAML("api"))
		r.AwaitStalled("prod", v1alpha1.ReasonConflict, own, "Correct spec.clusterID")
		r.AwaitStalled("web", v1alpha1.ReasonIDMismatch)
		r.Delete(mistyped, rig.PoolYAML("api"))
		r.AwaitGone("prod", "api")

		r.Apply(mistyped)
		r.AwaitStalled("prod", v1alpha1.ReasonConflict)
		r.Apply(rig.AdoptedClusterYAML("prod", own))
		r.AwaitReady()
	})
	wantEqual(r, "kubeconfigs issued", len(r.Sim.Calls(issueKubeconfig)), 0)
}

func TestAnObjectSaysWhatItCannotDoAfterTheOwnerIDHasChanged(t *testing.T) {
	r := newRig(t)
	_, team, guest := withGuest(r)
	r.Apply(web(1))
	r.Apply(sized(team+"/api", 1, guest))
	r.AwaitReady()
	wantWrites(r, func() {
		r.OwnerID = "other"
		r.Restart()
		r.AwaitStalled("api", v1alpha1.ReasonConflict, "restore the owner id")
		r.Annotate(r.Pool("web"), v1alpha1.ReleaseAnnotation, "true")
		r.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReleased, "has another owner's tag")
	})
}

func TestAnObjectThatNoClusterAdmitsBlocksNoAdoption(t *testing.T) {
	r := newRig(t)
	cluster, err := r.Sim.SeedCluster(acksim.ClusterSeed{})
	r.Must(err)
	pool, stranger := seedPool(r, cluster, "web", 2), r.AddNamespace()
	r.Apply(
		rig.AdoptedClusterYAML(stranger+"/no-key", cluster),
		rig.AdoptedPoolYAML(stranger+"/of-no-key", pool, "clusterRef: {name: no-key}"),
		rig.AdoptedPoolYAML(stranger+"/of-nothing", pool),
		rig.AdoptedPoolYAML(stranger+"/uninvited", pool, "clusterRef: {namespace: "+r.Namespace+"}"),
		// Objects made in the same second are ranked by name.
		rig.AdoptedPoolYAML("a-typo", pool, "clusterRef: {name: prdo}"), rig.AdoptedClusterYAML("a-wrong-key", cluster, "credentials: {secretRef: {name: none}}"),
	)
	r.RunFor(r.Poll)
	r.Apply(rig.AdoptedClusterYAML("prod", cluster), rig.AdoptedPoolYAML("web", pool))
	r.AwaitReady("prod", "web")
	wantEqual(r, "a Conflict on the way", slices.ContainsFunc(r.Events, func(e rig.Event) bool { return e.Reason == v1alpha1.ReasonConflict }), false)
}

func TestAPoolThatIsNoLongerAdmittedHoldsNoRoomUnderTheLimits(t *testing.T) {
	r := newRig(t)
	const limit = "resourceLimits: {maxVCPU: 40}"
	cluster, team, guest := withGuest(r, limit)
	r.Apply(sized(team+"/api", 8, guest, noSurge))
	r.AwaitReady()
	r.Apply(rig.AdoptedClusterYAML("prod", cluster, "mode: Observe", limit))
	r.AwaitStalled("api", v1alpha1.ReasonNamespaceNotAllowed)

	// Its nodes count for as long as they exist, and no longer.
	r.Apply(web(8, noSurge))
	r.AwaitStalled("web", v1alpha1.ReasonLimitExceeded)
	r.Must(r.Sim.DeletePool(r.Pool(team + "/api").Status.NodePoolID))
	r.AwaitReady("web")
}

func TestARenameWithTakeOverKeepsThePoolWhicheverIsSeenFirst(t *testing.T) {
	for name, overlay := range map[string]func(id string) string{
		"by name": func(string) string { return "name: web" },
		"by id":   func(id string) string { return "nodePoolID: " + id },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			readyPool(r, 2)
			pool := r.CloudPool("web")
			wantWrites(r, func() {
				r.Delete(web(2))
				r.Apply(annotated(sized("shop", 2, overlay(pool.ID)), v1alpha1.TakeOverAnnotation, ownerOf(pool)))
				r.AwaitGone("web")
				r.AwaitReady()
			}, modifyPool)
			wantEvent(r, "TakenOver", r.Namespace+"/shop")
			wantEqual(r, "pool", r.CloudPool("shop").ID, pool.ID)
		})
	}
}

func TestTwoObjectsThatTakeOverFromEachOtherComeToRest(t *testing.T) {
	eachMishap(t, func(t *testing.T, happen mishap) {
		r := newRig(t)
		readyPool(r, 2)
		mark := "rig/" + r.Namespace + "/"
		shop := annotated(rig.PoolYAML("shop", "{name: web, scalingGroup: {desiredSize: 2}}"), v1alpha1.TakeOverAnnotation, mark+"web")
		r.Apply(shop)
		r.AwaitReady("shop")
		r.RunFor(r.Poll)
		r.Must(r.Has(v1alpha1.ConditionStalled, "web"))

		r.Apply(annotated(web(3), v1alpha1.TakeOverAnnotation, mark+"shop"))
		r.AwaitReady("web")
		wantWrites(r, func() {
			happen(r, []string{shop}, r.Pool("shop"))
			r.AwaitStalled("shop", v1alpha1.ReasonConflict, "only once")
			r.AssertAtRest()
		})
		wantPool(r, 3, isReady, 3)

		r.Annotate(r.Pool("shop"), v1alpha1.TakeOverAnnotation, "")
		r.AwaitStalled("shop", v1alpha1.ReasonConflict, "If that owner is gone")
		r.Annotate(r.Pool("shop"), v1alpha1.TakeOverAnnotation, mark+"web")
		r.AwaitReady("shop")
		r.AwaitStalled("web", v1alpha1.ReasonConflict, "only once")
	})
}

func TestAnObjectThatObservesAnothersPoolFollowsItsEditsAtOnce(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	r.Apply(rig.AdoptedPoolYAML("watcher", r.CloudPool("web").ID, "mode: Observe"))
	r.AwaitReady()
	for size := range 4 {
		r.Apply(web(size + 2))
		r.AwaitReady("web")
		r.RunFor(0)
		wantEqual(r, "the nodes that the watcher shows", int(*r.Pool("watcher").Status.TotalNodes), size+2)
	}
}

func TestATakeOverThatForgetsTheOldNameLosesNoPoolAndBuysNone(t *testing.T) {
	r := newRig(t)
	readyPool(r, 2)
	pool := r.CloudPool("web")
	wantWrites(r, func() {
		r.Apply(annotated(sized("shop", 2), v1alpha1.TakeOverAnnotation, ownerOf(pool)))
		r.AwaitStalled("shop", v1alpha1.ReasonConflict, "spec.nodePoolID to "+pool.ID)
		r.Delete(web(2))
		r.AwaitGone("web")
	})
}

func TestAClusterIsRenamedTogetherWithItsPool(t *testing.T) {
	r := newRig(t)
	old := []string{rig.ClusterYAML("prod"), web(2)}
	r.Apply(old...)
	r.AwaitReady()
	pool, mark := r.CloudPool("web"), "rig/"+r.Namespace+"/"
	r.Delete(old...)
	r.Apply(annotated(rig.ClusterYAML("live", "name: prod"), v1alpha1.TakeOverAnnotation, mark+"prod"),
		annotated(sized("shop", 2, "{name: web, clusterRef: {name: live}}"), v1alpha1.TakeOverAnnotation, mark+"web"))
	r.AwaitGone("prod", "web")
	r.AwaitReady()
	wantEqual(r, "pool", r.CloudPool("shop").ID, pool.ID)
	wantEqual(r, "removals", accepted(r, removeNodes)+accepted(r, deletePool)+accepted(r, deleteCluster), 0)
}

func TestOnlyAnObjectThatCouldTakeOverStopsADeletion(t *testing.T) {
	r := newRig(t)
	cluster, team, guest := withGuest(r)
	r.Apply(web(1), sized("api", 1))
	r.AwaitReady()
	mark := ownerOf(r.CloudPool("web"))
	r.Annotate(r.Pool("api"), v1alpha1.TakeOverAnnotation, mark)
	r.Apply(annotated(sized(team+"/guest", 1, guest, "name: web"), v1alpha1.TakeOverAnnotation, mark),
		annotated(sized(team+"/stranger", 1, "name: web"), v1alpha1.TakeOverAnnotation, mark))
	r.RunFor(time.Minute)
	id := r.CloudPool("web").ID
	r.Delete(web(1))
	r.AwaitGone("web")
	wantEqual(r, "the pool is left", slices.ContainsFunc(r.Sim.Pools(cluster), func(p acksim.Pool) bool { return p.ID == id }), false)
}
