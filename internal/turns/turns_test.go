package turns

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// input is a pool of one old node with four vCPUs, which follows its cluster's version if upgrade is set.
func input(name string, size int32, upgrade bool) plan.PoolInput {
	in := plan.PoolInput{Input: plan.Input{Now: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), Poll: time.Minute, OwnerID: "us", Fresh: true}}
	in.Cluster, in.ControlPlane = &v1alpha1.ManagedCluster{}, &wire.Cluster{ClusterID: "c1", State: "running", CurrentVersion: "1.32.7"}
	in.Pool, in.Found = &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}, &wire.NodePool{}
	in.Pool.Spec.ScalingGroup.DesiredSize, in.Pool.Spec.UpdatePolicy.RollSettings.Strategy = &size, v1alpha1.RollReimage
	in.Pool.Status.NodePoolID, in.Pool.Status.ClusterID = name, "c1"
	in.Found.Info.NodePoolID, in.Found.Status.State, in.Found.Status.TotalNodes = name, "active", 1
	in.Found.ScalingGroup = wire.ScalingGroup{
		DesiredSize: new(int32(1)), InstanceTypes: []string{"small"}, Tags: []wire.Tag{{Key: v1alpha1.OwnerTag, Value: "us//" + name}},
	}
	in.Sizes, in.KubeletVersion = capacity.Sizes{"small": {VCPU: 4}}, "1.31.9"
	if upgrade {
		in.Pool.Spec.KubernetesVersion = v1alpha1.FollowCluster
	}
	return in
}

// granted plans twenty pools at once, and counts those that may make their call.
func granted(turns *Turns, of func(name string) plan.PoolInput) int32 {
	var calls atomic.Int32
	var passes sync.WaitGroup
	for i := range 20 {
		passes.Go(func() {
			if turns.Plan(of(fmt.Sprint("pool-", i))).Next != nil {
				calls.Add(1)
			}
		})
	}
	passes.Wait()
	return calls.Load()
}

func TestPoolsThatGrowAtOnceShareTheRoomThatThereIs(t *testing.T) {
	turns := New()
	sized := func(size int32) func(string) plan.PoolInput {
		return func(name string) plan.PoolInput {
			in := input(name, size, false)
			in.Cluster.Spec.ResourceLimits.MaxVCPU = new(int32(4 * 23))
			return in
		}
	}
	granted(turns, sized(1))
	if got := granted(turns, sized(2)); got != 3 {
		t.Errorf("%d pools may grow into the room for 3 nodes", got)
	}
}

func TestOfPoolsThatUpgradeAtOnceOneGoes(t *testing.T) {
	if got := granted(New(), func(name string) plan.PoolInput { return input(name, 1, true) }); got != 1 {
		t.Errorf("%d pools may upgrade", got)
	}
}

func TestWhenATurnToUpgradeEnds(t *testing.T) {
	type step func(*plan.PoolInput)
	unreadable := func(h *hold.Hold) step {
		return func(in *plan.PoolInput) { in.Found, in.Unreachable = nil, &plan.Unreachable{Hold: h} }
	}
	running := func(in *plan.PoolInput) { in.Found.Status.State = "upgrading" }
	finished := func(in *plan.PoolInput) { in.KubeletVersion = "1.32.7" }
	for name, c := range map[string]struct {
		sent  bool
		later []step
		ends  bool
	}{
		"the pass fails before its call": {ends: true},
		"the reply is lost":              {sent: true},
		"and the next read fails":        {true, []step{unreadable(hold.Wait("Throttled", "later"))}, false},
		"for good":                       {true, []step{unreadable(hold.Stall("AccessDenied", "no"))}, true},
		"the upgrade is seen to run":     {true, []step{running}, false},
		"and to end":                     {true, []step{running, finished}, true},
	} {
		turns, first := New(), input("a", 1, true)
		if call := turns.Plan(first).Next; c.sent {
			first.Outcome = &plan.Outcome{Action: *call, Err: &wire.Error{Class: wire.Transient}}
			turns.Plan(first)
		}
		turns.Done(plan.PoolSubject(first.Pool).Key())
		for _, change := range c.later {
			in := input("a", 1, true)
			change(&in)
			turns.Plan(in)
			turns.Done(plan.PoolSubject(in.Pool).Key())
		}
		if ended := turns.Plan(input("b", 1, true)).Next != nil; ended != c.ends {
			t.Errorf("%s: the next pool may go: %v", name, ended)
		}
	}
}

func TestAPoolWhoseRollEndedInThisPassWaitsForNoOther(t *testing.T) {
	turns, in := New(), input("a", 1, false)
	other := &v1alpha1.NodeRoll{ObjectMeta: metav1.ObjectMeta{Name: "other"}}
	in.OtherRolls, in.Rolls = []roll.Entry{{Roll: other}}, []*v1alpha1.NodeRoll{{ObjectMeta: metav1.ObjectMeta{Name: "own"}}}
	for _, waiting := range []int{1, 0} {
		turns.Plan(in)
		if got := turns.Behind(types.NamespacedName{Name: "other"}); len(got) != waiting {
			t.Errorf("with %d rolls of its own, the pools %v wait", len(in.Rolls), got)
		}
		in.Rolls = nil
	}
}

func TestOfRollsThatHaveNotSeenEachOtherOneOpensABatch(t *testing.T) {
	turns := New()
	started := func(name string) plan.PoolInput {
		in := input(name, 1, false)
		once := &v1alpha1.NodeRoll{ObjectMeta: metav1.ObjectMeta{Name: name}}
		once.Spec.NodePoolRef.Name, once.Spec.Drain = name, v1alpha1.DrainACK
		in.Rolls, in.Nodes, in.NodesRead = []*v1alpha1.NodeRoll{once}, []wire.Node{{InstanceID: "i-1", NodeStatus: "Ready"}}, true
		once.Status = plan.Pool(in).Rolls[0].Status
		return in
	}
	if got := granted(turns, started); got != 1 {
		t.Errorf("%d rolls may surge", got)
	}
	granted(turns, func(name string) plan.PoolInput { return input(name, 1, false) })
	if turns.Plan(started("late")).Next == nil {
		t.Error("a roll that is gone still has the turn")
	}
}
