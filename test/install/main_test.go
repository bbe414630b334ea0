//go:build e2e

// Package install tries the chart and the image as they are really run: on stock API servers, with
// their controller manager, Helm, kubectl and runc. "make e2e" builds the image and runs it.
package install

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var (
	chart      = fixture.Root("charts", "ingressdomain")
	installing sync.Mutex
)

// script returns what a script in hack/ prints, which is the path of what it has installed.
func script(t testing.TB, name string, args ...string) string {
	installing.Lock()
	defer installing.Unlock()
	out, err := output(exec.Command(fixture.Root("hack", name), args...))
	fixture.Must(t, err)
	return strings.TrimSpace(out)
}

func conda(t testing.TB, args ...string) string { return script(t, "conda.sh", args...) }

// output has standard error in its error.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%.3000s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
