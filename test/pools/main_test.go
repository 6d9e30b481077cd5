// Package pools checks every setting of a pool through the whole operator.
package pools

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/catalog"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var env *testenv.Env

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, rig.EnvOptions)) }

const modify = "ModifyClusterNodePool"

// site is an observed cluster "prod", for a pool "web".
type site struct {
	*rig.Rig
	clusterID string
}

func newSite(t *testing.T, switches acksim.Switches) site {
	t.Parallel()
	return siteWith(t, switches)
}

func siteWith(t *testing.T, switches acksim.Switches) site {
	s := site{Rig: rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches, TaskDuration: acksim.Instant, JoinDelay: acksim.Instant}})}
	s.clusterID = s.ObserveCluster("prod", catalog.ClusterBody)
	s.Must(s.Sim.SetAddon(s.clusterID, "ack-node-problem-detector", "", ""))
	s.Apply(catalog.Secret)
	return s
}

func eitherWay(t *testing.T, test func(s site)) {
	rig.EitherWay(t, func(t *testing.T, switches acksim.Switches) { test(siteWith(t, switches)) })
}

func web(overlays ...string) string {
	return rig.PoolYAML("web", append([]string{"scalingGroup: {desiredSize: 1}"}, overlays...)...)
}

// settle applies the pool, and returns the writes made until it has been Ready for two sweeps.
func (s site) settle(overlays ...string) []acksim.Call {
	s.T.Helper()
	return s.Writes(func() {
		s.Apply(web(overlays...))
		s.AwaitReady()
		s.RunFor(2 * s.Poll)
	})
}

func (s site) expect(what string, got, want any) {
	s.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s site) expectCalls(calls []acksim.Call, actions ...string) {
	s.T.Helper()
	if !slices.Equal(rig.Actions(calls), actions) || slices.ContainsFunc(calls, func(c acksim.Call) bool { return !c.Accepted }) {
		s.T.Fatalf("want the writes %v, got %+v", actions, calls)
	}
}

func (s site) stored(path string) string { return s.CloudPool("web").Stored.Get(path) }

func (s site) nodes() []acksim.Node { return s.CloudPool("web").Nodes }
