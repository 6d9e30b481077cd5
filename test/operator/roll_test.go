package operator

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	// ackDrains is for the rolls of tests that have no workload cluster.
	ackDrains = "drain: ACK"
	onChange  = "updatePolicy: {roll: OnChange, rollSettings: {drain: ACK, batchSizePercentage: 50}}"
	twoToFour = "autoScaling: {enable: true, minInstances: 2, maxInstances: 4}"
)

func web(size int, overlays ...string) string {
	return sized("web", size, overlays...)
}

func image(id string) string { return "scalingGroup: {imageID: " + id + "}" }

// start brings up a pool "web" and returns its instances.
func start(r *rig.Rig, manifests ...string) []string {
	r.T.Helper()
	r.ObserveCluster("prod", "")
	r.Apply(manifests...)
	r.AwaitReady()
	return instances(r, anyNode)
}

func anyNode(acksim.Node) bool { return true }

func isReady(n acksim.Node) bool { return n.Phase == acksim.NodeReady }

func runs(image string) func(acksim.Node) bool {
	return func(n acksim.Node) bool { return n.ImageID == image }
}

func oneOf(ids []string) func(acksim.Node) bool {
	return func(n acksim.Node) bool { return slices.Contains(ids, n.InstanceID) }
}

// instances lists the chosen instances of "web", oldest first.
func instances(r *rig.Rig, choose func(acksim.Node) bool) []string {
	// "api" is the only other pool of these tests. "web" goes by no id, since a restored object has no status.
	other := ptr.Deref(r.Pool("api"), v1alpha1.NodePool{}).Status.NodePoolID
	var ids []string
	for _, node := range r.Sim.Nodes("") {
		if node.PoolID != other && choose(node) {
			ids = append(ids, node.InstanceID)
		}
	}
	return ids
}

// keepFloor fails the test if "web" has fewer Ready nodes after any pass.
func keepFloor(r *rig.Rig, floor int) {
	r.AfterEachPass(func() {
		if ready := len(instances(r, isReady)); ready < floor {
			r.T.Fatalf("%d nodes are Ready, below the floor of %d", ready, floor)
		}
	})
}

// launches returns a function that counts the instances that "web" has gained since.
func launches(r *rig.Rig) func() int {
	seen := instances(r, anyNode)
	initial := len(seen)
	r.AfterEachPass(func() { seen = append(seen, instances(r, func(n acksim.Node) bool { return !oneOf(seen)(n) })...) })
	return func() int { return len(seen) - initial }
}

// wantPool checks how many nodes "web" has, how many of them are chosen, and that none was left running.
func wantPool(r *rig.Rig, nodes int, choose func(acksim.Node) bool, chosen int) {
	r.T.Helper()
	wantEqual(r, "nodes", len(instances(r, anyNode)), nodes)
	wantEqual(r, "chosen nodes", len(instances(r, choose)), chosen)
	wantEqual(r, "instances left running", len(r.Sim.Unreleased()), 0)
}

func wantOutdated(r *rig.Rig, nodes int32) {
	r.T.Helper()
	wantEqual(r, "outdated nodes", ptr.Deref(r.Pool("web").Status.OutdatedNodes, -1), nodes)
}

func allRolls(r *rig.Rig) []v1alpha1.NodeRoll {
	var list v1alpha1.NodeRollList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace)))
	return list.Items
}

// ownRoll waits for the operator to create its only roll, and returns the name.
func ownRoll(r *rig.Rig) string {
	r.T.Helper()
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonRolling, "The roll")
	rolls := allRolls(r)
	wantEqual(r, "rolls", len(rolls), 1)
	return rolls[0].Name
}

func awaitNodes(r *rig.Rig, nodes int) {
	r.T.Helper()
	r.Until(func() error {
		if got := len(instances(r, anyNode)); got != nodes {
			return fmt.Errorf("the pool has %d nodes, want %d", got, nodes)
		}
		return nil
	})
}

func awaitPhase(r *rig.Rig, name string, phase v1alpha1.RollPhase) {
	r.T.Helper()
	r.Until(func() error {
		if got := r.Roll(name).Status.Phase; got != phase {
			return fmt.Errorf("the roll %s is %s, want %s", name, got, phase)
		}
		return nil
	})
}
