package plan

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/records"
)

const pathVersion = "kubernetesVersion"

// versionChange has the version itself as its digest, so that a pool's applied record says what we last upgraded it to.
func versionChange(from, to string, effect fields.Effect) fields.Change {
	return fields.Change{
		Path: pathVersion, Wanted: to, Found: cmp.Or(from, "unknown"), Digest: to, FoundDigest: from,
		Unreadable: effect != fields.EffectRestartsControlPlane, Group: pathVersion, Effect: effect,
	}
}

// versionFloor is the declared version, unless it is ignored.
func (s Subject) versionFloor(declared string) string {
	if fields.Ignored(s.Policy.IgnoreFields, pathVersion) {
		return ""
	}
	return declared
}

// kubeletVersion is the best knowledge of a pool's version. Node records have none, so it is the highest of what
// the workload cluster's Nodes, the pool's components and the last upgrade we made say: kubelets never go back.
func kubeletVersion(pool wire.NodePool, onNodes, upgradedTo string) string {
	known := []string{onNodes, upgradedTo}
	for _, component := range pool.NodeComponents {
		if component.Name == "kubelet" {
			known = append(known, ptr.Deref(component.Version, ""))
		}
	}
	return slices.MaxFunc(known, kubeversion.Compare)
}

// PoolVersionInDoubt reports whether the pool seems to need an upgrade, so that its input should
// include the Nodes' own versions and whose turn it is.
func PoolVersionInDoubt(in PoolInput) bool {
	return in.Found != nil && in.ControlPlane != nil && newPoolPlanner(in).versionGap() != nil
}

// versionGap is the pool's difference in version, if it has one.
func (p *poolPlanner) versionGap() *fields.Change {
	controlPlane := p.in.ControlPlane
	// No kubelet is a minor ahead of its control plane, and a record that says so would prevent every upgrade.
	if minor := kubeversion.Minor(p.records.Applied[pathVersion]); minor == "" || controlPlane.CurrentVersion != "" && !kubeversion.AtLeast(controlPlane.CurrentVersion, minor) {
		delete(p.records.Applied, pathVersion)
	}
	have := kubeletVersion(*p.in.Found, p.in.KubeletVersion, p.records.Applied[pathVersion])
	floor := p.versionFloor(p.spec.KubernetesVersion)
	if floor == v1alpha1.FollowCluster {
		floor = controlPlane.CurrentVersion
	}
	// New nodes get the control plane's version, and no node is older than the cluster.
	if p.in.Found.Status.TotalNodes == 0 && p.status.State == stateActive {
		have = controlPlane.CurrentVersion
	} else if have == "" && controlPlane.InitVersion == controlPlane.CurrentVersion {
		have = controlPlane.CurrentVersion
	}
	if p.Managing() && have != "" && (floor != "" || p.records.Applied[pathVersion] != "") {
		p.records.Applied[pathVersion] = have
	}
	p.next.KubernetesVersion = have
	if floor == "" || kubeversion.AtLeast(cmp.Or(have, controlPlane.InitVersion), floor) {
		return nil
	}
	return new(versionChange(have, floor, fields.EffectRestartsNodes))
}

// upgradeSteps brings the kubelets up to the control plane, and never past it.
func (p *poolPlanner) upgradeSteps() []Step {
	gap := p.versionGap()
	if gap == nil {
		p.awaitLeader()
		return nil
	}
	current := p.in.ControlPlane.CurrentVersion
	switch cluster := ClusterSubject(p.in.Cluster); {
	case kubeversion.AtLeast(current, gap.Wanted):
	case cluster.Managing() && kubeversion.AtLeast(cluster.versionFloor(p.in.Cluster.Spec.KubernetesVersion), kubeversion.Minor(gap.Wanted)) &&
		!kubeversion.AtLeast(current, p.in.Cluster.Spec.KubernetesVersion):
		p.wait(v1alpha1.ReasonWaitingForCluster, "Waiting for the control plane to go from %s to %s", current, gap.Wanted)
	default:
		p.block(v1alpha1.ReasonVersionUnavailable, "kubernetesVersion %s is past the control plane's %s. Upgrade the cluster first", gap.Wanted, current)
	}
	if kubeversion.AtLeast(gap.FoundDigest, current) {
		return nil
	}
	step := Step{
		Request: wire.UpgradePool(p.ref(), wire.PoolUpgrade{
			KubernetesVersion: current,
			RollingPolicy:     wire.RollingPolicy{MaxParallelism: ptr.Deref(p.spec.UpdatePolicy.MaxParallelism, 1), PausePolicy: "NotPause"},
		}),
		Summary: "upgrade the pool's nodes to " + current,
		Changes: []fields.Change{versionChange(gap.FoundDigest, current, fields.EffectRestartsNodes)},
		Impact:  Impact{Restarted: p.in.Found.Status.TotalNodes},
	}
	if p.in.UpgradeAhead != "" {
		step.hold = &Note{v1alpha1.ReasonWaitingForPools, "Waiting for the upgrade of the pool " + p.in.UpgradeAhead}
	}
	return []Step{step}
}

