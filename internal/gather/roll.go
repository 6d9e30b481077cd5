package gather

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// Nodes are a pool's Nodes in the workload cluster and the means to drain them.
type Nodes struct {
	Client *workload.Client
	// ByID is keyed by instance id.
	ByID map[string]workload.Node
}

// RulesOf is what the drains of a roll respect.
func RulesOf(r *v1alpha1.NodeRoll) workload.Rules {
	settings := roll.SettingsOf(r.Spec.RollSettings)
	return workload.Rules{Budgets: settings.RespectPDB, Markers: settings.RespectDoNotDisrupt && settings.Drain == v1alpha1.DrainEvict}
}

// readOtherRolls adds the roll that has each sibling, if a roll has this pool.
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
	p.Workload, p.Kube = Nodes{Client: cluster, ByID: map[string]workload.Node{}}, map[string]plan.KubeNode{}
	for _, node := range nodes {
		p.Workload.ByID[node.InstanceID] = node
		p.Kube[node.InstanceID] = plan.KubeNode{
			Name: node.Name, Zone: node.Zone, Ready: node.Ready, Unschedulable: node.Unschedulable, Cordoned: node.CordonedBy != "",
		}
	}
	return nil
}

// readBatch reads the pods after the Nodes, so that a node seen cordoned and empty stays empty.
func readBatch(ctx context.Context, p *Pool) error {
	if err := p.Workload.Client.MayDrain(ctx); err != nil {
		return err
	}
	current, _ := roll.Current(plan.RollQueue(p.PoolInput))
	batch := current.Progress.Batch
	if batch == nil || batch.Stage != roll.Draining {
		return nil
	}
	for _, id := range batch.Nodes {
		node, joined := p.Workload.ByID[id]
		if !joined {
			continue
		}
		occupants, err := p.Workload.Client.Occupants(ctx, node, RulesOf(current.Roll))
		if err != nil {
			return err
		}
		kube := p.Kube[id]
		kube.Inspected, kube.Pods, kube.Blockers = true, occupants.Pods, occupants.Blockers
		p.Kube[id] = kube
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
	if p.Workload.Client == nil {
		if err := g.readNodes(ctx, p); err != nil {
			return nil, err
		}
	}
	var blockers []v1alpha1.RollBlocker
	for _, target := range forecast.Nodes {
		if node, joined := p.Workload.ByID[target.ID]; joined {
			occupants, err := p.Workload.Client.Occupants(ctx, node, RulesOf(forecast.Roll))
			if err != nil {
				return nil, err
			}
			blockers = slices.Concat(blockers, occupants.Blockers)
		}
	}
	return blockers, nil
}
