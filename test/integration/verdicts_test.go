package integration

import (
	"context"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

var ingressScenes = map[string]func(*scene){
	"a path on another's host is refused": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("a")))
		s.expect("HostNotOwned", s.create(s.b, "web", fixture.Path(s.host("a"), "/admin")))
	},
	"one's own host does not excuse another's, in either order": func(s *scene) {
		s.expect("HostNotOwned", s.create(s.b, "web", s.hosts("b", "a")))
		s.expect("HostNotOwned", s.create(s.b, "web", s.hosts("a", "b")))
	},
	"a wildcard must be one's own": func(s *scene) {
		s.expect("WildcardUnlisted", s.create(s.b, "web", s.hosts("*")))
		s.expect("WildcardNotOwned", s.create(s.b, "web", s.hosts("*.a")))
		s.expect(admitted, s.create(s.b, "web", s.hosts("*.b")))
		s.policy("all", `hosts: ["*.$D"], namespaces: [$B]`)
		s.expect("WildcardOverlaps", s.try(s.b, s.hosts("*")))
		s.policy("all", `hosts: ["*.$D"], namespaces: [$B], wildcards: TLSOnly`)
		s.expect(admitted, s.try(s.b, s.hosts("b"), fixture.TLS(s.host("*"))))
	},
	"what has no host needs a privilege, even while others serve nothing": func(s *scene) {
		snippet := fixture.Annotation("nginx.org/server-snippets", "return 302\n\"é\";")
		s.expect("CatchAllForbidden", s.try(s.b, fixture.Hosts("")))
		s.expect("CatchAllForbidden", s.try(s.b, fixture.DefaultBackend))
		s.expect("DefaultBackendForbidden RawConfigForbidden", s.try(s.b, s.hosts("b"), fixture.DefaultBackend, snippet))
		s.policy("trust", `namespaces: [$B], privileges: [DefaultBackend, RawConfig]`)
		s.expect(admitted, s.try(s.b, s.hosts("b"), fixture.DefaultBackend, snippet))
		s.expect("CatchAllForbidden", s.try(s.b, fixture.Hosts("")))
	},
	"a host outside the rules is judged too": func(s *scene) {
		for _, elsewhere := range []fixture.Part{
			fixture.TLS(s.host("a")),
			fixture.Annotation("external-dns.alpha.kubernetes.io/hostname", s.host("A")+"."),
			fixture.Annotation(alias, s.host("a")),
			fixture.Annotation("example.com/hosts", s.host("a")),
		} {
			s.expect("HostNotOwned", s.try(s.b, s.hosts("b"), elsewhere))
			s.expect(admitted, s.try(s.a, s.hosts("x.a"), elsewhere))
		}
	},
	"an owner adds paths and Ingresses": func(s *scene) {
		for _, host := range []string{s.host("a"), s.host("first-come")} {
			s.expect(admitted, s.create(s.a, host, fixture.Hosts(host)))
			s.expect(admitted, s.update(s.a, host, fixture.Path(host, "/more")))
			s.expect(admitted, s.create(s.a, "acme."+host, fixture.Path(host, "/.well-known/acme-challenge/token-of-full-length-1234")))
		}
	},
	"a violator older than its policy works but cannot grow": func(s *scene) {
		s.expect(admitted, s.create(s.b, "web", s.hosts("x.b", "y.b")))
		s.policy("carve", `hosts: [x.b.$D], namespaces: [$A]`)
		s.expect("HostNotOwned HostNotOwned", s.update(s.b, "web", s.hosts("a")))
		s.expect("HostNotOwned", s.update(s.b, "web", fixture.Path(s.host("y.b"), "/new")))
		s.says(s.expect(warned, s.update(s.b, "web", fixture.Label("x", "y"))), "HostNotOwned")
		s.expect(warned, s.update(s.b, "web", func(ing *networkingv1.Ingress) { ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "new" }))
		s.expect(admitted, s.update(s.b, "web", fixture.NoRules, s.hosts("y.b")))
		s.expect("HostNotOwned", s.update(s.b, "web", s.hosts("x.b")))
	},
	"every kind of write is judged": func(s *scene) {
		s.expect("HostNotOwned", s.apply(s.b, s.hosts("a")))
		s.expect(admitted, s.apply(s.b, s.hosts("b")))
		s.expect("HostNotOwned", s.apply(s.b, s.hosts("b", "a")))
		s.expect("HostNotOwned", s.patch(s.b, types.JSONPatchType, `[{"op": "replace", "path": "/spec/rules/0/host", "value": "a.$D"}]`))
		s.expect("HostNotOwned", s.patch(s.b, types.MergePatchType, `{"spec": {"tls": [{"hosts": ["a.$D"]}]}}`))
		s.expect("HostNotOwned", s.patch(s.b, types.StrategicMergePatchType, `{"metadata": {"annotations": {"`+alias+`": "a.$D"}}}`))
		s.expect("HostNotOwned", s.patch(s.b, types.MergePatchType, `{"metadata": {"annotations": {"`+alias+`": "a.$D"}}}`, "status"))
		s.expect(admitted, s.patch(s.b, types.MergePatchType, `{"status": {"loadBalancer": {"ingress": [{"hostname": "a.$D"}]}}}`, "status"))
	},
	"one policy serves every namespace": func(s *scene) {
		s.policy("apps", `hosts: ["*.{namespace}.apps.$D"], namespaceSelector: {}`)
		x := "x" + s.a
		s.server.AddTenants(s, x)
		s.expect(admitted, s.create(x, "web", s.hosts("www."+x+".apps")))
		s.expect("HostNotOwned", s.create(x, "other", s.hosts("www."+s.a+".apps")))
	},
	"policies take effect as they are added, changed and deleted": func(s *scene) {
		s.policy("p", `hosts: [x.a.$D], namespaces: [$B]`)
		s.expect("HostNotOwned", s.try(s.a, s.hosts("x.a")))
		s.expect(admitted, s.try(s.b, s.hosts("x.a")))
		s.policy("p", `hosts: [x.a.$D]`)
		s.expect("HostNotOwned", s.try(s.b, s.hosts("x.a")))
		fixture.Must(s, s.server.Policies().Delete(s.Context(), s.host("p"), metav1.DeleteOptions{}))
		s.expect(admitted, s.try(s.a, s.hosts("x.a")))
		s.expect("HostNotOwned", s.try(s.a, fixture.Hosts("configured.test")))
	},
	"labels decide as they change": func(s *scene) {
		s.policy("p", `hosts: [x.$D], namespaceSelector: {matchLabels: {$D: member}}`)
		s.expect("HostNotOwned", s.try(s.a, s.hosts("x")))
		s.label(s.a, "member")
		s.expect(admitted, s.try(s.a, s.hosts("x")))
		s.label(s.a, "former")
		s.settle("HostNotOwned", func() cluster.Answer { return s.try(s.a, s.hosts("x")) })
	},
	"a Warn policy only warns, and a write previews": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("x.a")))
		const carve = `hosts: [x.a.$D], namespaces: [$B]`
		s.says(s.settle(warned, func() cluster.Answer { return s.writePolicy("p", carve, metav1.DryRunAll) }), "Ingress "+s.a+"/web")
		s.expect(admitted, s.try(s.a, s.hosts("x.a")))
		s.expect(warned, s.writePolicy("p", carve+", enforcement: Warn"))
		s.says(s.expect(warned, s.try(s.a, s.hosts("x.a"))), "by a Warn policy")
		s.expect("HostNotOwned", s.try(s.b, s.hosts("x.a")))
	},
	"a default host is filled in and judged": func(s *scene) {
		s.policy("default", `namespaces: [$A, $B], defaultHost: "{name}.a.$D"`)
		s.expect(admitted, s.apply(s.a, fixture.Hosts("")))
		s.expect(admitted, s.apply(s.a, fixture.Hosts(""), fixture.Label("x", "y")))
		fixture.Must(s, equal(s.storedHost(s.a, "web"), s.host("web.a")))
		s.expect("HostNotOwned", s.create(s.b, "web", fixture.Hosts("")))
		s.says(s.expect("CatchAllForbidden", s.create(s.a, "", fixture.Hosts(""), func(ing *networkingv1.Ingress) { ing.GenerateName = "web-" })), "generateName")
		s.policy("rival", `namespaces: [$A], defaultHost: a.$D`)
		s.says(s.expect("CatchAllForbidden", s.create(s.a, "other", fixture.Hosts(""))), "disagree")
	},
	"nobody is exempt, but an administrator is told more": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		hijack := fixture.Ingress(s.b, "web", s.hosts("a", "free"))
		answer := s.settle("HostNotOwned HostClaimed", func() cluster.Answer { return s.server.Create(s.Context(), hijack) })
		s.says(answer, fmt.Sprintf("(DomainPolicy %q)", s.host("a")))
		s.says(answer, fmt.Sprintf("held by namespace %q", s.a))
		if text := s.expect("HostNotOwned HostClaimed", s.server.As(s, s.b).Create(s.Context(), hijack)).Err.Error(); strings.Contains(text, "(DomainPolicy") || strings.Contains(text, `"`+s.a+`"`) {
			s.Errorf("a tenant reads %s", text)
		}
	},
	"an exempt namespace is not judged, and holds what it takes": func(s *scene) {
		s.server.AddTenants(s, "exempt")
		s.expect(admitted, s.create("exempt", "web", s.hosts("a", "free"), fixture.Hosts("")))
		s.expect("HostClaimed", s.create(s.a, "web", s.hosts("free")))
	},
	"a pool gives each name to one of its owners": func(s *scene) {
		s.policy("pool", `hosts: ["*.pool.$D"], namespaces: [$A, $B], sharing: FirstCome`)
		s.expect(admitted, s.create(s.a, "web", s.hosts("x.pool")))
		s.expect("HostClaimed", s.create(s.b, "web", s.hosts("x.pool")))
		s.expect(admitted, s.create(s.b, "web", s.hosts("y.pool")))
		s.policy("pool", `hosts: ["*.pool.$D"], namespaces: [$B], sharing: FirstCome`)
		fixture.Must(s, s.create(s.b, "taken-over", s.hosts("x.pool")).Err)
		fixture.Must(s, equal(holder(s.T, s.server, s.host("x.pool")), s.b))
	},
	"a dry run and a refusal leave no claim": func(s *scene) {
		s.expect(admitted, s.try(s.a, s.hosts("free")))
		s.expect("HostNotOwned", s.create(s.a, "web", s.hosts("free", "b")))
		fixture.Must(s, equal(holder(s.T, s.server, s.host("free")), ""))
		s.expect(admitted, s.create(s.b, "web", s.hosts("free")))
		s.expect("HostClaimed", s.try(s.a, s.hosts("free")))
	},
	"a policy hands a claimed name over with no gap": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.policy("move", `hosts: [free.$D], namespaces: [$A, $B]`)
		s.expect(admitted, s.create(s.b, "web", s.hosts("free")))
		s.expect(admitted, cluster.Ask(s.Context(), func(ctx context.Context) error {
			return s.server.As(s, s.a).Ingresses(s.a).Delete(ctx, "web", metav1.DeleteOptions{})
		}))
		s.policy("move", `hosts: [free.$D], namespaces: [$B]`)
		s.expect("HostNotOwned", s.try(s.a, s.hosts("free")))
	},
	"the limits hold, and what is within them works": func(s *scene) {
		names := func(n int, under string) (all []string) {
			for i := range n {
				all = append(all, fmt.Sprintf("h%d.%s", i, under))
			}
			return all
		}
		s.expect(admitted, s.create(s.a, "web", s.hosts(names(5000, "a")...)))
		s.expect(admitted, s.update(s.a, "web", fixture.Label("x", "y")))
		s.expect("TooManyNames", s.update(s.a, "web", s.hosts("a")))
		s.expect("TooManyNewClaims", s.create(s.a, "free", s.hosts(names(1001, "free")...)))
	},
}
