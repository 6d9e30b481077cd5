package gather

import (
	"context"
	"fmt"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// Cluster is a cluster's planner input and the means to act on it.
type Cluster struct {
	plan.ClusterInput
	// Client is nil when there are no credentials, and Cloud while no cluster is known.
	Client *ack.Client
	Cloud  *inventory.Cluster
	// ChangedPools are the ids of the pools that need a look, unless AllPools do.
	ChangedPools []string
	AllPools     bool

	subject plan.Subject
	gone    bool
}

// Cluster gathers for one cluster, sweeping it if that is due. Exact reads everything now.
// The error is Kubernetes'; ACK's become the input's Obstacle. With an error the result is nil,
// or good only for telling which pools changed.
func (g *Gatherer) Cluster(ctx context.Context, object *v1alpha1.ManagedCluster, exact bool) (*Cluster, error) {
	subject := plan.ClusterSubject(object)
	c := &Cluster{subject: subject, ClusterInput: plan.ClusterInput{Input: g.begin(ctx, subject), Cluster: object}}
	var err error
	if subject.Deleting() {
		if c.Declared, err = g.declared(ctx, object); err != nil {
			return nil, err
		}
		if c.Successor, err = g.successor(ctx, subject, subject.ID()); err != nil {
			return nil, err
		}
		if leavesQuietly(subject, c.Input) && len(c.Declared) == 0 {
			return c, nil
		}
	}
	if c.Client, c.Obstacle, err = g.client(ctx, object); err != nil {
		return nil, err
	}
	if err := g.readSecrets(ctx, &c.Input, object.Namespace, fields.ClusterSecretRefs(object.Spec.ClusterSettings)); err != nil {
		return nil, err
	}

	last, _ := g.view(object)
	if last.cloud != nil && subject.Edited() {
		// Dropped before any read can fail, or the retry would take the old spec's extras for this one's.
		last.cloud.KeepExtras(nil)
	}
	if c.Obstacle == nil {
		g.readCluster(ctx, c, last, exact)
	}
	c.AllPools = g.setView(keyOf(subject), view{uid: object.UID, client: c.Client, cloud: c.Cloud, obstacle: c.Obstacle, gone: c.gone})
	if c.Obstacle != nil {
		return c, nil
	}
	return c, g.completeCluster(ctx, c, exact)
}

// declared lists the pools that the cluster admits, without those that were left behind in another cluster.
func (g *Gatherer) declared(ctx context.Context, cluster *v1alpha1.ManagedCluster) ([]*v1alpha1.NodePool, error) {
	pools, err := g.Objects.Pools(ctx, keyOf(plan.ClusterSubject(cluster)))
	if err != nil {
		return nil, fmt.Errorf("listing the pools of %s: %w", cluster.Name, err)
	}
	return slices.DeleteFunc(slices.Clone(pools), func(pool *v1alpha1.NodePool) bool {
		return !Admits(cluster, pool) || pool.Status.ClusterID != cluster.Status.ClusterID && plan.PoolSubject(pool).StalledBy(v1alpha1.ReasonIDMismatch)
	}), nil
}

// readCluster finds the cluster and sweeps it, unless the last sweep still serves.
func (g *Gatherer) readCluster(ctx context.Context, c *Cluster, last view, exact bool) {
	if id := c.subject.ID(); id != "" {
		c.Cloud = g.snapshot(c.Client, id, last.cloud)
	}
	var err error
	// After any other failure the pools still need their sweep; with no news, the task counts as running.
	if c.Task, err = taskReport(ctx, c.Client, c.subject.Stored.Task); err != nil && wire.AsError(err).Class == wire.Throttled {
		c.Obstacle = g.judge(c.subject, err)
		return
	}
	if c.Cloud != nil && c.Cloud == last.cloud && !exact && sweepCanWait(c, last) {
		c.Obstacle, c.gone = last.obstacle, last.gone
		return
	}
	err = g.findAndSweep(ctx, c, last)
	c.Fresh, c.Obstacle = err == nil, g.judge(c.subject, err)
	if c.Obstacle == nil || c.Cloud == nil {
		return
	}
	if wire.AsError(err).Class == wire.Throttled {
		c.Cloud.SweepBy(c.Now.Add(c.Obstacle.RetryAfter))
	} else if c.subject.Settled() {
		c.Obstacle.RetryAfter = 0 // the next interval will do
	}
}

func sweepCanWait(c *Cluster, last view) bool {
	if _, nextAt := c.Cloud.Schedule(); !c.Now.Before(nextAt) || c.subject.Nudged() {
		return false
	}
	if last.obstacle != nil {
		return last.obstacle.Severity == plan.Passing && c.subject.Settled()
	}
	return c.subject.Settled() || c.subject.Stored.Task != nil && c.Task.Running()
}

// snapshot keeps the inventory for as long as the cluster and the account stay the same.
func (g *Gatherer) snapshot(client *ack.Client, id string, last *inventory.Cluster) *inventory.Cluster {
	if last == nil || last.ID() != id || last.Client().Account() != client.Account() {
		return inventory.New(client, id, g.Clock, g.Poll)
	}
	last.Rotate(client)
	return last
}

func (g *Gatherer) findAndSweep(ctx context.Context, c *Cluster, last view) error {
	if c.Cloud == nil {
		clusters, err := c.Client.Clusters(ctx)
		if err != nil {
			return err
		}
		var listed []plan.Resource
		for _, cluster := range clusters {
			if !plan.ClusterGone(cluster.State) {
				listed = append(listed, plan.ClusterResource(c.Cluster.Spec, cluster))
			}
		}
		var match *plan.Resource
		if match, c.Clash = c.subject.Search(g.OwnerID, listed); match == nil {
			return nil
		}
		c.Cloud = g.snapshot(c.Client, match.ID, last.cloud)
	}
	var err error
	c.ChangedPools, err = c.Cloud.Sweep(ctx)
	if wire.AsError(err).ClusterGone() || err == nil && plan.ClusterGone(c.Cloud.Detail().State) {
		c.gone = true
		return nil
	}
	return err
}

// completeCluster adds the reads that only some plans need. Their failure does not concern the pools.
func (g *Gatherer) completeCluster(ctx context.Context, c *Cluster, exact bool) error {
	object := c.Cluster
	if c.Cloud == nil || c.gone {
		if c.subject.Managing() && !c.subject.Deleting() && c.subject.SpecID == "" && object.Spec.KubernetesVersion != "" {
			var err error
			c.Versions, err = c.Client.Versions(ctx, fields.ClusterVersionQuery(object.Spec.ClusterSettings, nil))
			c.Obstacle = g.judgeFurther(c, err)
		}
		return nil
	}
	detail := *c.Cloud.Detail()
	c.Found = &fields.ClusterFound{Detail: detail}
	var err error
	if c.Rival, err = g.rival(ctx, c.subject, plan.ClusterResource(object.Spec, detail), detail.ClusterID); err != nil {
		return err
	}
	if err := g.findOwnPools(ctx, c); err != nil || c.Obstacle != nil {
		return err
	}
	behind := plan.ClusterBehind(object, detail) && c.subject.Managing() && c.Fresh &&
		(exact || c.subject.Stored.Task == nil || !c.Task.Running())
	if c.subject.Deleting() || behind {
		c.Pools = c.Cloud.Pools()
	}
	if c.subject.Deleting() || !plan.InService(detail.State) {
		return nil
	}
	err = g.readExtras(ctx, c, exact)
	if err == nil && behind {
		if c.Declared, err = g.declared(ctx, object); err != nil {
			return err
		}
		err = g.readUpgradePath(ctx, c)
	}
	c.Obstacle = g.judgeFurther(c, err)
	return nil
}

// judgeFurther counts these failures apart from the sweep's, or each good sweep would hide them.
func (g *Gatherer) judgeFurther(c *Cluster, err error) *plan.Obstacle {
	subject := c.subject
	subject.Noun = furtherReads
	return g.judge(subject, err)
}

const furtherReads = "cluster settings"
