package operator

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/catalog"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/spoil"
)

var (
	spoilSeed = flag.Uint64("spoil-seed", 1, "picks the further moments at which a value is spoilt")
	spoilAll  = flag.Bool("spoil-all", false, "spoil every value at every moment")
)

// spoilShare is the chance that a value which has been spoilt before is spoilt again at a later moment.
const spoilShare = 0.01

// TestASpoiltReplyCausesNoWrongWrite tells the life of a fleet. At each new decision in it, it spoils the values of ACK's
// replies one at a time, and compares what the operator would do with what it does on the true replies. Each value is
// spoilt in each way at the first moment that has it, and at a seeded share of the later ones.
func TestASpoiltReplyCausesNoWrongWrite(t *testing.T) {
	t.Parallel()
	switches := catalog.Willing
	switches.AllNodesSayAttached, switches.KubeletComponentShown = true, true
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{Switches: switches, CreateAnyVersion: true}})
	s := &spoiler{Rig: r, dice: rand.New(rand.NewPCG(*spoilSeed, 0)), tried: map[string]bool{}, decided: map[string]bool{}, faults: map[string]bool{}}

	cluster := []string{`{kubernetesVersion: "1.33", resourceLimits: {maxVCPU: 200}, deletionProtection: true, tags: {team: web}, extraSANs: [api.example.com],
		timezone: UTC, rrsaConfig: {enabled: true}, encryptionProviderKey: key-1, endpointPublicAccess: true,
		maintenanceWindow: {enable: true, maintenanceTime: "03:00:00Z", duration: 5h, weeklyPeriod: Monday},
		controlPlaneLogComponents: [apiserver], controlPlaneLogTTL: 7, auditLogConfig: {enabled: true},
		addons: [{name: ingress, version: v1.0.0, config: {replicas: 2}}], autoscaler: {scalerType: cluster-autoscaler, expander: random}}`}
	web := []string{"kubernetesVersion: Cluster", "scalingGroup: {desiredSize: 3}", "updatePolicy: {rollSettings: {drain: ACK, batchSizePercentage: 50}}"}
	for _, group := range catalog.Mutable {
		if slices.Contains([]string{"plain", "nodes", "spot", "managed"}, group.Name) {
			web = append(web, group.Context)
			for _, f := range group.Fields {
				if !slices.Contains([]string{"name", "kubernetesConfig.unschedulable", catalog.Unstored}, f.Path) {
					web = append(web, catalog.Overlay(f.Path, f.First))
				}
			}
		}
	}
	editWeb := func(overlay string) { web = append(web, overlay); r.Apply(rig.PoolYAML("web", web...)) }
	editCluster := func(overlay string) { cluster = append(cluster, overlay); r.Apply(rig.ClusterYAML("prod", cluster...)) }
	ready := func() error { return r.Has(v1alpha1.ConditionReady) }

	r.Apply(rig.ClusterYAML("prod", cluster...), rig.PoolYAML("web", web...), sized("api", 1, "kubernetesVersion: Cluster"))
	r.AwaitReady()
	legacy, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: r.Cluster("prod").Status.ClusterID, Body: `{"nodepool_info": {"name": "legacy"}}`, Nodes: 1})
	r.Must(err)
	s.follow("rest", ready)
	s.checkExport()

	restored := freeze(r, "web", "api")
	restored.pools[0].Status = v1alpha1.NodePoolStatus{}
	s.examine("a pool that is restored without status", restored)
	restored = freeze(r)
	restored.cluster.Status = v1alpha1.ManagedClusterStatus{}
	s.examine("a cluster that is restored without status", restored)

	editWeb(`{management: {autoVulFix: false}, scalingGroup: {tags: {team: shop}}, kubernetesConfig: {labels: {tier: shop}}, nodeConfig: {kubeletConfiguration: {maxPods: 64}}}`)
	s.follow("an edit", ready)
	editWeb(`scalingGroup: {desiredSize: 2}`)
	s.follow("a cut", ready)
	editWeb(`{scalingGroup: {imageID: m-2}, updatePolicy: {roll: OnChange}}`)
	s.follow("a roll", ready)
	editWeb(`{scalingGroup: {desiredSize: null}, autoScaling: {enable: true, minInstances: 2, maxInstances: 4}}`)
	s.follow("autoscaling", ready)
	editWeb(`autoScaling: {maxInstances: 45}`)
	s.follow("growth past the limit", func() error { return r.Has(v1alpha1.ConditionStalled, "web") })
	editWeb(`autoScaling: {maxInstances: 4}`)
	editCluster(`{maintenanceWindow: {duration: 6h}, tags: {team: shop}, addons: [{name: ingress, version: v1.0.0, config: {replicas: 3}}]}`)
	s.follow("an edit of the cluster", ready)
	editCluster(`kubernetesVersion: "1.34"`)
	s.follow("an upgrade", ready)

	r.Delete(rig.PoolYAML("web"))
	s.follow("a deletion under protection", func() error { return r.Has(v1alpha1.ConditionStalled, "web") })
	editCluster(`deletionProtection: false`)
	s.follow("a deletion", func() error { return gone(r.Pool("web")) })
	r.Delete(rig.PoolYAML("api"), rig.ClusterYAML("prod"))
	r.AwaitGone("api")
	s.follow("a deletion that would take an undeclared pool", func() error { return r.Has(v1alpha1.ConditionStalled, "prod") })
	r.Must(r.Sim.DeletePool(legacy))
	s.follow("the cluster's deletion", func() error { return gone(r.Cluster("prod")) })

	t.Logf("spoilt %d kinds of value %d times, at %d moments; %d plans differed", len(s.tried), s.spoilt, s.moments, s.differed)
	for _, action := range []string{"DescribeClusterDetail", "DescribeClustersForRegion", "DescribeClusterNodePools", "DescribeClusterNodePoolDetail", "DescribeClusterNodes",
		"DescribeTaskInfo", "DescribeKubernetesVersionMetadata", "GetClusterAddonInstance", "CheckControlPlaneLogEnable", "GetClusterAuditProject", "DescribeInstanceTypes", "DescribeScalingInstances"} {
		if !s.tried[action] {
			t.Errorf("no reply of %s was spoilt", action)
		}
	}
}

