package compat

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

// withStatusOf starts a control plane whose CRDs keep only the status fields that a release's surface lists.
func withStatusOf(t *testing.T, surface string) *testenv.Env {
	options := rig.EnvOptions
	options.NoCRDs = true
	plane := testenv.New(t, options)

	var definitions []*apiextensionsv1.CustomResourceDefinition
	files, _ := filepath.Glob(testenv.Path("config/crd/bases/*.yaml"))
	for _, file := range files {
		definition := readYAML[*apiextensionsv1.CustomResourceDefinition](t, file)
		for _, version := range definition.Spec.Versions {
			version.Schema.OpenAPIV3Schema.XValidations = nil // they read the new fields
			maps.DeleteFunc(version.Schema.OpenAPIV3Schema.Properties["status"].Properties, func(name string, _ apiextensionsv1.JSONSchemaProps) bool {
				return !strings.Contains(surface, version.Name+" "+definition.Spec.Names.Kind+".status."+name)
			})
		}
		definitions = append(definitions, definition)
	}
	_, err := envtest.InstallCRDs(plane.Config, envtest.CRDInstallOptions{CRDs: definitions, MaxTime: testenv.Timeout})
	must(t, err)
	return plane
}

func versions(r *rig.Rig) string {
	return r.Cluster("prod").ResourceVersion + " and " + r.Pool("web").ResourceVersion
}

// With crds.install off, the operator can be upgraded before its CRDs are, and the API server then drops the new fields.
func TestTheOperatorWorksUnderAReleasesCRDs(t *testing.T) {
	t.Parallel()
	if *record != "" {
		t.Skip("there is nothing to record")
	}
	eachRelease(t, "surface.txt", func(t *testing.T, surface []byte) {
		plane := withStatusOf(t, string(surface))
		for name, story := range stories {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, plane, name, nil)
				story.before(r)
				r.Restart()
				story.after(r)
				r.RunFor(r.Poll)
				// Each pass offers the new fields again, so being at rest means that no object changes.
				before := versions(r)
				if writes := r.Writes(func() { r.RunFor(10 * r.Poll) }); len(writes) > 0 || versions(r) != before {
					t.Errorf("not at rest: wrote %v to ACK, and the versions went from %s to %s", rig.Actions(writes), before, versions(r))
				}
				wantCalm(r)
			})
		}
	})
}
