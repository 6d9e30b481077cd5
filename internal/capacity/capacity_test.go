package capacity_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/capacity"
)

var sizes = capacity.Sizes{
	"compute": {VCPU: 16, MemoryGiB: 32},
	"memory":  {VCPU: 8, MemoryGiB: 64},
	"gpu":     {VCPU: 4, MemoryGiB: 15, GPUs: 1},
	"tiny":    {VCPU: 1, MemoryGiB: 0.5},
}

func TestLargestTakesEachResourceApart(t *testing.T) {
	if got, want := sizes.Largest([]string{"compute", "retired", "memory"}), capacity.AmountOf(16, 64); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestExcessShowsTheSum(t *testing.T) {
	both := capacity.Resources{VCPU: true, Memory: true}
	others := []capacity.Share{{Name: "db", Amount: capacity.AmountOf(8, 64)}, {Name: "jobs", Amount: capacity.AmountOf(16, 32)}, {Name: "empty"}}
	wanted := capacity.Footprint{Nodes: 9, Surge: 2, Node: sizes.Largest([]string{"tiny"})}
	const vCPU = "(9 nodes + 2 surge) × 1 vCPU + 24 in other pools (jobs 16, db 8) = 35 vCPU, over resourceLimits.maxVCPU of 34"
	const memory = "(9 nodes + 2 surge) × 0.5 GiB + 96 in other pools (db 64, jobs 32) = 101.5 GiB, over resourceLimits.maxMemoryGiB of 101"
	for name, c := range map[string]struct {
		vCPU, memory *int32
		growing      capacity.Resources
		want         string
	}{
		"no limits":                  {nil, nil, both, ""},
		"exactly at the limit":       {new(int32(35)), new(int32(102)), both, ""},
		"one vCPU over":              {new(int32(34)), nil, both, vCPU},
		"half a GiB over":            {nil, new(int32(101)), both, memory},
		"both over":                  {new(int32(34)), new(int32(101)), both, vCPU + "; " + memory},
		"over in what does not grow": {new(int32(0)), new(int32(102)), capacity.Resources{Memory: true}, ""},
	} {
		budget := capacity.Budget{Limits: v1alpha1.ResourceLimits{MaxVCPU: c.vCPU, MaxMemoryGiB: c.memory}, Others: others}
		if got := budget.Excess(wanted, c.growing); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestOnlyALimitedResourceNeedsABound(t *testing.T) {
	both := capacity.Resources{VCPU: true, Memory: true}
	budget := capacity.Budget{
		Limits: v1alpha1.ResourceLimits{MaxVCPU: new(int32(8))},
		Others: []capacity.Share{{Name: "open", Unbounded: capacity.Resources{Memory: true}}},
	}
	if field, _, found := budget.Uncounted(both, capacity.Share{}); found {
		t.Errorf("%s cannot be checked", field)
	}
	budget.Limits.MaxMemoryGiB = new(int32(8))
	if field, cause, _ := budget.Uncounted(both, capacity.Share{}); field != "maxMemoryGiB" || cause.Name != "open" {
		t.Errorf("got %q and %+v", field, cause)
	}
}

func TestDiskGiB(t *testing.T) {
	if gib, sum := capacity.DiskGiB(v1alpha1.DiskSize{BaseGiB: 50, PerVCPUGiB: 20}, 2); gib != 90 || sum != "50 + 20 × 2 vCPU = 90 GiB" {
		t.Errorf("got %d from %q", gib, sum)
	}
}

func TestAUnitMustFitOneType(t *testing.T) {
	for _, c := range []struct {
		cpu, memory, types string
		gpu                int32
		want               bool
	}{
		{"12", "30Gi", "compute memory", 0, true},
		{"12", "48Gi", "compute memory", 0, false},
		{"1", "1Gi", "compute", 1, false},
		{"1", "1Gi", "compute gpu", 1, true},
		{"1", "99999999999999Ti", "memory", 0, false},
		{"64", "1Gi", "retired", 0, true},
	} {
		unit := v1alpha1.HeadroomUnit{Count: 1, CPU: new(resource.MustParse(c.cpu)), Memory: new(resource.MustParse(c.memory)), GPU: &c.gpu}
		if got := sizes.Fits(capacity.UnitBlocks(0, unit).Each, strings.Fields(c.types)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestPercentageBlocks(t *testing.T) {
	web := capacity.Requests{MilliCPU: 500, MemoryBytes: 1 << 30}
	training := capacity.Requests{MilliCPU: 2000, GPU: 1}
	pods := func(n int) []capacity.Requests { return slices.Repeat([]capacity.Requests{web}, n) }
	current := capacity.PercentageBlocks(50, pods(40), nil)
	for name, c := range map[string]struct {
		percentage int32
		pods       []capacity.Requests
		want       string
	}{
		"no pods":               {50, nil, ""},
		"pods with no requests": {50, make([]capacity.Requests, 3), ""},
		"zero percent":          {0, pods(40), ""},
		"less than a pod":       {25, pods(1), "1 × (cpu 125m, memory 256Mi)"},
		"twice over":            {200, pods(3), "6 × (cpu 500m, memory 1Gi)"},
		"GPUs apart":            {50, append(pods(2), training), "1 × (cpu 500m, memory 1Gi); 1 × (cpu 1, gpu 1)"},
		"a small move":          {50, pods(43), "20 × (cpu 500m, memory 1Gi)"},
		"a large move":          {50, pods(46), "23 × (cpu 500m, memory 1Gi)"},
	} {
		var got []string
		for _, blocks := range capacity.PercentageBlocks(c.percentage, c.pods, current) {
			got = append(got, blocks.String())
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPercentageIsCoveredByBlocksThatFitWhereThePodsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	for range 500 {
		pods, percentage := make([]capacity.Requests, 1+random.IntN(60)), 1+random.Int32N(200)
		var sum, largest, held capacity.Requests
		for i := range pods {
			pod := capacity.Requests{MilliCPU: random.Int64N(8000), MemoryBytes: random.Int64N(32768) << 20, GPU: random.Int64N(10) / 8}
			pods[i], sum = pod, sum.Plus(pod, 1)
			largest = capacity.Requests{MilliCPU: max(largest.MilliCPU, pod.MilliCPU), MemoryBytes: max(largest.MemoryBytes, pod.MemoryBytes), GPU: max(largest.GPU, pod.GPU)}
		}
		covers := func(a, b capacity.Requests) bool {
			return a.MilliCPU >= b.MilliCPU && a.MemoryBytes >= b.MemoryBytes && a.GPU >= b.GPU
		}
		blocks := capacity.PercentageBlocks(percentage, pods, nil)
		for _, b := range blocks {
			if held = held.Plus(b.Total(), 100); !covers(largest, b.Each) {
				t.Fatalf("%s is larger than any of %v", b, pods)
			}
		}
		if !covers(held, capacity.Requests{}.Plus(sum, int64(percentage))) {
			t.Fatalf("%v is less than %d%% of %s", blocks, percentage, sum)
		}
	}
}
