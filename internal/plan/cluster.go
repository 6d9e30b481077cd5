package plan

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
	"poolkeeper.dev/poolkeeper/internal/schedule"
)

// ClusterInput is everything that a cluster's plan depends on.
type ClusterInput struct {
	Input
	Cluster *v1alpha1.ManagedCluster
	// Declared are the NodePool objects that refer to it and are allowed to.
	Declared []*v1alpha1.NodePool

	// PoolsIn is the id of another cluster that holds pools of this object's, if it is about to adopt one.
	PoolsIn string

	// Found is the cluster in the cloud; nil when it is proven gone or was never found.
	Found *fields.ClusterFound
	// Pools are all of its pools in the cloud.
	Pools []wire.NodePool
	// Unread explains declared settings that ACK would not show.
	Unread []Note

	// Versions are those that can be created or, when the cluster is behind, each one on the way to its floor.
	Versions []wire.VersionMetadata
	// KubeletVersions is the lowest per pool id on the workload cluster's Nodes, if they were read.
	KubeletVersions map[string]string

	// Access is the result of publishing the kubeconfig.
	Access Access
}

// Access is how publishing a cluster's kubeconfig went.
type Access struct {
	// Trouble is why a Secret is missing or could not be renewed.
	Trouble *Obstacle
	// RenewAt is when to look at it again.
	RenewAt time.Time
}

// ClusterPlan is a Plan and the status that goes with it.
type ClusterPlan struct {
	Plan
	Status v1alpha1.ManagedClusterStatus
}

type clusterPlanner struct {
	*session
	in   ClusterInput
	spec v1alpha1.ManagedClusterSpec
	next *v1alpha1.ManagedClusterStatus

	calendar *schedule.Calendar
}

// Cluster plans one cluster.
func Cluster(in ClusterInput) ClusterPlan {
	c := newClusterPlanner(in)
	c.decide()
	c.outlastPools()
	return ClusterPlan{Plan: c.conclude(), Status: *c.next}
}

func newClusterPlanner(in ClusterInput) *clusterPlanner {
	next := in.Cluster.Status.DeepCopy()
	c := &clusterPlanner{in: in, spec: in.Cluster.Spec, next: next, calendar: schedule.Read(in.Cluster.Spec.Schedule, nil)}
	var foundID *string
	if in.Found != nil {
		foundID = &in.Found.Detail.ClusterID
	}
	c.session = newSession(in.Input, ClusterSubject(in.Cluster), foundID, &next.ResourceStatus, &next.ClusterID)
	return c
}

// ClusterExtraReads names the settings that take calls of their own and that the plan will compare.
func ClusterExtraReads(in ClusterInput) fields.ClusterReads {
	return fields.ClusterExtraReads(newClusterPlanner(in).want())
}

// claimCluster ties the object to the cluster that was found, or reports the conflict. It returns whether to go on.
func (c *clusterPlanner) claimCluster(resource Resource) bool {
	c.status.State = c.in.Found.Detail.State
	if c.in.PoolsIn != "" {
		c.next.ClusterID = resource.ID
		c.conflict("The cluster %s is not adopted, because the pools that refer to this object are in the cluster %s. "+
			"Correct spec.clusterID or, if it is right, orphan and delete their objects", resource.ID, c.in.PoolsIn)
		return false
	}
	return c.claim(resource)
}

func (c *clusterPlanner) decide() {
	if c.letGo() || c.obstructed() {
		return
	}
	if !c.Deleting() {
		c.refuseSchedule(c.calendar.Problems)
	}
	if c.in.Found == nil {
		c.next.ClusterFacts = v1alpha1.ClusterFacts{}
		c.create()
		return
	}
	detail := c.in.Found.Detail
	resource := ClusterResource(c.spec, detail)
	if !c.claimCluster(resource) {
		return
	}
	c.next.ClusterFacts = fields.ClusterFacts(detail)
	c.serving.Message = "The cluster runs " + detail.CurrentVersion
	hold := c.hold()
	c.closeTask(hold == nil)

	var steps []Step
	switch {
	case c.Released():
		c.converge()
		steps = c.releaseSteps(resource, c.untag)
	case c.Deleting():
		steps = c.deletionSteps()
	default:
		steps = c.converge()
	}
	c.choose(steps, situation{idle: hold == nil, healthy: !broken(detail.State), hold: hold, updated: wire.ParseTime(detail.Updated)})
	c.recordUpgrade()
	if c.status.Task == nil && !c.Deleting() {
		c.awaitState()
	}
	c.awaitUnseenTask()
	c.reportAccess()
}

