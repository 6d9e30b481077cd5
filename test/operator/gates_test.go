package operator

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	prepaidNodes = "scalingGroup: {instanceChargeType: PrePaid, period: 1}"
	// frozenMonday covers the day on which a calendarSite starts.
	frozenMonday = `schedule: {timeZone: Europe/Berlin, freezes: [{name: sale, start: "2027-03-01", end: "2027-03-01"}]}`
)

func override(r *rig.Rig, pool string, size int32, lasts time.Duration) {
	r.Annotate(r.Pool(pool), v1alpha1.OverrideAnnotation, schedule.Override{Size: size, Until: r.Clock.Now().Add(lasts)}.String())
}

func TestTheBatchOfARestoredRecordWaitsForAFreezeToEnd(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(web(2, frozenMonday))
	old := instances(s.Rig, anyNode)
	batch := fmt.Sprintf(`"poolSize": 2, "cutoff": {"ids": [%q, %q]}, "batch": {"stage": "Adding", "before": {"ids": [%[1]q, %[2]q]},
		"ordered": true, "surge": 2, "size": 2, "base": {"desired": 2}, "seen": {"desired": 2}}`, old[0], old[1])
	wantWrites(s.Rig, func() {
		s.Apply(annotated(once(), v1alpha1.RollProgressAnnotation, progress(s.Rig, batch)))
		s.runTo(march(1, 23, 59))
	})
	s.Await("once", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "sale")
	s.AwaitReady()
	wantPool(s.Rig, 2, oneOf(old), 0)
}

func TestAnOverrideHidesNoGrowthFromTheLimits(t *testing.T) {
	s := newLimitSite(t, "maxVCPU: 40")
	s.Apply(web(3))
	s.AwaitReady()
	s.Apply(web(3, "mode: Observe"))
	s.AwaitReady()
	override(s.Rig, "web", 3, 5*time.Minute)
	wantWrites(s.Rig, func() {
		s.Apply(web(30))
		s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "Growing from 3 to 30")
	})
}

func TestEachBatchOfARollIsCheckedAgainstTheLimits(t *testing.T) {
	for name, change := range map[string]func(limitSite){
		"a lower limit":  func(s limitSite) { s.limit("maxVCPU: 16") },
		"a larger batch": func(s limitSite) { s.Apply(once("batchSizePercentage: 75")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newLimitSite(t, "maxVCPU: 20")
			s.Apply(web(4))
			s.AwaitReady()
			launched := launches(s.Rig)
			s.Apply(once("batchSizePercentage: 25"))
			awaitNodes(s.Rig, 5)
			change(s)
			s.AwaitStalled("once", v1alpha1.ReasonLimitExceeded, "its surge")
			wantEqual(s.Rig, "instances launched", launched(), 1)
		})
	}
}

func TestAnOverrideEmptiesNeitherTheOperatorsPoolNorASubscription(t *testing.T) {
	var ownNode string
	s := newCalendarSite(t, rig.Options{Tune: func(o *controller.Options) { o.OwnNode = ownNode }})
	s.start(sized("system", 2), sized("prepaid", 1, prepaidNodes))
	ownNode = s.CloudPool("system").Nodes[1].Name
	s.Restart()
	wantWrites(s.Rig, func() {
		for pool, why := range map[string]string{"system": "the operator runs on it", "prepaid": "subscription"} {
			override(s.Rig, pool, 0, time.Hour)
			s.AwaitStalled(pool, v1alpha1.ReasonInvalidSchedule, "override", why)
		}
		s.AwaitReady()
	})
}

func TestSubscriptionNodesThatTheConsoleAddedAreCutOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	readyPool(r, 2, prepaidNodes)
	wantWrites(r, func() {
		r.Must(r.Sim.PatchPool(r.CloudPool("web").ID, `{"scaling_group": {"desired_size": 3}}`))
		r.AwaitStalled("web", v1alpha1.ReasonInstancesStillBilled, "set scalingGroup.desiredSize to 3")
		r.Apply(web(3, prepaidNodes))
		r.AwaitReady()
	})
	wantWrites(r, func() {
		r.Apply(web(2, prepaidNodes))
		r.AwaitReady()
	}, removeNodes)
}

func TestAFreezeHoldsWhateverRestartsOrEvictsAndNothingElse(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	const pushes = "updatePolicy: {updateNodes: true}"
	s.start(rig.AdoptedClusterYAML("prod", s.clusterID, "addons: [{name: a}]"), web(1, pushes))
	wantWrites(s.Rig, func() {
		s.Apply(rig.AdoptedClusterYAML("prod", s.clusterID, frozenMonday, "extraSANs: [a.example.com]", "rrsaConfig: {enabled: true}"))
		s.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "extraSANs", "rrsaConfig", "addons[a]")
		s.Apply(web(1, pushes, "kubernetesConfig: {labels: {a: b}, taints: [{key: k, effect: NoExecute}]}"))
		s.runTo(march(1, 23, 59))
	}, modifyPool)
	node := s.CloudPool("web").Nodes[0]
	s.expect("the node's label and number of taints", []any{node.Labels["a"], len(node.Taints)}, "[b 0]")
	s.AwaitReady()
	s.expect("taints", len(s.CloudPool("web").Nodes[0].Taints), 1)
}

