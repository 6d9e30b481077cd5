package plan

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/hold"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/rollout"
)

const pathVersion = rollout.PathVersion

// versionChange has the version itself as its digest, so that a pool's applied record says what we last upgraded it to.
func versionChange(from, to string, effect fields.Effect) fields.Change {
	return fields.Change{
		Path: pathVersion, Wanted: to, Found: cmp.Or(kubeversion.Plain(from), "unknown"), Digest: to, FoundDigest: from,
		Unreadable: effect != fields.EffectRestartsControlPlane, Group: pathVersion, Effect: effect,
	}
}

// versionFloor is spec.kubernetesVersion, which is a minimum; empty if it is ignored.
func (s Subject) versionFloor(declared string) string {
	if fields.Ignored(s.Policy.IgnoreFields, pathVersion) {
		return ""
	}
	return kubeversion.Plain(declared)
}

// kubeletVersion estimates a pool's version, which ACK's node list lacks. Kubelets are never downgraded, so it is the
// highest of what the Nodes, the pool's components and our last upgrade say.
func kubeletVersion(pool wire.NodePool, onNodes, upgradedTo string) string {
	known := []string{onNodes, upgradedTo}
	for _, component := range pool.NodeComponents {
		if component.Name == "kubelet" {
			known = append(known, ptr.Deref(component.Version, ""))
		}
	}
	return slices.MaxFunc(known, kubeversion.Compare)
}

// version is a pool's Kubernetes version, as far as it is known.
type version struct {
	have string
	// record is what the applied record is to say of it.
	record string
	// gap is its difference from the spec, if it has one.
	gap *fields.Change
}

func poolVersion(f poolFacts) version {
	current := f.ControlPlane.CurrentVersion
	v := version{record: f.records.Applied[pathVersion]}
	// No kubelet is a minor ahead of its control plane, and a record that says so would prevent every upgrade.
	// So would one that a tenant has put on a new object.
	if minor := kubeversion.Minor(v.record); minor == "" || f.tenant != nil && !f.read.Own || current != "" && !kubeversion.AtLeast(current, minor) {
		v.record = ""
	}
	if v.have = kubeletVersion(*f.Found, f.KubeletVersion, v.record); upgradesByRoll(f.Pool) {
		v.have = rolledVersion(f, v.record)
	}
	// New nodes get the control plane's version, and no node is older than the cluster.
	if f.present() == 0 && f.status.State == stateActive || v.have == "" && f.ControlPlane.InitVersion == current {
		v.have = current
	}
	floor := f.versionFloor(f.Pool.Spec.KubernetesVersion)
	if floor == v1alpha1.FollowCluster {
		floor = current
	}
	// A roll that was stopped by removing the version may have raised the kubelet component, and yet left old nodes.
	stopped := floor == "" && f.Pool.Spec.UpdatePolicy.Upgrade == v1alpha1.UpgradeByRoll
	if f.Managing() && v.have != "" && (floor != "" || v.record != "") && !stopped {
		v.record = v.have
	}
	if floor != "" && !kubeversion.AtLeast(cmp.Or(v.have, f.ControlPlane.InitVersion), floor) {
		v.gap = new(versionChange(v.have, floor, fields.EffectRestartsNodes))
	}
	return v
}

// UpgradesCluster reports whether a cluster's task, which may be nil, upgrades its control plane.
func UpgradesCluster(task *v1alpha1.Task) bool {
	return task != nil && task.Action == wire.ActionUpgradeCluster
}

