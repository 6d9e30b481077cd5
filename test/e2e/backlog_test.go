package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// kubeconfigThrough returns a kubeconfig file whose requests reach the API server once before has returned.
func (s *site) kubeconfigThrough(before func(*http.Request)) string {
	target, err := url.Parse(env.Config.Host)
	s.must(err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(env.Config)
	s.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		before(request)
		forward.ServeHTTP(w, request)
	}))
	s.Cleanup(server.Close)
	file := filepath.Join(s.TempDir(), "kubeconfig")
	s.must(clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "proxy",
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
	}, file))
	return file
}

func TestABacklogWritesFewStatusesAtOnceButHungWritesDoNotStopIt(t *testing.T) {
	const pools, atOnce, longestWait = 8, 2, 5 * time.Second
	s := newSite(t)
	arrivals, release := make(chan time.Time, pools), make(chan struct{})
	s.observedCluster()
	s.startManager("--kubeconfig=" + s.kubeconfigThrough(func(request *http.Request) {
		if held, _ := path.Match("/apis/*/*/namespaces/*/nodepools/*/status", request.URL.Path); !held {
			return
		}
		select {
		case arrivals <- time.Now():
		default:
		}
		select {
		case <-release:
		case <-s.Context().Done():
		}
	}))
	s.await("prod", v1alpha1.ConditionReady)

	var manifests []string
	for i := range pools {
		manifests = append(manifests, rig.PoolYAML(fmt.Sprint("bulk-", i)))
	}
	began := time.Now()
	s.apply(manifests...)
	testenv.Eventually(t, func() error {
		if got := len(arrivals); got < pools {
			return fmt.Errorf("%d status writes, want %d", got, pools)
		}
		return nil
	})
	// A busy machine can only make the writes later, so it cannot fail this.
	var early int
	for range pools {
		if (<-arrivals).Sub(began) < longestWait {
			early++
		}
	}
	if early > atOnce {
		t.Errorf("%d status writes did not wait, want at most %d", early, atOnce)
	}

	close(release)
	for i := range pools {
		s.await(fmt.Sprint("bulk-", i), v1alpha1.ConditionReady)
	}
}
