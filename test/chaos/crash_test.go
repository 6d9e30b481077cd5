package chaos

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// circumstances are what a crash happens in.
type circumstances struct {
	name     string
	switches acksim.Switches
	// downtime is how long the operator stays away.
	downtime time.Duration
	// everyPoint crashes before and after every call and write, and not only after each write.
	everyPoint bool
}

func TestACrashAtAnyPointEndsLikeAnUndisturbedRun(t *testing.T) {
	t.Parallel()
	// The operator is back while ACK is still at work and its lists have yet to show it.
	all := []circumstances{{name: "back at once", everyPoint: *everyPoint}}
	if *everyPoint {
		// The task has ended unseen, and the time for finding a created resource is over.
		all = append(all, circumstances{name: "flipped and back late", switches: acksim.AllFlipped(), downtime: 5 * time.Minute})
	}
	for _, life := range lifecycles {
		for _, c := range all {
			t.Run(life.name+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				crashEverywhere(t, life, c)
			})
		}
	}
}

// crashEverywhere moves the crash one point later in each run, until a run ends before its crash.
func crashEverywhere(t *testing.T, life lifecycle, c circumstances) {
	var want ending
	if !t.Run("undisturbed", func(t *testing.T) { want, _ = live(t, life, c, 0) }) {
		return
	}
	crashes := 0
	for reached := true; reached; {
		reached = false // also if -run leaves the subtest out
		t.Run(fmt.Sprint(crashes+1), func(t *testing.T) {
			got, crash := live(t, life, c, crashes+1)
			if reached = crash != nil; reached {
				crashes++
			}
			for _, action := range life.repeatable {
				if got.Writes[action] == want.Writes[action]+1 {
					got.Writes[action]--
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("it ends differently (-undisturbed +crashed):\n%s", diff)
			}
		})
	}
	if t.Logf("crashed at %d points", crashes); crashes == 0 {
		t.Error("the lifecycle has no point to crash at")
	}
}

// live runs a lifecycle with a crash at its nth point, or none for 0.
func live(t *testing.T, life lifecycle, c circumstances, nth int) (end ending, crash *rig.Point) {
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{
		Switches: c.switches, TaskDuration: time.Second, ListLag: 10 * time.Second, CreateAnyVersion: true,
	}})
	act := life.prepare(r)
	before := r.Sim.Nodes("")
	r.Sim.ResetCalls()

	down := false
	r.Intercept = func(point rig.Point) error {
		if !c.everyPoint && !leavesNewState(point) {
			return nil
		}
		if nth--; nth != 0 {
			return nil
		}
		t.Logf("crashing at %+v", point)
		crash, down = &point, true
		return rig.ErrCrash
	}
	r.AfterPass = func(controller.Ref) {
		if down {
			down = false
			r.Clock.Step(c.downtime)
		}
	}
	act()
	r.Intercept = nil

	// Whatever a crash left under way has shown by the end of this.
	r.RunFor(2 * r.Poll)
	return endingOf(r, before), crash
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
