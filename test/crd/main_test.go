// Package crd checks the CRDs' schemas and rules on a real API server.
package crd

import (
	"errors"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{AddToScheme: v1alpha1.AddToScheme}))
}

// create applies a spec as it is typed, over the required fields. If the API server takes it, it must also
// decode, since one object that does not stops the informer for everyone.
func create(t *testing.T, into client.Object, namespace string, fields map[string]any, spec string) error {
	t.Helper()
	kind, err := env.Client.GroupVersionKindFor(into)
	if err = errors.Join(err, yaml.Unmarshal([]byte(spec), &fields)); err != nil {
		t.Fatal(err)
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetGenerateName("typed-")
	if err := env.Client.Create(t.Context(), object, client.FieldValidation("Strict")); err != nil {
		return err
	}
	if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), into); err != nil {
		t.Fatalf("%s was accepted but does not decode: %v", spec, err)
	}
	return nil
}
