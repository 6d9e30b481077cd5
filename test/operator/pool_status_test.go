package operator

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestReadyDoesNotShowCountersFromBeforeTheNodesWere(t *testing.T) {
	const joinDelay = 10 * time.Minute
	// betweenReads runs change after the pool's counters were read, and before its node records are.
	betweenReads := func(r *rig.Rig, change func()) {
		r.Intercept = func(point rig.Point) error {
			if point.What == "DescribeClusterNodes" && !point.After {
				r.Intercept = nil
				change()
			}
			return nil
		}
		r.AwaitReady()
		status := r.Pool("web").Status
		wantEqual(r, "the change was made", r.Intercept == nil, true)
		wantEqual(r, "ready, healthy, serving, initial and offline nodes",
			[...]int32{*status.ReadyNodes, *status.HealthyNodes, *status.ServingNodes, *status.InitialNodes, *status.OfflineNodes}, [...]int32{3, 3, 3, 0, 0})
	}
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{JoinDelay: joinDelay}})
	r.ObserveCluster("prod", "")
	r.Apply(sized("web", 3))
	r.RunFor(2 * r.Poll)
	betweenReads(r, func() { r.Clock.Step(joinDelay) })

	node := r.CloudPool("web").Nodes[0].InstanceID
	r.Must(r.Sim.SetNodeReady(node, false))
	r.RunFor(2 * r.Poll)
	betweenReads(r, func() { r.Must(r.Sim.SetNodeReady(node, true)) })
}
