package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Main is the body of a TestMain whose tests share one control plane, which it
// stores in *env:
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, testenv.Options{})) }
func Main(m *testing.M, env **Env, opts Options) (code int) {
	debug.SetGCPercent(gcPercent)
	var err error
	if *env, err = startForTests(opts); err == nil {
		code = m.Run()
		err = stopForGood()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// OnDemand is a further shared control plane, which starts with its first test and ends with Main.
func OnDemand(opts Options) func(testing.TB) *Env {
	start := sync.OnceValues(func() (*Env, error) { return startForTests(opts) })
	return func(t testing.TB) *Env {
		t.Helper()
		env, err := start()
		if err != nil {
			t.Fatal(err)
		}
		return env
	}
}

// New starts a control plane that lasts as long as the test.
func New(t testing.TB, opts Options) *Env {
	t.Helper()
	env := OnDemand(opts)(t)
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	return env
}

// started holds the control planes of this process's tests.
var started struct {
	sync.Mutex
	envs []*Env
}

func startForTests(opts Options) (*Env, error) {
	stopOnSignal()
	started.Lock()
	defer started.Unlock()
	env, err := Start(opts)
	if err == nil {
		started.envs = append(started.envs, env)
	}
	return env, err
}

// stopForGood keeps the lock, so that nothing starts between it and the exit.
func stopForGood() (err error) {
	started.Lock()
	for _, env := range started.envs {
		err = errors.Join(err, env.Stop())
	}
	return err
}

// etcd and the API server get no signal from the terminal, so they would outlive a Ctrl-C.
var stopOnSignal = sync.OnceFunc(func() {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		<-signals
		signal.Ignore(syscall.SIGPIPE) // `go test` may have left while the tests still print
		_ = stopForGood()              // nobody is left to tell
		os.Exit(1)
	}()
})

// Timeout bounds every wait. Only a failing test spends it, so it is long enough
// for a small machine that is busy with the race detector.
const Timeout = 90 * time.Second

// Eventually waits until check returns nil. After Timeout it fails the test with
// check's last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := Poll(context.Background(), check); err != nil {
		t.Fatal(err)
	}
}

// Poll is Eventually for callers that are not tests. It also ends with ctx.
func Poll(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}
