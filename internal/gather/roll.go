package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/inventory"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// RulesOf is what the drains of a roll respect.
func RulesOf(r *v1alpha1.NodeRoll) workload.Rules {
	settings := roll.SettingsOf(r.Spec.RollSettings)
	return workload.Rules{Budgets: settings.RespectPDB, Markers: settings.RespectDoNotDisrupt && settings.Drain == v1alpha1.DrainEvict}
}

// readOtherRolls adds each sibling's current roll, if this pool has one too.
func (g *Gatherer) readOtherRolls(ctx context.Context, p *Pool) error {
	if _, active := roll.Current(plan.RollQueue(p.PoolInput)); !active {
		return nil
	}
	if err := g.readSiblings(ctx, p); err != nil {
		return err
	}
	for _, sibling := range p.Siblings {
		if key := client.ObjectKeyFromObject(sibling); key != p.subject.Key() {
			rolls, err := g.Objects.Rolls(ctx, key)
			if err != nil {
				return fmt.Errorf("listing the rolls of %s: %w", key, err)
			}
			if current, active := roll.Current(records.Rolls(rolls, sibling.Status.NodePoolID, p.Now)); active {
				p.OtherRolls = append(p.OtherRolls, current)
			}
		}
	}
	return nil
}

// readWorkload adds the pool's Nodes and, for a drain, the pods of the open batch, or says why it cannot.
func (g *Gatherer) readWorkload(ctx context.Context, p *Pool, drain bool) {
	err, verbosity := g.readNodes(ctx, p), 1 // many installations do without zones and cordons
	if drain {
		if verbosity = 0; err == nil {
			err = readBatch(ctx, p)
		}
	}
	if err != nil {
		p.Kube, p.NoAccess = nil, noAccess(err)
		logr.FromContextOrDiscard(ctx).V(verbosity).Info("Could not use the cluster's own API", "cause", err.Error())
	}
}

func (g *Gatherer) readNodes(ctx context.Context, p *Pool) error {
	cluster, err := g.connect(ctx, p.Cloud)
	if err != nil {
		return err
	}
	nodes, err := cluster.Nodes(ctx, p.Found.Info.NodePoolID)
	if err != nil {
		return err
	}
	p.Workload, p.Kube = cluster, map[string]roll.KubeNode{}
	for _, node := range nodes {
		p.Kube[node.InstanceID] = node
	}
	return nil
}

// readBatch reads the pods after the Nodes, so that a node seen cordoned and empty stays empty.
func readBatch(ctx context.Context, p *Pool) (err error) {
	if err := p.Workload.MayDrain(ctx); err != nil {
		return err
	}
	current, _ := roll.Current(plan.RollQueue(p.PoolInput))
	batch := current.Progress.Batch
	if batch == nil || batch.Stage != roll.Draining {
		return nil
	}
	for _, id := range batch.Nodes {
		if node, joined := p.Kube[id]; joined {
			if p.Kube[id], err = p.Workload.Inspect(ctx, node, RulesOf(current.Roll)); err != nil {
				return err
			}
		}
	}
	return nil
}

// noAccess tells a roll why it cannot use the workload cluster.
func noAccess(err error) *hold.Hold {
	if failure := workloadFailure(err); failure.Stalls() {
		return hold.Stall(roll.ReasonNoAccess, "%s. Or set the roll's spec.drain to ACK, which needs no such access", failure.Message)
	}
	return hold.Poll(roll.ReasonNoAccess, "the cluster's own API could not be read just now; the operator's log has the cause")
}

// RollBlockers looks up, for a preview, the pods that would hold up a roll if its nodes were drained now.
func (g *Gatherer) RollBlockers(ctx context.Context, p *Pool, forecast plan.RollForecast) ([]v1alpha1.RollBlocker, error) {
	if p.Kube == nil {
		if err := g.readNodes(ctx, p); err != nil {
			return nil, err
		}
	}
	var blockers []v1alpha1.RollBlocker
	for _, target := range forecast.Nodes {
		if node, joined := p.Kube[target.ID]; joined {
			node, err := p.Workload.Inspect(ctx, node, RulesOf(forecast.Roll))
			if err != nil {
				return nil, err
			}
			blockers = slices.Concat(blockers, node.Blockers)
		}
	}
	return blockers, nil
}

// Connect returns the client of a cluster's own API server, by its public endpoint if it has one.
func Connect(ctx context.Context, workloads *workload.Clients, client *ack.Client, cluster wire.Cluster) (*workload.Client, error) {
	return workloads.For(ctx, workload.Key{Identity: client.Fingerprint(), ClusterID: cluster.ClusterID}, func(ctx context.Context) (string, error) {
		public, _ := cluster.Endpoints()
		issued, err := client.Kubeconfig(ctx, cluster.ClusterID, public == "", workload.Validity)
		return issued.Config, err
	})
}

func (g *Gatherer) connect(ctx context.Context, cloud *inventory.Cluster) (*workload.Client, error) {
	if g.Workloads == nil {
		return nil, &workload.AccessError{Cause: "access to the cluster's own API is turned off"}
	}
	return Connect(ctx, g.Workloads, cloud.Client(), *cloud.Detail())
}

// workloadFailure stalls only for a failure in the workload cluster that will not end by itself.
func workloadFailure(err error) *hold.Hold {
	access, noAccess := errors.AsType[*workload.AccessError](err)
	switch refusal, fromACK := errors.AsType[*wire.Error](err); {
	case fromACK && !refusal.Retriable():
		return hold.Stall("", "ACK issues no kubeconfig. %s", plan.Explain(refusal).Message)
	case noAccess && !access.Transient, apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return hold.Stall("", "%v", err)
	}
	return hold.Poll("", "%v", err)
}
