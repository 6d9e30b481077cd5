// Package kubelets gives a simulated ACK's instances a life in a real Kubernetes API server. It
// registers a Node for each, plays its kubelet, and carries out ACK's drains by eviction.
package kubelets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// Options configures Start. The zero value works.
type Options struct {
	// ClusterID is the cluster whose nodes to play. By default the nodes of all clusters share the API server.
	ClusterID string
	// Interval is the wall-clock time between two looks at the simulator. The default is 50 ms.
	Interval time.Duration
	// OnError is told of a failed look. The next one tries again.
	OnError func(error)
	// OnSynced is told of each look that did all it had to.
	OnSynced func()
}

type kubelets struct {
	sim        *acksim.Sim
	clusterID  string
	client     kubernetes.Interface
	kubeconfig []byte
	pods       cache.Indexer
	backlog    backlog
	// applied holds, by node name, the instance as the API server last heard of it.
	applied map[string]acksim.Node
	// removed names the nodes that are gone, whose pods a real garbage collector would delete.
	removed map[string]bool
}

// Start attaches the API server to the simulator and plays the kubelets until ctx ends or stop is called.
// The simulator then hands config's credentials to whoever asks it for a cluster's kubeconfig.
func Start(ctx context.Context, sim *acksim.Sim, config *rest.Config, opts Options) (stop func(), err error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	k := &kubelets{sim: sim, clusterID: opts.ClusterID, applied: map[string]acksim.Node{}, removed: map[string]bool{}}
	if k.kubeconfig, err = inlineKubeconfig(config); err != nil {
		return nil, err
	}
	if k.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	// An informer would wait for ever on a server that is down or says no.
	if _, err := k.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	bound := cache.NewListWatchFromClient(k.client.CoreV1().RESTClient(), "pods", "", fields.OneTermNotEqualSelector("spec.nodeName", ""))
	informer := cache.NewSharedIndexInformer(bound, &corev1.Pod{}, 0, cache.Indexers{byNode: nodeOfPod})
	k.pods = informer.GetIndexer()
	_, err = informer.AddEventHandler(k.backlog.handler())
	if err := errors.Join(err, informer.SetTransform(withoutManagedFields)); err != nil {
		return nil, err
	}

	sim.Attach(k)
	ctx, cancel := context.WithCancel(ctx)
	var group wait.Group
	group.StartWithContext(ctx, informer.RunWithContext)
	group.Start(func() {
		defer sim.Attach(nil)
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			switch err := k.sync(ctx); {
			case err == nil && opts.OnSynced != nil:
				opts.OnSynced()
			case err != nil && ctx.Err() == nil && opts.OnError != nil:
				opts.OnError(err)
			}
		}, cmp.Or(opts.Interval, 50*time.Millisecond))
	})
	return func() { cancel(); group.Wait() }, nil
}

func (k *kubelets) Serves(clusterID string) bool {
	return k.clusterID == "" || k.clusterID == clusterID
}
func (k *kubelets) Kubeconfig() []byte { return k.kubeconfig }

func inlineKubeconfig(config *rest.Config) ([]byte, error) {
	if config.ExecProvider != nil || config.AuthProvider != nil {
		return nil, errors.New("the kubeconfig gets its credentials from a plugin; use one with a certificate or a token")
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	const name = "acksim"
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
		}},
	})
}

// sync makes one pass over the instances, and over the pods that may need something.
func (k *kubelets) sync(ctx context.Context) error {
	var errs []error
	instances := map[string]bool{}
	for _, n := range k.sim.Nodes(k.clusterID) {
		instances[n.Name] = true
		err := k.syncNode(ctx, n)
		if err == nil && n.Draining {
			err = k.drain(ctx, n)
		}
		errs = append(errs, err)
	}
	for name := range k.applied {
		if !instances[name] {
			errs = append(errs, k.removeNode(ctx, name))
		}
	}
	return errors.Join(append(errs, k.syncPods(ctx))...)
}

// unlessStale drops the errors that only say that an object has changed or gone since it was read.
func unlessStale(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
