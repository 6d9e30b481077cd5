package drain

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/internal/idset"
	"poolkeeper.dev/poolkeeper/internal/placement"
)

func stranded(c *cluster, d Departure) string {
	var described []string
	for _, misfit := range decide(c, func(r *Reader) []placement.Misfit { return r.Stranded(d, c.now) }) {
		described = append(described, DescribeMisfit(misfit))
	}
	return strings.Join(described, "\n")
}

func TestWhichPodsHaveNowhereToGo(t *testing.T) {
	const nowhere = "pod shop/web-1 on old has nowhere to go"
	fill := func(c *cluster, overlays ...string) { c.pod("hog-1", "new", append(overlays, cpus(2))...) }
	for name, test := range map[string]struct {
		set  func(*cluster, *Departure)
		want string
	}{
		"like for like":              {func(*cluster, *Departure) {}, ""},
		"the room is taken":          {func(c *cluster, _ *Departure) { fill(c) }, nowhere},
		"by a placeholder":           {func(c *cluster, _ *Departure) { fill(c, "metadata: {namespace: poolkeeper-headroom}") }, ""},
		"by a pod that has finished": {func(c *cluster, _ *Departure) { fill(c, finished) }, ""},
		"by one of its own that was waiting": {func(c *cluster, d *Departure) {
			c.pod("web-2", "new", cpus(3))
			d.Unscheduled = idset.Set{}.With([]string{"web-2"})
		}, ""},
		"by another's that was waiting": {func(c *cluster, d *Departure) { fill(c); d.Unscheduled = idset.Set{}.With([]string{"hog-1"}) }, nowhere},
		"but the autoscaler adds more":  {func(c *cluster, d *Departure) { fill(c); d.Elastic = true }, ""},
		"which are too small too": {func(_ *cluster, d *Departure) {
			d.New[0].Status.Allocatable, d.Elastic = nodeOf("small", "status: {allocatable: {cpu: 2}}").Status.Allocatable, true
		}, nowhere},
		"but another pool has room":  {func(c *cluster, _ *Departure) { fill(c); c.others = []Node{nodeOf("theirs")} }, ""},
		"on a node that is dead":     {func(c *cluster, _ *Departure) { fill(c); c.others = []Node{nodeOf("theirs", unready)} }, nowhere},
		"or a spare node has":        {func(c *cluster, d *Departure) { fill(c); d.Closed = []Node{c.node("spare")} }, nowhere},
		"but the pod is not Ready":   {func(c *cluster, _ *Departure) { fill(c); c.pods[0].Status.Conditions = nil }, ""},
		"but nothing makes it again": {func(c *cluster, _ *Departure) { fill(c); c.pods[0].OwnerReferences = nil }, ""},
		"its volume is in another zone": {func(c *cluster, _ *Departure) {
			c.pods[0].Spec.Volumes = []corev1.Volume{*decode[corev1.Volume]("persistentVolumeClaim: {claimName: data}")}
			c.volume = decode[corev1.PersistentVolume](`spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [
    {key: topology.kubernetes.io/zone, operator: In, values: [zone-b]}]}]}}}`)
		}, "zone-b"},
	} {
		c := newCluster()
		d := Departure{Going: []Node{c.node("old")}, New: []Node{c.node("new")}}
		c.pod("web-1", "old", cpus(3))
		test.set(c, &d)
		if got := stranded(c, d); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAPendingPodWithAVolumeStandsInForNoOther(t *testing.T) {
	c := newCluster()
	c.pod("web-1", "", unready)
	c.pod("db-2", "", unready, "spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}")
	if waiting := decide(c, (*Reader).Unscheduled); !waiting.Has("web-1") || waiting.Has("db-2") {
		t.Errorf("web-1: %v, db-2: %v", waiting.Has("web-1"), waiting.Has("db-2"))
	}
}

func TestPredictionReadsOnlyItsCandidates(t *testing.T) {
	c := newCluster()
	d := Departure{Going: []Node{c.node("old")}, New: []Node{c.node("new")}}
	for i := range 500 {
		c.others = append(c.others, nodeOf(fmt.Sprint("tainted-", i), "spec: {taints: [{key: theirs, effect: NoSchedule}]}"), nodeOf(fmt.Sprint("free-", i)))
	}
	c.pod("web-1", "old", cpus(3))
	if got := stranded(c, d); got != "" || len(c.reads) != 2 {
		t.Errorf("with room on the new node: %q, after the reads %v", got, c.reads)
	}
	c.pod("hog-1", "new", cpus(2))
	c.reads = nil
	if got := stranded(c, d); got != "" || len(c.reads) != 3+firstCandidates || strings.Contains(fmt.Sprint(c.reads), "tainted") {
		t.Errorf("with none: %q, after the reads %v", got, c.reads)
	}
}

func TestWhenANewNodeCounts(t *testing.T) {
	const (
		startup = "spec: {taints: [{key: agent-not-ready, effect: NoExecute}]}"
		gpus    = "status: {allocatable: {nvidia.com/gpu: 1}}"
		usesGPU = "spec: {containers: [{name: c, resources: {requests: {nvidia.com/gpu: 1}}}]}"
	)
	agent := ownedBy("DaemonSet", "agent")
	daemon := func(c *cluster, spec string) {
		c.pod("agent-1", "old", agent)
		c.daemons = append(c.daemons, decode[appsv1.DaemonSet]("{metadata: {name: agent}, spec: {template: {spec: "+spec+"}}}"))
	}
	for name, test := range map[string]struct {
		old, new, pod string
		gained        bool
		set           func(*cluster)
		want          string
	}{
		"like the old one":             {},
		"with no network":              {new: `status: {conditions: [{type: NetworkUnavailable, status: "True"}]}`, want: "its network is not up"},
		"with a start-up taint":        {new: startup, want: "it has the taint agent-not-ready:NoExecute"},
		"that the old one has too":     {old: startup, new: startup},
		"that the template has gained": {new: startup, gained: true},
		"that every pod expects":       {new: startup, pod: "spec: {tolerations: [{key: agent-not-ready}]}"},
		"also on other nodes only": {new: startup, pod: finished, set: func(c *cluster) {
			c.pod("web-2", c.node("other").Name, "spec: {tolerations: [{key: agent-not-ready}]}")
		}},
		"with no pod to tell":             {new: startup, pod: finished, want: "it has the taint"},
		"with a taint of someone else's":  {new: "spec: {taints: [{key: other, effect: NoSchedule}]}", gained: true, want: "it has the taint other"},
		"with a mere preference":          {new: "spec: {taints: [{key: other, effect: PreferNoSchedule}]}"},
		"with no GPU":                     {old: gpus, pod: usesGPU, want: "it offers no nvidia.com/gpu"},
		"that no pod uses":                {old: gpus},
		"of a type that may have none":    {old: gpus, pod: usesGPU, new: "metadata: {labels: {node.kubernetes.io/instance-type: other}}"},
		"without a DaemonSet":             {set: func(c *cluster) { daemon(c, "{}") }, want: "the DaemonSet shop/agent has no pod there"},
		"whose pod is not Ready":          {set: func(c *cluster) { daemon(c, "{}"); c.pod("agent-2", "new", agent, unready) }, want: "pod shop/agent-2 is not Ready"},
		"whose pod is":                    {set: func(c *cluster) { daemon(c, "{}"); c.pod("agent-2", "new", agent) }},
		"that does not select it":         {set: func(c *cluster) { daemon(c, "{nodeSelector: {kubernetes.io/hostname: old}}") }},
		"that a gained taint keeps off":   {new: startup, gained: true, set: func(c *cluster) { daemon(c, "{}") }},
		"that is broken on the old nodes": {set: func(c *cluster) { c.pod("agent-1", "old", agent, unready); c.pod("agent-2", "new", agent, unready) }},
	} {
		c := newCluster()
		old, added := c.node("old", test.old), c.node("new", test.new)
		if c.pod("web-1", "old", test.pod); test.set != nil {
			test.set(c)
		}
		got := decide(c, func(r *Reader) string {
			return r.Lack(added, r.StandardOf([]Node{old}, nodeOf("template", startup).Spec.Taints, test.gained))
		})
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
