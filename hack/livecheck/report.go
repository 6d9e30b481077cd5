package main

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"regexp"
	"sync"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// answer is what a probe saw. It is made of fixed words, statuses and error codes, so that it can be shared.
type answer struct {
	text string
	// open means that the probe could not settle its question; text says why.
	open bool
}

func (a answer) String() string {
	if a.open {
		return "not shown: " + a.text
	}
	return a.text
}

// plainCode matches error codes, and not the ids that a reply could put in their place.
var plainCode = regexp.MustCompile(`^[A-Z][A-Za-z._]{0,79}$`)

func statusAndCode(err *wire.Error) string {
	if !plainCode.MatchString(err.Code) {
		return fmt.Sprint(err.Status)
	}
	return fmt.Sprintf("%d `%s`", err.Status, err.Code)
}

var dummyKeys = map[string]string{v1alpha1.AccessKeyIDKey: acksim.DefaultKeyID, v1alpha1.AccessKeySecretKey: acksim.DefaultKeySecret}

// rehearse runs the probes against the simulator with its default switches.
var rehearse = sync.OnceValues(func() ([]answer, error) {
	ctx := context.Background()
	sim := acksim.New(acksim.Options{Clock: clocktesting.NewFakePassiveClock(time.Now())})
	server := httptest.NewServer(sim)
	defer server.Close()
	cluster, err := sim.SeedCluster(acksim.ClusterSeed{})
	if err != nil {
		return nil, err
	}
	s := settings{region: acksim.DefaultRegion, cluster: cluster, instanceType: "ecs.g7.xlarge", endpoint: server.URL}
	t, _, err := prepare(ctx, s, terminal{log: io.Discard, getenv: func(key string) string { return dummyKeys[key] }, sleep: sim.Advance})
	if err != nil {
		return nil, err
	}
	return t.try(ctx)
})

func report(out io.Writer, expected, found []answer) {
	fmt.Fprintln(out, "| Question | Simulator | This account | Verdict | Switch |\n|---|---|---|---|---|")
	counts := map[string]int{}
	for i, p := range probes {
		got := answer{"the check ended early", true}
		if i < len(found) {
			got = found[i]
		}
		verdict := "**differs**"
		if got.open {
			verdict = "open"
		} else if got == expected[i] {
			verdict = "same"
		}
		counts[verdict]++
		fmt.Fprintf(out, "| %s | %s | %s | %s | `%s` |\n", p.question, expected[i], got, verdict, p.simulatorSwitch)
	}
	fmt.Fprintf(out, "\nSame: %d. Different: %d. Open: %d.\n", counts["same"], counts["**differs**"], counts["open"])
	fmt.Fprintln(out, "One empty pool cannot show: duplicate names, writes to a failed pool, changes of security group, deployment set, runtime or TEE, "+
		"`node_names`, `update_nodes`, deleting the default pool, and how long tasks are kept.")
}
