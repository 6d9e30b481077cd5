package rig

import (
	"testing"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/sample"
)

// EitherWay runs a test, in parallel, with ACK's unknown behaviours at their defaults and all flipped.
func EitherWay(t *testing.T, test func(*testing.T, acksim.Switches)) {
	t.Parallel()
	switches := map[string]acksim.Switches{"default": {}, "flipped": acksim.AllFlipped()}
	for _, name := range sample.Of(t, "default", "flipped") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, switches[name])
		})
	}
}
