package plan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// callRefused marks a change that is only shown.
const callRefused fields.Call = "Refused"

// Neighbour is another NodePool of the same cluster.
type Neighbour struct {
	types.NamespacedName
	NodePoolID string
	Claim      *v1alpha1.CapacityClaim
	// Rolls are its roll settings; nil if it is not managed.
	Rolls *v1alpha1.RollSettings
}

// NeighbourOf is how the other pools see a pool with the given status.
func NeighbourOf(pool *v1alpha1.NodePool, status v1alpha1.NodePoolStatus) Neighbour {
	n := Neighbour{
		NamespacedName: types.NamespacedName{Namespace: pool.Namespace, Name: pool.Name},
		NodePoolID:     status.NodePoolID, Claim: status.Capacity,
	}
	if PoolSubject(pool).Managing() {
		n.Rolls = new(pool.Spec.UpdatePolicy.RollSettings)
	}
	return n
}

// Limited reports whether the pool's growth is checked against its cluster's limits.
func Limited(in PoolInput) bool {
	return in.Cluster != nil && in.Cluster.Spec.ResourceLimits != v1alpha1.ResourceLimits{} && !in.observing()
}

// limiting is what the limits decided for this pass.
type limiting struct {
	// sizeAllowed stands in for a size that was refused, which refusedSize shows.
	sizeAllowed *fields.Size
	refusedSize *fields.Change
	// typesRefused keeps the instance types as they are, and disksUnsized the whole template.
	typesRefused, disksUnsized bool
	// surgeHold keeps a roll from opening a batch.
	surgeHold *roll.Trouble
}

// ceilingOf is the most nodes that a size allows. A pool with no size of either kind keeps what it has.
func ceilingOf(size fields.Size, present int32) int64 {
	if autoscaled(size) {
		return int64(ptr.Deref(size.Max, present))
	}
	return int64(ptr.Deref(size.Desired, present))
}

func surgeOf(settings v1alpha1.RollSettings, nodes int64) int64 {
	if s := roll.SettingsOf(settings); s.Strategy == v1alpha1.RollSurge && nodes > 0 {
		return int64(s.BatchSize(int(nodes)))
	}
	return 0
}

// budget counts each other pool at what the cloud shows or what it has claimed, whichever is more.
func (p *poolPlanner) budget() capacity.Budget {
	byID := map[string]Neighbour{}
	shares := map[string]capacity.Share{}
	for _, n := range p.in.Neighbours {
		key := cmp.Or(n.NodePoolID, n.String())
		if n.Claim != nil || n.Rolls != nil && byID[key].Claim == nil {
			byID[key] = n
		}
		if n.Claim != nil {
			shares[key] = capacity.Share{Name: n.Name, Amount: capacity.Amount{VCPU: n.Claim.VCPU, MemoryMiB: n.Claim.MemoryMiB}}
		}
	}
	for _, pool := range p.in.Listed {
		id, present := pool.Info.NodePoolID, pool.Status.TotalNodes
		nodes := max(ceilingOf(foundSize(pool), present), int64(present))
		if nodes == 0 {
			continue
		}
		if n := byID[id]; n.Claim == nil && n.Rolls != nil {
			nodes += surgeOf(*n.Rolls, nodes)
		}
		share := p.largestOf(fields.FoundInstances(pool))
		share.Name, share.Amount = cmp.Or(byID[id].Name, PoolResource(v1alpha1.NodePoolSpec{}, pool).Name), share.Times(nodes).Max(shares[id].Amount)
		shares[id] = share
	}
	delete(shares, p.next.NodePoolID)
	delete(shares, p.ID())
	budget := capacity.Budget{Limits: p.in.Cluster.Spec.ResourceLimits}
	for _, key := range slices.Sorted(maps.Keys(shares)) {
		share := shares[key]
		if p.Guest {
			share.Name = ""
		}
		budget.Others = append(budget.Others, share)
	}
	return budget
}

// refusal says why the pool may not grow to the footprint; nil if it may.
func refusal(budget capacity.Budget, what string, wanted capacity.Footprint, unbounded, growing capacity.Resources) *Note {
	if field, cause, found := budget.Uncounted(growing, capacity.Share{Name: "this one", Unbounded: unbounded}); found {
		return &Note{v1alpha1.ReasonInstanceSizeUnknown, fmt.Sprintf("%s cannot be checked against resourceLimits.%s, because a pool (%s) has an "+
			"instance pattern with no upper bound. Give it maxCPUCores and maxMemorySize", what, field, cmp.Or(cause.Name, "another one"))}
	}
	if excess := budget.Excess(wanted, growing); excess != "" {
		return &Note{v1alpha1.ReasonLimitExceeded, fmt.Sprintf("%s is refused: %s. Ask for less, shrink another pool, or raise the limit", what, excess)}
	}
	return nil
}

