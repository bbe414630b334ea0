package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

const surroundedPolicies = `policies: [
	{metadata: {name: root}, spec: {hosts: [api.test], namespaces: [root]}},
	{metadata: {name: held}, spec: {hosts: [api.test], namespaces: [held], through: {classes: [traefik]}}},
	{metadata: {name: pay}, spec: {hosts: [api.test], namespaces: [pay], paths: [/pay]}},
	{metadata: {name: inner}, spec: {hosts: [api.test], namespaces: [inner], paths: [/pay/inner]}},
	{metadata: {name: blog}, spec: {namespaces: [blog], permits: [{use: Route, host: api.test, path: /blog}]}},
	{metadata: {name: edge}, spec: {namespaces: [edge], privileges: [Edge]}},
	{metadata: {name: all}, spec: {namespaces: [all], privileges: [CatchAll, RawConfig]}},
	{metadata: {name: own}, spec: {namespaces: [own], privileges: [OwnGateway], through: {classes: [private, traefik], gateways: [own/g]}}}]`

func surrounded(t *testing.T, settings string, withTraefik bool) *world {
	cfg, err := config.Load(strings.NewReader("{" + surroundedPolicies + ", " + settings + "}"))
	fixture.Must(t, err)
	s := NewSnapshot()
	for _, namespace := range []string{"shop", "shop-prod"} {
		s.AddNamespace(namespace, nil)
	}
	setup := []kinds.APIObject{
		fixture.Object(fixture.GatewayClass, "", "private", "controllerName: example.com/private"),
		fixture.Object(fixture.GatewayClass, "", "shared", "controllerName: example.com/shared"),
		fixture.Object(fixture.IngressClass, "", "mesh", "controller: istio.io/ingress-controller"),
		fixture.Object(fixture.ClusterIssuer, "", "bootstrap", "selfSigned: {}"),
		fixture.Object(fixture.ClusterIssuer, "", "selfsigned-ca", "ca: {secretName: root}"),
	}
	if withTraefik {
		setup = append(setup, fixture.Object(fixture.GatewayClass, "", "traefik", "controllerName: traefik.io/gateway-controller"))
	}
	for _, object := range setup {
		i := slices.IndexFunc(kinds.SetupKinds(), func(kind *kinds.Kind) bool { return kind.Name() == object.GetObjectKind().GroupVersionKind().Kind })
		s.Setup.Set(kinds.Reader{}.Digest(kinds.SetupKinds()[i], object))
	}
	return &world{Snapshot: s, Evaluator: New(cfg, policy.NewIndex(cfg.UnlistedHosts, cfg.Policies), s.State())}
}

// ingressTo returns an Ingress with one prefix.
func ingressTo(namespace, name, host, path, service string, annotations ...string) kinds.APIObject {
	ing := fixture.Ingress(namespace, name, fixture.Path(host, path))
	ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = service
	for pair := range slices.Chunk(annotations, 2) {
		fixture.Annotation(pair[0], pair[1])(ing)
	}
	return ing
}

func routeTo(namespace, host, path, backend string) kinds.APIObject {
	return fixture.GatewayAPI("HTTPRoute", namespace, "web", fmt.Sprintf("%s, hostnames: [%s], rules: [{matches: [{path: {value: %s}}], backendRefs: [{%s, port: 80}]}]", fixture.OnEdge, host, path, backend))
}

func gatewayOf(namespace, class, listener string) kinds.APIObject {
	return fixture.GatewayAPI("Gateway", namespace, "g", fmt.Sprintf("gatewayClassName: %s, listeners: [{name: one, port: 443, %s}]", class, listener))
}

type surroundedCase struct {
	stored   []kinds.APIObject
	replaced runtime.Object
	written  kinds.APIObject
	settings string
	// want is the verdict with Traefik, and elsewhere the one without.
	want, elsewhere string
}

