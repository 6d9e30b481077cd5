package operator

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/test/rig"
)

const issueKubeconfig = "DescribeClusterUserKubeconfig"

// publishedSecret is empty if there is none.
func publishedSecret(r *rig.Rig, name string) *corev1.Secret {
	r.T.Helper()
	secret := &corev1.Secret{}
	r.Must(client.IgnoreNotFound(r.Env.Client.Get(r.T.Context(), client.ObjectKey{Namespace: r.Namespace, Name: name}, secret)))
	return secret
}

func publishedServer(r *rig.Rig) string {
	r.T.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(publishedSecret(r, "prod-kubeconfig").Data["value"])
	r.Must(err)
	return config.Host
}

func TestAKubeconfigIsRenewedAtHalfLifeAndNotRewrittenOtherwise(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	const hourly = `kubeconfig: {lifetimeMinutes: 60}`
	settleCluster(r)
	settleCluster(r, hourly)
	first, issued := publishedSecret(r, "prod-kubeconfig"), r.Clock.Now()
	if !metav1.IsControlledBy(first, r.Cluster("prod")) || first.Labels["cluster.x-k8s.io/cluster-name"] != "prod" {
		t.Errorf("the Secret has the metadata %+v", first.ObjectMeta)
	}

	r.Restart()
	settleCluster(r, hourly, `tags: {a: b}`)
	r.RunFor(issued.Add(29 * time.Minute).Sub(r.Clock.Now()))
	if calls := r.Sim.Calls(issueKubeconfig); len(calls) != 1 || calls[0].Query.Get("TemporaryDurationMinutes") != "60" ||
		publishedSecret(r, "prod-kubeconfig").ResourceVersion != first.ResourceVersion {
		t.Fatalf("before half life: %+v", calls)
	}
	r.RunFor(2 * time.Minute)
	if bytes.Equal(publishedSecret(r, "prod-kubeconfig").Data["value"], first.Data["value"]) {
		t.Error("not renewed after half life")
	}
	r.RunFor(time.Hour)
	if calls := r.Sim.Calls(issueKubeconfig); len(calls) != 4 {
		t.Errorf("%d kubeconfigs in 91 minutes, want 4", len(calls))
	}
}

func TestAKubeconfigFollowsTheChosenEndpoint(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	for _, step := range []struct{ spec, want string }{
		{`kubeconfig: {}`, "/private/"},
		{`{kubeconfig: {}, endpointPublicAccess: true}`, "/public/"},
		{`kubeconfig: {endpoint: Private}`, "/private/"},
	} {
		settleCluster(r, step.spec)
		endpoints := r.Cluster("prod").Status.Endpoints
		if server := publishedServer(r); !strings.Contains(server, step.want) || server != endpoints.Public && server != endpoints.Private {
			t.Errorf("%s: the server is %s, and status has %+v", step.spec, server, endpoints)
		}
	}
	r.Apply(rig.ClusterYAML("prod", `{kubeconfig: {endpoint: Public}, endpointPublicAccess: false}`))
	r.AwaitStalled("prod", v1alpha1.ReasonKubeconfigFailed, "kubeconfig.endpoint")
}

func TestAForeignSecretIsNeverOverwrittenOrDeleted(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	r.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: prod-kubeconfig}\nstringData: {value: theirs}")
	theirs := publishedSecret(r, "prod-kubeconfig")
	r.Apply(rig.ClusterYAML("prod", `kubeconfig: {}`))
	r.AwaitStalled("prod", v1alpha1.ReasonKubeconfigFailed, "prod-kubeconfig")
	r.AssertAtRest()

	settleCluster(r, `kubeconfig: {secretName: ours}`)
	if len(publishedSecret(r, "ours").Data["value"]) == 0 {
		t.Error("nothing was published under the other name")
	}
	settleCluster(r)
	if publishedSecret(r, "ours").Name != "" || publishedSecret(r, "prod-kubeconfig").ResourceVersion != theirs.ResourceVersion {
		t.Error("dropping spec.kubeconfig must delete our Secret and no other")
	}
}

func TestADeletedKubeconfigSecretComesBack(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `kubeconfig: {}`)
	r.Must(r.Client.Delete(t.Context(), publishedSecret(r, "prod-kubeconfig")))
	r.RunFor(2 * r.Poll)
	if publishedSecret(r, "prod-kubeconfig").Name == "" {
		t.Error("it is still missing")
	}
}

