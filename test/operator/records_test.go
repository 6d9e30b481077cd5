package operator

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	sysctls     = "nodeConfig: {nodeOSConfig: {sysctl: {vm.max_map_count: 262144}}}"
	sizeIgnored = "ignoreFields: [scalingGroup.desiredSize]"
	biggerDisk  = "scalingGroup: {systemDiskSize: 200}"
)

// mishap is something that a tool does to objects, given their manifests too.
type mishap func(r *rig.Rig, manifests []string, objects ...client.Object)

// eachMishap runs a test for every way in which an object can lose a copy of its records.
func eachMishap(t *testing.T, test func(*testing.T, mishap)) {
	t.Parallel()
	for name, happen := range map[string]mishap{
		"replace": func(r *rig.Rig, manifests []string, _ ...client.Object) { r.Replace(manifests...) },
		"strip":   func(r *rig.Rig, _ []string, objects ...client.Object) { r.Strip(objects...) },
		"restore": func(r *rig.Rig, _ []string, objects ...client.Object) { r.Restore(rig.WithoutStatus, objects...) },
		"restore with status": func(r *rig.Rig, _ []string, objects ...client.Object) {
			r.Restore(rig.WithStatus, objects...)
		},
		"strip, then restore with status": func(r *rig.Rig, _ []string, objects ...client.Object) {
			r.Strip(objects...)
			r.Restore(rig.WithStatus, objects...)
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, happen) })
	}
}

func wantWarning(r *rig.Rig, reason, text string) {
	r.T.Helper()
	if !slices.ContainsFunc(r.Events, func(e rig.Event) bool {
		return e.Type == corev1.EventTypeWarning && e.Reason == reason && strings.Contains(e.Message, text)
	}) {
		r.T.Fatalf("no Warning %s with %q among %v", reason, text, r.Events)
	}
}

func TestAReplacedObjectStillDeletesItsResource(t *testing.T) {
	r := newRig(t)
	manifests := []string{rig.ClusterYAML("prod"), web(1)}
	r.Apply(manifests...)
	r.AwaitReady()
	r.Replace(manifests...)
	r.RunFor(0)
	r.Delete(manifests...)
	r.AwaitGone()
	wantEqual(r, "clusters and pools", len(r.Sim.Clusters())+len(r.Sim.Pools("")), 0)
}

func TestNothingIsSentAgainAfterAMishap(t *testing.T) {
	eachMishap(t, func(t *testing.T, happen mishap) {
		r := newRig(t)
		manifests := []string{rig.ClusterYAML("prod", "snatEntry: true"), web(1, sysctls), once()}
		r.Apply(manifests...)
		r.AwaitReady()
		before := fmt.Sprint(r.Cluster("prod").Annotations, r.Pool("web").Annotations, r.Roll("once").Annotations)
		wantWrites(r, func() {
			happen(r, manifests, r.Cluster("prod"), r.Pool("web"), r.Roll("once"))
			r.RunFor(r.Poll)
			r.AssertAtRest()
		})
		r.Must(r.Has(v1alpha1.ConditionReady))
		wantEqual(r, "annotations", fmt.Sprint(r.Cluster("prod").Annotations, r.Pool("web").Annotations, r.Roll("once").Annotations), before)
	})
}

func TestTheUsualSizeReturnsAfterAMishap(t *testing.T) {
	eachMishap(t, func(t *testing.T, happen mishap) {
		s := newCalendarSite(t, rig.Options{})
		manifest := web(2, weekends, sizeIgnored)
		s.start(manifest)
		s.Must(s.Sim.PatchPool(s.CloudPool("web").ID, `{"scaling_group": {"desired_size": 3}}`))
		s.runTo(march(6, 12, 0))
		wantPool(s.Rig, 0, anyNode, 0)
		happen(s.Rig, []string{manifest}, s.Pool("web"))
		s.runTo(march(8, 8, 0))
		wantPool(s.Rig, 3, isReady, 3)
	})
}

