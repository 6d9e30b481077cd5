package plan

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// CalendarInput is the part of a pool's input that schedules add.
type CalendarInput struct {
	// OperatorNode names the node that the operator runs on, if it knows.
	OperatorNode string
	// Images are those on offer for the cluster's version, or ImagesTrouble says why not. Both wait for ImageTaskDue.
	Images        []wire.Image
	ImagesTrouble *wire.Error
}

// timing is what the calendar and an override make of the pool at this moment.
type timing struct {
	sizing schedule.Sizing
	// sized is the size in force, which is temporary unless its source is the spec or the cloud.
	sized       v1alpha1.SizeInForce
	refusal     v1alpha1.ShutdownRefusal
	badOverride error
	// before is the size that the pool had before a temporary one, until it is back; else nil.
	before *v1alpha1.NodeCount
	// beforeLost means that an earlier object knew that size, so that before is a guess.
	beforeLost bool
}

// Sizing gives a pool's size at any time from its objects alone, with the calendar that it rests on.
func Sizing(pool *v1alpha1.NodePool, cluster *v1alpha1.ManagedCluster, now time.Time) schedule.Sizing {
	in := PoolInput{Input: Input{Now: now}, Pool: pool, Cluster: cluster}
	if last := pool.Status.Schedule; last != nil {
		in.Found = &wire.NodePool{}
		in.Found.ScalingGroup.DesiredSize = last.DesiredSize
		in.Found.AutoScaling = wire.AutoScaling{Enable: new(last.DesiredSize == nil), MinInstances: last.MinInstances, MaxInstances: last.MaxInstances}
	} else if pool.Status.DesiredNodes != nil {
		in.Found = &wire.NodePool{}
		in.Found.ScalingGroup.DesiredSize = pool.Status.DesiredNodes
	}
	return newPoolPlanner(in).sizing
}

// readCalendar works out the size in force. A pool that is not managed has no calendar, but a released one
// still returns to its usual size.
func (p *poolPlanner) readCalendar() {
	p.sizing.Calendar = schedule.Read(nil, nil)
	if !p.in.observing() {
		p.before = p.records.UsualSize
	}
	if p.Managing() && !p.Deleting() && p.in.Cluster != nil {
		p.sizing.Calendar = schedule.Read(p.spec.Schedule, p.in.Cluster.Spec.Schedule)
		p.sizing.Override, p.badOverride = schedule.ReadOverride(p.Object.GetAnnotations())
	}
	// An override that cannot be read may have been meant to keep the nodes.
	if p.refusal = p.shutdownRefusal(); p.refusal != "" || p.badOverride != nil {
		p.sizing.Calendar.CancelEmptying()
	}
	if p.refusal == v1alpha1.RefusedSubscription {
		p.sizing.Calendar.CancelSizes()
	}
	p.sizing.Usual = p.usualSize()
	p.sized = p.sizing.At(p.Now)
	if p.inheritsTemporarySize() {
		// The size that the spec gave the pool at its creation is the best guess, and a guess never removes nodes.
		present, first := countOf(p.presentSize()), fields.PoolSize(p.spec.PoolSettings)
		p.beforeLost, p.before = true, new(countAtLeast(present, v1alpha1.NodeCount{DesiredSize: first.Desired, MinInstances: first.Min, MaxInstances: first.Max}))
		p.sizing.Usual = p.usualSize()
	}
	if p.mayOnlyGrow() {
		p.sized.NodeCount = countAtLeast(p.sized.NodeCount, countOf(p.presentSize()))
	}
}

// inheritsTemporarySize reports whether a new object finds its pool at a temporary size that an earlier one gave it,
// with neither a record nor the spec to say what the usual size is.
func (p *poolPlanner) inheritsTemporarySize() bool {
	return p.in.Found != nil && p.before == nil && p.temporary() && p.sizing.Usual.Source == v1alpha1.SizeFromCloud &&
		inherited(p.in) && reflect.DeepEqual(p.sized.NodeCount, countOf(p.presentSize()))
}

