// Package turns decides which of a cluster's pools may go next: into the room under the limits, to an upgrade, or to a roll.
//
// Status and ACK hold all of this too, which carries it over a restart. They show it too late for two passes
// that run at the same moment, so the latest is also kept here.
package turns

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/sizing"
)

// Turns is safe for concurrent use.
type Turns struct {
	mu sync.Mutex
	// ledgers are by ManagedCluster, and upgrades by the id of the cluster.
	ledgers  map[types.NamespacedName]*ledger
	upgrades map[string]types.NamespacedName
}

// ledger holds each pool's latest claim on its cluster's limits.
type ledger struct {
	sync.Mutex
	claims map[types.NamespacedName]sizing.Neighbour
}

// New returns Turns that know of no pool yet.
func New() *Turns {
	return &Turns{ledgers: map[types.NamespacedName]*ledger{}, upgrades: map[string]types.NamespacedName{}}
}

// Plan plans a pool in its turn.
func (t *Turns) Plan(in plan.PoolInput) plan.PoolPlan {
	in.RollAhead, in.UpgradeAhead = rollAhead(in), upgradeAhead(in)
	decision := t.planInLimits(in)
	if decision.Next != nil && decision.Next.Request.Action == wire.ActionUpgradePool && !decision.Next.Begun {
		if in.UpgradeAhead = t.takeUpgrade(in.ControlPlane.ClusterID, plan.PoolSubject(in.Pool).Key()); in.UpgradeAhead != "" {
			return t.planInLimits(in)
		}
	}
	return decision
}

// planInLimits plans the pools of a cluster with limits one at a time, so that each sees what the others were just allowed.
func (t *Turns) planInLimits(in plan.PoolInput) plan.PoolPlan {
	self, limited := plan.PoolSubject(in.Pool).Key(), in.Sizing().Limited()
	t.mu.Lock()
	l := t.ledgers[in.Pool.ClusterKey()]
	if l == nil && limited {
		l = &ledger{claims: map[types.NamespacedName]sizing.Neighbour{}}
		t.ledgers[in.Pool.ClusterKey()] = l
	}
	t.mu.Unlock()
	if l == nil {
		return plan.Pool(in)
	}
	l.Lock()
	defer l.Unlock()
	if delete(l.claims, self); !limited {
		return plan.Pool(in)
	}
	in.Neighbours = slices.Collect(maps.Values(l.claims))
	for _, sibling := range in.Siblings {
		n := neighbourOf(sibling, sibling.Status)
		if _, newer := l.claims[n.NamespacedName]; !newer && n.NamespacedName != self {
			in.Neighbours = append(in.Neighbours, n)
		}
	}
	decision := plan.Pool(in)
	l.claims[self] = neighbourOf(in.Pool, decision.Status)
	return decision
}

func neighbourOf(pool *v1alpha1.NodePool, status v1alpha1.NodePoolStatus) sizing.Neighbour {
	subject := plan.PoolSubject(pool)
	n := sizing.Neighbour{NamespacedName: subject.Key(), NodePoolID: status.NodePoolID, Claim: status.Capacity.DeepCopy()}
	if subject.Managing() {
		n.Rolls = new(pool.Spec.UpdatePolicy.RollSettings)
	}
	return n
}

// rollAhead names the roll of another pool that goes before this pool's.
func rollAhead(in plan.PoolInput) string {
	if len(in.OtherRolls) == 0 {
		return ""
	}
	own, _ := roll.Current(plan.RollQueue(in))
	switch ahead := roll.Ahead(own, in.OtherRolls); {
	case ahead == nil:
		return ""
	case ahead.Namespace != own.Roll.Namespace:
		return "in another namespace"
	default:
		return ahead.Name
	}
}

// upgradeAhead names another pool that status or ACK shows to be upgrading, on anyone's orders.
func upgradeAhead(in plan.PoolInput) string {
	for _, sibling := range in.Siblings {
		if plan.PoolSubject(sibling).Key() != plan.PoolSubject(in.Pool).Key() && upgrading(sibling.Status) {
			return sibling.Name
		}
	}
	for _, pool := range in.Listed {
		if plan.Upgrading(pool.Status.State) && in.Found != nil && pool.Info.NodePoolID != in.Found.Info.NodePoolID {
			return ptr.Deref(pool.Info.Name, pool.Info.NodePoolID)
		}
	}
	return ""
}

func upgrading(status v1alpha1.NodePoolStatus) bool {
	return status.Task != nil && status.Task.Action == wire.ActionUpgradePool
}

// takeUpgrade gives the pool its cluster's turn to upgrade, or names the pool that has it.
func (t *Turns) takeUpgrade(clusterID string, pool types.NamespacedName) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if holder, held := t.upgrades[clusterID]; held && holder != pool {
		return holder.Name
	}
	t.upgrades[clusterID] = pool
	return ""
}

// Done follows each pass over a pool, and gives up its turn to upgrade unless it is using it.
func (t *Turns) Done(pool *v1alpha1.NodePool) {
	if !upgrading(pool.Status) {
		t.yield(plan.PoolSubject(pool).Key())
	}
}

func (t *Turns) yield(pool types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.upgrades, func(_ string, holder types.NamespacedName) bool { return holder == pool })
}

// ForgetPool drops what is held for an object that is gone.
func (t *Turns) ForgetPool(pool types.NamespacedName) {
	t.yield(pool)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.ledgers {
		l.Lock()
		delete(l.claims, pool)
		l.Unlock()
	}
}

// ForgetCluster does the same for a ManagedCluster.
func (t *Turns) ForgetCluster(cluster types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.ledgers, cluster)
}
