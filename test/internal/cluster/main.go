// Package cluster runs the built binaries against real etcd, for tests and benchmarks.
package cluster

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
)

// etcdVariable makes the test binary an etcd, which a test can pause or kill.
const etcdVariable = "INGRESSDOMAIN_TEST_ETCD"

var (
	workDir string

	mu       sync.Mutex
	cleanups []func()
)

// Main is the TestMain of a package that starts clusters. After a failure it keeps
// their logs.
func Main(m *testing.M) {
	if spec := os.Getenv(etcdVariable); spec != "" {
		var etcd controlplane.Etcd
		exitOn(json.Unmarshal([]byte(spec), &etcd))
		_, err := etcd.Start(context.Background())
		exitOn(err)
		select {}
	}

	// Tests mostly wait for servers, so more of them run at once than a small machine has cores.
	exitOn(flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0)))))

	var err error
	workDir, err = os.MkdirTemp("", "ingressdomain-test-")
	exitOn(err)
	code := m.Run()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	if code != 0 {
		fmt.Println("The servers' logs are in", workDir)
		os.Exit(code)
	}
	exitOn(os.RemoveAll(workDir))
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// binaries outlast a run, so that the next need not link them again.
var binaries = fixture.Root("bin", "test")

var build = sync.OnceValue(func() error {
	// The test cache watches what a test reads, and cannot see what go build does.
	for _, source := range []string{"go.mod", "api", "cmd", "initializer", "internal", "plugin", "webhook"} {
		if err := filepath.WalkDir(fixture.Root(source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binaries+"/", "./cmd/custom-apiserver", "./cmd/ingressdomain")
	cmd.Dir = fixture.Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// Binary returns the path of a command, built without a version stamp.
func Binary(t testing.TB, name string) string {
	fixture.Must(t, build())
	return filepath.Join(binaries, name)
}

// Shared returns a function that runs setup for the first test that calls it. What
// setup starts lasts until all tests have run.
func Shared[T any](setup func(testing.TB) *T) func(testing.TB) *T {
	var once sync.Once
	var value *T
	return func(t testing.TB) *T {
		once.Do(func() { value = setup(lasting{t}) })
		if value == nil {
			t.Fatal("the shared cluster did not start")
		}
		return value
	}
}

type lasting struct{ testing.TB }

func (lasting) Cleanup(cleanup func()) {
	mu.Lock()
	defer mu.Unlock()
	cleanups = append(cleanups, cleanup)
}
