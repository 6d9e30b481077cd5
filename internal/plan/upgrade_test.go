package plan

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/records"
)

// upgradeCatalogue skips 1.29, as ACK did, and has two patches of 1.31.
var upgradeCatalogue = []wire.VersionMetadata{
	{Version: "1.28.9", UpgradableVersions: []string{"1.30.7"}},
	{Version: "1.30.7", UpgradableVersions: []string{"1.31.9"}},
	{Version: "1.31.1", UpgradableVersions: []string{"1.32.7", "1.31.9"}},
	{Version: "1.31.9", UpgradableVersions: []string{"1.32.7"}},
	{Version: "1.32.7", UpgradableVersions: []string{"1.33.3"}},
	{Version: "1.33.3"},
}

// upgradeCase is an adopted cluster made at 1.31.9, and a pool "web" of two nodes.
type upgradeCase struct {
	current, floor string
	// steppedTo and poolUpgradedTo are our own records.
	steppedTo, poolUpgradedTo string
	// poolFloor is "-" for a pool that is not declared.
	poolFloor, poolState string
	component, onNodes   string
	empty                bool

	// want is the versions of the upgrades, with the one to make now in brackets, then Ready's reason.
	want string
}

func (u upgradeCase) meta(name, upgradedTo string) metav1.ObjectMeta {
	record := `{"version":1,"values":{"kubernetesVersion":"` + upgradedTo + `"}}`
	return metav1.ObjectMeta{Namespace: "ns", Name: name, Annotations: map[string]string{v1alpha1.AppliedAnnotation: record}}
}

func (u upgradeCase) inputs() (ClusterInput, PoolInput) {
	in := Input{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Poll: time.Minute, OwnerID: "us", Fresh: true}
	owned := func(name string) []wire.Tag { return []wire.Tag{{Key: v1alpha1.OwnerTag, Value: "us/ns/" + name}} }

	cluster := &v1alpha1.ManagedCluster{ObjectMeta: u.meta("prod", u.steppedTo)}
	cluster.Spec.ClusterID, cluster.Spec.KubernetesVersion = "c1", u.floor
	detail := wire.Cluster{ClusterID: "c1", State: stateRunning, InitVersion: "1.31.9", CurrentVersion: u.current, Tags: owned("prod")}

	pool := &v1alpha1.NodePool{ObjectMeta: u.meta("web", u.poolUpgradedTo)}
	pool.Spec.NodePoolID, pool.Spec.KubernetesVersion, pool.Status.NodePoolID = "np1", u.poolFloor, "np1"
	pool.Status.Ownership = v1alpha1.OwnershipTag
	var found wire.NodePool
	found.Info.NodePoolID, found.Info.Name, found.ScalingGroup.Tags = "np1", new("web"), owned("web")
	found.Status.State = cmp.Or(u.poolState, stateActive)
	if !u.empty {
		found.Status.TotalNodes = 2
	}
	if u.component != "" {
		found.NodeComponents = []wire.NodeComponent{{Name: "kubelet", Version: &u.component}}
	}

	forCluster := ClusterInput{in, ClusterState{
		Cluster: cluster, Found: &fields.ClusterFound{Detail: detail}, Pools: []wire.NodePool{found},
		Versions: upgradeCatalogue, KubeletVersions: map[string]string{"np1": u.onNodes},
	}}
	if u.poolFloor != "-" {
		forCluster.Declared = []*v1alpha1.NodePool{pool}
	}
	return forCluster, PoolInput{in, PoolState{Pool: pool, Cluster: cluster, ControlPlane: &detail, Found: &found, KubeletVersion: u.onNodes}}
}

func upgradeVerdict(plan Plan) string {
	var words []string
	for _, call := range plan.Calls() {
		if word := call.Changes[0].Wanted; plan.Next != nil && plan.Next.Key() == call.Key() {
			words = append(words, "["+word+"]")
		} else {
			words = append(words, word)
		}
	}
	if notes := slices.Concat(plan.Stalls(), plan.Waits()); len(notes) > 0 {
		words = append(words, notes[0].Reason)
	}
	return strings.Join(words, " ")
}

