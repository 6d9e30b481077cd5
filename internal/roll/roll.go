// Package roll decides the next move of a node roll from its spec, its recorded progress, the live nodes and
// the time. It is pure. The caller saves the progress that a decision carries before acting on it, so a roll
// can stop at any point and carry on.
package roll

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/drain"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/idset"
)

// Input is everything that a decision depends on.
type Input struct {
	Roll     *v1alpha1.NodeRoll
	Progress Progress
	Now      time.Time

	Nodes []Node
	// View is what has been read of the workload cluster; nil if nothing has.
	View *drain.View
	// Taints are the template's.
	Taints []corev1.Taint
	// Zones is how many zones ACK balances the pool over; zero if it does not.
	Zones int
	// RoomToWiden means that the limits allow one more node than the open batch has.
	RoomToWiden bool
	// Cutting means that a size cut is draining some of the pool's nodes.
	Cutting bool
	// Found is the pool's size in the cloud.
	Found fields.Size
	// InForce is the size that the pool would have with no roll. Its nil fields are not managed.
	InForce fields.Size
	// Subscription means that the pool's new nodes are prepaid.
	Subscription bool
	// Revision counts the template edits that called for new nodes.
	Revision int
	// Unlisted counts the instances that ACK has launched and has no record of yet.
	Unlisted int
	// Editing means that an edit which calls for new nodes is on its way to the cloud.
	Editing bool

	// Busy means that ACK is changing the pool. Nodes may then be empty, or disagree with the size.
	Busy bool
	// Reimaged means that ACK's task for this batch's reimage has succeeded.
	Reimaged bool
	// Setback is what ACK said when the roll's last write failed.
	Setback string
	// SetbackLasts means that the failure will not end by itself, as that of a busy cluster would.
	SetbackLasts bool
	// NoAccess is why the workload cluster cannot be used.
	NoAccess *hold.Hold
	// NoPool is why the pool cannot be read or must not be written to. It goes with Busy.
	NoPool *hold.Hold

	// PausedBy says which pause annotation forbids doing anything at all.
	PausedBy string
	// Cancel says why the roll must undo its open batch and end, other than being deleted.
	Cancel string
	// Abandon goes with Cancel when the pool is going or gone, so that the batch is dropped and not undone.
	Abandon bool
	// Superseded means that another roll of the pool is waiting.
	Superseded bool
	// Unsettled says what the pool has to finish before a batch may open.
	Unsettled string
	// Hold is why no batch may open now. A batch that has touched the pool goes on, and a roll with no node left still completes.
	Hold *hold.Hold
}

// Decision is a roll's next move. Progress is saved first; then come Marks, Evict and at most one cloud write.
type Decision struct {
	Progress Progress
	// Size replaces the size in force while a batch is open.
	Size *fields.Size
	// Reads are further reads of the workload cluster. The decision moves nothing until it has them.
	Reads []drain.Read
	// Marks holds, by instance id, all that the pool's nodes should have. Nil leaves them as they are.
	Marks map[string]drain.Marks
	Evict []drain.Pod
	// Until is when the wait that it reports ends, if that is known. Idle means that nothing is expected before then.
	Until time.Time
	Idle  bool
	// Remove holds the instances to release, which ACK drains first if ACKDrains is set.
	Remove    []string
	ACKDrains bool
	// Reimage holds the names of the nodes whose system disks are to be replaced.
	Reimage []string
	// Reimaged holds the instances that have just been given one. The pool's History has to be told.
	Reimaged []string

	// Left holds the instances still to be replaced, in the order that they will go.
	Left     []string
	Phase    v1alpha1.RollPhase
	Reason   string
	Message  string
	Stalled  bool
	Blockers []v1alpha1.RollBlocker
}

// The reasons of a NodeRoll's conditions.
const (
	ReasonQueued            = "Queued"
	ReasonWaiting           = "WaitingForPool"
	ReasonPaused            = "Paused"
	ReasonAdding            = "AddingNodes"
	ReasonDraining          = "Draining"
	ReasonVerifying         = "Verifying"
	ReasonRemoving          = "RemovingNodes"
	ReasonReimaging         = "Reimaging"
	ReasonReturning         = "ReturningSurge"
	ReasonCompleted         = "Completed"
	ReasonCancelled         = "Cancelled"
	ReasonNoAccess          = "NoWorkloadAccess"
	ReasonNotReplaceable    = "NotReplaceable"
	ReasonNodesNotReady     = "NewNodesNotReady"
	ReasonNoRoom            = "PodsWouldNotFit"
	ReasonWorkloadsNotReady = "WorkloadsNotReady"
	ReasonDrainTimeout      = "DrainTimedOut"
	ReasonReimageFailed     = "ReimageFailed"
	ReasonPoolMissing       = "PoolMissing"
	ReasonProgressDamaged   = "ProgressUnreadable"
)

