package operator

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/roll"
)

const (
	refusal      = "the database is being backed up"
	evictionRule = `{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}`
)

func (s *drainSite) setFinalizers(pod *corev1.Pod, list string) {
	s.Must(s.Env.Client.Patch(s.T.Context(), pod, mergePatch(`{"metadata": {"finalizers": `+list+`}}`)))
}

func (s *drainSite) finish(pod *corev1.Pod) {
	s.Must(s.Env.Client.Status().Patch(s.T.Context(), pod, mergePatch(`{"status": {"phase": "Succeeded"}}`)))
}

// wantBlocker runs until the roll's status names a pod, for a reason with the text.
func (s *drainSite) wantBlocker(pod, text string) {
	s.T.Helper()
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonDraining, pod, text)
	status := s.Roll("once").Status
	if b := status.Blockers; len(b) != 1 || b[0].Pod != pod || b[0].Node != s.instance(s.old[0]).Name || !containsAll(b[0].Reason, text) || status.BlockedNodes != 1 {
		s.T.Fatalf("%d nodes are blocked, by %+v; want %s for %q", status.BlockedNodes, b, pod, text)
	}
}

func TestFinishedPodsHoldNothingUp(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"}, drainApp{kind: "Pod", name: "done"}, drainApp{kind: "Pod", name: "stuck"})
	s.finish(s.pod("done"))
	s.finish(s.pod("stuck"))
	s.setFinalizers(s.pod("stuck"), `["example.com/never"]`)
	s.Must(s.Env.Client.Delete(t.Context(), s.pod("stuck")))
	s.roll("drainTimeout: 30s")
	s.wantReplaced()
	s.wantServing("shop")
}

func TestAFinalizerThatHoldsARunningPodIsNamed(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{kind: "Pod", name: "stuck"})
	s.setFinalizers(s.pod("stuck"), `["example.com/never"]`)
	s.roll()
	s.wantBlocker(s.podName("stuck"), "example.com/never")
	s.setFinalizers(s.pod("stuck"), "null")
	s.wantReplaced()
}

func refusingPolicy(s *drainSite) string {
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [%[2]s], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}
  validations: [{expression: "false", message: %[3]s}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.Namespace, evictionRule, refusal)
}

func refusingWebhook(code int32) func(*drainSite) string {
	return func(s *drainSite) string {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			var review admissionv1.AdmissionReview
			if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Code: code, Message: refusal}}
			_ = json.NewEncoder(w).Encode(review) // The API server reports a reply that it did not get.
		}))
		s.T.Cleanup(server.Close)
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: backups.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  rules: [%[2]s]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  clientConfig: {url: %[3]q, caBundle: %[4]s}`, s.Namespace, evictionRule, server.URL, base64.StdEncoding.EncodeToString(authority))
	}
}

func TestARefusedEvictionIsNamedAndTimesOut(t *testing.T) {
	eachVariant(t, map[string]func(*drainSite) string{
		"an admission policy": refusingPolicy,
		"a webhook":           refusingWebhook(http.StatusForbidden),
		// That is also the code with which a budget refuses.
		"a webhook that asks for patience": refusingWebhook(http.StatusTooManyRequests),
	}, func(t *testing.T, refusing func(*drainSite) string) {
		s := newDrainSite(t, 1)
		s.run(drainApp{name: "db"})
		s.Apply(refusing(s))
		s.eventually("evictions are refused", func() bool {
			dryRun := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
			return s.Env.Client.SubResource("eviction").Create(t.Context(), s.pod("db"), dryRun) != nil
		})
		s.roll("drainTimeout: 30s")
		s.await("the node is cordoned", func() bool { return s.marked(s.old[0], "cordoned") })
		cordoned := s.Clock.Now()
		s.wantBlocker(s.podName("db"), refusal)
		wantEqual(s.Rig, "it was named at once", s.Clock.Since(cordoned) <= 10*time.Second, true)
		s.wantEnd(roll.ReasonDrainTimeout, s.podName("db"), refusal)
		s.await("the node is open", func() bool { return marksOn(s.node(s.old[0])) == "" })
		s.wantUntouched()
	})
}

func TestACancelledRollNamesTheBudgetThatKeepsItsSurge(t *testing.T) {
	s := newDrainSite(t, 1)
	s.run(drainApp{name: "shop"})
	s.roll("{soak: 1h, deregistrationDelay: 30s}")
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonVerifying, "soak")
	s.budget("shop", 1)
	s.Must(s.Client.Delete(t.Context(), s.Roll("once")))
	s.Await("once", v1alpha1.ConditionReconciling, roll.ReasonReturning, s.podName("shop"), "PodDisruptionBudget "+s.Namespace+"/shop")
	s.RunFor(2 * time.Minute)
	s.wantServing("shop")
	wantEqual(s.Rig, "blockers", len(s.Roll("once").Status.Blockers), 1)

	s.budget("shop", 0)
	excluded := s.awaitExcluded(instances(s.Rig, anyNode)[1])
	s.AwaitGone("once")
	s.wantReleasedBetween(excluded, 30*time.Second, time.Minute)
	s.wantRestored()
	s.wantServing("shop")
}
