package acksim

import (
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/internal/ackschema"
)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// randomValue fits the shape, but is sparse and means nothing.
func randomValue(random *rand.Rand, shape *ackschema.Shape, words []string) any {
	switch shape.Kind {
	case ackschema.Number:
		return pick(random, -1, 0, 1, 2, 5, 40)
	case ackschema.Boolean:
		return pick(random, true, false)
	case ackschema.Array:
		return []any{randomValue(random, shape.Elem, words), randomValue(random, shape.Elem, words)}[:random.IntN(3)]
	case ackschema.Object, ackschema.Map:
		value := doc{}
		for _, key := range slices.Sorted(maps.Keys(shape.Fields)) {
			if random.IntN(len(shape.Fields)+1) < 2 {
				value[key] = randomValue(random, shape.Fields[key], words)
			}
		}
		return value
	default:
		return pick(random, words...)
	}
}

func randomCall(random *rand.Rand, sim *Sim, p Pool) {
	words := []string{"", "coredns", "ecs.g7.xlarge", "1.34.1-aliyun.1", "BALANCE", "FirstBatch"}
	for _, n := range p.Nodes {
		words = append(words, n.InstanceID, n.Name)
	}
	action := pick(random, append(Actions(), slices.Repeat([]string{"ModifyClusterNodePool", "RemoveNodePoolNodes"}, 10)...)...)
	op := ackschema.Operations()[action]
	query := url.Values{}
	for key, value := range as[doc](randomValue(random, op.Query, words)) {
		query.Set(key, strings.Trim(string(encode(value)), `"`))
	}
	target := strings.NewReplacer(
		"{ClusterId}", p.ClusterID, "{clusterId}", p.ClusterID, "{clusterid}", p.ClusterID, "{NodepoolId}", p.ID, "{nodepoolId}", p.ID, "{nodePoolId}", p.ID,
		"{taskId}", pick(random, append(slices.Sorted(maps.Keys(sim.tasks)), "none")...), "{componentId}", "coredns",
	).Replace(op.Path)
	_, _ = sim.Console(action, target+"?"+query.Encode(), string(encode(randomValue(random, op.Body, words)))) // Many are rightly refused.
}

func TestRandomCallsAndEditsLeaveNothingBusyOrOrphaned(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := newRig(t, Options{Switches: pick(random, Switches{}, AllFlipped()), ListLag: pick(random, 0, time.Second)})
		for range 150 {
			if len(g.Nodes("")) == 0 {
				c := g.seedCluster(`{"kubernetes_version":"1.33","nodepools":[` + threeNodes + `]}`)
				g.must(g.BlockDrain(g.instanceIDs(g.seedPool(c, autoscaled))[0], true))
			}
			p := pick(random, g.Pools("")...)
			switch random.IntN(20) {
			case 0:
				patch := as[doc](randomValue(random, g.replyShape("DescribeClusterNodePoolDetail"), []string{"", "x"}))
				delete(patch, "status")
				_ = g.PatchPool(p.ID, string(encode(patch))) // As above.
			case 1:
				if len(p.Nodes) > 0 {
					g.must(g.ReclaimNode(pick(random, p.Nodes...).InstanceID))
				}
			default:
				randomCall(random, g.Sim, p)
			}
			g.Advance(pick(random, 0, taskTime/2, taskTime, time.Hour))
		}
		g.Advance(2 * maxPause)
		nodes := g.Nodes("")
		if len(g.events) > 0 || len(nodes) != len(g.nodes) || slices.ContainsFunc(nodes, func(n Node) bool { return n.Draining }) {
			t.Errorf("seed %d: %d events left; %d instances, of which in pools: %+v", seed, len(g.events), len(g.nodes), nodes)
		}
		for _, task := range g.tasks {
			if task.steps != nil {
				t.Errorf("seed %d: a %s task is still %s", seed, task.kind, task.state)
			}
		}
		for _, c := range g.Clusters() {
			equal(t, "cluster state", c.State, stateRunning)
		}
	}
}
