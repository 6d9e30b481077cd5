package operator

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	thursdays = `schedule: {timeZone: Europe/Berlin, disruptionWindows: ["Thu:03:00-Thu:06:00"]}`
	nightly   = `schedule: {timeZone: Europe/Berlin, tasks: [{name: renew, cron: "0 2 * * *", action: Roll}]}`
)

func (s calendarSite) rolls() int {
	var list v1alpha1.NodeRollList
	s.Must(s.Client.List(s.T.Context(), &list, client.InNamespace(s.Namespace)))
	return len(list.Items)
}

func TestKubeletRestartsAndUpgradesWaitForAWindowAndScalingDoesNot(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	id, err := s.Sim.SeedCluster(acksim.ClusterSeed{Body: `{"name": "old", "kubernetes_version": "1.33"}`})
	s.Must(err)
	const frozen = `schedule: {freezes: [{name: sale, start: "2027-03-04", end: "2027-03-04"}]}`
	const follows = "{clusterRef: {name: old}, kubernetesVersion: Cluster}"
	s.start(rig.AdoptedClusterYAML("old", id, thursdays, frozen), sized("web", 1, follows))

	s.expect("writes", "\n"+s.diary(s.Writes(func() {
		s.Apply(rig.AdoptedClusterYAML("old", id, thursdays, frozen, `kubernetesVersion: "1.34"`))
		s.Await("old", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "upgrade the control plane", "Thu 2027-03-11 03:00 CET")
		s.runTo(march(11, 7, 0))
		s.Apply(sized("web", 2, follows, "nodeConfig: {kubeletConfiguration: {maxPods: 64}}"))
		s.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "maxPods", "Thu 2027-03-18 03:00 CET")
		s.runTo(march(18, 7, 0))
	})), `
Thu 11 03:00 CET  UpgradeCluster
Thu 11 03:00 CET web UpgradeClusterNodepool
Thu 11 07:00 CET web size 2
Thu 18 03:00 CET web ModifyNodePoolNodeConfig`)
	s.Must(s.Has(v1alpha1.ConditionReady))
}

func TestARollFinishesItsBatchWhenTheWindowClosesAndThenLetsOthersGo(t *testing.T) {
	s := newCalendarSite(t, rig.Options{Sim: acksim.Options{JoinDelay: 2 * time.Minute}})
	s.start(sized("web", 2, `schedule: {timeZone: Europe/Berlin, disruptionWindows: ["Thu:03:00-Thu:03:01"]}`), sized("api", 1))
	s.Apply(rig.RollYAML("slow", "web", "{drain: ACK, batchSizePercentage: 50}"))
	s.runTo(march(4, 4, 0))
	s.Await("slow", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "Thu 2027-03-11 03:00 CET")
	s.expect("replaced", s.Roll("slow").Status.ReplacedNodes, 1)
	s.expectNodes("web", 2)

	queued := rig.RollYAML("queued", "web", "drain: ACK")
	s.Apply(queued, rig.RollYAML("unrelated", "api", "drain: ACK"))
	s.AwaitReady("unrelated")
	s.Delete(queued)
	calls := len(s.Sim.Calls())
	s.runTo(march(11, 0, 0))
	if made := len(s.Sim.Calls()) - calls; made > 4*7*3 {
		t.Errorf("a week of waiting, with four sweeps a day, took %d calls", made)
	}
	s.runTo(march(11, 4, 0))
	s.Must(s.Has(v1alpha1.ConditionReady))
}

func TestRollsThatWaitForTheSameWindowStillGoOneAtATime(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.cluster(thursdays)
	s.start(sized("web", 2), sized("api", 2))
	s.Apply(rig.RollYAML("a", "api", "drain: ACK"), rig.RollYAML("w", "web", "drain: ACK"))
	s.AfterPass = func(controller.Ref) {
		s.expect("both pools surge", len(s.CloudPool("web").Nodes) > 2 && len(s.CloudPool("api").Nodes) > 2, false)
	}
	s.runTo(march(4, 4, 0))
	s.Must(s.Has(v1alpha1.ConditionReady))
}

