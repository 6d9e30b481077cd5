package sizing

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// noon is a Monday.
var noon = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

// A change turns the usual input into a test's case. That input is a managed pool of three nodes with four vCPUs each.
type change func(*Input)

func overlay(into any, text string) {
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		panic(err)
	}
}

func spec(text string) change   { return func(in *Input) { overlay(&in.Pool.Spec, text) } }
func status(text string) change { return func(in *Input) { overlay(&in.Pool.Status, text) } }
func cloud(text string) change  { return func(in *Input) { overlay(in.Found, text) } }
func size(n int) change         { return spec(fmt.Sprintf("scalingGroup: {desiredSize: %d}", n)) }
func calendar(text string) change {
	return spec("schedule: {timeZone: UTC, " + text + "}")
}

func nodes(n int) change {
	return cloud(fmt.Sprintf("{scaling_group: {desired_size: %d}, status: {total_nodes: %[1]d}}", n))
}

func override(n int32, lasts time.Duration) change {
	return func(in *Input) {
		in.Pool.Annotations = map[string]string{v1alpha1.OverrideAnnotation: schedule.Override{Size: n, Until: noon.Add(lasts)}.String()}
	}
}

// was records the size from before a temporary one.
func was(n int32) change { return func(in *Input) { in.Usual = &v1alpha1.NodeCount{DesiredSize: &n} } }

func limit(vCPU int32) change {
	return func(in *Input) { in.Cluster.Spec.ResourceLimits.MaxVCPU = &vCPU }
}

// rolling gives the pool a started roll of that batch size, and an open batch if its surge is not zero.
func rolling(percentage int32, surge int) change {
	return func(in *Input) {
		in.Roll = roll.Entry{Roll: &v1alpha1.NodeRoll{}, Own: true, Progress: roll.Progress{PoolSize: 3}}
		if in.Roll.Roll.Spec.BatchSizePercentage = &percentage; surge > 0 {
			in.Roll.Progress.Batch = &roll.Batch{Surge: surge, Base: roll.Size{Desired: 3}}
			nodes(3 + surge)(in)
		}
	}
}

func ignored(in *Input)    { in.Ignored = []string{fields.PathDesiredSize} }
func released(in *Input)   { in.Managing = false }
func deleted(in *Input)    { in.Pool.DeletionTimestamp = new(metav1.NewTime(noon)) }
func unborn(in *Input)     { in.Found = nil }
func ownNode(in *Input)    { in.OperatorNode, in.Nodes = "a", []wire.Node{{NodeName: "a"}} }
func subscribed(in *Input) { in.Nodes = []wire.Node{{InstanceChargeType: "PrePaid"}} }
func autoscaled(in *Input) {
	spec("{scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: 2, maxInstances: 5}}")(in)
	cloud("auto_scaling: {enable: true, min_instances: 2, max_instances: 5}")(in)
}

var (
	asleep = calendar(`shutdownHours: ["Mon:00:00-Tue:00:00"]`)
	peak   = calendar(`sizes: [{windows: ["Mon:09:00-Mon:18:00"], desiredSize: 8}]`)
	typo   = calendar(`tasks: [{name: a, cron: "0 25 * * *", action: Roll}]`)
)

type cases map[string]struct {
	changes []change
	want    string
}

func when(changes ...change) []change { return changes }