func TestAPoolThatLostItsRecordsInShutdownHoursWakesAtTheSizeInItsSpec(t *testing.T) {
	for name, c := range map[string]struct {
		manifest, wakes string
		nodes           int
	}{
		"fixed":      {web(2, weekends, sizeIgnored), "2 nodes", 2},
		"autoscaled": {rig.PoolYAML("web", weekends, "{ignoreFields: [autoScaling], autoScaling: {enable: true, minInstances: 1, maxInstances: 4}}"), "1 to 4 nodes", 1},
		"no size":    {rig.PoolYAML("web", weekends), "0 nodes", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCalendarSite(t, rig.Options{})
			s.start(c.manifest)
			s.runTo(march(6, 12, 0))
			s.Lose(s.Pool("web"))
			wantWrites(s.Rig, func() { s.start(c.manifest); s.runTo(march(7, 12, 0)) })
			wantWarning(s.Rig, "UsualSizeUnknown", "return to "+c.wakes)
			s.runTo(march(8, 8, 0))
			wantPool(s.Rig, c.nodes, isReady, c.nodes)
			s.AssertAtRest()
		})
	}
}

func TestARollGoesOnAfterAMishapInMidBatch(t *testing.T) {
	eachMishap(t, func(t *testing.T, happen mishap) {
		r := newRig(t)
		old := start(r, web(4))
		keepFloor(r, 4)
		launched := launches(r)
		r.Apply(web(4, biggerDisk))
		r.AwaitReady()
		r.Apply(once("scope: Outdated"))
		awaitNodes(r, 6)
		happen(r, []string{web(4, biggerDisk), once("scope: Outdated")}, r.Pool("web"), r.Roll("once"))
		r.AwaitReady()
		wantPool(r, 4, oneOf(old), 0)
		wantEqual(r, "instances launched", launched(), 4)
		wantEqual(r, "replaced", r.Roll("once").Status.ReplacedNodes, 4)
	})
}

func TestAnEditMadeByReplaceIsRolledOut(t *testing.T) {
	r := newRig(t)
	old := start(r, web(4, onChange))
	launched := launches(r)
	r.Replace(web(4, onChange, biggerDisk))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonRolling)
	wantOutdated(r, 4)
	awaitNodes(r, 6)
	r.Replace(web(4, onChange, biggerDisk))
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 0)
	wantEqual(r, "instances launched", launched(), 4)
}

func TestAReplacedRollStillGivesItsSurgeBackWhenDeleted(t *testing.T) {
	r := newRig(t)
	old := midBatch(r)
	r.Replace(once("paused: true"))
	r.RunFor(0)
	r.Replace(rig.PoolYAML("web"))
	r.Delete(once())
	r.AwaitGone("once")
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 4)
}