// decider carries one decision as it is made.
type decider struct {
	Input
	Settings
	out Decision
	// progress and batch point into out; batch is nil between batches.
	progress *Progress
	batch    *Batch
	reader   *drain.Reader
	// widen adds a node to the surge once this decision's size is set, so that the limits see it before it is ordered.
	widen bool
}

// Decide returns the roll's next move.
func Decide(in Input) Decision {
	reader := &drain.Reader{View: cmp.Or(in.View, &drain.View{})}
	decision := decide(in, reader)
	if !reader.Complete() {
		in.Busy = true
		decision = decide(in, &drain.Reader{View: reader.View})
		decision.Reads = reader.Missing
	}
	return decision
}

func decide(in Input, reader *drain.Reader) Decision {
	d := &decider{Input: in, Settings: SettingsOf(in.Roll.Spec.RollSettings), out: Decision{Progress: in.Progress.clone()}, reader: reader}
	d.progress = &d.out.Progress
	d.batch = d.progress.Batch
	d.progress.Name = in.Roll.Name

	if d.Cancel != "" {
		d.fail(ReasonCancelled, d.Cancel)
	}
	if d.Abandon && d.batch != nil {
		d.closeBatch()
	}
	if d.batch != nil && d.Strategy == v1alpha1.RollReimage {
		d.continueReimage()
	} else if d.batch != nil {
		d.continueSurge()
	}
	if d.batch == nil && d.progress.Outcome == nil && !d.deleted() {
		d.betweenBatches()
	}
	if d.batch != nil && d.Strategy == v1alpha1.RollSurge {
		if d.askForSize(); d.widen {
			d.batch.Surge++
		}
	}
	d.progress.Unchecked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.progress.Unchecked, reader.Unchecked))))
	d.conclude()
	return d.out
}

func (d *decider) deleted() bool { return !d.Roll.DeletionTimestamp.IsZero() }

func (d *decider) betweenBatches() {
	if d.progress.Started() && !d.Busy && d.Unsettled == "" && len(d.targets()) == 0 {
		d.progress.Outcome = &Outcome{At: d.Now, Reason: ReasonCompleted, Message: count(d.progress.Replaced, "node") + " replaced"}
		if unchecked := d.progress.Unchecked; len(unchecked) > 0 {
			d.progress.Outcome.Message += "; " + strings.Join(unchecked, "; ")
		}
		return
	}
	if d.held() || d.waitsForTurn() {
		if d.PausedBy == "" && (d.Roll.Spec.Paused || d.Hold != nil) {
			d.out.Marks = map[string]drain.Marks{} // it may be days until the next batch
		}
		return
	}
	if !d.progress.Started() {
		// A batch opens only on a later pass, so that two rolls that start at once see each other first.
		d.start()
		return
	}
	if why := d.whyNoSurge(); why != "" {
		d.fail(ReasonNotReplaceable, why)
		return
	}
	d.openBatch()
}

// held reports, and says why, when a person or a fault keeps the roll from moving.
func (d *decider) held() bool {
	switch {
	case d.PausedBy != "":
		d.say(v1alpha1.RollPaused, ReasonPaused, d.PausedBy)
	case d.Roll.Spec.Paused:
		d.say(v1alpha1.RollPaused, ReasonPaused, "spec.paused is true")
	case d.NoPool != nil:
		d.report(d.NoPool)
	case d.NoAccess != nil && d.Drain == v1alpha1.DrainEvict:
		d.report(d.NoAccess)
	default:
		return false
	}
	return true
}

func (d *decider) report(h *hold.Hold) {
	d.say(v1alpha1.RollWaiting, h.Reason, h.Message)
	if d.out.Stalled = h.Stalls(); h.Reason == ReasonQueued {
		d.out.Phase = v1alpha1.RollQueued
	}
}

func (d *decider) waitsForTurn() bool {
	switch {
	case d.Hold != nil:
		d.report(d.Hold)
	case d.Unsettled != "":
		d.say(v1alpha1.RollWaiting, ReasonWaiting, d.Unsettled)
	case d.Busy:
		d.say(v1alpha1.RollWaiting, ReasonWaiting, "ACK is changing the pool")
	default:
		return false
	}
	return true
}

func (d *decider) start() {
	d.progress.StartedAt = d.Now
	d.progress.PoolSize = len(d.Nodes)
	d.progress.Cutoff = idset.CutoffOf(d.Nodes)
	d.say(v1alpha1.RollWaiting, ReasonWaiting, "about to open the first batch")

	unknown := slices.DeleteFunc(slices.Clone(d.Roll.Spec.NodeNames), func(name string) bool {
		return slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.is(name) })
	})
	if len(unknown) > 0 {
		d.fail(ReasonNotReplaceable, "the pool has no node named "+list(unknown)+"; create a roll with names from kubectl get nodes")
	}
	if why := d.whyNoReimage(); why != "" {
		d.fail(ReasonNotReplaceable, why)
	}
}

