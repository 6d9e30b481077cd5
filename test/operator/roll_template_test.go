package operator

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

func TestOutdatedNodesAreCountedAndRolledOnRequest(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		const bigger = "scalingGroup: {systemDiskSize: 200}"
		old := start(r, web(2))
		wantOutdated(r, 0)
		r.Apply(web(3, bigger))
		r.AwaitReady()
		wantOutdated(r, 2)
		wantEqual(r, "rolls", len(allRolls(r)), 0)

		r.Apply(web(3))
		r.AwaitReady()
		wantOutdated(r, 1)

		r.Apply(once("scope: Outdated"))
		r.AwaitReady()
		wantPool(r, 3, oneOf(old), 2)
		wantOutdated(r, 0)
	})
}

func TestWhichEditsStartARoll(t *testing.T) {
	const script = "kubernetesConfig: {userData: echo one}"
	for name, c := range map[string]struct {
		policy, edit string
		rolls        int
	}{
		"image":            {edit: image("m-new"), rolls: 1},
		"dropped script":   {edit: "kubernetesConfig: {userData: null}", rolls: 1},
		"label":            {edit: "kubernetesConfig: {labels: {tier: web}}"},
		"new nodes' label": {policy: "updateNodes: false", edit: "kubernetesConfig: {labels: {tier: web}}", rolls: 1},
		"tag":              {edit: "scalingGroup: {tags: {team: web}}"},
		"tag in rollOn":    {policy: "rollOn: [scalingGroup.tags]", edit: "scalingGroup: {tags: {team: web}}", rolls: 1},
		"outside rollOn":   {policy: "rollOn: [scalingGroup.imageID]", edit: "scalingGroup: {systemDiskSize: 200}"},
		"ignored":          {edit: "{ignoreFields: [scalingGroup.imageID], scalingGroup: {imageID: m-new}}"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			policy := "updatePolicy: {" + c.policy + "}"
			old := start(r, web(2, onChange, policy, script))
			r.Apply(web(2, onChange, policy, script, c.edit))
			r.AwaitReady("web")
			wantPool(r, 2, oneOf(old), 2-2*c.rolls)
			r.AssertAtRest()
			wantEqual(r, "rolls", len(allRolls(r)), c.rolls)
		})
	}
}

func TestANewerImageOrAnUpgradedOperatorStartsNoRoll(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		start(r, web(2, onChange))
		wantWrites(r, func() {
			r.Sim.OfferImage("", "m-newer")
			r.Restart()
			r.AssertAtRest()
			r.Annotate(r.Pool("web"), v1alpha1.TemplateAnnotation, `{"version": 0, "revision": 7, "declared": {"scalingGroup.systemDiskSize": "other"}}`)
			r.Restart()
			r.AssertAtRest()
		})
		wantEqual(r, "rolls", len(allRolls(r)), 0)
		wantOutdated(r, 0)
	})
}

func TestAdoptionAndDriftStartNoRoll(t *testing.T) {
	r := newRig(t)
	id, err := r.Sim.SeedPool(acksim.PoolSeed{ClusterID: r.ObserveCluster("prod", ""), Body: `{"scaling_group": {"desired_size": 2, "image_id": "m-old"}}`})
	r.Must(err)
	r.Apply(rig.AdoptedPoolYAML("web", id, onChange, "scalingGroup: {systemDiskSize: 200}"))
	r.AwaitReady()
	wantOutdated(r, 0)

	r.Must(r.Sim.PatchPool(id, `{"scaling_group": {"system_disk_size": 80, "image_id": "m-new"}}`))
	r.RunFor(3 * r.Poll)
	wantEqual(r, "disk size", r.CloudPool("web").Describe.Get("scaling_group.system_disk_size"), "200")
	wantOutdated(r, 2)
	wantEqual(r, "rolls", len(allRolls(r)), 0)
}

func TestARestoreRepeatsNoRoll(t *testing.T) {
	r := newRig(t)
	start(r, web(4, onChange))
	launched := launches(r)
	r.Apply(web(4, onChange, image("m-new")))
	name := ownRoll(r)
	awaitNodes(r, 6)
	r.Restore(rig.WithoutStatus, r.Roll(name), r.Pool("web"))
	r.AwaitReady()
	wantPool(r, 4, runs("m-new"), 4)
	wantEqual(r, "instances launched", launched(), 4)

	wantWrites(r, func() {
		r.Restore(rig.WithoutStatus, r.Roll(name), r.Pool("web"))
		r.AwaitReady()
		r.AssertAtRest()
	})
	wantEqual(r, "rolls", len(allRolls(r)), 1)
}

