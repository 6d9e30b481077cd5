package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/oncall"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// The acts by which a roll's writes are paced and read back.
const (
	actRemove  = "roll removal"
	actReimage = "roll reimage"
)

// RollInput is the part of a pool's input that rolls add.
type RollInput struct {
	// Rolls are the NodeRolls that name the pool.
	Rolls []*v1alpha1.NodeRoll
	// RollAhead names the roll of another pool that goes before this pool's.
	RollAhead string
	// Kube is the workload cluster's view by instance id. It is nil if that was not needed, or if NoAccess.
	Kube     map[string]KubeNode
	NoAccess *roll.Trouble
}

// RollPlan is the part of a pool's plan that concerns its rolls.
type RollPlan struct {
	// Moves are to be saved and carried out before the pool's next step.
	Moves []RollMove
	// NewRoll is to be created, and OldRolls deleted.
	NewRoll  *v1alpha1.NodeRoll
	OldRolls []*v1alpha1.NodeRoll
	// StrayCordons names the nodes to uncordon that no roll will.
	StrayCordons []string
}

// RollMove is the decision for one roll, and the status that goes with it.
type RollMove struct {
	roll.Decision
	Roll   *v1alpha1.NodeRoll
	Status v1alpha1.NodeRollStatus
	// Damaged means that the roll's record cannot be used, and is left as it is.
	Damaged bool
}

// Holds reports whether deleting the roll has to wait for the operator.
func (m RollMove) Holds() bool {
	return m.Progress.Batch != nil || m.Progress.Started() && m.Progress.Outcome == nil && m.Roll.DeletionTimestamp.IsZero()
}

// rolling is what a pool's planner knows about rolls.
type rolling struct {
	history roll.History
	queue   []roll.Entry
	// overLimit is the roll whose record was rejected for the nodes that it asks for. The others wait for it.
	overLimit *v1alpha1.NodeRoll
	// differing is the diff with no surge, if the pool is at rest.
	differing []fields.Change
	moves     []RollMove
	// surge stands in for the size in force while a batch is open.
	surge *fields.Size
	// taskRoll is the roll that a scheduled task calls for.
	taskRoll *v1alpha1.NodeRoll
}

// RollQueue reads the records of the pool's rolls, and puts them in order.
func RollQueue(in PoolInput) []roll.Entry {
	return records.Rolls(in.Rolls, ptr.Deref(in.Found, wire.NodePool{}).Info.NodePoolID, in.Now)
}

// decideRolls moves every roll of a pool that was found and is ours.
func (p *poolPlanner) decideRolls() {
	p.observeTemplate()
	current, active := roll.Current(p.queue)
	if active {
		p.readAfresh()
	}
	for _, entry := range p.queue {
		in := p.rollInput(entry)
		switch {
		case entry.Own && entry.PoolID != "" && entry.PoolID != p.next.NodePoolID && entry.Progress.Started():
			in.Busy, in.Cancel, in.Abandon = true, "the pool that it began in is gone", true
		case p.overLimit != nil:
			in.Busy, in.Behind = true, p.overLimit.Name
		case active && entry.Roll != current.Roll:
			in.Busy, in.Behind = true, current.Roll.Name
		case active:
			p.describePool(&in)
		default:
			in.Busy = true
		}
		checkedAgainst := p.next.NodePoolID
		if entry.Progress.Batch != nil && p.in.observing() {
			checkedAgainst = "" // the limits have yet to be asked about the batch
		}
		move := moveOf(entry, in, checkedAgainst)
		p.moves = append(p.moves, move)
		p.history.Reimaged(move.Reimaged)
		if move.Size != nil && !p.in.observing() {
			p.surge = move.Size
		}
	}
	p.countOutdated()
}

func (p *poolPlanner) rollInput(entry roll.Entry) roll.Input {
	in := roll.Input{Roll: entry.Roll, Progress: entry.Progress, Now: p.Now.UTC(), Revision: p.history.Revision}
	switch {
	case oncall.Paused(entry.Roll):
		in.Brake = "the roll's " + cmp.Or(oncall.Doubt(entry.Roll, v1alpha1.PausedAnnotation), "annotation "+v1alpha1.PausedAnnotation+" is set")
	case p.paused:
		in.Brake = p.pausedBy
	}
	switch cancelled := entry.Progress.Batch != nil && !entry.Roll.DeletionTimestamp.IsZero(); {
	case cancelled && p.CRDs.Leaving:
		in.Cancel, in.Abandon = "a CRD is being deleted", true
	case cancelled && !p.CRDs.Intact:
		in.Brake = "the operator cannot read its own CRDs"
	case p.Released():
		in.Cancel, in.Abandon = "the pool was released", p.in.observing()
	case p.Deleting():
		in.Cancel, in.Abandon = "the pool was deleted", true
	case !p.Managing():
		in.Busy, in.NoPool = true, &roll.Trouble{
			Reason: roll.ReasonWaiting, Message: "the pool is only observed; set its spec.mode to Manage", Lasting: true,
		}
	}
	return in
}

