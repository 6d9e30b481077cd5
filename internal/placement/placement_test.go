package placement

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// decode lays each YAML text over the one before.
func decode[T any](texts ...string) *T {
	into := new(T)
	for _, text := range texts {
		if err := yaml.UnmarshalStrict([]byte(text), into); err != nil {
			panic(err)
		}
	}
	return into
}

func pod(name string, specs ...string) Pod {
	p := Pod{Pod: &corev1.Pod{Spec: *decode[corev1.PodSpec](specs...)}}
	p.Name = name
	return p
}

func (p Pod) mounts(volume string) Pod {
	p.Volumes = append(p.Volumes, decode[corev1.PersistentVolume]("{metadata: {name: pv-1}, spec: {claimRef: {name: data}}}", volume))
	return p
}

func (p Pod) prefers(node string) Pod { p.Prefer = node; return p }
func (p Pod) pinned() Pod             { p.Pinned = true; return p }
func (p Pod) in(phase corev1.PodPhase) Pod {
	p.Status.Phase = phase
	return p
}

// node has 4 CPUs and 8 GiB, unless an overlay says otherwise.
func node(name string, overlays ...string) Node {
	base := fmt.Sprintf("{metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}", name)
	return Node{Node: decode[corev1.Node](append([]string{base}, overlays...)...)}
}

func (n Node) runs(pods ...Pod) Node {
	for _, p := range pods {
		n.Pods = append(n.Pods, p.Pod)
	}
	return n
}

func asks(requests string) string { return "containers: [{resources: {requests: {" + requests + "}}}]" }
func port(fields string) string   { return "containers: [{ports: [{" + fields + "}]}]" }
func has(resources string) string { return "status: {allocatable: {" + resources + "}}" }
func labels(pairs string) string  { return "metadata: {labels: {" + pairs + "}}" }
func zone(name string) string     { return labels(corev1.LabelTopologyZone + ": " + name) }
func taint(effect string) string {
	return "spec: {taints: [{key: k, value: v, effect: " + effect + "}]}"
}

func terms(key, operator, values string) string {
	return fmt.Sprintf("{nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: %s, values: [%s]}]}]}", key, operator, values)
}

func requires(key, operator, values string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " + terms(key, operator, values) + "}}"
}

func tiedTo(key, value string) string {
	return "spec: {nodeAffinity: {required: " + terms(key, "In", value) + "}}"
}

func on(nodes ...Node) []Node { return nodes }

const (
	zoneKey  = corev1.LabelTopologyZone
	cordonIt = "spec: {unschedulable: true}"
)

