package kinds

import (
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestAnIngressWidensByANewEntrance(t *testing.T) {
	own := fixture.Ingress("a", "web", fixture.Hosts("a.test"), fixture.Annotation(classAnnotation, "own"))
	for name, tc := range map[string]struct {
		key, value string
		widens     bool
	}{
		"a class for an unknown controller": {"example.test/ingress.class", "shared", true},
		"an ALB group":                      {"alb.ingress.kubernetes.io/group.name", "shared", true},
		"not the class that it has":         {"example.test/ingress.class", "own", false},
	} {
		more := fixture.With(own, fixture.Annotation(tc.key, tc.value))
		if widens, back := (Reader{}).Read(ingress, more, own).Widens, (Reader{}).Read(ingress, own, more).Widens; widens != tc.widens || back {
			t.Errorf("%s: it widens: %t, and its reverse: %t", name, widens, back)
		}
	}
}
