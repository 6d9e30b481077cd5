package chaos

import (
	"fmt"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// move does one random thing that people, the autoscaler or the cloud might do.
func (s *storm) move() {
	s.admitStrangers()
	pool := pick(s.dice, s.pools[0], s.pools[0], s.pools[1])
	switch draw := s.dice.IntN(100); {
	case draw < 10:
		s.editCluster()
	case !pool.declared:
		if s.Pool(pool.name) == nil {
			s.declare(pool)
		}
	case draw < 35:
		s.drawSize(pool)
		s.apply(pool)
	case draw < 45:
		s.roll(pool)
	case draw < 62:
		s.drawTemplate(pool)
		s.apply(pool)
	case draw < 85:
		s.meddle(pool)
	case draw < 90:
		s.togglePause(pool)
	case draw < 94:
		action := pick(s.dice, "ModifyClusterNodePool", "RemoveNodePoolNodes", "DeleteClusterNodepool")
		s.note("the next task of %s will fail", action)
		s.Sim.FailTasks(acksim.TaskFailure{Action: action, Count: 1})
	default:
		s.undeclare(pool)
	}
}

func (s *storm) drawPairs() pairs {
	if s.dice.IntN(3) == 0 {
		return nil
	}
	drawn := pairs{}
	for range s.dice.IntN(3) {
		drawn[fromGit+pick(s.dice, "a", "b")] = pick(s.dice, "x", "y")
	}
	return drawn
}

func (s *storm) drawSize(pool *poolWish) {
	pool.autoscaled, pool.least = s.dice.IntN(3) == 0, s.dice.IntN(5)
	if pool.most = pool.least; pool.autoscaled {
		pool.most += 1 + s.dice.IntN(2)
	}
}

func (s *storm) drawTemplate(pool *poolWish) {
	pool.labels, pool.tags = s.drawPairs(), s.drawPairs()
	pool.instanceType = pick(s.dice, "ecs.g7.xlarge", "ecs.g7.xlarge", "ecs.c7.xlarge")
}

func (s *storm) apply(pool *poolWish) {
	s.note("apply %s: %v", pool.name, pool.overlays())
	s.Apply(pool.manifest())
}

func (s *storm) declare(pool *poolWish) {
	pool.declared = true
	s.drawSize(pool)
	s.drawTemplate(pool)
	s.apply(pool)
}

func (s *storm) undeclare(pool *poolWish) {
	if pool.paused {
		s.togglePause(pool)
	}
	s.note("delete %s", pool.name)
	pool.declared = false
	s.Delete(pool.manifest())
}

func (s *storm) togglePause(pool *poolWish) {
	pool.paused = !pool.paused
	s.note("%s is paused: %v", pool.name, pool.paused)
	s.Annotate(s.Pool(pool.name), v1alpha1.PausedAnnotation, fmt.Sprint(pool.paused))
}

func (s *storm) editCluster() {
	switch cluster, exists := s.cloudCluster(); s.dice.IntN(3) {
	case 0:
		// One step only: the strangers' nodes would rightly hold up a second.
		s.cluster.version = "1.34"
	case 1:
		s.cluster.tags = s.drawPairs()
	default:
		if exists && cluster.State == "running" && cluster.Tags[v1alpha1.OwnerTag] != "" {
			s.note("console: tag the cluster")
			s.Must(s.Sim.PatchCluster(cluster.ID, consoleTags(`{"tags": %s}`, cluster.Tags[v1alpha1.OwnerTag])))
		}
		return
	}
	s.note("apply the cluster: %+v", s.cluster)
	s.Apply(s.cluster.manifest())
}

// consoleTags fills a patch with one tag of the console user's, and the owner tag if there is one.
func consoleTags(patch, owner string) string {
	if owner == "" {
		return fmt.Sprintf(patch, `[{"key": "console", "value": "x"}]`)
	}
	return fmt.Sprintf(patch, fmt.Sprintf(`[{"key": "console", "value": "x"}, {"key": %q, "value": %q}]`, v1alpha1.OwnerTag, owner))
}

// meddle changes a pool behind the operator's back. Like the console, it leaves a busy pool alone.
func (s *storm) meddle(wish *poolWish) {
	kind, size := s.dice.IntN(8), s.dice.IntN(6)
	pool, exists := s.cloudPool(wish.name)
	if !exists || pool.State != "active" {
		return
	}
	patch := func(text string) {
		s.note("console: patch %s with %s", wish.name, text)
		s.Must(s.Sim.PatchPool(pool.ID, text))
	}
	switch status := s.Pool(wish.name).Status; {
	case kind == 0:
		s.note("console: delete %s", wish.name)
		s.Must(s.Sim.DeletePool(pool.ID))
	case kind == 1 && len(pool.Nodes) > 0:
		s.note("a node of %s is reclaimed", wish.name)
		s.reclaimed = true
		s.Must(s.Sim.ReclaimNode(pool.Nodes[0].InstanceID))
	case kind == 2 && status.NodePoolID == pool.ID && status.Ownership != "":
		// Before the id is on record, the tag is the only tie, and losing it is rightly a conflict.
		patch(consoleTags(`{"scaling_group": {"tags": %s}}`, ""))
	case kind == 3:
		patch(`{"kubernetes_config": {"labels": [{"key": "console", "value": "x"}]}}`)
	case kind == 4:
		patch(fmt.Sprintf(`{"auto_scaling": {"enable": true, "min_instances": %d, "max_instances": 6}}`, size))
	case pool.Stored.Get("auto_scaling.enable") == "true":
		s.note("the autoscaler wants %d nodes in %s; refusal: %v", size, wish.name, s.Sim.Autoscale(pool.ID, size))
	default:
		patch(fmt.Sprintf(`{"scaling_group": {"desired_size": %d}}`, size))
	}
}
