package plan

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/records"
)

// wantStorable checks a status as the API server would, and that it can be read back.
func wantStorable[S any](t *testing.T, status S, conditions []metav1.Condition) {
	text, err := json.Marshal(status)
	if err == nil {
		err = json.Unmarshal(text, new(S))
	}
	if refusals := validation.ValidateConditions(conditions, field.NewPath("conditions")); err != nil || len(refusals) > 0 {
		t.Fatalf("the status cannot be stored: %v %v", err, refusals)
	}
}

// The annotation goes on a pool of two nodes, on its cluster and on its roll, none of which has records yet.
func FuzzNoAnnotationBreaksAPass(f *testing.F) {
	const started = `{"name":"once","startedAt":"2025-12-31T23:00:00Z","poolSize":2,"cutoff":{"ids":["i-1","i-2"]},`
	for _, seed := range [][2]string{
		{v1alpha1.PausedAnnotation, "\xff"}, {v1alpha1.ReleaseAnnotation, "Yes"}, {v1alpha1.TakeOverAnnotation, "a/b/c"}, {v1alpha1.ReconcileRequestedAnnotation, "now"},
		{v1alpha1.OverrideAnnotation, `{"size":3,"until":"9999-12-31T23:59:59Z"}`}, {v1alpha1.OverrideAnnotation, `{"size":3,"until":"9999-12-31T23:59:59-08:00"}`},
		{v1alpha1.UsualSizeAnnotation, `{"desiredSize":-5}`}, {v1alpha1.UsualSizeAnnotation, `{"minInstances":0,"maxInstances":1}`},
		{v1alpha1.AppliedAnnotation, `{"version":1,"values":{"kubernetesVersion":"9.99"}}`},
		{v1alpha1.TaskRunsAnnotation, `{"a":{"timing":"@hourly UTC","since":"2025-12-01T00:00:00Z","missed":"2025-12-02T00:00:00Z"}}`},
		{v1alpha1.TemplateAnnotation, `{"version":1,"revision":1,"edits":[{"from":{"a":"b"},"before":{"ids":["i-1"]},"reimaged":["i-1"],"unlisted":1}]}`},
		{v1alpha1.TemplateAnnotation, `{"version":2,"pending":{"a":{"to":"b"}},"edits":[{"from":{"a":"b"}}],"places":[{"made":0,"nodes":"AAAAAAAA"}]}`},
		{v1alpha1.RollProgressAnnotation, started + `"batches":1,"batch":{"stage":"Draining","nodes":["i-1"],"removing":["i-3"],"size":1,"surge":1,"base":{"desired":2}}}`},
		{v1alpha1.RollProgressAnnotation, started + `"batch":{"stage":"Returning","size":1,"surge":-1}}`},
		{v1alpha1.RollProgressAnnotation, started + `"outcome":{"at":"2026-01-01T00:00:00Z","reason":"DrainTimedOut","blockers":[{"node":"a"}]}}`},
	} {
		f.Add(seed[0], seed[1], false)
		f.Add(seed[0], seed[1], true)
	}
	f.Fuzz(func(t *testing.T, key, value string, reimage bool) {
		forCluster, in := upgradeCase{current: "1.32.7", floor: "1.32", poolFloor: v1alpha1.FollowCluster}.inputs()
		once := &v1alpha1.NodeRoll{ObjectMeta: metav1.ObjectMeta{Name: "once"}}
		if once.Spec.Drain = v1alpha1.DrainACK; reimage {
			once.Spec.Strategy = v1alpha1.RollReimage
		}
		in.Pool.Spec.Schedule = &v1alpha1.Schedule{TimeZone: "UTC", Tasks: []v1alpha1.ScheduledTask{{Name: "a", Cron: "@hourly", Action: v1alpha1.TaskRoll}}}
		in.Rolls, in.Found.ScalingGroup.DesiredSize = []*v1alpha1.NodeRoll{once}, new(int32(2))
		in.Nodes, in.NodesRead = []wire.Node{{InstanceID: "i-1"}, {InstanceID: "i-2"}}, true
		for _, object := range []metav1.Object{in.Cluster, in.Pool, once} {
			object.SetAnnotations(map[string]string{key: value})
		}

		cluster := Cluster(forCluster).Status
		wantStorable(t, cluster, cluster.Conditions)
		for range 3 {
			decided := Pool(in)
			in.Pool.Status, once.Status, in.Now = decided.Status, decided.Rolls[0].Status, in.Now.Add(20*time.Minute)
			wantStorable(t, decided.Status, decided.Status.Conditions)
			wantStorable(t, once.Status, once.Status.Conditions)
			if s := once.Status; min(*decided.Status.DesiredNodes, s.Batch, s.Batches, s.TotalNodes, s.ReplacedNodes) < 0 {
				t.Fatalf("a count is negative: %+v %+v", decided.Status, s)
			}
			if version := decided.Status.KubernetesVersion; version == "9.99" {
				t.Fatalf("the pool claims the version %s", version)
			}
			if read := records.Read(in.Pool, "", in.Now); len(read.Rejected) > 0 {
				t.Fatalf("the pool's own records are rejected: %v", read.Rejected)
			}
		}
	})
}
