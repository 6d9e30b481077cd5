package rig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// ClusterYAML is a cluster that can be created, with each overlay merged into its spec. Null removes a key.
func ClusterYAML(name string, overlays ...string) string {
	return manifest("ManagedCluster", name, `{regionID: cn-hangzhou, credentials: {secretRef: {name: alibaba}}, clusterSpec: ack.pro.small,
		vpcID: vpc-example, vswitchIDs: [vsw-a, vsw-b], containerCIDR: 10.64.0.0/16, serviceCIDR: 172.21.0.0/20}`, overlays)
}

// AdoptedClusterYAML is a cluster that declares nothing but its id and the overlays.
func AdoptedClusterYAML(name, id string, overlays ...string) string {
	return manifest("ManagedCluster", name, `{regionID: cn-hangzhou, credentials: {secretRef: {name: alibaba}}, clusterID: `+id+`}`, overlays)
}

// PoolYAML is a pool of the cluster "prod" that can be created and has no size, with each overlay merged into its spec.
func PoolYAML(name string, overlays ...string) string {
	return manifest("NodePool", name, `{clusterRef: {name: prod}, scalingGroup: {instanceTypes: [ecs.g7.xlarge],
		vswitchIDs: [vsw-a, vsw-b], systemDiskCategory: cloud_essd, systemDiskSize: 120}}`, overlays)
}

// AdoptedPoolYAML is a pool of the cluster "prod" that declares nothing but its id and the overlays.
func AdoptedPoolYAML(name, id string, overlays ...string) string {
	return manifest("NodePool", name, `{clusterRef: {name: prod}, nodePoolID: `+id+`}`, overlays)
}

// manifest takes a name or namespace/name.
func manifest(kind, name, base string, overlays []string) string {
	spec := map[string]any{}
	for _, text := range append([]string{base}, overlays...) {
		var overlay map[string]any
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &overlay); err != nil {
			panic(fmt.Sprintf("%q: %v", text, err))
		}
		merge(spec, overlay)
	}
	metadata := map[string]string{"name": name}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		metadata = map[string]string{"namespace": namespace, "name": name}
	}
	text, _ := yaml.Marshal(map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": metadata, "spec": spec})
	return "---\n" + string(text)
}

func merge(into, overlay map[string]any) {
	for key, value := range overlay {
		inner, isMap := value.(map[string]any)
		existing, wasMap := into[key].(map[string]any)
		switch {
		case value == nil:
			delete(into, key)
		case isMap && wasMap:
			merge(existing, inner)
		default:
			into[key] = value
		}
	}
}

// TryApply applies manifests server-side, into the rig's namespace unless they name one.
func (r *Rig) TryApply(manifests ...string) error {
	return r.eachObject(manifests, func(object *unstructured.Unstructured) error {
		data, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		return r.Client.Patch(r.T.Context(), object, client.RawPatch(types.ApplyPatchType, data), client.FieldOwner("git"), client.ForceOwnership)
	})
}

// Apply is TryApply that must succeed.
func (r *Rig) Apply(manifests ...string) {
	r.T.Helper()
	r.Must(r.TryApply(manifests...))
}

// Delete asks for the objects of the manifests to be deleted, and does not wait.
func (r *Rig) Delete(manifests ...string) {
	r.T.Helper()
	r.Must(r.eachObject(manifests, func(object *unstructured.Unstructured) error { return r.Client.Delete(r.T.Context(), object) }))
}

func (r *Rig) eachObject(manifests []string, do func(*unstructured.Unstructured) error) error {
	for _, text := range manifests {
		for decoder := kyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
			object := &unstructured.Unstructured{}
			if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			} else if object.Object == nil {
				continue
			}
			object.SetNamespace(cmp.Or(object.GetNamespace(), r.Namespace))
			if err := do(object); err != nil {
				return err
			}
		}
	}
	return nil
}

// Annotate sets an annotation, or removes it when the value is empty.
func (r *Rig) Annotate(object client.Object, key, value string) {
	r.T.Helper()
	quoted := "null"
	if value != "" {
		quoted = fmt.Sprintf("%q", value)
	}
	patch := fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}}`, key, quoted)
	r.Must(r.Client.Patch(r.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// SetCredentials writes the Secret "alibaba".
func (r *Rig) SetCredentials(keyID, secret string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: alibaba}\nstringData: {%s: %q, %s: %q}",
		v1alpha1.AccessKeyIDKey, keyID, v1alpha1.AccessKeySecretKey, secret))
}

// ObserveCluster seeds a running cluster from a CreateCluster body, declares it in Observe mode and returns its id.
func (r *Rig) ObserveCluster(name, body string) string {
	r.T.Helper()
	id, err := r.Sim.SeedCluster(acksim.ClusterSeed{Body: body})
	r.Must(err)
	r.Apply(AdoptedClusterYAML(name, id, "mode: Observe"))
	return id
}

// lookUp finds an object by name or namespace/name as the API server has it, without asking again.
func lookUp[O client.Object](r *Rig, kind, name string) O {
	key := types.NamespacedName{Namespace: r.Namespace, Name: name}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		key = types.NamespacedName{Namespace: namespace, Name: name}
	}
	var found O
	if object := r.cache.stored[objectKey{v1alpha1.GroupVersion.WithKind(kind), key}]; object != nil {
		found, _ = object.DeepCopyObject().(O)
	}
	return found
}

// Pool returns a pool by name or namespace/name; nil if there is none.
func (r *Rig) Pool(name string) *v1alpha1.NodePool {
	return lookUp[*v1alpha1.NodePool](r, "NodePool", name)
}

// Cluster returns a cluster by name or namespace/name; nil if there is none.
func (r *Rig) Cluster(name string) *v1alpha1.ManagedCluster {
	return lookUp[*v1alpha1.ManagedCluster](r, "ManagedCluster", name)
}

// Roll returns a roll by name or namespace/name; nil if there is none.
func (r *Rig) Roll(name string) *v1alpha1.NodeRoll {
	return lookUp[*v1alpha1.NodeRoll](r, "NodeRoll", name)
}

// Rolls returns every roll, those that the operator created included. They must not be changed.
func (r *Rig) Rolls() []*v1alpha1.NodeRoll {
	var rolls []*v1alpha1.NodeRoll
	for _, object := range r.named() {
		if roll, ok := object.(*v1alpha1.NodeRoll); ok {
			rolls = append(rolls, roll)
		}
	}
	return rolls
}

// CloudPool returns the simulator's pool behind an object, which must exist.
func (r *Rig) CloudPool(name string) acksim.Pool {
	r.T.Helper()
	pool, ok := r.Sim.Pool(r.Pool(name).Status.NodePoolID)
	if !ok {
		r.T.Fatalf("the pool %s is not in the cloud", name)
	}
	return pool
}

func conditionsOf(object client.Object) []metav1.Condition {
	switch o := object.(type) {
	case *v1alpha1.NodePool:
		return o.Status.Conditions
	case *v1alpha1.ManagedCluster:
		return o.Status.Conditions
	case *v1alpha1.NodeRoll:
		return o.Status.Conditions
	}
	return nil
}
