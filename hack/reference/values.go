package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

// judgedKinds has one row for the kinds of a group that are read in the same versions.
func judgedKinds() (rows []row) {
	for _, kind := range kinds.All() {
		group, versions := code(cmp.Or(kind.Resource().Group, "core")), strings.Join(kind.Versions(), ", ")
		if i := slices.IndexFunc(rows, func(r row) bool { return r[0] == group && r[2] == versions }); i >= 0 {
			rows[i][1] += ", " + kind.Name()
		} else {
			rows = append(rows, row{group, kind.Name(), versions})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a[0], b[0]) })
	return rows
}

var (
	firstSentence = regexp.MustCompile(`(?s)^.*?\.(\s+[A-Z"]|$)`)
	quoted        = regexp.MustCompile(`"([^"]*)"`)
)

// fields has those at a path in the CRD of a kind, each with the first sentence of its description.
func fields(kind string, path ...string) (rows []row, err error) {
	var schema apiextensionsv1.JSONSchemaProps
	for _, object := range v1alpha1.CRDs() {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			return nil, err
		} else if crd.Spec.Names.Kind == kind {
			schema = *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		}
	}
	for _, name := range path {
		schema = itemOf(schema.Properties[name])
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		field := schema.Properties[name]
		sentence := firstSentence.FindStringSubmatch(field.Description)
		if sentence == nil {
			return nil, fmt.Errorf("the field %s of %s has no description", name, kind)
		}
		text := quoted.ReplaceAllString(strings.TrimSuffix(sentence[0], sentence[1]), "`$1`")
		rows = append(rows, row{code(name) + strings.TrimPrefix(text, name), valuesOf(field)})
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no fields at %v", kind, path)
	}
	return rows, nil
}

func itemOf(field apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	if field.Items != nil {
		return *field.Items.Schema
	}
	return field
}

// valuesOf returns the values that a field may have, with its default in bold, or else its limit.
func valuesOf(field apiextensionsv1.JSONSchemaProps) string {
	var values []string
	for _, value := range itemOf(field).Enum {
		text := code(strings.Trim(string(value.Raw), `"`))
		if field.Default != nil && slices.Equal(value.Raw, field.Default.Raw) {
			text = "**" + text + "**"
		}
		values = append(values, text)
	}
	if len(values) == 0 && field.MaxItems != nil {
		return fmt.Sprint(*field.MaxItems)
	}
	return strings.Join(values, ", ")
}
