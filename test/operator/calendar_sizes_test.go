package operator

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/schedule"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestShutdownHoursEmptyAPoolWhateverTheBudgets(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(sized("web", 3, weekends, "updatePolicy: {maxScaleDownPercentage: 10}"))
	s.Must(s.Sim.BlockDrain(s.CloudPool("web").Nodes[0].InstanceID, true))
	status := s.Pool("web").Status.Schedule
	s.expect("status", []any{schedule.Describe(status.SizeInForce), status.Next.At.In(berlin), schedule.Describe(status.Next.SizeInForce)},
		[]any{"3 nodes (Spec)", march(5, 20, 0), "0 nodes (ShutdownHours)"})

	s.expect("writes", s.diary(s.Writes(func() { s.runTo(march(5, 21, 0)) })), "Fri 05 20:00 CET web size 0")
	s.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonShutdownHours)
	s.expectNodes("web", 0)
	s.runTo(march(8, 8, 0))
	s.expectNodes("web", 3)
	s.expect("the record", s.Pool("web").Annotations[v1alpha1.UsualSizeAnnotation], "")
	s.AssertAtRest()
}

func TestASizeThatTheSpecLeavesAloneComesBack(t *testing.T) {
	const scaled = "autoScaling: {enable: true, minInstances: 1, maxInstances: 2}"
	for name, c := range map[string]struct{ pool, console, writes string }{
		"unset":   {rig.PoolYAML("web", weekends), `{"scaling_group": {"desired_size": 4}}`, "size 4"},
		"ignored": {sized("web", 1, weekends, "ignoreFields: [scalingGroup]"), `{"scaling_group": {"desired_size": 4}}`, "size 4"},
		"bounds": {
			rig.PoolYAML("web", weekends, scaled, "ignoreFields: [autoScaling]"),
			`{"auto_scaling": {"enable": true, "min_instances": 4, "max_instances": 9}}`, "bounds 4..9",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCalendarSite(t, rig.Options{})
			s.start(c.pool)
			s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, c.console))
			s.runTo(march(6, 12, 0))
			s.expectNodes("web", 0)
			s.Restart()
			s.expect("writes", s.diary(s.Writes(func() { s.runTo(march(9, 0, 0)) })), "Mon 08 07:30 CET web "+c.writes)
			s.expectNodes("web", 4)
			s.expect("source", s.Pool("web").Status.Schedule.Source, v1alpha1.SizeFromCloud)
		})
	}
}

func TestAPoolDeclaredDuringShutdownHoursStartsEmpty(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.skipTo(march(6, 12, 0))
	s.start(sized("web", 2, weekends, "ignoreFields: [scalingGroup.desiredSize]"))
	s.expectNodes("web", 0)
	s.runTo(march(8, 8, 0))
	s.expectNodes("web", 2)
}

func TestShutdownIsRefusedForSubscriptionsAndTheOperatorsOwnPool(t *testing.T) {
	var ownNode string
	s := newCalendarSite(t, rig.Options{Tune: func(o *controller.Options) { o.OwnNode = ownNode }})
	s.start(sized("system", 2), sized("prepaid", 1, "scalingGroup: {instanceChargeType: PrePaid, period: 1}"))
	ownNode = s.CloudPool("system").Nodes[1].Name
	s.Restart()
	s.expect("writes", s.diary(s.Writes(func() {
		s.cluster(weekends)
		s.AwaitStalled("system", v1alpha1.ReasonInvalidSchedule, "shutdownHours", "the operator runs on it")
		s.AwaitStalled("prepaid", v1alpha1.ReasonInvalidSchedule, "shutdownHours", "subscription")
		s.skipTo(march(6, 12, 0))
		s.RunFor(time.Hour)
		s.AssertAtRest()
	})), "")
	s.Apply(sized("system", 2, "schedule: {shutdownHours: []}"))
	s.AwaitReady("system")
}

func TestAnOverrideBeatsSpecAndCalendarUntilItLapses(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(sized("web", 1, weekends), rig.PoolYAML("jobs", "autoScaling: {enable: true, minInstances: 1, maxInstances: 3}"))
	s.runTo(march(6, 12, 0))
	s.expect("writes", "\n"+s.diary(s.Writes(func() {
		s.override("web", 4, 2*time.Hour)
		s.RunFor(time.Hour)
		s.override("jobs", 5, 2*time.Hour)
		s.RunFor(4 * time.Hour)
	})), `
Sat 06 12:00 CET web size 4
Sat 06 13:00 CET jobs bounds 5..5
Sat 06 14:00 CET web size 0
Sat 06 15:00 CET jobs bounds 1..5
Sat 06 15:00 CET jobs RemoveNodePoolNodes
Sat 06 15:00 CET jobs bounds 1..3`)
	s.expect("the schedule of a pool with none", s.Pool("jobs").Status.Schedule, "<nil>")
}

