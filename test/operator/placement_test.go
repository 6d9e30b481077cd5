package operator

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/internal/placement"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/sample"
)

// trialKey is a label and a taint. It keeps a trial's pods on the trial's nodes, and every other pod off them.
const trialKey = "test.poolkeeper.dev/trial"

// A trial is a few random nodes with their residents, and one random pod for the scheduler to place on them.
type trial struct {
	t         *testing.T
	client    client.Client
	random    *rand.Rand
	namespace string
	name      string
	nodes     []placement.Node
	pod       placement.Pod
}

func (x *trial) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatalf("%s: %v", x.name, err)
	}
}

func (x *trial) pick(options ...string) string { return options[x.random.IntN(len(options))] }

// rarely returns one of the options once in so many times, and otherwise nothing.
func (x *trial) rarely(times int, options ...string) string {
	if x.random.IntN(times) > 0 {
		return ""
	}
	return x.pick(options...)
}

func (x *trial) create(object client.Object, format string, args ...any) {
	x.t.Helper()
	x.must(yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object))
	x.must(x.client.Create(x.t.Context(), object))
}

// remove deletes an object once the test is over, with no kubelet or controller to wait for.
func (x *trial) remove(object client.Object) {
	x.t.Cleanup(func() {
		x.must(client.IgnoreNotFound(x.client.Delete(context.Background(), object, client.GracePeriodSeconds(0))))
	})
}

// containers is the part of a pod's spec that takes room.
func (x *trial) containers() string {
	const small = "{name: i, image: i, %s resources: {requests: {cpu: %s}}}"
	gpu := x.rarely(6, "nvidia.com/gpu: 1")
	return fmt.Sprintf("containers: [{name: c, image: c, ports: [%s], resources: {requests: {cpu: %s, memory: %s, %s}, limits: {%s}}}], initContainers: [%s]",
		x.rarely(2, "{containerPort: 80, hostPort: 80}", "{containerPort: 80, hostPort: 80, hostIP: 192.0.2.1}", "{containerPort: 80, hostPort: 80, protocol: UDP}"),
		x.pick("0", "500m", "1", "2"), x.pick("0", "1Gi", "3Gi", "4Gi"), x.rarely(5, "ephemeral-storage: 6Gi"), gpu,
		x.rarely(4, fmt.Sprintf(small, "", "3"), fmt.Sprintf(small, "restartPolicy: Always,", "1")))
}

