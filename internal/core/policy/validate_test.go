package policy

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
)

func TestValidateNamesTheField(t *testing.T) {
	for spec, path := range fixture.MalformedPolicies {
		errs := Validate(&fixture.Policy("p", spec).Spec, field.NewPath("spec"))
		if len(errs) == 0 || !strings.HasPrefix(errs[0].Field, path) {
			t.Errorf("%.80s: got %v, want an error at %s", spec, errs, path)
		}
	}
}

// FuzzPattern holds the parser to the CRD schema, and the index to the parser: a
// pattern gives its owner the host that it spells.
func FuzzPattern(f *testing.F) {
	hostSchema := regexp.MustCompile(fixture.SchemaPattern(f, "hosts", "items"))
	defaultHostSchema := regexp.MustCompile(fixture.SchemaPattern(f, "defaultHost"))
	for _, seed := range []string{"a.test", "*.a.test", "*.{namespace}.a-b.test", "{namespace}", "{name}-{namespace}.test", "*", "a..b", "{namespace}.{namespace}", "a.*.b", "A.test", "a.test\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fits := len(text) <= 253
		if valid := len(Validate(&v1alpha1.DomainPolicySpec{DefaultHost: text}, nil)) == 0; valid != (fits && defaultHostSchema.MatchString(text)) {
			t.Fatalf("defaultHost %q: valid is %t, but the schema differs", text, valid)
		}
		p, err := Compile(&v1alpha1.DomainPolicy{Spec: v1alpha1.DomainPolicySpec{Hosts: []string{text}, Namespaces: []string{"a"}}})
		if (err == nil) != (fits && hostSchema.MatchString(text)) {
			t.Fatalf("pattern %q: the parser says %v, but the schema differs", text, err)
		}
		if err != nil {
			return
		}
		index := NewIndex(UnlistedAllow, nil)
		index.Set(p)
		host := strings.NewReplacer("*", "p.q", "{namespace}", "a").Replace(text)
		if index.Enforced().Standing(teamA, host) != Given || index.Enforced().Standing(Namespace{Name: "b"}, host) != Excluded {
			t.Fatalf("pattern %q does not give %q to its owner alone", text, host)
		}
	})
}
