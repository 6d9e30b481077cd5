// Command nullable marks the optional spec fields of CRD files as nullable, which controller-gen can do only field
// by field. Server-side apply keeps a null that a manifest has, and makes one of a section whose last key was
// removed. Unmarked, either would be refused. It also makes maps atomic, so that one that is emptied stays {}, which
// is managed, and does not become a null, which is not.
package main

import (
	"log"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func main() {
	for _, file := range os.Args[1:] {
		if err := rewrite(file); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		// The scale subresource takes no null, and a reference is compared whole.
		kept := []string{".spec.clusterRef.namespace"}
		if scale := version.Subresources.Scale; scale != nil {
			kept = append(kept, scale.SpecReplicasPath)
		}
		mark(version.Schema.OpenAPIV3Schema.Properties["spec"], ".spec", kept)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	delete(content, "status")
	if text, err = yaml.Marshal(content); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), text...), 0o644)
}

// mark passes over defaults and enums, since a null would escape the one and fail the other.
func mark(schema apiextensionsv1.JSONSchemaProps, path string, kept []string) {
	if schema.Items != nil {
		mark(*schema.Items.Schema, path+"[]", kept)
	}
	for name, field := range schema.Properties {
		field.Nullable = field.Default == nil && field.Enum == nil && !slices.Contains(schema.Required, name) && !slices.Contains(kept, path+"."+name)
		if field.AdditionalProperties != nil {
			field.XMapType = new("atomic")
		}
		schema.Properties[name] = field
		mark(field, path+"."+name, kept)
	}
}