// pauseDuring pauses the cluster while a pass of a pool waits for ACK, at the first such moment at which due holds.
func pauseDuring(r *rig.Rig, due func() bool) {
	r.Intercept = func(at rig.Point) error {
		if at.What == "DescribeClusterNodes" && at.After && due() {
			r.Intercept = nil
			r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "true")
		}
		return nil
	}
}

func TestAPauseStopsAPassThatIsUnderWay(t *testing.T) {
	t.Run("a cut", func(t *testing.T) {
		r := newRig(t)
		readyPool(r, 2)
		wantWrites(r, func() {
			pauseDuring(r, func() bool { return true })
			r.Apply(web(1))
			r.RunFor(r.Poll)
		})
	})
	t.Run("an eviction", func(t *testing.T) {
		r, _ := withNodes(t, 1)
		deploy(r, 1, 0, "")
		pod := pods(r)[0].Name
		pauseDuring(r, func() bool { // this pass finds the new node Ready, and would drain the old one
			return r.CloudPool("web").State == "active" && len(instances(r, isReady)) == 2 && len(r.AwaitKubelets()) == 2
		})
		r.Apply(rig.RollYAML("once", "web"))
		awaitPhase(r, "once", v1alpha1.RollPaused)
		wantEqual(r, "cordoned nodes", cordoned(r), 0)
		wantEqual(r, "the pod", pods(r)[0].Name, pod)
	})
}

func TestAPoolKeepsItsBudgetsWhileItsClustersDeletionIsStalled(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"), web(1), sized("api", 0))
	r.AwaitReady()
	r.Must(r.Sim.BlockDrain(r.CloudPool("web").Nodes[0].InstanceID, true))
	wantWrites(r, func() {
		r.Delete(rig.ClusterYAML("prod"), web(1))
		r.RunFor(r.Poll)
	}, removeNodes)
	wantEqual(r, "nodes", len(r.Sim.Nodes("")), 1)
}

// workloadAt is a workload cluster with that address.
type workloadAt string

func (workloadAt) Serves(string) bool { return true }

func (w workloadAt) Kubeconfig() []byte {
	return fmt.Appendf(nil, `{kind: Config, apiVersion: v1, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
clusters: [{name: a, cluster: {server: %q}}], users: [{name: a, user: {token: dummy}}]}`, w)
}

func TestARollStallsForAWorkloadClusterOnlyOnceItStaysOutOfReach(t *testing.T) {
	t.Parallel()
	closed := httptest.NewTLSServer(nil)
	closed.Close()
	r := rig.New(t, env, rig.Options{Workloads: true})
	start(r, web(1))
	r.Sim.Attach(workloadAt(closed.URL))
	r.Apply(once("drain: Evict"))
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonNoAccess)
	wantEqual(r, "the pool is stalled", r.Has(v1alpha1.ConditionStalled, "web") == nil, false)
	r.AwaitStalled("once", roll.ReasonNoAccess, "cannot be reached")
}

func TestARollThatIsPausedBetweenBatchesStandsAside(t *testing.T) {
	r := newRig(t)
	start(r, web(2), sized("api", 1))
	r.Apply(once())
	r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonWaiting, "about to open")
	r.Apply(once("paused: true"), rig.RollYAML("other", "api", ackDrains))
	r.AwaitReady("other")
	r.Apply(once())
	r.AwaitReady()
}

// countingReader counts the reads of rolls that go past the cache.
type countingReader struct {
	client.Reader
	gets *int
}

func (c countingReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if strings.HasPrefix(key.Name, "roll-") {
		*c.gets++
	}
	return c.Reader.Get(ctx, key, object, options...)
}

func TestAQueueOfRollsCostsReadsAndWritesInProportionToItsLength(t *testing.T) {
	t.Parallel()
	cost := func(length int) (gets, writes int) {
		r := rig.New(t, env, rig.Options{Tune: func(o *controller.Options) { o.Live = countingReader{o.Live, &gets} }})
		var pools, rolls []string
		for i := range length {
			pools, rolls = append(pools, sized(fmt.Sprint("p", i), 1)), append(rolls, rig.RollYAML(fmt.Sprint("roll-", i), fmt.Sprint("p", i), ackDrains))
		}
		start(r, pools...)
		before := r.KubeWrites
		r.Apply(rolls...)
		r.AwaitReady()
		return gets, r.KubeWrites - before
	}
	gets, writes := cost(2)
	// The first of a queue never waits, which leaves the longer one a little more than its share.
	if moreGets, moreWrites := cost(6); moreGets > 3*gets || float64(moreWrites) > 3.3*float64(writes) {
		t.Errorf("2 rolls took %d reads and %d writes, and 6 took %d and %d", gets, writes, moreGets, moreWrites)
	}
}

func TestALostReplyToAPoolsUpgradeGivesUpNoTurn(t *testing.T) {
	r := newRig(t)
	c := newOldCluster(r)
	c.followingPools()
	r.Sim.Inject(acksim.Fault{Kind: acksim.FaultLostReply, Action: upgradeNodes, Count: 3})
	r.AfterEachPass(func() { wantEqual(r, "several upgrades run", c.upgrading() > 1, false) })
	c.floor("1.32")
	r.AwaitReady()
	c.upgrades() // fails for a call that ACK refused as one too many
	c.expectNodes("c", "1.32")
}
