// Command bench measures the built manager on a fleet and on one several times as large, and prints a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type settings struct {
	clusters, pools, perAccount, scale int
	poll, restPoll, task, patience     time.Duration
	restIntervals, edits               int
	qps                                float64
	// managerArgs follow the benchmark's own, and so override them.
	managerArgs []string
}

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parse(args []string, progress io.Writer) (s settings, err error) {
	flags := flag.NewFlagSet("bench [flags] [-- manager flags]", flag.ContinueOnError)
	flags.SetOutput(progress)
	flags.IntVar(&s.clusters, "clusters", 50, "clusters in the smaller fleet")
	flags.IntVar(&s.pools, "pools", 20, "pools in each cluster")
	flags.IntVar(&s.perAccount, "clusters-per-account", 10, "clusters that share an account, and so a rate limit")
	flags.IntVar(&s.scale, "scale", 10, "how many times as many clusters the larger fleet has; 1 leaves it out")
	flags.DurationVar(&s.poll, "poll-interval", time.Minute, "the manager's, while the fleet is first seen and converges")
	flags.DurationVar(&s.restPoll, "rest-poll-interval", 10*time.Second, "the manager's, while the fleet is at rest")
	flags.IntVar(&s.restIntervals, "rest-intervals", 6, "intervals to watch at rest; 60 is a whole round of the slow sweep")
	flags.IntVar(&s.edits, "edits", 100, "edits to time at rest")
	flags.Float64Var(&s.qps, "ack-qps", 20, "the manager's rate limit for each account")
	flags.DurationVar(&s.task, "task-duration", 10*time.Second, "time that ACK's tasks take")
	flags.DurationVar(&s.patience, "timeout", time.Hour, "limit for each fleet")
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	if min(s.clusters, s.pools, s.perAccount, s.scale, s.restIntervals, s.edits) < 1 || min(s.poll, s.restPoll, s.task, s.patience) <= 0 || !(s.qps > 0) {
		return s, errors.New("every count, duration and rate must be above 0")
	}
	s.managerArgs = flags.Args()
	return s, nil
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	s, err := parse(args, progress)
	if err != nil {
		return err
	}
	small, err := measure(ctx, s, s.clusters, progress)
	if err != nil {
		return err
	}
	var large *figures
	if s.scale > 1 {
		large, err = measure(ctx, s, s.clusters*s.scale, progress)
	}
	report(out, s, small, large)
	return err
}
