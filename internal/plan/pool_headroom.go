package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/capacity"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

const (
	pathHeadroom = "headroom"
	// removalPatience is how long placeholders that cannot be removed delay their object's deletion.
	removalPatience = time.Minute
	// pauseImage is the one that ACK's nodes run their pods' sandboxes from.
	pauseImage = "registry-%s-vpc.ack.aliyuncs.com/acs/pause:3.9"
)

// HeadroomView is what the workload cluster shows.
type HeadroomView struct {
	// Read means that Found holds the placeholders, and Pods the workloads if a percentage needs them.
	Read  bool
	Found []capacity.Placeholders
	Pods  []capacity.Requests
	// Failure is why the read, or else the last write, did not succeed.
	Failure string
}

// HeadroomOwner stands for an object on its placeholders.
func HeadroomOwner(ownerID string, pool *v1alpha1.NodePool) string {
	return shortHash(Mark(ownerID, pool))
}

// concludeHeadroom decides the placeholders. It never holds back a step.
func (p *poolPlanner) concludeHeadroom() {
	switch placed := p.next.Headroom != nil; {
	case p.Deleting() && placed:
		p.removeHeadroomInTime()
	case p.Deleting() || p.Obstacle != nil:
	case p.spec.Headroom != nil && !p.Released() && p.claimed:
		p.keepHeadroom()
	case placed:
		p.moveHeadroom(nil)
	case p.spec.Headroom != nil && p.Managing() && p.in.Found == nil:
		p.showHeadroom(p.wantedBlocks(p.sizeInForce()))
	}
}

func (p *poolPlanner) keepHeadroom() {
	template := capacity.Placeholders{
		Owner: HeadroomOwner(p.OwnerID, p.in.Pool), NodePoolID: p.next.NodePoolID, Tolerations: p.tolerations(),
		Image: cmp.Or(p.spec.Headroom.Image, fmt.Sprintf(pauseImage, p.in.Cluster.Spec.RegionID)),
	}
	blocks := p.wantedBlocks(p.targetSize())
	p.showHeadroom(blocks)
	var wanted []capacity.Placeholders
	for _, template.Blocks = range blocks {
		wanted = append(wanted, template)
	}
	p.moveHeadroom(wanted)
}

func (p *poolPlanner) showHeadroom(blocks []capacity.Blocks) {
	for _, b := range blocks {
		p.show("headroom %s: %s", b.Slot, b)
	}
	if percentage := ptr.Deref(p.spec.Headroom.Percentage, 0); percentage > 0 && !p.in.Headroom.Read {
		p.show("headroom share: %d%% of what the pool's pods request", percentage)
	}
}

func (p *poolPlanner) wantedBlocks(size fields.Size) []capacity.Blocks {
	refuse := func(format string, args ...any) {
		if p.Managing() {
			p.block(v1alpha1.ReasonInvalidSpec, format, args...)
		}
	}
	if !autoscaled(size) {
		refuse("spec.headroom needs an autoscaled pool, as nothing else adds nodes for it. Set autoScaling.enable to true, or remove it")
		return nil
	}
	if ptr.Equal(size.Max, new(int32(0))) {
		return nil
	}
	var blocks, current []capacity.Blocks
	types := p.wantedInstances().Types
	for i, unit := range p.spec.Headroom.Units {
		switch b := capacity.UnitBlocks(i, unit); {
		case b.Count == 0 || b.Each == capacity.Requests{}:
		case !p.in.Sizes.Fits(b.Each, types):
			refuse("spec.headroom.units[%d] (%s) fits on none of %s. Ask for more and smaller blocks", i, b.Each, list(types))
		default:
			blocks = append(blocks, b)
		}
	}
	for _, set := range p.in.Headroom.Found {
		current = append(current, set.Blocks)
	}
	return append(blocks, capacity.PercentageBlocks(ptr.Deref(p.spec.Headroom.Percentage, 0), p.in.Headroom.Pods, current)...)
}

// tolerations cover the pool's own taints and no others, so that cordons and failures move placeholders like any pod.
func (p *poolPlanner) tolerations() []corev1.Toleration {
	var tolerations []corev1.Toleration
	for _, taint := range slices.Concat(p.spec.KubernetesConfig.Taints, fields.FoundTaints(*p.in.Found)) {
		tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
	}
	slices.SortFunc(tolerations, func(a, b corev1.Toleration) int { return strings.Compare(a.Key, b.Key) })
	return slices.Compact(tolerations)
}