// admits reports whether the pool may grow to the footprint, and if not, says why.
func (p *poolPlanner) admits(budget capacity.Budget, what string, wanted capacity.Footprint, unbounded, growing capacity.Resources) bool {
	if !p.sizesKnown(what) {
		return false
	}
	note := refusal(budget, what, wanted, unbounded, growing)
	if note != nil {
		p.block(note.Reason, "%s", note.Message)
	}
	return note == nil
}

func (p *poolPlanner) footprint(nodes int64, node capacity.Amount) capacity.Footprint {
	return capacity.Footprint{Nodes: nodes, Surge: surgeOf(p.spec.UpdatePolicy.RollSettings, nodes), Node: node}
}

func (p *poolPlanner) storeClaim(budget capacity.Budget, own capacity.Footprint, kept int64) {
	total := own.Total()
	p.next.Capacity = &v1alpha1.CapacityClaim{
		Nodes: own.Nodes, Surge: own.Surge, VCPU: total.VCPU, MemoryMiB: total.MemoryMiB, KeptNodes: kept, NodeTypes: nodeTypes(p.in),
	}
	for _, sum := range budget.Sums(own) {
		p.show("%s", sum)
	}
}

func (p *poolPlanner) admitNewPool() bool {
	if !Limited(p.in) {
		return true
	}
	budget, node := p.budget(), p.largestOf(p.wantedInstances())
	usual := ceilingOf(fields.PoolSize(p.spec.PoolSettings), 0)
	own := p.footprint(max(ceilingOf(p.sizeInForce(), 0), usual), node.Amount)
	if own.Nodes > 0 && !p.admits(budget, "Creating the pool", own, node.Unbounded, capacity.Everything) {
		return false
	}
	p.storeClaim(budget, own, usual)
	return true
}

// admitGrowth checks larger instance types, a larger size and a roll's surge, each on top of what passed before it.
func (p *poolPlanner) admitGrowth() {
	if !Limited(p.in) {
		p.next.Capacity = nil
		return
	}
	budget := p.budget()
	p.admitRestoredBatch(budget)
	held, asked, occupied := p.nodeCounts()
	kept := p.keptNodes(budget, held)
	node := p.admitTypes(budget, max(occupied, kept))

	allowed := max(held, kept)
	what := fmt.Sprintf("Growing from %d to %d nodes", held, asked)
	if asked > allowed && !p.admits(budget, what, p.footprint(asked, node.Amount), node.Unbounded, capacity.Everything) {
		p.holdSize(held, allowed, asked)
		asked = allowed
	}
	own := p.footprint(max(asked, occupied, kept), node.Amount)
	own.Surge = max(own.Surge, p.admitSurge(budget, own, node.Unbounded))
	// The first claim is stored in any case, or the pool would later pass for one that predates the limits.
	if p.in.SizesTrouble == nil || p.next.Capacity == nil && p.Stored.Ownership == "" {
		p.storeClaim(budget, own, kept)
	}
}

// hasRoomFor reports whether the limits are known to allow the pool that many nodes of its present types.
func (p *poolPlanner) hasRoomFor(budget capacity.Budget, nodes, surge int64) bool {
	node := p.largestOf(fields.FoundInstances(*p.in.Found))
	wanted := capacity.Footprint{Nodes: nodes, Surge: surge, Node: node.Amount}
	return p.in.SizesTrouble == nil && refusal(budget, "", wanted, node.Unbounded, capacity.Everything) == nil
}

// admitRestoredBatch rejects a roll's record from a restore or a copy if its open batch would pass the limits.
func (p *poolPlanner) admitRestoredBatch(budget capacity.Budget) {
	entry, active := roll.Current(p.queue)
	if !active || entry.Own || entry.Progress.Batch == nil || roll.SettingsOf(entry.Roll.Spec.RollSettings).Strategy != v1alpha1.RollSurge {
		return
	}
	found, claim := foundSize(*p.in.Found), ptr.Deref(p.next.Capacity, v1alpha1.CapacityClaim{})
	held := max(ceilingOf(found, p.in.Found.Status.TotalNodes), claim.Nodes+claim.Surge)
	if reach := int64(entry.Progress.Batch.Reach(found, p.sizeInForce())); reach > held && !p.hasRoomFor(budget, reach, 0) {
		p.queue[0], p.overLimit = records.Reject(entry, fmt.Sprintf("its open batch asks for %d nodes, which resourceLimits do not allow", reach)), entry.Roll
		p.readCalendar()
	}
}