func gone[T any](object *T) error {
	if object != nil {
		return fmt.Errorf("the %T is still there", object)
	}
	return nil
}

type spoiler struct {
	*rig.Rig
	dice *rand.Rand
	// tried holds the kinds of spoiling so far and their actions, decided the decisions, and faults what has been reported.
	tried, decided, faults    map[string]bool
	spoilt, moments, differed int
}

// follow runs the operator until done, and examines each moment at which it is about to decide something new.
func (s *spoiler) follow(story string, done func() error) {
	s.T.Helper()
	s.Until(func() error {
		if m := freeze(s.Rig, "web", "api"); m.cluster != nil {
			s.examine(story, m)
		}
		return done()
	})
}

func (s *spoiler) examine(story string, m *moment) {
	// The bystander always has an edit to make, which shows whether it goes on.
	for _, pool := range m.pools {
		if pool.Name == "api" {
			pool.Generation++
			pool.Spec.KubernetesConfig.Labels = map[string]v1alpha1.LabelValue{"edited": "yes"}
		}
	}
	truth := m.decide(nil)
	for _, name := range []string{"prod", "web"} {
		story += "; " + name + " " + truth[name].summary()
	}
	if s.decided[story] {
		return
	}
	s.decided[story] = true
	s.moments++
	for _, spoiling := range m.spoilings() {
		if !s.due(spoiling) {
			continue
		}
		for name, got := range m.decide(spoiling.edit) {
			if !got.sameAs(truth[name]) {
				s.differed++
				s.report(story, spoiling, name, m.judge(spoiling, name, truth[name], got), got)
			}
		}
	}
}

// due picks a value that is new, a weighty one of another type, and a share of the others. Under -short it picks only that share.
func (s *spoiler) due(spoiling spoiling) bool {
	kind, drawn := spoiling.kind(), s.dice.Float64() < spoilShare
	always := !s.tried[kind] || spoiling.path.Weighty() && spoiling.way == spoil.WrongType
	if !drawn && !*spoilAll && s.tried[spoiling.action] && (testing.Short() || !always) {
		return false
	}
	s.tried[kind], s.tried[spoiling.action] = true, true
	s.spoilt++
	return true
}

func (s *spoiler) report(story string, spoiling spoiling, name, fault string, got verdict) {
	if key := spoiling.kind() + name + fault; fault != "" && !s.faults[key] {
		s.faults[key] = true
		s.T.Errorf("%s\n\twith %s, %s %s\n\t%s", story, spoiling, name, fault, got.summary())
	}
}

