package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefusedAndCostsNoOtherDocument(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 20 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	for name, tc := range map[string]struct{ text, want string }{
		"a scalar aliased 1,000 times": {"a: &a " + megabyte + "\nb: [" + strings.Repeat("*a,", 1000) + "]\n", "aliases may add at most 4 MiB"},
		"aliases of aliases":           {laughs, "at most 100 times its size"},
		"an alias within its anchor":   {"a: &a [*a]\n", "aliases may add"},
		"brackets around JSON":         {strings.Repeat("[", 5000) + `"` + megabyte + `"` + strings.Repeat("]", 5000) + "\n", "nested at most 8 deep"},
		"brackets around YAML":         {strings.Repeat("[", 5000) + megabyte + strings.Repeat("]", 5000) + "\n", "nested at most 8 deep"},
		"lists within lists":           {strings.Repeat(`{"kind": "List", "items": [`, 20) + asJSON + strings.Repeat("]}", 20) + "\n", "nested at most 8 deep"},
		"more brackets than can nest":  {strings.Repeat("[", 20000) + "\n", "exceeded max depth"},
		"one huge document":            {"a: " + strings.Repeat(megabyte, 9) + "\n", "larger than 8 MiB"},
	} {
		set := read(block + "---\n" + tc.text + "---\n" + block)
		if got := fmt.Sprint(errors.Join(set.Errors...)); len(set.Objects) != 2 || !strings.HasPrefix(got, "-:9: ") || !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %d objects and %.300s", name, len(set.Objects), got)
		}
	}
}

func TestAnchorsInEverydayUsePass(t *testing.T) {
	set := read(strings.Replace(block, "- host: a.test", "- &first {host: a.test}\n    - {<<: *first, host: \"*.b.test\"}\n    - *first", 1))
	if len(set.Errors) > 0 || len(set.Objects[0].Digest.Uses) != 3 {
		t.Errorf("got %v", set.Errors)
	}
}

func TestALargeListReadsAsASmallOneDoes(t *testing.T) {
	const items = 4000
	item := func(indent string) string {
		return indent + "- " + strings.ReplaceAll(strings.TrimSpace(block), "\n", "\n  "+indent) + "\n"
	}
	for name, tc := range map[string]struct {
		text string
		last int
	}{
		"as kubectl prints it": {"apiVersion: v1\nitems:\n" + strings.Repeat(item(""), items) + "kind: List\nmetadata: {}\n", 2 + 7*items},
		"indented":             {"---\nkind: List\nitems:\n" + strings.Repeat(item("  ")+"# note\n", items), 2 + 8*items},
		"with an alias":        {"kind: List\nitems:\n" + strings.Replace(item(""), "spec:", "spec: &s", 1) + strings.Repeat(item(""), items-2) + "- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: *s}\n", 3 + 7*(items-1)},
		"in JSON":              {`{"items": [` + strings.Repeat(asJSON+",", items-1) + asJSON + `], "kind": "List"}`, 4*items - 1},
	} {
		set := read(tc.text)
		if len(tc.text) < largeDocument || len(set.Errors) > 0 || len(set.Objects) != items {
			t.Fatalf("%s: got %d objects and %.300v", name, len(set.Objects), set.Errors)
		}
		if got := set.Objects[items-1].Line("spec.rules[0].host"); got != tc.last {
			t.Errorf("%s: the last host is at line %d, want %d", name, got, tc.last)
		}
	}
}

func TestALastLineOfAnyLengthIsRead(t *testing.T) {
	line := strings.ReplaceAll(flow, "\n", "")
	if set := read(strings.Repeat(" ", 4096-len(line)) + line); len(set.Objects) != 1 {
		t.Errorf("got %d objects and %v", len(set.Objects), set.Errors)
	}
}