// describePool adds what the roll that has the pool needs to know about it.
func (p *poolPlanner) describePool(in *roll.Input) {
	found := p.in.Found
	in.Nodes = p.rollNodes(roll.SettingsOf(in.Roll.Spec.RollSettings).Strategy)
	in.Found, in.Unlisted = foundSize(*found), p.unlisted()
	in.InForce = p.sizeInForce()
	in.Subscription = ptr.Deref(found.ScalingGroup.InstanceChargeType, "") == "PrePaid"
	in.Busy = in.Busy || !p.Fresh || p.busy()
	in.Editing = len(p.edits()) > 0
	in.NoAccess, in.Behind, in.Hold = p.in.NoAccess, p.in.RollAhead, p.batchHold(in.Roll)
	in.Superseded = slices.ContainsFunc(p.queue, func(other roll.Entry) bool { return other.Roll != in.Roll && other.Wants() })
	if !in.Busy {
		in.Unsettled = p.unsettled()
	}
	if in.Progress.Batch == nil {
		return
	}
	reimage := reimageAct(in.Roll, in.Progress)
	in.Reimaged = p.ended != nil && p.Task.Succeeded() && carries(p.ended.Sent, reimage)
	for _, setback := range p.status.Setbacks {
		concerns := carries(setback.Sent, reimage) || in.Progress.Batch.Ordered && len(in.Progress.Batch.Removing) > 0 &&
			carries(setback.Sent, removeAct(in.Progress.Batch.Removing)) ||
			in.Progress.Batch.Stage == roll.Adding && slices.ContainsFunc(setback.Sent, func(v v1alpha1.SentValue) bool { return sizePath(v.Path) })
		if concerns {
			in.Refusal, in.Refused = setback.Message, !passes(setback)
		}
	}
}

func sizePath(path string) bool {
	return slices.Contains([]string{fields.PathDesiredSize, fields.PathMinInstances, fields.PathMaxInstances}, path)
}

// edits are the changes that call for new nodes and can still be expected to reach the cloud.
func (p *poolPlanner) edits() []fields.Change {
	return slices.DeleteFunc(slices.Clone(p.differing), func(c fields.Change) bool {
		return c.Effect != fields.EffectNewNodes || !roll.Triggers(p.spec.UpdatePolicy, c.Path) ||
			slices.ContainsFunc(p.status.Setbacks, func(b v1alpha1.Setback) bool {
				return b.Reason == v1alpha1.ReasonNotStored && carries(b.Sent, c)
			})
	})
}

// batchHold is the one place that keeps a roll from opening its next batch.
func (p *poolPlanner) batchHold(r *v1alpha1.NodeRoll) *roll.Trouble {
	if hold := p.disruptionHold(p.sizing.Calendar); hold != nil {
		return &roll.Trouble{Reason: hold.Reason, Message: hold.Message}
	}
	if p.surgeHold != nil {
		return p.surgeHold
	}
	if p.typesRefused || p.disksUnsized || slices.ContainsFunc(p.edits(), p.stuck) {
		return &roll.Trouble{Reason: roll.ReasonWaiting, Message: "an edit of the pool's template cannot be applied; mend or revert it", Lasting: true}
	}
	if roll.StandsAside(r) {
		// It rejoins the queue first, so that the rolls which waited for the same window see each other.
		return &roll.Trouble{Reason: roll.ReasonWaiting, Message: "about to go on"}
	}
	if hold := p.clusterHold(); hold != nil {
		return &roll.Trouble{Reason: roll.ReasonWaiting, Message: hold.Message}
	}
	return nil
}

// unsettled says what has to happen before the pool's nodes show what is left to replace.
func (p *poolPlanner) unsettled() string {
	total := p.in.Found.Status.TotalNodes
	switch {
	case broken(p.status.State):
		return fmt.Sprintf("ACK reports the pool as %q", p.status.State)
	case len(p.edits()) > 0:
		return "the pool's template has yet to reach the cloud"
	case slices.ContainsFunc(p.differing, func(c fields.Change) bool { return c.Call == fields.Resize }):
		return "the pool is being resized"
	case count(p.in.Nodes) < max(total, floorOf(foundSize(*p.in.Found), total)):
		return "some of the pool's nodes have yet to appear"
	}
	return ""
}

