package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/fleet"
)

// layout is the cluster around the pool that is rolled.
type layout struct {
	nodes int
	// spread lets every Deployment run on any node. Otherwise the pool has its own, the same in a cluster of any size.
	spread bool
}

// rollFigures are what was measured in one roll.
type rollFigures struct {
	layout
	// batches is how many the settings call for, so that a roll gains nothing by taking more.
	batches          int
	took, floor, cpu time.Duration
	traffic          traffic
	// beforeMiB is the idle manager's resident memory, and addedMiB how far its peak is above that.
	beforeMiB, addedMiB float64
}

func measureRoll(ctx context.Context, options settings, l layout, progress io.Writer) (*rollFigures, error) {
	sim := acksim.New(acksim.Options{TaskDuration: options.task, JoinDelay: options.join})
	s, f := &site{settings: options, sim: sim, progress: progress, began: time.Now()}, &rollFigures{layout: l}
	s.say("Making a cluster of %d nodes and %d pods", l.nodes, l.nodes*podsPerNode)
	return f, s.with(ctx, testenv.Options{Controllers: true, Etcd: s.etcd}, func(ctx context.Context) error {
		ctx, died := context.WithCancelCause(ctx)
		defer died(nil)
		stop, err := kubelets.Start(ctx, sim, s.env.Config, kubelets.Options{})
		if err != nil {
			return err
		}
		defer stop()
		m, err := startMeter(s.env.Config)
		if err != nil {
			return err
		}
		defer m.Close()
		sim.Attach(m)

		pool, err := s.populateCluster(ctx, l)
		if err != nil {
			return err
		}
		if s.manager, err = s.startManager(ctx, s.poll, died); err != nil {
			return err
		}
		defer s.manager.Kill()
		if _, err := s.board.ready(ctx, pool); err != nil {
			return err
		}
		if err := s.manager.awaitIdle(ctx, 0); err != nil {
			return err
		}
		return s.timeRoll(ctx, f, pool, m)
	})
}

// populateCluster makes the nodes and their pods, and returns the object that manages the pool to be rolled.
func (s *site) populateCluster(ctx context.Context, l layout) (*v1alpha1.NodePool, error) {
	if err := s.addAccount(ctx, acksim.DefaultAccount); err != nil {
		return nil, err
	}
	cluster, err := fleet.Cluster(s.sim, acksim.DefaultAccount, "cluster")
	if err != nil {
		return nil, err
	}
	cluster.Namespace = namespaceOf(acksim.DefaultAccount)
	pool := &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "rolled"}}
	pool.Spec.Mode, pool.Spec.ClusterRef.Name, pool.Spec.NodePoolID = v1alpha1.ModeManage, cluster.Name, "np-rolled"
	pool.Spec.ScalingGroup.DesiredSize = new(int32(s.poolNodes)) //nolint:gosec // no machine runs that many

	var workloads []client.Object
	for _, p := range []struct {
		id    string
		nodes int
	}{{pool.Spec.NodePoolID, s.poolNodes}, {"np-rest", l.nodes - s.poolNodes}} {
		body := fmt.Sprintf(`{"nodepool_info": {"name": %q}, "scaling_group": {"desired_size": %d, "instance_types": ["ecs.g7.xlarge"],
			"vswitch_ids": ["vsw-a", "vsw-b"], "multi_az_policy": "BALANCE"}}`, p.id, p.nodes)
		if _, err := s.sim.SeedPool(acksim.PoolSeed{ClusterID: cluster.Spec.ClusterID, ID: p.id, Body: body}); err != nil {
			return nil, err
		}
		workloads = append(workloads, deployments(p.id, p.nodes, p.id)...)
	}
	if l.spread {
		workloads = deployments("app", l.nodes, "")
	}
	// Deployments that came before the nodes would crowd onto the first of them.
	if err := s.prepare(ctx, l.nodes); err != nil {
		return nil, err
	}
	if err := each(ctx, append(workloads, cluster, pool), s.create); err != nil {
		return nil, err
	}
	return pool, s.awaitPods(ctx, l.nodes*podsPerNode)
}

// timeRoll replaces every node of the pool, and checks afterwards that they are new and that every pod runs.
func (s *site) timeRoll(ctx context.Context, f *rollFigures, pool *v1alpha1.NodePool, m *meter) error {
	made := &v1alpha1.NodeRoll{ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: "all"}}
	made.Spec.NodePoolRef.Name, made.Spec.DeregistrationDelay = pool.Name, &metav1.Duration{Duration: s.deregistration}
	made.Spec.BatchSizePercentage = new(int32(s.batchPercent)) //nolint:gosec // at most 100
	f.batches = roll.SettingsOf(made.Spec.RollSettings).Batches(s.poolNodes, s.poolNodes)
	// A batch takes one task to add its nodes, and another to remove the old ones.
	f.floor = time.Duration(f.batches) * (s.task + s.join + s.deregistration + s.task)

	before, err := s.manager.usage()
	if err != nil {
		return err
	}
	m.take()
	began := time.Now()
	if err := s.follow(ctx, made); err != nil {
		return err
	}
	f.took, f.traffic = time.Since(began), m.take()
	after, err := s.manager.usage()
	if err != nil {
		return err
	}
	f.cpu, f.beforeMiB, f.addedMiB = after.cpu-before.cpu, before.nowMiB, after.peakMiB-before.nowMiB
	s.say("The roll took %.0f s and %.0f MiB more, and read %.0f MiB", f.took.Seconds(), f.addedMiB, mebibytes(f.traffic.sum(reads...).bytes))

	rolled, _ := s.sim.Pool(pool.Spec.NodePoolID)
	if len(rolled.Nodes) != s.poolNodes || slices.ContainsFunc(rolled.Nodes, func(n acksim.Node) bool { return n.Created.Before(began) }) {
		return fmt.Errorf("the roll completed, but the pool's %d nodes are not %d new ones", len(rolled.Nodes), s.poolNodes)
	}
	return s.awaitPods(ctx, f.nodes*podsPerNode)
}

// follow creates a roll, and reports each change of its reason until it has completed.
func (s *site) follow(ctx context.Context, made *v1alpha1.NodeRoll) error {
	if err := s.create(ctx, made); err != nil {
		return err
	}
	var last metav1.Condition
	for !made.Status.Phase.Finished() {
		if err := errors.Join(sleep(ctx, 200*time.Millisecond), s.env.Client.Get(ctx, client.ObjectKeyFromObject(made), made)); err != nil {
			return fmt.Errorf("waiting for the roll, which says %q: %w", last.Message, err)
		}
		if ready := meta.FindStatusCondition(made.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
			if ready.Reason != last.Reason {
				s.say("    %.100s", ready.Message)
			}
			last = *ready
		}
	}
	if made.Status.Phase != v1alpha1.RollCompleted {
		return fmt.Errorf("the roll failed: %s", last.Message)
	}
	return nil
}
