package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	block = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  rules:
    - host: a.test
`
	flow     = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},\n  spec: {rules: [{host: a.test}]}}\n"
	asJSON   = "{\n\t\"apiVersion\": \"networking.k8s.io/v1\", \"kind\": \"Ingress\", \"metadata\": {\"name\": \"web\"},\n\t\"spec\": {\"rules\": [{\"host\": \"a.test\"}]}\n}\n"
	bareItem = `{"metadata": {"name": "web"}, "spec": {"rules": [{"host": "a.test"}]}}`
)

func readAll(stdin string, paths ...string) *Set {
	cfg, err := config.Load(strings.NewReader("otherKinds: Deny"))
	utilruntime.Must(err)
	return Read(paths, Options{Config: cfg, Stdin: strings.NewReader(stdin), Namespace: "here"})
}

func read(text string) *Set { return readAll(text, "-") }

func TestInputAsPeopleHaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(block+"---\n"+block, "\n", "\r\n"))
	fixture.Must(t, err)
	item := "- " + strings.ReplaceAll(strings.TrimSpace(block), "\n", "\n  ") + "\n"

	// Each case gives the line of the host in each Ingress.
	for name, tc := range map[string]struct {
		text  string
		lines []int
	}{
		"one document":           {block, []int{7}},
		"no final newline":       {strings.TrimSpace(block), []int{7}},
		"empty documents":        {"---\n---\n# comment\n--- # more\n\n" + block + "---\n---\n" + block + "...\n---\n", []int{12, 21}},
		"CRLF":                   {strings.ReplaceAll(block+"---\n"+block, "\n", "\r\n"), []int{7, 15}},
		"CR":                     {strings.ReplaceAll(block+"---\n"+block, "\n", "\r"), []int{7, 15}},
		"a byte-order mark":      {"\ufeff---\n" + block, []int{8}},
		"UTF-16 from PowerShell": {utf16, []int{7, 15}},
		"flow style":             {flow + "---\n" + flow, []int{2, 5}},
		"JSON":                   {"\ufeff" + asJSON, []int{3}},
		"a series of JSON":       {asJSON + asJSON, []int{3, 7}},
		"a JSON array":           {"[" + asJSON + "," + asJSON + "]", []int{3, 7}},
		"a List":                 {"apiVersion: v1\nitems:\n" + item + item + "kind: List\n", []int{9, 16}},
		"items under any kind":   {"apiVersion: v1\nitems:\n" + item + "kind: ConfigMap\n", []int{9}},
		"repeated keys":          {"kind: ConfigMap\nkind: ConfigMap\n---\n[kind, Ingress, kind]\n---\nspec: {}\n" + block, []int{13}},
		"an IngressList":         {`{"apiVersion": "networking.k8s.io/v1", "kind": "IngressList", "items": [` + "\n" + bareItem + "]}", []int{2}},
		"kubectl get":            {strings.Replace(block, "  name:", "  creationTimestamp: null\n  managedFields: [{manager: m, fieldsV1: {'f:spec': {}}}]\n  name:", 1) + "status:\n  loadBalancer: {}\n", []int{9}},
		"helm template":          {"---\n# Source: c/templates/map.yaml\napiVersion: v1\nkind: ConfigMap\n---\n# Source: c/templates/ing.yaml\n" + block, []int{7}},
		"other files and kinds":  {"replicas: 2\n---\njust text\n---\n{apiVersion: config.openshift.io/v1, kind: Ingress}\n---\n{apiVersion: networking.k8s.io/v1, kind: IngressClass}\n---\n" + block, []int{15}},
	} {
		set := read(tc.text)
		var lines []int
		for _, ing := range set.Objects {
			lines = append(lines, ing.Line("spec.rules[0].host"))
			if got := ing.Digest.String() + " " + ing.Digest.Uses[0].Value; got != "here/web a.test" {
				t.Errorf("%s: got %s", name, got)
			}
		}
		if len(set.Errors) > 0 || !slices.Equal(lines, tc.lines) {
			t.Errorf("%s: got lines %v and errors %v, want %v", name, lines, set.Errors, tc.lines)
		}
	}
}

func TestAFaultNamesItsPlaceAndCostsNoOtherDocument(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(block, old, replacement, 1) }
	policy := "{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainPolicy, metadata: {name: p}, spec: {hosts: [%s]}}\n"
	for text, want := range map[string][2]string{
		with("networking.k8s.io/v1", "extensions/v1beta1"):                {"-:9:", "1.22 removed"},
		with("networking.k8s.io/v1", "v1"):                                {"-:9:", "it must be networking.k8s.io/v1"},
		with("apiVersion", "apiversion"):                                  {"-:9:", "it must be networking.k8s.io/v1"},
		with("kind: Ingress", "kind: ingress"):                            {"-:9:", `has no kind "ingress"`},
		with("host:", "hots:"):                                            {"-:15:", `unknown field "spec.rules[0].hots"`},
		with("a.test", "A.test"):                                          {"-:15:", "lower-case hostname"},
		with("a.test", "192.0.2.1"):                                       {"-:15:", "not an IP address"},
		with("a.test", "7"):                                               {"-:9:", "spec.rules.host of type string"},
		with("a.test", `"{{ .Values.host }}"`):                            {"-:15:", "unrendered template"},
		with("a.test", "{{ .Values.host }}"):                              {"-:9:", "unrendered template"},
		"{{- if .Values.enabled }}\n" + block + "{{- end }}\n":            {"-:9:", "unrendered template"},
		with("  name: web", "\tname: web"):                                {"-:12:", "invalid YAML"},
		with("    - host: a.test\n", ""):                                  {"-:13:", "needs rules or a defaultBackend"},
		block + "apiVersion: v1\nkind: Service\n":                         {"-:9:", `is a "---" missing?`},
		"kind: DomainExemption\nkind: ConfigMap\n":                        {"-:9:", "two objects run together"},
		"kind: List\nitems:\n- kind: Ingress\n  kind: Service\n":          {"-:9:", "two objects run together"},
		with("spec:", "spec:\n  ingressClassName: '{{ .Values.class }}'"): {"-:14:", "unrendered template"},
		flow + flow:                                                   {"-:9:", `is a "---" missing?`},
		"# comment\n" + asJSON + asJSON:                               {"-:10:", `is a "---" missing?`},
		block + "...\n" + block:                                       {"-:9:", `is a "---" missing?`},
		"  kind: Service\n" + block:                                   {"-:9:", `is a "---" missing?`},
		"{apiVersion: v1, kind: List, itmes: []}\n":                   {"-:9:", "the List has no items"},
		fmt.Sprintf(policy, "A.test"):                                 {"-:9:", "spec.hosts[0]"},
		fmt.Sprintf(policy, "a") + "---\n" + fmt.Sprintf(policy, "b"): {"-:11:", "differs from the one at -:9"},
	} {
		set := read(block + "---\n" + text + "---\n" + block)
		if got := fmt.Sprint(errors.Join(set.Errors...)); len(set.Objects) != 2 || !strings.HasPrefix(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("%s\ngave %d Ingresses and %s; want %q", text, len(set.Objects), got, want)
		}
	}
}

func TestABadSeparatorNamesItsLineAndWhatWasNotRead(t *testing.T) {
	set := read(block + "---\n" + block + "--- x\n" + block)
	const want = "-:16: invalid Yaml document separator: x; the file was read only up to line 8"
	if got := fmt.Sprint(errors.Join(set.Errors...)); got != want || len(set.Objects) != 1 {
		t.Errorf("got %d Ingresses and %s", len(set.Objects), got)
	}
}

func TestADoubtfulSkipIsNoted(t *testing.T) {
	dir := t.TempDir()
	fixture.Must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	set := readAll(strings.Replace(block, "k8s", "k8", 1), dir, "-")
	if len(set.Notes) != 3 || !strings.Contains(set.Notes[2], "found no DomainPolicy") || !strings.Contains(set.Notes[0], "loop: skipped a link") || !strings.HasPrefix(set.Notes[1], `-:1: skipped the Ingress, as apiVersion "networking.k8.io/v1"`) {
		t.Errorf("got %q, %v", set.Notes, set.Errors)
	}
}

func TestFoldersAreWalked(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{"a.yaml", "deep/b.YML", "c.json", "notes.txt", ".git/d.yaml"} {
		fixture.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o700))
		fixture.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(asJSON), 0o600))
	}
	set := readAll("", dir, filepath.Join(dir, "a.yaml"), filepath.Join(dir, "missing.yaml"))
	var files []string
	for _, ing := range set.Objects {
		files = append(files, filepath.Base(ing.File()))
	}
	if !slices.Equal(files, []string{"a.yaml", "c.json", "b.YML"}) || len(set.Errors) != 1 || !errors.Is(set.Errors[0], os.ErrNotExist) {
		t.Errorf("got %v, %v", files, set.Errors)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := ReadFile("-", endless{}); err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestResultsKeepTheOrderOfTheInput(t *testing.T) {
	const pairs = 200
	var text strings.Builder
	for i := range pairs {
		// Documents of uneven size finish out of order.
		fmt.Fprintf(&text, "%s%s---\n{kind: Ingress, apiVersion: v%d}\n---\n",
			strings.Replace(block, "web", fmt.Sprint("web", i), 1), strings.Repeat("    - host: b.test\n", i%5*20), i)
	}
	set := read(text.String())
	if len(set.Objects) != pairs || len(set.Errors) != pairs {
		t.Fatalf("got %d Ingresses and %d errors, want %d of each", len(set.Objects), len(set.Errors), pairs)
	}
	for i := range pairs {
		if name, err := set.Objects[i].Digest.Name, set.Errors[i]; name != fmt.Sprint("web", i) || !strings.Contains(err.Error(), fmt.Sprintf(`"v%d"`, i)) {
			t.Fatalf("in place %d, got %s and %v", i, name, err)
		}
	}
}