func (d *decider) whyNoSurge() string {
	if d.Strategy != v1alpha1.RollSurge {
		return ""
	}
	const cure = "; create a roll with strategy: Reimage"
	if kept := where(d.targets(), func(n Node) bool { return n.Unreleasable }); len(kept) > 0 {
		return "ACK would leave these subscription or attached nodes running and billed: " + list(names(kept)) + cure
	}
	if d.Subscription {
		return "the pool buys subscription nodes, which ACK cannot give back" + cure
	}
	if !d.Found.Auto() && d.Found.Desired == nil {
		return "the pool has neither a size nor autoscaling, and a surge would give it a size for good; declare scalingGroup.desiredSize and create another roll"
	}
	return ""
}

func (d *decider) openBatch() {
	targets := d.targets()
	chosen := targets[:min(len(targets), d.BatchSize(d.progress.PoolSize))]
	d.progress.Batches++
	d.batch = &Batch{Nodes: ids(chosen), Size: len(chosen), Since: d.Now, Revision: d.Revision}
	d.progress.Batch = d.batch
	if d.Strategy == v1alpha1.RollReimage {
		d.openReimage(chosen)
	} else {
		d.openSurge()
	}
}

func (d *decider) closeBatch() { d.batch, d.progress.Batch = nil, nil }

// withdrawBatch closes a batch that has done nothing yet, so that it has to pass the gates again.
func (d *decider) withdrawBatch() {
	d.progress.Batches--
	d.closeBatch()
}

// enter moves the batch to a stage, whose deadline runs from now.
func (d *decider) enter(stage Stage) {
	if d.batch.Stage != stage {
		d.batch.Stage, d.batch.Since = stage, d.Now
	}
}

// stopClock makes the stage's deadline start afresh once the roll moves again.
func (d *decider) stopClock() {
	d.batch.Since, d.batch.Stuck = time.Time{}, nil
	// Pods that are down stay down while ACK is busy, so their deadline runs on unless a person has stepped in.
	if d.PausedBy != "" || d.Roll.Spec.Paused || d.Cutting {
		d.batch.Move.UnreadySince = time.Time{}
	}
}

func (d *decider) overdue(limit time.Duration) bool {
	if d.batch.Since.IsZero() {
		d.batch.Since = d.Now
	}
	return d.Now.Sub(d.batch.Since) >= limit
}

func (d *decider) fail(reason, message string) {
	if d.progress.Outcome == nil {
		d.progress.Outcome = &Outcome{At: d.Now, Reason: reason, Message: message, Blockers: d.out.Blockers[:min(len(d.out.Blockers), maxBlockers)]}
	}
}

// ending reports whether the roll will replace nothing more.
func (d *decider) ending() bool { return d.progress.Outcome != nil || d.deleted() }

func (d *decider) say(phase v1alpha1.RollPhase, reason, message string) {
	d.out.Phase, d.out.Reason, d.out.Message = phase, reason, message
}

// working describes a batch that is under way.
func (d *decider) working(reason, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !d.ending() {
		message = fmt.Sprintf("batch %d: %s", d.progress.Batches, message)
	}
	if d.Setback != "" {
		message += "; ACK said: " + d.Setback
	}
	d.say(v1alpha1.RollRunning, reason, message)
}

// conclude sets the final phase: a deletion or an outcome overrides what the batch reported.
func (d *decider) conclude() {
	outcome := d.progress.Outcome
	if outcome == nil && !d.Busy {
		d.out.Left = ids(d.targets())
		if d.progress.Left = len(d.out.Left); d.batch != nil && (d.batch.Stage == Rejoining || d.batch.Stage == Verifying) {
			d.progress.Left += len(without(among(d.Nodes, d.batch.Nodes), d.out.Left)) // they have their disks, and are not counted as replaced yet
		}
	}
	switch {
	case d.deleted():
		d.out.Phase, d.out.Reason = v1alpha1.RollCancelling, cmp.Or(d.out.Reason, ReasonCancelled)
	case outcome == nil:
	case outcome.Reason == ReasonCompleted:
		d.progress.Left = 0
		d.say(v1alpha1.RollCompleted, outcome.Reason, outcome.Message)
	default:
		message := outcome.Message
		if d.batch != nil {
			message += ". Now " + d.out.Message
		}
		d.say(v1alpha1.RollFailed, outcome.Reason, message)
		d.out.Stalled, d.out.Blockers = true, outcome.Blockers
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// list joins the first few items, so that a message stays readable for any pool.
func list(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
