package kinds

import (
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

const site = "example.org/v7 Site"

func describeSite(t *testing.T, fields ...Field) *Kind {
	kind, errs := Describe("sites.example.org", "Site", fields, nil)
	fixture.Must(t, errs.ToAggregate())
	return kind
}

func TestDescribedUses(t *testing.T) {
	names := Field{Path: "spec.sites[].names[]", Role: RoleRoute, WhenEmpty: EmptyIsCatchAll}
	for name, tc := range map[string]struct {
		field      Field
		spec, want string
	}{
		"lists within lists":             {names, "sites: [{names: [a.test]}, {names: [192.0.2.1, B.test]}]", "spec.sites[0].names[0] route a.test; spec.sites[1].names[1] route b.test"},
		"no item takes nothing":          {names, "sites: []", ""},
		"an item with no host takes all": {names, `sites: [null, {names: null}, {names: [a.test, ""]}]`, "spec.sites[0].names catch-all; spec.sites[1].names catch-all; spec.sites[2].names[0] route a.test; spec.sites[2].names[1] catch-all"},
		"unless empty is nothing":        {Field{Path: names.Path, Role: RoleRoute}, `sites: [null, {names: [""]}]`, ""},
		"a string for a list":            {names, "sites: [{names: a.test}]", "spec.sites[0].names unreadable"},
		"a string for an object":         {names, "sites: [{names: [a.test]}, b.test]", "spec.sites[0].names[0] route a.test; spec.sites[1] unreadable"},
		"a list for a string":            {Field{Path: "spec.name", Role: RoleRoute}, "name: [a.test]", "spec.name unreadable"},
		"a certificate's local name":     {Field{Path: "spec.name", Role: RoleCertificate}, "name: db", "spec.name mention db"},
		"a record's subject":             {Field{Path: "spec.name", Role: RoleDNS}, "name: _dmarc.a.test", "spec.name dns a.test"},
		"a mention":                      {Field{Path: "spec.name", Role: RoleMention}, "name: a.test", "spec.name mention a.test"},
		"raw config of any type":         {Field{Path: "spec.extra[]", Role: RoleRawConfig}, `extra: [{a: 1}, {}, [], false, null, "", 0]`, "spec.extra[0] raw; spec.extra[6] raw"},
	} {
		if got := describe(Reader{}.Read(describeSite(t, tc.field), object(site, tc.spec), nil).Uses); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAnyChangeOfADescribedSpecWidens(t *testing.T) {
	withHosts, without := describeSite(t, Field{Path: "spec.name", Role: RoleRoute}), describeSite(t)
	stored, written := object(site, "name: a.test", dnsKey, "a.test"), object(site, "name: a.test, size: 2", dnsKey, "a.test")
	var r Reader
	if !r.Read(withHosts, written, stored).Widens || r.Read(withHosts, stored, stored).Widens || r.Skips(withHosts, object(site, "")) {
		t.Error("a kind with fields must widen by its spec, and never be skipped")
	}
	if r.Read(without, written, stored).Widens || r.Skips(without, stored) || !r.Skips(without, object(site, "name: a.test")) {
		t.Error("a kind with no fields must depend on its annotations alone")
	}
}
