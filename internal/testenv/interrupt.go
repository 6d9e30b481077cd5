package testenv

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// tested holds the control planes that tests have started. etcd and the API server get no signal
// from the terminal, so they would outlive a Ctrl-C.
var tested struct {
	sync.Mutex
	envs []*Env
}

var stopTestedOnSignal = sync.OnceFunc(func() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		signal.Ignore(syscall.SIGPIPE) // `go test` has left, and the tests still print
		tested.Lock()                  // for good, so that no more start
		for _, env := range tested.envs {
			_ = env.Stop() // nobody is left to tell
		}
		os.Exit(1)
	}()
})

func startForTest(opts Options) (*Env, error) {
	stopTestedOnSignal()
	tested.Lock()
	defer tested.Unlock()
	env, err := Start(opts)
	if err == nil {
		tested.envs = append(tested.envs, env)
	}
	return env, err
}
