package operator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func deleteCredentials(r *rig.Rig) {
	r.Must(r.Client.Delete(r.T.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "alibaba"}}))
}

func TestOrphaningNeedsNeitherCloudNorCredentials(t *testing.T) {
	r := newRig(t)
	cluster := r.ObserveCluster("prod", "")
	manifests := []string{
		rig.AdoptedClusterYAML("prod", cluster, "{mode: Observe, deletionPolicy: Delete}"),
		sized("orphan", 1, "deletionPolicy: Orphan"),
		rig.AdoptedPoolYAML("adopted", seedPool(r, cluster, "adopted", 1)),
		rig.AdoptedPoolYAML("observed", seedPool(r, cluster, "observed", 1), "{mode: Observe, deletionPolicy: Delete}"),
	}
	r.Apply(manifests...)
	r.AwaitReady()
	deleteCredentials(r)
	r.Sim.ResetCalls()
	r.Delete(manifests...)
	r.AwaitGone()
	wantEqual(r, "calls", len(r.Sim.Calls()), 0)
	wantEqual(r, "nodes", len(r.Sim.Nodes(cluster)), 3)
}

func TestDeletingTheCRDsOrphansEverything(t *testing.T) {
	t.Parallel()
	own := testenv.New(t, rig.EnvOptions)
	r := rig.New(t, own, rig.Options{})
	r.Apply(rig.ClusterYAML("prod"), sized("web", 2, "deletionPolicy: Delete"))
	r.AwaitReady()

	_, err := own.Kubectl("delete", "--wait=false", "crd", "managedclusters."+v1alpha1.Group, "nodepools."+v1alpha1.Group)
	r.Must(err)
	testenv.Eventually(t, func() error {
		if r.Resync(); r.Pool("web").DeletionTimestamp == nil || r.Cluster("prod").DeletionTimestamp == nil {
			return errors.New("the objects are not being deleted yet")
		}
		return nil
	})
	wantWrites(r, func() { r.AwaitGone() })
	wantEqual(r, "nodes", len(r.Sim.Nodes("")), 2)
}

func TestAClusterAndItsPoolsGoInOrder(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		manifests := []string{
			rig.ClusterYAML("prod"), sized("a", 2), sized("b", 0),
			rig.PoolYAML("c", "autoScaling: {enable: true, minInstances: 1, maxInstances: 3}"),
		}
		r.Apply(manifests...)
		r.AwaitReady()
		// A budget cannot be met in a cluster that is losing all of its nodes.
		r.Must(r.Sim.BlockDrain(r.CloudPool("a").Nodes[0].InstanceID, true))
		writes := rig.Actions(r.Writes(func() { r.Delete(manifests...); r.AwaitGone() }))
		wantEqual(r, "last write", slices.Index(writes, deleteCluster), len(writes)-1)
		wantEqual(r, "pools deleted", accepted(r, deletePool), 3)
		wantEqual(r, "nodes", len(r.Sim.Nodes("")), 0)
	})
}

func TestADeletedPoolThatIsStillListedDoesNotStallItsCluster(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{TaskDuration: time.Second, ListLag: 45 * time.Second}})
	manifests := []string{rig.ClusterYAML("prod"), sized("web", 1)}
	r.Apply(manifests...)
	r.AwaitReady()
	r.RunFor(2 * r.Poll)

	r.AfterEachPass(func() { wantEqual(r, "objects that say PoolsRemain", len(r.Saying(v1alpha1.ReasonPoolsRemain)), 0) })
	r.Delete(manifests...)
	r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonDeleting, "stop listing", "web")
	wantWrites(r, func() { r.AwaitGone() }, deleteCluster)
}

