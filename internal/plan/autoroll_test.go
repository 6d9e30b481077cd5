package plan

import (
	"fmt"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

func TestTheForecastShowsTheRollThatFollowsOneWhichCannotApplyTheEdit(t *testing.T) {
	const disk, key = "{scalingGroup: {systemDiskSize: 200}}", "{scalingGroup: {keyPair: ops}}"
	for name, c := range map[string]struct {
		strategy v1alpha1.RollStrategy
		edit     string
		follows  int
	}{
		"a surge applies anything":     {v1alpha1.RollSurge, disk, 0},
		"a reimage applies a key pair": {v1alpha1.RollReimage, key, 0},
		"but not a larger disk":        {v1alpha1.RollReimage, disk, 3},
	} {
		s := newScene(spec("{updatePolicy: {roll: OnChange}}"), rolled(fmt.Sprintf("{drain: ACK, strategy: %s}", c.strategy)), spec(c.edit))
		follows := 0
		for _, forecast := range ForecastRolls(PoolInput{s.Input, s.pool}) {
			if forecast.New {
				follows += len(forecast.Nodes)
			}
		}
		if follows != c.follows {
			t.Errorf("%s: a new roll is forecast for %d nodes, want %d", name, follows, c.follows)
		}
	}
}
