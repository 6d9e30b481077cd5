package operator

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/workload"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestAPoolIsReplacedStepByStep(t *testing.T) {
	s := newReplaceSite(t)
	s.Must(s.Sim.SetStock("ecs.c7.xlarge", false))
	s.Apply(s.spot(ofTypes("ecs.c7.xlarge")))
	s.RunFor(20 * time.Minute)
	s.wantUntouched()
	s.Must(s.Has(v1alpha1.ConditionReady, "web"))

	s.Must(s.Sim.SetStock("ecs.c7.xlarge", true))
	s.Await("web-spot", v1alpha1.ConditionReconciling, v1alpha1.ReasonSoaking, "kept until")
	ends := s.Pool("web").Status.Replacement.SoakEndsAt.Time
	wantEqual(s.Rig, "the shop's pods on web", s.shopOnWeb(), 0)
	wantEqual(s.Rig, "pods that were moved", s.moved(), 2)
	s.RunFor(ends.Sub(s.Clock.Now()) - time.Second)
	for _, id := range s.old {
		wantEqual(s.Rig, "the marks on a kept node", marksOn(s.node(id)), "cordoned excluded protected ours")
	}
	s.wantReplacement()
	last := s.Pool("web").Status.History[len(s.Pool("web").Status.History)-1]
	wantEqual(s.Rig, "the last change", fmt.Sprint(last.Field, " ", last.New, " ", last.Outcome), "replacement web-spot Succeeded")
	s.AssertAtRest()

	// Neither an edit nor an override brings its nodes back.
	s.resize(3)
	s.Annotate(s.Pool("web"), v1alpha1.OverrideAnnotation, fmt.Sprintf(`{"size": 4, "until": %q}`, s.Clock.Now().Add(time.Hour).Format(time.RFC3339)))
	wantWrites(s.Rig, func() { s.RunFor(3 * s.Poll) })
	s.Delete(s.manifest())
	s.AwaitGone("web")
	s.AwaitReady()
	wantEqual(s.Rig, "pools in the cloud", len(s.Sim.Pools(s.clusterID)), 1)
	s.AssertAtRest()
}

func TestAutoscaledPoolsArePinnedAndGrownBatchByBatch(t *testing.T) {
	s := newReplaceSite(t, oneToFour)
	s.Apply(s.spot(noneToFour))
	var grown []string
	s.AfterEachPass(func() {
		if pool := s.Pool("web-spot"); pool != nil && s.step() != "" && s.step() != v1alpha1.ReplacementReturning && pool.Status.State != "" && (len(grown) == 0 || grown[len(grown)-1] != boundsOf(s.Rig, "web-spot")) {
			grown = append(grown, boundsOf(s.Rig, "web-spot"))
		}
	})
	s.awaitStep(v1alpha1.ReplacementSoaking)
	wantEqual(s.Rig, "the bounds of web", boundsOf(s.Rig, "web"), "2..2")
	s.wantReplacement()
	wantEqual(s.Rig, "the bounds of web", boundsOf(s.Rig, "web"), "0..0")
	s.RunFor(s.Poll)
	wantEqual(s.Rig, "the successor's bounds", fmt.Sprint(grown), "[0..4 1..4 2..4 0..4]")

	// Going back gives it the nodes that it had, and not only its minimum.
	s.Delete(s.spot())
	s.AwaitGone("web-spot")
	s.wantWebBack()
	wantEqual(s.Rig, "the bounds of web", boundsOf(s.Rig, "web"), "1..4")
}

func TestAnAutoscaledSuccessorWithSmallerNodesGetsEnoughOfThem(t *testing.T) {
	s := newReplaceSite(t, ofTypes("ecs.g7.2xlarge"))
	s.run(drainApp{name: "mail", replicas: 2, container: cores("2500m")})
	s.Apply(s.spot(noneToFour))
	s.wantReplacement()
	s.wantServing("mail")
}

func TestAnAdoptedPoolIsReplacedAndLeftWithAWarning(t *testing.T) {
	site := emptyDrainSite(t)
	site.grant(shippedRights(site.Rig))
	id, err := site.Sim.SeedPool(acksim.PoolSeed{ClusterID: site.clusterID, Body: fmt.Sprintf(`{"nodepool_info": {"name": "web"},
		"scaling_group": {"desired_size": 2}, "kubernetes_config": {"node_name_mode": "customized,%s-,ip,"}}`, site.Namespace)})
	site.Must(err)
	site.Apply(rig.AdoptedPoolYAML("web", id))
	site.AwaitReady()
	site.poolID, site.old = id, instances(site.Rig, anyNode)
	s := withShop(site)

	// Its spec has no size, so only the record can give the nodes back.
	s.Apply(s.spot())
	s.wantReplacement()
	s.Apply(s.spot("replaces: null"))
	s.wantWebBack()

	s.Apply(s.spot())
	s.Delete(rig.AdoptedPoolYAML("web", id))
	s.AwaitGone("web")
	wantEqual(s.Rig, "nodes of web", len(s.webNodes()), 0)
	wantEvent(s.Rig, v1alpha1.ReasonPoolLeft, id)
	s.AwaitReady()
	s.wantServing("shop")
}

