package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

const parallelClusters = 8

// pass plans each object once, and stores its status in the world as the controller would.
type pass struct {
	world    *world
	gatherer *gather.Gatherer
	// settled takes the objects to be in force already, so that what ACK never reports counts as sent.
	settled bool
}

func newPass(request Request, w *world, settled bool) *pass {
	return &pass{world: w, settled: settled, gatherer: gather.New(gather.Options{
		Objects: w, Clients: request.Clients, Workloads: request.Workloads, Clock: request.Clock,
		Poll: time.Minute, OwnerID: request.OwnerID, AmbientNamespaces: []string{"*"}, Preview: true,
	})}
}

func (p *pass) run(ctx context.Context, targets []ref) ([]Object, error) {
	slices.SortFunc(targets, compareRefs)
	families := map[ref][]ref{}
	var strayRolls []Object
	for _, target := range slices.Compact(targets) {
		switch object := p.world.get(target).(type) {
		case *v1alpha1.ManagedCluster:
			families[target] = append(families[target], target)
		case *v1alpha1.NodePool:
			cluster := ref{KindCluster, object.ClusterKey()}
			families[cluster] = append(families[cluster], target)
		case *v1alpha1.NodeRoll:
			if object.DeletionTimestamp == nil {
				stray := newObject(target)
				stray.Blockers = []Note{{v1alpha1.ReasonNotFound, "The NodePool " + object.PoolKey().String() + " does not exist"}}
				strayRolls = append(strayRolls, stray)
			}
		}
	}
	planned := make([][]Object, len(families))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelClusters)
	for i, cluster := range sortedRefs(families) {
		group.Go(func() (err error) {
			planned[i], err = p.planFamily(ctx, cluster, families[cluster])
			return err
		})
	}
	err := group.Wait()
	return append(slices.Concat(planned...), strayRolls...), err
}

