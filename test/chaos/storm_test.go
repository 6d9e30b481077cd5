package chaos

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/sample"
)

const (
	movesPerStorm = 12
	// The shares of calls to ACK that fail, of writes to Kubernetes that fail, and of points at which the operator crashes.
	cloudFaultRate = 0.3
	kubeFaultRate  = 0.05
	crashRate      = 0.005
	// lagRate is the chance, at each pass, that the cache stays behind.
	lagRate     = 0.3
	callTimeout = 30 * time.Second
)

var cloudFaults = []acksim.Fault{
	{Kind: acksim.FaultThrottle, RetryAfter: 2 * time.Second},
	{Kind: acksim.FaultError},
	{Kind: acksim.FaultError, Status: http.StatusInternalServerError, Code: "InternalError", AfterEffect: true},
	{Kind: acksim.FaultHTML},
	{Kind: acksim.FaultEmpty},
	{Kind: acksim.FaultEmpty, Status: http.StatusOK},
	{Kind: acksim.FaultDrop},
	{Kind: acksim.FaultLostReply},
}

// faultChance spreads cloudFaultRate evenly over cloudFaults and the timeouts before and after a call.
var faultChance = 1 - math.Pow(1-cloudFaultRate, 1/float64(len(cloudFaults)+2))

// storm is one seeded run. Its wishes are what the manifests say, kept apart from the operator's idea of them.
type storm struct {
	*rig.Rig
	// dice picks the moves and weather the faults, so that a change to the operator leaves a seed's moves alone.
	dice, weather *rand.Rand
	raging        bool
	// reclaimed means that ACK has swapped a node, which changes no counter.
	reclaimed bool
	start     time.Time
	story     []string
	// audited counts the calls that have been judged.
	audited int

	cluster   clusterWish
	pools     []*poolWish
	rolls     []rollWish
	rollsMade int
	// bystanders are the ids of the resources that must get no write.
	bystanders []string
	// strangers are those of them that are pools of our cluster.
	strangers []string
}

func TestAStormHarmsNothingAndEndsAtRest(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+sample.Seeds(*seeds); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := newStorm(t, seed)
			s.rage()
			for range movesPerStorm {
				s.move()
				s.RunFor(time.Duration(s.dice.ExpFloat64() * float64(15*time.Second)))
				if s.dice.IntN(3) == 0 {
					s.mishap()
				}
			}
			s.calm()
			s.Until(s.converged)
			// Sweeps and lists need a while to show the last console edit, and a write may still be in flight.
			s.RunFor(2 * s.Poll)
			if s.reclaimed {
				s.RunFor(60 * s.Poll) // only the slow sweep shows that an outdated node has gone
			}
			s.Until(s.converged)
			s.AssertAtRest()
			if s.dice.IntN(3) == 0 {
				s.rage()
				s.tearDown()
			}
		})
	}
}

func newStorm(t *testing.T, seed uint64) *storm {
	s := &storm{
		dice: rand.New(rand.NewPCG(seed, 1)), weather: rand.New(rand.NewPCG(seed, 2)),
		start: time.Date(2040, time.January, 2, 9, 0, 0, 0, time.UTC),
	}
	options := acksim.Options{
		Seed: seed, CreateAnyVersion: true,
		TaskDuration: pick(s.dice, time.Second, time.Second, 3*time.Second, 8*time.Second),
		ListLag:      pick(s.dice, 0, 10*time.Second, 45*time.Second),
	}
	var flipped []string
	for _, name := range acksim.SwitchNames() {
		if s.dice.IntN(2) == 0 && options.Switches.Flip(name) == nil {
			flipped = append(flipped, name)
		}
	}
	// Jitter depends on the namespace and the time, so a seed fixes both.
	s.Rig = rig.New(t, env, rig.Options{Sim: options, Start: s.start, Namespace: fmt.Sprint("storm-", seed)})
	s.Intercept, s.AfterPass = s.interfere, s.auditStatus
	s.Lag = func() bool { return s.raging && s.weather.Float64() < lagRate }
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d failed; repeat it with\n\tgo test ./test/chaos -run Storm -first-seed %[1]d -seeds 1\n%s", seed, strings.Join(s.story, "\n"))
		}
	})
	s.note("tasks take %v, lists lag by %v, flipped: %v", options.TaskDuration, options.ListLag, flipped)
	s.populate()
	return s
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func (s *storm) note(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf("+%v ", s.Clock.Since(s.start).Round(time.Millisecond))+fmt.Sprintf(format, args...))
}