func (c *clusterPlanner) want() fields.ClusterWant {
	return fields.ClusterWant{Settings: c.spec.ClusterSettings, Inputs: c.diffInputs()}
}

func (c *clusterPlanner) create() {
	if !c.absent(false) {
		return
	}
	var version string
	if floor := c.spec.KubernetesVersion; floor != "" {
		var ok bool
		if version, ok = kubeversion.ForCreate(floor, c.in.Versions); !ok {
			var offered []string
			for _, v := range c.in.Versions {
				offered = append(offered, v.Version)
			}
			slices.SortFunc(offered, kubeversion.Compare)
			c.block(v1alpha1.ReasonVersionUnavailable, "No version that ACK can create satisfies kubernetesVersion %s. It offers %s",
				floor, cmp.Or(list(offered), "none"))
			return
		}
	}
	want := c.want()
	request, sent, problems := fields.CreateCluster(want, c.spec.RegionID, c.Name, version)
	if c.creatable(problems, fields.DiffCluster(want, fields.ClusterFound{}).Managed) {
		c.choose([]Step{c.createStep(request, sent)}, situation{idle: true})
	}
}

// converge returns the steps that make the cluster match the spec. The upgrade, being the longest, goes last.
func (c *clusterPlanner) converge() []Step {
	if c.status.State == stateInitial {
		return nil // ACK fills in much of a cluster only once it runs
	}
	want, found := c.want(), *c.in.Found
	changes := c.review(withChange(fields.DiffCluster(want, found), c.versionGap()))
	if len(c.in.Unread) > 0 && c.synced.Reason == v1alpha1.ReasonInSync {
		c.synced = &c.in.Unread[0]
	}
	if !c.Managing() {
		return nil
	}
	c.blockAll(c.in.Unread)
	changes = slices.DeleteFunc(changes, func(change fields.Change) bool {
		// Lifting the protection is the one change that a broken cluster takes.
		return change.Path == pathVersion || broken(c.status.State) && change.Path != fields.PathDeletionProtection
	})
	steps := c.settingSteps(want, changes)
	if broken(c.status.State) {
		return steps
	}
	upgrades := c.upgradeSteps()
	c.holdDisruptions(c.calendar, upgrades, func(Step) bool { return true })
	return append(steps, upgrades...)
}

func (c *clusterPlanner) settingSteps(want fields.ClusterWant, changes []fields.Change) []Step {
	return c.writeSteps(changes, func(batch []fields.Change) []fields.Write {
		return fields.ClusterWrites(want, c.spec.RegionID, *c.in.Found, batch)
	})
}

func (c *clusterPlanner) untag(inputs fields.Inputs) []fields.Write {
	want := fields.ClusterWant{Inputs: inputs}
	return fields.ClusterWrites(want, c.spec.RegionID, *c.in.Found, fields.DiffCluster(want, *c.in.Found).Changes)
}

func (c *clusterPlanner) hold() *Note {
	if state := c.status.State; !clusterIdle(state) {
		return c.busyIn(state)
	}
	if busy := BusyAddons(c.in.Found.Extras); len(busy) > 0 {
		return &Note{v1alpha1.ReasonBusy, "Waiting for ACK to finish with the add-on " + list(busy)}
	}
	return nil
}

// BusyAddons names the add-ons that ACK is working on.
func BusyAddons(extras fields.ClusterExtras) []string {
	var busy []string
	for name, addon := range extras.Addons {
		if slices.Contains([]string{"installing", stateUpdating, stateUpgrading, stateDeleting}, addon.State) {
			busy = append(busy, name)
		}
	}
	slices.Sort(busy)
	return busy
}

// declaration finds the object of a pool in the cloud.
func (c *clusterPlanner) declaration(pool wire.NodePool) *v1alpha1.NodePool {
	var observer *v1alpha1.NodePool
	for _, declared := range c.in.Declared {
		if subject := PoolSubject(declared); subject.ID() == pool.Info.NodePoolID {
			if subject.Managing() && subject.Stored.Ownership != "" {
				return declared
			}
			observer = declared
		}
	}
	return observer
}

func (c *clusterPlanner) reportAccess() {
	access := c.in.Access
	c.lookAgain(access.RenewAt.Sub(c.Now))
	switch trouble := access.Trouble; {
	case trouble == nil:
	case trouble == noPublicEndpoint && c.Managing() && fields.TouchesEndpoints(c.plan.Changes):
		c.wait(v1alpha1.ReasonUpdating, "The kubeconfig waits for the public endpoint")
	case trouble.Severity == Lasting:
		c.block(trouble.Reason, "%s", trouble.Message)
	default:
		c.watch(trouble.Reason, "%s", trouble.Message)
	}
}