func (x *trial) addNode() {
	name := fmt.Sprintf("%s-%d", x.name, len(x.nodes))
	node := placement.Node{Node: &corev1.Node{}}
	x.create(node.Node, `{metadata: {name: %[1]s, labels: {%[2]s: %[3]s, kubernetes.io/hostname: %[1]s, disk: %[4]s, %[5]s}},
		spec: {%[6]s taints: [{key: %[2]s, effect: NoSchedule}, %[7]s]},
		status: {allocatable: {cpu: %[8]s, memory: %[9]s, pods: %[10]s, nvidia.com/gpu: %[11]s, ephemeral-storage: %[12]s}}}`,
		name, trialKey, x.name, x.pick("ssd", "hdd"),
		x.pick(corev1.LabelTopologyZone+": a", corev1.LabelTopologyZone+": b", corev1.LabelFailureDomainBetaZone+": a", ""),
		x.rarely(8, "unschedulable: true,"), x.rarely(4, "{key: k, effect: NoSchedule}", "{key: k, effect: NoExecute}", "{key: k, effect: PreferNoSchedule}"),
		x.pick("2", "4", "4"), x.pick("4Gi", "6Gi"), x.pick("2", "9", "9"), x.pick("0", "1"), x.pick("5Gi", "10Gi"))
	x.remove(node.Node)
	// The API server taints a new node as not ready, and no controller is there to lift that.
	ready := node.DeepCopy()
	ready.Spec.Taints = slices.DeleteFunc(ready.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
	x.must(x.client.Patch(x.t.Context(), ready, client.MergeFrom(node.Node)))
	node.Node = ready

	for i := range x.random.IntN(3) {
		pod := &corev1.Pod{}
		x.create(pod, "{metadata: {namespace: %s, name: %s-%d}, spec: {nodeName: %[2]s, %[4]s}}", x.namespace, name, i, x.containers())
		x.remove(pod)
		if phase := x.rarely(5, "Succeeded", "Failed"); phase != "" {
			pod.Status.Phase = corev1.PodPhase(phase)
			x.must(x.client.Status().Update(x.t.Context(), pod))
		}
		node.Pods = append(node.Pods, pod)
	}
	x.nodes = append(x.nodes, node)
}

func nodeTerm(key, operator, value string) string {
	return fmt.Sprintf("{matchExpressions: [{key: %s, operator: %s, values: [%s]}]}", key, operator, value)
}

func (x *trial) addVolume() {
	var label, affinity string
	const required = "nodeAffinity: {required: {nodeSelectorTerms: [%s]}}"
	switch x.random.IntN(3) {
	case 0:
		label = x.pick(corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone) + ": " + x.pick("a", "b", "a__c")
	case 1:
		affinity = fmt.Sprintf(required, nodeTerm(corev1.LabelTopologyZone, "In", x.pick("a", "b")))
	default:
		affinity = fmt.Sprintf(required, nodeTerm(corev1.LabelHostname, "In", x.name+x.pick("-0", "-1", "-gone")))
	}
	// A volume that names a waiting claim is bound at once. Other ways wait for the binder's next round.
	claim, volume := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	x.create(claim, `{metadata: {namespace: %s, name: %s},
		spec: {storageClassName: %[2]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, x.namespace, x.name)
	x.create(volume, `{metadata: {name: %[1]s, labels: {%[2]s}}, spec: {storageClassName: %[1]s, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
		csi: {driver: disk.example.com, volumeHandle: %[1]s}, claimRef: {namespace: %[3]s, name: %[1]s, uid: %[4]q}, %[5]s}}`,
		x.name, label, x.namespace, claim.UID, affinity)
	x.remove(volume)
	testenv.Eventually(x.t, func() error {
		if x.must(x.client.Get(x.t.Context(), client.ObjectKeyFromObject(claim), claim)); claim.Status.Phase != corev1.ClaimBound {
			return fmt.Errorf("the claim %s is %s", claim.Name, claim.Status.Phase)
		}
		return nil
	})
	x.pod.Volumes = append(x.pod.Volumes, volume)
}

func (x *trial) addPod() {
	var claim string
	if len(x.pod.Volumes) > 0 {
		claim = "{name: data, persistentVolumeClaim: {claimName: " + x.name + "}}"
	}
	const required = "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}"
	x.pod.Pod = &corev1.Pod{}
	x.create(x.pod.Pod, `{metadata: {namespace: %[1]s, name: %[2]s}, spec: {nodeSelector: {%[3]s: %[2]s, %[4]s},
		tolerations: [{key: %[3]s, operator: Exists}, %[5]s], affinity: {%[6]s}, volumes: [%[7]s], %[8]s}}`,
		x.namespace, x.name, trialKey, x.rarely(6, "disk: ssd"),
		x.rarely(4, "{key: k, operator: Exists}", "{key: k, effect: NoExecute}", "{key: node.kubernetes.io/unschedulable, operator: Exists}"),
		x.rarely(4, fmt.Sprintf(required, nodeTerm(corev1.LabelTopologyZone, "In", "a")), fmt.Sprintf(required, nodeTerm(corev1.LabelTopologyZone, "NotIn", "a")),
			fmt.Sprintf(required, nodeTerm(corev1.LabelTopologyZone, "In", "b")+","+nodeTerm("disk", "In", "ssd"))),
		claim, x.containers())
	x.remove(x.pod.Pod)
}

// volumeUnseen matches the refusals of a scheduler that has yet to hear of a claim, its volume or their binding.
var volumeUnseen = regexp.MustCompile("not found|unbound|non-existent")

// agrees fails until the scheduler has reached the predicted verdict.
func (x *trial) agrees(misfits []placement.Misfit) error {
	var pod corev1.Pod
	x.must(x.client.Get(x.t.Context(), client.ObjectKeyFromObject(x.pod.Pod), &pod))
	refusal := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	switch bound := slices.IndexFunc(x.nodes, func(n placement.Node) bool { return n.Name == pod.Spec.NodeName }); {
	case bound >= 0 && len(placement.Place([]placement.Pod{x.pod}, x.nodes[bound:bound+1])) > 0:
		x.t.Fatalf("%s was bound to %s, which was predicted not to take it", x.name, pod.Spec.NodeName)
	case bound >= 0, refusal >= 0 && len(misfits) > 0 && !volumeUnseen.MatchString(pod.Status.Conditions[refusal].Message):
		return nil
	case refusal >= 0:
		// The scheduler may not have heard of a node or a volume yet, and can take minutes to try the same pod again.
		x.must(x.client.Delete(x.t.Context(), &pod))
		x.must(x.client.Create(x.t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, Spec: pod.Spec}))
	}
	return fmt.Errorf("%s has %d misfits, and the scheduler says %v", x.name, len(misfits), pod.Status.Conditions)
}

func TestThePredictionAgreesWithTheScheduler(t *testing.T) {
	t.Parallel()
	c := scheduling(t).Client
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "placement-"}}
	if err := c.Create(t.Context(), namespace); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, func() error {
		return c.Get(t.Context(), client.ObjectKey{Namespace: namespace.Name, Name: "default"}, &corev1.ServiceAccount{})
	})

	// Trials run in groups, so that the tests beside this one never see many more nodes than their own.
	const group = 30
	causes := map[string]int{}
	for first := range sample.Seeds(uint64(12)) {
		agreed := t.Run(fmt.Sprint(first), func(t *testing.T) {
			var trials []*trial
			for i := range uint64(group) {
				seed := first*group + i
				x := &trial{t: t, client: c, random: rand.New(rand.NewPCG(seed, 0)), namespace: namespace.Name, name: fmt.Sprint(namespace.Name, "-", seed)}
				for range 1 + x.random.IntN(2) {
					x.addNode()
				}
				if x.random.IntN(3) == 0 {
					x.addVolume()
				}
				trials = append(trials, x)
			}
			// The scheduler learns of pods in order, so it knows every resident before it tries a pod.
			for _, x := range trials {
				x.addPod()
			}
			for _, x := range trials {
				misfits := placement.Place([]placement.Pod{x.pod}, x.nodes)
				testenv.Eventually(t, func() error { return x.agrees(misfits) })
				if len(misfits) == 0 {
					causes["it fits"]++
				} else {
					causes[misfits[0].Why]++
				}
			}
		})
		if !agreed {
			return
		}
	}
	for _, cause := range []string{
		"it fits", "is cordoned", "does not tolerate", "no other node has", "must run in the zone", "is in the zone", "is tied to nodes",
		"free cpu", "free memory", "free ephemeral-storage", "free nvidia.com/gpu", "one more pod", "host port",
	} {
		count := 0
		for why, n := range causes {
			if strings.Contains(why, cause) {
				count += n
			}
		}
		if t.Logf("%3d %s", count, cause); count == 0 {
			t.Errorf("no trial ended with %q", cause)
		}
	}
}
