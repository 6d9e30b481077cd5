package plan

import (
	"slices"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/sizing"
)

// remakeAfter is how long an empty, failed pool is left before it is tried again with the same spec.
const remakeAfter = time.Hour

// creation is the call that creates a pool, unless something holds it, with the new pool's status.
type creation struct {
	Result
	claim   *v1alpha1.CapacityClaim
	nodes   *int32
	managed []string
	history roll.History
}

func planPoolCreation(f poolFacts, size sizing.Result) creation {
	c := creation{managed: f.status.ManagedPaths, history: f.records.Template}
	want, unsized, disks := wantedPool(f, size)
	switch {
	case f.ControlPlane == nil && f.Sizes == nil && f.SizesError == nil:
		c.Sums, c.claim = []string{"Limits and disk sizes are worked out once the cluster exists"}, f.Pool.Status.Capacity
	case unsized:
		c.Result = disks
	default:
		c.Result, c.claim = merge(disks, Result{Holds: size.Limits.Holds, Sums: size.Limits.Sums}), size.Limits.Claim
	}
	if len(c.Holds) > 0 {
		return c
	}
	want.Settings = fields.WithSize(want.Settings, size.InForce)
	request, sent, problems := fields.CreatePool(want, f.clusterID, f.Name)
	if c.Holds, c.managed = invalid(f.facts, problems), fields.DiffPool(want, wire.NodePool{}).Managed; len(c.Holds) > 0 {
		return c
	}
	if f.ControlPlane != nil {
		sent = append(sent, versionChange("", f.ControlPlane.CurrentVersion, ""))
	}
	c.history.Restart(fields.PoolTemplate(want, wire.NodePool{}))
	call := createCall(f.facts, request, sent)
	call.Disturbs, call.Impact.Added, call.Leaves = AddsNodes, size.InForce.Floor(0), size.InForce.Ceiling(0)
	c.Actions, c.nodes = []Action{call}, &call.Impact.Added
	return c
}

// orRemake replaces the calls with a deletion if a pool that we created has failed, is empty, and cannot be mended by an edit.
func orRemake(f poolFacts, compared comparison, calls []Action) []Action {
	if !broken(f.status.State) || f.SpecID != "" || f.Found.Info.IsDefault || f.present() > 0 || !f.NodesRead || len(f.Nodes) > 0 {
		return calls
	}
	refusedEdit := slices.ContainsFunc(f.status.Setbacks, func(b v1alpha1.Setback) bool {
		return b.Reason == v1alpha1.ReasonBusy || b.Action == wire.ActionDeletePool
	})
	if created := f.resource.Created; refusedEdit || hasEffect(compared.Changes, fields.EffectImpossible) || !created.IsZero() && f.Now.Sub(created) >= remakeAfter {
		return []Action{deleteCall(f, "delete the empty, failed pool in order to create it again")}
	}
	return calls
}
