package config

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

type valuesSchema struct {
	Properties map[string]valuesSchema
	Items      *valuesSchema
}

// The chart refuses a key that its schema lacks, so a new field must go there too.
func TestTheChartKnowsEveryField(t *testing.T) {
	data, err := os.ReadFile(fixture.Root("charts", "ingressdomain", "values.schema.json"))
	fixture.Must(t, err)
	var values valuesSchema
	fixture.Must(t, json.Unmarshal(data, &values))

	var walk func(path string, goType reflect.Type, schema valuesSchema)
	walk = func(path string, goType reflect.Type, schema valuesSchema) {
		for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
			goType = goType.Elem()
		}
		if schema.Items != nil {
			schema = *schema.Items
		}
		if schema.Properties == nil {
			return
		}
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if next, known := schema.Properties[name]; known {
				walk(path+"."+name, field.Type, next)
			} else if name != "" && name != "homeNamespace" && name != "status" { // The chart sets the one, and the other is dropped.
				t.Errorf("the schema lacks %s.%s", path, name)
			}
		}
	}
	walk("configuration", reflect.TypeFor[Configuration](), values.Properties["configuration"])
}
