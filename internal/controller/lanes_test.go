package controller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

// traffic drives one lane, with the wake-ups held until a test delivers them.
type traffic struct {
	lanes  lanes
	inside []func()
	woken  []Ref
}

func numbered(n int) Ref { return Ref{PoolKind, types.NamespacedName{Name: fmt.Sprint(n)}} }

func (c *traffic) arrive(ref Ref) bool {
	leave, entered := c.lanes.enter(laneName{}, ref, func(ref Ref) { c.woken = append(c.woken, ref) })
	if entered {
		c.inside = append(c.inside, leave)
	}
	return entered
}

func (c *traffic) depart() {
	c.inside[0]()
	c.inside = c.inside[1:]
}

func TestAFreePlaceGoesToWhoeverWaitedLongest(t *testing.T) {
	var c traffic
	for n := range laneWidth + 2 {
		c.arrive(numbered(n))
	}
	first, second, late := numbered(laneWidth), numbered(laneWidth+1), numbered(100)
	c.depart()
	if c.arrive(late) || c.arrive(second) || !c.arrive(first) {
		t.Fatal("the place did not go to the first in line")
	}
	c.depart()
	c.arrive(second)
	c.depart()
	if want := []Ref{first, second, late}; !slices.Equal(c.woken, want) {
		t.Errorf("woke %v, want %v", c.woken, want)
	}
}

func TestALaneStrandsNobodyWhenSomeOfTheWokenNeverCome(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var c traffic
		const objects = 50
		done := map[Ref]bool{}
		for n := 0; n < objects || len(c.woken)+len(c.inside) > 0; {
			switch move := random.IntN(8); {
			case move < 4 && n < objects:
				done[numbered(n)] = c.arrive(numbered(n))
				n++
			case move < 6 && len(c.woken) > 0:
				ref := c.woken[0]
				c.woken = c.woken[1:]
				deleted := random.IntN(4) == 0
				done[ref] = deleted || c.arrive(ref)
			case move == 7 && len(c.inside) > 0:
				c.depart()
			}
			if len(c.inside) > laneWidth {
				t.Fatalf("seed %d: %d are in the lane", seed, len(c.inside))
			}
		}
		for ref, done := range done {
			if !done {
				t.Fatalf("seed %d: %s was never woken", seed, ref.Name)
			}
		}
		if len(c.lanes.open) > 0 {
			t.Fatalf("seed %d: an idle lane is kept", seed)
		}
	}
}
