// Package gitops tests what Flux and Argo CD make of the operator's objects, with their own libraries and our examples.
package gitops

import (
	"os"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var env *testenv.Env

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, rig.EnvOptions)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
