package policy_test

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

func TestMain(m *testing.M) {
	policy.UsesOfIngress = func(ing *networkingv1.Ingress) []hosts.Use {
		return kinds.Reader{}.Read(kinds.Ingress(), ing, nil).Uses
	}
	m.Run()
}
