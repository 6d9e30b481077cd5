package ack

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

func TestWriteIsSignedAndItsTaskCanBeFollowed(t *testing.T) {
	sim, clusterID := seededSim()
	ref := wire.PoolRef{ClusterID: clusterID, NodePoolID: must(sim.SeedPool(acksim.PoolSeed{ClusterID: clusterID, Nodes: 2}))}
	client, ctx := clientOf(t, sim), t.Context()

	const name = "生产-1"
	receipt := must(client.Write(ctx, wire.Request{
		Action: wire.ActionModifyPool, Method: http.MethodPut, Path: []string{"clusters", clusterID, "nodepools", ref.NodePoolID},
		Body: map[string]any{"nodepool_info": map[string]string{"name": name}},
	}))
	if task := must(client.Task(ctx, receipt.TaskID)); !task.Succeeded() || receipt.RequestID == "" {
		t.Errorf("receipt %+v, task %+v", receipt, task)
	}
	if got := must(client.Pool(ctx, ref)).Info.Name; *got != name {
		t.Errorf("name is %q", *got)
	}
	nodes := must(client.Nodes(ctx, ref))
	must(client.Write(ctx, wire.RemoveNodes(ref, []string{nodes[0].InstanceID}, false)))
	if left := must(client.Nodes(ctx, ref)); len(left) != 1 || left[0].InstanceID != nodes[1].InstanceID {
		t.Errorf("nodes left: %+v", left)
	}
	must(client.Write(ctx, wire.DeletePool(ref)))
	if failure := wantClass(t, errOf(client.Pool(ctx, ref)), wire.NotFound); !failure.PoolGone() {
		t.Error("a deleted pool is not reported gone")
	}
}

func TestWriteReadsEverySpellingOfTheIDs(t *testing.T) {
	all := wire.Receipt{TaskID: "t", ClusterID: "c", NodePoolID: "n", RequestID: "r"}
	for body, want := range map[string]wire.Receipt{
		``: {}, " \n": {}, `{}`: {}, `null`: {}, `{"task_id":null}`: {},
		`{"task_id":"t","cluster_id":"c","nodepool_id":"n","request_id":"r"}`: all,
		`{"taskId":"t","clusterId":"c","nodePoolId":"n","requestId":"r"}`:     all,
		`{"task_id":"t","RequestId":"r"}`:                                     {TaskID: "t", RequestID: "r"},
	} {
		got, err := clientOf(t, answer(http.StatusAccepted, body)).Write(t.Context(), wire.DeletePool(somePool))
		if err != nil || got != want {
			t.Errorf("%q: got %+v, %v", body, got, err)
		}
	}
}

func TestDoubtfulWriteIsTransientAndSentOnce(t *testing.T) {
	for name, fault := range map[string]acksim.Fault{
		"5xx":        {Kind: acksim.FaultError},
		"html":       {Kind: acksim.FaultHTML},
		"html 200":   {Kind: acksim.FaultHTML, Status: 200},
		"bare 404":   {Kind: acksim.FaultEmpty, Status: 404},
		"hang":       {Kind: acksim.FaultHang},
		"drop":       {Kind: acksim.FaultDrop},
		"lost reply": {Kind: acksim.FaultLostReply},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim, clusterID := seededSim()
			client := must(serve(t, sim, Options{Timeout: 2 * time.Second}).For(simKey, region))
			// net/http is readiest to resend on a connection that it has used before.
			must(client.Cluster(t.Context(), clusterID))
			sim.Inject(fault)
			err := errOf(client.Write(t.Context(), wire.DeletePool(wire.PoolRef{ClusterID: clusterID, NodePoolID: "np1"})))
			wantClass(t, err, wire.Transient)
			if sent := len(sim.Writes()); sent != 1 {
				t.Errorf("sent %d times", sent)
			}
		})
	}
}

