package plan

import (
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/hold"
)

// listed puts the scene's pool among the cluster's, in Kubernetes and in the cloud.
func listed(s *scene) {
	s.pool.Siblings, s.pool.Listed = append(s.pool.Siblings, s.pool.Pool), append(s.pool.Listed, *s.pool.Found)
}

// sibling adds a pool "api" to the cluster's, as the changes make it. With no object it is only in the cloud.
func sibling(hasObject bool, changes ...change) change {
	return func(s *scene) {
		other := newScene(append(changes, object("metadata: {name: api}"), status("{nodePoolID: np2}"), cloud("nodepool_info: {nodepool_id: np2}"))...).pool
		if s.pool.Listed = append(s.pool.Listed, *other.Found); hasObject {
			s.pool.Siblings = append(s.pool.Siblings, other.Pool)
		}
	}
}

func TestWhatDeletingAPoolsObjectDoes(t *testing.T) {
	const drained, emptied = "[drain and remove i-1, i-2, i-3]; delete the pool; Deleting", "[set the size to 0]; delete the pool; Deleting"
	protected, isDefault := clusterCloud("deletion_protection: true"), cloud("nodepool_info: {is_default: true}")
	denied := func(s *scene) { s.Unreachable = &Unreachable{Hold: hold.Stall(v1alpha1.ReasonAccessDenied, "no")} }
	cases{
		"its own pool":                   {when(deleted), drained},
		"an autoscaled one":              {when(deleted, cloud("auto_scaling: {enable: true, max_instances: 5}")), "[turn autoscaling off]; drain and remove i-1, i-2, i-3; delete the pool; Deleting"},
		"an empty one":                   {when(deleted, nodes(0)), "[delete the pool]; Deleting"},
		"a failed one":                   {when(deleted, cloud("status: {state: failed}")), "[delete the pool]; Deleting"},
		"one that is gone":               {when(deleted, gone), "Finished"},
		"Orphan":                         {when(deleted, spec("{deletionPolicy: Orphan}")), "Finished"},
		"an adopted one":                 {when(deleted, spec("{nodePoolID: np1}")), "Finished"},
		"an adopted one with Delete":     {when(deleted, spec("{nodePoolID: np1, deletionPolicy: Delete}")), drained},
		"an observed one with Delete":    {when(deleted, spec("{mode: Observe, deletionPolicy: Delete}")), "Finished"},
		"another's":                      {when(deleted, owner("them/ns/web")), "Finished"},
		"an unclear release":             {when(deleted, annotated(v1alpha1.ReleaseAnnotation, "maybe")), "Finished"},
		"one that another takes over":    {when(deleted, func(s *scene) { s.TakenOverBy = "ns/new" }), "Finished"},
		"the CRDs are going":             {when(deleted, func(s *scene) { s.CRDs = CRDState{Leaving: true} }), "Finished"},
		"the CRDs cannot be read":        {when(deleted, func(s *scene) { s.CRDs = CRDState{} }), "CRDUnreadable"},
		"no access":                      {when(deleted, denied), "AccessDenied"},
		"no access, and never a pool":    {when(deleted, unseen, gone, denied), "Finished"},
		"a protected cluster":            {when(deleted, protected), "DeletionProtected"},
		"the same, asked explicitly":     {when(deleted, protected, spec("{deletionPolicy: Delete}")), drained},
		"the default pool":               {when(deleted, isDefault), "[delete the pool]; Deleting"},
		"the same, with its cluster":     {when(deleted, isDefault, clusterDeleted), "Finished"},
		"with its cluster":               {when(deleted, clusterDeleted, listed), emptied},
		"with its cluster and a sibling": {when(deleted, clusterDeleted, listed, sibling(true, deleted)), emptied},
		"the default pool keeps nothing": {when(deleted, clusterDeleted, listed, sibling(false, isDefault)), emptied},
		"a sibling keeps the cluster":    {when(deleted, clusterDeleted, listed, sibling(true)), drained},
		"so does an orphaned one":        {when(deleted, clusterDeleted, listed, sibling(true, deleted, spec("{deletionPolicy: Orphan}"))), drained},
		"and a paused one":               {when(deleted, clusterDeleted, listed, sibling(true, deleted, annotated(v1alpha1.PausedAnnotation, "true"))), drained},
		"and an undeclared one":          {when(deleted, clusterDeleted, listed, sibling(false)), drained},
		"and its own Orphan":             {when(deleted, clusterDeleted, listed, cluster("spec: {deletionPolicy: Orphan}")), drained},
		"and a successor":                {when(deleted, clusterDeleted, listed, func(s *scene) { s.pool.ClusterTakenOver = true }), drained},
	}.checkPools(t)
}

func TestWhatDeletingAClustersObjectDoes(t *testing.T) {
	declared := func(s *scene) { s.cluster.Declared = []*v1alpha1.NodePool{s.pool.Pool} }
	listed := func(s *scene) { s.cluster.Pools = []wire.NodePool{*s.pool.Found} }
	inCloud := func(s *scene) { listed(s); s.cluster.Standing = s.cluster.Pools }
	protected := clusterCloud("deletion_protection: true")
	cases{
		"its own cluster":          {when(clusterDeleted), "[delete the cluster]; Deleting"},
		"Orphan":                   {when(clusterDeleted, cluster("spec: {deletionPolicy: Orphan}")), "Finished"},
		"Orphan, with a pool":      {when(clusterDeleted, cluster("spec: {deletionPolicy: Orphan}"), declared), "PoolsRemain"},
		"a pool that is going":     {when(clusterDeleted, declared, deleted), "WaitingForPools"},
		"an undeclared pool":       {when(clusterDeleted, inCloud), "PoolsRemain"},
		"a deleted pool, listed":   {when(clusterDeleted, listed), "Deleting"},
		"only the default pool":    {when(clusterDeleted, cloud("nodepool_info: {is_default: true}"), inCloud), "[delete the cluster]; Deleting"},
		"protected":                {when(clusterDeleted, protected), "DeletionProtected"},
		"the protection is lifted": {when(clusterDeleted, protected, cluster("spec: {deletionProtection: false}")), "[set deletionProtection]; Deleting"},
	}.checkClusters(t)
}