func TestAClusterTakesNoPoolThatWasNotToBeDeleted(t *testing.T) {
	r := newRig(t)
	kept := sized("kept", 1, "deletionPolicy: Orphan")
	r.Apply(rig.ClusterYAML("prod"), kept)
	r.AwaitReady()
	keptID := r.CloudPool("kept").ID
	foreign := seedPool(r, r.Cluster("prod").Status.ClusterID, "foreign", 1)

	wantWrites(r, func() {
		r.Delete(rig.ClusterYAML("prod"))
		r.AwaitStalled("prod", v1alpha1.ReasonPoolsRemain, "/kept")
		r.Delete(kept)
		r.AwaitStalled("prod", v1alpha1.ReasonPoolsRemain, keptID, foreign, "Orphan")
		r.Must(r.Sim.DeletePool(foreign))
		r.RunFor(time.Hour)
	})
	r.Must(r.Sim.DeletePool(keptID))
	wantWrites(r, func() { r.AwaitGone() }, deleteCluster)
}

func TestProtectionHoldsAgainstAStrayPrune(t *testing.T) {
	r := newRig(t)
	manifests := []string{rig.ClusterYAML("prod", "deletionProtection: true"), sized("web", 2)}
	r.Apply(manifests...)
	r.AwaitReady()
	wantWrites(r, func() {
		r.Delete(manifests...)
		r.AwaitStalled("web", v1alpha1.ReasonDeletionProtected, "deletionPolicy")
		r.AwaitStalled("prod", v1alpha1.ReasonDeletionProtected)
		// Dropping the field is not a request to lift it.
		r.Apply(rig.ClusterYAML("prod"))
		r.RunFor(time.Hour)
	})
	wantWrites(r, func() {
		r.Apply(sized("web", 2, "deletionPolicy: Delete"))
		r.AwaitGone("web")
		r.RunFor(time.Hour)
	}, removeNodes, deletePool)
	wantWrites(r, func() { r.Apply(rig.ClusterYAML("prod", "deletionProtection: false")); r.AwaitGone() }, "ModifyCluster", deleteCluster)
}

func TestAnAutoscaledPoolIsDeletedThroughAFailure(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		cluster := r.ObserveCluster("prod", "")
		manifest := rig.PoolYAML("web", "autoScaling: {enable: true, minInstances: 1, maxInstances: 5}")
		r.Apply(manifest)
		r.AwaitReady()
		r.Sim.FailTasks(acksim.TaskFailure{Action: deletePool, Count: 1, Code: "400", Message: "the scaling group is not empty"})

		writes := r.Writes(func() {
			r.Delete(manifest)
			r.AwaitStalled("web", v1alpha1.ReasonTaskFailed, "not empty")
			r.AwaitGone("web")
		})
		if got, want := rig.Actions(writes), []string{modifyPool, removeNodes, deletePool, deletePool}; !slices.Equal(got, want) {
			r.T.Fatalf("got the writes %v, want %v", got, want)
		}
		if body := writes[0].Body; !strings.Contains(body, `"min_instances":0`) || !strings.Contains(body, `"max_instances":0`) {
			r.T.Errorf("the bounds did not go to zero: %s", body)
		}
		if pause := writes[3].Time.Sub(writes[2].Time); pause < 30*time.Second {
			r.T.Errorf("the deletion was repeated after only %v", pause)
		}
		wantEqual(r, "pools", len(r.Sim.Pools(cluster)), 0)
	})
}

func TestAFailedClusterCanBeDeleted(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		r.Sim.FailTasks(acksim.TaskFailure{Action: createCluster, Code: "QuotaExceeded.Vpc", Message: "no room"})
		r.Sim.Inject(acksim.Fault{Action: "DescribeClusterUserKubeconfig", Status: 400, Code: "InvalidClusterStatus"})
		manifest := rig.ClusterYAML("prod", "kubeconfig: {}")
		wantWrites(r, func() {
			r.Apply(manifest)
			r.AwaitStalled("prod", v1alpha1.ReasonResourceFailed, "QuotaExceeded.Vpc")
			r.RunFor(time.Hour)
			r.Delete(manifest)
			r.AwaitGone()
		}, createCluster, deleteCluster)
	})
}