func TestWhatKeepsAPodOffANode(t *testing.T) {
	const (
		inZoneB = "its volume data is in the zone b, where no other node can take it | add a node in b | []"
		csiZone = "topology.diskplugin.csi.alibabacloud.com/zone"
		sidecar = "{restartPolicy: Always, resources: {requests: {cpu: 2}}}"
		initial = "{resources: {requests: {cpu: 3}}}"
		fiveCPU = "no node has 5 free cpu | add a node with at least 5 cpu | []"
		port80  = "no node has the host port 80/TCP free | add a node | [n1]"
		taintKV = "it does not tolerate the taint k=v:NoSchedule | remove the taint, or let the pod tolerate it | []"
		pinned  = "its controller pins it to the node old | remove nodeName from its template | []"
	)
	plain, n1, disk := pod("p"), node("n1"), tiedTo(zoneKey, "b")
	busy := pod("r", asks("cpu: 3"))
	resized := pod("r", asks("cpu: 1"))
	resized.Status = *decode[corev1.PodStatus]("containerStatuses: [{allocatedResources: {cpu: 3}, resources: {requests: {cpu: 3}}}]")
	for name, c := range map[string]struct {
		pod   Pod
		nodes []Node
		want  string // empty if it fits
	}{
		"nothing":            {plain, on(n1), ""},
		"no nodes":           {plain, nil, "there is no other node | add a node | []"},
		"a cordon":           {plain, on(node("n1", cordonIt)), "the node n1 is cordoned | uncordon n1 | []"},
		"a cordon tolerated": {pod("p", "tolerations: [{operator: Exists}]"), on(node("n1", cordonIt)), ""},
		"a taint":            {plain, on(node("n1", taint("NoSchedule"))), taintKV},
		"a mere preference":  {plain, on(node("n1", taint("PreferNoSchedule"))), ""},
		"a taint tolerated":  {pod("p", "tolerations: [{key: k, value: v}]"), on(node("n1", taint("NoExecute"))), ""},
		"the nearest node": {pod("p", "nodeSelector: {pool: web}"),
			on(n1, node("n2", labels("pool: web"), cordonIt), node("n3", labels("pool: web"), taint("NoSchedule"))), taintKV},
		"a selector": {pod("p", "nodeSelector: {pool: web}", requires("disk", "In", "ssd, nvme")), on(n1),
			"no other node has pool=web and disk in (ssd,nvme) | add a node that it selects, or change what it selects | []"},
		"its own node name": {pod("p", "nodeName: old"), on(n1), ""},
		"a pin":             {pod("p", "nodeName: old").pinned(), on(n1), pinned},
		"a pin, no nodes":   {pod("p", "nodeName: old").pinned(), nil, pinned},
		"a pin that holds":  {pod("p", "nodeName: n1").pinned(), on(n1), ""},

		"a selected zone": {pod("p", "nodeSelector: {"+zoneKey+": b}"), on(node("n1", zone("a")), node("n2", zone("b"), taint("NoSchedule"))),
			"it must run in the zone b, where no other node can take it | add a node in b | []"},
		"a shunned zone": {pod("p", requires(zoneKey, "NotIn", "a")), on(node("n1", zone("a"))),
			"it may not run in the zone a, and no node elsewhere can take it | add a node in another zone | []"},
		"a volume's zone":        {plain.mounts(disk), on(node("n1", zone("a"))), inZoneB},
		"that zone, and a taint": {plain.mounts(disk), on(node("n1", zone("a"), taint("NoSchedule"))), inZoneB},
		"that zone, no nodes":    {plain.mounts(disk), nil, inZoneB},
		"a node in that zone":    {plain.mounts(disk), on(node("n1", zone("a")), node("n2", zone("b"))), ""},
		"a driver's zone label":  {plain.mounts(tiedTo(csiZone, "b")), on(node("n1", labels(csiZone+": a"))), inZoneB},
		"a full zone": {pod("p", asks("cpu: 2")).mounts(disk), on(node("n1", zone("a")), node("n2", zone("b")).runs(busy)),
			"its volume data is in the zone b, where no node that could otherwise take it has 2 free cpu | add a node in b | [n2]"},
		"a local volume": {plain.mounts(tiedTo(corev1.LabelHostname, "old")), on(n1),
			"its volume data is tied to nodes with kubernetes.io/hostname=old | move its data to a volume that other nodes can use | []"},
		"a legacy label":          {plain.mounts(labels(corev1.LabelFailureDomainBetaZone + ": b")), on(node("n1", zone("a"))), inZoneB},
		"a legacy list":           {plain.mounts(labels(corev1.LabelFailureDomainBetaZone + ": b__a")), on(node("n1", zone("a"))), ""},
		"a node in no known zone": {plain.mounts(zone("b")), on(n1), ""},

		"an exact fit":      {pod("p", asks("cpu: 1")), on(n1.runs(busy)), ""},
		"no room":           {pod("p", asks("cpu: 1001m")), on(node("n2").runs(busy), n1.runs(busy)), "no node has 1001m free cpu | add a node | [n1 n2]"},
		"finished pods":     {pod("p", asks("cpu: 4")), on(n1.runs(pod("r", asks("cpu: 3")).in(corev1.PodSucceeded), pod("s", asks("cpu: 3")).in(corev1.PodFailed))), ""},
		"a pending resize":  {pod("p", asks("cpu: 2")), on(n1.runs(resized)), "no node has 2 free cpu | add a node | [n1]"},
		"overbooked memory": {pod("p", asks("cpu: 1, memory: 0")), on(n1.runs(pod("r", asks("memory: 9Gi")))), ""},
		"no GPU":            {pod("p", asks("cpu: 1, nvidia.com/gpu: 1")), on(n1), "no node has 1 free nvidia.com/gpu | add a node with at least 1 nvidia.com/gpu | []"},
		"a small disk": {pod("p", asks("ephemeral-storage: 2Gi")), on(node("n1", has("ephemeral-storage: 1Gi"))),
			"no node has 2Gi free ephemeral-storage | add a node with at least 2Gi ephemeral-storage | []"},
		"the pod count":         {plain, on(node("n1", has("pods: 1")).runs(busy)), "no node has room for one more pod | add a node | [n1]"},
		"init before a sidecar": {pod("p", asks("cpu: 2"), "initContainers: ["+initial+","+sidecar+"]"), on(n1), ""},
		"init after a sidecar":  {pod("p", asks("cpu: 2"), "initContainers: ["+sidecar+","+initial+"]"), on(n1), fiveCPU},
		"overhead":              {pod("p", asks("cpu: 4"), "overhead: {cpu: 1}"), on(n1), fiveCPU},

		"a host port":      {pod("p", port("hostPort: 80")), on(n1.runs(pod("r", port("hostPort: 80, hostIP: 10.0.0.1")))), port80},
		"a sidecar's port": {pod("p", port("hostPort: 80")), on(n1.runs(pod("r", "initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]"))), port80},
		"another protocol": {pod("p", port("hostPort: 80")), on(n1.runs(pod("r", port("hostPort: 80, protocol: UDP")))), ""},
		"another address":  {pod("p", port("hostPort: 80, hostIP: 10.0.0.2")), on(n1.runs(pod("r", port("hostPort: 80, hostIP: 10.0.0.1")))), ""},
	} {
		var got string
		for _, m := range Place([]Pod{c.pod}, c.nodes) {
			got += fmt.Sprintf("%s | %s | %v", m.Why, m.Cure, m.Full)
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPodsShareTheRoom(t *testing.T) {
	cpus := func(sizes ...int) (pods []Pod) {
		for i, size := range sizes {
			pods = append(pods, pod(fmt.Sprint("p", i), asks(fmt.Sprint("cpu: ", size))))
		}
		return pods
	}
	two := func(cpu string) []Node { return on(node("n1", has("cpu: "+cpu)), node("n2", has("cpu: "+cpu))) }
	for name, c := range map[string]struct {
		pods  []Pod
		nodes []Node
		left  string
	}{
		"one too many":             {cpus(3, 3, 3), two("4"), "p2"},
		"one host port each":       {[]Pod{pod("a", port("hostPort: 80")), pod("b", port("hostPort: 80"))}, on(node("n1")), "b"},
		"only packing tight works": {cpus(3, 3, 2, 2, 2), two("6"), ""},
		"only spreading works":     {cpus(3, 3, 2, 2, 2, 2), two("7"), ""},
		"the choosy pod goes first": {append(cpus(4), pod("q", asks("cpu: 1"), "nodeSelector: {kubernetes.io/hostname: n1}")),
			two("4"), ""},
		"a preference gives way": {[]Pod{pod("a", asks("cpu: 1")).prefers("n1"), pod("b", asks("cpu: 4"))},
			on(node("n1"), node("n2", has("cpu: 1"))), ""},
		"an unknown preference": {[]Pod{pod("a").prefers("gone")}, two("4"), ""},
		"an unsuitable one":     {[]Pod{pod("a").prefers("n1")}, on(node("n1", cordonIt)), "a"},
	} {
		var left []string
		for _, m := range Place(c.pods, c.nodes) {
			left = append(left, m.Pod.Name)
		}
		if got := strings.Join(left, " "); got != c.left {
			t.Errorf("%s: left over are %q, want %q", name, got, c.left)
		}
	}
}

func TestSelectsLooksAtSelectorsAlone(t *testing.T) {
	n := node("n1", zone("a"), cordonIt, taint("NoExecute")).Node
	for spec, want := range map[string]bool{
		asks("cpu: 99"): true, "nodeName: other": true, requires(zoneKey, "In", "a"): true,
		requires(zoneKey, "In", "b"): false, "nodeSelector: {pool: web}": false, requires(zoneKey, "Odd", "a"): false,
	} {
		if got := Selects(decode[corev1.PodSpec](spec), n); got != want {
			t.Errorf("%s: got %v", spec, got)
		}
	}
}

func TestUntoleratedIsTheFirstThatKeepsPodsOff(t *testing.T) {
	taints := *decode[[]corev1.Taint](`[{key: soft, effect: PreferNoSchedule}, {key: a, value: "5", effect: NoSchedule}, {key: b, effect: NoExecute}]`)
	for tolerations, want := range map[string]string{
		"[]": "a", "[{key: a, operator: Exists}]": "b", "[{operator: Exists, effect: NoExecute}]": "a", "[{operator: Exists}]": "",
		`[{key: a, operator: Gt, value: "4"}]`: "b", `[{key: a, operator: Gt, value: four}]`: "a",
	} {
		if got, found := Untolerated(*decode[[]corev1.Toleration](tolerations), taints); got.Key != want || found != (want != "") {
			t.Errorf("%s: got %q, %v, want %q", tolerations, got.Key, found, want)
		}
	}
}

func TestKeepsZone(t *testing.T) {
	const required = "affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s}]}}"
	const spread = "topologySpreadConstraints: [{topologyKey: %s, whenUnsatisfiable: %s}]"
	for spec, want := range map[string]bool{
		"{}": false,
		fmt.Sprintf(required, "podAffinity", zoneKey):                               true,
		fmt.Sprintf(required, "podAntiAffinity", corev1.LabelFailureDomainBetaZone): true,
		fmt.Sprintf(required, "podAntiAffinity", corev1.LabelHostname):              false,
		fmt.Sprintf(spread, zoneKey, "DoNotSchedule"):                               true,
		fmt.Sprintf(spread, zoneKey, "ScheduleAnyway"):                              false,
		fmt.Sprintf(spread, corev1.LabelHostname, "DoNotSchedule"):                  false,
	} {
		if got := KeepsZone(pod("p", spec).Pod); got != want {
			t.Errorf("%s: got %v", spec, got)
		}
	}
}
