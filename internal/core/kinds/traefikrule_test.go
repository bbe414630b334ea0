package kinds

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var rules = map[string]traefikRule{
	"Host(`a`)":                           {matched: []string{"a"}},
	"HOSTSNI(`a`) && ALPN(`h2`)":          {matched: []string{"a"}},
	"Host(`a`, `b`,) || hostheader(`c`)":  {matched: []string{"a", "b", "c"}},
	"Path(`/`) && (Host(`a`)||Host(`b`))": {matched: []string{"a", "b"}},
	"Host(`a`) &&\n  Method(`GET`)\n":     {matched: []string{"a"}},
	`Host("\x61\u002eb")`:                 {matched: []string{"a.b"}},
	"Host(`**.a`)":                        {matched: []string{"*.a"}},
	"!!Host(`a`)":                         {matched: []string{"a"}},
	"!(!Host(`a`) || Path(`/`))":          {matched: []string{"a"}},
	"Host(`*.a`) && !Host(`b.a`)":         {matched: []string{"*.a"}, negated: []string{"b.a"}},
	"Host(`a`) // || Host(`b`)":           {matched: []string{"a"}, quoted: []string{"b"}},
	"Host(\"a\") && Path(\"Host(`b`)\")":  {matched: []string{"a"}, quoted: []string{"b"}},

	"Host(`a`) || Path(`/`)":                {matched: []string{"a"}, unbounded: true},
	"Host(`a`) && Path(`/`) || Path(`/b`)":  {matched: []string{"a"}, unbounded: true},
	"!(!Host(`a`) && Path(`/`))":            {matched: []string{"a"}, unbounded: true},
	"!Host(`a`)":                            {negated: []string{"a"}, unbounded: true},
	"HostSNI(`a`, `*`)":                     {matched: []string{"a"}, unbounded: true},
	"Host(``)":                              {unbounded: true},
	"Host()":                                {unbounded: true},
	"Header(`Host`, `a`)":                   {unbounded: true},
	"/* Host(`a`) && */ PathPrefix(`/pay`)": {quoted: []string{"a"}, unbounded: true},

	"HostRegexp(`a`)":                  {hasRegexp: true},
	"Host(`a`) || Hostsniregexp(`b`)":  {matched: []string{"a"}, hasRegexp: true},
	"Host(`a`) && !HostRegexp(`^www`)": {matched: []string{"a"}},
}

func TestTraefikRules(t *testing.T) {
	for text, want := range rules {
		if got, err := parseTraefikRule(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}

func TestWhatIsNoRule(t *testing.T) {
	for _, text := range []string{"", "Host", "`a`", "Host(a)", "Host('a')", `Host("a"+"b")`, `Host("a") | Path("/")`, `Host("a"); Path("/")`,
		`(Host)("a")`, `Host("a")("b")`, `x.Host("a")`, `Host("a"))`, `Host("\q")`, "Host(`a", "Host(\"a\")\n|| Path(\"/\")", "Host(\"a\")\x00"} {
		if got, err := parseTraefikRule(text); err == nil || errors.Is(err, errRuleTooLarge) || len(got.matched) > 0 {
			t.Errorf("%q: got %+v and %v", text, got, err)
		}
	}
}

func TestTraefikRuleLimits(t *testing.T) {
	const host = "Host(`a`)"
	for name, build := range map[string]func(excess int) string{
		"size": func(n int) string { return host + strings.Repeat(" ", maxRuleSize-len(host)+n) },
		"brackets": func(n int) string {
			return strings.Repeat("(", maxRuleDepth-1+n) + host + strings.Repeat(")", maxRuleDepth-1+n)
		},
		"negation": func(n int) string { return strings.Repeat("!", maxRuleDepth+n) + host },
	} {
		_, within := parseTraefikRule(build(0))
		if _, past := parseTraefikRule(build(1)); within != nil || !errors.Is(past, errRuleTooLarge) {
			t.Errorf("%s: got %v at the limit, and %v past it", name, within, past)
		}
	}
}

// FuzzTraefikRule checks that no text makes Parse panic, and that what it finds in a rule holds when
// that is made part of a larger one.
func FuzzTraefikRule(f *testing.F) {
	for text := range rules {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := parseTraefikRule(text)
		if err != nil {
			return
		}
		if !rule.unbounded && !rule.hasRegexp && len(rule.matched) == 0 {
			t.Fatalf("it is bounded by nothing: %+v", rule)
		}
		for form, unbounded := range map[string]bool{"!(!(%s))": rule.unbounded, "(%s) || Path(`/`)": true, "(%s) && Host(`a`)": false} {
			larger, err := parseTraefikRule(fmt.Sprintf(form, text))
			if err == nil && (larger.unbounded != unbounded || !slices.Equal(larger.matched[:len(rule.matched)], rule.matched)) {
				t.Errorf("as %s: got %+v from %+v", form, larger, rule)
			}
		}
	})
}

func BenchmarkLargestRule(b *testing.B) {
	text := "Host(`a`)" + strings.Repeat("||Host(`a`)", maxRuleSize/11-1)
	for b.Loop() {
		if _, err := parseTraefikRule(text); err != nil {
			b.Fatal(err)
		}
	}
}