// headroomGap compares the placeholders with the wanted ones, and describes both.
func (p *poolPlanner) headroomGap(wanted []capacity.Placeholders) (put, remove []capacity.Placeholders, status v1alpha1.HeadroomStatus) {
	found := p.in.Headroom.Found
	var total capacity.Requests
	for _, set := range wanted {
		status.Pods, total = status.Pods+set.Count, total.Plus(set.Total(), 1)
		if i := slices.IndexFunc(found, set.Matches); i >= 0 {
			status.ReadyPods += found[i].Ready
		} else {
			put = append(put, set)
		}
	}
	status.Requests = total.String()
	for _, set := range found {
		ours := p.claimed && p.Managing() || set.Owner == HeadroomOwner(p.OwnerID, p.in.Pool)
		if ours && !slices.ContainsFunc(wanted, func(w capacity.Placeholders) bool { return w.Name() == set.Name() }) {
			remove = append(remove, set)
		}
	}
	return put, remove, status
}

func (p *poolPlanner) moveHeadroom(wanted []capacity.Placeholders) {
	view, acts := p.in.Headroom, p.Policy.Mode != v1alpha1.ModeObserve
	p.lookAgain(p.Poll)
	put, remove, status := p.headroomGap(wanted)
	differs := len(put)+len(remove) > 0
	if acts && view.Failure != "" && (differs || !view.Read) {
		p.block(v1alpha1.ReasonHeadroomFailed, "The placeholder pods cannot be kept: %s", view.Failure)
	}
	if !view.Read {
		return
	}
	if differs {
		p.noteHeadroomChange(wanted)
	}
	switch {
	case !acts:
	case !differs && len(wanted) == 0:
		p.next.Headroom = nil
	case !differs:
		p.next.Headroom = &status
	case p.paused:
		p.wait(v1alpha1.ReasonPaused, "Paused before changing the placeholder pods")
	default:
		p.next.Headroom, p.capacity.Put, p.capacity.Remove = &status, put, remove
		// Following the workloads is routine, and must not make a settled pool look unready.
		if !p.Settled() && view.Failure == "" {
			p.watch(v1alpha1.ReasonUpdating, "Changing the placeholder pods")
		}
	}
}

func (p *poolPlanner) noteHeadroomChange(wanted []capacity.Placeholders) {
	describe := func(sets []capacity.Placeholders) string {
		var parts []string
		for _, set := range sets {
			parts = append(parts, set.Blocks.String())
		}
		slices.Sort(parts)
		return cmp.Or(strings.Join(parts, " + "), "none")
	}
	change := &fields.Change{Path: pathHeadroom, Wanted: describe(wanted), Found: describe(p.in.Headroom.Found), Effect: fields.EffectNodeCount}
	p.plan.Changes = withChange(fields.Diff{Changes: slices.Clone(p.plan.Changes)}, change).Changes
}

// removeHeadroomInTime makes a deletion wait for the placeholders to go, but not for long.
func (p *poolPlanner) removeHeadroomInTime() {
	view, status := p.in.Headroom, p.next.Headroom
	_, remove, _ := p.headroomGap(nil)
	if view.Read && len(remove) == 0 {
		p.next.Headroom = nil
		return
	}
	failure := view.Failure
	if p.paused {
		failure = "the pool or its cluster is paused"
	} else {
		p.capacity.Remove = remove
	}
	if !p.plan.Finished {
		return
	}
	if status.RemovingSince == nil {
		status.RemovingSince = new(metav1.NewTime(p.Now.Truncate(time.Second)))
	}
	if p.Now.Sub(status.RemovingSince.Time) >= removalPatience && (failure != "" || !view.Read) {
		p.tell(true, v1alpha1.ReasonHeadroomFailed, "Placeholder pods may remain (%s). Remove them with: kubectl delete deployments -n %s -l %s=%s",
			failure, capacity.Namespace, capacity.OwnerLabel, HeadroomOwner(p.OwnerID, p.in.Pool))
		return
	}
	p.plan.Finished, p.undisturbed = false, false
	p.wait(v1alpha1.ReasonDeleting, "Removing the placeholder pods")
	p.follow(status.RemovingSince.Time)
}
