package plan

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

// keptRolls is how many of the finished rolls that the operator created stay, per pool.
const keptRolls = 3

// OwnRoll is a NodeRoll that the operator creates for a pool, with the pool's roll settings. The same occasion
// gives the same name, so that creating it twice is harmless.
func OwnRoll(pool *v1alpha1.NodePool, trigger, occasion, comment string) *v1alpha1.NodeRoll {
	prefix := strings.TrimRight(pool.Name[:min(len(pool.Name), 50)], ".-")
	return &v1alpha1.NodeRoll{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pool.Namespace,
			Name:      prefix + "-" + shortHash(string(pool.UID) + trigger + occasion)[:8],
			Labels:    map[string]string{v1alpha1.RollTriggerLabel: trigger},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodePool", Name: pool.Name, UID: pool.UID, Controller: new(true),
			}},
		},
		Spec: v1alpha1.NodeRollSpec{
			NodePoolRef:  v1alpha1.NodePoolReference{Name: pool.Name},
			RollSettings: *pool.Spec.UpdatePolicy.RollSettings.DeepCopy(),
			Comment:      comment,
		},
	}
}

func (p *poolPlanner) rollForEdit() *v1alpha1.NodeRoll {
	made := OwnRoll(p.in.Pool, v1alpha1.TriggerTemplateChange, fmt.Sprint(p.history.Revision), "The pool's template was edited")
	made.Spec.Scope = v1alpha1.RollScopeOutdated
	return made
}

func (p *poolPlanner) targetsOf(r *v1alpha1.NodeRoll, progress roll.Progress) []roll.Node {
	return roll.Targets(r, progress, p.rollNodes(roll.SettingsOf(r.Spec.RollSettings).Strategy))
}

// answerEdits returns the roll that the latest edit calls for, until that roll is seen to exist. A roll that
// is under way takes the edit along instead.
func (p *poolPlanner) answerEdits() *v1alpha1.NodeRoll {
	if p.history.Answered == p.history.Revision {
		return nil
	}
	made := p.rollForEdit()
	answered := p.spec.UpdatePolicy.Roll != v1alpha1.RollOnChange || slices.ContainsFunc(p.moves, func(m RollMove) bool {
		entry := roll.Entry{Roll: m.Roll, Progress: m.Progress}
		return m.Roll.Name == made.Name || !m.Damaged && entry.Unfinished() && entry.Wants() && len(m.Roll.Spec.NodeNames) == 0
	})
	switch {
	case answered:
	case !p.Fresh || p.busy():
		p.readAfresh()
		p.watch(v1alpha1.ReasonRolling, "A roll is due")
		return nil
	case len(p.targetsOf(made, roll.Progress{})) > 0:
		return made
	case p.history.Unfinished():
		return nil
	}
	p.history.Answered = p.history.Revision
	return nil
}

// leftUndone reports whether the move is of a failed roll that was to bring the pool's latest edit to its nodes.
func (p *poolPlanner) leftUndone(move RollMove) bool {
	later := slices.ContainsFunc(p.moves, func(other RollMove) bool {
		return other.Roll != move.Roll && (!other.Progress.Started() && other.Progress.Outcome == nil || other.Progress.StartedAt.After(move.Progress.StartedAt))
	})
	return move.Phase == v1alpha1.RollFailed && !later && p.spec.UpdatePolicy.Roll == v1alpha1.RollOnChange &&
		move.Roll.Labels[v1alpha1.RollTriggerLabel] == v1alpha1.TriggerTemplateChange &&
		(!p.in.NodesRead || len(p.targetsOf(move.Roll, move.Progress)) > 0)
}

func (p *poolPlanner) expiredRolls() []*v1alpha1.NodeRoll {
	finished := slices.DeleteFunc(slices.Clone(p.queue), func(e roll.Entry) bool {
		return e.Progress.Outcome == nil || e.Progress.Batch != nil || !e.Roll.DeletionTimestamp.IsZero() ||
			e.Roll.Labels[v1alpha1.RollTriggerLabel] == "" || !metav1.IsControlledBy(e.Roll, p.in.Pool)
	})
	slices.SortStableFunc(finished, func(a, b roll.Entry) int { return b.Progress.Outcome.At.Compare(a.Progress.Outcome.At) })
	var expired []*v1alpha1.NodeRoll
	for _, entry := range finished[min(len(finished), keptRolls):] {
		expired = append(expired, entry.Roll)
	}
	return expired
}

// RollForecast is what a roll has yet to do.
type RollForecast struct {
	// Roll does not exist yet if New.
	Roll *v1alpha1.NodeRoll
	New  bool
	// Nodes are those that it will replace, in order.
	Nodes   []roll.Node
	Batches int
}

// ForecastRolls tells, from a Fresh input, what the pool's unfinished rolls will replace once its pending edits
// have reached the cloud, and what roll those edits will create.
func ForecastRolls(in PoolInput) []RollForecast {
	p := newPoolPlanner(in)
	if in.Found == nil || !in.NodesRead || !p.Managing() || p.Deleting() {
		return nil
	}
	p.fitPool()
	want, nodes := p.want(), p.rollNodes(v1alpha1.RollSurge)
	template := fields.PoolTemplate(want, *in.Found)
	p.history.Observe(template, fields.DiffPool(want, *in.Found).Changes, nodes, 0, p.spec.UpdatePolicy)
	p.history.Observe(template, nil, nodes, 0, p.spec.UpdatePolicy)

	var forecasts []RollForecast
	add := func(r *v1alpha1.NodeRoll, progress roll.Progress, isNew bool) {
		size := len(nodes)
		if progress.Started() {
			size = progress.PoolSize
		}
		targets := p.targetsOf(r, progress)
		if len(targets) > 0 {
			forecasts = append(forecasts, RollForecast{r, isNew, targets, roll.SettingsOf(r.Spec.RollSettings).Batches(len(targets), size)})
		}
	}
	due := p.history.Answered != p.history.Revision && p.spec.UpdatePolicy.Roll == v1alpha1.RollOnChange
	for _, entry := range p.queue {
		if entry.Unfinished() {
			add(entry.Roll, entry.Progress, false)
			due = due && (!entry.Wants() || len(entry.Roll.Spec.NodeNames) > 0)
		}
	}
	if due {
		add(p.rollForEdit(), roll.Progress{}, true)
	}
	return forecasts
}
