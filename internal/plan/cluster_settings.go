package plan

import (
	"cmp"
	"slices"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/kubeversion"
)

func wantedCluster(f clusterFacts) fields.ClusterWant {
	return fields.ClusterWant{Settings: f.Cluster.Spec.ClusterSettings, Inputs: diffInputs(f.facts)}
}

// planClusterCreation also returns the paths that the object will manage.
func planClusterCreation(f clusterFacts) (r Result, managed []string) {
	var version string
	if floor := f.Cluster.Spec.KubernetesVersion; floor != "" {
		var ok bool
		if version, ok = kubeversion.ForCreate(floor, f.Versions); !ok {
			offered := each(f.Versions, func(v wire.VersionMetadata) string { return v.Version })
			slices.SortFunc(offered, kubeversion.Compare)
			r.stall(v1alpha1.ReasonVersionUnavailable, "No version that ACK can create satisfies kubernetesVersion %s. It offers %s",
				floor, cmp.Or(list(offered), "none"))
			return r, f.status.ManagedPaths
		}
	}
	want := wantedCluster(f)
	request, sent, problems := fields.CreateCluster(want, f.Cluster.Spec.RegionID, f.Name, version)
	if r.Holds = invalid(f.facts, problems); len(r.Holds) == 0 {
		r.Actions = []Action{createCall(f.facts, request, sent)}
	}
	return r, fields.DiffCluster(want, fields.ClusterFound{}).Managed
}

// compareCluster waits until the cluster runs, since ACK fills in much of it only then.
func compareCluster(f clusterFacts) comparison {
	if f.phase != claimed || f.Deleting() && !f.Released() || f.status.State == stateInitial {
		return noComparison(f.facts)
	}
	return compare(f.facts, fields.DiffCluster(wantedCluster(f), *f.Found), f.Unread, versionGap(f))
}

// planSettings makes the calls for some of a cluster's changes, given its applied record.
func planSettings(f clusterFacts, applied map[string]string, changes []fields.Change) Result {
	want := wantedCluster(f)
	want.Applied = applied
	// Lifting the protection is the one change that a broken cluster takes.
	changes = where(changes, func(c fields.Change) bool { return !broken(f.status.State) || liftsProtection(c) })
	return Result{Actions: setCalls(f.facts, changes, func(batch []fields.Change) []fields.Write { return fields.ClusterWrites(want, *f.Found, batch) })}
}

func liftsProtection(change fields.Change) bool { return change.Path == fields.PathDeletionProtection }