func surroundedCases() map[string]surroundedCase {
	type objects = []kinds.APIObject
	const collides, notOwned, catchAll, raw = "NameCollides", "PathNotOwned", "CatchAllForbidden", "RawConfigForbidden"
	const options, mtls = "traefik.ingress.kubernetes.io/router.tls.options", "root-mtls@kubernetescrd"
	const http, terminate = "protocol: HTTP", "protocol: TLS, hostname: tls.test, tls: {mode: Terminate}"
	victim, secured := objects{ingressTo("shop-prod", "web", "prod.test", "/", "web")}, objects{ingressTo("root", "web", "api.test", "/", "web", options, mtls)}
	rule := func(namespace, name, host, more string) kinds.APIObject {
		return fixture.Object(fixture.IngressRoute, namespace, name, "routes: [{match: 'Host(`"+host+"`)', "+more+"}]")
	}
	onOwn := func(namespace, hostnames string) kinds.APIObject {
		return fixture.GatewayAPI("HTTPRoute", namespace, "web", "parentRefs: [{name: g}], "+hostnames)
	}
	stream := func(section string) kinds.APIObject {
		return fixture.GatewayAPI("TLSRoute", "shop", "web", "hostnames: [tls.test], parentRefs: [{namespace: edge, name: g, "+section+"}]")
	}
	ca := func(namespace, issuer string) kinds.APIObject {
		return fixture.Object(fixture.Certificate, namespace, "ca", "isCA: true, commonName: ca, issuerRef: {"+issuer+"}")
	}
	forAllHosts := func(class string) kinds.APIObject {
		ing := fixture.Ingress("shop", "web", fixture.Hosts("shop.test"), fixture.TLS())
		ing.Spec.IngressClassName = &class
		return ing
	}
	withSecret := func(namespace, secret string) kinds.APIObject {
		ing := fixture.Ingress(namespace, "web", fixture.TLS(namespace+".test"))
		ing.Spec.TLS[0].SecretName = secret
		return ing
	}
	openToSets := fixture.GatewayAPI("Gateway", "own", "g", "gatewayClassName: shared, allowedListeners: {namespaces: {from: Same}}")
	grant := fixture.Object(fixture.Grant, "root", "loan", "hosts: [api.test], namespaces: [guest], paths: [/docs]")
	return map[string]surroundedCase{
		"a Service's name":            {stored: victim, written: ingressTo("shop", "a", "shop.test", "/", "prod-web"), want: collides},
		"with two hyphens":            {stored: victim, written: ingressTo("shop--prod", "a", "shop.test", "/", "web"), want: collides},
		"from the longer namespace":   {stored: objects{ingressTo("shop", "a", "shop.test", "/", "prod-web")}, written: victim[0], want: collides},
		"by a change of backend only": {stored: victim, replaced: ingressTo("shop", "a", "shop.test", "/", "web"), written: ingressTo("shop", "a", "shop.test", "/", "prod-web"), want: collides},
		"another Service":             {stored: victim, written: ingressTo("shop", "a", "shop.test", "/", "prod-api")},
		"the same Service again":      {stored: victim, written: ingressTo("shop-prod", "b", "prod.test", "/b", "web")},
		"a Secret's name":             {stored: objects{withSecret("shop-prod", "tls")}, written: withSecret("shop", "prod-tls"), want: collides},
		"too many to compare":         {written: fixture.Object("traefik.io/v1alpha1 IngressRouteUDP", "shop", "a", "routes: ["+strings.Repeat("{}, ", 10_001)+"]"), want: collides},
		"a router's name":             {stored: victim, written: ingressTo("shop", "prod", "web.prod.test", "/", "mine"), want: collides},
		"with a hash":                 {stored: victim, written: ingressTo("shop", "prod", "web.prod.test", "/0123456789abcdef0123", "mine"), want: collides},
		"in another provider":         {stored: victim, written: routeTo("shop", "shop.test", "/", "name: prod-web")},
		"a route's Service":           {stored: objects{routeTo("shop-prod", "prod.test", "/", "name: web")}, written: routeTo("shop", "shop.test", "/", "name: prod-web"), want: collides},
		"that very Service":           {stored: objects{routeTo("shop-prod", "prod.test", "/", "name: web")}, written: routeTo("shop", "shop.test", "/", "name: web, namespace: shop-prod")},
		"one of no namespace":         {stored: objects{routeTo("a", "a1.test", "/", "name: web, namespace: shop-new")}, written: routeTo("shop", "shop.test", "/", "name: new-web")},
		"a Middleware":                {stored: objects{fixture.Object(fixture.Middleware, "shop-prod", "gate", "")}, written: fixture.Object(fixture.Middleware, "shop", "prod.gate", ""), want: collides},
		"a TraefikService": {stored: objects{rule("shop-prod", "web", "prod.test", "services: [{name: web, port: 80}, {name: next, port: 80}]")},
			written: fixture.Object(fixture.TraefikService, "shop", "prod-web-80", ""), want: collides},
		"rules with single Services": {stored: objects{rule("shop-prod", "web", "prod.test", "services: [{name: web, port: 80}]")}, written: rule("shop", "prod-web", "shop.test", "services: [{name: prod-web, port: 80}]")},
		"Traefik is stated":          {settings: "traefik: {present: true}", stored: victim, written: ingressTo("shop", "a", "shop.test", "/", "prod-web"), want: collides, elsewhere: collides},
		"or denied":                  {settings: "traefik: {present: false}", stored: victim, written: ingressTo("shop", "a", "shop.test", "/", "prod-web")},

		"a prefix with no end":        {written: ingressTo("pay", "a", "api.test", "/pay", "web"), want: notOwned},
		"a grantee's":                 {stored: objects{grant}, written: ingressTo("guest", "a", "api.test", "/docs", "web"), want: notOwned},
		"a permit's":                  {written: ingressTo("blog", "a", "api.test", "/blog", "web")},
		"a prefix with an end":        {written: ingressTo("pay", "a", "api.test", "/pay/", "web")},
		"a prefix within its own":     {written: ingressTo("pay", "a", "api.test", "/pay/now", "web")},
		"a prefix of the whole's":     {written: ingressTo("root", "a", "api.test", "/news", "web")},
		"strict matching":             {settings: "traefik: {strictPrefixMatching: true}", written: ingressTo("pay", "a", "api.test", "/pay", "web")},
		"an outer route":              {written: routeTo("pay", "api.test", "/pay", "name: web"), want: notOwned},
		"a route beside the inner":    {written: routeTo("pay", "api.test", "/pay/now", "name: web")},
		"the inner route":             {written: routeTo("inner", "api.test", "/pay/inner", "name: web")},
		"a path without the options":  {stored: secured, written: ingressTo("pay", "a", "api.test", "/pay/", "web"), want: notOwned, elsewhere: notOwned},
		"a grantee's without them":    {stored: append(objects{grant}, secured...), written: ingressTo("guest", "a", "api.test", "/docs/", "web"), want: notOwned, elsewhere: notOwned},
		"a route, which has none":     {stored: secured, written: routeTo("inner", "api.test", "/pay/inner", "name: web"), want: notOwned, elsewhere: notOwned},
		"a path with them":            {stored: secured, written: ingressTo("pay", "a", "api.test", "/pay/", "web", options, mtls)},
		"which drops them":            {stored: secured, replaced: ingressTo("pay", "a", "api.test", "/pay/", "web", options, mtls), written: ingressTo("pay", "a", "api.test", "/pay/", "web"), want: notOwned, elsewhere: notOwned},
		"or switches its TLS off":     {stored: secured, written: ingressTo("pay", "a", "api.test", "/pay/", "web", options, mtls, strings.TrimSuffix(options, ".options"), "no"), want: notOwned, elsewhere: notOwned},
		"those of an IngressRoute":    {stored: objects{fixture.Object(fixture.IngressRoute, "root", "web", "tls: {options: {name: mtls}}, routes: [{match: 'Host(`api.test`)'}]")}, written: ingressTo("pay", "a", "api.test", "/pay/", "web", options, mtls)},
		"options before the owner's":  {written: ingressTo("pay", "a", "api.test", "/pay/", "web", options, mtls)},
		"options of its own":          {stored: objects{ingressTo("root", "web", "api.test", "/", "web")}, written: ingressTo("pay", "a", "api.test", "/pay/", "web", options, "pay-lax@kubernetescrd"), want: notOwned, elsewhere: notOwned},
		"a squatter's count for none": {stored: objects{ingressTo("shop", "a", "api.test", "/", "web", options, mtls)}, written: ingressTo("pay", "a", "api.test", "/pay/", "web")},
		"an owner's, after one that is in violation": {stored: objects{ingressTo("held", "a", "api.test", "/", "web", options, mtls),
			ingressTo("held", "b", "api.test", "/", "web", options, mtls, "kubernetes.io/ingress.class", "traefik")}, written: ingressTo("pay", "a", "api.test", "/pay/", "web"), want: notOwned, elsewhere: notOwned},
		"the owner changes them": {stored: objects{ingressTo("pay", "a", "api.test", "/pay/", "web", options, "old@file")}, written: secured[0]},

		"a listener that ends TLS":            {written: gatewayOf("shop", "traefik", terminate), want: catchAll},
		"in a class that does not exist":      {written: gatewayOf("shop", "traefik-2", terminate), want: catchAll},
		"in one that is not named as Traefik": {written: gatewayOf("shop", "later", terminate)},
		"in another controller's":             {written: gatewayOf("shop", "shared", terminate)},
		"a route on such a listener":          {stored: objects{gatewayOf("edge", "traefik", terminate)}, written: stream(""), want: catchAll},
		"a route on another":                  {stored: objects{gatewayOf("edge", "traefik", terminate)}, written: stream("sectionName: two")},
		"a route on another port":             {stored: objects{gatewayOf("edge", "traefik", terminate)}, written: stream("port: 8443")},
		"one renamed for a violator": {stored: objects{onOwn("shop", "hostnames: [api.test]")}, written: gatewayOf("shop", "shared", http), want: catchAll, elsewhere: catchAll,
			replaced: fixture.GatewayAPI("Gateway", "shop", "g", "gatewayClassName: shared, listeners: [{name: old, port: 443, protocol: HTTP}]")},
		"one open to ListenerSets":          {written: openToSets, want: "EntranceForbidden", elsewhere: "EntranceForbidden"},
		"a whole port by one of those":      {stored: objects{openToSets}, written: fixture.GatewayAPI("ListenerSet", "own", "web", "parentRef: {name: g}, listeners: [{port: 443, protocol: TCP}]"), want: catchAll, elsewhere: catchAll},
		"an open listener":                  {written: gatewayOf("shop", "traefik", http)},
		"one beside a route of its own":     {stored: objects{onOwn("shop", "hostnames: [shop.test]")}, written: gatewayOf("shop", "shared", http)},
		"one for a violator":                {stored: objects{onOwn("shop", "hostnames: [api.test]")}, written: gatewayOf("shop", "shared", http), want: catchAll, elsewhere: catchAll},
		"one for a route with no hostnames": {stored: objects{onOwn("shop", "")}, written: gatewayOf("shop", "shared", http), want: catchAll, elsewhere: catchAll},
		"one that another's violator names": {stored: objects{fixture.GatewayAPI("HTTPRoute", "shop", "web", "parentRefs: [{namespace: edge, name: g}]")}, written: gatewayOf("edge", "shared", http)},
		"OwnGateway in its class":           {written: gatewayOf("own", "private", http)},
		"OwnGateway in another":             {written: gatewayOf("own", "shared", http), want: "EntranceForbidden", elsewhere: "EntranceForbidden"},
		"a route on one from before":        {stored: objects{gatewayOf("own", "shared", http)}, written: onOwn("own", ""), want: catchAll, elsewhere: catchAll},
		"a route on one in its class":       {stored: objects{gatewayOf("own", "private", http)}, written: onOwn("own", "")},
		"OwnGateway on Traefik":             {written: gatewayOf("own", "traefik", http), want: catchAll},
		"and a whole port there":            {written: gatewayOf("own", "traefik", "protocol: TCP"), want: catchAll},
		"CatchAll on Traefik":               {written: gatewayOf("all", "traefik", http)},

		"TLS with no hosts in Istio": {written: forAllHosts("mesh"), want: catchAll, elsewhere: catchAll},
		"in its usual class":         {written: forAllHosts("istio"), want: catchAll, elsewhere: catchAll},
		"in another class":           {written: forAllHosts("nginx")},

		"a CA from a shared one":            {written: ca("shop", "kind: ClusterIssuer, name: selfsigned-ca"), want: raw, elsewhere: raw},
		"from one that does not exist":      {written: ca("shop", "kind: ClusterIssuer, name: company"), want: raw, elsewhere: raw},
		"from another project's":            {written: ca("shop", "kind: StepClusterIssuer, group: certmanager.step.sm, name: bootstrap"), want: raw, elsewhere: raw},
		"from a self-signed one":            {written: ca("shop", "kind: ClusterIssuer, name: bootstrap")},
		"from one that will be, by name":    {written: ca("shop", "kind: ClusterIssuer, name: self-signed")},
		"from an Issuer of its own":         {written: ca("shop", "name: company")},
		"from a shared one, with RawConfig": {written: ca("all", "kind: ClusterIssuer, name: company")},
	}
}