// moveOf decides a roll. PoolID is the pool that its record was checked against. Without one, a record from
// a restore or a copy stays where it is.
func moveOf(entry roll.Entry, in roll.Input, poolID string) RollMove {
	move := RollMove{Roll: entry.Roll, Damaged: entry.Damage != nil}
	if move.Damaged {
		move.Decision = roll.Decision{
			Phase: v1alpha1.RollFailed, Reason: roll.ReasonProgressDamaged, Stalled: true,
			Message: entry.Damage.Error() + "; restore it, or delete this roll and check the pool's size",
		}
	} else {
		move.Decision = roll.Decide(in)
	}
	move.Status = move.Decision.Status(entry.Roll, in.Now)
	if !move.Damaged && (entry.Own || poolID != "" || in.Abandon) {
		move.Status.Records = records.Set{Progress: move.Progress}.Encode(entry.Roll, cmp.Or(poolID, entry.PoolID))
	}
	return move
}

// StrandedRolls decides the rolls that name a pool which does not exist.
func StrandedRolls(rolls []*v1alpha1.NodeRoll, now time.Time) []RollMove {
	var moves []RollMove
	for _, entry := range records.Rolls(rolls, "", now) {
		in := roll.Input{Roll: entry.Roll, Progress: entry.Progress, Now: now.UTC(), Busy: true, NoPool: &roll.Trouble{
			Reason: roll.ReasonPoolMissing, Lasting: true,
			Message: "the NodePool " + entry.Roll.Spec.NodePoolRef.Name + " does not exist; create it, or delete this roll",
		}}
		// A restore may bring the roll back before its pool.
		if entry.Progress.Started() && (entry.Own || entry.Roll.DeletionTimestamp != nil) {
			in.Cancel, in.Abandon = "the pool was deleted", true
		}
		moves = append(moves, moveOf(entry, in, ""))
	}
	return moves
}

// suspendRolls accounts for the rolls of a pool that this pass could not get at.
func (p *poolPlanner) suspendRolls() {
	trouble := &roll.Trouble{Reason: roll.ReasonWaiting, Message: "the pool is not ready", Lasting: len(p.plan.Blockers) > 0}
	if notes := slices.Concat(p.plan.Blockers, p.plan.Waits); len(notes) > 0 {
		trouble.Message += ": " + notes[0].Message
	}
	for _, entry := range p.queue {
		if p.undisturbed && entry.Roll.Status.ObservedGeneration == entry.Roll.Generation {
			// Nothing new is known, but the roll's metadata may still have to be put back.
			p.moves = append(p.moves, RollMove{Roll: entry.Roll, Decision: roll.Decision{Progress: entry.Progress}, Status: entry.Roll.Status})
			continue
		}
		in := p.rollInput(entry)
		in.Busy, in.NoPool = true, trouble
		if p.Obstacle == nil && p.in.Found == nil && p.in.ControlPlane != nil && entry.Progress.Started() && (entry.Own || p.creating()) {
			in.Cancel, in.Abandon = "the pool has vanished from the cloud", true
		}
		p.moves = append(p.moves, moveOf(entry, in, ""))
	}
}

// batchOpen reports whether a roll has yet to undo something that it did to the pool.
func (p *poolPlanner) batchOpen() bool {
	return slices.ContainsFunc(p.moves, func(m RollMove) bool { return m.Progress.Batch != nil })
}

// sizeAndRollSteps brings the pool to its size, and then makes the roll's write.
func (p *poolPlanner) sizeAndRollSteps(resize []fields.Change) []Step {
	steps := p.resizeSteps(resize)
	for _, move := range p.moves {
		if batch := move.Progress.Batch; batch != nil && len(batch.Removing) > 0 && p.busy() && len(steps) > 0 {
			// ACK lowers the size as the nodes go. Until that is booked, the surge looks too small.
			steps[0].hold = &Note{v1alpha1.ReasonRolling, "Waiting for ACK to remove " + list(batch.Removing)}
		}
		switch {
		case len(move.Remove) > 0:
			steps = append(steps, p.rollRemoval(move))
		case len(move.Reimage) > 0:
			steps = append(steps, p.rollReimage(move))
		}
	}
	return steps
}

func removeAct(ids []string) fields.Change { return act(actRemove, shortHash(strings.Join(ids, ","))) }

