package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/fleet"
)

const (
	// loneEdits is how many edits are timed alone, and again while the fleet converges.
	loneEdits = 5
	// noSecondSweep is a poll interval that leaves a restart's calls to be counted alone.
	noSecondSweep = 1000 * time.Hour
)

// figures are what was measured on one fleet. Edits are timed on the smaller fleet only.
type figures struct {
	clusters, pools int

	firstSight, converge time.Duration
	// The calls are per pool, per pool, per cluster, and per cluster and sweep.
	firstSightCalls, convergeCalls, restartCalls, restCalls float64
	restartWrites, restWrites                               int
	// restCPU is per interval, and busiestTenth the largest share of sweeps that a tenth of the interval saw.
	restCPU      time.Duration
	busiestTenth float64
	// programMiB is the part of peakMiB that maps the manager's executable.
	peakMiB, programMiB float64

	editP99, editAlone, editAmid, noticed time.Duration
	// outlasted means that the fleet was still converging when the last edit amid it ended.
	outlasted bool
}

type phase func(context.Context, *figures) error

func measure(ctx context.Context, options settings, clusters int, progress io.Writer) (*figures, error) {
	s := &site{settings: options, sim: acksim.New(acksim.Options{TaskDuration: options.task}), progress: progress, began: time.Now()}
	f := &figures{clusters: clusters, pools: clusters * s.pools}
	s.say("Making %d clusters of %d pools", clusters, s.pools)
	if err := s.with(ctx, testenv.Options{}, func(ctx context.Context) error { return s.measureFleet(ctx, f) }); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *site) measureFleet(ctx context.Context, f *figures) error {
	if err := s.populate(ctx, f.clusters); err != nil {
		return err
	}
	active, resting := []phase{s.firstSight, s.manageClusters, s.converge}, []phase{s.rest}
	if f.clusters == s.clusters {
		active, resting = []phase{s.firstSight, s.manageClusters, s.convergeAroundEdits}, []phase{s.rest, s.editAtRest, s.editInConsole}
	}
	for _, life := range []struct {
		poll   time.Duration
		phases []phase
	}{{s.poll, active}, {noSecondSweep, []phase{s.restart}}, {s.restPoll, resting}} {
		if err := s.runManager(ctx, f, life.poll, life.phases); err != nil {
			return err
		}
	}
	return nil
}

// runManager starts a manager, takes it through the phases and stops it.
func (s *site) runManager(ctx context.Context, f *figures, poll time.Duration, phases []phase) (err error) {
	ctx, died := context.WithCancelCause(ctx)
	defer died(nil)
	s.sim.ResetCalls()
	if s.writesAtStart, err = s.writes(ctx); err != nil {
		return err
	}
	if s.manager, err = s.startManager(ctx, poll, died); err != nil {
		return err
	}
	defer s.manager.Kill()
	for _, phase := range phases {
		if err := phase(ctx, f); err != nil {
			return err
		}
		used, err := s.manager.usage()
		if err != nil {
			return err
		}
		if used.peakMiB > f.peakMiB {
			f.peakMiB, f.programMiB = used.peakMiB, used.programMiB
		}
		s.say("    this manager so far: %.1f s of CPU, at most %.0f MiB", used.cpu.Seconds(), used.peakMiB)
	}
	return s.manager.Stop()
}

func per(calls []acksim.Call, count int) float64 { return float64(len(calls)) / float64(count) }

func (s *site) firstSight(ctx context.Context, f *figures) error {
	began := time.Now()
	last, err := s.board.ready(ctx, s.everything()...)
	if err != nil {
		return err
	}
	err = s.manager.awaitIdle(ctx, 0)
	f.firstSight, f.firstSightCalls = last.Sub(began), per(s.sim.Calls(), f.pools)
	s.say("First sight took %.0f s: %v", f.firstSight.Seconds(), s.sim.CallCounts())
	return err
}

// apply writes to the objects and returns how long it took from then until all were Ready.
func (s *site) apply(ctx context.Context, do action, all ...client.Object) (time.Duration, error) {
	began := time.Now()
	if err := each(ctx, all, do); err != nil {
		return 0, err
	}
	last, err := s.board.ready(ctx, all...)
	return last.Sub(began), err
}

func (s *site) manageClusters(ctx context.Context, _ *figures) error {
	took, err := s.apply(ctx, s.patch(fleet.Manage), objects(s.allClusters)...)
	s.say("Taking over the clusters took %.0f s", took.Seconds())
	return err
}

func (s *site) converge(ctx context.Context, f *figures) error {
	return s.convergeWhile(ctx, f, func() error { return nil })
}

// convergeWhile edits every pool at once, and runs meanwhile as soon as the API server has the edits.
func (s *site) convergeWhile(ctx context.Context, f *figures, meanwhile func() error) error {
	s.sim.ResetCalls()
	began := time.Now()
	if err := each(ctx, objects(s.allPools), s.patch(fleet.Relabel("second"))); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	ended := time.Now()
	last, err := s.board.ready(ctx, objects(s.allPools)...)
	f.converge, f.convergeCalls, f.outlasted = last.Sub(began), per(s.sim.Calls(), f.pools), last.After(ended)
	s.say("An edit to every pool took %.0f s: %v", f.converge.Seconds(), s.sim.CallCounts())
	return err
}

