package operator

import (
	"encoding/json"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var perVCPU = []string{"scalingGroup: {systemDiskSize: null}", "diskSizes: {systemDisk: {baseGiB: 50, perVCPUGiB: 20}}"}

func TestDiskSizesFollowTheLargestInstanceType(t *testing.T) {
	s := newLimitSite(t, "")
	web := func(names string) string {
		return sized("web", 1, append(perVCPU, ofTypes(names),
			"scalingGroup: {dataDisks: [{category: cloud_essd, size: 40}, {category: cloud_essd}]}",
			"diskSizes: {dataDisks: [{index: 1, baseGiB: 100, perVCPUGiB: 5}]}")...)
	}
	expect := func(system, data int) {
		t.Helper()
		s.AwaitReady()
		s.expectField("web", "scaling_group.system_disk_size", system)
		var disks []struct{ Size int }
		s.Must(json.Unmarshal([]byte(s.CloudPool("web").Describe.Get("scaling_group.data_disks")), &disks))
		if len(disks) != 2 || disks[0].Size != 40 || disks[1].Size != data {
			t.Fatalf("the data disks are %v, want 40 and %d", disks, data)
		}
	}
	s.Apply(web("ecs.g7.large"))
	expect(90, 110)
	s.Apply(web("ecs.g7.large, ecs.c7.4xlarge, ecs.r7.xlarge"))
	if writes := s.Writes(func() { expect(370, 180) }); len(writes) != 1 {
		t.Errorf("the types and their disks took the writes %v", rig.Actions(writes))
	}
	s.AssertAtRest()

	// With no answer from ECS, the sizes stay as they are.
	s.Sim.Inject(deny("DescribeInstanceTypes"))
	s.Restart()
	if writes := s.Writes(func() { s.AwaitStalled("web", v1alpha1.ReasonInstanceSizeUnknown); s.RunFor(3 * s.Poll) }); len(writes) > 0 {
		t.Errorf("wrote %v", rig.Actions(writes))
	}
}

func TestAnEditMadeWhileDisksCannotBeSizedStillOutdatesTheNodes(t *testing.T) {
	s := newLimitSite(t, "")
	s.Apply(sized("web", 1, perVCPU...))
	s.AwaitReady()
	s.Sim.Inject(deny("DescribeInstanceTypes"))
	s.Restart()
	s.Apply(sized("web", 1, append(perVCPU, "kubernetesConfig: {userData: echo}")...))
	s.RunFor(3 * s.Poll)
	s.Sim.ClearFaults()
	s.AwaitReady()
	if outdated := *s.Pool("web").Status.OutdatedNodes; outdated != 1 {
		t.Errorf("%d nodes are outdated", outdated)
	}
}
