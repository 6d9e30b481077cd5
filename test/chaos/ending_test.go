package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// ending is all that a lifecycle leaves behind, without the names and times that differ between runs.
type ending struct {
	Cloud, Nodes, Objects, Workload []string
	// Writes counts by action the calls that ACK accepted.
	Writes     map[string]int
	Unreleased int
}

var incidental = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.+Z]+|[0-9a-f]{16,}|[a-z0-9-]+-,ip,|127\.0\.0\.1:\d+`)

// endingOf sums up a rig. Before are the nodes that it started with.
func endingOf(r *rig.Rig, before []acksim.Node) ending {
	end := ending{Writes: map[string]int{}, Unreleased: len(r.Sim.Unreleased())}
	add := func(to *[]string, facts ...any) {
		text := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(facts...)), r.Namespace, "*")
		*to = append(*to, incidental.ReplaceAllString(text, "*"))
	}
	for _, cluster := range r.Sim.Clusters() {
		add(&end.Cloud, cluster.Describe, cluster.Addons, cluster.Logs)
	}
	for _, pool := range r.Sim.Pools("") {
		add(&end.Cloud, pool.State, pool.Stored)
	}
	for _, node := range r.Sim.Nodes("") {
		original := slices.IndexFunc(before, func(old acksim.Node) bool { return old.InstanceID == node.InstanceID })
		add(&end.Nodes, original, node.Phase, node.InstanceType.ID, node.ImageID, node.KubeletVersion, node.Labels, node.Taints, node.Reimaged)
	}
	for _, call := range r.Sim.Writes() {
		if call.Accepted {
			end.Writes[call.Action]++
		}
	}

	var (
		clusters v1alpha1.ManagedClusterList
		pools    v1alpha1.NodePoolList
		rolls    v1alpha1.NodeRollList
		secrets  corev1.SecretList
	)
	for _, list := range []client.ObjectList{&clusters, &pools, &rolls, &secrets} {
		r.Must(r.Client.List(r.T.Context(), list, client.InNamespace(r.Namespace)))
	}
	for _, c := range clusters.Items {
		add(&end.Objects, c.Name, c.Finalizers, c.Annotations, c.Status.ClusterID, c.Status.CurrentVersion, sharedStatus(c.Status.ResourceStatus))
	}
	for _, p := range pools.Items {
		add(&end.Objects, p.Name, p.Finalizers, p.Annotations, p.Status.NodePoolID, p.Status.KubernetesVersion, sharedStatus(p.Status.ResourceStatus))
	}
	for _, roll := range rolls.Items {
		add(&end.Objects, roll.Finalizers, roll.Status.Phase, roll.Status.ReplacedNodes, roll.Status.Batch, conditions(roll.Status.Conditions))
	}
	for _, secret := range secrets.Items {
		add(&end.Objects, secret.Name, len(secret.Data))
	}
	return end
}

func sharedStatus(s v1alpha1.ResourceStatus) string {
	return fmt.Sprintln(s.State, s.Ownership, s.Task, s.CreateIntent, s.Setbacks, s.PendingChanges, s.ManagedPaths, conditions(s.Conditions))
}

func conditions(all []metav1.Condition) []string {
	var lines []string
	for _, c := range all {
		lines = append(lines, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason, ": ", c.Message))
	}
	slices.Sort(lines)
	return lines
}
