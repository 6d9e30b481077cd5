package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/controller"
)

// only returns the one item that passes the test. A second one is a duplicate.
func only[T any](s *storm, name string, items []T, test func(T) bool) (item T, exists bool) {
	items = slices.DeleteFunc(items, func(item T) bool { return !test(item) })
	if len(items) > 1 {
		s.T.Fatalf("the cloud has %s %d times", name, len(items))
	}
	if len(items) == 0 {
		return item, false
	}
	return items[0], true
}

func (s *storm) cloudCluster() (acksim.Cluster, bool) {
	return only(s, "prod", s.Sim.Clusters(), func(c acksim.Cluster) bool { return c.Name == "prod" })
}

func (s *storm) cloudPool(name string) (acksim.Pool, bool) {
	return only(s, name, s.Sim.Pools(""), func(p acksim.Pool) bool { return p.Name == name && !slices.Contains(s.bystanders, p.ID) })
}

func (s *storm) wishFor(name string) *poolWish {
	return s.pools[slices.IndexFunc(s.pools, func(w *poolWish) bool { return w.name == name })]
}

// auditCalls judges each write at the moment that it reaches ACK.
func (s *storm) auditCalls() {
	calls := s.Sim.Calls()
	fresh := calls[s.audited:]
	s.audited = len(calls)
	for _, call := range fresh {
		if !call.Write {
			continue
		}
		s.note("  %s %s %s%s: accepted %v, status %d %s", call.Action, call.PoolID, call.Query.Encode(), call.Body, call.Accepted, call.Status, call.Code)
		if err := s.judge(call); err != nil {
			s.T.Fatalf("%s: %v", call.Action, err)
		}
	}
}

func (s *storm) judge(call acksim.Call) error {
	text := call.ClusterID + call.PoolID + call.Query.Encode() + call.Body
	if i := slices.IndexFunc(s.bystanders, func(id string) bool { return strings.Contains(text, id) }); i >= 0 {
		return fmt.Errorf("it names the bystander %s", s.bystanders[i])
	}
	switch call.Action {
	case "CreateCluster":
		s.cloudCluster()
	case "DeleteCluster":
		if pools := s.Sim.Pools(call.ClusterID); !s.cluster.deleted || len(pools) > 0 {
			return fmt.Errorf("the cluster has %d pools, and its object is deleted: %v", len(pools), s.cluster.deleted)
		}
	}
	pool, exists := s.Sim.Pool(call.PoolID)
	if !exists {
		return nil
	}
	s.cloudPool(pool.Name)
	return s.wishFor(pool.Name).allows(call, len(pool.Nodes))
}

// allows judges a write to a pool that has a number of nodes.
func (w *poolWish) allows(call acksim.Call, nodes int) error {
	switch {
	case w.paused:
		return errors.New("the pool is paused")
	case !w.declared && call.Action == "CreateClusterNodePool":
		return errors.New("the pool's object is deleted")
	case !w.declared:
	case call.Action == "DeleteClusterNodepool":
		return errors.New("the pool is still declared")
	case call.Action == "RemoveNodePoolNodes":
		var ids []string
		if err := json.Unmarshal([]byte(call.Query.Get("instance_ids")), &ids); err != nil {
			return err
		}
		// A cut stops at the maximum. A roll also takes nodes from a pool that is within its bounds.
		floor := w.most
		if w.rolled {
			floor = w.least
		}
		if nodes-len(ids) < floor {
			return fmt.Errorf("it takes %d of %d nodes from a pool that is to keep %d", len(ids), nodes, floor)
		}
	case call.Action == "ModifyClusterNodePool":
		body := acksim.Document(call.Body)
		limit := body.Get("scaling_group.desired_size")
		if body.Get("auto_scaling.enable") == "true" {
			limit = body.Get("auto_scaling.max_instances")
		}
		if size, err := strconv.Atoi(limit); err == nil && size < nodes {
			return fmt.Errorf("it has ACK cut %d nodes to %d whatever their drain does", nodes, size)
		}
	}
	return nil
}

// auditStatus checks that a pool is as declared when it first says Ready for a generation.
func (s *storm) auditStatus(ref controller.Ref) {
	s.auditRolls()
	if ref.Kind != controller.PoolKind || s.Has(v1alpha1.ConditionReady, ref.Name) != nil {
		return
	}
	wish, object := s.wishFor(ref.Name), s.Pool(ref.Name)
	if version := (objectVersion{object.UID, object.Generation}); wish.readyAt != version {
		wish.readyAt = version
		pool, _ := s.cloudPool(wish.name)
		if err := wish.metBy(pool); err != nil {
			s.T.Fatalf("it says Ready, but %v", err)
		}
	}
}

// converged checks that every object is Ready and that the cloud holds what they declare, and nothing else of ours.
func (s *storm) converged() error {
	s.settleRolls()
	if err := s.Has(v1alpha1.ConditionReady); err != nil {
		return err
	}
	cluster, _ := s.cloudCluster()
	errs := []error{s.cluster.metBy(cluster), s.marked("prod", cluster.Tags)}
	for _, wish := range s.pools {
		pool, exists := s.cloudPool(wish.name)
		if exists != wish.declared || exists != (s.Pool(wish.name) != nil) {
			return fmt.Errorf("%s is declared: %v, and in the cloud: %v", wish.name, wish.declared, exists)
		}
		if exists {
			errs = append(errs, wish.metBy(pool), s.marked(wish.name, pool.Tags))
		}
		for _, node := range pool.Nodes {
			if node.KubeletVersion != cluster.Version {
				errs = append(errs, fmt.Errorf("a node of %s runs %s under %s", wish.name, node.KubeletVersion, cluster.Version))
			}
		}
	}
	return errors.Join(errs...)
}

func (s *storm) marked(name string, tags map[string]string) error {
	if found, want := tags[v1alpha1.OwnerTag], s.OwnerID+"/"+s.Namespace+"/"+name; found != want {
		return fmt.Errorf("%s has the owner tag %q; want %q", name, found, want)
	}
	return nil
}