func TestArgoCDGetsAClusterSecretInItsOwnFormat(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `kubeconfig: {argoCDSecretName: argo}`)
	secret := publishedSecret(r, "argo")
	var config struct {
		TLSClientConfig struct{ CAData, CertData, KeyData []byte }
	}
	r.Must(json.Unmarshal(secret.Data["config"], &config))
	if secret.Labels["argocd.argoproj.io/secret-type"] != "cluster" || string(secret.Data["name"]) != "prod" || string(secret.Data["server"]) != publishedServer(r) {
		t.Errorf("labels %v, name %s, server %s", secret.Labels, secret.Data["name"], secret.Data["server"])
	}
	for _, pem := range [][]byte{config.TLSClientConfig.CAData, config.TLSClientConfig.CertData, config.TLSClientConfig.KeyData} {
		if !bytes.HasPrefix(pem, []byte("-----BEGIN ")) {
			t.Errorf("%q is not PEM", pem)
		}
	}
	r.AssertAtRest()
}

func TestAPublicKubeconfigWaitsForTheEndpointThatTheSameEditOrders(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r)
	forbidStalls(r, "prod")
	settleCluster(r, `{kubeconfig: {endpoint: Public}, endpointPublicAccess: true}`)
	if server := publishedServer(r); server != r.Cluster("prod").Status.Endpoints.Public {
		t.Errorf("the server is %s", server)
	}
}

func TestAFailingRenewalShowsOnlyOnceTheKubeconfigHasExpired(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `kubeconfig: {lifetimeMinutes: 20}`)
	first := publishedSecret(r, "prod-kubeconfig")
	r.Sim.Inject(acksim.Fault{Action: issueKubeconfig})
	r.RunFor(19 * time.Minute)
	r.Must(r.Has(v1alpha1.ConditionReady))
	r.Await("prod", v1alpha1.ConditionReconciling, v1alpha1.ReasonKubeconfigFailed, "ServiceUnavailable")
	r.Sim.ClearFaults()
	r.AwaitReady()
	if bytes.Equal(publishedSecret(r, "prod-kubeconfig").Data["value"], first.Data["value"]) {
		t.Error("Ready with the expired kubeconfig")
	}
}

func TestASecretThatKubernetesRefusesIsNamedAndHoldsNoSettingBack(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r)
	r.Apply(rig.ClusterYAML("prod", `{kubeconfig: {secretName: two..dots}, timezone: UTC}`))
	r.AwaitStalled("prod", v1alpha1.ReasonKubeconfigFailed, "two..dots", "metadata.name")
	r.RunFor(r.Poll)
	if zone := cloudValue(r, "prod", "timezone"); zone != `"UTC"` {
		t.Errorf("the time zone is %s", zone)
	}
}

func TestAKubeconfigIsRenewedWhileItsClusterIsPausedOrItsDeletionHeldUp(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r, `{kubeconfig: {lifetimeMinutes: 20}, deletionProtection: true}`)
	expectRenewal := func(while string) {
		before := publishedSecret(r, "prod-kubeconfig").Data["value"]
		r.RunFor(11 * time.Minute)
		if bytes.Equal(publishedSecret(r, "prod-kubeconfig").Data["value"], before) {
			t.Errorf("not renewed while %s", while)
		}
	}
	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "true")
	expectRenewal("paused")
	r.Annotate(r.Cluster("prod"), v1alpha1.PausedAnnotation, "")
	r.Delete(rig.ClusterYAML("prod"))
	r.AwaitStalled("prod", v1alpha1.ReasonDeletionProtected)
	expectRenewal("protected from deletion")
}

func TestAClusterOfAnotherOwnerYieldsNoKubeconfig(t *testing.T) {
	r := clusterRig(t, acksim.Switches{})
	settleCluster(r)
	r.Apply(rig.AdoptedClusterYAML("second", cloudCluster(r, "prod").ID, `kubeconfig: {}`))
	r.AwaitStalled("second", v1alpha1.ReasonConflict)
	if calls := r.Sim.Calls(issueKubeconfig); len(calls) > 0 {
		t.Errorf("asked for %d kubeconfigs", len(calls))
	}
}
