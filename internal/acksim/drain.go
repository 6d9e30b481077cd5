package acksim

import (
	"slices"
	"strings"
)

// Workload is a real Kubernetes API server that stands in for the simulated clusters.
type Workload interface {
	// Serves says whether it holds the nodes of a cluster. ACK's drains of those nodes then last until FinishDrain.
	Serves(clusterID string) bool
	// Kubeconfig returns a kubeconfig for it, with inline credentials.
	Kubeconfig() []byte
}

// Attach connects a workload API server, or with nil disconnects it.
func (s *Sim) Attach(w Workload) {
	defer s.enter()()
	s.workload = w
}

func (s *Sim) attached(clusterID string) bool {
	return s.workload != nil && s.workload.Serves(clusterID)
}

// drain is a step that waits until the nodes are empty, and fails after the drain timeout.
func (s *Sim) drain(c *cluster, nodes []*node) step {
	return func(done func(error)) {
		var waiting []*node
		for _, n := range nodes {
			n.Draining = true
			if s.nodes[n.InstanceID] == nil || !n.drainBlocked && !s.attached(c.id) {
				continue
			}
			waiting = append(waiting, n)
			n.drained = func() {
				if slices.Contains(waiting, n) {
					n.drained = nil
					if waiting = without(waiting, n); len(waiting) == 0 {
						done(nil)
					}
				}
			}
		}
		if len(waiting) == 0 {
			done(nil)
			return
		}
		s.after(s.opts.DrainTimeout, c, func() {
			var names []string
			for _, n := range waiting {
				names, n.drained = append(names, n.Name), nil
			}
			if waiting = nil; len(names) > 0 {
				done(refuse("Simulated.DrainTimeout", "timed out draining %s: a pod cannot be evicted", strings.Join(names, ", ")))
			}
		})
	}
}

// BlockDrain says whether a node holds a pod that ACK's drain cannot evict.
func (s *Sim) BlockDrain(instanceID string, blocked bool) error {
	return s.withNode(instanceID, func(n *node) {
		n.drainBlocked = blocked
		if !blocked && n.drained != nil && !s.attached(n.ClusterID) {
			n.drained()
		}
	})
}

// FinishDrain is how an attached workload reports that a draining node has no pod left to evict.
func (s *Sim) FinishDrain(instanceID string) {
	defer s.enter()()
	if n := s.nodes[instanceID]; n != nil && !n.drainBlocked && n.drained != nil {
		n.drained()
		s.publish(s.clusters[n.ClusterID])
	}
}