func TestSurroundings(t *testing.T) {
	for name, tc := range surroundedCases() {
		for withTraefik, want := range map[bool]string{true: tc.want, false: tc.elsewhere} {
			t.Run(fmt.Sprint(name, "/Traefik=", withTraefik), func(t *testing.T) {
				w := surrounded(t, tc.settings, withTraefik)
				for _, object := range tc.stored {
					w.SetObject(w.digest(object))
				}
				if v := w.write(tc.written, tc.replaced); summarize(v) != want {
					t.Errorf("got %q, want %q: %v", summarize(v), want, v.Violations)
				}
			})
		}
	}
}

// TestWhatALaterRuleRefusesIsAdopted stores each object as an earlier release would have, and upgrades.
func TestWhatALaterRuleRefusesIsAdopted(t *testing.T) {
	for name, tc := range surroundedCases() {
		if tc.want == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w := surrounded(t, tc.settings, true)
			for _, object := range append(tc.stored, tc.written) {
				w.SetObject(w.digest(object))
			}
			w.upgrade(t)
			if v := w.write(tc.written, nil); v.Refused() != (name == "options of its own") { // That was refused before.
				t.Errorf("creating it again gives %v", v.Violations)
			}
		})
	}
}

func TestBothSidesOfACollisionAreAudited(t *testing.T) {
	w := surrounded(t, "", true)
	sides := []*kinds.Object{w.digest(ingressTo("shop-prod", "web", "prod.test", "/", "web")), w.digest(ingressTo("shop", "a", "shop.test", "/", "prod-web"))}
	for _, object := range sides {
		w.SetObject(object)
	}
	for _, object := range sides {
		if got := summarize(w.Audit(object)); got != "NameCollides" {
			t.Errorf("%s: got %q", object.Namespace, got)
		}
	}
}

