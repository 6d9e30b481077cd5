package operator

import (
	"os"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// leastRights are those without which a roll cannot evict.
var leastRights = []rbacv1.PolicyRule{
	{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list", "patch"}},
	{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list", "delete"}},
	{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}},
	{APIGroups: []string{"apps"}, Resources: []string{"daemonsets"}, Verbs: []string{"get"}},
	{APIGroups: []string{"policy"}, Resources: []string{"poddisruptionbudgets"}, Verbs: []string{"list"}},
}

func shippedRights(r *rig.Rig) []rbacv1.PolicyRule {
	text, err := os.ReadFile(testenv.Path("config/workload/drain-role.yaml"))
	r.Must(err)
	var role rbacv1.ClusterRole
	r.Must(yaml.Unmarshal(text, &role))
	return role.Rules
}

// grant gives the operator its rights in the workload cluster, and waits until they are in force.
func (s *drainSite) grant(rules []rbacv1.PolicyRule) {
	s.T.Helper()
	name := metav1.ObjectMeta{Name: s.Namespace}
	s.Must(s.Env.Client.Create(s.T.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: rules}))
	s.Must(s.Env.Client.Create(s.T.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: s.Namespace}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: s.Namespace}},
	}))
	s.eventually("the role is in force", func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: s.Namespace, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"},
		}}
		s.Must(s.Env.Client.Create(s.T.Context(), review))
		return review.Status.Allowed
	})
}

func TestWithTheLeastRightsARollCompletesAndSaysWhatItCouldNotCheck(t *testing.T) {
	s := emptyDrainSite(t)
	s.grant(leastRights)
	s.open(2)
	s.claim("data", corev1.LabelTopologyZone, zoneA)
	s.run(drainApp{name: "db", pod: mountsData}, drainApp{name: "shop", replicas: 2}, daemon("agent"))
	s.roll()
	s.wantReplaced()
	s.wantServing("db", "shop")

	rights := []string{"persistentvolumeclaims", "volumeattachments"}
	if unchecked := s.Roll("once").Status.Unchecked; !containsAll(strings.Join(unchecked, " "), rights...) {
		t.Errorf("status.unchecked is %q, and does not name all of %v", unchecked, rights)
	}
	for _, right := range rights {
		warnings := slices.DeleteFunc(slices.Clone(s.Events), func(e rig.Event) bool {
			return e.Reason != "NotChecked" || e.Type != corev1.EventTypeWarning || !strings.Contains(e.Message, right)
		})
		wantEqual(s.Rig, "warnings that name "+right, len(warnings), 1)
	}
}

func TestWithTheLeastRightsARollStillVerifies(t *testing.T) {
	s := emptyDrainSite(t)
	s.grant(leastRights)
	s.open(1)
	s.run(drainApp{name: "shop"})
	s.Sim.SpoilNodes(acksim.NodeDefect{CrashingPods: podsLabelled("shop")})
	s.roll()
	s.wantEnd(roll.ReasonWorkloadsNotReady, "CrashLoopBackOff")
	s.wantSentBack("shop")
}