// awaitLeader keeps a following pool from being Ready while its next step is on the way. Otherwise
// the cluster and the pool would both be Ready for a moment, with the nodes a step behind.
func (p *poolPlanner) awaitLeader() {
	task := p.in.Cluster.Status.Task
	upgrading := p.in.ControlPlane.State == stateUpgrading || task != nil && task.Action == wire.ActionUpgradeCluster
	if upgrading && p.in.Found.Status.TotalNodes > 0 && p.versionFloor(p.spec.KubernetesVersion) == v1alpha1.FollowCluster {
		p.wait(v1alpha1.ReasonWaitingForCluster, "Waiting for the cluster %s to finish its upgrade", p.in.Cluster.Name)
	}
}

// ClusterBehind reports whether a control plane is below the object's floor, so that its input
// should include the versions on offer and the pools' versions.
func ClusterBehind(cluster *v1alpha1.ManagedCluster, found wire.Cluster) bool {
	floor := ClusterSubject(cluster).versionFloor(cluster.Spec.KubernetesVersion)
	return floor != "" && found.CurrentVersion != "" && !kubeversion.AtLeast(found.CurrentVersion, floor)
}

func (c *clusterPlanner) versionGap() *fields.Change {
	if !ClusterBehind(c.in.Cluster, c.in.Found.Detail) {
		return nil
	}
	return new(versionChange(c.in.Found.Detail.CurrentVersion, c.spec.KubernetesVersion, fields.EffectRestartsControlPlane))
}

// upgradeSteps walks the control plane to its floor along the versions that ACK offers.
func (c *clusterPlanner) upgradeSteps() []Step {
	if c.versionGap() == nil || c.in.Versions == nil {
		return nil
	}
	var steps []Step
	floor, from := c.spec.KubernetesVersion, c.in.Found.Detail.CurrentVersion
	for !kubeversion.AtLeast(from, floor) {
		offered := Upgradable(c.in.Versions, from)
		to, ok := kubeversion.NextStep(from, floor, offered)
		if !ok {
			c.block(v1alpha1.ReasonVersionUnavailable, "kubernetesVersion %s cannot be reached: from %s ACK offers %s",
				floor, from, cmp.Or(list(offered), "no upgrade"))
			return nil
		}
		steps = append(steps, Step{
			Request: wire.UpgradeControlPlane(c.next.ClusterID, to),
			Summary: "upgrade the control plane from " + from + " to " + to,
			Changes: []fields.Change{versionChange(from, to, fields.EffectRestartsControlPlane)},
			chain:   pathVersion,
		})
		from = to
	}
	if c.status.Task == nil {
		steps[0].hold = c.poolsInTheWay(changesMinor(steps[0]))
	}
	return steps
}

func changesMinor(upgrade Step) bool {
	return kubeversion.Minor(upgrade.Changes[0].Wanted) != kubeversion.Minor(upgrade.Changes[0].Found)
}

// recordUpgrade notes a step to a new minor before its call, since a lost reply must not make
// pools of unknown version look as if they had kept up.
func (c *clusterPlanner) recordUpgrade() {
	if next := c.plan.Next; next != nil && next.Request.Action == wire.ActionUpgradeCluster && changesMinor(*next) {
		c.records.Applied[pathVersion] = next.Changes[0].Wanted
	}
}

// Upgradable lists the versions that ACK offers as the next step from one.
func Upgradable(versions []wire.VersionMetadata, from string) []string {
	for _, version := range versions {
		if kubeversion.Compare(version.Version, from) == 0 {
			return version.UpgradableVersions
		}
	}
	return nil
}