func TestOnlyANameThatAnotherNamespaceCouldMakeWaitsForReads(t *testing.T) {
	w := surrounded(t, "", true)
	for namespace, want := range map[string]bool{"shop-prod": true, "shop": false, "other-prod": false} {
		if v := w.write(ingressTo(namespace, "web", namespace+".test", "/", "web"), nil); v.doubts&Namesakes != 0 != want {
			t.Errorf("%s: got the doubts %b", namespace, v.doubts)
		}
	}
}

func TestARefusedPrefixIsToldTheSafeSpelling(t *testing.T) {
	v := surrounded(t, "", true).write(ingressTo("pay", "a", "api.test", "/pay", "web"), nil)
	const want = `spec.rules[0].host: PathNotOwned: "api.test/pay" also matches longer names in Traefik, and those are not this namespace's; use the prefix "/pay/" and the exact path "/pay"`
	if len(v.Violations) != 1 || v.Violations[0].String() != want {
		t.Errorf("got %v", v.Violations)
	}
}

func (w *world) upgrade(t *testing.T) {
	for namespace, permits := range w.Adopt(nil, policy.LaterRules()...).Of {
		p := &v1alpha1.DomainPolicy{Spec: v1alpha1.DomainPolicySpec{Adopted: true, Namespaces: []string{namespace}, Permits: policy.Pack(permits)[0]}}
		p.Name = namespace + "-permits"
		compiled, err := policy.Compile(p)
		fixture.Must(t, err)
		w.index.Set(compiled)
	}
}