// populate declares a cluster, adopted or new, and two pools.
func (s *storm) populate() {
	neighbour := seedCluster(s.Rig, `{"name": "prod-2"}`)
	s.bystanders = []string{neighbour, seedPool(s.Rig, neighbour, "web", 1, "[]")}
	s.cluster = clusterWish{version: "1.33"}
	if s.dice.IntN(3) > 0 {
		s.cluster.id = seedCluster(s.Rig, `{"name": "prod", "kubernetes_version": "1.33"}`)
	}
	s.Apply(s.cluster.manifest())
	s.pools = []*poolWish{{name: "web"}, {name: "batch"}}
	s.declare(s.pools[0])
}

// admitStrangers gives the cluster, once it runs, a pool with a similar name and one of another installation.
func (s *storm) admitStrangers() {
	if cluster, ok := s.cloudCluster(); ok && cluster.State == "running" && s.strangers == nil {
		s.strangers = []string{
			seedPool(s.Rig, cluster.ID, "web-2", 2, "[]"),
			seedPool(s.Rig, cluster.ID, "theirs", 1, fmt.Sprintf(`[{"key": %q, "value": "other/%s/web"}]`, v1alpha1.OwnerTag, s.Namespace)),
		}
		s.bystanders = append(s.bystanders, s.strangers...)
	}
}

func (s *storm) rage() {
	s.raging = true
	for _, fault := range cloudFaults {
		fault.Probability = faultChance
		s.Sim.Inject(fault)
	}
	s.Sim.Inject(acksim.Fault{Kind: acksim.FaultNoTaskID, WritesOnly: true, Probability: faultChance})
}

func (s *storm) calm() {
	s.note("the faults stop")
	s.raging = false
	s.Sim.ClearFaults()
	for _, pool := range s.pools {
		if pool.paused {
			s.togglePause(pool)
		}
	}
}

// interfere adds the faults that the simulator cannot. A timeout passes on the fake clock, to keep runs repeatable.
func (s *storm) interfere(point rig.Point) error {
	if point.Cloud && point.After {
		s.auditCalls()
	}
	switch draw := s.weather.Float64(); {
	case !s.raging:
	case draw < crashRate:
		s.note("crash at %+v", point)
		return rig.ErrCrash
	case point.Cloud && draw < crashRate+faultChance:
		s.Clock.Step(callTimeout)
		return os.ErrDeadlineExceeded
	case !point.Cloud && draw < crashRate+kubeFaultRate/2:
		s.note("Kubernetes fails at %+v", point)
		return errors.New("the API server did not answer")
	}
	return nil
}

// tearDown deletes every object. The cluster must outlast the pools that are not ours.
func (s *storm) tearDown() {
	s.note("delete everything")
	for len(s.rolls) > 0 {
		s.cancel(0)
	}
	s.Delete(s.cluster.manifest())
	s.cluster.deleted = true
	for _, pool := range s.pools {
		if pool.declared {
			s.undeclare(pool)
		}
	}
	s.AwaitGone("web", "batch")
	if s.strangers != nil {
		s.AwaitStalled("prod", v1alpha1.ReasonPoolsRemain, "web-2", "theirs")
	}
	for _, id := range s.strangers {
		s.Must(s.Sim.DeletePool(id))
	}
	s.AwaitGone("prod")
	if clusters, pools := s.Sim.Clusters(), s.Sim.Pools(""); len(clusters) != 1 || len(pools) != 1 {
		s.T.Fatalf("%d clusters and %d pools are left; want only the neighbour and its pool", len(clusters), len(pools))
	}
}
