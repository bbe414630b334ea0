package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/cluster"
)

func TestTheSchemaRefusesMalformedPolicies(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	for spec, path := range fixture.MalformedPolicies {
		_, err := s.Policies().Create(t.Context(), fixture.RawPolicy("malformed", spec), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.80s: got %v, want an error at %s", spec, err, path)
		}
	}
}

func applyFiles(t *testing.T, s *cluster.Server, pattern string) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("%s matches %v, %v", pattern, files, err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		fixture.Must(t, err)
		s.Apply(t, cluster.Objects(t, string(text))...)
	}
}

func TestTheExamplesApply(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	applyFiles(t, s, fixture.Root("examples", "*.yaml"))
	chess, err := s.Ingresses("games").Get(t.Context(), "chess", metav1.GetOptions{})
	fixture.Must(t, err)
	fixture.Must(t, equal(chess.Spec.Rules[0].Host, "chess.games.apps.example.com"))
}