func (v verdict) ready() bool {
	return meta.IsStatusConditionTrue(v.status.Conditions, v1alpha1.ConditionReady)
}

func (v verdict) summary() (text string) {
	if ready := meta.FindStatusCondition(v.status.Conditions, v1alpha1.ConditionReady); ready != nil {
		text = "is " + ready.Reason
	}
	if v.Next != nil {
		text += " and would call " + v.Next.Request.Action
	}
	for _, move := range v.Rolls {
		if batch := move.Progress.Batch; batch != nil {
			text += " in the stage " + string(batch.Stage)
		}
	}
	return text
}

// keepsItsRoom reports whether the pool switches to autoscaling within the nodes that it has, as the limits cannot allow it more.
func (v verdict) keepsItsRoom() bool {
	return v.Next.Disturbs == 0 && len(v.Stalls()) > 0 && slices.ContainsFunc(v.Next.Changes, func(c fields.Change) bool { return c.Path == fields.PathAutoScalingEnable })
}

func (v verdict) request() string {
	if v.Next == nil {
		return ""
	}
	text, _ := json.Marshal(v.Next.Request) // the client sends it as JSON too
	return string(text)
}

func (v verdict) sameAs(other verdict) bool {
	sameRoll := func(a, b plan.RollMove) bool { return reflect.DeepEqual(a.Progress, b.Progress) }
	return v.request() == other.request() && len(v.Due()) == len(other.Due()) && v.ready() == other.ready() && v.Finished == other.Finished &&
		slices.EqualFunc(v.Rolls, other.Rolls, sameRoll)
}

// judge says what is wrong with a verdict that differs from the true one; nothing if it only holds back, and says why.
func (m *moment) judge(spoiling spoiling, name string, truth, got verdict) string {
	// Null and no key are also how ACK says that a setting is unset, and the cure for that is to send the declared value.
	unset := spoiling.way != spoil.WrongType
	// The limits rest on the other pools' bounds too, so a reply about one of those can narrow this pool's.
	heldToItsRoom := got.Next != nil && got.keepsItsRoom() && spoiling.about != m.poolID(name) && truth.Next != nil
	switch {
	case got.Next != nil && !slices.ContainsFunc(truth.Calls(), func(call plan.Action) bool { return partOf(*got.Next, call) }) &&
		!(unset && setsDeclared(*got.Next)) && !got.keepsItsRoom() && !m.emptiesAlike(name, truth, got):
		return "makes a call that it otherwise would not: " + got.Next.Summary
	case slices.ContainsFunc(got.Due(), func(a plan.Action) bool {
		return !a.IsCall() && !slices.ContainsFunc(truth.Due(), func(b plan.Action) bool { return a.Summary == b.Summary })
	}):
		return "writes to Kubernetes what it otherwise would not"
	case got.Next != nil && got.Next.Disturbs&plan.AddsNodes != 0 && strings.Contains(truth.said, v1alpha1.ReasonLimitExceeded) && !m.keepsItsMaximum(name, got):
		return "grows past the limit"
	case got.Next != nil && got.request() != truth.request() && slices.Contains([]string{"tags", "auto_scaling", "enable"}, spoiling.path[len(spoiling.path)-1]) &&
		slices.ContainsFunc(got.Next.Changes, func(c fields.Change) bool {
			return c.Path == fields.OwnerPath || (strings.HasPrefix(c.Path, "autoScaling.") && !heldToItsRoom)
		}) && !slices.ContainsFunc(truth.Calls(), func(call plan.Action) bool { return call.Key() == got.Next.Key() }):
		return "rewrites its owner tag or its autoscaling"
	case got.Finished && !truth.Finished:
		return "finishes its deletion too soon"
	case got.ready() && !truth.ready() && !m.wasReady(name) && !unset:
		return "becomes Ready too soon"
	}
	for i, move := range got.Rolls {
		if stored := m.progressOf(name, move); !sameStep(move.Progress, truth.Rolls[i].Progress) && !sameStep(move.Progress, stored) && !unset {
			return "takes its roll another way"
		} else if move.Progress.Outcome != nil && truth.Rolls[i].Progress.Outcome == nil {
			return "ends its roll too soon"
		}
	}
	if name == "api" && spoiling.about != m.poolID("api") && len(truth.Calls()) > 0 && truth.Next != nil && truth.Next.Request.Action == modifyPool && got.request() != truth.request() &&
		!(spoiling.action == "DescribeTaskInfo" && truth.status.Task != nil) {
		return "is held up by a reply that is not its own"
	}
	if !unset && len(spoiling.keys()) > 0 && !slices.ContainsFunc(spoiling.keys(), func(key string) bool { return strings.Contains(got.said, key) }) {
		return "does not name the key"
	}
	return ""
}

