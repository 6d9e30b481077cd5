package crd

import (
	"strings"
	"testing"
)

func TestEachScheduleRuleAcceptsAndRejects(t *testing.T) {
	const zone, peak = "timeZone: UTC, ", `timeZone: UTC, sizes: [{windows: ["Mon:08:00-Mon:18:00"]`
	namespace := env.Namespace(t)
	for message, c := range map[string]struct{ accept, reject string }{
		"timeZone is required":           {`shutdownHours: []`, `shutdownHours: ["Fri:20:00-Mon:07:30"]`},
		"such as Fri:20:00-Mon:07:30":    {zone + `shutdownHours: ["FRI:20:00 - mon:7:30"]`, zone + `disruptionWindows: ["20:00-07:30"]`},
		"such as '0 3 * * Sun'":          {zone + `tasks: [{name: a, action: Roll, cron: "*/5 3 * * mon-fri"}]`, zone + `tasks: [{name: a, action: Roll, cron: "0 0 3 * * *"}]`},
		"roll goes with action":          {zone + `tasks: [{name: a, action: UpdateImage, roll: true, cron: "@weekly"}]`, zone + `tasks: [{name: a, action: Roll, roll: true, cron: "@weekly"}]`},
		"such as 2027-11-11":             {zone + `freezes: [{start: 2027-11-10 20:00, end: 2027-11-11}]`, zone + `freezes: [{start: 11/10/2027, end: 2027-11-11}]`},
		"set desiredSize for a fixed":    {peak + `, desiredSize: 0}]`, peak + `}]`},
		"minInstances must not be above": {peak + `, minInstances: 2, maxInstances: 2}]`, peak + `, minInstances: 3, maxInstances: 2}]`},
	} {
		if _, err := createCluster(t, namespace, "schedule: {"+c.accept+"}"); err != nil {
			t.Errorf("%s was refused: %v", c.accept, err)
		}
		if _, err := createCluster(t, namespace, "schedule: {"+c.reject+"}"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", c.reject, err, message)
		}
	}
}
