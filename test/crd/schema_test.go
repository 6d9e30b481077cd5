package crd

import (
	"os"
	"path/filepath"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

type schema = apiextensionsv1.JSONSchemaProps

// eachSpecField visits every schema below each kind's spec. Items and map values are not named.
func eachSpecField(t *testing.T, visit func(path string, field schema, named bool)) {
	var walk func(path string, s schema)
	walk = func(path string, s schema) {
		for name, field := range s.Properties {
			visit(path+"."+name, field, true)
			walk(path+"."+name, field)
		}
		if s.Items != nil {
			visit(path+"[]", *s.Items.Schema, false)
			walk(path+"[]", *s.Items.Schema)
		}
		if s.AdditionalProperties != nil {
			visit(path+"[*]", *s.AdditionalProperties.Schema, false)
			walk(path+"[*]", *s.AdditionalProperties.Schema)
		}
	}
	files, _ := filepath.Glob(testenv.Path("config/crd/bases/*.yaml"))
	if len(files) != 3 {
		t.Fatalf("found the CRDs %v", files)
	}
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(text, &crd)
		}
		if err != nil || len(text) >= 200<<10 {
			t.Fatalf("%s, of %d bytes, must fit client-side apply: %v", file, len(text), err)
		}
		walk(crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	}
}

func TestEverySpecFieldIsDescribedAndBounded(t *testing.T) {
	eachSpecField(t, func(path string, f schema, named bool) {
		if named && f.Description == "" {
			t.Errorf("%s has no description", path)
		}
		if f.Type == "string" && f.MaxLength == nil && f.Enum == nil || f.Type == "array" && f.MaxItems == nil ||
			f.AdditionalProperties != nil && f.MaxProperties == nil {
			t.Errorf("%s has no bound", path)
		}
	})
}