// keepsItsMaximum reports whether a call leaves an autoscaled pool the maximum that it has, which is what the limits count.
func (m *moment) keepsItsMaximum(name string, got verdict) bool {
	sent, stored := acksim.Document(got.request()), m.CloudPool(name).Stored
	return stored.Get("auto_scaling.enable") == "true" && sent.Get("Body.auto_scaling.enable") == "true" &&
		sent.Get("Body.auto_scaling.max_instances") == stored.Get("auto_scaling.max_instances")
}

// emptiesAlike reports whether both verdicts turn the autoscaling of a deleted pool off, whose other settings no longer matter.
func (m *moment) emptiesAlike(name string, truth, got verdict) bool {
	return name != "prod" && m.Pool(name).DeletionTimestamp != nil && truth.Next != nil && truth.Next.Request.Action == modifyPool && truth.Next.Key() == got.Next.Key()
}

func (m *moment) poolID(name string) string {
	return m.pools[slices.IndexFunc(m.pools, func(pool *v1alpha1.NodePool) bool { return pool.Name == name })].Status.NodePoolID
}

// wasReady reports whether status said Ready already, which it keeps saying through a short failure to read.
func (m *moment) wasReady(name string) bool { return m.Has(v1alpha1.ConditionReady, name) == nil }

func (m *moment) progressOf(name string, move plan.RollMove) roll.Progress {
	for _, entry := range plan.RollQueue(plan.PoolInput{Input: plan.Input{Now: m.Clock.Now()}, PoolState: plan.PoolState{Pool: m.Pool(name), Rolls: m.rolls}}) {
		if entry.Roll == move.Roll {
			return entry.Progress
		}
	}
	return roll.Progress{}
}

func sameStep(a, b roll.Progress) bool {
	if a.Batch == nil || b.Batch == nil {
		return a.Batch == b.Batch && a.Replaced == b.Replaced && a.Started() == b.Started()
	}
	return a.Replaced == b.Replaced && a.Batch.Stage == b.Batch.Stage && slices.Equal(a.Batch.Nodes, b.Batch.Nodes) && slices.Equal(a.Batch.Removing, b.Batch.Removing)
}

// partOf reports whether a call is the other, or the other without some keys. A section that ACK replaces must be whole.
func partOf(part, whole plan.Action) bool {
	a, b := part.Request, whole.Request
	return a.Action == b.Action && slices.Equal(a.Path, b.Path) && reflect.DeepEqual(a.Query, b.Query) && within(asJSON(a.Body), asJSON(b.Body), true)
}

func asJSON(body any) (value any) {
	text, _ := json.Marshal(body) // the client sends it as JSON too
	_ = json.Unmarshal(text, &value)
	return value
}

func within(part, whole any, mayLack bool) bool {
	members, isObject := part.(map[string]any)
	if !isObject || !mayLack {
		return reflect.DeepEqual(part, whole)
	}
	all, _ := whole.(map[string]any)
	for key, value := range members {
		if !within(value, all[key], slices.Contains([]string{"scaling_group", "kubernetes_config", "nodepool_info"}, key)) {
			return false
		}
	}
	return true
}

// setsDeclared reports whether a call only sends settings, and so neither makes, removes nor upgrades anything.
func setsDeclared(call plan.Action) bool {
	return call.Intent == nil && call.Impact.Added+call.Impact.Removed+call.Impact.Replaced == 0 && len(call.Changes) > 0 &&
		!strings.HasPrefix(call.Request.Action, "Upgrade") && !strings.HasPrefix(call.Request.Action, "Delete") && !strings.HasPrefix(call.Request.Action, "UnInstall") &&
		!slices.ContainsFunc(call.Changes, func(change fields.Change) bool { return change.Call == "" })
}
