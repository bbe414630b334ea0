package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func run(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := Run(append([]string{"ingressdomain"}, args...), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) expect(t *testing.T, code int, parts ...string) outcome {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(o.stdout+o.stderr, part) {
			t.Errorf("%q is missing from:\n%s%s", part, o.stdout, o.stderr)
		}
	}
	if o.code != code {
		t.Errorf("got exit code %d, want %d:\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	return o
}

func ingress(metadata, host string) string {
	return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {%s}\nspec:\n  rules: [{host: %q}]\n", metadata, host)
}

func domainPolicy(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainPolicy, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func exemption(expires string) string {
	return fmt.Sprintf("---\n{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainExemption, metadata: {name: e}, spec: {namespaces: [default], reason: down, expires: %q}}\n", expires)
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	fixture.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCheck(t *testing.T) {
	web, shop := ingress("name: web", "shop.test"), domainPolicy("shop", "hosts: [shop.test], namespaces: [shop]")
	selected := domainPolicy("p", "hosts: [shop.test], namespaceSelector: {matchLabels: {team: shop, kubernetes.io/metadata.name: a}}")
	clash := func(a, b string) string {
		return ingress("name: web, namespace: a, "+a, "free.test") + ingress("name: web, namespace: b, "+b, "free.test")
	}
	for name, tc := range map[string]struct {
		stdin string
		args  []string
		code  int
		says  string
	}{
		"the owner passes, in any order":         {web + shop, []string{"-n", "shop"}, 0, "1 Ingress checked, 0 in violation"},
		"a violation has its place and remedy":   {web + shop, nil, 1, `-:6: error: Ingress default/web: spec.rules[0].host: HostNotOwned: "shop.test" is reserved, and this namespace is not among its owners (DomainPolicy "shop"); use a host`},
		"labels come from Namespaces":            {web + selected + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: shop}}}", []string{"-n", "a"}, 0, ""},
		"the first of a clash wins":              {clash("", ""), nil, 1, `Ingress b/web: spec.rules[0].host: HostClaimed: "free.test" is held by namespace "a"`},
		"in a dump, the oldest wins":             {clash("creationTimestamp: 2026-02-01T00:00:00Z", "creationTimestamp: 2026-01-01T00:00:00Z"), nil, 1, "Ingress a/web"},
		"a default host is filled in":            {ingress("name: shop", "") + shop + domainPolicy("d", `namespaceSelector: {}, defaultHost: "{name}.test"`), nil, 1, `HostNotOwned: "shop.test"`},
		"an exemption lets it through":           {web + shop + exemption("2999-01-01T00:00:00Z"), nil, 0, `default/web is let through only by DomainExemption "e" until 2999`},
		"but not once it has expired":            {web + shop + exemption("2020-01-01T00:00:00Z"), nil, 1, "error: Ingress default/web"},
		"one needs a time":                       {web + shop + exemption("tomorrow"), nil, 2, `parsing time "tomorrow"`},
		"a dump may hold reports":                {web + "---\n{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainReport, metadata: {name: hosts}}", nil, 0, ""},
		"a rehearsal only warns":                 {web + domainPolicy("p", "hosts: [shop.test], enforcement: Warn"), nil, 0, "-:6: warning: "},
		"the configuration counts":               {web, []string{"--config", file(t, "c.yaml", "unlistedHosts: Deny")}, 1, "HostUnlisted"},
		"a bad configuration is an error":        {web, []string{"--config", file(t, "c.yaml", "unlistedHosts: No")}, 2, "c.yaml: invalid IngressDomainConfiguration"},
		"a bad file hides no violation":          {web + shop, []string{"missing.yaml"}, 2, "HostNotOwned"},
		"no Ingress is no pass":                  {shop, nil, 2, "found no Ingress"},
		"a missing Namespace is noted":           {web + selected, []string{"-n", "a"}, 1, "found no Namespace for a"},
		"so is a verifier":                       {web, []string{"--config", file(t, "c.yaml", "claims: {verifier: {url: 'https://verifier.test'}}")}, 0, "the verifier was not asked"},
		"so is a template in an annotation":      {ingress(`name: web, annotations: {konghq.com/snis: "{{ .Values.host }}"}`, "a.test"), nil, 1, "-:4: the value contains {{"},
		"a cluster that is not read is an error": {web, []string{"--context", "prod"}, 2, "--context would have no effect"},
		"an unknown format is an error":          {web, []string{"-o", "xml"}, 2, "one of text, json, github"},
	} {
		t.Run(name, func(t *testing.T) {
			run(tc.stdin, append([]string{"check", "-"}, tc.args...)...).expect(t, tc.code, tc.says)
		})
	}
	run("", "check", "--other-kinds=Deny", fixture.Root("examples")).expect(t, 0, "7 Ingresses, 1 DomainGrant, 1 DomainProof, 1 Gateway, 3 HTTPRoutes checked")
}

func route(metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {%s}\nspec:\n  parentRefs: [{name: shared, namespace: edge}]\n  %s\n", metadata, spec)
}

func TestCheckOfOtherKinds(t *testing.T) {
	web, shop := route("name: web", "hostnames: [shop.test]"), domainPolicy("shop", "hosts: [shop.test], namespaces: [shop]")
	deny, warn := []string{"--other-kinds", "Deny"}, []string{"--other-kinds", "Warn"}
	exception := func(enforcement string) []string {
		return []string{"--config", file(t, "c.yaml", "kinds: [{resource: httproutes.gateway.networking.k8s.io, enforcement: "+enforcement+"}]")}
	}
	for name, tc := range map[string]struct {
		stdin string
		args  []string
		code  int
		says  string
	}{
		"a violation is an error by default":      {web + shop, nil, 1, "suggest --cluster"},
		"and a warning in Warn":                   {web + shop, warn, 0, "-:7: warning: HTTPRoute default/web: spec.hostnames[0]: HostNotOwned"},
		"and a note says how to change that":      {web + shop, warn, 0, "--other-kinds Deny makes them errors"},
		"the flag makes it an error":              {web + shop, deny, 1, "-:7: error: HTTPRoute default/web"},
		"so does the configuration":               {web + shop, exception("Deny"), 1, "1 HTTPRoute checked, 1 in violation"},
		"the flag outranks an exception":          {web + shop, append(exception("Warn"), deny...), 1, ""},
		"but not for an ignored kind":             {web + shop + ingress("name: a", "a.test"), append(exception("Ignore"), deny...), 0, "1 Ingress checked"},
		"the owner passes":                        {web + shop, append(deny, "-n", "shop"), 0, ""},
		"kinds share first-come names":            {web + ingress("name: web, namespace: b", "shop.test"), deny, 1, "Ingress b/web: spec.rules[0].host: HostClaimed"},
		"a route in Warn takes none":              {web + ingress("name: web, namespace: b", "shop.test"), warn, 0, "1 Ingress, 1 HTTPRoute checked"},
		"JSON names the kind":                     {web, []string{"-o", "json"}, 0, `"kind": "HTTPRoute"`},
		"what cannot be read has its line":        {route("name: web", "hostnames: shop.test"), deny, 1, "-:7: error: HTTPRoute default/web: spec.hostnames: ObjectUnreadable"},
		"a misspelt field is noted":               {route("name: web", "hostname: shop.test"), deny, 1, `-:7: the HTTPRoute has an unknown field "spec.hostname"`},
		"so is a misspelt kind":                   {web + strings.Replace(web, "HTTPRoute", "HttpRoute", 1), nil, 0, `skipped the "HttpRoute"`},
		"a bad name is an error where enforced":   {web + route(`name: "a\e[2J"`, ""), deny, 2, `metadata.name: Invalid value: "a\x1b[2J"`},
		"and a note elsewhere":                    {web + route("name: A", ""), warn, 0, "the HTTPRoute is skipped"},
		"a list's items need not name their kind": {`{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayList, items: [{metadata: {name: a}, spec: {listeners: [{protocol: TCP}]}}]}`, deny, 1, "Gateway default/a"},
		"a missing separator is an error":         {web + strings.TrimPrefix(ingress("name: a", "a.test"), "---\n"), nil, 2, "two objects run together"},
	} {
		t.Run(name, func(t *testing.T) {
			run(tc.stdin, append([]string{"check", "-"}, tc.args...)...).expect(t, tc.code, tc.says)
		})
	}
}

func TestHooksFollowTheKinds(t *testing.T) {
	for enforcement, want := range map[string][2]bool{"Deny": {true, false}, "Warn": {false, true}, "Ignore": {}} {
		out := run("", "webhook", "hooks", "https://hooks.test", "--config", file(t, "config.yaml", "otherKinds: "+enforcement)).expect(t, 0).stdout
		if got := [2]bool{strings.Contains(out, "https://hooks.test/validate-other-kinds"), strings.Contains(out, "/warn-other-kinds")}; got != want {
			t.Errorf("%s: the hook that refuses and the one that warns are %v, want %v", enforcement, got, want)
		}
	}
}

func TestOtherKindsInFiles(t *testing.T) {
	object := func(ofType, spec string, annotations ...string) string {
		text, err := json.Marshal(fixture.Object(ofType, "a", "web", spec, annotations...))
		fixture.Must(t, err)
		return string(text) + "\n"
	}
	own := "--config=" + file(t, "config.yaml", `kinds: [{resource: sites.example.org, kind: Site, enforcement: Warn, hosts: [{path: spec.name, role: Route}]}]`)
	input := object(fixture.Service, "ports: 80") + object(fixture.Service, "", fixture.DNSKey, "*.a.test") + object("example.org/v1 Site", `name: "*.a.test"`)
	run(input, "check", "-", "--other-kinds=Warn").expect(t, 0, "1 Service checked, 0 in violation, 1 with warnings")
	run(input, "check", "-", own, "--other-kinds=Deny").expect(t, 1, "-:3: error: Site a/web: spec.name: WildcardUnlisted", "1 Service, 1 Site checked, 2 in violation")
	run(object(fixture.Service, "type: 1", fixture.DNSKey, "a.test"), "check", "-", "--other-kinds=Deny").expect(t, 2, "spec.type")
	run("", "webhook", "hooks", "https://hooks.test", own).expect(t, 0, "- sites\n", "- sites/status")

	t.Setenv("KUBECONFIG", file(t, "empty", ""))
	listed := run("", "kinds", own).expect(t, 0, "no cluster was asked").stdout
	if !regexp.MustCompile(`\nsites.example.org +Site +Route +Warn +unknown\n$`).MatchString(listed) {
		t.Errorf("got %s", listed)
	}
}

func TestClassesAndIssuersInFiles(t *testing.T) {
	const colliding = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: prod, namespace: shop}, spec: {rules: [{host: web.a.test, http: {paths: [$PATH]}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop-prod}, spec: {rules: [{host: a.test, http: {paths: [$PATH]}}]}}
---
`
	ingresses := strings.ReplaceAll(colliding, "$PATH", "{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}")
	const class = "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public}, spec: {controller: traefik.io/ingress-controller}}"
	stating := func(present string) string {
		return "--config=" + file(t, "config.yaml", "traefik: {present: "+present+"}")
	}
	run(ingresses, "check", "-").expect(t, 0)
	run(ingresses+class, "check", "-").expect(t, 1, "NameCollides")
	run(ingresses+"{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: gate, namespace: a}}", "check", "-").expect(t, 1, "NameCollides")
	run(ingresses, "check", stating("true"), "-").expect(t, 1, "NameCollides")
	run(ingresses+class, "check", stating("false"), "-").expect(t, 0)

	const ca = "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: ca, namespace: a}, spec: {isCA: true, issuerRef: {kind: ClusterIssuer, name: root}}}\n---\n"
	run(ca, "check", "-").expect(t, 1, "spec.isCA: RawConfigForbidden")
	run(ca+"{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: root}, spec: {selfSigned: {}}}", "check", "-").expect(t, 0)
}

func TestGrantsInFiles(t *testing.T) {
	grant := func(spec string) string {
		return "---\n{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainGrant, metadata: {name: loan, namespace: a}, spec: {" + spec + "}}\n"
	}
	borrower := ingress("name: web, namespace: b", "a.test")
	run(borrower+grant("hosts: [a.test], namespaces: [b]")+ingress("name: web, namespace: a", "a.test"), "check", "-").expect(t, 0, "2 Ingresses, 1 DomainGrant checked")
	run(borrower+grant("hosts: [a.test], namespaces: [b], paths: [/b]"), "check", "-").expect(t, 1, "Ingress b/web: spec.rules[0].host: HostClaimed")
	run(grant("hosts: [a.test], namespaces: [b], path: [/b]"), "check", "-").expect(t, 2, `unknown field "spec.path"`)
	run(grant("hosts: [a.test]"), "check", "-").expect(t, 1, "spec.namespaces: ObjectUnreadable", "must say whom")

	if out := run(borrower+grant("hosts: [a.test], namespaces: [b]"), "suggest", "-").expect(t, 0, "1 policy").stdout; strings.Contains(out, "- b\n") {
		t.Errorf("a grantee became an owner:\n%s", out)
	}
	run(borrower+grant("hosts: [a.test], namespaces: [b], paths: [/b]"), "suggest", "-").expect(t, 0, "REVIEW", "- b\n")
}

func TestSuggestNarrows(t *testing.T) {
	at := func(namespace, class, host, path string) string {
		ing := fixture.Ingress(namespace, "web", fixture.Path(host, path))
		if class != "" {
			ing.Spec.IngressClassName = &class
		}
		text, err := json.Marshal(ing)
		fixture.Must(t, err)
		return "---\n" + string(text) + "\n"
	}
	for name, tc := range map[string]struct{ input, says, lacks string }{
		"separate prefixes":             {at("a", "", "x.test", "/a") + at("b", "", "x.test", "/"), "except:\n    - /a\n", "rank:"},
		"the same prefix":               {at("a", "", "x.test", "/a") + at("b", "", "x.test", "/A/"), `rank: Prefix "/A/"`, "path:"},
		"a prefix kept from the holder": {at("a", "", "x.test", "/") + at("b", "", "x.test", "/b"), "name: suggested.paths.x.test", "rank:"},
		"one class":                     {at("a", "own", "", "/") + at("a", "shared", "x.test", "/"), "- class:own\n", "shared"},
		"a class, and none":             {at("a", "own", "", "/") + at("a", "", "", "/"), "- none\n", "privileges"},
	} {
		out := run(tc.input, "suggest", "-").expect(t, 0, tc.says).stdout
		if run(tc.input+out, "check", "-").expect(t, 0); strings.Contains(out, tc.lacks) {
			t.Errorf("%s: got\n%s", name, out)
		}
	}
}

func TestCheckPrintsJSON(t *testing.T) {
	var got bytes.Buffer
	fixture.Must(t, json.Compact(&got, []byte(run(ingress("name: a", "a.test")+ingress("name: b", "*.b.test"), "check", "-ojson", "-").expect(t, 1).stdout)))
	const want = `{"results":[{"file":"-","namespace":"default","name":"a","allowed":true,"violations":[],"kind":"Ingress","group":"networking.k8s.io"},` +
		`{"file":"-","namespace":"default","name":"b","allowed":false,"violations":[{"field":"spec.rules[0].host","value":"*.b.test","reason":"WildcardUnlisted","message":"\"*.b.test\" is a wildcard`
	if !strings.HasPrefix(got.String(), want) {
		t.Errorf("got %s", &got)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	path := file(t, "a,b\n::warning::x.yaml", ingress(`name: web, annotations: {nginx.org/server-snippets: "%0A\n::stop-commands::x\e[2J"}`, "a.test")+
		ingress(`name: web, "\n::error::x": 1`, "a.test"))
	annotations := run("", "check", "-o", "github", path).expect(t, 2, "a%2Cb%0A%3A%3Awarning%3A%3Ax.yaml,line=4,title=IngressDomain::", `"%250A\n::stop`)
	for _, o := range []outcome{annotations, run("", "check", path)} {
		for line := range strings.Lines(o.stdout + o.stderr) {
			if strings.HasPrefix(line, "::") && !strings.HasPrefix(line, "::error file=") || strings.Contains(line, "\x1b") {
				t.Errorf("got the line %q", line)
			}
		}
	}
}

func TestSuggestFromFiles(t *testing.T) {
	input := ingress("name: a, namespace: a", "x.example.com") + ingress("name: b, namespace: b", "x.example.com")
	strict := file(t, "c.yaml", "unlistedHosts: Deny")
	for _, format := range []string{"yaml", "json"} {
		policies := run(input, "suggest", "-o", format, "-").expect(t, 0, "x.example.com is used by a, b", "argocd.argoproj.io/sync-wave", "1 marked REVIEW").stdout
		run(input, "check", "--config", strict, "-", file(t, "policies", policies)).expect(t, 0)
	}
	run(ingress("name: z, namespace: z", "x.example.com")+input, "suggest", "-").expect(t, 0, "This gives all of it to z.")
	if got := run(input+ingress("name: c", "BAD"), "suggest", "-").expect(t, 2, "BAD"); got.stdout != "" {
		t.Errorf("it suggested from part of its input: %s", got.stdout)
	}
}

func TestImport(t *testing.T) {
	convert := func(text string) outcome { return run(text, "import", "admitomatic", "-") }
	policies := convert("\ufeff# teams\r\n"+`allow_domain { namespace: "x" dns: "*.example.com" }
		allow_domain: { dns: "Pay.example.com." }
		allow_domain < namespace: 'y', dns: 'shared.test' > allow_domain { namespace: "x" dns: "shared.test" }`).
		expect(t, 0, "entry 2 (pay.example.com for default) lies within entry 1 (*.example.com for x)", "entries 3 and 4 both list shared.test").stdout
	run(policies+ingress("name: a", "pay.example.com")+ingress("name: a, namespace: x", "a.b.example.com"), "check", "-").expect(t, 0)
	run(policies+ingress("name: a, namespace: x", "pay.example.com"), "check", "-").expect(t, 1, "HostNotOwned")

	for text, want := range map[string]string{
		`allow_domain { dns: "a.test" } allow_domain { namespace: "x" }`: "entry 2 has no dns",
		`allow_domain { dns: "a.test" regexp: true }`:                    "regexp",
		`anything_goes_namespace: "x"`:                                   "-: (line 1:1): unknown field: anything_goes_namespace",
		`allow_domain { dns: "{namespace}.test" }`:                       "entry 1: dns",
		`allow_domain { dns: "a.test" namespace: "X" }`:                  "not a namespace name",
		"# empty\n": "no allow_domain",
	} {
		if got := convert(text).expect(t, 2, want); got.stdout != "" {
			t.Errorf("%s gave %s", text, got.stdout)
		}
	}
}

func TestHooksHaveNoKey(t *testing.T) {
	hooks := []string{"webhook", "hooks", "https://hooks.test", "--tls-ca-file"}
	run("", append(hooks, file(t, "ca", "text"))...).expect(t, 2, "certificates")
	certificate, key, err := cert.GenerateSelfSignedCertKey("ca.test", nil, nil)
	fixture.Must(t, err)
	run("", append(hooks, file(t, "ca", string(certificate)+string(key)))...).expect(t, 0, "caBundle: "+base64.StdEncoding.EncodeToString(certificate)+"\n")
}

func TestTheWebhookMustBeToldWhoMayCall(t *testing.T) {
	run("", "webhook", "--tls-secret=s").expect(t, 2, "--client-ca-file", "--allow-unknown-callers")
}

func TestAsAKubectlPlugin(t *testing.T) {
	for program, want := range map[[2]string]string{
		{"/bin/kubectl-ingressdomain", "--help"}:      "kubectl ingressdomain [command]",
		{"/bin/kubectl_complete-ingressdomain", "au"}: "audit",
	} {
		var out bytes.Buffer
		if code := Run(program[:], nil, &out, &out); code != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%v gave %d: %s", program, code, &out)
		}
	}
}

func TestReasonsHasEveryReason(t *testing.T) {
	code, err := os.ReadFile(fixture.Root("internal", "core", "policy", "reason.go"))
	fixture.Must(t, err)
	if declared := bytes.Count(code, []byte(`Reason = "`)); declared != len(policy.Reasons()) {
		t.Errorf("found %d reasons, and policy.Reasons has %d", declared, len(policy.Reasons()))
	}
}

func TestCheckSaysWhatItDidNotCheck(t *testing.T) {
	web := ingress("name: web, namespace: blog", "shop.test")
	if said := run(web, "check", "-").expect(t, 0).stderr; !strings.HasSuffix(said, "not for who owns a name or has a privilege; add --cluster\n") {
		t.Errorf("it ends with %q", said)
	}
	for _, kind := range []string{"ingressdomain.dev/v1alpha1 DomainReport", "ingressdomain.dev/v1alpha1 HostClaim", "ingressdomain.dev/v1alpha1 DomainAdoption", "config.ingressdomain.dev/v1alpha1 IngressDomainConfiguration"} {
		version, name, _ := strings.Cut(kind, " ")
		run(web+"---\n{apiVersion: "+version+", kind: "+name+"}", "check", "-").expect(t, 0, "skipped the "+name+", which counts for nothing")
	}
	proof := "---\n{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainProof, metadata: {name: p, namespace: blog}, spec: {domain: Shop.test}}"
	run(web+proof, "check", "-", "--config", file(t, "c.yaml", "{unlistedHosts: Deny, proofs: {cluster: prod.test}}")).
		expect(t, 1, "cannot be verified here", `_ingressdomain-challenge.shop.test. TXT "owner=prod.test/blog"`)
}

func TestARefusalListsWhatTheNamespaceHas(t *testing.T) {
	run(ingress("name: web, namespace: blog", "shop.test")+domainPolicy("shop", "hosts: [shop.test], namespaces: [shop]")+
		domainPolicy("all", `hosts: ["*-{namespace}.a.test", "*.{namespace}.b.test"], namespaceSelector: {}`)+domainPolicy("blog", "hosts: [blog.test], namespaces: [blog]"), "check", "-").
		expect(t, 1, "the names of blog include blog.test, *.blog.b.test, *-blog.a.test")
}

func TestAnEmptiedSelectorIsAnError(t *testing.T) {
	for kind, rest := range map[string]string{"DomainPolicy": "hosts: [a.test]", "DomainGrant": "hosts: [a.test]", "DomainExemption": "reason: down\n  expires: 2999-01-01T00:00:00Z"} {
		for selector, code := range map[string]int{"{}": 0, "\n    matchLabels:\n      # team: a": 2, "{matchLabels: {}}": 2, "{matchLabels: {a: b}, matchExpressions: []}": 2} {
			text := "apiVersion: ingressdomain.dev/v1alpha1\nkind: " + kind + "\nmetadata: {name: a}\nspec:\n  " + rest + "\n  namespaceSelector: " + selector + "\n"
			run(text, "check", "-", "--allow-empty").expect(t, code, map[int]string{2: "keeps no namespace out"}[code])
		}
	}
	run(domainPolicy("p", "hosts: [a.test], sharing: FirstCome, hold: 7d"), "check", "-").expect(t, 2, "168h for 7 days")
}

func TestSuggestNamesAContact(t *testing.T) {
	run("{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {openshift.io/requester: x, example.com/slack: '#shop'}}}\n"+ingress("name: web, namespace: shop", "shop.test"), "suggest", "-").
		expect(t, 0, "contact: '#shop'")
}