func TestAnImageWhoseNodesNeverJoinStopsTheFirstBatchAndARevertRecovers(t *testing.T) {
	eitherWay(t, func(_ *testing.T, r *rig.Rig) {
		old := start(r, web(4, onChange, image("m-good")))
		keepFloor(r, 4)
		launched := launches(r)
		r.Sim.FailJoins(acksim.JoinFailure{ImageID: "m-bad", Message: "kubelet did not start"})
		r.Apply(web(4, onChange, image("m-bad")))
		r.AwaitStalled(ownRoll(r), roll.ReasonNodesNotReady, "batch 1", "kubelet did not start")
		r.AwaitStalled("web", v1alpha1.ReasonRollStalled, "revert")
		r.AssertAtRest()
		wantPool(r, 6, oneOf(old), 4)

		r.Apply(web(4, onChange, image("m-good")))
		r.AwaitReady("web")
		wantPool(r, 4, oneOf(old), 4)
		wantOutdated(r, 0)
		wantEqual(r, "instances launched", launched(), 2)
		r.AssertAtRest()
	})
}

func TestAnEditDuringARollEndsInTheLatestTemplate(t *testing.T) {
	// The first batch is removing its old nodes. A revert has to redo only that; another image, all six nodes.
	for latest, launchesInAll := range map[string]int{"m-one": 4, "m-three": 8} {
		t.Run(latest, func(t *testing.T) {
			r := newRig(t)
			const third = "updatePolicy: {rollSettings: {batchSizePercentage: 33}}"
			start(r, web(6, onChange, third, image("m-one")))
			keepFloor(r, 6)
			launched := launches(r)
			r.Apply(web(6, onChange, third, image("m-two")))
			r.Until(func() error {
				if len(r.Sim.Calls("RemoveNodePoolNodes")) == 0 {
					return errors.New("the first batch has removed nothing")
				}
				return nil
			})
			r.Apply(web(6, onChange, third, image(latest)))
			r.AwaitReady()
			wantPool(r, 6, runs(latest), 6)
			wantEqual(r, "instances launched", launched(), launchesInAll)
			wantEqual(r, "rolls", len(allRolls(r)), 1)
		})
	}
}

func TestThreeFinishedRollsAreKept(t *testing.T) {
	r := newRig(t)
	start(r, web(1, onChange), once())
	for i := range 5 {
		r.Apply(web(1, onChange, image(fmt.Sprint("m-", i))))
		r.AwaitReady()
	}
	r.AssertAtRest()
	wantPool(r, 1, runs("m-4"), 1)
	wantEqual(r, "rolls, a person's among them", len(allRolls(r)), 4)
	wantEqual(r, "the person's roll is gone", r.Roll("once") == nil, false)
}

func TestACutTakesUnreadyAndThenOutdatedNodes(t *testing.T) {
	r := newRig(t)
	old := start(r, web(2, image("m-old")))
	r.Apply(web(5, image("m-new")))
	r.AwaitReady()
	unready := instances(r, runs("m-new"))[0]
	r.Must(r.Sim.SetNodeReady(unready, false))
	r.Apply(web(4, image("m-new")))
	r.AwaitReady()
	wantPool(r, 4, oneOf(old), 2)
	r.Apply(web(2, image("m-new")))
	r.AwaitReady()
	wantPool(r, 2, oneOf(append(old, unready)), 0)
}

func TestNodesThatAreStillJoiningAtAnEditAreOutdated(t *testing.T) {
	t.Parallel()
	r := rig.New(t, env, rig.Options{Sim: acksim.Options{JoinDelay: 3 * time.Minute}})
	const bigger = "scalingGroup: {systemDiskSize: 200}"
	start(r, web(0, onChange))
	r.Apply(web(2, onChange))
	awaitNodes(r, 2)
	old := instances(r, anyNode)
	r.Apply(web(2, onChange, bigger))
	r.AwaitReady()
	wantPool(r, 2, oneOf(old), 0)
}