func TestTheControlPlanesNextUpgrade(t *testing.T) {
	for name, c := range map[string]upgradeCase{
		"no floor":               {current: "1.31.9"},
		"any patch of the floor": {current: "1.31.1", floor: "1.31"},
		"ahead of the floor":     {current: "1.33.3", floor: "v1.31.9"},
		"two minors":             {current: "1.31.9", floor: "1.33", want: "[1.32.7] 1.33.3 Upgrading"},
		"a minor that ACK skips": {current: "1.28.9", floor: "1.29", want: "[1.30.7] Upgrading"},
		"a patch":                {current: "1.31.1", floor: "1.31.5", component: "1.30.7", want: "[1.31.9] Upgrading"},
		"out of reach":           {current: "1.31.9", floor: "1.34", want: "VersionUnavailable"},

		"a follower is awaited":      {current: "1.32.7", floor: "1.33", poolFloor: "Cluster", poolUpgradedTo: "1.31.9", want: "1.33.3 WaitingForPools"},
		"so is a raised floor":       {current: "1.32.7", floor: "1.33", poolFloor: "1.32", poolUpgradedTo: "1.31.9", want: "1.33.3 WaitingForPools"},
		"a pinned pool blocks":       {current: "1.32.7", floor: "1.33", poolFloor: "1.31", poolUpgradedTo: "1.31.9", want: "1.33.3 PoolsBehind"},
		"so does one with no floor":  {current: "1.32.7", floor: "1.33", component: "1.31.9", want: "1.33.3 PoolsBehind"},
		"and an undeclared one":      {current: "1.32.7", floor: "1.33", poolFloor: "-", onNodes: "v1.31.9", want: "1.33.3 PoolsBehind"},
		"an empty pool does not":     {current: "1.32.7", floor: "1.33", component: "1.31.9", empty: true, want: "[1.33.3] Upgrading"},
		"nor one a patch behind":     {current: "1.32.7", floor: "1.33", component: "1.32.1", want: "[1.33.3] Upgrading"},
		"Nodes outrank an old note":  {current: "1.32.7", floor: "1.33", poolUpgradedTo: "1.31.9", onNodes: "v1.32.7", want: "[1.33.3] Upgrading"},
		"unknown, and not our doing": {current: "1.32.7", floor: "1.33", want: "[1.33.3] Upgrading"},
		"unknown after our own step": {current: "1.32.7", floor: "1.33", steppedTo: "1.32.7", want: "1.33.3 PoolsBehind"},
		"even a patch lets one end":  {current: "1.31.1", floor: "1.31.9", poolState: stateUpgrading, want: "1.31.9 WaitingForPools"},
	} {
		in, _ := c.inputs()
		if got := upgradeVerdict(Cluster(in).Plan); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAStepToANewMinorIsRecordedBeforeItsCall(t *testing.T) {
	for floor, want := range map[string]string{"1.31.9": "", "1.32": "1.32.7"} {
		in, _ := upgradeCase{current: "1.31.1", floor: floor}.inputs()
		saved := &v1alpha1.ManagedCluster{Status: Cluster(in).Status}
		if got := records.Read(saved, "", in.Now).Applied[pathVersion]; got != want {
			t.Errorf("towards %s: recorded %q, want %q", floor, got, want)
		}
	}
}

func TestAPoolsNextUpgrade(t *testing.T) {
	for name, c := range map[string]upgradeCase{
		"no floor":                  {current: "1.32.7", component: "1.31.9"},
		"at its floor":              {current: "1.32.7", poolFloor: "1.31", component: "1.31.9"},
		"a canary":                  {current: "1.32.7", poolFloor: "1.32", component: "1.31.9", want: "[1.32.7] Upgrading"},
		"a follower takes a patch":  {current: "1.32.7", poolFloor: "Cluster", onNodes: "v1.32.1", want: "[1.32.7] Upgrading"},
		"a follower that kept up":   {current: "1.32.7", poolFloor: "Cluster", poolUpgradedTo: "1.32.7", component: "1.31.9"},
		"empty":                     {current: "1.32.7", poolFloor: "Cluster", component: "1.31.9", empty: true},
		"unknown, never upgraded":   {current: "1.31.9", poolFloor: "Cluster"},
		"unknown, floor met always": {current: "1.33.3", poolFloor: "1.31"},
		"unknown, perhaps behind":   {current: "1.32.7", poolFloor: "Cluster", want: "[1.32.7] Upgrading"},
		"the cluster is on its way": {current: "1.31.9", floor: "1.33", poolFloor: "1.33", want: "WaitingForCluster"},
		"and has made a step":       {current: "1.32.7", floor: "1.33", poolFloor: "1.33", component: "1.31.9", want: "[1.32.7] WaitingForCluster"},
		"past the control plane":    {current: "1.31.9", floor: "1.31", poolFloor: "1.32", want: "VersionUnavailable"},
	} {
		_, in := c.inputs()
		in.Pool.Status.ReadyNodes = &in.Found.Status.TotalNodes
		if got := upgradeVerdict(Pool(in).Plan); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPoolWaitsForItsSiblingsUpgrade(t *testing.T) {
	_, in := upgradeCase{current: "1.32.7", poolFloor: "Cluster"}.inputs()
	in.UpgradeAhead = "db"
	if plan := Pool(in).Plan; upgradeVerdict(plan) != "1.32.7 WaitingForPools" || !strings.HasSuffix(plan.Waits()[0].Message, " db") {
		t.Errorf("%s: %v", upgradeVerdict(plan), plan.Waits())
	}
}