// steps are the moments at which a replacement can be interrupted.
var steps = map[string]func(*replaceSite){
	"waiting": func(s *replaceSite) { s.awaitStep(v1alpha1.ReplacementWaiting) },
	"draining": func(s *replaceSite) {
		s.await("a pod has moved", func() bool { return s.moved() == 1 })
	},
	"soaking": func(s *replaceSite) { s.awaitStep(v1alpha1.ReplacementSoaking) },
	"removing": func(s *replaceSite) {
		s.await("a removal was sent", func() bool { return accepted(s.Rig, removeNodes) > 0 })
	},
	"replaced": func(s *replaceSite) { s.awaitStep(v1alpha1.ReplacementReplaced) },
}

func TestRemovingReplacesGoesBackFromEveryStep(t *testing.T) {
	eachVariant(t, steps, func(t *testing.T, reach func(*replaceSite)) {
		s := newReplaceSite(t)
		s.Apply(s.spot())
		reach(s)
		s.Apply(s.spot("replaces: null"))
		s.wantWebBack()
		s.AssertAtRest()
	})
}

func TestADeletedSuccessorStaysUntilTheOldPoolIsBack(t *testing.T) {
	eachVariant(t, steps, func(t *testing.T, reach func(*replaceSite)) {
		s := newReplaceSite(t)
		s.Apply(s.spot())
		reach(s)
		s.Delete(s.spot())
		s.AwaitGone("web-spot")
		s.wantWebBack()
		wantEqual(s.Rig, "the shop's pods on web", s.shopOnWeb(), 2)
		wantEqual(s.Rig, "pools in the cloud", len(s.Sim.Pools(s.clusterID)), 1)
	})
}

func TestASuccessorIsNotDeletedWhileTheOldPoolCannotRegrow(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot(ofTypes("ecs.c7.xlarge")))
	s.wantReplacement()
	s.Must(s.Sim.SetStock("ecs.g7.xlarge", false))
	// The revert comes in two steps, and the second must still wait.
	s.Apply(s.spot(ofTypes("ecs.c7.xlarge"), "replaces: null"))
	s.RunFor(s.Poll)
	s.Delete(s.spot())
	moved := s.moved()
	s.RunFor(30 * time.Minute)
	s.Await("web-spot", v1alpha1.ConditionReconciling, v1alpha1.ReasonReplacing, "until the pool web")
	wantEqual(s.Rig, "pods that were moved", s.moved(), moved)

	s.Must(s.Sim.SetStock("ecs.g7.xlarge", true))
	s.AwaitGone("web-spot")
	s.wantWebBack()
}

func TestAnEarlyDeletionWaitsForTheReplacement(t *testing.T) {
	s := newReplaceSite(t, oneToFour)
	s.Apply(s.spot())
	s.Delete(s.manifest())
	s.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonSoaking, "The deletion waits")
	wantEqual(s.Rig, "nodes of web", len(s.webNodes()), 2)
	s.AwaitGone("web")
	s.AwaitReady()
	wantEqual(s.Rig, "pools in the cloud", len(s.Sim.Pools(s.clusterID)), 1)
	s.wantServing("shop")
}

func TestARevertAfterAnEarlyDeletionFindsThePoolAgain(t *testing.T) {
	eachVariant(t, map[string]string{"waiting": "waiting", "soaking": "soaking", "removing": "removing"}, func(t *testing.T, step string) {
		s := newReplaceSite(t)
		s.Must(s.Sim.SetStock("ecs.c7.xlarge", step != "waiting"))
		s.Apply(s.spot(ofTypes("ecs.c7.xlarge")))
		s.Delete(s.manifest())
		s.RunFor(15 * time.Second) // or the two deletions would count as one order
		steps[step](s)
		s.Delete(s.spot())
		s.AwaitGone("web", "web-spot")
		wantEvent(s.Rig, v1alpha1.ReasonPoolLeft, s.poolID)
		wantEqual(s.Rig, "the shop's pods on web", s.shopOnWeb(), 2)

		wantWrites(s.Rig, func() { s.Apply(s.manifest()); s.wantWebBack() })
		wantEqual(s.Rig, "the pool", s.Pool("web").Status.NodePoolID, s.poolID)
	})
}