func reimageAct(r *v1alpha1.NodeRoll, progress roll.Progress) fields.Change {
	return act(actReimage, shortHash(fmt.Sprint(r.Name, progress.StartedAt.Unix(), progress.Batches)))
}

func (p *poolPlanner) rollRemoval(move RollMove) Step {
	ids := move.Remove[:min(len(move.Remove), maxRemoval)]
	verb := "remove "
	if move.ACKDrains {
		verb = "drain and remove "
	}
	return Step{
		Request: wire.RemoveNodes(p.ref(), ids, move.ACKDrains),
		Summary: verb + list(ids) + " for the roll " + move.Roll.Name,
		Changes: []fields.Change{removeAct(move.Remove)},
		Impact:  Impact{Removed: int32(len(ids))}, //nolint:gosec // at most maxRemoval
	}
}

func (p *poolPlanner) rollReimage(move RollMove) Step {
	nodes := int32(len(move.Reimage)) //nolint:gosec // at most ten
	return Step{
		Request: wire.UpgradePool(p.ref(), wire.PoolUpgrade{
			ImageID: ptr.Deref(p.in.Found.ScalingGroup.ImageID, ""), UseReplace: true, NodeNames: move.Reimage,
			RollingPolicy: wire.RollingPolicy{MaxParallelism: nodes, PausePolicy: "NotPause"},
		}),
		Summary: "reimage " + list(move.Reimage) + " for the roll " + move.Roll.Name,
		Changes: []fields.Change{reimageAct(move.Roll, move.Progress)},
		Impact:  Impact{Replaced: nodes},
	}
}

// concludeRolls reports the rolls in the pool's conditions, and returns what to do about them.
func (p *poolPlanner) concludeRolls() RollPlan {
	var result RollPlan
	if len(p.moves) == 0 {
		p.suspendRolls()
	}
	if p.nodes != nil && p.Managing() && !p.Deleting() {
		result.NewRoll, result.OldRolls = cmp.Or(p.answerEdits(), p.taskRoll), p.expiredRolls()
		p.reportRolls(result.NewRoll)
	}
	if p.claimed {
		result.StrayCordons = p.strayCordons()
	}
	for _, move := range p.moves {
		switch batch := move.Progress.Batch; {
		case move.Phase == "":
		case move.Phase.Finished() && batch == nil && slices.ContainsFunc(p.queue, func(e roll.Entry) bool { return e.Roll == move.Roll && e.Wants() }):
			p.lookAgain(minFollow) // for whatever waited for its end
		case move.Phase.Finished() && batch == nil, move.Reason == v1alpha1.ReasonWaitingForWindow:
		case move.Phase == v1alpha1.RollQueued:
			p.lookAgain(p.Poll)
		case move.Stalled && len(move.Uncordon) == 0 || move.Phase == v1alpha1.RollPaused:
			p.lookAgain(p.Poll)
		case batch != nil && !batch.Since.IsZero():
			p.follow(batch.Since)
		default:
			p.follow(cmp.Or(move.Progress.StartedAt, move.Roll.CreationTimestamp.Time))
		}
	}
	if p.Managing() && !p.Deleting() {
		p.records.Template = p.history
	}
	result.Moves = p.moves
	return result
}

func (p *poolPlanner) reportRolls(created *v1alpha1.NodeRoll) {
	if created != nil {
		p.wait(v1alpha1.ReasonRolling, "Creating the roll %s", created.Name)
		p.lookAgain(minFollow)
	}
	for _, move := range p.moves {
		name := move.Roll.Name
		switch {
		case !(roll.Entry{Roll: move.Roll, Progress: move.Progress}).Wants() || move.Damaged:
			if created == nil && p.leftUndone(move) {
				p.block(v1alpha1.ReasonRollStalled, "The roll %s failed: %s. Deleting it accepts the outdated nodes", name, move.Message)
			}
		case move.Stalled && move.Progress.Batch != nil && move.Progress.Batch.Stage == roll.Returning && move.Phase == v1alpha1.RollFailed:
			p.wait(v1alpha1.ReasonRolling, "The failed roll %s is giving back its surge", name)
		case move.Stalled:
			p.block(v1alpha1.ReasonRollStalled, "The roll %s cannot go on: %s", name, move.Message)
		case move.Reason == v1alpha1.ReasonWaitingForWindow:
			p.wait(move.Reason, "The roll %s is waiting, because %s", name, move.Message)
		default:
			p.wait(v1alpha1.ReasonRolling, "The roll %s is %s", name, strings.ToLower(string(move.Phase)))
		}
	}
}