// check compares the size in force and its source, and then what more is shown of each result.
func (all cases) check(t *testing.T, more func(Result) []string) {
	t.Helper()
	for name, c := range all {
		in := Input{Now: noon, Pool: &v1alpha1.NodePool{}, Cluster: &v1alpha1.ManagedCluster{}, ID: "np1", Managing: true, Found: &wire.NodePool{}, Fresh: true, NodesRead: true}
		in.Sizes = capacity.Sizes{"small": {VCPU: 4}, "large": {VCPU: 16}}
		for _, apply := range append(when(
			size(3), nodes(3), status("ownership: Tag"), spec("scalingGroup: {instanceTypes: [small]}"), cloud("scaling_group: {instance_types: [small]}"),
		), c.changes...) {
			apply(&in)
		}
		r := Resolve(in)
		words := []string{"unmanaged"}
		if r.InForce.Max != nil {
			words[0] = fmt.Sprint(*r.InForce.Min, "-", *r.InForce.Max)
		} else if r.InForce.Desired != nil {
			words[0] = fmt.Sprint(*r.InForce.Desired)
		}
		words = append(words, string(r.Source))
		for _, h := range slices.Concat(r.Calendar.Holds, r.Limits.Holds) {
			words = append(words, h.Reason)
		}
		if got := strings.Join(append(words, more(r)...), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhereASizeComesFrom(t *testing.T) {
	cases{
		"the spec":                      {when(size(4)), "4 Spec"},
		"the cloud, if it is ignored":   {when(size(4), ignored), "unmanaged Cloud"},
		"but not at creation":           {when(size(4), ignored, unborn), "4 Spec"},
		"nowhere, when observing":       {when(asleep, released, func(in *Input) { in.Observing = true }), "unmanaged Spec"},
		"a scheduled size":              {when(peak), "8 Sizes"},
		"even if the size is ignored":   {when(peak, ignored), "8 Sizes"},
		"shutdown hours beat it":        {when(peak, asleep), "0 ShutdownHours"},
		"an override beats both":        {when(peak, asleep, override(5, time.Hour)), "5 Override"},
		"until it lapses":               {when(peak, override(5, 0)), "8 Sizes"},
		"declared bounds":               {when(autoscaled), "2-5 Spec"},
		"an override raises them":       {when(autoscaled, override(7, time.Hour)), "7-7 Override"},
		"and never lowers them":         {when(autoscaled, override(0, time.Hour)), "2-5 Override"},
		"shutdown hours do":             {when(autoscaled, asleep), "0-0 ShutdownHours"},
		"the record, on the way back":   {when(ignored, nodes(0), was(6)), "6 Cloud"},
		"the spec beats the record":     {when(nodes(0), was(6)), "3 Spec"},
		"a release returns the pool":    {when(asleep, nodes(0), was(3), released), "3 Spec"},
		"in the mode that it has":       {when(spec("autoScaling: {enable: true, maxInstances: 9}"), nodes(0), was(4), released), "4 Cloud"},
		"a deletion takes no peak down": {when(peak, nodes(8), was(3), deleted), "8 Spec"},
	}.check(t, func(Result) []string { return nil })
}

func TestWhatACalendarMayNotDoAndWhatItRecords(t *testing.T) {
	const refused = " InvalidSchedule"
	unreadable := func(in *Input) { in.Pool.Annotations = map[string]string{v1alpha1.OverrideAnnotation: "3"} }
	cases{
		"the usual size is noted first":      {when(asleep), "0 ShutdownHours was 3"},
		"from a fresh read":                  {when(asleep, func(in *Input) { in.Fresh = false }), "0 ShutdownHours"},
		"without a roll's surge":             {when(asleep, rolling(50, 2)), "0 ShutdownHours was 3"},
		"and not while paused":               {when(asleep, func(in *Input) { in.Paused = true }), "0 ShutdownHours"},
		"it is kept on the way back":         {when(nodes(1), was(3)), "3 Spec was 3"},
		"and can go once the pool is back":   {when(was(3)), "3 Spec was 3 returned"},
		"a new object guesses it":            {when(asleep, ignored, nodes(0), func(in *Input) { in.Inherited = true }), "0 ShutdownHours was 3 guessed"},
		"a typo permits no shutdown":         {when(asleep, typo), "3 Spec" + refused},
		"and ends no peak":                   {when(typo, nodes(8), was(3)), "8 Spec" + refused + " was 3"},
		"not even in the time zone":          {when(peak, spec("schedule: {timeZone: Europe/Belrin}"), nodes(8), was(3)), "8 Spec" + refused + " was 3"},
		"a bad override permits no shutdown": {when(asleep, unreadable), "3 Spec" + refused},

		"the operator's pool never sleeps": {when(asleep, ownNode), "3 Spec" + refused},
		"but has its peaks":                {when(peak, ownNode), "8 Sizes was 3"},
		"no override empties it":           {when(override(0, time.Hour), ownNode), "3 Spec" + refused},
		"though one may lower it":          {when(override(1, time.Hour), ownNode), "1 Override was 3"},
		"and no scheduled size of 0":       {when(calendar(`sizes: [{windows: ["Mon:09:00-Mon:18:00"], desiredSize: 0}]`), ownNode), "3 Spec" + refused},
		"subscriptions never sleep":        {when(asleep, subscribed), "3 Spec" + refused},
		"and have no peaks":                {when(peak, subscribed), "3 Spec" + refused},
		"no override lowers them":          {when(override(2, time.Hour), subscribed), "3 Spec" + refused},
		"though one may raise them":        {when(override(4, time.Hour), subscribed), "4 Override was 3"},
		"status keeps a refusal": {when(override(0, time.Hour), status("schedule: {shutdownRefused: OperatorPool}"), func(in *Input) { in.NodesRead = false }),
			"3 Spec" + refused},
	}.check(t, func(r Result) (words []string) {
		if r.Calendar.Usual != nil {
			words = append(words, fmt.Sprint("was ", *r.Calendar.Usual.DesiredSize))
		}
		if r.Calendar.Returned {
			words = append(words, "returned")
		}
		if r.Calendar.Guessed {
			words = append(words, "guessed")
		}
		return words
	})
}

// A limit of 40 vCPU has room for eight nodes and their surge of two.
func TestWhatTheLimitsLeaveInForce(t *testing.T) {
	ten, claimed := limit(40), status("capacity: {nodes: 3, keptNodes: 3}")
	neighbour := func(in *Input) {
		in.Neighbours = []Neighbour{{NodePoolID: "np2", Claim: &v1alpha1.CapacityClaim{VCPU: 8}}}
	}
	stranger := func(text string) change {
		return func(in *Input) {
			in.Listed = make([]wire.NodePool, 1)
			overlay(&in.Listed[0], "{nodepool_info: {nodepool_id: np2}, scaling_group: {desired_size: 2, "+text+"}}")
		}
	}
	noECS := func(in *Input) { in.SizesError = &wire.Error{Class: wire.Denied} }
	cases{
		"growth that fits":                  {when(ten, size(8)), "8 Spec claims 8+2"},
		"growth that does not":              {when(ten, size(9)), "3 Spec LimitExceeded claims 3+1"},
		"Reimage reserves no surge":         {when(ten, size(10), spec("updatePolicy: {rollSettings: {strategy: Reimage}}")), "10 Spec claims 10+0"},
		"a neighbour's claim counts":        {when(ten, size(7), neighbour), "3 Spec LimitExceeded claims 3+1"},
		"so does an undeclared pool":        {when(ten, size(7), stranger("instance_types: [small]")), "3 Spec LimitExceeded claims 3+1"},
		"an unbounded pattern stops growth": {when(ten, size(4), stranger("instance_patterns: [{}]")), "3 Spec InstanceSizeUnknown claims 3+1"},
		"so does silence from ECS":          {when(ten, size(4), noECS), "3 Spec InstanceSizeUnknown"},
		"which stops no cut":                {when(ten, size(2), noECS), "2 Spec"},
		"nothing is shrunk to comply":       {when(limit(4)), "3 Spec claims 3+1"},
		"a maximum counts":                  {when(ten, autoscaled, spec("autoScaling: {maxInstances: 9}")), "2-5 Spec LimitExceeded claims 5+1"},
		"so do larger types":                {when(ten, spec("scalingGroup: {instanceTypes: [large]}")), "3 Spec LimitExceeded claims 3+1"},
		"and a new pool":                    {when(ten, size(9), unborn), "9 Spec LimitExceeded"},
		"even one that starts asleep":       {when(ten, size(9), unborn, asleep), "0 ShutdownHours LimitExceeded"},
		"and an override":                   {when(ten, override(9, time.Hour)), "3 Override LimitExceeded claims 3+1"},

		"a sleeping pool keeps its room":     {when(ten, claimed, asleep, nodes(0), was(3)), "0 ShutdownHours claims 3+1"},
		"and wakes under any limit":          {when(limit(4), claimed, nodes(0), was(3)), "3 Spec claims 3+1"},
		"also one that is new":               {when(limit(4), nodes(0), was(3)), "3 Spec claims 3+1"},
		"but only to the size that it had":   {when(ten, size(30), nodes(0), was(3)), "3 Spec LimitExceeded claims 3+1"},
		"a restored record has to fit":       {when(ten, ignored, was(30), status(`ownership: ""`)), "3 Cloud LimitExceeded claims 3+1"},
		"an override hides no growth":        {when(ten, size(30), override(3, time.Hour)), "3 Override claims 3+1"},
		"nor does a release":                 {when(ten, claimed, size(30), nodes(1), was(3), released), "3 Spec LimitExceeded claims 3+1"},
		"nor a deletion that is held up":     {when(ten, claimed, size(30), nodes(0), was(3), deleted), "3 Spec LimitExceeded claims 3+1"},
		"a roll's larger batch is claimed":   {when(ten, rolling(100, 0)), "3 Spec claims 3+3"},
		"if it fits":                         {when(limit(20), rolling(100, 0)), "3 Spec claims 3+1 and no batch"},
		"the next is checked in mid-batch":   {when(limit(20), rolling(100, 1)), "3 Spec claims 3+1 and no batch"},
		"growth leaves room for an open one": {when(ten, size(8), rolling(100, 3)), "3 Spec LimitExceeded claims 3+3"},
	}.check(t, func(r Result) (words []string) {
		if claim := r.Limits.Claim; claim != nil {
			words = append(words, fmt.Sprint("claims ", claim.Nodes, "+", claim.Surge))
		}
		if r.Limits.Surge != nil {
			words = append(words, "and no batch")
		}
		return words
	})
}
