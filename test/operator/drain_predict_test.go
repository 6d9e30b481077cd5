package operator

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

const (
	zoneA       = acksim.DefaultRegion + "-a"
	mountsData  = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	gainsATaint = "kubernetesConfig: {taints: [{key: dedicated, value: db, effect: NoSchedule}]}"
)

func TestATemplateThatLeavesAPodNoPlaceEvictsNothing(t *testing.T) {
	type variant struct {
		app  drainApp
		edit string
		// texts are the cause and the cure.
		texts []string
	}
	eachVariant(t, map[string]variant{
		"a smaller type":       {drainApp{container: cores("3")}, ofTypes("ecs.g7.large"), []string{"3 free cpu", "at least 3 cpu"}},
		"another architecture": {drainApp{selector: "kubernetes.io/arch: amd64"}, ofTypes("ecs.g8y.xlarge"), []string{"kubernetes.io/arch", "change what it selects"}},
		"a dropped label":      {drainApp{selector: "tier: front"}, "kubernetesConfig: {labels: {team: shop, tier: null}}", []string{"tier", "change what it selects"}},
		"a gained taint":       {drainApp{}, gainsATaint, []string{"dedicated=db:NoSchedule", "tolerate it"}},
	}, func(t *testing.T, v variant) {
		s := newDrainSite(t, 1, "kubernetesConfig: {labels: {tier: front}}")
		v.app.name = "shop"
		s.run(v.app)
		s.edit(v.edit)
		s.roll()
		s.wantEnd(roll.ReasonNoRoom, append(v.texts, s.podName("shop"))...)
		s.wantUntouched()
		s.wantServing("shop")
	})
}

func TestATemplateThatStillHasRoomIsRolledOut(t *testing.T) {
	type variant struct {
		app  drainApp
		edit string
	}
	eachVariant(t, map[string]variant{
		"a smaller type":    {drainApp{container: cores("2")}, ofTypes("ecs.g7.large")},
		"a tolerated taint": {drainApp{pod: "tolerations: [{key: dedicated, operator: Exists}]"}, gainsATaint},
	}, func(t *testing.T, v variant) {
		s := newDrainSite(t, 1)
		v.app.name = "shop"
		s.run(v.app)
		s.edit(v.edit)
		s.roll()
		s.wantReplaced()
		s.wantServing("shop")
	})
}

func withLocalVolume(t *testing.T) *drainSite {
	s := newDrainSite(t, 1)
	s.claim("data", corev1.LabelHostname, s.instance(s.old[0]).Name)
	s.run(drainApp{name: "db", pod: mountsData})
	return s
}

func TestALocalVolumeKeepsItsNode(t *testing.T) {
	s := withLocalVolume(t)
	s.roll()
	s.wantEnd(roll.ReasonNoRoom, s.podName("db"), "volume data", "verifyWorkloads: false")
	s.wantUntouched()
	s.deleteRoll()
	s.wantRestored()
	s.wantServing("db")
}

func TestWithoutVerificationARollGoesPastAPodThatIsTiedToItsNode(t *testing.T) {
	s := withLocalVolume(t)
	s.mayWait = func(*corev1.Pod) bool { return true }
	s.roll("verifyWorkloads: false")
	s.wantReplaced()
	wantEqual(s.Rig, "the pod's node", s.pod("db").Spec.NodeName, "")
}

// inThreeZones has a node in each of the zones c, b and a, and on each a pod whose volume is in that zone.
func inThreeZones(t *testing.T, policy string) *drainSite {
	s := newDrainSite(t, 1, "scalingGroup: {vswitchIDs: [vsw-c], multiAZPolicy: "+policy+"}")
	s.grow(2, "scalingGroup: {vswitchIDs: [vsw-b, vsw-c]}")
	s.grow(3, "scalingGroup: {vswitchIDs: [vsw-a, vsw-b, vsw-c]}")
	for i, id := range s.old {
		s.claim(fmt.Sprint("data-db-", i), corev1.LabelTopologyZone, s.instance(id).Zone)
	}
	s.run(drainApp{kind: "StatefulSet", name: "db", replicas: 3, spec: `podManagementPolicy: Parallel,
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}}]`})
	return s
}

func TestABalancedPoolGetsANewNodeInEachVolumesZone(t *testing.T) {
	s := inThreeZones(t, "BALANCE")
	s.budget("db", 2)
	s.roll()
	s.wantReplaced()
	s.wantServing("db")
	wantEqual(s.Rig, "pods that were moved", s.moved(), 3)
}

func TestAPoolThatFillsOneZoneStopsBeforeItStrandsAVolume(t *testing.T) {
	s := inThreeZones(t, "PRIORITY")
	s.roll()
	s.wantEnd(roll.ReasonNoRoom, s.Namespace+"/db-0", "add a node in "+acksim.DefaultRegion+"-c")
	s.wantServing("db")
	wantEqual(s.Rig, "pods that were moved", s.moved(), 1)
	wantEqual(s.Rig, "only the node in zone a was replaced", slices.Equal(instances(s.Rig, oneOf(s.old)), s.old[:2]), true)
}
