package operator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/fleet"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/spoil"
)

// slowRound is the number of intervals in which the slow sweep comes round.
const slowRound = 60

// observe declares a fleet, and returns its objects.
func observe(t *testing.T, clusters, pools int) (*rig.Rig, []client.Object) {
	return observeOn(t, acksim.Options{}, clusters, pools)
}

func observeOn(t *testing.T, sim acksim.Options, clusters, pools int) (r *rig.Rig, objects []client.Object) {
	t.Parallel()
	r = rig.New(t, env, rig.Options{Sim: sim, Start: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)})
	for i := range clusters {
		cluster, err := fleet.Cluster(r.Sim, "", fmt.Sprint("c", i))
		r.Must(err)
		cluster.Namespace = r.Namespace
		objects = append(objects, cluster)
		for n := range pools {
			pool, err := fleet.Pool(r.Sim, cluster, n)
			r.Must(err)
			objects = append(objects, pool)
		}
	}
	for _, object := range objects {
		r.Must(r.Client.Create(t.Context(), object))
	}
	return r, objects
}

func patch(r *rig.Rig, object client.Object, patch string) {
	r.Must(r.Client.Patch(r.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// quietCalls returns the calls made during do, which must write nothing anywhere.
func quietCalls(r *rig.Rig, do func()) []acksim.Call {
	r.T.Helper()
	r.Sim.ResetCalls()
	kubeWrites, events := r.KubeWrites, len(r.Events)
	do()
	if writes := r.Sim.Writes(); len(writes) > 0 || r.KubeWrites > kubeWrites || len(r.Events) > events {
		r.T.Errorf("wrote %v to ACK, %d times to Kubernetes, and the Events %v", rig.Actions(writes), r.KubeWrites-kubeWrites, r.Events[events:])
	}
	return r.Sim.Calls()
}

func TestAClusterOfTwentyPoolsKeepsToItsCallBudgets(t *testing.T) {
	const pools = 20
	r, objects := observe(t, 1, pools)
	within := func(what string, calls []acksim.Call, per int, floor, limit float64) {
		t.Helper()
		if got := float64(len(calls)) / float64(per); got < floor || got > limit {
			t.Errorf("%s: %.3f calls, want %v to %v: %v", what, got, floor, limit, r.Sim.CallCounts())
		}
	}
	r.AwaitReady()
	r.RunFor(time.Second)
	within("first sight, per pool", r.Sim.Calls(), pools, 0.2, 0.5)

	for _, object := range objects {
		patch(r, object, fleet.Manage)
	}
	r.AwaitReady()
	r.RunFor(2 * r.Poll)
	within("at rest, per sweep", quietCalls(r, func() { r.RunFor(slowRound * r.Poll) }), slowRound, 2, 2.4)
	read := map[string]bool{}
	for _, call := range r.Sim.Calls("DescribeClusterNodePoolDetail") {
		read[call.PoolID] = true
	}
	if counts := r.Sim.CallCounts(); len(read) != pools || counts["DescribeClusterNodes"] == 0 || counts["GetClusterAddonInstance"] == 0 {
		t.Errorf("a round of the slow sweep read %d pools with %v; want every pool, the nodes and the add-on", len(read), counts)
	}

	within("restart, per cluster", quietCalls(r, func() { r.Restart(); r.RunFor(time.Second) }), 1, 2, 5)
	r.Must(r.Has("Ready"))
	within("after a restart, per sweep", quietCalls(r, func() { r.RunFor(slowRound * r.Poll) }), slowRound, 2, 2.4)
}

// How even the spread is takes hundreds of clusters to tell, and is tested in internal/inventory.
func TestClustersThatStartTogetherAreSweptApart(t *testing.T) {
	const clusters = 8
	r, _ := observe(t, clusters, 0)
	r.AwaitReady()
	r.Restart()
	r.RunFor(0)
	quietCalls(r, func() { r.RunFor(r.Poll) })

	var times []time.Time
	for _, call := range r.Sim.Calls("DescribeClusterDetail") {
		times = append(times, call.Time)
	}
	if len(times) != clusters || len(slices.Compact(slices.Clone(times))) != clusters || times[clusters-1].Sub(times[0]) < r.Poll/2 {
		t.Errorf("swept at %v, want %d different times over most of an interval", times, clusters)
	}
}

func TestAConsoleEditIsNoticedWithinOneInterval(t *testing.T) {
	r, _ := observe(t, 1, 2)
	r.AwaitReady()
	// The worst moment for an edit is just after a sweep.
	r.Sim.ResetCalls()
	r.Until(func() error {
		if len(r.Sim.Calls("DescribeClusterNodePools")) == 0 {
			return fmt.Errorf("no sweep among %v", r.Sim.CallCounts())
		}
		return nil
	})
	r.RunFor(0)
	r.Must(r.Sim.PatchCluster(r.Cluster("c0").Spec.ClusterID, fleet.ConsoleClusterEdit))
	r.Must(r.Sim.PatchPool(r.Pool("c0-pool-1").Spec.NodePoolID, fleet.ConsolePoolEdit))
	r.RunFor(r.Poll)
	if cluster, pool := r.Cluster("c0").Status.PendingChanges, r.Pool("c0-pool-1").Status.PendingChanges; len(cluster) != 1 || len(pool) != 1 {
		t.Errorf("after one interval the cluster shows %v and the pool %v, want one change each", cluster, pool)
	}
}

func TestPoolsThatAreFirstSeenInALaterSweepShareANodeListAndRest(t *testing.T) {
	const pools = 10
	t.Parallel()
	r := rig.New(t, env, rig.Options{})
	cluster, err := fleet.Cluster(r.Sim, "", "c0")
	r.Must(err)
	cluster.Namespace = r.Namespace
	objects := []client.Object{cluster}
	for n := range pools {
		pool, err := fleet.Pool(r.Sim, cluster, n)
		r.Must(err)
		objects = append(objects, pool)
	}
	for _, part := range [][]client.Object{objects[:3], objects[3:]} {
		r.Sim.ResetCalls()
		for _, object := range part {
			r.Must(r.Client.Create(t.Context(), object))
		}
		r.AwaitReady()
		wantEqual(r, "node lists", len(r.Sim.Calls("DescribeClusterNodes")), 1)
		r.RunFor(r.Poll)
	}
	wantEqual(r, "Ready nodes", *r.Pool("c0-pool-9").Status.ReadyNodes, 3)
	quietCalls(r, func() { r.RunFor(slowRound * r.Poll) })

	r.Annotate(r.Pool("c0-pool-9"), v1alpha1.ReconcileRequestedAnnotation, "now")
	r.RunFor(r.Poll)
	wantEqual(r, "ACK's conditions after a request to reconcile", len(r.Pool("c0-pool-9").Status.CloudConditions), 1)
}

func TestTheTasksOfAWideEditAreAskedAboutOnceAndALoneEditIsStillFollowedClosely(t *testing.T) {
	const pools, closely, taskTime = 60, 51, 10 * time.Second
	r, objects := observeOn(t, acksim.Options{TaskDuration: taskTime}, 3, pools/3)
	r.AwaitReady()
	for _, object := range objects {
		if _, isCluster := object.(*v1alpha1.ManagedCluster); isCluster {
			patch(r, object, fleet.Manage)
		}
	}
	r.AwaitReady()
	r.Sim.ResetCalls()
	for _, object := range objects {
		if _, isPool := object.(*v1alpha1.NodePool); isPool {
			patch(r, object, fleet.Relabel("second"))
		}
	}
	r.AwaitReady()
	// The first to begin are asked once more before there is a crowd, and the first few edits count as a person's.
	if asked, most := len(r.Sim.Calls("DescribeTaskInfo")), pools+closely+5*20; asked > most {
		t.Errorf("%d tasks were asked about %d times, want at most %d", pools, asked, most)
	}

	r.RunFor(5 * r.Poll)
	began := r.Clock.Now()
	patch(r, r.Pool("c0-pool-0"), fleet.Relabel("third"))
	r.AwaitReady()
	if took := r.Clock.Since(began); took > taskTime*12/10 {
		t.Errorf("a lone edit with a task of %v took %v", taskTime, took)
	}
}

func TestCorrectingAClustersDriftGivesItsSettledPoolsNoPass(t *testing.T) {
	r, objects := observe(t, 1, 3)
	patch(r, objects[0], fleet.Manage)
	r.AwaitReady()
	r.RunFor(2 * r.Poll)
	var passes int
	r.AfterPass = func(ref controller.Ref) {
		if ref.Kind == controller.PoolKind {
			passes++
		}
	}
	r.Must(r.Sim.PatchCluster(r.Cluster("c0").Spec.ClusterID, fleet.ConsoleClusterEdit))
	wantWrites(r, func() { r.RunFor(2 * r.Poll) }, "ModifyCluster")
	// The slow sweep may come to one of them.
	wantEqual(r, "more than one pass over a pool", passes > 1, false)
}

func TestTheSweepThatFindsAClustersDriftIsNotRepeatedButItsAddonsAndLogsAreReadAgain(t *testing.T) {
	r, objects := observe(t, 1, 0)
	patch(r, objects[0], fleet.Manage)
	r.AwaitReady()
	r.RunFor(2 * r.Poll)
	r.Must(r.Sim.PatchCluster(r.Cluster("c0").Spec.ClusterID, fleet.ConsoleClusterEdit))
	r.Sim.ResetCalls()
	r.RunFor(r.Poll)

	want := []string{"DescribeClusterDetail", "DescribeClusterNodePools", "GetClusterAddonInstance", "CheckControlPlaneLogEnable", "ModifyCluster"}
	if got := rig.Actions(r.Sim.Calls()); len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		t.Errorf("the calls are %v, want them to begin with %v", got, want)
	}
}

func TestAnObservedPoolWhoseListEntryHasNoSizeIsReadInDetail(t *testing.T) {
	r, _ := observe(t, 1, 2)
	r.Spoil = spoil.In(listPoolsCall, "", "nodepools.*.scaling_group.desired_size", spoil.WrongType)
	r.Within(2*r.Poll, func() error { return r.Has(v1alpha1.ConditionReady) })
}

func TestAClusterWideNodeListThatCannotBeSharedIsNotAskedForAgainByEachPool(t *testing.T) {
	const pools = 5
	r, _ := observe(t, 1, pools)
	r.Spoil = spoil.In(listNodesCall, "", "nodes.*.nodepool_id", spoil.WrongType)
	r.RunFor(0)
	wantEqual(r, "node lists", len(r.Sim.Calls(listNodesCall)), 1+pools)
}
