// Package compat checks that what users have from a release keeps working. Each folder of testdata was written by
// the release that it is named after, with `go test ./test/compat -record NAME`, and is never edited.
package compat

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
	"poolkeeper.dev/poolkeeper/test/rig"
)

var (
	env    *testenv.Env
	record = flag.String("record", "", "write the fixtures of this checkout, as the release with this name")
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, rig.EnvOptions)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFixture(t testing.TB, name string, text []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join("testdata", *record), 0o755))
	must(t, os.WriteFile(filepath.Join("testdata", *record, name), text, 0o644))
}

// eachRelease runs a test on every release's fixture of that name. At least one release must have it.
func eachRelease(t *testing.T, name string, test func(t *testing.T, text []byte)) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "*", name))
	if len(paths) == 0 {
		t.Fatalf("no release has recorded %s", name)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			test(t, text)
		})
	}
}
