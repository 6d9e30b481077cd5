package rig

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// ErrNoAnswer closes the connection when Rig.Intercept returns it for a write to the workload cluster. Other errors are a 503.
var ErrNoAnswer = errors.New("no answer")

// WorkloadWrite is a write of the operator's to the workload cluster.
type WorkloadWrite struct {
	Method string
	// Resource is such as "nodes" or "pods/eviction". Name is empty in a create.
	Resource, Namespace, Name string
	Body                      []byte
}

// Decode reads the body of a create or an update.
func (w *WorkloadWrite) Decode(into runtime.Object) error {
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode(w.Body, nil, into)
	return err
}

// ProxyWorkload plays the kubelets of one cluster in the given API server, and has the operator reach that server
// through a proxy. Its writes there then meet Rig.Intercept, on the proxy's goroutine, while the pass waits.
func (r *Rig) ProxyWorkload(env *testenv.Env, clusterID string) {
	r.T.Helper()
	stop, err := kubelets.Start(r.T.Context(), r.Sim, env.Config, kubelets.Options{ClusterID: clusterID, Interval: 5 * time.Millisecond})
	r.Must(err)
	r.T.Cleanup(stop)
	r.proxyTo(env.Config, clusterID)
}

func (r *Rig) proxyTo(config *rest.Config, clusterID string) {
	r.T.Helper()
	target, err := url.Parse(config.Host)
	r.Must(err)
	p := &proxy{rig: r, clusterID: clusterID, forward: httputil.NewSingleHostReverseProxy(target)}
	p.forward.Transport, err = rest.TransportFor(config)
	r.Must(err)
	server := httptest.NewServer(p)
	r.T.Cleanup(server.Close)
	p.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "proxy",
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {}},
	})
	r.Must(err)
	r.Sim.Attach(p)
}

type proxy struct {
	rig        *Rig
	clusterID  string
	kubeconfig []byte
	forward    *httputil.ReverseProxy
	oneWrite   sync.Mutex
}

func (p *proxy) Serves(clusterID string) bool { return clusterID == p.clusterID }
func (p *proxy) Kubeconfig() []byte           { return p.kubeconfig }

func (p *proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.HasSuffix(request.URL.Path, "reviews") {
		p.forward.ServeHTTP(w, request)
		return
	}
	p.oneWrite.Lock()
	defer p.oneWrite.Unlock()
	reply := httptest.NewRecorder()
	write, err := writeOf(request)
	if err == nil {
		err = p.rig.through(Point{What: request.Method + " " + request.URL.Path, Workload: write}, func() error {
			p.rig.KubeWrites++
			p.rig.lastKubeWrite = request.URL.Path
			p.forward.ServeHTTP(reply, request)
			return nil
		})
	}
	switch {
	case errors.Is(err, ErrNoAnswer):
		panic(http.ErrAbortHandler)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // a client that has left needs no reply
	}
}

func writeOf(request *http.Request) (*WorkloadWrite, error) {
	body, err := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	write := &WorkloadWrite{Method: request.Method, Body: body}
	_, path, _ := strings.Cut(request.URL.Path, "/v1/")
	parts := strings.Split(path, "/")
	if parts[0] == "namespaces" && len(parts) > 2 {
		write.Namespace, parts = parts[1], parts[2:]
	}
	if write.Resource = parts[0]; len(parts) > 1 {
		write.Name = parts[1]
	}
	if len(parts) > 2 {
		write.Resource += "/" + parts[2]
	}
	return write, err
}