// PoolsInDoubt lists the pools that are not known to have kept up with the control plane, so that their Nodes can be asked.
func PoolsInDoubt(in ClusterInput) []string {
	c := newClusterPlanner(in)
	var ids []string
	for _, pool := range c.pools() {
		if have, behind := c.poolBehind(pool); behind || have == "" && pool.Status.TotalNodes > 0 {
			ids = append(ids, pool.Info.NodePoolID)
		}
	}
	return ids
}

// pools are the cluster's pools, with the nodes that their objects know of and ACK's list may not show yet.
func (c *clusterPlanner) pools() []wire.NodePool {
	pools := slices.Clone(c.in.Pools)
	for _, declared := range c.in.Declared {
		id, nodes := declared.Status.NodePoolID, ptr.Deref(declared.Status.TotalNodes, 0)
		if i := slices.IndexFunc(pools, func(p wire.NodePool) bool { return p.Info.NodePoolID == id }); i >= 0 {
			pools[i].Status.TotalNodes = max(pools[i].Status.TotalNodes, nodes)
		} else if nodes > 0 {
			pools = append(pools, wire.NodePool{Info: wire.PoolInfo{NodePoolID: id, Name: &declared.Name}, Status: wire.PoolStatus{TotalNodes: nodes}})
		}
	}
	return pools
}

// poolBehind returns a pool's version, and whether it has nodes of an older minor than the control plane.
func (c *clusterPlanner) poolBehind(pool wire.NodePool) (string, bool) {
	var upgradedTo string
	if declared := c.declaration(pool); declared != nil {
		upgradedTo = records.Read(declared, pool.Info.NodePoolID, c.Now).Applied[pathVersion]
	}
	have := kubeletVersion(pool, c.in.KubeletVersions[pool.Info.NodePoolID], upgradedTo)
	minor := kubeversion.Minor(c.in.Found.Detail.CurrentVersion)
	if have == "" {
		// It gets the benefit of the doubt, unless we moved the control plane ourselves.
		return "", pool.Status.TotalNodes > 0 && kubeversion.Minor(c.records.Applied[pathVersion]) == minor
	}
	return have, pool.Status.TotalNodes > 0 && !kubeversion.AtLeast(have, minor)
}

// poolsInTheWay lets a pool's upgrade end, and keeps the control plane from getting two minors ahead of any node.
func (c *clusterPlanner) poolsInTheWay(newMinor bool) *Note {
	minor := kubeversion.Minor(c.in.Found.Detail.CurrentVersion)
	var following, left []string
	for _, pool := range c.pools() {
		have, behind := c.poolBehind(pool)
		behind = behind && newMinor
		name, declared := ptr.Deref(pool.Info.Name, pool.Info.NodePoolID), c.declaration(pool)
		switch {
		case pool.Status.State == stateUpgrading || behind && declared != nil && follows(declared, have):
			following = append(following, name)
		case behind:
			left = append(left, name+" ("+cmp.Or(kubeversion.Minor(have), "version unknown")+")")
		}
	}
	if len(left) > 0 {
		c.block(v1alpha1.ReasonPoolsBehind, "The control plane stays at %s until these pools have caught up: %s. "+
			"Declare them with kubernetesVersion set to Cluster. An upgrade by other means counts once it shows "+
			"on their Nodes, if the operator can read those, or in their kubelet component", minor, list(left))
	}
	if waiting := slices.Concat(following, left); len(waiting) > 0 {
		return &Note{v1alpha1.ReasonWaitingForPools, "Waiting for these pools to reach " + minor + " before the next step: " + list(waiting)}
	}
	return nil
}

// follows reports whether a pool at this version will upgrade itself.
func follows(pool *v1alpha1.NodePool, have string) bool {
	subject := PoolSubject(pool)
	floor := subject.versionFloor(pool.Spec.KubernetesVersion)
	return subject.Managing() && floor != "" && (floor == v1alpha1.FollowCluster || !kubeversion.AtLeast(have, floor))
}

// OtherPoolUpgrading names a pool that ACK is upgrading, on anyone's orders, other than the one with this id.
func OtherPoolUpgrading(pools []wire.NodePool, id string) string {
	for _, pool := range pools {
		if pool.Status.State == stateUpgrading && pool.Info.NodePoolID != id {
			return ptr.Deref(pool.Info.Name, pool.Info.NodePoolID)
		}
	}
	return ""
}
