package rig

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// PlayKubelets makes the rig's API server the workload cluster too, which Options.Workloads lets the operator
// reach. Rigs that do so on one server need their own Sim.Seed, and pools with the overlay OwnNodeNames.
func (r *Rig) PlayKubelets() {
	r.T.Helper()
	stop, err := kubelets.Start(r.T.Context(), r.Sim, r.Env.Config, kubelets.Options{Interval: 10 * time.Millisecond})
	r.Must(err)
	r.T.Cleanup(stop)
}

// OwnNodeNames is a pool overlay that keeps its nodes' names apart from those of other rigs.
func (r *Rig) OwnNodeNames() string {
	return fmt.Sprintf("kubernetesConfig: {nodeNameMode: 'customized,%s-,ip,'}", r.Namespace)
}

// AwaitKubelets waits, in real time, until the Nodes show the simulator's instances, and returns them. Call it in
// AfterPass, or the fake clock runs through a deadline while the kubelets catch up.
func (r *Rig) AwaitKubelets() []corev1.Node {
	r.T.Helper()
	var nodes []corev1.Node
	testenv.Eventually(r.T, func() error {
		want, got := map[string]bool{}, map[string]bool{}
		for _, instance := range r.Sim.Nodes("") {
			if instance.Phase == acksim.NodeReady {
				want[instance.Name] = true
			}
		}
		nodes = nil
		for _, cluster := range r.Sim.Clusters() {
			var list corev1.NodeList
			if err := r.Env.Client.List(r.T.Context(), &list, client.MatchingLabels{"ack.aliyun.com": cluster.ID}); err != nil {
				return err
			}
			nodes = append(nodes, list.Items...)
		}
		for i := range nodes {
			if NodeReady(&nodes[i]) {
				got[nodes[i].Name] = true
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the Ready Nodes are %v, want %v", got, want)
		}
		return nil
	})
	return nodes
}

// NodeReady reports whether a Node's kubelet says so.
func NodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// RollYAML is a roll of a pool, with each overlay merged into its spec.
func RollYAML(name, pool string, overlays ...string) string {
	return manifest("NodeRoll", name, `{nodePoolRef: {name: `+pool+`}}`, overlays)
}