func TestPoolsThatAreDeletedTogetherGoWithNoWaiting(t *testing.T) {
	// A namespace's objects are deleted one after another, in any order, and a pass may come between any two.
	sequences := map[string][]string{
		"old pool first": {"web", "web-spot", "prod"}, "successor first": {"web-spot", "web", "prod"}, "cluster first": {"prod", "web", "web-spot"},
		"the cluster stays": {"web", "web-spot"},
	}
	eachVariant(t, sequences, func(t *testing.T, order []string) {
		s := newReplaceSite(t)
		s.Apply(s.spot("replaces: {soak: 100h}"))
		s.awaitStep(v1alpha1.ReplacementSoaking)
		s.floor, s.mayWait = 0, func(*corev1.Pod) bool { return true }
		s.budget("shop", 0)
		manifests := map[string]string{"web": s.manifest(), "web-spot": s.spot(), "prod": rig.AdoptedClusterYAML("prod", s.clusterID)}
		for _, name := range order {
			s.Delete(manifests[name])
			s.RunFor(time.Second)
		}
		s.AwaitGone(order...)
		wantEqual(s.Rig, "pools in the cloud", len(s.Sim.Pools(s.clusterID)), 0)
	})
}

func TestPodsThatCrashOnTheSuccessorGoBack(t *testing.T) {
	eachVariant(t, map[string]bool{"in a batch": false, "in the soak": true}, func(t *testing.T, late bool) {
		s := newReplaceSite(t)
		if !late {
			s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: podsLabelled("shop")})
		}
		s.Apply(s.spot("replaces: {soak: 30m}"))
		if late {
			s.awaitStep(v1alpha1.ReplacementSoaking)
			s.Sim.CrashPods(acksim.PodSelector{Name: s.podsOf("shop")[0].Name})
			s.settle()
		}
		s.AwaitStalled("web-spot", v1alpha1.ReasonReplacementFailed, "CrashLoopBackOff", "sent back to web")
		s.await("the shop is whole again", func() bool { return s.serving("shop") == 2 })
		s.AwaitReady("web")
		s.RunFor(3 * time.Minute)
		s.wantUnmarked()
		wantEqual(s.Rig, "nodes of web", len(s.webNodes()), 2)
		s.AssertAtRest()

		s.Sim.MendNodes()
		s.Annotate(s.Pool("web-spot"), v1alpha1.ReconcileRequestedAnnotation, "again")
		s.wantReplacement()
	})
}

func TestNoPodMovesIfSomeCouldNeverFollow(t *testing.T) {
	s := newReplaceSite(t)
	s.runOn(s.old[1], drainApp{name: "tied", selector: workload.PoolLabel + ": " + s.poolID})
	s.Apply(s.spot())
	s.AwaitStalled("web-spot", v1alpha1.ReasonReplacementFailed, "tied-", "nowhere to go")
	s.wantUntouched()
	s.Must(s.Has(v1alpha1.ConditionReady, "web"))
}

func TestABudgetThatBlocksADrainOpensTheOldPoolAgain(t *testing.T) {
	s := newReplaceSite(t)
	s.budget("shop", 2)
	s.Apply(s.spot())
	s.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonReplacing, "PodDisruptionBudget")
	wantEqual(s.Rig, "blockers", len(s.Pool("web").Status.Blockers), 1)
	s.AwaitStalled("web-spot", v1alpha1.ReasonReplacementFailed, "PodDisruptionBudget")
	s.AwaitReady("web")
	s.wantUntouched()
}

func TestAReplacementPassesTheGatesOfARoll(t *testing.T) {
	s := newReplaceSite(t)
	until := s.Clock.Now().Add(time.Hour).UTC()
	s.edit(fmt.Sprintf("schedule: {timeZone: UTC, freezes: [{name: sale, start: '2020-01-01', end: '%s'}]}", until.Format("2006-01-02T15:04")))
	s.Apply(s.spot())
	s.Await("web-spot", v1alpha1.ConditionReconciling, v1alpha1.ReasonWaitingForWindow, "sale")
	s.Annotate(s.Pool("web-spot"), v1alpha1.PausedAnnotation, "true")
	s.Clock.SetTime(until)
	s.RunFor(5 * time.Minute)
	s.wantUntouched()

	// A roll of another pool and the replacement never have a batch open at once.
	s.Apply(sized("jobs", 1, s.OwnNodeNames(), "kubernetesConfig: {taints: [{key: jobs, effect: NoSchedule}]}"))
	s.AwaitReady("jobs")
	s.AfterEachPass(func() {
		rolling := len(instances(s.Rig, inPool(s.Pool("jobs").Status.NodePoolID))) > 1
		wantEqual(s.Rig, "two batches are open", rolling && s.Pool("web").Status.Replacement.BatchOpen, false)
	})
	s.Apply(rig.RollYAML("once", "jobs", "deregistrationDelay: 2s"))
	s.Annotate(s.Pool("web-spot"), v1alpha1.PausedAnnotation, "")
	s.wantReplacement()
}

