package placement

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/test/sample"
)

func oneOf(random *rand.Rand, options ...string) string { return options[random.IntN(len(options))] }

func randomCluster(random *rand.Rand) (pods []Pod, nodes []Node) {
	randomPod := func(name string) Pod {
		return pod(name, fmt.Sprintf("containers: [{resources: {requests: {cpu: %d, memory: %dGi}}, ports: [{hostPort: %s}]}]",
			random.IntN(4), random.IntN(5), oneOf(random, "0", "0", "0", "80")),
			oneOf(random, "{}", "{}", requires(zoneKey, "In", "a"), "tolerations: [{key: k, operator: Exists}]"))
	}
	for i := range 1 + random.IntN(5) {
		n := node(fmt.Sprint("n", i), zone(oneOf(random, "a", "b")), has(oneOf(random, "cpu: 2", "cpu: 6", "pods: 2")),
			oneOf(random, "{}", "{}", "{}", "{}", taint("NoSchedule"), cordonIt))
		nodes = append(nodes, n.runs(randomPod("resident")))
	}
	for i := range 1 + random.IntN(7) {
		p := randomPod(fmt.Sprint("p", i)).prefers(oneOf(random, "", "n0", "n1"))
		pods = append(pods, p.mounts(oneOf(random, "{}", "{}", "{}", zone("a"), tiedTo(zoneKey, "b"))))
	}
	return pods, nodes
}

func eachSeed(t *testing.T, check func(random *rand.Rand) error) {
	t.Helper()
	for seed := range sample.Seeds(uint64(600)) {
		if err := check(rand.New(rand.NewPCG(seed, 0))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestOrderDoesNotMatterAndNothingIsChanged(t *testing.T) {
	eachSeed(t, func(random *rand.Rand) error {
		pods, nodes := randomCluster(random)
		want := Place(pods, nodes)
		random.Shuffle(len(pods), reflect.Swapper(pods))
		random.Shuffle(len(nodes), reflect.Swapper(nodes))
		before, _ := json.Marshal([]any{pods, nodes})
		if got := Place(pods, nodes); !reflect.DeepEqual(got, want) {
			return fmt.Errorf("got %v, and in another order %v", want, got)
		}
		if after, err := json.Marshal([]any{pods, nodes}); err != nil || !slices.Equal(before, after) {
			return fmt.Errorf("the arguments became %s", after)
		}
		return nil
	})
}

// canSeat tries every way to seat the pods, one at a time.
func canSeat(pods []Pod, nodes []Node) bool {
	if len(pods) == 0 {
		return true
	}
	for i, n := range nodes {
		with := slices.Clone(nodes)
		with[i].Pods = append(slices.Clip(n.Pods), pods[0].Pod)
		if len(Place(pods[:1], on(n))) == 0 && canSeat(pods[1:], with) {
			return true
		}
	}
	return false
}

func TestThePodsThatArePlacedFitTogetherAndFewSolutionsAreMissed(t *testing.T) {
	var solved, missed int
	eachSeed(t, func(random *rand.Rand) error {
		pods, nodes := randomCluster(random)
		misfits := Place(pods, nodes)
		placed := slices.Clone(pods)
		for _, m := range misfits {
			placed = slices.DeleteFunc(placed, func(p Pod) bool { return p.Pod == m.Pod.Pod })
			for _, n := range nodes {
				empty := len(Place([]Pod{m.Pod}, on(Node{Node: n.Node}))) == 0
				if Suits(m.Pod, n.Node) != empty || slices.Contains(m.Full, n.Name) != empty {
					return fmt.Errorf("Suits or Full disagrees with Place on %s and an empty %s", m.Pod.Name, n.Name)
				}
			}
		}
		if len(misfits) == 0 {
			solved++
		} else if canSeat(pods, nodes) {
			missed++
		}
		if !canSeat(placed, nodes) {
			return fmt.Errorf("the %d pods that were placed cannot all be seated", len(placed))
		}
		return nil
	})
	if solved == 0 || missed*20 > solved {
		t.Errorf("%d puzzles were solved, and %d that have a solution were not", solved, missed)
	}
}

func TestPodsThatFillTheirPreferredNodesExactlyAllFit(t *testing.T) {
	eachSeed(t, func(random *rand.Rand) error {
		var pods []Pod
		var nodes []Node
		for i := range 2 + random.IntN(4) {
			name, cpu, memory := fmt.Sprint("n", i), 0, 0
			for range 1 + random.IntN(5) {
				c, m := 1+random.IntN(9), 1+random.IntN(9)
				cpu, memory = cpu+c, memory+m
				pods = append(pods, pod(fmt.Sprint("p", len(pods)), asks(fmt.Sprintf("cpu: %d, memory: %dGi", c, m))).prefers(name))
			}
			nodes = append(nodes, node(name, has(fmt.Sprintf("cpu: %d, memory: %dGi", cpu, memory))))
		}
		if misfits := Place(pods, nodes); len(misfits) > 0 {
			return fmt.Errorf("%s: %s", misfits[0].Pod.Name, misfits[0].Why)
		}
		return nil
	})
}

// BenchmarkPlace moves 2,000 pods of 100 workloads to 2,000 nodes that run ten pods each.
func BenchmarkPlace(b *testing.B) {
	const size = 2000
	zones := []string{"a", "b", "c"}
	residents := slices.Repeat([]*corev1.Pod{pod("r", asks("cpu: 200m, memory: 256Mi")).Pod}, 10)
	var nodes []Node
	for i := range size {
		nodes = append(nodes, Node{node(fmt.Sprint("n", i), zone(zones[i%3]), has("pods: 110")).Node, residents})
	}
	for _, c := range []struct {
		name   string
		prefer bool
		nodes  int
	}{{"like for like", true, size}, {"anywhere", false, size}, {"too few nodes", false, size / 2}} {
		var pods []Pod
		for i := range size {
			p := pod(fmt.Sprint("p", i), asks(fmt.Sprintf("cpu: %dm", 1100+i%100)), requires("workload", "NotIn", fmt.Sprint("w", i%100)))
			if p = p.mounts(tiedTo(zoneKey, zones[i%3])); c.prefer {
				p.Prefer = nodes[i].Name
			}
			pods = append(pods, p)
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if got := len(Place(pods, nodes[:c.nodes])); got != size-c.nodes {
					b.Fatalf("%d misfits", got)
				}
			}
		})
	}
}
