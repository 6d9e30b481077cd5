package operator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const (
	briskly     = "updatePolicy: {rollSettings: {gracePeriod: 2m, drainTimeout: 3m, deregistrationDelay: 2s, batchSizePercentage: 50}}"
	replacesWeb = "replaces: {name: web, soak: 5m}"
	oneToFour   = "{scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: 1, maxInstances: 4}}"
	noneToFour  = "{scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: 0, maxInstances: 4}}"
)

// replaceSite is a pool "web" of two nodes, with a shop that may run anywhere in the cluster and must keep one pod serving.
type replaceSite struct {
	*drainSite
	// floor is checked after every pass.
	floor int
}

func newReplaceSite(t *testing.T, overlays ...string) *replaceSite {
	s := emptyDrainSite(t)
	s.grant(shippedRights(s.Rig))
	s.open(2, overlays...)
	if len(s.old) < 2 {
		s.Must(s.Sim.Autoscale(s.poolID, 2))
		s.await("the autoscaler has added a node", func() bool { return len(instances(s.Rig, isReady)) == 2 })
		s.old = instances(s.Rig, anyNode)
	}
	return withShop(s)
}

func withShop(site *drainSite) *replaceSite {
	s := &replaceSite{site, 1}
	s.anywhere = "ack.aliyun.com: " + s.clusterID
	s.run(drainApp{name: "shop", replicas: 2, container: cores("2500m")}) // one fits on a node
	s.budget("shop", 1)
	s.AfterEachPass(func() {
		if s.floor > 0 && s.serving("shop") < s.floor {
			s.T.Fatalf("the shop has %d serving pods", s.serving("shop"))
		}
	})
	return s
}

// spot is the manifest of the successor.
func (s *replaceSite) spot(overlays ...string) string {
	return sized("web-spot", 2, append([]string{s.OwnNodeNames(), briskly, replacesWeb}, overlays...)...)
}

func inPool(id string) func(acksim.Node) bool {
	return func(n acksim.Node) bool { return n.PoolID == id }
}

func (s *replaceSite) webNodes() []string { return instances(s.Rig, inPool(s.poolID)) }

func (s *replaceSite) step() v1alpha1.ReplacementStep {
	if pool := s.Pool("web"); pool != nil && pool.Status.Replacement != nil {
		return pool.Status.Replacement.Step
	}
	return ""
}

func (s *replaceSite) awaitStep(step v1alpha1.ReplacementStep) {
	s.T.Helper()
	s.Within(30*time.Minute, func() error {
		if s.step() != step {
			return fmt.Errorf("the replacement is at %q, want %s", s.step(), step)
		}
		return nil
	})
}

// shopOnWeb counts the shop's serving pods on the old pool.
func (s *replaceSite) shopOnWeb() int {
	return len(slices.DeleteFunc(s.podsOf("shop"), func(pod corev1.Pod) bool {
		return !serves(&pod) || !slices.ContainsFunc(s.webNodes(), func(id string) bool { return s.instance(id).Name == pod.Spec.NodeName })
	}))
}

// wantReplacement runs until the old pool is empty and both are Ready, with the whole shop on the successor.
func (s *replaceSite) wantReplacement() {
	s.T.Helper()
	s.Await("web", v1alpha1.ConditionReady, v1alpha1.ReasonReplaced, "web-spot")
	s.AwaitReady()
	wantEqual(s.Rig, "nodes of web", len(s.webNodes()), 0)
	wantEqual(s.Rig, "the source of its size", s.Pool("web").Status.Schedule.Source, v1alpha1.SizeFromReplaced)
	s.wantServing("shop")
	s.wantUnmarked()
}

// wantWebBack runs until the old pool is Ready with two open nodes, and no replacement is left in its status.
func (s *replaceSite) wantWebBack() {
	s.T.Helper()
	s.awaitStep("")
	s.AwaitReady()
	wantEqual(s.Rig, "nodes of web", len(s.webNodes()), 2)
	wantEqual(s.Rig, "a size is imposed on web", s.Pool("web").Status.Schedule != nil, false)
	s.wantServing("shop")
	s.wantUnmarked()
}

func boundsOf(r *rig.Rig, pool string) string {
	stored := r.CloudPool(pool).Stored
	return stored.Get("auto_scaling.min_instances") + ".." + stored.Get("auto_scaling.max_instances")
}
