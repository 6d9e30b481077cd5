package preview

import (
	"context"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// Roll is what a roll has yet to replace. Its calls depend on how the nodes come up, so they are not listed.
type Roll struct {
	// Name is empty for the roll that the edit will start.
	Name     string                `json:"name,omitempty"`
	Strategy v1alpha1.RollStrategy `json:"strategy"`
	Nodes    int                   `json:"nodes"`
	Batches  int                   `json:"batches"`
	// Blockers are the pods that would hold up a drain as things stand.
	Blockers []v1alpha1.RollBlocker `json:"blockers,omitempty"`
}

func (p *pass) addRolls(ctx context.Context, object *Object, pool *gather.Pool) {
	for _, forecast := range plan.ForecastRolls(pool.PoolInput) {
		described := Roll{Strategy: roll.SettingsOf(forecast.Roll.Spec.RollSettings).Strategy, Nodes: len(forecast.Nodes), Batches: forecast.Batches}
		if !forecast.New {
			described.Name = forecast.Roll.Name
		}
		var err error
		if described.Blockers, err = p.gatherer.RollBlockers(ctx, pool, forecast); err != nil {
			object.Warnings = withNote(object.Warnings, v1alpha1.ReasonNotRead, "Disruption budgets were not checked: "+err.Error())
		}
		object.Rolls = append(object.Rolls, described)
		object.Nodes.Replaced = max(object.Nodes.Replaced, int32(described.Nodes))
		if object.Action == None {
			object.Action = Update
		}
	}
}

// calendarOf says what is in force, and the first thing of each sort that comes within a week.
func calendarOf(sizing schedule.Sizing, now time.Time) []string {
	var lines []string
	for _, entry := range sizing.Standing(now) {
		lines = append(lines, "now: "+entry.String())
	}
	shown := map[string]bool{}
	for _, entry := range sizing.Agenda(now, now.AddDate(0, 0, 7)) {
		if what := entry.String(); !shown[what] {
			shown[what] = true
			lines = append(lines, entry.At.Format(schedule.TimeLayout)+": "+what)
		}
	}
	return lines
}
