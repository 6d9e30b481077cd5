package fields

import "poolkeeper.dev/poolkeeper/api/v1alpha1"

// DeclaredPool lists, for display, every value of a pool that does not exist yet.
func DeclaredPool(settings v1alpha1.PoolSettings, secrets map[v1alpha1.SecretKeyReference]SecretValue) []Change {
	return settlePool(PoolWant{Settings: settings, Inputs: Inputs{Secrets: secrets}}).declared()
}

// DeclaredCluster lists, for display, every value of a cluster that does not exist yet.
func DeclaredCluster(settings v1alpha1.ClusterSettings) []Change {
	return settleCluster(ClusterWant{Settings: settings}).declared()
}

func (c comparison[S]) declared() []Change {
	var diff Diff
	for _, f := range c.fields {
		if c.declares(f) {
			change := Change{Path: f.path, Wanted: c.change(f).Wanted}
			if f.byHand {
				change.Wanted = redacted(f.form(c.target(f))) // add-ons and components can hold tokens
			}
			diff.add(Diff{Changes: []Change{change}})
		}
	}
	return diff.Changes
}
