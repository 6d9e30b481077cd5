package rig

import (
	"time"

	"k8s.io/client-go/rest"

	"poolkeeper.dev/poolkeeper/internal/acksim/kubelets"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// ProxyWorkloadAs is ProxyWorkload on the rig's own API server, where the operator has only the rights of the given
// user. The function that it returns waits, in real time, until the Nodes show all that the simulator knows now.
func (r *Rig) ProxyWorkloadAs(user, clusterID string) (catchUp func()) {
	r.T.Helper()
	synced := make(chan struct{})
	stop, err := kubelets.Start(r.T.Context(), r.Sim, r.Env.Config, kubelets.Options{
		ClusterID: clusterID, Interval: 5 * time.Millisecond,
		OnSynced: func() {
			select {
			case synced <- struct{}{}:
			default:
			}
		},
	})
	r.Must(err)
	r.T.Cleanup(stop)
	config := rest.CopyConfig(r.Env.Config)
	config.Impersonate.UserName = user
	r.proxyTo(config, clusterID)

	return func() {
		r.T.Helper()
		// The first look may have begun before the call.
		for range 2 {
			select {
			case <-synced:
			case <-time.After(testenv.Timeout):
				r.T.Fatal("the kubelets keep failing")
			}
		}
	}
}
