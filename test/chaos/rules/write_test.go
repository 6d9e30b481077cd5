package rules

import (
	"testing"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

func TestOnlyTheDeletionOfAnEmptyFailedPoolIsARemake(t *testing.T) {
	for name, c := range map[string]struct {
		action, state string
		nodes         int
		want          bool
	}{
		"empty and failed": {DeletePool, "failed", 0, true},
		"it has a node":    {DeletePool, "failed", 1, false},
		"it is active":     {DeletePool, "active", 0, false},
		"it is being made": {DeletePool, "initial", 0, false},
		"another call":     {ModifyPool, "failed", 0, false},
	} {
		w := Write{
			Call:  acksim.Call{Action: c.action, PoolID: "np1"},
			Pools: []acksim.Pool{{ID: "np0", State: "failed"}, {ID: "np1", State: c.state, Nodes: make([]acksim.Node, c.nodes)}},
		}
		if got := w.Remakes(); got != c.want {
			t.Errorf("%s: Remakes is %v, want %v", name, got, c.want)
		}
	}
}
