package gitops

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

func build(t *testing.T, kustomization string) []*unstructured.Unstructured {
	t.Helper()
	text, err := env.Kubectl("kustomize", testenv.Path(kustomization))
	must(t, err)
	objects, err := ssautils.ReadObjects(strings.NewReader(text))
	must(t, err)
	if len(objects) == 0 {
		t.Fatalf("%s is empty", kustomization)
	}
	return objects
}

// newFlux sets Flux's library up as its kustomize-controller does, which takes away what kubectl has set.
func newFlux() (*ssa.ResourceManager, ssa.ApplyOptions) {
	const controller = "kustomize-controller"
	options := ssa.DefaultApplyOptions()
	options.Cleanup.Annotations = []string{corev1.LastAppliedConfigAnnotation}
	options.Cleanup.FieldManagers = []ssa.FieldManager{{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply}}
	for _, name := range []string{"kubectl", "before-first-apply", controller} {
		options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers, ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationUpdate})
	}
	poller := polling.NewStatusPoller(env.Client, env.Client.RESTMapper(), polling.Options{})
	return ssa.NewResourceManager(env.Client, poller, ssa.Owner{Field: controller, Group: "kustomize.toolkit.fluxcd.io"}), options
}

func TestFluxAppliesTheSamplesWaitsAndThenSeesNoChange(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	_, err := env.Kubectl("create", "secret", "generic", "alibaba", "--namespace", namespace,
		"--from-literal="+v1alpha1.AccessKeyIDKey+"="+acksim.DefaultKeyID, "--from-literal="+v1alpha1.AccessKeySecretKey+"="+acksim.DefaultKeySecret)
	must(t, err)
	sim := acksim.New(acksim.Options{TaskDuration: 100 * time.Millisecond, JoinDelay: 100 * time.Millisecond})
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	testenv.StartBinary(t, "manager", nil, "--kubeconfig="+env.Kubeconfig, "--ack-endpoint="+server.URL, "--watch-namespaces="+namespace,
		"--poll-interval=500ms", "--metrics-bind-address=0", "--health-probe-bind-address=0")

	samples := build(t, "config/samples")
	for _, object := range samples {
		object.SetNamespace(namespace)
	}
	flux, options := newFlux()
	applied, err := flux.ApplyAllStaged(t.Context(), samples, options)
	must(t, err)
	// As in Flux, an object that is Stalled even for a moment can end the wait.
	must(t, flux.WaitForSet(applied.ToObjMetadataSet(), ssa.WaitOptions{Interval: 200 * time.Millisecond, Timeout: testenv.Timeout, FailFast: true}))

	id, err := env.Kubectl("get", "acknp", "web", "--namespace", namespace, "--output=jsonpath={.status.nodePoolID}")
	must(t, err)
	if pool, _ := sim.Pool(id); readyNodes(pool) != 3 {
		t.Errorf("the wait ended with %d Ready nodes in web, want 3", readyNodes(pool))
	}

	again, err := flux.ApplyAllStaged(t.Context(), samples, options)
	must(t, err)
	for _, entry := range again.Entries {
		if entry.Action != ssa.UnchangedAction {
			t.Errorf("the second apply reports %s", entry)
		}
	}

	// The built manager's cache drops most managed fields, and must still show it who set the pause.
	paused := func() string {
		text, err := env.Kubectl("get", "acknp", "web", "--namespace", namespace, "--output=jsonpath={.status.conditions[?(@.type=='Ready')].reason} {.metadata.annotations}")
		must(t, err)
		return text
	}
	_, err = env.Kubectl("annotate", "acknp", "web", "--namespace", namespace, v1alpha1.PausedAnnotation+"=true")
	must(t, err)
	testenv.Eventually(t, func() error {
		if text := paused(); !strings.HasPrefix(text, v1alpha1.ReasonPaused) {
			return errors.New(text)
		}
		return nil
	})
	_, err = flux.ApplyAllStaged(t.Context(), samples, options)
	if must(t, err); !strings.Contains(paused(), v1alpha1.PausedAnnotation) {
		t.Error("Flux lifted the pause")
	}
}

func readyNodes(pool acksim.Pool) (ready int) {
	for _, node := range pool.Nodes {
		if node.Phase == acksim.NodeReady {
			ready++
		}
	}
	return ready
}
