package operator

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

func TestALabelEditPutsALiftedStartUpTaintBackOnlyWhenAsked(t *testing.T) {
	const key = "node.cilium.io/agent-not-ready"
	team := func(name string) string {
		return fmt.Sprintf(`kubernetesConfig: {labels: {team: %s}, taints: [{key: %s, value: "true", effect: NoExecute}]}`, name, key)
	}
	isStartUp := func(taint corev1.Taint) bool { return taint.Key == key }
	r, _ := withNodes(t, 2, team("a"))
	wantNodes := func(team string, tainted bool) {
		t.Helper()
		testenv.Eventually(t, func() error {
			for _, node := range r.AwaitKubelets() {
				if node.Labels["team"] != team || slices.ContainsFunc(node.Spec.Taints, isStartUp) != tainted {
					return fmt.Errorf("%s is of team %s and has the taints %v", node.Name, node.Labels["team"], node.Spec.Taints)
				}
			}
			return nil
		})
	}
	wantNodes("a", true)
	for _, node := range r.AwaitKubelets() {
		lifted := node.DeepCopy()
		lifted.Spec.Taints = slices.DeleteFunc(lifted.Spec.Taints, isStartUp)
		r.Must(r.Env.Client.Patch(t.Context(), lifted, client.MergeFrom(&node)))
	}

	r.Apply(web(2, r.OwnNodeNames(), team("b")))
	r.AwaitReady()
	wantEvent(r, "NewNodesOnly", key)
	wantOutdated(r, 2)
	wantNodes("a", false)

	r.Apply(web(2, r.OwnNodeNames(), team("c"), "updatePolicy: {updateNodes: true}"))
	r.AwaitReady()
	wantNodes("c", true)
}
