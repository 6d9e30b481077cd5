package plan

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/oncall"
)

// PoolInput is everything that a pool's plan depends on.
type PoolInput struct {
	Input
	RollInput
	CalendarInput
	CapacityInput
	Pool *v1alpha1.NodePool
	// Cluster is the object that the pool refers to; nil only with an Obstacle.
	Cluster *v1alpha1.ManagedCluster
	// ControlPlane is that cluster in the cloud; nil while there is none.
	ControlPlane *wire.Cluster

	// Found is the pool in the cloud; nil when it is proven gone or was never found.
	Found *wire.NodePool
	// Partial means that Found is a list entry, which lacks a few fields.
	Partial bool
	// Nodes are the pool's node records, if NodesRead. A Fresh input has them.
	Nodes     []wire.Node
	NodesRead bool

	// KubeletVersion is the lowest on the pool's Nodes in the workload cluster, if they were read.
	KubeletVersion string
	// UpgradeAhead names a sibling whose upgrade must end before this pool's starts.
	UpgradeAhead string
}

// PoolPlan is a Plan and the status that goes with it.
type PoolPlan struct {
	Plan
	RollPlan
	CapacityPlan
	Status v1alpha1.NodePoolStatus
}

type poolPlanner struct {
	*session
	rolling
	timing
	limiting
	in   PoolInput
	spec v1alpha1.NodePoolSpec
	next *v1alpha1.NodePoolStatus
	// nodes is the verdict on the node count; nil when there was none.
	nodes *Note
	// taskWrites means that a scheduled task has a step.
	taskWrites bool
	capacity   CapacityPlan
}

// Pool plans one pool.
func Pool(in PoolInput) PoolPlan {
	p := newPoolPlanner(in)
	p.decide()
	p.concludeNodes()
	rolls := p.concludeRolls()
	p.concludeHeadroom()
	p.plan.Drift = p.plan.Drift && !p.calendarMoved() && !p.taskWrites
	return PoolPlan{Plan: p.conclude(), RollPlan: rolls, CapacityPlan: p.capacity, Status: *p.next}
}

func newPoolPlanner(in PoolInput) *poolPlanner {
	next := in.Pool.Status.DeepCopy()
	p := &poolPlanner{in: in, spec: in.Pool.Spec, next: next}
	var foundID *string
	if in.Found != nil {
		foundID = &in.Found.Info.NodePoolID
	}
	p.session = newSession(in.Input, PoolSubject(in.Pool), foundID, &next.ResourceStatus, &next.NodePoolID)
	p.history, p.queue = p.records.Template, RollQueue(in)
	if in.Cluster != nil && oncall.Paused(in.Cluster) {
		p.pause(pausedByAnnotation)
	}
	p.readCalendar()
	return p
}

// observing reports whether nothing may be written to the pool: it is only observed, or is released and no longer the object's.
func (in PoolInput) observing() bool {
	subject := PoolSubject(in.Pool)
	if !subject.Released() || in.Found == nil {
		return subject.Policy.Mode == v1alpha1.ModeObserve
	}
	owner := fields.PoolOwner(*in.Found)
	return owner != Mark(in.OwnerID, in.Pool) && (owner != "" || subject.Stored.Ownership == "")
}

// inherited reports whether the pool that was found is new to this object, and may have had another before it.
func inherited(in PoolInput) bool {
	status := in.Pool.Status
	return status.Ownership == "" && status.CreateIntent == nil &&
		(fields.PoolOwner(*in.Found) != "" || !in.observing() && PoolResource(in.Pool.Spec, *in.Found).Untaggable)
}

func (p *poolPlanner) decide() {
	if p.letGo() || p.obstructed() {
		return
	}
	if p.in.ControlPlane != nil {
		p.next.ClusterID = p.in.ControlPlane.ClusterID
	}
	if p.in.Found == nil {
		p.forgetNodes()
		p.create()
		return
	}
	state := p.in.Found.Status.State
	resource := PoolResource(p.spec, *p.in.Found)
	p.status.State = state
	if !p.claim(resource) {
		p.forgetNodes()
		return
	}
	p.closeTask(poolIdle(state))
	p.fitPool()
	p.decideRolls()
	p.countNodes()
	p.followCalendar()

	var steps []Step
	switch {
	case p.Released():
		p.converge()
		if changes := p.sizeChanges(ptr.Deref(p.surge, p.sizeInForce())); p.batchOpen() || len(changes) > 0 {
			p.wait(v1alpha1.ReasonUpdating, "Returning to the usual size before the release")
			steps = p.sizeAndRollSteps(changes)
		} else {
			steps = p.releaseSteps(resource, p.untag)
		}
	case p.Deleting():
		steps = p.deletionSteps()
	default:
		steps = p.converge()
	}
	p.choose(steps, situation{
		idle: poolIdle(state), healthy: p.nodesReady() && !broken(state) && !p.batchOpen(), hold: p.hold(), updated: wire.ParseTime(p.in.Found.Info.Updated),
	})
	p.awaitService()
	p.awaitUnseenTask()
}

func (p *poolPlanner) ref() wire.PoolRef {
	return wire.PoolRef{ClusterID: p.next.ClusterID, NodePoolID: p.next.NodePoolID}
}