// planUpgrade brings the kubelets up to the control plane, and never past it.
func planUpgrade(f poolFacts, v version, staged staging) (r Result) {
	current, cluster := f.ControlPlane.CurrentVersion, ClusterSubject(f.Cluster)
	if v.gap == nil {
		// Without this wait, the cluster and a pool that follows it would both be Ready for a moment while the nodes are still behind.
		upgrading := f.ControlPlane.State == stateUpgrading || UpgradesCluster(cluster.Stored.Task)
		if upgrading && f.present() > 0 && f.versionFloor(f.Pool.Spec.KubernetesVersion) == v1alpha1.FollowCluster {
			r.wait(v1alpha1.ReasonWaitingForCluster, "Waiting for the cluster %s to finish its upgrade", f.Cluster.Name)
		}
		return r
	}
	if f.NodesRead {
		r.Needs = NeedsKubelets
	}
	switch floor := f.Cluster.Spec.KubernetesVersion; {
	case kubeversion.AtLeast(current, v.gap.Wanted):
	case cluster.Managing() && kubeversion.AtLeast(cluster.versionFloor(floor), kubeversion.Minor(v.gap.Wanted)) && !kubeversion.AtLeast(current, floor):
		if r.wait(v1alpha1.ReasonWaitingForCluster, "Waiting for the control plane to go from %s to %s", current, v.gap.Wanted); waitsForRollout(cluster) {
			r.Holds[0].Reason, r.Holds[0].Message = v1alpha1.ReasonWaitingForRollout, r.Holds[0].Message+", which waits for other clusters"
		}
	default:
		r.stall(v1alpha1.ReasonVersionUnavailable, "kubernetesVersion %s is past the control plane's %s. Upgrade the cluster first", v.gap.Wanted, current)
	}
	target := slices.MaxFunc([]string{current, v.gap.Wanted}, kubeversion.Compare)
	blocked := ownImages(f).inTheWay(crossesToCgroupV2(v.have, target), true)
	switch {
	case upgradesByRoll(f.Pool) && blocked.obstacle == oldNodes && !kubeversion.AtLeast(v.have, current):
		// The roll that upgrades them gives them the new image too.
	case blocked.obstacle != noObstacle && !blocked.clearing:
		r.stall(v1alpha1.ReasonUpgradeNotInPlace, "The pool cannot go to %s as it is. %s (%s). %s",
			target, blocked.obstacle.cause(), blocked.images, blocked.obstacle.route())
		return r
	}
	switch {
	case kubeversion.AtLeast(v.have, current):
	case upgradesByRoll(f.Pool) && staged.holds(*v.gap):
	case upgradesByRoll(f.Pool):
		r = merge(r, awaitUpgradeRoll(f))
	default:
		r.Actions = []Action{upgradeInPlace(f, v.have)}
	}
	return r
}

// upgradeInPlace is the call that upgrades the kubelets, held for as long as their image is in the way.
func upgradeInPlace(f poolFacts, have string) Action {
	current, images := f.ControlPlane.CurrentVersion, ownImages(f)
	request := wire.UpgradePool(f.ref(), wire.PoolUpgrade{
		KubernetesVersion: current,
		RollingPolicy:     wire.RollingPolicy{MaxParallelism: ptr.Deref(f.Pool.Spec.UpdatePolicy.MaxParallelism, 1), PausePolicy: "NotPause"},
	})
	call := restarting(f, callOf(request, "upgrade the pool's nodes to "+current, versionChange(have, current, fields.EffectRestartsNodes)))
	crossing, unknown := crossesToCgroupV2(have, current), f.Found.Unknown.Among(imageKeys...)
	if crossing {
		unknown = wire.Join(unknown, f.NodesUnknown)
	}
	if len(unknown) > 0 && images.method != v1alpha1.UpgradeInPlace {
		call.holds = []*hold.Hold{unknownHold("Poolkeeper will not "+call.Summary, "the pool", unknown)}
	}
	if !crossing || len(call.holds) > 0 {
		return call
	}
	if blocked := images.inTheWay(true, true); blocked.obstacle != noObstacle {
		call.holds = []*hold.Hold{hold.Poll(v1alpha1.ReasonRolling, "The upgrade to %s waits until the pool has left %s", current, blocked.images)}
	} else if doubtful := images.inDoubt(); doubtful != "" {
		call.Warning = doubtWarning(doubtful)
		// If the image is the cause, each further try only stops another kubelet.
		if setback := f.setbacks().find(call.Key()); setback != nil && setback.Reason == v1alpha1.ReasonTaskFailed {
			call.holds = []*hold.Hold{hold.Stall(v1alpha1.ReasonUpgradeNotInPlace, "The upgrade to %s failed and is not tried again, because %s may have cgroup v1. %s",
				current, doubtful, oldTemplate.route())}
		}
	}
	return call
}

func ownImages(f poolFacts) poolImages {
	return imagesOf(*f.Found, f.Nodes, f.Pool, f.records.Template, f.queue)
}