func TestARollThatIsRestoredBeforeItsPoolWaitsForIt(t *testing.T) {
	r := newRig(t)
	old := midBatch(r)
	pool := r.Pool("web")
	r.Lose(pool)
	r.Restore(rig.WithoutStatus, r.Roll("once"))
	r.RunFor(r.Poll)
	r.Create(rig.WithoutStatus, pool)
	r.Must(r.Client.Patch(t.Context(), r.Roll("once"), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"paused": false}}`))))
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 0)
}

func TestRecordsThatAreRestoredUnderAnotherOwnerWaitForTheTakeOver(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"), web(4, sysctls))
	r.AwaitReady()
	old, mark := instances(r, anyNode), "rig/"+r.Namespace+"/"
	r.Apply(once())
	awaitNodes(r, 6)
	r.OwnerID = "other"
	r.Restore(rig.WithoutStatus, r.Cluster("prod"), r.Pool("web"), r.Roll("once"))
	r.AwaitStalled("prod", v1alpha1.ReasonConflict)
	r.RunFor(r.Poll)
	r.Annotate(r.Cluster("prod"), v1alpha1.TakeOverAnnotation, mark+"prod")
	r.AwaitStalled("web", v1alpha1.ReasonConflict)
	r.RunFor(r.Poll)
	r.Annotate(r.Pool("web"), v1alpha1.TakeOverAnnotation, mark+"web")
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 0)
	wantEqual(r, "writes of the sysctls", accepted(r, "ModifyNodePoolNodeConfig"), 1)
}

func TestAListThatIsDroppedWhileItIsBeingWrittenIsEmptied(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	r.Apply(web(1, "scalingGroup: {tags: {team: a}}"))
	r.Await("web", v1alpha1.ConditionReconciling, v1alpha1.ReasonUpdating)
	r.Apply(web(1))
	r.AwaitReady()
	wantEqual(r, "the tag", r.CloudPool("web").Tags["team"], "")
}

func TestAReleasedObjectsRecordsResizeNoPoolOfAnothers(t *testing.T) {
	r := newRig(t)
	readyPool(r, 3, sizeIgnored)
	copied := annotated(rig.AdoptedPoolYAML("copy", r.CloudPool("web").ID), v1alpha1.UsualSizeAnnotation, `{"desiredSize": 1}`)
	wantWrites(r, func() {
		r.Apply(copied, annotated(rig.RollYAML("once", "copy", ackDrains), v1alpha1.RollProgressAnnotation,
			progress(r, `"poolSize": 3, "batch": {"stage": "Returning", "size": 2, "surge": 2, "base": {"desired": 1}}`)))
		r.Annotate(r.Pool("copy"), v1alpha1.ReleaseAnnotation, "true")
		r.Await("copy", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
		r.AssertAtRest()
	})
}

func TestACopyUnderAnotherNameInheritsNoRecord(t *testing.T) {
	for name, c := range map[string]struct {
		backup rig.Backup
		adopts bool
	}{"that creates": {}, "with status": {backup: rig.WithStatus}, "that adopts": {adopts: true}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			cluster := readyPool(r, 1, sysctls)
			copied := r.Pool("web")
			if copied.Name = "api"; c.adopts {
				copied.Spec.NodePoolID = seedPool(r, cluster, "api", 1)
			}
			writes := r.Writes(func() {
				r.Create(c.backup, copied)
				r.RunFor(2 * r.Poll)
				r.AwaitReady()
			})
			id := r.CloudPool("api").ID
			wantEqual(r, "its sysctls were sent", slices.ContainsFunc(writes, func(call acksim.Call) bool {
				return call.PoolID == id && strings.Contains(call.Body, "vm.max_map_count")
			}), true)
			wantEqual(r, "the original got a write", slices.ContainsFunc(writes, func(call acksim.Call) bool { return call.PoolID != id }), false)
			wantWarning(r, "RecordDropped", v1alpha1.AppliedAnnotation)
			r.AssertAtRest()
		})
	}
}

func TestARecordThatStatusHasClearedStaysCleared(t *testing.T) {
	r := newRig(t)
	readyPool(r, 2, sizeIgnored)
	wantWrites(r, func() {
		r.Annotate(r.Pool("web"), v1alpha1.UsualSizeAnnotation, `{"desiredSize": 9}`)
		r.RunFor(r.Poll)
	})
	wantEqual(r, "the annotation", r.Pool("web").Annotations[v1alpha1.UsualSizeAnnotation], "")
	wantEvent(r, "BackupRewritten", v1alpha1.UsualSizeAnnotation)
}

func TestABadRecordIsDroppedWithAWarningAndThePoolGoesOn(t *testing.T) {
	bad := map[string]string{
		v1alpha1.UsualSizeAnnotation: `{"desiredSize": -5}`,
		v1alpha1.AppliedAnnotation:   `[]`,
		v1alpha1.TemplateAnnotation:  `{"version": 1, "revision": 1, "edits": [{"from": {"scalingGroup.imageID": "x"}, "before": {"newest": "9000-01-01T00:00:00Z"}}]}`,
		v1alpha1.TaskRunsAnnotation:  `{"nightly": {"timing": "0 3 * * * UTC", "since": "9999-12-31T23:59:59-08:00"}}`,
	}
	for _, restored := range []bool{false, true} {
		t.Run(fmt.Sprint("restored: ", restored), func(t *testing.T) {
			r := newRig(t)
			old := start(r, web(2, onChange, sizeIgnored))
			for key, value := range bad {
				r.Annotate(r.Pool("web"), key, value)
			}
			if restored {
				r.Restore(rig.WithoutStatus, r.Pool("web"))
			}
			wantWrites(r, func() { r.RunFor(r.Poll) })
			for key := range bad {
				wantWarning(r, "RecordDropped", key)
			}
			r.Apply(web(2, onChange, sizeIgnored, "scalingGroup: {tags: {a: b}}"))
			r.AwaitReady()
			r.AssertAtRest()
			wantPool(r, 2, oneOf(old), 2)
		})
	}
}

func TestAnOverrideThatEndsPastTheYear9999IsNamedAndEditsStillLand(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	r.Annotate(r.Pool("web"), v1alpha1.OverrideAnnotation, `{"size": 3, "until": "9999-12-31T23:59:59-08:00"}`)
	r.Apply(web(2))
	r.AwaitStalled("web", v1alpha1.ReasonInvalidSchedule, v1alpha1.OverrideAnnotation)
	wantWarning(r, v1alpha1.ReasonInvalidSchedule, v1alpha1.OverrideAnnotation)
	awaitNodes(r, 2)
}

// progress is a record of the roll "once" that began an hour ago, with the given keys.
func progress(r *rig.Rig, keys string) string {
	return fmt.Sprintf(`{"name": "once", "startedAt": %q, %s}`, r.Clock.Now().Add(-time.Hour).Format(time.RFC3339), keys)
}

func TestABadProgressRecordStallsItsRollAndThePoolGoesOn(t *testing.T) {
	r := newRig(t)
	start(r, web(1))
	for size, keys := range []string{
		`"poolSize": -4, "batches": -1, "left": -2`,
		`"poolSize": 1, "batch": {"stage": "Draining", "size": 1, "surge": -3}`,
		`"outcome": {"reason": "not a reason!"}`,
		`"poolSize": 1, "@resource": "np-other"`,
	} {
		r.Apply(annotated(once(), v1alpha1.RollProgressAnnotation, progress(r, keys)), web(size+2))
		r.AwaitStalled("once", roll.ReasonProgressDamaged, v1alpha1.RollProgressAnnotation)
		r.AwaitReady("web")
		wantPool(r, size+2, isReady, size+2)
		r.Delete(once())
		r.AwaitGone("once")
	}
	wantWarning(r, roll.ReasonProgressDamaged, "-4")
}

func TestAProgressRecordThatIsPutRightIsTakenUp(t *testing.T) {
	r := newRig(t)
	old := midBatch(r)
	good := r.Roll("once").Annotations[v1alpha1.RollProgressAnnotation]
	r.Annotate(r.Roll("once"), v1alpha1.RollProgressAnnotation, good[1:])
	r.Annotate(r.Pool("web"), v1alpha1.PausedAnnotation, "true")
	r.Restore(rig.WithoutStatus, r.Roll("once"))
	r.AwaitStalled("once", roll.ReasonProgressDamaged)
	r.Annotate(r.Roll("once"), v1alpha1.RollProgressAnnotation, good)
	r.Annotate(r.Pool("web"), v1alpha1.PausedAnnotation, "")
	awaitPhase(r, "once", v1alpha1.RollPaused)
	r.AssertAtRest()
	wantPool(r, 6, oneOf(old), 4)
}

func TestNoRecordTakesAPoolPastTheLimits(t *testing.T) {
	s := newLimitSite(t, "maxVCPU: 40")
	s.Apply(web(3, sizeIgnored))
	s.AwaitReady()
	wantWrites(s.Rig, func() {
		for _, batch := range []string{
			`"surge": 40, "size": 40, "base": {"desired": 3}, "seen": {"desired": 3}, "asked": {"desired": 3}`,
			`"surge": 1, "size": 1, "base": {"desired": 40}, "seen": {"desired": 3}, "asked": {"desired": 3}`,
			`"surge": 1, "size": 1, "base": {"desired": 9}`,
		} {
			s.Apply(annotated(once(), v1alpha1.RollProgressAnnotation, progress(s.Rig, `"poolSize": 40, "batch": {"stage": "Adding", `+batch+`}`)))
			s.AwaitStalled("once", roll.ReasonProgressDamaged, "resourceLimits")
			s.Delete(once())
			s.AwaitGone("once")
		}

		// A pool that is only observed is under no limit, so a record must not slip in then.
		s.Apply(web(3, sizeIgnored, "mode: Observe"), annotated(once(), v1alpha1.RollProgressAnnotation,
			progress(s.Rig, `"poolSize": 40, "batch": {"stage": "Adding", "surge": 1, "size": 1, "base": {"desired": 40}}`)))
		s.RunFor(s.Poll)
		s.Apply(web(3, sizeIgnored))
		s.AwaitStalled("once", roll.ReasonProgressDamaged, "resourceLimits")
		s.Delete(once())
		s.AwaitGone("once")

		s.Annotate(s.Pool("web"), v1alpha1.UsualSizeAnnotation, `{"desiredSize": 40}`)
		saved := s.Pool("web")
		s.Restore(rig.WithoutStatus, saved)
		s.AwaitStalled("web", v1alpha1.ReasonLimitExceeded, "Growing from 3 to 40")
		saved.Annotations[v1alpha1.ReleaseAnnotation] = "true"
		s.Restore(rig.WithoutStatus, saved)
	})
	s.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
	wantPool(s.Rig, 3, anyNode, 3)
}

func TestAReleaseReturnsAPoolOnlyToASizeThatTheLimitsAllow(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		t.Run(fmt.Sprint("deleted at once: ", deleted), func(t *testing.T) {
			s := newCalendarSite(t, rig.Options{})
			s.cluster("resourceLimits: {maxVCPU: 40}")
			s.start(web(3, weekends))
			s.runTo(march(6, 12, 0))
			s.expectNodes("web", 0)
			id := s.CloudPool("web").ID
			s.Apply(web(30, weekends))
			s.Annotate(s.Pool("web"), v1alpha1.ReleaseAnnotation, "true")
			if deleted {
				s.Delete(web(30))
				s.AwaitGone("web")
			} else {
				s.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReleased)
			}
			pool, _ := s.Sim.Pool(id)
			s.expect("nodes", len(pool.Nodes), 3)
			s.expect("owner tag", pool.Tags[v1alpha1.OwnerTag], "")
		})
	}
}

func TestTheRecordsOfTwoThousandNodesStaySmall(t *testing.T) {
	t.Parallel()
	// The simulator makes them all in one second, so no creation time tells them apart.
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{TaskDuration: acksim.Instant, JoinDelay: acksim.Instant}})
	const nodes = 2000
	start(r, web(nodes))
	var largest int
	r.AfterEachPass(func() {
		text, err := json.Marshal([]any{r.Pool("web").Annotations, r.Pool("web").Status})
		r.Must(err)
		if largest = max(largest, len(text)); largest >= 64<<10 {
			t.Fatalf("the records and status have %d bytes", largest)
		}
	})
	edits := []string{
		"scalingGroup: {systemDiskSize: 20%d}", "scalingGroup: {imageID: m-%d}", "scalingGroup: {keyPair: key-%d}", "kubernetesConfig: {userData: echo %d}",
		"scalingGroup: {tags: {a: v%d}}", "scalingGroup: {internetMaxBandwidthOut: 1%d}", "kubernetesConfig: {preUserData: echo %d}",
		"scalingGroup: {dataDisks: [{category: cloud_essd, size: 10%d}]}", "scalingGroup: {vswitchIDs: [vsw-%d]}", "scalingGroup: {systemDiskPerformanceLevel: PL%d}",
	}
	// A Reimage batch has ten nodes.
	editCount, batches := 20, nodes/10
	if testing.Short() {
		editCount, batches = 6, 1
	}
	var overlays []string
	for i := range editCount {
		overlays = append(overlays, fmt.Sprintf(edits[i%len(edits)], i/len(edits)))
		r.Apply(web(nodes, overlays...))
		r.AwaitReady()
	}
	wantOutdated(r, nodes)

	r.Apply(rig.RollYAML("once", "web", ackDrains, "strategy: Reimage"))
	r.Until(func() error {
		if done := r.Roll("once").Status.ReplacedNodes; int(done) < 10*batches {
			return fmt.Errorf("%d nodes are reimaged", done)
		}
		return nil
	})
	wantPool(r, nodes, func(n acksim.Node) bool { return n.Reimaged == 1 }, 10*batches)
	t.Logf("the records and status had at most %d bytes", largest)
}

func TestASaveThatKeepsFailingIsReportedUntilItWorks(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	// An object's annotations together may have 256 KiB, which leaves no room for a further backup.
	used := len("filler")
	for key, value := range r.Pool("web").Annotations {
		used += len(key) + len(value)
	}
	r.Annotate(r.Pool("web"), "filler", strings.Repeat("x", 256<<10-used))
	wantWrites(r, func() {
		r.Apply(web(1, biggerDisk))
		r.AwaitStalled("web", v1alpha1.ReasonSaveFailed, "annotations")
		events, version := len(r.Events), r.Pool("web").ResourceVersion
		r.RunFor(10 * time.Second)
		wantEqual(r, "further Events", len(r.Events)-events, 0)
		wantEqual(r, "version", r.Pool("web").ResourceVersion, version)
	})
	wantWarning(r, v1alpha1.ReasonSaveFailed, "annotations")
	r.Annotate(r.Pool("web"), "filler", "")
	r.AwaitReady()
	wantOutdated(r, 1)
}

func TestAStatusThatCannotBeSavedIsReportedInAnEvent(t *testing.T) {
	r := newRig(t)
	readyPool(r, 1)
	r.Intercept = func(point rig.Point) error {
		if strings.HasPrefix(point.What, "patch status *v1alpha1.NodePool") {
			return errors.New("denied by a webhook")
		}
		return nil
	}
	wantWrites(r, func() { r.Apply(web(2)); r.RunFor(r.Poll) })
	wantWarning(r, v1alpha1.ReasonSaveFailed, "denied by a webhook")
	r.Intercept = nil
	r.AwaitReady()
	wantPool(r, 2, isReady, 2)
}

func TestCordonsThatOutliveTheirRollAreLifted(t *testing.T) {
	for name, lose := range map[string]func(r *rig.Rig, pool string){
		"the pool is orphaned and declared again": func(r *rig.Rig, pool string) {
			r.Delete(pool)
			r.AwaitGone("web")
			r.Delete(once())
			r.AwaitGone("once")
			r.Apply(pool)
		},
		"the roll is lost": func(r *rig.Rig, _ string) { r.Lose(r.Roll("once")) },
	} {
		t.Run(name, func(t *testing.T) {
			const orphan = "{deletionPolicy: Orphan, " + sizeIgnored + "}"
			r, _ := withNodes(t, 2, orphan)
			deploy(r, 2, 2, "")
			r.Apply(rig.RollYAML("once", "web", "batchSizePercentage: 100"))
			r.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, "PodDisruptionBudget")
			wantEqual(r, "cordoned nodes", cordoned(r), 2)

			lose(r, web(2, orphan, r.OwnNodeNames()))
			r.AwaitReady("web")
			wantEqual(r, "cordoned nodes", cordoned(r), 0)
			r.AssertAtRest()
		})
	}
}
