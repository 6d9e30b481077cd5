package ack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

const region = acksim.DefaultRegion

var (
	simKey   = Identity{AccessKeyID: acksim.DefaultKeyID, AccessKeySecret: acksim.DefaultKeySecret}
	somePool = wire.PoolRef{ClusterID: "c1", NodePoolID: "np1"}
)

// TestMain keeps the SDK's credential chain away from the developer's own credentials and from ECS metadata.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ALIBABA_CLOUD_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("ALIBABA_CLOUD_ECS_METADATA_DISABLED", "true")
	_ = os.Setenv("ALIBABA_CLOUD_CLI_PROFILE_DISABLED", "true")
	_ = os.Setenv("ALIBABA_CLOUD_CREDENTIALS_FILE", os.DevNull)
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve returns clients whose endpoint is the handler, behind real HTTP.
func serve(t testing.TB, handler http.Handler, options Options) *Clients {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options.Endpoint = server.URL
	return must(NewClients(options))
}

func clientOf(t testing.TB, handler http.Handler) *Client {
	return must(serve(t, handler, Options{}).For(simKey, region))
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// inProcess is a transport that reaches a handler without a network, whatever the host.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

func seededSim() (sim *acksim.Sim, clusterID string) {
	sim = acksim.New(acksim.Options{TaskDuration: acksim.Instant, JoinDelay: acksim.Instant})
	return sim, must(sim.SeedCluster(acksim.ClusterSeed{}))
}

func wantClass(t *testing.T, err error, class wire.Class) wire.Error {
	t.Helper()
	failure, ok := err.(*wire.Error) //nolint:errorlint // the error must be exactly this, not wrap it
	if !ok || failure.Class != class {
		t.Fatalf("got error %#v, want class %s", err, class)
	}
	return *failure
}

func errOf[T any](_ T, err error) error { return err }
