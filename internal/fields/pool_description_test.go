package fields

import (
	"io/fs"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/config/crd"
)

func TestEachPoolFieldsDescriptionEndsInItsEffect(t *testing.T) {
	var definition apiextensionsv1.CustomResourceDefinition
	text, err := fs.ReadFile(crd.Files, "bases/ack.poolkeeper.dev_nodepools.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &definition)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range poolTable.fields {
		want := map[Effect]string{
			EffectNone: "Changes no node.", EffectNewNodes: "New nodes only.", EffectAllNodes: "as updatePolicy.updateNodes allows.",
			EffectNodeCount: "Adds or removes nodes.", EffectRestartsNodes: "Reaches existing nodes.", EffectImpossible: "Set at creation only.",
		}[f.effect]
		if within(f.path, pathManagement) {
			want = "Governs existing nodes too."
		}
		field := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		for name := range strings.SplitSeq(f.path, ".") {
			field = field.Properties[name]
		}
		if got := strings.Join(strings.Fields(field.Description), " "); want == "" || !strings.HasSuffix(got, want) {
			t.Errorf("%s: %q should end in %q", f.path, got, want)
		}
	}
}
