package kinds

import (
	"reflect"
	"regexp"
)

// This file tells by their names which fields of a described kind say nothing of the requests that it takes.

var (
	// backends say where a request goes.
	backends = regexp.MustCompile(`(?i)service|backend|upstream|^(action|routeAction|splits|ref)$`)
	// afterMatching also say what else happens to it. Some, such as an allow-list, keep requests out.
	afterMatching = regexp.MustCompile(backends.String() + `|action|timeout|retr[yi]|rewrite|cors|policy$|plugins|secret|^(add|remove)_`)
	// conditions are fields within which a tenant chooses the keys.
	conditions = regexp.MustCompile(`(?i)header|query|param|match|condition|predicate|label|selector`)
	// besideConditions are the backends that an item of "matches" has.
	besideConditions = regexp.MustCompile(`^(action|splits)$`)
)

// without returns a value with some fields left out, at any depth.
func without(fields *regexp.Regexp, value any) any {
	switch typed := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, inner := range typed {
			switch {
			case fields.MatchString(key):
			case key == "matches":
				kept[key] = without(besideConditions, inner)
			case conditions.MatchString(key):
				kept[key] = inner
			default:
				kept[key] = without(fields, inner)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(typed))
		for i, inner := range typed {
			kept[i] = without(fields, inner)
		}
		return kept
	}
	return value
}

// differsBeyondBackends compares two specs. A weight at the top of one is its share against other objects,
// perhaps of other namespaces, and so may only fall.
func differsBeyondBackends(before, after any) bool {
	before, after = without(backends, before), without(backends, after)
	was, _ := before.(map[string]any)
	is, _ := after.(map[string]any)
	if weight, stated := is["weight"].(int64); stated && was != nil {
		if old, had := was["weight"].(int64); had && weight <= old || weight == 0 {
			was["weight"] = weight
		}
	}
	return !reflect.DeepEqual(before, after)
}