// mayOnlyGrow reports whether a temporary size has ended by a slip or a deletion, which must not cost a peak its nodes.
func (p *poolPlanner) mayOnlyGrow() bool {
	return p.before != nil && !p.temporary() && (len(p.sizing.Calendar.Problems) > 0 || p.badOverride != nil || p.Deleting())
}

func countAtLeast(count, floor v1alpha1.NodeCount) v1alpha1.NodeCount {
	return v1alpha1.NodeCount{
		DesiredSize:  atLeast(count.DesiredSize, floor.DesiredSize),
		MinInstances: atLeast(count.MinInstances, floor.MinInstances), MaxInstances: atLeast(count.MaxInstances, floor.MaxInstances),
	}
}

func atLeast(value, floor *int32) *int32 {
	if value != nil && floor != nil && *floor > *value {
		return floor
	}
	return value
}

func (p *poolPlanner) shutdownRefusal() v1alpha1.ShutdownRefusal {
	prepaid := func(chargeType *string) bool { return ptr.Deref(chargeType, "") == "PrePaid" }
	switch calendar := p.sizing.Calendar; {
	case !calendar.Resizes():
	case prepaid(p.spec.ScalingGroup.InstanceChargeType) || p.in.Found != nil && prepaid(p.in.Found.ScalingGroup.InstanceChargeType) ||
		slices.ContainsFunc(p.in.Nodes, func(n wire.Node) bool { return n.Subscription() || n.Attached() }):
		return v1alpha1.RefusedSubscription
	case calendar.Empties() && p.in.OperatorNode != "" && slices.ContainsFunc(p.in.Nodes, func(n wire.Node) bool { return n.NodeName == p.in.OperatorNode }):
		return v1alpha1.RefusedOperatorPool
	case p.in.Found != nil && !p.in.NodesRead && p.next.Schedule != nil:
		return p.next.Schedule.ShutdownRefused
	}
	return ""
}

// presentSize is what the pool has without a roll's surge or, before it exists, what it is to be created with.
func (p *poolPlanner) presentSize() fields.Size {
	if p.in.Found == nil {
		size := fields.PoolSize(p.spec.PoolSettings)
		size.Desired = cmp.Or(size.Desired, new(floorOf(size, 0)))
		return size
	}
	size := foundSize(*p.in.Found)
	if size.Desired == nil || autoscaled(size) {
		size.Desired = new(p.in.Found.Status.TotalNodes)
	}
	if current, active := roll.Current(p.queue); active && current.Progress.Batch != nil && current.Progress.Batch.Base != (roll.Size{}) {
		size = size.With(current.Progress.Batch.Base.Fields())
	}
	return size
}

// countOf keeps the numbers that have a meaning in the size's mode. A fixed pool's bounds are mostly zero.
func countOf(size fields.Size) v1alpha1.NodeCount {
	if autoscaled(size) {
		least := cmp.Or(size.Min, new(int32(0)))
		return v1alpha1.NodeCount{MinInstances: least, MaxInstances: cmp.Or(size.Max, least)}
	}
	return v1alpha1.NodeCount{DesiredSize: size.Desired}
}

func sizeOf(count v1alpha1.NodeCount) fields.Size {
	return fields.Size{Desired: count.DesiredSize, Min: count.MinInstances, Max: count.MaxInstances}
}

// usualSize is the declared size, over the one from before a temporary size, over the present one.
func (p *poolPlanner) usualSize() schedule.Usual {
	declared := p.declaredSize()
	size := p.presentSize().With(sizeOf(ptr.Deref(p.before, v1alpha1.NodeCount{}))).With(declared)
	usual := schedule.Usual{Autoscaled: autoscaled(size), SizeInForce: v1alpha1.SizeInForce{Source: v1alpha1.SizeFromCloud, NodeCount: countOf(size)}}
	if usual.Autoscaled && (declared.Min != nil || declared.Max != nil) || !usual.Autoscaled && declared.Desired != nil {
		usual.Source = v1alpha1.SizeFromSpec
	}
	return usual
}

