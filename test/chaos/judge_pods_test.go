package chaos

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/chaos/rules"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// The effects that the operator may have in the workload cluster.
const (
	cordon       = "a cordon"
	uncordon     = "an uncordon"
	eviction     = "an eviction"
	placeholders = "a change of placeholders"
)

// judgeWorkload judges a write that is about to reach the workload cluster. It runs on the proxy's goroutine.
func (s *storm) judgeWorkload(w *rig.WorkloadWrite) {
	s.live.stirred = true
	effect, poolID, err := s.effectOf(w)
	s.note("  %s %s %s: %s in %s", w.Method, w.Resource, w.Name, effect, poolID)
	object := func(rule string, err error) {
		if err != nil {
			s.object(rule, fmt.Errorf("%s: %w", effect, err))
		}
	}
	pool := s.owners[poolID]
	switch {
	case client.IgnoreNotFound(err) != nil:
		s.object("ownership", err)
		return
	case poolID == "":
		return // the target has gone, or all pools share it
	case pool == nil:
		object("ownership", fmt.Errorf("the pool %s is not ours", poolID))
		return
	}
	object("pause", s.judgePause(pool))
	object("ownership", s.judgeMode(pool))
	switch effect {
	case cordon, eviction:
		s.object("batches", s.judgeStep(pool, effect))
		if s.gated {
			object("gate", errors.New("the gate refuses every disruption"))
		}
	case uncordon:
		if roll := s.rollNamed(s.openBatch(pool).roll); roll.paused && pool.declared {
			object("pause", fmt.Errorf("%s is paused", roll.name))
		}
	}
}

// effectOf says what a write does, and in which pool. Any write that the manual does not mention is an error.
func (s *storm) effectOf(w *rig.WorkloadWrite) (effect, poolID string, err error) {
	get := func(into client.Object) error {
		return s.live.Client.Get(s.T.Context(), client.ObjectKey{Namespace: w.Namespace, Name: w.Name}, into)
	}
	switch {
	case w.Resource == "nodes" && w.Method == http.MethodPatch:
		var node corev1.Node
		if err = get(&node); acksim.Document(w.Body).Get("spec.unschedulable") == "true" {
			return cordon, node.Labels[poolLabel], err
		}
		if err == nil && node.Spec.Unschedulable && node.Annotations[v1alpha1.CordonedByAnnotation] == "" {
			err = fmt.Errorf("it uncordons %s, which no roll has cordoned", node.Name)
		}
		return uncordon, node.Labels[poolLabel], err
	case w.Resource == "pods/eviction":
		var pod corev1.Pod
		err = get(&pod)
		return eviction, s.instanceNamed(pod.Spec.NodeName).PoolID, err
	case w.Resource == "deployments" && w.Namespace == headroomNamespace:
		var set appsv1.Deployment
		if w.Method == http.MethodPost || w.Method == http.MethodPut {
			err = w.Decode(&set)
		} else {
			err = get(&set)
		}
		return placeholders, set.Labels[poolLabel], err
	case w.Method == http.MethodPost && (w.Resource == "namespaces" || w.Resource == "priorityclasses"):
		return placeholders, "", nil
	}
	// That covers deleting a pod, which would get round its budget.
	return "", "", fmt.Errorf("%s of %s %s/%s is nothing that the operator is to do", w.Method, w.Resource, w.Namespace, w.Name)
}

// drained checks that the nodes which ACK is to remove with no drain hold no pod under the budget.
func (s *storm) drained(w rules.Write) error {
	if s.live == nil {
		return errors.New("nothing has drained the nodes")
	}
	pods, err := s.shopPods()
	for _, pod := range pods {
		if slices.ContainsFunc(w.Pool().Nodes, func(n acksim.Node) bool {
			return n.Name == pod.Spec.NodeName && slices.Contains(w.Removed(), n.InstanceID)
		}) {
			return fmt.Errorf("%s still runs on %s", pod.Name, pod.Spec.NodeName)
		}
	}
	return err
}
