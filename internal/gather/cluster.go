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
	"poolkeeper.dev/poolkeeper/internal/tenancy"
)

// Cluster is a cluster's planner input and the means to act on it.
type Cluster struct {
	plan.ClusterInput
	// Client is nil when there are no credentials, and Cloud while no cluster is known.
	Client *ack.Client
	Cloud  *inventory.Cluster

	subject plan.Subject
	// swept means that this pass swept the cluster, and changed then holds the ids of the pools that changed.
	swept, gone bool
	changed     []string
	// stillFailing means that this pass went on without a read that keeps failing.
	stillFailing bool
}

// Cluster reads a cluster and calls decide, again after each further read that the plan needs. It sweeps the cluster if
// that is due or fresh is set. It returns only Kubernetes errors; ACK's make the input Unreachable.
func (g *Gatherer) Cluster(ctx context.Context, object *v1alpha1.ManagedCluster, fresh bool, decide func(*Cluster) plan.ClusterPlan) (*Cluster, plan.ClusterPlan, error) {
	c := &Cluster{subject: plan.ClusterSubject(object)}
	c.Input, c.Cluster = g.begin(ctx, c.subject), object
	if ref := object.Spec.Credentials.SecretRef; ref != nil {
		c.CredentialsSecret = object.Namespace + "/" + ref.Name
	}
	err := g.beginCluster(ctx, c, fresh)
	if err == nil {
		err = g.readMembers(ctx, c)
	}
	if err == nil {
		_, err = readRollout(ctx, g.Objects, &c.Input, c.subject)
	}
	for tried := g.Skip | plan.NeedsFresh; err == nil; {
		switch decision := decide(c); {
		case decision.Needs&^tried != 0:
			decision.Needs, tried = decision.Needs&^tried, tried|decision.Needs
			err = g.meetClusterNeeds(ctx, c, decision, fresh)
		case decision.Needs&plan.NeedsFresh != 0 && !fresh && c.swept && c.subject.Stored.Task == nil:
			// This pass has swept and left nothing out for a task's sake, so only the extras are from an earlier pass.
			fresh, tried = true, tried&^plan.NeedsExtras
			c.Fresh, c.Found.Extras = true, fields.ClusterExtras{}
		case decision.Needs&plan.NeedsFresh != 0 && !fresh:
			return g.Cluster(ctx, object, true, decide)
		default:
			if c.Unreachable == nil && !c.stillFailing {
				g.judgeFurther(c, nil) // which ends a run of failures
			}
			return c, decision, nil
		}
	}
	return nil, plan.ClusterPlan{}, err
}

// meetClusterNeeds makes the reads that only some plans need. Their failure does not concern the pools.
func (g *Gatherer) meetClusterNeeds(ctx context.Context, c *Cluster, decision plan.ClusterPlan, fresh bool) (err error) {
	needs := func(need plan.Needs) bool { return err == nil && decision.Needs&need != 0 }
	var failure error
	if needs(plan.NeedsExtras) {
		failure = g.readExtras(ctx, c, decision.Extras, fresh)
	}
	// While one upgrade runs, the path to the next need not be read.
	if needs(plan.NeedsUpgradePath) && failure == nil && c.swept && (fresh || c.subject.Stored.Task == nil || !c.Task.Running()) {
		c.Pools, failure = c.Cloud.Pools(), readUpgradePath(ctx, c)
		c.Declared, err = declared(ctx, g.Objects, c.Cluster)
	}
	if failure != nil {
		c.Unreachable = g.judgeFurther(c, failure)
	}
	if needs(plan.NeedsNodes) && failure == nil {
		err = g.readClusterNodes(ctx, c)
	}
	if needs(plan.NeedsSupport) && failure == nil {
		readSupport(ctx, c)
	}
	if needs(plan.NeedsKubelets) {
		g.readKubeletVersions(ctx, c, decision.PoolsInDoubt)
	}
	if needs(plan.NeedsPublished) {
		c.Published, err = g.Objects.Published(ctx, c.Cluster.Namespace)
	}
	if needs(plan.NeedsKubeconfigs) {
		err = g.readKubeconfigs(ctx, c)
	}
	return err
}

// beginCluster makes the reads that every plan needs.
func (g *Gatherer) beginCluster(ctx context.Context, c *Cluster, fresh bool) error {
	object, subject := c.Cluster, c.subject
	var err error
	if subject.Deleting() {
		if c.Declared, err = declared(ctx, g.Objects, object); err != nil {
			return err
		}
		if c.TakenOverBy, err = g.takenOverBy(ctx, subject, subject.ID()); err != nil {
			return err
		}
		if plan.LeavesQuietly(subject, c.Input) && len(c.Declared) == 0 {
			return nil
		}
	}
	if c.Client, c.Unreachable, err = g.client(ctx, object); err != nil {
		return err
	}
	if err := readSecrets(ctx, g.Objects, &c.Input, object.Namespace, fields.ClusterSecretRefs(object.Spec.ClusterSettings)); err != nil {
		return err
	}

	last, _ := g.view(object)
	if last.cloud != nil && subject.Edited() {
		// Dropped before any read can fail, or the retry would take the old spec's extras for this one's.
		last.cloud.KeepExtras(nil)
	}
	if c.Unreachable == nil {
		g.readCluster(ctx, c, last, fresh)
	}
	all, deleted := g.setView(subject.Key(), view{uid: object.UID, client: c.Client, secret: c.CredentialsSecret, cloud: c.Cloud, unreachable: c.Unreachable, gone: c.gone})
	if g.PoolsChanged != nil && (all || deleted || len(c.changed) > 0) {
		g.PoolsChanged(ctx, subject.Key(), func(pool *v1alpha1.NodePool) bool {
			return all || deleted && pool.DeletionTimestamp != nil || slices.Contains(c.changed, plan.PoolSubject(pool).ID())
		})
	}
	if c.Unreachable != nil {
		return nil
	}
	return g.completeCluster(ctx, c)
}

