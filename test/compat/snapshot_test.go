package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ackschema"
	"poolkeeper.dev/poolkeeper/internal/controller"
	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// snapshot is a moment in the life of an installation, as a release left it.
type snapshot struct {
	Now     time.Time                    `json:"now"`
	Objects []*unstructured.Unstructured `json:"objects"`
	// Login is the Secret with a password. A record holds a digest of its UID and version.
	Login struct {
		UID     types.UID `json:"uid"`
		Version string    `json:"resourceVersion"`
	} `json:"login"`
	// Calls made the cloud what it was, and Instances are what they left in it.
	Calls     []call   `json:"calls"`
	Instances []string `json:"instances"`
	// Next counts, by action, the writes that the release itself went on to make.
	Next map[string]int `json:"next"`
}

type call struct {
	At     time.Time `json:"at"`
	Action string    `json:"action"`
	Target string    `json:"target"`
	Body   string    `json:"body,omitempty"`
}

var (
	clusterInPath = regexp.MustCompile(`(?i)\{cluster_?id\}`)
	poolInPath    = regexp.MustCompile(`(?i)\{nodepool_?id\}`)
	generations   = regexp.MustCompile(`"(observedGeneration|generation)":\d+`)
)

// newRig has the namespace, the start and so the owner tags and ids that the story had when it was recorded.
func newRig(t *testing.T, env *testenv.Env, name string, tune func(*controller.Options)) *rig.Rig {
	r := rig.New(t, env, rig.Options{Namespace: name, Start: monday, Poll: time.Hour, Tune: tune})
	r.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: Passw0rd-dummy}")
	return r
}

func instances(r *rig.Rig) (ids []string) {
	for _, node := range r.Sim.Nodes("") {
		ids = append(ids, node.InstanceID)
	}
	return ids
}

func takeSnapshot(r *rig.Rig) snapshot {
	s := snapshot{Now: r.Clock.Now(), Instances: instances(r)}
	for _, kind := range []string{"ManagedClusterList", "NodePoolList", "NodeRollList"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		r.Must(r.Client.List(r.T.Context(), list, client.InNamespace(r.Namespace)))
		for _, object := range list.Items {
			object.SetManagedFields(nil)
			s.Objects = append(s.Objects, &object)
		}
	}
	var login corev1.Secret
	r.Must(r.Client.Get(r.T.Context(), types.NamespacedName{Namespace: r.Namespace, Name: "login"}, &login))
	s.Login.UID, s.Login.Version = login.UID, login.ResourceVersion
	for _, write := range r.Sim.Writes() {
		path := poolInPath.ReplaceAllString(clusterInPath.ReplaceAllString(ackschema.Operations()[write.Action].Path, write.ClusterID), write.PoolID)
		if write.Accepted {
			s.Calls = append(s.Calls, call{write.Time, write.Action, strings.TrimSuffix(path+"?"+write.Query.Encode(), "?"), write.Body})
		}
	}
	return s
}

// resume starts today's operator on the snapshot, as an upgrade in place would.
func (s snapshot) resume(t *testing.T, name string) *rig.Rig {
	// No API server lets a client choose a UID or a version, so the operator is shown those that the Secret had.
	sameLogin := interceptor.NewClient(env.Client, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
			err := c.Get(ctx, key, into, options...)
			if key.Name == "login" {
				into.SetUID(s.Login.UID)
				into.SetResourceVersion(s.Login.Version)
			}
			return err
		},
	})
	r := newRig(t, env, name, func(options *controller.Options) { options.Live = sameLogin })
	for _, call := range s.Calls {
		r.Clock.SetTime(call.At)
		_, err := r.Sim.Console(call.Action, call.Target, call.Body)
		r.Must(err)
	}
	if r.Clock.SetTime(s.Now); !slices.Equal(instances(r), s.Instances) {
		t.Fatalf("the simulator no longer answers the recorded calls with the same instances: got %v, want %v", instances(r), s.Instances)
	}
	uids := map[types.UID]types.UID{}
	for _, object := range s.Objects {
		load(r, object, uids)
	}
	r.Restart()
	return r
}

// load stores an object with its status. It gets a new UID and the generation 1, and whatever refers to those follows.
func load(r *rig.Rig, stored *unstructured.Unstructured, uids map[types.UID]types.UID) {
	object := stored.DeepCopy()
	owners := object.GetOwnerReferences()
	for i := range owners {
		owners[i].UID = uids[owners[i].UID]
	}
	object.SetOwnerReferences(owners)
	object.SetResourceVersion("")
	object.SetCreationTimestamp(metav1.Time{})
	r.Must(r.Client.Create(r.T.Context(), object))
	uids[stored.GetUID()] = object.GetUID()

	status, err := json.Marshal(stored.Object["status"])
	r.Must(err)
	text := generations.ReplaceAllStringFunc(strings.ReplaceAll(string(status), string(stored.GetUID()), string(object.GetUID())), func(field string) string {
		name, value, _ := strings.Cut(field, ":")
		return name + map[bool]string{true: ":1", false: ":0"}[value == fmt.Sprint(stored.GetGeneration())]
	})
	r.Must(r.Client.Status().Patch(r.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+text+`}`))))
}