func TestWhatCannotBeReadPermitsNoShutdownAndNoRollButScalingGoesOn(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	const badCron = `schedule: {tasks: [{name: renew, cron: "0 25 * * *", action: Roll}]}`
	s.start(sized("web", 1, weekends), sized("api", 1, weekends))
	s.Annotate(s.Pool("api"), v1alpha1.OverrideAnnotation, "5")
	s.Apply(sized("web", 2, weekends, badCron), rig.RollYAML("once", "web", "drain: ACK"))
	s.expect("writes", s.diary(s.Writes(func() { s.runTo(march(6, 12, 0)) })), "Mon 01 09:00 CET web size 2")
	s.AwaitStalled("web", v1alpha1.ReasonInvalidSchedule, "schedule.tasks[0].cron", `"0 3 * * Sun"`)
	s.AwaitStalled("api", v1alpha1.ReasonInvalidSchedule, v1alpha1.OverrideAnnotation)

	s.cluster(`schedule: {timeZone: Asia/Peking}`)
	s.AwaitStalled("prod", v1alpha1.ReasonInvalidSchedule, "Asia/Peking", "Asia/Shanghai")
}

func TestALimitRefusesAPeakButNeverTheReturnFromShutdown(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	const noSurge = "updatePolicy: {rollSettings: {strategy: Reimage}}"
	s.cluster("resourceLimits: {maxVCPU: 16}")
	s.start(sized("web", 3, noSurge, weekends, `schedule: {sizes: [{windows: ["Tue:09:00-Tue:18:00"], desiredSize: 5}]}`), sized("api", 1, noSurge))
	s.runTo(march(2, 10, 0))
	s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "from 3 to 5")
	s.runTo(march(6, 12, 0))
	s.Apply(sized("api", 2, noSurge))
	s.AwaitStalled("api", v1alpha1.ReasonLimitExceeded, "(web 12)")
	s.runTo(march(8, 8, 0))
	s.expectNodes("web", 3)
}

const tuesdayPeak = `schedule: {timeZone: Europe/Berlin, sizes: [{windows: ["Tue:09:00-Tue:18:00"], desiredSize: 4}]}`

func TestARecordedSizeNeverOutlivesItsMeaning(t *testing.T) {
	const grown = `{"scaling_group": {"desired_size": 6}}`
	for name, meddle := range map[string]func(calendarSite){
		"autoscaling is turned on": func(s calendarSite) {
			s.runTo(march(2, 10, 0))
			s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, `{"auto_scaling": {"enable": true, "min_instances": 6, "max_instances": 9}}`))
		},
		"the pool is observed for a while": func(s calendarSite) {
			s.runTo(march(2, 10, 0))
			s.start(rig.PoolYAML("web", tuesdayPeak, "mode: Observe"))
			s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, grown))
			s.runTo(march(3, 0, 0))
			s.Apply(rig.PoolYAML("web", tuesdayPeak))
		},
		"the peak passes during a pause": func(s calendarSite) {
			s.Annotate(s.Pool("web"), v1alpha1.PausedAnnotation, "true")
			s.runTo(march(2, 10, 0))
			s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, grown))
			s.runTo(march(3, 0, 0))
			s.Annotate(s.Pool("web"), v1alpha1.PausedAnnotation, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCalendarSite(t, rig.Options{})
			s.start(rig.PoolYAML("web", tuesdayPeak))
			meddle(s)
			s.runTo(march(4, 0, 0))
			s.expectNodes("web", 6)
		})
	}
}

func TestAProtectedPoolThatIsPrunedDuringShutdownHoursComesBack(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.Must(s.Sim.PatchCluster(s.clusterID, `{"deletion_protection": true}`))
	s.start(sized("web", 2, weekends))
	s.runTo(march(6, 12, 0))
	s.Delete(sized("web", 2))
	s.runTo(march(8, 8, 0))
	s.AwaitStalled("web", v1alpha1.ReasonDeletionProtected)
	s.expectNodes("web", 2)
}