// convergeAroundEdits times edits to a few further pools, alone and then amid the fleet's, and removes their
// objects. The pools stay in the cloud, or the next manager would find their clusters' node counts changed.
func (s *site) convergeAroundEdits(ctx context.Context, f *figures) error {
	pools, err := s.seedPools(s.allClusters[:min(loneEdits, f.clusters)], s.pools)
	if err != nil {
		return err
	}
	further := objects(pools)
	for _, do := range []action{s.create, s.patch(fleet.Manage)} {
		if _, err := s.apply(ctx, do, further...); err != nil {
			return err
		}
	}
	if f.editAlone, err = s.timeEdits(ctx, further, "alone", s.task/5); err != nil {
		return err
	}
	err = s.convergeWhile(ctx, f, func() (err error) {
		f.editAmid, err = s.timeEdits(ctx, further, "amid", s.task/5)
		return err
	})
	if err != nil {
		return err
	}
	for _, pool := range pools {
		if err := s.env.Client.Delete(ctx, pool); err != nil {
			return err
		}
	}
	return s.manager.awaitIdle(ctx, 0)
}

// timeEdits relabels each pool after a pause, and returns the 99th percentile of the time to Ready.
func (s *site) timeEdits(ctx context.Context, pools []client.Object, label string, pause time.Duration) (time.Duration, error) {
	times := make([]time.Duration, len(pools))
	group, ctx := errgroup.WithContext(ctx)
	for i, pool := range pools {
		group.Go(func() (err error) {
			if err = sleep(ctx, time.Duration(i+1)*pause); err == nil {
				times[i], err = s.apply(ctx, s.patch(fleet.Relabel(label)), pool)
			}
			return err
		})
	}
	err := group.Wait()
	slices.Sort(times)
	s.say("%d edits (%s) took %.1f to %.1f s", len(times), label, times[0].Seconds(), times[len(times)-1].Seconds())
	return times[int(math.Ceil(0.99*float64(len(times))))-1], err
}

func (s *site) restart(ctx context.Context, f *figures) error {
	if err := s.manager.awaitIdle(ctx, f.clusters+f.pools); err != nil {
		return err
	}
	writes, err := s.writes(ctx)
	f.restartCalls, f.restartWrites = per(s.sim.Calls(), f.clusters), writes-s.writesAtStart
	s.say("Restarted: %v", s.sim.CallCounts())
	return err
}

// rest counts from the end of the start-up, but for writes, which it counts from the start.
func (s *site) rest(ctx context.Context, f *figures) error {
	for len(s.sim.Calls(sweepAction)) < 2*f.clusters {
		if err := sleep(ctx, s.restPoll/10); err != nil {
			return err
		}
	}
	if err := sleep(ctx, s.restPoll/2); err != nil {
		return err
	}
	skipped := len(s.sim.Calls())
	before, err := s.manager.usage()
	if err := errors.Join(err, sleep(ctx, time.Duration(s.restIntervals)*s.restPoll)); err != nil {
		return err
	}
	after, err := s.manager.usage()
	calls := s.sim.Calls()[skipped:]
	writes, writesErr := s.writes(ctx)

	var tenths [10]int
	var sweeps int
	for _, call := range calls {
		if call.Action == sweepAction {
			sweeps++
			tenths[call.Time.Sub(s.began)%s.restPoll*10/s.restPoll]++
		}
	}
	due := f.clusters * s.restIntervals
	// Dividing by the fewer hides neither sweeps that were skipped nor ones that were made twice.
	f.restCalls, f.busiestTenth = per(calls, min(sweeps, due)), float64(slices.Max(tenths[:]))/float64(sweeps)
	f.restCPU, f.restWrites = (after.cpu-before.cpu)/time.Duration(s.restIntervals), writes-s.writesAtStart
	s.say("At rest: %d calls in %d sweeps, of %d due", len(calls), sweeps, due)
	return errors.Join(err, writesErr)
}

const sweepAction = "DescribeClusterDetail"

func (s *site) editAtRest(ctx context.Context, f *figures) (err error) {
	f.editP99, err = s.timeEdits(ctx, objects(s.allPools[:min(s.edits, f.pools)]), "at-rest", s.task/20)
	return err
}

// editInConsole changes every cluster and one of its pools at once, and so at every point between two sweeps.
func (s *site) editInConsole(ctx context.Context, f *figures) error {
	pools := s.allPools[:f.clusters]
	began := time.Now()
	for i, cluster := range s.allClusters {
		err := errors.Join(s.sim.PatchCluster(cluster.Spec.ClusterID, fleet.ConsoleClusterEdit), s.sim.PatchPool(pools[i].Spec.NodePoolID, fleet.ConsolePoolEdit))
		if err != nil {
			return fmt.Errorf("editing in the console: %w", err)
		}
	}
	last, err := s.board.unsynced(ctx, began, append(objects(s.allClusters), objects(pools)...))
	f.noticed = last.Sub(began)
	s.say("%d console edits were noticed within %.1f s", 2*f.clusters, f.noticed.Seconds())
	return err
}
