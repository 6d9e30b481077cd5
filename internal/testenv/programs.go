package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
)

// root is the nearest folder above the working directory that has a go.mod.
var root = sync.OnceValue(func() string {
	start, _ := filepath.Abs(".")
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
})

// Path resolves a path that is relative to the repository.
func Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root(), path)
}

// Tool finds a program that `make tools` fetches: in KUBEBUILDER_ASSETS, or else
// where the Makefile keeps it.
func Tool(name string) (string, error) {
	cache := filepath.Join(cmp.Or(os.Getenv("POOLKEEPER_CACHE"), ".cache"), "bin")
	for _, dir := range []string{cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), cache), cache} {
		if path, err := exec.LookPath(filepath.Join(Path(dir), name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is in neither KUBEBUILDER_ASSETS nor %s: run `make tools`", name, Path(cache))
}

var builds sync.Map // name -> func() (string, error)

// Binary returns the path of the program built from cmd/<name>. It is taken from
// POOLKEEPER_BIN if that is set. Otherwise it is built once per process, with
// the race detector if the caller has it.
func Binary(name string) (string, error) {
	if dir := os.Getenv("POOLKEEPER_BIN"); dir != "" {
		return exec.LookPath(filepath.Join(Path(dir), name))
	}
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	return once.(func() (string, error))()
}

func build(name string) (string, error) {
	dir, args := Path("bin/test"), []string{"build", "-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, args = Path("bin/test-race"), append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Other packages' tests may be building the same file.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}

	path := filepath.Join(dir, name)
	cmd := exec.Command("go", append(args, "-o", path, "./cmd/"+name)...)
	cmd.Dir = root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}
