package operator

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// limitSite is a rig with an observed cluster "prod". Its pools' usual type has 4 vCPUs and 16 GiB.
type limitSite struct {
	*rig.Rig
	clusterID string
}

func newLimitSite(t *testing.T, limits string) limitSite {
	t.Parallel()
	s := limitSite{Rig: rig.New(t, env, rig.Options{})}
	s.clusterID = s.ObserveCluster("prod", "")
	s.limit(limits)
	return s
}

func (s limitSite) limit(limits string, overlays ...string) {
	s.Apply(rig.AdoptedClusterYAML("prod", s.clusterID, append(overlays, "mode: Observe", "resourceLimits: {"+limits+"}")...))
}

func (s limitSite) expectNodes(pool string, want int) {
	s.T.Helper()
	if got := len(s.CloudPool(pool).Nodes); got != want {
		s.T.Fatalf("%s has %d nodes, want %d", pool, got, want)
	}
}

func (s limitSite) expectField(pool, path string, want any) {
	s.T.Helper()
	if got := s.CloudPool(pool).Describe.Get(path); fmt.Sprint(got) != fmt.Sprint(want) {
		s.T.Fatalf("%s of %s is %v, want %v", path, pool, got, want)
	}
}

func deny(action string) acksim.Fault {
	return acksim.Fault{Action: action, Status: http.StatusForbidden, Code: "Forbidden.RAM", Message: "The user is not authorized"}
}

const noSurge = "updatePolicy: {rollSettings: {strategy: Reimage}}"

func autoscaled(name string, low, high int, overlays ...string) string {
	return rig.PoolYAML(name, append(overlays, fmt.Sprintf("autoScaling: {enable: true, minInstances: %d, maxInstances: %d}", low, high))...)
}

func ofTypes(names string) string { return "scalingGroup: {instanceTypes: [" + names + "]}" }

func TestGrowthPastALimitIsRefusedWithTheSumAndOtherEditsLand(t *testing.T) {
	s := newLimitSite(t, "maxVCPU: 40")
	_, err := s.Sim.SeedPool(acksim.PoolSeed{ClusterID: s.clusterID, Body: `{"nodepool_info": {"name": "legacy"},
		"scaling_group": {"desired_size": 2, "instance_types": ["ecs.g7.large", "ecs.c7.2xlarge"], "vswitch_ids": ["vsw-a"]}}`})
	s.Must(err)
	s.Apply(sized("web", 5))
	s.AwaitReady()

	s.Apply(sized("web", 6, "kubernetesConfig: {labels: {tier: web}}"))
	s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "Growing from 5 to 6 nodes is refused: "+
		"(6 nodes + 2 surge) × 4 vCPU + 16 in other pools (legacy 16) = 48 vCPU, over resourceLimits.maxVCPU of 40")
	s.RunFor(5 * s.Poll)
	s.AssertAtRest()
	s.expectNodes("web", 5)
	if pending := s.Pool("web").Status.PendingChanges; len(pending) != 1 || pending[0].Path != "scalingGroup.desiredSize" || pending[0].Wanted != "6" {
		t.Errorf("pending: %+v", pending)
	}

	s.limit("maxVCPU: 48")
	s.AwaitReady()
	s.expectNodes("web", 6)
	if lookUps := strings.Count(fmt.Sprint(rig.Actions(s.Sim.Calls())), "DescribeInstanceTypes"); lookUps > 2 {
		t.Errorf("ECS was asked %d times", lookUps)
	}
}

func TestANewPoolCountsAtItsMaximumAndLargestType(t *testing.T) {
	s := newLimitSite(t, "maxMemoryGiB: 600")
	mixed := ofTypes("ecs.c7.4xlarge, ecs.r7.2xlarge")
	s.Apply(autoscaled("jobs", 0, 10, mixed, noSurge))
	writes := s.Writes(func() {
		s.AwaitStalled("jobs", v1alpha1.ReasonLimitExceeded, "Creating the pool is refused: 10 nodes × 64 GiB + 0 in other pools = 640 GiB")
		s.RunFor(5 * s.Poll)
	})
	if len(writes) > 0 {
		t.Fatalf("wrote %v", rig.Actions(writes))
	}
	s.Apply(autoscaled("jobs", 0, 9, mixed, noSurge))
	s.AwaitReady()

	s.Apply(autoscaled("jobs", 1, 12, mixed, noSurge))
	s.AwaitStalled("jobs", v1alpha1.ReasonLimitExceeded, "from 9 to 12 nodes")
	s.RunFor(10 * s.Poll)
	s.expectField("jobs", "auto_scaling.max_instances", 9)
	s.expectField("jobs", "auto_scaling.min_instances", 1)
}

