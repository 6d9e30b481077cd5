package main

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestATinyFleetFillsEveryRow(t *testing.T) {
	var out, progress strings.Builder
	args := strings.Fields("--clusters=2 --pools=2 --scale=1 --task-duration=200ms --rest-poll-interval=1s --rest-intervals=2 --timeout=10m")
	if err := run(t.Context(), args, &out, &progress); err != nil {
		t.Fatalf("%v\n%s", err, &progress)
	}
	for _, r := range rows(settings{}) {
		_, rest, found := strings.Cut(out.String(), "| "+r.measure+" | ")
		value, _, _ := strings.Cut(rest, " | ")
		if counted := strings.Contains(r.measure, "calls") || strings.Contains(r.measure, "memory"); !found ||
			strings.ContainsAny(value, "NI-") || counted && strings.HasPrefix(value, "0") {
			t.Errorf("%s is %q:\n%s", r.measure, value, &out)
		}
	}
}

func TestMissedTargetsAreMarked(t *testing.T) {
	var out strings.Builder
	small := &figures{pools: 10, restCalls: 2.41, restartCalls: 5, restWrites: 1, peakMiB: 50, converge: time.Second, editAlone: time.Second}
	large := &figures{pools: 100, restCalls: 2, peakMiB: 500, converge: 11 * time.Second}
	report(&out, settings{task: time.Second, restPoll: time.Second}, small, large)
	for _, want := range []string{
		"slow sweep included | 2.41 | 2.00 | at most 2.40 | **no** |",
		"to ACK or Kubernetes | 1 | 0 | at most 0 | **no** |",
		"first sweep | 5.00 | 0.00 | at most 5.00 | yes |",
		"memory | 50 MiB | 500 MiB (10.0 times) | at most 80 MiB; at most 10 times | yes |",
		"converge | 1 s | 11 s (11.0 times) | at most 10 times | **no** |",
		"had converged before",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for _, flag := range []string{"--clusters=0", "--pools=-1", "--scale=0", "--rest-poll-interval=0", "--ack-qps=NaN", "--edits=many"} {
		if _, err := parse([]string{flag}, io.Discard); err == nil {
			t.Errorf("%s was accepted", flag)
		}
	}
}