func TestPausingTheSuccessorKeepsTheOldNodesToTheLast(t *testing.T) {
	s := newReplaceSite(t)
	s.Apply(s.spot("replaces: {soak: 0s}"))
	s.awaitStep(v1alpha1.ReplacementRemoving)
	s.Annotate(s.Pool("web-spot"), v1alpha1.PausedAnnotation, "true")
	wantWrites(s.Rig, func() { s.RunFor(5 * s.Poll) })
	s.Annotate(s.Pool("web-spot"), v1alpha1.PausedAnnotation, "")
	s.wantReplacement()
}

func TestShutdownHoursStopAReplacementAndItsSoak(t *testing.T) {
	eachVariant(t, map[string]string{"the old pool's": "web", "the successor's": "web-spot", "both": "both"}, func(t *testing.T, who string) {
		s := newReplaceSite(t)
		sleep := s.Clock.Now().Add(20 * time.Minute).Truncate(time.Minute).UTC()
		wake := sleep.Add(time.Hour)
		hours := fmt.Sprintf("schedule: {timeZone: UTC, shutdownHours: ['%s-%s']}", sleep.Format("Mon:15:04"), wake.Format("Mon:15:04"))
		successor := []string{"replaces: {soak: 30m}"}
		if who != "web-spot" {
			s.edit(hours)
		}
		if who != "web" {
			successor = append(successor, hours)
		}
		s.Apply(s.spot(successor...))
		s.awaitStep(v1alpha1.ReplacementSoaking)
		left := 30*time.Minute - sleep.Sub(s.Clock.Now())
		s.floor, s.mayWait = 0, func(*corev1.Pod) bool { return true }
		s.budget("shop", 0)
		s.RunFor(wake.Sub(s.Clock.Now()) + left - time.Minute)
		if step := s.step(); step != v1alpha1.ReplacementSoaking {
			t.Fatalf("the replacement is at %s before its pools have been awake for the soak", step)
		}
		s.wantReplacement()
	})
}

func TestInstancesThatWouldStayBilledAreDrainedAndLeftToAPerson(t *testing.T) {
	s := newReplaceSite(t, "scalingGroup: {instanceChargeType: PrePaid, period: 1}")
	s.Apply(s.spot())
	s.AwaitStalled("web", v1alpha1.ReasonInstancesStillBilled, s.old...)
	s.AwaitReady("web-spot")
	wantEqual(s.Rig, "the shop's pods on web", s.shopOnWeb(), 0)
	wantEqual(s.Rig, "instances outside any pool", len(s.Sim.Unreleased()), 0)
	wantEqual(s.Rig, "a kept node is cordoned", s.marked(s.old[0], "cordoned"), true)
	s.AssertAtRest()
}

func TestAReplacementOutlivesTheLossOfItsRecords(t *testing.T) {
	mishaps := map[string]func(*replaceSite){
		"kubectl replace":         func(s *replaceSite) { s.Replace(s.manifest(), s.spot()) },
		"a backup without status": func(s *replaceSite) { s.Restore(rig.WithoutStatus, s.Pool("web"), s.Pool("web-spot")) },
		"a backup with status":    func(s *replaceSite) { s.Restore(rig.WithStatus, s.Pool("web"), s.Pool("web-spot")) },
		"Git alone": func(s *replaceSite) {
			s.Lose(s.Pool("web"))
			s.Lose(s.Pool("web-spot"))
			s.Apply(s.spot(), s.manifest())
		},
	}
	eachVariant(t, mishaps, func(t *testing.T, mishap func(*replaceSite)) {
		s := newReplaceSite(t)
		s.Apply(s.spot())
		steps["draining"](s)
		mishap(s)
		s.wantReplacement()
		wantWrites(s.Rig, func() { mishap(s); s.RunFor(s.Poll); s.wantReplacement() })
	})
}