func TestAMissedRunIsMadeUpOnceWithinItsDeadline(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(sized("web", 1, rollsInHalves, nightly))
	s.skipTo(march(4, 2, 50))
	s.RunFor(5 * time.Minute)
	s.Restart()
	s.RunFor(time.Hour)
	s.expect("rolls after three runs were due", s.rolls(), 1)

	s.skipTo(march(5, 3, 10))
	s.RunFor(time.Hour)
	task := s.Pool("web").Status.Schedule.Tasks[0]
	s.expect("rolls, Events and status", []any{s.rolls(), s.events("TaskMissed"), task.LastRun.In(berlin), task.LastMissed.In(berlin), task.NextRun.In(berlin)},
		[]any{1, 1, march(4, 2, 0), march(5, 2, 0), march(6, 2, 0)})
}

func TestATaskWaitsForARunningRollAndADisabledOneNeverRuns(t *testing.T) {
	s := newCalendarSite(t, rig.Options{Sim: acksim.Options{JoinDelay: 10 * time.Minute}})
	s.start(sized("web", 1, rollsInHalves, nightly),
		sized("api", 1, `schedule: {timeZone: Europe/Berlin, tasks: [{name: renew, cron: "@hourly", action: Roll, enabled: false}]}`))
	s.runTo(march(2, 1, 55))
	s.Apply(rig.RollYAML("by-hand", "web", "drain: ACK"))
	s.runTo(march(2, 2, 4))
	s.expect("rolls", s.rolls(), 1)
	s.runTo(march(2, 3, 0))
	s.expect("rolls", s.rolls(), 2)
	s.Must(s.Has(v1alpha1.ConditionReady))
}

func TestAnImageUpdateRollsOnlyIfAskedAndIsRefusedForADeclaredImage(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.cluster(`schedule: {timeZone: Europe/Berlin, tasks: [{name: patch, cron: "0 2 * * *", action: UpdateImage}]}`)
	s.Apply(sized("web", 2, rollsInHalves, "updatePolicy: {roll: OnChange}"), sized("pinned", 1, "scalingGroup: {imageID: m-mine}"))
	s.AwaitReady("web")
	s.AwaitStalled("pinned", v1alpha1.ReasonInvalidSchedule, "tasks[0]", "imageID")
	s.RunFor(time.Hour)
	s.Sim.OfferImage("", "m-new")
	s.expect("writes", s.diary(s.Writes(func() { s.runTo(march(4, 0, 0)) })), `Tue 02 02:00 CET web image "m-new"`)
	s.expect("rolls and outdated nodes", []any{s.rolls(), *s.Pool("web").Status.OutdatedNodes}, []any{0, 2})
}

func TestNeitherAFailedRollNorARefusedImageStopsLaterTasks(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(sized("web", 1, rollsInHalves, `schedule: {timeZone: Europe/Berlin, tasks: [
		{name: patch, cron: "0 1 2 * *", action: UpdateImage}, {name: renew, cron: "0 2 * * *", action: Roll}]}`))
	s.Sim.FailJoins(acksim.JoinFailure{})
	s.skipTo(march(1, 23, 0))
	s.Apply(rig.RollYAML("failed", "web", "{drain: ACK, gracePeriod: 1m}"))
	s.AwaitStalled("failed", "NewNodesNotReady")
	s.Sim.AllowJoins()
	s.Sim.OfferImage("", "m-new")
	stop := s.Sim.Inject(acksim.Fault{Action: "ModifyClusterNodePool", Status: 400, Code: "InvalidImageId"})
	s.runTo(march(2, 2, 1))
	stop()
	s.expect("rolls", s.rolls(), 2)
}

func TestAnImageUpdateThatFindsNoImageSaysSo(t *testing.T) {
	s := newCalendarSite(t, rig.Options{})
	s.start(sized("web", 0, "scalingGroup: {imageType: CentOS}", `schedule: {timeZone: Europe/Berlin, tasks: [{name: patch, cron: "0 2 * * *", action: UpdateImage}]}`))
	s.runTo(march(2, 3, 0))
	s.expect("Events", s.events("NoImageOffered"), 1)
}