func TestAnAdoptedListenerTakesNoNewRouteWithNoHostnames(t *testing.T) {
	w := surrounded(t, "", true)
	w.SetObject(w.digest(gatewayOf("own", "traefik", "protocol: HTTP")))
	w.upgrade(t)
	if got := summarize(w.write(fixture.GatewayAPI("HTTPRoute", "own", "web", "parentRefs: [{name: g}]"), nil)); got != "CatchAllForbidden" {
		t.Errorf("got %q", got)
	}
}

func TestAnExemptionOfAHostCoversWhatOverreachesOnIt(t *testing.T) {
	w := surrounded(t, "", true)
	exemption, errs := policy.CompileExemption(&v1alpha1.DomainExemption{Spec: v1alpha1.DomainExemptionSpec{Namespaces: []string{"pay"}, Hosts: []string{"api.test"}, Reason: "test", Expires: metav1.Now()}})
	fixture.Must(t, errs.ToAggregate())
	req := &Request{Kind: kinds.Ingress(), Namespace: "pay", Exemptions: []*policy.Exemption{exemption}, Footprint: w.digest(ingressTo("pay", "a", "api.test", "/pay", "web")).Footprint()}
	v := w.Evaluate(req)
	if v.Excuse(w.Evaluate); v.Refused() || v.Excused == nil || !slices.Equal(v.Excused.By, req.Exemptions) {
		t.Errorf("got %v, excused by %+v", v.Violations, v.Excused)
	}
}
