package inventory_test

import (
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/inventory"
)

func TestSweepsAreSpreadEvenlyOverTheInterval(t *testing.T) {
	const clusters, parts, poll = 300, 6, time.Minute
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	clock := clocktesting.NewFakePassiveClock(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC))
	sim := acksim.New(acksim.Options{Clock: clock})
	server := httptest.NewServer(sim)
	defer server.Close()
	clients, err := ack.NewClients(ack.Options{Endpoint: server.URL})
	must(err)
	client, err := clients.For(ack.Identity{AccessKeyID: acksim.DefaultKeyID, AccessKeySecret: acksim.DefaultKeySecret}, acksim.DefaultRegion)
	must(err)

	var due [parts]int
	for range clusters {
		id, err := sim.SeedCluster(acksim.ClusterSeed{})
		must(err)
		cluster := inventory.New(client, id, clock, poll)
		_, err = cluster.Sweep(t.Context())
		must(err)
		sweptAt, nextAt := cluster.Schedule()
		gap := nextAt.Sub(sweptAt)
		if gap <= 0 || gap > poll {
			t.Fatalf("the next sweep of %s is due after %v", id, gap)
		}
		due[(gap-1)*parts/poll]++
	}
	if even := clusters / parts; slices.Min(due[:]) < even/2 || slices.Max(due[:]) > even*3/2 {
		t.Errorf("the parts of the interval get %v sweeps, want about %d each", due, even)
	}
}
