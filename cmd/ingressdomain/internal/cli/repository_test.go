package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

// repository makes some files the working directory.
func repository(t *testing.T, layers ...map[string]string) {
	t.Chdir(t.TempDir())
	for _, files := range layers {
		for name, content := range files {
			fixture.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
			fixture.Must(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
}

func overlayOf(base, namespace, host string) string {
	return "namespace: " + namespace + "\nnamePrefix: x-\nresources: [" + base + `]
patches:
  - target: {kind: Ingress}
    patch: '- {op: replace, path: /spec/rules/0/host, value: ` + host + "}'\n"
}

// shopRepository passes, although its base would not.
var shopRepository = map[string]string{
	"policies/all.yaml":                        domainPolicy("shop", "hosts: [shop.test], namespaces: [shop]") + domainPolicy("reserved", "hosts: [placeholder.test, bank.test]"),
	"shop/base/kustomization.yaml":             "resources: [all.yaml]",
	"shop/base/all.yaml":                       "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n" + ingress("name: web", "placeholder.test"),
	"shop/overlays/prod/kustomization.yaml":    overlayOf("../../base", "shop", "shop.test"),
	"shop/overlays/staging/kustomization.yaml": overlayOf("../../base", "staging", "free.test"),
}

func TestCheckOfARepository(t *testing.T) {
	const third = "shop/overlays/test/kustomization.yaml"
	patch := "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web}\nspec:\n  rules:\n    - host: bank.test\n"
	for name, tc := range map[string]struct {
		files map[string]string
		args  string
		code  int
		says  string
	}{
		"overlays are judged, and their base is not": {nil, ".", 0, "2 Ingresses checked, 0 in violation"},
		"a base by itself is":                        {nil, "shop/base policies", 1, "shop/base/all.yaml:9: error: Ingress default/web of the overlay shop/base"},
		"a kustomization stands for its folder":      {nil, "shop/overlays/prod/kustomization.yaml policies", 0, "1 Ingress checked"},
		"a bad namespace points at the object": {map[string]string{third: "{namespace: x, resources: [../../base]}"}, ".", 1,
			"shop/base/all.yaml:9: error: Ingress x/web of the overlay shop/overlays/test: spec.rules[0].host: HostNotOwned"},
		"a bad host points at its patch": {map[string]string{third: "{resources: [../../base], patches: [{path: patches/host.yaml}]}", "shop/overlays/test/patches/host.yaml": patch}, ".", 1,
			"shop/overlays/test/patches/host.yaml:6: error: Ingress default/web"},
		"all overlays are judged together":     {map[string]string{third: overlayOf("../../base", "test", "free.test")}, ".", 1, "HostClaimed"},
		"so those of one cluster can be named": {map[string]string{third: overlayOf("../../base", "test", "free.test")}, "policies shop/overlays/prod shop/overlays/test", 0, "2 Ingresses checked"},
		"one object may be in several":         {map[string]string{third: overlayOf("../../base", "staging", "free.test")}, ".", 0, "3 Ingresses checked"},
		"policies in an overlay count":         {map[string]string{"more/kustomization.yaml": "resources: [p.yaml]", "more/p.yaml": domainPolicy("p", "hosts: [free.test]")}, ".", 1, `(DomainPolicy "p")`},
		"overlays may not differ on one": {map[string]string{
			"eu/kustomization.yaml": "resources: [p.yaml]", "eu/p.yaml": domainPolicy("p", "hosts: [eu.test]"),
			"us/kustomization.yaml": "resources: [p.yaml]", "us/p.yaml": domainPolicy("p", "hosts: [us.test]"),
		}, ".", 2, "name only those of one cluster"},
		"an exemption in an overlay counts": {map[string]string{"web.yaml": ingress("name: a", "bank.test"),
			"more/kustomization.yaml": "resources: [e.yaml]", "more/e.yaml": exemption("2999-01-01T00:00:00Z"),
		}, ".", 0, `let through only by DomainExemption "e"`},
		"an excluded node_modules is not searched for overlays": {map[string]string{
			"blog/kustomization.yaml": "resources: [i.yaml]", "blog/i.yaml": ingress("name: b", "bank.test"),
			"node_modules/x/kustomization.yaml": "resources: [../../blog]",
		}, ". --exclude node_modules", 1, "default/b of the overlay blog"},
		"an overlay that is named is judged, though another includes it": {map[string]string{third: overlayOf("../../base", "test", "bank.test"),
			"shop/overlays/qa/kustomization.yaml": overlayOf("../test", "qa", "qa.test")}, ". shop/overlays/test", 1, "of the overlay shop/overlays/test"},
		"the base of an excluded overlay is no overlay": {nil, ". --exclude overlays --allow-empty", 0, "skipped the base of the excluded"},
		"a file that is not for Kubernetes is noted":    {map[string]string{"tsconfig.json": "{\n  // A comment: here\n  \"a\": [1,]\n}}"}, ".", 0, "names no kind, and is skipped"},
		"unless it is named":                            {map[string]string{"tsconfig.json": "{{"}, ". tsconfig.json", 2, "tsconfig.json"},
		"a grant in an overlay counts": {map[string]string{
			"shop/overlays/prod/kustomization.yaml": overlayOf("../../base, g.yaml", "shop", "shop.test"), "qa.yaml": ingress("name: a, namespace: qa", "shop.test"),
			"shop/overlays/prod/g.yaml": "apiVersion: ingressdomain.dev/v1alpha1\nkind: DomainGrant\nmetadata: {name: g}\nspec: {hosts: [shop.test], namespaces: [qa]}",
		}, ".", 0, "1 DomainGrant checked"},
		"a file that an overlay leaves out is noted": {map[string]string{"shop/base/old.yaml": ingress("name: old", "bank.test")}, ".", 0, "shop/base/old.yaml: skipped, as"},
		"and is read if it is named":                 {map[string]string{"shop/base/old.yaml": ingress("name: old", "bank.test")}, ". shop/base/old.yaml", 1, "default/old"},
		"Flux's kind is no kustomization":            {map[string]string{"flux/kustomization.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {}}"}, ".", 0, ""},
		"a remote base is an error":                  {map[string]string{third: "resources: [github.com/example/repo//base]"}, ".", 2, `"github.com/example/repo//base" is remote`},
		"so is a plugin":                             {map[string]string{third: "helmCharts: [{name: c}]"}, ".", 2, third + ":1: cannot render"},
		"so is a cycle":                              {map[string]string{"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}, ".", 2, "cycle"},
		"so is a flood of aliases":                   {map[string]string{third: "resources: [a.yaml]", "shop/overlays/test/a.yaml": "a: &a [*a]"}, ".", 2, "aliases may add"},
		"which can be excluded":                      {map[string]string{third: "resources: [missing]"}, ". --exclude **/overlays/test", 0, "2 Ingresses checked"},
		"a glob with no slash is for any folder":     {map[string]string{"x/y/a.tmpl.yaml": "{{"}, ". --exclude *.tmpl.yaml", 0, ""},
		"a bad glob is an error":                     {nil, ". --exclude [", 2, "no valid glob"},
		"a chart is skipped": {map[string]string{"charts/web/Chart.yaml": "name: web", "charts/web/templates/i.yaml": "{{- if .Values.x }}"}, ".", 0,
			"charts/web: skipped a Helm chart; to check it, run: helm template NAME charts/web |"},
		"a folder with no policy is noted": {map[string]string{"rules/all.yaml.txt": "", "web.yaml": ingress("name: a", "a.test")}, "rules web.yaml", 0, "rules: found no DomainPolicy"},
	} {
		t.Run(name, func(t *testing.T) {
			repository(t, shopRepository, tc.files)
			run("", append([]string{"check"}, strings.Fields(tc.args)...)...).expect(t, tc.code, tc.says)
		})
	}
}

func TestAnOverlayFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { t.Errorf("it fetched %s", req.URL) }))
	defer server.Close()
	for _, kustomization := range []string{
		"resources: [$URL/a.yaml]", "components: [$URL/org/repo]", "patches: [{path: $URL/p.yaml}]", "configMapGenerator: [{name: c, files: [$URL/f]}]", "resources: [inner]",
		`transformers: ["apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: $URL/p.yaml"]`,
	} {
		at := strings.NewReplacer("$URL", server.URL)
		repository(t, map[string]string{"kustomization.yaml": at.Replace(kustomization), "inner/kustomization.yaml": at.Replace("bases: [$URL/org/repo.git]")})
		run("", "check", ".", "--exclude=inner").expect(t, 2, "is remote, and nothing is fetched")
	}
}

func TestCheckOfWhatARendererPipes(t *testing.T) {
	policies := file(t, "p.yaml", domainPolicy("p", "hosts: [shop.test]")+ingress("name: a", "a.test"))
	rendered := "---\n# Source: shop/templates/map.yaml\nkind: ConfigMap\n---\n# Source: shop/templates/ingress.yaml\n" + strings.TrimPrefix(ingress("name: web", "shop.test"), "---\n")
	run(rendered, "check", "-", policies).expect(t, 1, "shop/templates/ingress.yaml:5: error: ")
	run(rendered, "check", "-", policies, "-o=github", "--source-root=charts").expect(t, 1, "::error file=charts/shop/templates/ingress.yaml,line=5,")
	repository(t, map[string]string{"chart/Chart.yaml": "name: shop"})
	run(rendered, "check", "-", policies, "--source-root=chart").expect(t, 1, "chart/templates/ingress.yaml:5: error: ")

	for _, nothing := range []string{"", "\n"} {
		run(nothing, "check", "-", policies, "--allow-empty").expect(t, 2, "standard input is empty")
	}
	run("kind: ConfigMap", "check", "-").expect(t, 2, "--allow-empty")
	run("kind: ConfigMap", "check", "-", "--allow-empty").expect(t, 0, "0 objects checked")
	run("kind: [", "check", "-", "--allow-empty").expect(t, 2, "invalid YAML")
}

func TestCheckPrintsSARIF(t *testing.T) {
	repository(t, map[string]string{"a b#.yaml": ingress("name: a", "*.a.test") + "---\n]"})
	var log sarifLog
	fixture.Must(t, json.Unmarshal([]byte(run("", "check", ".", "missing", "-o=sarif").expect(t, 2, `"version": "2.1.0"`).stdout), &log))
	got := log.Runs[0]
	if len(got.Results) != 3 || len(got.Tool.Driver.Rules) != 2 || got.Invocations[0].ExecutionSuccessful {
		t.Fatalf("got %+v", got)
	}
	first := got.Results[0]
	if at := first.Locations[0].PhysicalLocation; first.RuleID != "WildcardUnlisted" || first.Level != "error" || at.ArtifactLocation.URI != "a%20b%23.yaml" || at.Region.StartLine != 6 {
		t.Errorf("got %+v", first)
	}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e##[add-mask]"
	value, err := json.Marshal(hostile)
	fixture.Must(t, err)
	content := ingress("name: web, annotations: {nginx.org/server-snippets: "+strings.ReplaceAll(string(value), "\u009b", `\x9b`)+"}", "a.test") + "---\n]"
	repository(t, map[string]string{"::stop-commands::x.yaml": content, " ::y.yaml": content, hostile + ".yaml": content})
	for _, format := range []string{"text", "github", "json", "sarif"} {
		o := run("", "check", ".", "-o", format).expect(t, 2, "RawConfigForbidden")
		for line := range strings.Lines(o.stdout + o.stderr) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") && !strings.HasPrefix(line, "::error file=") || strings.ContainsAny(line, "\x1b\u009b\u202e") || strings.Contains(line, "##[") {
				t.Errorf("%s has the line %q", format, line)
			}
		}
	}
	var decoded struct{ Results []resultJSON }
	fixture.Must(t, json.Unmarshal([]byte(run("", "check", hostile+".yaml", "-o=json").stdout), &decoded))
	if got := decoded.Results[0]; got.File != hostile+".yaml" || got.Violations[0].Value != hostile {
		t.Errorf("got %+v", got)
	}
}