func (p *poolPlanner) temporary() bool { return p.sized.Source != p.sizing.Usual.Source }

// imposed reports whether the size in force applies even where the spec leaves it alone: it is a temporary one,
// or the way back from one.
func (p *poolPlanner) imposed() bool { return p.temporary() || p.before != nil }

func (p *poolPlanner) shutDown() bool { return p.sized.Source == v1alpha1.SizeFromShutdownHours }

// followCalendar reports the calendar of a pool that is ours or is to be created, and wakes it for the next change.
func (p *poolPlanner) followCalendar() {
	if p.in.observing() {
		p.records.UsualSize = nil // others size the pool now, so the record would go stale
	}
	if p.in.observing() || p.Deleting() {
		p.next.Schedule = nil
		return
	}
	p.recordUsualSize()
	calendar := p.sizing.Calendar
	p.refuseSchedule(slices.Concat(calendar.Problems, p.sizing.Problems()))
	if p.badOverride != nil {
		p.block(v1alpha1.ReasonInvalidSchedule, "%v", p.badOverride)
	}
	if p.refusal != "" {
		what, why := "sizes", "it has subscription or attached instances, which would be billed all the same"
		if p.refusal == v1alpha1.RefusedOperatorPool {
			what, why = "sizes of 0", "the operator runs on it, and could not bring it back"
		}
		p.block(v1alpha1.ReasonInvalidSchedule, "schedule.shutdownHours and %s are refused for this pool, because %s. Set them to [] on the pool", what, why)
	}
	if p.next.Schedule = nil; calendar.Empty() && !p.temporary() && p.refusal == "" {
		return
	}
	next := p.sizing.Next(p.Now)
	p.next.Schedule = &v1alpha1.ScheduleStatus{SizeInForce: p.sized, Next: next, DisruptionHold: calendar.Hold(p.Now), ShutdownRefused: p.refusal}
	if stored := p.in.Pool.Status.Schedule; calendar.Resizes() && !p.in.NodesRead && (stored == nil || !equality.Semantic.DeepEqual(stored.Next, next)) {
		p.readAfresh() // a refusal shows only in the nodes
	}
	if next != nil {
		p.lookAt(next.At.Time)
	}
	p.lookAt(calendar.NextHoldChange(p.Now))
	if p.shutDown() {
		p.serving.Reason = v1alpha1.ReasonShutdownHours
	}
}

// recordUsualSize notes the size before the first write of a temporary one, and keeps it until the pool is back.
func (p *poolPlanner) recordUsualSize() {
	switch found := p.in.Found; {
	case p.beforeLost:
		p.records.UsualSize = p.before
		p.tell(true, "UsualSizeUnknown", "The pool is at a temporary size, and the record of its usual one went with an earlier object. It will return to %s. "+
			"For another size, declare it and leave it out of ignoreFields until the pool is back", schedule.Describe(p.sizing.Usual.SizeInForce))
	case p.paused || p.mayOnlyGrow():
	case p.temporary() && p.before == nil && (found == nil || p.Fresh):
		p.records.UsualSize = new(countOf(p.presentSize()))
	case p.temporary() && p.before == nil:
		p.readAfresh()
	case p.temporary():
	case p.before == nil, found == nil, p.status.Task == nil && !p.batchOpen() && len(p.sizeChanges(sizeOf(p.sized.NodeCount))) == 0:
		p.records.UsualSize = nil
	}
}

// calendarMoved reports whether the clock, and not the console, is why the pool differs.
func (p *poolPlanner) calendarMoved() bool {
	inForce := func(status *v1alpha1.ScheduleStatus) v1alpha1.SizeInForce {
		return ptr.Deref(status, v1alpha1.ScheduleStatus{}).SizeInForce
	}
	return !reflect.DeepEqual(inForce(p.in.Pool.Status.Schedule), inForce(p.next.Schedule))
}
