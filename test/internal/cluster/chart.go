package cluster

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
)

// tree is what Helm's templates see of YAML.
type tree = map[string]any

// chartFiles is Helm's .Files.
type chartFiles string

func (root chartFiles) Get(path string) (string, error) {
	data, err := os.ReadFile(filepath.Join(string(root), path))
	return string(data), err
}

func (root chartFiles) Glob(pattern string) (map[string]bool, error) {
	paths, err := fs.Glob(os.DirFS(string(root)), pattern)
	found := map[string]bool{}
	for _, path := range paths {
		found[path] = true
	}
	return found, err
}

// RenderChart returns the objects of a first install, for the tests that must run without Helm. The
// end-to-end tests use Helm itself. configuration is the inside of a YAML flow mapping.
func RenderChart(t testing.TB, configuration string) []*unstructured.Unstructured {
	files, parsed := chartFiles(fixture.Root("charts", "ingressdomain")), template.New("chart")
	fromYAML := func(text string) (decoded tree, err error) {
		err = yaml.Unmarshal([]byte(text), &decoded)
		return decoded, err
	}
	render := func(name string, data any) (string, error) {
		var out strings.Builder
		err := parsed.ExecuteTemplate(&out, name, data)
		return out.String(), err
	}
	_, err := parsed.Funcs(sprig.TxtFuncMap()).Funcs(template.FuncMap{
		"include": render, "fromYaml": fromYAML,
		"required": func(_, value string) string { return value },
		"lookup":   func(...string) tree { return tree{} },
		"fromJsonArray": func(text string) (list []string, err error) {
			err = json.Unmarshal([]byte(text), &list)
			return list, err
		},
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return strings.TrimSpace(string(text)), err
		},
	}).ParseGlob(filepath.Join(string(files), "templates", "*"))
	fixture.Must(t, err)

	defaults, err := files.Get("values.yaml")
	fixture.Must(t, err)
	values, err := fromYAML(defaults)
	fixture.Must(t, err)
	fixture.Must(t, yaml.Unmarshal([]byte("{image: {repository: example.test/ingressdomain, tag: test, pullPolicy: Never}, configuration: {"+configuration+"}}"), &values))
	var objects []*unstructured.Unstructured
	for _, each := range parsed.Templates() {
		if strings.HasSuffix(each.Name(), ".yaml") {
			text, err := render(each.Name(), tree{"Values": values, "Files": files, "Release": tree{"Namespace": WebhookNamespace}, "Chart": tree{"AppVersion": "test"}})
			fixture.Must(t, err)
			objects = append(objects, Objects(t, text)...)
		}
	}
	return objects
}
