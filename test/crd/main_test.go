// Package crd checks the CRDs' schemas and rules on a real API server.
package crd

import (
	"os"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{AddToScheme: v1alpha1.AddToScheme}))
}
