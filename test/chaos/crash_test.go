package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/sample"
)

// circumstances are what a crash happens in. With no downtime, the operator is back while ACK is still
// at work and its lists have yet to show it.
type circumstances struct {
	name     string
	switches acksim.Switches
	// downtime is how long the operator stays away.
	downtime time.Duration
	// everyPoint crashes before and after every call and write, and not only after each write.
	everyPoint bool
	// period, if set, repeats the crash after so many points.
	period int
}

func TestACrashAtAnyPointEndsLikeAnUndisturbedRun(t *testing.T) {
	t.Parallel()
	all := []circumstances{{name: "again and again", period: 3}}
	if !testing.Short() {
		all = append(all, circumstances{name: "back at once", everyPoint: *everyPoint})
	}
	if *everyPoint {
		// The task has ended unseen, and the time for finding a created resource is over.
		all = append(all, circumstances{name: "flipped and back late", switches: acksim.AllFlipped(), downtime: 5 * time.Minute})
	}
	for _, life := range slices.Concat(lifecycles, drains) {
		t.Run(life.name, func(t *testing.T) {
			t.Parallel()
			for _, c := range all {
				if (life.withPods != nil || life.long) && c.period == 0 && !*everyPoint {
					continue // such a run for each write is too slow for every change
				}
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					crashEverywhere(t, life, c)
				})
			}
		})
	}
}

// crashEverywhere moves the first crash one point later in each run, for one period or until a run ends before it.
func crashEverywhere(t *testing.T, life lifecycle, c circumstances) {
	want, _, points := live(t, life, c, 0)
	crashFrom := func(first int) (crashes []string) {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			var got ending
			if got, crashes, _ = live(t, life, c, first); len(crashes) == 0 && first <= max(c.period, 1) {
				t.Error("the lifecycle has too few points to crash at")
			}
			for _, action := range life.repeatable {
				lostReplies := len(slices.DeleteFunc(slices.Clone(crashes), func(at string) bool { return at != action }))
				if extra := got.Writes[action] - want.Writes[action]; 0 < extra && extra <= max(lostReplies, 1) {
					got.Writes[action] -= extra
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("it ends differently (-undisturbed +crashed):\n%s", diff)
			}
		})
		return crashes
	}
	if c.period == 0 {
		// A run that fails, or that -run leaves out, reports no crash. Real pods can add points to a run.
		for first := 1; len(crashFrom(first)) > 0 || first < points; {
			first++
		}
		return
	}
	var firsts []int
	for offset := range c.period {
		firsts = append(firsts, 1+offset)
	}
	for _, first := range sample.Of(t, firsts...) {
		crashFrom(first)
	}
}

// live runs a lifecycle with its first crash at its nth point, or none for 0. It returns what each crash was at,
// and how many points there were.
func live(t *testing.T, life lifecycle, c circumstances, nth int) (end ending, crashes []string, points int) {
	options := rig.Options{Sim: acksim.Options{Switches: c.switches, TaskDuration: time.Second, ListLag: 10 * time.Second, CreateAnyVersion: true}}
	if life.withPods != nil {
		options.Workloads, options.Sim.Seed = true, nextDrainSeed()
	}
	r := rig.New(t, env, options)
	var act func()
	s := &storm{} // with no workload cluster, it has nothing to settle
	if life.withPods != nil {
		s = fairWeather(r, life.nodes)
		act = life.withPods(s)
	} else {
		act = life.prepare(r)
	}
	before := r.Sim.Nodes("")
	r.Sim.ResetCalls()

	down := false
	r.Intercept = func(point rig.Point) error {
		if point.Workload != nil {
			s.live.stirred = true
		}
		if !c.everyPoint && !leavesNewState(point) {
			return nil
		}
		points++
		if nth--; nth != 0 {
			return nil
		}
		if slices.Contains(life.repeatable, point.What) && len(crashes) > 0 && crashes[len(crashes)-1] == point.What {
			// The period has fallen into step with the repeats, and a call whose every reply is lost is repeated for ever.
			nth = 1
			return nil
		}
		t.Logf("crashing at %+v", point)
		crashes, nth, down = append(crashes, point.What), c.period, true
		return rig.ErrCrash
	}
	// A lifecycle's own judge looks before the downtime, or it would date what this pass saw from the restart.
	r.AfterEachPass(func() {
		if down {
			down = false
			r.Clock.Step(c.downtime)
		}
		s.settlePods()
	})
	act()
	r.Intercept = nil

	// Whatever a crash left under way has shown by the end of this.
	r.RunFor(2 * r.Poll)
	if end = endingOf(r, before); s.live != nil {
		end.Workload = s.workloadEnding()
		// Ids break the tie between twin nodes, and each of these runs has its own.
		for i, node := range end.Nodes {
			end.Nodes[i] = strings.TrimLeft(node, "0123456789")
		}
	}
	return end, crashes, points
}

// leavesNewState picks the points that follow a write. A crash at any other finds the same
// things stored as a crash at the last of these, only later.
func leavesNewState(point rig.Point) bool {
	for _, prefix := range []string{"Describe", "List", "Get", "Check"} {
		if point.Cloud && strings.HasPrefix(point.What, prefix) {
			return false
		}
	}
	return point.After
}