// declared lists the pools that the cluster admits, without those that were left behind in another cluster.
func declared(ctx context.Context, objects Objects, cluster *v1alpha1.ManagedCluster) ([]*v1alpha1.NodePool, error) {
	pools, err := objects.Pools(ctx, plan.ClusterSubject(cluster).Key())
	if err != nil {
		return nil, fmt.Errorf("listing the pools of %s: %w", cluster.Name, err)
	}
	return slices.DeleteFunc(slices.Clone(pools), func(pool *v1alpha1.NodePool) bool {
		// Nothing updates the status of an object that only another's finalizer keeps, so a tenant's must not hold a turn.
		left := pool.DeletionTimestamp != nil && !slices.Contains(pool.Finalizers, v1alpha1.Finalizer) && tenancy.Of(cluster, pool) != nil
		return left || !tenancy.Admits(cluster, pool) || pool.Status.ClusterID != cluster.Status.ClusterID && plan.PoolSubject(pool).StalledBy(v1alpha1.ReasonIDMismatch)
	}), nil
}

// readCluster finds the cluster and sweeps it, unless the last sweep is recent enough.
func (g *Gatherer) readCluster(ctx context.Context, c *Cluster, last view, fresh bool) {
	if id := c.subject.ID(); id != "" {
		c.Cloud = g.snapshot(c.Client, id, last.cloud)
	}
	var err error
	// Only throttling stops the sweep, which the pools need. After any other failure the task counts as running.
	if c.Task, err = taskReport(ctx, c.Client, c.subject.Stored.Task, c.Now); err != nil && wire.AsError(err).Class == wire.Throttled {
		c.Unreachable = g.judge(c.subject, err)
		return
	}
	if c.Cloud != nil && c.Cloud == last.cloud && !fresh && sweepCanWait(c, last) {
		c.Unreachable, c.gone = last.unreachable, last.gone
		return
	}
	err = g.findAndSweep(ctx, c, last)
	c.Fresh, c.swept, c.Unreachable = err == nil, err == nil, g.judge(c.subject, err)
	if c.Unreachable == nil || c.Cloud == nil {
		return
	}
	if wire.AsError(err).Class == wire.Throttled {
		c.Cloud.SweepBy(c.Now.Add(c.Unreachable.RetryAfter))
	} else if c.subject.Settled() {
		c.Unreachable.RetryAfter = 0 // the next interval will do
	}
}

func sweepCanWait(c *Cluster, last view) bool {
	if _, nextAt := c.Cloud.Schedule(); !c.Now.Before(nextAt) || c.subject.ReconcileRequested() {
		return false
	}
	if last.unreachable != nil {
		return last.unreachable.Transient() && c.subject.Settled()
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
		if err != nil && len(clusters) == 0 {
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
			c.Unsearched = c.subject.Doubt(g.OwnerID, listed, wire.UnknownIn(err))
			return nil
		}
		c.Cloud = g.snapshot(c.Client, match.ID, last.cloud)
	}
	var err error
	c.changed, err = c.Cloud.Sweep(ctx)
	if wire.AsError(err).ClusterGone() || err == nil && plan.ClusterGone(c.Cloud.Detail().State) {
		c.gone = true
		return nil
	}
	return err
}

// completeCluster adds what a creation, an adoption or a deletion rests on.
func (g *Gatherer) completeCluster(ctx context.Context, c *Cluster) error {
	object := c.Cluster
	if c.Cloud == nil || c.gone {
		if c.subject.Managing() && !c.subject.Deleting() && c.subject.SpecID == "" && object.Spec.KubernetesVersion != "" {
			var err error
			c.Versions, err = c.Client.Versions(ctx, fields.ClusterVersionQuery(object.Spec.ClusterSettings, nil))
			c.Unreachable = g.judgeFurther(c, err)
		}
		return nil
	}
	detail := *c.Cloud.Detail()
	c.Found, c.Unlisted = &fields.ClusterFound{Detail: detail}, c.Cloud.Unlisted()
	var err error
	if c.Rival, err = rival(ctx, g.Objects, c.subject, plan.ClusterResource(object.Spec, detail), detail.ClusterID); err != nil {
		return err
	}
	if c.subject.Deleting() {
		c.Pools = c.Cloud.Pools()
	}
	return g.findOwnPools(ctx, c)
}
