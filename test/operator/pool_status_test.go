package operator

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestReadyDoesNotShowCountersFromBeforeTheNodesWere(t *testing.T) {
	const joinDelay = 10 * time.Minute
	// betweenReads runs each change after the pool's counters were read, and before its node records are.
	betweenReads := func(r *rig.Rig, changes ...func()) {
		r.Intercept = func(point rig.Point) error {
			if point.What == "DescribeClusterNodes" && !point.After && len(changes) > 0 {
				changes[0]()
				changes = changes[1:]
			}
			return nil
		}
		r.AwaitReady()
		status := r.Pool("web").Status
		wantEqual(r, "changes left to make", len(changes), 0)
		wantEqual(r, "ready, healthy, serving, initial and offline nodes",
			[...]int32{*status.ReadyNodes, *status.HealthyNodes, *status.ServingNodes, *status.InitialNodes, *status.OfflineNodes}, [...]int32{3, 3, 3, 0, 0})
	}
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{JoinDelay: joinDelay}})
	r.ObserveCluster("prod", "")
	r.Apply(sized("web", 3))
	r.RunFor(2 * r.Poll)
	betweenReads(r, func() { r.Clock.Step(joinDelay) })

	for _, offline := range []int{1, 2, 3} {
		var recoveries []func()
		for _, node := range r.CloudPool("web").Nodes[:offline] {
			r.Must(r.Sim.SetNodeReady(node.InstanceID, false))
			recoveries = append(recoveries, func() { r.Must(r.Sim.SetNodeReady(node.InstanceID, true)) })
		}
		r.RunFor(2 * r.Poll)
		betweenReads(r, recoveries...)
	}
}
