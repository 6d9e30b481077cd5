package operator

import (
	"fmt"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/spoil"
)

// frozenUntil is a schedule with a freeze that has already begun.
func frozenUntil(end time.Time) string {
	return fmt.Sprintf("schedule: {timeZone: UTC, freezes: [{name: sale, start: '2020-01-01', end: '%s'}]}", end.UTC().Format("2006-01-02T15:04"))
}

func TestAFreezeHoldsAReplacementsBatchThatHasTouchedNoNode(t *testing.T) {
	s := newReplaceSite(t)
	// The operator stops when it has saved the open batch, before the first cordon.
	s.Intercept = func(rig.Point) error {
		if status := s.Pool("web").Status.Replacement; status != nil && status.BatchOpen {
			return rig.ErrCrash
		}
		return nil
	}
	s.Apply(s.spot())
	s.awaitStep(v1alpha1.ReplacementDraining)
	s.Intercept = nil
	s.edit(frozenUntil(s.Clock.Now().Add(10 * time.Minute)))
	s.RunFor(5 * time.Minute)
	s.wantUntouched()
	s.Await("web-spot", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "sale")
	s.wantReplacement()
}

func TestADeletedSuccessorWaitsForARestoredPoolThatHasNotBeenReadYet(t *testing.T) {
	eachVariant(t, map[string]rig.Backup{"with status": rig.WithStatus, "without": rig.WithoutStatus}, func(t *testing.T, backup rig.Backup) {
		s := newReplaceSite(t)
		s.Apply(s.spot("replaces: {soak: 0s}"))
		s.wantReplacement()
		s.Restore(backup, s.Pool("web"))
		mend := s.Sim.Inject(acksim.Fault{Kind: acksim.FaultError, PoolID: s.poolID})
		moved := s.moved()
		s.Delete(s.spot())
		wantWrites(s.Rig, func() { s.RunFor(3 * s.Poll) })
		wantEqual(s.Rig, "pods that were moved", s.moved(), moved)
		mend()
		s.AwaitGone("web-spot")
		s.wantWebBack()
	})
}

func TestAnUnreadableReplyIsNotCalledAFailedReplacement(t *testing.T) {
	s := newReplaceSite(t)
	s.Spoil = spoil.In(listNodesCall, s.poolID, "nodes", spoil.Absent)
	s.Apply(s.spot())
	s.AwaitStalled("web-spot", v1alpha1.ReasonUnknownValue, "nodes of web")
	s.Spoil = nil
	s.wantReplacement()
}

func TestDrainedNodesStayClosedWhileTheirRecordsCannotBeRead(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot())
	s.awaitStep(v1alpha1.ReplacementSoaking)
	s.Spoil = spoil.In(listNodesCall, s.poolID, "nodes.*.state", spoil.WrongType)
	s.RunFor(2 * s.Poll)
	for _, id := range s.old {
		wantEqual(s.Rig, "the marks on a kept node", marksOn(s.node(id)), "cordoned excluded protected ours")
	}
}

func TestPodsAreSentBackWhateverHappensToTheSuccessorJustThen(t *testing.T) {
	eachVariant(t, map[string]func(*replaceSite){
		"a restore": func(s *replaceSite) {
			s.Restore(rig.WithoutStatus, s.Pool("web-spot"))
			mend := s.Sim.Inject(acksim.Fault{Kind: acksim.FaultError, Action: listPoolsCall})
			s.RunFor(20 * time.Second)
			mend()
		},
		"a retry": func(s *replaceSite) { s.Annotate(s.Pool("web-spot"), v1alpha1.ReconcileRequestedAnnotation, "again") },
	}, func(t *testing.T, happen func(*replaceSite)) {
		s := newReplaceSite(t)
		s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: podsLabelled("shop")})
		s.Apply(s.spot())
		s.awaitStep(v1alpha1.ReplacementFailed)
		happen(s)
		wantEqual(s.Rig, "the shop is back on web", s.RunUpTo(2*time.Minute, func() bool { return s.shopOnWeb() == 2 }), true)
	})
}

func TestAPoolThatIsFoundEmptyWakesUnlessItsSuccessorServes(t *testing.T) {
	r := newRig(t)
	start(r, sized("web", 0))
	r.Must(r.Sim.SetStock("ecs.c7.xlarge", false))
	r.Lose(r.Pool("web"))
	r.Apply(sized("web-spot", 1, replacesWeb, ofTypes("ecs.c7.xlarge")), sized("web", 2))
	r.AfterEachPass(func() { wantEqual(r, "pools that say Replaced", len(r.Saying(v1alpha1.ReasonReplaced)), 0) })
	r.AwaitReady("web")
	wantPool(r, 2, isReady, 2)
}

func TestASuccessorWaitsForTheOldPoolInAClusterWhoseDeletionIsStalled(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot("replaces: {soak: 0s}"))
	s.wantReplacement()
	s.Delete(rig.AdoptedClusterYAML("prod", s.clusterID))
	s.AwaitStalled("prod", v1alpha1.ReasonPoolsRemain)
	s.Delete(s.spot())
	s.AwaitGone("web-spot")
	s.wantServing("shop")
}

func TestNodesThatAreOpenedByHandStayOpenWhileTheSuccessorIsPaused(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot())
	s.awaitStep(v1alpha1.ReplacementSoaking)
	s.Annotate(s.Pool("web-spot"), v1alpha1.PausedAnnotation, "true")
	s.Must(s.Env.Client.Patch(t.Context(), s.node(s.old[0]), mergePatch(`{"spec": {"unschedulable": false}}`)))
	s.RunFor(3 * s.Poll)
	wantEqual(s.Rig, "the node is cordoned", s.marked(s.old[0], "cordoned"), false)
}

func TestASoakStandsStillWhileThePoolCannotBeRead(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot())
	s.awaitStep(v1alpha1.ReplacementSoaking)
	mend := s.Sim.Inject(acksim.Fault{Action: "DescribeClusterNodePoolDetail", Status: 503, Code: "ServiceUnavailable"})
	s.RunFor(10 * time.Minute)
	mend()
	s.RunFor(3 * time.Minute)
	wantEqual(s.Rig, "the step", s.step(), v1alpha1.ReplacementSoaking)
}

func TestATenantsDeletionWaitsForNoSuccessorThatItMayNotHave(t *testing.T) {
	s := newTenantSite(t)
	s.startJobs(1)
	s.Apply(s.own("next", 1, "replaces: {name: jobs}"))
	s.AwaitStalled("next", notAllowed, "spec.replaces")
	s.Delete(s.own("jobs", 1))
	s.AwaitGone("jobs")
	s.AwaitReady() // spec.replaces now means nothing
	wantEqual(s.Rig, "pools in the cloud", len(s.Sim.Pools(s.id)), 2)
}

func TestPodsAreSentBackFromAWithdrawnSuccessorThatHasComeToRest(t *testing.T) {
	s := newReplaceSite(t)
	s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: podsLabelled("shop")})
	s.Apply(s.spot())
	s.await("a pod has moved", func() bool { return s.serving("shop") < 2 })
	s.Annotate(s.Pool("web"), v1alpha1.PausedAnnotation, "true")
	s.Apply(s.spot("replaces: null"))
	s.AwaitReady("web-spot")
	s.RunFor(2 * s.Poll)
	s.Annotate(s.Pool("web"), v1alpha1.PausedAnnotation, "false")
	s.await("the shop is whole again", func() bool { return s.serving("shop") == 2 })
	s.AwaitReady()
	s.RunFor(s.Poll)
	s.wantUnmarked()
}