func TestNetworkFaultsNameTheirCauseWithoutEphemeralDetail(t *testing.T) {
	secure := httptest.NewUnstartedServer(answer(200, ""))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain := httptest.NewServer(answer(200, ""))
	defer plain.Close()
	aborting := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer aborting.Close()

	for _, tc := range []struct {
		scheme string
		server *httptest.Server
		want   string
	}{
		{"https", secure, "cannot verify the certificate of %s"},
		{"https", plain, "%s does not speak HTTPS"},
		{"http", aborting, "the connection to %s failed"},
	} {
		host := tc.server.Listener.Addr().String()
		client := must(must(NewClients(Options{Endpoint: tc.scheme + "://" + host})).For(simKey, region))
		if got, want := wantClass(t, errOf(client.Cluster(t.Context(), "c1")), wire.Transient).Message, fmt.Sprintf(tc.want, host); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var calls atomic.Int32
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	wantClass(t, errOf(client.Cluster(t.Context(), "c1")), wire.Transient)
	if calls.Load() != 1 {
		t.Errorf("%d requests", calls.Load())
	}
}

func TestOversizedReplyIsRefused(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"announced": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(maxReplyBytes+1))
		},
		"endless": func(w http.ResponseWriter, _ *http.Request) {
			for chunk, err := strings.Repeat(" ", 1<<20), error(nil); err == nil; {
				_, err = io.WriteString(w, chunk)
			}
		},
	} {
		failure := wantClass(t, errOf(clientOf(t, handler).Pools(t.Context(), "c1")), wire.Transient)
		if !strings.Contains(failure.Message, "16 MiB") {
			t.Errorf("%s: %v", name, failure)
		}
	}
}

func TestIDsCannotAlterThePath(t *testing.T) {
	var sent []string
	client := clientOf(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent = append(sent, r.RequestURI) }))
	for _, id := range []string{"", ".", "..", "../c2", "np1/nodes", `..\c2`, strings.Repeat("n", 257)} {
		wantClass(t, errOf(client.Write(t.Context(), wire.DeletePool(wire.PoolRef{ClusterID: "c1", NodePoolID: id}))), wire.Invalid)
		wantClass(t, errOf(client.Pools(t.Context(), id)), wire.Invalid)
	}
	must(client.Write(t.Context(), wire.DeletePool(wire.PoolRef{ClusterID: "%2e%2e", NodePoolID: "a?b=c#d e*\n"})))
	must(client.Write(t.Context(), wire.Request{
		Action: "CreateAutoscalingConfig", Method: http.MethodPost, Path: []string{"cluster", "c1", "autoscale", "config", ""},
	}))
	want := []string{"/clusters/%252e%252e/nodepools/a%3Fb%3Dc%23d%20e%2A%0A?force=true", "/cluster/c1/autoscale/config/"}
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Error(diff)
	}
}

func TestEscapedNamesAreSignedCorrectly(t *testing.T) {
	sim, clusterID := seededSim()
	wantClass(t, errOf(clientOf(t, sim).Addon(t.Context(), clusterID, "a b+c*~é@")), wire.NotFound)
}

func TestRegionCannotAlterTheHost(t *testing.T) {
	clients := must(NewClients(Options{Transport: inProcess{answer(200, "")}}))
	for _, region := range []string{"", "example.test/", "a.b", "cn-hangzhou:1", "x@y", "cn-hangzhou\n", "{service}", strings.Repeat("r", 64)} {
		wantClass(t, errOf(clients.For(simKey, region)), wire.Invalid)
	}
}

