// Package testenv runs a throwaway Kubernetes control plane and the project's
// own binaries on loopback, for the tests and the demo. It never uses the
// user's kubeconfig, cluster or cloud credentials.
package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// gcPercent trades memory for time in the control plane and the tests.
const gcPercent = 400

// Options chooses what a control plane has besides etcd and the API server.
type Options struct {
	// AddToScheme teaches Env.Client more types than the built-in ones and CRDs.
	AddToScheme func(*runtime.Scheme) error
	// NoCRDs leaves out config/crd, for a workload cluster or an install test.
	NoCRDs bool
	// NoWatchCache makes writes cheaper, for tests that watch little.
	NoWatchCache bool
	// Controllers adds kube-controller-manager and kube-scheduler, which garbage
	// collection, namespace deletion, workloads, volume claims, disruption
	// budgets and aggregated roles need.
	Controllers bool
	// Etcd names a Tool to run instead of etcd.
	Etcd string
}

// Env is a running control plane.
type Env struct {
	// Config has an administrator's rights.
	Config *rest.Config
	// Client is uncached.
	Client client.WithWatch
	// Kubeconfig is the path of a file that is equivalent to Config.
	Kubeconfig string

	dir         string
	plane       *envtest.Environment
	controllers []*Process
	stopOnce    func() error
}

// Start starts a control plane. The caller must Stop it.
func Start(opts Options) (*Env, error) {
	plane, err := newPlane(opts)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "poolkeeper-")
	if err != nil {
		return nil, err
	}
	env := &Env{dir: dir, plane: plane, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	env.stopOnce = sync.OnceValue(env.stop)
	if err := env.start(opts); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), env.Stop())
	}
	return env, nil
}

func newPlane(opts Options) (*envtest.Environment, error) {
	etcd, etcdErr := Tool(cmp.Or(opts.Etcd, "etcd"))
	apiServer, apiServerErr := Tool("kube-apiserver")
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme)
	if opts.AddToScheme != nil {
		types.Register(opts.AddToScheme)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(etcdErr, apiServerErr, types.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	plane := &envtest.Environment{
		// Left nil, an environment variable could point the tests at a real cluster.
		UseExistingCluster: new(false),
		Scheme:             scheme,
		ControlPlane: envtest.ControlPlane{
			Etcd:      &envtest.Etcd{Path: etcd},
			APIServer: &envtest.APIServer{Path: apiServer},
		},
		ControlPlaneStartTimeout: Timeout,
		ControlPlaneStopTimeout:  Timeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Timeout, PollInterval: 100 * time.Millisecond},
	}
	// Otherwise the API server looks for a default route, which an offline machine lacks.
	plane.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	// The data is thrown away, and tests spend most of their time in these two programs.
	plane.ControlPlane.Etcd.Configure().Set("unsafe-no-fsync", "true")
	plane.ControlPlane.APIServer.Configure().Set("enable-priority-and-fairness", "false").Set("profiling", "false")
	plane.ControlPlane.APIServer.Configure().Set("watch-cache", strconv.FormatBool(!opts.NoWatchCache))
	if !opts.NoCRDs {
		plane.CRDDirectoryPaths = []string{Path("config/crd/bases")}
		plane.ErrorIfCRDPathMissing = true
	}
	return plane, nil
}

func (e *Env) start(opts Options) (err error) {
	ctrllog.SetLogger(logr.Discard())
	// envtest hands its programs our environment and no other. This one has read the setting already.
	if err := os.Setenv("GOGC", strconv.Itoa(gcPercent)); err != nil {
		return err
	}
	if e.Config, err = e.plane.Start(); err != nil {
		return err
	}
	if e.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: e.plane.Scheme}); err != nil {
		return err
	}
	if err := os.WriteFile(e.Kubeconfig, e.plane.KubeConfig, 0o600); err != nil {
		return err
	}
	if !opts.Controllers {
		return nil
	}
	return errors.Join(
		e.startController("kube-controller-manager", "--kube-api-qps=200", "--kube-api-burst=400",
			// The binder tries a claim again only at its next resync, which by default is 15 seconds away.
			"--pvclaimbinder-sync-period=500ms",
			"--controllers=garbagecollector,namespace,disruption,deployment,replicaset,daemonset,statefulset,job,"+
				"persistentvolume-binder,serviceaccount,clusterrole-aggregation"),
		e.startController("kube-scheduler"))
}

func (e *Env) startController(name string, args ...string) error {
	path, err := Tool(name)
	if err != nil {
		return err
	}
	args = append(args, "--kubeconfig="+e.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--bind-address=127.0.0.1")
	process, err := Command{Path: path, Args: args}.Start()
	if err != nil {
		return err
	}
	e.controllers = append(e.controllers, process)
	return nil
}

// Stop ends the control plane and removes its files. Further calls return the same result.
func (e *Env) Stop() error { return e.stopOnce() }

func (e *Env) stop() error {
	var errs []error
	for _, process := range e.controllers {
		select {
		case <-process.Done():
			errs = append(errs, fmt.Errorf("%s ended early:\n%s", process.name, process.Tail()))
		default:
			process.Kill()
		}
	}
	return errors.Join(append(errs, e.plane.Stop(), os.RemoveAll(e.dir))...)
}

// Namespace creates a namespace that no other test uses, and returns its name.
// It lasts as long as the control plane.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	if err := e.Client.Create(context.Background(), namespace); err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	return namespace.Name
}

// Kubectl runs kubectl against the control plane, as Command.Output does.
func (e *Env) Kubectl(args ...string) (string, error) {
	return e.Run("kubectl", "", args...)
}

// Run runs a Tool, such as kubectl or helm, against the control plane with the
// given standard input, as Command.Output does.
func (e *Env) Run(tool, stdin string, args ...string) (string, error) {
	path, err := Tool(tool)
	if err != nil {
		return "", err
	}
	// One discovery cache serves every call, though each has a new home.
	env := []string{"KUBECONFIG=" + e.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(e.dir, "cache")}
	return Command{Path: path, Args: args, Env: env, Stdin: stdin}.Output()
}
