package operator

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// loseEachCopy takes away an object's annotations and then its status, and gives the operator time in between.
func loseEachCopy(r *rig.Rig, manifest string, object func() client.Object) {
	r.T.Helper()
	r.RunFor(r.Poll)
	r.Replace(manifest)
	r.RunFor(r.Poll)
	r.Restore(rig.WithoutStatus, object())
	r.RunFor(r.Poll)
}

func TestARestoredRollKeepsItsBatchWhileItIsHeld(t *testing.T) {
	r := newRig(t)
	old := midBatch(r)
	launched, record := launches(r), r.Roll("once").Annotations[v1alpha1.RollProgressAnnotation]
	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "true")
	r.Restore(rig.WithoutStatus, r.Roll("once"))
	wantWrites(r, func() { loseEachCopy(r, once(), func() client.Object { return r.Roll("once") }) })
	wantEqual(r, "the record", r.Roll("once").Annotations[v1alpha1.RollProgressAnnotation], record)
	r.AssertAtRest()

	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "")
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 0)
	wantEqual(r, "instances launched after the first batch's", launched(), 2)
}

func TestARestoredPoolKeepsItsRecordsWhileItWaitsForItsCluster(t *testing.T) {
	r := newRig(t)
	r.Apply(rig.ClusterYAML("prod"), web(1, sysctls))
	r.AwaitReady()
	cluster := r.Cluster("prod")
	r.Lose(cluster)
	r.Restore(rig.WithoutStatus, r.Pool("web"))
	wantWrites(r, func() {
		loseEachCopy(r, web(1, sysctls), func() client.Object { return r.Pool("web") })
		r.Create(rig.WithoutStatus, cluster)
		r.AwaitReady()
	})
	r.AssertAtRest()
}

func TestARestoredRollThatTheLimitsRefuseLeavesNoMarkWhenItIsDeleted(t *testing.T) {
	// Each variant gets the cluster's limits at the moment of the deletion.
	eachVariant(t, map[string]string{"the limit stays": "maxVCPU: 12", "the limit is raised": "maxVCPU: 100"}, func(t *testing.T, limits string) {
		s := newDrainSite(t, 2)
		limit := limitSite{s.Rig, s.clusterID}.limit
		drained := s.old[0]
		s.runOn(drained, drainApp{name: "shop"})
		s.roll("soak: 1h", "nodeNames: ["+drained+"]")
		s.awaitExcluded(drained)

		// With the larger size, the batch's extra node no longer fits.
		limit("maxVCPU: 12")
		s.resize(3)
		s.Restore(rig.WithoutStatus, s.Roll("once"))
		s.AwaitStalled("once", roll.ReasonProgressDamaged, "resourceLimits")
		wantEqual(s.Rig, "the drained node is cordoned", s.marked(drained, "cordoned"), true)

		limit(limits)
		s.AfterEachPass(func() {
			if s.Roll("once") == nil {
				s.wantUnmarked()
			}
		})
		s.deleteRoll()
		s.wantUnmarked()
		s.AwaitReady("web")
		wantPool(s.Rig, 3, oneOf(s.old), 2)
		s.wantServing("shop")
	})
}