func TestHostsFollowTheRegionOrTheEndpoint(t *testing.T) {
	for _, tc := range []struct{ endpoint, region, stsRegion, want string }{
		{"", "eu-central-1", "", "https://sts.aliyuncs.com https://cs.eu-central-1.aliyuncs.com https://ecs.eu-central-1.aliyuncs.com"},
		{"", "cn-hangzhou", "cn-beijing", "https://sts.cn-beijing.aliyuncs.com https://cs.cn-hangzhou.aliyuncs.com https://ecs-cn-hangzhou.aliyuncs.com"},
		{" http://{service}.{region}.test:81/\n", "r1", "", "http://sts.r1.test:81 http://cs.r1.test:81 http://ecs.r1.test:81"},
	} {
		t.Setenv("ALIBABA_CLOUD_STS_REGION", tc.stsRegion)
		var hosts []string
		clients := must(NewClients(Options{Endpoint: tc.endpoint, Transport: inProcess{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			hosts = append(hosts, r.URL.Scheme+"://"+r.URL.Host)
			grantSession(w, "STS.id", time.Now())
		})}}))
		client := must(clients.For(withRole(simKey), tc.region))
		_, _ = client.Quota(t.Context())
		_, _ = client.InstanceTypes(t.Context(), []string{"ecs.g7.large"})
		if got := strings.Join(hosts, " "); got != tc.want {
			t.Errorf("got  %s\nwant %s", got, tc.want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{
		{Endpoint: "127.0.0.1:8090"}, {Endpoint: "localhost:8090"}, {Endpoint: "ftp://host"}, {Endpoint: "http://"},
		{Endpoint: "http://host/api"}, {Endpoint: "http://host?a=b"}, {Endpoint: "http://user:hunter2@host"},
		{Endpoint: "http://{zone}.host"}, {QPS: -1}, {Timeout: -1},
	} {
		if _, err := NewClients(options); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestProxyPasswordIsNotSentToAlibaba(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://user:hunter2@proxy.test")
	var header http.Header
	clients := must(NewClients(Options{Transport: inProcess{http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { header = r.Header })}}))
	must(must(clients.For(simKey, region)).Write(t.Context(), wire.DeletePool(somePool)))
	if header.Get("Authorization") == "" || header.Get("Proxy-Authorization") != "" {
		t.Errorf("headers: %v", header)
	}
}

func TestClientsAreSharedWhileInUseAndThenDropped(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	clients := serve(t, answer(200, ""), Options{Clock: clock})
	rotated := Identity{AccessKeyID: simKey.AccessKeyID, AccessKeySecret: "rotated"}
	old, busy := must(clients.For(simKey, region)), must(clients.For(rotated, region))
	if old == busy || old == must(clients.For(simKey, "cn-beijing")) || old != must(clients.For(simKey, region)) {
		t.Fatal("clients are not one per identity and region")
	}
	for range 3 {
		clock.Step(maxIdle / 2)
		must(busy.Write(t.Context(), wire.DeletePool(somePool)))
	}
	if kept := len(clients.clients.entries); kept != 1 || busy != must(clients.For(rotated, region)) {
		t.Errorf("%d clients kept, want only the one in use", kept)
	}
}

func TestEveryCallIsObserved(t *testing.T) {
	sim, clusterID := seededSim()
	var seen []string
	client := must(serve(t, sim, Options{Observe: func(call Call) {
		seen = append(seen, fmt.Sprintf("%s %s %t", call.Action, call.Class, call.Duration > 0))
	}}).For(simKey, region))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = client.Cluster(t.Context(), clusterID)
	_, _ = client.Cluster(t.Context(), "c404")
	_, _ = client.Task(t.Context(), "")
	_, _ = client.Quota(cancelled)
	want := []string{"DescribeClusterDetail  true", "DescribeClusterDetail not_found true", "DescribeTaskInfo invalid false", "DescribeUserQuota transient true"}
	if !slices.Equal(seen, want) {
		t.Errorf("observed %q", seen)
	}
}

// BenchmarkCall measures what the client adds to a call, with no network.
func BenchmarkCall(b *testing.B) {
	client := must(must(NewClients(Options{Transport: inProcess{answer(200, `{"task_id":"t"}`)}})).For(simKey, region))
	b.ReportAllocs()
	for b.Loop() {
		must(client.Task(b.Context(), "t"))
	}
}
