package operator

import (
	"errors"
	"slices"
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// editWhileHeld makes an edit that lands while the named roll has started and is paused, and lets the roll go on.
func editWhileHeld(r *rig.Rig, name, manifest string) {
	r.T.Helper()
	r.Until(func() error {
		if object := r.Roll(name); object.Status.Records == nil || object.Status.Phase != v1alpha1.RollWaiting {
			return errors.New("the roll has not started")
		}
		return nil
	})
	r.Annotate(r.Roll(name), v1alpha1.PausedAnnotation, "true")
	r.Apply(manifest)
	r.RunFor(3 * r.Poll)
	wantEqual(r, "rolls while the first is under way", len(allRolls(r)), 1)
	r.Annotate(r.Roll(name), v1alpha1.PausedAnnotation, "false")
}

func TestARollFollowsOneThatLeavesAJoinedEditUndone(t *testing.T) {
	const bigger = "scalingGroup: {systemDiskSize: 200}"
	for name, c := range map[string]struct {
		settings, edit string
		then           func(r *rig.Rig)
		rolls          int
	}{
		"a surge applies it":   {edit: bigger, rolls: 1},
		"a reimage applies it": {settings: "strategy: Reimage", edit: "scalingGroup: {keyPair: ops}", rolls: 1},
		"a reimage cannot":     {settings: "strategy: Reimage", edit: bigger, rolls: 2},
		"it is deleted":        {edit: bigger, rolls: 1, then: func(r *rig.Rig) { r.Delete(once()); r.AwaitGone("once") }},
		"it fails": {edit: bigger, rolls: 2, then: func(r *rig.Rig) {
			r.Sim.FailJoins(acksim.JoinFailure{Message: "kubelet did not start"})
			r.AwaitStalled("once", roll.ReasonNodesNotReady)
			r.Sim.AllowJoins()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r, web(2, onChange))
			r.Apply(once("{" + c.settings + "}"))
			editWhileHeld(r, "once", web(2, onChange, c.edit))
			if c.then != nil {
				c.then(r)
			}
			r.AwaitReady("web")
			r.AssertAtRest()
			wantOutdated(r, 0)
			wantPool(r, 2, isReady, 2)
			wantEqual(r, "rolls", len(allRolls(r)), c.rolls)
		})
	}
}

func TestASurgeFollowsTheOperatorsOwnReimageThatCannotApplyAnEdit(t *testing.T) {
	r := newRig(t)
	const key = "scalingGroup: {keyPair: ops}"
	old := start(r, web(2, onChange))
	r.Apply(web(2, onChange, key, "updatePolicy: {rollSettings: {strategy: Reimage}}"))
	editWhileHeld(r, ownRoll(r), web(2, onChange, key, "scalingGroup: {systemDiskSize: 200}"))
	r.AwaitReady()
	wantPool(r, 2, oneOf(old), 0)
	wantOutdated(r, 0)
}

func TestABadEditThatFailsAPersonsRollGetsOneMoreTryAndCanBeAccepted(t *testing.T) {
	r := newRig(t)
	old := start(r, web(2, onChange, image("m-good")))
	r.Sim.FailJoins(acksim.JoinFailure{ImageID: "m-bad", Message: "kubelet did not start"})
	r.Apply(once())
	editWhileHeld(r, "once", web(2, onChange, image("m-bad")))
	r.RunFor(2 * time.Hour)
	r.AwaitStalled("web", v1alpha1.ReasonRollStalled, "The roll web-")
	rolls := allRolls(r)
	wantEqual(r, "rolls", len(rolls), 2)

	own := rolls[slices.IndexFunc(rolls, func(object v1alpha1.NodeRoll) bool { return object.Name != "once" })]
	r.Must(r.Client.Delete(t.Context(), &own))
	r.AwaitGone(own.Name)
	r.AwaitReady("web")
	r.AssertAtRest()
	wantEqual(r, "rolls once the failed one is deleted", len(allRolls(r)), 1)
	wantPool(r, 2, oneOf(old), 2)
	wantOutdated(r, 2)
}

func TestAnEditAfterALostRecordGetsItsOwnRoll(t *testing.T) {
	r := newRig(t)
	start(r, web(1, onChange, image("m-0")))
	for _, id := range []string{"m-1", "m-2", "m-1"} {
		r.Apply(web(1, onChange, image(id)))
		r.AwaitReady()
		wantPool(r, 1, runs(id), 1)

		pool := r.Pool("web")
		pool.Status.Records = nil
		r.Must(r.Client.Status().Update(t.Context(), pool))
		r.Strip(pool)
		r.Restart()
		r.RunFor(2 * r.Poll)
	}
	wantEqual(r, "rolls", len(allRolls(r)), 3)
}

func TestNodesMadeFromACorrectedTemplateAreNotRolled(t *testing.T) {
	const inStock = "scalingGroup: {instanceTypes: [ecs.c7.xlarge]}"
	for name, leaveEmpty := range map[string]func(r *rig.Rig){
		"the pool failed at its creation": func(r *rig.Rig) {
			r.ObserveCluster("prod", "")
			r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
			r.Apply(web(2, onChange))
			r.AwaitStalled("web", v1alpha1.ReasonResourceFailed)
		},
		"it failed to grow from zero": func(r *rig.Rig) {
			start(r, web(0, onChange))
			r.Must(r.Sim.SetStock("ecs.g7.xlarge", false))
			r.Apply(web(2, onChange))
			r.RunFor(5 * r.Poll)
		},
		"it vanished while the edit could not be sent": func(r *rig.Rig) {
			start(r, web(2, onChange))
			allow := r.Sim.Inject(acksim.Fault{Action: modifyPool, Status: 400, Code: "InvalidParameter"})
			r.Apply(web(2, onChange, inStock))
			r.RunFor(r.Poll)
			r.Must(r.Sim.DeletePool(r.CloudPool("web").ID))
			allow()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(_ *testing.T, r *rig.Rig) {
				leaveEmpty(r)
				launched := launches(r)
				r.Apply(web(2, onChange, inStock))
				r.AwaitReady()
				r.AssertAtRest()
				wantEqual(r, "rolls", len(allRolls(r)), 0)
				wantEqual(r, "instances launched", launched(), 2)
				wantOutdated(r, 0)

				r.Apply(web(2, onChange, inStock, image("m-new")))
				r.AwaitReady()
				wantPool(r, 2, runs("m-new"), 2)
			})
		})
	}
}
