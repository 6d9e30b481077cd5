package operator

import (
	"fmt"
	"slices"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/catalog"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// poolSite is an observed cluster "prod", for a pool "web".
type poolSite struct {
	*rig.Rig
	clusterID string
}

func newPoolSite(t *testing.T, switches acksim.Switches) poolSite {
	t.Parallel()
	return poolSiteWith(t, switches)
}

func poolSiteWith(t *testing.T, switches acksim.Switches) poolSite {
	s := poolSite{Rig: rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches, TaskDuration: acksim.Instant, JoinDelay: acksim.Instant}})}
	s.clusterID = s.ObserveCluster("prod", catalog.ClusterBody)
	s.Must(s.Sim.SetAddon(s.clusterID, "ack-node-problem-detector", "", ""))
	s.Apply(catalog.Secret)
	return s
}

func onEitherSite(t *testing.T, test func(s poolSite)) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) { test(poolSiteWith(t, switches)) })
}

func oneNodeWeb(overlays ...string) string {
	return rig.PoolYAML("web", append([]string{"scalingGroup: {desiredSize: 1}"}, overlays...)...)
}

// settle applies the pool, and returns the writes made until it has been Ready for two sweeps.
func (s poolSite) settle(overlays ...string) []acksim.Call {
	s.T.Helper()
	return s.Writes(func() {
		s.Apply(oneNodeWeb(overlays...))
		s.AwaitReady()
		s.RunFor(2 * s.Poll)
	})
}

func (s poolSite) expect(what string, got, want any) {
	s.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s poolSite) expectCalls(calls []acksim.Call, actions ...string) {
	s.T.Helper()
	if !slices.Equal(rig.Actions(calls), actions) || slices.ContainsFunc(calls, func(c acksim.Call) bool { return !c.Accepted }) {
		s.T.Fatalf("want the writes %v, got %+v", actions, calls)
	}
}

func (s poolSite) stored(path string) string { return s.CloudPool("web").Stored.Get(path) }

func (s poolSite) nodes() []acksim.Node { return s.CloudPool("web").Nodes }