func (p *poolPlanner) want() fields.PoolWant {
	return fields.PoolWant{Settings: p.spec.PoolSettings, UpdatePolicy: p.spec.UpdatePolicy, Inputs: p.diffInputs(), Partial: p.in.Partial}
}

// diff compares the pool with its spec, and with the size in force.
func (p *poolPlanner) diff() fields.Diff {
	diff := fields.DiffPool(p.want(), *p.in.Found)
	if p.imposed() || p.sizeAllowed != nil {
		return p.withSize(diff, p.sizeInForce())
	}
	return diff
}

func (p *poolPlanner) create() {
	if p.in.ControlPlane == nil && (p.ID() != "" || p.SpecID != "") && !p.Deleting() {
		p.wait(v1alpha1.ReasonWaitingForCluster, "Waiting for the cluster %s to exist", p.in.Cluster.Name)
		return
	}
	if !p.absent(true) {
		return
	}
	if p.in.ControlPlane != nil && ClusterSubject(p.in.Cluster).StalledBy(v1alpha1.ReasonConflict) {
		p.block(v1alpha1.ReasonClusterStalled, "The pool is not created while the ManagedCluster %s has a Conflict, since it may name the wrong cluster", p.in.Cluster.Name)
		return
	}
	p.followCalendar()
	if !p.fitNewPool() {
		return
	}
	want := p.want()
	want.Settings = fields.WithSize(want.Settings, p.sizeInForce())
	request, sent, problems := fields.CreatePool(want, p.next.ClusterID, p.Name)
	if !p.creatable(problems, fields.DiffPool(want, wire.NodePool{}).Managed) {
		return
	}
	if p.in.ControlPlane != nil {
		sent = append(sent, versionChange("", p.in.ControlPlane.CurrentVersion, ""))
	}
	p.history.Begin(fields.PoolTemplate(want, wire.NodePool{}))
	step := p.createStep(request, sent)
	step.Impact.Added = floorOf(p.sizeInForce(), 0)
	p.next.DesiredNodes = new(step.Impact.Added)
	p.choose([]Step{step}, situation{idle: true, hold: p.clusterHold()})
}

// converge returns the steps that make the pool match the spec. The template goes first,
// so that nodes added by a new size are made from it.
func (p *poolPlanner) converge() []Step {
	want, found, diff := p.want(), *p.in.Found, p.diff()
	if p.surge != nil {
		diff = p.withSize(diff, *p.surge)
	}
	changes := p.withoutRefused(p.review(withChange(withChange(diff, p.refusedSize), p.versionGap())))
	if !p.Managing() {
		return nil
	}
	var template, resize []fields.Change
	for _, change := range changes {
		switch {
		case change.Call == fields.Resize:
			resize = append(resize, change)
		case change.Path != pathVersion:
			template = append(template, change)
		}
	}
	steps := p.writeSteps(template, func(batch []fields.Change) []fields.Write {
		return fields.PoolWrites(want, p.ref(), found, batch)
	})
	for i := range steps {
		if hasEffect(steps[i].Changes, fields.EffectRestartsNodes) {
			steps[i].Impact.Restarted = found.Status.TotalNodes
		}
	}
	steps = slices.Concat(steps, p.runTasks(), p.sizeAndRollSteps(resize), p.upgradeSteps())
	p.holdDisruptions(p.sizing.Calendar, steps, func(step Step) bool { return step.Impact.Restarted > 0 })
	if p.worthRemaking() {
		return []Step{p.deleteStep("delete the empty, failed pool in order to create it again")}
	}
	return steps
}

func (p *poolPlanner) untag(inputs fields.Inputs) []fields.Write {
	want := fields.PoolWant{Inputs: inputs}
	return fields.PoolWrites(want, p.ref(), *p.in.Found, fields.DiffPool(want, *p.in.Found).Changes)
}

func (p *poolPlanner) hold() *Note {
	if state := p.status.State; !poolIdle(state) {
		return p.busyIn(state)
	}
	return p.clusterHold()
}

// clusterHold lets the control plane go first.
func (p *poolPlanner) clusterHold() *Note {
	cluster, cloud := p.in.Cluster, p.in.ControlPlane
	var what string
	switch {
	case cloud == nil:
		what = "exist"
	case p.Deleting() && broken(cloud.State):
		return nil
	case !InService(cloud.State) || cloud.State == stateUpgrading:
		what = fmt.Sprintf("leave the state %q", cloud.State)
	case cluster.Status.ObservedGeneration != cluster.Generation:
		what = "take up its latest edit"
	case cluster.Status.Task != nil && cluster.Status.Task.Action == wire.ActionUpgradeCluster:
		what = "finish its upgrade"
	case cluster.DeletionTimestamp != nil && p.in.Found == nil:
		what = "be declared again, as it is being deleted"
	default:
		return nil
	}
	return &Note{v1alpha1.ReasonWaitingForCluster, "Waiting for the cluster " + cluster.Name + " to " + what}
}

func (p *poolPlanner) clusterProtected() bool {
	return ptr.Deref(p.in.ControlPlane.DeletionProtection, false) || ptr.Deref(p.in.Cluster.Spec.DeletionProtection, false)
}
