package rig

import (
	"testing"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// EitherWay runs a test, in parallel, with ACK's unknown behaviours at their defaults and all flipped.
// Under -short it takes only the defaults, which are the harsher reading.
func EitherWay(t *testing.T, test func(*testing.T, acksim.Switches)) {
	t.Parallel()
	ways := map[string]acksim.Switches{"default": {}}
	if !testing.Short() {
		ways["flipped"] = acksim.AllFlipped()
	}
	for name, switches := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, switches)
		})
	}
}