func TestOfTwoPoolsThatGrowAtOnceOnlyOneGetsTheRoom(t *testing.T) {
	for _, c := range []struct {
		name         string
		from         int
		lag, restart bool
	}{{"growing", 1, true, false}, {"created", -1, true, false}, {"growing across restarts", 1, false, true}, {"created across restarts", -1, false, true}} {
		t.Run(c.name, func(t *testing.T) {
			s := newLimitSite(t, "maxVCPU: 28")
			if c.from >= 0 {
				s.Apply(sized("a", c.from, noSurge), sized("b", c.from, noSurge))
			}
			s.AwaitReady()
			s.Apply(sized("a", 4, noSurge), sized("b", 4, noSurge))
			written := false
			s.Lag = func() bool { return c.lag && written }
			s.Intercept = func(at rig.Point) error {
				if at.Cloud && at.After && strings.HasSuffix(at.What, "ClusterNodePool") && !written {
					if written = true; c.restart {
						return rig.ErrCrash
					}
				}
				return nil
			}
			s.RunFor(15 * s.Poll)
			winner, loser := "a", "b"
			if s.Has(v1alpha1.ConditionReady, "b") == nil {
				winner, loser = loser, winner
			}
			s.AwaitStalled(loser, v1alpha1.ReasonLimitExceeded, "("+winner+" 16) = 32 vCPU")
			if got, want := len(s.Sim.Nodes("")), 4+max(c.from, 0); got != want {
				t.Fatalf("%d nodes, want %d", got, want)
			}

			s.Apply(sized(winner, 3, noSurge))
			s.AwaitReady()
			s.expectNodes(loser, 4)
		})
	}
}

func TestNothingIsShrunkToComply(t *testing.T) {
	s := newLimitSite(t, "")
	s.Apply(sized("web", 5), autoscaled("jobs", 1, 6))
	s.AwaitReady()
	if writes := s.Writes(func() { s.limit("maxVCPU: 0, maxMemoryGiB: 0"); s.RunFor(5 * s.Poll) }); len(writes) > 0 {
		t.Fatalf("wrote %v", rig.Actions(writes))
	}
	s.Must(s.Has(v1alpha1.ConditionReady))

	s.Apply(sized("web", 4, ofTypes("ecs.g7.large")))
	s.AwaitReady()
	s.expectNodes("web", 4)

	s.Apply(sized("web", 5, ofTypes("ecs.g7.large")), sized("jobs", 8, "autoScaling: {enable: false}"))
	// The nodes of the old, larger type still run.
	s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "(5 nodes + 1 surge) × 4 vCPU")
	s.AwaitStalled("jobs", v1alpha1.ReasonLimitExceeded)
	s.RunFor(10 * s.Poll)
	s.expectNodes("web", 4)
	s.expectNodes("jobs", 1)
	s.AssertAtRest()
}

func TestLargerInstanceTypesAreGrowth(t *testing.T) {
	s := newLimitSite(t, "maxVCPU: 16")
	s.Apply(sized("web", 3, append(perVCPU, noSurge)...))
	s.AwaitReady()
	s.Apply(sized("web", 3, append(perVCPU, noSurge, ofTypes("ecs.g7.xlarge, ecs.g7.2xlarge"))...))
	writes := s.Writes(func() {
		s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "Changing the instance types is refused: 3 nodes × 8 vCPU")
		s.RunFor(5 * s.Poll)
	})
	if len(writes) > 0 {
		t.Fatalf("wrote %v", rig.Actions(writes))
	}
	s.Apply(sized("web", 2, append(perVCPU, noSurge, ofTypes("ecs.g7.xlarge, ecs.g7.2xlarge"))...))
	s.AwaitReady()
	s.expectField("web", "scaling_group.system_disk_size", 210)
}

func TestWithoutECSPoolsShrinkButDoNotGrow(t *testing.T) {
	s := newLimitSite(t, "")
	s.Apply(sized("up", 2), sized("down", 2))
	s.AwaitReady()
	s.Sim.Inject(deny("DescribeInstanceTypes"))
	s.limit("maxVCPU: 1000")
	s.Apply(sized("up", 3), sized("down", 1))
	s.AwaitStalled("up", v1alpha1.ReasonInstanceSizeUnknown, "ecs:DescribeInstanceTypes")
	s.AwaitReady("down")
	s.expectNodes("up", 2)
	s.Sim.ClearFaults()
	s.AwaitReady()
	s.expectNodes("up", 3)
}

func TestAGuestIsLimitedWithoutLearningOtherPoolsNames(t *testing.T) {
	s := newLimitSite(t, "")
	guests := s.AddNamespace()
	s.limit("maxVCPU: 12", "allowedNamespaces: ["+guests+"]")
	s.Apply(sized("payroll", 2, noSurge))
	s.AwaitReady()
	s.Apply(sized(guests+"/guest", 2, noSurge, "clusterRef: {namespace: "+s.Namespace+"}"))
	s.AwaitStalled("guest", v1alpha1.ReasonLimitExceeded, "+ 8 in other pools = 16 vCPU")
}

func TestARollSurgesOnlyWithinTheLimit(t *testing.T) {
	s := newLimitSite(t, "maxVCPU: 20")
	s.Apply(sized("web", 4))
	s.AwaitReady()
	s.AfterPass = func(controller.Ref) {
		if nodes := len(s.Sim.Nodes("")); nodes > 5 {
			t.Fatalf("%d nodes", nodes)
		}
	}
	wide := rig.RollYAML("wide", "web", "{drain: ACK, batchSizePercentage: 50}")
	s.Apply(wide)
	s.AwaitStalled("wide", v1alpha1.ReasonLimitExceeded, "(4 nodes + 2 surge) × 4 vCPU")
	s.Delete(wide)

	s.Apply(rig.RollYAML("narrow", "web", "drain: ACK"))
	s.Until(func() error {
		if len(s.Sim.Nodes("")) < 5 {
			return errors.New("no surge yet")
		}
		return nil
	})
	// Growth in the middle of a batch is refused too, and does not keep the roll from ending.
	s.Apply(sized("web", 5))
	s.AwaitReady("narrow")
	s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "from 4 to 5")
	s.expectNodes("web", 4)
}
