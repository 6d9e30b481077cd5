package plan

import (
	"cmp"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/records"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

var asleep = spec(`{schedule: {timeZone: UTC, shutdownHours: ["Mon:00:00-Tue:00:00"]}}`)

func TestTheCallsThatResizeAPool(t *testing.T) {
	inSteps, native := spec("{updatePolicy: {maxScaleDownPercentage: 30}}"), spec("{updatePolicy: {scaleIn: Native}}")
	released := annotated(v1alpha1.ReleaseAnnotation, "true")
	cases{
		"the template goes first":    {when(size(4), keyPair), "[set scalingGroup.keyPair]; set the size to 4; Updating"},
		"a cut takes the newest":     {when(size(1)), "[drain and remove i-2, i-3]; Updating"},
		"but an unready node first":  {when(size(2), func(s *scene) { s.pool.Nodes[0].NodeStatus = "NotReady" }), "[drain and remove i-1]; Updating"},
		"in steps":                   {when(nodes(9), size(4), inSteps), "[drain and remove i-8, i-9]; drain and remove i-6, i-7; drain and remove i-5; Updating"},
		"also when ACK picks":        {when(nodes(10), size(4), inSteps, native), "[set the size to 7]; set the size to 5; set the size to 4; Updating"},
		"a node with no record":      {when(size(2), func(s *scene) { s.pool.Nodes = s.pool.Nodes[:2] }), "set the size to 2; WaitingForNodes"},
		"shutdown hours go at once":  {when(asleep, inSteps), "[set the size to 0]; Updating"},
		"and leave the pool Ready":   {when(asleep, saved, nodes(0)), "ShutdownHours"},
		"but not while it is paused": {when(asleep, paused), "set the size to 0; Paused"},
		"or observed":                {when(asleep, spec("{mode: Observe}")), "Observing"},
		"a release wakes it first":   {when(asleep, saved, nodes(0), released), "[set the size to 3]; Updating"},
		"and then lets go":           {when(asleep, saved, released), "[remove the owner tag]; Updating"},
	}.checkPools(t)
}

func TestASpecThatCannotBeAppliedIsNamedAndNothingIsSent(t *testing.T) {
	perVCPU := spec("{diskSizes: {systemDisk: {baseGiB: 50, perVCPUGiB: 10}}}")
	created := func(changes ...change) []change { return append(when(unseen, gone), changes...) }
	pattern := func(bounds string) change {
		return spec("{scalingGroup: {instanceTypes: null, instancePatterns: [{instanceFamilyLevel: EnterpriseLevel, " + bounds + "}]}}")
	}
	for _, c := range []struct {
		changes      []change
		reason, text string
	}{
		{when(spec("{scalingGroup: {desiredSize: null}, autoScaling: {enable: true}}")), v1alpha1.ReasonInvalidSpec, "Set autoScaling.maxInstances"},
		{when(cloud("{auto_scaling: {enable: true, min_instances: 2, max_instances: 9}, scaling_group: {desired_size: null}}")), v1alpha1.ReasonInvalidSpec, "Set autoScaling.enable to false"},
		{when(spec("{updatePolicy: {rollOn: [scalingGroup.imageId]}}")), v1alpha1.ReasonInvalidSpec, `rollOn names "scalingGroup.imageId"`},
		{when(asleep, subscriptions), v1alpha1.ReasonInvalidSchedule, "shutdownHours and sizes are refused"},
		{when(asleep, func(s *scene) { s.pool.OperatorNode = "node-2" }), v1alpha1.ReasonInvalidSchedule, "sizes of 0 are refused"},
		{created(perVCPU, spec("{scalingGroup: {systemDiskSize: 120}}")), v1alpha1.ReasonInvalidSpec, "scalingGroup.systemDiskSize is also given by spec.diskSizes"},
		{created(spec("{diskSizes: {dataDisks: [{index: 0, baseGiB: 40}]}}")), v1alpha1.ReasonInvalidSpec, "dataDisks[0], which is not declared"},
		{created(perVCPU, spec("{diskSizes: {systemDisk: {perVCPUGiB: 65536}}}")), v1alpha1.ReasonInvalidSpec, "50 + 65536 × 4 vCPU = 262194 GiB"},
		{created(perVCPU, spec("{scalingGroup: {instanceTypes: [smlal]}}")), v1alpha1.ReasonInstanceSizeUnknown, "smlal"},
		{created(limit(20), pattern("maxMemorySize: 16")), v1alpha1.ReasonInstanceSizeUnknown, "maxCPUCores"},
		{created(limit(20), pattern("maxCPUCores: 8")), v1alpha1.ReasonLimitExceeded, "(3 nodes + 1 surge) × 8 vCPU"},
	} {
		decided := newScene(c.changes...).planPool()
		if stall := cmp.Or(decided.Stalls()...); stall == nil || stall.Reason != c.reason || !strings.Contains(stall.Message, c.text) || decided.Next != nil {
			t.Errorf("got %s with %v, want only %s with %q", verdict(decided.Plan, decided.Status.Conditions), stall, c.reason, c.text)
		}
	}
}

func TestAFirstClaimOnTheLimitsAsksForTheNodes(t *testing.T) {
	snapshot := func(s *scene) { s.Fresh, s.pool.NodesRead, s.pool.Nodes = false, false, nil }
	for needs, changes := range map[Needs][]change{NeedsFresh: when(saved, limit(40), snapshot), 0: when(limit(40), saved, snapshot)} {
		if got := newScene(changes...).planPool().Needs; got != needs {
			t.Errorf("it needs %b, want %b", got, needs)
		}
	}
}

func TestAFailedRollStallsItsPoolOnlyWhileNodesAreOutdated(t *testing.T) {
	failed := func(s *scene) {
		once := ownRoll(s.pool.Pool, v1alpha1.TriggerTemplateChange, "1", "")
		progress := roll.Progress{Name: once.Name, StartedAt: noon, Outcome: &roll.Outcome{At: noon, Reason: roll.ReasonNodesNotReady}}
		once.Status.Records = records.Set{Progress: progress}.Encode(once, "np1")
		s.pool.Rolls, s.Fresh, s.pool.NodesRead, s.pool.Nodes = []*v1alpha1.NodeRoll{once}, false, false, nil
	}
	onChange := spec("{updatePolicy: {roll: OnChange}}")
	cases{
		"as last counted": {when(onChange, saved, failed, status("{outdatedNodes: 3}")), "RollStalled"},
		"after a revert":  {when(onChange, saved, failed), "Ready"},
	}.checkPools(t)
}
