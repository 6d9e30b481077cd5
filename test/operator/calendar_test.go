package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/schedule"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	weekends      = `schedule: {timeZone: Europe/Berlin, shutdownHours: ["Fri:20:00-Mon:07:30"]}`
	rollsInHalves = "updatePolicy: {rollSettings: {drain: ACK, batchSizePercentage: 50}}"
)

var berlin, _ = time.LoadLocation("Europe/Berlin") // the schedule package embeds the zones

// march is a time in March 2027 in Berlin. The 1st is a Monday, and the clocks go forward on the 28th.
func march(day, hour, minute int) time.Time {
	return time.Date(2027, time.March, day, hour, minute, 0, 0, berlin)
}

// calendarSite has an observed cluster "prod". Its sweeps are hours apart, so only the calendar can make it punctual.
type calendarSite struct {
	*rig.Rig
	clusterID string
}

func newCalendarSite(t *testing.T, options rig.Options) calendarSite {
	t.Parallel()
	options.Start, options.Poll = march(1, 9, 0), 6*time.Hour
	s := calendarSite{Rig: rig.New(t, env, options)}
	s.clusterID = s.ObserveCluster("prod", "")
	return s
}

func (s calendarSite) cluster(overlays ...string) {
	s.Apply(rig.AdoptedClusterYAML("prod", s.clusterID, append(overlays, "mode: Observe")...))
}

func (s calendarSite) start(manifests ...string) {
	s.T.Helper()
	s.Apply(manifests...)
	s.AwaitReady()
}

func (s calendarSite) runTo(t time.Time) {
	s.T.Helper()
	s.RunFor(t.Sub(s.Clock.Now()))
}

// skipTo moves the clock while no operator runs.
func (s calendarSite) skipTo(t time.Time) {
	s.Clock.SetTime(t)
	s.Restart()
}

func (s calendarSite) expectNodes(pool string, want int) {
	s.T.Helper()
	if got := len(s.CloudPool(pool).Nodes); got != want {
		s.T.Fatalf("at %v %s has %d nodes, want %d", s.Clock.Now().In(berlin), pool, got, want)
	}
}

func (s calendarSite) expect(what string, got, want any) {
	s.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.T.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (s calendarSite) events(reason string) int {
	return len(slices.DeleteFunc(slices.Clone(s.Events), func(e rig.Event) bool { return e.Reason != reason }))
}

func (s calendarSite) override(pool string, size int32, lasts time.Duration) {
	s.Annotate(s.Pool(pool), v1alpha1.OverrideAnnotation, schedule.Override{Size: size, Until: s.Clock.Now().Add(lasts)}.String())
}

func (s calendarSite) poolName(call acksim.Call) string {
	pool, _ := s.Sim.Pool(call.PoolID)
	return pool.Name
}

// diary has a line for each write: its local time, its pool and what it asked for.
func (s calendarSite) diary(calls []acksim.Call) string {
	var lines []string
	for _, call := range calls {
		what, body := call.Action, acksim.Document(call.Body)
		if size := body.Get("scaling_group.desired_size"); size != "null" {
			what = "size " + size
		} else if most := body.Get("auto_scaling.max_instances"); most != "null" {
			what = "bounds " + body.Get("auto_scaling.min_instances") + ".." + most
		} else if image := body.Get("scaling_group.image_id"); image != "null" {
			what = "image " + image
		}
		if !call.Accepted {
			what += " (refused)"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s", call.Time.In(berlin).Format("Mon 02 15:04 MST"), s.poolName(call), what))
	}
	return strings.Join(lines, "\n")
}

func TestAMonthWithRestartsAndAClockChangeMakesExactlyTheExpectedCalls(t *testing.T) {
	// Otherwise ACK turns away the second of two pools that move in the same minute, and that call is made again.
	s := newCalendarSite(t, rig.Options{Sim: acksim.Options{Switches: acksim.Switches{PoolWorkLeavesClusterFree: true}}})
	s.cluster(weekends, `schedule: {disruptionWindows: ["Thu:03:00-Thu:06:00"], freezes: [{name: sale, start: "2027-03-17", end: "2027-03-19"}]}`)
	s.start(
		sized("web", 2, rollsInHalves, "updatePolicy: {rollSettings: {batchSizePercentage: 100}}", `schedule: {timeZone: Europe/Berlin,
			sizes: [{windows: ["tue:09:00-TUE:18:00"], desiredSize: 3}], tasks: [{name: patch, cron: "0 2 * * Thu", action: UpdateImage, roll: true}]}`),
		rig.PoolYAML("jobs", "autoScaling: {enable: true, minInstances: 1, maxInstances: 4}"),
		// The hour at which its task is due does not exist on the 28th.
		sized("system", 1, rollsInHalves, `schedule: {timeZone: Europe/Berlin, shutdownHours: [], disruptionWindows: [],
			tasks: [{name: renew, cron: "30 2 28 * *", action: Roll}]}`))

	writes := s.Writes(func() {
		for day := 2; day <= 31; day++ {
			s.runTo(march(day, 0, 0))
			if day == 10 || day == 17 {
				s.Sim.OfferImage("", fmt.Sprint("m-", day))
			}
			if day%3 == 0 {
				s.Restart()
			}
		}
		s.runTo(march(31, 23, 0))
	})
	byPool := func(a, b acksim.Call) int {
		return cmp.Or(a.Time.Truncate(time.Minute).Compare(b.Time.Truncate(time.Minute)), strings.Compare(s.poolName(a), s.poolName(b)))
	}
	slices.SortStableFunc(writes, byPool)
	s.expect("writes", "\n"+s.diary(writes), `
Tue 02 09:00 CET web size 3
Tue 02 18:00 CET web RemoveNodePoolNodes
Fri 05 20:00 CET jobs bounds 0..0
Fri 05 20:00 CET web size 0
Mon 08 07:30 CET jobs bounds 1..4
Mon 08 07:30 CET web size 2
Tue 09 09:00 CET web size 3
Tue 09 18:00 CET web RemoveNodePoolNodes
Thu 11 02:00 CET web image "m-10"
Thu 11 03:00 CET web size 4
Thu 11 03:00 CET web RemoveNodePoolNodes
Fri 12 20:00 CET jobs bounds 0..0
Fri 12 20:00 CET web size 0
Mon 15 07:30 CET jobs bounds 1..4
Mon 15 07:30 CET web size 2
Tue 16 09:00 CET web size 3
Tue 16 18:00 CET web RemoveNodePoolNodes
Thu 18 02:00 CET web image "m-17"
Fri 19 20:00 CET jobs bounds 0..0
Fri 19 20:00 CET web size 0
Mon 22 07:30 CET jobs bounds 1..4
Mon 22 07:30 CET web size 2
Tue 23 09:00 CET web size 3
Tue 23 18:00 CET web RemoveNodePoolNodes
Fri 26 20:00 CET jobs bounds 0..0
Fri 26 20:00 CET web size 0
Sun 28 03:00 CEST system size 2
Sun 28 03:00 CEST system RemoveNodePoolNodes
Mon 29 07:30 CEST jobs bounds 1..4
Mon 29 07:30 CEST web size 2
Tue 30 09:00 CEST web size 3
Tue 30 18:00 CEST web RemoveNodePoolNodes`)
	s.Must(s.Has(v1alpha1.ConditionReady))
	s.expect("writes taken for drift", s.events("DriftCorrected"), 0)
	s.expect("spec generation", s.Pool("web").Generation, 1)
}
