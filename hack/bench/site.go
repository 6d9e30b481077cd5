package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/fleet"
)

// writers is how many objects are written to the API server at once.
const writers = 8

// site is one fleet: an API server, a simulator and the manager between them.
type site struct {
	settings
	env      *testenv.Env
	sim      *acksim.Sim
	endpoint string
	board    *board
	manager  *manager
	// writesAtStart is what writes gave before the manager started.
	writesAtStart int

	progress io.Writer
	began    time.Time

	allClusters []*v1alpha1.ManagedCluster
	// allPools has the first pool of every cluster, then the second, and so on.
	allPools []*v1alpha1.NodePool
}

// with starts the control plane, serves the simulator, and stops both once use has returned.
func (s *site) with(ctx context.Context, plane testenv.Options, use func(context.Context) error) (err error) {
	plane.AddToScheme = v1alpha1.AddToScheme
	if s.env, err = testenv.Start(plane); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.env.Stop()) }()
	server := httptest.NewServer(s.sim)
	defer server.Close()
	s.endpoint = server.URL

	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	if s.board, err = watch(ctx, s.env); err != nil {
		return err
	}
	return use(ctx)
}

func (s *site) say(format string, args ...any) {
	fmt.Fprintf(s.progress, "%6.0fs  %s\n", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
}

// populate deals the clusters out to accounts, each with a namespace of its own.
func (s *site) populate(ctx context.Context, clusters int) error {
	accounts := (clusters + s.perAccount - 1) / s.perAccount
	for i := range clusters {
		account := fmt.Sprint(2000000000000000 + i%accounts)
		if i < accounts {
			if err := s.addAccount(ctx, account); err != nil {
				return err
			}
		}
		cluster, err := fleet.Cluster(s.sim, account, fmt.Sprint("cluster-", i))
		if err != nil {
			return err
		}
		cluster.Namespace = namespaceOf(account)
		s.allClusters = append(s.allClusters, cluster)
	}
	for n := range s.pools {
		pools, err := s.seedPools(s.allClusters, n)
		if err != nil {
			return err
		}
		s.allPools = append(s.allPools, pools...)
	}
	return each(ctx, s.everything(), s.create)
}

func namespaceOf(account string) string { return "account-" + account }

func (s *site) addAccount(ctx context.Context, account string) error {
	key := acksim.Key{ID: "key-" + account, Secret: acksim.DefaultKeySecret, Account: account}
	s.sim.AddKey(key)
	if err := s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceOf(account)}}); err != nil {
		return err
	}
	return s.create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespaceOf(account), Name: "alibaba"},
		StringData: map[string]string{v1alpha1.AccessKeyIDKey: key.ID, v1alpha1.AccessKeySecretKey: key.Secret},
	})
}

func (s *site) seedPools(clusters []*v1alpha1.ManagedCluster, n int) (pools []*v1alpha1.NodePool, err error) {
	for _, cluster := range clusters {
		pool, err := fleet.Pool(s.sim, cluster, n)
		if err != nil {
			return nil, err
		}
		pools = append(pools, pool)
	}
	return pools, nil
}

func (s *site) everything() []client.Object {
	return append(objects(s.allClusters), objects(s.allPools)...)
}

func objects[O client.Object](typed []O) []client.Object {
	all := make([]client.Object, len(typed))
	for i, object := range typed {
		all[i] = object
	}
	return all
}

// action does something to an object, and leaves in it what the API server returned.
type action func(context.Context, client.Object) error

func each(ctx context.Context, all []client.Object, do action) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, object := range all {
		group.Go(func() error { return do(ctx, object) })
	}
	return group.Wait()
}

func (s *site) create(ctx context.Context, object client.Object) error {
	return s.env.Client.Create(ctx, object)
}

func (s *site) patch(patch string) action {
	return func(ctx context.Context, object client.Object) error {
		return s.env.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