func TestTheDefaultPoolKeepsItsNodesUntilItsClusterGoes(t *testing.T) {
	r := newRig(t)
	cluster, err := r.Sim.SeedCluster(acksim.ClusterSeed{})
	r.Must(err)
	id, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: cluster, Default: true, Nodes: 3})
	r.Must(err)
	prod, pool := rig.AdoptedClusterYAML("prod", cluster, "deletionPolicy: Delete"), rig.AdoptedPoolYAML("default", id, "deletionPolicy: Delete")
	r.Apply(prod, pool)
	r.AwaitReady()

	r.Delete(pool)
	r.AwaitStalled("default", v1alpha1.ReasonRefused, "default", "Orphan")
	r.RunFor(10 * time.Minute)
	wantEqual(r, "nodes", nodesIn(r, id), 3)

	r.Delete(prod)
	r.AwaitGone()
	wantEqual(r, "clusters", len(r.Sim.Clusters()), 0)
}

func TestALostSecretNamesTheWayOutOfADeletion(t *testing.T) {
	r := newRig(t)
	manifests := []string{rig.ClusterYAML("prod", "kubeconfig: {}"), sized("web", 1)}
	r.Apply(manifests...)
	r.AwaitReady()
	r.Intercept = func(point rig.Point) error {
		if strings.HasPrefix(point.What, "create") {
			t.Errorf("the deletion tried to %s", point.What)
		}
		return nil
	}
	r.Must(env.Client.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(r.Namespace)))
	r.Resync()
	r.Delete(manifests...)
	wantWrites(r, func() {
		r.AwaitStalled("web", v1alpha1.ReasonSecretMissing, "alibaba", "deletionPolicy to Orphan")
		r.AwaitStalled("prod", v1alpha1.ReasonSecretMissing, "alibaba", "deletionPolicy to Orphan")
		r.Apply(sized("web", 1, "deletionPolicy: Orphan"), rig.ClusterYAML("prod", "{kubeconfig: {}, deletionPolicy: Orphan}"))
		r.AwaitGone()
	})
}

func TestObjectsThatNeverHadAResourceAreDeletable(t *testing.T) {
	r := newRig(t)
	manifests := []string{rig.ClusterYAML("prod", "credentials: {secretRef: {name: typo}}"), sized("web", 1), sized("stray", 1, "clusterRef: {name: typo}")}
	r.Apply(manifests...)
	r.AwaitStalled("web", v1alpha1.ReasonSecretMissing)
	r.AwaitStalled("stray", v1alpha1.ReasonClusterMissing)
	r.Delete(manifests...)
	r.AwaitGone()
}

func TestInstancesThatKeepBeingBilledAreNamed(t *testing.T) {
	r := newRig(t)
	const prepaid = "scalingGroup: {instanceChargeType: PrePaid, period: 1, periodUnit: Month}"
	readyPool(r, 3, prepaid)
	r.Apply(sized("web", 2, prepaid))
	r.AwaitReady()
	wantEqual(r, "instances left running", len(r.Sim.Unreleased()), 1)
	r.Delete(sized("web", 2))
	r.AwaitGone("web")
	wantEqual(r, "instances left running", len(r.Sim.Unreleased()), 3)
	for _, node := range r.Sim.Unreleased() {
		wantEvent(r, "InstancesStillBilled", node.InstanceID)
	}
}

// withoutCRDs is a reader that may be denied the CRDs.
type withoutCRDs struct {
	client.Reader
	denied *bool
}

func (w withoutCRDs) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if *w.denied && object.GetObjectKind().GroupVersionKind().Kind == "CustomResourceDefinition" {
		return errors.New("forbidden")
	}
	return w.Reader.Get(ctx, key, object, options...)
}

func TestNothingIsDeletedWhileTheCRDsCannotBeRead(t *testing.T) {
	t.Parallel()
	denied := true
	r := rig.New(t, env, rig.Options{Tune: func(o *controller.Options) { o.Live = withoutCRDs{o.Live, &denied} }})
	r.Apply(rig.ClusterYAML("prod"), sized("web", 2))
	r.AwaitReady()
	wantWrites(r, func() {
		r.Delete(rig.ClusterYAML("prod"), sized("web", 2))
		r.AwaitStalled("web", v1alpha1.ReasonCRDUnreadable)
		r.RunFor(5 * r.Poll)
	})
	denied = false
	r.AwaitGone()
	wantEqual(r, "clusters", len(r.Sim.Clusters()), 0)
}
