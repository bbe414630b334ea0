package ingressdomain

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// judgedKind is a kind that is not ignored.
type judgedKind struct {
	*kinds.Kind
	counter *metrics.Verdicts
}

// canTake reports whether a request is of a sort that can give an object a host. A kind
// that is not namespaced has no tenant to judge.
func (k *judgedKind) canTake(a admission.Attributes) bool {
	subresource := a.GetSubresource()
	return a.GetOperation() != admission.Delete && a.GetNamespace() != "" && (subresource == "" || subresource == "status" && !k.HasCRD())
}

func newJudgedKinds(cfg *config.Configuration) map[schema.GroupResource]*judgedKind {
	judged := map[schema.GroupResource]*judgedKind{}
	for _, kind := range cfg.JudgedKinds() {
		judged[kind.Resource()] = &judgedKind{kind, metrics.VerdictsOf(kind, cfg.ModeOf(kind))}
	}
	return judged
}
