package integration

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// lend applies a grant as its tenant.
func (s *scene) lend(tenant, spec string) cluster.Answer {
	return request.Apply(s.Context(), s.server.As(s, tenant), fixture.Object(fixture.Grant, tenant, "loan", s.expand(spec)))
}

func (s *scene) explain(code int, host string, args ...string) string {
	return cluster.Tool(s, code, append([]string{"explain", s.host(host), "--kubeconfig", s.server.Kubeconfig(s)}, args...)...)
}

func ofClass(name string) fixture.Part {
	return func(ing *networkingv1.Ingress) { ing.Spec.IngressClassName = &name }
}

var sharingScenes = map[string]func(*scene){
	"an owner lends its names": func(s *scene) {
		s.expect("HostNotOwned", s.lend(s.b, "hosts: [a.$D], namespaces: [$B]"))
		s.expect(admitted, s.lend(s.a, `hosts: ["*.preview.a.$D", free.$D], namespaces: [$B]`))
		s.expect(admitted, s.create(s.b, "web", s.hosts("x.preview.a", "free")))
		s.expect(admitted, s.put(s.b, fixture.Certificate, `dnsNames: ["*.preview.a.$D"]`))
		s.expect("HostNotOwned", s.try(s.b, s.hosts("x.a")))
		s.expect("HostNotOwned", s.lend(s.b, "hosts: [x.preview.a.$D], namespaces: [default]"))
		fixture.Must(s, equal(holder(s.T, s.server, s.host("free")), s.a))
		contains(s.T, s.explain(0, "x.preview.a", "-n", s.b), s.expand(`Chain:    DomainPolicy "a.$D" for $A
          DomainGrant $A/loan to $B
`), s.expand("by the grant $A/loan"))

		s.policy("carve", "hosts: [x.preview.a.$D]")
		s.expect("HostNotOwned", s.try(s.b, s.hosts("x.preview.a")))
		s.expect(admitted, s.lend(s.a, "hosts: [free.$D], namespaces: [$B]"))
		s.settle("HostNotOwned", func() cluster.Answer { return s.try(s.b, s.hosts("y.preview.a")) })
	},
	"a grant can select, and lend a path": func(s *scene) {
		s.expect(admitted, s.lend(s.a, "hosts: [a.$D], paths: [/docs], namespaceSelector: {matchLabels: {$D: docs}}"))
		s.expect("HostNotOwned", s.try(s.b, fixture.Path(s.host("a"), "/docs")))
		s.label(s.b, "docs")
		s.expect(admitted, s.try(s.b, fixture.Path(s.host("a"), "/docs/"), fixture.TLS(s.host("a"))))
		s.expect("HostNotOwned", s.try(s.b, fixture.Path(s.host("a"), "/")))
	},
	"two teams share a host by path": func(s *scene) {
		s.expect(admitted, s.writePolicy("pa", `hosts: [api.$D], namespaces: [$A], paths: [/a], contact: "#a on chat"`))
		s.expect(admitted, s.writePolicy("pb", "hosts: [api.$D], namespaces: [$B], paths: [/b]"))
		s.expect(admitted, s.create(s.a, "web", fixture.Path(s.host("api"), "/a")))
		s.expect(admitted, s.write(s.b, "HTTPRoute", onEdge+"hostnames: [api.$D], rules: [{matches: [{path: {value: /b}}]}]"))
		s.says(s.expect("PathNotOwned", s.write(s.b, "HTTPRoute", onEdge+"hostnames: [api.$D], rules: [{matches: [{path: {value: /a/x}}]}]")), `the contact is "#a on chat"`)
		s.expect("PathNotOwned", s.update(s.a, "web", fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", "9")))
		contains(s.T, s.explain(0, "api", "-n", s.a, "--path=/a/x"), "the prefix /a\n")
		contains(s.T, s.explain(1, "api", "-n", s.a, "--path=/b"), "PathNotOwned", "the prefix /b\n")
	},
	"a privilege stays on its own load balancer": func(s *scene) {
		s.policy("own", "hosts: [own.$D], namespaces: [$B], privileges: [CatchAll], through: {classes: [alb]}")
		s.expect(admitted, s.create(s.b, "web", fixture.Hosts(""), ofClass("alb")))
		s.says(s.expect("EntranceForbidden", s.update(s.b, "web", fixture.Annotation("alb.ingress.kubernetes.io/group.name", "shared"))), `the ALB group "shared"`)
		s.says(s.expect("EntranceForbidden", s.try(s.b, fixture.Hosts(""))), "states no class")
		contains(s.T, s.explain(0, "own", "-n", s.b, "--class=alb"), "through alb\n", `the class "alb"`)
		contains(s.T, s.explain(1, "own", "-n", s.b), "EntranceForbidden", "no entrance")
	},
	"flat names end in their namespace": func(s *scene) {
		s.expect(admitted, s.writePolicy("flat", `hosts: ["*-{namespace}.$D"], namespaceSelector: {}`))
		s.expect("HostNotOwned", s.try(s.b, s.hosts("web-"+s.a)))
		s.expect(admitted, s.create(s.a, "web", s.hosts("web-"+s.a)))
		contains(s.T, s.explain(0, "web-"+s.a), s.expand("Pattern:  *-{namespace}.$D\n"), s.expand("Owners:   $A\nClaim:    $A\n"))
	},
	"a policy write warns of slips": func(s *scene) {
		s.says(s.expect(warned, s.writePolicy("p", "hosts: [p.$D], namespaces: [$A, misspelt]")), `1 namespace(s) that do not exist, and whoever creates one gets its hosts: ["misspelt"]`)
		s.says(s.expect(warned, s.writePolicy("second", "hosts: [a.$D], namespaces: [$B]")), s.expand(`DomainPolicy "a.$D" gives "a.$D" to other namespaces`))
		s.expect(admitted, s.writePolicy("same", "hosts: [b.$D], namespaces: [$B]"))
	},
}

func TestTheSchemaRefusesMalformedGrants(t *testing.T) {
	t.Parallel()
	for spec, path := range map[string]string{
		"namespaces: [a]": "spec.hosts",
		"hosts: [a.test]": "must say whom",
		`hosts: ["{namespace}.test"], namespaces: [a]`:   "spec.hosts[0]",
		"hosts: [a.test], namespaces: [a], paths: [/a/]": "spec.paths[0]",
		"hosts: [a.test], namespaceSelector: {matchExpressions: [{key: a, operator: In, values: [" + strings.Repeat("v,", 21) + "]}]}": "spec.namespaceSelector",
	} {
		err := request.Create(t.Context(), inTree(t).first.Client, fixture.Object(fixture.Grant, metav1.NamespaceDefault, "malformed", spec), metav1.DryRunAll).Err
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.80s: got %v, want an error at %s", spec, err, path)
		}
	}
}

// TestAGrantWorksAtOnce writes each grant through one server, and its grantee's object through another.
func TestAGrantWorksAtOnce(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "lends", "borrows")
	c.first.Apply(t, fixture.RawPolicy("at-once", `hosts: ["*.at-once.test"], namespaces: [lends]`))
	for i := range rounds(10) {
		name := fmt.Sprint("n", i)
		host := name + []string{".at-once.test", ".claimed-at-once.test"}[i%2]
		c.first.Apply(t, fixture.Object(fixture.Grant, "lends", name, "hosts: ["+host+"], namespaces: [borrows]"))
		fixture.Must(t, c.second.Create(t.Context(), fixture.Ingress("borrows", name, fixture.Hosts(host))).Is(admitted))
	}
}
