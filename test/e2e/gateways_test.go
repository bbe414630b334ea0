//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

// openGateways has the stranger make a Gateway in the shared class, for a route that it already has.
func (w *world) openGateways(t *testing.T) {
	const host, detachedHost = "cart.granted.test", "detached.first-come.test"
	open := listener(fmt.Sprintf("port: %d, protocol: HTTP", w.ports["http"]))
	w.As(t, owner).Apply(t, fixture.Unstructured(fixture.Ingress(owner, "cart", fixture.Path(host, "/"))))
	w.await(t, "http", host, payment, owner)

	t.Run("for a detached violator", func(t *testing.T) {
		w.As(t, stranger).Apply(t, fixture.GatewayAPI("HTTPRoute", stranger, "detached", "parentRefs: [{name: later}], hostnames: ["+detachedHost+"], "+toPayment))
		if w.guarded {
			w.Apply(t, fixture.RawPolicy("detached", "namespaces: [owner], hosts: ["+detachedHost+"]"))
		}
		w.tryWrite(t, fixture.GatewayAPI("Gateway", stranger, "later", open), func() bool { return w.get(t.Context(), "http", detachedHost, payment) == stranger })
	})
	for name, through := range map[string]string{"past through": "classes: [private]", "with OwnGateway": "classes: [traefik]"} {
		t.Run(name, func(t *testing.T) {
			if w.guarded {
				w.Apply(t, fixture.RawPolicy("own", "namespaces: [stranger], privileges: [OwnGateway], through: {gateways: [stranger/g], "+through+"}"))
			}
			w.As(t, stranger).Apply(t, fixture.GatewayAPI("HTTPRoute", stranger, "own", "parentRefs: [{name: g}], "+toPayment))
			w.tryWrite(t, fixture.GatewayAPI("Gateway", stranger, "g", open), func() bool { return w.get(t.Context(), "http", host, payment) == stranger })
		})
	}
}
