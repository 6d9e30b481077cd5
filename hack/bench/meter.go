package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// requestKind sorts the manager's requests to the workload cluster.
type requestKind int

const (
	nodeLists requestKind = iota
	podsOfNodes
	podsOfWorkloads
	otherReads
	evictions
	nodePatches
	otherWrites
	requestKinds
)

var (
	reads  = []requestKind{nodeLists, podsOfNodes, podsOfWorkloads, otherReads}
	writes = []requestKind{evictions, nodePatches, otherWrites}
)

func kindOf(request *http.Request) requestKind {
	switch path, read := request.URL.Path, request.Method == http.MethodGet; {
	case read && strings.HasSuffix(path, "/nodes"):
		return nodeLists
	case read && strings.HasSuffix(path, "/pods") && request.URL.Query().Has("fieldSelector"):
		return podsOfNodes
	case read && strings.HasSuffix(path, "/pods"):
		return podsOfWorkloads
	case read, strings.HasSuffix(path, "/selfsubjectaccessreviews"):
		return otherReads
	case strings.HasSuffix(path, "/eviction"):
		return evictions
	case strings.Contains(path, "/nodes/"):
		return nodePatches
	}
	return otherWrites
}

// tally counts requests, and the uncompressed bytes of their replies.
type tally struct{ requests, bytes int64 }

type traffic [requestKinds]tally

func (t traffic) sum(kinds ...requestKind) (sum tally) {
	for _, kind := range kinds {
		sum = tally{sum.requests + t[kind].requests, sum.bytes + t[kind].bytes}
	}
	return sum
}

// meter is a proxy that counts. The simulator hands out its address as the cluster's, so only the manager uses it.
type meter struct {
	*httptest.Server
	kubeconfig []byte
	forward    *httputil.ReverseProxy

	mu      sync.Mutex
	counted traffic
}

func startMeter(config *rest.Config) (*meter, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	m := &meter{forward: httputil.NewSingleHostReverseProxy(target)}
	if m.forward.Transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	m.Server = httptest.NewServer(m)
	const name = "meter"
	m.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: m.URL}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {}},
	})
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *meter) Serves(string) bool { return true }
func (m *meter) Kubeconfig() []byte { return m.kubeconfig }

func (m *meter) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	request.Header.Del("Accept-Encoding")
	reply := &countingWriter{ResponseWriter: w}
	m.forward.ServeHTTP(reply, request)
	m.mu.Lock()
	defer m.mu.Unlock()
	counted := &m.counted[kindOf(request)]
	*counted = tally{counted.requests + 1, counted.bytes + reply.bytes}
}

// take returns what was counted since the last call.
func (m *meter) take() (counted traffic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	counted, m.counted = m.counted, traffic{}
	return counted
}

type countingWriter struct {
	http.ResponseWriter
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	return w.ResponseWriter.Write(p)
}