// nodeCounts gives the ceiling that the pool has, the one asked for, and the room that it takes now, all without surge.
func (p *poolPlanner) nodeCounts() (held, asked, occupied int64) {
	found, target, present := foundSize(*p.in.Found), p.targetSize(), p.in.Found.Status.TotalNodes
	held, asked = ceilingOf(found, present), ceilingOf(target, present)
	occupied = max(held, int64(present))
	if autoscaled(found) != autoscaled(target) {
		return occupied, asked, occupied
	}
	current, active := roll.Current(p.queue)
	if !active || current.Progress.Batch == nil || current.Progress.Batch.Base == (roll.Size{}) {
		return held, asked, occupied
	}
	// The cloud's size has the surge in it.
	base := current.Progress.Batch.Base
	held = int64(max(base.Desired, base.Max))
	if managed := p.sizeInForce(); autoscaled(target) && managed.Max == nil || !autoscaled(target) && managed.Desired == nil {
		return held, held, held
	}
	if claim := p.next.Capacity; claim != nil {
		held = min(max(held, claim.Nodes), occupied)
	}
	return held, asked, held
}

// keptNodes is the room that stays the pool's while the calendar or an override holds it below its usual size.
func (p *poolPlanner) keptNodes(budget capacity.Budget, held int64) int64 {
	usual := int64(*cmp.Or(p.sizing.Usual.MaxInstances, p.sizing.Usual.DesiredSize))
	switch claim := p.next.Capacity; {
	case claim != nil:
		return min(max(held, claim.KeptNodes), usual)
	case p.imposed() && (p.Stored.Ownership != "" || p.hasRoomFor(budget, usual, surgeOf(p.spec.UpdatePolicy.RollSettings, usual))):
		// Limits that are new leave a sleeping pool its size. A size that only a restored record vouches for has to fit.
		return usual
	}
	return min(held, usual)
}

// admitTypes returns the largest node that the pool has or may launch.
func (p *poolPlanner) admitTypes(budget capacity.Budget, nodes int64) capacity.Share {
	found, wanted := fields.FoundInstances(*p.in.Found), p.wantedInstances()
	now := p.largestOf(found)
	now.Amount = now.Max(p.in.Sizes.Largest(nodeTypes(p.in)))
	if reflect.DeepEqual(found, wanted) {
		return now
	}
	next := p.largestOf(wanted)
	growing := next.Beyond(now.Amount).Or(next.Unbounded).Without(now.Unbounded)
	next.Amount = next.Max(now.Amount)
	if nodes > 0 && !p.admits(budget, "Changing the instance types", p.footprint(nodes, next.Amount), next.Unbounded, growing) {
		p.typesRefused = true
		return now
	}
	next.Unbounded = next.Unbounded.Or(now.Unbounded)
	return next
}

// holdSize caps the size in force at what the pool has already.
func (p *poolPlanner) holdSize(held, allowed, asked int64) {
	size, most, path := p.sizeInForce(), int32(allowed), fields.PathMaxInstances
	switch {
	case autoscaled(p.targetSize()):
		if size.Max = &most; size.Min != nil {
			size.Min = new(min(*size.Min, most))
		}
	case autoscaled(foundSize(*p.in.Found)):
		size, path = fields.Size{}, fields.PathDesiredSize // it stays autoscaled until its size fits
	default:
		size.Desired, path = &most, fields.PathDesiredSize
	}
	if fields.Ignored(p.Policy.IgnoreFields, path) && !p.imposed() {
		size = fields.Size{} // the growth comes from switching modes, so the switch has to wait
	}
	p.sizeAllowed = &size
	p.refusedSize = &fields.Change{Path: path, Wanted: fmt.Sprint(asked), Found: fmt.Sprint(held), Call: callRefused, Effect: fields.EffectNodeCount}
}

// admitSurge returns the surge of the pool's roll, unless it is refused. A batch that ACK has been asked for goes on.
func (p *poolPlanner) admitSurge(budget capacity.Budget, own capacity.Footprint, unbounded capacity.Resources) int64 {
	current, active := roll.Current(p.queue)
	if !active {
		return 0
	}
	size := cmp.Or(int64(current.Progress.PoolSize), int64(p.in.Found.Status.TotalNodes))
	surge := surgeOf(current.Roll.Spec.RollSettings, size)
	if surge == 0 || current.Progress.Batch != nil {
		return surge
	}
	if trouble := p.in.SizesTrouble; trouble != nil {
		p.surgeHold = &roll.Trouble{
			Reason: v1alpha1.ReasonInstanceSizeUnknown, Message: "its surge cannot be checked against resourceLimits: " + trouble.Error(), Lasting: !trouble.Passing(),
		}
		return 0
	}
	own.Surge = surge
	if note := refusal(budget, "its surge", own, unbounded, capacity.Everything); note != nil {
		p.surgeHold = &roll.Trouble{Reason: note.Reason, Message: note.Message + "; the strategy Reimage needs no surge", Lasting: true}
		return 0
	}
	return surge
}