// planFamily plans a cluster and the members that are its pools. It reports on the cluster if that is a member too.
func (p *pass) planFamily(ctx context.Context, key ref, members []ref) ([]Object, error) {
	var cluster *gather.Cluster
	var warnings []Note
	var versions []string
	if object, ok := p.world.get(key).(*v1alpha1.ManagedCluster); ok {
		var err error
		if cluster, warnings, err = p.gatherCluster(ctx, object); err != nil {
			return nil, err
		}
		decided := plan.Cluster(cluster.ClusterInput)
		next := object.DeepCopy()
		next.Status, versions = decided.Status, upgradesOf(decided.Plan)
		p.store(next, &next.Status.ResourceStatus, decided.Plan)
	}
	var objects []Object
	for _, member := range members {
		if pool, ok := p.world.get(member).(*v1alpha1.NodePool); ok {
			object, err := p.planPool(ctx, pool, versions)
			if err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	if !slices.Contains(members, key) {
		return objects, nil
	}
	object := describe(key, p.decideCluster(cluster.ClusterInput, objects))
	object.Warnings = append(object.Warnings, warnings...)
	return slices.Insert(objects, 0, object), nil
}

func (p *pass) gatherCluster(ctx context.Context, object *v1alpha1.ManagedCluster) (*gather.Cluster, []Note, error) {
	chosen, missing, err := p.world.chooseCredentials(ctx, object)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the credentials of %s: %w", object.Name, err)
	}
	cluster, err := p.gatherer.Cluster(ctx, chosen, true)
	if err != nil {
		return nil, nil, err
	}
	warnings := p.excuseHiddenSecrets(&cluster.Input)
	if missing && object.DeletionTimestamp == nil {
		warnings = append(warnings, Note{v1alpha1.ReasonSecretMissing, fmt.Sprintf(
			"The credentials Secret %s/%s does not exist yet, and the operator will need it", object.Namespace, object.Spec.Credentials.SecretRef.Name)})
	}
	return cluster, warnings, nil
}

// decideCluster plans a cluster for the time when its pools have done their part.
func (p *pass) decideCluster(in plan.ClusterInput, pools []Object) decision {
	in.Declared = slices.Clone(in.Declared)
	for i, pool := range in.Declared {
		in.Declared[i] = p.world.get(refOf(pool)).(*v1alpha1.NodePool)
	}
	decided := foreseeCluster(withoutLeavers(in, pools))
	d := decision{
		Plan: decided.Plan, subject: plan.ClusterSubject(in.Cluster), id: decided.Status.ClusterID, conditions: decided.Status.Conditions,
		obstacle: in.Obstacle, successor: in.Successor, untagged: in.Found != nil && fields.ClusterOwner(in.Found.Detail) == "",
	}
	if d.action() == Create {
		d.Changes = fields.DeclaredCluster(in.Cluster.Spec.ClusterSettings)
	}
	return d
}

func (p *pass) planPool(ctx context.Context, object *v1alpha1.NodePool, versions []string) (Object, error) {
	pool, err := p.gatherer.Pool(ctx, object, true)
	if err != nil {
		return Object{}, err
	}
	warnings := p.excuseHiddenSecrets(&pool.Input)
	// The operator may well reach a cluster's own API that is out of reach from here.
	if failure := pool.Headroom.Failure; failure != "" {
		warnings = withNote(warnings, plan.Note{Reason: v1alpha1.ReasonNotRead, Message: "The placeholder pods were not compared: " + failure})
	}
	pool.NoAccess, pool.Headroom.Failure = nil, ""
	decided := foreseePool(p.gatherer.Plan(pool), pool.PoolInput, versions)
	next := object.DeepCopy()
	next.Status = decided.Status
	p.store(next, &next.Status.ResourceStatus, decided.Plan)

	d := decision{
		Plan: decided.Plan, subject: plan.PoolSubject(object), id: decided.Status.NodePoolID, conditions: decided.Status.Conditions,
		obstacle: pool.Obstacle, successor: pool.Successor, untagged: pool.Found != nil && fields.PoolOwner(*pool.Found) == "",
	}
	if d.action() == Create {
		d.Changes = fields.DeclaredPool(object.Spec.PoolSettings, pool.Secrets)
	}
	described := describe(refOf(object), d)
	described.Warnings = append(described.Warnings, warnings...)
	described.Sums = decided.Sums
	if decided.Status.Schedule != nil {
		described.Calendar = calendarOf(plan.Sizing(next, pool.Cluster, pool.Now), pool.Now)
	}
	if !p.settled && pool.Obstacle == nil && decided.Status.Ownership != "" {
		p.addRolls(ctx, &described, pool)
	}
	return described, nil
}

// store keeps what the controller would have saved, short of the intent to create.
func (p *pass) store(next client.Object, status *v1alpha1.ResourceStatus, decided plan.Plan) {
	if p.settled && !slices.ContainsFunc(decided.Changes, func(c fields.Change) bool { return c.Path == fields.OwnerPath }) {
		status.Records = plan.RecordsAfter(next, decided.Steps, p.gatherer.Clock.Now())
	}
	if decided.Next != nil && decided.Next.Intent != nil {
		status.CreateIntent = nil
	}
	p.world.put(next)
}

// excuseHiddenSecrets turns the Secrets that we could not look for from blockers into warnings.
func (p *pass) excuseHiddenSecrets(in *plan.Input) []Note {
	var warnings []Note
	hidden := p.world.hiddenSecrets()
	in.MissingSecrets = slices.DeleteFunc(in.MissingSecrets, func(missing plan.Note) bool {
		i := slices.IndexFunc(hidden, func(key types.NamespacedName) bool { return strings.Contains(missing.Message, " "+key.String()+" ") })
		if i >= 0 {
			warnings = withNote(warnings, plan.Note{Reason: v1alpha1.ReasonNotRead,
				Message: "The Secret " + hidden[i].String() + " cannot be read from here, so the fields that refer to it were not compared"})
		}
		return i >= 0
	})
	return warnings
}
